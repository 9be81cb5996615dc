-- Where the elements of an array with strides lie. The pointer is to the lowest address, as in BLAS.
local core = require "vernier.core"
local sides = require "vernier.kernel.sides"

local vn = core.public
local layout = {}

---@alias vernier.Axis {axis: integer, side: integer, stride: integer} the stride is a magnitude

-- As in runners/worker/layout.c: of a gap wider than the first, only the second's bytes at each end exist.
local WIDEST_GAP, GAP_EDGE = 1 << 16, 1 << 12
-- A process may have 65,530 mappings, and each part of an array takes two.
local MOST_PARTS, MOST_GAP_BYTES, MOST_SPAN_BYTES, LARGEST_STRIDE = 4096, 1 << 27, 2 ^ 44, 1 << 40

---@param array vernier.KernelArgument
---@param shape integer[]
---@param sizes vernier.Sizes
---@return integer[]? strides in elements; nil when one has no value
function layout.strides(array, shape, sizes)
  local strides, dense = {}, 1
  for axis = #shape, 1, -1 do
    if array.strides then strides[axis] = array.strides[axis].value(sizes) else strides[axis] = dense end
    if not strides[axis] then return nil end
    dense = dense * shape[axis]
  end
  return strides
end

---The axes along which the address moves, from the shortest stride to the longest.
---@param shape integer[]
---@param strides integer[]
---@return vernier.Axis[]
local function moving_axes(shape, strides)
  local axes = {}
  for axis, side in ipairs(shape) do
    local stride = math.abs(strides[axis])
    if side > 1 and stride > 0 then axes[#axes + 1] = { axis = axis, side = side, stride = stride } end
  end
  table.sort(axes, function(a, b) return a.stride < b.stride end)
  return axes
end

---@param axes vernier.Axis[]
---@return number span in elements
---@return boolean is_nested each axis steps over the whole of those before it
local function measure(axes)
  local span, is_nested = 1.0, true
  for _, each in ipairs(axes) do
    is_nested, span = is_nested and each.stride >= span, span + (each.side - 1.0) * each.stride
  end
  return span, is_nested
end

---Whether two elements may share an address.
---@param shape integer[]
---@param strides integer[]
---@return boolean
local function overlaps(shape, strides)
  local has_repeats = false
  for axis, side in ipairs(shape) do
    if side == 0 then return false end
    has_repeats = has_repeats or side > 1 and strides[axis] == 0
  end
  return has_repeats or not select(2, measure(moving_axes(shape, strides)))
end

---@param array vernier.KernelArgument
---@param sizes vernier.Sizes
---@return number span elements from its lowest to its highest, both included
function layout.span(array, sizes)
  array = array.owner or array
  local shape, count = sides.shape(array, sizes)
  local strides = shape and count > 0 and array.strides and layout.strides(array, shape, sizes)
  return strides and (measure(moving_axes(shape --[=[@as integer[]]=], strides))) or count
end

---@param array vernier.KernelArgument one with strides
---@param sizes vernier.Sizes
---@return string? problem
local function find_problem(array, sizes)
  local shape, count = sides.shape(array, sizes)
  local strides = shape and layout.strides(array, shape, sizes)
  if not shape or not strides then return "has a side that is negative, or a side or stride with no value" end
  if count == 0 then return nil end
  if (array.role ~= "input" or array.is_clobbered) and overlaps(shape, strides) then
    return "is written, but its strides make it overlap itself"
  end
  local axes, size = moving_axes(shape, strides), array.element_size
  local span, is_nested = measure(axes)
  if span * size > MOST_SPAN_BYTES then return ("would span %g bytes"):format(span * size) end
  local parts, part_bytes = 1.0, size + 0.0
  for _, each in ipairs(axes) do
    if parts > 1 or is_nested and each.stride * size - part_bytes > WIDEST_GAP then
      parts = parts * each.side
    else
      part_bytes = part_bytes + (each.side - 1.0) * each.stride * size
    end
  end
  if parts > MOST_PARTS then return ("would lie in %.0f pieces, and may in %d"):format(parts, MOST_PARTS) end
  local gap_bytes = parts * (part_bytes + 2 * GAP_EDGE) - count * size
  if gap_bytes > MOST_GAP_BYTES then return ("would have %g bytes in narrow gaps"):format(gap_bytes) end
end

---Why no call can be made with these strides.
---@param signature vernier.Signature
---@param sizes vernier.Sizes
---@return string? problem
function layout.problem(signature, sizes)
  for _, argument in ipairs(signature.arguments) do
    local problem = argument.strides and find_problem(argument, sizes)
    if problem then return ("%s %s"):format(sides.declaration(argument), problem) end
  end
end

---@param side vernier.Side
---@param name string
---@return boolean
local function mentions(side, name)
  for _, token in ipairs(side.names) do
    if token.text == name then return true end
  end
  return false
end

---The size's own axes count even where they have one element: a matrix of one row still needs lda >= k.
---@param array vernier.KernelArgument
---@param name string
---@param sizes vernier.Sizes
---@return boolean
local function leaves_room(array, name, sizes)
  local axes, is_used = {}, false
  for axis, stride in ipairs(array.strides or {}) do
    local side, value = array.sides[axis].value(sizes) or 1, math.abs(stride.value(sizes) or 0)
    local is_own = mentions(stride, name) and value ~= math.abs(stride.value(setmetatable(
      { [name] = sizes[name] + 1 }, { __index = sizes })) or 0)
    is_used = is_used or is_own
    if value > 0 and (is_own or side > 1) then
      axes[#axes + 1] = { side = math.max(side, 1), stride = value, rank = 2 * value + (is_own and 1 or 0) }
    end
  end
  table.sort(axes, function(a, b) return a.rank < b.rank or a.rank == b.rank and a.side < b.side end)
  return not is_used or (select(2, measure(axes)))
end

---The least value of a stride, from 1, at which no array overlaps itself. Strides that `sizes` lacks do not count.
---@param signature vernier.Signature
---@param name string
---@param sizes vernier.Sizes
---@return integer
function layout.least_stride(signature, name, sizes)
  local trial = setmetatable({}, { __index = sizes })
  local function fits(value)
    trial[name] = value
    for _, argument in ipairs(signature.arguments) do
      if argument.strides and not leaves_room(argument, name, trial) then return false end
    end
    return true
  end
  local low, high = 1, 1
  while not fits(high) do
    if high > LARGEST_STRIDE then return 1 end
    low, high = high + 1, 4 * high
  end
  while low < high do
    local middle = (low + high) // 2
    if fits(middle) then high = middle else low = middle + 1 end
  end
  return high
end

---An input as the kernel would see it: elements that share an address are made equal.
---@param input vernier.KernelArgument
---@param x vernier.Tensor
---@param sizes vernier.Sizes
---@return vernier.Tensor
function layout.as_seen(input, x, sizes)
  local array = input.owner or input
  if not array.strides then return x end
  local shape, count = sides.shape(array, sizes)
  local strides = shape and layout.strides(array, shape, sizes)
  if not shape or not strides or not overlaps(shape, strides) then return x end
  local is_nested, dense = select(2, measure(moving_axes(shape, strides))), 1
  local sources = vn.zeros({ 1 }, "int64")
  for axis = #shape, 1, -1 do
    local step = is_nested and strides[axis] ~= 0 and dense or strides[axis]
    sources = (vn.arange(shape[axis]):reshape { -1, 1 } * step + sources):reshape { -1 }
    dense = dense * shape[axis]
  end
  local rows = math.tointeger(count) --[[@as integer]]
  return vn.take(x:reshape { rows, x.size // rows }, sources % rows + 1, 1):reshape(x.shape)
end

---Which element lies so far from the pointer.
---@param shape integer[]
---@param strides integer[]
---@param offset integer in elements
---@return integer? index in row-major order from 0; nil for a gap, or outside
function layout.element_at(shape, strides, offset)
  local axes, positions, index = moving_axes(shape, strides), {}, 0
  if offset < 0 then return nil end
  for i = #axes, 1, -1 do
    local each = axes[i]
    local position = math.min(offset // each.stride, each.side - 1)
    offset = offset - position * each.stride
    positions[each.axis] = strides[each.axis] < 0 and each.side - 1 - position or position
  end
  for axis, side in ipairs(shape) do
    if side == 0 then return nil end
    index = index * side + (positions[axis] or 0)
  end
  return offset == 0 and index or nil
end

return layout
