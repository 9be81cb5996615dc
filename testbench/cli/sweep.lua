-- vernier sweep FILE [OPTIONS]
local definition = require "vernier.sweep.definition"
local usage = require "vernier.support.usage"

---@class vernier.SweepOptions
---@field file string
---@field cases? integer
---@field seed? integer
---@field jobs integer
---@field time? number
---@field timeout? number
---@field shard integer
---@field shards integer
---@field out? string
---@field only string[]
---@field replay? string
---@field failures? string
---@field fail_fast? boolean
---@field fresh? boolean
---@field slurm? integer
---@field sbatch string[]

local MOST_JOBS, MOST_CASES <const> = 256, 1 << 53
local SECONDS = { [""] = 1, ms = 0.001, s = 1, m = 60, h = 3600, d = 86400 }

---@param name string
---@param low integer
---@param high integer
---@return fun(text: string): integer?, string?
local function integer_from(name, low, high)
  return function(text)
    local value = math.tointeger(tonumber(text))
    if value and value >= low and value <= high then return value end
    local range = low > math.mininteger and (" from %d to %d"):format(low, high) or ""
    return nil, ("%s takes an integer%s, got '%s'"):format(name, range, text)
  end
end

---@param text string
---@return number? seconds
---@return string? problem
local function duration(text)
  local count, unit = text:match "^(.-)(%a*)$"
  local seconds = tonumber(count) and SECONDS[unit] and tonumber(count) * SECONDS[unit]
  if seconds and seconds > 0 and seconds < math.huge then return seconds end
  return nil, ("a time is a number above 0 and a unit, as in 500ms, 60s, 5m or 2h; got '%s'"):format(text)
end

---@param text string
---@return integer[]? shard
---@return string? problem
local function shard_of(text)
  local shard, shards = text:match "^(%d+)/(%d+)$"
  shard, shards = tonumber(shard), tonumber(shards)
  if shard and shard >= 1 and shard <= shards and shards <= 1000000 then return { shard, shards } end
  return nil, ("--shard takes I/N with I from 1 to N, and N at most a million; got '%s'"):format(text)
end

---@param text string
---@return string? folder
---@return string? problem
local function folder(text)
  if text ~= "" then return text end
  return nil, "the path of a folder must not be empty"
end

---@return table
local function make_parser()
  local parser = usage.parser("sweep", "Runs the sweeps that a file returns, in worker processes.",
    "vernier sweep roll_sweep.lua --cases 100000 --jobs 4 --out results")
  local function option(name, argname, description, convert)
    return parser:option(name, description):argname(argname):convert(convert or tostring)
  end
  parser:argument("file", "A Lua file that returns the table that vn.sweep takes, or a list of them.")
  option("--cases", "N", "Cases for each sweep, over all shards.", integer_from("--cases", 1, MOST_CASES))
  option("--seed", "S", "The seed of every sweep.", integer_from("--seed", math.mininteger, math.maxinteger))
  option("-j --jobs", "J", "Worker processes; 1 by default.", integer_from("--jobs", 1, MOST_JOBS))
  option("--time", "T", "Start no case after this long, as in 60s. The sweeps share it.", duration)
  option("--timeout", "T", "A case that takes this long has hung; 30s by default.", duration)
  option("--shard", "I/N", "Run only the cases I, I + N, I + 2N and so on.", shard_of):target "split"
  option("--out", "DIR", "Write results here, and resume from those that are here.", folder)
  parser:flag("--fresh", "Discard this shard's results in --out first.")
  parser:flag("--fail-fast", "Stop a sweep at its first failure.")
  option("--only", "NAME", "Run only this sweep. Repeatable."):count "*"
  option("--replay", "STRING", "Run only the case of this replay string.")
  option("--failures", "DIR", "Where failures are saved, or off; .vernier/failures by default.", folder)
  option("--slurm", "N", "Run N shards as a Slurm job array, and merge them.", integer_from("--slurm", 1, 1000000))
  option("--sbatch", "OPTION", "Pass this to sbatch, as in --sbatch=--partition=gpu. Repeatable."):count "*"
  parser:option("--worker"):hidden(true)
  return parser
