-- Holds the bytes that a kernel wrote against what is expected of them.
local Mismatch = require "vernier.check.mismatch"
local core = require "vernier.core"
local corners = require "vernier.check.corners"
local dtypes = require "vernier.dtypes"
local faults = require "vernier.kernel.faults"
local holds = require "vernier.check.holds"
local tolerance = require "vernier.tolerance"

local vn = core.public
local judge = {}

---How much of one case was judged.
---@class vernier.Tally
---@field is_judged table<integer|"holds", boolean> by output with elements: whether its bounds could show anything
---@field judged integer elements
---@field unconstrained integer
---@field max_share number the largest error as a share of its allowance
---@field is_all_zero? boolean nothing but zeros was expected
---@field small_errors? vernier.ErrorSize of the elements that passed as approximate and were no news

---A zero of the wrong sign.
---@class vernier.WrongSign
---@field name string
---@field text string
---@field at integer

-- A share of the allowance up to this is not worth a closer look.
local USUAL_SHARE = 0.5
local SAME = { rtol = 0, ulps = 0, atol = 0, nan_equal = true, check_dtype = true, signed_zero = true }

---@param bound vernier.Tensor
---@param signed_zero? boolean
---@return vernier.Tolerance
local function bounded(bound, signed_zero)
  return { rtol = 0, ulps = 0, atol = bound, nan_equal = true, check_dtype = true, signed_zero = signed_zero }
end

---@param mask vernier.Tensor
---@return integer? at its first true element, from 0
local function find_true(mask)
  local position = mask:tobytes():find("\1", 1, true)
  return position and position - 1
end

---@param x vernier.Tensor real
---@return vernier.Tensor
local function is_minus_zero(x)
  return x:signbit() & x:eq(0)
end

---The sign of a zero is held where the bound is +0. An output that reorders an input may put its zeros in any order,
---but must keep as many of each sign.
---@param expected vernier.Expectation
---@param actual vernier.Tensor
---@param is_reordering boolean
---@return integer? at
local function find_wrong_zero(expected, actual, is_reordering)
  local value = expected.value
  local is_zero = value:eq(0) & actual:eq(0)
  if not vn.any(is_zero) then return nil end
  local was_minus, is_minus = is_minus_zero(value:real()), is_minus_zero(actual:real())
  local differs = was_minus:ne(is_minus)
  if dtypes.by_name[actual.dtype].kind == "complex" then
    differs = differs | is_minus_zero(value:imag()):ne(is_minus_zero(actual:imag()))
  end
  local is_lost = is_reordering and was_minus:sum():item() ~= is_minus:sum():item()
  return find_true(is_zero & differs & (is_lost or expected.bound:bitcast "int64":eq(0)))
end

---The derived bound, and what the user adds to it.
---@param within vernier.Within
---@param expected vernier.Expectation
---@return vernier.Tensor
local function widen_by(within, expected)
  local size = Mismatch.finite_size(expected.value)
  local extra = size * (within.rtol or 0) + (within.atol or 0)
  if within.ulps and dtypes.is_floating(expected.value.dtype) then
    extra = extra + within.ulps * Mismatch.ulp(size, expected.value.dtype)
  end
  if within.terms and dtypes.is_floating(expected.value.dtype) then
    extra = extra + within.terms * Mismatch.finite_size(expected.terms())
  end
  return vn.where(expected.value:isfinite(), expected.bound + extra, expected.bound)
end

---What a comparison of one output came to.
---@class vernier.OutputComparison
---@field figures table
---@field is_vacuous boolean
---@field allowed number the allowance of the worst element
---@field wrong? vernier.Tensor
---@field allowance? vernier.Tensor
---@field wrong_zero? integer
---@field remark? string

---@param expected vernier.Tensor
---@param actual vernier.Tensor
---@param limits vernier.Tolerance
---@param each? boolean say which elements are wrong
---@return vernier.OutputComparison
local function compare(expected, actual, limits, each)
  local figures, details, passed = core.compare(expected, actual, limits, each, true)
  return {
    figures = figures, is_vacuous = details.verdict == "inconclusive", allowed = details.allowed,
    wrong = each and figures.mismatches > 0 and ~passed or nil,
  }
end

---A policy judges every element, except where no value can be expected of inputs that are not ordinary.
---@param trial vernier.Trial
---@param expected vernier.Expectation
---@param actual vernier.Tensor
---@return vernier.OutputComparison
local function compare_by_policy(trial, expected, actual)
  local value, has_floats = expected.value, false
  for _, output in ipairs(trial.contract.signature.outputs) do
    has_floats = has_floats or dtypes.is_floating(output.dtype)
  end
  local context = { expected = value, actual = actual, shape = actual.shape, device = "cpu" }
  local limits = tolerance.resolve_shared(trial.contract.policy, actual.dtype, has_floats, context)
  local is_open = expected.bound:isinf()
  local open = vn.any(is_open) and (next(trial:corners()) and is_open or is_open & ~value:isfinite())
  local result = compare(value, open and vn.where(open, value, actual) or actual, limits, true)
  local open_count = open and open:sum():item() or 0
  result.figures.unconstrained = result.figures.unconstrained + open_count
  result.figures.judged = math.max(0, result.figures.judged - open_count)
  result.is_vacuous, result.allowance = result.is_vacuous or open_count == actual.size, vn.tensor(0.0)
  if result.wrong and not limits.nan_equal and vn.any(result.wrong & value:isnan()) then
    result.remark = "\n  the policy has nan_equal = false, so a NaN matches nothing"
  end
  return result
end

