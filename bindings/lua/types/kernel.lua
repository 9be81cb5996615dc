---@meta vernier.elf
-- Reads an object, an archive or a shared library, for vernier.kernel. None of it is for users.

---@class vernier.Symbol
---@field name string
---@field is_global boolean
---@field is_data boolean
---@field bytes? string what it holds

---An entry of the debugging information. Its list holds its members, sides, enumerators or parameters.
---@class vernier.DebugEntry
---@field [integer] vernier.DebugEntry
---@field tag? string
---@field name? string
---@field full_name? string with its namespaces, of an entry that was asked for
---@field type? vernier.DebugEntry
---@field size? integer
---@field encoding? integer
---@field count? integer
---@field last? integer the highest index of a side
---@field bits? integer of a bit field
---@field offset? integer of a member
---@field value? integer of an enumerator
---@field is_declaration? boolean
---@field is_external? boolean
---@field is_vector? boolean
---@field is_prototyped? boolean

local elf = {}

---The symbols that the file defines.
---@param path string
---@param data_prefix? string symbols whose names start so come with their bytes
---@return vernier.Symbol[]? symbols
---@return string? problem
function elf.symbols(path, data_prefix) end

---The functions and variables of these names.
---@param path string
---@param names table<string, any>
---@return vernier.DebugEntry[]? entries
---@return string? problem
function elf.entries(path, names) end

return elf
