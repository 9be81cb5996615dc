-- The files that a sweep's results depend on, each with a digest. With these, a resumed run and `vernier report` can
-- refuse to join results of code that has changed.
local path = require "pl.path"
local process = require "vernier.support.process"
local utils = require "pl.utils"
local uv = require "luv"
local vn = require "vernier"

local sources = {}

-- A larger file is known by its size and its time of change, since reading it would delay every worker.
local MOST_READ_BYTES <const> = 1 << 24
-- The clock that stamps files runs up to so many seconds behind.
local FILE_CLOCK_LAG <const> = 0.01
local MULTIPLIER <const> = 0x9e3779b97f4a7c15
local C_FILE = { [".c"] = true, [".h"] = true, [".cc"] = true, [".cpp"] = true, [".hpp"] = true, [".cxx"] = true,
  [".cu"] = true, [".cuh"] = true, [".inc"] = true, [".S"] = true }

---@param file string
---@return string? digest nil if it is no file
function sources.digest(file)
  if not path.isfile(file) then return nil end
  if path.getsize(file) > MOST_READ_BYTES then return ("%d@%d"):format(path.getsize(file), path.getmtime(file)) end
  local text = utils.readfile(file, true) or ""
  local hash, padded = #text, text .. ("\0"):rep(7)
  for at = 1, #text, 8 do
    hash = (hash ~ string.unpack("<i8", padded, at)) * MULTIPLIER
    hash = hash ~ hash >> 32
  end
  return ("%016x"):format(hash)
end

---@param file string absolute
---@return boolean
local function is_installed(file)
  local top = file:match "^/([^/]*)"
  return top == "proc" or top == "sys" or top == "dev" or top == "usr" and not file:find "^/usr/local/"
    or file:find "/lua/5%.4/vernier/" ~= nil
end

---Calls `before` with the arguments of each call of `owner[name]`.
---@param owner table
---@param name string
---@param before function
local function observe(owner, name, before)
  local original = owner[name]
  rawset(owner, name, function(...)
    before(...)
    return original(...)
  end)
end

---From now on this process notes the Lua modules that it loads, the programs that it starts, the files that it hands to
---a compiler with their headers, and the files that it reads. Once the sweep file is loaded, a read counts only if the
---file is older than this process, since a newer one is what a case wrote.
---@param sweep_file string names are relative to its folder, so that checkouts in different places agree
---@return fun(): table<string, string>? take gives the digests, by name, that it has not given before
---@return fun() end_loading
function sources.track(sweep_file)
  local base, temporary = path.dirname(path.abspath(sweep_file)), os.getenv "TMPDIR" or "/nowhere"
  local seen, include_folders, is_loading = {}, {}, true
  local seconds, microseconds = uv.gettimeofday()
  local began = seconds + microseconds / 1e6 - FILE_CLOCK_LAG
  local fresh ---@type table<string, string>?
  local function note(given)
    local file = type(given) == "string" and not seen[given] and path.isfile(given) and path.abspath(given)
    if not file or seen[file] or is_installed(file) then return end
    seen[file] = true
    if file:sub(1, #temporary + 1) ~= temporary .. "/" then
      fresh = fresh or {}
      fresh[path.relpath(file, base)] = sources.digest(file)
    end
    for name in (C_FILE[path.extension(file)] and utils.readfile(file) or ""):gmatch '#%s*include%s*["<]([^">]+)' do
      for _, folder in ipairs { path.dirname(file), table.unpack(include_folders) } do
        note(path.join(folder, name))
      end
    end
  end
  local function note_data(file, mode)
    if type(file) == "string" and tostring(mode):find "[wa+]" then seen[path.abspath(file)] = true end
    local facts = type(file) == "string" and uv.fs_stat(file)
    if is_loading or facts and facts.mtime.sec + facts.mtime.nsec / 1e9 < began then note(file) end
  end
  local function note_command(command) note(tostring(command):match "%S+") end

  table.insert(package.searchers, 1, function(name)
    if name:find "^vernier%." then return end
    note(package.searchpath(name, package.path) or package.searchpath(name, package.cpath))
  end)
  observe(process, "spawn", function(words)
    include_folders = {}
    for i, word in ipairs(words) do
      include_folders[#include_folders + 1] = words[i - 1] == "-I" and word or word:match "^%-I(.+)"
    end
    for _, word in ipairs(words) do note(word) end
  end)
  observe(_G, "loadfile", note)
  observe(_G, "dofile", note)
  observe(package, "loadlib", note)
  observe(os, "execute", note_command)
  observe(io, "popen", note_command)
  observe(io, "open", note_data)
  observe(io, "lines", note_data)
  observe(vn, "load", note_data)
  local function take()
    local taken = fresh
    fresh = nil
    return taken
  end
  return take, function() is_loading = false end
end

---@param sweep_file string
---@param digests table<string, string> as `track` gave them
---@return string? name of a file that is no longer as it was
function sources.find_changed(sweep_file, digests)
  for name, digest in require("pl.tablex").sort(digests) do
    if sources.digest(path.abspath(name, path.dirname(path.abspath(sweep_file)))) ~= digest then return name end
  end
end

return sources
