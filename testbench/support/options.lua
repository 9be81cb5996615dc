-- Declares each option once, for the command line and for the Lua table that stands for it.
local arguments = require "vernier.arguments"

local options = {}

---@class vernier.Option
---@field field string its key in the Lua table
---@field type string what the field may hold: Lua types, "callable", "strings" (a list) or "any", with | between
---@field option? string such as "--size" or "-I"; without one, only Lua can set the field
---@field help? string
---@field value? string what the help calls its value, such as "NAME=RANGE"; without one it is a flag
---@field is_repeated? boolean it may be given many times, and `read` gets the list
---@field is_required? boolean
---@field choices? string[] the only values that it takes
---@field read? fun(given: any, context: any): any from the command line's text to the field's value

---@param ... vernier.Option[]
---@return vernier.Option[] all of them in order, and each field once
function options.join(...)
  local all, seen = {}, {}
  for _, list in ipairs { ... } do
    for _, option in ipairs(list) do
      if not seen[option.field] then all[#all + 1] = option end
      seen[option.field] = true
    end
  end
  return all
end

---Adds the options to an argparse parser. Each one's text is parsed into its field's name.
---@param parser table
---@param declared vernier.Option[]
function options.add(parser, declared)
  for _, option in ipairs(declared) do
    if option.option and option.value then
      parser:option(option.option, option.help):target(option.field):argname(option.value)
        :count(option.is_repeated and "*" or option.is_required and 1 or "0-1")
    elseif option.option then
      parser:flag(option.option, option.help):target(option.field)
    end
  end
end

---Joins each long option to a value that starts with a minus, which argparse would take for another option.
---@param words string[]
---@param declared vernier.Option[]
---@return string[]
function options.attach_values(words, declared)
  local takes_value, joined = {}, {}
  for _, option in ipairs(declared) do
    if option.option and option.option:find "^%-%-" then takes_value[option.option] = option.value ~= nil end
  end
  for _, word in ipairs(words) do
    if takes_value[joined[#joined]] and word:find "^%-" and takes_value[word:match "^[^=]*"] == nil then
      word = table.remove(joined) .. "=" .. word
    end
    joined[#joined + 1] = word
  end
  return joined
end

---@param option vernier.Option
---@param value any
---@return string? problem
local function find_wrong_choice(option, value)
  for _, choice in ipairs(option.choices or {}) do
    if choice == value then return nil end
  end
  return option.choices and ("must be one of %s, not '%s'"):format(table.concat(option.choices, ", "), value)
end

---The Lua table that a command line stands for. An option that was not given sets no field.
---@param parsed table what argparse gave
---@param declared vernier.Option[]
---@param context? any for each `read`
---@return table
function options.read(parsed, declared, context)
  local fields = {}
  for _, option in ipairs(declared) do
    local given = option.option and parsed[option.field]
    if given and not (option.is_repeated and #given == 0) then
      local problem = find_wrong_choice(option, given)
      if problem then error(option.option .. " " .. problem, 0) end
      if option.read then
        given = option.read(given, context)
      elseif option.type == "number" then
        given = tonumber(given) or error(("%s takes a number, not '%s'"):format(option.option, given), 0)
      end
      fields[option.field] = given
    end
  end
  return fields
end

---@param value any
---@param wanted string
---@return boolean
local function has_type(value, wanted)
  if wanted == "callable" then return type(value) == "function" or (debug.getmetatable(value) or {}).__call ~= nil end
  return wanted == "any" or type(value) == (wanted == "strings" and "table" or wanted)
end

---@param option vernier.Option
---@param value any
local function check_value(option, value)
  local matched
  for wanted in option.type:gmatch "[^|]+" do
    matched = matched or has_type(value, wanted) and wanted
  end
  if not matched then
    local words = option.type:gsub("strings", "list of strings"):gsub("callable", "function"):gsub("|", " or a ")
    arguments.refuse(value, option.field, "a " .. words)
  elseif matched == "strings" then
    arguments.check_list(value, option.field)
    for _, item in ipairs(value) do
      if type(item) ~= "string" then arguments.refuse(item, "each of " .. option.field, "a string") end
    end
  end
  local problem = find_wrong_choice(option, value)
  if problem then arguments.raise("value", "%s %s", option.field, problem) end
end

---Refuses an unknown field, a value of the wrong type, and the lack of a required field.
---@param given any
---@param declared vernier.Option[]
---@return table fields a copy
function options.check(given, declared)
  if type(given) ~= "table" then arguments.refuse(given, "the definition", "a table") end
  local known, fields = {}, {}
  for _, option in ipairs(declared) do
    known[option.field] = "any"
  end
  arguments.options(given, known)
  for _, option in ipairs(declared) do
    fields[option.field] = given[option.field]
    if given[option.field] ~= nil or option.is_required then check_value(option, given[option.field]) end
  end
  return fields
end

return options
