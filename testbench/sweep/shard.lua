-- Runs one sweep of one shard in the workers: the failures that are known, then its cases. It records every outcome,
-- and shrinks the first failure of each signature as it appears. Problems are raised as plain text.
local core = require "vernier.core"
local definition = require "vernier.sweep.definition"
local input_counts = require "vernier.results.input_counts"
local path = require "pl.path"
local progress = require "vernier.support.progress"
local replay = require "vernier.cases.replay"
local saved = require "vernier.sweep.saved"
local search = require "vernier.cases.search"
local summary = require "vernier.sweep.summary"
local utils = require "pl.utils"

local clock = core.public.clock
local shard = {}

---A shard numbers its own cases from 1. Its nth is the sweep's case `shard + (n - 1) * shards`.
---@class vernier.ShardRun
---@field sweep vernier.Sweep
---@field options vernier.SweepOptions
---@field workers vernier.Workers
---@field remote vernier.Remote on a worker of its own, since the others are busy while it shrinks
---@field journal vernier.Journal
---@field result vernier.SweepResult
---@field deadline number

-- Failures with further signatures are recorded as they were found.
local MOST_SHRUNK <const> = 5
-- Shrinking gets this long even when the time for cases has run out.
local LEAST_SHRINK_SECONDS <const> = 5
-- No finished case stays unwritten for much longer.
local WRITE_SECONDS <const> = 0.05
-- A sweep gives up when so many cases have hung, and that has cost so long.
local MOST_HANGS, MOST_HUNG_SECONDS <const> = 5, 120

---@param sweep vernier.Sweep
---@param options vernier.SweepOptions
---@param remote vernier.Remote
---@param failure vernier.Outcome
---@return vernier.FailureRecord
function shard.failure_record(sweep, options, remote, failure)
  local text = replay.encode(failure.choices)
  local words = { "vernier", "sweep", path.abspath(options.file), "--only=" .. sweep.name, "--replay", text }
  if options.timeout then table.insert(words, "--timeout=" .. options.timeout) end
  return {
    type = "failure", sweep = sweep.name, signature = failure.signature, message = failure.message, replay = text,
    kind = (failure.signature == "crash" or failure.signature == "hang") and failure.signature or "check",
    counterexample = remote:describe(failure.choices), command = utils.quote_arg(words),
  }
end

---@param run vernier.ShardRun
---@param record vernier.FailureRecord
local function announce(run, record)
  progress.clear()
  io.stdout:write(("sweep '%s' found a failure, seed %d\n%s\n"):format(
    record.sweep, run.result.seed, table.concat(summary.failure(record --[[@as table]]), "\n")))
  io.stdout:flush()
end

---Shrinks, saves and records a failure, unless one with its signature has been.
---@param run vernier.ShardRun
---@param found vernier.Outcome
---@param case integer? nil for a saved failure, which has its choices
local function settle(run, found, case)
  local result = run.result
  if result.is_shrunk[found.signature] then return end
  local seconds = #result.failures >= MOST_SHRUNK and 0
    or math.min(run.sweep.shrink_time or definition.SHRINK_TIME, math.max(LEAST_SHRINK_SECONDS, run.deadline - clock()))
  local failure, note = run.remote:shrink(found, case and { seed = result.seed, case = case } or found.choices, seconds)
  local record = shard.failure_record(run.sweep, run.options, run.remote, failure)
  local origin = { file = path.abspath(run.options.file), way = record.kind == "check" and "returned" or "isolated" }
  origin.timeout = record.kind == "hang" and run.remote.timeout or nil
  local spec, problem = saved.add(run.sweep, record.replay, origin, record.counterexample)
  record.case, record.spec, record.note = case, spec, problem or note
  announce(run, record)
  run.journal:add(record)
end

---Those of the run that is resumed, then the saved ones and the sweep's own replay string.
---@param run vernier.ShardRun
local function try_known_failures(run)
  for _, record in ipairs(run.result.failures) do
    announce(run, record)
  end
  for signature, case in require("pl.tablex").sortv(run.result.first_failed) do
    settle(run, { status = "fail", signature = signature, choices = {} }, case)
  end
  if run.options.shard > 1 then return end -- so that a split finds each once
  local function evaluate(choices) return run.remote:evaluate(choices) end
  for outcome in saved.outcomes(run.sweep, evaluate) do
    if outcome.note then io.stderr:write("vernier: ", outcome.note, "\n") end
    if outcome.status == "error" then error(outcome.message, 0) end
    if outcome.status == "fail" then settle(run, outcome) end
  end
