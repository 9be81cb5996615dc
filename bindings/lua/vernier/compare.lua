-- Comparing tensors under a policy. The order is always expected, then actual.
local arguments = require "vernier.arguments"
local core = require "vernier.core"
local hint = require "vernier.hint"
local message = require "vernier.message"
local reference = require "vernier.reference"
local report = require "vernier.report"
local tolerance = require "vernier.tolerance"

local vn = core.public
local compare = {}

local VERDICTS = { match = "pass", inconclusive = "inconclusive" }
local MISFITS = { shapes = "shape", dtypes = "type" } -- to the kind of error

---@class vernier.Comparison: vernier.Report
---@field size integer elements
---@field judged integer elements that a useful tolerance applied to
---@field mismatches integer every element, when the shapes or dtypes differ
---@field unconstrained integer elements that an infinite atol let pass
---@field max_abs number this and the next two are the largest errors, unconstrained elements aside
---@field max_rel number
---@field max_ulps number
---@field max_share number the largest error as a share of what was allowed
---@field worst? integer[] the index of the element with that share, a mismatch first; nil when none differs
---@field hint? string a pattern that fits every mismatch, such as a wrong tail, a transpose or a narrower dtype
---@field tolerance vernier.Tolerance the one that applied

local new_comparison = report.define {
  "size", "judged", "mismatches", "unconstrained", "max_abs", "max_rel", "max_ulps", "max_share", "worst", "hint",
  "tolerance",
}

---The policy is asked about the dtype under test: the actual one, unless that is weak.
---@param expected vernier.TensorLike
---@param actual vernier.TensorLike
---@param policy vernier.Policy?
---@return vernier.Tolerance
local function resolve(expected, actual, policy)
  local lead = vn.is_tensor(actual) and actual or vn.is_tensor(expected) and expected ---@type any
  if not lead then lead = vn.zeros_like(actual, vn.result_type(vn.tensor(expected), actual)) end
  local context = type(policy) ~= "string" and policy ~= nil
    and { expected = expected, actual = actual, shape = lead.shape, device = lead.device }
  local limits = tolerance.resolve(policy, lead.dtype, context or nil)
  local closed = limits.rtol == 0 and limits.ulps == 0 and reference.close_around_jumps(limits.atol, actual)
  if not closed then return limits end
  local changed = { atol = closed }
  for key, value in pairs(limits) do
    changed[key] = changed[key] or value
  end
  return changed
end

---Kept for `vn.show`, since the operands may change or be freed. With no memory for it, the report stands without.
---@param expected vernier.TensorLike
---@param actual vernier.TensorLike
---@param limits vernier.Tolerance
---@return vernier.Tensor? passed
local function verdicts(expected, actual, limits)
  local ok, problem, _, passed = pcall(core.compare, expected, actual, limits, true)
  if not ok and core.error_kind(problem) ~= "memory" then error(problem, 0) end
  return passed
end

---Judges every element, and reports. Shapes and dtypes must match, and nothing broadcasts.
---@param expected vernier.TensorLike
---@param actual vernier.TensorLike
---@param policy? vernier.Policy
---@return vernier.Comparison
---@nodiscard
function compare.compare(expected, actual, policy)
  local limits = resolve(expected, actual, policy)
  local fields, details = core.compare(expected, actual, limits, false, true)
  fields.tolerance, fields.verdict = limits, VERDICTS[details.verdict] or "fail"
  if MISFITS[details.verdict] then -- no figure may read as a match
    fields.mismatches = math.max(fields.size, 1)
    fields.max_abs, fields.max_rel, fields.max_ulps, fields.max_share = math.huge, math.huge, math.huge, math.huge
  end
  if fields.verdict == "fail" then fields.hint = hint(expected, actual, limits) end
  return new_comparison(fields, function(self)
    return message.comparison(self, details, policy)
  end, details.verdict == "values" and verdicts(expected, actual, limits) or nil)
end

---Whether a report is of a comparison that looked at no value, because the shapes or the dtypes differ.
---@param outcome vernier.Report
---@return "shape"|"type"? kind of error
function compare.misfit(outcome)
  if report.field(outcome, "mismatches") and outcome.verdict == "fail" and not report.field(outcome, "worst") then
    return tostring(outcome):find "^shapes" and "shape" or "type"
  end
end

---For the functions that answer yes or no. Either answer could be asserted, so an inconclusive comparison is an error.
---@param expected vernier.TensorLike
---@param actual vernier.TensorLike
---@param limits vernier.Tolerance
---@param each boolean
---@return table figures
---@return vernier.ComparisonDetails details
---@return vernier.Tensor? passed
local function decide(expected, actual, limits, each)
  local figures, details, passed = core.compare(expected, actual, limits, each, true)
  if details.verdict == "inconclusive" then
    arguments.raise("inconclusive", "%s", message.inconclusive(figures, details, limits))
  end
  return figures, details, passed
end

---@param expected vernier.TensorLike
---@param actual vernier.TensorLike
---@param policy? vernier.Policy
---@return boolean
---@nodiscard
function compare.allclose(expected, actual, policy)
  return decide(expected, actual, resolve(expected, actual, policy), false).ok
end

---Each element's verdict. Shapes or dtypes that differ are an error.
---@param expected vernier.TensorLike
---@param actual vernier.TensorLike
---@param policy? vernier.Policy
---@return vernier.Tensor
---@nodiscard
function compare.isclose(expected, actual, policy)
  local limits = resolve(expected, actual, policy)
  if core.is_placeholder(expected) or core.is_placeholder(actual) then
    local left = vn.is_tensor(expected) and not limits.check_dtype and vn.astype(expected, "bool") or expected
    local right = limits.check_dtype and actual or vn.astype(actual, "bool")
    return vn.astype(vn.accumulate_n { left, right }, "bool") -- it has the same rules for operands
  end
  local _, details, passed = decide(expected, actual, limits, true)
  if not passed then arguments.raise(MISFITS[details.verdict], "%s", message.misfit(details)) end
  ---@cast passed vernier.Tensor
  return passed
end

local EQUAL = tolerance.resolve({ atol = 0, nan_equal = false, check_dtype = false }, "bool")

---Whether the shapes and all values are equal, whatever the dtypes. NaN equals nothing.
---@param x vernier.TensorLike
---@param y vernier.TensorLike
---@return boolean
---@nodiscard
function compare.array_equal(x, y)
  return core.compare(x, y, EQUAL).ok
end

return compare
