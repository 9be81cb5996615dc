-- The sides of arrays: integer expressions over the sizes, with C's operators.
local sides = {}

---@alias vernier.Sizes table<string, integer>

---@class vernier.Side
---@field text string
---@field name? string when it is one size and nothing else
---@field names vernier.Token[] every size in it
---@field value fun(sizes: vernier.Sizes): integer? nil when it divides by zero or overflows

---@param exact integer
---@param rough number the same result in floating point
---@return integer?
local function unless_wrapped(exact, rough)
  return math.abs(rough) < 2 ^ 62 and exact or nil
end

---From the loosest to the tightest.
---@type table<string, fun(a: integer, b: integer): integer?>[]
local OPERATORS = {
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

local parse_level

---@param tokens vernier.Tokens
---@param names vernier.Token[]
---@return fun(sizes: vernier.Sizes): integer?
local function parse_operand(tokens, names)
  if tokens:accept "(" then
    local inner = parse_level(tokens, names, 1)
    tokens:expect ")"
    return inner
  end
  local token = tokens:peek()
  if token.kind == "word" then
    names[#names + 1] = tokens:take()
    return function(sizes) return sizes[token.text] end
  end
  if token.kind ~= "number" then tokens:unexpected "a size or a number" end
  local digits = tokens:take().text:gsub("[uUlL]+$", "")
  local number = #digits < 18 and not digits:find "^0%d" and tonumber(digits)
  if math.type(number) ~= "integer" then tokens:fail(token.at, "'%s' is not a side", token.text) end
  return function() return number --[[@as integer]] end
end

---@param tokens vernier.Tokens
---@param names vernier.Token[]
---@param level integer
---@return fun(sizes: vernier.Sizes): integer?
function parse_level(tokens, names, level)
  if level > #OPERATORS then return parse_operand(tokens, names) end
  local result = parse_level(tokens, names, level + 1)
  while OPERATORS[level][tokens:peek().text] do
    local operator, left = OPERATORS[level][tokens:take().text], result
    local right = parse_level(tokens, names, level + 1)
    result = function(sizes)
      local a, b = left(sizes), right(sizes)
      return a and b and operator(a, b)
    end
  end
  return result
end

---@param tokens vernier.Tokens
---@return vernier.Side
function sides.parse(tokens)
  local first, names, texts = tokens.position, {}, {}
  local value = parse_level(tokens, names, 1)
  for i = first, tokens.position - 1 do
    texts[#texts + 1] = tokens.list[i].text
  end
  local text = table.concat(texts)
  return { text = text, name = names[1] and names[1].text == text and text or nil, names = names, value = value }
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
  local unknown
  for _, name in ipairs(side.names) do
    if not sizes[name.text] and unknown and unknown ~= name.text then return false end
    if not sizes[name.text] then unknown = name.text end
  end
  if not unknown then return false end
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
