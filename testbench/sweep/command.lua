-- What `vernier sweep` does once its options are read: plans or resumes a shard, runs each sweep, and
-- decides the exit status.
local core = require "vernier.core"
local definition = require "vernier.sweep.definition"
local journal = require "vernier.sweep.journal"
local pool = require "vernier.sweep.pool"
local process = require "vernier.support.lines"
local progress = require "vernier.support.progress"
local shard = require "vernier.sweep.shard"
local summary = require "vernier.sweep.summary"
local usage = require "vernier.support.usage"
local uv = require "luv"

local vn = core.public

---@param runs vernier.Run[]
---@param options vernier.SweepOptions
---@param digest string
---@return vernier.Journal
local function open_journal(runs, options, digest)
  local by_name, seeds, plans = {}, {}, {}
  for _, run in ipairs(runs) do
    by_name[run.sweep.name] = run
  end
  local log = journal.open(options, function(record)
    if by_name[record.sweep] then shard.resume(by_name[record.sweep], record) end
  end)
  local advice = "; use another --out, or --fresh to discard them"
  if log.shard.digest and log.shard.digest ~= digest then
    pool.abort(options.out .. " holds results of another sweep file, or of this one before it changed" .. advice)
  end
  for _, result in ipairs(log.shard.sweeps) do
    seeds[result.name] = result.seed
  end
  -- Shards that start apart have only the file in common.
  local usual_seed = options.shards > 1 and tonumber(digest, 16) >> 2 or definition.new_seed()
  for i, run in ipairs(runs) do
    local name = run.sweep.name
    plans[i] = { name = name, seed = run.sweep.seed or seeds[name] or usual_seed, cases = run.sweep.cases }
    if seeds[name] and seeds[name] ~= plans[i].seed then
      pool.abort(("%s holds results for seed %d, not %d%s"):format(options.out, seeds[name], plans[i].seed, advice))
    end
  end
  log:add {
    type = "run", file = require("pl.path").abspath(options.file), digest = digest, shard = options.shard,
    shards = options.shards, sweeps = plans, vernier = vn.version, host = uv.os_gethostname(),
    started = os.date "!%Y-%m-%dT%H:%M:%SZ",
  }
  for _, result in ipairs(log.shard.sweeps) do
    local run = by_name[result.name]
    if run then run.journal, run.result = log, result end
  end
  return log
end

local STOPS = {
  time = "the time ran out",
  failure = "--fail-fast stopped it",
  hangs = "it stopped because hangs had taken over two minutes",
}

-- A shard with fewer cases leaves the share of discards to `vernier report`.
local LEAST_TO_OBJECT <const> = 100

---Prints how a sweep ended.
---@param run vernier.Run
---@return integer status
local function conclude(run)
  local result, details = run.result, {}
  local objection = (run.options.shards == 1 or result.cases >= LEAST_TO_OBJECT or result.cases == 0 and run.count > 0)
    and summary.objection(result.cases, result.discards) or nil
  local verdict, status = "passed", usage.PASSED
  if result.failed > 0 or #result.failures > 0 then
    verdict, status = "failed", usage.FAILED
    details[1] = ("  failing cases: %d"):format(result.failed)
  elseif result.error then
    verdict, status = "is unusable", usage.UNUSABLE
  elseif objection and result.stopped then
    verdict, status = "failed", result.cases > result.discards and usage.FAILED or usage.UNUSABLE
    details[1] = "  " .. objection
  end
  for _, found in pairs(run.unsettled) do
    details[#details + 1] = ("  case %d failed and is not shrunk yet (%s)"):format(found.case, found.signature)
  end
  details[#details + 1] = STOPS[result.stopped] and "  " .. STOPS[result.stopped]
  progress.clear()
  io.stdout:write(summary.text(result, result.stopped and verdict or "was interrupted", details), "\n"):flush()
  if result.error then usage.refuse(result.error) end
  return status
end

---@param run vernier.Run
---@param seconds number its share of the time
---@return integer status
local function run_sweep(run, seconds)
  local result, options = run.result, run.options
  local part = options.shards > 1 and (", shard %d of %d"):format(options.shard, options.shards) or ""
  io.stdout:write(("sweep '%s': seed %d%s\n"):format(result.name, result.seed, part))
  if result.cases > 0 then
    io.stdout:write(("  resuming: %d cases are done, and only --fresh runs them again\n"):format(result.cases))
  end
  io.stdout:flush()
  for _, record in ipairs(result.failures) do
    shard.announce(run, record)
  end
  run.began = vn.clock()
  run.deadline = run.began + seconds
  local ok, ending = pcall(shard.run, run) ---@type boolean, any
  if not ok and (type(ending) ~= "table" or not ending.is_abort) then error(ending, 0) end
  if not ok then run.pool:close(0) end
  if ok or ending.problem then
    local problem = not ok and ending.problem or nil
    run.journal:add { type = "done", sweep = result.name, stopped = ok and ending or "error", error = problem }
  end
  return conclude(run)
end

---@param sweeps vernier.Sweep[]
---@param options vernier.SweepOptions
---@param workers vernier.Pool
---@param digest string
---@return integer status a failure outranks an unusable sweep
local function run_all(sweeps, options, workers, digest)
  local runs, statuses = {}, {}
  local deadline = vn.clock() + (options.time or math.huge)
  for _, sweep in ipairs(sweeps) do
    local run = shard.plan(sweep, options)
    run.pool = workers
    if sweep.replay then
      statuses[shard.replay(run).status == "fail" and usage.FAILED or usage.PASSED] = true
    else
      runs[#runs + 1] = run
    end
  end
  if #runs > 0 then open_journal(runs, options, digest) end
  for i, run in ipairs(runs) do
    if process.interrupted then break end
    local seconds = options.time and (deadline - vn.clock()) / (#runs - i + 1) or run.sweep.time or math.huge
    statuses[run_sweep(run, math.max(seconds, 1e-3))] = true
  end
  return statuses[usage.FAILED] and usage.FAILED or statuses[usage.UNUSABLE] and usage.UNUSABLE or usage.PASSED
end

---@param sweeps vernier.Sweep[] with the options applied
---@param options vernier.SweepOptions
---@return integer status 128 plus the signal, when one stopped the run
return function(sweeps, options)
  local digest = definition.digest(options.file)
  local threads = math.max(1, core.runtime().threads // options.jobs)
  local words = { arg[-1], "sweep", ("--worker=%d:%s"):format(threads, digest), "--", options.file }
  local workers = pool.new(words, options.jobs)
  process.catch_signals()
  local ok, ending = pcall(run_all, sweeps, options, workers, digest) ---@type boolean, any
  progress.clear()
  workers:close(ok and not process.interrupted and 5 or 0)
  if process.interrupted then
    usage.refuse(options.out and "interrupted; the same command resumes" or "interrupted; with --out a run can resume")
    return 128 + process.interrupted
  end
  if ok then return ending end
  if type(ending) ~= "table" or not ending.is_abort then error(ending, 0) end
  return usage.refuse(ending.problem)
end
