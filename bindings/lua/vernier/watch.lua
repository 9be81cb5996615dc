-- Keeps a failure from being dropped. A report that does not pass is noted in the innermost open scope (a test, a
-- case of a sweep, or else the whole program) until something reads it. Loading this module also wraps os.exit,
-- so that a program cannot end with status 0 in the middle of a check or after a failure that nobody read.
local core = require "vernier.core"

local watch = {}

local STATUS = { fail = 1, inconclusive = 2 }

---A report that did not pass.
---@class vernier.Notice
---@field verdict "fail"|"inconclusive"
---@field text string
---@field location string? the user's file and line that made it
---@field order integer
---@field scope vernier.Scope
---@field is_shown? boolean its text was asked for

---@class vernier.Scope
---@field unread table<vernier.Notice, true>?
---@field last_read vernier.Notice?
---@field outer vernier.Scope?
local Scope = {}
Scope.__index = Scope

---The test that busted is running. `sweeps` counts the sweeps of each name that it has started.
---@alias vernier.RunningTest {file: string, names: string[], sweeps: table<string, integer>}

---It lives in the core's table, which outlasts busted's reloading of modules.
---@class vernier.WatchState
---@field program vernier.Scope
---@field scope vernier.Scope the innermost
---@field notices integer how many there have been
---@field exit function Lua's own os.exit
---@field is_exit_refused? boolean
---@field test? vernier.RunningTest
---@field at_close? table
---@field is_listening? boolean vernier.busted has subscribed to busted's events
local state = core.watch_state
local is_first_load = state == nil
if is_first_load then
  local program = setmetatable({}, Scope)
  state = { program = program, scope = program, notices = 0, exit = os.exit }
  core.watch_state = state
end
watch.state = state

---Opens a scope, to be held in a to-be-closed variable. What is still unread when it closes is forgotten.
---@return vernier.Scope
function watch.open()
  state.scope = setmetatable({ outer = state.scope }, Scope)
  return state.scope
end

function Scope:__close()
  state.scope = self.outer
end

---Takes the reports that nothing has read, and complains of the first failure, or else of the first inconclusive one.
---@return string? complaint
---@return "fail"|"inconclusive"? verdict
function Scope:take_unread()
  if not self.unread then return nil end
  local first, count = nil, 0
  for notice in pairs(self.unread) do
    count = count + 1
    local rank = first and STATUS[notice.verdict] - STATUS[first.verdict]
    if not first or rank < 0 or rank == 0 and notice.order < first.order then first = notice end
  end
  self.unread = nil
  if not first then return nil end
  return ("%sa report %s, and nothing looked at it%s; return it, read its ok, or use assert.passes(report)\n%s"):format(
    first.location and first.location .. ": " or "", first.verdict == "fail" and "failed" or "was inconclusive",
    count > 1 and (" (nor at %d more)"):format(count - 1) or "", first.text), first.verdict
end

---@param other vernier.Scope which answers for them from here on
function Scope:hand_unread_to(other)
  for notice in pairs(self.unread or {}) do
    other.unread = other.unread or {}
    notice.scope, other.unread[notice] = other, true
  end
  self.unread = nil
end

---@param verdict "fail"|"inconclusive"
---@param text string
---@return vernier.Notice
function watch.note(verdict, text)
  local scope = state.scope
  state.notices = state.notices + 1
  local notice = { verdict = verdict, text = text, location = core.user_line(), order = state.notices, scope = scope }
  scope.unread = scope.unread or {}
  scope.unread[notice] = true
  return notice
end

---@param notice vernier.Notice
function watch.mark_read(notice)
  if notice.scope.unread then notice.scope.unread[notice] = nil end
  state.scope.last_read = notice
end

---The exit status of a program that means to end with `status`. Says so if an unread report changes it.
---@param status integer
---@return integer
function watch.final_status(status)
  local complaint, verdict = state.program:take_unread()
  if status ~= 0 or not complaint then return status end
  io.stdout:flush()
  io.stderr:write("vernier: ", complaint, "\n")
  return STATUS[verdict]
end

---A status that is not 0 hides no failure, so it is let through from anywhere.
---@param code? boolean|integer
---@param close? boolean
local function guarded_exit(code, close)
  local status = (code == nil or code == true) and 0 or code == false and 1 or math.tointeger(code)
  if status and status & 0xff == 0 then -- the system keeps the low byte alone
    if state.is_exit_refused or state.test or core.is_running_call() then
      error("code under test may not call os.exit: the run would end as a pass, with nothing judged", 2)
    end
    code = watch.final_status(0)
  else
    state.program:take_unread()
  end
  return state.exit(code, close)
end

if is_first_load then
  rawset(os, "exit", guarded_exit)
  -- Lua's own interpreter gives no other chance to change its status. A program that embeds Lua has no `arg`,
  -- and is only warned.
  local is_standalone = rawget(_G, "arg") ~= nil
  state.at_close = setmetatable({}, {
    __gc = function()
      local status = watch.final_status(0)
      if status ~= 0 and is_standalone then state.exit(status) end
    end,
  })
end

return watch
