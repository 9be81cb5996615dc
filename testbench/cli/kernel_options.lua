-- What the commands that take a user's kernel share in reading their options.
local options = require "vernier.support.options"
local runners = require "vernier.kernel.runners"
local tablex = require "pl.tablex"

local kernel_options = { OPTIONS = runners.OPTIONS, compile = require("vernier.kernel.expression").compile }

---@param text string
---@return number?
function kernel_options.read_number(text)
  return text == "inf" and math.huge or text == "-inf" and -math.huge or tonumber(text)
end

---@param files string[]|string
---@param parsed table what argparse gave for `kernel_options.OPTIONS`
---@return vernier.KernelDefinition
function kernel_options.definition(files, parsed)
  local definition = options.read(parsed, runners.OPTIONS)
  if type(files) == "table" then definition.files = files else definition.source = files end
  return definition
end

---Joins each option to a value that starts with a minus, which argparse would take for another option.
---@param words string[]
---@param names string[] the options whose values may
---@return string[]
function kernel_options.attach_values(words, names)
  local joined, takes_any = {}, tablex.makeset(names)
  for _, word in ipairs(words) do
    if takes_any[joined[#joined]] and word:find "^%-" then word = table.remove(joined) .. "=" .. word end
    joined[#joined + 1] = word
  end
  return joined
end

return kernel_options
