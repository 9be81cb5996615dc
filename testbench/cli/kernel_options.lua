-- What the commands that take a user's kernel share in reading their options.
local tablex = require "pl.tablex"
local vn = require "vernier"

local kernel_options = {}

---Compiles Lua in which the names stand for what the function is given, and ops need no prefix.
---@param text string an expression, or statements that return
---@param option string
---@return fun(names: table): ...
function kernel_options.compile(text, option)
  local current = {}
  local scope = setmetatable({ vn = vn }, {
    __index = function(_, name)
      for _, place in ipairs { current, vn, _G } do
        if place[name] ~= nil then return place[name] end
      end
      error(("'%s' is neither an input, a size nor an op"):format(name), 2)
    end,
  })
  local chunk, problem = load("return " .. text, "=" .. option, "t", scope)
  if not chunk and text:find "%f[%w]return%f[%W]" then chunk, problem = load(text, "=" .. option, "t", scope) end
  if not chunk then error(problem, 0) end
  return function(names)
    current = names
    return chunk()
  end
end

---@param text string
---@return number?
function kernel_options.read_number(text)
  return text == "inf" and math.huge or text == "-inf" and -math.huge or tonumber(text)
end

---Splits at spaces, except inside quotes.
---@param texts string[]
---@return string[]
local function split_flags(texts)
  local flags = {}
  for _, text in ipairs(texts) do
    local hidden = text:gsub("([\"'])(.-)%1", function(_, inside) return (inside:gsub(" ", "\0")) end)
    for flag in hidden:gmatch "%S+" do
      flags[#flags + 1] = flag:gsub("%z", " ")
    end
  end
  return flags
end

---@param file string C source, CUDA source or a shared library
---@param options {signature: string, flags: string[], launch: string?}
---@return vernier.KernelDefinition
function kernel_options.definition(file, options)
  local is_library = file:find "%.so$" or file:find "%.so%.[%d.]+$"
  return {
    [is_library and "library" or "source"] = file,
    signature = options.signature,
    flags = split_flags(options.flags),
    launch = options.launch and kernel_options.compile(options.launch, "--launch"),
  }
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
