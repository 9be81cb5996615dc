-- Rules for the ops that only move elements. The reference shares the code of views and the reading of
-- axes, so each says in plain Lua where an element comes from. rules.lua explains the fields.
local shapes = require "op_table.shapes"
local suite = require "suite"
local vn = require "vernier"

local rules = {}

---A prediction in which `source(index)` is the index in x of each element.
local function gather(x, shape, source)
  return shape, function(index) return x:item(table.unpack(source(shapes.copy(index)))) end, x.dtype
end

local function in_order(x, shape)
  return gather(x, shape, function(index) return shapes.index(shapes.position(index, shape), x.shape) end)
end

local function unchanged(x) return in_order(x, x.shape) end
local function any_tensor(d) return d:tensor(d:shape()) end

rules.copy = { draw = any_tensor, predict = unchanged }
rules.contiguous = { draw = any_tensor, predict = unchanged }
rules.stop_gradient = { draw = any_tensor, predict = unchanged, gradient = "zero" }
rules.to = { draw = function(d) return any_tensor(d), d.device end, predict = unchanged }

local function draw_permutation(d, rank)
  local perm = d.g:permutation(rank)
  return d.g:boolean(0.25) and vn.tensor(perm, d.g:choice { "int32", "int64" }) or perm
end

local function permuted(x, perm)
  local axes, shape = perm and shapes.as_list(perm) or {}, {}
  for i = 1, x.ndim do
    axes[i] = axes[i] or x.ndim + 1 - i
    shape[i] = x.shape[axes[i]]
  end
  return gather(x, shape, function(index)
    local source = {}
    for i, axis in ipairs(axes) do
      source[axis] = index[i]
    end
    return source
  end)
end

rules.permute_dims = {
  draw = function(d)
    local x = any_tensor(d)
    return x, draw_permutation(d, x.ndim)
  end,
  predict = permuted,
}

rules.transpose = {
  draw = function(d)
    local x = any_tensor(d)
    return x, d:maybe(draw_permutation(d, x.ndim)), { conjugate = d.g:boolean() }
  end,
  predict = function(x, perm, options)
    local shape, at, dtype = permuted(x, perm)
    if not (options.conjugate and suite.is_complex(dtype)) then return shape, at, dtype end
    return shape, function(index) return vn.complex(at(index).re, -at(index).im) end, dtype
  end,
}

rules.broadcast_to = {
  draw = function(d)
    local pair = d:broadcast_shapes(2)
    local x = d:tensor(pair[1])
    return x, shapes.broadcast { x, vn.placeholder("bool", pair[2]) }
  end,
  predict = function(x, shape)
    return shape, function(index) return shapes.read(x, index) end, x.dtype
  end,
}

