-- From a failure in the long-lived worker to the smallest trial that fails in a new one.
local Worker = require "vernier.kernel.worker"
local case = require "vernier.check.case"
local shrink = require "vernier.cases.shrink"
local trial = require "vernier.check.trial"

local reduce = {}

-- Shrinking stops after this much work, counted in elements, so that one seed gives one result.
local BUDGET, COST_OF_A_CALL, COST_OF_A_PROCESS, COST_OF_A_HANG = 1.4e7, 3e3, 2e4, 4e5
local MOST_SECONDS, QUICK_TIMEOUT, TRIES, MOST_EARLIER_CALLS = 30, 0.04, 4, 4

---While a hang shrinks, this stands for the timeout. The result is confirmed with the real one.
---@param terms vernier.Contract
---@return number
local function quick_timeout(terms)
  return math.min(terms.timeout, QUICK_TIMEOUT * (terms.kernel.program.is_cuda and 10 or 1))
end

---@param failed vernier.Trial
---@param runs integer[]
---@param seconds? number
---@return vernier.Finding?
local function in_new_process(failed, runs, seconds)
  local worker <close> = Worker.new(failed.terms.kernel, true)
  return (trial.run(failed, worker, runs, seconds or failed.terms.timeout))
end

---Tries a few times, since a race does not show every time.
---@param failed vernier.Trial
---@return vernier.Finding?
function reduce.confirm(failed)
  for _ = 1, TRIES do
    local finding = in_new_process(failed, trial.ALL)
    if finding then return finding end
  end
end

---Halves the earlier cases for as long as one half is enough to make the last fail.
---@param failed vernier.Trial
---@param history vernier.Choice[][] the records of the cases that ran before it
---@return vernier.Trial? trial with the few that matter
---@return boolean? needs_many it fails again, but only after more calls than a replay string should hold
local function find_history(failed, history)
  local terms = failed.terms
  local function fails_after(records)
    local worker <close> = Worker.new(terms.kernel, true)
    for _, record in ipairs(records) do
      trial.rehearse(terms, worker, assert((case.read(terms, record)))[1], terms.timeout)
    end
    return trial.run(failed, worker, trial.ALL, terms.timeout) and records
  end
  local needed = #history > 0 and fails_after { history[#history] } or history
  while #needed > 1 do
    local half = #needed // 2
    local fewer = fails_after(table.move(needed, half + 1, #needed, 1, {}))
      or fails_after(table.move(needed, 1, half, 1, {}))
    if not fewer then break end
    needed = fewer
  end
  if #needed > MOST_EARLIER_CALLS then
    return nil, fails_after(needed) ~= nil
  end
  return (trial.new(terms, case.join(table.move({ failed.case.choices }, 1, 1, #needed + 1, { table.unpack(needed) }))))
end

---@param failed vernier.Trial
---@param finding vernier.Finding
---@param is_fresh boolean every candidate gets a new process
---@return vernier.Trial
local function shrink_trial(failed, finding, is_fresh)
  local terms, spent = failed.terms, 0
  local seconds = finding.kind == "hang" and quick_timeout(terms) or terms.timeout
  local worker <close> = Worker.new(terms.kernel, true)
  local lone = trial.run(failed, worker, { finding.run }, seconds)
  local runs = lone and lone.kind == finding.kind and { finding.run } or trial.ALL
  is_fresh = is_fresh or runs == trial.ALL or not trial.run(failed, worker, runs, seconds)
  local function evaluate(record)
    local candidate, choices = trial.new(terms, record)
    spent = spent + COST_OF_A_CALL
    if not candidate then return { status = "discard", choices = choices } end
    if is_fresh then worker:stop() end
    spent = spent + (worker.process and 0 or COST_OF_A_PROCESS * (terms.kernel.program.is_cuda and 20 or 1))
    for _, each in ipairs(candidate.cases) do
      spent = spent + each.elements
    end
    local found = trial.run(candidate, worker, runs, seconds)
    if found and found.kind == "hang" then spent = spent + COST_OF_A_HANG end
    return { status = found and "fail" or "pass", signature = found and found.kind, choices = choices }
  end
  local start = { status = "fail", signature = finding.kind, choices = failed.choices }
  local smallest = shrink(start, evaluate, MOST_SECONDS, function() return spent > BUDGET end)
  return trial.new(terms, smallest.choices) or failed
end

---@class vernier.Reduction
---@field trial vernier.Trial
---@field finding vernier.Finding
---@field obstacle? "slow"|"history"|"chance" why no small trial stands for it

---@param failed vernier.Trial
---@param finding vernier.Finding
---@param history vernier.Choice[][]
---@return vernier.Reduction
function reduce.failure(failed, finding, history)
  local confirmed
  if finding.kind == "hang" then
    confirmed = in_new_process(failed, trial.ALL, quick_timeout(failed.terms))
  else
    confirmed = reduce.confirm(failed)
  end
  if not confirmed then
    local longer, needs_many = find_history(failed, history)
    confirmed = longer and reduce.confirm(longer)
    if not longer or not confirmed then
      return { trial = failed, finding = finding, obstacle = needs_many and "history" or "chance" }
    end
    failed = longer
  end
  for _, is_fresh in ipairs { #failed.cases > 1, true } do
    local smaller = shrink_trial(failed, confirmed, is_fresh)
    local found = reduce.confirm(smaller)
    if found then return { trial = smaller, finding = found } end
    -- A smaller case outlasts the quick timeout but ends: the time grows with the size.
    if confirmed.kind == "hang" then return { trial = failed, finding = finding, obstacle = "slow" } end
  end
  return { trial = failed, finding = confirmed }
end

return reduce
