-- The shrinker. It edits a list of choices and asks `evaluate` what became of it, so it knows neither the
-- generators' limits nor where a case runs: in this process, or in a worker that may crash.
local core = require "vernier.core"
local elements = require "vernier.cases.shrink.elements"
local numbers = require "vernier.cases.shrink.numbers"
local order = require "vernier.cases.shrink.order"
local replay = require "vernier.cases.replay"
local structure = require "vernier.cases.shrink.structure"

local MOST_EVALUATIONS <const> = 50000
-- The thorough passes try so many of the smallest sides, and values, one by one.
local SCANNED_SIDES, SCANNED_VALUES <const> = 300, 32

---@class vernier.Shrinker
---@field choices vernier.Choice[] of the simplest failure so far
---@field package best vernier.Outcome
---@field package key number[]
---@field package lengths table<string, integer> how many choices each candidate that ran turned out to make
---@field package evaluations integer
---@field package evaluate fun(choices: vernier.Choice[]): vernier.Outcome
---@field package should_stop fun(): boolean
local shrinker = {}
shrinker.__index = shrinker

local OUT_OF_TIME = {}

---Runs a candidate, and keeps it if it fails in the same way and is simpler.
---@param candidate vernier.Choice[]
---@return boolean kept
function shrinker:try(candidate)
  local tokens = replay.tokens(candidate)
  if self.lengths[tokens] then return false end
  if self.evaluations >= MOST_EVALUATIONS or self.should_stop() then error(OUT_OF_TIME) end
  self.evaluations = self.evaluations + 1
  local outcome = self.evaluate(candidate)
  self.lengths[tokens] = #outcome.choices
  local key = outcome.status == "fail" and outcome.signature == self.best.signature and order.key(outcome.choices)
  if not key or not order.less(key, self.key) then return false end
  self.best, self.choices, self.key = outcome, outcome.choices, key
  self.lengths[replay.tokens(outcome.choices)] = #outcome.choices
  return true
end

---@param candidate vernier.Choice[]
---@return integer length how many choices it makes
function shrinker:length(candidate)
  self:try(candidate)
  return self.lengths[replay.tokens(candidate)]
end

---@param i integer
---@param kind string
---@return boolean
function shrinker:is(i, kind)
  return self.choices[i] ~= nil and self.choices[i].kind == kind
end

---The indices of the choices of one kind, while the list changes underfoot.
---@param kind string
---@return fun(): integer?
function shrinker:each(kind)
  local i = 0
  return function()
    repeat i = i + 1 until i > #self.choices or self:is(i, kind)
    return i <= #self.choices and i or nil
  end
end

-- Cheap passes that gain much come first. A later group runs only when all before it are stuck.
local GROUPS = {
  { structure.sides, structure.axes, numbers.picks, structure.rounds, structure.lists, elements.blank },
  { structure.middles, numbers.equals, numbers.values, elements.gather },
  {
    function(s) structure.sides(s, SCANNED_SIDES) end,
    function(s) numbers.values(s, SCANNED_VALUES) end,
    numbers.pick_pairs,
  },
  { numbers.pairs, structure.products },
}

---@param s vernier.Shrinker
local function run_passes(s)
  local level = 1
  while GROUPS[level] do
    local before = s.best
    for _, pass in ipairs(GROUPS[level]) do
      pass(s)
    end
    level = s.best == before and level + 1 or 1
  end
end

---Reduces a failure until no edit of its choices gives a simpler one with the same signature.
---@param failure vernier.Outcome
---@param evaluate fun(choices: vernier.Choice[]): vernier.Outcome its outcome has the choices that the case really made
---@param seconds number after which it gives up
---@param is_cancelled? fun(): boolean
---@return vernier.Outcome simplest
---@return boolean finished false when it gave up
return function(failure, evaluate, seconds, is_cancelled)
  local deadline = core.public.clock() + seconds
  local s = setmetatable({
    best = failure,
    choices = failure.choices,
    key = order.key(failure.choices),
    lengths = { [replay.tokens(failure.choices)] = #failure.choices },
    evaluations = 0,
    evaluate = evaluate,
    should_stop = function() return core.public.clock() > deadline or is_cancelled ~= nil and is_cancelled() end,
  }, shrinker)
  local finished, problem = pcall(run_passes, s)
  if not finished and problem ~= OUT_OF_TIME then error(problem, 0) end
  return s.best, finished
end
