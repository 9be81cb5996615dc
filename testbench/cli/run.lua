-- vernier run FILE [ARGS]
local usage = require "vernier.support.usage"

---@param words string[]
---@return integer status
return function(words)
  local parser = usage.parser("run", "Runs a Lua script. The words after it are the script's own.",
    "vernier run make_golden.lua golden.npz")
  parser:argument("file", "The script.")
  local file = usage.parse(parser, { table.remove(words, 1) }).file
  _G.arg[0] = file
  require("vernier.support.neighbours").of(file)
  local chunk, problem = loadfile(file, "t")
  return usage.run(chunk, problem, words)
end
