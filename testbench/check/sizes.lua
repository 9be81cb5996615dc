-- Proposes the sizes of a case. Most cases are small. The few large ones take turns at each way of
-- being large, so that none is left to chance.
local aim = require "vernier.cases.aim"
local case = require "vernier.check.case"
local contract = require "vernier.check.contract"
local sides = require "vernier.kernel.sides"
local source = require "vernier.cases.source"

local below = source.below

---@class vernier.Tier
---@field period integer it has the cases whose number is `phase` modulo this
---@field phase integer
---@field elements? integer the most in an operand; by default the contract's reach
---@field product number the most for the product of all sizes, which is a matrix product's work
---@field is_full? boolean sizes use most of what is allowed

---@type vernier.Tier[]
local TIERS = {
  { period = 32, phase = 16, product = 1.8e7, is_full = true },
  { period = 16, phase = 8, elements = 34000, product = 2.4e6 },
  { period = 4, phase = 2, elements = 5200, product = 4e5 },
}
local SMALL = { elements = 600, product = 2e4 }
local SHORT_SIDES = { 1, 2, 1, 35, 1, 11, 4, 67, 3, 19, 7 } -- the largest cases take them in order
local ALWAYS_IN_FULL = 12 -- cases of each tier, however costly the reference

---What the sizes cost: the elements of the largest operand or temporary, and their own product.
---@param terms vernier.Contract
---@param costs vernier.Costs
---@param list integer[]
---@return number elements
---@return number product
local function measure(terms, costs, list)
  local sizes, largest, product = case.name_sizes(terms, list), 0, 1.0
  for _, array in ipairs(terms.signature.arrays) do
    local count = 1.0
    for _, side in ipairs(array.sides) do
      count = count * math.max(1, side.value(sizes) or 1)
    end
    largest = math.max(largest, count)
  end
  local hidden = 1.0
  for i, size in ipairs(list) do
    product = product * math.max(1, size)
    hidden = hidden * math.max(1, size) ^ (costs.is_squared[i] and 2 or 1)
  end
  return math.max(largest, costs.has_squares and hidden / 2 or 0), product
end

---The most that some sizes can be, all at once, while the others stay as they are.
---@param fits fun(list: integer[]): boolean
---@param list integer[]
---@param which integer[]
---@param ranges vernier.SizeRange[]
---@return integer
local function room_for(fits, list, which, ranges)
  local trial, low, high = { table.unpack(list) }, 1, ranges[which[1]].high
  while low < high do
    local middle = (low + high + 1) // 2
    for _, i in ipairs(which) do
      trial[i] = math.max(ranges[i].low, math.min(ranges[i].high, middle))
    end
    if fits(trial) then low = middle else high = middle - 1 end
  end
  return low
end

---A size up to `cap`, often at or beside the edge of a block.
---@param from vernier.Source
---@param cap integer
---@param is_full boolean? keep to the upper half
---@return integer
local function near_edge(from, cap, is_full)
  local floor = is_full and cap // 2 or cap // (2 << below(from, 3))
  local way, size = below(from, 10), floor + 1 + below(from, cap - floor)
  if way >= 7 then return way == 9 and below(from, 2) == 0 and cap or size end
  local block = way < 4 and 1 << math.floor(math.log(size, 2)) or way < 6 and 4 << below(from, 7)
    or math.tointeger(10 ^ math.floor(math.log(size, 10)))
  local edge = size - size % block + ({ 1, 1, 0, 0, -1, below(from, 17) })[1 + below(from, 6)]
  if is_full and edge <= floor then edge = edge + 2 end
  return edge >= 1 and edge <= cap and edge or size
end

