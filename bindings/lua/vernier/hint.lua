-- Recognises the usual ways of being wrong. A hint never changes a verdict, and is given only when
-- its pattern accounts for every mismatch.
local core = require "vernier.core"
local dtypes = require "vernier.dtypes"
local tolerance = require "vernier.tolerance"

local vn = core.public

---@class vernier.Mismatch
---@field expected vernier.Tensor
---@field actual vernier.Tensor
---@field mismatches integer
---@field limits vernier.Tolerance those that failed
---@field loose vernier.Tolerance the default for the dtype, which absorbs a pattern's own rounding

---@param case vernier.Mismatch
---@param expected vernier.Tensor
---@param actual vernier.Tensor
---@return boolean
local function matches(case, expected, actual)
  local own = type(case.limits.atol) == "number" and case.limits or case.loose
  if expected.size > 4096 and expected.ndim == actual.ndim then -- a wrong guess shows in a corner already
    local corner, other = expected, actual
    for axis = 1, expected.ndim do
      corner, other = corner:slice(axis, 1, 16), other:slice(axis, 1, 16)
    end
    if not core.compare(corner, other, own).ok then return false end
  end
  return core.compare(expected, actual, own).ok
end

---@param case vernier.Mismatch
---@return string?
local function all_zeros(case)
  return not vn.any(case.actual) and vn.any(case.expected) and "actual is all zeros" or nil
end

---@param case vernier.Mismatch
---@return string?
local function conjugated(case)
  if dtypes.info(case.expected).kind == "complex" and matches(case, case.expected:conj(), case.actual) then
    return "actual is expected conjugated"
  end
end