end

---The stretches of this shard's cases that no earlier run has finished, in order.
---@param run vernier.ShardRun
---@return {first: integer, last: integer}[]
local function unfinished(run)
  local shards, cases, done = run.options.shards, run.sweep.cases, run.result.stretches or {}
  local count = cases and (cases - run.options.shard) // shards + 1 or math.maxinteger // shards - 1
  local stretches, from = {}, 1
  local function extend_to(last)
    if from <= math.min(last, count) then stretches[#stretches + 1] = { first = from, last = math.min(last, count) } end
  end
  table.sort(done, function(a, b) return a.first < b.first end)
  for _, stretch in ipairs(done) do
    local before = (stretch.first - run.options.shard) // shards
    extend_to(before)
    from = before + stretch.count + 1
  end
  extend_to(count)
  return stretches
end

---Gathers consecutive outcomes into records of the type "cases". Close it to write the last.
---@param run vernier.ShardRun
---@return {add: fun(case: integer, outcome: vernier.SentOutcome), write: fun(), write_if_due: fun()}
local function recorder(run)
  local self, record, due_at = {}, nil, 0
  function self.write()
    local full = record
    record = nil
    if full then run.journal:add(full) end
  end
  function self.write_if_due()
    if clock() > due_at then self.write() end
  end
  function self.add(case, outcome)
    if record and case ~= record.first + record.count * run.options.shards then self.write() end
    if not record then
      due_at, record = clock() + WRITE_SECONDS, {
        type = "cases", sweep = run.sweep.name, first = case, count = 0, discards = 0, failed = {}, seconds = 0.0,
        measures = {}, coverage = input_counts.new(),
      }
    end
    local status, measure = outcome.status, outcome.measure
    if outcome.sources then run.journal:add { type = "sources", digests = outcome.sources } end
    record.count, record.seconds = record.count + 1, record.seconds + (outcome.seconds or 0)
    if status == "discard" then
      record.discards = record.discards + 1
    elseif status == "inconclusive" then
      record.inconclusive, record.doubt = (record.inconclusive or 0) + 1, record.doubt or outcome.message
    else
      input_counts.count(record.coverage, outcome.tensors or "")
    end
    if status == "fail" then table.insert(record.failed, { case = case, signature = outcome.signature }) end
    if measure and run.journal.file then table.insert(record.measures, { case, table.unpack(measure) }) end
    self.write_if_due()
  end
  return setmetatable(self, { __close = self.write })
end

---@param run vernier.ShardRun
---@return "complete"|"time"|"failure"|"hangs" stopped why it ended
function shard.run(run)
  local options, result, remote, hangs = run.options, run.result, run.remote, 0
  local cases <close> = recorder(run)
  local function reason_to_stop()
    if options.fail_fast and result.failures[1] then return "failure" end
    return hangs >= MOST_HANGS and hangs * remote.timeout >= MOST_HUNG_SECONDS and "hangs" or nil
  end
  local function visit(number, outcome)
    local case = options.shard + (number - 1) * options.shards
    if outcome.status == "error" then error(("case %d: %s"):format(case, outcome.message), 0) end
    cases.add(case, outcome)
    remote.slowest = math.max(remote.slowest, outcome.seconds or 0)
    if outcome.status ~= "fail" then return false end
    if outcome.signature == "hang" then hangs = hangs + 1 end
    if not result.is_shrunk[outcome.signature] then cases.write() end
    settle(run, outcome, case)
    return reason_to_stop() ~= nil
  end
  try_known_failures(run)
  for _, stretch in ipairs(unfinished(run)) do
    local ending = reason_to_stop() or search.run {
      first = stretch.first, last = stretch.last, seconds = run.deadline - clock(), timeout = remote.timeout,
      workers = run.workers, visit = visit, on_wait = cases.write_if_due,
      task = { name = result.name, seed = result.seed, shard = options.shard, shards = options.shards },
      label = function() return ("%d cases, %d failed: %s"):format(result.cases, result.failed, result.name) end,
    }
    if ending ~= "complete" then return reason_to_stop() or "time" end
  end
  return "complete"
end

return shard
