-- Rules for the ops of vn.nn. rules.lua explains the fields.
local composed = require "op_table.composed"
local shapes = require "op_table.shapes"
local suite = require "suite"

local bounded, exact, join = composed.bounded, composed.exact, suite.join
local REAL, FLOATING = composed.REAL, composed.FLOATING

local rules = {}

local ACTIVATIONS = {
  relu = {}, silu = {}, mish = {}, hardsigmoid = {}, hardswish = {},
  leaky_relu = { negative_slope = -0.3 }, elu = { alpha = 0.7 }, gelu = { approximate = "tanh" },
  softplus = { beta = 3, threshold = 30 },
}
for name, options in pairs(ACTIVATIONS) do
  rules[name] = bounded(REAL, function(d) return d:tensor(d:shape()), d.g:boolean() and options or {} end)
end

rules.linear = bounded(FLOATING, function(d)
  local sides = d:sides(2, 0, 4)
  return d:tensor(join(d:sides(d.g:integer(0, 2), 0, 2), { sides[2] })), d:tensor(sides), d:maybe(d:tensor { sides[1] })
end)

rules.embedding = exact(composed.ANY, function(d)
  local sides = d:sides(2, 1, 3)
  return d:indices(d:sides(d.g:integer(0, 2), 0, 3), sides[1]), d:tensor(sides)
end, {
  predict = function(indices, weight)
    return join(indices.shape, { weight.shape[2] }), function(index)
      return weight:item(indices:item(table.unpack(index, 1, #index - 1)), index[#index])
    end
  end,
})

rules.one_hot = exact({ "int64" }, function(d) return d:indices(d:shape(), 3), d.g:integer(3, 4) end, {
  predict = function(labels, classes)
    return join(labels.shape, { classes }), function(index)
      return labels:item(table.unpack(index, 1, #index - 1)) == index[#index] and 1 or 0
    end, "int64"
  end,
})

rules.rope = bounded(REAL, function(d)
  local rows, pairs, rest = d.g:integer(1, 2), d.g:integer(1, 2), d.g:integer(0, 1)
  return d:tensor { rows, 2 * pairs + rest }, d:tensor { rows, pairs }, d:tensor { pairs },
    { interleaved = d.g:boolean(), rotary_embedding_dim = rest * 2 * pairs }
end)

rules.scaled_dot_product_attention = bounded(REAL, function(d)
  local queries, keys, width = table.unpack(d:sides(3, 0, 3))
  local grouped = d.g:boolean(0.3)
  local mask = d.g:boolean() and d:tensor({ queries, keys }, d.g:choice { "bool", d.dtype }) or nil
  return d:tensor { grouped and 4 or 2, queries, width }, d:tensor { 2, keys, width }, d:tensor { 1, keys, 2 }, mask,
    { is_causal = d.g:boolean(), enable_gqa = grouped, scale = d:maybe(0.3) }
end)

for name, tensors in pairs { layer_norm = 2, rms_norm = 1 } do
  rules[name] = bounded(REAL, function(d)
    local last = d:sides(d.g:integer(1, 2), 0, 3)
    local x, weight, options = d:tensor(join(d:sides(1, 0, 2), last)), d:maybe(d:tensor(last)), { eps = d:maybe(0.1) }
    if tensors == 1 then return x, last, weight, options end
    return x, last, weight, d:maybe(d:tensor(last)), options
  end)
end

rules.group_norm = bounded(REAL, function(d)
  local groups = d.g:integer(1, 2)
  local channels = { groups * d.g:integer(1, 2) }
  return d:tensor(join(d:sides(1, 0, 2), channels, d:sides(d.g:integer(0, 2), 1, 2))), groups,
    d:maybe(d:tensor(channels)), d:maybe(d:tensor(channels)), { eps = 0.1 }
end)

rules.batch_norm = bounded(REAL, function(d)
  local channels = d:sides(1, 1, 2)
  return d:tensor(join({ 3 }, channels, d:sides(d.g:integer(0, 1), 1, 2))), d:tensor(channels),
    d:tensor(channels):abs(), d:maybe(d:tensor(channels)), d:maybe(d:tensor(channels)),
    { training = d.g:boolean(), momentum = d:maybe(0.1), eps = 0.1 }
end)

for _, name in ipairs { "nll_loss", "cross_entropy" } do
  rules[name] = bounded(REAL, function(d)
    local samples, classes = d:sides(d.g:integer(0, 2), 0, 2), d.g:integer(1, 3)
    local shape, options = shapes.copy(samples), { reduction = d.g:choice { "mean", "sum", "none" } }
    table.insert(shape, math.min(2, #shape + 1), classes)
    local target = d:indices(samples, classes)
    if name == "cross_entropy" then options.label_smoothing = d.g:choice { 0, 0.25 } end
    if name == "cross_entropy" and d.g:boolean(0.3) then target = d:tensor(shape) else options.ignore_index = 2 end
    return d:tensor(shape), target, d:maybe(d:tensor { classes }), options
  end)
end

---A batch or none, then `channels`, then `rank` sides of which only the last is long.
local function image(d, rank, channels, least)
  local sides = d:sides(rank, 2, 2)
  sides[rank] = d.g:integer(least, least + 2)
  return join(d:sides(d.g:integer(0, 1), 0, 1), { channels }, sides)
end

---An option with `last` for the last of `rank` axes, and `other` for the others.
local function per_axis(d, rank, other, last)
  return join(d:sides(rank - 1, other, other), { last })
end

---The shapes, and the index of the first greatest element of each window, or of its first NaN.
local function predict_max_pool1d(x, size, options)
  local shape, side = x.shape, x.shape[x.ndim]
  local stride, padding, dilation = options.stride[1], options.padding[1], options.dilation[1]
  local steps = (side + 2 * padding - dilation * (size[1] - 1) - 1) / stride
  local count = (options.ceil_mode and math.ceil(steps) or math.floor(steps)) + 1
  shape[#shape] = (count - 1) * stride >= side + padding and count - 1 or count
  local function best(index)
    local source, found = shapes.copy(index), nil
    for tap = size[1] - 1, 0, -1 do
      source[#source] = (index[#index] - 1) * stride - padding + tap * dilation + 1
      local value = source[#source] >= 1 and source[#source] <= side and x:item(table.unpack(source))
      if value and (not found or value ~= value or value >= found.value) then
        found = { value = value, index = source[#source] }
      end
    end
    return found.index
  end
  return { { shape }, options.return_indices and { shape, best, "int64" } or nil }
end

for rank = 1, 3 do
  for _, transposed in ipairs { false, true } do
    rules[(transposed and "conv_transpose%dd" or "conv%dd"):format(rank)] = bounded(
      rank == 1 and FLOATING or { "float64" }, function(d)
        local groups, taken, given = table.unpack(d:sides(3, 1, rank == 1 and 2 or 1))
        local options = { groups = groups, stride = per_axis(d, rank, 1, d.g:integer(1, 2)),
          padding = per_axis(d, rank, 0, d.g:integer(0, 1)), dilation = per_axis(d, rank, 1, d.g:integer(1, 2)) }
        if transposed then options.output_padding = per_axis(d, rank, 0, options.stride[rank] - 1) end
        if not transposed and d.g:boolean(0.2) then options.padding, options.stride = "same", nil end
        local channels = transposed and { groups * taken, given } or { groups * given, taken }
        return d:tensor(image(d, rank, groups * taken, 3)), d:tensor(join(channels, d:sides(rank, 1, 2))),
          d:maybe(d:tensor { groups * given }), options
      end)
  end

  local function draw_pool(d, options)
    options.stride, options.ceil_mode = per_axis(d, rank, 1, d.g:integer(1, 3)), d.g:boolean()
    options.padding = per_axis(d, rank, 0, d.g:integer(0, 1))
    return d:tensor(image(d, rank, 1, 5)), per_axis(d, rank, 2, d.g:integer(2, 3)), options
  end
  rules[("max_pool%dd"):format(rank)] = exact(rank == 1 and { "int8", "float32" } or { "float64" }, function(d)
    return draw_pool(d, { dilation = per_axis(d, rank, 1, d.g:integer(1, 2)), return_indices = d.g:boolean() })
  end, { predict = rank == 1 and predict_max_pool1d or nil })
  rules[("avg_pool%dd"):format(rank)] = bounded(rank == 1 and FLOATING or { "float64" }, function(d)
    return draw_pool(d, { count_include_pad = d.g:boolean(), divisor_override = d.g:boolean(0.2) and 5 or nil })
  end)
end

rules.interpolate = bounded(REAL, function(d)
  local mode = d.g:choice { "nearest", "nearest-exact", "area", "linear", "bilinear", "bicubic" }
  local rank, blends = mode:find "^bi" and 2 or 1, mode:find "linear" or mode == "bicubic"
  local options = { mode = mode, align_corners = blends and d.g:boolean(), antialias = blends and d.g:boolean() }
  if d.g:boolean() then options.size = d:sides(rank, 1, 5) else options.scale_factor = d.g:choice { 0.6, 1.7 } end
  return d:tensor(join({ 1, 1 }, d:sides(rank, 2, 5 - rank))), options
end)

local by_full_name = {}
for name, rule in pairs(rules) do
  by_full_name["nn." .. name] = rule
end
return by_full_name
