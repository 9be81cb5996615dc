-- Compiles the inputs of a session as if they were one block, so that locals last.
--
-- Each input becomes a function whose upvalues are the locals that it names, joined to the very variables that
-- earlier closures hold. After each `local` statement at its top level, a call hands the new ones over.
local tokens = require "vernier.repl.tokens"

---@class vernier.repl.Local
---@field getter fun(): any its first upvalue is the variable
---@field is_constant boolean

---@class vernier.repl.Scope
---@field globals table
---@field locals table<string, vernier.repl.Local>
---@field closing any[] the values of <close> variables, which end with the session
local Scope = {}
Scope.__index = Scope

local KEEP = "vernier_keep_local_"
local RETURN = "local vernier_no_tail_call_ <close> = nil; return " -- which would take the line out of errors

local NESTING = {
  ["function"] = 1, ["do"] = 1, ["if"] = 1, ["repeat"] = 1, ["("] = 1, ["["] = 1, ["{"] = 1,
  ["end"] = -1, ["until"] = -1, [")"] = -1, ["]"] = -1, ["}"] = -1,
}
local LITERALS = { ["nil"] = true, ["true"] = true, ["false"] = true, ["..."] = true }
local IN_EXPRESSIONS = { ["and"] = true, ["or"] = true, ["not"] = true, ["function"] = true }

---@param globals table
---@return vernier.repl.Scope
function Scope.new(globals)
  return setmetatable({ globals = globals, locals = {}, closing = {} }, Scope)
end

---@param token vernier.repl.Token
---@return boolean
local function only_starts_statement(token)
  return token.text == ";" or token.text == "::"
    or token.kind == "keyword" and not IN_EXPRESSIONS[token.text] and not LITERALS[token.text]
end

---Whether a statement ends between two tokens that are outside all brackets and blocks.
---@param before vernier.repl.Token
---@param after vernier.repl.Token
---@return boolean
local function is_boundary(before, after)
  local ends_value = NESTING[before.text] == -1 or LITERALS[before.text]
    or before.kind ~= "symbol" and before.kind ~= "keyword"
  return only_starts_statement(after) or ends_value and (after.kind == "name" or after.text == "function") or false
end

---@param list vernier.repl.Token[]
---@param at integer of the word `local`
---@return {name: string, attribute: vernier.repl.Token?}[]
local function declared(list, at)
  if list[at + 1].text == "function" then return { { name = list[at + 2].text } } end
  local variables = {}
  repeat
    local attribute = list[at + 2] and list[at + 2].text == "<" and list[at + 3] or nil
    variables[#variables + 1] = { name = list[at + 1].text, attribute = attribute }
    at = at + (attribute and 5 or 2)
  until not list[at] or list[at].text ~= ","
  return variables
end

---Every token stays on its line.
---@param source string valid, and ending in a newline
---@param list vernier.repl.Token[]
---@return string
local function hand_over_locals(source, list)
  local pieces, copied, depth, calls = {}, 0, 0, nil
  local function insert(before, text, skipped)
    pieces[#pieces + 1], copied = source:sub(copied + 1, before - 1) .. text, before - 1 + (skipped or 0)
  end
  for i, token in ipairs(list) do
    if depth == 0 and calls and is_boundary(list[i - 1], token) then
      insert(list[i - 1].last + 1, calls)
      calls = nil
    end
    if depth == 0 and token.text == "local" then
      calls = ";"
      for _, variable in ipairs(declared(list, i)) do
        local attribute = variable.attribute
        if attribute then insert(attribute.first, "const", #attribute.text) end
        calls = ("%s%s(%q, %q, function() return %s end);")
          :format(calls, KEEP, variable.name, attribute and attribute.text or "", variable.name)
      end
    end
    depth = depth + (NESTING[token.text] or 0)
  end
  if calls then insert(list[#list].last + 1, calls) end
  return table.concat(pieces) .. source:sub(copied + 1)
end

---@param name string
---@param attribute ""|"const"|"close"
---@param getter fun(): any
function Scope:keep(name, attribute, getter)
  if attribute ~= "" then -- the compiler may have folded the variable away
    local value = getter()
    getter = function() return value end
    if attribute == "close" and value then
      if not rawget(debug.getmetatable(value) or {}, "__close") then
        error(("variable '%s' got a non-closable value"):format(name), 0)
      end
      table.insert(self.closing, value)
    end
  end
  self.locals[name] = { getter = getter, is_constant = attribute ~= "" }
end

---Declares only the locals that are named, since a function can reach no more than 200.
---@param list vernier.repl.Token[]
---@return string
function Scope:prelude(list)
  local lines, seen = { ("local %s = ...;"):format(KEEP) }, {}
  for _, token in ipairs(list) do
    local variable = not seen[token.text] and self.locals[token.text]
    if variable then
      lines[#lines + 1] = ("local %s%s = {};"):format(token.text, variable.is_constant and " <const>" or "")
      seen[token.text] = true
    end
  end
  return table.concat(lines)
end

---@param problem string from the compiler
---@return boolean
local function wants_more(problem)
  return problem:find "near <eof>$" ~= nil and not problem:find "break outside"
end

---Of the two readings' problems, gives that of the one which seems meant.
---@param source string
---@param name string
---@return "expression"|"statement"? form
---@return string? problem
local function parse(source, name)
  local is_expression, as_expression = load("return " .. source, name, "t")
  if is_expression then return "expression" end
  local is_statement, as_statement = load(source, name, "t")
  if is_statement then return "statement" end
  ---@cast as_expression string
  ---@cast as_statement string
  if wants_more(as_statement) then return nil, as_statement end
  if wants_more(as_expression) then return nil, as_expression end
  local first = tokens.split(source)[1]
  local fits_statement = as_expression:find "<eof>'? expected" or first.text == "function"
    or only_starts_statement(first)
  return nil, fits_statement and as_statement or as_expression
end

---@param text string
---@param name string of the chunk
---@return function? chunk it returns the values of an expression
---@return string? problem
---@return boolean? is_unfinished more lines may mend it
function Scope:compile(text, name)
  local source = text .. "\n" -- or a string with no closing quote would pass for unfinished
  local form, fault = parse(source, name)
  if not form then return nil, fault, wants_more(tostring(fault)) end
  local list = tokens.split(source)
  local body = form == "expression" and RETURN .. source or hand_over_locals(source, list)
  local whole = ("%sreturn function(...) %s end"):format(self:prelude(list), body)
  local maker, problem = load(whole, name, "t", self.globals)
  if not maker then return nil, problem, false end
  local chunk = maker(function(...) self:keep(...) end)
  for i = 1, debug.getinfo(chunk, "u").nups do
    local variable = self.locals[debug.getupvalue(chunk, i)]
    if variable then debug.upvaluejoin(chunk, i, variable.getter, 1) end
  end
  return chunk
end

---Runs no metamethod.
---@param name string
---@return any
function Scope:get(name)
  local variable = self.locals[name]
  if variable then return variable.getter() end
  return rawget(self.globals, name)
end

---Leaves a constant alone.
---@param name string
---@param value any
function Scope:set(name, value)
  local variable = self.locals[name]
  if not variable then
    rawset(self.globals, name, value)
  elseif not variable.is_constant then
    debug.setupvalue(variable.getter, 1, value)
  end
end

return Scope
