-- The distinct findings of a search. Each keeps a few of the cases that showed it, until it is confirmed and shrunk.
local PATTERNS = require("vernier.cases.values").PATTERNS
local Trial = require "vernier.check.trial"
local case = require "vernier.check.case"
local copy = require "vernier.cases.copy"
local corners = require "vernier.check.corners"
local examine = require "vernier.check.examine"
local kinds = require "vernier.check.kinds"
local known_of = require "vernier.check.known"
local replay = require "vernier.cases.replay"
local shrink = require "vernier.check.shrink"
local tablex = require "pl.tablex"
local within = require "vernier.check.within"

---A finding as plain data, which can leave the process that made it.
---@class vernier.Sighting
---@field key string
---@field kind string
---@field text string
---@field tokens string the choices of its trial
---@field run integer
---@field elements number
---@field subject? string
---@field size? vernier.ErrorSize
---@field is_shared? boolean
---@field is_hang? boolean
---@field is_unsupported? boolean
---@field contract? vernier.Contract whose kernel showed it
---@field history? fun(): vernier.KernelCase[] the cases that ran before it in its worker

---@class vernier.FindingEntry
---@field kind string
---@field order integer of its first sighting
---@field smallest vernier.Sighting
---@field worst vernier.Sighting
---@field worst_of_few? vernier.Sighting among those with few elements
---@field size? vernier.ErrorSize the largest errors seen
---@field shrunk? vernier.Shrunk
---@field leads_to_fault? boolean cases like its worst have a wrong value

---@class vernier.Findings
---@field entries table<string, vernier.FindingEntry>
---@field small_errors? vernier.ErrorSize of all that passed as approximate
local Findings = {}
Findings.__index = Findings

-- An error of up to so many times the worst approximate one is no reason to name a corner, as in explain.lua.
local SLACK = 2
-- Beside a wrong value, approximate errors this close to a fault's are the same fault, seen where it is small.
local NEARLY_A_FAULT = within.MOST_SHARE / 10
local FEW_ELEMENTS = 2e4
-- So many square roots bring the greatest float64 to about 250.
local MOST_ROOTS = 7
local SPOILS_VALUES = { ["wrong value"] = true, ["uninitialised memory"] = true, ["unwritten output"] = true }

---@return vernier.Findings
function Findings.new()
  return setmetatable({ entries = {} }, Findings)
end

---@param finding vernier.Finding
---@return vernier.Sighting
function Findings.sighting(finding)
  return {
    key = examine.key(finding), kind = finding.kind, text = finding.text, subject = finding.subject, run = finding.run,
    tokens = replay.tokens(finding.trial.choices), elements = finding.trial.case.elements, size = finding.size,
    is_shared = finding.is_shared, is_hang = finding.is_hang, is_unsupported = finding.is_unsupported,
  }
end

---@param sighting vernier.Sighting
---@return number
local function share_of(sighting)
  return sighting.size and sighting.size.share or sighting.elements
end

---@param sighting vernier.Sighting with its contract and history
---@return vernier.FindingEntry
function Findings:add(sighting)
  local entry = self.entries[sighting.key]
    or { kind = sighting.kind, order = tablex.size(self.entries), smallest = sighting, worst = sighting }
  self.entries[sighting.key], entry.size = entry, within.larger(entry.size, sighting.size)
  if sighting.elements < entry.smallest.elements then entry.smallest = sighting end
  if share_of(sighting) > share_of(entry.worst) then entry.worst = sighting end
  if sighting.elements <= FEW_ELEMENTS and share_of(sighting) >= share_of(entry.worst_of_few or sighting) then
    entry.worst_of_few = sighting
  end
  return entry
end

---@param sighting vernier.Sighting
---@return vernier.Finding
local function revive(sighting)
  local trial = assert(Trial.read(assert(sighting.contract), replay.choices(sighting.tokens)))
  return copy(sighting, { trial = trial }) --[[@as vernier.Finding]]
end

---@param self vernier.Findings
---@param finding vernier.Finding
---@return boolean
local function is_reported(self, finding)
  local entry = self.entries[examine.key(finding)]
  return entry ~= nil and entry.shrunk ~= nil
end

---A finding may turn out to be of another kind, such as leftover state. It then moves to that kind's entry.
---@param self vernier.Findings
---@param sighting vernier.Sighting
---@param known vernier.Known
---@param shrunk vernier.Shrunk
---@return vernier.FindingEntry
local function record(self, sighting, known, shrunk)
  shrunk.known = known
  local key = examine.key(shrunk)
  local entry = self.entries[key] or self:add(copy(sighting, { key = key, kind = shrunk.kind }))
  entry.shrunk = entry.shrunk or shrunk
  return entry