end

---@param options table as they were parsed
---@return string? problem
local function find_conflict(options)
  if options.slurm and options.split then return "--slurm makes its own shards, so it takes no --shard" end
  if #options.sbatch > 0 and not options.slurm then return "--sbatch needs --slurm" end
  if options.fresh and not options.out and not options.slurm then return "--fresh needs --out" end
  if options.replay and (options.slurm or options.split or options.out or options.cases or options.time) then
    return "--replay runs one case, so it takes no --cases, --time, --shard, --out or --slurm"
  end
end

---The sweeps that --only names, with the other options in place of their own fields.
---@param sweeps vernier.Sweep[]
---@param options vernier.SweepOptions
---@return vernier.Sweep[]? chosen
---@return string? problem
local function choose(sweeps, options)
  local chosen, names, missing = {}, {}, {}
  for _, name in ipairs(options.only) do
    missing[name] = true
  end
  for i, sweep in ipairs(sweeps) do
    if #options.only == 0 or missing[sweep.name] then chosen[#chosen + 1] = sweep end
    names[i], missing[sweep.name] = ("'%s'"):format(sweep.name), nil
    for _, key in ipairs { "cases", "seed", "timeout", "replay", "failures" } do
      sweep[key] = options[key] or sweep[key]
    end
    if not (sweep.cases or sweep.time or options.time) then sweep.cases = definition.CASES end
  end
  local known = ("%s has %s"):format(options.file, table.concat(names, ", "))
  if next(missing) then return nil, ("there is no sweep '%s': %s"):format(next(missing), known) end
  if options.replay and #chosen > 1 then return nil, "--replay needs --only NAME: " .. known end
  return chosen
end

---The seed for sweeps that have none: that of the results being resumed, or a new one.
---@param options vernier.SweepOptions
---@return integer
local function seed_for_tasks(options)
  local results = require "vernier.results.records"
  local may_resume = not options.fresh and require("pl.path").isdir(options.out)
  for _, file in ipairs(may_resume and results.files(options.out) or {}) do
    local shard = results.read(file.path)
    if shard and shard.sweeps[1] then return shard.sweeps[1].seed end
  end
  return definition.new_seed()
end

---@param sweeps vernier.Sweep[]
---@param options vernier.SweepOptions
---@return integer status
local function submit(sweeps, options)
  local words, has_seed = {}, false
  options.out = options.out or "vernier-results"
  for _, sweep in ipairs(sweeps) do
    has_seed = has_seed or sweep.seed ~= nil
  end
  -- Beside a sweep with a seed of its own, the others take the one that every shard derives from the file.
  if not has_seed then options.seed = seed_for_tasks(options) end
  for _, key in ipairs { "seed", "cases", "jobs", "time", "timeout", "failures", "fail_fast", "fresh" } do
    local flag, value = "--" .. key:gsub("_", "-"), options[key]
    if value then words[#words + 1] = value == true and flag or ("%s=%s"):format(flag, value) end
  end
  for _, name in ipairs(options.only) do
    words[#words + 1] = "--only=" .. name
  end
  return require "vernier.sweep.slurm" {
    tasks = options.slurm, file = options.file, out = options.out, words = words, sbatch = options.sbatch,
  }
end

---@param words string[]
---@return integer status
return function(words)
  local options = usage.parse(make_parser(), words)
  if options.worker then
    local threads, digest = options.worker:match "^(%d+):(%x+)$"
    require("vernier.sweep.worker").main(options.file, tonumber(threads) --[[@as integer]], digest)
    return usage.PASSED
  end
  local sweeps, problem = nil, find_conflict(options)
  if not problem then sweeps, problem = definition.load(options.file) end
  if sweeps then sweeps, problem = choose(sweeps, options) end
  if not sweeps then return usage.refuse(tostring(problem)) end
  options.jobs, options.shard, options.shards = options.jobs or 1, table.unpack(options.split or { 1, 1 })
  if options.slurm then return submit(sweeps, options) end
  return require "vernier.sweep.command"(sweeps, options)
end
