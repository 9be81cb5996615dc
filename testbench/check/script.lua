-- The Lua that users write in options, such as --reference and --holds: compiles it so that slips which Lua would let
-- through, such as == on a tensor, are errors.
local arguments = require "vernier.arguments"
local core = require "vernier.core"
local expression = require "vernier.kernel.expression"
local lexer = require "pl.lexer"
local tablex = require "pl.tablex"

local is_tensor = core.public.is_tensor
local script = {}

---The tensors that compare as numbers: those that stand in for real parameters, so that arithmetic on those earns a
---bound, and the status that a kernel returns.
---@type table<vernier.Tensor, vernier.Scalar>
script.stand_ins = setmetatable({}, { __mode = "k" })

---Tokens after which an operand of `==` or `and` begins.
local OPENS_OPERAND = tablex.makeset {
  "and", "or", ",", ";", "=", "return", "if", "elseif", "while", "until", "in", "then", "do", "else",
}
local GUARD_BEFORE = { ["=="] = "_compared", ["~="] = "_compared", ["and"] = "_condition", ["then"] = "_condition" }
local NESTING = { ["("] = 1, ["["] = 1, ["{"] = 1, [")"] = -1, ["]"] = -1, ["}"] = -1 }

---@param value any
---@return any
local function compared(value)
  if type(value) == "string" and #value == 1 then return value:byte() end -- as in uplo == 'U'
  if not is_tensor(value) then return value end
  return script.stand_ins[value] or error(
    "== and ~= give one plain boolean for a tensor; write equal(a, b) or not_equal(a, b), inside all() if need be", 2)
end

---What the rewritten text calls.
local GUARDS = {
  _compared = compared,
  _compared_with = setmetatable({}, { __bor = function(_, value) return compared(value) end }),
  _condition = function(value)
    if is_tensor(value) and value.dtype == "bool" then
      error("a tensor is always true to Lua's `if` and `and`; write where(condition, a, b), & or all(condition)", 2)
    end
    return value
  end,
}

---@param text string
---@return string[] tokens which make up the text, spaces included
local function tokenize(text)
  local tokens = {}
  for _, token in lexer.lua(text, {}, {}) do
    tokens[#tokens + 1] = token
  end
  return tokens
end

---Lua never asks a tensor how it compares with a number, or whether it is true, so the operands are checked in the
---text: `a == b` becomes `_compared(a) == _compared_with | b`, since `|` binds just more tightly than `==`.
---@param tokens string[]
---@return string
local function guard_operands(tokens)
  local written, starts = table.move(tokens, 1, #tokens, 1, {}), { 1 }
  for i, token in ipairs(tokens) do
    local guard = GUARD_BEFORE[token]
    if guard then
      local start = starts[#starts]
      written[start] = (" %s(%s"):format(guard, written[start])
      written[i] = (") %s%s"):format(token, guard == "_compared" and " _compared_with |" or "")
    end
    if NESTING[token] == -1 then
      starts[#starts] = nil
    elseif NESTING[token] or OPENS_OPERAND[token] then
      starts[#starts + (NESTING[token] or 0)] = i + 1
    end
  end
  return table.concat(written)
end

---Compiles an expression, or statements. They read and assign the fields of the table that the function is given.
---@param text string
---@param option string for errors
---@param kernel vernier.Kernel
---@param has_result boolean
---@return fun(names: table): ...
function script.compile(text, option, kernel, has_result)
  local is_expression, is_statements = load("return " .. text, "=", "t") ~= nil, load(text, "=", "t") ~= nil
  if has_result and is_statements and not is_expression and not text:find "%f[%w_]return%f[^%w_]" then
    arguments.raise("value", "%s: these statements must end in a return", option)
  end
  expression.compile(text, option, kernel, not has_result) -- a syntax error is to quote the user's own text
  if not (is_expression or is_statements) then text = text:gsub("%f[%w_]in%f[^%w_]", "in_") end
  local run = expression.compile(guard_operands(tokenize(text)), option, kernel, not has_result)
  return function(names)
    return run(setmetatable({}, {
      __index = function(_, name) return GUARDS[name] or rawget(names, name) end, __newindex = names,
    }))
  end
end

local STRICT = {
  __index = function(names, name)
    error(("there is no '%s' here: the names are %s"):format(tostring(name), arguments.names(names)), 2)
  end,
}

---Makes it an error to read a name that a table lacks.
---@param names table
---@return table names
function script.strict(names)
  return setmetatable(names, STRICT)
end

return script
