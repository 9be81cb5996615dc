-- Hands a sweep's cases to the workers in batches, and records what comes back.
local core = require "vernier.core"
local coverage = require "vernier.results.input_counts"
local pool = require "vernier.sweep.pool"
local process = require "vernier.support.lines"
local progress = require "vernier.support.progress"
local replay = require "vernier.cases.replay"
local uv = require "luv"
local worker = require "vernier.sweep.worker"

local clock = core.public.clock
local batches = {}

-- A batch takes about this long, and no finished case stays unwritten for longer.
local BATCH_SECONDS <const> = 0.05

---@class vernier.Batch
---@field child vernier.LineProcess
---@field next integer the place of the case that is running
---@field left integer
---@field record? table of the cases that have finished since the last was written
---@field opened? number when the first of those did

---@param run vernier.Run
---@param place integer
---@return integer case
local function case_at(run, place)
  return run.options.shard + place * run.options.shards
end

---Remembers the first failure of each signature that has not been shrunk.
---@param run vernier.Run
---@param number integer
---@param signature string
---@param outcome? vernier.Outcome
function batches.note_failure(run, number, signature, outcome)
  local known = run.unsettled[signature]
  if not run.settled[signature] and (not known or number < known.case) then
    run.unsettled[signature] = { case = number, signature = signature, outcome = outcome }
  end
end

---@param run vernier.Run
---@param batch vernier.Batch
local function write(run, batch)
  local record = batch.record
  batch.record = nil
  if record then run.journal:add(record) end
end

---Counts the case that a batch is at, and moves on.
---@param run vernier.Run
---@param batch vernier.Batch
---@param seconds number
---@param failure? table an outcome, which lacks its choices after a crash or a hang
---@return table record
---@return integer case
local function finish_case(run, batch, seconds, failure)
  local number = case_at(run, batch.next)
  if not batch.record then
    batch.opened, batch.record = clock() - seconds, {
      type = "cases", sweep = run.sweep.name, first = number, count = 0, discards = 0, failed = {}, seconds = 0.0,
      measures = {}, coverage = coverage.new(),
    }
  end
  local record = batch.record --[[@as table]]
  record.count, record.seconds = record.count + 1, record.seconds + seconds
  batch.next, batch.left = batch.next + 1, batch.left - 1
  if failure then
    table.insert(record.failed, { case = number, signature = failure.signature })
    batches.note_failure(run, number, failure.signature, failure)
  end
  return record, number
end

---@param run vernier.Run
---@param batch vernier.Batch
---@param line string
local function read_case(run, batch, line)
  local status, micros, tensors, measure, rest = line:match "^case\t(%a+)\t(%d+)\t([^\t]*)\t([^\t]*)\t?(.*)"
  if not status then pool.abort(worker.split(line)[2]) end
  local seconds, failure = tonumber(micros) / 1e6, nil
  if rest ~= "" then
    local signature, message, tokens = table.unpack(worker.split(rest))
    if status == "error" then pool.abort(("case %d: %s"):format(case_at(run, batch.next), message)) end
    failure = { status = status, signature = signature, message = message }
    failure.choices = not run.settled[signature] and replay.choices(tokens) or nil
  end
  local record, number = finish_case(run, batch, seconds, failure)
  run.slowest, run.usual = math.max(run.slowest or 0, seconds), 0.9 * (run.usual or seconds) + 0.1 * seconds
  if status == "discard" then
    record.discards = record.discards + 1
  else
    coverage.count(record.coverage, tensors)
  end
  if measure ~= "" and run.journal.file then
    local size, abs, ulps, share = measure:match "(%S+) (%S+) (%S+) (%S+)"
    local huge = math.huge
    table.insert(record.measures,
      { number, tonumber(size), tonumber(abs) or huge, tonumber(ulps) or huge, tonumber(share) or huge })
  end
end

---Takes in what a batch's worker has said.
---@param run vernier.Run
---@param batch vernier.Batch
---@return boolean is_over
local function read_lines(run, batch)
  for line in batch.child.read, batch.child do
    if line == "end" then return true end
    read_case(run, batch, line)
  end
  return false
end

---The same, and then notices a crash or a hang.
---@param run vernier.Run
---@param batch vernier.Batch
---@param place integer the worker's
---@return boolean is_over
local function collect(run, batch, place)
  if read_lines(run, batch) then return true end
  local kind, message = batch.child:fate(run.timeout)
  if kind then
    if batch.left > 0 then finish_case(run, batch, 0, { status = "fail", signature = kind, message = message }) end
    if kind == "hang" then run.hangs = run.hangs + 1 end
    run.pool:dismiss(place)
  elseif batch.record and clock() - batch.opened > BATCH_SECONDS then
    write(run, batch)
  end
  return kind ~= nil
end

---Whether hangs have cost so much that going on would only waste the machine.
---@param run vernier.Run
---@return boolean
function batches.is_stalled(run)
  return run.hangs >= 5 and run.hangs * run.timeout >= 120
end

---After a new kind of failure only earlier cases start, so the one that is shrunk does not depend on the jobs.
---@param run vernier.Run
---@return boolean
local function may_start(run)
  local place = run.todo:lowest()
  if not place or run.has_started and clock() > run.deadline or batches.is_stalled(run) then return false end
  for _, failure in pairs(run.unsettled) do
    if failure.case < case_at(run, place) then return false end
  end
  return true
end

---@param run vernier.Run
---@param child vernier.LineProcess
---@return vernier.Batch
local function start(run, child)
  local first, count = run.todo:take(run.usual and math.floor(BATCH_SECONDS / (run.usual + 1e-5)) + 1 or 1)
  local seconds = math.min(2 * BATCH_SECONDS, run.deadline - clock())
  local result = run.result
  child:send(worker.join("run", result.name, result.seed, case_at(run, first), run.options.shards, count, seconds))
  run.has_started = true
  return { child = child, next = first, left = count }
end

---@param run vernier.Run
local function show_progress(run)
  local result = run.result
  local share = math.max(result.cases / run.count, (clock() - run.began) / (run.deadline - run.began))
  progress.show(share, ("%d cases, %d failed: %s"):format(result.cases, result.failed, result.name:gsub("[^ -~]", "?")))
end

---@param run vernier.Run
---@param active table<integer, vernier.Batch>
local function serve(run, active)
  repeat
    for place = 1, run.pool.size do
      local batch = active[place]
      if batch and collect(run, batch, place) then
        active[place] = nil
        write(run, batch)
        run.todo:put_back(batch.next, batch.left)
      end
      local child = not active[place] and not process.interrupted and may_start(run) and run.pool:poll(place)
      if child then active[place] = start(run, child) end
    end
    if process.interrupted then pool.abort() end
    local is_busy = next(active) ~= nil or may_start(run)
    if is_busy then
      show_progress(run)
      uv.sleep(1) -- waking for each line of a quick sweep would cost more than its case
      process.wait(0.02)
    end
  until not is_busy
end

---Runs cases until none is left, time is up, or a failure is waiting to be shrunk. A case that has
---started gets its whole timeout, so a hang cannot hide behind --time.
---@param run vernier.Run
function batches.run(run)
  local active = {}
  local ok, problem = pcall(serve, run, active)
  for place, batch in pairs(active) do
    run.pool:dismiss(place)
    pcall(read_lines, run, batch) -- what finished in the meantime; the first problem is the one to report
    write(run, batch)
  end
  if not ok then error(problem, 0) end
end

return batches
