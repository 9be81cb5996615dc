-- One shard's results as they grow: summed up in memory, and appended to its file when there is one.
local lfs = require "lfs"
local pool = require "vernier.sweep.pool"
local results = require "vernier.results.records"
local uv = require "luv"

---@class vernier.Journal
---@field shard vernier.ShardResult
---@field file? file*
local journal = {}
journal.__index = journal

---@param file file*
---@param path string
local function lock(file, path)
  local locked, problem = lfs.lock(file, "w")
  -- Any other refusal means that this file system has no locks, as on some clusters.
  if not locked and (problem:find "temporarily unavailable" or problem:find "denied") then
    pool.abort(("another run is writing %s"):format(path))
  end
end

---Opens a shard's file and reads what earlier runs left there.
---@param options vernier.SweepOptions
---@param visit fun(record: table)
---@return vernier.Journal
function journal.open(options, visit)
  local folder, self = options.out, setmetatable({ shard = { sweeps = {} } }, journal)
  if not folder then return self end
  pcall(require("pl.dir").makepath, folder) -- shards race to make it, and a real failure shows below
  local path = results.path(folder, options.shard, options.shards)
  if lfs.attributes(folder, "mode") ~= "directory" then pool.abort("cannot make the folder " .. folder) end
  for _, other in ipairs(results.files(folder)) do
    if other.shards ~= options.shards then
      pool.abort(("%s holds results of a split into %d, not %d; use another --out"):format(
        folder, other.shards, options.shards))
    end
  end
  local file, problem = io.open(path, "ab")
  if not file then return pool.abort(problem) end
  lock(file, path)
  local shard, length = self.shard, 0 ---@type vernier.ShardResult?, integer|string
  if not options.fresh then shard, length = results.read(path, visit) end
  if not shard then return pool.abort(length --[[@as string]]) end
  local descriptor = assert(uv.fs_open(path, "r+", 0))
  assert(uv.fs_ftruncate(descriptor, length))
  uv.fs_close(descriptor)
  lock(file, path) -- closing any descriptor of the file dropped the lock
  self.shard, self.file, shard.path = shard, file, path
  return self
end

---@param record table
function journal:add(record)
  if self.file then
    local ok, problem = self.file:write(results.encode(record))
    if ok then ok, problem = self.file:flush() end
    if not ok then
      self.file = nil
      pool.abort(("cannot write %s: %s"):format(self.shard.path, problem))
    end
  end
  results.apply(self.shard, record)
end

return journal
