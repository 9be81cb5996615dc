-- The vernier command. Each subcommand is a module of this folder that returns its main function.
local usage = require "vernier.support.usage"
local watch = require "vernier.watch"

local cli = {}

local COMMANDS = {
  { "run", "FILE [ARGS]", "run a Lua script" },
  { "test", "[BUSTED ARGS]", "run specs under busted, with the assertions loaded" },
  { "check", "FILE [OPTIONS]", "test a C or CUDA kernel against a reference" },
  { "sweep", "FILE [OPTIONS]", "run the randomized sweeps that a file returns" },
  { "report", "DIR", "merge sweep results into JUnit XML and an HTML page" },
  { "compare", "EXPECTED ACTUAL", "compare two tensor files" },
  { "ls", "FILE", "list the tensors of a file" },
  { "accuracy", "[OP...]", "survey the error of ops, or of a kernel, in ULP" },
  { "bench", "[OPTIONS]", "time ops beside NumPy and PyTorch, or time your own" },
  { "info", "", "show versions, devices and the instruction set" },
}

---@return string
local function help()
  local lines = { "Usage:" }
  local function add(form, meaning)
    lines[#lines + 1] = ("  vernier %-24s %s"):format(form, meaning)
  end
  add("", "start the REPL")
  add("-e CODE", "run Lua code, with vn loaded")
  for _, command in ipairs(COMMANDS) do
    add(command[1] .. " " .. command[2], command[3])
  end
  lines[#lines + 1] = "\nExample:\n  vernier -e 'print(vn.arange(6):reshape{2, 3})'\n"
  lines[#lines + 1] = "Exit status: 0 passed, 1 a check failed, 2 wrong usage, unusable input or nothing judged.\n"
  return table.concat(lines, "\n")
end

---@param command string
---@param words string[]
---@return integer status
local function dispatch(command, words)
  local name = table.remove(words, 1)
  if name == "-h" or name == "--help" then
    io.write(help())
    return usage.PASSED
  end
  local vn = require "vernier"
  _G.arg = { [-1] = command, [0] = "vernier" }
  if name == nil then return require "vernier.cli.repl"() end
  if name == "-e" then return require "vernier.cli.evaluate"(words) end
  if name == "--version" then
    print("vernier " .. vn.version)
    return usage.PASSED
  end
  for _, known in ipairs(COMMANDS) do
    if name == known[1] then
      watch.state.is_exit_refused = name ~= "run" -- the other commands load users' code only to test it
      return require("vernier.cli." .. name)(words)
    end
  end
  return usage.refuse(("unknown command '%s'\n\n%s"):format(name, help()))
end

---@param command string the path of the executable, for commands that start it again
---@param words string[]
---@return integer status
function cli.main(command, words)
  return watch.final_status(dispatch(command, words))
end

return cli
