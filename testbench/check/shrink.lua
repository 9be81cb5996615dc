-- From a finding in a long-lived worker to the smallest trial that shows the same in a new one. A finding that needs
-- earlier calls, or luck, is renamed for that.
local Trial = require "vernier.check.trial"
local case = require "vernier.check.case"
local copy = require "vernier.cases.copy"
local corners = require "vernier.check.corners"
local examine = require "vernier.check.examine"
local kinds = require "vernier.check.kinds"
local shrink_choices = require "vernier.cases.shrink"
local tablex = require "pl.tablex"

local shrink = {}

-- Shrinking stops after so much work, counted in elements, so that one seed gives one result.
local BUDGETS = { fault = 6e6, deviation = 4e5 }
local COST_OF_A_CALL, COST_OF_A_PROCESS, COST_OF_A_HANG = 3e3, 1e4, 2e5
local MOST_SECONDS, TRIES, MOST_EARLIER_CALLS = 30, 4, 4
local HUGE = 1 << 23

---@class vernier.Shrunk: vernier.Finding
---@field known vernier.Known what was taken for granted while it shrank
---@field obstacle? "slow"|"size"|"history"|"chance" why no small trial stands for it

---@alias vernier.Wanted fun(finding: vernier.Finding): boolean

---@param findings vernier.Finding[]
---@param is_wanted vernier.Wanted
---@return vernier.Finding?
local function find(findings, is_wanted)
  return findings[tablex.find_if(findings, is_wanted) or 0]
end

---A hang shrinks under a quick timeout. The result is confirmed with the real one.
---@param finding vernier.Finding
---@return number?
local function quick_seconds(finding)
  return finding.is_hang and examine.quick_seconds(finding.trial.contract) or nil
end

---Such a case of the option `large` had one run, and one more would spend the whole budget.
---@param trial vernier.Trial
---@return boolean
local function is_huge(trial)
  return trial.contract.large == true and trial.case.largest > HUGE
end

---Runs a trial in new processes. A race does not show every time.
---@param trial vernier.Trial
---@param known vernier.Known
---@param is_wanted vernier.Wanted
---@param tries integer
---@param seconds? number
---@return vernier.Finding?
local function confirm(trial, known, is_wanted, tries, seconds)
  for _ = 1, tries do
    local bench <close> = examine.new_bench(trial.contract, known, seconds)
    local runs = is_huge(trial) and { Trial.FIRST_RUN } or Trial.ALL_RUNS
    local finding = find(examine.trial(bench, trial, runs), is_wanted)
    if finding then return finding end
  end
end

