-- Proposes the sizes of a case. Most cases are small. The few large ones take turns at each way of being large, so
-- that none is left to chance.
local aim = require "vernier.cases.aim"
local odds = require "vernier.check.odds"
local ranges = require "vernier.check.ranges"

local below, between, once_in, one_of, fit = odds.below, odds.between, odds.once_in, odds.one_of, ranges.fit_size
local sizes = {}

---@class vernier.Tier
---@field elements? integer the most in an operand; by default the contract's reach
---@field product number the most for the product of all sizes, which is a matrix product's work
---@field is_rare? boolean its cases are too few to leave their shapes and values to chance

---@type table<string, vernier.Tier>
sizes.TIERS = {
  small = { elements = 600, product = 2e4 },
  medium = { elements = 5200, product = 4e5 },
  large = { elements = 34000, product = 2.4e6, is_rare = true },
  largest = { product = 1.8e7, is_rare = true },
}
local SMALL, LARGEST = sizes.TIERS.small, sizes.TIERS.largest

-- The other sides of a case with a long one. The largest cases take them in order.
local SHORT_SIDES = { 1, 2, 1, 35, 1, 11, 4, 67, 3, 19, 7 }
-- So many cases of each tier have their full size, however costly the reference is.
local ALWAYS_IN_FULL = 12
-- The largest cases take most of a check's time. After so many rounds of their styles, only one round in a few is full.
local FULL_ROUNDS, LATER_PERIOD = 4, 3
-- Every length up to this comes in turn, on each size: two vectors of 32 bytes, and a tail.
local EVERY_LENGTH_UP_TO = 72
-- Such a size as the count of indices into a long table is at most this.
local MOST_BESIDE_LONG = 40

local BLOCKS = odds.lots { power_of_two = 8, tile = 4, power_of_ten = 2, none = 5, cap = 1 }
local PAST_EDGE = { 1, 1, 0, 0, -1, "tail" }
local LONGEST_TAIL, TILES = 16, { 4, 8, 16, 32, 64, 128, 256 }
local LIKENESSES = odds.lots { equal = 1, whole_tiles = 1, unrelated = 2 }
local SMALL_STYLES = { "tiny", "every length", "short", "spread" }
local SMALL_MOST = { tiny = 3, ["every length"] = 5, short = 18 }
local ZERO_ONCE_IN, EQUAL_ONCE_IN, ZERO_PERIOD, MOST_SMALL_POWER = 5, 8, 8, 8

---What the sizes cost: the elements of the largest operand or temporary, and their own product.
---@param contract vernier.Contract
---@param drawn vernier.Sizes
---@return number elements
---@return number product
function sizes.measure(contract, drawn)
  local largest, product, hidden, is_squared = 0, 1.0, 1.0, contract.costs.is_squared
  local arrays, all = contract.signature.arrays, contract.sizes
  for i = 1, #arrays do -- with few calls, since fitting sizes to a tier comes here many times a case
    local count, sides = 1.0, arrays[i].sides
    for axis = 1, #sides do
      local length = drawn[sides[axis].name] or sides[axis].value(drawn)
      if length and length > 1 then count = count * length end
    end
    if count > largest then largest = count end
  end
  for i = 1, #all do
    local name = all[i].name
    local length = drawn[name] > 1 and drawn[name] or 1
    product, hidden = product * length, hidden * (is_squared[name] and length * length or length)
  end
  return math.max(largest, next(is_squared) and hidden / 2 or 0), product
end

---One proposal in the making.
---@class vernier.SizeDraft
---@field source vernier.Source
---@field ranges table<string, vernier.SizeRange>
---@field names string[]
---@field drawn vernier.Sizes
---@field fits fun(): boolean whether `drawn` is within the tier's limits

---@param draft vernier.SizeDraft
---@param name string
---@param size integer
local function set(draft, name, size)
  draft.drawn[name] = fit(draft.ranges[name], size)
end

