-- Rules for the ops that pick each element from one of several sources. rules.lua explains the fields.
local shapes = require "op_table.shapes"
local suite = require "suite"
local vn = require "vernier"

local rules = {}

rules.where = {
  draw = function(d)
    local three = d:broadcast_shapes(3)
    return d:tensor(three[1], "bool"), d:tensor(three[2]), d:tensor(three[3], d:other_dtype())
  end,
  predict = function(condition, x, y)
    local shape = shapes.broadcast { condition, x, y }
    if x.dtype ~= y.dtype then return shape end
    return shape, function(index) return shapes.read(shapes.read(condition, index) and x or y, index) end, x.dtype
  end,
}

rules.select = {
  draw = function(d)
    local shape = d:shape()
    return d:tensor(d.g:choice { shape, { shape[1] }, {} }, "bool"), d:tensor(shape), d:tensor(shape)
  end,
  predict = function(condition, x, y)
    return x.shape, function(index)
      return (condition:item(table.unpack(index, 1, condition.ndim)) and x or y):item(table.unpack(index))
    end, x.dtype
  end,
}

for name, added in pairs { concat = 0, stack = 1 } do
  rules[name] = {
    draw = function(d)
      local shape, list = d:shape { rank = { 1 - added, 4 } }, {}
      local axis = d:maybe(d:position(#shape + added))
      local along = shapes.from_front(axis or 1, #shape)
      for i = 1, d.g:integer(1, 4) do
        if added == 0 and i > 1 then shape[along] = d.g:integer(0, math.max(shape[along], 1)) end
        list[i] = d:tensor(shape, i > 1 and d:other_dtype() or nil)
      end
      return list, axis
    end,
    predict = function(list, named)
      local shape, dtype, sources = list[1].shape, list[1].dtype, {}
      local axis = shapes.from_front(named or 1, #shape + added)
      for _, x in ipairs(list) do
        dtype = vn.result_type(dtype, x.dtype)
        for position = 1, added == 1 and 1 or x.shape[axis] do
          sources[#sources + 1] = { x = x, position = position }
        end
      end
      if added == 1 then table.insert(shape, axis, 0) end
      shape[axis] = #sources
      return shape, function(index)
        local source, within = sources[index[axis]], shapes.copy(index)
        within[axis] = source.position
        if added == 1 then table.remove(within, axis) end
        local value = vn.tensor(source.x:item(table.unpack(within)), source.x.dtype)
        return vn.reference(vn.astype, value, dtype):item()
      end, dtype
    end,
  }
end

---Indices into a side that is not 0: from the front, from the back, or both.
local function draw_indices(d, shape, side)
  local range = d.g:choice { { 1, side }, { -side, -1 }, { -side, side - 1 } }
  local indices = d.g:tensor(shape, d.g:choice { "int64", "int32" }, { values = range, device = d.device })
  return range[2] == side - 1 and indices + indices:ge(0) or indices
end

local function without_empty_side(shape)
  for axis, side in ipairs(shape) do
    shape[axis] = math.max(side, 1)
  end
  return shape
end

rules.take = {
  draw = function(d)
    local x = d:tensor(without_empty_side(d:shape { rank = { 1, 4 } }))
    local axis = d:maybe(d:position(x.ndim))
    local side = axis and x.shape[shapes.from_front(axis, x.ndim)] or x.size
    return x, draw_indices(d, d:shape { rank = { 0, 2 }, max_size = 6 }, side), axis
  end,
  predict = function(x, indices, named)
    local from = named and x.shape or { x.size }
    local axis, rank = shapes.from_front(named or 1, #from), indices.ndim
    local function splice(list, count, middle)
      return suite.join({ table.unpack(list, 1, axis - 1) }, middle, { table.unpack(list, axis + count) })
    end
    return splice(from, 1, indices.shape), function(index)
      local position = shapes.from_front(indices:item(table.unpack(index, axis, axis + rank - 1)), from[axis])
      return x:item(table.unpack(shapes.index(shapes.position(splice(index, rank, { position }), from), x.shape)))
    end, x.dtype
  end,
}

rules.take_along_axis = {
  draw = function(d)
    local shape = without_empty_side(d:shape { rank = { 1, 4 } })
    local named, picks = d:maybe(d:position(#shape)), shapes.copy(shape)
    local axis = shapes.from_front(named or -1, #shape)
    for other = 1, #shape do
      local narrowed = d.g:weighted { { 4, {} }, { 1, shape }, { 1, picks } }
      narrowed[other] = 1
    end
    picks[axis] = d.g:integer(0, 4)
    return d:tensor(shape), draw_indices(d, picks, shape[axis]), named
  end,
  predict = function(x, indices, named)
    local axis = shapes.from_front(named or -1, x.ndim)
    return shapes.broadcast { x:slice(axis, 1, 1), indices }, function(index)
      local source = shapes.copy(index)
      source[axis] = shapes.from_front(shapes.read(indices, index), x.shape[axis])
      return shapes.read(x, source)
    end, x.dtype
  end,
}

return rules
