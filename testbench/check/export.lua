-- A check's report as JSON and as JUnit XML.
local copy = require "vernier.cases.copy"
local json = require "dkjson"
local junit = require "vernier.support.junit"
local tablex = require "pl.tablex"
local text = require "vernier.check.text"
local valid_utf8 = require("vernier.support.text").valid_utf8

local export = {}

local VERSION = 1
local REPORT_FIELDS = {
  "version", "verdict", "name", "device", "seed", "message", "skipped", "findings", "accept", "cases", "discarded",
  "judged", "unconstrained", "largest", "max_share", "bound", "notes", "coverage", "mutants", "functions",
}
local FINDING_FIELDS = { "class", "kind", "name", "message", "largest_error", "shared_with", "sizes", "replay" }

---@param record table
---@param fields string[]
---@return table
local function object(record, fields)
  local picked = {}
  for _, field in ipairs(fields) do
    local value = rawget(record, field)
    picked[field] = type(value) == "string" and valid_utf8(value) or value
  end
  return setmetatable(picked, { __jsonorder = fields })
end

---@param report table
---@return table
local function as_object(report)
  local whole = object(report, REPORT_FIELDS)
  whole.version = VERSION
  whole.findings = tablex.imap(function(finding)
    local each, names = object(finding, FINDING_FIELDS), tablex.keys(finding.sizes)
    table.sort(names)
    each.sizes = setmetatable(copy(finding.sizes), { __jsontype = "object", __jsonorder = names })
    return each
  end, report.findings)
  whole.functions = report.functions and tablex.imap(as_object, report.functions)
  return whole
end

---@param report table the fields of a report
---@return string
function export.json(report)
  return json.encode(as_object(report), { indent = true }) --[[@as string]]
end

local OUTCOMES = { fail = "failure", inconclusive = "error" }

---One test for each function.
---@param report table the fields of a report
---@param wording vernier.CheckWording
---@return string
function export.junit(report, wording)
  return junit(report.name, tablex.imap(function(each)
    local is_failure, whole = each.verdict == "fail", text.one(each, wording)
    return {
      name = ("%s on %s"):format(each.name, each.device), type = each.kind or each.verdict,
      outcome = each.skipped and "skipped" or OUTCOMES[each.verdict],
      message = is_failure and text.count(each.findings) or each.skipped or each.message,
      details = each.verdict ~= "pass" and whole or nil, output = each.verdict == "pass" and whole or nil,
    }
  end, report.functions or { report }))
end

return export
