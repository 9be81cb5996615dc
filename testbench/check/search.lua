-- The search of one function. It runs passes of numbered cases on the shared search loop, goes on after a failure, and
-- gathers findings and evidence. What it finds does not depend on the number of jobs: a block of cases starts with a
-- new worker, and with the deviations that were known when its pass began.
local Evidence = require "vernier.check.evidence"
local Findings = require "vernier.check.findings"
local Plan = require "vernier.check.plan"
local Trial = require "vernier.check.trial"
local copy = require "vernier.cases.copy"
local core = require "vernier.core"
local examine = require "vernier.check.examine"
local kinds = require "vernier.check.kinds"
local known_of = require "vernier.check.known"
local loop = require "vernier.cases.search"
local message = require "vernier.check.message"
local sizes = require "vernier.check.sizes"
local tablex = require "pl.tablex"
local text = require "vernier.support.text"
local within = require "vernier.check.within"

local clock = core.public.clock

---Some numbered cases. Whatever adds cases to a check, or runs them on another build of its kernel, runs a pass.
---@class vernier.Pass
---@field first? integer
---@field last integer
---@field block? integer consecutive cases that one worker takes; all by default
---@field jobs? integer by default the contract's
---@field seconds? number
---@field contract? vernier.Contract by default the search's; `Search:for_build` gives one for another build
---@field trial? fun(number: integer): vernier.Trial?, vernier.Discard? by default the case drawn for that number
---@field known? vernier.Known by default all that the search knows
---@field runs? integer[] by default all for a small case, and two for a large one
---@field is_brief? boolean a small case gets two runs as well
---@field is_uncounted? boolean its cases are no evidence for a pass
---@field examine? function stands in for `examine.trial`
---@field shown_by? vernier.Contract that of the findings which `examine` gives, if it is another
---@field visit? fun(number: integer, outcome: vernier.CaseOutcome): boolean? true ends the pass

---What became of one case, as plain data.
---@class vernier.CaseOutcome
---@field status "pass"|"discard"|"fail"
---@field sightings? vernier.Sighting[]
---@field tally? vernier.Tally
---@field refusal? string
---@field too_large? string its sizes, and why the runner left it out
---@field sizes? vernier.Sizes
---@field largest? number
---@field work? number in units of about a nanosecond
---@field seconds? number
---@field is_empty? boolean
---@field is_aliased? boolean
---@field has_corners? boolean told only if some output was not judged
---@field is_fatal? boolean
---@field message? string

---@class vernier.CheckSearch
---@field contract vernier.Contract
---@field known vernier.Known
---@field findings vernier.Findings
---@field evidence vernier.Evidence
---@field work number done so far
---@field instrumented vernier.Instrumented
---@field stops_at_first? boolean any finding ends it, and is neither kept nor shrunk
---@field has_fault? boolean
---@field patience? number after a hang, the seconds that are left for calls that do not return
---@field is_over? boolean no more cases should run
---@field unsupported? string why this processor cannot run the kernel
---@field package on_fault? fun(entry: vernier.FindingEntry)
---@field package lasting_bench? vernier.Bench|false
---@field package restarts number the cost of the workers that faults have ended
local Search = {}
Search.__index = Search

-- A case with more elements in an operand gets two runs: the first, and each of the others in turn.
local MOST_FOR_ALL_RUNS = sizes.TIERS.medium.elements
-- Now and then a case is also the first call of a new process, where state that is set up lazily shows.
local FIRST_CALL_PERIOD = 13
-- A worker that costs more than this to start is kept for all cases, in one job unless the user asks for more.
local CHEAP_START = 25
-- Once faults have ended workers that cost so much to start, more cases would only repeat them.
local MOST_RESTARTS = 300
-- After a hang, the search goes on until it has waited for so many more timeouts in all.
local PATIENCE = 2
-- The work of a case on the host beside the reference's: in all, for each element, and for each term of a product.
local CASE_WORK, ELEMENT_WORK, PRODUCT_WORK = 3e5, 30, 2

