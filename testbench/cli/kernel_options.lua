-- What the commands that take a user's kernel share in reading their options.
local options = require "vernier.support.options"
local runners = require "vernier.kernel.runners"
local tablex = require "pl.tablex"

local kernel_options = { OPTIONS = runners.OPTIONS }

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

---The starts of a compiler's options that can be told from vernier's own.
local COMPILER_FLAGS = { "^%-O", "^%-[fm]%l", "^%-W%l", "^%-std=", "^%-pthread$" }

---Lets a compiler's usual options, such as those that pkg-config prints, stand without --flags.
---@param words string[] in which long options have their values attached
---@return string[]
function kernel_options.with_compiler_flags(words)
  return tablex.imap(function(word)
    local is_flag = not word:find "%s" and tablex.find_if(COMPILER_FLAGS, function(start) return word:find(start) end)
    return is_flag and "--flags=" .. word or word
  end, words)
end

return kernel_options
