-- What the suites share: the loop over devices, test data and two recurring checks.
local busted = require "busted"
local vn = require "vernier"

local assert = busted.assert
local suite = { join = require "vernier.support.join" }

suite.INTEGER = { "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64" }
suite.REAL = { "float16", "bfloat16", "float32", "float64" }
suite.COMPLEX = { "complex64", "complex128" }
suite.ORDERED = suite.join(suite.INTEGER, suite.REAL)
suite.NUMERIC = suite.join(suite.ORDERED, suite.COMPLEX)
suite.ALL = suite.join({ "bool" }, suite.NUMERIC)

suite.EXACT = { atol = 0, signed_zero = true }

suite.BROADCAST_PAIRS = {
  { { 1, 3, 2 }, { 1 } }, { { 1, 3, 2 }, { 2 } }, { { 1, 3, 2 }, { 3, 2 } }, { { 1, 3, 2 }, { 3, 1 } },
  { { 1, 3, 2 }, { 1, 3, 2 } }, { { 1, 3, 2 }, { 2, 3, 1 } }, { { 1, 3, 2 }, { 2, 1, 1 } },
  { { 1, 3, 2 }, { 1, 3, 1 } }, { { 2, 1, 5 }, { 2, 3, 1 } }, { { 2, 0, 5 }, { 2, 0, 1 } },
  { { 2, 3, 0 }, { 2, 3, 1 } },
}

---Describes `body(device)` once for each usable device. A missing GPU shows as one skipped test.
function suite.on_each_device(title, body)
  local devices = vn.devices()
  for _, device in ipairs(devices) do
    busted.describe(("%s on %s"):format(title, device), function() body(device) end)
  end
  if #devices == 1 then
    local reason = vn.is_built_with_cuda() and "no CUDA device is usable" or "vernier was built without CUDA"
    busted.pending(("%s on cuda: %s"):format(title, reason))
  end
end

function suite.is_complex(dtype)
  return dtype:find "^complex" ~= nil
end

function suite.is_floating(dtype)
  return dtype:find "float" ~= nil or suite.is_complex(dtype)
end

---The type of the parameter that takes an op's argument at `position`, or nil for its options.
function suite.parameter_type(op, position)
  for i, parameter in ipairs(op.parameters) do
    if parameter.type == "tensors..." and i <= position then return "tensor" end
    if i == position and not parameter.named then return parameter.type end
  end
end

function suite.size(shape)
  local size = 1
  for _, side in ipairs(shape) do
    size = size * side
  end
  return size
end

---Uniform values from `low` to `high`. The two parts of a complex one are drawn apart.
function suite.uniform(rng, shape, dtype, device, low, high)
  local range = { low = low or 0, high = high or 1 }
  local x = rng:uniform(shape, range)
  if dtype == "bool" then x = x:lt((range.low + range.high) / 2) end
  if suite.is_complex(dtype) then x = vn.complex(x, rng:uniform(shape, range)) end
  return x:astype(dtype):to(device)
end

local function describe_inputs(inputs)
  local words = {}
  for i, x in ipairs(inputs) do
    words[i] = vn.is_tensor(x) and ("%s[%s]"):format(x.dtype, table.concat(x.shape, ", ")) or tostring(x)
  end
  return "inputs: " .. table.concat(words, ", ")
end

---Asserts that `f` gives what it gives on the reference backend, on the device of its inputs.
---The policy is exactness, to the sign of zero, unless one is given.
function suite.assert_as_reference(f, inputs, policy)
  local actual = f(table.unpack(inputs))
  local report = vn.compare(vn.reference(f, table.unpack(inputs)), actual, policy or suite.EXACT)
  assert.message(describe_inputs(inputs)).passes(report)
  for _, x in ipairs(inputs) do
    if vn.is_tensor(x) then assert.equal(x.device, actual.device) end
  end
  return actual
end

---Asserts that each Jacobian from the tape matches central differences, and is not all zeros.
---`options` are those of `vn.compute_gradient`.
function suite.assert_jacobians(f, inputs, limit, options)
  local theoretical, numerical = vn.compute_gradient(f, inputs, options)
  for i = 1, #inputs do
    local about = assert.message(("Jacobian %d; %s"):format(i, describe_inputs(inputs)))
    about.all_close(numerical[i], theoretical[i], { rtol = limit, atol = limit })
    assert.message("a Jacobian of zeros proves little").is_true(vn.any(numerical[i]))
  end
  return theoretical
end

---Asserts that `f(...)` raises an error of this kind, with `text` in it.
function suite.assert_refuses(kind, text, f, ...)
  local ok, message = pcall(f, ...)
  assert.message(("expected a %s error, but the call succeeded"):format(kind)).is_false(ok)
  assert.matches(": " .. kind .. " error: ", message, 1, true)
  assert.matches(text, message, 1, true)
end

return suite
