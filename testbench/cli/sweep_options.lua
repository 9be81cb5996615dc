-- The options of `vernier sweep`, and the sweeps that they select. Problems are raised as plain text.
local declared = require "vernier.support.options"
local definition = require "vernier.sweep.definition"
local readers = require "vernier.support.readers"
local usage = require "vernier.support.usage"

local sweep_options = {}

---@class vernier.SweepOptions
---@field file string
---@field cases? integer
---@field seed? integer
---@field jobs? integer
---@field time? number
---@field timeout? number
---@field shard integer
---@field shards integer
---@field out? string
---@field only? string[]
---@field replay? string
---@field failures? string
---@field fail_fast? boolean
---@field resume? boolean
---@field slurm? {tasks: integer, throttle: integer?}
---@field sbatch? string[]

local MOST_SHARDS <const> = 1000000

---@param text string
---@return integer[] shard_and_shards
local function read_shard(text)
  local shard, shards = text:match "^(%d+)/(%d+)$"
  shard, shards = tonumber(shard), tonumber(shards)
  if shard and shard >= 1 and shard <= shards and shards <= MOST_SHARDS then return { shard, shards } end
  error(("--shard takes I/N with I from 1 to N, and N at most a million; got '%s'"):format(text), 0)
end

---@param text string
---@return {tasks: integer, throttle: integer?}
local function read_slurm(text)
  local read, tasks, throttle = readers.integer("--slurm", 1, MOST_SHARDS), text:match "^(.*)%%(.*)$"
  return { tasks = read(tasks or text), throttle = throttle and read(throttle) }
end

local OPTIONS = declared.join(definition.OPTIONS, {
  { field = "split", type = "table", option = "--shard", value = "I/N", read = read_shard,
    help = "Run only the cases I, I + N, I + 2N and so on." },
  { field = "out", type = "string", option = "--out", value = "DIR", read = readers.path "--out",
    help = "Write results here, for `vernier report`. Earlier ones are set aside as *.previous." },
  { field = "resume", type = "boolean", option = "--resume", help = "Skip the cases that --out has results for." },
  { field = "fresh", type = "boolean", option = "--fresh", help = "Run every case again, which is the default." },
  { field = "fail_fast", type = "boolean", option = "--fail-fast", help = "Stop a sweep at its first failure." },
  { field = "only", type = "strings", option = "--only", value = "NAME", is_repeated = true,
    help = "Run only this sweep. Repeatable." },
  { field = "slurm", type = "table", option = "--slurm", value = "N[%M]", read = read_slurm,
    help = "Run N shards as a Slurm job array, at most M at once, and merge them." },
  { field = "sbatch", type = "strings", option = "--sbatch", value = "OPTION", is_repeated = true,
    help = "Pass this to sbatch, as in --sbatch=--partition=gpu. Repeatable." },
})

---@param options table
---@return string? problem
local function find_conflict(options)
  if options.slurm and options.split then return "--slurm makes its own shards, so it takes no --shard" end
  if options.sbatch and not options.slurm then return "--sbatch needs --slurm" end
  for _, word in ipairs(options.sbatch or {}) do
    if word:find "^%-a" or word:find "^%-%-arr" then return "--slurm sets the array; write --slurm N%M" end
  end
  if options.resume and options.fresh then return "--resume and --fresh exclude each other" end
  if (options.resume or options.fresh) and not options.out then return "--resume and --fresh need --out" end
  if options.replay and (options.slurm or options.split or options.out or options.cases or options.time) then
    return "--replay runs one case, so it takes no --cases, --time, --shard, --out or --slurm"
  end
end

---@param words string[]
---@return vernier.SweepOptions
function sweep_options.parse(words)
  local parser = usage.parser("sweep", "Runs the sweeps that a file returns, in worker processes.",
    "vernier sweep roll_sweep.lua --cases 100000 --jobs 4 --out results")
  parser:argument("file", "A Lua file that returns the table that vn.sweep takes, or a list of them.")
  declared.add(parser, OPTIONS)
  local parsed = usage.parse(parser, declared.attach_values(words, OPTIONS))
  local options = declared.read(parsed, OPTIONS)
  options.file, options.out = parsed.file, options.out or options.slurm and "vernier-results"
  options.shard, options.shards = table.unpack(options.split or { 1, options.slurm and options.slurm.tasks or 1 })
  local problem = find_conflict(options)
  return problem and error(problem, 0) or options
end

---Loads the sweeps that --only names, with the other options in place of their own fields.
---@param options vernier.SweepOptions
---@return vernier.Sweep[]
function sweep_options.load(options)
  local sweeps, problem = definition.load(options.file)
  if not sweeps then error(problem, 0) end
  local chosen, names, missing = {}, {}, {}
  for _, name in ipairs(options.only or {}) do
    missing[name] = true
  end
  for i, sweep in ipairs(sweeps) do
    if not options.only or missing[sweep.name] then chosen[#chosen + 1] = sweep end
    names[i], missing[sweep.name] = ("'%s'"):format(sweep.name), nil
    for _, key in ipairs { "cases", "seed", "jobs", "timeout", "replay", "failures" } do
      sweep[key] = options[key] or sweep[key]
    end
    if not (sweep.cases or sweep.time or options.time) then sweep.cases = definition.CASES end
  end
  local known = ("%s has %s"):format(options.file, table.concat(names, ", "))
  if next(missing) then error(("there is no sweep '%s': %s"):format(next(missing), known), 0) end
  if options.replay and #chosen > 1 then error("--replay needs --only NAME: " .. known, 0) end
  return chosen
end

---The options that each task of a Slurm job gets.
---@param options vernier.SweepOptions
---@return string[]
function sweep_options.for_tasks(options)
  local words = {}
  for _, key in ipairs { "seed", "cases", "jobs", "time", "timeout", "failures", "fail_fast", "resume" } do
    local flag, value = "--" .. key:gsub("_", "-"), options[key]
    if value then words[#words + 1] = value == true and flag or ("%s=%s"):format(flag, value) end
  end
  for _, name in ipairs(options.only or {}) do
    words[#words + 1] = "--only=" .. name
  end
  return words
end

return sweep_options
