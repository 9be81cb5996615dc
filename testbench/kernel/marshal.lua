-- Between Lua's values and the bytes that a kernel takes and gives.
local arguments = require "vernier.arguments"
local core = require "vernier.core"
local dtypes = require "vernier.dtypes"
local sides = require "vernier.kernel.sides"
local tablex = require "pl.tablex"

local vn = core.public
local marshal = {}

local NO_LAUNCH = { 0, 0, 0, 0, 0, 0, 0 }
local MOST_BYTES = 2 ^ 46

---@param value any
---@param what string
---@param list integer[] gains `count` numbers
---@param count integer
local function add_extent(value, what, list, count)
  local given = type(value) == "table" and value or { value }
  for i = 1, count do
    local number = type(given[i]) == "number" and math.tointeger(given[i]) or given[i] == nil and i > 1 and 1
    if not number or number < 0 or number >= 1 << 31 or #given > count then
      arguments.raise("type", "launch must give %s, got %s", what, core.describe(given[i]))
    end
    list[#list + 1] = number --[[@as integer]]
  end
end

---@param kernel vernier.Kernel
---@param sizes vernier.Sizes
---@return integer[]
local function launch_of(kernel, sizes)
  if not kernel.launch then return NO_LAUNCH end
  local grid, block, shared = kernel.launch(tablex.copy(sizes))
  local list = {}
  add_extent(grid, "the grid as a count or a list of up to three", list, 3)
  add_extent(block, "the block as a count or a list of up to three", list, 3)
  add_extent(shared or 0, "the shared bytes as a count", list, 1)
  return list
end

---@param argument vernier.KernelArgument
---@param value any
---@return string
local function bytes_of(argument, value)
  local x = vn.is_tensor(value) and value or vn.tensor(value, argument.dtype)
  if argument.is_index then x = x - 1 end
  return (x.dtype == argument.dtype and x or x:astype(argument.dtype)):tobytes()
end

---@param array vernier.KernelArgument
---@param sizes vernier.Sizes
---@return integer[] shape
---@return integer length in bytes
function marshal.shape(array, sizes)
  local shape, count = sides.shape(array, sizes)
  if not shape then
    arguments.raise("shape", "%s has a side that is negative or has no value", sides.declaration(array))
  end
  local length = count * dtypes.by_name[array.dtype].size
  if length > MOST_BYTES then arguments.raise("memory", "%s would take %g bytes", sides.declaration(array), length) end
  return shape --[=[@as integer[]]=], math.tointeger(length) --[[@as integer]]
end

---@param kernel vernier.Kernel
---@param inputs any[] tensors and parameters, which fit the sizes
---@param sizes vernier.Sizes
---@return vernier.KernelCall
function marshal.call(kernel, inputs, sizes)
  local signature = kernel.signature
  local call = { bytes = {}, shapes = {}, lengths = {}, launch = launch_of(kernel, sizes) }
  for _, list in ipairs { signature.arguments, { signature.result } } do
    for _, argument in ipairs(list) do
      call.shapes[argument.name], call.lengths[argument.name] = marshal.shape(argument, sizes)
    end
  end
  for _, size in ipairs(signature.sizes) do
    call.bytes[size.name] = bytes_of(size, sizes[size.name])
  end
  for i, input in ipairs(signature.inputs) do
    call.bytes[input.name] = bytes_of(input, inputs[i])
  end
  return call
end

return marshal
