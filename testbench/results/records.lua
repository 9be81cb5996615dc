-- Reads and writes the results of `vernier sweep`: one file of JSON Lines per shard.
-- docs/sweep-results.md describes the records.
local coverage = require "vernier.results.input_counts"
local json = require "dkjson"
local lfs = require "lfs"
local valid_text = require("vernier.support.text").valid_utf8

local results = { VERSION = 1 }

---@class vernier.FailedCase
---@field case integer
---@field signature string failures that share it are taken to be one fault

---@class vernier.FailureRecord
---@field sweep string
---@field case? integer nil for a saved failure
---@field kind "check"|"crash"|"hang"
---@field signature string
---@field message string
---@field counterexample string
---@field replay string
---@field command string
---@field spec? string
---@field note? string

---What one shard's file says of one sweep.
---@class vernier.SweepResult
---@field name string
---@field seed integer
---@field planned? integer the cases of all shards together; nil when only time bounds the run
---@field cases integer those that this shard ran, discards included
---@field discards integer
---@field failed integer how many of them failed
---@field seconds number
---@field coverage vernier.Coverage
---@field failures vernier.FailureRecord[] one per signature
---@field stopped? "complete"|"time"|"failure"|"hangs"|"error" nil while unfinished
---@field error? string

---@class vernier.ShardResult
---@field path string
---@field file string the sweep file
---@field digest string of that file's text
---@field shard integer
---@field shards integer
---@field finished boolean every sweep in it has stopped
---@field sweeps vernier.SweepResult[]

---@param folder string
---@param shard integer
---@param shards integer
---@return string
function results.path(folder, shard, shards)
  return ("%s/shard-%d-of-%d.jsonl"):format(folder, shard, shards)
end

---The result files in a folder that exists, by shard.
---@param folder string
---@return {path: string, shard: integer, shards: integer}[]
function results.files(folder)
  local files = {}
  for name in lfs.dir(folder) do
    local shard, shards = name:match "^shard%-(%d+)%-of%-(%d+)%.jsonl$"
    if shard then
      files[#files + 1] = { path = folder .. "/" .. name, shard = tonumber(shard), shards = tonumber(shards) }
    end
  end
  table.sort(files, function(a, b) return a.shards < b.shards or a.shards == b.shards and a.shard < b.shard end)
  return files
end

local KEY_ORDER = { "version", "type", "sweep", "case", "first", "count" }

---@param record table gains the version; its texts are made valid UTF-8
---@return string line
function results.encode(record)
  record.version = results.VERSION
  for key, value in pairs(record) do
    if type(value) == "string" then record[key] = valid_text(value) end
  end
  for _, map in pairs(record.coverage or {}) do
    if type(map) == "table" then setmetatable(map, { __jsontype = "object" }) end
  end
  return json.encode(record, { keyorder = KEY_ORDER }) .. "\n"
end

---@type table<string, fun(sweep: vernier.SweepResult, record: table)>
local APPLY = {
  cases = function(sweep, record)
    sweep.cases = sweep.cases + record.count
    sweep.discards = sweep.discards + record.discards
    sweep.failed = sweep.failed + #record.failed
    sweep.seconds = sweep.seconds + record.seconds
    coverage.add(sweep.coverage, record.coverage)
  end,
  failure = function(sweep, record)
    table.insert(sweep.failures, record)
  end,
  done = function(sweep, record)
    sweep.stopped, sweep.error = assert(record.stopped), record.error
  end,
}

---@param shard vernier.ShardResult
---@param name string
---@return vernier.SweepResult?
local function find(shard, name)
  for _, sweep in ipairs(shard.sweeps) do
    if sweep.name == name then return sweep end
  end
end

---Adds a record to what is known of a shard.
---@param shard vernier.ShardResult
---@param record table
function results.apply(shard, record)
  if record.type == "run" then
    shard.file, shard.digest = record.file, record.digest
    shard.shard, shard.shards = assert(record.shard), assert(record.shards)
    for _, plan in ipairs(record.sweeps) do
      local sweep = find(shard, plan.name)
      if not sweep then
        sweep = { name = plan.name, seed = plan.seed, cases = 0, discards = 0, failed = 0, seconds = 0,
          coverage = coverage.new(), failures = {} }
        table.insert(shard.sweeps, sweep)
      end
      sweep.planned, sweep.stopped, sweep.error = plan.cases, nil, nil
    end
  elseif APPLY[record.type] then
    APPLY[record.type](assert(find(shard, record.sweep)), record)
  end
  shard.finished = #shard.sweeps > 0
  for _, sweep in ipairs(shard.sweeps) do
    if not sweep.stopped then shard.finished = false end
  end
end

---Sums up one shard's file, a line at a time. A last line that a kill cut short is left out.
---@param path string
---@param visit? fun(record: table) sees each record, for what the summary drops (`measures`, `failed`)
---@return vernier.ShardResult? shard with no sweeps and no identity if the file has no whole line
---@return string|integer problem_or_length why it is unusable, or the bytes in its whole lines
function results.read(path, visit)
  local file <close>, problem = io.open(path, "rb")
  if not file then return nil, tostring(problem) end
  local shard, number, length = { path = path, sweeps = {}, finished = false }, 0, 0
  while true do
    local line, failure = file:read "L"
    if failure then return nil, ("%s: %s"):format(path, failure) end
    if not line or line:sub(-1) ~= "\n" then return shard, length end
    number, length = number + 1, length + #line
    local parsed, record = pcall(json.decode, line)
    local version = parsed and type(record) == "table" and math.tointeger(record.version)
    if version and version > results.VERSION then
      return nil, ("%s:%d: results of version %d need a newer vernier"):format(path, number, version)
    elseif not version or not pcall(results.apply, shard, record) then
      return nil, ("%s:%d: not a record of sweep results"):format(path, number)
    end
    if visit then visit(record) end
  end
end

---One entry of a record's `measures`, with null read as the infinity that it stands for.
---@param measure (number?)[]
---@return integer case, integer size, number max_abs, number max_ulps, number max_share
function results.measure(measure)
  local case, size = measure[1] --[[@as integer]], measure[2] --[[@as integer]]
  return case, size, measure[3] or math.huge, measure[4] or math.huge, measure[5] or math.huge
end

return results
