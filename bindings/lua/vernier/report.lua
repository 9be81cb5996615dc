-- What every check returns: a table with `ok`, whose text is the failure message.
local core = require "vernier.core"

local report = {}

local NAME = "vernier.Report"

---@class vernier.Report
---@field ok boolean

---Makes `fields` a report. The text is built only when it is asked for.
---@generic T: table
---@param fields T
---@param describe fun(fields: T): string
---@param passed? vernier.Tensor each element's verdict, where values were compared and differ
---@return T
function report.new(fields, describe, passed)
  return setmetatable(fields, { __name = NAME, __tostring = core.entry("tostring", describe), passed = passed })
end

---@param self vernier.Report
---@return vernier.Tensor? passed as `report.new` was given it
function report.verdicts(self)
  return getmetatable(self).passed
end

---Goes by name, because busted loads this module anew for each file.
---@param value any
---@return boolean
function report.is_report(value)
  local metatable = type(value) == "table" and getmetatable(value)
  return type(metatable) == "table" and metatable.__name == NAME
end

---@class vernier.WatchedReport
---@field text string
---@field read boolean a field of it was read
---@field shown boolean its text was asked for

---Set by vernier.busted. It lives in the core's table, which outlasts busted's reloading of modules.
---@type {reports: vernier.WatchedReport[]?, test: {file: string, names: string[], sweeps: table<string, integer>}?}
report.watched = core.watched or {}
core.watched = report.watched

---Under busted, makes a failed report fail the test unless the test looks at it. To notice that, its
---fields are held back until the first is asked for.
---@generic T: table
---@param self T from `report.new`
---@return T
function report.watch(self)
  local fields, metatable = self --[[@as table]], getmetatable(self)
  if fields.ok or not report.watched.reports then return self end
  local entry, hidden = { text = tostring(self), read = false, shown = false }, {}
  table.insert(report.watched.reports, entry)
  for key, value in pairs(fields) do
    hidden[key], fields[key] = value, nil
  end
  local function reveal()
    entry.read, metatable.__index, metatable.__pairs = true, nil, nil
    for key, value in next, hidden do
      if fields[key] == nil then fields[key] = value end
    end
    return fields
  end
  metatable.__index = function(_, key) return reveal()[key] end
  metatable.__pairs = function() return next, reveal() end
  metatable.__tostring = function()
    entry.read, entry.shown = true, true
    return entry.text
  end
  return self
end

return report
