-- Merged results as JUnit XML: one test for each sweep, and one for the shards being whole.
local describe = require "vernier.results.describe"
local junit = require "vernier.support.junit"

local OUTCOMES = { failed = "failure", incomplete = "error", unusable = "error" }

---@param summary vernier.results.Summary
---@return string
return function(summary)
  local tests = {}
  for i, sweep in ipairs(summary.sweeps) do
    tests[i] = {
      name = sweep.name, seconds = sweep.seconds, outcome = OUTCOMES[sweep.verdict], type = sweep.verdict,
      message = sweep.reason, details = describe.failures(sweep), output = describe.coverage(sweep),
    }
  end
  local verdict = #summary.problems == 0 and "passed" or summary.shards and "failed" or "unusable"
  tests[#tests + 1] = {
    name = "all shards finished", outcome = OUTCOMES[verdict], type = verdict,
    message = table.concat(summary.problems, "; "), output = describe.headline(summary),
  }
  return junit(summary.file or "vernier", tests)
end
