-- Checks the table that describes a sweep, and loads a file of them.
local arguments = require "vernier.arguments"
local core = require "vernier.core"
local domain = require "vernier.cases.domain"
local options = require "vernier.support.options"
local readers = require "vernier.support.readers"

local definition = { CASES = 1000, TIMEOUT = 30, SHRINK_TIME = 60 }

---@class vernier.Sweep
---@field generate fun(g: vernier.Generator): ... draws the arguments of `check`
---@field check fun(...): (boolean|vernier.Report)? fails by raising, or by returning false or a failed report
---@field name? string the file and line of `check` by default
---@field cases? integer 1000 by default
---@field seed? integer a new one for each run by default
---@field replay? string a case to run first; without `cases` and `time`, `vn.sweep` runs no other
---@field jobs? integer worker processes; by default `vn.sweep` has none and `vernier sweep` one
---@field time? number seconds after which no further case starts
---@field timeout? number seconds after which a case in a worker has hung; 30 by default
---@field shrink_time? number seconds after which shrinking stops; 60 by default
---@field failures? string|false the folder of saved failures, or false for none
---@field quiet? boolean makes `vn.sweep` print nothing

local MOST_JOBS, MOST_CASES <const> = 256, 1 << 53

---@type vernier.Option[]
definition.OPTIONS = {
  { field = "generate", type = "callable", is_required = true },
  { field = "check", type = "callable", is_required = true },
  { field = "name", type = "string" },
  { field = "cases", type = "number", option = "--cases", value = "N", read = readers.integer("--cases", 1, MOST_CASES),
    help = "Cases for each sweep, over all shards." },
  { field = "seed", type = "number", option = "--seed", value = "S", read = readers.integer "--seed",
    help = "The seed of every sweep." },
  { field = "jobs", type = "number", option = "-j --jobs", value = "J", read = readers.integer("--jobs", 1, MOST_JOBS),
    help = "Worker processes; 1 by default, and at most 256." },
  { field = "time", type = "number", option = "--time", value = "T", read = readers.duration "--time",
    help = "Start no case after this long, as in 500ms, 60s, 5m or 2h. The sweeps share it." },
  { field = "timeout", type = "number", option = "--timeout", value = "T", read = readers.duration "--timeout",
    help = "A case that takes this long has hung; 30s by default." },
  { field = "replay", type = "string", option = "--replay", value = "STRING",
    help = "Run only the case of this replay string." },
  { field = "failures", type = "any", option = "--failures", value = "DIR", read = readers.path "--failures",
    help = "Where failures are saved, or off; .vernier/failures by default." },
  { field = "shrink_time", type = "number" },
  { field = "quiet", type = "boolean" },
}

---@param given any
---@return vernier.Sweep copy with a name
function definition.check(given)
  if type(given) ~= "table" then arguments.refuse(given, "the sweep", "a table with generate and check") end
  local sweep = options.check(given, definition.OPTIONS)
  for key, name in pairs { cases = "cases", seed = "the seed", jobs = "jobs" } do
    sweep[key] = sweep[key] and domain.check_integer(sweep[key], name)
  end
  if (sweep.jobs or 1) > MOST_JOBS then arguments.raise("value", "jobs must be at most %d", MOST_JOBS) end
  for _, key in ipairs { "cases", "jobs", "time", "timeout", "shrink_time" } do
    local value = sweep[key]
    if value and (value <= 0 or value ~= value) then
      arguments.raise("value", "%s must be above 0, got %s", key, value)
    end
  end
  if sweep.failures and (type(sweep.failures) ~= "string" or sweep.failures == "") then
    arguments.refuse(sweep.failures, "failures", "the path of a folder, or false")
  end
  if not sweep.name then
    local check = type(sweep.check) == "function" and sweep.check or getmetatable(sweep.check).__call
    local place = debug.getinfo(check, "S")
    sweep.name = ("%s:%d"):format(place.source:match "^@.-([^/]*)$" or "sweep", place.linedefined)
    if sweep.failures == nil and not place.source:find "^@" then sweep.failures = false end -- nothing tells it apart
  end
  if not utf8.len(sweep.name) or sweep.name:find "[\0-\31]" or sweep.name == "" then
    arguments.raise("value", "the name must be one line of UTF-8 text")
  end
  return sweep
end

local check_in_file = core.entry("sweep", definition.check)

---Runs a sweep file, which returns one sweep or a list of them.
---@param path string
---@return vernier.Sweep[]? sweeps
---@return string? problem
function definition.load(path)
  local chunk, problem = loadfile(path, "t")
  if not chunk then return nil, problem end
  require("vernier.support.neighbours").of(path)
  local ok, returned, second = core.try(chunk)
  if not ok then return nil, tostring(returned) end
  if type(second) == "table" then return nil, path .. " returns several tables; put the sweeps in one list" end
  if type(returned) ~= "table" or require("vernier.report").is_report(returned) or next(returned) == nil then
    return nil, ("%s must return the table that vn.sweep takes, or a list of them, but it returned %s"):format(
      path, core.describe(returned))
  end
  local list, sweeps, names, count = returned[1] ~= nil and returned or { returned }, {}, {}, 0
  for _ in pairs(list) do
    count = count + 1
    local is_valid, sweep = pcall(check_in_file, list[count])
    if not is_valid then
      return nil, ("%s, sweep %d: %s"):format(path, count, tostring(sweep):gsub("^.-sweep: ", "", 1))
    elseif names[sweep.name] and list[count].name then
      return nil, ("%s has two sweeps named '%s'"):format(path, sweep.name)
    elseif names[sweep.name] then
      sweep.name = ("%s #%d"):format(sweep.name, count)
    end
    sweeps[count], names[sweep.name] = sweep, true
  end
  return sweeps
end

---@param path string
---@return string digest of a sweep file's text
function definition.digest(path)
  return require("vernier.cases.replay").digest(require("pl.utils").readfile(path, true) or "")
end

---A seed that is short enough to type.
---@return integer
function definition.new_seed()
  local device <close> = assert(io.open("/dev/urandom", "rb"))
  return string.unpack("I4", device:read(4)) >> 2
end

return definition
