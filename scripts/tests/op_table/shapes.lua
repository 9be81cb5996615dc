-- Shapes, axes and indices in plain Lua, for predicting results without the core.
local suite = require "suite"
local vn = require "vernier"

local shapes = {}

function shapes.copy(list)
  return table.move(list, 1, #list, 1, {})
end

function shapes.as_list(value)
  return type(value) == "table" and value or vn.is_tensor(value) and value:totable() or { value }
end

---An axis or an index that may count from the back, counted from 1.
function shapes.from_front(position, count)
  return position < 0 and position + count + 1 or position
end

---The set of the axes that an argument names; of all of them when it is nil.
function shapes.axis_set(axes, rank)
  local set = {}
  for axis = 1, axes == nil and rank or 0 do
    set[axis] = true
  end
  for _, axis in ipairs(shapes.as_list(axes)) do
    set[shapes.from_front(axis, rank)] = true
  end
  return set
end

---The shape that a list of tensors and Lua scalars broadcasts to.
function shapes.broadcast(operands)
  local result = {}
  for _, operand in ipairs(operands) do
    local shape = vn.is_tensor(operand) and operand.shape or {}
    while #result < #shape do
      table.insert(result, 1, 1)
    end
    for axis, side in ipairs(shape) do
      if side ~= 1 then result[#result - #shape + axis] = side end
    end
  end
  return result
end

---The row-major position of an index, from 0.
function shapes.position(index, shape)
  local position = 0
  for axis, side in ipairs(shape) do
    position = position * side + index[axis] - 1
  end
  return position
end

function shapes.index(position, shape)
  local index = shapes.copy(shape)
  for axis = #shape, 1, -1 do
    index[axis], position = position % shape[axis] + 1, position // shape[axis]
  end
  return index
end

---The element of x that broadcasting puts at an index.
function shapes.read(x, index)
  local own = x.shape
  for axis, side in ipairs(own) do
    own[axis] = side == 1 and 1 or index[#index - #own + axis]
  end
  return x:item(table.unpack(own))
end

---Every index of a shape, or about `most` of them, evenly spread from the first to the last.
function shapes.sample(shape, most)
  local size = suite.size(shape)
  local count, indices = math.min(size, most), {}
  for i = 0, count - 1 do
    indices[i + 1] = shapes.index(i * (size - 1) // math.max(count - 1, 1), shape)
  end
  return indices
end

return shapes
