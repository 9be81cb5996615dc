-- Reads and writes the results of `vernier sweep`: one file of JSON Lines per shard.
-- docs/internals/formats.md describes the records.
local input_counts = require "vernier.results.input_counts"
local json = require "dkjson"
local lfs = require "lfs"
local valid_text = require("vernier.support.text").valid_utf8

local records = { VERSION = 1, REPORTS = { junit = "junit.xml", html = "report.html" } }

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
---@class vernier.SweepResult: vernier.CaseTotals
---@field name string
---@field seed integer
---@field planned? integer the cases of all shards together; nil when only time bounds the run
---@field failed integer how many cases failed
---@field first_failed table<string, integer> the lowest failing case of each signature
---@field is_shrunk table<string, boolean> by signature
---@field stretches? {first: integer, count: integer}[] of the cases that are done, when they were asked for
---@field seconds number
---@field coverage vernier.InputCounts
---@field failures vernier.FailureRecord[] one per signature
---@field stopped? "complete"|"time"|"failure"|"hangs"|"error" nil while unfinished
---@field error? string

---@class vernier.ShardResult
---@field path string
---@field file? string the sweep file; this and the next three come with the first `run` record
---@field digest? string of that file's text
---@field shard? integer
---@field shards? integer
---@field sources table<string, string> the digests of other files that the sweeps depend on
---@field finished? boolean every sweep in it has stopped, and no later run has opened the file
---@field is_reopened? boolean
---@field sweeps vernier.SweepResult[]
---@field by_name table<string, vernier.SweepResult>

---@param folder string
---@param shard integer
---@param shards integer
---@return string
function records.path(folder, shard, shards)
  return ("%s/shard-%d-of-%d.jsonl"):format(folder, shard, shards)
end

---The result files in a folder that exists, by shard.
---@param folder string
---@return {path: string, shard: integer, shards: integer}[]
function records.files(folder)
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

-- There is a measure for each case, and the JSON library would take longer over it than a small case does.
local MEASURES = {
  __tojson = function(measures)
    local items = {}
    for i, measure in ipairs(measures) do
      items[i] = ("[%d,%d,%.6g,%.6g,%.6g]"):format(table.unpack(measure))
    end
    return "[" .. table.concat(items, ","):gsub("%-?[in][na][fn]", "null") .. "]" -- inf and nan
  end,
}

---@param record table gains the version; its texts are made valid UTF-8
---@return string line
function records.encode(record)
  record.version = records.VERSION
  for key, value in pairs(record) do
    if type(value) == "string" then record[key] = valid_text(value) end
  end
  setmetatable(record.measures or {}, MEASURES)
  for _, map in pairs(record.coverage or {}) do
    if type(map) == "table" then setmetatable(map, { __jsontype = "object" }) end
  end
  return json.encode(record, { keyorder = KEY_ORDER }) .. "\n"
end

---@param path string
---@return vernier.ShardResult shard with no sweeps and no identity yet
function records.new_shard(path)
  return { path = path, sweeps = {}, by_name = {}, sources = {} }
end

---@type table<string, fun(shard: vernier.ShardResult, record: table, sweep: vernier.SweepResult)>
local APPLY = {}

function APPLY.opened(shard)
  shard.is_reopened = true
end

function APPLY.run(shard, record)
  shard.file, shard.digest, shard.is_reopened = record.file, record.digest, false
  shard.shard, shard.shards = assert(record.shard), assert(record.shards)
  for _, plan in ipairs(record.sweeps) do
    local sweep = shard.by_name[plan.name]
    if not sweep then
      sweep = { name = plan.name, seed = plan.seed, cases = 0, discards = 0, inconclusive = 0, failed = 0, seconds = 0,
        coverage = input_counts.new(), failures = {}, first_failed = {}, is_shrunk = {} }
      shard.sweeps[#shard.sweeps + 1], shard.by_name[plan.name] = sweep, sweep
    end
    sweep.planned, sweep.stopped, sweep.error = plan.cases, nil, nil
  end
end

function APPLY.sources(shard, record)
  for name, digest in pairs(record.digests) do
    shard.sources[name] = shard.sources[name] or digest
  end
end

function APPLY.cases(_, record, sweep)
  sweep.cases, sweep.discards = sweep.cases + record.count, sweep.discards + record.discards
  sweep.inconclusive, sweep.doubt = sweep.inconclusive + (record.inconclusive or 0), sweep.doubt or record.doubt
  sweep.failed, sweep.seconds = sweep.failed + #record.failed, sweep.seconds + record.seconds
  input_counts.add(sweep.coverage, record.coverage)
  for _, failed in ipairs(record.failed) do
    sweep.first_failed[failed.signature] = math.min(sweep.first_failed[failed.signature] or failed.case, failed.case)
  end
end

function APPLY.failure(_, record, sweep)
  sweep.failures[#sweep.failures + 1], sweep.is_shrunk[record.signature] = record, true
end

function APPLY.done(_, record, sweep)
  sweep.stopped, sweep.error = assert(record.stopped), record.error
end

---Adds a record to what is known of a shard. It raises an error for one that is damaged.
---@param shard vernier.ShardResult
---@param record table
function records.apply(shard, record)
  if APPLY[record.type] then APPLY[record.type](shard, record, shard.by_name[record.sweep]) end
end

---@param shard vernier.ShardResult
---@return boolean
local function is_finished(shard)
  for _, sweep in ipairs(shard.sweeps) do
    if not sweep.stopped then return false end
  end
  return #shard.sweeps > 0 and not shard.is_reopened
end

---Sums up one shard's file, a line at a time. A last line that a kill cut short is left out.
---@param path string
---@param visit? fun(record: table) sees each record, for what the summary drops (`measures`, `failed`)
---@param keeps_stretches? boolean
---@return vernier.ShardResult? shard with no sweeps and no identity if the file has no `run` record
---@return string|integer problem_or_length why it is unusable, or the bytes in its whole lines
function records.read(path, visit, keeps_stretches)
  local file <close>, problem = io.open(path, "rb")
  if not file then return nil, tostring(problem) end
  local shard, number, length = records.new_shard(path), 0, 0
  while true do
    local line, failure = file:read "L"
    if failure then return nil, ("%s: %s"):format(path, failure) end
    if not line or line:sub(-1) ~= "\n" then break end
    number, length = number + 1, length + #line
    local parsed, record = pcall(json.decode, line)
    local version = parsed and type(record) == "table" and math.tointeger(record.version)
    if version and version > records.VERSION then
      return nil, ("%s:%d: results of version %d need a newer vernier"):format(path, number, version)
    elseif not version or not pcall(records.apply, shard, record) then
      return nil, ("%s:%d: not a record of sweep results"):format(path, number)
    end
    if visit then visit(record) end
    if keeps_stretches and record.type == "cases" then
      local sweep = shard.by_name[record.sweep]
      sweep.stretches = sweep.stretches or {}
      table.insert(sweep.stretches, { first = record.first, count = record.count })
    end
  end
  shard.finished = is_finished(shard)
  return shard, length
end

---One entry of a record's `measures`, with null read as the infinity that it stands for.
---@param measure (number?)[]
---@return integer case, integer size, number max_abs, number max_ulps, number max_share
function records.measure(measure)
  local case, size = measure[1] --[[@as integer]], measure[2] --[[@as integer]]
  return case, size, measure[3] or math.huge, measure[4] or math.huge, measure[5] or math.huge
end

return records
