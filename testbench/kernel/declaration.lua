-- Parses one declaration of a signature: a type, a name, and for an array its sides and what is promised of it.
local dtypes = require "vernier.dtypes"
local sides = require "vernier.kernel.sides"

local declaration = {}

---@class vernier.Declaration
---@field name string
---@field at integer where the name stands
---@field spelling string the type as it was written
---@field type_at integer
---@field dtype? vernier.Dtype|"void" nil when only a header can say
---@field marks table<string, true> such as const and inout, and the qualifiers that change nothing
---@field sides vernier.Side[]
---@field promises {strides: vernier.Side[]?, aligned: vernier.Side[]?, overread: vernier.Side[]?}

local MOST_SIDES = 16

---@param words string
---@return table<string, true>
local function set(words)
  local members = {}
  for word in words:gmatch "%S+" do
    members[word] = true
  end
  return members
end

local MARKS = set "const inout index scratch clobbered host"
local QUALIFIERS = set [[restrict __restrict __restrict__ volatile register extern static inline __inline __inline__
  constexpr __global__ __host__ __forceinline__]]
local INTEGER_WORDS = set "signed unsigned char short int long"
---Parts of the names of macros that only decorate a prototype, such as GGML_API.
local DECORATIONS = { "API", "EXPORT", "EXTERN", "INLINE", "RESTRICT", "UNUSED" }
local PROMISES = set "strides aligned overread"