---@param contract vernier.Contract
---@param on_fault? fun(entry: vernier.FindingEntry) gets the first fault as soon as it is shrunk
---@return vernier.CheckSearch
function Search.new(contract, on_fault)
  return setmetatable({
    contract = contract, known = known_of.at_first(contract), findings = Findings.new(),
    evidence = Evidence.new(contract), work = 0, restarts = 0, on_fault = on_fault,
  }, Search)
end

---The contract for another build of the same function, such as `kernel:rebuild` gives.
---@param kernel vernier.Kernel
---@return vernier.Contract
function Search:for_build(kernel)
  return setmetatable({ kernel = kernel }, { __index = self.contract })
end

---@param contract vernier.Contract
---@param discard vernier.Discard
---@return vernier.CaseOutcome
local function discarded(contract, discard)
  local case = discard.case
  if not case then return { status = "discard" } end
  return {
    status = "discard", sizes = case.sizes, largest = case.largest, is_empty = case.is_empty,
    refusal = ("%s (%s)"):format(message.sizes(contract.signature, case.sizes), discard.refusal),
  }
end

---@param pass vernier.Pass
---@param bench vernier.Bench
---@param number integer
---@return vernier.CaseOutcome
local function evaluate(pass, bench, number)
  local contract, work = assert(pass.contract), core.reference_work()
  local counted, began = bench.worker.work, clock()
  local trial, discard = pass.trial(number)
  if not trial then return discarded(contract, discard or {}) end
  local case, facts = trial.case, contract.kernel.facts
  if case.is_empty and bench.known.empty then return { status = "discard" } end
  local runs = pass.runs or not facts.detects.placement and { Trial.FIRST_RUN, Trial.REPEAT_RUN }
    or case.largest <= MOST_FOR_ALL_RUNS and not pass.is_brief and Trial.ALL_RUNS
    or { Trial.FIRST_RUN, 2 + (number // Plan.PERIOD + number % Plan.PERIOD) % (#Trial.ALL_RUNS - 1) }
  local findings, tally, too_large = pass.examine(bench, trial, runs)
  if too_large then
    local where = message.sizes(contract.signature, case.sizes)
    return { status = "discard", too_large = ("%s: %s"):format(where, too_large) }
  end
  if not findings[1] and not pass.runs and number % FIRST_CALL_PERIOD == 0 and facts.startup_cost <= 1 then
    local fresh <close> = examine.new_bench(contract, bench.known, bench.seconds)
    findings = pass.examine(fresh, trial, { Trial.FIRST_RUN })
  end
  bench.known = known_of.with(bench.known, findings)
  local elements, product = sizes.measure(contract, case.sizes)
  return {
    status = findings[1] and "fail" or "pass", sightings = tablex.imap(Findings.sighting, findings), tally = tally,
    sizes = case.sizes, largest = case.largest, is_empty = case.is_empty, is_aliased = case.alias ~= nil,
    has_corners = tally and tablex.search(tally.is_judged, false) ~= nil and next(trial:corners()) ~= nil,
    seconds = clock() - began,
    work = core.reference_work() - work + CASE_WORK + math.max(bench.worker.work - counted,
      (ELEMENT_WORK * elements + PRODUCT_WORK * product) * facts.call_cost * #runs / #Trial.ALL_RUNS),
  }
end

---@param pass vernier.Pass
---@param first integer
---@param last integer
---@return vernier.KernelCase[]
local function cases_between(pass, first, last)
  local cases = {}
  for number = first, last do
    local trial = pass.trial(number)
    cases[#cases + 1] = trial and trial.case
  end
  return cases
end

---@param self vernier.CheckSearch
local function count_restart(self)
  if not self.contract.time then self.restarts = self.restarts + self.contract.kernel.facts.startup_cost end
  self.is_over = self.is_over or self.restarts > MOST_RESTARTS
end

---@param self vernier.CheckSearch
---@param sighting vernier.Sighting
---@param is_ending_worker boolean
local function take_fault(self, sighting, is_ending_worker)
  local is_first = not self.has_fault
  self.has_fault = true
  local entry = is_first and self.findings:settle(sighting, self.known)
  if entry and self.on_fault and entry.shrunk.obstacle ~= "slow" then self.on_fault(entry) end
  if is_ending_worker then count_restart(self) end
  if sighting.kind == "hang" then self.patience = PATIENCE * self.contract.timeout end
end

---@param self vernier.CheckSearch
---@param pass vernier.Pass
---@param number integer
---@param outcome vernier.CaseOutcome
---@param block_start integer
local function take_outcome(self, pass, number, outcome, block_start)
  if outcome.is_fatal then error(("case %d ended the search: %s"):format(number, outcome.message), 0) end
  local first = outcome.sightings and outcome.sightings[1]
  if self.patience and first and first.is_hang then -- under the quick timeout it may only be slow
    self.patience = self.patience - outcome.seconds
    self.is_over = self.patience <= 0
    return count_restart(self)
  end
  if not pass.is_uncounted then self.evidence:add(outcome) end
  self.work = self.work + (outcome.work or 0)
  self.findings.small_errors = within.larger(self.findings.small_errors, outcome.tally and outcome.tally.small_errors)
  self.known = known_of.with(self.known, outcome.sightings or {})
  for _, sighting in ipairs(outcome.sightings or {}) do
    self.is_over = self.is_over or self.stops_at_first
    if self.stops_at_first then return end
    if sighting.is_unsupported then
      self.unsupported, self.is_over = sighting.text, true
      return
    end
    sighting.contract = pass.shown_by or pass.contract
    sighting.history = function() return pass.shown_by and {} or cases_between(pass, block_start, number - 1) end
    self.findings:add(sighting)
    if kinds.is_fault(sighting) then take_fault(self, sighting, outcome.tally == nil) end
  end
end

---@param given vernier.Pass
---@return "complete"|"time"|"stopped"
function Search:run(given)
  if self.is_over then return "stopped" end
  local contract, first, known = given.contract or self.contract, given.first or 1, given.known or self.known
  local pass = copy({
    contract = contract, examine = examine.trial, trial = function(number) return Trial.draw(contract, number) end,
  }, given)
  local is_cheap = contract.kernel.facts.startup_cost <= CHEAP_START
  local block = pass.block or pass.last - first + 1
  local jobs = pass.jobs or contract.jobs or is_cheap and loop.cores() or 1
  local own <close> = (is_cheap or contract ~= self.contract) and examine.new_bench(contract, known) or nil
  self.lasting_bench = self.lasting_bench or not own and examine.new_bench(contract, known)
  local bench = own or self.lasting_bench --[[@as vernier.Bench]]
  local had_hung, began, rest = self.patience ~= nil, clock(), nil
  if had_hung then bench.seconds = examine.quick_seconds(contract) end
  local ending = loop.run {
    first = first, last = pass.last, seconds = pass.seconds, block = block,
    jobs = math.min(jobs, (pass.last - first) // block + 1),
    evaluate = function(number)
      if (number - first) % block == 0 then
        bench.known = known
        if own then own.worker:stop() end
      end
      local outcome = evaluate(pass, bench, number)
      -- The next large case can then reuse this one's memory, which costs far less than new pages.
      if (outcome.largest or 0) > MOST_FOR_ALL_RUNS then collectgarbage "step" end
      return outcome
    end,
    visit = function(number, outcome)
      take_outcome(self, pass, number, outcome, number - (number - first) % block)
      if self.is_over or pass.visit and pass.visit(number, outcome) then return true end
      rest = self.patience and not had_hung and number < pass.last and number + 1
      return rest and true
    end,
    label = function()
      return ("%s: %s, %s"):format(contract.kernel.name, text.counted(self.evidence.cases, "case"),
        text.counted(tablex.size(self.findings.entries), "finding"))
    end,
  }
  if not rest then return ending end
  return self:run(copy(given, { first = rest, seconds = pass.seconds and pass.seconds - (clock() - began) }))
end

function Search:__close()
  local _ <close> = self.instrumented -- its builds must last until their findings are shrunk
  if self.lasting_bench then self.lasting_bench.worker:stop() end
  if self.contract.other_worker then self.contract.other_worker:stop() end
end

return Search
