-- Lets a user's file require a module in its own folder or one above, wherever the command was started.
local neighbours = {}

local folder ---@type string?

---@param name string
---@return function? loader
---@return string? file
local function search(name)
  local path = require "pl.path"
  local at = folder
  while at do
    local file = path.join(at, name:gsub("%.", "/") .. ".lua")
    if path.isfile(file) then return assert(loadfile(file, "t")), file end
    at = path.dirname(at) ~= at and at ~= "" and path.dirname(at) or nil
  end
end

---From now on, modules that are not found elsewhere are looked for beside this file.
---@param file string
function neighbours.of(file)
  local path = require "pl.path"
  if not folder then table.insert(package.searchers, search) end
  folder = path.dirname(path.abspath(file))
end

return neighbours
