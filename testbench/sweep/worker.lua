-- What a sweep's worker process does. remote.lua and the search loop send the requests.
local Workers = require "vernier.cases.workers"
local case = require "vernier.sweep.case"
local core = require "vernier.core"
local definition = require "vernier.sweep.definition"
local process = require "vernier.support.process"
local replay = require "vernier.cases.replay"
local search = require "vernier.cases.search"
local source = require "vernier.cases.source"
local watch = require "vernier.watch"

local clock = core.public.clock
local worker = {}

---An outcome as it travels from a worker.
---@class vernier.SentOutcome: vernier.Outcome
---@field seconds? number
---@field measure? number[] the elements of the largest tensor, then max_abs, max_ulps and max_share
---@field sources? table<string, string> the digests of files that the worker has come to depend on

---@param sweep vernier.Sweep
---@param from vernier.Source
---@return vernier.SentOutcome
local function run(sweep, from)
  local began = clock()
  local outcome = case.run(sweep, from) --[[@as vernier.SentOutcome]]
  local errors = outcome.comparison
  outcome.measure = errors and { from.largest, errors.max_abs, errors.max_ulps, errors.max_share }
  outcome.seconds, outcome.comparison, outcome.choices = clock() - began, nil, nil
  return outcome
end

---@param sweeps vernier.Sweep[]
---@param take_sources? fun(): table<string, string>?
---@return table<string, function> handlers for `Workers.serve`
function worker.handlers(sweeps, take_sources)
  local by_name, handlers = {}, {}
  for _, sweep in ipairs(sweeps) do
    by_name[sweep.name] = sweep
  end
  local function named(name)
    return by_name[name] or error(("the file gave no sweep '%s' when it ran again"):format(name), 0)
  end

  function handlers.run(reply, batch, task)
    local sweep = named(task.name)
    search.run_batch(function(number)
      local outcome = run(sweep, source.random(task.seed, task.shard + (number - 1) * task.shards))
      outcome.sources = take_sources and take_sources()
      return outcome
    end, reply, batch)
  end

  -- Each choice is sent as it is made, so that a case that crashes can be shrunk too.
  function handlers.evaluate(reply, name, which)
    local from = which.case and source.random(which.seed, which.case) or source.recorded(replay.choices(which.tokens))
    from.listener = function(choice) reply { token = replay.token(choice) } end
    reply(run(named(name), from))
  end

  function handlers.describe(reply, name, which)
    reply { text = select(2, case.describe(named(name), replay.choices(which.tokens))) }
  end

  return handlers
end

---Loads a sweep file, and serves requests until the command hangs up.
---@param file string
---@param threads integer
function worker.main(file, threads)
  local parent = process.parent()
  local _ <close> = watch.open() -- the command answers for reports that loading the file leaves unread
  core.public.set_threads(threads)
  io.stdout:setvbuf "line"
  rawset(_G, "assert", require("vernier.busted").guard(assert)) -- assert(report) in a check could never fail
  local take_sources, end_loading = require("vernier.sweep.sources").track(file)
  local sweeps, problem = definition.load(file)
  end_loading()
  Workers.serve(parent, worker.handlers(sweeps or {}, take_sources), problem)
end

return worker
