-- Failures kept between runs, and replayed. Each is a file of its own, so shards can save at once:
-- FOLDER/NAME-HASH/HASH.json holds the replay string, and HASH_spec.lua beside it runs it.
local replay = require "vernier.cases.replay"

local saved = { FOLDER = ".vernier/failures" }

local VERSION, LONGEST_SLUG <const> = 1, 40

---@param sweep vernier.Sweep
---@return string? folder nil when saving is off
local function folder_of(sweep)
  local root = sweep.failures
  if root == nil then root = os.getenv "VERNIER_FAILURES" end
  if root == false or root == "off" then return nil end
  local name = sweep.name --[[@as string]]
  local slug = name:gsub("[^A-Za-z0-9]+", "-"):sub(1, LONGEST_SLUG):match "^%-?(.-)%-?$"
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

---Runs the case of a replay string. The status is "error" if any other case ran.
---@param text string
---@param evaluate fun(choices: vernier.Choice[]): vernier.Outcome
---@return vernier.Outcome
function saved.replay(text, evaluate)
  local choices, problem = replay.decode(text)
  if not choices then return { status = "error", choices = {}, message = problem, kind = "value" } end
  local outcome = evaluate(choices)
  if outcome.status ~= "error" and not replay.fits(choices, outcome.choices) then
    return { status = "error", choices = {}, message = replay.MISFIT, kind = "value" }
  end
  outcome.found = "by the replay string"
  return outcome
end

---Runs a sweep's own replay string and then its saved failures, newest first, one at each turn of a loop.
---@param sweep vernier.Sweep
---@param evaluate fun(choices: vernier.Choice[]): vernier.Outcome
---@return fun(): vernier.Outcome?
function saved.outcomes(sweep, evaluate)
  local lfs, folder, files, text = require "lfs", folder_of(sweep), {}, sweep.replay
  local is_open, names, state = pcall(lfs.dir, folder)
  for name in is_open and names or function() end, state do
    local path = folder .. "/" .. name
    files[#files + 1] = name:find "%.json$" and { path = path, time = lfs.attributes(path, "modification") or 0 } or nil
  end
  table.sort(files, function(a, b) return a.time < b.time or a.time == b.time and a.path > b.path end)
  return function()
    local own = text
    text = nil
    if own then return saved.replay(own, evaluate) end
    local path = files[1] and table.remove(files).path
    if not path then return nil end
    local choices = read(path)
    return choices and evaluate(choices)
      or { status = "discard", choices = {}, note = ("skipped %s: damaged, or from a newer vernier"):format(path) }
  end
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
  local files = require "vernier.support.files"
  local record = { version = VERSION, name = sweep.name, replay = replay_string }
  local problem = files.make_folder(folder) or files.write(stem .. ".json",
    require("dkjson").encode(record, { keyorder = { "version", "name", "replay" } }) .. "\n")
  if origin and not problem then
    origin.version, origin.name, origin.replay = VERSION, sweep.name, replay_string
    problem = files.write(stem .. "_spec.lua", spec_text(origin, text))
  end
  if problem then return nil, "the failure could not be saved: " .. problem end
  return origin and stem .. "_spec.lua"
end

return saved
