-- The option `large`: a few cases with more than 2^24 elements, where a count kept in a float stops being exact, and
-- with offsets past 2^31 and 2^32, where one kept in 32 bits wraps.
local Plan = require "vernier.check.plan"
local Trial = require "vernier.check.trial"
local arguments = require "vernier.arguments"
local data = require "vernier.cases.data"
local layout = require "vernier.kernel.layout"
local recipes = require "vernier.check.recipes"
local sizes = require "vernier.check.sizes"

local MANY = 1 << 24
local MOST_ELEMENTS, MOST_PRODUCT = 1.1 * MANY, 8 * MANY
local TIMEOUT_FACTOR = 10
local OFFSETS = { 2 ^ 31, 2 ^ 32 }
-- The sides of arrays with a wide stride: a few lines, and enough for a block and a tail.
local SIDES_BESIDE_STRIDES = { 5, 9, 35 }
-- Cases of this pass have numbers of their own, and so values of their own.
local FIRST_NUMBER = 1 << 40

---The largest value stands at an odd offset past 2^24, which no float holds: last, or in the last whole vectors.
local LONG_CASES = { { past = 2, before_end = 1 }, { past = 259, before_end = 130 } }

---@param before_end integer
---@return fun(info: vernier.DtypeInfo, shape: integer[]): vernier.Filling
local function peak(before_end)
  return function(info, shape)
    local size = data.size(shape)
    return recipes.peak(info, size, math.max(0, size - before_end))
  end
end

---@param contract vernier.Contract
---@param list vernier.Hints[] gains those with many elements
local function add_long(contract, list)
  local function add(wanted, before_end)
    local hints = { sizes = wanted, fill = peak(before_end) }
    local plan = Plan.new(contract, FIRST_NUMBER + #list, hints)
    if not plan then return end
    local elements, product = sizes.measure(contract, plan.sizes)
    if math.max(elements, product) > MANY and elements <= MOST_ELEMENTS and product <= MOST_PRODUCT then
      list[#list + 1] = hints
    end
  end
  for i, size in ipairs(contract.sizes) do
    local step = contract.ranges[size.name].multiple_of
    for _, long in ipairs(LONG_CASES) do
      add({ [size.name] = MANY + long.past + step - 1 }, long.before_end)
    end
    local other = contract.sizes[i + 1]
    if other then add({ [size.name] = (1 << 12) + 3, [other.name] = (1 << 12) + 1 }, 1) end
  end
end

---@param contract vernier.Contract
---@param drawn vernier.Sizes
---@return number elements in the longest span of an array
local function longest_span(contract, drawn)
  local longest = 0
  for _, array in ipairs(contract.signature.arrays) do
    longest = math.max(longest, layout.span(array, drawn))
  end
  return longest
end

---@param contract vernier.Contract
---@param list vernier.Hints[] gains one in which this stride takes the last part of an array past `offset`
---@param name string
---@param side integer
---@param offset number
local function add_wide(contract, list, name, side, offset)
  local wanted, range = {}, contract.ranges[name]
  for _, size in ipairs(contract.sizes) do
    wanted[size.name] = side
  end
  local stride = math.min(range.high, math.ceil(offset / (side // 2)) + 1)
  wanted[name] = stride
  local hints = { sizes = wanted }
  local plan = Plan.new(contract, FIRST_NUMBER + #list, hints)
  if plan and longest_span(contract, plan.sizes) > offset then list[#list + 1] = hints end
end

---@param search vernier.CheckSearch
return function(search)
  local contract, list = search.contract, {}
  if not contract.large then return end
  for _, stride in ipairs(contract.signature.strides) do
    for _, offset in ipairs(OFFSETS) do
      for _, side in ipairs(SIDES_BESIDE_STRIDES) do
        add_wide(contract, list, stride.name, side, offset)
      end
    end
  end
  add_long(contract, list)
  if not list[1] then
    arguments.raise("value", "large has no effect: no size can pass 2^24, and no stride can give an offset past 2^31")
  end
  local roomy = setmetatable({ timeout = contract.timeout * TIMEOUT_FACTOR }, { __index = contract })
  search:run {
    first = FIRST_NUMBER, last = FIRST_NUMBER + #list - 1, runs = { Trial.FIRST_RUN }, contract = roomy,
    trial = function(number)
      collectgarbage() -- the case before may hold hundreds of megabytes
      return Trial.draw(roomy, number, list[1 + number - FIRST_NUMBER])
    end,
    visit = function(_, outcome) return outcome.largest and outcome.largest > MANY and search.has_fault end,
  }
end
