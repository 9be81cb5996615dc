-- Runs a share of the cases on the build with ASan and UBSan. Only their reports count there: the values, and whatever
-- else goes wrong, are judged on the user's own build.
local Plan = require "vernier.check.plan"
local Trial = require "vernier.check.trial"
local copy = require "vernier.cases.copy"
local corners = require "vernier.check.corners"
local points = require "vernier.check.passes.points"
local replay = require "vernier.cases.replay"
local sanitized = require "vernier.instrument.sanitized"
local tablex = require "pl.tablex"

local DRAWN_CASES, BLOCK = 5 * Plan.PERIOD, 256
local EVERY_LENGTH_UP_TO, FIRST_NUMBER = 72, 1 << 43
-- Of trial.lua's runs: with aligned arrays, and with shifted ones. A larger case gets one of them.
local ALIGNED, SHIFTED = 2, 3
local RUNS, MOST_FOR_BOTH_RUNS = { ALIGNED, SHIFTED }, 5000
-- Each report ends a worker that is slow to start, and more would only repeat it.
local MOST_REPORTS, MOST_LOST = 6, 24
local TIMEOUT_FACTOR = 4
-- ASan may find its address range taken, where addresses are very random.
local TRIES_TO_START = 4

---@param bench vernier.Bench
---@param trial vernier.Trial
---@param runs integer[]
---@param allowed? string a deviation to take for granted
---@return vernier.SanitizerReport? report
---@return integer? run in which the calls ended; nil if they all returned
local function observe(bench, trial, runs, allowed)
  local known = copy(bench.known, { overread = true, [allowed or "overread"] = true })
  for _ = 1, TRIES_TO_START do
    if not select(2, bench.worker:try_to_start()) then
      local _, fault, run = trial:run(copy(bench, { known = known }), runs)
      return sanitized.report(fault), run
    end
  end
  return nil, runs[1]
end

---Undefined behaviour is a deviation where it needs arrays that are not aligned, or is arithmetic on what a NaN, an
---infinity or an extreme value was converted to.
---@param bench vernier.Bench
---@param trial vernier.Trial
---@param report vernier.SanitizerReport
---@param run integer
---@return vernier.Finding?
local function name_finding(bench, trial, report, run)
  local finding = { kind = "undefined behaviour", text = report.text, subject = report.place, trial = trial, run = run }
  local function deviation(kind)
    if bench.known[kind] then return nil end
    return copy(finding, { kind = kind, text = "undefined behaviour at " .. report.text })
  end
  if run ~= ALIGNED and not bench.known.alignment and not observe(bench, trial, { run }, "alignment") then
    return observe(bench, trial, { run }) and deviation "alignment" or finding
  end
  local plain = report.is_arithmetic and next(trial:corners()) and trial:without(corners.ALL)
  if not plain then return finding end
  local again = observe(bench, plain, { run })
  if again then return copy(finding, { text = again.text, subject = again.place, trial = plain }) end
  local removed, needed = {}, nil
  for _, corner in ipairs(corners.ALL) do -- those that are allowed go first, so that they cannot take the blame
    table.insert(removed, bench.known[corners.NAMES[corner]] and 1 or #removed + 1, corner)
  end
  for count, corner in ipairs(removed) do
    local fewer = not needed and trial:without(table.move(removed, 1, count, 1, {}))
    needed = needed or fewer and not observe(bench, fewer, { run }) and corners.NAMES[corner]
  end
  return needed and deviation(needed) or nil
end

---@param contract vernier.Contract the user's
---@return fun(bench: vernier.Bench, trial: vernier.Trial, runs: integer[]): vernier.Finding[], vernier.Tally?
local function classifier(contract)
  return function(bench, trial, runs)
    if trial.case.is_empty then return {} end
    local report, run = observe(bench, trial, runs)
    if not run then return {}, { is_judged = {} } end
    -- What the reference refuses lies outside the contract.
    if not Trial.read(contract, trial.choices) then return {} end
    if not report then return {}, { is_judged = {}, is_lost = true } end
    return { name_finding(bench, trial, report, run) }
  end
end

---A temporary may be too short for one length alone, and the first drawn cases have only some of the small ones.
---@param contract vernier.Contract
---@return vernier.Point[]
local function list_lengths(contract)
  local list, count = {}, #contract.sizes
  for i = 0, math.min(count * EVERY_LENGTH_UP_TO, contract.cases or math.maxinteger) - 1 do
    local sizes = {}
    for k, size in ipairs(contract.sizes) do
      sizes[size.name] = k == 1 + i % count and 1 + i // count or 2 + i % 4
    end
    list[#list + 1] = { number = FIRST_NUMBER + i, sizes = sizes }
  end
  return list
end

---@param search vernier.CheckSearch
---@param contract vernier.Contract of the sanitized build
---@return boolean has_run some call returned, or was reported
---@return integer lost cases whose calls failed in another way
local function run_share(search, contract)
  local drawn, reports, has_run, lost = math.min(DRAWN_CASES, contract.cases or DRAWN_CASES), 0, false, 0
  local found = tablex.insertvalues(list_lengths(contract), search.instrumented.exploration:result().points)
  search:run {
    last = drawn + #found, block = BLOCK, contract = contract, runs = RUNS, is_uncounted = true,
    trial = function(number)
      return points.trial(contract, found[number - drawn] or { number = number, is_drawn = true })
    end,
    examine = function(bench, trial)
      local one = { RUNS[1 + trial.case.alignment_variant % #RUNS] }
      return contract.classify(bench, trial, trial.case.largest <= MOST_FOR_BOTH_RUNS and RUNS or one)
    end,
    visit = function(_, outcome)
      reports = reports + (outcome.status == "fail" and 1 or 0)
      local is_lost = outcome.tally and outcome.tally --[[@as table]].is_lost
      has_run, lost = has_run or outcome.tally ~= nil and not is_lost or reports > 0, lost + (is_lost and 1 or 0)
      return reports >= MOST_REPORTS and search.has_fault or lost >= MOST_LOST
    end,
  }
  return has_run, lost
end

---@param search vernier.CheckSearch
---@param fields table
return function(search, fields)
  local job = search.instrumented.sanitized
  if not job or search.is_over then return end
  local built = job:result()
  if not built.program then return table.insert(fields.notes, "the sanitizers were left out: " .. built.problem) end
  local kernel = sanitized.kernel(search.contract.kernel, built.program, search.instrumented.folder)
  local contract = points.unjudged(search.contract, kernel, {
    classify = classifier(search.contract), timeout = TIMEOUT_FACTOR * search.contract.timeout,
  })
  if contract.replay then
    local trial = Trial.read(contract, assert(replay.decode(contract.replay)))
    search:run { last = 1, contract = contract, runs = RUNS, is_uncounted = true, trial = function() return trial end }
    return
  end
  local has_run, lost = run_share(search, contract)
  if not has_run then
    table.insert(fields.notes, "the sanitizers were left out: no call of the kernel returned under them")
  elseif lost > 0 and not search.has_fault then
    table.insert(fields.notes, "the sanitizers missed some cases, whose calls failed under them with no report")
  end
end
