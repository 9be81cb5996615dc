-- The REPL on a pseudo-terminal, which util-linux's `script` provides.
local support = require "support"
local utils = require "pl.utils"
local uv = require "luv"

local PATIENCE_MS = 60000

local Session = {}
Session.__index = Session

---Runs the loop until `condition` gives something.
function Session:wait(condition, what)
  local timer, is_late = uv.new_timer(), false
  uv.update_time()
  timer:start(PATIENCE_MS, 0, function() is_late = true end)
  while not condition() and not is_late and not (self.status and self.is_drained) do uv.run "once" end
  timer:close()
  return condition() or error(("waited for %s, but got:\n%s"):format(what, self.output:sub(self.seen + 1)), 0)
end

---Waits for plain text, and returns all that came since the last time, up to its end.
function Session:expect(text)
  local last = self:wait(function() return select(2, self.output:find(text, self.seen + 1, true)) end, text)
  local passed = self.output:sub(self.seen + 1, last)
  self.seen = last
  return passed
end

function Session:type(keys)
  self.input:write(keys)
end

---Waits until the editor reads keys again, and returns what was printed meanwhile.
function Session:prompt()
  local printed = self:expect "\27[?2004h":match "\27%[%?2004l(.*)\27%[%?2004h$"
  self:expect "> "
  return printed and (printed:gsub("\r", ""):gsub("\n$", ""))
end

---Enters a line, and returns what it printed.
function Session:enter(keys)
  self:type(keys .. "\r")
  return self:prompt()
end

---Presses Ctrl-D, and returns the exit status.
function Session:leave()
  self:type "\4"
  return self:wait(function() return self.is_drained and self.status end, "the end")
end

function Session:__close()
  if not self.status then
    self:type "\3"
    self.process:kill "sigkill"
    self:wait(function() return self.status end, "the end")
  end
  for _, handle in ipairs { self.process, self.input, self.pipe } do
    handle:close()
  end
  uv.run "nowait"
  self.folder:remove()
end

---Starts in a new folder, which is also its home. Hold it in a <close> variable.
---@param env? table<string, string>
return function(env)
  local self = setmetatable({ output = "", seen = 0, folder = support.folder() }, Session)
  local words = { "env", "TERM=xterm", "NO_COLOR=1", "LC_ALL=C", "XDG_STATE_HOME=", "HOME=" .. self.folder.path }
  for name, value in pairs(env or {}) do
    words[#words + 1] = name .. "=" .. value
  end
  words[#words + 1] = arg[-1]
  self.input, self.pipe = uv.new_pipe(), uv.new_pipe()
  self.process = assert(uv.spawn("env", {
    args = { "SHELL=/bin/sh", "script", "-qec", "stty cols 70 rows 24; exec " .. utils.quote_arg(words), "/dev/null" },
    stdio = { self.input, self.pipe, 2 }, cwd = self.folder.path,
  }, function(status, signal) self.status = signal == 0 and status or 128 + signal end))
  self.pipe:read_start(function(_, bytes) self.output, self.is_drained = self.output .. (bytes or ""), not bytes end)
  self:prompt()
  return self
end
