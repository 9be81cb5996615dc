-- Compiles the Lua that users write in options, in which a signature's names and vernier's ops need no prefix.
local vn = require "vernier"

local expression = {}

---Lua's keywords that C allows as names.
local KEYWORDS = { "and", "elseif", "end", "function", "in", "local", "nil", "not", "or", "repeat", "then", "until" }

---@param name string
---@return any
local function library_value(name)
  for _, library in ipairs { vn, rawget(vn, "nn") or {}, rawget(vn, "linalg") or {}, _G } do
    local value = rawget(library, name)
    if value ~= nil then return value end
  end
end

---@param text string
---@param option string
---@param scope table
---@param is_statements? boolean
---@return function? chunk
---@return string? problem
local function load_text(text, option, scope, is_statements)
  if not is_statements then
    local chunk, problem = load("return " .. text, "=" .. option, "t", scope)
    if chunk or not text:find "%f[%w_]return%f[^%w_]" then return chunk, problem end
  end
  return load(text, "=" .. option, "t", scope)
end

---A parameter whose name is a keyword of Lua is written with an underscore after it; `in` may also stand as it is.
---@param text string an expression, or statements that return
---@param option string for messages
---@param kernel? vernier.Kernel the constants of its headers may be named too
---@param is_statements? boolean they need not return; what they assign to goes into the names
---@return fun(names: table): ...
function expression.compile(text, option, kernel, is_statements)
  local current, spellings = {}, {}
  for _, keyword in ipairs(KEYWORDS) do
    spellings[keyword .. "_"] = keyword
  end
  local function key_of(name)
    return current[name] == nil and spellings[name] or name
  end
  local scope = setmetatable({ vn = vn }, {
    __newindex = function(_, name, value) current[key_of(name)] = value end,
    __index = function(_, name)
      local value = current[key_of(name)]
      if value == nil then value = library_value(name) end
      if value == nil and kernel then value = kernel:constant(name) end
      if value == nil then
        error(("'%s' is neither an input, a size, an op nor a constant of a header"):format(name), 2)
      end
      return value
    end,
  })
  local chunk, problem = load_text(text, option, scope, is_statements)
  chunk = chunk or load_text(text:gsub("%f[%w_]in%f[^%w_]", "in_"), option, scope, is_statements)
  if not chunk then
    if text:find "!=" or text:find "&&" or text:find "||" then
      problem = problem .. "; this is Lua, so write ~= for !=, and for &&, or for ||"
    end
    for _, argument in ipairs(kernel and kernel.signature.arguments or {}) do
      local name = argument.name
      if spellings[name .. "_"] then
        problem = ("%s; %s is a keyword of Lua, so write %s_"):format(problem, name, name)
      end
    end
    error(problem, 0)
  end
  return function(names)
    current = names
    return chunk()
  end
end

return expression
