-- What the sweep knows about an op. An elementwise op needs no entry of its own, nor does a plain
-- reduction. Each file in rules/ returns more rules by name. A rule has:
--   draw(d)                      the arguments of one valid call; see draw.lua
--   predict(...)                 in plain Lua: the result's shape, and optionally its element at an index
--                                and its dtype. For an op that returns a list, a list of those
--   define(...)                  run on the reference in place of the op, when that is made of other ops
--   allow(call, ...)             the tolerance, by default none; see accuracy.lua
--   loses_parts                  a complex result that is not finite may have any parts that are not
--   may_refuse                   it need not take every dtype
--   dtypes                       the only ones to sweep
--   layout_matters               its last bits may depend on the strides of its operands
--   data_dependent               placeholders cannot know every side of its results
--   needs_rank                   a placeholder of unknown rank cannot say how many results there are
--   composed                     it has no loops of its own, so long operands and instruction sets add nothing
--   gradient                     "zero" or "refused", where the op's differences are not its gradient
local accuracy = require "op_table.accuracy"
local lfs = require "lfs"
local shapes = require "op_table.shapes"
local suite = require "suite"
local vn = require "vernier"

local ELEMENTWISE_FAMILIES = {
  arithmetic = true, elementary = true, rounding = true, classes = true, comparing = true, logic = true, complex = true,
  special = true,
}

local function elementwise(arity)
  return {
    draw = function(d) return table.unpack(d:operands(arity)) end,
    predict = function(...) return shapes.broadcast { ... } end,
    allow = accuracy.elementwise,
    may_refuse = true,
  }
end

local own = { pow = elementwise(2), clip = elementwise(3) }

own.pow.loses_parts = true

-- An integer to a negative power is an error, which would leave few cases to judge.
function own.pow.draw(d)
  local x, y = table.unpack(d:operands(2))
  if vn.is_tensor(y) and y.dtype:find "^int" and d.g:boolean(0.9) then y = y & vn.iinfo(y.dtype).max end
  return x, y
end

own.clip.predict = nil

function own.clip.draw(d)
  local three = d:broadcast_shapes(3)
  return d:tensor(three[1]), d:maybe(d:tensor(three[2])), d:maybe(d:tensor(three[3]))
end

function own.clip.define(x, low, high)
  local raised = vn.maximum(x, low or x)
  return vn.minimum(raised, high or raised)
end

own.accumulate_n = {
  draw = function(d)
    local shape, terms = d:shape(), {}
    for i = 1, d.g:integer(1, 7) do
      terms[i] = d:tensor(shape)
    end
    return terms, { shape = d:maybe(shape), dtype = d.dtype }
  end,
  define = function(terms)
    local total = terms[1]
    for i = 2, #terms do
      total = total + terms[i]
    end
    return total
  end,
  allow = accuracy.accumulate_n,
}

own.polyval = {
  draw = function(d)
    local tensors = {}
    for i, shape in ipairs(d:broadcast_shapes(d.g:integer(1, 6))) do
      tensors[i] = d:tensor(shape)
    end
    local x = table.remove(tensors)
    return tensors, x
  end,
  define = function(coefficients, x)
    local value = coefficients[1] or vn.zeros_like(x)
    for i = 2, #coefficients do
      value = value * x + coefficients[i]
    end
    return value:broadcast_to(shapes.broadcast { value, x })
  end,
  allow = accuracy.polyval,
  loses_parts = true,
}

own.matmul = {
  draw = function(d)
    local batches, sides = d:broadcast_shapes(2, 6), d:shape { rank = { 3, 3 }, scale = 8 }
    local left = suite.join(batches[1], { sides[1], sides[2] })
    local right = suite.join(batches[2], { sides[2], sides[3] })
    if d.g:boolean(0.15) then left = { sides[2] } end
    if d.g:boolean(0.15) then right = { sides[2] } end
    return d:tensor(left), d:tensor(right, d:other_dtype())
  end,
  predict = function(a, b)
    local function batch(x) return vn.placeholder("bool", table.move(x.shape, 1, x.ndim - 2, 1, {})) end
    local rows, columns = a.shape[a.ndim - 1], b.ndim > 1 and b.shape[b.ndim] or nil
    return suite.join(shapes.broadcast { batch(a), batch(b) }, { rows }, { columns })
  end,
  allow = accuracy.matmul,
  loses_parts = true,
}

