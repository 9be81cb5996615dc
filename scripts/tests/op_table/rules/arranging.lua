-- Rules for the composed ops that move elements and compute nothing. rules.lua explains the fields.
local composed = require "op_table.composed"
local shapes = require "op_table.shapes"
local suite = require "suite"
local vn = require "vernier"

local exact, join, ANY = composed.exact, suite.join, composed.ANY

local rules = {}

local function one_tensor(d) return d:tensor(d:shape()) end
local function unchanged(x) return x.shape, function(index) return x:item(table.unpack(index)) end, x.dtype end

---`index` with another entry for one axis.
local function with(index, axis, entry)
  local changed = shapes.copy(index)
  changed[axis] = entry
  return changed
end

rules.asarray = exact(ANY, function(d) return one_tensor(d), { copy = d:maybe(true) } end, { predict = unchanged })
rules.empty = exact(ANY, function(d) return d:shape(), d.dtype, d.device end, { define = vn.zeros })
rules.empty_like = exact(ANY, one_tensor, { define = vn.zeros_like })

rules.meshgrid = exact(ANY, function(d)
  return d:tensor(d:sides(1, 0, 3)), d:tensor(d:sides(1, 1, 3)), { indexing = d.g:choice { "xy", "ij" } }
end, {
  predict = function(x, y, options)
    local first = options.indexing == "xy" and 2 or 1
    local shape = { [first] = x.size, [3 - first] = y.size }
    return { { shape, function(index) return x:item(index[first]) end },
      { shape, function(index) return y:item(index[3 - first]) end } }
  end,
})

rules.broadcast_arrays = exact(ANY, function(d)
  local pair = d:broadcast_shapes(2, 12)
  return d:tensor(pair[1]), d:tensor(pair[2], d:other_dtype())
end, {
  predict = function(x, y)
    local shape = shapes.broadcast { x, y }
    return { { shape, function(index) return shapes.read(x, index) end, x.dtype },
      { shape, function(index) return shapes.read(y, index) end, y.dtype } }
  end,
})

local function predict_move(x, source, destination)
  source, destination = shapes.from_front(source, x.ndim), shapes.from_front(destination, x.ndim)
  local shape = x.shape
  table.insert(shape, destination, table.remove(shape, source))
  return shape, function(index)
    local before = shapes.copy(index)
    table.insert(before, source, table.remove(before, destination))
    return x:item(table.unpack(before))
  end
end

rules.moveaxis = exact(ANY, function(d)
  local x = d:tensor(d:shape { rank = { 1, 4 } })
  return x, d:position(x.ndim), d:position(x.ndim)
end, { predict = predict_move })

rules.matrix_transpose = exact(ANY, function(d) return d:tensor(d:shape { rank = { 2, 4 } }) end,
  { predict = function(x) return predict_move(x, -1, -2) end })
rules["linalg.matrix_transpose"] = rules.matrix_transpose

rules.unstack = exact(ANY, function(d) return d:tensor(d:sides(3, 1, 3)), d.g:choice { 2, -1 } end, {
  needs_rank = true,
  define = function(x, axis)
    local parts = x:split(x.shape[shapes.from_front(axis, 3)], axis)
    for i, part in ipairs(parts) do
      parts[i] = part:squeeze(axis)
    end
    return table.unpack(parts)
  end,
})

