-- Runs a trial, and says which findings it shows. A failure is a deviation if it goes away when that one thing is
-- changed: the arrays are padded or aligned, or no side is 0. explain.lua does the same for wrong values.
local Trial = require "vernier.check.trial"
local copy = require "vernier.cases.copy"
local diagnose = require "vernier.check.diagnose"
local explain = require "vernier.check.explain"
local judge = require "vernier.check.judge"
local kinds = require "vernier.check.kinds"
local known_of = require "vernier.check.known"
local refusal = require "vernier.check.refusal"
local tablex = require "pl.tablex"

---Where trials run, and what is taken for granted there.
---@class vernier.Bench
---@field worker vernier.Worker
---@field known vernier.Known
---@field seconds number that one call may take

---@class vernier.Finding
---@field kind string
---@field text string
---@field trial vernier.Trial which shows it; it may be a plainer one than was run
---@field run integer
---@field subject? string the array or the place that it is about
---@field at? integer the offset of the element
---@field size? vernier.ErrorSize
---@field wrong? vernier.Tensor which elements of the subject
---@field is_unsupported? boolean this processor cannot run the kernel
---@field is_shared? boolean the function named by `against` has it too
---@field is_hang? boolean it takes the whole timeout to show

-- Sizes are raised up to this to leave no side at 0, as one of n / 256 needs.
local MOST_FLOOR = 1024

local classify, observe

---@param bench vernier.Bench
---@param known vernier.Known
---@return vernier.Bench
local function knowing(bench, known)
  return { worker = bench.worker, seconds = bench.seconds, known = known }
end

---@param bench vernier.Bench
---@param trial vernier.Trial
---@param runs integer[]
---@param failure vernier.Finding
---@param kind string a deviation that changes how arrays lie
---@return vernier.Finding[] findings the failure as that deviation, and whatever else shows once it is allowed
---@return vernier.Tally? tally
local function retry_allowing(bench, trial, runs, failure, kind)
  local deviation = copy(failure, { kind = kind })
  local findings, tally = observe(knowing(bench, known_of.with(bench.known, { deviation })), trial, runs)
  if not kinds.find_fault(findings) then table.insert(findings, 1, deviation) end
  return findings, tally
end

---A read just past an array is harmless if what lies there does not reach the result.
---@param bench vernier.Bench
---@param trial vernier.Trial
---@param failure vernier.Finding
---@return vernier.Finding[] findings
---@return vernier.Tally? tally
local function try_padded(bench, trial, failure)
  local findings, tally = retry_allowing(bench, trial, Trial.ALL_RUNS, failure, "overread")
  local fault = kinds.find_fault(findings)
  if fault and fault.kind == "uninitialised memory" then
    return { copy(failure, { text = failure.text .. ", and the result depends on what is there" }) }
  end
  return findings, tally
end

---@param bench vernier.Bench
---@param trial vernier.Trial
---@param runs integer[]
---@param failure vernier.Finding
---@return vernier.Finding[] findings
---@return vernier.Tally? tally
local function try_aligned(bench, trial, runs, failure)
  local facts = trial.contract.kernel.facts
  if bench.known.alignment or not facts.detects.placement or not kinds.named(failure.kind).may_be_alignment
    or failure.is_unsupported or trial:setup(failure.run, bench.known).place == "start" then
    return { failure }
  end
  local note = ("\n  it passes when every array starts at a multiple of %d bytes"):format(facts.alignment)
  local findings, tally = retry_allowing(bench, trial, runs, copy(failure, { text = failure.text .. note }),
    "alignment")
  local fault = kinds.find_fault(findings)
  if fault then return fault.kind == failure.kind and { failure } or findings end
  -- A crash that comes by chance, or from earlier calls, would go away too.
  local _, again = trial:run(bench, { failure.run })
  if not again and not failure.at then return { failure } end
  return findings, tally
end