own.vecdot = {
  draw = function(d)
    local pair, length = d:broadcast_shapes(2, 12), d:shape { rank = { 1, 1 } }[1]
    local from_back = d.g:integer(1, math.min(#pair[1], #pair[2]) + 1)
    for _, shape in ipairs(pair) do
      table.insert(shape, #shape + 2 - from_back, length)
    end
    local axis = #pair[1] == #pair[2] and d.g:boolean() and #pair[1] + 1 - from_back or -from_back
    return d:tensor(pair[1]), d:tensor(pair[2], d:other_dtype()), (axis ~= -1 or d.g:boolean()) and axis or nil
  end,
  define = function(a, b, axis)
    return (a:conj() * b):sum(axis or -1):astype(vn.result_type(a.dtype, b.dtype))
  end,
  allow = accuracy.vecdot,
  loses_parts = true,
}

own.tensordot = {
  draw = function(d)
    local summed, shape, axes = d:shape { rank = { 0, 3 } }, {}, { {}, {} }
    local by_count = d.g:boolean(0.3)
    for side = 1, 2 do
      local kept = d.g:shape(d:limits { rank = { 0, 2 }, max_size = 12 })
      local plain, skipped = side == 1 and suite.join(kept, summed) or suite.join(summed, kept), #kept * (2 - side)
      local positions = d.g:permutation(#plain)
      if by_count then table.sort(positions) end
      shape[side] = shapes.copy(plain)
      for axis, position in ipairs(positions) do
        shape[side][position] = plain[axis]
      end
      for i = 1, #summed do
        axes[side][i] = positions[skipped + i] - (d.g:boolean() and #plain + 1 or 0)
      end
    end
    if #summed == 1 and d.g:boolean() then axes = { axes[1][1], axes[2][1] } end
    if by_count then axes = (#summed ~= 2 or d.g:boolean()) and #summed or nil end
    return d:tensor(shape[1]), d:tensor(shape[2], d:other_dtype()), axes
  end,
  loses_parts = true,
}

---Views of a and b that broadcast to a's other axes, then b's, then the summed ones; and those last axes.
local function aligned(a, b, axes)
  local named, views, last = { {}, {} }, {}, {}
  for i = 1, type(axes) == "table" and #shapes.as_list(axes[1]) or axes or 2 do
    named[1][i] = type(axes) == "table" and shapes.as_list(axes[1])[i] or i - (axes or 2) - 1
    named[2][i] = type(axes) == "table" and shapes.as_list(axes[2])[i] or i
    last[i] = -i
  end
  for side, x in ipairs { a, b } do
    local summed, kept = shapes.axis_set(named[side], x.ndim), {}
    for axis = 1, x.ndim do
      if not summed[axis] then kept[#kept + 1] = axis end
    end
    views[side] = x:permute_dims(suite.join(kept, named[side]))
  end
  for _ = 1, b.ndim - #last do
    views[1] = views[1]:expand_dims(-#last - 1)
  end
  return views[1], views[2], last
end

function own.tensordot.define(...)
  local a, b, last = aligned(...)
  return (a * b):sum(last):astype(vn.result_type(a.dtype, b.dtype))
end

-- The allowance is that of a row times a column for each element.
function own.tensordot.allow(call, ...)
  local a, b, last = aligned(...)
  local size, terms = call.expected.size, suite.size(table.move(b.shape, b.ndim - #last + 1, b.ndim, 1, {}))
  local whole = shapes.broadcast { a, b }
  local flat = { expected = call.expected:reshape { size, 1, 1 } }
  function flat.unrounded() return call.unrounded():reshape { size, 1, 1 } end
  local tolerance = accuracy.matmul(flat, a:broadcast_to(whole):reshape { size, 1, terms },
    b:broadcast_to(whole):reshape { size, terms, 1 })
  if not vn.is_tensor(tolerance.atol) then return tolerance end
  return { rtol = tolerance.rtol, atol = tolerance.atol:reshape(call.expected.shape) }
end

for file in lfs.dir(debug.getinfo(1, "S").source:match "^@(.*)%.lua$") do
  local module = file:match "^(.*)%.lua$"
  for name, rule in pairs(module and require("op_table.rules." .. module) or {}) do
    own[name] = rule
  end
end

local function signature(op)
  local types = {}
  for i, parameter in ipairs(op.parameters) do
    types[i] = parameter.type
  end
  return table.concat(types, ", ")
end

---The rule for a row of `vn.ops()`. An op that has none is an error.
return function(op)
  local types = signature(op)
  if own[op.name] then
    return own[op.name]
  elseif ELEMENTWISE_FAMILIES[op.family] and types:gsub("tensor", ""):find "^[, ]*$" then
    return elementwise(#op.parameters)
  elseif op.family == "reducing" and types == "tensor, integer or list, boolean" then
    return own.any_reduction
  end
  error(("the sweep cannot draw arguments for %s(%s): give it a rule in op_table/rules.lua"):format(op.name, types), 0)
end