---The most that some sizes can be, all at once, while the others stay as they are.
---@param draft vernier.SizeDraft
---@param names string[]
---@return integer
local function room_for(draft, names)
  local drawn, before, low, high = draft.drawn, {}, 1, draft.ranges[names[1]].reach
  for i, name in ipairs(names) do
    before[i] = drawn[name]
  end
  while low < high do
    local middle = (low + high + 1) // 2
    for _, name in ipairs(names) do
      drawn[name] = math.max(draft.ranges[name].low, math.min(draft.ranges[name].reach, middle))
    end
    if draft.fits() then low = middle else high = middle - 1 end
  end
  for i, name in ipairs(names) do
    drawn[name] = before[i]
  end
  return low
end

---A size up to `cap`, often at or beside the edge of a block.
---@param source vernier.Source
---@param cap integer
---@param is_full boolean keep to the upper half
---@return integer
local function near_edge(source, cap, is_full)
  local floor = cap // (is_full and 2 or one_of(source, { 2, 4, 8 }))
  local size, kind = between(source, floor + 1, cap), one_of(source, BLOCKS)
  if kind == "none" or kind == "cap" then return kind == "cap" and cap or size end
  local block = kind == "power_of_two" and odds.power_below(size) or kind == "tile" and one_of(source, TILES)
    or math.tointeger(10 ^ math.floor(math.log(size, 10)))
  local past = one_of(source, PAST_EDGE)
  local edge = size - size % block + (past == "tail" and between(source, 0, LONGEST_TAIL) or past)
  if is_full and edge <= floor then edge = edge + 2 end
  return edge >= 1 and edge <= cap and edge or size
end