end

---Confirms one sighting in a new process, and shrinks it.
---@param sighting vernier.Sighting
---@param known vernier.Known all that the search knows by now
---@return vernier.FindingEntry? entry nil when the other deviations explain it, or it has been reported
function Findings:settle(sighting, known)
  local finding, contract = revive(sighting), assert(sighting.contract)
  known = known_of.without(known, finding.kind)
  known.share = SLACK * known.share
  local confirmed = shrink.confirm(finding, known)
  if confirmed and is_reported(self, confirmed) then return nil end
  if confirmed then
    return record(self, sighting, known, (contract.replay and shrink.name_cause or shrink.finding)(confirmed, known))
  end
  if not kinds.is_fault(finding) and finding.kind ~= "variation" then
    local bench <close> = examine.new_bench(contract, known_of.at_first(contract))
    if examine.trial(bench, finding.trial, Trial.ALL_RUNS)[1] then return nil end
  end
  local can_depend = kinds.is_fault(finding) or not known.variation and finding.kind ~= "variation"
  local history = can_depend and sighting.history() or {}
  return record(self, sighting, known, shrink.with_history(finding, known, history))
end

---@param a vernier.FindingEntry
---@param b vernier.FindingEntry
---@return boolean
local function is_worse(a, b)
  if a.smallest.is_shared ~= b.smallest.is_shared then return b.smallest.is_shared == true end
  local first, second = kinds.named(a.kind).rank, kinds.named(b.kind).rank
  return first < second or first == second and a.order < b.order
end

---@param self vernier.Findings
---@return vernier.FindingEntry[] entries worst first
local function in_order(self)
  local entries = tablex.values(self.entries)
  table.sort(entries, is_worse)
  return entries
end

---Whether a deviation's case gives a wrong value on ordinary input too, be it plain data of the same sizes or its own
---values drawn in from the ends of their dtype. It is then a fault that has been reported, seen again.
---@param sighting vernier.Sighting
---@param known vernier.Known
---@return boolean
local function fails_on_ordinary_input(sighting, known)
  local contract, choices = assert(sighting.contract), replay.choices(sighting.tokens)
  local bench <close> = examine.new_bench(contract, known)
  local function fails(trial)
    local fault = trial and kinds.find_fault((examine.trial(bench, trial, { sighting.run })))
    return fault ~= nil and SPOILS_VALUES[fault.kind] == true
  end
  local roots = {}
  for i = 1, MOST_ROOTS do
    roots[i] = corners.FARTHEST
    if fails(Trial.read(contract, case.removing(choices, copy(roots)))) then return true end
  end
  for i, choice in ipairs(choices) do
    if choice.kind == "data" then
      ---@cast choice vernier.Data
      choices[i] = { kind = "data", dtype = choice.dtype, shape = choice.shape, pattern = PATTERNS.bell, seed = i }
      choices[i - 1].value = choices[i - 2].value -- equal ends leave the range as it is allowed
    end
  end
  return fails(Trial.read(contract, choices))
end

---Settles every finding that is still open. A deviation that the others explain is dropped, and is then no longer
---taken for granted, so that two cannot explain each other away.
---@param known vernier.Known
---@return vernier.FindingEntry[] entries worst first
---@return vernier.Known known without those that were dropped
function Findings:finish(known)
  local has_wrong_value = false
  for _, entry in ipairs(in_order(self)) do
    local is_part_of_fault = entry.kind == "approximate" and has_wrong_value
      and (entry.leads_to_fault or known.share > NEARLY_A_FAULT)
    local may_be_part = has_wrong_value and entry.size ~= nil and not kinds.is_fault(entry)
    for _, sighting in ipairs { entry.smallest, entry.worst ~= entry.smallest and entry.worst or nil } do
      local is_open = not entry.shrunk and not is_part_of_fault
      is_open = is_open and not (may_be_part and fails_on_ordinary_input(sighting, known))
      if is_open then self:settle(sighting, known) end
      local smaller = is_open and may_be_part and entry.shrunk and copy(sighting, Findings.sighting(entry.shrunk))
      if smaller and fails_on_ordinary_input(smaller, known) then entry.shrunk = nil end
    end
    has_wrong_value = has_wrong_value or entry.shrunk ~= nil and SPOILS_VALUES[entry.kind] == true
    if entry.kind == "approximate" then
      entry.size = within.larger(entry.size, self.small_errors)
    elseif not entry.shrunk and not entry.smallest.is_shared then
      known, self.entries[entry.smallest.key] = known_of.without(known, entry.kind), nil
    end
  end
  return tablex.filter(in_order(self), function(entry) return entry.shrunk ~= nil end), known
end

return Findings
