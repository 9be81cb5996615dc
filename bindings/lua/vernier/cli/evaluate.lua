-- vernier -e CODE
local usage = require "vernier.cli.usage"

---@param words string[]
---@return integer status
return function(words)
  if #words ~= 1 then return usage.refuse "-e takes one piece of code, in quotes" end
  rawset(_G, "vn", require "vernier")
  local chunk, problem = load(words[1], "=(command line)", "t")
  return usage.run(chunk, problem, {})
end
