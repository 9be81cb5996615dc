-- help(), help(vn.roll) and help "roll".
local arguments = require "vernier.arguments"
local core = require "vernier.core"
local report = require "vernier.report"
local terminal = require "vernier.support.terminal"
local vn = require "vernier"

local WIDEST = 100
local PREFIXES = { "", "vn.", "x:", "vn.fft.", "vn.nn.", "vn.linalg.", "rng:", "assert.", "g:" }
local SPELLINGS = { vernier = "vn.", Tensor = "x:", x = "x:", Random = "rng:", rng = "rng:", g = "g:" }
local OWNERS = { ["vernier.Random"] = "rng:", ["vernier.Assert"] = "assert." }
local TITLES = { ["vn."] = "other", ["x:"] = "tensor x", ["rng:"] = "rng", ["assert."] = "assert", ["g:"] = "sweep g" }

local OVERVIEW = [[
Type Lua. Locals last, and _ is the last result. Tab completes, Ctrl-R searches
the history, Ctrl-C stops what is running and Ctrl-D leaves. Axes start at 1.

  help(vn.roll), help "roll"   a function, with an example
  vn.describe(x)               its range, mean, NaN and zeros
  vn.show(x), vn.show(report)  a plot, or where the mismatches lie
]]

---Reading the annotations can wait until they are needed.
---@return table
local function topics()
  return (require "vernier.repl.topics")
end

---@param kind string
---@return string
local function plain_type(kind)
  return (kind:gsub("vernier%.TensorLike", "tensor"):gsub("vernier%.Tensor", "tensor"):gsub("vernier%.Dtype", "dtype")
    :gsub("vernier%.", ""))
end

