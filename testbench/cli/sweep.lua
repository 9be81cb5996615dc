-- vernier sweep FILE [OPTIONS]: plans or resumes a shard, runs each sweep in workers, and decides the exit status.
-- The command also starts its own workers, as `vernier sweep --worker THREADS FILE`.
local Journal = require "vernier.sweep.journal"
local Remote = require "vernier.sweep.remote"
local Workers = require "vernier.cases.workers"
local definition = require "vernier.sweep.definition"
local judged = require "vernier.results.judged"
local process = require "vernier.support.process"
local progress = require "vernier.support.progress"
local records = require "vernier.results.records"
local saved = require "vernier.sweep.saved"
local search = require "vernier.cases.search"
local shard = require "vernier.sweep.shard"
local summary = require "vernier.sweep.summary"
local sweep_options = require "vernier.cli.sweep_options"
local usage = require "vernier.support.usage"
local vn = require "vernier"

-- A shard with fewer cases of a sweep leaves its share of discards to `vernier report`.
local LEAST_TO_OBJECT <const> = 100
local SIGNAL_STATUS <const> = 128

local STOPS = {
  time = "the time ran out",
  failure = "--fail-fast stopped it",
  hangs = "it stopped because hangs had taken over two minutes",
}

---They are spawned and load the file again, because a fork could not use CUDA if the file has touched it.
---@param file string
---@param count integer
---@param jobs integer how many workers share the cores
---@return vernier.Workers
local function spawn_workers(file, count, jobs)
  local words = { arg[-1], "sweep", "--worker", tostring(math.max(1, search.cores() // jobs)), file }
  return Workers.new(count, function() return process.spawn(words) end)
end

---Writes the record that opens a run, unless the results that it resumes are of something else.
---@param journal vernier.Journal
---@param sweeps vernier.Sweep[]
---@param options vernier.SweepOptions
local function begin(journal, sweeps, options)
  local earlier, digest, plans = journal.shard, definition.digest(options.file), {}
  local function refuse(what)
    error(("%s holds results %s; leave out --resume to run every case again"):format(options.out, what), 0)
  end
  if earlier.digest and earlier.digest ~= digest then refuse "of another file, or of this one before it changed" end
  local changed = require("vernier.sweep.sources").find_changed(options.file, earlier.sources)
  if changed then refuse(("from before %s changed"):format(changed)) end
  -- Shards that start apart have only the file in common.
  local usual_seed = options.shards > 1 and tonumber(digest, 16) >> 2 or definition.new_seed()
  for i, sweep in ipairs(sweeps) do
    local old_seed = earlier.by_name[sweep.name] and earlier.by_name[sweep.name].seed
    plans[i] = { name = sweep.name, seed = sweep.seed or old_seed or usual_seed, cases = sweep.cases }
    if old_seed and old_seed ~= plans[i].seed then refuse(("for seed %d, not %d"):format(old_seed, plans[i].seed)) end
  end
  journal:add {
    type = "run", file = require("pl.path").abspath(options.file), digest = digest, shard = options.shard,
    shards = options.shards, sweeps = plans, vernier = vn.version, host = require("luv").os_gethostname(),
    started = os.date "!%Y-%m-%dT%H:%M:%SZ",
  }
end

---Prints how a sweep ended.
---@param result vernier.SweepResult
---@param shards integer
---@return integer? status nil when this shard has judged nothing, but others may
local function conclude(result, shards)
  local verdict, status, details = "passed", usage.PASSED, {} ---@type string, integer?, string[]
  local objection = result.stopped and judged.objection(result)
  if result.failed > 0 or #result.failures > 0 then
    verdict, status, details[1] = "failed", usage.FAILED, ("  failing cases: %d"):format(result.failed)
  elseif result.error then
    verdict, status = "is unusable", usage.UNUSABLE
  elseif objection and (shards == 1 or result.cases >= LEAST_TO_OBJECT) then
    verdict, details[1] = "is inconclusive", "  " .. objection
    status = judged.count(result) > 0 and usage.FAILED or usage.UNUSABLE
  elseif judged.count(result) == 0 then
    verdict, status = "judged nothing in this shard", nil
  end
  for signature, case in pairs(result.first_failed) do
    local line = ("  case %d failed and is not shrunk yet (%s)"):format(case, signature)
    details[#details + 1] = not result.is_shrunk[signature] and line or nil
  end
  details[#details + 1] = STOPS[result.stopped] and "  " .. STOPS[result.stopped]
  progress.clear()
  io.stdout:write(summary.text(result, result.stopped and verdict or "was interrupted", details), "\n")
  io.stdout:flush()
  if result.error then usage.refuse(result.error) end
  return status
end

---@param run vernier.ShardRun
---@return integer? status
local function run_sweep(run)
  local result, options = run.result, run.options
  local part = options.shards > 1 and (", shard %d of %d"):format(options.shard, options.shards) or ""
  io.stdout:write(("sweep '%s': seed %d%s\n"):format(result.name, result.seed, part))
  if result.cases > 0 then io.stdout:write(("  resuming: %d cases are done\n"):format(result.cases)) end
  io.stdout:flush()
  local ok, ending = pcall(shard.run, run)
  local problem = not ok and tostring(ending) or nil
  if problem then run.workers:close() end
  if ok or not process.interrupted() then
    run.journal:add { type = "done", sweep = result.name, stopped = ok and ending or "error", error = problem }
  end
  return conclude(result, options.shards)
end

---@param options vernier.SweepOptions
---@return integer status a failure outranks an unusable sweep
local function run_shard(options)
  -- Before the file is loaded, so that no old pass survives a file that has stopped loading.
  local path = options.out and records.path(options.out, options.shard, options.shards)
  local journal <close> = Journal.open(path, options.resume)
  local sweeps, jobs, statuses = sweep_options.load(options), 1, {}
  process.catch_signals()
  for _, sweep in ipairs(sweeps) do
    jobs = math.max(jobs, sweep.jobs or 1)
  end
  begin(journal, sweeps, options)
  local workers <close> = spawn_workers(options.file, jobs, jobs)
  local shrinker <close> = spawn_workers(options.file, 1, jobs)
  local deadline = vn.clock() + (options.time or math.huge)
  for i, sweep in ipairs(sweeps) do
    local seconds = options.time and (deadline - vn.clock()) / (#sweeps - i + 1) or sweep.time or math.huge
    statuses[run_sweep {
      sweep = sweep, options = options, workers = workers, remote = Remote.new(shrinker, sweep), journal = journal,
      result = journal.shard.by_name[sweep.name], deadline = vn.clock() + seconds,
    } or "nothing judged"] = true
    if process.interrupted() then error("interrupted", 0) end
  end
  if statuses[usage.FAILED] then return usage.FAILED end
  return statuses[usage.PASSED] and not statuses[usage.UNUSABLE] and usage.PASSED or usage.UNUSABLE
end

---@param options vernier.SweepOptions
---@return integer status
local function run_replay(options)
  local sweep = sweep_options.load(options)[1]
  local workers <close> = spawn_workers(options.file, 1, sweep.jobs or 1)
  local remote = Remote.new(workers, sweep)
  local outcome = saved.replay(options.replay, function(choices) return remote:evaluate(choices) end)
  if outcome.status == "pass" then
    io.stdout:write(("sweep '%s' passed the replayed case\n"):format(sweep.name))
    return usage.PASSED
  elseif outcome.status ~= "fail" then
    error(outcome.message or "g:assume discarded the replayed case, so nothing was judged", 0)
  end
  local record = shard.failure_record(sweep, options, remote, outcome) --[[@as table]]
  record.found = outcome.found
  io.stdout:write(("sweep '%s' failed\n%s\n"):format(sweep.name, table.concat(summary.failure(record), "\n")))
  return usage.FAILED
end

---@param options vernier.SweepOptions
---@return integer status
local function run_on_slurm(options)
  local seed
  for _, file in ipairs(records.files(options.out)) do -- a task that never starts must not leave its old pass
    local journal <close> = Journal.open(file.path, options.resume)
    seed = seed or journal.shard.sweeps[1] and journal.shard.sweeps[1].seed
  end
  seed = seed or definition.new_seed()
  -- Beside a sweep with a seed of its own, the others take the one that every shard derives from the file.
  for _, sweep in ipairs(sweep_options.load(options)) do
    if sweep.seed then seed = options.seed end
  end
  options.seed = seed
  process.catch_signals()
  return require "vernier.sweep.slurm" {
    tasks = options.slurm.tasks, throttle = options.slurm.throttle, file = options.file, out = options.out,
    words = sweep_options.for_tasks(options), sbatch = options.sbatch or {},
  }
end

---@param words string[]
---@return integer status 128 plus the signal, when one stopped the run
return function(words)
  if words[1] == "--worker" then
    require("vernier.sweep.worker").main(words[3], tonumber(words[2]) --[[@as integer]])
    return usage.PASSED
  end
  local options
  local ok, ending = pcall(function()
    options = sweep_options.parse(words)
    if options.out then Journal.prepare(options.out, options.shards, options.resume) end
    return (options.replay and run_replay or options.slurm and run_on_slurm or run_shard)(options)
  end)
  progress.clear()
  if ok then return ending end
  local signal = process.interrupted()
  if not signal then return usage.refuse(tostring(ending)) end
  usage.refuse(ending .. (options.out and "; add --resume to go on" or "; with --out a run can be resumed"))
  return SIGNAL_STATUS + signal
end
