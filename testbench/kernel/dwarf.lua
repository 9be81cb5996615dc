-- A C function's prototype, from the debugging information that readelf lists.
local dwarf = {}

---@class vernier.CType
---@field kind "void"|"integer"|"real"|"complex"|"pointer"|"unknown"
---@field text string as C would write it
---@field size? integer in bytes, of a number
---@field is_unsigned? boolean
---@field target? vernier.CType what a pointer leads to, past any sides of an array

---@class vernier.CPrototype
---@field result vernier.CType
---@field parameters {name: string, type: vernier.CType}[]

---Its `tag` and `children`, and its attributes as text, without their prefix.
---@alias vernier.DwarfEntry table<string, any>

---By DW_ATE number: an address, a boolean, complex, float, and four kinds of integer.
local KINDS = { "unknown", "integer", "complex", "real", "integer", "integer", "integer", "integer" }
local UNSIGNED = 7
local QUALIFIERS = { const_type = true, volatile_type = true, restrict_type = true, atomic_type = true }
local KEYWORDS = { structure_type = "struct ", union_type = "union ", enumeration_type = "enum " }

---@param listing string
---@return table<integer, vernier.DwarfEntry> entries by offset
local function parse(listing)
  local entries, open = {}, {}
  local entry ---@type vernier.DwarfEntry?
  for line in listing:gmatch "[^\n]+" do
    local key, value = line:match "^%s+<%x+>%s+DW_AT_([%w_]+)%s*: (.*)"
    if key and entry then
      entry[key] = value:match "^%(.-%): (.*)" or value
    else
      local digits, offset, tag = line:match "^ <(%d+)><(%x+)>: Abbrev Number: %d+ ?(.*)"
      if tag and tag ~= "" then
        local depth = tonumber(digits, 10)
        entry = { tag = tag:match "DW_TAG_([%w_]+)", children = {} }
        entries[tonumber(offset, 16)], open[depth] = entry, entry
        if open[depth - 1] then table.insert(open[depth - 1].children, entry) end
      end
    end
  end
  return entries
end

---@param entries table<integer, vernier.DwarfEntry>
---@param owner vernier.DwarfEntry
---@return vernier.CType
local function type_of(entries, owner)
  if not owner.type then return { kind = "void", text = "void" } end
  local entry = entries[tonumber(owner.type:match "^<(0x%x+)>" or "")] or {}
  if entry.tag == "base_type" then
    local encoding, size = tonumber((entry.encoding or ""):match "^%d+" or ""), tonumber(entry.byte_size or "")
    local text = entry.name == "complex" and (size == 8 and "complex float" or "complex double") or entry.name
    local kind = size and KINDS[encoding] or "unknown"
    return { kind = kind, text = text or "?", size = size, is_unsigned = encoding == UNSIGNED }
  elseif entry.tag == "pointer_type" then
    local target = type_of(entries, entry)
    return { kind = "pointer", text = target.text .. (target.text:find "%*$" and "*" or " *"), target = target }
  elseif entry.tag == "typedef" or QUALIFIERS[entry.tag] or entry.tag == "array_type" and not entry.GNU_vector then
    local inner = type_of(entries, entry)
    if entry.tag == "typedef" then inner.text = entry.name or inner.text end
    if entry.tag == "const_type" and inner.kind ~= "pointer" and not inner.text:find "^const " then
      inner.text = "const " .. inner.text
    end
    return inner
  end
  return { kind = "unknown", text = (KEYWORDS[entry.tag] or "") .. (entry.name or "?") }
end

---@param listing string from `readelf --debug-dump=info`
---@param name string
---@return vernier.CPrototype? prototype nil unless there is one definition, with a fixed list of parameters
function dwarf.prototype(listing, name)
  local entries, found = parse(listing), {}
  for _, entry in pairs(entries) do
    local symbol = entry.linkage_name or entry.name
    if entry.tag == "subprogram" and symbol == name and entry.external and not entry.declaration then
      found[#found + 1] = entry
    end
  end
  if #found ~= 1 or not found[1].prototyped then return nil end
  local parameters = {}
  for _, child in ipairs(found[1].children) do
    if child.tag == "unspecified_parameters" or child.tag == "formal_parameter" and not child.type then return nil end
    if child.tag == "formal_parameter" then
      parameters[#parameters + 1] = { name = child.name or "", type = type_of(entries, child) }
    end
  end
  if #parameters == 0 then return nil end -- clang lists none for a naked function
  return { result = type_of(entries, found[1]), parameters = parameters }
end

return dwarf
