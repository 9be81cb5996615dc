-- One shard's results as they grow: summed up in memory, and appended to its file when there is one.
-- Problems are raised as plain text.
local files = require "vernier.support.files"
local lfs = require "lfs"
local records = require "vernier.results.records"
local uv = require "luv"

---@class vernier.Journal
---@field shard vernier.ShardResult
---@field file? file*
local Journal = {}
Journal.__index = Journal

---@param path string
---@param mode "ab"|"rb" to append and keep others out, or only to see that nobody is writing
---@return file*?
local function open_locked(path, mode)
  local file, problem = io.open(path, mode)
  if not file and mode == "ab" then error("cannot write " .. problem, 0) end
  local refusal = file and select(2, lfs.lock(file, mode == "ab" and "w" or "r")) or ""
  -- Any other refusal means that this file system has no locks, as on some clusters.
  local is_held = refusal:find "temporarily unavailable" or refusal:find "denied"
  if is_held then error("another run is writing " .. path, 0) end
  return file
end

---Takes a file out of the results. It is kept, because its owner may only have forgotten --resume.
---@param path string
local function set_aside(path)
  local file <close> = open_locked(path, "rb")
  local has_results = file and file:seek "end" > #records.encode { type = "opened" }
  if has_results then os.rename(path, path .. ".previous") else os.remove(path) end
  if lfs.attributes(path) then error("cannot remove the earlier results " .. path, 0) end
end

---Makes the folder ready for a run in so many shards. Reports and results of another split cannot belong to it.
---@param folder string
---@param shards integer
---@param is_resuming boolean?
function Journal.prepare(folder, shards, is_resuming)
  local problem = files.make_folder(folder)
  if problem then error(problem, 0) end
  for _, other in ipairs(records.files(folder)) do
    if other.shards ~= shards and is_resuming then
      error(("%s holds results of a split into %d, not %d"):format(folder, other.shards, shards), 0)
    end
    if other.shards ~= shards then set_aside(other.path) end
  end
  for _, name in pairs(records.REPORTS) do
    files.discard(folder .. "/" .. name)
  end
end

---Opens a shard's file, which counts as unfinished from here on, whatever becomes of this run.
---@param path string? nil keeps the results in memory alone
---@param is_resuming boolean? takes up what earlier runs left there
---@return vernier.Journal
function Journal.open(path, is_resuming)
  local self = setmetatable({ shard = records.new_shard(path or "") }, Journal)
  if not path then return self end
  if not is_resuming then set_aside(path) end
  do
    local _ <close> = open_locked(path, "ab")
    local shard, length = records.read(path, nil, true)
    if not shard then error(length, 0) end
    local descriptor = assert(uv.fs_open(path, "r+", 0))
    assert(uv.fs_ftruncate(descriptor, length)) -- drops a last line that a kill cut short
    uv.fs_close(descriptor)
    self.shard = shard
  end
  self.file = open_locked(path, "ab") -- anew, because closing any descriptor of a file drops its lock
  self:add { type = "opened" }
  return self
end

---@param record table
function Journal:add(record)
  records.apply(self.shard, record)
  if not self.file then return end
  local ok, problem = self.file:write(records.encode(record))
  if ok then ok, problem = self.file:flush() end
  if ok then return end
  self.file = nil
  error(("cannot write %s: %s"):format(self.shard.path, problem), 0)
end

function Journal:__close()
  if self.file then self.file:close() end
end

return Journal
