-- Parses a kernel's signature: a C prototype whose arrays have their sides.
local arguments = require "vernier.arguments"
local dtypes = require "vernier.dtypes"
local sides = require "vernier.kernel.sides"
local tokenize = require "vernier.kernel.tokens"

---@class vernier.KernelArgument
---@field name string "return" for the return value
---@field dtype vernier.Dtype
---@field role "input"|"output"|"inout"|"size"|"parameter"
---@field sides vernier.Side[] none for a scalar
---@field is_index boolean it counts from 0 in the kernel and from 1 in Lua
---@field at integer where its name stands

---@class vernier.Signature
---@field text string
---@field name string
---@field result? vernier.KernelArgument
---@field arguments vernier.KernelArgument[]
---@field arrays vernier.KernelArgument[]
---@field sizes vernier.KernelArgument[]
---@field inputs vernier.KernelArgument[] what a caller gives: arrays and parameters
---@field outputs vernier.KernelArgument[] the return value, then the arrays

local LONGEST, MOST_ARGUMENTS, MOST_SIDES = 8192, 64, 16

---@param words string
---@return table<string, true>
local function set(words)
  local members = {}
  for word in words:gmatch "%S+" do
    members[word] = true
  end
  return members
end

local MARKS = set "const inout index"
local IGNORED = set "restrict __restrict __restrict__ volatile register extern static inline __global__"
local INTEGER_WORDS = set "signed unsigned char short int long"

---By their words in sorted order.
local TYPES = {
  float = "float32", double = "float64", _Bool = "bool",
  _Float16 = "float16", __fp16 = "float16", half = "float16", __half = "float16",
  __bf16 = "bfloat16", __nv_bfloat16 = "bfloat16", nv_bfloat16 = "bfloat16",
  ["complex float"] = "complex64", ["_Complex float"] = "complex64",
  ["complex double"] = "complex128", ["_Complex double"] = "complex128",
  float2 = "complex64", cuComplex = "complex64", cuFloatComplex = "complex64",
  double2 = "complex128", cuDoubleComplex = "complex128",
  size_t = "uint64", uintptr_t = "uint64", ssize_t = "int64", ptrdiff_t = "int64", intptr_t = "int64",
}
for name in pairs(dtypes.by_name) do
  TYPES[name] = name
  if name:find "int" then TYPES[name .. "_t"] = name end
end

---@param words string[]
---@return vernier.Dtype?
local function integer_type(words)
  local count = { signed = 0, unsigned = 0, char = 0, short = 0, int = 0, long = 0 }
  for _, word in ipairs(words) do
    if not INTEGER_WORDS[word] then return nil end
    count[word] = count[word] + 1
  end
  local widths = count.char + count.short + (count.long + 1) // 2
  if widths > 1 or count.signed + count.unsigned > 1 or count.int + count.char > 1 then return nil end
  local bits = count.char > 0 and 8 or count.short > 0 and 16 or count.long > 0 and 64 or 32
  return (count.unsigned > 0 and "uint" or "int") .. bits
end

