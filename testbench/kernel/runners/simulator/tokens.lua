-- Cuts the preprocessor's output into tokens that can be replaced one by one, with every line left where it was.
local tokens = {}

---@class vernier.CppToken
---@field text string
---@field before string the blanks, directives and untouched headers that precede it
---@field file string
---@field line integer

-- A system header is passed over, unless it has one of these.
local MARKS = { "__device__", "__global__", "__shared__", "__constant__", "<<<" }

---@param text string
---@return boolean
local function has_mark(text)
  for _, mark in ipairs(MARKS) do
    if text:find(mark, 1, true) then return true end
  end
  return false
end

---@param text string
---@param at integer of the opening quote
---@return integer last
local function end_of_quoted(text, at)
  local stops = "[\\\n" .. text:sub(at, at) .. "]"
  repeat
    at = text:find(stops, at + 1) or #text
    local is_escape = text:sub(at, at) == "\\" and at < #text
    if is_escape then at = at + 1 end
  until not is_escape
  return at
end

---@param text string
---@param at integer
---@return integer last of the token that starts there
local function end_of_token(text, at)
  local delimiter = text:match('^[uUL]?8?R"([^(]*)%(', at)
  if delimiter then return select(2, text:find(")" .. delimiter .. '"', at, true)) or #text end
  if text:find("^[\"']", at) then return end_of_quoted(text, at) end
  return select(2, text:find("^%d[%w_.']*", at)) or select(2, text:find("^[%w_$\128-\255]+", at)) or at
end

---@param list vernier.CppToken[]
---@param waiting string[] what goes before the next token
---@param text string the lines between two line markers
---@param file string
---@param line integer
local function scan(list, waiting, text, file, line)
  local at = 1
  while at <= #text do
    local blank = text:match("^%s+", at) or text:match("^#[^\n]*", at)
    local piece = blank or text:sub(at, end_of_token(text, at))
    if blank then
      waiting[#waiting + 1] = blank
    else
      list[#list + 1] = { text = piece, before = table.concat(waiting), file = file, line = line }
      table.move({}, 1, #waiting, 1, waiting)
    end
    at, line = at + #piece, line + select(2, piece:gsub("\n", ""))
  end
end

---@param source string
---@return vernier.CppToken[] list the last is empty, and holds what follows the code
function tokens.read(source)
  local list, waiting, at = {}, {}, 1
  while at <= #source do
    local marker, line, file, flags = source:match('^(# (%d+) "([^\n]*)"([ %d]*))', at)
    local first = at + #(marker or "")
    local last = source:find('\n# %d+ "', first) or #source
    local text = source:sub(first, last)
    waiting[#waiting + 1] = marker
    if marker and flags:find "3" and not has_mark(text) then
      waiting[#waiting + 1] = text
    else
      scan(list, waiting, text, (file or ""):gsub("\\(.)", "%1"), (tonumber(line) or 2) - 1)
    end
    at = last + 1
  end
  list[#list + 1] = { text = "", before = table.concat(waiting), file = "", line = 0 }
  return list
end

---@param list vernier.CppToken[]
---@return string
function tokens.write(list)
  local parts = {}
  for i, token in ipairs(list) do
    parts[2 * i - 1], parts[2 * i] = token.before, token.text
  end
  return table.concat(parts)
end

local CLOSERS = { ["("] = ")", ["["] = "]", ["{"] = "}" }

---@param list vernier.CppToken[]
---@param at integer
---@return integer last the token that closes the bracket at `at`, or `at` if that is no bracket
function tokens.closing(list, at)
  local opener, depth = list[at].text, 0
  for i = at, CLOSERS[opener] and #list or 0 do
    local text = list[i].text
    depth = depth + (text == opener and 1 or text == CLOSERS[opener] and -1 or 0)
    if depth == 0 then return i end
  end
  return CLOSERS[opener] and #list or at
end

---@param list vernier.CppToken[]
---@param at integer
---@param ... string
---@return boolean are_there these tokens start at `at`
function tokens.are(list, at, ...)
  for i, text in ipairs { ... } do
    if not list[at + i - 1] or list[at + i - 1].text ~= text then return false end
  end
  return true
end

---@param list vernier.CppToken[]
---@param at integer of a brace
---@return boolean
function tokens.opens_namespace(list, at)
  local first = at - 1
  while first > 1 and list[first].text ~= "namespace" and list[first].text:find "^[%w_:]+$" do first = first - 1 end
  return tokens.are(list, first, "namespace") or tokens.are(list, at - 2, "extern", '"C"')
end

---@param list vernier.CppToken[]
---@param first integer
---@param last integer
---@return string text what was there, on one line
function tokens.cut(list, first, last)
  local parts = {}
  for i = first, last do
    parts[#parts + 1] = (list[i].before == "" and "" or " ") .. list[i].text
    list[i].text = ""
  end
  return table.concat(parts)
end

return tokens
