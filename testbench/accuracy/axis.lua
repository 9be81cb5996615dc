-- The axis along which a survey keeps its worst errors, and the plot shows them.
local oracle = require "vernier.oracle"
local svg = require "vernier.support.svg"

local axis = {}

---@class vernier.AccuracyAxis: vernier.svg.Scale
---@field edges number[] between its columns
---@field is_linear boolean

local BINADES = 4 -- how far from 1 a magnitude is, in binades, before the axis starts to squeeze it
local TICK_GAP = 0.055

---@param x number
---@return number
local function asinh(x)
  return (x < 0 and -1 or 1) * math.log(math.abs(x) + math.sqrt(x * x + 1))
end

---A place for every value, and its inverse. It is logarithmic near 1 and -1, and doubly so far from them.
---@param format vernier.AccuracyFormat
---@return fun(x: number): number
---@return fun(place: number): number
local function squeezed(format)
  local start = asinh((format.least_exponent - 1) / BINADES)
  return function(x)
    if x == 0 then return 0 end
    return (x < 0 and -1 or 1) * (asinh(math.log(math.min(math.abs(x), format.max), 2) / BINADES) - start)
  end, function(place)
    local t = math.abs(place) + start
    return (place < 0 and -1 or 1) * 2 ^ (BINADES * (math.exp(t) - math.exp(-t)) / 2)
  end
end

---@param share fun(x: number): number
---@param low number
---@param high number
---@return vernier.svg.Tick[]
local function squeezed_ticks(share, low, high)
  local ticks = {}
  local function offer(value, label)
    if value < low or value > high or value ~= 0 and math.abs(share(value) - share(0)) < 1e-3 then return end
    for _, tick in ipairs(ticks) do
      if math.abs(tick.at - share(value)) < TICK_GAP then return end
    end
    ticks[#ticks + 1] = { at = share(value), label = label, line = true }
  end
  offer(0, "0")
  for _, decade in ipairs { 0, 1, 2, 3, 4, 6, 10, 20, 30, 50, 100, 200, 300 } do
    for _, exponent in ipairs { decade, -decade } do
      offer(10.0 ^ exponent, svg.power(exponent))
      offer(-10.0 ^ exponent, "-" .. svg.power(exponent))
    end
  end
  offer(low, ("%.3g"):format(low))
  offer(high, ("%.3g"):format(high))
  return ticks
end

---@param format vernier.AccuracyFormat
---@param span vernier.AccuracySpan
---@return vernier.AccuracyAxis
function axis.of(format, span)
  local low, high = format:finite_ends(span)
  local near, far = math.min(math.abs(low), math.abs(high)), math.max(math.abs(low), math.abs(high))
  local is_linear = low <= 0 and high >= 0 and far <= 1e4 or (low > 0 or high < 0) and far / near <= 100
  local scale, value_at
  if is_linear then
    scale = svg.linear(low, high)
    value_at = function(share) return low + share * (high - low) end
  else
    local place, value = squeezed(format)
    local first, width = place(low), place(high) - place(low)
    local function share(x) return (place(x) - first) / width end
    scale = { share = share, ticks = squeezed_ticks(share, low, high) }
    value_at = function(at) return value(first + at * width) end
  end
  local edges = {}
  for i = 1, oracle.COLUMNS - 1 do
    edges[i] = value_at(i / oracle.COLUMNS)
  end
  return { share = scale.share, ticks = scale.ticks, edges = edges, is_linear = is_linear }
end

return axis