---What the user adds to a bound may reach a value between the sides of a jump, but never a NaN.
---@param expected vernier.Expectation
---@param actual vernier.Tensor
---@param within? vernier.Within
---@return vernier.Tensor?
local function find_strays(expected, actual, within)
  local strays = expected.strays and expected.strays(actual)
  if not (strays and within and (within.atol or within.rtol or dtypes.is_floating(actual.dtype))) then return strays end
  strays = strays & actual:isnan()
  return vn.any(strays) and strays or nil
end

---@param trial vernier.Trial
---@param index integer of the output
---@param actual vernier.Tensor
---@return vernier.OutputComparison
local function compare_by_bound(trial, index, actual)
  local contract, expected = trial.contract, trial.expected[index]
  local within, holds_signs = contract.within, not contract.allow["zero-sign"] and dtypes.is_floating(actual.dtype)
  -- Beside a side of 0, a zero comes from a sum of no terms, whose sign is open like that of any other sum.
  holds_signs = holds_signs and not (within and (within.atol or 0) > 0) and not trial.case.is_empty
  local strays = find_strays(expected, actual, within)
  local result = compare(expected.value, actual, bounded(expected.bound, holds_signs))
  if result.figures.mismatches == 0 and not strays and not contract.permutes[index] then return result end
  local allowance = within and widen_by(within, expected) or expected.bound
  result = compare(expected.value, actual, bounded(allowance), true)
  if strays then
    allowance = vn.where(result.wrong and strays & ~result.wrong or strays, 0, allowance)
    result.wrong = result.wrong and result.wrong | strays or strays
  end
  result.allowance = allowance
  result.wrong_zero = holds_signs and find_wrong_zero(expected, actual, contract.permutes[index] == true) or nil
  if (result.wrong or result.wrong_zero) and trial:refine() then return compare_by_bound(trial, index, actual) end
  return result
end

---@param trial vernier.Trial
---@param index integer
---@param actual vernier.Tensor
---@param result vernier.OutputComparison
---@return vernier.WrongElements
local function new_mismatch(trial, index, actual, result)
  local contract, expected = trial.contract, trial.expected[index]
  return Mismatch.new {
    name = contract.signature.outputs[index].name, dtype = actual.dtype, expected = expected.value, actual = actual,
    allowance = result.allowance, wrong = result.wrong, get_terms = expected.terms, remark = result.remark,
    is_strict = contract.policy ~= nil,
    widen = contract.reference and function(kind) return trial:explained_error(kind, index, actual) end,
  }
end

---One rounding of a subnormal step or result uses all of its allowance, which says nothing of the kernel.
---@param trial vernier.Trial
---@param result vernier.OutputComparison
---@param dtype vernier.Dtype
---@return number
local function telling_share(trial, result, dtype)
  local share = result.wrong and 0 or result.figures.max_share
  if share <= USUAL_SHARE or not dtypes.is_floating(dtype) then return share end
  local limits = corners.limits(dtype)
  return (result.allowed < limits.low * limits.eps or next(trial:corners())) and 0 or share
end

---@param trial vernier.Trial
---@param bytes string[]
---@return vernier.Tensor[]
function judge.tensors(trial, bytes)
  local tensors = {}
  for i, output in ipairs(trial.contract.signature.outputs) do
    tensors[i] = vn.frombytes(bytes[i], output.dtype, trial.call.shapes[output.name])
  end
  return tensors
end

---@param trial vernier.Trial
---@param bytes string[] of each output
---@return vernier.WrongElements[] mismatches
---@return vernier.WrongSign? sign
---@return vernier.Tally tally
function judge.outputs(trial, bytes)
  local contract, outputs, mismatches, sign = trial.contract, judge.tensors(trial, bytes), {}, nil
  local tally = { is_judged = {}, judged = 0, unconstrained = 0, max_share = 0, is_all_zero = trial.expected[1] ~= nil }
  for i in ipairs(trial.expected) do
    local actual, name = outputs[i], contract.signature.outputs[i].name
    local result = contract.policy ~= nil and compare_by_policy(trial, trial.expected[i], actual)
      or compare_by_bound(trial, i, actual)
    local figures, value = result.figures, trial.expected[i].value
    mismatches[#mismatches + 1] = result.wrong and new_mismatch(trial, i, actual, result)
    if result.wrong_zero and not sign then
      local text = Mismatch.describe_element(name, value, actual, result.wrong_zero) .. ": the sign of zero is wrong"
      sign = { name = name, text = text, at = result.wrong_zero }
    end
    if figures.size > 0 then tally.is_judged[i] = not result.is_vacuous end
    tally.judged = tally.judged + figures.judged - figures.mismatches
    tally.unconstrained = tally.unconstrained + figures.size - figures.judged
    tally.max_share = math.max(tally.max_share, telling_share(trial, result, actual.dtype))
    tally.is_all_zero = tally.is_all_zero and not vn.any(value)
  end
  if contract.holds then holds.judge(trial, outputs, mismatches, tally) end
  return mismatches, sign, tally
end

---Where two calls with the same inputs differ, other than in a NaN's bits.
---@param trial vernier.Trial
---@param first string[]
---@param second string[]
---@return {text: string, name: string, at: integer}?
function judge.difference(trial, first, second)
  for i, output in ipairs(trial.contract.signature.outputs) do
    if first[i] ~= second[i] then
      local shape = trial.call.shapes[output.name]
      local a, b = vn.frombytes(first[i], output.dtype, shape), vn.frombytes(second[i], output.dtype, shape)
      local figures, _, is_same = core.compare(a, b, SAME, true)
      local at = figures.mismatches > 0 and find_true(~is_same)
      if at then
        local function show(x) return core.format(x:reshape { -1 }:item(at + 1), x.dtype) end
        local text = ("%s is %s in one call and %s in another"):format(
          faults.element(output.name, shape, at), show(a), show(b))
        return { text = text, name = output.name, at = at }
      end
    end
  end
end

return judge
