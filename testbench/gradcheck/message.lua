-- The text of a gradient check's report.
local arguments = require "vernier.arguments"
local tablex = require "pl.tablex"

local message = {}

local EXPLANATIONS = {
  formula = "the gradient is wrong",
  upstream = "the backward pass is right for an upstream of 1 but not for others: it must be linear in the upstream",
  dtype = "the gradient is right in wide arithmetic, but in its own dtype it is further off than rounding explains",
  rounding = "the gradient is right in wide arithmetic, but off in its own dtype, and rounding may not be the cause",
  kink = "f has a kink or a jump here, so there is no derivative to compare with; move the input off it",
  noise = "the noise in the differences is too large for the derivative; rescale f, or try dtype = \"reference\"",
  stairs = "f has one slope over short steps and another over long ones, as when it rounds inside",
  domain = "f or its input is not finite at or next to this point, or no step fits",
  probe = "the probes are too noisy to clear single elements, and no element that was tried is wrong",
  empty = "nothing was judged",
}

---@param name string
---@param index integer[]?
---@param part string?
---@return string
local function element(name, index, part)
  local text = index and #index > 0 and ("%s%s"):format(name, arguments.brackets(index)) or name
  return part and ("%s (%s part)"):format(text, part) or text
end

---C prints the sign of a NaN, which means nothing.
---@param ... any
---@return any ...
local function without_nan_signs(...)
  return table.unpack(tablex.imap(function(value) return value ~= value and math.abs(value) or value end, { ... }))
end

---@param report vernier.GradientReport
---@return string
local function location(report)
  local input = report.input and element(("input %d%s"):format(report.input, report.index and #report.index > 0
    and " at " or ""), report.index, report.part)
  local output = report.output and element(#report.output > 0 and "the output at " or "the output", report.output,
    report.output_part)
  if not (input and report.index) then return input or output or "" end
  return ("the derivative of %s by %s"):format(output or "a random weighted sum of the output", input)
end

---@param report vernier.GradientReport
---@param finding vernier.gradcheck.Finding?
---@return string
function message.describe(report, finding)
  local how = ("%s, differences in %s, seed %d"):format(report.method == "full" and "full Jacobian" or "random probes",
    report.dtype == "reference" and "the reference's arithmetic" or report.dtype, report.seed)
  if not finding then
    return ("gradcheck passed: differences good to %.2g (%s)"):format(report.resolution, how)
  end
  local head = report.verdict == "fail" and "gradcheck failed" or "gradcheck is inconclusive"
  local lines = { ("%s: %s"):format(head, EXPLANATIONS[finding.cause]) }
  local function add(format, ...) lines[#lines + 1] = "  " .. format:format(without_nan_signs(...)) end
  if type(finding.detail) == "string" then add("%s", finding.detail) end
  if location(report) ~= "" then add("%s", location(report)) end
  if finding.analytic then
    add("backward pass: %.12g", finding.analytic)
    if finding.cause == "dtype" or finding.cause == "rounding" then
      add("expected:      %.12g", finding.numerical)
    elseif finding.error < math.huge and finding.cause ~= "kink" then
      add("differences:   %.12g +- %.2g", finding.numerical, finding.error)
    end
    if type(finding.detail) == "number" then add("other slope:   %.3g", finding.detail) end
    if report.verdict == "fail" then add("tolerance:     %.2g", finding.allowed) end
  elseif finding.error then
    add("noise: %.2g", finding.error)
  end
  if report.hint then add("hint: %s", report.hint) end
  if finding.cause ~= "empty" then add("(%s)", how) end
  return table.concat(lines, "\n")
end

---@param finding vernier.gradcheck.Finding
---@param complex boolean whether the input or the output is
---@return string?
function message.hint(finding, complex)
  local analytic, numerical = finding.analytic, finding.numerical
  if finding.cause ~= "formula" or not (analytic and numerical) then return nil end
  if analytic == 0 then return "no gradient arrives here; look for stop_gradient, item, totable or a dropped term" end
  if math.abs(analytic + numerical) <= 1e-3 * math.abs(numerical) then
    return complex and "the sign is wrong, as when a conjugate is missing" or "the sign is wrong"
  end
end

return message
