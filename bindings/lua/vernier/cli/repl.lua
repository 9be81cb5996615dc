-- vernier with no arguments: reads Lua a line at a time and prints what it gives.
local term = require "term"
local usage = require "vernier.cli.usage"
local vn = require "vernier"

---@param text string
---@return function? chunk
---@return string? problem
local function compile(text)
  local expression, as_expression = load("return " .. text, "=stdin", "t")
  if expression then return expression end
  local statement, as_statement = load(text, "=stdin", "t")
  if statement then return statement end
  return nil, tostring(as_expression):find "<eof>$" and as_expression or as_statement
end

---@param ... any
local function show(...)
  if select("#", ...) > 0 then print(...) end
end

---Piped input has no one to read an error, so there an error decides the exit status.
---@return integer status
return function()
  local interactive = term.isatty(io.stdin)
  local status, pending, problem = usage.PASSED, nil, nil
  local function complain(message)
    io.stdout:flush()
    io.stderr:write(tostring(message), "\n")
    status = interactive and usage.PASSED or usage.FAILED
  end
  rawset(_G, "vn", vn)
  if interactive then print(("vernier %s. The library is vn. Ctrl-D leaves."):format(vn.version)) end
  while true do
    if interactive then io.stdout:write(pending and ">> " or "> "):flush() end
    local line = io.stdin:read()
    if not line then break end
    local text, chunk = pending and pending .. "\n" .. line or line, nil
    chunk, problem = compile(text)
    pending = problem and problem:find "<eof>$" and text or nil
    if chunk then
      local ok, failure = pcall(function() show(chunk()) end)
      if not ok then complain(failure) end
    elseif not pending then
      complain(problem)
    end
  end
  if interactive then print() end
  if pending then complain(problem) end
  return status
end
