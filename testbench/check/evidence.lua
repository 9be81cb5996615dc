-- Adds up what the cases of a search have judged, and says when that is too little for a pass.
local text = require "vernier.support.text"

---@class vernier.Evidence
---@field cases integer that ran
---@field discarded integer that the sizes, `where` or the reference ruled out
---@field judged integer elements that were held to a bound
---@field unconstrained integer elements that were not
---@field largest integer elements in the largest operand
---@field max_share number the largest error that passed, as a share of what was allowed
---@field refusal? string the reference's first
---@field too_large string[] the cases that the runner could not finish
---@field package contract vernier.Contract
---@field package refused integer cases with no side of 0
---@field package aliased integer
---@field package judged_cases table<integer|string, integer> by output
---@field package ordinary table<integer|string, {judged: integer, vacuous: integer}> cases that could show an error
---@field package most {ran: table<string, number>, refused: table<string, number>} of each size
local Evidence = {}
Evidence.__index = Evidence

-- A pass needs each output to have been judged in one case of so many, and in this many at least.
local JUDGED_ONE_IN, LEAST_JUDGED = 10, 10
-- The reference may refuse up to so many cases for each that ran. A top-k that needs k <= n refuses about one.
local MOST_REFUSED_FOR_EACH = 2
-- A size has been cut short if refused cases had over twice as much of it as any that ran, unless those had this much.
local LONG_ENOUGH = 256
local ELEMENTS = "#elements"

---@param contract vernier.Contract
---@return vernier.Evidence
function Evidence.new(contract)
  return setmetatable({
    contract = contract, cases = 0, discarded = 0, judged = 0, unconstrained = 0, largest = 0, max_share = 0,
    too_large = {}, refused = 0, aliased = 0, judged_cases = {}, ordinary = {}, most = { ran = {}, refused = {} },
  }, Evidence)
end

---@param most table<string, number>
---@param outcome vernier.CaseOutcome
local function note_sizes(most, outcome)
  most[ELEMENTS] = math.max(most[ELEMENTS] or 0, outcome.largest)
  for name, size in pairs(outcome.sizes) do
    most[name] = math.max(most[name] or 0, size)
  end
end

---@param outcome vernier.CaseOutcome
function Evidence:add(outcome)
  if outcome.status == "discard" then
    self.discarded = self.discarded + 1
    self.too_large[#self.too_large + 1] = outcome.too_large
    if outcome.refusal and not outcome.is_empty then
      self.refused, self.refusal = self.refused + 1, self.refused > 0 and self.refusal or outcome.refusal
      note_sizes(self.most.refused, outcome)
    end
    self.refusal = self.refusal or outcome.refusal
    return
  end
  self.cases, self.aliased = self.cases + 1, self.aliased + (outcome.is_aliased and 1 or 0)
  self.largest = math.max(self.largest, math.floor(outcome.largest))
  note_sizes(self.most.ran, outcome)
  local tally = outcome.tally
  if not tally then return end
  self.judged, self.unconstrained = self.judged + tally.judged, self.unconstrained + tally.unconstrained
  self.max_share = math.max(self.max_share, tally.max_share)
  for output, is_judged in pairs(tally.is_judged) do
    local ordinary = self.ordinary[output] or { judged = 0, vacuous = 0 }
    self.ordinary[output] = ordinary
    self.judged_cases[output] = (self.judged_cases[output] or 0) + (is_judged and 1 or 0)
    if is_judged and not tally.is_all_zero then ordinary.judged = ordinary.judged + 1 end
    if not is_judged and not outcome.has_corners then ordinary.vacuous = ordinary.vacuous + 1 end
  end
end

---@param self vernier.Evidence
---@return string? problem
local function find_refusals(self)
  local ran, refused, advice = self.most.ran, self.most.refused, "; mend the reference, or rule them out with where"
  if self.refused > MOST_REFUSED_FOR_EACH * self.cases then
    return ("%d of %d cases were never run%s"):format(self.refused, self.refused + self.cases, advice)
  end
  for _, size in ipairs(self.contract.sizes) do
    local longest = ran[size.name] or 0
    local is_long = longest > LONG_ENOUGH and 2 * ran[ELEMENTS] >= (refused[ELEMENTS] or 0)
    if (refused[size.name] or 0) > 2 * longest and not is_long then
      return ("no case with %s above %d was run%s"):format(size.name, longest, advice)
    end
  end
end

---@param self vernier.Evidence
---@param key integer|string
---@param name string
---@return string? problem
local function find_unjudged(self, key, name)
  local tried, judged, ordinary = self.cases + self.discarded, self.judged_cases[key] or 0, self.ordinary[key]
  local needed = math.max(math.min(LEAST_JUDGED, (tried + 2) // 3), tried // JUDGED_ONE_IN)
  if ordinary and ordinary.vacuous > ordinary.judged then
    local can_estimate = self.contract.reference and self.contract.bound ~= "estimated"
    return ("the bounds of %s were too wide to show an error in %s of ordinary input, and narrow enough in %d; %s")
      :format(name, text.counted(ordinary.vacuous, "case"), ordinary.judged,
        "narrow the sizes or the values" .. (can_estimate and ", or for a deep reference give --bound estimated" or ""))
  elseif judged < needed then
    return ("only %d of %d cases judged %s, and a pass needs %d"):format(judged, tried, name, needed)
  end
end

---Why a search that found nothing is no pass.
---@return string? problem
function Evidence:shortfall()
  local contract, problem = self.contract, find_refusals(self)
  for i, output in ipairs((contract.reference or contract.against) and contract.signature.outputs or {}) do
    problem = problem or find_unjudged(self, i, output.name == "return" and "the return value" or output.name)
  end
  problem = problem or contract.holds and find_unjudged(self, "holds", "what holds")
  if not problem and contract.aliases[1] and self.aliased == 0 and not contract.replay then
    problem = "no case could share a pointer as alias asks: the arrays must have the same size and strides"
  end
  if not (problem and self.refusal) then return problem end
  return ("%s\n  %s refused cases such as %s"):format(problem,
    contract.reference and "the reference" or "the other function", self.refusal)
end

return Evidence
