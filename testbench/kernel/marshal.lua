-- From tensors and sizes to the bytes that a kernel takes.
local arguments = require "vernier.arguments"
local core = require "vernier.core"
local dtypes = require "vernier.dtypes"
local layout = require "vernier.kernel.layout"
local sides = require "vernier.kernel.sides"
local structs = require "vernier.kernel.structs"

local vn = core.public
local marshal = {}

---The arguments of one call. Each table is by name. Never change one: a worker that is given the same call again does
---not send its data.
---@class vernier.KernelCall
---@field bytes table<string, string> for all but the outputs
---@field shapes table<string, integer[]>
---@field lengths table<string, integer> bytes, without gaps
---@field strides table<string, integer[]> elements, for each array parameter
---@field spans table<string, integer> bytes, gaps included, for each array parameter
---@field launch? integer[] a CUDA kernel's grid, block and shared bytes

local MOST_BYTES = 2 ^ 46
local NO_SIDES = {}

---Formats for string.pack, which is many times as quick as a tensor for one number.
local FORMATS = { float32 = "f", float64 = "d", int32 = "i4", uint32 = "I4", int64 = "i8", uint64 = "I8" }
local SAFE_INTEGER = (1 << 31) - 1

---@param argument vernier.KernelArgument
---@param value any
---@return string
local function bytes_of(argument, value)
  local format, kind = FORMATS[argument.dtype], math.type(value)
  if format and not argument.is_index then
    local is_real = #format == 1
    if kind == "float" and is_real and value == value or kind == "integer" and value >= 0 and value <= SAFE_INTEGER then
      return format:pack(value)
    end
  end
  local x = vn.is_tensor(value) and value or vn.tensor(value, argument.is_index and "int64" or argument.dtype)
  if argument.is_index then x = x - 1 end
  return (x.dtype == argument.dtype and x or x:astype(argument.dtype)):tobytes()
end

---@param array vernier.KernelArgument
---@param sizes vernier.Sizes
---@return integer[] shape
---@return integer length in bytes
function marshal.shape(array, sizes)
  if #array.sides == 0 then return NO_SIDES, array.element_size end
  local shape, count = sides.shape(array, sizes)
  if not shape then
    arguments.raise("shape", "%s has a side that is negative or has no value", sides.declaration(array))
  end
  local length = count * array.element_size
  if length > MOST_BYTES then arguments.raise("memory", "%s would take %g bytes", sides.declaration(array), length) end
  return shape --[=[@as integer[]]=], math.tointeger(length) --[[@as integer]]
end

---@param signature vernier.Signature
---@param inputs any[]
---@param sizes vernier.Sizes
---@return vernier.Sizes sizes and the parameters by which sides choose
function marshal.with_choosers(signature, inputs, sizes)
  if #signature.choosers == 0 then return sizes end
  local all = {}
  for name, size in pairs(sizes) do
    all[name] = size
  end
  for i, input in ipairs(signature.inputs) do
    if input.is_chooser then all[input.name] = vn.tensor(inputs[i]):astype "int64":item() end
  end
  return all
end

---@param call vernier.KernelCall
---@param array vernier.KernelArgument
---@param sizes vernier.Sizes
local function add_array(call, array, sizes)
  local name = array.name
  call.strides[name] = layout.strides(array, call.shapes[name], sizes)
  call.spans[name] = array.strides and math.tointeger(layout.span(array, sizes) * array.element_size)
    or call.lengths[name]
  for _, field in ipairs(array.fields or NO_SIDES) do
    call.shapes[field.name], call.lengths[field.name] = marshal.shape(field, sizes)
  end
  if array.fields and call.bytes[array.fields[1].name] then
    call.bytes[name] = structs.pack(array, call.bytes, call.lengths[name] // array.element_size)
  end
end

---@param kernel vernier.Kernel
---@param inputs any[] one for each of the signature's inputs; they fit the sizes
---@param sizes vernier.Sizes
---@return vernier.KernelCall
function marshal.call(kernel, inputs, sizes)
  local signature, launch = kernel.signature, kernel.program.launch
  sizes = marshal.with_choosers(signature, inputs, sizes)
  local problem = layout.problem(signature, sizes)
  if problem then arguments.raise("shape", "%s", problem) end
  local call = { bytes = {}, shapes = {}, lengths = {}, strides = {}, spans = {}, launch = launch and launch(sizes) }
  for _, size in ipairs(signature.sizes) do
    call.bytes[size.name] = bytes_of(size, sizes[size.name])
  end
  for i, input in ipairs(signature.inputs) do
    call.bytes[input.name] = bytes_of(input, inputs[i])
  end
  if signature.result then call.shapes["return"], call.lengths["return"] = marshal.shape(signature.result, sizes) end
  for _, argument in ipairs(signature.arguments) do
    call.shapes[argument.name], call.lengths[argument.name] = marshal.shape(argument, sizes)
    if #argument.sides > 0 then add_array(call, argument, sizes) end
  end
  return call
end

---@param call vernier.KernelCall
---@param array vernier.KernelArgument
---@return string? text the same for equal layouts with gaps; nil for a dense one
local function strided_layout(call, array)
  local shape, strides = call.shapes[array.name], call.strides[array.name]
  local parts, dense, is_dense = { tostring(array.element_size) }, 1, true
  for axis = #shape, 1, -1 do
    if shape[axis] == 0 then return nil end
    if shape[axis] > 1 then
      parts[#parts + 1] = shape[axis] .. "x" .. strides[axis]
      is_dense, dense = is_dense and strides[axis] == dense, dense * shape[axis]
    end
  end
  return not is_dense and table.concat(parts, " ") or nil
end

---Whether one pointer can stand for both arrays. They must be dense, or have the same sides and strides. At most one is
---an output, and if both are read, they hold the same bytes.
---@param kernel vernier.Kernel
---@param call vernier.KernelCall
---@param first string
---@param second string
---@return boolean
function marshal.can_alias(kernel, call, first, second)
  local found = {}
  for _, argument in ipairs(kernel.signature.arguments) do
    if #argument.sides > 0 then found[argument.name] = argument end
  end
  local a, b, bytes = found[first], found[second], call.bytes
  if not a or not b or a == b or a.is_host ~= b.is_host or not (bytes[first] or bytes[second]) then return false end
  local is_data_consistent = not bytes[first] or not bytes[second] or bytes[first] == bytes[second]
  return is_data_consistent and strided_layout(call, a) == strided_layout(call, b)
end

---Whether C has no type in which compilers agree to pass it by value, so that it travels as an unsigned integer.
---@param argument vernier.KernelArgument
---@return boolean
function marshal.goes_as_bits(argument)
  return dtypes.by_name[argument.dtype].kind == "real" and argument.element_size < 4
end

return marshal