---Halves the earlier cases for as long as one half is enough to make the last fail.
---@param trial vernier.Trial
---@param known vernier.Known
---@param is_wanted vernier.Wanted
---@param history vernier.KernelCase[] those that ran before it in its worker
---@return vernier.Trial? trial with the few that matter
---@return boolean? needs_many it fails again, but only after more calls than a replay string should hold
local function find_history(trial, known, is_wanted, history)
  local function fails_after(earlier)
    local bench <close> = examine.new_bench(trial.contract, known)
    for _, each in ipairs(earlier) do
      trial:rehearse(bench, each)
    end
    return find(examine.trial(bench, trial, Trial.ALL_RUNS), is_wanted) and earlier
  end
  local needed = history[1]
    and (fails_after { history[#history] } or fails_after { history[1] } or fails_after(history))
  if not needed then return nil end
  while #needed > 1 do
    local half = #needed // 2
    local fewer = fails_after(tablex.sub(needed, half + 1, #needed)) or fails_after(tablex.sub(needed, 1, half))
    if not fewer then break end
    needed = fewer
  end
  if #needed > MOST_EARLIER_CALLS then return nil, true end
  local records = tablex.imap(function(each) return each.choices end, needed)
  records[#records + 1] = trial.case.choices
  return (Trial.read(trial.contract, case.removing(case.join(records), trial:removed())))
end

---The corners to keep out of every candidate, so that a finding cannot drift into one of them.
---@param finding vernier.Finding
---@return integer[]
local function kept_out(finding)
  local kind, removed = kinds.named(finding.kind), finding.trial:removed()
  local is_of_values = finding.kind == "wrong value" or finding.kind == "approximate" or kind.corner
  if not is_of_values then return removed end
  local present = finding.trial:corners()
  local others = tablex.filter(corners.ALL, function(corner)
    return corner ~= kind.corner and (tablex.find(removed, corner) or not present[corners.NAMES[corner]])
  end)
  others[#others + 1] = tablex.find(removed, corners.SIGNALLING) and corners.SIGNALLING
  return others
end

---@param finding vernier.Finding
---@param known vernier.Known
---@param is_wanted vernier.Wanted
---@param is_fresh boolean every candidate gets a new process
---@return vernier.Trial
local function shrink_trial(finding, known, is_wanted, is_fresh)
  local contract, removed, spent = finding.trial.contract, kept_out(finding), 0
  local facts, runs = contract.kernel.facts, { finding.run }
  local bench <close> = examine.new_bench(contract, known, quick_seconds(finding))
  local function shows_again() return find(examine.trial(bench, finding.trial, runs), is_wanted) ~= nil end
  if not shows_again() then
    runs = Trial.ALL_RUNS
    bench.worker:stop()
    shows_again()
  end
  is_fresh = is_fresh or not shows_again()
  local largest = 0 -- the shrinker tries any number as a size, and most would be far too large
  for _, each in ipairs(finding.trial.cases) do
    largest = math.max(largest, each.largest)
  end
  local function evaluate(record)
    local candidate, discard = Trial.read(contract, case.removing(record, removed), 2 * (largest + 1))
    local choices = case.split((candidate or discard --[[@as vernier.Discard]]).choices)
    spent = spent + COST_OF_A_CALL
    for _, each in ipairs(candidate and candidate.cases or {}) do
      spent = spent + each.elements
    end
    if not candidate or candidate.case.is_empty and not finding.trial.case.is_empty then
      return { status = "discard", choices = choices }
    end
    if is_fresh then bench.worker:stop() end
    spent = spent + (bench.worker.process and 0 or COST_OF_A_PROCESS * facts.startup_cost)
    local findings = examine.trial(bench, candidate, runs)
    if findings[1] and findings[1].is_hang then
      spent, bench.seconds = spent + COST_OF_A_HANG, examine.quick_seconds(contract)
    end
    return { status = find(findings, is_wanted) and "fail" or "pass", signature = "same", choices = choices }
  end
  local start = { status = "fail", signature = "same", choices = (case.split(finding.trial.choices)) }
  local budget = BUDGETS[kinds.named(finding.kind).class]
  local smallest = shrink_choices(start, evaluate, MOST_SECONDS, function() return spent > budget end)
  local plain = Trial.read(contract, smallest.choices)
  local needed = tablex.filter(removed, function(corner)
    return not plain or plain:corners()[corners.NAMES[corner] or "nan"] ~= nil
  end)
  return Trial.read(contract, case.removing(smallest.choices, needed)) or finding.trial
end

---@param finding vernier.Finding
---@param kind string
---@param note string
---@param obstacle? string
---@return vernier.Shrunk
local function renamed(finding, kind, note, obstacle)
  local text = finding.text .. "\n  " .. note
  return copy(finding, { kind = kind, text = text, obstacle = obstacle }) --[[@as vernier.Shrunk]]
end

---Results that differ between the calls of one process, and alike in every process, come from state that it keeps.
---@param finding vernier.Finding
---@param known vernier.Known
---@return vernier.Shrunk
function shrink.name_cause(finding, known)
  local trial = finding.trial
  if #trial.cases > 1 then return renamed(finding, "leftover state", "it happens only after the earlier call") end
  if finding.kind ~= "varying results" then return finding --[[@as vernier.Shrunk]] end
  local first
  for _ = 1, TRIES do
    local bench <close> = examine.new_bench(trial.contract, known)
    local results = trial:run(bench, Trial.ALL_RUNS)
    first = first or results
    if not tablex.deepcompare(first, results) then return finding --[[@as vernier.Shrunk]] end
  end
  return renamed(finding, "leftover state", "it happens only when the call is repeated, or only in the first")
end

---@param finding vernier.Finding
---@return vernier.Wanted
local function same_as(finding)
  local key = examine.key(finding)
  return function(other) return examine.key(other) == key end
end

---Whether a trial shows a finding, when every other deviation is taken for granted.
---@param finding vernier.Finding
---@param known vernier.Known
---@return vernier.Finding?
function shrink.confirm(finding, known)
  local is_fault = kinds.is_fault(finding)
  local found = confirm(finding.trial, known, is_fault and kinds.is_fault or same_as(finding),
    (is_fault or finding.kind == "variation") and TRIES or 1, quick_seconds(finding))
  if found and found.is_hang and finding.is_hang then found.text = finding.text end -- which names the real timeout
  return found
end

---@param finding vernier.Finding that `shrink.confirm` gave
---@param known vernier.Known
---@return vernier.Shrunk
function shrink.finding(finding, known)
  if is_huge(finding.trial) then
    return copy(finding, { obstacle = finding.kind == "hang" and "slow" or "size" }) --[[@as vernier.Shrunk]]
  end
  local has_history = #finding.trial.cases > 1
  local is_same = same_as(finding)
  local function is_wanted(other) return is_same(other) or has_history and kinds.is_fault(other) end
  for _, is_fresh in ipairs(has_history and { true } or { false, true }) do
    local smaller = shrink_trial(finding, known, is_wanted, is_fresh)
    local found = confirm(smaller, known, is_wanted, TRIES)
    if found then return shrink.name_cause(found, known) end
    -- A smaller case outlasts the quick timeout but ends: the time grows with the size.
    if finding.kind == "hang" then return copy(finding, { obstacle = "slow" }) --[[@as vernier.Shrunk]] end
  end
  return shrink.name_cause(finding, known)
end

---A finding that a new process does not show.
---@param finding vernier.Finding
---@param known vernier.Known
---@param history vernier.KernelCase[]
---@return vernier.Shrunk
function shrink.with_history(finding, known, history)
  local is_same, is_fault = same_as(finding), kinds.is_fault(finding)
  local function is_wanted(other) return is_same(other) or kinds.is_fault(other) end
  local longer, needs_many = find_history(finding.trial, known, is_wanted, history)
  local confirmed = longer and confirm(longer, known, is_wanted, is_fault and TRIES or 1)
  if confirmed then return shrink.finding(confirmed, known) end
  if needs_many then
    return renamed(finding, "leftover state", "it happens only after many earlier calls", "history")
  end
  return renamed(finding, is_fault and "varying results" or finding.kind, "it did not happen again with the same input",
    "chance")
end

return shrink
