-- Merged results as JUnit XML: one test for each sweep, and one for the shards being whole.
local describe = require "vernier.results.describe"
local text = require "vernier.support.text"

local escape = text.escape

local ELEMENTS = { failed = "failure", incomplete = "error", unusable = "error" }

---@class vernier.results.Test
---@field name string
---@field seconds number
---@field verdict vernier.results.Verdict
---@field reason? string
---@field details string
---@field output string

---@param summary vernier.results.Summary
---@return vernier.results.Test[]
local function tests_of(summary)
  local tests = {}
  for i, sweep in ipairs(summary.sweeps) do
    tests[i] = {
      name = sweep.name, seconds = sweep.seconds, verdict = sweep.verdict, reason = sweep.reason,
      details = describe.failures(sweep), output = describe.coverage(sweep),
    }
  end
  tests[#tests + 1] = {
    name = "all shards finished", seconds = 0, reason = table.concat(summary.problems, "; "), details = "",
    verdict = #summary.problems == 0 and "passed" or summary.shards and "failed" or "unusable",
    output = describe.headline(summary),
  }
  return tests
end

---@param summary vernier.results.Summary
---@return string
return function(summary)
  local suite, lines = escape(summary.file or "vernier"), {}
  local tests, counts, seconds = tests_of(summary), { failure = 0, error = 0 }, 0
  for _, test in ipairs(tests) do
    local element = ELEMENTS[test.verdict]
    seconds = seconds + test.seconds
    lines[#lines + 1] = ('    <testcase classname="%s" name="%s" time="%.3f">'):format(suite, escape(test.name),
      test.seconds)
    if element then
      counts[element] = counts[element] + 1
      lines[#lines + 1] = ('      <%s type="%s" message="%s">%s</%s>'):format(element, test.verdict,
        escape(test.reason):gsub("\n", "&#10;"), escape(test.details), element)
    end
    lines[#lines + 1] = ("      <system-out>%s</system-out>\n    </testcase>"):format(escape(test.output))
  end
  local totals = ('tests="%d" failures="%d" errors="%d" time="%.3f"')
    :format(#tests, counts.failure, counts.error, seconds)
  return ([[
<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="vernier" %s>
  <testsuite name="%s" %s skipped="0">
%s
  </testsuite>
</testsuites>
]]):format(totals, suite, totals, table.concat(lines, "\n"))
end
