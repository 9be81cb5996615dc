-- vernier test [BUSTED ARGS]. busted alone exits 0 when no test ran and when a spec calls
-- os.exit(0), so the status is decided here from its events.
local neighbours = require "vernier.support.neighbours"
local usage = require "vernier.support.usage"

local HELP = [[
Usage: vernier test [BUSTED ARGS]

Runs specs under busted, with vernier's assertions loaded. It fails when no test ran.

Example:
  vernier test spec --exclude-tags large

The arguments are busted's.

]]

local IS_PLAIN = (os.getenv "NO_COLOR" or "") ~= ""

---@class vernier.TestTally
---@field started boolean busted accepted its arguments
---@field listing? boolean it is only to name the tests
---@field judged integer tests that passed or failed
---@field problems integer failures and errors, in tests or outside them

---busted splits its arguments at commas, even the path of a spec.
local function keep_paths_whole()
  local utils = require "busted.utils"
  local split = utils.split
  utils.split = function(text, separator, ...)
    if separator == "," and require("pl.path").exists(text) then return { text } end
    return split(text, separator, ...)
  end
end

---@param tally vernier.TestTally
local function listen(tally)
  local busted = package.loaded.busted -- the runner has set it up by now
  local first = { priority = 1 } -- before any handler that stops an event
  local function count_problem()
    tally.problems = tally.problems + 1
    return nil, true
  end
  tally.started = true
  busted.subscribe({ "file", "start" }, function(file)
    neighbours.of(file.name)
    return nil, true
  end, first)
  busted.subscribe({ "error" }, count_problem, first)
  busted.subscribe({ "failure" }, count_problem, first)
  busted.subscribe({ "test", "end" }, function(_, _, status)
    if status ~= "pending" then tally.judged = tally.judged + 1 end
    return nil, true
  end, first)
  if IS_PLAIN then (require "luassert" --[[@as table]]):set_parameter("TableErrorHighlightColor", "none") end
  -- Modules that specs load see Lua's own assert, not busted's.
  rawset(_G, "assert", require("vernier.busted").guard(assert))
end

---@param words string[]
---@return integer status
return function(words)
  local tally = { started = false, judged = 0, problems = 0 }
  local exit, exit_code, exited = os.exit, 0, {}
  require("busted.compatibility").exit = function(code)
    exit_code = code
    error(exited)
  end
  rawset(os, "exit", function()
    tally.problems = tally.problems + 1 -- even if the spec catches the error
    local why = "a spec may not call os.exit: the tests after it would never run"
    usage.refuse(why)
    error(why, 2)
  end)

  -- busted unloads what a spec file loaded, and luv crashes when it is loaded a second time.
  require "luv"
  keep_paths_whole()
  -- Only busted's own parser knows whether "-l" is a flag or the value of one.
  local parsed, complaint = require "busted.modules.cli" { standalone = false }:parse { table.unpack(words) }
  if words[1] == "-h" or words[1] == "--help" then
    io.stdout:write(HELP, complaint:match "ARGUMENTS:.*" or complaint, "\n")
    return usage.PASSED
  end
  tally.listing = parsed and parsed.list

  -- busted runs the code after -e once it is set up, and leaves --helper to the user.
  package.preload["vernier.cli.test.listen"] = function() listen(tally) end
  table.move({ "-e", "require 'vernier.cli.test.listen'", table.unpack(words) }, 1, #words + 2, 1, _G.arg)
  local ok, problem = pcall(function()
    require "busted.runner" { standalone = false, output = IS_PLAIN and "plainTerminal" or nil }
  end)
  rawset(os, "exit", exit)

  if not ok and problem ~= exited then return usage.refuse(tostring(problem)) end
  if not tally.started then return exit_code == 0 and usage.PASSED or usage.UNUSABLE end
  if tally.problems == 0 and tally.listing then return usage.PASSED end
  if tally.judged == 0 then return usage.refuse "no test ran" end
  return tally.problems == 0 and exit_code == 0 and usage.PASSED or usage.FAILED
end
