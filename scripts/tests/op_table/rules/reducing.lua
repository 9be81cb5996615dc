-- Rules for reductions and their kin. Those that the core composes of other ops are defined again here.
-- rules.lua explains the fields.
local accuracy = require "op_table.accuracy"
local shapes = require "op_table.shapes"
local suite = require "suite"
local vn = require "vernier"

local rules = {}

local function reduced_shape(x, axes, options)
  local reduced, shape = shapes.axis_set(axes, x.ndim), {}
  for axis, side in ipairs(x.shape) do
    if options.keepdims or not reduced[axis] then shape[#shape + 1] = reduced[axis] and 1 or side end
  end
  return shape
end

local function draw_reduction(d)
  local shape = d:shape()
  return d:tensor(shape), d:maybe(d:axes(#shape)), { keepdims = d.g:boolean() }
end

local function draw_lines(d)
  local x = d:tensor(d:shape { rank = { 1, 5 } })
  return x, d:position(x.ndim)
end

local function same_shape(x) return x.shape end

rules.any_reduction = { draw = draw_reduction, predict = reduced_shape, allow = accuracy.derived, may_refuse = true }
rules.sum = { draw = draw_reduction, predict = reduced_shape, allow = accuracy.sum }
rules.mean = rules.sum
rules.min = { draw = draw_reduction, predict = reduced_shape, may_refuse = true }
rules.max = rules.min
rules.all = { draw = draw_reduction, predict = reduced_shape }
rules.any = rules.all
rules.cumulative_sum = { draw = draw_lines, predict = same_shape, allow = accuracy.cumulative_sum }

---Products are taken in double, with no overflow on the way, so a real one is held far tighter than a sound one.
local function product_error(call, x)
  local dtype = call.expected.dtype
  if suite.is_complex(dtype) then return accuracy.derived(call) end
  if not suite.is_floating(dtype) then return suite.EXACT end
  return { ulps = 1, rtol = x.size * 2 ^ -52, signed_zero = true }
end

rules.prod = { draw = draw_reduction, predict = reduced_shape, allow = product_error, loses_parts = true }
rules.cumulative_prod = { draw = draw_lines, predict = same_shape, allow = product_error, loses_parts = true }

local function is_below(x, y, dtype)
  if dtype == "bool" then return y and not x end
  if dtype == "uint64" then return math.ult(x, y) end
  return x < y
end

for name, beats in pairs { argmin = is_below, argmax = function(x, y, dtype) return is_below(y, x, dtype) end } do
  rules[name] = {
    draw = function(d)
      local x, axis = draw_lines(d)
      return x, d:maybe(axis), { keepdims = d.g:boolean() }
    end,
    predict = function(x, axis, options)
      local shape, kept = reduced_shape(x, axis, options), reduced_shape(x, axis, { keepdims = true })
      return shape, function(index)
        local line = x
        for other, position in ipairs(shapes.index(shapes.position(index, shape), kept)) do
          if axis and other ~= shapes.from_front(axis, x.ndim) then line = line:slice(other, position, position) end
        end
        local values, best = line:reshape { -1 }:totable(), 1
        for position, value in ipairs(values) do
          if value ~= value then return position end
          if beats(value, values[best], x.dtype) then best = position end
        end
        return best
      end, "int64"
    end,
    may_refuse = true,
  }
end

---The line of x through an index, and its positions in the order of a stable sort.
local function sorted_line(x, index, axis, descending)
  for other, position in ipairs(index) do
    if other ~= axis then x = x:slice(other, position, position) end
  end
  local values, positions, dtype = x:reshape { -1 }:totable(), {}, x.dtype
  for position = 1, #values do
    positions[position] = position
  end
  table.sort(positions, function(i, j)
    local a, b = values[i], values[j]
    if a == b or a ~= a and b ~= b then return i < j end
    if a ~= a or b ~= b then return b ~= b end
    if descending then return is_below(b, a, dtype) end
    return is_below(a, b, dtype)
  end)
  return { values = values, positions = positions }
end

for _, name in ipairs { "sort", "argsort" } do
  rules[name] = {
    draw = function(d)
      local x, axis = draw_lines(d)
      return x, d:maybe(axis), { descending = d.g:boolean() }
    end,
    predict = function(x, named, options)
      local axis, lines = shapes.from_front(named or -1, x.ndim), {}
      return x.shape, function(index)
        local start = shapes.copy(index)
        start[axis] = 1
        local key = shapes.position(start, x.shape)
        lines[key] = lines[key] or sorted_line(x, index, axis, options.descending)
        local position = lines[key].positions[index[axis]]
        if name == "argsort" then return position end
        return lines[key].values[position]
      end, name == "argsort" and "int64" or x.dtype
    end,
    may_refuse = true,
  }
end

---x in at least float32, by way of the floating dtype that the op gives.
local function carried(x, dtype)
  return x:astype(dtype):astype(vn.result_type(dtype, "float32"))
end

for name, finish in pairs { var = vn.copy, std = vn.sqrt } do
  rules[name] = {
    draw = function(d)
      local x, axes, options = draw_reduction(d)
      options.correction = d:maybe(d.g:choice { 0, 1, 0.5 })
      return x, axes, options
    end,
    predict = reduced_shape,
    define = function(x, axes, options)
      local dtype = suite.is_floating(x.dtype) and x.dtype or "float64"
      local count = 1
      for axis in pairs(shapes.axis_set(axes, x.ndim)) do
        count = count * x.shape[axis]
      end
      local gaps = carried(x, dtype) - carried(x, dtype):mean(axes, { keepdims = true })
      local total = (gaps:real():square() + gaps:imag():square()):sum(axes, { keepdims = options.keepdims })
      local spread = finish(total / math.max(count - (options.correction or 0), 0))
      return suite.is_complex(dtype) and spread or spread:astype(dtype)
    end,
    allow = accuracy.derived,
  }
end

---The logits in at least float32, the largest along the axes, and the dtype of the result.
local function logits(x, axes)
  local dtype, keep = vn.result_type(x.dtype, "float16"), { keepdims = true }
  if x.dtype == "bfloat16" then dtype = x.dtype end
  x = carried(x, dtype)
  return x, x.size == 0 and vn.maximum(x, 0):sum(axes, keep) or x:max(axes, keep), dtype
end

for name, finish in pairs {
  softmax = function(gaps, total) return gaps:exp() / total end,
  log_softmax = function(gaps, total) return gaps - total:log() end,
} do
  rules[name] = {
    draw = function(d)
      local x, axis = draw_lines(d)
      return x, d:maybe(axis)
    end,
    predict = same_shape,
    define = function(given, axis)
      local x, peak, dtype = logits(given, axis or -1)
      return finish(x - peak, (x - peak):exp():sum(axis or -1, { keepdims = true })):astype(dtype)
    end,
    allow = accuracy.derived,
    may_refuse = true,
  }
end

rules.logsumexp = {
  draw = draw_reduction,
  predict = reduced_shape,
  define = function(given, axes, options)
    local x, peak, dtype = logits(given, axes)
    local shift = vn.where(vn.isfinite(peak), peak, 0)
    local kept = (x - shift):exp():sum(axes, { keepdims = true }):log() + shift
    return kept:astype(dtype):reshape(reduced_shape(x, axes, options))
  end,
  allow = accuracy.derived,
  may_refuse = true,
}

return rules
