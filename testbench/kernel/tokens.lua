-- Splits a signature into tokens, and raises the errors that point into it.
local arguments = require "vernier.arguments"

---@class vernier.Token
---@field kind "word"|"number"|"character"|"string"|"mark"|"end"
---@field text string
---@field at integer its first byte
---@field is_condition? boolean a name that is only tested there
---@field measured? string the type in a sizeof
---@field constant? integer the value of a name that a header defines

---@class vernier.Tokens
---@field source string
---@field list vernier.Token[]
---@field position integer
local Tokens = {}
Tokens.__index = Tokens

local KINDS = {
  { "word", "^[%a_][%w_]*" }, { "number", "^%d[%w.]*" }, { "string", '^"[^"]*"' },
  { "character", "^'[^'\\%c]'" }, { "mark", "^<<" }, { "mark", "^>>" }, { "mark", "^&&" }, { "mark", "^||" },
  { "mark", "^[<>=!]=" }, { "mark", "^[][(),;*/%%+<>!?:&|~-]" },
}

---Raises an error with the line of the signature, and a caret under the place.
---@param at integer
---@param format string
---@param ... any
function Tokens:fail(at, format, ...)
  local before, after = self.source:sub(1, at - 1):match "[^\n]*$", self.source:sub(at):match "^[^\n]*"
  local width = utf8.len(before) or #before
  arguments.raise("value", "in the signature, %s\n  %s\n  %s^",
    format:format(...), (before .. after):gsub("%c", " "), (" "):rep(width))
end

---@param ahead? integer
---@return vernier.Token
function Tokens:peek(ahead)
  return self.list[math.min(self.position + (ahead or 0), #self.list)]
end

---@return vernier.Token
function Tokens:take()
  local token = self:peek()
  self.position = self.position + 1
  return token
end

---Takes the next token if it has this text.
---@param text string
---@return vernier.Token?
function Tokens:accept(text)
  return self:peek().text == text and self:take() or nil
end

---@param wanted string words for what should come next
function Tokens:unexpected(wanted)
  local token = self:peek()
  local found = token.kind == "end" and "it ends" or ("got '%s'"):format(token.text)
  self:fail(token.at, "expected %s, but %s", wanted, found)
end

---@param text string
---@param wanted? string
function Tokens:expect(text, wanted)
  if not self:accept(text) then self:unexpected(wanted or ("'%s'"):format(text)) end
end

---@param at integer
---@return integer after the token, space or comment that starts there
function Tokens:scan(at)
  local source = self.source
  local skipped = source:match("^%s+()", at) or source:match("^//[^\n]*()", at) or source:match("^/%*.-%*/()", at)
  if skipped then return skipped end
  if source:find("^/%*", at) then self:fail(at, "this comment is never closed") end
  for _, kind in ipairs(KINDS) do
    local text = source:match(kind[2], at)
    while text and kind[1] == "word" and source:find("^::[%a_]", at + #text) do -- a name in a C++ namespace
      text = text .. source:match("^::[%w_]+", at + #text)
    end
    if text then
      self.list[#self.list + 1] = { kind = kind[1], text = text, at = at }
      return at + #text
    end
  end
  self:fail(at, "this character has no meaning%s", source:find("^%.%a", at) and "; reach a member with --call" or "")
  return at
end

---@param source string
---@return vernier.Tokens
return function(source)
  local tokens = setmetatable({ source = source, list = {}, position = 1 }, Tokens)
  local at = 1
  while at <= #source do
    at = tokens:scan(at)
  end
  tokens.list[#tokens.list + 1] = { kind = "end", text = "", at = #source + 1 }
  return tokens
end
