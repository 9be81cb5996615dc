-- Reads a user's file of rows.
local arguments = require "vernier.arguments"
local vn = require "vernier"

local FIELDS = {
  name = { string = true }, run = { ["function"] = true, table = true }, check = { ["function"] = true },
  inputs = { ["function"] = true }, bytes = { number = true },
  numpy = { string = true, table = true }, torch = { string = true, table = true },
  cupy = { string = true, table = true },
}

---@param row any
---@return string? problem
local function fault_of(row)
  if type(row) ~= "table" then return "it is not a table" end
  for field, value in pairs(row) do
    if not FIELDS[field] then
      return ("unknown field '%s': the fields are %s"):format(tostring(field), arguments.names(FIELDS))
    elseif not FIELDS[field][type(value)] then
      return ("%s cannot be a %s"):format(field, type(value))
    end
  end
  for _, field in ipairs { "name", "run", "check" } do
    if not row[field] then return ("it has no %s"):format(field) end
  end
  if type(row.run) == "table" and not (getmetatable(row.run) or {}).__call then
    return "run must be a function or a kernel"
  end
  if row.bytes and not (row.bytes > 0 and row.bytes < math.huge) then return "bytes must be above 0" end
end

---@param path string
---@return vernier.BenchRow[]? rows
---@return string? problem
return function(path)
  local chunk, problem = loadfile(path, "t", setmetatable({ vn = vn }, { __index = _G }))
  if not chunk then return nil, problem end
  _G.arg[0] = path
  require("vernier.support.neighbours").of(path)
  local ok, given, second = pcall(chunk)
  if not ok then return nil, tostring(given) end
  if type(given) ~= "table" or next(given) == nil or type(second) == "table" then
    return nil, path .. " must return a row, or a list of them"
  end
  local rows, seen = given[1] ~= nil and given or { given }, {}
  for i = 1, require("pl.tablex").size(rows) do -- so that no row hides behind a hole or under a name
    local row = rows[i]
    problem = fault_of(row) or seen[row.name] and ("its name, '%s', is taken"):format(row.name)
    if problem then return nil, ("%s: row %d: %s"):format(path, i, problem) end
    seen[row.name] = true
  end
  for _, row in ipairs(rows) do
    row.group = "own"
  end
  return rows
end
