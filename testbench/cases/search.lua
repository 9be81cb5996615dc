-- The one search loop, behind vn.sweep, `vernier sweep` and vn.check. It runs numbered cases, in this process or in
-- workers, and hands over their outcomes in the order of their numbers, so what is found does not depend on the jobs.
local Workers = require "vernier.cases.workers"
local core = require "vernier.core"
local process = require "vernier.support.process"
local progress = require "vernier.support.progress"

local vn = core.public
local clock = vn.clock
local search = {}

---@class vernier.Search
---Runs a case. Under more than one job it runs in a forked process: what it changes stays there, an error comes back as
---text, and its outcome must be plain data without a field `problem`.
---@field evaluate? fun(number: integer): table
---Gets each outcome in this process, in order. Returning true ends the search. If a case killed its worker or hung, the
---outcome is `{status = "fail", signature = "crash"|"hang", message = ..., is_fatal = true}`.
---@field visit fun(number: integer, outcome: table): boolean?
---@field first? integer the first number; 1 by default
---@field last? integer by default there is none
---@field seconds? number no case but the first starts later than this; one that has started is waited for
---@field jobs? integer processes; with 1, the default, cases run in this one
---@field block? integer so many consecutive cases, counted from `first`, run in order in one process
---@field timeout? number seconds after which a case in a worker has hung
---@field label? fun(): string for the progress line, which shows only with a label and on a terminal
---@field on_wait? fun() is called now and then while the workers have nothing to hand over
---@field workers? vernier.Workers in place of `evaluate` and `jobs`; they answer "run" with `search.run_batch`
---@field task? any tells such workers what to search

---Consecutive cases that one worker has been given.
---@class vernier.Batch
---@field next integer the case that is running
---@field last integer

-- A batch takes about this long: longer ones would leave workers idle at the end, and shorter ones cost more messages.
local BATCH_SECONDS <const> = 0.05
-- With more cases than this in a batch, waking for each outcome would cost a good part of its case.
local QUICK_BATCH <const> = 100
-- A search that ends sooner shows no progress line.
local SECONDS_BEFORE_PROGRESS <const> = 0.3
-- Outcomes wait in memory behind a slow case. With so many waiting, the other workers pause.
local MOST_WAITING <const> = 20000

---The number of cores that this process may use.
---@return integer
function search.cores()
  return core.runtime().threads
end

---A worker's answer to a request "run".
---@param evaluate fun(number: integer): table
---@param reply fun(message: table)
---@param batch vernier.Batch|{deadline: number}
function search.run_batch(evaluate, reply, batch)
  for number = batch.next, batch.last do
    reply(evaluate(number))
    if number < batch.last and clock() > batch.deadline then return reply { is_out_of_time = true } end
  end
end

