-- What the specs of the CUDA backend share. They run on a GPU, or on the launcher of scripts/gpu-test.
local busted = require "busted"
local support = require "support"
local vn = require "vernier"

local assert = busted.assert
local gpu = {}

local LAUNCHER = os.getenv "VERNIER_TEST_LAUNCHER"
local OPEN_LAUNCHER = "return assert(package.loadlib(os.getenv 'VERNIER_TEST_LAUNCHER', 'luaopen_launcher'))()"

---The launcher's counts and settings, or nil without it.
gpu.launcher = LAUNCHER and load(OPEN_LAUNCHER)()
-- So small a grid makes every kernel loop on small operands.
if gpu.launcher then gpu.launcher.most_blocks = 3 end

gpu.EXACT = { atol = 0, signed_zero = true }

---`describe`, or one skipped test where there is neither a GPU nor the launcher.
function gpu.describe(title, body)
  if LAUNCHER or vn.devices()[2] then return busted.describe(title, body) end
  busted.pending(title .. ": no CUDA device is usable")
end

function gpu.describe_on_launcher(title, body)
  if LAUNCHER then return busted.describe(title, body) end
  busted.pending(title .. ": needs the launcher of scripts/gpu-test")
end

---Runs `code` in a new process with the pool on, and asserts that it succeeds. It sees `vn`, `launcher` and
---`fails(text, f, ...)`.
function gpu.in_new_process(code, env)
  local prelude = ([[
    local vn, launcher = require "vernier", (function() %s end)()
    local function fails(text, f, ...)
      local ok, message = pcall(f, ...)
      assert(not ok and message:find(text, 1, true), ok and "no error: " .. text or message)
    end ]]):format(OPEN_LAUNCHER)
  env = env or {}
  env.VERNIER_CUDA_POOL = env.VERNIER_CUDA_POOL or "1"
  local result = support.vernier({ "-e", prelude .. code }, { env = env })
  assert.message(result.stderr).equal(0, result.status)
  return result.stdout
end

---Asserts on the CPU, so that the device's own comparison has no say.
function gpu.assert_matches(expected, actual, policy, note)
  assert.equal("cuda", actual.device)
  local report = vn.compare(expected, actual:to "cpu", policy or gpu.EXACT)
  if not report.ok then error(("%s: %s"):format(note or "on cuda", report), 2) end
end

---Asserts that `f` of the inputs, laid out on the GPU as `layout` says, gives what the reference gives.
function gpu.assert_as_reference(f, inputs, policy, layout)
  local moved, notes = {}, { layout }
  for i, x in ipairs(inputs) do
    moved[i] = layout and support.in_layout(x:to "cuda", layout) or x:to "cuda"
    notes[#notes + 1] = ("%s[%s]"):format(x.dtype, table.concat(x.shape, ", "))
  end
  gpu.assert_matches(vn.reference(f, table.unpack(inputs)), f(table.unpack(moved)), policy, table.concat(notes, " "))
end

---Asserts which kernel ran last. Only the launcher can tell.
function gpu.assert_last_kernel(name)
  if gpu.launcher then assert.equal(name, gpu.launcher.last_kernel) end
end

gpu.BYTE_FLOATS = {
  "float8_e4m3fn", "float8_e5m2", "float8_e4m3fnuz", "float8_e5m2fnuz", "float8_e8m0fnu", "float4_e2m1fn",
}

---Every value of a byte float, in the order of their codes.
function gpu.every_value(dtype)
  return vn.arange(0, dtype:find "float4" and 16 or 256):astype "uint8":bitcast(dtype)
end

---One dtype of each size.
gpu.SIZES = { "uint8", "float16", "float32", "complex64", "complex128" }

return gpu
