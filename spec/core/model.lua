-- Plain Lua models and helpers that the library's specs take their expected values from.
local vn = require "vernier"

local model = {}

local inf, nan = math.huge, 0 / 0

---Significant bits, and the exponents of the smallest normal and the largest value.
model.FORMATS = {
  float16 = { 11, -14, 15 }, bfloat16 = { 8, -126, 127 }, float32 = { 24, -126, 127 }, float64 = { 53, -1022, 1023 },
}
model.PART = { complex64 = "float32", complex128 = "float64" }

function model.is_negative(x)
  return string.pack(">d", x):byte() >= 128
end

---The gap between the values of `dtype` around the finite `x`.
function model.gap(x, dtype)
  local precision, lowest = table.unpack(model.FORMATS[dtype])
  local exponent = (string.unpack("<i8", string.pack("<d", x)) >> 52 & 0x7ff) - 1023
  return 2.0 ^ (math.max(exponent, lowest) + 1 - precision)
end

---`x` rounded to the nearest value of `dtype`, ties to even.
function model.round(x, dtype)
  if dtype == "float64" or x ~= x or x == 0 or math.abs(x) == inf then return x end
  local gap = model.gap(x, dtype)
  local steps = math.abs(x) / gap
  local whole = steps // 1
  if steps - whole > 0.5 or (steps - whole == 0.5 and whole % 2 == 1) then whole = whole + 1 end
  local size = whole * gap < 2.0 ^ (model.FORMATS[dtype][3] + 1) and whole * gap or inf
  return x < 0 and -size or size
end

---A Lua integer wrapped into an integer dtype.
function model.wrap(x, dtype)
  local spare = 64 - tonumber(dtype:match "%d+")
  local low = x << spare >> spare
  if dtype:find "^u" or spare == 0 or low >> (63 - spare) == 0 then return low end
  return low - (1 << (64 - spare))
end

---The awkward values of a dtype, as a list.
function model.specials(dtype)
  if dtype == "bool" then return { false, true } end
  local values = {}
  if model.PART[dtype] then
    local info = vn.finfo(dtype)
    local parts = { 0.0, -0.0, 1.0, -2.5, info.tiny, info.max, inf, -inf, nan }
    for _, re in ipairs(parts) do
      for _, im in ipairs(parts) do
        values[#values + 1] = vn.complex(re, im)
      end
    end
  elseif model.FORMATS[dtype] then
    local info = vn.finfo(dtype)
    for _, size in ipairs { 0.0, info.tiny * info.eps, info.tiny, 0.1, 0.5, 1 - info.eps / 2, 1.0, 1 + info.eps,
      1.5, 2.0, 2.5, 3.0, 7.0, 1 / info.eps - 0.5, 1 / info.eps + 1, info.max, inf, nan } do
      values[#values + 1] = model.round(size, dtype)
      values[#values + 1] = -model.round(size, dtype)
    end
  else
    local info = vn.iinfo(dtype)
    for _, value in ipairs { 0, 1, 2, 3, 7, -1, -2, -7, info.bits - 1, info.bits, info.bits + 1, info.min, info.min + 1,
      info.max, info.max - 1, info.max >> 1, (info.max >> 1) + 1 } do
      values[#values + 1] = model.wrap(value, dtype)
    end
  end
  return values
end

---Two vectors that hold every pair of special values.
function model.special_pairs(dtype, other)
  local left, right = {}, {}
  local seconds = model.specials(other or dtype)
  for _, x in ipairs(model.specials(dtype)) do
    for _, y in ipairs(seconds) do
      left[#left + 1], right[#right + 1] = x, y
    end
  end
  return vn.tensor(left, dtype), vn.tensor(right, other or dtype)
end

---The elements in row-major order.
function model.flat(x)
  return x:reshape { -1 }:totable()
end

---Calls `visit(index, position)` for each element of `shape`, in row-major order.
function model.walk(shape, visit)
  local index, size = {}, 1
  for axis, side in ipairs(shape) do
    index[axis], size = 1, size * side
  end
  for position = 1, size do
    visit(index, position)
    for axis = #shape, 1, -1 do
      index[axis] = index[axis] % shape[axis] + 1
      if index[axis] > 1 then break end
    end
  end
end

---The tensor whose element at each index is `element(index)`.
function model.build(shape, dtype, element)
  local values = {}
  model.walk(shape, function(index, position) values[position] = element(index) end)
  return vn.tensor(values, dtype):reshape(shape)
end

---The bytes of `x` with one pattern for every NaN, whose sign and payload are never promised.
function model.bits(x)
  if x.dtype:find "int" or x.dtype == "bool" then return x:tobytes() end
  local parts = x:reshape { -1 }:bitcast(model.PART[x.dtype] or x.dtype)
  return vn.where(parts:isnan(), nan, parts):tobytes()
end

---Asserts equal dtypes, shapes and bits. The verdict does not rest on `vn.compare`; only the message does.
function model.assert_identical(expected, actual, label)
  local alike = expected.dtype == actual.dtype and table.concat(expected.shape, " ") == table.concat(actual.shape, " ")
  if alike and (expected:tobytes() == actual:tobytes() or model.bits(expected) == model.bits(actual)) then return end
  error(("%s: %s"):format(label or "not identical", vn.compare(expected, actual, { atol = 0, signed_zero = true })), 2)
end

---Asserts that `x` has this dtype and these values, as Lua reads them.
function model.assert_holds(dtype, values, x)
  require "luassert".same({ dtype, values }, { x.dtype, x:totable() })
end

---The elementwise rows of the op table, each with its `arity`.
function model.elementwise_ops()
  local families = { arithmetic = 1, elementary = 1, rounding = 1, classes = 1, comparing = 1, logic = 1, complex = 1 }
  local ops = {}
  for _, op in ipairs(vn.ops()) do
    if families[op.family] and #op.parameters <= 2 then
      ops[#ops + 1] = { name = op.name, family = op.family, arity = #op.parameters }
    end
  end
  return ops
end

---Whether `name` takes `dtype`. Any refusal but a type error is raised.
function model.accepts(name, dtype, arity)
  local one = vn.ones({ 1 }, dtype)
  local ok, problem = pcall(vn[name], one, arity == 2 and one or nil)
  if not ok and not problem:find(name .. ": type error: ", 1, true) then error(problem, 0) end
  return ok
end

---`f(...)` on `count` threads.
function model.with_threads(count, f, ...)
  local before = vn.set_threads(count)
  local _ <close> = setmetatable({}, { __close = function() vn.set_threads(before) end })
  return (f(...))
end

return model