---Workers that are copies of this process, and share its cores.
---@param jobs integer
---@param handlers table<string, function> as `Workers.serve` takes them
---@return vernier.Workers
function search.fork(jobs, handlers)
  local function main(parent)
    vn.set_threads(math.max(1, search.cores() // jobs))
    Workers.serve(parent, handlers)
  end
  return Workers.new(jobs, function() return process.fork(main) end)
end

---The outcome of a case that its worker did not survive.
---@param ending vernier.Ending?
---@param number integer?
---@param timeout number?
---@return table
function search.fatal_outcome(ending, number, timeout)
  local message = ending == "hang" and ("the case hung: no answer in %g s"):format(timeout)
    or "the worker " .. process.describe(ending, number)
  return { status = "fail", signature = ending == "hang" and "hang" or "crash", message = message, is_fatal = true }
end

---Gives a function that waits for the outcome of each case in turn, and returns false for one that time did not allow,
---or nil if no later one ran either.
---@param plan vernier.Search
---@param workers vernier.Workers
---@param batches table<integer, vernier.Batch> by slot
---@param deadline number
---@param tick fun() called while waiting
---@return fun(number: integer): table|false|nil
local function in_workers(plan, workers, batches, deadline, tick)
  local first, last, began = plan.first or 1, plan.last or math.maxinteger - 1, clock()
  local outcomes, unassigned, orphans = {}, first, {} -- orphans are the rests of batches whose workers died
  local is_quick = false

  local function collect(slot, batch)
    while batch.next <= batch.last do
      local outcome, ending, number = workers:read(slot)
      if not (outcome or ending) then return end
      if outcome and outcome.is_out_of_time then break end
      outcomes[batch.next] = outcome or search.fatal_outcome(ending, number, plan.timeout)
      batch.next = batch.next + 1
      if ending then
        orphans[#orphans + 1] = batch.next <= batch.last and batch or nil
        break
      end
    end
    batches[slot] = nil
  end

  local function has_work(wanted)
    if clock() > deadline then return unassigned == first end
    return orphans[1] ~= nil or unassigned <= last and unassigned - wanted < MOST_WAITING
  end

  local function take_batch(wanted)
    if orphans[1] then return table.remove(orphans, 1) end
    local by_time = (wanted - first) / workers.size * math.min(1, BATCH_SECONDS / (clock() - began))
    local count = plan.block or math.floor(1 + math.min(by_time, (last - unassigned) / (2 * workers.size)))
    unassigned, is_quick = unassigned + count, by_time > QUICK_BATCH and count > QUICK_BATCH
    return { next = unassigned - count, last = math.min(last, unassigned - 1), deadline = deadline }
  end

  return function(wanted)
    while not outcomes[wanted] do
      local is_coming = false
      for slot = 1, workers.size do
        if batches[slot] then collect(slot, batches[slot]) end
        local is_needed = not batches[slot] and (unassigned > first or slot <= last - first + 1) and has_work(wanted)
        if is_needed and workers:is_ready(slot) then
          batches[slot] = take_batch(wanted)
          workers:send(slot, { "run", batches[slot], plan.task }, plan.timeout)
        end
        is_coming = is_coming or is_needed or batches[slot] ~= nil
      end
      if not outcomes[wanted] then
        if not is_coming then
          -- Time has left a gap. What ran beyond it still counts, since it may have failed.
          if next(outcomes) then return false end
          return nil
        end
        tick()
        if plan.on_wait then plan.on_wait() end
        workers:wait(is_quick)
      end
    end
    local outcome = outcomes[wanted]
    outcomes[wanted] = nil
    return outcome
  end
end

---@param plan vernier.Search
---@return "complete"|"time"|"stopped" ending `stopped` when `visit` ended it
function search.run(plan)
  local first, last, began = plan.first or 1, plan.last or math.maxinteger - 1, clock()
  local deadline, number, batches = began + (plan.seconds or math.huge), first, {}
  local function tick()
    if not (plan.label and progress.is_due() and clock() - began > SECONDS_BEFORE_PROGRESS) then return end
    progress.show(math.max((number - first) / (last - first + 1), (clock() - began) / (deadline - began)), plan.label())
  end
  local forked <close> = not plan.workers and (plan.jobs or 1) > 1 and search.fork(plan.jobs, {
    run = function(reply, batch) search.run_batch(plan.evaluate, reply, batch) end,
  }) or nil
  local workers = plan.workers or forked
  local _ <close> = setmetatable({}, {
    __close = function()
      progress.clear()
      for slot in pairs(batches) do assert(workers):dismiss(slot) end
    end,
  })
  local outcome_of = workers and in_workers(plan, workers, batches, deadline, tick)
    or function() return (number == first or clock() <= deadline) and plan.evaluate(number) or nil end
  local ending = "complete"
  while number <= last do
    local outcome = outcome_of(number)
    if not outcome then ending = "time" end
    if outcome == nil then break end
    if outcome and plan.visit(number, outcome) then return "stopped" end
    number = number + 1
    tick()
  end
  return ending
end

return search
