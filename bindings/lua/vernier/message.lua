-- The text of a comparison's report.
local arguments = require "vernier.arguments"
local core = require "vernier.core"

local message = {}

---@class vernier.Operand
---@field shape integer[]
---@field dtype vernier.Dtype
---@field value? vernier.Scalar its worst element

---What the core knows beyond the report's own figures. The errors are the worst element's.
---@class vernier.ComparisonDetails
---@field verdict "match"|"values"|"shapes"|"dtypes"|"inconclusive"
---@field expected vernier.Operand
---@field actual vernier.Operand
---@field atol number after scaling
---@field abs number
---@field rel number
---@field ulps number
---@field allowed number

---@param value number
---@return string
local function figure(value)
  return math.type(value) == "integer" and tostring(value) or ("%.4g"):format(value)
end

---@param limits vernier.Tolerance
---@return boolean
local function is_estimated(limits)
  return type(limits.atol) == "userdata" and require("vernier.estimate").is_estimate(limits.atol)
end

---@param limits vernier.Tolerance
---@param atol number
---@param policy vernier.Policy?
---@return string
local function describe_tolerance(limits, atol, policy)
  local parts = {
    "rtol " .. figure(limits.rtol),
    "atol " .. (type(limits.atol) == "number" and figure(atol) or "per element"),
  }
  if is_estimated(limits) then parts[2] = parts[2] .. " (an estimate)" end
  if limits.ulps > 0 then parts[#parts + 1] = ("or %s ULP"):format(figure(limits.ulps)) end
  if limits.strict then parts[#parts + 1] = "strict" end
  if not limits.nan_equal then parts[#parts + 1] = "NaN matches nothing" end
  if limits.signed_zero then parts[#parts + 1] = "signed zeros" end
  local preset = policy == nil and "default" or policy
  return table.concat(parts, ", ") .. (type(preset) == "string" and (' (preset "%s")'):format(preset) or "")
end

---@param operand vernier.Operand
---@return string
local function describe_operand(operand)
  return operand.dtype .. " " .. arguments.brackets(operand.shape)
end

---For a verdict of "shapes" or "dtypes".
---@param details vernier.ComparisonDetails
---@return string
function message.misfit(details)
  return ("%s differ: expected %s, actual %s"):format(
    details.verdict, describe_operand(details.expected), describe_operand(details.actual))
end

---@param figures vernier.Comparison
---@param details vernier.ComparisonDetails
---@param limits vernier.Tolerance
---@return string
function message.inconclusive(figures, details, limits)
  local too_wide = figures.size - figures.judged - figures.unconstrained
  local lines = {
    ("inconclusive: %d of %d elements were judged (%s)"):format(
      figures.judged, figures.size, describe_operand(details.actual)),
  }
  if figures.unconstrained > 0 then
    lines[#lines + 1] = ("%d unconstrained by an infinite atol"):format(figures.unconstrained)
  end
  if too_wide > 0 then
    lines[#lines + 1] = ("%d differ by up to %s, and pass only because atol exceeds the expected value"):format(
      too_wide, figure(figures.max_abs))
  end
  lines[#lines + 1] = is_estimated(limits)
    and "atol is an estimate of sound rounding, so these inputs are too ill-conditioned for this dtype"
    or too_wide > 0
    and "a worst-case bound says little of a long sum or a deep expression: use vn.estimate in place of vn.reference"
    or "give a finite tolerance; for a derived bound, avoid inputs that overflow or lie on a pole, or use vn.estimate"
  return table.concat(lines, "\n  ")
end

---@param report vernier.Comparison
---@param details vernier.ComparisonDetails
---@param policy vernier.Policy?
---@return string
function message.comparison(report, details, policy)
  if details.verdict == "inconclusive" then return message.inconclusive(report, details, report.tolerance) end
  local hint = report.hint and "\n  hint: " .. report.hint or ""
  if details.verdict == "shapes" or details.verdict == "dtypes" then return message.misfit(details) .. hint end
  local lines = {
    ("%d of %d elements mismatch (%s)"):format(report.mismatches, report.size, describe_operand(details.actual)),
  }
  if report.worst then
    lines[#lines + 1] = ("%sexpected %s, actual %s"):format(
      #report.worst > 0 and ("worst at %s: "):format(arguments.brackets(report.worst)) or "",
      core.format(details.expected.value, details.expected.dtype),
      core.format(details.actual.value, details.actual.dtype))
    lines[#lines + 1] = ("its error: absolute %s, relative %s, %s ULP; allowed %s"):format(
      figure(details.abs), figure(details.rel), figure(details.ulps), figure(details.allowed))
    if report.max_abs > details.abs or report.max_rel > details.rel or report.max_ulps > details.ulps then
      lines[#lines + 1] = ("largest errors: absolute %s, relative %s, %s ULP"):format(
        figure(report.max_abs), figure(report.max_rel), figure(report.max_ulps))
    end
  end
  lines[#lines + 1] = "tolerance: " .. describe_tolerance(report.tolerance, details.atol, policy)
  if report.unconstrained > 0 then
    lines[#lines + 1] = ("%d unconstrained by an infinite atol"):format(report.unconstrained)
  end
  return table.concat(lines, "\n  ") .. hint
end

return message
