-- JUnit XML, the test report that CI systems read.
local escape = require("vernier.support.text").escape

---@class vernier.JUnitTest
---@field name string
---@field outcome? "failure"|"error"|"skipped" nil for a pass
---@field type? string of the outcome
---@field message? string why, in a few words
---@field details? string
---@field output? string
---@field seconds? number

---Readers split a class name at its dots, so tests/roll.lua becomes tests.roll.
---@param file string
---@return string
local function class_name(file)
  local path = require "pl.path"
  local relative = path.relpath(path.abspath(file))
  local stem = path.splitext(relative:find "^%.%./" and path.basename(file) or relative)
  return (stem:gsub("%.", "_"):gsub("/", "."))
end

---@param file string the user's file that the tests are about
---@param tests vernier.JUnitTest[]
---@return string xml
return function(file, tests)
  local suite, lines = escape(class_name(file)), {}
  local counts, seconds = { failure = 0, error = 0, skipped = 0 }, 0
  for _, test in ipairs(tests) do
    local outcome = test.outcome
    seconds = seconds + (test.seconds or 0)
    lines[#lines + 1] = ('    <testcase classname="%s" name="%s" time="%.3f">'):format(
      suite, escape(test.name), test.seconds or 0)
    if outcome then
      counts[outcome] = counts[outcome] + 1
      lines[#lines + 1] = ('      <%s%s message="%s">%s</%s>'):format(outcome,
        test.type and (' type="%s"'):format(escape(test.type)) or "", escape(test.message or ""):gsub("\n", "&#10;"),
        escape(test.details or ""), outcome)
    end
    lines[#lines + 1] = ("      <system-out>%s</system-out>\n    </testcase>"):format(escape(test.output or ""))
  end
  local totals = ('tests="%d" failures="%d" errors="%d" time="%.3f"'):format(
    #tests, counts.failure, counts.error, seconds)
  return ([[
<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="vernier" %s>
  <testsuite name="%s" %s skipped="%d">
%s
  </testsuite>
</testsuites>
]]):format(totals, suite, totals, counts.skipped, table.concat(lines, "\n"))
end
