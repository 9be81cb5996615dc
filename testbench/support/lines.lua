-- A child process that answers lines with lines, and may crash or hang instead. It is spawned, because a
-- fork after OpenMP or CUDA has started hangs.
local core = require "vernier.core"
local uv = require "luv"

local clock = core.public.clock

---@class vernier.LineProcess
---@field heard number when it last spoke, or was spoken to
---@field package lines string[]
---@field package next integer the first line that was not read
---@field package partial string
---@field package handle any
---@field package pid integer
---@field package requests any
---@field package replies any
---@field package exit? {status: integer, signal: integer, time: number}
---@field package is_drained? boolean
local process = {}
process.__index = process

---The signal that asked this process to stop, once `process.catch_signals` has been called.
---@type integer?
process.interrupted = nil

local SIGNAL_NAMES, REQUESTS_TO_STOP = {}, { "SIGINT", "SIGTERM", "SIGHUP" }
for name, number in pairs(uv.constants) do
  if name:find "^SIG" and name ~= "SIGIOT" and name ~= "SIGPOLL" then SIGNAL_NAMES[number] = name end
end

---From now on Ctrl-C and a polite kill only set `process.interrupted`, and a broken pipe is no signal.
function process.catch_signals()
  for _, name in ipairs(REQUESTS_TO_STOP) do
    uv.new_signal():start(name:lower(), function() process.interrupted = uv.constants[name] end)
  end
  uv.new_signal():start("sigpipe", function() end)
end

local timer

-- Silence counts only from here: when a whole job is suspended, its cases have not hung.
local awake_since, last_wait = 0.0, clock()

---Waits until a child speaks or ends, a signal arrives, or the time has passed.
---@param seconds number
function process.wait(seconds)
  timer = timer or uv.new_timer()
  uv.update_time()
  timer:start(math.ceil(seconds * 1000), 1, function() end) -- it repeats, or the loop could sleep on after it fired
  uv.run "once"
  timer:stop()
  if clock() - last_wait > seconds + 1 then awake_since = clock() end
  last_wait = clock()
end

---@param self vernier.LineProcess
---@param chunk string?
local function receive(self, chunk)
  if not chunk then
    self.is_drained = true
    return
  end
  local text, lines, from = self.partial .. chunk, self.lines, 1
  while true do
    local newline = text:find("\n", from, true)
    if not newline then break end
    lines[#lines + 1], from = text:sub(from, newline - 1), newline + 1
  end
  self.partial, self.heard = text:sub(from), clock()
end

---Starts a command, with requests on its descriptor 3 and replies on 4. It gets a session of its own,
---so that Ctrl-C at the terminal is not mistaken for a crash.
---@param words string[] the executable and its arguments
---@return vernier.LineProcess? child
---@return string? problem
function process.start(words)
  local down, problem = uv.pipe({}, { nonblock = true })
  local up = down and uv.pipe({ nonblock = true }, {})
  if not up then return nil, "cannot start a worker: " .. (problem or "no pipe") end
  local self = setmetatable({ lines = {}, next = 1, partial = "", heard = clock() }, process)
  local options = { args = { table.unpack(words, 2) }, stdio = { nil, 1, 2, down.read, up.write }, detached = true }
  self.handle, self.pid = uv.spawn(words[1], options, function(status, signal)
    self.exit = { status = status, signal = signal, time = clock() }
  end)
  uv.fs_close(down.read)
  uv.fs_close(up.write)
  if not self.handle then
    uv.fs_close(down.write)
    uv.fs_close(up.read)
    uv.run "nowait" -- luv crashes at exit unless it has closed the handle of a failed spawn
    return nil, "cannot start a worker: " .. self.pid
  end
  self.requests, self.replies = uv.new_pipe(), uv.new_pipe()
  self.requests:open(down.write)
  self.replies:open(up.read)
  self.replies:read_start(function(_, chunk) receive(self, chunk) end)
  return self
end

---@param line string with its newline
function process:send(line)
  self.heard = clock()
  self.requests:write(line)
end

---The next line that has arrived, if any.
---@return string?
function process:read()
  local line = self.lines[self.next]
  if line then
    self.next = self.next + 1
  elseif self.next > 1 then
    self.lines, self.next = {}, 1
  end
  return line
end

-- How long a dead child's pipe may stay open, and a signal for a whole job may take to reach us too.
local GRACE <const> = 0.3

---Whether it has crashed or hung. Call it when `read` has no more.
---@param timeout number seconds of silence that count as a hang
---@return "crash"|"hang"|nil kind
---@return string? message
function process:fate(timeout)
  local exit = self.exit
  if not exit then
    if clock() - self.heard <= timeout then return nil end
    process.wait(0) -- it may have spoken while we were busy
    if self.exit or clock() - math.max(self.heard, awake_since) <= timeout or self.lines[self.next] then return nil end
    return "hang", ("the case hung: no answer in %g s"):format(timeout)
  end
  local name = SIGNAL_NAMES[exit.signal]
  local is_unsure = not self.is_drained or name ~= nil and table.concat(REQUESTS_TO_STOP):find(name) ~= nil
  if process.interrupted or is_unsure and clock() - exit.time < GRACE then return nil end
  if exit.signal == 0 then return "crash", ("the worker exited with status %d"):format(exit.status) end
  return "crash", ("the worker crashed: %s"):format(name or ("signal " .. exit.signal))
end

---Ends it, along with anything that it started.
---@param patience number seconds that it gets to leave by itself
function process:stop(patience)
  self.requests:close()
  local deadline = clock() + patience
  while not self.exit and clock() < deadline do
    process.wait(0.05)
  end
  if not self.exit then uv.kill(-self.pid, "sigkill") end
  deadline = clock() + 5 -- a process stuck in a driver may never end
  while not self.exit and clock() < deadline do
    process.wait(0.05)
  end
  self.replies:close()
  self.handle:close()
  uv.run "nowait"
end

return process
