-- Work that a copy of this process does meanwhile, such as a build.
local core = require "vernier.core"
local process = require "vernier.support.process"
local system = require "vernier.system"

---@class vernier.Background
---@field package work fun(): table
---@field package child? vernier.Process
---@field package answer? table
local Background = {}
Background.__index = Background

local LENGTH_BYTES = ("T"):packsize()

---@param work fun(): table gives plain data
---@param is_forked boolean otherwise this process does it, when the result is asked for
---@return vernier.Background
function Background.start(work, is_forked)
  local child = is_forked and process.fork(function(parent)
    core.public.set_threads(1)
    local ok, result = pcall(work)
    parent:send(system.pack(ok and { result = result } or { problem = tostring(result) }))
  end)
  return setmetatable({ work = work, child = child or nil }, Background)
end

---Waits for the work, and raises its error.
---@return table
function Background:result()
  if self.child and not self.answer then
    local length, ending, number = self.child:receive(LENGTH_BYTES)
    local rest = length and self.child:receive(("T"):unpack(length) - LENGTH_BYTES)
    self.answer = rest and system.unpack(length .. rest, 1)
      or { problem = "a process of the check " .. process.describe(ending or "exit", number or 0) }
  end
  self.answer = self.answer or { result = self.work() }
  return self.answer.result or error(self.answer.problem, 0)
end

function Background:__close()
  if self.child then self.child:stop() end
end

return Background
