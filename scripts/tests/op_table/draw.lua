-- What a rule draws its arguments with: the sweep's generator `g`, bound to one dtype and one device.
local suite = require "suite"

local Draw = {}
Draw.__index = Draw

-- Values for gradients. Between them they reach into the domain of every function.
local SMOOTH_VALUES = { "uniform", "normal", { 1.25, 3 } }

function Draw:limits(options)
  local most = math.min(self.size * (options.scale or 1), options.max_size or math.huge)
  return { rank = options.rank or { 0, 5 }, side = { self.smooth and 1 or 0, most }, max_size = most }
end

---`options` may give the `rank` range, and a `scale` for the limit on the size.
function Draw:shape(options)
  return self.g:shape(self:limits(options or {}))
end

---A list of `count` integers. For gradients none is 0, if it may be more.
function Draw:sides(count, least, most)
  local sides = {}
  for i = 1, count do
    sides[i] = self.g:integer(self.smooth and math.max(least, math.min(most, 1)) or least, most)
  end
  return sides
end

---Indices from 1 to `side`.
function Draw:indices(shape, side)
  return self.g:tensor(shape, "int64", { values = { 1, side }, device = self.device })
end

function Draw:broadcast_shapes(count, max_size)
  return { self.g:broadcast_shapes(count, self:limits { max_size = max_size }) }
end

function Draw:tensor(shape, dtype)
  dtype = dtype or self.dtype
  local values = self.smooth and suite.is_floating(dtype) and self.g:choice(SMOOTH_VALUES) or nil
  return self.g:tensor(shape, dtype, { device = self.device, values = values })
end

---Mostly the case's own dtype, and sometimes one to promote with.
function Draw:other_dtype()
  if self.g:boolean(0.8) then return self.dtype end
  return self.g:choice(self.smooth and { "float64", "complex128" } or suite.ALL)
end

---Operands that broadcast together. One after the first may have another dtype, or be a Lua scalar.
function Draw:operands(count)
  local operands = {}
  for i, shape in ipairs(self:broadcast_shapes(count)) do
    if i > 1 and self.g:boolean(0.1) then
      operands[i] = self:tensor({}):item()
    else
      operands[i] = self:tensor(shape, i > 1 and self:other_dtype() or nil)
    end
  end
  if count == 2 and self.g:boolean() then return { operands[2], operands[1] } end
  return operands
end

---An axis or an index up to `count`, from the front or from the back.
function Draw:position(count)
  local position = self.g:integer(1, count)
  return self.g:boolean() and position - count - 1 or position
end

---One axis, or a list of different ones.
function Draw:axes(rank)
  if rank > 0 and self.g:boolean() then return self:position(rank) end
  return self.g:axes(rank, { negative = true })
end

---The value, or sometimes nil, for an optional argument.
function Draw:maybe(value)
  if self.g:boolean(0.75) then return value end
  return nil
end

---The case's dtype, or sometimes nil where it is the default anyway.
function Draw:unless_default(default)
  if self.dtype ~= default then return self.dtype end
  return self:maybe(default)
end

---`plan` has the dtype, the device, `sizes` (pairs of a weight and the most elements), and `smooth`
---for a gradient check.
return function(g, plan)
  local fields = { g = g, dtype = plan.dtype, device = plan.device, smooth = plan.smooth }
  fields.size = g:weighted(plan.sizes)
  return setmetatable(fields, Draw)
end