---Reads a type and the name after it.
---@param tokens vernier.Tokens
---@return {name: string, at: integer, dtype: vernier.Dtype|"void", marks: table<string, true>, star: vernier.Token?}
local function parse_declaration(tokens)
  local list, star = {}, nil
  while tokens:peek().kind == "word" or tokens:peek().kind == "string" or tokens:peek().text == "*" do
    local token = tokens:take()
    if token.text == "*" then
      star = star or token
    elseif token.kind == "word" and not IGNORED[token.text] then
      list[#list + 1] = token
    end
  end
  local name = table.remove(list)
  if not name then tokens:unexpected "a type" end
  local words, marks, first = {}, {}, nil
  for _, token in ipairs(list) do
    if MARKS[token.text] then marks[token.text] = true else words[#words + 1], first = token.text, first or token end
  end
  local is_type = INTEGER_WORDS[name.text] or name.text == "const" or TYPES[name.text] and #words == 0
  if is_type then tokens:unexpected "a name" end
  if not first then tokens:fail(name.at, "'%s' needs a type before it", name.text) end
  ---@cast first vernier.Token
  local spelling = table.concat(words, " ")
  table.sort(words)
  local dtype = TYPES[table.concat(words, " ")] or integer_type(words) or spelling == "void" and "void"
  if not dtype then
    tokens:fail(first.at, "'%s' is not a known type; use one of C's, or a dtype such as bfloat16", spelling)
  end
  if marks.index and not dtype:find "int" then tokens:fail(first.at, "an index must have an integer type") end
  return { name = name.text, at = name.at, dtype = dtype, marks = marks, star = star }
end

---@param tokens vernier.Tokens
---@return vernier.KernelArgument
local function parse_argument(tokens)
  local declared = parse_declaration(tokens)
  local name, marks, list = declared.name, declared.marks, {}
  local advice = ("write %s[n] or %s[rows][cols], with sizes that are parameters too, or %s[1] for one element")
    :format(name, name, name)
  if declared.star then tokens:fail(declared.star.at, "a pointer does not give the sides of %s: %s", name, advice) end
  if declared.dtype == "void" then tokens:fail(declared.at, "%s needs an element type, not void", name) end
  while tokens:accept "[" do
    while IGNORED[tokens:peek().text] or tokens:peek().text == "const" do
      tokens:take()
    end
    if tokens:peek().text == "]" then tokens:fail(tokens:peek().at, "this side is missing: %s", advice) end
    if #list == MOST_SIDES then tokens:fail(tokens:peek().at, "an array has at most %d sides", MOST_SIDES) end
    list[#list + 1] = sides.parse(tokens)
    tokens:expect "]"
  end
  if marks.inout and (marks.const or #list == 0) then
    tokens:fail(declared.at, "%s cannot be inout: only an array that is not const can", name)
  end
  local role = #list == 0 and "parameter" or marks.const and "input" or marks.inout and "inout" or "output"
  return {
    name = name, dtype = declared.dtype, role = role, sides = list, is_index = marks.index == true, at = declared.at,
  }
end

---Makes a size of each scalar that a side names.
---@param tokens vernier.Tokens
---@param list vernier.KernelArgument[]
local function resolve_sizes(tokens, list)
  local by_name = {}
  for _, argument in ipairs(list) do
    if by_name[argument.name] then tokens:fail(argument.at, "there are two parameters named %s", argument.name) end
    by_name[argument.name] = argument
  end
  for _, argument in ipairs(list) do
    for _, side in ipairs(argument.sides) do
      for _, name in ipairs(side.names) do
        local size = by_name[name.text]
        if not size then
          tokens:fail(name.at, "%s is not a parameter; write a number for a fixed side", name.text)
        elseif #size.sides > 0 or not size.dtype:find "int" or size.is_index then
          tokens:fail(name.at, "%s cannot be a size: it is not a plain integer", name.text)
        end
        size.role = "size"
      end
    end
  end
end

---@param signature vernier.Signature
local function sort_by_role(signature)
  for _, argument in ipairs(signature.arguments) do
    local role = argument.role
    if #argument.sides > 0 then table.insert(signature.arrays, argument) end
    if role == "size" then table.insert(signature.sizes, argument) end
    if role ~= "size" and role ~= "output" then table.insert(signature.inputs, argument) end
    if role == "output" or role == "inout" then table.insert(signature.outputs, argument) end
  end
end

---@param text string
---@return vernier.Signature
return function(text)
  if #text > LONGEST then arguments.raise("value", "a signature has at most %d characters", LONGEST) end
  local tokens = tokenize(text)
  local head = parse_declaration(tokens)
  if head.star then tokens:fail(head.star.at, "a kernel cannot return a pointer; make it an output array") end
  tokens:expect "("
  local list = {}
  if tokens:peek().text == "void" and tokens:peek(1).text == ")" then tokens:take() end
  if not tokens:accept ")" then
    repeat
      if #list == MOST_ARGUMENTS then tokens:fail(tokens:peek().at, "a kernel has at most %d parameters", #list) end
      list[#list + 1] = parse_argument(tokens)
    until not tokens:accept ","
    tokens:expect(")", "',' or ')'")
  end
  tokens:accept ";"
  if tokens:peek().kind ~= "end" then tokens:unexpected "the end" end
  resolve_sizes(tokens, list)
  local result = head.dtype ~= "void" and {
    name = "return", dtype = head.dtype, role = "output", sides = {}, is_index = head.marks.index == true, at = head.at,
  } or nil
  local signature = {
    text = text, name = head.name, result = result, arguments = list,
    arrays = {}, sizes = {}, inputs = {}, outputs = { result },
  }
  sort_by_role(signature)
  if #signature.outputs == 0 then
    tokens:fail(head.at, "%s has no output: it needs a return value, or an array that is not const", head.name)
  end
  return signature
end
