-- Runs a sweep as a Slurm job array, one shard to a task, and merges the results. Problems are raised as plain text.
local files = require "vernier.support.files"
local path = require "pl.path"
local process = require "vernier.support.process"
local records = require "vernier.results.records"
local report = require "vernier.results"
local text = require "vernier.support.text"
local usage = require "vernier.support.usage"
local utils = require "pl.utils"

local LOG_TAIL_BYTES, NOT_FOUND_STATUS <const> = 2000, 127

---@class vernier.SlurmRequest
---@field tasks integer
---@field throttle? integer the most that run at once
---@field file string the sweep file
---@field out string the results folder, which every node must see
---@field words string[] further options of `vernier sweep`, for every task
---@field sbatch string[] further options of sbatch

local SCRIPT = [[
#!/bin/sh
# Slurm may show a task every core of its node, so OpenMP is told how many the task was given.
export OMP_NUM_THREADS="${OMP_NUM_THREADS:-${SLURM_CPUS_PER_TASK:-1}}"
# A task that Slurm has requeued goes on where it stopped.
if [ "${SLURM_RESTART_COUNT:-0}" -gt 0 ]; then set -- --resume; else set --; fi
exec %s --shard "$SLURM_ARRAY_TASK_ID/%d" "$@"
]]

---The user's options may replace the name of the job, but not what the merge depends on.
---@param request vernier.SlurmRequest
---@param out string
---@return string[]
local function sbatch_words(request, out)
  local words = { "--job-name=vernier", ("--output=%s/slurm-%%a.log"):format((out:gsub("%%", "%%%%"))) }
  table.move(request.sbatch, 1, #request.sbatch, #words + 1, words)
  local array = ("--array=1-%d%s"):format(request.tasks, request.throttle and "%" .. request.throttle or "")
  return table.move({ array, "--parsable", "--wait", out .. "/slurm.sh" }, 1, 4, #words + 1, words)
end

---Runs sbatch until the job ends. A signal cancels the job, once sbatch has said which it is.
---@param words string[]
---@param tasks string how many, in words
---@return string? id
---@return integer? status of sbatch, which is the highest of the tasks'; nil if it did not exit by itself
local function submit(words, tasks)
  local sbatch <close> = assert(process.spawn { "/bin/sh", "-c", 'exec sbatch "$@" >&3', "sh", table.unpack(words) })
  local said, id, cluster = "", nil, nil
  while true do
    local bytes, ending, number = sbatch:poll()
    if not bytes then return id, ending == "exit" and number or nil end
    said = said .. bytes
    if not id then
      id, cluster = said:match "^(%d+);?([^\n]*)\n"
      io.stderr:write(id and ("vernier: waiting for Slurm job %s, with %s\n"):format(id, tasks) or "")
    end
    if id and process.interrupted() then
      io.stderr:write((select(2, process.run { "scancel", id, cluster ~= "" and "--clusters=" .. cluster or nil })))
      return id
    end
    process.wait { sbatch }
  end
end

---Shows the end of the log of the first task that did not finish its shard, or else of the first task.
---@param out string
---@param tasks integer
local function show_log(out, tasks)
  local chosen = 1
  for task = 1, tasks do
    local shard = records.read(records.path(out, task, tasks))
    if not (shard and shard.finished) then
      chosen = task
      break
    end
  end
  local name = ("%s/slurm-%d.log"):format(out, chosen)
  local log <close> = io.open(name, "rb")
  if not log then return usage.refuse(("task %d left no log; can every node write to %s?"):format(chosen, out)) end
  log:seek("set", math.max(0, log:seek "end" - LOG_TAIL_BYTES))
  io.stderr:write(("vernier: the end of %s:\n%s\n"):format(name, text.plain(log:read "a" or "")))
end

---The folder must be ready, with every shard in it marked as unfinished, and signals must be caught.
---@param request vernier.SlurmRequest
---@return integer status
return function(request)
  local out = path.abspath(request.out)
  if out:find("\\", 1, true) then error("Slurm cannot write logs to a path with a backslash: " .. out, 0) end
  local command = { arg[-1], "sweep", path.abspath(request.file), "--out", out, table.unpack(request.words) }
  local problem = files.write(out .. "/slurm.sh", SCRIPT:format(utils.quote_arg(command), request.tasks))
  if problem then error(problem, 0) end
  for name in require("lfs").dir(out) do
    if name:find "^slurm%-%d+%.log$" then files.discard(out .. "/" .. name) end
  end
  io.stdout:flush()
  local id, job_status = submit(sbatch_words(request, out), text.counted(request.tasks, "task"))
  if process.interrupted() then error(id and "cancelled Slurm job " .. id or "interrupted", 0) end
  if not id and job_status == NOT_FOUND_STATUS then error("cannot run sbatch; --slurm needs Slurm's commands", 0) end
  if not id then error("sbatch did not report a submitted job", 0) end
  local status, summary = report(out)
  io.stdout:flush()
  -- A task whose few cases were all discarded ends as unusable, although the sweep may pass.
  local is_unexplained = status == usage.PASSED and job_status ~= usage.PASSED and job_status ~= usage.UNUSABLE
  if is_unexplained or not summary or #summary.problems > 0 then show_log(out, request.tasks) end
  if is_unexplained then error(("a task of Slurm job %s ended with status %s"):format(id, job_status), 0) end
  return status
end
