-- The sides and strides of arrays: integer expressions over the sizes, with C's operators.
local sides = {}

---The sizes by name, and the parameters by which sides choose.
---@alias vernier.Sizes table<string, integer>

---@alias vernier.SideFunction fun(sizes: vernier.Sizes): integer? nil when it divides by zero or overflows

---@class vernier.Side
---@field text string
---@field name? string when it is one size and nothing else
---@field names vernier.Token[] every size in it
---@field value vernier.SideFunction

---@param exact integer
---@param rough number the same result in floating point
---@return integer?
local function unless_wrapped(exact, rough)
  return math.abs(rough) < 2 ^ 62 and exact or nil
end

---From the loosest to the tightest. Those that give a boolean only test their operands.
---@type table<string, fun(a: integer, b: integer): integer|boolean|nil>[]
local OPERATORS = {
  { ["||"] = function(a, b) return a ~= 0 or b ~= 0 end },
  { ["&&"] = function(a, b) return a ~= 0 and b ~= 0 end },
  { ["|"] = function(a, b) return a | b end },
  { ["&"] = function(a, b) return a & b end },
  { ["=="] = function(a, b) return a == b end, ["!="] = function(a, b) return a ~= b end },
  {
    ["<"] = function(a, b) return a < b end, ["<="] = function(a, b) return a <= b end,
    [">"] = function(a, b) return a > b end, [">="] = function(a, b) return a >= b end,
  },
  {
    ["<<"] = function(a, b) return b >= 0 and unless_wrapped(a << b, a * 2.0 ^ b) or nil end,
    [">>"] = function(a, b) return a >= 0 and b >= 0 and a >> b or nil end,
  },
  {
    ["+"] = function(a, b) return unless_wrapped(a + b, a + 0.0 + b) end,
    ["-"] = function(a, b) return unless_wrapped(a - b, a + 0.0 - b) end,
  },
  {
    ["*"] = function(a, b) return unless_wrapped(a * b, a * 1.0 * b) end,
    ["/"] = function(a, b) return b ~= 0 and (a - math.fmod(a, b)) // b or nil end,
    ["%"] = function(a, b) return b ~= 0 and math.tointeger(math.fmod(a, b)) or nil end,
  },
}
local PREFIXES = {
  ["-"] = function(a) return -a end, ["~"] = function(a) return ~a end, ["!"] = function(a) return a == 0 end,
}
local FUNCTIONS = { min = math.min, max = math.max, abs = math.abs }
local AS_NUMBER = { [true] = 1, [false] = 0 }

---@param names vernier.Token[]
---@param first integer
local function mark_conditions(names, first)
  for i = first, #names do
    names[i].is_condition = true
  end
end

---@param operator function
---@param left vernier.SideFunction
---@param right vernier.SideFunction the same again, for an operator of one operand
---@return vernier.SideFunction
local function applied(operator, left, right)
  return function(sizes)
    local a = left(sizes)
    local b = right == left and a or right(sizes)
    local result = a and b and operator(a, b)
    return AS_NUMBER[result] or result
  end
end

local parse_choice

---@param tokens vernier.Tokens
---@return integer
local function parse_literal(tokens)
  local token = tokens:peek()
  if token.kind == "character" then return tokens:take().text:byte(2) end
  if token.kind ~= "number" then tokens:unexpected "a size or a number" end
  local digits = tokens:take().text:gsub("[uUlL]+$", "")
  local number = #digits < 18 and not digits:find "^0%d" and tonumber(digits)
  if math.type(number) ~= "integer" then tokens:fail(token.at, "'%s' is not a side", token.text) end
  return number --[[@as integer]]
end

