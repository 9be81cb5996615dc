-- Runs one sweep of one shard in the workers: its saved failures, then its cases, shrinking the first
-- failure of each signature as it appears.
local batches = require "vernier.sweep.batches"
local core = require "vernier.core"
local definition = require "vernier.sweep.definition"
local path = require "pl.path"
local pool = require "vernier.sweep.pool"
local progress = require "vernier.support.progress"
local replay = require "vernier.cases.replay"
local saved = require "vernier.sweep.saved"
local shrink = require "vernier.cases.shrink"
local summary = require "vernier.sweep.summary"
local todo = require "vernier.sweep.todo"

local clock = core.public.clock
local shard = {}

---@class vernier.Unsettled
---@field case? integer
---@field signature string
---@field outcome? vernier.Outcome without choices after a crash or a hang; none when an earlier run found it

---@class vernier.Run
---@field sweep vernier.Sweep
---@field options vernier.SweepOptions
---@field pool vernier.Pool
---@field journal vernier.Journal
---@field result vernier.SweepResult
---@field count integer of this shard's cases
---@field todo vernier.Todo
---@field timeout number
---@field began number
---@field deadline number
---@field settled table<string, boolean> the signatures that have their record
---@field unsettled table<string, vernier.Unsettled>
---@field hangs integer
---@field has_started? boolean a batch has; the first one does even when loading took all the time
---@field slowest? number seconds of the slowest case that returned
---@field usual? number seconds of a recent one

-- Later signatures are recorded as they were found.
local MOST_SHRUNK <const> = 5

---@param sweep vernier.Sweep with the command's options applied
---@param options vernier.SweepOptions
---@return vernier.Run run still without its pool, its journal, its result and its times
function shard.plan(sweep, options)
  local count = sweep.cases and (sweep.cases - options.shard) // options.shards + 1 or math.maxinteger // options.shards
  return {
    sweep = sweep, options = options, count = count, todo = todo.new(count),
    timeout = sweep.timeout or definition.TIMEOUT, settled = {}, unsettled = {}, hangs = 0,
  }
end

