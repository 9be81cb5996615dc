-- The worker processes of a search, and the messages that they exchange with it. A message is any plain Lua data:
-- tables, strings, numbers and booleans, with no metatables and no cycles.
local core = require "vernier.core"
local process = require "vernier.support.process"
local system = require "vernier.system"

local clock = core.public.clock

---@class vernier.SearchWorker
---@field child vernier.Process
---@field is_ready boolean it has started up
---@field unread string bytes of messages that have not been taken
---@field at integer where the next message starts in them

---Workers start when they are first needed, and again after they die.
---@class vernier.Workers
---@field size integer
---@field package start fun(): vernier.Process?, string?
---@field package slots table<integer, vernier.SearchWorker>
local Workers = {}
Workers.__index = Workers

local LENGTH_BYTES, SECONDS_TO_START, SECONDS_TO_LEAVE <const> = ("T"):packsize(), 300, 5

-- A signal for a whole job may reach a worker this many seconds before it reaches us, and is then no crash.
local SIGNAL_DELAY <const> = 0.3
local ASKS_TO_STOP = { SIGINT = true, SIGTERM = true, SIGHUP = true }

---The main loop of a worker. A request `{name, ...}` calls `handlers[name](reply, ...)`.
---@param parent vernier.Process
---@param handlers table<string, fun(reply: fun(message: table), ...: any)>
---@param problem? string why this worker cannot serve
function Workers.serve(parent, handlers, problem)
  local function reply(message) parent:send(system.pack(message)) end
  reply { problem = problem }
  for length in function() return parent:receive(LENGTH_BYTES) end do
    local request = system.unpack(length .. assert(parent:receive(("T"):unpack(length) - LENGTH_BYTES)), 1)
    local ok, failure = pcall(handlers[request[1]], reply, table.unpack(request, 2))
    if not ok then reply { problem = tostring(failure) } end
  end
end

---@param size integer
---@param start fun(): vernier.Process?, string? starts a process that calls `Workers.serve`
---@return vernier.Workers
function Workers.new(size, start)
  return setmetatable({ size = size, start = start, slots = {} }, Workers)
end

---Takes a worker's next message, without waiting. Raises the problem of a worker that cannot go on.
---@param slot integer
---@return table? message
---@return vernier.Ending? ending if the worker has died instead
---@return integer? number
function Workers:read(slot)
  local worker = self.slots[slot]
  while true do
    local unread, at = worker.unread, worker.at
    local message, after = system.unpack(unread, at)
    if after then
      worker.at = after
      if message.problem then error(message.problem, 0) end
      return message
    end
    local bytes, ending, number = worker.child:poll()
    if bytes == "" then return nil end
    if not bytes then
      self:dismiss(slot)
      local is_request = ending == "signal" and ASKS_TO_STOP[process.signal_name(number --[[@as integer]])]
      local deadline = clock() + (is_request and SIGNAL_DELAY or 0)
      while clock() < deadline and not process.interrupted() do process.wait {} end
      if process.interrupted() then error("interrupted", 0) end
      return nil, ending, number
    end
    worker.unread, worker.at = unread:sub(at) .. bytes, 1
  end
end

---Starts the worker of a slot if need be, and says whether it can take a request.
---@param slot integer
---@return boolean
function Workers:is_ready(slot)
  if not self.slots[slot] then
    local child, problem = self.start()
    if not child then error(problem, 0) end
    child:send("", SECONDS_TO_START)
    self.slots[slot] = { child = child, is_ready = false, unread = "", at = 1 }
  end
  local worker = self.slots[slot]
  if worker.is_ready then return true end
  local greeting, ending, number = self:read(slot)
  if ending then error("a worker could not start: it " .. process.describe(ending, number), 0) end
  worker.is_ready = greeting ~= nil
  return worker.is_ready
end

---@param slot integer of a worker that is ready
---@param request table
---@param timeout? number seconds that it may take over each reply
function Workers:send(slot, request, timeout)
  self.slots[slot].child:send(system.pack(request), timeout)
end

---Waits a moment for any worker to speak. Raises "interrupted" after a signal that was caught.
---@param should_pause? boolean lets a millisecond's messages gather first
function Workers:wait(should_pause)
  if should_pause then require("luv").sleep(1) end
  local children = {}
  for _, worker in pairs(self.slots) do
    children[#children + 1] = worker.child
  end
  process.wait(children)
  if process.interrupted() then error("interrupted", 0) end
end

---@param slot integer
---@param patience? number seconds that it gets to leave by itself
function Workers:dismiss(slot, patience)
  local worker = self.slots[slot]
  self.slots[slot] = nil
  if worker then worker.child:stop(patience) end
end

---@param patience? number
function Workers:close(patience)
  for slot, worker in pairs(self.slots) do
    self:dismiss(slot, worker.is_ready and patience or 0)
  end
end

---@param problem any the error that ends the workers' scope, after which they get no time to leave
function Workers:__close(problem)
  self:close(not problem and SECONDS_TO_LEAVE or 0)
end

return Workers
