-- Inputs kept between runs: one on each line, with newlines and backslashes escaped. Each is appended in one
-- write as it is entered, so sessions can share the file and a crash loses nothing.
local path = require "pl.path"
local utils = require "pl.utils"
local uv = require "luv"

local history = {}

local NAME = "history-1" -- the number is the version of the format
local MOST_BYTES = 1 << 19 -- a larger file takes the place of the older one
local PRIVATE_FILE, PRIVATE_FOLDER = tonumber("600", 8), tonumber("700", 8)

---@return string? file
local function locate()
  local state, home = os.getenv "XDG_STATE_HOME" or "", os.getenv "HOME" or ""
  local folder = state:find "^/" and state or home ~= "" and home .. "/.local/state"
  return folder and ("%s/vernier/%s"):format(folder, NAME) or nil
end

---@return string[] entries oldest first
function history.load()
  local file, entries = locate(), {}
  if not file then return entries end
  local recent = utils.readfile(file, true) or ""
  for line in ((utils.readfile(file .. ".old", true) or "") .. "\n" .. recent):gmatch "[^\n]+" do
    if utf8.len(line) then entries[#entries + 1] = line:gsub("\\(.)", { n = "\n", ["\\"] = "\\" }) end
  end
  if #recent > MOST_BYTES and (path.getsize(file) or 0) > MOST_BYTES then os.rename(file, file .. ".old") end
  return entries
end

---@param folder string
local function make_folder(folder)
  if folder == "" or path.isdir(folder) then return end
  make_folder(path.dirname(folder))
  uv.fs_mkdir(folder, PRIVATE_FOLDER)
end

---Does nothing where it cannot write.
---@param entry string
function history.append(entry)
  local file = locate()
  if not file then return end
  make_folder(path.dirname(file))
  local descriptor = uv.fs_open(file, "a", PRIVATE_FILE)
  if not descriptor then return end
  uv.fs_write(descriptor, entry:gsub("[\\\n]", { ["\n"] = "\\n", ["\\"] = "\\\\" }) .. "\n")
  uv.fs_close(descriptor)
end

return history