---Takes in a record of this sweep from an earlier run.
---@param run vernier.Run
---@param record table
function shard.resume(run, record)
  if record.type == "cases" then
    run.todo:remove((record.first - run.options.shard) // run.options.shards, record.count)
    for _, failed in ipairs(record.failed) do
      batches.note_failure(run, failed.case, failed.signature)
    end
  elseif record.type == "failure" then
    run.settled[record.signature], run.unsettled[record.signature] = true, nil
  end
end

---@param run vernier.Run
---@param failure vernier.Outcome
---@return vernier.FailureRecord
local function record_of(run, failure)
  local name, text = run.sweep.name --[[@as string]], replay.encode(failure.choices)
  local words = { "vernier", "sweep", path.abspath(run.options.file), "--only=" .. name, "--replay", text }
  if run.options.timeout then table.insert(words, "--timeout=" .. run.timeout) end
  for i, word in ipairs(words) do
    if word:find "[^%w_@%%+=:,./-]" then words[i] = "'" .. word:gsub("'", "'\\''") .. "'" end
  end
  return {
    type = "failure", sweep = name, signature = failure.signature, message = failure.message, replay = text,
    kind = (failure.signature == "crash" or failure.signature == "hang") and failure.signature or "check",
    counterexample = run.pool:describe(name, failure.choices, run.timeout), command = table.concat(words, " "),
  }
end

---Waiting out the whole timeout for every candidate would take hours, so a hang is shrunk with a
---short one. The result is then checked with the whole.
---@param run vernier.Run
---@param found vernier.Unsettled
---@return vernier.Outcome failure
---@return string? note
local function reduce(run, found)
  local name, is_hang = run.sweep.name --[[@as string]], found.signature == "hang"
  local timeout = is_hang and math.min(run.timeout, math.max(0.2, 10 * (run.slowest or 0.1))) or run.timeout
  local function evaluate(choices)
    progress.show(1, "shrinking a failure")
    return run.pool:evaluate(name, choices, timeout)
  end
  local first = found.outcome
    or { status = "fail", signature = found.signature, message = "it failed in an earlier run" }
  local again = evaluate(first.choices or { seed = run.result.seed, case = found.case })
  first.choices = first.choices or again.choices
  if again.status ~= "fail" or again.signature ~= found.signature then
    return first, "it did not fail that way again, so it may depend on chance or on earlier cases"
  end
  if not found.outcome then first = again end
  local seconds = run.sweep.shrink_time or definition.SHRINK_TIME
  seconds = #run.result.failures < MOST_SHRUNK and math.min(seconds, math.max(5, run.deadline - clock())) or 0
  local deadline = clock() + seconds
  while true do
    local smallest, finished = shrink(first, evaluate, deadline - clock())
    if smallest ~= first and timeout < run.timeout then
      smallest = run.pool:evaluate(name, smallest.choices, run.timeout)
    end
    if smallest.signature == first.signature then return smallest, not finished and summary.CUT_SHORT or nil end
    timeout = math.min(run.timeout, 4 * timeout) -- that case was only slow
  end
end

---@param run vernier.Run
---@param found vernier.Unsettled
local function settle(run, found)
  local failure, note = reduce(run, found)
  local record = record_of(run, failure)
  local origin = { file = path.abspath(run.options.file), way = record.kind == "check" and "returned" or "isolated" }
  origin.timeout = record.kind == "hang" and run.timeout or nil
  local spec, problem = saved.add(run.sweep, record.replay, origin, record.counterexample)
  record.case, record.spec, record.note = found.case, spec, problem or note
  run.journal:add(record)
  run.settled[found.signature], run.unsettled[found.signature] = true, nil
  shard.announce(run, record)
end

---@param run vernier.Run
---@param record vernier.FailureRecord
function shard.announce(run, record)
  progress.clear()
  io.stdout:write(("sweep '%s' found a failure, seed %d\n%s\n"):format(
    record.sweep, run.result.seed, table.concat(summary.failure(record --[[@as table]]), "\n"))):flush()
end

---@param run vernier.Run
local function try_saved(run)
  local earlier, notes = saved.list(run.sweep)
  for _, note in ipairs(notes) do
    io.stderr:write("vernier: ", note, "\n")
  end
  for _, choices in ipairs(earlier) do
    local outcome = run.pool:evaluate(run.sweep.name, choices, run.timeout)
    if outcome.status == "fail" and not run.settled[outcome.signature] then
      settle(run, { signature = outcome.signature, outcome = outcome })
    end
  end
end

---@param run vernier.Run
---@return string stopped why it ended
function shard.run(run)
  if run.options.shard == 1 then try_saved(run) end -- in one shard only, so that a split finds each once
  while true do
    if run.options.fail_fast and next(run.settled) and not next(run.unsettled) then
      return run.todo:lowest() and "failure" or "complete"
    end
    batches.run(run)
    local earliest
    for _, found in pairs(run.unsettled) do
      if not earliest or found.case < earliest.case then earliest = found end
    end
    if not earliest then break end
    settle(run, earliest)
  end
  return not run.todo:lowest() and "complete" or batches.is_stalled(run) and "hangs" or "time"
end

---Runs the one case of the sweep's replay string.
---@param run vernier.Run
---@return vernier.Outcome
function shard.replay(run)
  local choices, problem = replay.decode(run.sweep.replay)
  if not choices then return pool.abort(problem) end
  local outcome = run.pool:evaluate(run.sweep.name, choices, run.timeout)
  if outcome.status == "error" then pool.abort(outcome.message) end
  if not replay.fits(choices, outcome.choices) then pool.abort(replay.MISFIT) end
  if outcome.status == "discard" then pool.abort "g:assume discarded the replayed case, so nothing was judged" end
  if outcome.status == "fail" then
    local record = record_of(run, outcome) --[[@as table]]
    record.found = "by the replay string"
    io.stdout:write(("sweep '%s' failed\n%s\n"):format(record.sweep, table.concat(summary.failure(record), "\n")))
  else
    io.stdout:write(("sweep '%s' passed the replayed case\n"):format(run.sweep.name))
  end
  return outcome
end

return shard
