-- A survey's results in words.
local core = require "vernier.core"

local text = { count = require("vernier.support.text").count }

local ROW = "%-12s %-8s %-6s %13s %-7s %9s %5s %9s  %s"

text.HEADING = ROW:format("op", "dtype", "device", "inputs", "", "worst ULP", "limit", "correct", "verdict")

local FAILURES = {
  limit = "over the limit", nan = "with a wrong or missing NaN", infinity = "with a wrong or missing infinity",
  zero_sign = "with the wrong sign of zero",
}

---@param subject vernier.AccuracySubject|vernier.AccuracyResult
---@return string
function text.name(subject)
  return ("%s %s %s"):format(subject.kernel or subject.op, subject.dtype, subject.device)
end

---Rounded up, so that an error over a limit never reads as the limit.
---@param ulps number
---@return string
function text.ulps(ulps)
  return ulps < 1e5 and ("%.3f"):format(math.ceil(ulps * 1000) / 1000) or ("%.2e"):format(ulps)
end

---The shortest digits that give the value back in its dtype.
---@param value number
---@param dtype vernier.Dtype
---@return string
function text.decimal(value, dtype)
  return value ~= value and "nan" or core.format(value, dtype)
end

---The value itself, in a form that C and Lua both read unless it is inf or nan.
---@param value number
---@return string
function text.exact(value)
  return value ~= value and "nan" or ("%a"):format(value)
end

---@param result vernier.AccuracyResult
---@param input number[]
---@return string call with decimal arguments
---@return string exact the arguments in hexadecimal
local function call(result, input)
  local decimal, exact = {}, {}
  for i, value in ipairs(input) do
    decimal[i], exact[i] = text.decimal(value, result.dtype), text.exact(value)
  end
  return ("%s(%s)"):format(result.kernel or result.op, table.concat(decimal, ", ")), table.concat(exact, ", ")
end

---@param result vernier.AccuracyResult
---@param example vernier.AccuracyExample
---@return string
function text.example(result, example)
  local decimal, exact = call(result, example.input)
  return ("%s = %s, true %s, at %s"):format(decimal, text.decimal(example.got, result.dtype), example.truth, exact)
end

---@param result vernier.AccuracyResult
---@return string a percentage, rounded down so that 100 means all
function text.share(result)
  if result.inputs == 0 then return "-" end
  return ("%.3f%%"):format(result.rounded * 100000 // result.inputs / 1000)
end

---@param result vernier.AccuracyResult
---@return string lines that go under the heading
function text.result(result)
  local lines = {
    ROW:format(result.kernel or result.op, result.dtype, result.device, text.count(result.inputs),
      result.is_exhaustive and "all" or result.fault and "stopped" or "sampled",
      result.worst and text.ulps(result.worst.ulps) or "-",
      ("%g%s"):format(result.limit, result.is_absolute and "*" or ""), text.share(result),
      result.ok and "ok" or "FAILED"),
  }
  if result.worst then lines[2] = "  worst: " .. text.example(result, result.worst) end
  for _, failure in ipairs(result.failures) do
    lines[#lines + 1] = ("  %s %s, such as %s"):format(text.count(failure.count), FAILURES[failure.kind],
      text.example(result, failure.example))
  end
  local fault = result.fault
  if fault then
    local where = fault.input and (" in %s, at %s"):format(call(result, fault.input)) or ""
    lines[#lines + 1] = ("  %s%s: %s"):format(fault.kind, where, fault.text)
  end
  return table.concat(lines, "\n")
end

text.ABSOLUTE = "Where the true value is below 1 in magnitude, the unit is the ULP of 1."

---@param results vernier.AccuracyResult[]
---@param seed integer
---@return string
function text.summary(results, seed)
  local failed, has_absolute, has_samples = {}, false, false
  for _, result in ipairs(results) do
    failed[#failed + 1] = not result.ok and text.name(result) or nil
    has_absolute, has_samples = has_absolute or result.is_absolute, has_samples or not result.is_exhaustive
  end
  return ("%s%d passed, %d failed%s%s"):format(has_absolute and "* " .. text.ABSOLUTE .. "\n" or "",
    #results - #failed, #failed, has_samples and (" (seed %d)"):format(seed) or "",
    #failed > 0 and ": " .. table.concat(failed, ", ") or "")
end

return text
