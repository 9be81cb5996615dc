-- Holds the bytes that a kernel wrote against what the reference expects.
local core = require "vernier.core"
local dtypes = require "vernier.dtypes"
local faults = require "vernier.kernel.faults"
local tolerance = require "vernier.tolerance"

local vn = core.public
local judge = {}

---@class vernier.Mismatch: vernier.Fault
---@field output? integer
---@field at? integer the element, from 0
---@field is_nan? boolean the kernel gave NaN there
---@field verdicts? fun(): vernier.Tensor whether each element of that output passed

---@class vernier.Tally
---@field judged integer[] elements, by output
---@field unconstrained integer
---@field max_share number

local BOUNDED = { rtol = 0, ulps = 0, nan_equal = true, check_dtype = true }
local SAME = { rtol = 0, ulps = 0, atol = 0, nan_equal = true, check_dtype = true, signed_zero = true }

---@param index integer[] from 1
---@param shape integer[]
---@return integer
local function offset_of(index, shape)
  local at = 0
  for axis, side in ipairs(shape) do
    at = at * side + index[axis] - 1
  end
  return at
end

---@param x vernier.Tensor
---@param at integer
---@return string
local function show(x, at)
  return core.format(x:reshape { x.size }:item(at + 1), x.dtype)
end

---@param x vernier.Tensor real
---@return vernier.Tensor
local function is_minus_zero(x)
  return (1 / x):eq(-math.huge) & x:eq(0)
end

---@param mask vernier.Tensor
---@return integer? at its first true element, from 0
local function find_true(mask)
  local place = mask:tobytes():find("\1", 1, true)
  return place and place - 1
end

---The first zero that has the wrong sign, where the bound is +0.
---@param expected vernier.Expectation
---@param actual vernier.Tensor
---@return integer?
local function find_wrong_zero(expected, actual)
  local value = expected.value
  if not dtypes.is_floating(actual.dtype) then return nil end
  local is_held = expected.bound:bitcast "int64":eq(0) & value:eq(0)
  if not vn.any(is_held) then return nil end
  local differs = is_minus_zero(value:real()):ne(is_minus_zero(actual:real()))
  if dtypes.by_name[actual.dtype].kind == "complex" then
    differs = differs | is_minus_zero(value:imag()):ne(is_minus_zero(actual:imag()))
  end
  return find_true(is_held & differs)
end

---@param terms vernier.Contract
---@param expected vernier.Expectation
---@param actual vernier.Tensor
---@param each? boolean
---@return table figures
---@return vernier.ComparisonDetails details
---@return vernier.Tensor passed if `each`
local function compare(terms, expected, actual, each)
  local value = expected.value
  if terms.policy == nil then
    BOUNDED.atol = expected.bound
    local figures, details, passed = core.compare(value, actual, BOUNDED, each)
    BOUNDED.atol = nil
    return figures, details, passed
  end
  local context = { expected = value, actual = actual, shape = actual.shape, device = "cpu" }
  local is_open = expected.bound:isinf()
  local figures, details, passed = core.compare(value, vn.where(is_open, value, actual),
    tolerance.resolve(terms.policy, actual.dtype, context), each)
  figures.unconstrained = math.max(figures.unconstrained, is_open:sum():item())
  return figures, details, passed
end

---@param figures table
---@param details vernier.ComparisonDetails
---@return string
local function describe_error(figures, details)
  local text = details.allowed > 0 and details.allowed < math.huge and (" +- %.3g"):format(details.allowed) or ""
  if details.allowed > 0 and details.abs < math.huge then
    text = ("%s (%.3g times the allowance)"):format(text, details.abs / details.allowed)
  end
  if figures.mismatches > 1 then
    text = ("%s; %d of %d elements are wrong"):format(text, figures.mismatches, figures.size)
  end
  if details.ulps > 4 or not details.actual.dtype:find "^float[36]" then return text end
  return ("%s\n  hint: that is %g ULP. If another formula is meant, such as x * (1 / c) for x / c, write the reference "
    .. "that way or give a policy"):format(text, details.ulps)
end

---@param terms vernier.Contract
---@param expectations vernier.Expectation[]
---@param bytes string[]
---@return vernier.Mismatch? fault
---@return vernier.Tally tally
function judge.values(terms, expectations, bytes)
  local tally = { judged = {}, unconstrained = 0, max_share = 0 }
  for i, expected in ipairs(expectations) do
    local output, shape = terms.signature.outputs[i], expected.value.shape
    local actual = vn.frombytes(bytes[i], output.dtype, shape)
    local figures, details = compare(terms, expected, actual)
    local lost_nan = figures.ok and expected.is_spoilt and find_true(expected.is_spoilt & actual:isfinite())
    local at = not figures.ok and offset_of(figures.worst, shape) or lost_nan
      or terms.policy == nil and find_wrong_zero(expected, actual)
    if at then
      local remark = lost_nan and ": it depends on a NaN, so it cannot be finite"
        or figures.ok and ": the sign of zero is wrong" or describe_error(figures, details)
      local text = ("%s is %s, expected %s%s"):format(faults.element(output.name, shape, at), show(actual, at),
        show(expected.value, at), remark)
      local is_nan = actual:reshape { actual.size }[at + 1]:isnan():item()
      local verdicts = not figures.ok
        and function() return (select(3, compare(terms, expected, actual, true))) end or nil
      return { kind = "wrong value", text = text, output = i, at = at, is_nan = is_nan, verdicts = verdicts }, tally
    end
    tally.judged[i] = figures.size - figures.unconstrained
    tally.unconstrained = tally.unconstrained + figures.unconstrained
    tally.max_share = math.max(tally.max_share, figures.max_share)
  end
  return nil, tally
end

---Where two calls with the same inputs differ, other than in a NaN's bits.
---@param terms vernier.Contract
---@param expectations vernier.Expectation[]
---@param first string[]
---@param second string[]
---@return vernier.Mismatch?
function judge.difference(terms, expectations, first, second)
  for i, output in ipairs(terms.signature.outputs) do
    if first[i] ~= second[i] then
      local shape = expectations[i].value.shape
      local a, b = vn.frombytes(first[i], output.dtype, shape), vn.frombytes(second[i], output.dtype, shape)
      local figures = core.compare(a, b, SAME)
      if not figures.ok then
        local at = offset_of(figures.worst, shape)
        local text = ("%s is %s in one call and %s in another"):format(
          faults.element(output.name, shape, at), show(a, at), show(b, at))
        return { kind = "varying results", text = text, output = i, at = at }
      end
    end
  end
end

return judge
