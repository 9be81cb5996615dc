-- How far a sound result may be from the reference. Each function takes a call and its arguments, and
-- gives a tolerance. A call has the op's `name`, the `device`, the `expected` result with its `bound`
-- and its `index` among the results, and `unrounded()`, which computes that result again on the reference.
local suite = require "suite"
local vn = require "vernier"

local accuracy = {}

local function set_of(names)
  local set = {}
  for name in names:gmatch "%S+" do
    set[name] = true
  end
  return set
end

local EXACT = set_of [[add subtract negative positive minimum maximum clip copysign nextafter
  floor ceil trunc rint round complex real imag conj where]]
local EXACT_ON_REALS = set_of "multiply divide square reciprocal sqrt remainder abs sign"
local PRODUCTS = set_of "multiply square"

-- A huge quotient is rounded before its floor is taken. The GPU's figures are the largest that CUDA states.
local CPU_ULPS = { default = 2, floor_divide = 1, lgamma = 4 }
local GPU_ULPS = { default = 4, floor_divide = 1, erfc = 5, lgamma = 6 }
local COMPLEX_EPS = 4

local function least_step(dtype)
  local limits = vn.finfo(dtype)
  return limits.tiny * limits.eps
end

local function finite_or_zero(x)
  return vn.where(vn.isfinite(x), x, 0)
end

---|re| + |im| as float64, without the parts that are not finite. For use on the reference.
local function finite_size(x)
  local z = vn.astype(x, "complex128")
  return finite_or_zero(z:real()):abs() + finite_or_zero(z:imag()):abs()
end

local function underflows(x)
  return x:ne(0) & x:abs():lt(vn.finfo(x.dtype).tiny)
end

---An allowance that may be huge, but is infinite only where a step may overflow.
local function unless_overflow(overflows, allowance)
  return vn.where(overflows, math.huge, vn.minimum(allowance, vn.finfo("float64").max))
end

---A few eps of the modulus, times what the op's conditioning adds.
local function of_complex_op(call, x, y)
  local name, expected = call.name, call.expected
  local limits = vn.finfo(expected.dtype)
  local atol = vn.reference(function()
    local share, excused = vn.tensor(COMPLEX_EPS * limits.eps), false
    if PRODUCTS[name] then
      excused = (finite_size(x) * finite_size(y == nil and x or y)):gt(limits.max)
    elseif name == "pow" then -- y log x is rounded, and past some size nothing is left of its phase
      local log = vn.log(vn.astype(x, "complex128"))
      share = share * (1 + finite_size(y) * (1 + finite_size(log)))
      excused = share:gt(1e-3) | vn.isinf(y) & (underflows(log:real()) | underflows(log:imag()))
    elseif name == "exp2" then -- its angle has 106 bits
      share = share + finite_size(vn.imag(x)) * 2 ^ -104
      excused = share:gt(1e-3)
    end
    local result = call.unrounded() -- beside a part that is not finite, the other one is its own measure
    local size = vn.where(vn.isfinite(result), result:abs() * vn.ones({}, "float64"), finite_size(result))
    return unless_overflow(excused, share * size + COMPLEX_EPS * least_step(expected.dtype))
  end)
  return { atol = atol }
end

---What the reference itself allows.
function accuracy.within_bound(call)
  return { atol = call.bound }
end

function accuracy.elementwise(call, ...)
  local name, expected, complex_operand = call.name, call.expected, false
  for _, x in ipairs { ... } do
    complex_operand = complex_operand or vn.is_tensor(x) and suite.is_complex(x.dtype)
  end
  if EXACT[name] or not suite.is_floating(expected.dtype) then return suite.EXACT end
  if suite.is_complex(expected.dtype) then return of_complex_op(call, ...) end
  if EXACT_ON_REALS[name] and not complex_operand then return suite.EXACT end
  local ulps = call.device == "cpu" and CPU_ULPS or GPU_ULPS
  if name == "lgamma" and call.device ~= "cpu" then -- CUDA's is not relatively accurate near its zeros
    return { ulps = ulps.lgamma, atol = ulps.lgamma * vn.finfo(expected.dtype).eps }
  end
  return { ulps = ulps[name] or ulps.default, signed_zero = true }
end

---The bound for a result that takes `steps` roundings in at least float32, and one more into its dtype.
---`sizes(size_of)` runs on the reference. It gives the sum of the terms' sizes, and optionally the largest
---intermediate value and the factor by which an underflow may grow.
local function accumulated(call, steps, sizes)
  local expected = call.expected
  if not suite.is_floating(expected.dtype) then return suite.EXACT end
  local carrier = vn.result_type(expected.dtype, "float32")
  local inner, outer = vn.finfo(carrier), vn.finfo(expected.dtype)
  local atol = vn.reference(function()
    local total, largest, growth = sizes(finite_size)
    local bound = steps * (inner.eps * total + least_step(carrier) * (growth or vn.tensor(1.0)))
    local overflows = (largest or total):gt(inner.max / 2)
    if carrier ~= expected.dtype then -- the last rounding may go either way where a half type ends
      local brink = outer.max * (1 + outer.eps / (4 - 2 * outer.eps))
      overflows = overflows | (call.unrounded():astype("float64"):abs() - brink):abs():le(bound)
    end
    return unless_overflow(overflows, bound + least_step(expected.dtype)):broadcast_to(expected.shape)
  end)
  return { rtol = outer.eps, atol = atol }
end

function accuracy.sum(call, x, axes, options)
  local terms = x.size // math.max(call.expected.size, 1)
  return accumulated(call, terms, function(size_of)
    local total = size_of(x):sum(axes, options)
    return call.name == "mean" and total / math.max(terms, 1) or total, total
  end)
end

function accuracy.cumulative_sum(call, x, axis)
  return accumulated(call, x.shape[axis % (x.ndim + 1)], function(size_of) return size_of(x):cumulative_sum(axis) end)
end

function accuracy.accumulate_n(call, terms)
  return accumulated(call, #terms, function(size_of)
    local total = 0
    for _, term in ipairs(terms) do
      total = total + size_of(term)
    end
    return total
  end)
end

function accuracy.polyval(call, coefficients, x)
  return accumulated(call, 2 * #coefficients, function(size_of)
    local total, largest, growth = 0 * size_of(x), 0 * size_of(x), 1
    for _, coefficient in ipairs(coefficients) do
      total = total * size_of(x) + size_of(coefficient)
      largest, growth = vn.maximum(largest, total), growth * vn.maximum(size_of(x), 1)
    end
    return total, largest, growth
  end)
end

function accuracy.matmul(call, a, b)
  return accumulated(call, a.shape[a.ndim] + 2, function(size_of)
    return vn.matmul(size_of(a), size_of(b))
  end)
end

function accuracy.vecdot(call, a, b, axis)
  return accumulated(call, a.shape[axis and axis % (a.ndim + 1) or a.ndim] + 2, function(size_of)
    return (size_of(a) * size_of(b)):sum(axis or -1)
  end)
end

---An FFT's error is bounded in norm, not element by element: eps log n times the spectrum's norm.
function accuracy.fourier(call, x, points, divisor)
  points, divisor = math.max(points, 1), math.max(divisor, 1)
  return accumulated(call, 2 * (1 + math.log(points, 2)), function(size_of)
    local norm = (size_of(x):square():sum() * points):sqrt()
    return norm / divisor, norm * points, points
  end)
end

---The bound that the reference derives from the op's definition.
function accuracy.derived(call)
  return { atol = call.bound }
end

return accuracy
