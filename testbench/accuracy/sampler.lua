-- Draws inputs, as ordinals. They are made with vernier's own ops, whose faults could only make the samples worse.
local landmarks = require "vernier.accuracy.landmarks"
local vn = require "vernier"

---@class vernier.Sampler
---@field op string
---@field format vernier.AccuracyFormat
---@field spans vernier.AccuracySpan[] one for each operand
---@field rng vernier.Random
local Sampler = {}
Sampler.__index = Sampler

---Gives that many ordinals for each operand.
---@alias vernier.Stratum fun(count: integer): vernier.Tensor, vernier.Tensor?

---@param op string
---@param format vernier.AccuracyFormat
---@param spans vernier.AccuracySpan[]
---@param seed integer
---@return vernier.Sampler
function Sampler.new(op, format, spans, seed)
  return setmetatable({ op = op, format = format, spans = spans, rng = vn.random(seed) }, Sampler)
end

---@param count integer
---@param low integer
---@param high integer
---@return vernier.Tensor
function Sampler:integers(count, low, high)
  return self.rng:integers({ count }, { low = low, high = high })
end

---@param count integer
---@param low number
---@param high number
---@return vernier.Tensor float64
function Sampler:uniform(count, low, high)
  return self.rng:uniform({ count }, { low = low, high = high })
end

