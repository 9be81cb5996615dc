-- Exit statuses, and what every subcommand does with its words and its errors.
local core = require "vernier.core"
local watch = require "vernier.watch"

local usage = { PASSED = 0, FAILED = 1, UNUSABLE = 2 }

---@param text string
---@return integer status
function usage.refuse(text)
  io.stderr:write("vernier: ", text, "\n")
  return usage.UNUSABLE
end

---@param name string
---@param description string
---@param example string
---@return table parser an argparse parser
function usage.parser(name, description, example)
  return require "argparse"("vernier " .. name, description, "Example:\n  " .. example)
end

---Exits with the status for wrong usage when the words do not fit. From here on the command reads and
---writes in the C locale, even if a user's file that it loads sets another.
---@param parser table
---@param words string[]
---@return table options
function usage.parse(parser, words)
  core.use_c_locale(true)
  local was_refused = watch.state.is_exit_refused
  watch.state.is_exit_refused = false -- argparse exits after it has printed --help
  local ok, result = parser:pparse(words)
  watch.state.is_exit_refused = was_refused
  if not ok then os.exit(usage.refuse(result .. "\n" .. parser:get_usage()), true) end
  return result
end

---The message with the stack above the command's own frames.
---@param problem any
---@return string
local function with_traceback(problem)
  local text = debug.traceback(tostring(problem), 2)
  return (text:gsub("\n%s*%[C%]: in function 'xpcall'\n[^\n]*support/usage%.lua.*", ""))
end

---@param result any what a script returned
---@return boolean
local function defines_sweeps(result)
  local first = type(result) == "table" and (rawget(result, 1) or result)
  return type(first) == "table" and rawget(first, "generate") ~= nil and rawget(first, "check") ~= nil
end

---Runs a user's chunk as `load` or `loadfile` gave it.
---@param chunk function?
---@param problem string?
---@param words string[] its arguments
---@return integer status
function usage.run(chunk, problem, words)
  if not chunk then return usage.refuse(tostring(problem)) end
  table.move(words, 1, #words, 1, _G.arg)
  core.use_c_locale(false)
  local ok, failure = xpcall(chunk, with_traceback, table.unpack(words))
  if ok and defines_sweeps(failure) then
    return usage.refuse "the script only returns a sweep, so nothing was judged; run it with `vernier sweep`"
  end
  if ok then return usage.PASSED end
  io.stdout:flush()
  io.stderr:write("vernier: ", tostring(failure), "\n")
  return usage.FAILED
end

return usage