---The whole of `sizeof(type)` is one name, which the signature resolves as it does a constant.
---@param tokens vernier.Tokens
---@param names vernier.Token[]
---@return vernier.SideFunction
local function parse_sizeof(tokens, names)
  local name, words = { kind = "word", at = tokens:take().at }, {}
  tokens:expect "("
  while tokens:peek().kind == "word" do
    words[#words + 1] = tokens:take().text
  end
  tokens:expect ")"
  name.measured = table.concat(words, " ")
  name.text, names[#names + 1] = ("sizeof(%s)"):format(name.measured), name
  return function() return name.constant end
end

---@param tokens vernier.Tokens
---@param names vernier.Token[]
---@return vernier.SideFunction
local function parse_operand(tokens, names)
  local token, first = tokens:peek(), #names + 1
  if PREFIXES[token.text] then
    tokens:take()
    local operand = parse_operand(tokens, names)
    if token.text == "!" then mark_conditions(names, first) end
    return applied(PREFIXES[token.text], operand, operand)
  end
  if token.text == "sizeof" and tokens:peek(1).text == "(" then return parse_sizeof(tokens, names) end
  local named = token.kind == "word" and tokens:peek(1).text == "(" and FUNCTIONS[token.text:lower()]
  if named then tokens:take() end
  if tokens:accept "(" then
    local inner = parse_choice(tokens, names)
    local takes_two = named and named ~= math.abs
    if takes_two then tokens:expect "," end
    if named then inner = applied(named, inner, takes_two and parse_choice(tokens, names) or inner) end
    tokens:expect ")"
    return inner
  end
  if token.kind == "word" then
    names[#names + 1] = tokens:take()
    return function(sizes)
      local value = token.constant or sizes[token.text]
      return AS_NUMBER[value] or value
    end
  end
  local number = parse_literal(tokens)
  return function() return number end
end

---@param tokens vernier.Tokens
---@param names vernier.Token[]
---@param level integer
---@return vernier.SideFunction
local function parse_level(tokens, names, level)
  if level > #OPERATORS then return parse_operand(tokens, names) end
  local first = #names + 1
  local result = parse_level(tokens, names, level + 1)
  while OPERATORS[level][tokens:peek().text] do
    local operator = OPERATORS[level][tokens:take().text]
    result = applied(operator, result, parse_level(tokens, names, level + 1))
    if type(operator(1, 1)) == "boolean" then mark_conditions(names, first) end
  end
  return result
end

---@param tokens vernier.Tokens
---@param names vernier.Token[]
---@return vernier.SideFunction
function parse_choice(tokens, names)
  local first = #names + 1
  local condition = parse_level(tokens, names, 1)
  if not tokens:accept "?" then return condition end
  mark_conditions(names, first)
  local if_true = parse_choice(tokens, names)
  tokens:expect ":"
  local if_false = parse_choice(tokens, names)
  return function(sizes)
    local chosen = condition(sizes)
    return chosen and (chosen ~= 0 and if_true or if_false)(sizes)
  end
end

---Its `names` hold every name, until the signature has taken out the constants and the parameters.
---@param tokens vernier.Tokens
---@return vernier.Side
function sides.parse(tokens)
  local first, names, texts = tokens.position, {}, {}
  local value = parse_choice(tokens, names)
  for i = first, tokens.position - 1 do
    texts[#texts + 1] = tokens.list[i].text
  end
  local text = table.concat(texts)
  return { text = text, name = names[1] and names[1].text == text and text or nil, names = names, value = value }
end

---@param length integer
---@return vernier.Side
function sides.fixed(length)
  return { text = tostring(length), names = {}, value = function() return length end }
end

---@param name string
---@return vernier.Side
function sides.of_size(name)
  local names = { { kind = "word", text = name, at = 1 } }
  return { text = name, name = name, names = names, value = function(sizes) return sizes[name] end }
end

---@param array vernier.KernelArgument
---@param sizes vernier.Sizes
---@return integer[]? shape nil when a side is negative or has no value
---@return number count of elements
function sides.shape(array, sizes)
  local shape, count = {}, 1.0
  for axis, side in ipairs(array.sides) do
    shape[axis] = side.value(sizes)
    if not shape[axis] or shape[axis] < 0 then return nil, 0 end
    count = count * shape[axis]
  end
  return shape, count
end

---@param array vernier.KernelArgument
---@return string text such as "x[rows][cols]"
function sides.declaration(array)
  local text = array.name
  for _, side in ipairs(array.sides) do
    text = ("%s[%s]"):format(text, side.text)
  end
  return text
end

---Finds the one size that a side lacks, if only one value of it gives that length.
---@param side vernier.Side
---@param length integer
---@param sizes vernier.Sizes gains the size
---@return boolean found
function sides.solve(side, length, sizes)
  local unknown, has_more
  side.value(setmetatable({}, { __index = function(_, name) -- only the chosen branch is asked for its names
    if sizes[name] == nil then unknown, has_more = unknown or name, has_more or unknown and unknown ~= name end
    return sizes[name] or 1
  end }))
  if not unknown or has_more then return false end
  local function length_for(value)
    return side.value(setmetatable({ [unknown] = value }, { __index = sizes })) or math.maxinteger
  end
  local low, high = 0, 1 << 48
  while low < high do
    local middle = (low + high) // 2
    if length_for(middle) < length then low = middle + 1 else high = middle end
  end
  if length_for(low) ~= length or length_for(low + 1) == length then return false end
  sizes[unknown] = low
  return true
end

return sides
