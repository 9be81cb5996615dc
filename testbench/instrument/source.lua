-- The user's own code in what the preprocessor gave: its files, its tokens and its constants.
local path = require "pl.path"
local process = require "vernier.support.process"
local stringx = require "pl.stringx"
local tablex = require "pl.tablex"

local source = {}

---A stretch of the text that comes from one of the user's files.
---@class vernier.SourcePart
---@field file string as reports name it
---@field line integer of its first byte
---@field first integer
---@field last integer

---The lines that the body of a function spans.
---@class vernier.SourceBody
---@field file string
---@field first integer
---@field last integer

---@class vernier.SourceToken
---@field kind "word"|"number"|"string"|"mark"
---@field text string
---@field at integer its first byte
---@field file string
---@field line integer
---@field body? vernier.SourceBody of the function that it stands in
---@field is_resumed? boolean text from elsewhere, such as a system header's macro, comes just before it
---@field is_dead? boolean see `source.mark_dead`

local SYSTEM_FLAG, SYSTEM_FOLDER = " 3", "^/usr/include/"
local LONGEST_TUPLE, MOST_MODULI = 4, 6
local LONG_MARKS = tablex.makeset {
  "<<=", ">>=", "...", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "++", "--", "+=", "-=", "*=", "/=", "%=", "&=",
  "|=", "^=", "->", "::",
}

---A file's name as compilers write it between quotes.
---@param quoted string
---@return string
function source.unquote(quoted)
  return (quoted:gsub("\\([0-7\\\"])([0-7]?[0-7]?)", function(first, rest)
    return #rest == 2 and first:find "%d" and string.char(tonumber(first .. rest, 8) & 0xff) or first .. rest
  end))
end

---@param file string
---@param definition vernier.KernelDefinition
---@return boolean
local function is_users(file, definition)
  if tablex.find(definition.files, file) or file == "code" and definition.code then return true end
  local is_ours = stringx.startswith(file, process.MODULE_FOLDER .. "/")
  return not is_ours and not file:find(SYSTEM_FOLDER) and not file:find "/%d+%-generated$" and path.isfile(file)
end

