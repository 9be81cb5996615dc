-- What help knows, read from the LuaLS annotations, so that the prompt and an editor say the same.
local dir = require "pl.dir"
local utils = require "pl.utils"
local vn = require "vernier"

local topics = {}

local LIBRARY = debug.getinfo(1, "S").source:match "^@(.*)/repl/"
local TYPES = LIBRARY:gsub("/lua/5%.4/vernier$", "") .. "/vernier/types"

-- How the manual spells each owner of functions.
local OWNERS = { ["vn."] = "vn.", ["Tensor:"] = "x:", ["Random:"] = "rng:", ["g:"] = "g:", ["assert."] = "assert." }

---@class vernier.repl.Entry a parameter, a result or a field
---@field name string with `?` if it may be left out
---@field type string
---@field note string

---@class vernier.repl.Topic
---@field name string such as `vn.roll` or `x:item`
---@field text string
---@field example? string
---@field parameters vernier.repl.Entry[]
---@field results vernier.repl.Entry[]
---@field methods string[] its names as a method of tensors

---Splits off a type, which has spaces only inside brackets and after a colon.
---@param words string
---@return string type
---@return string rest
local function take_type(words)
  local masked = words:gsub("%b{}", function(part) return ("_"):rep(#part) end)
    :gsub("%b()", function(part) return ("_"):rep(#part) end):gsub("%b<>", function(part) return ("_"):rep(#part) end)
    :gsub("%b[]", function(part) return ("_"):rep(#part) end):gsub(": ", "__")
  local length = #masked:match "^%S*"
  return words:sub(1, length), words:sub(length + 2)
end

---@param words string a name, a type and a note
---@return vernier.repl.Entry
local function entry_of(words)
  local name, rest = words:match "^(%S+) ?(.*)$"
  local kind, note = take_type(rest)
  return { name = name, type = kind, note = note }
end

---@param name string
---@param comment string
---@return vernier.repl.Topic
local function topic_of(name, comment)
  local before, example, after = comment:match "^(.-)```lua\n(.-)\n```\n(.*)$"
  local topic, sentences = { name = name, example = example, parameters = {}, results = {}, methods = {} }, {}
  for line in (before and before .. after or comment):gmatch "[^\n]+" do
    local tag, words = line:match "^@(%a+) ?(.*)"
    if tag == "param" then
      table.insert(topic.parameters, entry_of(words))
    elseif tag == "return" then
      local kind, note = take_type(words)
      table.insert(topic.results, { name = "", type = kind, note = note })
    elseif not tag then
      sentences[#sentences + 1] = line
    end
  end
  topic.text = table.concat(sentences, " ")
  return topic
end

---@param file string
---@param found table<string, vernier.repl.Topic>
---@param aliases table<string, string> functions by their names as methods
local function read(file, found, aliases)
  local comment = ""
  for written in io.lines(file) do
    -- A name that is a keyword, such as `repeat`, is written in brackets.
    local line = written:find "^%a" and written:gsub('%["([%w_]+)"%]', ".%1"):gsub("^(%S+) = function", "function %1")
      or written
    local owner, name = line:match "^function (%a+[.:])([%w_.]+)%("
    if OWNERS[owner] then found[OWNERS[owner] .. name] = topic_of(OWNERS[owner] .. name, comment) end
    local method, target = line:match "^Tensor%.([%w_]+) = (vn%.[%w_.]+)$"
    if method then aliases[method] = target end
    comment = line:find "^%-%-%-" and comment .. line:sub(4) .. "\n" or ""
  end
end

local all ---@type table<string, vernier.repl.Topic>?

---@return table<string, vernier.repl.Topic> topics by name; a method that is an op shares the op's
function topics.all()
  if all then return all end
  local found, aliases = {}, {}
  for _, file in ipairs(dir.getfiles(TYPES, "*.lua")) do
    read(file, found, aliases)
  end
  read(LIBRARY .. "/cases/generators.lua", found, aliases)
  for method, target in require("pl.tablex").sort(aliases) do
    found["x:" .. method] = found[target]
    table.insert(found[target].methods, method)
  end
  all = found
  return found
end

local classes ---@type table<string, string>?

---@param class string such as `vernier.Sweep`
---@return vernier.repl.Entry[] fields
function topics.fields(class)
  if not classes then
    local found = {}
    for _, folder in ipairs { LIBRARY, TYPES } do
      for _, file in ipairs(dir.getallfiles(folder, "*.lua")) do
        local source = utils.readfile(file) or ""
        for name, at in source:gmatch "\n%-%-%-@class ([%w.]+)[^\n]*\n()%-%-%-@field" do
          found[name] = source:sub(at, source:find("\n[^-]", at))
        end
      end
    end
    classes = found
  end
  local fields = {}
  for words in (classes[class] or ""):gmatch "@field ([^\n]+)" do
    if not words:find "^package " then fields[#fields + 1] = entry_of(words) end
  end
  return fields
end

local names ---@type table<function, string>?

---@param f function
---@return string? name of a public function
function topics.name_of(f)
  if names then return names[f] end
  local found = {}
  local owners = { ["vn."] = vn, ["x:"] = vn.zeros {}, ["rng:"] = vn.random(0) }
  for name, value in pairs(vn) do
    if type(value) == "table" then owners[("vn.%s."):format(name)] = value end
  end
  for name, topic in pairs(topics.all()) do
    local prefix, key = name:match "^(.*[.:])(.*)$"
    local value = owners[prefix] and owners[prefix][key]
    if value then found[value] = topic.name end
  end
  names = found
  return found[f]
end

return topics
