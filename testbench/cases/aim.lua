-- Random draws aimed at edges. Records hold values, so these odds may change between releases.
local source = require "vernier.cases.source"

local aim = {}
local below, word = source.below, source.word

-- A style is picked by a roll below ROLLS: the first whose bound here is above the roll.
local ROLLS <const> = 16
-- Styles of an integer. The remaining rolls are uniform.
local AT_AN_END, NEAR_ZERO, BESIDE_A_POWER, BESIDE_AN_EARLIER, ANY_MAGNITUDE <const> = 2, 4, 7, 9, 12
-- Styles of a shape. With the remaining rolls each side is drawn as an integer is.
local TINY, SMALL, ONE_LONG_SIDE, ALL_LONG_SIDES <const> = 3, 7, 10, 13
-- How far above their least value the sides of those styles go.
local TINY_REACH, SMALL_REACH, SHORT_SIDE_REACH <const> = 2, 8, 3
-- Of the rolls for a long side, the first gives the longest, those up to POWER_ROLLS one beside a power of two.
local LONG_SIDE_ROLLS, POWER_ROLLS <const> = 8, 5
-- One shape in so many gets an empty side, and one of those in so many gets another.
local EMPTY_ODDS, NEXT_EMPTY_ODDS <const> = 12, 4
-- A range that is narrower than this has no edges worth aiming at.
local NARROW_RANGE <const> = 12
-- Up to this count, the bias of a remainder is too small to matter.
local UNBIASED_COUNT <const> = 1 << 48

---@param from vernier.Source
---@param low integer
---@param high integer
---@return integer
local function uniform(from, low, high)
  local count = high - low + 1
  if count > 0 and count < UNBIASED_COUNT then return low + below(from, count) end
  while true do
    local offset = word(from)
    if count > 0 then offset = (offset >> 1) % count end
    if count == 0 or math.ult(offset, count) then return low + offset end
  end
end

---@param low integer
---@param high integer
---@return integer bits that the larger end needs, at most 62
local function width(low, high)
  return math.min(62, math.floor(math.log(math.max(-(low + 0.0), high, 1), 2)) + 1)
end

---An integer or a side that this case drew before, because faults hide where two are equal.
---@param from vernier.Source
---@return integer?
local function earlier(from)
  local choice = from.choices[below(from, #from.choices + 1)]
  if choice and choice.kind == "shape" then return choice.value[below(from, #choice.value + 1)] end
  return choice and choice.kind == "integer" and choice.value or nil
end

---@param from vernier.Source
---@param low integer
---@param high integer
---@return integer
local function between(from, low, high)
  if math.ult(high - low, NARROW_RANGE) then return low + below(from, high - low + 1) end
  local roll, x = below(from, ROLLS), nil
  if roll < AT_AN_END then return roll == 0 and low + below(from, 3) // 2 or high - below(from, 3) // 2 end
  if roll < NEAR_ZERO then
    x = math.max(low, math.min(high, 0)) + below(from, 5) * below(from, 3)
  elseif roll < BESIDE_A_POWER then
    x = (1 << below(from, width(low, high) + 1)) + below(from, 3) - 1
  elseif roll < BESIDE_AN_EARLIER then
    x = earlier(from)
    x = x and x + (below(from, 5) - 2) // 2 + below(from, 5) // 4 -- the same, or one off
  elseif roll < ANY_MAGNITUDE then
    x = word(from) >> 63 - below(from, width(low, high))
  end
  if x and low < 0 and below(from, 2) == 0 then x = -x end
  if x and x >= low and x <= high then return x end
  return uniform(from, low, high)
end

---@param from vernier.Source
---@param items {weight: number}[] with a positive total
---@return integer index
function aim.weighted(from, items)
  local total = 0.0
  for _, item in ipairs(items) do
    total = total + item.weight
  end
  local point = (word(from) >> 11) * 2.0 ^ -53 * total
  for index, item in ipairs(items) do
    point = point - item.weight
    if point < 0 then return index end
  end
  return #items
end

---@param from vernier.Source
---@param allowed vernier.Domain
---@param cap? integer at least the domain's low end
---@return integer
function aim.integer(from, allowed, cap)
  local range = allowed ---@type table
  if allowed.bands then
    local open = {}
    for _, band in ipairs(allowed.bands) do
      if not cap or band.low <= cap then open[#open + 1] = band end
    end
    range = open[aim.weighted(from, open)]
  end
  return between(from, range.low, cap and math.min(cap, range.high) or range.high)
end

---The numbers 1 to count, shuffled.
---@param from vernier.Source
---@param count integer
---@return integer[]
function aim.shuffle(from, count)
  local items = {}
  for i = 1, count do
    local index = below(from, i) + 1
    items[i] = items[index]
    items[index] = i
  end
  return items
end

---A side in the upper part of a range, often beside a power of two.
---@param from vernier.Source
---@param low integer
---@param high integer
---@return integer
local function long_side(from, low, high)
  local roll = below(from, LONG_SIDE_ROLLS)
  if roll == 0 then return high end
  if roll < POWER_ROLLS then
    local side = (1 << math.max(0, width(0, high) - 1 - below(from, 2 * roll))) + below(from, 3) - 1
    if side >= low and side <= high then return side end
  end
  return uniform(from, math.max(low, high // 4), high)
end

---@param from vernier.Source
---@param style integer a roll, the same for all axes of a shape
---@param low integer at least 1
---@param cap integer what the size limit leaves
---@param even number the side if all axes that remain shared the limit equally
---@param is_first boolean
---@return integer
local function side_in_style(from, style, low, cap, even, is_first)
  if style < TINY then return uniform(from, low, math.min(cap, low + TINY_REACH)) end
  if style < SMALL then return uniform(from, low, math.min(cap, low + SMALL_REACH)) end
  if style < ONE_LONG_SIDE then
    if is_first then return long_side(from, low, math.max(low, cap // (1 + below(from, 4)))) end
    return uniform(from, low, math.min(cap, low + SHORT_SIDE_REACH))
  end
  if style < ALL_LONG_SIDES then return long_side(from, low, math.max(low, math.min(cap, math.floor(even)))) end
  return between(from, low, cap)
end

---@param from vernier.Source
---@param sides vernier.Domain[] one per axis
---@param max_size integer at least the product of their low ends, where 0 counts as 1
---@return integer[]
function aim.shape(from, sides, max_size)
  local rank, shape, reserved = #sides, {}, 1
  for axis = 1, rank do
    shape[axis], reserved = 0, reserved * math.max(1, sides[axis].low)
  end
  local style, left, rotation = below(from, ROLLS), rank, rank > 0 and below(from, rank) or 0
  for round = 1, 2 do -- axes with bands go first, so that the size limit does not bend their weights
    for step = 1, rank do
      local axis = (step + rotation) % rank + 1
      local allowed = sides[axis]
      if (allowed.bands ~= nil) == (round == 1) then
        local low = math.max(1, allowed.low)
        reserved = reserved // low
        local cap = math.min(allowed.high, max_size // reserved)
        shape[axis] = allowed.bands and aim.integer(from, allowed, cap)
          or cap > 0 and side_in_style(from, style, low, cap, max_size ^ (1 / left), left == rank) or 0
        max_size, left = max_size // math.max(1, shape[axis]), left - 1
      end
    end
  end
  local odds = EMPTY_ODDS
  while rank > 0 and below(from, odds) == 0 do
    local axis = below(from, rank) + 1
    if sides[axis].low == 0 and not sides[axis].bands then shape[axis] = 0 end
    odds = NEXT_EMPTY_ODDS
  end
  return shape
end

return aim
