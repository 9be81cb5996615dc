-- What every check returns: a table with `ok`, whose text is the failure message.
local report = {}

local NAME = "vernier.Report"

---@class vernier.Report
---@field ok boolean

---Makes `fields` a report. The text is built only when it is asked for.
---@generic T: table
---@param fields T
---@param describe fun(fields: T): string
---@return T
function report.new(fields, describe)
  return setmetatable(fields, { __name = NAME, __tostring = describe })
end

---Goes by name, because busted loads this module anew for each file.
---@param value any
---@return boolean
function report.is_report(value)
  local metatable = type(value) == "table" and getmetatable(value)
  return type(metatable) == "table" and metatable.__name == NAME
end

return report
