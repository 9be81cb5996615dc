-- vernier -e CODE
local usage = require "vernier.support.usage"

local HELP = [[
Usage: vernier -e CODE

Runs Lua code, with vn loaded.

Example:
  vernier -e 'print(vn.arange(6):reshape{2, 3})'
]]

---@param words string[]
---@return integer status
return function(words)
  if #words ~= 1 then return usage.refuse "-e takes one piece of code, in quotes" end
  if words[1] == "-h" or words[1] == "--help" then
    io.write(HELP)
    return usage.PASSED
  end
  rawset(_G, "vn", require "vernier")
  local name = "=(command line)"
  require("vernier.slips").sources[name] = words[1]
  local chunk, problem = load(words[1], name, "t")
  return usage.run(chunk, problem, {})
end