---Fast paths are for square shapes, and for sides that are all whole tiles. Sizes only get smaller here.
---@param from vernier.Source
---@param ranges vernier.SizeRange[]
---@param list integer[]
---@param which integer[]
local function regularise(from, ranges, list, which)
  local way, least = below(from, 8), math.maxinteger
  for _, i in ipairs(which) do
    least = math.min(least, list[i])
  end
  local tile = math.max(1, 1 << math.floor(math.log(math.max(1, least), 2)) >> below(from, 3) // 2)
  for _, i in ipairs(which) do
    list[i] = contract.fit_size(ranges[i], way < 2 and least or way < 4 and list[i] - list[i] % tile or list[i])
  end
end

---@param from vernier.Source
---@param terms vernier.Contract
---@param fits fun(list: integer[]): boolean
---@param style integer up to the number of sizes: that one is long; one more: all are; two more: two are
---@param round? integer of the largest tier, where a single long size takes nearly all the room
---@return integer[]
local function spread(from, terms, fits, style, round)
  local ranges, list, long, rest = terms.ranges, {}, {}, {}
  local short = SHORT_SIDES[1 + (round or below(from, #SHORT_SIDES)) % #SHORT_SIDES]
  for _, i in ipairs(aim.shuffle(from, #ranges)) do
    list[i] = contract.fit_size(ranges[i], short - below(from, math.min(round and 2 or 8, (short + 1) // 2)))
    local is_long = style == i or style == #ranges + 1 or style > #ranges + 1 and #long < 2
    table.insert(is_long and long or rest, i)
  end
  if not fits(list) then
    for i, range in ipairs(ranges) do
      list[i] = contract.fit_size(range, 1)
    end
  end
  for k, i in ipairs(long) do
    local cap = room_for(fits, list, { table.unpack(long, k) }, ranges)
    if style > #ranges + 1 and long[k + 1] then cap = math.max(1, cap >> below(from, 5)) end
    local size = near_edge(from, cap, round ~= nil or style == #ranges + 1)
    if round and style <= #ranges then size = round < 2 and cap or math.max(size, cap - below(from, cap // 4 + 1)) end
    list[i] = contract.fit_size(ranges[i], size)
  end
  if long[2] and not (round and round % 2 == 0) then regularise(from, ranges, list, long) end
  for _, i in ipairs(round and rest or {}) do -- such as the count of indices into a long table
    local cap = math.min(40, room_for(fits, list, { i }, ranges))
    if cap > 4 * list[i] + 4 then list[i] = contract.fit_size(ranges[i], near_edge(from, cap, true)) end
  end
  return list
end

---Every length up to a few vectors comes in turn, on each size.
---@param from vernier.Source
---@param terms vernier.Contract
---@param fits fun(list: integer[]): boolean
---@param turn integer from 0
---@return integer[]
local function small(from, terms, fits, turn)
  local count, way = #terms.ranges, turn % 4
  if way == 3 then return spread(from, terms, fits, 1 + below(from, count + 2)) end
  local list = {}
  for i = 1, count do
    list[i] = 1 + below(from, way == 0 and 3 or way == 1 and 5 or 18)
    if way == 0 and below(from, 5) == 0 then list[i] = 0 end
  end
  local step = turn // 4
  if way == 0 and step % 8 == 1 then list[1 + step // 8 % count] = 0 end
  if way == 1 then list[1 + step % count] = 1 + step // count % 72 end
  if count > 1 and below(from, 8) == 0 then list[1 + below(from, count)] = list[1 + below(from, count)] end
  for i, range in ipairs(terms.ranges) do -- a range that starts high or goes in steps has its own small sizes
    local offset = range.low > 1 and below(from, 2) * range.low or 0
    local size = range.power_of_two and 1 << list[i] % 9 or list[i] * range.multiple_of
    list[i] = contract.fit_size(range, size + offset)
  end
  return list
end

---@param terms vernier.Contract
---@param list integer[]
---@return boolean
local function is_possible(terms, list)
  local sizes = case.name_sizes(terms, list)
  for _, array in ipairs(terms.signature.arrays) do
    if not sides.shape(array, sizes) then return false end
  end
  return true
end

---@param terms vernier.Contract
---@param costs vernier.Costs
---@param number integer of the case
---@return integer[] sizes in the signature's order
---@return integer? round how many cases of this tier and style came before, when they are too few for chance
---@return boolean? is_largest
return function(terms, costs, number)
  local count = #terms.ranges
  if count == 0 then return {} end
  if number % 16 == 7 then number = number - 1 - number // 16 % 2 end -- the same sizes again, with other values
  local from, tier = source.random(~terms.seed, number), nil
  for _, candidate in ipairs(TIERS) do
    if number % candidate.period == candidate.phase then tier = candidate end
  end
  local limits, turn = tier or SMALL, number // (tier and tier.period or 1)
  local styles = count == 1 and 1 or count == 2 and limits.is_full and 3 or count + 2
  local most = limits.elements or terms.reach
  if tier and turn >= ALWAYS_IN_FULL and turn // styles % costs.thrift > 0 then most = most // (2 * costs.thrift) end
  local function fits(list)
    local elements, product = measure(terms, costs, list)
    return elements <= most and product <= math.max(limits.product, most)
  end
  local list
  for _ = 1, 12 do
    list = tier and spread(from, terms, fits, 1 + turn % styles, tier.is_full and turn // styles or nil)
      or small(from, terms, fits, number - (number + 2) // 4 - (number + 8) // 16 - (number + 16) // 32)
    if not tier and not fits(list) then list = spread(from, terms, fits, 1 + below(from, count + 2)) end
    if is_possible(terms, list) then break end
  end
  return list, tier and tier.period > 4 and turn // styles or nil, limits.is_full
end
