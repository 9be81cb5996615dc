-- Checks of arguments for the functions written in Lua. Their errors read like the core's.
local core = require "vernier.core"

local arguments = {}

---Raises an error that points at the user's line.
---@param kind "type"|"shape"|"value"|"device"|"memory"|"file"|"inconclusive"
---@param format string
---@param ... any
function arguments.raise(kind, format, ...)
  local values = table.pack(...)
  for i = 1, values.n do
    if values[i] ~= values[i] then values[i] = math.abs(values[i]) end -- or it may read -nan
  end
  core.raise(kind, format:format(table.unpack(values, 1, values.n)))
end

---@param value any
---@param name string
---@param wanted string
function arguments.refuse(value, name, wanted)
  arguments.raise("type", "%s must be %s, got %s", name, wanted, core.describe(value))
end

---Accepts a function or anything with __call.
---@param value any
---@param name string
function arguments.check_callable(value, name)
  local metatable = debug.getmetatable(value)
  if type(value) ~= "function" and not (metatable and metatable.__call) then
    arguments.refuse(value, name, "a function")
  end
end

---Accepts a table with the keys 1 to n and no other.
---@param value any
---@param name string
function arguments.check_list(value, name)
  if type(value) ~= "table" then arguments.refuse(value, name, "a list") end
  local count = 0
  for _ in pairs(value) do
    count = count + 1
    if value[count] == nil then arguments.raise("type", "%s must be a list, with the keys 1 to n", name) end
  end
end

---@param set table<string, any>
---@return string names sorted and joined by commas
function arguments.names(set)
  local names = {}
  for name in pairs(set) do
    names[#names + 1] = name
  end
  table.sort(names)
  return table.concat(names, ", ")
end

---Checks a table of options against the Lua type that each may have.
---@param options any nil stands for none
---@param types table<string, type|"any">
---@return table
function arguments.options(options, types)
  if options == nil then return {} end
  if type(options) ~= "table" then arguments.refuse(options, "the options", "a table") end
  for name, value in pairs(options) do
    local wanted = types[name]
    if not wanted then
      arguments.raise("type", "unknown option '%s': the options are %s", tostring(name), arguments.names(types))
    elseif wanted ~= "any" and type(value) ~= wanted then
      arguments.refuse(value, name, "a " .. wanted)
    end
  end
  return options
end

---@param sides integer[]? nil for an unknown rank
---@return string text such as "[2, 3]", the way the core writes shapes and indices
function arguments.brackets(sides)
  return sides and ("[%s]"):format(table.concat(sides, ", "):gsub("%-1", "?")) or "[...]"
end

return arguments
