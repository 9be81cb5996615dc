-- The small faults that can be planted in C or C++, one token or one statement each. They are made from tokens alone,
-- so some do not compile, and the caller leaves those out.
local source = require "vernier.instrument.source"
local tablex = require "pl.tablex"

local mutator = {}

---@class vernier.Mutation
---@field file string
---@field line integer
---@field position integer of its first token among those of the line
---@field count integer of tokens that it replaces
---@field text string what takes their place
---@field change string the code before and after

local BINARY = {
  ["<"] = { "<=" }, ["<="] = { "<" }, [">"] = { ">=" }, [">="] = { ">" }, ["=="] = { "!=" }, ["!="] = { "==" },
  ["+"] = { "-" }, ["-"] = { "+" }, ["*"] = { "+" }, ["/"] = { "*" }, ["%"] = { "/" }, ["<<"] = { ">>" },
  [">>"] = { "<<" }, ["&"] = { "|" }, ["|"] = { "&" }, ["^"] = { "|" }, ["&&"] = { "||" }, ["||"] = { "&&" },
  ["+="] = { "-=", "=" }, ["-="] = { "+=" }, ["*="] = { "=" }, ["/="] = { "*=" }, ["|="] = { "=" }, ["&="] = { "=" },
}
local IS_UNARY = { ["-"] = true, ["!"] = true, ["~"] = true }
---Parts of the names of functions and intrinsics, and what each may be mistaken for.
local CONFUSIONS = {
  { "^fmin", "fmax" }, { "^fmax", "fmin" }, { "^min$", "max" }, { "^max$", "min" }, { "^floor", "ceil" },
  { "^ceil", "floor" }, { "^round", "trunc" }, { "^sin(f?)$", "cos%1" }, { "^cos(f?)$", "sin%1" },
  { "^exp(f?)$", "exp2%1" }, { "^fabs[fl]?$", "" }, { "_min_", "_max_" }, { "_max_", "_min_" }, { "_add_", "_sub_" },
  { "_sub_", "_add_" }, { "_mul_", "_add_" }, { "_fmadd_", "_fmsub_" }, { "_fnmadd_", "_fmadd_" },
  { "_cvtepi(%d+)_epi", "_cvtepu%1_epi" }, { "_cvtepu(%d+)_epi", "_cvtepi%1_epi" },
}
local STARTS_NO_OPERAND = tablex.makeset {
  "return", "case", "else", "do", "const", "restrict", "__restrict", "__restrict__", "volatile", "void", "char",
  "short", "int", "long", "float", "double", "signed", "unsigned", "auto", "template", "static_cast", "const_cast",
  "reinterpret_cast", "operator",
}
local IS_CONTROL = tablex.makeset { "if", "for", "while", "switch", "return", "else", "do", "goto", "case", "default" }
local CONTINUES_A_STATEMENT = tablex.makeset {
  "[", "(", ".", "->", "=", "+=", "-=", "*=", "/=", "|=", "&=", "++", "--", ";",
}
local HAS_CONDITION = tablex.makeset { "if", "for", "while" }
local PRECEDES_A_STATEMENT = tablex.makeset { ";", "{", "}", ")", "else" }
local REAL_FACTOR, CONTEXT_TOKENS = 1.125, 4

---Whether a token is the parenthesis that closes the condition of an `if` or of a loop.
---@param tokens vernier.SourceToken[]
---@param at integer
---@return boolean
local function ends_condition(tokens, at)
  local depth = 0
  while at > 1 do
    depth, at = depth + (tokens[at].text == ")" and 1 or tokens[at].text == "(" and -1 or 0), at - 1
    if depth == 0 then break end
  end
  return HAS_CONDITION[tokens[at].text] ~= nil
end

---@param tokens vernier.SourceToken[]
---@param at integer
---@return boolean
local function ends_operand(tokens, at)
  local token = tokens[at]
  if not token then return false end
  if token.kind == "mark" then return token.text == "]" or token.text == ")" and not ends_condition(tokens, at) end
  return not STARTS_NO_OPERAND[token.text] and not token.text:find "_t$" and not token.text:find "^__m%d"
end

---@param text string
---@return string[]
local function other_numbers(text)
  local value, suffix = source.number(text)
  if math.type(value or false) == "integer" then
    local form = text:find "^0[xX]" and "0x%x%s" or "%d%s"
    return { form:format(value + 1, suffix), value > 0 and form:format(value - 1, suffix) or nil }
  end
  local other = value and ("%.9g"):format(value == 0 and 1 or value * REAL_FACTOR)
  return { other and other .. (other:find "[.e]" and "" or ".0") .. suffix }
end