---Whether a kernel may have C or C++ of the user's, to judge without building it.
---@param kernel vernier.Kernel
---@return boolean
function source.may_exist(kernel)
  local definition, given = kernel.definition, kernel.program.sources
  if not given or given[1] then return given ~= nil end
  local folders = tablex.copy(definition.include_dirs)
  for i, flag in ipairs(definition.flags) do
    folders[#folders + 1] = flag == "-I" and definition.flags[i + 1] or flag:match "^%-I(.+)"
  end
  for _, header in ipairs(definition.includes) do
    for _, folder in ipairs { ".", table.unpack(folders) } do
      if is_users(path.normpath(path.join(folder, header)), definition) then return true end
    end
  end
  return false
end

---@param text string after the preprocessor
---@param definition vernier.KernelDefinition
---@return vernier.SourcePart[]
function source.parts(text, definition)
  local parts, names, open, at = {}, {}, nil, text:find("\n# ", 1, true)
  while at do
    local line, quoted, flags, after = text:match('^(%d+) "([^\n]*)"([ %d]*)()', at + 3)
    if line then
      if open then open.last = at end
      if names[quoted] == nil then
        local file = source.unquote(quoted)
        names[quoted] = is_users(file, definition) and file:gsub("^%./", "")
      end
      open = names[quoted] and not flags:find(SYSTEM_FLAG)
        and { file = names[quoted], line = tonumber(line), first = after + 1, last = #text } or nil
      parts[#parts + 1] = open
    end
    at = text:find("\n# ", at + 1, true)
  end
  return parts
end

---@param text string
---@param at integer
---@return string kind
---@return string token
local function read_token(text, at)
  local number = text:match("^%.?%d[%w_.']*", at)
  if number then
    local exponent = number:find(number:find "^0[xX]" and "[pP]$" or "[eE]$")
    return "number", number .. (exponent and text:match("^[-+][%w_]+", at + #number) or "")
  end
  local word, quote = text:match("^[%a_$\128-\255][%w_$\128-\255]*", at), text:match("^[\"']", at)
  if word then return "word", word end
  if quote then
    local last = at
    repeat
      last = text:find("[\\\n" .. quote .. "]", last + 1) or #text
      local is_escape = text:sub(last, last) == "\\"
      last = last + (is_escape and 1 or 0)
    until not is_escape or last >= #text
    return "string", text:sub(at, last)
  end
  local three, two = text:sub(at, at + 2), text:sub(at, at + 1)
  return "mark", LONG_MARKS[three] and three or LONG_MARKS[two] and two or text:sub(at, at)
end

---A brace opens a function if the declaration before it has parentheses, and no = outside them.
---@param tokens vernier.SourceToken[] those in functions gain their `body`
local function find_bodies(tokens)
  local body, depth, parentheses, has_parameters, has_value = nil, 0, 0, false, false
  for i, token in ipairs(tokens) do
    local text = token.text
    if body then
      token.body, body.last, depth = body, token.line, depth + (text == "{" and 1 or text == "}" and -1 or 0)
      if depth == 0 then body = nil end
    elseif text == "{" and has_parameters and not has_value and parentheses == 0 then
      body, depth, has_parameters = { file = token.file, first = tokens[i - 1].line, last = token.line }, 1, false
      token.body = body
    elseif text == ";" then
      has_parameters, has_value = false, false
    elseif text == "(" or text == ")" then
      parentheses, has_parameters = math.max(0, parentheses + (text == "(" and 1 or -1)), true
    elseif text == "=" and parentheses == 0 then
      has_value = true
    end
  end
end

---@param text string after the preprocessor
---@param parts vernier.SourcePart[]
---@return vernier.SourceToken[]
function source.tokens(text, parts)
  local tokens = {}
  for _, part in ipairs(parts) do
    local line, at, first = part.line, text:find("[%S\n]", part.first), #tokens + 1
    while at and at <= part.last do
      local skipped = text:match("^\n", at) or text:match("^#[^\n]*", at)
      if skipped then
        line, at = line + (skipped == "\n" and 1 or 0), at + #skipped
      else
        local kind, token = read_token(text, at)
        tokens[#tokens + 1], at = { kind = kind, text = token, at = at, file = part.file, line = line }, at + #token
      end
      at = text:find("[%S\n]", at)
    end
    if tokens[first] then tokens[first].is_resumed = true end
  end
  find_bodies(tokens)
  return tokens
end

---Marks the functions that the kernel cannot call, and the tables that nothing else names.
---@param tokens vernier.SourceToken[]
---@param is_live fun(body: vernier.SourceBody): boolean whether the kernel can call that function
function source.mark_dead(tokens, is_live)
  local mentions, name, is_in_table, depth = {}, nil, false, 0
  for _, token in ipairs(tokens) do
    token.is_dead = token.body and not is_live(token.body) or nil
    if token.kind == "word" and not token.is_dead then mentions[token.text] = (mentions[token.text] or 0) + 1 end
  end
  for i, token in ipairs(tokens) do
    if token.body or token.text == ";" then
      name, is_in_table = nil, false
    elseif is_in_table then
      token.is_dead = mentions[name] == 1 or nil
      depth = depth + (token.text == "{" and 1 or token.text == "}" and -1 or 0)
      if depth == 0 then name, is_in_table = nil, false end
    elseif token.text == "[" and i > 1 then
      name = name or tokens[i - 1].text
    else
      is_in_table = token.text == "=" and name ~= nil
    end
  end
end

---@param text string a token of the kind "number"
---@return number? value an integer if it is one in C
---@return string suffix
function source.number(text)
  text = text:gsub("'", "")
  local is_hexadecimal = text:find "^0[xX]" and not text:find "[pP]"
  local digits, suffix = text:match(is_hexadecimal and "^(..%x*)(.*)$" or "^(.-)([fFuUlL]*)$")
  local octal, binary = digits:match "^0([0-7]+)$", digits:match "^0[bB]([01]+)$"
  return octal and tonumber(octal, 8) or binary and tonumber(binary, 2) or tonumber(digits), suffix
end

---The numbers that are written in the code, each once. Those in functions come before those of tables.
---@param tokens vernier.SourceToken[]
---@return number[]
local function constants_of(tokens)
  local constants, is_listed = {}, {}
  for _, is_in_body in ipairs { true, false } do
    for _, token in ipairs(tokens) do
      local value = token.kind == "number" and (token.body ~= nil) == is_in_body and source.number(token.text)
      if value and not is_listed[value] then
        constants[#constants + 1], is_listed[value] = value, true
      end
    end
  end
  return constants
end

---Lists of a few integers between braces, as in a table of shapes.
---@param tokens vernier.SourceToken[]
---@return integer[][]
local function tuples_of(tokens)
  local tuples, open = {}, nil
  for _, token in ipairs(tokens) do
    local value = token.kind == "number" and source.number(token.text)
    if token.text == "{" then
      open = {}
    elseif open and value and math.type(value) == "integer" then
      open[#open + 1] = value
    elseif token.text == ";" then
      open = nil
    elseif token.text == "}" then
      tuples[#tuples + 1], open = open and open[2] and #open <= LONGEST_TUPLE and open or nil, nil
    end
  end
  return tuples
end

---@param tokens vernier.SourceToken[]
---@return integer count of the items in the longest list between braces
local function longest_list(tokens)
  local longest, counts = 0, {}
  for _, token in ipairs(tokens) do
    if token.text == "{" or token.text == "(" then
      counts[#counts + 1] = 1
    elseif token.text == "," and counts[1] then
      counts[#counts] = counts[#counts] + 1
    elseif token.text == "}" or token.text == ")" then
      local count = table.remove(counts) or 0
      longest = math.max(longest, token.text == "}" and count or 0)
    end
  end
  return longest
end

---@class vernier.Written
---@field table_length integer of the longest table
---@field constants number[]
---@field tuples integer[][]
---@field moduli integer[] the first few integers after a %, or one more than those after an &, but for divisors of 256

---@param tokens vernier.SourceToken[]
---@return vernier.Written in those that are not dead
function source.written(tokens)
  local moduli = {}
  tokens = tablex.filter(tokens, function(token) return not token.is_dead end)
  for i = 2, #tokens do
    local token, step = tokens[i], ({ ["%"] = 0, ["&"] = 1 })[tokens[i - 1].text]
    local value = step and token.kind == "number" and token.body and source.number(token.text)
    local modulus = math.type(value or false) == "integer" and value + step or 0
    local is_new = modulus > 0 and modulus < 1 << 20 and 256 % modulus ~= 0 and not tablex.find(moduli, modulus)
    moduli[#moduli + 1] = is_new and #moduli < MOST_MODULI and modulus or nil
  end
  return {
    constants = constants_of(tokens), tuples = tuples_of(tokens), moduli = moduli,
    table_length = longest_list(tokens),
  }
end

return source
