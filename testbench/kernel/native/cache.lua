-- Keeps compiled objects between runs. A key is the whole text after the preprocessor, the command, and what the
-- compiler says of itself, so no change to a source, header, flag or compiler can meet an old object. Linking is never
-- cached, so libraries are always those of today. Where the cache cannot be used, builds only take longer.
local dir = require "pl.dir"
local process = require "vernier.support.process"
local tablex = require "pl.tablex"
local utils = require "pl.utils"
local uv = require "luv"

local cache = {}

local MOST_BYTES, MOST_FILES = 256 << 20, 2000
local PLACES = { { "VERNIER_CACHE", "" }, { "XDG_CACHE_HOME", "/vernier" }, { "HOME", "/.cache/vernier" } }

---Flags that neither read nor write other files than the preprocessor sees.
local PLAIN_FLAGS = {
  "^%-[OgmDIUw]", "^%-W[^ap]", "^%-std=", "^%-[cS]$", "^%-pthread$", "^%-pedantic", "^%-ansi$", "^%-[fx]", "^%-i",
  "^[^-@]", "^%-Wa,%-%-noexecstack$", "^%-Wall$", "^%-Wpedantic$",
}
local FLAGS_WITH_FILES = {
  "profil", "plugin", "%-coverage$", "^%-f.*list=", "dump", "split%-dwarf", "module", "stack%-usage",
}

---@return string?
local function cache_folder()
  for _, place in ipairs(PLACES) do
    local value = os.getenv(place[1])
    if value and value ~= "" then return value .. place[2] .. "/objects" end
  end
end

---@param flags string[]
---@param text string after the preprocessor
---@return boolean
local function is_self_contained(flags, text)
  for _, flag in ipairs(flags) do
    local function fits(pattern) return flag:find(pattern) end
    if not tablex.find_if(PLAIN_FLAGS, fits) or fits "^%-[fg]" and tablex.find_if(FLAGS_WITH_FILES, fits) then
      return false
    end
  end
  return not text:find(".incbin", 1, true) and not text:find(".include", 1, true) -- the assembler reads those
end

---@param flags string[] the user's and the runner's
---@param text string everything else that decides the object
---@param folder string for a file of its own
---@return string? entry the file in which this object is or would be kept
function cache.entry(flags, text, folder)
  local home, key_file = cache_folder(), folder .. "/key"
  if not home or not is_self_contained(flags, text) then return nil end
  if not utils.writefile(key_file, text, true) then return nil end
  local ok, output = process.run { "sha256sum", "--", key_file }
  return ok and ("%s/%s.o"):format(home, output:match "%x+") or nil
end

---@param entry string
---@param object string to write
---@return boolean found
function cache.fetch(entry, object)
  if not uv.fs_copyfile(entry, object) or uv.fs_stat(object).size == 0 then return false end
  uv.fs_utime(entry, os.time(), os.time())
  return true
end

---Removes what was used longest ago.
---@param home string
local function prune(home)
  local files, bytes = {}, 0
  for name in uv.fs_scandir_next, assert(uv.fs_scandir(home)) do
    local facts = name:find "^%x+%.o" and uv.fs_stat(home .. "/" .. name)
    if facts then files[#files + 1] = { path = home .. "/" .. name, size = facts.size, used = facts.mtime.sec } end
  end
  table.sort(files, function(a, b) return a.used > b.used end)
  for i, file in ipairs(files) do
    bytes = bytes + file.size
    if bytes > MOST_BYTES or i > MOST_FILES then os.remove(file.path) end
  end
end

---An entry appears whole or not at all.
---@param entry string
---@param object string
function cache.keep(entry, object)
  local home, partial = entry:match "^(.*)/", ("%s.%d"):format(entry, uv.os_getpid())
  pcall(dir.makepath, home)
  if uv.fs_copyfile(object, partial) and os.rename(partial, entry) then prune(home) else os.remove(partial) end
end

return cache
