-- Temporary folders. All lie in one private folder under TMPDIR, which goes when this process ends, however it ends.
-- Each also goes when its handle is closed or collected, so keep the handle as long as the path is in use.
local arguments = require "vernier.arguments"
local system = require "vernier.system"
local uv = require "luv"

local temporary = {}

---@class vernier.Temporary
---@field path string absolute
---@field package owner number the process that made it; a forked copy leaves it alone
local Temporary = {}

function Temporary:__close()
  if self.owner ~= uv.os_getpid() or os.remove(self.path) then return end
  pcall(require("pl.dir").rmtree, self.path)
end
Temporary.__gc = Temporary.__close

---An empty folder, in which the caller may use any names.
---@return vernier.Temporary
function temporary.folder()
  local path, problem = system.temporary_root()
  if path then path, problem = uv.fs_mkdtemp(path .. "/XXXXXX") end
  if not path then arguments.raise("file", "cannot make a temporary folder: %s", problem) end
  require "pl.dir" -- a finalizer at exit is too late to load it
  return setmetatable({ path = path, owner = uv.os_getpid() }, Temporary)
end

return temporary