---@param list integer[]
---@return integer[]
local function last_two_swapped(list)
  list[#list], list[#list - 1] = list[#list - 1], list[#list]
  return list
end

---Covers a result stored in the other order under the right shape, too.
---@param case vernier.Mismatch
---@return string?
local function transposed(case)
  local expected, actual = case.expected, case.actual
  if expected.ndim < 2 or expected.size ~= actual.size or expected.size < 2 then return nil end
  local swap = last_two_swapped(vn.arange(1, expected.ndim + 1):totable())
  local views = {
    expected:permute_dims(swap),
    expected:permute_dims(vn.arange(expected.ndim, 0, -1)),
    expected:reshape(last_two_swapped(expected.shape)):permute_dims(swap),
  }
  local same_shape = table.concat(expected.shape, " ") == table.concat(actual.shape, " ")
  for i, view in ipairs(views) do
    local candidate = same_shape and view:reshape(actual.shape) or view
    if i < 3 or same_shape then
      if matches(case, candidate, actual) then return "actual is expected transposed" end
      if dtypes.info(expected).kind == "complex" and matches(case, candidate:conj(), actual) then
        return "actual is expected transposed and conjugated"
      end
    end
  end
end

---@param factor number
---@param x vernier.Tensor
---@param slack number
---@return string
local function name_factor(factor, x, slack)
  local counts = { { x.size, "the number of elements" } }
  for axis, side in ipairs(x.shape) do
    counts[#counts + 1] = { side, ("the side of axis %d"):format(axis) }
  end
  for _, count in ipairs(counts) do
    for _, form in ipairs { { 1, "N" }, { -1, "1/N" }, { 0.5, "sqrt(N)" }, { -0.5, "1/sqrt(N)" } } do
      if count[1] > 1 and math.abs(factor / count[1] ^ form[1] - 1) <= slack then
        return (" (%s, where N = %d is %s)"):format(form[2], count[1], count[2])
      end
    end
  end
  return ""
end

---The factor is fitted by least squares.
---@param case vernier.Mismatch
---@return string?
local function scaled(case)
  if case.mismatches < 2 then return nil end
  local wide = vn.result_type(case.expected.dtype, vn.result_type(case.actual.dtype, "float64"))
  local expected = case.expected:astype(wide)
  local usable = expected:isfinite() & case.actual:isfinite() & expected:ne(0)
  if usable:sum():item() < 2 then return nil end
  local basis = vn.where(usable, expected, 0)
  local weights = (basis / basis:abs():max()):conj()
  local factor = (vn.where(usable, case.actual, 0) * weights):sum() / (basis * weights):sum()
  local slack = math.max(case.loose.rtol --[[@as number]], 2 ^ -40)
  if (factor - 1):abs():le(2 * slack):all() or not vn.all(factor:isfinite()) then return nil end
  local fitted = expected * factor
  local noise = slack * (basis:abs():max() * factor:abs()):item() -- rounding that the largest values spread
  if noise == math.huge then return nil end
  local tight = tolerance.resolve({ atol = noise, check_dtype = false }, wide)
  if not core.compare(fitted, case.actual, tight).ok then return nil end
  local re, im, size = factor:real():item(), factor:imag():item(), factor:abs():item()
  if math.abs(im) > slack * size then
    return ("actual is expected scaled by %.6g%+.6gi"):format(math.abs(re) > slack * size and re or 0, im)
  elseif math.abs(re + 1) <= slack then
    return "actual is expected scaled by -1: the sign is wrong"
  end
  return ("actual is expected scaled by %.7g%s"):format(re, name_factor(re, expected, slack))
end

---@param case vernier.Mismatch
---@param expected vernier.Tensor
---@param actual vernier.Tensor
---@param axis integer
---@return string? direction
local function shift_along(case, expected, actual, axis)
  if expected.shape[axis] < 3 then return nil end
  local early, late = expected:slice(axis, 1, -2), expected:slice(axis, 2, -1)
  if matches(case, early, late) then return nil end -- it is the same at any shift
  if matches(case, early, actual:slice(axis, 2, -1)) then return "later" end
  if matches(case, late, actual:slice(axis, 1, -2)) then return "earlier" end
end

---@param case vernier.Mismatch
---@return string?
local function shifted(case)
  local expected, actual = case.expected, case.actual
  for axis = expected.ndim, 1, -1 do
    local direction = shift_along(case, expected, actual, axis)
    if direction then
      return ("actual is expected shifted by one place along axis %d: values come %s"):format(axis, direction)
    end
  end
  local direction = expected.ndim > 1 and shift_along(case, expected:reshape(-1), actual:reshape(-1), 1)
  if direction then
    return ("actual is expected shifted by one place in row-major order: values come %s"):format(direction)
  end
end

---@param case vernier.Mismatch
---@return string?
local function off_by_one(case)
  local expected, actual = case.expected, case.actual
  if expected.size < 2 or expected.dtype == "bool" or actual.dtype == "bool" then return nil end
  if matches(case, expected + 1, actual) then return "every value is shifted by one: actual is expected plus 1" end
  if matches(case, expected - 1, actual) then return "every value is shifted by one: actual is expected minus 1" end
end

---The strip at one end of an axis that holds every mismatch. It is at most half of the side, and at
---least half of it is wrong, so a stray element does not make an edge.
---@param wrong vernier.Tensor
---@param count integer
---@param axis integer
---@return "first"|"last"? end
---@return integer width
local function wrong_strip(wrong, count, axis)
  local side, others = wrong.shape[axis], vn.arange(1, wrong.ndim + 1):totable()
  table.remove(others, axis)
  local hit, indices = wrong:any(others), vn.arange(1, side + 1, 1, "int64", wrong.device)
  local first, last = vn.where(hit, indices, side):min():item(), vn.where(hit, indices, 1):max():item()
  local width = last - first + 1
  if 2 * width > side or 2 * count < width * (wrong.size // side) then return nil, 0 end
  return last == side and "last" or first == 1 and "first" or nil, width
end

---@param case vernier.Mismatch
---@return string?
local function tail_or_edge(case)
  local figures, _, passed = core.compare(case.expected, case.actual, case.limits, true)
  local wrong = passed:logical_not()
  local zeros = vn.any(wrong & case.actual:to(wrong.device):ne(0)) and "" or "; the wrong values are all zero"
  for axis = wrong.ndim > 1 and wrong.ndim or 0, 1, -1 do
    local at, width = wrong_strip(wrong, figures.mismatches, axis)
    if at and wrong.size > wrong.shape[axis] then
      return ("only one edge is wrong: the %s %d of %d along axis %d%s"):format(
        at, width, wrong.shape[axis], axis, zeros)
    end
  end
  local at, width = wrong_strip(wrong:reshape(-1), figures.mismatches, 1)
  if at then
    return ("only %s is wrong: the %s %d of %d elements%s"):format(
      at == "last" and "the tail" or "one edge", at, width, wrong.size, zeros)
  end
end

---The errors must be widespread, within what that dtype allows, and not far below it.
---@param case vernier.Mismatch
---@return string?
local function narrower(case)
  local info = dtypes.info(case.actual)
  if not dtypes.is_floating(info.name) or case.actual.size < 4 then return nil end
  if 4 * core.compare(case.expected, case.actual, case.loose).mismatches < case.actual.size then return nil end
  for _, name in ipairs { "float32", "float16", "bfloat16" } do
    local limits = tolerance.resolve({ check_dtype = false }, name)
    local figures = core.compare(case.expected, case.actual, limits)
    local is_narrower = dtypes.by_name[name].precision < info.precision
    if is_narrower and figures.ok and figures.max_share * limits.rtol > dtypes.finfo(name).eps / 16 then
      -- The two half types are close enough for one to pass as the other.
      local real = case.actual:real()
      local is_bfloat16 = name == "float16" and vn.all(real:astype "bfloat16":eq(real))
      return ("actual is only as precise as %s: a step may be done in that dtype"):format(
        is_bfloat16 and "bfloat16" or name)
    end
  end
end

-- The more specific come first.
local PATTERNS = { all_zeros, conjugated, transposed, scaled, tail_or_edge, shifted, off_by_one, narrower }

---@param value vernier.TensorLike
---@param other vernier.TensorLike
---@return vernier.Tensor
local function as_constant(value, other)
  if vn.is_tensor(value) then return vn.stop_gradient(value) end
  return vn.tensor(value, vn.result_type(value, other))
end

---@param expected vernier.TensorLike
---@param actual vernier.TensorLike
---@param limits vernier.Tolerance
---@return string?
local function find(expected, actual, limits)
  local got = as_constant(actual, expected)
  local case = {
    expected = as_constant(expected, actual):to(got.device),
    actual = got,
    limits = limits,
    loose = tolerance.resolve({ check_dtype = false }, got.dtype),
  }
  local figures, details = core.compare(case.expected, got, limits)
  case.mismatches = figures.mismatches
  if details.verdict == "shapes" then return transposed(case) end
  if details.verdict ~= "values" then return nil end
  for _, pattern in ipairs(PATTERNS) do
    local hint = pattern(case)
    if hint then return hint end
  end
end

---The pattern of a failed comparison, if it has one. Looking takes memory, and a weak integer may
---not fit its neighbour's dtype; the report then stands without a hint.
---@param expected vernier.TensorLike
---@param actual vernier.TensorLike
---@param limits vernier.Tolerance
---@return string?
return function(expected, actual, limits)
  local ok, result = pcall(find, expected, actual, limits)
  if ok then return result end
  local kind = core.error_kind(result)
  if kind == "memory" or kind == "value" then return nil end
  error(result, 0)
end
