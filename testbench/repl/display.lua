-- Results as text. A table prints as the constructor that would make it, cut short where it is deep or long.
local core = require "vernier.core"
local text = require "vernier.support.text"
local tokens = require "vernier.repl.tokens"

local display = {}

local DEEPEST, MOST_ENTRIES, MOST_IN_ALL, LONGEST_STRING = 8, 100, 1000, 200

---@class vernier.repl.Walk
---@field open table<table, boolean> the tables being printed
---@field left integer entries that may still be printed

---@param value string
---@return string
local function quote(value)
  local escaped = text.clip(value, LONGEST_STRING):gsub('[\\"\n\t]',
    { ["\\"] = "\\\\", ['"'] = '\\"', ["\n"] = "\\n", ["\t"] = "\\t" })
  return '"' .. text.plain(escaped) .. '"'
end

---A float gets the fewest digits that tell it from its neighbours: Lua's own 14 would hide an error of some ULP.
---@param value any
---@return string
local function leaf(value)
  if math.type(value) == "float" then return core.format(value, "float64") end
  if type(value) == "function" then
    local name = require("vernier.repl.topics").name_of(value)
    return name and "function: " .. name or tostring(value)
  end
  local ok, shown = pcall(tostring, value)
  return ok and shown or ("<%s>"):format(tostring(shown):match "error: (.*)" or shown)
end

---@param a any
---@param b any
---@return boolean
local function precedes(a, b)
  if type(a) ~= type(b) then return type(a) < type(b) end
  if type(a) == "number" or type(a) == "string" then return a < b end
  return type(a) == "boolean" and b and not a
end

---@param value table
---@return any[] keys those to print: the sequence, then the rest in order
---@return integer length of the sequence
---@return integer count of all keys
local function keys_of(value)
  local keys, others, length, count = {}, {}, 0, 0
  while rawget(value, length + 1) ~= nil do length = length + 1 end
  for key in next, value do
    count = count + 1
    if math.type(key) ~= "integer" or key < 1 or key > length then
      if #others <= MOST_ENTRIES or precedes(key, others[MOST_ENTRIES]) then others[#others + 1] = key end
      if #others % MOST_ENTRIES == 1 then -- the least are kept without sorting all
        table.sort(others, precedes)
        others = table.move(others, 1, MOST_ENTRIES + 1, 1, {})
      end
    end
  end
  table.sort(others, precedes)
  for i = 1, math.min(length, MOST_ENTRIES) do
    keys[i] = i
  end
  return table.move(others, 1, MOST_ENTRIES, #keys + 1, keys), length, count
end

---@param line string
---@return integer
local function width_of(line)
  return utf8.len(line) or #line
end

---@param items string[]
---@param width integer
---@param is_packed boolean several may share a line
---@return string
local function enclose(items, width, is_packed)
  local joined = table.concat(items, ", ")
  if not joined:find "\n" and width_of(joined) + 4 <= width then return "{ " .. joined .. " }" end
  local lines = {}
  for _, item in ipairs(items) do
    if is_packed and #lines > 0 and width_of(lines[#lines]) + width_of(item) + 2 <= width then
      lines[#lines] = ("%s %s,"):format(lines[#lines], item)
    else
      lines[#lines + 1] = "  " .. item:gsub("\n([^\n])", "\n  %1") .. ","
    end
  end
  return "{\n" .. table.concat(lines, "\n") .. "\n}"
end

---@param value any
---@return boolean
local function has_entries(value)
  return type(value) == "table" and not rawget(debug.getmetatable(value) or {}, "__tostring")
end

---@param value any
---@param width integer
---@param depth integer
---@param walk vernier.repl.Walk
---@return string
local function render(value, width, depth, walk)
  if type(value) == "string" then return quote(value) end
  if not has_entries(value) then return leaf(value) end
  if next(value) == nil then return "{}" end
  if walk.open[value] then return "<cycle>" end
  if depth > DEEPEST then return "{...}" end
  walk.open[value] = true
  local keys, length, count = keys_of(value)
  local items, is_packed = {}, count == length
  for i, key in ipairs(keys) do
    if walk.left == 0 then break end
    walk.left = walk.left - 1
    local item = rawget(value, key)
    local label = i == key and i <= length and "" or tokens.is_name(key) and key .. " = "
      or ("[%s] = "):format(render(key, width, DEEPEST + 1, walk))
    local shown = render(item, width - 3 - (has_entries(item) and width_of(label) or 0), depth + 1, walk)
    if not has_entries(item) then shown = shown:gsub("\n([^\n])", "\n" .. (" "):rep(width_of(label)) .. "%1") end
    items[i], is_packed = label .. shown, is_packed and type(item) ~= "table" and type(item) ~= "userdata"
  end
  if #items < count then items[#items + 1] = ("... %s more"):format(text.count(count - #items)) end
  walk.open[value] = nil
  return enclose(items, width, is_packed)
end

---A string that is a result by itself prints as it is.
---@param values {n: integer, [integer]: any}
---@param width integer
---@return string
function display.values(values, width)
  local parts, separator = {}, "\t"
  for i = 1, values.n do
    local value = values[i]
    parts[i] = type(value) == "string" and text.plain(value)
      or render(value, width, 1, { open = {}, left = MOST_IN_ALL })
    if parts[i]:find "\n" then separator = "\n" end
  end
  return table.concat(parts, separator)
end

return display
