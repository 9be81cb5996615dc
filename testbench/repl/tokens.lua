-- Cuts Lua source into tokens. It finds no errors: the compiler does that.
local tokens = {}

---@type table<string, boolean>
tokens.KEYWORDS = {}
for word in ([[and break do else elseif end false for function goto if in local nil not or repeat return then true
  until while]]):gmatch "%a+" do
  tokens.KEYWORDS[word] = true
end

---@class vernier.repl.Token
---@field kind "name"|"keyword"|"number"|"string"|"comment"|"symbol"
---@field text string
---@field first integer
---@field last integer
---@field is_open? boolean a string or comment that the source ends in

---@param text any
---@return boolean
function tokens.is_name(text)
  return type(text) == "string" and text:find "^[A-Za-z_][A-Za-z0-9_]*$" ~= nil and not tokens.KEYWORDS[text]
end

---@param source string
---@param at integer of the opening quote
---@return integer? last
local function end_of_quote(source, at)
  local stops, found = "[\\" .. source:sub(at, at) .. "]", at - 1 ---@type string, integer?
  repeat
    found = source:find(stops, found + 2)
  until not found or source:sub(found, found) ~= "\\"
  return found
end

---@param source string
---@param at integer
---@return string kind
---@return integer? last nil when the token is not closed
local function scan(source, at)
  local function through(pattern, from) return (select(2, source:find(pattern, from or at))) end
  local word = source:match("^[%a_][%w_]*", at)
  if word then return tokens.KEYWORDS[word] and "keyword" or "name", at + #word - 1 end
  local is_comment = through "^%-%-"
  local level = source:match("^%[(=*)%[", is_comment and at + 2 or at)
  if level then return is_comment and "comment" or "string", through("%]" .. level .. "%]") end
  if is_comment then return "comment", through "[\r\n]" end
  if through "^['\"]" then return "string", end_of_quote(source, at) end
  if through "^%.?%d" then return "number", through "^[%w.]+" end -- the sign of an exponent passes for an operator
  return "symbol", through "^%.%.?%.?" or through "^::" or through "^[=~<>]=" or at
end

---@param source string
---@return vernier.repl.Token[] tokens without the comments that are closed
function tokens.split(source)
  local list, at = {}, source:find "%S"
  while at do
    local kind, last = scan(source, at)
    if kind ~= "comment" or not last then
      list[#list + 1] = { kind = kind, text = source:sub(at, last), first = at, last = last or #source,
        is_open = not last }
    end
    at = last and source:find("%S", last + 1)
  end
  return list
end

return tokens