rules["repeat"] = exact(ANY, function(d)
  local shape = d:sides(2, 0, 3)
  local axis = d.g:integer(1, 2)
  return d:tensor(shape), d.g:boolean() and d.g:integer(0, 2) or d:sides(shape[axis], 0, 2), axis
end, {
  predict = function(x, repeats, axis)
    local sources = {}
    for i = 1, x.shape[axis] do
      for _ = 1, type(repeats) == "table" and repeats[i] or repeats do
        sources[#sources + 1] = i
      end
    end
    return with(x.shape, axis, #sources), function(index)
      return x:item(table.unpack(with(index, axis, sources[index[axis]])))
    end
  end,
})

rules.sliding_window_view = exact(ANY, function(d)
  return d:tensor(d:sides(2, 2, 3)), d.g:integer(0, 2), d.g:integer(1, 2)
end, {
  predict = function(x, size, axis)
    return join(with(x.shape, axis, x.shape[axis] - size + 1), { size }), function(index)
      return x:item(table.unpack(with(index, axis, index[axis] + index[3] - 1), 1, 2))
    end
  end,
})

-- Each takes an index that lies outside 1 to n one step towards it.
local FOLDS = {
  edge = function(i, n) return i < 1 and 1 or n end,
  wrap = function(i, n) return i < 1 and i + n or i - n end,
  symmetric = function(i, n) return i < 1 and 1 - i or 2 * n + 1 - i end,
  reflect = function(i, n) return n == 1 and 1 or i < 1 and 2 - i or 2 * n - i end,
}

rules.pad = exact(ANY, function(d)
  local mode = d.g:choice { "constant", "edge", "wrap", "symmetric", "reflect" }
  return d:tensor(d:sides(2, 1, 3)), { d:sides(2, 0, 1), d:sides(2, 0, 4) }, mode
end, {
  predict = function(x, widths, mode)
    local shape, zero = x.shape, vn.zeros({}, x.dtype):item()
    for axis, pair in ipairs(widths) do
      shape[axis] = shape[axis] + pair[1] + pair[2]
    end
    return shape, function(index)
      local source = {}
      for axis, side in ipairs(x.shape) do
        source[axis] = index[axis] - widths[axis][1]
        while source[axis] < 1 or source[axis] > side do
          if mode == "constant" then return zero end
          source[axis] = FOLDS[mode](source[axis], side)
        end
      end
      return x:item(table.unpack(source))
    end
  end,
})

rules.nan_to_num = exact({ "int8", "float16", "float64" }, function(d) return one_tensor(d), { nan = 3 } end, {
  predict = function(x)
    return x.shape, function(index)
      local value = x:item(table.unpack(index))
      if math.abs(value) == math.huge then return value > 0 and vn.finfo(x).max or vn.finfo(x).min end
      return value ~= value and 3.0 or value
    end
  end,
})

rules.put_along_axis = exact(ANY, function(d)
  local shape, axis = d:sides(2, 1, 3), d.g:integer(1, 2)
  local written = with(shape, axis, d.g:integer(0, 4))
  return d:tensor(shape), d:indices(d.g:boolean() and written or with(written, 3 - axis, 1), shape[axis]),
    d:tensor(d.g:choice { written, {} }), axis
end, {
  predict = function(x, indices, values, axis)
    return x.shape, function(index)
      for i = indices.shape[axis], 1, -1 do
        local writer = with(index, axis, i)
        if shapes.read(indices, writer) == index[axis] then return shapes.read(values, writer) end
      end
      return x:item(table.unpack(index))
    end
  end,
})

rules["linalg.diagonal"] = exact(ANY, function(d) return d:tensor(d:sides(3, 0, 3)), d.g:integer(-2, 2) end, {
  predict = function(x, offset)
    local down, right = math.max(-offset, 0), math.max(offset, 0)
    return { x.shape[1], math.max(math.min(x.shape[2] - down, x.shape[3] - right), 0) }, function(index)
      return x:item(index[1], index[2] + down, index[2] + right)
    end
  end,
})

---Bit `at`, from 0, of a row whose elements give `width` bits each. Past its end it is 0.
local function bit_of(x, row, width, at)
  return at // width < x.shape[2] and x:item(row, at // width + 1) >> at % width & 1 or 0
end

local function predict_regrouped(x, from, to, count)
  return { x.shape[1], count }, function(index)
    local field = 0
    for bit = 0, to - 1 do
      field = field | bit_of(x, index[1], from, (index[2] - 1) * to + bit) << bit
    end
    return field
  end, "uint8"
end

rules.pack = exact({ "uint8", "int32" }, function(d)
  local bits = d.g:integer(1, 8)
  return d:tensor(d:sides(2, 0, 5)) & (1 << bits) - 1, bits
end, { predict = function(x, bits) return predict_regrouped(x, bits, 8, (x.shape[2] * bits + 7) // 8) end })

rules.unpack = exact({ "uint8", "int8" }, function(d) return d:tensor(d:sides(2, 0, 5)), d.g:integer(1, 8) end,
  { predict = function(x, bits) return predict_regrouped(x, 8, bits, x.shape[2] * 8 // bits) end })

return rules
