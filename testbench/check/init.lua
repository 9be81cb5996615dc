-- vn.check: attacks a kernel with generated cases, and passes it or names its faults and deviations.
local report = require "vernier.report"
local result = require "vernier.check.result"
local run = require "vernier.check.run"
local text = require "vernier.check.text"
local watch = require "vernier.watch"

local new_report = report.define(result.FIELDS)

---@param definition vernier.CheckDefinition
---@return vernier.CheckReport
return function(definition)
  local fields, first = run(definition, { wording = text.FOR_LUA })
  for _, each in ipairs(fields.functions or {}) do
    local _ <close> = watch.open() -- the report of all of them answers for each
    new_report(each, text.report)
  end
  return new_report(fields, text.report, first and first.wrong and ~first.wrong)
end
