-- The options of vn.kernel that say where the code is, checked and put in one form.
local arguments = require "vernier.arguments"
local options = require "vernier.support.options"
local path = require "pl.path"

local definition = {}

---After `definition.read`, `files` holds `source` and `library` too, and every list exists.
---@class vernier.KernelDefinition
---@field signature string
---@field files? string[] sources, headers, objects and libraries
---@field source? string one file
---@field code? string the text of a C file; of a CUDA file if there is a `launch` or a `device`
---@field library? string a shared library that is already built
---@field includes? string[] headers, as for #include
---@field include_dirs? string[] as for -I
---@field defines? string[] as for -D
---@field library_dirs? string[] as for -L
---@field links? string[] as for -l
---@field flags? string[] for the compiler
---@field call? string the body of a function with the signature's parameters
---@field setup? string statements that run once in each worker
---@field launch? function of the sizes: it gives the grid, the block and any shared bytes
---@field device? string
---@field arrays? string
---@field instrument? vernier.Instrument set by `kernel:rebuild`
---@field name? string set by `kernel:sibling`; it takes the place of the signature's

---Splits at spaces, except inside quotes.
---@param texts string[]
---@return string[]
local function split_flags(texts)
  local flags = {}
  for _, text in ipairs(texts) do
    local hidden = text:gsub("([\"'])(.-)%1", function(_, inside) return (inside:gsub(" ", "\0")) end)
    for flag in hidden:gmatch "%S+" do
      flags[#flags + 1] = flag:gsub("%z", " ")
    end
  end
  return flags
end

---@type vernier.Option[]
definition.OPTIONS = {
  { field = "signature", type = "string", option = "--signature", value = "SIG", is_required = true,
    help = "the prototype, with the sides of each array; * in its name stands for any text" },
  { field = "files", type = "strings" },
  { field = "source", type = "string" },
  { field = "code", type = "string" },
  { field = "library", type = "string" },
  { field = "includes", type = "strings", option = "--include", value = "HEADER", is_repeated = true,
    help = "a header, whose functions, types and constants can then be named" },
  { field = "include_dirs", type = "strings", option = "-I", value = "DIR", is_repeated = true,
    help = "a folder of headers" },
  { field = "defines", type = "strings", option = "-D", value = "NAME=V", is_repeated = true, help = "a macro" },
  { field = "library_dirs", type = "strings", option = "-L", value = "DIR", is_repeated = true,
    help = "a folder of libraries" },
  { field = "links", type = "strings", option = "-l", value = "NAME", is_repeated = true, help = "a library to link" },
  { field = "flags", type = "strings", option = "--flags", value = "FLAGS", is_repeated = true, read = split_flags,
    help = "for the compiler, as in --flags='-O3 -march=native'" },
  { field = "call", type = "string", option = "--call", value = "STATEMENTS",
    help = "the body of a function with the signature's parameters, for plans, handles and templates" },
  { field = "setup", type = "string", option = "--setup", value = "STATEMENTS", help = "run once, before any call" },
}

local LISTS = { "files", "includes", "include_dirs", "defines", "library_dirs", "links", "flags" }

---What a compiler or the system could take for something else.
---@param field string
---@param item string
local function check_item(field, item)
  local is_misleading = item == "" and field ~= "flags" or item:find "%z"
    or field == "defines" and not item:find "^[%a_][^\n\r]*$" or field == "includes" and item:find '^[-@<"]'
  if is_misleading and not (field == "includes" and path.isfile(item) and not item:find "%z") then
    local example = field == "defines" and ", as in N=4" or field == "includes" and ", as in gsl/gsl_sort.h" or ""
    arguments.raise("value", "%q cannot be one of %s%s", item, field, example)
  end
end

---@param given any
---@param declared vernier.Option[] these and the runners'
---@return vernier.KernelDefinition
function definition.read(given, declared)
  local self = options.check(given, declared)
  for _, field in ipairs(LISTS) do
    self[field] = table.move(self[field] or {}, 1, #(self[field] or {}), 1, {})
  end
  self.files[#self.files + 1] = self.source
  self.files[#self.files + 1] = self.library
  for _, field in ipairs(LISTS) do
    for _, item in ipairs(self[field]) do
      check_item(field, item)
    end
  end
  for _, file in ipairs(self.files) do
    if not path.isfile(file) then arguments.raise("file", "there is no file %s", file) end
  end
  if #self.files + #self.includes + #self.links == 0 and not self.code and not self.call then
    arguments.raise("type", "say where the code is: give a file, a header (--include) or a library (-l); "
      .. "in Lua, one of source, code, files, includes and links")
  end
  return self
end

---@param self vernier.KernelDefinition
---@return string words for where the code comes from, in messages
function definition.origin(self)
  local parts = { self.code and "the code" or nil }
  table.move(self.files, 1, #self.files, #parts + 1, parts)
  if #parts == 0 then
    table.move(self.includes, 1, #self.includes, 1, parts)
    for _, name in ipairs(self.links) do
      parts[#parts + 1] = "-l" .. name
    end
  end
  return #parts > 0 and table.concat(parts, ", ") or "the call"
end

---@param self vernier.KernelDefinition
---@param pattern string
---@return boolean
function definition.has_file(self, pattern)
  for _, file in ipairs(self.files or {}) do
    if file:find(pattern) then return true end
  end
  return false
end

return definition
