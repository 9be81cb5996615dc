-- The text of a sweep's verdict, the same from vn.sweep and from the command.
local input_counts = require "vernier.results.input_counts"

local summary = {
  CUT_SHORT = "shrinking was cut short, so a smaller case may fail too",
}

---@param lines string[]
---@param label string
---@param text string?
local function add(lines, label, text)
  if not text then return end
  lines[#lines + 1] = ("  %s:%s%s"):format(label, text:find "\n" and "\n    " or " ", (text:gsub("\n", "\n    ")))
end

---@param failure {case: integer?, counterexample: string, message: string, replay: string, [string]: any}
---@return string[] lines
function summary.failure(failure)
  local lines = {}
  add(lines, "found", failure.found or failure.case and ("at case %d"):format(failure.case) or "by a saved failure")
  add(lines, "counterexample", failure.counterexample)
  for _, key in ipairs { "message", "replay", "command", "spec", "note" } do
    add(lines, key, failure[key])
  end
  return lines
end

---@param sweep vernier.SweepReport|vernier.SweepResult
---@param verdict string
---@param details string[] lines that come before the coverage
---@return string
function summary.text(sweep, verdict, details)
  local lines = {
    ("sweep '%s' %s: %d case%s, %d discarded%s, seed %d"):format(
      sweep.name, verdict, sweep.cases, sweep.cases == 1 and "" or "s", sweep.discards,
      sweep.inconclusive > 0 and (", %d inconclusive"):format(sweep.inconclusive) or "", sweep.seed),
    table.unpack(details),
  }
  for _, line in ipairs(input_counts.lines(sweep.coverage)) do
    lines[#lines + 1] = "  " .. line
  end
  return table.concat(lines, "\n")
end

return summary
