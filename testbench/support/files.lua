-- Files and folders that a command writes for its user.
local uv = require "luv"

local files = {}

---Makes a folder and those above it. Several processes may do so at once.
---@param folder string
---@return string? problem
function files.make_folder(folder)
  local path = require "pl.path"
  for _, part in ipairs { path.dirname(folder), folder } do
    if path.isfile(part) then return ("cannot make the folder %s: %s is a file"):format(folder, part) end
  end
  if path.isdir(folder) then return nil end
  local parent = path.dirname(folder)
  local problem = parent ~= "" and parent ~= folder and files.make_folder(parent) or nil
  local _, refusal = path.mkdir(folder)
  if not path.isdir(folder) then return problem or ("cannot make the folder %s: %s"):format(folder, refusal) end
end

---Writes a file whole or not at all: a full disk or a kill leaves what was there. A link is followed, the permissions
---stay, and what is no regular file, such as /dev/stdout, is simply written to.
---@param path string
---@param content string
---@return string? problem
function files.write(path, content)
  local old, target = uv.fs_stat(path), uv.fs_realpath(path) or path
  local is_in_place = old and (old.type ~= "file" or path:find "^/dev/" or not uv.fs_access(path, "w"))
  local draft = is_in_place and path or ("%s.%s-%d.part"):format(target, uv.os_gethostname(), uv.os_getpid())
  local file, problem = io.open(draft, "wb")
  if file then
    local _, unwritten = file:write(content)
    local _, unclosed = file:close()
    problem = unwritten or unclosed
  end
  if file and not is_in_place then
    if old then uv.fs_chmod(draft, old.mode) end
    problem = problem or select(2, os.rename(draft, target))
    if problem then os.remove(draft) end
  end
  return problem and ("cannot write %s: %s"):format(path, problem:match ".*: (.*)" or problem)
end

---Removes the output of an earlier run, so that it cannot be taken for this one's if this one ends early.
---@param path string
function files.discard(path)
  local old = uv.fs_lstat(path)
  if old and old.type == "file" then
    os.remove(path)
  elseif old and not path:find "^/dev/" and require("pl.path").isfile(path) then
    files.write(path, "")
  end
end

return files
