-- Tab completion. It reads tables raw and calls nothing of the user's, so it cannot change a session.
local core = require "vernier.core"
local tokens = require "vernier.repl.tokens"
local topics = require "vernier.repl.topics"
local vn = require "vernier"

local complete = {}

local MOST_LISTED, LONGEST_CHAIN = 300, 20
local OWNERS = { ["vernier.Tensor"] = "x:", ["vernier.Random"] = "rng:", ["vernier.Assert"] = "assert." }

---@param value any
---@param key string
---@return any
local function metafield(value, key)
  return rawget(debug.getmetatable(value) or {}, key)
end

---The tables in which Lua would look for a key.
---@param value any
---@return table[]
local function chain_of(value)
  local chain = { type(value) == "table" and value or {} }
  repeat
    value = metafield(value, "__index")
    chain[#chain + 1] = type(value) == "table" and value or nil
  until type(value) ~= "table" or #chain > LONGEST_CHAIN
  return chain
end

---@param value any
---@param key any
---@return any
local function index(value, key)
  if vn.is_tensor(value) then return math.type(key) == "integer" and value or nil end -- a slice has the same names
  for _, holder in ipairs(chain_of(value)) do
    if rawget(holder, key) ~= nil then return rawget(holder, key) end
  end
end

---The value of the expression that ends at a token, if names and literal keys are all there is to it.
---@param list vernier.repl.Token[]
---@param at integer
---@param scope vernier.repl.Scope
---@return any
local function resolve(list, at, scope)
  local token, before = list[at], list[at - 1]
  if not token then return nil end
  if token.kind == "name" then
    if before and before.text == "." then return index(resolve(list, at - 2, scope), token.text) end
    return scope:get(token.text)
  end
  if token.text ~= "]" or at < 4 or list[at - 2].text ~= "[" then return nil end
  local key = before.kind == "name" and scope:get(before.text) or math.tointeger(before.text)
    or before.text:match "^['\"]([^\\]*)['\"]$"
  return index(resolve(list, at - 3, scope), key)
end

---@param names table<string, boolean>
---@param prefix string of the topics
local function add_topics(names, prefix)
  for name in pairs(topics.all()) do
    if name:sub(1, #prefix) == prefix then names[name:sub(#prefix + 1)] = true end
  end
end

---@param names table<string, boolean>
---@param value any
---@param is_method boolean
local function add_members(names, value, is_method)
  local class = metafield(value, "__name")
  if class == "vernier.Report" then pairs(value) end -- a failed report holds its fields back until they are asked for
  if OWNERS[class] then add_topics(names, OWNERS[class]) end
  if type(value) == "userdata" and (class == "vernier.Tensor" or class == "vernier.Complex") and not is_method then
    for _, field in ipairs(topics.fields(class)) do
      names[field.name] = tokens.is_name(field.name) or nil
    end
  end
  for _, holder in ipairs(chain_of(value)) do
    for key, item in next, holder do
      if tokens.is_name(key) and (not is_method or type(item) == "function") then names[key] = true end
    end
  end
end

---Inside a string: the names of functions for help, and elsewhere those of dtypes.
---@param list vernier.repl.Token[]
---@return table<string, boolean>
local function in_string(list)
  local names, callee = {}, list[#list - 1]
  if callee and callee.text == "(" then callee = list[#list - 2] end
  if callee and callee.text == "help" then
    for name in pairs(topics.all()) do
      names[name:match "[^.:]*$"] = true
    end
  else
    for _, info in ipairs(core.dtypes) do
      names[info.name] = true
    end
  end
  return names
end

---@param list vernier.repl.Token[] those before the word
---@param scope vernier.repl.Scope
---@return table<string, boolean>
local function in_code(list, scope)
  local names, last = {}, list[#list] and list[#list].text
  if last == "." or last == ":" then
    local value, before = resolve(list, #list - 1, scope), list[#list - 1]
    add_members(names, value, last == ":")
    if last == ":" and before and value == nil then -- it is not run, so this guesses
      add_topics(names, before.text == "g" and "g:" or before.kind ~= "name" and "x:" or "none")
    end
  else
    add_members(names, scope.globals, false)
    for _, set in ipairs { scope.locals, tokens.KEYWORDS } do
      for name in pairs(set) do
        names[name] = true
      end
    end
  end
  return names
end

---@param before string the line up to the cursor
---@param scope vernier.repl.Scope
---@return string[] candidates in order
---@return string word the start of each, which is typed already
function complete.candidates(before, scope)
  local list = tokens.split(before)
  local last, word, names = list[#list], "", {}
  if last and last.is_open then
    if last.kind == "string" then word, names = last.text:sub(2), in_string(list) end
  elseif not last or last.kind ~= "number" then
    if last and last.last == #before and (last.kind == "name" or last.kind == "keyword") then
      word = table.remove(list).text
    end
    names = in_code(list, scope)
  end
  local candidates = {}
  for name in pairs(names) do
    if name:sub(1, #word) == word and (word ~= "" or not name:find "^__") then candidates[#candidates + 1] = name end
  end
  table.sort(candidates)
  return candidates, word
end

---@param names string[]
---@param width integer
---@return string
local function in_columns(names, width)
  local count, widest, lines = math.min(#names, MOST_LISTED), 0, {}
  for i = 1, count do
    widest = math.max(widest, #names[i] + 2)
  end
  local rows = -(-count // math.max(1, width // widest))
  for i = 1, count do
    local row = (i - 1) % rows + 1
    lines[row] = (lines[row] or "") .. names[i] .. (i + rows <= count and (" "):rep(widest - #names[i]) or "")
  end
  lines[#lines + 1] = #names > count and ("and %d more"):format(#names - count) or nil
  return table.concat(lines, "\n")
end

---What Tab does: it types what all candidates share, or else lists them. After a space it indents.
---@param before string the line up to the cursor
---@param scope vernier.repl.Scope
---@param width integer
---@return string? insertion
---@return string? listing
function complete.edit(before, scope, width)
  if before == "" or before:find "%s$" then return "  " end
  local candidates, word = complete.candidates(before, scope)
  local first, last, shared = candidates[1], candidates[#candidates], #word
  if not first then return nil end
  while shared < #first and first:byte(shared + 1) == last:byte(shared + 1) do shared = shared + 1 end
  if shared > #word or #candidates == 1 then return first:sub(#word + 1, shared) end
  return "", in_columns(candidates, width)
end

return complete
