-- Looks for larger errors of an approximate kernel near the worst one found, so that the figure which the report
-- suggests holds on other seeds. One term that is lost from a long sum also looks approximate, until the climb has
-- blanked the other terms and it is a fault.
local Trial = require "vernier.check.trial"
local data = require "vernier.cases.data"
local known_of = require "vernier.check.known"
local odds = require "vernier.check.odds"
local replay = require "vernier.cases.replay"
local sources = require "vernier.cases.source"
local tablex = require "pl.tablex"

local FEWEST_CASES, MOST_CASES, MOST_ELEMENTS = 48, 192, 1e6
-- A number moves by a share from 2^-1 down to this power.
local FINEST_STEP = 12

---@param source vernier.Source
---@param x number
---@return number
local function moved(source, x)
  if math.type(x) ~= "float" or odds.once_in(source, 2) then return x end
  return x * (1 + (2 * odds.fraction(source) - 1) * 2.0 ^ -odds.between(source, 1, FINEST_STEP))
end

---Makes one half of the live elements of bulk data 0.
---@param choice vernier.Data
---@param source vernier.Source
local function blank_half(choice, source)
  local live = choice.live or { 0, data.size(choice.shape) - 1 }
  local first, last = live[1], live[#live]
  if not first or first == last then return end
  local middle = (first + last) // 2
  choice.live, choice.fill = odds.once_in(source, 2) and { first, middle } or { middle + 1, last }, { 0 }
  choice.start, choice.strides = choice.start or 0, choice.strides or data.dense_strides(choice.shape)
end

---Draws the two ends of some bulk data towards one of them, since a formula that cancels gets worse there.
---@param record vernier.Choice[]
---@param at integer of the data, which follows its ends
---@param source vernier.Source
local function narrow(record, at, source)
  local low, high = record[at - 2], record[at - 1]
  if low.kind ~= "float" or low.value >= high.value then return end
  local kept, other = table.unpack(odds.once_in(source, 2) and { low, high } or { high, low })
  other.value = kept.value + (other.value - kept.value) * 2.0 ^ -odds.between(source, 1, FINEST_STEP)
end

---The same sizes and kinds of data, with other digits, with fewer terms or in a narrower range.
---@param record vernier.Choice[]
---@param source vernier.Source
---@return vernier.Choice[]
local function vary(record, source)
  record = tablex.deepcopy(record)
  local bulk = tablex.filter(record, function(choice) return choice.pattern ~= nil end)
  if bulk[1] and odds.once_in(source, 2) then
    local choice = odds.one_of(source, bulk)
    if odds.once_in(source, 3) then
      narrow(record, tablex.find(record, choice), source)
    else
      blank_half(choice, source)
    end
    return record
  end
  for _, choice in ipairs(record) do
    ---@cast choice vernier.Data
    if choice.kind == "float" then choice.value = moved(source, choice.value) end
    if choice.pattern and not odds.once_in(source, 4) then choice.seed = sources.word(source) >> 24 end
    for _, entry in ipairs(choice.entries and { choice.fill, table.unpack(choice.entries) } or {}) do
      entry[1] = moved(source, entry[1])
    end
  end
  return record
end

---@param search vernier.CheckSearch
return function(search)
  local contract, entry = search.contract, nil
  for _, each in pairs(search.findings.entries) do
    local is_worse = each.kind == "approximate" and (not entry or each.size.share > entry.size.share)
    entry = is_worse and each.worst.contract == contract and each or entry
  end
  if not entry then return end
  local best = entry.worst_of_few or entry.worst
  search:run {
    last = math.max(FEWEST_CASES, math.min(MOST_CASES, math.floor(MOST_ELEMENTS / math.max(1, best.elements)))),
    runs = { best.run }, is_uncounted = true, jobs = 1,
    known = known_of.with(known_of.without(search.known, "approximate"), { best }),
    trial = function(number)
      return Trial.read(contract, vary(replay.choices(best.tokens), sources.random(~contract.seed, number)))
    end,
    visit = function(_, outcome)
      for _, sighting in ipairs(outcome.sightings or {}) do
        if sighting.kind == "approximate" then best = sighting end
        if sighting.kind == "wrong value" then entry.leads_to_fault = true end
      end
      return entry.leads_to_fault
    end,
  }
end
