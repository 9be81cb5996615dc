-- What every check returns: a table with a verdict and declared fields, whose text says how it came out.
local arguments = require "vernier.arguments"
local core = require "vernier.core"
local watch = require "vernier.watch"

local report = {}

local NAME = "vernier.Report"
local VERDICTS = { pass = true, fail = true, inconclusive = true }

---"inconclusive" says that too little was judged to tell. Neither it nor its negation passes an assertion.
---@alias vernier.Verdict "pass"|"fail"|"inconclusive"

---@class vernier.Report
---@field ok boolean whether the verdict is "pass"
---@field verdict vernier.Verdict

local render = core.entry("tostring", function(describe, self) return describe(self) end)

---Keeps the fields out of the table until the first is asked for, which is how a read is noticed.
---@param self table
---@param metatable table
local function hold_back(self, metatable)
  local notice, held, on_missing = watch.note(self.verdict, tostring(self)), {}, metatable.__index
  for key, value in next, self do
    held[key], self[key] = value, nil
  end
  local function reveal()
    watch.mark_read(notice)
    metatable.__index, metatable.__pairs = on_missing, nil
    for key, value in next, held do
      if rawget(self, key) == nil then self[key] = value end
    end
    return self
  end
  metatable.__index = function(_, key) return reveal()[key] end
  metatable.__pairs = function() return next, reveal() end
  metatable.__tostring = function()
    watch.mark_read(notice)
    notice.is_shown = true
    return notice.text
  end
end

---Makes `fields` a report, and sets its `ok` from its `verdict`. `describe` gives its text. `passed` holds each
---element's verdict, where values were compared and differ.
---@alias vernier.ReportMaker fun(fields: table, describe: (fun(fields: any): string), passed?: vernier.Tensor): any

---Declares a kind of report. Reading a field that is not declared is an error, so that a misspelt one cannot pass
---for false. A report that does not pass must be read, or it fails the scope that it was made in (see watch.lua).
---@param names string[] every field that it may have, beside `ok` and `verdict`
---@return vernier.ReportMaker
function report.define(names)
  local declared = { ok = true, verdict = true }
  for _, name in ipairs(names) do
    declared[name] = true
  end
  local on_missing = core.entry("report", function(_, key)
    if type(key) == "string" and not declared[key] then
      arguments.raise("value", "there is no field '%s': the fields are %s", key, arguments.names(declared))
    end
  end)
  return function(fields, describe, passed)
    assert(VERDICTS[fields.verdict], "a report needs a verdict")
    fields.ok = fields.verdict == "pass"
    local metatable = {
      __name = NAME, __index = on_missing, __tostring = function(self) return render(describe, self) end,
      passed = passed,
    }
    setmetatable(fields, metatable)
    if not fields.ok then hold_back(fields, metatable) end
    return fields
  end
end

---A field that only some kinds of report have.
---@param self vernier.Report
---@param name string
---@return any
function report.field(self, name)
  return self.verdict and rawget(self, name)
end

---@param self vernier.Report
---@return vernier.Tensor? passed as the report was made with
function report.verdicts(self)
  return self.verdict and getmetatable(self).passed
end

---Goes by name, because busted loads this module anew for each file.
---@param value any
---@return boolean
function report.is_report(value)
  local metatable = type(value) == "table" and getmetatable(value)
  return type(metatable) == "table" and metatable.__name == NAME
end

return report