---By their words in sorted order.
local TYPES = {
  void = "void", float = "float32", double = "float64", _Bool = "bool",
  _Float16 = "float16", __fp16 = "float16", half = "float16", __half = "float16",
  __bf16 = "bfloat16", __nv_bfloat16 = "bfloat16", nv_bfloat16 = "bfloat16",
  ["complex float"] = "complex64", ["_Complex float"] = "complex64", ["std::complex<float>"] = "complex64",
  ["complex double"] = "complex128", ["_Complex double"] = "complex128", ["std::complex<double>"] = "complex128",
  float2 = "complex64", cuComplex = "complex64", cuFloatComplex = "complex64",
  double2 = "complex128", cuDoubleComplex = "complex128",
  __nv_fp8_e4m3 = "float8_e4m3fn", __nv_fp8_e5m2 = "float8_e5m2",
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

---The dtype of a type that needs no header.
---@param spelling string
---@return vernier.Dtype|"void"|nil
function declaration.known_type(spelling)
  local words = {}
  for word in spelling:gmatch "%S+" do
    words[#words + 1] = word:match "^std::(.*_t)$" or word
  end
  table.sort(words)
  return TYPES[table.concat(words, " ")] or integer_type(words)
end

---The arguments of a C++ template, which may hold only names and numbers.
---@param tokens vernier.Tokens
---@return string
local function parse_template_arguments(tokens)
  local text, depth = "", 0
  repeat
    local token = tokens:peek()
    local is_mark = token.kind == "mark"
    if not (token.kind == "word" or token.kind == "number" or is_mark and token.text:find "^[<>,-]+$") then
      tokens:unexpected "'>'"
    end
    depth = depth + (is_mark and select(2, token.text:gsub("<", "")) - select(2, token.text:gsub(">", "")) or 0)
    text = text .. (not is_mark and text:find "[%w_]$" and " " or "") .. tokens:take().text
  until depth <= 0
  return text
end

---@param word string
---@return boolean
local function is_decoration(word)
  for _, part in ipairs(word:find "^[%u%d_]+$" and DECORATIONS or {}) do
    if word:find("%f[%u]" .. part .. "%f[^%u]") then return true end
  end
  return false
end

---@param tokens vernier.Tokens
local function skip_attribute(tokens)
  tokens:take()
  local depth = 0
  repeat
    if tokens:peek().kind == "end" then tokens:unexpected "')'" end
    depth = depth + (({ ["("] = 1, [")"] = -1 })[tokens:take().text] or 0)
  until depth <= 0
end

---The words and stars up to the end of a name.
---@param tokens vernier.Tokens
---@param marks table<string, true> gains the qualifiers
---@return {text: string, at: integer}[]
local function parse_words(tokens, marks)
  local list = {}
  while true do
    local token, last = tokens:peek(), list[#list]
    local follows_star = last and last.text == "*" and last.at + 1 == token.at
    if token.text == "<" and last then
      last.text = last.text .. parse_template_arguments(tokens)
    elseif token.text == "__attribute__" then
      skip_attribute(tokens)
    elseif QUALIFIERS[token.text] or token.kind == "string" or token.text == "&" and last then
      marks[tokens:take().text] = true
    elseif token.kind == "word" or token.text == "*" or token.kind == "number" and follows_star then
      list[#list + 1] = { text = tokens:take().text, at = token.at }
    else
      return list
    end
  end
end

---Joins the parts of a name such as add_*_avx. A star before a letter at its start is a pointer's.
---@param list {text: string, at: integer}[]
local function join_pattern(list)
  local function touches(left, right) return left.at + #left.text == right.at end
  while #list > 2 do
    local before, last = list[#list - 1], list[#list]
    local is_first = #list == 3 or not touches(list[#list - 2], before)
    local is_pointer = is_first and before.text == "*" and last.text:find "^%a[^*]*$"
    if not touches(before, last) or is_pointer then return end
    before.text, list[#list] = before.text .. last.text, nil
  end
end

---@param name string
---@return string
local function advice(name)
  return ("write %s[n] or %s[rows][cols], with sizes that are parameters too, or %s[1] for one element")
    :format(name, name, name)
end

---@param tokens vernier.Tokens
---@param is_function boolean
---@return vernier.Declaration
local function parse_type_and_name(tokens, is_function)
  local marks, words, first, star = {}, {}, nil, nil
  local list = parse_words(tokens, marks)
  if is_function then join_pattern(list) end
  local name = table.remove(list)
  if not name then tokens:unexpected "a type" end
  for _, word in ipairs(list) do
    if word.text == "*" then
      star = star or word
    elseif MARKS[word.text] then
      marks[word.text] = true
    elseif not is_decoration(word.text) then
      words[#words + 1], first = word.text, first or word
    end
  end
  local is_type = INTEGER_WORDS[name.text] or name.text == "const" or TYPES[name.text] and #words == 0
  if is_type or not is_function and not name.text:find "^[%a_][%w_]*$" then tokens:unexpected "a name" end
  if not first then tokens:fail(name.at, "'%s' needs a type before it", name.text) end
  if star and is_function then tokens:fail(star.at, "a kernel cannot return a pointer; make it an output array") end
  if star then tokens:fail(star.at, "a pointer does not give the sides of %s: %s", name.text, advice(name.text)) end
  ---@cast first {text: string, at: integer}
  local spelling = table.concat(words, " ")
  return {
    name = name.text, at = name.at, spelling = spelling, type_at = first.at, dtype = declaration.known_type(spelling),
    marks = marks, sides = {}, promises = {},
  }
end

---@param tokens vernier.Tokens
---@param declared vernier.Declaration
local function parse_promise(tokens, declared)
  local word, list = tokens:take(), {}
  if #declared.sides == 0 then tokens:fail(word.at, "%s is for an array, as in x[n] %s(...)", word.text, word.text) end
  if declared.promises[word.text] then tokens:fail(word.at, "%s is given twice", word.text) end
  tokens:expect "("
  repeat
    list[#list + 1] = sides.parse(tokens)
  until word.text ~= "strides" or not tokens:accept ","
  tokens:expect ")"
  if word.text == "strides" and #list ~= #declared.sides then
    tokens:fail(word.at, "%s needs one stride for each side, as in x[n] strides(incx) or a[m][k] strides(lda, 1)",
      declared.name)
  end
  declared.promises[word.text] = list
end

---The return type and the name of the function.
---@param tokens vernier.Tokens
---@return vernier.Declaration
function declaration.parse_head(tokens)
  return parse_type_and_name(tokens, true)
end

---@param tokens vernier.Tokens
---@return vernier.Declaration
function declaration.parse_parameter(tokens)
  local declared = parse_type_and_name(tokens, false)
  if declared.dtype == "void" then tokens:fail(declared.at, "%s needs an element type, not void", declared.name) end
  while not declared.marks["&"] and tokens:accept "[" do
    while QUALIFIERS[tokens:peek().text] or tokens:peek().text == "const" do
      tokens:take()
    end
    local at = tokens:peek().at
    if tokens:peek().text == "]" then tokens:fail(at, "this side is missing: %s", advice(declared.name)) end
    if #declared.sides == MOST_SIDES then tokens:fail(at, "an array has at most %d sides", MOST_SIDES) end
    table.insert(declared.sides, sides.parse(tokens))
    tokens:expect "]"
  end
  while PROMISES[tokens:peek().text] do
    parse_promise(tokens, declared)
  end
  if tokens:peek().kind == "word" and tokens:peek(1).text == "(" then
    tokens:unexpected "strides(...), aligned(...) or overread(...)"
  end
  return declared
end

return declaration
