-- Arrays of structs. Each field is a tensor whose first sides are the array's, and users see a table of the fields.
local arguments = require "vernier.arguments"
local core = require "vernier.core"
local sides = require "vernier.kernel.sides"

local vn = core.public
local structs = {}

local MOST_BYTES, MOST_SIDES = 1 << 20, 16
local COMPLEX = { float32 = "complex64", float64 = "complex128" }

local COMPLEX_NAMES = { "complex", "cpx", "cplx", "cmplx" }
local COMPLEX_MEMBERS = { ["r i"] = true, ["re im"] = true, ["real imag"] = true }

---Whether a struct is named, or names its members, as a complex number would.
---@param ctype vernier.CType
---@return boolean
local function looks_complex(ctype)
  for _, name in ipairs(COMPLEX_NAMES) do
    if ctype.text:lower():find(name) then return true end
  end
  return #ctype.members == 2 and COMPLEX_MEMBERS[ctype.members[1].name .. " " .. ctype.members[2].name] == true
end

---The dtype of a type that is one number. As an element, an array of two reals is a complex number, as FFTW has it.
---@param ctype vernier.CType
---@param is_by_value boolean then a struct may be one: if it wraps a number, or is a complex number by its names
---@return vernier.Dtype?
function structs.dtype_of(ctype, is_by_value)
  local members = is_by_value and ctype.members or {}
  local part = members[1] and members[1].type or not is_by_value and not ctype.is_vector and ctype.element
  if ctype.dtype or not part then return ctype.dtype end
  if #members == 1 and not part.element then return structs.dtype_of(part, true) end
  if is_by_value and not looks_complex(ctype) then return nil end
  if #members == 1 then return structs.dtype_of(part, false) end
  local is_pair = ctype.size == 2 * (part.size or 0) and (#members == 0 or members[2].type.dtype == part.dtype)
  return is_pair and COMPLEX[part.dtype] or nil
end

---@generic T
---@param list T[]
---@param item T
---@return T[] copy with the item at its end
local function with(list, item)
  local copy = table.move(list, 1, #list, 1, {})
  copy[#copy + 1] = item
  return copy
end

---@param starts integer[]
---@param first integer
---@param step integer
---@param count integer
---@return integer[] offsets `count` of them from each start
local function spread(starts, first, step, count)
  local offsets = {}
  for _, start in ipairs(starts) do
    for i = 0, count - 1 do
      offsets[#offsets + 1] = start + first + i * step
    end
  end
  return offsets
end

---@param array vernier.KernelArgument
---@param ctype vernier.CType
---@param path string[]
---@param field_sides vernier.Side[]
---@param starts integer[] where each value of this type lies in the struct
---@return string? problem
local function add_field(array, ctype, path, field_sides, starts)
  local name = table.concat({ array.name, table.unpack(path) }, ".")
  if ctype.dtype then
    if #field_sides > MOST_SIDES then return ("gives %s more than %d sides"):format(name, MOST_SIDES) end
    table.insert(array.fields, {
      name = name, dtype = ctype.dtype, spelling = ctype.text, sides = field_sides, is_index = false,
      element_size = ctype.size, alignment = 1, overread = 0, is_clobbered = array.is_clobbered, owner = array,
      path = path, byte_offsets = spread(starts, 1, 1, ctype.size), enumerators = ctype.enumerators,
    })
  elseif ctype.element and ctype.count and ctype.element.size then
    return add_field(array, ctype.element, path, with(field_sides, sides.fixed(ctype.count)),
      spread(starts, 0, ctype.element.size, ctype.count))
  elseif not ctype.members then
    return ("cannot be drawn: %s is %s; pass plain arrays and build it in --call"):format(name, ctype.text)
  end
  for _, member in ipairs(not ctype.dtype and ctype.members or {}) do
    local problem = member.is_bit_field and ("has the bit field %s; describe it as bytes"):format(member.name)
      or add_field(array, member.type, with(path, member.name), field_sides, spread(starts, member.offset, 0, 1))
    if problem then return problem end
  end
end

---An element that is itself an array of numbers, as __m256 and float[4][4] are, only adds to the sides.
---@param array vernier.KernelArgument
---@param ctype vernier.CType of its elements
---@return vernier.Dtype? dtype nil for any other type
function structs.add_sides(array, ctype)
  local counts = {}
  while ctype.element and ctype.count do
    counts[#counts + 1] = ctype.count
    ctype = ctype.element --[[@as vernier.CType]]
  end
  if not counts[1] or not ctype.dtype or #array.sides + #counts > MOST_SIDES then return nil end
  for _, count in ipairs(counts) do
    for _, stride in ipairs(array.strides or {}) do
      local whole = stride.value
      stride.value = function(sizes) return whole(sizes) and whole(sizes) * count end
    end
    table.insert(array.sides, sides.fixed(count))
    table.insert(array.strides or {}, sides.fixed(1))
  end
  return ctype.dtype
end

---@param array vernier.KernelArgument gains `fields`, and a side of 1 if it has none
---@param ctype vernier.CType of its elements
---@return string? problem what is wrong with the type
function structs.add_fields(array, ctype)
  if not ctype.members then
    return ctype.kind == "pointer" and "is a pointer; write its element type and sides, or make a handle in --call"
      or "has no dtype"
  elseif not ctype.size or ctype.size == 0 or ctype.size > MOST_BYTES then
    return ("must have from 1 to %d bytes"):format(MOST_BYTES)
  end
  array.fields, array.sides[1] = {}, array.sides[1] or sides.fixed(1)
  return add_field(array, ctype, {}, array.sides, { 0 }) or #array.fields == 0 and "has no fields" or nil
end

---One value for each parameter: the fields of a struct become a table.
---@param list vernier.KernelArgument[] a signature's inputs or outputs
---@param values any[] one for each of them
---@return any[] grouped
---@return string[] names
function structs.group(list, values)
  local grouped, names = {}, {}
  for i, argument in ipairs(list) do
    local name = (argument.owner or argument).name
    if names[#names] ~= name then names[#names + 1] = name end
    local holder, key = grouped, #names ---@type table, integer|string
    for _, step in ipairs(argument.path or {}) do
      holder[key] = holder[key] or {}
      holder, key = holder[key], step
    end
    holder[key] = values[i]
  end
  return grouped, names
end

---The reverse. A struct may also be given as its fields in order. Values past the last are kept.
---@param list vernier.KernelArgument[]
---@param values table a list, with `n` if it has holes
---@return table flat a list with `n`
function structs.flatten(list, values)
  local flat, taken, total = { n = 0 }, 0, values.n or #values
  local whole ---@type table?
  for i, argument in ipairs(list) do
    local owner = argument.owner
    if not owner or owner.fields[1] == argument then
      local value = values[taken + 1]
      whole = owner and type(value) == "table" and value[1] == nil and value or nil
      taken = taken + (whole and 1 or 0)
    end
    if whole then
      local value = whole ---@type any
      for _, step in ipairs(argument.path) do
        value = type(value) == "table" and value[step] or nil
      end
      flat[i], flat.n = value or arguments.raise("type", "%s is missing", argument.name), i
    elseif taken < total then
      flat[i], flat.n, taken = values[taken + 1], i, taken + 1
    end
  end
  table.move(values, taken + 1, total, flat.n + 1, flat)
  flat.n = flat.n + total - taken
  return flat
end

---@param array vernier.KernelArgument
---@param bytes table<string, string> of each field, by name
---@param count integer of structs
---@return string bytes with zeros between the fields
function structs.pack(array, bytes, count)
  local columns, sources, used = { vn.zeros({ count, 1 }, "uint8") }, {}, 1
  for at = 1, array.element_size do
    sources[at] = 1
  end
  for _, field in ipairs(array.fields) do
    columns[#columns + 1] = vn.frombytes(bytes[field.name], "uint8", { count, #field.byte_offsets })
    for i, at in ipairs(field.byte_offsets) do
      sources[at] = used + i
    end
    used = used + #field.byte_offsets
  end
  return vn.take(vn.concat(columns, 2), vn.tensor(sources, "int64"), 2):tobytes()
end

---@param field vernier.KernelArgument
---@param bytes string of the whole array
---@return string bytes of that field
function structs.unpack(field, bytes)
  local size = field.owner.element_size
  return vn.take(vn.frombytes(bytes, "uint8", { #bytes // size, size }), vn.tensor(field.byte_offsets, "int64"), 2)
    :tobytes()
end

return structs
