-- vn.check: attacks a kernel with generated cases, and passes it or names its fault.
local Worker = require "vernier.kernel.worker"
local arguments = require "vernier.arguments"
local contract = require "vernier.check.contract"
local diagnose = require "vernier.check.diagnose"
local message = require "vernier.check.message"
local probe = require "vernier.check.probe"
local propose = require "vernier.check.propose"
local reduce = require "vernier.check.shrink"
local replay = require "vernier.cases.replay"
local report = require "vernier.report"
local trial = require "vernier.check.trial"

---@class vernier.CheckReport: vernier.Report
---@field verdict "pass"|"fail"|"inconclusive"
---@field name string the kernel's
---@field seed integer
---@field cases integer that ran
---@field discarded integer that the sizes or the reference ruled out
---@field judged integer elements that were held to a bound
---@field unconstrained integer elements that were not
---@field largest integer elements in the largest operand
---@field max_share number the largest error as a share of what was allowed
---@field kind? vernier.FaultKind
---@field message? string why it did not pass, or what a pass left out
---@field counterexample? any[] the inputs of the smallest failing call
---@field sizes? vernier.Sizes of that call
---@field replay? string

---@class vernier.Progress
---@field telling integer[] by output: cases in which some element of it was judged
---@field refusal? string the reference's first

local FIRST_CALL_PERIOD = 13

---@param result vernier.CheckReport
---@param progress vernier.Progress
---@param passed vernier.Trial
---@param tally vernier.Tally
local function count(result, progress, passed, tally)
  for i, judged in ipairs(tally.judged) do
    result.judged, progress.telling[i] = result.judged + judged, (progress.telling[i] or 0) + math.min(1, judged)
  end
  result.unconstrained = result.unconstrained + tally.unconstrained
  result.max_share = math.max(result.max_share, tally.max_share)
  result.largest = math.max(result.largest, math.floor(passed.case.largest))
end

---@param reduction vernier.Reduction
---@return vernier.Fault
local function name_fault(reduction)
  local finding = reduction.finding
  if reduction.obstacle == "history" then
    return { kind = "leftover state", text = finding.text .. "\n  it happens only after many earlier calls" }
  elseif reduction.obstacle == "chance" then
    return { kind = "varying results", text = finding.text .. "\n  it did not happen again with the same input" }
  end
  return diagnose(reduction.trial, finding)
end

---@param result vernier.CheckReport
---@param reduction vernier.Reduction
---@param heading string
---@return vernier.Tensor? passed each element's verdict, if values were wrong
local function record_failure(result, reduction, heading)
  local failed = reduction.trial
  local signature = failed.terms.signature
  if reduction.obstacle == "slow" then
    result.message = ("%s, but smaller cases do, so it may only be slow: narrow the sizes or raise the timeout\n  %s")
      :format(reduction.finding.text, message.case(signature, failed.case, "input"))
    return
  end
  local fault = name_fault(reduction)
  local lines = { fault.text }
  for i, each in ipairs(failed.cases) do
    lines[i + 1] = message.case(signature, each, i < #failed.cases and "earlier call" or heading)
  end
  result.verdict, result.kind, result.message = "fail", fault.kind, table.concat(lines, "\n  ")
  result.counterexample, result.sizes = failed.case.inputs, failed.case.sizes
  result.replay = reduction.obstacle ~= "history" and replay.encode(failed.choices) or nil
  return reduction.finding.verdicts and reduction.finding.verdicts()
end

---@param terms vernier.Contract
---@param result vernier.CheckReport
---@param progress vernier.Progress
local function settle(terms, result, progress)
  local needed = math.max(math.min(10, (terms.cases + 2) // 3), terms.cases // 10)
  for i, output in ipairs(terms.signature.outputs) do
    local telling = progress.telling[i] or 0
    if telling < needed then
      result.message = ("only %d of %d cases judged an element of %s, and a pass needs %d%s"):format(
        telling, terms.cases, output.name == "return" and "the return value" or output.name, needed,
        progress.refusal and "\n  the reference refused cases such as " .. progress.refusal or "")
      return
    end
  end
  result.verdict = "pass"
  result.message = progress.refusal and ("never run, because the reference refuses them: cases such as %s")
    :format(progress.refusal)
end

---One worker takes every case, so that state left by one call shows in another. Now and then a case
---is also the first call of a new process, where state that is set up lazily shows.
---@param terms vernier.Contract
---@param result vernier.CheckReport
---@return vernier.Tensor? passed
local function search(terms, result)
  local costs, progress, history = probe.costs(terms), { telling = {} }, {}
  local worker <close> = Worker.new(terms.kernel, true)
  local newcomer <close> = Worker.new(terms.kernel, true)
  for number = 1, terms.cases do
    local candidate, _, refusal = trial.new(terms, propose(terms, costs, number))
    if candidate then
      result.cases = result.cases + 1
      local finding, tally = trial.run(candidate, worker, trial.ALL, terms.timeout)
      if not finding and number % FIRST_CALL_PERIOD == 0 and not terms.kernel.program.is_cuda then
        finding = trial.run(candidate, newcomer, { 1 }, terms.timeout)
        newcomer:stop()
      end
      if finding then
        worker:stop()
        local reduction = reduce.failure(candidate, finding, history)
        return record_failure(result, reduction, reduction.obstacle and "input" or "smallest input")
      end
      count(result, progress, candidate, tally --[[@as vernier.Tally]])
      history[#history + 1] = candidate.case.choices
    else
      result.discarded, progress.refusal = result.discarded + 1, progress.refusal or refusal
    end
  end
  settle(terms, result, progress)
end

---@param terms vernier.Contract
---@param result vernier.CheckReport
---@return vernier.Tensor? passed
local function run_again(terms, result)
  local record, problem = replay.decode(terms.replay)
  if not record then arguments.raise("value", "%s", problem) end
  ---@cast record vernier.Choice[]
  local recorded, choices, refusal = trial.new(terms, record)
  if not replay.fits(record, choices) then
    arguments.raise("value", "the replay string does not fit: it comes from another signature or other options")
  end
  if not recorded then
    result.discarded, result.message = 1, "the reference refuses this case: " .. tostring(refusal)
    return
  end
  result.cases = 1
  local worker <close> = Worker.new(terms.kernel, true)
  local finding, tally = trial.run(recorded, worker, trial.ALL, terms.timeout)
  finding = finding or reduce.confirm(recorded)
  if finding then return record_failure(result, { trial = recorded, finding = finding }, "input") end
  count(result, { telling = {} }, recorded, tally --[[@as vernier.Tally]])
  if result.judged == 0 and result.unconstrained > 0 then
    result.message = "every element of this case is unconstrained"
  else
    result.verdict = "pass"
  end
end

---@param definition vernier.CheckDefinition
---@return vernier.CheckReport
return function(definition)
  local terms = contract.new(definition)
  local result = {
    verdict = "inconclusive", name = terms.kernel.name, seed = terms.seed,
    cases = 0, discarded = 0, judged = 0, unconstrained = 0, largest = 0, max_share = 0,
  }
  probe.indices(terms)
  local passed = (terms.replay and run_again or search)(terms, result)
  result.ok = result.verdict == "pass"
  return report.watch(report.new(result, message.report, passed))
end
