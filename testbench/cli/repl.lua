-- vernier with no arguments: reads Lua, runs it and prints what it gives.
local Scope = require "vernier.repl.scope"
local Transcript = require "vernier.repl.transcript"
local core = require "vernier.core"
local display = require "vernier.repl.display"
local editor = require "vernier.editor"
local help = require "vernier.repl.help"
local input = require "vernier.repl.input"
local slips = require "vernier.slips"
local terminal = require "vernier.support.terminal"
local tokens = require "vernier.repl.tokens"
local usage = require "vernier.support.usage"
local vn = require "vernier"
local watch = require "vernier.watch"

---@class vernier.repl.Session
---@field scope vernier.repl.Scope
---@field input vernier.repl.Input
---@field is_typed boolean
---@field transcript vernier.repl.Transcript
---@field has_failed boolean
local Session = {}
Session.__index = Session

---@param message string
function Session:complain(message)
  io.stdout:flush()
  io.stderr:write(terminal.paint(message, "31", terminal.describe(io.stderr).has_color), "\n")
  self.has_failed = true
end

---An interrupt skips the code that follows a protected call, so this puts back what that code would have.
---@param ulps number the allowance of the reference before
local function recover(ulps)
  local traces = core.open_traces
  while #traces > 0 do
    local tape = table.remove(traces).tape
    if tape then
      tape:close()
      tape:release()
    end
  end
  core.allow_ulps(ulps)
  collectgarbage()
end

---@param f fun(): any
---@return any result nil after an error
function Session:attempt(f)
  local ulps = core.allow_ulps(-1)
  local ok, result, interrupted = editor.run(f, function(problem) return self.transcript:trace(problem) end)
  if interrupted then
    recover(ulps)
    self.input.discard()
    self:complain "\ninterrupted"
  elseif not ok then
    local failure = result
    ok, result = editor.run(function() return self.transcript:explain(failure) end, tostring)
    self:complain(ok and result or "an error that cannot be printed")
  else
    io.stdout:flush()
    return result
  end
end

---@param chunk function
---@param is_quiet boolean
function Session:evaluate(chunk, is_quiet)
  local values = self:attempt(function() return table.pack(chunk()) end)
  if not values or values.n == 0 or is_quiet then return end
  if rawequal(values[1], help) then return self:evaluate(help, true) end
  if values[1] ~= nil then self.scope:set("_", values[1]) end
  self:attempt(function() io.stdout:write(display.values(values, terminal.describe(io.stdout).columns), "\n") end)
end

---Whether a line can only be the rest of the one before, as `:sum()` is.
---@param line string?
---@return boolean
local function continues(line)
  local first = line and tokens.split(line)[1]
  if not first then return false end
  if first.kind == "symbol" then return not first.text:find "^[-~#({;]$" and first.text ~= "::" end
  return first.text == "and" or first.text == "or"
end

---Reads and runs one statement.
---@return boolean more there may be more
function Session:step()
  local name = self.transcript:begin()
  local text, chunk, problem, is_unfinished
  repeat
    local line, interrupted = self.input.read(text and ">> " or "> ")
    if not line then
      if text then self.input.remember(text) end
      if problem and not interrupted then self:complain(self.transcript:explain(problem)) end
      return interrupted or self.is_typed and text ~= nil
    end
    self.transcript:add(line)
    text = text and text .. "\n" .. line or line
    chunk, problem, is_unfinished = self.scope:compile(text, name)
  until not is_unfinished and not (chunk and continues(self.input.peek()))
  self.input.remember(text)
  slips.sources[name] = text
  if chunk then
    self:evaluate(chunk, text:find "^%s*assert%." ~= nil) -- an assertion that holds returns its arguments
  else
    self:complain(self.transcript:explain(problem))
  end
  return true
end

---Piped input has no one to read an error, so there an error decides the exit status.
---@return integer status
return function()
  local scope, is_typed = Scope.new(require "vernier.repl.globals"()), terminal.describe(io.stdin).is_terminal
  if is_typed then
    editor.trap(coroutine)
    io.stdout:write(("vernier %s. The library is vn. help() explains, and Ctrl-D leaves.\n"):format(vn.version)):flush()
  end
  local session = setmetatable({
    scope = scope, input = is_typed and input.typed(scope) or input.piped(), is_typed = is_typed,
    transcript = Transcript.new(is_typed), has_failed = false,
  }, Session)
  while session:step() do end
  for i = #scope.closing, 1, -1 do
    session:attempt(function() local _ <close> = scope.closing[i] end)
  end
  if is_typed then watch.state.program:take_unread() end -- a person at the prompt has no use for a status
  return session.has_failed and not is_typed and usage.FAILED or usage.PASSED
end
