-- Inputs near which implementations tend to go wrong.
local oracle = require "vernier.oracle"

local landmarks = {}

local SIGNED_UP_TO = 64 -- further out, a periodic function changes sign between any two values
local PERIODIC = { sin = true, cos = true, tan = true }

---@param list number[]
---@param value number added with either sign
local function add_both(list, value)
  list[#list + 1] = value
  list[#list + 1] = -value
end

---The values that every op is given, whatever else is drawn.
---@param format vernier.AccuracyFormat
---@return number[]
function landmarks.specials(format)
  local list, least, eps = {}, 2.0 ^ format.least_exponent, 2.0 ^ (1 - format.precision)
  for _, value in ipairs {
    0.0, least, format.tiny - least, format.tiny, eps, 0.5, 1 - eps / 2, 1, 1 + eps, 1.5, 2, 3, 10,
    1 / eps + 1, 2 / eps, format.max ^ 0.5, format.max / 2, format.max, math.huge, 0 / 0,
  } do
    add_both(list, value + 0.0)
  end
  return list
end

---Where formulas change branch: the ends of binades, whole numbers, and multiples of the usual reduction steps.
---@param format vernier.AccuracyFormat
---@return number[]
function landmarks.seams(format)
  local list = {}
  for exponent = format.least_exponent, format.max_exponent - 1 do
    add_both(list, 2.0 ^ exponent)
  end
  for k = 1, 256 do
    add_both(list, k / 4)
    add_both(list, k * math.pi / 4)
    add_both(list, k * math.log(2) / 2)
  end
  for exponent = -32, 32 do
    add_both(list, 2 ^ (exponent + 0.5))
  end
  return list
end

---The hardest argument reductions, which only a periodic op has.
---@param op string
---@param format vernier.AccuracyFormat
---@return number[]
function landmarks.angles(op, format)
  local list = {}
  for _, value in ipairs(PERIODIC[op] and oracle.hard_angles(format.dtype) or {}) do
    add_both(list, value)
    add_both(list, value / 2)
  end
  return list
end

---@param op string
---@param format vernier.AccuracyFormat
---@param x number
---@return string
local function class_at(op, format, x)
  local y = oracle.rounded(op, format.dtype, x)
  if y ~= y then return "nan" end
  if PERIODIC[op] and math.abs(x) > SIGNED_UP_TO then return "far" end
  local size = math.abs(y)
  local class = size == 0 and "zero" or size < format.tiny and "subnormal" or size == math.huge and "infinite"
    or size == 1 and "one" or size == 2 and "two" or y == x and "same" or "normal"
  return y < 0 and "-" .. class or class
end

---Every input of a unary op at which the true value changes class: thresholds of overflow and underflow, ends of
---the domain, zeros, poles, and where it levels off. They are found by bisection, between points of a grid.
---@param op string
---@param format vernier.AccuracyFormat
---@return number[]
function landmarks.thresholds(op, format)
  local grid, found = {}, {}
  for k = 0, 128 do
    add_both(grid, k / 4)
  end
  for _, value in ipairs { 2.0 ^ format.least_exponent, format.tiny, SIGNED_UP_TO, format.max, math.huge } do
    add_both(grid, value)
  end
  local ordinals = format:ordinals(grid):totable()
  table.sort(ordinals)
  local function class_of(ordinal) return class_at(op, format, format:value(ordinal)) end
  local function bisect(low, low_class, high, high_class)
    if low_class == high_class then return end
    if high - low == 1 then
      found[#found + 1] = format:value(high)
      return
    end
    local middle = low + (high - low) // 2
    local class = class_of(middle)
    bisect(low, low_class, middle, class)
    bisect(middle, class, high, high_class)
  end
  for i = 2, #ordinals do
    bisect(ordinals[i - 1], class_of(ordinals[i - 1]), ordinals[i], class_of(ordinals[i]))
  end
  return found
end

return landmarks
