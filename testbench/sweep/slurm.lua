-- Runs a sweep as a Slurm job array, one shard to a task, and merges the results.
local dir = require "pl.dir"
local path = require "pl.path"
local report = require "vernier.results"
local results = require "vernier.results.records"
local text = require "vernier.support.text"
local usage = require "vernier.support.usage"
local utils = require "pl.utils"
local uv = require "luv"

local SIGNALS = { sighup = 1, sigint = 2, sigterm = 15 }
local LOG_TAIL = 2000 -- bytes

---@class vernier.SlurmRequest
---@field tasks integer
---@field file string the sweep file
---@field out string the results folder, which every node must see
---@field words string[] further options of `vernier sweep`, for every task
---@field sbatch? string[] further options of sbatch

---@param word string
---@return string
local function quote(word)
  return "'" .. word:gsub("'", [['\'']]) .. "'"
end

---Slurm may show a task every core of its node, so OpenMP is told how many the task was given.
---@param request vernier.SlurmRequest
---@param out string
---@return string
local function script_of(request, out)
  local words = { path.abspath(arg[-1]), "sweep", path.abspath(request.file), table.unpack(request.words) }
  for i, word in ipairs(words) do
    words[i] = quote(tostring(word))
  end
  return ([[
#!/bin/sh
export OMP_NUM_THREADS="${OMP_NUM_THREADS:-${SLURM_CPUS_PER_TASK:-1}}"
exec %s --shard "$SLURM_ARRAY_TASK_ID/%d" --out %s
]]):format(table.concat(words, " "), request.tasks, quote(out))
end

---The user's options may replace the name of the job, but not what the merge depends on.
---@param request vernier.SlurmRequest
---@param out string
---@return string[]
local function sbatch_words(request, out)
  local words = { "--job-name=vernier", ("--output=%s/slurm-%%a.log"):format((out:gsub("%%", "%%%%"))) }
  table.move(request.sbatch or {}, 1, #(request.sbatch or {}), #words + 1, words)
  for _, word in ipairs { "--array=1-" .. request.tasks, "--parsable", "--wait", out .. "/slurm.sh" } do
    words[#words + 1] = word
  end
  return words
end

---@class vernier.SlurmJob
---@field id? string
---@field status? integer of sbatch, which is the highest of the tasks'
---@field signal? integer that made us cancel it

---Runs sbatch until the job ends. It gets a session of its own, so that Ctrl-C reaches only us and cannot orphan a job.
---@param words string[]
---@param tasks integer
---@return vernier.SlurmJob? job
---@return string? problem
local function submit(words, tasks)
  local job, pipe, said, handles = {}, assert(uv.new_pipe()), "", {}
  local process ---@type any
  local ended, drained = false, false
  local function cancel()
    os.execute("scancel " .. job.id .. (said:match "^%d+;([%w_.-]+)" or ""):gsub(".+", " --clusters=%0"))
    if not ended then process:kill "sigkill" end
  end
  local started, problem = uv.spawn("sbatch", { args = words, stdio = { nil, pipe, 2 }, detached = true },
    function(code, signal) job.status, ended = signal == 0 and code or 128 + signal, true end)
  process, handles[1], handles[2] = started, pipe, started
  if started then
    for name, number in pairs(SIGNALS) do
      handles[#handles + 1] = uv.new_signal()
      handles[#handles]:start(name, function()
        local again = job.signal
        job.signal = number
        if job.id then cancel() elseif again and not ended then process:kill "sigkill" end
      end)
    end
    pipe:read_start(function(_, data)
      said, drained = said .. (data or ""), not data
      if job.id or not said:match "^%d+[^\n]*\n" then return end
      job.id = said:match "^%d+"
      io.stderr:write(("vernier: waiting for Slurm job %s, with %s\n"):format(job.id, text.counted(tasks, "task")))
      if job.signal then cancel() end
    end)
    repeat uv.run "once" until ended and drained
  end
  for _, handle in ipairs(handles) do
    handle:close()
  end
  uv.run "nowait"
  return started and job, problem --[[@as string?]]
end

---Shows the end of the log of the first task that did not finish its shard, or else of the first task.
---@param out string
---@param tasks integer
local function show_log(out, tasks)
  local chosen = 1
  for task = 1, tasks do
    local shard = results.read(results.path(out, task, tasks))
    if not (shard and shard.finished) then
      chosen = task
      break
    end
  end
  local name = ("%s/slurm-%d.log"):format(out, chosen)
  local log <close> = io.open(name, "rb")
  if not log then return usage.refuse(("task %d left no log; can every node write to %s?"):format(chosen, out)) end
  log:seek("set", math.max(0, log:seek "end" - LOG_TAIL))
  io.stderr:write(("vernier: the end of %s:\n%s\n"):format(name, text.plain(log:read "a" or "")))
end

---@param request vernier.SlurmRequest
---@param out string
---@return string? problem
local function prepare(request, out)
  if math.type(request.tasks) ~= "integer" or request.tasks < 1 then
    return ("--slurm needs a whole number of tasks, 1 or more, not %s"):format(request.tasks)
  elseif out:find("\\", 1, true) then
    return "Slurm cannot write logs to a path with a backslash: " .. out
  end
  local _, problem = dir.makepath(out)
  if not path.isdir(out) then return ("cannot make the folder %s: %s"):format(out, problem or "it is a file") end
  for _, file in ipairs(results.files(out)) do
    if file.shards ~= request.tasks then
      return ("%s holds a run of %s; resume it with that many, or use another folder")
        :format(out, text.counted(file.shards, "shard"))
    end
  end
  return select(2, utils.writefile(out .. "/slurm.sh", script_of(request, out), true))
end

---@param request vernier.SlurmRequest
---@return integer status
return function(request)
  local out = path.abspath(request.out)
  local problem = prepare(request, out)
  if problem then return usage.refuse(problem) end
  io.stdout:flush()
  local job, unstarted = submit(sbatch_words(request, out), request.tasks)
  if not job then return usage.refuse(("cannot run sbatch (%s); --slurm needs Slurm's commands"):format(unstarted)) end
  if job.signal then
    usage.refuse(job.id and ("cancelled Slurm job %s; run the same command to resume"):format(job.id) or "interrupted")
    return 128 + job.signal
  end
  if not job.id then return usage.refuse("sbatch did not report a submitted job") end
  local status, summary = report(out)
  io.stdout:flush()
  local whole = summary and #summary.problems == 0
  -- A task that refused to run leaves the results of an earlier run in the folder, and those prove nothing.
  local refused = job.status == usage.UNUSABLE or (job.status ~= 0 and status == usage.PASSED)
  if refused or not whole then show_log(out, request.tasks) end
  if refused and (not summary or summary.verdict ~= "failed") then
    return usage.refuse(("a task of Slurm job %s ended with status %d"):format(job.id, job.status))
  end
  return status
end
