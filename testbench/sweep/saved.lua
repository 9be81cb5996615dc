-- Failures kept between runs. Each is a file of its own, so shards and jobs can save at once:
-- FOLDER/NAME-HASH/HASH.json holds the replay string, and HASH_spec.lua beside it runs it.
local replay = require "vernier.cases.replay"

local saved = { FOLDER = ".vernier/failures" }

local VERSION, MOST_TRIED <const> = 1, 50

---@param sweep vernier.Sweep
---@return string? folder nil when saving is off
local function folder_of(sweep)
  local root = sweep.failures
  if root == nil then root = os.getenv "VERNIER_FAILURES" end
  if root == false or root == "off" then return nil end
  local name = sweep.name --[[@as string]]
  local slug = name:gsub("[^A-Za-z0-9]+", "-"):sub(1, 40):match "^%-?(.-)%-?$"
  root = root ~= "" and root or saved.FOLDER
  return ("%s/%s-%s"):format(root, slug ~= "" and slug or "sweep", replay.digest(name))
end

---@param path string
---@return vernier.Choice[]?
local function read(path)
  local ok, record = pcall(require("dkjson").decode, require("pl.utils").readfile(path) or "")
  local is_known = ok and type(record) == "table" and record.version == VERSION and type(record.replay) == "string"
  return is_known and replay.decode(record.replay) or nil
end

---A sweep's saved failures, newest first.
---@param sweep vernier.Sweep
---@return vernier.Choice[][] failures
---@return string[] notes on files that could not be read
function saved.list(sweep)
  local lfs, folder, files, failures, notes = require "lfs", folder_of(sweep), {}, {}, {}
  local is_open, names, state = pcall(lfs.dir, folder)
  if not is_open then return failures, notes end
  for name in names, state do
    local path = folder .. "/" .. name
    if name:find "%.json$" then
      files[#files + 1] = { path = path, time = lfs.attributes(path, "modification") or 0 }
    end
  end
  table.sort(files, function(a, b) return a.time > b.time or a.time == b.time and a.path < b.path end)
  for i = 1, math.min(#files, MOST_TRIED) do
    local choices = read(files[i].path)
    failures[#failures + 1] = choices
    if not choices then notes[#notes + 1] = ("skipped %s: damaged, or from a newer vernier"):format(files[i].path) end
  end
  return failures, notes
end

---@param path string
---@param text string
---@return string? problem
local function write_whole(path, text)
  local draft = ("%s.%d.part"):format(path, require("vernier.sweep.definition").new_seed())
  local file, problem = io.open(draft, "wb")
  if not file then return problem end
  local written, closed = file:write(text), file:close()
  if written and closed and os.rename(draft, path) then return nil end
  os.remove(draft)
  return "cannot write " .. path
end

---@param list string[]
---@return string
local function quote_list(list)
  local items = {}
  for i, item in ipairs(list) do
    items[i] = ("%q"):format(item)
  end
  return "{ " .. table.concat(items, ", ") .. " }"
end

---@param origin vernier.Origin
---@param text string the counterexample
---@return string
local function spec_text(origin, text)
  local lines = { "-- A failure that a sweep found. Run it with `vernier test`; it passes once that is fixed.", "--" }
  for line in text:gmatch "[^\r\n]+" do
    lines[#lines + 1] = "-- " .. line
  end
  lines[#lines + 1] = 'require "vernier.busted"\n'
  lines[#lines + 1] = ('it(%q, function()'):format(origin.name .. " passes its saved failure")
  lines[#lines + 1] = '  assert.passes(require "vernier.sweep.recall" {'
  for _, key in ipairs { "version", "file", "way", "test", "args", "name", "nth", "timeout", "replay" } do
    local value = origin[key]
    if value then
      local literal = type(value) == "table" and quote_list(value) or ("%q"):format(value)
      lines[#lines + 1] = ("    %s = %s,"):format(key, literal)
    end
  end
  return table.concat(lines, "\n") .. "\n  })\nend)\n"
end

---Saves a failure, and writes its spec if the sweep comes from a file.
---@param sweep vernier.Sweep
---@param replay_string string
---@param origin vernier.Origin?
---@param text string the counterexample
---@return string? spec its path
---@return string? note why it could not be saved
function saved.add(sweep, replay_string, origin, text)
  local folder = folder_of(sweep)
  if not folder then return nil end
  local stem = ("%s/%s"):format(folder, replay.digest(replay_string))
  pcall(require("pl.dir").makepath, folder) -- a failure shows below; losing a race to make it is none
  local record = { version = VERSION, name = sweep.name, replay = replay_string }
  local problem = write_whole(stem .. ".json",
    require("dkjson").encode(record, { keyorder = { "version", "name", "replay" } }) .. "\n")
  if origin and not problem then
    origin.version, origin.name, origin.replay = VERSION, sweep.name, replay_string
    problem = write_whole(stem .. "_spec.lua", spec_text(origin, text))
  end
  if problem then return nil, "the failure could not be saved: " .. problem end
  return origin and stem .. "_spec.lua"
end

return saved