---@param ordinals vernier.Tensor
---@return vernier.Tensor each with either sign
function Sampler:either_sign(ordinals)
  return ordinals ~ self:integers(#ordinals, -1, 0)
end

---Every binade alike.
---@param count integer
---@param operand integer
---@return vernier.Tensor
function Sampler:anywhere(count, operand)
  local span, infinity = self.spans[operand], self.format.infinity
  return self:integers(count, math.max(span.low, ~infinity), math.min(span.high, infinity))
end

---Every binade alike, between two magnitudes.
---@param count integer
---@param low number
---@param high number
---@return vernier.Tensor
function Sampler:between(count, low, high)
  return self:either_sign(self:integers(count, self.format:ordinal(low), self.format:ordinal(high)))
end

---@param count integer
---@param ordinals vernier.Tensor
---@return vernier.Tensor
function Sampler:pick(count, ordinals)
  return ordinals:take(self:integers(count, 1, #ordinals))
end

---Moves each by up to 2^bits values, and by every scale below that as often.
---@param ordinals vernier.Tensor
---@param bits integer
---@return vernier.Tensor
function Sampler:near(ordinals, bits)
  local count = #ordinals
  return ordinals + (self:integers(count, -(1 << bits), 1 << bits) >> self:integers(count, 0, bits))
end

---@param ordinals vernier.Tensor
---@return vernier.Tensor float64
function Sampler:wide(ordinals)
  return self.format:values(ordinals):astype "float64"
end

---The elements of one operand. What lies outside its span is drawn again, from anywhere inside.
---@param ordinals vernier.Tensor
---@param operand integer
---@return vernier.Tensor
function Sampler:elements(ordinals, operand)
  local span = self.spans[operand]
  local is_inside = ordinals:ge(span.low) & ordinals:le(span.high)
  if not vn.all(is_inside) then ordinals = vn.where(is_inside, ordinals, self:anywhere(#ordinals, operand)) end
  return self.format:values(ordinals)
end

---Evenly spaced in value, over as much of an operand's span as lies within `reach` of 0, or else over all of it.
---@param count integer
---@param operand integer
---@param reach number
---@return vernier.Tensor
function Sampler:evenly(count, operand, reach)
  local low, high = self.format:finite_ends(self.spans[operand])
  if low < reach and high > -reach then low, high = math.max(low, -reach), math.min(high, reach) end
  local share = self:uniform(count, 0, 1)
  return self.format:ordinals(low * (1 - share) + high * share)
end

---@return vernier.Tensor[] inputs that a unary op always gets
---@return vernier.Stratum[] strata that share the samples equally
function Sampler:unary()
  local format, precision = self.format, self.format.precision
  local thresholds = format:ordinals(landmarks.thresholds(self.op, format))
  local seams, angles = format:ordinals(landmarks.seams(format)), format:ordinals(landmarks.angles(self.op, format))
  local marks = vn.concat { format:ordinals(landmarks.specials(format)), thresholds, seams, angles }
  local function anywhere(count) return self:anywhere(count, 1) end
  return { vn.concat { marks - 1, marks, marks + 1 } }, {
    anywhere,
    anywhere,
    function(count) return self:between(count, 2.0 ^ -precision, 2.0 ^ precision) end,
    function(count) return self:between(count, 1 / 16, 16) end,
    function(count) return self:evenly(count, 1, 4) end,
    function(count) return self:evenly(count, 1, 32) end,
    function(count) return self:evenly(count, 1, 1.1 * format.max_exponent) end,
    function(count) return self:either_sign(self:near(vn.zeros({ count }, "int64"), precision)) end,
    function(count) return self:near(self:pick(count, vn.concat { seams, angles }), precision - 2) end,
    function(count) return self:near(self:pick(count, #thresholds > 0 and thresholds or seams), precision) end,
  }
end

---For a first operand, the second one with which an op gives a result. An op may lack this.
---@type table<string, fun(x: vernier.Tensor, result: vernier.Tensor): vernier.Tensor>
local SOLVED = {
  add = function(x, result) return result - x end,
  subtract = function(x, result) return x - result end,
  multiply = function(x, result) return result / x end,
  divide = function(x, result) return x / result end,
  floor_divide = function(x, result) return x / result end,
  remainder = function(x, result) return x / result:round() end,
  pow = function(x, result) return result:abs():log2() / x:abs():log2() end,
  hypot = function(x, result) return result * (1 - (x / result):square()):abs():sqrt() end,
  atan2 = function(x, result) return x / result:tan() end,
  logaddexp = function(x, result) return result + (-(x - result):expm1()):abs():log() end,
}

---@return vernier.Tensor[] inputs that a binary op always gets
---@return vernier.Stratum[] strata that share the samples equally
function Sampler:binary()
  local format, precision = self.format, self.format.precision
  local specials = format:ordinals(landmarks.specials(format))
  local edges = format:ordinals { 0, 2.0 ^ format.least_exponent, format.tiny, 1, format.max }
  local function anywhere(count) return self:anywhere(count, 1) end
  local function moderate(count) return self:between(count, 1 / 64, 64) end
  local function at_edge(count) return self:either_sign(self:near(self:pick(count, edges), precision)) end
  local function whole(count) return format:ordinals(self:wide(self:between(count, 1, 2.0 ^ 14)):round()) end
  local function short(count) -- with few bits set, so that sums and products tie
    return self:between(count, 2.0 ^ -precision, 2) & -1 << self:integers(count, 0, precision)
  end
  local function crossed(first, second)
    return function(count) return first(count), second(count) end
  end
  local function aimed(first, result)
    return function(count)
      local x = first(count)
      if not SOLVED[self.op] then return x, result(count) end
      return x, self:near(format:ordinals(SOLVED[self.op](self:wide(x), self:wide(result(count)))), 2)
    end
  end
  local function beside(first)
    return function(count)
      local x = first(count)
      return x, self:either_sign(self:near(x, precision + 4))
    end
  end
  local square = specials:broadcast_to { #specials, #specials }
  return { square:reshape { -1 }, square:transpose():reshape { -1 } }, {
    function(count) return self:anywhere(count, 1), self:anywhere(count, 2) end,
    function(count) return self:evenly(count, 1, 32), self:evenly(count, 2, 32) end,
    crossed(moderate, moderate), crossed(moderate, whole), crossed(moderate, short), crossed(at_edge, at_edge),
    crossed(at_edge, moderate), crossed(anywhere, function(count) return self:pick(count, specials) end),
    crossed(function(count) return self:pick(count, specials) end, anywhere),
    beside(anywhere), beside(moderate),
    aimed(anywhere, at_edge), aimed(moderate, at_edge), aimed(at_edge, at_edge), aimed(at_edge, anywhere),
    aimed(moderate, anywhere), aimed(moderate, whole),
  }
end

---Inputs near the worst that a survey has seen.
---@param points vernier.AccuracyPoint[]
---@return vernier.Stratum
function Sampler:around(points)
  local operands = {}
  for operand = 1, #self.spans do
    local values = {}
    for i, point in ipairs(points) do
      values[i] = point.input[operand]
    end
    operands[operand] = self.format:ordinals(values)
  end
  return function(count)
    local picks, bits = self:integers(count, 1, #points), self.format.precision - 3
    return self:near(operands[1]:take(picks), bits), operands[2] and self:near(operands[2]:take(picks), bits)
  end
end

return Sampler
