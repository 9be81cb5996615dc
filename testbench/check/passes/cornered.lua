-- Small cases that put each corner in each input array, alone and beside each value that code tends to test for. A
-- deviation that takes two things at once, such as a NaN where alpha is 0, is then found on every seed, and so the
-- options that a report suggests hold on the next.
local PATTERNS = require("vernier.cases.values").PATTERNS
local Trial = require "vernier.check.trial"
local copy = require "vernier.cases.copy"
local corners = require "vernier.check.corners"
local dtypes = require "vernier.dtypes"
local ranges = require "vernier.check.ranges"
local tablex = require "pl.tablex"

local NAN, INFINITY = 0 / 0, math.huge
local PAIRED = { NAN, INFINITY, -INFINITY, -0.0 }
-- Cases of this pass have numbers of their own. With this step their sizes are short, and none is 0.
local FIRST_NUMBER, NUMBER_STEP = (1 << 43) + 2, 4
local ROUNDS, MOST_CASES, BLOCK = 3, 256, 128
-- A function that deviates in one corner is likely to do so in others, and gets so many times as many cases.
local MORE_IF_IT_DEVIATES = 4
-- Where the user limits the cases, this pass adds one for so many.
local ONE_IN = 4

---@param dtype vernier.Dtype
---@return number[]
local function corner_values(dtype)
  local limits = corners.limits(dtype)
  local tiny, huge = limits.tiny, 0.99 * dtypes.finfo(dtype).max
  return { 0.0, tiny / 4, 2 * tiny, -limits.low / 16, 16 * limits.high, huge, -huge / 2, table.unpack(PAIRED) }
end

---@param contract vernier.Contract
---@param input vernier.KernelArgument
---@param values number[]
---@return number[] values those that it may take
local function allowed_of(contract, input, values)
  local allowed = not input.is_index and type(contract.asked[input.name]) ~= "function" and contract:domain(input, {})
  if not allowed or allowed.low == allowed.high then return {} end
  return tablex.filter(values, function(x)
    return x ~= x and allowed.nan or x >= allowed.low and x <= allowed.high
      and (not allowed.alternatives or ranges.fit_value(allowed, x) == x)
  end)
end

---@param contract vernier.Contract
---@param input vernier.KernelArgument a parameter
---@return number[]
local function tested_values(contract, input)
  local values = allowed_of(contract, input, { 0, 1 })
  local listed = type(contract.asked[input.name]) == "table" and assert(contract:domain(input, {})).alternatives
  for _, one in ipairs(listed or {}) do
    if one.low == one.high and not tablex.find(values, one.low) then values[#values + 1] = one.low end
  end
  return values
end

local function up_to(x) return { pattern = PATTERNS.uniform, low = -math.abs(x), high = math.abs(x) } end
-- Differences of these are far smaller than they are, so tiny ones make subnormal steps.
local function just_under(x)
  return { pattern = PATTERNS.uniform, low = math.min(x, 0.9 * x), high = math.max(x, 0.9 * x) }
end
local function plain() return up_to(2) end
local function all_of(x) return { fill = x, entries = {} } end
local function first_is(x) return tablex.update(plain(), { fill = x, live = { 1, ranges.LONGEST_SIDE } }) end

---@param contract vernier.Contract
---@param input vernier.KernelArgument a floating array
---@param list vernier.Hints[] gains the cases in which it holds a corner
local function add_cases(contract, input, list)
  local function add(filling, fillings, parameters)
    fillings[input.name] = filling
    list[#list + 1] = { fillings = fillings, parameters = parameters, fill = plain }
  end
  for _, x in ipairs(allowed_of(contract, input, corner_values(input.dtype))) do
    add(all_of(x), {})
    add(first_is(x), {})
    if x ~= 0 and math.abs(x) < INFINITY then
      add(up_to(x), {})
      add(just_under(x), {})
      list[#list + 1] = { fill = function(info) return dtypes.is_floating(info.name) and up_to(x) or plain() end }
    end
  end
  for _, x in ipairs(allowed_of(contract, input, PAIRED)) do
    for _, other in ipairs(contract.signature.inputs) do
      for _, value in ipairs(#other.sides == 0 and tested_values(contract, other) or {}) do
        add(all_of(x), {}, { [other.name] = { ranges.fit_value(assert(contract:domain(other, {})), value), 0 } })
      end
      local is_other_array = #other.sides > 0 and other ~= input and not other.is_index
      if is_other_array then add(all_of(x), { [other.name] = all_of(0) }) end
    end
  end
end

---@param search vernier.CheckSearch
return function(search)
  local contract, list = search.contract, {}
  for _, input in ipairs(contract.signature.inputs) do
    if #input.sides > 0 and dtypes.is_floating(input.dtype) then add_cases(contract, input, list) end
  end
  local count = math.min(ROUNDS * #list, contract.cases and contract.cases // ONE_IN or MOST_CASES)
  if count == 0 then return end
  local function trial(number)
    local hints = list[1 + (number - 1) % count * #list // count]
    return (Trial.draw(contract, FIRST_NUMBER + NUMBER_STEP * number, hints))
  end
  local pass = { last = count, block = BLOCK, runs = { Trial.FIRST_RUN }, is_uncounted = true, trial = trial }
  search:run(pass)
  local function is_found(name) return search.known[name] and not contract.allow[name] end
  if search.has_fault or not tablex.find_if(corners.NAMES, is_found) then return end
  search:run(copy(pass, { first = count + 1, last = MORE_IF_IT_DEVIATES * count }))
end