---@param lines string[]
---@param entry vernier.repl.Entry
---@param indent integer
---@param width integer
local function add_entry(lines, entry, indent, width)
  local kind = entry.name == "options?" and entry.type or entry.type:gsub("|%b{}$", "")
  local words = plain_type(kind) .. (entry.note ~= "" and " - " .. entry.note or "")
  local label = (" "):rep(indent) .. ("%-10s "):format(entry.name)
  lines[#lines + 1] = terminal.wrap(words, width, label, (" "):rep(indent + 11))
  if indent > 2 or kind:find "Tensor" then return end
  for _, field in ipairs(kind:find "^vernier%.%a+$" and topics().fields(kind) or {}) do
    add_entry(lines, field, indent + 2, width)
  end
end

---@param topic vernier.repl.Topic
---@param screen vernier.Terminal
---@return string
local function describe(topic, screen)
  local width, names = math.min(screen.columns, WIDEST), {}
  for i, parameter in ipairs(topic.parameters) do
    names[i] = parameter.name
  end
  local lines = { terminal.paint(("%s(%s)"):format(topic.name, table.concat(names, ", ")), "1", screen.has_color) }
  for _, method in ipairs(topic.methods) do
    lines[#lines + 1] = ("%s:%s(%s)"):format(names[1], method, table.concat(names, ", ", 2))
  end
  lines[#lines + 1] = "\n" .. terminal.wrap(topic.text, width, "  ") .. (#names + #topic.results > 0 and "\n" or "")
  for _, parameter in ipairs(topic.parameters) do
    add_entry(lines, parameter, 2, width)
  end
  for _, result in ipairs(topic.results) do
    add_entry(lines, { name = "returns", type = result.type, note = result.note }, 2, width)
  end
  if topic.example then lines[#lines + 1] = "\nExample:\n  " .. topic.example:gsub("\n", "\n  ") end
  return table.concat(lines, "\n")
end

---Names by family.
---@param width integer
---@param prefix string only those that start so
---@return string
local function catalogue(width, prefix)
  local families, order, titles = {}, {}, {}
  local function add(title, name)
    if not families[title] then families[title], order[#order + 1] = {}, title end
    table.insert(families[title], name)
  end
  for _, op in ipairs(vn.ops()) do
    titles["vn." .. op.name] = op.family
    if ("vn." .. op.name):sub(1, #prefix) == prefix then add(op.family, op.name) end
  end
  for name, topic in require("pl.tablex").sort(topics().all()) do
    local owner, key = name:match "^(%a+[.:])(.*)$"
    local is_listed = prefix == "" and titles[topic.name] or titles[name]
    if not is_listed and name:sub(1, #prefix) == prefix then add(TITLES[owner], key) end
  end
  local lines = {}
  for i, title in ipairs(order) do
    lines[i] = terminal.wrap(table.concat(families[title], " "), width, ("%-11s "):format(title), (" "):rep(12))
  end
  return table.concat(lines, "\n")
end

---@param word string
---@return vernier.repl.Topic?
local function find(word)
  local owner, key = word:match "^(%a+)[.:](.*)$"
  local name = SPELLINGS[owner] and SPELLINGS[owner] .. key or word
  for _, prefix in ipairs(PREFIXES) do
    local topic = topics().all()[prefix .. name]
    if topic then return topic end
  end
end

---@param word string
---@param width integer
---@return string
local function search(word, width)
  local near, wanted = {}, word:lower():match "[^.:]*$"
  for _, op in ipairs(vn.ops()) do
    near["vn." .. op.name] = op.family:lower() == wanted or nil
  end
  for name, topic in pairs(topics().all()) do
    local key = name:match "[^.:]*$"
    local is_mentioned = #wanted > 1 and (key .. " " .. topic.text:lower()):find(wanted, 1, true)
    if is_mentioned or key:sub(1, 3) == wanted:sub(1, 3) then near[topic.name] = true end
  end
  local advice = require("vernier.spelling").suggest(word:match "[^.:]*$")
  if next(near) and not advice then
    return terminal.wrap(("For %q, see %s."):format(word, arguments.names(near)), width)
  end
  return terminal.wrap(("There is no help for %q%s %s"):format(word,
    advice and "; " .. advice:gsub("[^?]$", "%0.") or ".",
    next(near) and "See " .. arguments.names(near) .. "." or "help() lists every name."), width)
end

---@param class string
---@param width integer
---@return string
local function list_fields(class, width)
  local lines = { "Fields:" }
  for _, field in ipairs(topics().fields(class)) do
    add_entry(lines, field, 4, width)
  end
  return table.concat(lines, "\n")
end

---@param f function
---@return string
local function locate(f)
  local info, names = debug.getinfo(f, "Su"), {}
  if info.what == "C" then return "A function written in C. There is no help for it." end
  for i = 1, info.nparams do
    names[i] = debug.getlocal(f, i)
  end
  names[#names + 1] = info.isvararg and "..." or nil
  return ("function(%s), defined %s"):format(table.concat(names, ", "),
    info.source:find "^=input" and "at the prompt" or ("at %s:%d"):format(info.short_src, info.linedefined))
end

---An assertion such as `assert.all_close` is a table that luassert makes anew each time.
---@param value any
---@return string?
local function assertion_name(value)
  local words = type(value) == "table" and rawget(value, "tokens")
  return type(words) == "table" and "assert." .. table.concat(words, "_") or nil
end

---@param subject any
---@param screen vernier.Terminal
---@return string
local function text_for(subject, screen)
  local width = math.min(screen.columns, WIDEST)
  if subject == nil or rawequal(subject, vn) then return OVERVIEW .. "\n" .. catalogue(width, "") end
  for key, value in pairs(vn) do
    local is_named = rawequal(subject, value) or subject == key or subject == "vn." .. key
    if is_named and type(value) == "table" then return catalogue(width, ("vn.%s."):format(key)) end
  end
  local name = type(subject) == "string" and subject or assertion_name(subject)
    or type(subject) == "function" and topics().name_of(subject)
  if name then
    local topic = find(name)
    return topic and describe(topic, screen) or search(name, width)
  end
  if type(subject) == "function" then return locate(subject) end
  if vn.is_tensor(subject) then return list_fields("vernier.Tensor", width) .. "\n\n" .. catalogue(width, "x:") end
  if report.is_report(subject) then return "A report. Its fields: " .. arguments.names(subject) .. "." end
  local prefix = OWNERS[rawget(debug.getmetatable(subject) or {}, "__name")]
  return prefix and catalogue(width, prefix) or ("There is no help for %s."):format(core.describe(subject))
end

---@param ... any a function, its name, or a value; nothing for the overview
local function help(...)
  if select("#", ...) > 0 and ... == nil then
    arguments.raise("value", 'there is no such function; help "WORD" searches, and help() lists every name')
  end
  io.stdout:write(text_for(..., terminal.describe(io.stdout)), "\n")
end

return core.entry("help", help, 1)