rules.squeeze = {
  draw = function(d)
    local shape = d:shape()
    local axes = d:axes(#shape)
    for axis in pairs(shapes.axis_set(axes, #shape)) do
      shape[axis] = 1
    end
    return d:tensor(shape), d:maybe(axes)
  end,
  predict = function(x, axes)
    local named, shape = shapes.axis_set(axes, x.ndim), {}
    for axis, side in ipairs(x.shape) do
      if side ~= 1 or not named[axis] then shape[#shape + 1] = side end
    end
    return in_order(x, shape)
  end,
}

rules.expand_dims = {
  draw = function(d)
    local x = any_tensor(d)
    return x, d:position(x.ndim + 1)
  end,
  predict = function(x, axis)
    local shape = x.shape
    table.insert(shape, shapes.from_front(axis, x.ndim + 1), 1)
    return in_order(x, shape)
  end,
}

rules.reshape = {
  -- The sides of one shape, grouped in two ways, and sometimes in another order.
  draw = function(d)
    local factors = d:shape()
    local function grouped(order)
      local shape = {}
      for i, axis in ipairs(order) do
        local joins = i > 1 and d.g:boolean()
        shape[#shape + (joins and 0 or 1)] = factors[axis] * (joins and shape[#shape] or 1)
      end
      return shape
    end
    local order = vn.arange(1, #factors + 1):totable()
    local x, shape = d:tensor(grouped(order)), grouped(d.g:boolean() and d.g:permutation(#factors) or order)
    if x.size > 0 and #shape > 0 and d.g:boolean() then shape[d.g:integer(1, #shape)] = -1 end
    return x, shape
  end,
  predict = function(x, sides)
    local shape = {}
    for axis, side in ipairs(sides) do
      shape[axis] = side == -1 and x.size // -suite.size(sides) or side
    end
    return in_order(x, shape)
  end,
}

rules.flip = {
  draw = function(d)
    local x = any_tensor(d)
    return x, d:maybe(d:axes(x.ndim))
  end,
  predict = function(x, axes)
    return gather(x, x.shape, function(index)
      for axis in pairs(shapes.axis_set(axes, x.ndim)) do
        index[axis] = x.shape[axis] + 1 - index[axis]
      end
      return index
    end)
  end,
}

rules.index = {
  draw = function(d)
    local shape = d:shape { rank = { 1, 4 } }
    shape[1] = math.max(shape[1], 1)
    return d:tensor(shape), d:position(shape[1])
  end,
  predict = function(x, i)
    return gather(x, table.move(x.shape, 2, x.ndim, 1, {}), function(index)
      return { shapes.from_front(i, x.shape[1]), table.unpack(index) }
    end)
  end,
}

---The positions of one axis that a loop from `first` to `last` visits, as a prediction.
local function cut(x, axis, first, last, step)
  local positions, shape = {}, x.shape
  for position = step > 0 and math.max(first, 1) or math.min(first, shape[axis]), last, step do
    if position >= 1 and position <= shape[axis] then positions[#positions + 1] = position end
  end
  shape[axis] = #positions
  return gather(x, shape, function(index)
    index[axis] = positions[index[axis]]
    return index
  end)
end

rules.slice = {
  draw = function(d)
    local x = d:tensor(d:shape { rank = { 1, 4 } })
    local axis = d:position(x.ndim)
    local reach = x.shape[shapes.from_front(axis, x.ndim)] + 2
    return x, axis, d:position(reach), d:position(reach), d:maybe(d:position(4))
  end,
  predict = function(x, axis, first, last, step)
    axis = shapes.from_front(axis, x.ndim)
    return cut(x, axis, shapes.from_front(first, x.shape[axis]), shapes.from_front(last, x.shape[axis]), step or 1)
  end,
}

rules.split = {
  draw = function(d)
    local shape, count = d:shape { rank = { 1, 4 } }, d.g:integer(1, 4)
    local axis = d:maybe(d:position(#shape))
    local along = shapes.from_front(axis or 1, #shape)
    if d.g:boolean() then
      shape[along] = (shape[along] + count - 1) // count * count
      return d:tensor(shape), count, axis
    end
    local sizes, left = {}, shape[along]
    for i = 1, count do
      sizes[i] = i == count and left or d.g:integer(0, left)
      left = left - sizes[i]
    end
    return d:tensor(shape), sizes, axis
  end,
  predict = function(x, parts, axis)
    axis = shapes.from_front(axis or 1, x.ndim)
    local predictions, first = {}, 1
    for i = 1, type(parts) == "table" and #parts or parts do
      local size = type(parts) == "table" and parts[i] or x.shape[axis] // parts
      predictions[i], first = { cut(x, axis, first, first + size - 1, 1) }, first + size
    end
    return predictions
  end,
}

rules.roll = {
  draw = function(d)
    local x = any_tensor(d)
    if x.ndim == 0 or d.g:boolean(0.2) then return x, d.g:integer(-500, 500) end
    local shifts, axes = {}, {}
    for i = 1, d.g:integer(1, 4) do
      shifts[i], axes[i] = d.g:integer(-500, 500), d:position(x.ndim)
    end
    return x, d.g:boolean() and shifts[1] or shifts, axes
  end,
  predict = function(x, shifts, axes)
    local shape = x.shape
    return gather(x, shape, function(index)
      if not axes then return shapes.index((shapes.position(index, shape) - shifts) % x.size, shape) end
      for i, named in ipairs(axes) do
        local axis = shapes.from_front(named, #shape)
        index[axis] = (index[axis] - 1 - (type(shifts) == "table" and shifts[i] or shifts)) % shape[axis] + 1
      end
      return index
    end)
  end,
}

return rules
