-- The sequence of choices behind one case: drawn from (seed, case number), or read from a record.
local source = {}
source.__index = source

---One draw, as plain data. It holds the value itself, so its meaning does not depend on how values are drawn.
---@class vernier.Choice
---@field kind "integer"|"float"|"pick"|"shape"|"list"|"data"
---@field value? any a number, an index from 0, a list of sides, or a list of distinct positions
---@field dtype? vernier.Dtype of a float or of data

---@class vernier.Source
---@field state? integer of the random draws; nil when it follows a record
---@field record? vernier.Choice[]
---@field cursors? table<string, integer>
---@field choices vernier.Choice[] those made so far
---@field tensors string for the coverage
---@field largest integer elements in the largest tensor
---@field last_data? vernier.Data
---@field last_patterns? integer[] those that it was drawn from
---@field listener? fun(choice: vernier.Choice)
---@field origins? table<any, {data: vernier.Data, layout: string}> when set, it gains each tensor that is drawn

local GOLDEN <const> = 0x9e3779b97f4a7c15

---SplitMix64's finaliser (Steele, Lea and Flood).
---@param x integer
---@return integer
local function mix(x)
  x = (x ~ x >> 30) * 0xbf58476d1ce4e5b9
  x = (x ~ x >> 27) * 0x94d049bb133111eb
  return x ~ x >> 31
end

---@param seed integer
---@param case integer
---@return vernier.Source
function source.random(seed, case)
  local state = mix(mix(seed + GOLDEN) ~ mix(case))
  return setmetatable({ state = state, choices = {}, tensors = "", largest = 0 }, source)
end

---@param record vernier.Choice[]
---@return vernier.Source
function source.recorded(record)
  return setmetatable({ record = record, cursors = {}, choices = {}, tensors = "", largest = 0 }, source)
end

---64 random bits.
---@param self vernier.Source
---@return integer
function source.word(self)
  local state = self.state + GOLDEN
  self.state = state
  return mix(state)
end

---@param self vernier.Source
---@param count integer positive
---@return integer from 0 up to count - 1
function source.below(self, count)
  local x = self.state + GOLDEN
  self.state = x
  x = (x ~ x >> 30) * 0xbf58476d1ce4e5b9 -- mix, without the call: most of a small case's time goes here
  x = (x ~ x >> 27) * 0x94d049bb133111eb
  return ((x ~ x >> 31) >> 1) % count
end

---The next recorded choice of a kind. Each kind is read in its own order, so that dropping one draw
---does not hand its successors values that were meant for others.
---@param self vernier.Source
---@param kind string
---@return vernier.Choice?
function source.take(self, kind)
  local record = self.record --[[@as vernier.Choice[] ]]
  for at = (self.cursors[kind] or 0) + 1, #record do
    if record[at].kind == kind then
      self.cursors[kind] = at
      return record[at]
    end
  end
  self.cursors[kind] = #record
end

---@param self vernier.Source
---@param choice vernier.Choice never changed afterwards
function source.keep(self, choice)
  local choices = self.choices
  choices[#choices + 1] = choice
  if self.listener then self.listener(choice) end
end

return source
