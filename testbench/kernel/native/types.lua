-- C's types and prototypes, from the entries of a compiler's debugging information.
local types = {}

---@class vernier.CType
---@field kind "void"|"integer"|"real"|"complex"|"pointer"|"function"|"array"|"struct"|"unknown"
---@field text string as C would write it
---@field size? integer in bytes
---@field dtype? vernier.Dtype of a number that has one
---@field alignment? integer where the compiler was asked
---@field target? vernier.CType of a pointer, without any members
---@field element? vernier.CType of an array
---@field count? integer of an array
---@field is_vector? boolean an array that is a SIMD type
---@field members? {name: string, offset: integer, type: vernier.CType, is_bit_field: boolean}[]
---@field enumerators? {name: string, value: integer}[]
---@field prototype? vernier.CPrototype of a function, unless its parameters are in doubt

---@class vernier.CPrototype
---@field result vernier.CType
---@field parameters {name: string, type: vernier.CType}[]

---By DW_ATE number: the kind, and the start of the dtype's name.
local ENCODINGS = {
  [2] = { "integer", "bool" }, [3] = { "complex", "complex" }, [4] = { "real", "float" }, [5] = { "integer", "int" },
  [6] = { "integer", "int" }, [7] = { "integer", "uint" }, [8] = { "integer", "uint" }, [16] = { "integer", "uint" },
}
local SIGNED, COMPLEX_INTEGER = 5, 128
local WIDEST = { integer = 8, real = 8, complex = 16 }

---Structs that stand for one number.
local NUMBER_STRUCTS = {
  __half = "float16", __nv_bfloat16 = "bfloat16", ["complex<float>"] = "complex64", ["complex<double>"] = "complex128",
}

local describe

---@param entry vernier.DebugEntry
---@return vernier.CType
local function describe_number(entry)
  if entry.encoding == COMPLEX_INTEGER then
    local part = describe_number { encoding = SIGNED, size = entry.size // 2, name = entry.name }
    return { kind = "array", text = "complex integer", size = entry.size, element = part, count = 2 }
  end
  local kind, prefix = table.unpack(ENCODINGS[entry.encoding] or { "unknown" })
  local text = entry.name or "?"
  if text == "complex" then text = entry.size == 8 and "complex float" or "complex double" end
  local dtype = prefix == "bool" and prefix or text:find "bf16" and "bfloat16" or prefix and prefix .. 8 * entry.size
  local has_dtype = prefix and entry.size <= WIDEST[kind] and dtype ~= "complex32"
  return { kind = kind, text = text, size = entry.size, dtype = has_dtype and dtype or nil }
end

---@param entry vernier.DebugEntry
---@return vernier.CType
local function describe_enum(entry)
  local enumerators, dtype = {}, entry.size == 4 and "int32" or describe(entry.type).dtype
  for i, enumerator in ipairs(entry) do
    enumerators[i] = { name = enumerator.name, value = enumerator.value }
    if dtype == "int32" and enumerator.value >= 1 << 31 then dtype = "uint32" end
  end
  local text = "enum " .. (entry.name or "?")
  return { kind = "integer", text = text, size = entry.size, dtype = dtype, enumerators = enumerators }
end

---@param entry vernier.DebugEntry
---@param is_shallow? boolean
---@return vernier.CType
local function describe_array(entry, is_shallow)
  local array = describe(entry.type, is_shallow)
  for axis = #entry, 1, -1 do
    local count = entry[axis].count or entry[axis].last and entry[axis].last + 1
    array = {
      kind = "array", text = count and array.text or array.text .. "[]", element = array, count = count,
      size = count and array.size and count * array.size, is_vector = entry.is_vector,
    }
  end
  return array
end

---The members of a nameless struct or a base class are the outer one's. A union is its first member.
---@param entry vernier.DebugEntry
---@return table[] members
local function list_members(entry)
  local members = {}
  for _, member in ipairs(entry) do
    if not member.is_declaration and not (entry.tag == "union" and #members > 0) then
      local own = { name = member.name, offset = 0, type = describe(member.type), is_bit_field = member.bits ~= nil }
      for _, each in ipairs(member.name and { own } or own.type.members or {}) do
        each.offset = each.offset + (member.offset or 0)
        members[#members + 1] = each
      end
    end
  end
  return members
end

---@param entry vernier.DebugEntry
---@return vernier.CType
local function describe_function(entry)
  local parameters, is_sure = {}, entry.is_prototyped
  for i, parameter in ipairs(entry) do
    is_sure = is_sure and parameter.tag == "parameter" and parameter.type ~= nil
    parameters[i] = { name = parameter.name or "", type = describe(parameter.type, true) }
  end
  local prototype = is_sure and { result = describe(entry.type, true), parameters = parameters } or nil
  return { kind = "function", text = "a function", prototype = prototype }
end

---@param entry vernier.DebugEntry? nil is void
---@param is_shallow? boolean leaves out the members of structs, which may lead back to it
---@return vernier.CType
function describe(entry, is_shallow)
  if not entry then return { kind = "void", text = "void" } end
  local tag = entry.tag
  if tag == "base" then return describe_number(entry) end
  if tag == "enum" then return describe_enum(entry) end
  if tag == "array" then return describe_array(entry, is_shallow) end
  if tag == "function" then return describe_function(entry) end
  if tag == "pointer" then
    local target = describe(entry.type, true)
    return { kind = "pointer", text = target.text .. (target.text:find "%*$" and "*" or " *"), target = target }
  elseif tag == "struct" or tag == "union" then
    return {
      kind = "struct", text = ("%s %s"):format(tag, entry.name or "?"), size = entry.size,
      dtype = NUMBER_STRUCTS[entry.name], members = not is_shallow and list_members(entry) or nil,
    }
  elseif tag ~= "typedef" and tag ~= "const" and tag ~= "qualified" and tag ~= "reference" then
    return { kind = "unknown", text = entry.name or "?" }
  end
  local inner = describe(entry.type, is_shallow)
  if tag == "typedef" then inner.text = entry.name or inner.text end
  if tag == "const" and inner.kind ~= "pointer" then inner.text = "const " .. inner.text:gsub("^const ", "") end
  return inner
end

---@param entry vernier.DebugEntry a function, or a variable that was declared as a pointer to the type
---@return vernier.CType
function types.of(entry)
  if entry.tag == "function" then return describe_function(entry) end
  return describe(entry.type and entry.type.type or { name = "?" })
end

return types
