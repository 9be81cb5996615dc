-- Writes the files that come from the op table: the op reference and the ops' LuaLS definitions.
--   scripts/vernier run scripts/generate.lua [--check]
-- With --check it writes nothing, and fails if a file is out of date.
local vn = require "vernier"

local root = (arg[0]:match "^(.*/)" or "./") .. "../"

local FAMILIES = {
  "making", "converting", "views", "arithmetic", "elementary", "rounding", "classes", "comparing", "logic",
  "complex", "choosing", "moving", "reducing", "lists", "products", "Fourier",
}

local LUA_TYPES = {
  tensor = "vernier.TensorLike",
  tensors = "vernier.TensorLike[]|vernier.Tensor",
  integer = "integer",
  list = "integer[]",
  ["integer or list"] = "integer|integer[]",
  ["list or tensor"] = "integer[]|vernier.Tensor",
  scalar = "vernier.Scalar",
  boolean = "boolean",
  dtype = "vernier.Dtype",
  string = "string",
}

-- These give a Lua value for some arguments.
local RESULTS = { all = "any", any = "any", complex = "any" }

---@param op vernier.Op
---@return vernier.Parameter[] positional
---@return vernier.Parameter[] named
local function split_parameters(op)
  local positional, named = {}, {}
  for _, parameter in ipairs(op.parameters) do
    table.insert(parameter.named and named or positional, parameter)
  end
  return positional, named
end

---@param parameters vernier.Parameter[]
---@param spell fun(parameter: vernier.Parameter): string
---@return string[]
local function spelled(parameters, spell)
  local words = {}
  for i, parameter in ipairs(parameters) do
    words[i] = spell(parameter)
  end
  return words
end

---@param op vernier.Op
---@return string text of what its example gives, on one line
local function outcome(op)
  local value = assert(load("return " .. op.example, "=example", "t", { vn = vn, math = math }))()
  return (tostring(value):gsub("%s+", " "):gsub("{ ", "{"):gsub(" ([,}])", "%1"))
end

---@param op vernier.Op
---@return string
local function manual_entry(op)
  local positional, named = split_parameters(op)
  local words = spelled(positional, function(p) return p.name .. (p.optional and "?" or "") end)
  if #named > 0 then
    words[#words + 1] = ("{%s}"):format(table.concat(spelled(named, function(p) return p.name .. "=" end), ", "))
  end
  local row = { ("`%s(%s)`"):format(op.name, table.concat(words, ", ")), op.summary,
    ("`%s` gives `%s`"):format(op.example, outcome(op)) }
  for i, cell in ipairs(row) do
    row[i] = cell:gsub("|", "\\|")
  end
  return ("| %s |"):format(table.concat(row, " | "))
end

---@return string
local function manual()
  local lines = {
    "# Op reference\n",
    "Generated from the op table by `scripts/generate.lua`. Every op whose first argument is a tensor is",
    "also a method. [Tensors](tensors.md) has the rules for arguments, axes and promotion.",
  }
  local listed = 0
  for _, family in ipairs(FAMILIES) do
    lines[#lines + 1] = ("\n## %s\n\n| Op | Meaning | Example |\n|---|---|---|"):format(family:gsub("^.", string.upper))
    for _, op in ipairs(vn.ops()) do
      if op.family == family then lines[#lines + 1], listed = manual_entry(op), listed + 1 end
    end
  end
  assert(listed == #vn.ops(), "an op's family is missing from FAMILIES")
  return table.concat(lines, "\n") .. "\n"
end

---@param op vernier.Op
---@return string
local function definition(op)
  local positional, named = split_parameters(op)
  local function typed(separator)
    return function(p) return p.name .. (p.optional and "?" or "") .. separator .. LUA_TYPES[p.type] end
  end
  local parameters, names = spelled(positional, typed " "), spelled(positional, function(p) return p.name end)
  if #named > 0 then
    local options = ("{%s}"):format(table.concat(spelled(named, typed ": "), ", "))
    -- Options may stand in the place of any optional argument.
    for i, parameter in ipairs(positional) do
      if parameter.optional then parameters[i] = parameters[i] .. "|" .. options end
    end
    parameters[#parameters + 1], names[#names + 1] = "options? " .. options, "options"
  end
  local text = ("---%s\n---```lua\n---%s --> %s\n---```\n---@param %s\n---@return %s\nfunction vn.%s(%s) end\n"):format(
    op.summary, op.example, outcome(op), table.concat(parameters, "\n---@param "),
    RESULTS[op.name] or op.returns_list and "vernier.Tensor[]" or "vernier.Tensor", op.name, table.concat(names, ", "))
  if positional[1].type ~= "tensor" then return text end
  return ("%sTensor.%s = vn.%s\n"):format(text, op.name:match "[^.]+$", op.name)
end

---@return string
local function definitions()
  local parts = {
    "---@meta _\n-- Generated from the op table by scripts/generate.lua.\n",
    "---@class vernier\nlocal vn = { fft = {} }\n\n---@class vernier.Tensor\nlocal Tensor = {}\n",
  }
  for _, op in ipairs(vn.ops()) do
    parts[#parts + 1] = definition(op)
  end
  return table.concat(parts, "\n")
end

for path, text in pairs { ["docs/ops.md"] = manual(), ["bindings/lua/types/ops.lua"] = definitions() } do
  local file <close> = assert(io.open(root .. path, arg[1] == "--check" and "r" or "w"))
  if arg[1] ~= "--check" then
    assert(file:write(text))
  elseif file:read "a" ~= text then
    error(path .. " is out of date; run scripts/vernier run scripts/generate.lua", 0)
  end
end
