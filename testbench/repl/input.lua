-- Where the REPL's lines come from: a person at a terminal, or a pipe.
local complete = require "vernier.repl.complete"
local editor = require "vernier.editor"
local terminal = require "vernier.support.terminal"
local text = require "vernier.support.text"

local input = {}

---@class vernier.repl.Input
---@field read fun(prompt: string): string?, boolean? a line; or nil, and whether Ctrl-C was pressed
---@field peek fun(): string? the next line, if it was pasted with the last
---@field remember fun(entry: string)
---@field discard fun() forgets the rest of a paste

---@return vernier.repl.Input
function input.piped()
  local is_first = true
  local function nothing() end
  return {
    peek = nothing, remember = nothing, discard = nothing,
    read = function()
      local line = io.stdin:read()
      if line and is_first then line = line:gsub("^\239\187\191", ""):gsub("^#!.*", "") end
      is_first = false
      return line and (line:gsub("\r$", ""))
    end,
  }
end

---@param scope vernier.repl.Scope
---@return vernier.repl.Input
function input.typed(scope)
  local history = require "vernier.repl.history"
  local output = terminal.describe(io.stdout).is_terminal and io.stdout or io.stderr
  editor.open(output, terminal.describe(output).has_escapes)
  local pasted, at, latest = "", 1, nil
  for _, entry in ipairs(history.load()) do
    editor.remember(entry)
  end

  local callbacks = {}
  function callbacks.complete(before)
    return complete.edit(before, scope, terminal.describe(output).columns)
  end
  -- The first line of a paste joins what was typed. The last waits to be edited, unless a newline ends it.
  function callbacks.paste(block)
    local first, newline, rest = block:gsub("\r\n?", "\n"):match "^([^\n]*)(\n?)(.*)$"
    pasted, at = rest, 1
    return first, nil, newline ~= ""
  end

  local typed = {}
  function typed.peek() return pasted:match("^[^\n]*", at) end
  function typed.discard() pasted, at = "", 1 end
  function typed.remember(entry)
    if entry == latest or not entry:find "%S" then return end
    latest = entry
    editor.remember(entry)
    history.append(entry)
  end
  function typed.read(prompt)
    local line = typed.peek()
    at = at + #line + 1
    if at <= #pasted + 1 then
      output:write(prompt, text.plain(line), "\n"):flush()
      return line
    end
    typed.discard()
    local entered, interrupted = editor.read(callbacks, prompt, line ~= "" and "\27[200~" .. line .. "\27[201~" or nil)
    if not entered then output:write(interrupted and "^C\n" or "\n"):flush() end
    return entered and (entered:gsub("[\r\n]$", "")), interrupted
  end
  return typed
end

return input
