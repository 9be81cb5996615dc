-- Random draws whose odds have names. Records hold the values that were drawn, so any odds may change between releases.
local sources = require "vernier.cases.source"
local sorted = require("pl.tablex").sort

local below = sources.below
local odds = { below = below }

---@generic T
---@param source vernier.Source
---@param items T[]
---@return T
function odds.one_of(source, items)
  return items[1 + below(source, #items)]
end

---A list for `one_of`, with each name as often as its weight says.
---@param weights table<string, integer>
---@return string[]
function odds.lots(weights)
  local lots = {}
  for name, weight in sorted(weights) do
    for _ = 1, weight do
      lots[#lots + 1] = name
    end
  end
  return lots
end

---@param source vernier.Source
---@param count integer
---@return boolean
function odds.once_in(source, count)
  return below(source, count) == 0
end

---@param source vernier.Source
---@param low integer
---@param high integer included
---@return integer
function odds.between(source, low, high)
  return low + below(source, high - low + 1)
end

---@param source vernier.Source
---@return number from 0 up to 1, with all its digits in use
function odds.fraction(source)
  return (sources.word(source) >> 11) * 2.0 ^ -53
end

---@param size number at least 1
---@return integer power the greatest of two that is no larger
function odds.power_below(size)
  return 1 << math.floor(math.log(size, 2))
end

return odds
