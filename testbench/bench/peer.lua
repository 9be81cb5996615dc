-- Another library, in a Python process of its own. The other side is peer.py.
local json = require "dkjson"
local process = require "vernier.support.lines"

---@class vernier.Peer
---@field key "numpy"|"torch"|"cupy" its module, and the field of a row that holds its expression
---@field name string
---@field version string
---@field was_restless? boolean its threads still spun when it had answered
---@field package child vernier.LineProcess?
local Peer = {}
Peer.__index = Peer

Peer.NAMES = { numpy = "NumPy", torch = "PyTorch", cupy = "CuPy" }

local SCRIPT = debug.getinfo(1, "S").source:match "^@(.*/)" .. "peer.py"
local SECONDS_TO_ANSWER = 600

---@param request? table nil to hear its greeting
---@return table? reply
---@return string? problem
function Peer:ask(request)
  local child = self.child
  if not child then return nil, "its process has ended" end
  if request then child:send(json.encode(request) .. "\n") end
  while true do
    local line = child:read()
    if line then
      local reply = json.decode(line) --[[@as table]]
      if reply.error then return nil, reply.error:match "^%s*([^\n]*)" end
      self.was_restless = self.was_restless or not reply.quiet
      return reply
    end
    local fate, message = child:fate(SECONDS_TO_ANSWER)
    if fate then
      self:stop()
      return nil, message
    end
    process.wait(0.1)
  end
end

function Peer:stop()
  if self.child then self.child:stop(2) end
  self.child = nil
end

---@param key "numpy"|"torch"|"cupy"
---@param settings vernier.BenchSettings
---@return vernier.Peer? peer
---@return string? problem
function Peer.start(key, settings)
  local child = process.start { settings.python, SCRIPT, key, settings.device, tostring(settings.threads) }
  if not child then
    require("luv").run "nowait" -- luv crashes at exit unless it has closed the handle of a failed spawn
    return nil, ("%s cannot be started"):format(settings.python)
  end
  local self = setmetatable({ key = key, name = Peer.NAMES[key], child = child }, Peer)
  local greeting, problem = self:ask()
  if not greeting then
    self:stop()
    return nil, problem
  end
  self.version = greeting.version
  return self
end

return Peer