---@param tokens vernier.SourceToken[]
---@param i integer
---@return string[] texts that can take the place of that token
local function replacements(tokens, i)
  local token, after = tokens[i], tokens[i + 1] and tokens[i + 1].text
  if token.kind == "number" then return other_numbers(token.text) end
  if token.kind == "mark" and ends_operand(tokens, i - 1) then
    return token.body and after ~= ")" and BINARY[token.text] or {}
  end
  if IS_UNARY[token.text] then return { "" } end
  for _, confusion in ipairs(token.body and token.kind == "word" and after == "(" and CONFUSIONS or {}) do
    if token.text:find(confusion[1]) then return { (token.text:gsub(confusion[1], confusion[2])) } end
  end
  return {}
end

---@param tokens vernier.SourceToken[]
---@param i integer of a token outside all parentheses
---@return integer? count of the tokens before the semicolon, if an assignment, a call or a jump begins there
local function statement_at(tokens, i)
  local token, after = tokens[i], tokens[i + 1]
  local is_plain = token.text == "*"
    or token.kind == "word" and not IS_CONTROL[token.text] and after and CONTINUES_A_STATEMENT[after.text]
  if not is_plain or not PRECEDES_A_STATEMENT[tokens[i - 1].text] then return nil end
  if tokens[i - 1].text == ")" and not ends_condition(tokens, i - 1) then return nil end
  for last = i, #tokens do
    if tokens[last].text == ";" then return last - i end
    if tokens[last].text:find "^[{}]$" then return nil end
  end
end

---The tokens as they are spaced, with others in the place of some.
---@param tokens vernier.SourceToken[]
---@param i integer
---@param text string
---@return string
local function in_context(tokens, i, text)
  local words = {}
  for at = math.max(1, i - CONTEXT_TOKENS), math.min(#tokens, i + CONTEXT_TOKENS) do
    local token, before = tokens[at], tokens[at - 1]
    if token.line == tokens[i].line and token.file == tokens[i].file then
      local is_spaced = words[1] and token.at > before.at + #before.text
      local gap = token.is_resumed and " ... " or " "
      words[#words + 1] = (is_spaced and gap or "") .. (at == i and text or token.text)
    end
  end
  return table.concat(words)
end

---@param tokens vernier.SourceToken[]
---@return fun(): integer?, integer iterator over each token's index, and its position in its line
local function with_positions(tokens)
  local i, position = 0, 0
  return function()
    i = i + 1
    local token, before = tokens[i], tokens[i - 1]
    position = token and before and before.line == token.line and before.file == token.file and position + 1 or 1
    return token and i, position
  end
end

---@param tokens vernier.SourceToken[]
---@return vernier.Mutation[] mutations of those that are not dead
function mutator.list(tokens)
  local mutations, is_listed, depth = {}, {}, 0
  for i, position in with_positions(tokens) do
    local token = tokens[i]
    local function add(count, text, change)
      local key = table.concat({ token.file, token.line, position, count, text }, " ")
      mutations[#mutations + 1] = not is_listed[key] and {
        file = token.file, line = token.line, position = position, count = count, text = text, change = change,
      } or nil
      is_listed[key] = true
    end
    if not token.is_dead then
      for _, text in ipairs(replacements(tokens, i)) do
        add(1, text, ("`%s` becomes `%s`"):format(in_context(tokens, i, token.text), in_context(tokens, i, text)))
      end
      local count = token.body and depth == 0 and statement_at(tokens, i)
      if count then
        local start = in_context(table.move(tokens, i, i + count - 1, 1, {}), 1, token.text)
        add(count, "", ("`%s%s` is left out"):format(start, count > CONTEXT_TOKENS + 1 and " ..." or ""))
      end
    end
    depth = token.body and depth + (token.text == "(" and 1 or token.text == ")" and -1 or 0) or 0
  end
  return mutations
end

---@param mutation vernier.Mutation
---@param text string after the preprocessor
---@param definition vernier.KernelDefinition
---@return string text the same if the unit lacks that place
function mutator.apply(mutation, text, definition)
  local tokens = source.tokens(text, source.parts(text, definition))
  for i, position in with_positions(tokens) do
    local first, last = tokens[i], tokens[i + mutation.count - 1]
    if last and first.file == mutation.file and first.line == mutation.line and position == mutation.position then
      local after = last.at + #last.text
      local gap = text:sub(first.at, after - 1)
      local kept = gap:gsub("\n#[^\n]*", "\0"):gsub("[^\n%z]", "") -- line breaks, and the marks of lines
      local markers = gap:gmatch "\n#[^\n]*"
      kept = kept:gsub("%z", function() return markers() end)
      return ("%s %s %s%s"):format(text:sub(1, first.at - 1), mutation.text, kept, text:sub(after))
    end
  end
  return text
end

return mutator