---@param bench vernier.Bench
---@param trial vernier.Trial
---@param runs integer[]
---@param results table<integer, string[]>
---@return vernier.Finding[] findings
---@return vernier.Tally? tally
local function judge_results(bench, trial, runs, results)
  local distinct = tablex.filter(runs, function(run)
    return run == runs[1] or not tablex.compare(results[run], results[runs[1]], "==")
  end)
  local first, repeated = results[Trial.FIRST_RUN], results[Trial.REPEAT_RUN]
  local change = distinct[2] and first and repeated and judge.difference(trial, first, repeated)
  local findings, tally = {}, nil
  if change and not bench.known.variation then
    local kind, text = diagnose(bench, trial, Trial.FIRST_RUN, change)
    local finding = { kind = kind, text = text, subject = change.name, at = change.at, trial = trial, run = 1 }
    if kind and kind ~= "varying results" then return try_aligned(bench, trial, runs, finding) end
    findings[1] = tablex.update(finding, { kind = "variation", text = change.text })
  end
  for _, run in ipairs(distinct) do
    local function classify_other(other, known)
      return classify(knowing(bench, known), other, distinct[2] and runs or { run })
    end
    local found, counted = explain(trial, results[run], run, known_of.with(bench.known, findings), classify_other)
    local fault = kinds.find_fault(found)
    if fault and fault.trial == trial and distinct[2] then
      local kind, text = diagnose(bench, trial, run, { name = fault.subject, at = fault.at, text = fault.text })
      if not kind and change then kind, text = "varying results", change.text end
      if kind then
        fault = { kind = kind, text = assert(text), subject = fault.subject, at = fault.at, trial = trial, run = run }
      end
      return try_aligned(bench, trial, runs, fault)
    end
    if fault then return found end
    tablex.insertvalues(findings, found)
    if not tally or counted.max_share > tally.max_share then tally = counted end
  end
  return findings, tally
end

---@param bench vernier.Bench
---@param trial vernier.Trial
---@param runs integer[]
---@return vernier.Finding[] findings
---@return vernier.Tally? tally
function observe(bench, trial, runs)
  local results, fault, run = trial:run(bench, runs)
  if not fault then return judge_results(bench, trial, runs, results) end
  local failure = {
    kind = fault.kind, text = fault.text, subject = fault.array, trial = trial, run = run,
    is_unsupported = fault.is_unsupported,
  }
  local is_near = fault.kind == "out-of-bounds read" and (fault.distance or -1) >= 0
    and fault.distance < kinds.OVERREAD_BYTES
  if is_near and not bench.known.overread then return try_padded(bench, trial, failure) end
  return try_aligned(bench, trial, runs, failure)
end

---The same trial, with sizes just large enough to leave no side at 0.
---@param trial vernier.Trial
---@return vernier.Trial?
local function filled_out(trial)
  local record, floor = copy(trial.choices), 1
  while floor <= MOST_FLOOR do
    for i, choice in ipairs(trial.choices) do
      if choice.kind == "shape" then
        record[i] = { kind = "shape", value = tablex.imap(math.max, choice.value, floor) }
      end
    end
    local larger = Trial.read(trial.contract, record)
    if larger and not larger.case.is_empty then return larger end
    floor = 2 * floor
  end
end

---@param bench vernier.Bench
---@param trial vernier.Trial
---@param runs integer[]
---@return vernier.Finding[] findings
---@return vernier.Tally? tally unless the calls ended in a fault
function classify(bench, trial, runs)
  local findings, tally = observe(bench, trial, runs)
  local first = findings[1]
  local refused = first and first.kind == "unwritten output" and refusal(bench, first.trial)
  if refused then
    local text = first.text .. ", and the status says that the input was refused"
    return { not bench.known[refused] and copy(first, { kind = refused, text = text }) or nil }
  end
  if not trial.case.is_empty then return findings, tally end
  for _, finding in ipairs(findings) do
    local kind = kinds.named(finding.kind)
    if not (kind.is_absolute or kind.setup or kind.name == "empty" or finding.is_unsupported) then
      local larger = kind.class == "fault" and filled_out(trial)
      local others = larger and classify(bench, larger, runs) or {}
      local fault = kinds.find_fault(others)
      if fault and fault.kind == finding.kind then return others end
      local text = finding.at and finding.text or ("%s: %s"):format(finding.kind, finding.text)
      return { { kind = "empty", text = text, trial = trial, run = finding.run, is_hang = finding.kind == "hang" } }
    end
  end
  return findings, tally
end

return classify
