-- Rules for the composed ops that find, rank and count elements. rules.lua explains the fields.
local composed = require "op_table.composed"
local vn = require "vernier"

local bounded, exact = composed.bounded, composed.exact
local ANY, ORDERED, REAL = composed.ANY, composed.ORDERED, composed.REAL

local rules = {}

local NUMBERS = { "int8", "bfloat16", "float64" }

---A prediction of a vector from a list.
local function vector_of(list, dtype)
  return { { #list }, function(index) return list[index[1]] end, dtype }
end

---The order of a sort, in which NaN is last.
local function is_before(a, b)
  return a < b or a == a and b ~= b
end

---The indices of a list in stable order.
local function order_of(list, before)
  local order = {}
  for i = 1, #list do
    order[i] = i
  end
  table.sort(order, function(i, j) return before(list[i], list[j]) or not before(list[j], list[i]) and i < j end)
  return order
end

---A vector in which equal elements are common, except for gradients.
local function with_repeats(d)
  local pool = d:tensor(d:sides(1, 1, 5))
  if d.smooth then return pool + vn.arange(0, pool.size, 1, d.dtype, d.device) * 0.37 end
  return pool:take(d:indices(d:sides(1, 0, 9), pool.size))
end

rules.nonzero = exact(NUMBERS, function(d) return d:tensor(d:sides(2, 0, 4)) end, {
  data_dependent = true,
  needs_rank = true,
  predict = function(x)
    local rows, columns = {}, {}
    for i, row in ipairs(x:totable()) do
      for j, value in ipairs(row) do
        if value ~= 0 then rows[#rows + 1], columns[#columns + 1] = i, j end
      end
    end
    return { vector_of(rows, "int64"), vector_of(columns, "int64") }
  end,
})

rules.count_nonzero = exact(ANY, function(d)
  local x = d:tensor(d:shape())
  return x, d:maybe(d:axes(x.ndim)), { keepdims = d.g:boolean() }
end, { define = function(x, ...) return x:ne(0):sum(...) end })

rules.masked_select = exact(ANY, function(d)
  local shape = d:sides(2, 0, 3)
  return d:tensor(shape), d:tensor({ shape[2] }, "bool")
end, {
  data_dependent = true,
  predict = function(x, mask)
    local kept = {}
    for _, row in ipairs(x:totable()) do
      for j, value in ipairs(row) do
        if mask:item(j) then kept[#kept + 1] = value end
      end
    end
    return table.unpack(vector_of(kept, x.dtype))
  end,
})

rules.searchsorted = exact(NUMBERS, function(d)
  local pool = with_repeats(d)
  return pool:sort(), vn.concat { pool, d:tensor { 2 } }, d.g:choice { "left", "right" }
end, {
  predict = function(sorted, values, side)
    return values.shape, function(index)
      local value, at = values:item(index[1]), 1
      for _, element in ipairs(sorted:totable()) do
        if is_before(element, value) or side == "right" and not is_before(value, element) then at = at + 1 end
      end
      return at
    end, "int64"
  end,
})

rules.interp = bounded(REAL, function(d)
  local count = d.g:integer(1, 4)
  local knots = (vn.arange(count) * 0.75 - 1):astype(d.dtype):to(d.device)
  return d:tensor(d:shape()), knots, d:tensor { count }, d:maybe(d:tensor {}), d:maybe(d:tensor {})
end)

---The values, first indices, inverse and counts.
local function unique_by_hand(x)
  local list, values, firsts, inverse, counts = x:totable(), {}, {}, {}, {}
  for _, i in ipairs(order_of(list, is_before)) do
    if values[#values] ~= list[i] then values[#values + 1], firsts[#firsts + 1], counts[#counts + 1] = list[i], i, 0 end
    inverse[i], counts[#counts] = #values, counts[#counts] + 1
  end
  return vector_of(values, x.dtype), vector_of(firsts, "int64"), vector_of(inverse, "int64"), vector_of(counts, "int64")
end

for name, wanted in pairs { values = { 1 }, counts = { 1, 4 }, inverse = { 1, 3 }, all = { 1, 2, 3, 4 } } do
  rules["unique_" .. name] = exact(NUMBERS, with_repeats, {
    data_dependent = true,
    predict = function(x)
      local all, predictions = { unique_by_hand(x) }, {}
      for i, which in ipairs(wanted) do
        predictions[i] = all[which]
      end
      if name == "values" then return table.unpack(all[1]) end
      return predictions
    end,
  })
end

rules.topk = exact(NUMBERS, function(d)
  local x = with_repeats(d)
  return x, d.g:integer(0, x.size), { largest = d.g:boolean() }
end, {
  predict = function(x, k, options)
    local list, values = x:totable(), {}
    local order = order_of(list, options.largest and function(a, b) return is_before(b, a) end or is_before)
    for i = 1, k do
      values[i] = list[order[i]]
    end
    return { vector_of(values, x.dtype), vector_of({ table.unpack(order, 1, k) }, "int64") }
  end,
})

for name, sign in pairs { cummax = 1, cummin = -1 } do
  rules[name] = exact(NUMBERS, with_repeats, {
    predict = function(x)
      local list, indices = x:totable(), {}
      for i, value in ipairs(list) do
        local best = indices[i - 1] or 1
        indices[i] = (value ~= value or sign * value >= sign * list[best]) and i or best
      end
      return { { x.shape }, vector_of(indices, "int64") }
    end,
  })
end

rules.median = bounded(ORDERED, function(d)
  local x = d:tensor(d:shape { rank = { 0, 3 } })
  return x, d:maybe(d:axes(x.ndim)), { keepdims = d.g:boolean() }
end)

rules.quantile = bounded(NUMBERS, function(d)
  local method = d.g:choice { "linear", "lower", "higher", "nearest", "midpoint", "hazen" }
  return d:tensor(d:sides(2, 1, 3)), d.g:choice { 0.3, { 0, 0.6, 1 } }, d:maybe(d:position(2)), { method = method }
end)

rules.bincount = bounded({ "int8", "float16", "float64" }, function(d)
  local shape = d:sides(1, 0, 6)
  return d:indices(shape, 4), d:maybe(d:tensor(shape)), { minlength = d.g:integer(0, 5) }
end, { data_dependent = true })

rules.histogram = bounded({ "int8", "float32", "float64" }, function(d)
  local shape = d:sides(2, 1, 3)
  return d:tensor(shape), d.g:choice { 3, { -1, 0.25, 2 } }, d:maybe(d:tensor(shape)),
    { range = { -2, 4 }, density = d.g:boolean(0.3) }
end)

rules.scatter_add = bounded({ "bool", "int8", "uint64", "float16", "float64", "complex64" }, function(d)
  local shape, axis = d:sides(2, 1, 3), d.g:integer(1, 2)
  local written = { [axis] = d.g:integer(0, 4), [3 - axis] = d.g:integer(1, shape[3 - axis]) }
  return d:tensor(shape), axis, d:indices(written, shape[axis]), d:tensor { written[1] + 1, written[2] }
end)

return rules