---Fast paths are for square shapes, and for sides that are all whole tiles. Sizes only get smaller here.
---@param draft vernier.SizeDraft
---@param names string[]
local function make_alike(draft, names)
  local likeness, least = one_of(draft.source, LIKENESSES), math.maxinteger
  for _, name in ipairs(names) do
    least = math.min(least, draft.drawn[name])
  end
  local tile = math.max(1, odds.power_below(math.max(1, least)) // one_of(draft.source, { 1, 1, 2 }))
  for _, name in ipairs(likeness == "unrelated" and {} or names) do
    local size = draft.drawn[name]
    set(draft, name, likeness == "equal" and least or size - size % tile)
  end
end

---Makes some sizes as long as the tier allows, and the others short.
---@param draft vernier.SizeDraft
---@param style integer up to the number of sizes: that one is long; one more: all are; two more: two are
---@param round? integer of the largest tier, where a single long size takes nearly all the room
local function spread(draft, style, round)
  local source, names, long, rest = draft.source, draft.names, {}, {}
  local is_one, is_all = style <= #names, style == #names + 1
  local short = SHORT_SIDES[1 + (round or below(source, #SHORT_SIDES)) % #SHORT_SIDES]
  for _, i in ipairs(aim.shuffle(source, #names)) do
    set(draft, names[i], short - below(source, math.min(round and 2 or 8, (short + 1) // 2)))
    table.insert((style == i or is_all or not is_one and #long < 2) and long or rest, names[i])
  end
  for _, name in ipairs(draft.fits() and {} or names) do
    set(draft, name, 1)
  end
  for k, name in ipairs(long) do
    local cap = room_for(draft, { table.unpack(long, k) })
    if not is_one and not is_all and long[k + 1] then cap = math.max(1, cap // one_of(source, { 1, 2, 4, 8, 16 })) end
    local size = near_edge(source, cap, round ~= nil or is_all)
    if round and is_one then size = round < 2 and cap or math.max(size, between(source, cap - cap // 4, cap)) end
    set(draft, name, size)
  end
  if long[2] and not (round and round % 2 == 0) then make_alike(draft, long) end
  for _, name in ipairs(round and rest or {}) do
    local cap = math.min(MOST_BESIDE_LONG, room_for(draft, { name }))
    if cap > 4 * (draft.drawn[name] + 1) then set(draft, name, near_edge(source, cap, true)) end
  end
end

---@param draft vernier.SizeDraft
---@param turn integer from 0
local function small(draft, turn)
  local source, count, lengths = draft.source, #draft.names, {}
  local style, step = SMALL_STYLES[1 + turn % #SMALL_STYLES], turn // #SMALL_STYLES
  if style == "spread" then return spread(draft, between(source, 1, count + 2)) end
  for i = 1, count do
    lengths[i] = style == "tiny" and once_in(source, ZERO_ONCE_IN) and 0 or between(source, 1, SMALL_MOST[style])
  end
  if style == "tiny" and step % ZERO_PERIOD == 1 then lengths[1 + step // ZERO_PERIOD % count] = 0 end
  if style == "every length" then lengths[1 + step % count] = 1 + step // count % EVERY_LENGTH_UP_TO end
  if once_in(source, EQUAL_ONCE_IN) then lengths[between(source, 1, count)] = one_of(source, lengths) end
  for i, name in ipairs(draft.names) do -- a range that starts high or goes in steps has its own small sizes
    local range = draft.ranges[name]
    local size = range.power_of_two and 1 << lengths[i] % (MOST_SMALL_POWER + 1) or lengths[i] * range.multiple_of
    set(draft, name, range.bands and aim.integer(source, range)
      or size + (range.low > 1 and once_in(source, 2) and range.low or 0))
  end
  if not draft.fits() then spread(draft, between(source, 1, count + 2)) end
end

---The number of ways in which a tier's cases are large.
---@param contract vernier.Contract
---@param tier vernier.Tier
---@return integer
function sizes.styles(contract, tier)
  local count = #contract.sizes
  return count <= 1 and 1 or count == 2 and tier == LARGEST and 3 or count + 2
end

---Gives the test of whether sizes are within a tier's limits.
---@param contract vernier.Contract
---@param tier vernier.Tier
---@param turn integer how many cases of this tier came before
---@param drawn vernier.Sizes
---@return fun(): boolean
function sizes.limit(contract, tier, turn, drawn)
  local period, most, most_product = contract.costs.full_size_period, tier.elements or contract.reach, tier.product
  local styles = sizes.styles(contract, tier)
  if tier == LARGEST and turn >= FULL_ROUNDS * styles then period = math.max(period, LATER_PERIOD) end
  if tier ~= SMALL and turn >= ALWAYS_IN_FULL and turn // styles % period > 0 then
    most, most_product = most // (2 * period), most_product / (2 * period)
  end
  return function()
    local elements, product = sizes.measure(contract, drawn)
    return elements <= most and product <= math.max(most_product, most)
  end
end

---@param contract vernier.Contract
---@param source vernier.Source
---@param tier vernier.Tier
---@param turn integer how many cases of this tier came before
---@param drawn vernier.Sizes gains every size but the strides
function sizes.propose(contract, source, tier, turn, drawn)
  local names = {}
  for i, size in ipairs(contract.sizes) do
    names[i] = size.name
  end
  if not names[1] then return end
  local draft = {
    source = source, ranges = contract.ranges, names = names, drawn = drawn,
    fits = sizes.limit(contract, tier, turn, drawn),
  }
  if tier == SMALL then return small(draft, turn) end
  local styles = sizes.styles(contract, tier)
  spread(draft, 1 + turn % styles, tier == LARGEST and turn // styles or nil)
end

local EDITS = odds.lots { swap = 2, copy = 1, step = 2, scale = 1, round = 2 }
local MULTIPLES = { 2, 3, 4, 8, 16, 32, 64 }

---Changes one size a little, or swaps it with another.
---@param contract vernier.Contract
---@param source vernier.Source
---@param name string
---@param drawn vernier.Sizes
function sizes.nudge(contract, source, name, drawn)
  local range, other, size = contract.ranges[name], one_of(source, contract.sizes).name, drawn[name]
  local edit = one_of(source, EDITS)
  if edit == "swap" or edit == "copy" then
    drawn[name] = fit(range, drawn[other])
    if edit == "swap" then drawn[other] = fit(contract.ranges[other], size) end
  elseif edit == "round" then
    local multiple = one_of(source, MULTIPLES)
    drawn[name] = fit(range, math.max(multiple, size - size % multiple))
  else
    local step = size + range.multiple_of * one_of(source, { -2, -1, 1, 2 })
    drawn[name] = fit(range, math.max(1, edit == "step" and step or one_of(source, { size // 2, size * 2 })))
  end
end

return sizes
