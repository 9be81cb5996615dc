-- Another library, in a Python process of its own. The other side is peer.py.
local json = require "dkjson"
local process = require "vernier.support.process"

---@class vernier.Peer
---@field key "numpy"|"torch"|"cupy" its module, and the field of a row that holds its expression
---@field name string
---@field version string
---@field was_restless? boolean its threads still spun when it had answered
---@field package child vernier.Process?
local Peer = {}
Peer.__index = Peer

Peer.NAMES = { numpy = "NumPy", torch = "PyTorch", cupy = "CuPy" }

local SCRIPT = debug.getinfo(1, "S").source:match "^@(.*/)" .. "peer.py"
local SECONDS_TO_ANSWER, SECONDS_TO_LEAVE = 600, 2

---@param request? table nil to hear its greeting
---@return table? reply
---@return string? problem
function Peer:ask(request)
  local child = self.child
  if not child then return nil, "its process has ended" end
  child:send(request and json.encode(request) .. "\n" or "", SECONDS_TO_ANSWER)
  local line = ""
  while line:sub(-1) ~= "\n" do
    process.wait { child }
    local bytes, ending, number = child:poll()
    if not bytes then
      self:stop()
      return nil, "it " .. process.describe(ending, number)
    end
    line = line .. bytes
  end
  local reply = json.decode(line) --[[@as table]]
  if reply.error then return nil, reply.error:match "^%s*([^\n]*)" end
  self.was_restless = self.was_restless or not reply.quiet
  return reply
end

function Peer:stop()
  if self.child then self.child:stop(SECONDS_TO_LEAVE) end
  self.child = nil
end

---@param key "numpy"|"torch"|"cupy"
---@param settings vernier.BenchSettings
---@return vernier.Peer? peer
---@return string? problem
function Peer.start(key, settings)
  local child = process.spawn { settings.python, SCRIPT, key, settings.device, tostring(settings.threads) }
  if not child then return nil, ("%s cannot be started"):format(settings.python) end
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
