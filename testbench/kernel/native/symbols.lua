-- The functions that objects and libraries define, and the message for one that is nowhere.
local Compiler = require "vernier.kernel.native.compiler"
local Unit = require "vernier.kernel.native.unit"
local arguments = require "vernier.arguments"
local elf = require "vernier.elf"
local join = require "vernier.support.join"
local path = require "pl.path"
local process = require "vernier.support.process"
local utils = require "pl.utils"

local symbols = {}

local MOST_LISTED, MOST_DEMANGLED, SHARED_START = 12, 2000, 4

---The file that defines each global symbol.
---@param files string[]
---@return table<string, {file: string, is_data: boolean}>
function symbols.exported(files)
  local found = {}
  for _, file in ipairs(files) do
    for _, symbol in ipairs(elf.symbols(file) or {}) do
      if symbol.is_global then found[symbol.name] = found[symbol.name] or { file = file, is_data = symbol.is_data } end
    end
  end
  return found
end

---@param project vernier.Project
---@return string[] files that its -l options stand for
function symbols.linked_files(project)
  local files = {}
  for _, name in ipairs(project.inputs.links) do
    local stem, candidates = "lib" .. name, {}
    for _, folder in ipairs(project.inputs.library_dirs) do
      candidates = join(candidates, { folder .. "/" .. stem .. ".so", folder .. "/" .. stem .. ".a" })
    end
    local _, installed = Compiler.run(join(Compiler.program "c", { "-print-file-name=" .. stem .. ".so" }))
    for _, file in ipairs(join(candidates, { installed:match "[^\n]*" })) do
      if path.isfile(file) then
        files[#files + 1] = file
        break
      end
    end
  end
  return files
end

---@param files string[]
---@return string[] names of their functions, static ones too, as C++ writes them
local function function_names(files)
  local names, mangled = {}, {}
  for _, file in ipairs(files) do
    for _, symbol in ipairs(elf.symbols(file) or {}) do
      local is_listed = not symbol.is_data and (symbol.is_global or file:find "%.o$") and symbol.name:find "^[%w_]+$"
      local list = symbol.name:find "^_Z" and #mangled < MOST_DEMANGLED and mangled
        or not symbol.name:find "^_" and names
      if is_listed and list and not symbol.name:find "^vernier_" then list[#list + 1] = symbol.name end
    end
  end
  local ok, listing = false, ""
  if #mangled > 0 then ok, listing = process.run { "c++filt", "--no-params", table.unpack(mangled) } end
  return join(names, ok and utils.split(listing, "\n") or {})
end

---@param a string
---@param b string
---@return integer likeness the letters that they share at their starts and their ends
local function likeness(a, b)
  local front, back, most = 0, 0, math.min(#a, #b)
  while front < most and a:byte(front + 1) == b:byte(front + 1) do
    front = front + 1
  end
  while front + back < most and a:byte(-back - 1) == b:byte(-back - 1) do
    back = back + 1
  end
  return front + back
end

---Raises the error for a function that is nowhere, with the names that are most like its own.
---@param project vernier.Project
---@param name string
---@param files string[] the objects and libraries that were searched
---@param is_declared? boolean
function symbols.refuse(project, name, files, is_declared)
  if is_declared then
    arguments.raise("value", "%s declares %s, but nothing defines it; add its file or its -l library", project.origin,
      name)
  end
  local found, names, likenesses = function_names(join(files, symbols.linked_files(project))), {}, {}
  local start = Unit.last_word(name):match "^[%w_]*":sub(1, SHARED_START)
  for _, unit in ipairs(#start == SHARED_START and not project:is_prebuilt() and project:units() or {}) do
    for _, word in ipairs(unit:words(start .. "[%w_]*")) do
      if word ~= Unit.last_word(name) and not likenesses[word] and unit:defines(word) then found[#found + 1] = word end
    end
  end
  for _, each in ipairs(found) do
    if not likenesses[each] then names[#names + 1], likenesses[each] = each, likeness(each, name) end
  end
  table.sort(names, function(a, b) return likenesses[a] > likenesses[b] or likenesses[a] == likenesses[b] and a < b end)
  local listed = table.concat(names, ", ", 1, math.min(#names, MOST_LISTED))
    .. (#names > MOST_LISTED and " and more" or "")
  if likenesses[name] then
    arguments.raise("value", "%s has %s only as a static or a C++ function; give its source or --include its header",
      project.origin, name)
  end
  arguments.raise("value", "%s has no function %s: %s", project.origin, name,
    #names > 0 and "it has " .. listed or "add the file or the -l library that defines it")
end

return symbols
