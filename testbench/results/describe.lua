-- Merged results as plain text, for the terminal and for JUnit.
local input_counts = require "vernier.results.input_counts"
local text = require "vernier.support.text"

local describe = {}

---@param fault vernier.results.Fault
---@return string
function describe.extent(fault)
  if not fault.first then return "a saved failure" end
  return fault.count > 1 and ("%s, first case %s"):format(text.counted(fault.count, "case"), fault.first)
    or ("case %s"):format(fault.first)
end

---@param sweep vernier.results.Sweep
---@return string? remark on the failed cases that no listed fault accounts for
function describe.unlisted(sweep)
  local rest = sweep.failed
  for _, fault in ipairs(sweep.faults) do
    rest = rest - fault.count
  end
  return rest > 0 and ("%s with other signatures are not listed"):format(text.counted(rest, "failed case")) or nil
end

---@param sweep vernier.results.Sweep
---@return string
function describe.failures(sweep)
  local lines = {}
  for _, fault in ipairs(sweep.faults) do
    local record = fault.record
    lines[#lines + 1] = ("%s (%s)"):format(fault.signature, describe.extent(fault))
    if record then
      local details = { record.message or "", record.counterexample or "" }
      details[#details + 1] = record.note
      details[#details + 1] = record.spec and "spec: " .. record.spec
      lines[#lines + 1] = "  " .. table.concat(details, "\n"):gsub("\n", "\n  ")
      if record.command ~= "" then lines[#lines + 1] = "  replay: " .. record.command end
    else
      lines[#lines + 1] = "  the run stopped before this failure was shrunk; go on with --resume"
    end
  end
  lines[#lines + 1] = describe.unlisted(sweep)
  return table.concat(lines, "\n")
end

---@param sweep vernier.CaseTotals|{seed: integer}
---@return string
function describe.totals(sweep)
  local doubtful = sweep.inconclusive > 0 and (", %s inconclusive"):format(text.count(sweep.inconclusive)) or ""
  return ("%s, %s discarded%s, seed %s"):format(
    text.counted(sweep.cases, "case"), text.count(sweep.discards), doubtful, sweep.seed)
end

---@param sweep vernier.results.Sweep
---@return string
function describe.coverage(sweep)
  return table.concat({ describe.totals(sweep), table.unpack(input_counts.lines(sweep.coverage)) }, "\n")
end

---@param summary vernier.results.Summary
---@return string
function describe.headline(summary)
  local passed, cases = 0, 0
  for _, sweep in ipairs(summary.sweeps) do
    passed, cases = passed + (sweep.verdict == "passed" and 1 or 0), cases + sweep.cases
  end
  if not summary.shards then return "the results cannot be merged" end
  return ("%d of %s passed; %s; %d of %s finished"):format(passed, text.counted(#summary.sweeps, "sweep"),
    text.counted(cases, "case"), summary.finished, text.counted(summary.shards, "shard"))
end

---@param summary vernier.results.Summary
---@return string
function describe.summary(summary)
  local lines = {}
  for _, sweep in ipairs(summary.sweeps) do
    lines[#lines + 1] = ("%-10s %s (%s)%s"):format(sweep.verdict, sweep.name, describe.totals(sweep),
      sweep.reason and ": " .. sweep.reason or "")
    if #sweep.faults > 0 then lines[#lines + 1] = describe.failures(sweep) end
  end
  table.move(summary.problems, 1, #summary.problems, #lines + 1, lines)
  lines[#lines + 1] = ("%s: %s"):format(summary.verdict, describe.headline(summary))
  return text.plain(table.concat(lines, "\n"))
end

return describe
