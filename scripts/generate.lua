-- Writes the files that come from the op table: the op reference and the ops' LuaLS definitions.
--   scripts/vernier run scripts/generate.lua [--check]
-- With --check it writes nothing, and fails if a file is out of date.
local vn = require "vernier"

local root = (arg[0]:match "^(.*/)" or "./") .. "../"

-- The namespaces, and the families within each, in the order of the reference.
local NAMESPACES = { "vn", "vn.fft", "vn.linalg", "vn.nn" }
local FAMILIES = {
  "making", "converting", "quantizing", "views", "arithmetic", "elementary", "special", "rounding", "classes",
  "comparing", "logic", "complex", "choosing", "moving", "scattering", "searching", "reducing", "statistics", "lists",
  "products", "Fourier", "linalg", "norms", "activations", "layers", "normalizing", "losses", "convolving",
  "resampling",
}
local TITLES = { linalg = "Factorisations and solvers", special = "Special functions", normalizing = "Normalising",
  quantizing = "Quantising and packing", resampling = "Pooling and resampling" }

local LUA_TYPES = {
  tensor = "vernier.TensorLike",
  tensors = "vernier.TensorLike[]|vernier.Tensor",
  ["tensors..."] = "vernier.TensorLike",
  ["scalar or list"] = "number|number[]|vernier.Tensor",
  ["scalar or string"] = "number|string",
  ["integer, list or string"] = "integer|integer[]|string",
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

---@generic T
---@param parameters T[]
---@param spell fun(parameter: T): string
---@return string[]
local function spelled(parameters, spell)
  local words = {}
  for i, parameter in ipairs(parameters) do
    words[i] = spell(parameter)
  end
  return words
end

---@param parameter vernier.Parameter
---@return string
local function name_of(parameter)
  return parameter.type == "tensors..." and "..." or parameter.name
end

---@param op vernier.Op
---@return string text of what its example gives, on one line
local function outcome(op)
  local values = { assert(load("return " .. op.example, "=example", "t", { vn = vn, math = math }))() }
  return (table.concat(spelled(values, tostring), ", "):gsub("%s+", " "):gsub("{ ", "{"):gsub(" ([,}])", "%1"))
end

---@param op vernier.Op
---@return string
local function manual_entry(op)
  local positional, named = split_parameters(op)
  local words = spelled(positional, function(p) return name_of(p) .. (p.optional and "?" or "") end)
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
    "also a method. Any argument but a required tensor may be given by name in the table of options, as in",
    "`x:sum {axis = 1}`. [Tensors](tensors.md) has the rules for arguments, axes and promotion.",
  }
  local listed = 0
  for _, namespace in ipairs(NAMESPACES) do
    lines[#lines + 1] = "\n## " .. namespace
    for _, family in ipairs(FAMILIES) do
      local title = TITLES[family] or family:gsub("^.", string.upper)
      local heading = ("\n### %s\n\n| Op | Meaning | Example |\n|---|---|---|\n"):format(title)
      for _, op in ipairs(vn.ops()) do
        if op.family == family and ("vn." .. op.name):match "^(.*)%." == namespace then
          lines[#lines + 1], listed, heading = heading .. manual_entry(op), listed + 1, ""
        end
      end
    end
  end
  assert(listed == #vn.ops(), "an op's namespace or family is missing from the lists in this script")
  return table.concat(lines, "\n") .. "\n"
end

---The type of its table of options, or nil if it has no optional parameter.
---@param op vernier.Op
---@return string?
local function options_type(op)
  local fields = {}
  for _, p in ipairs(op.parameters) do
    if p.optional then fields[#fields + 1] = ("%s?: %s"):format(p.name, LUA_TYPES[p.type]) end
  end
  return fields[1] and ("{%s}"):format(table.concat(fields, ", "))
end

---@param op vernier.Op
---@return string
local function result_type(op)
  if op.spreads_list then return "vernier.Tensor ..." end
  return RESULTS[op.name] or op.returns_list and "vernier.Tensor[]" or "vernier.Tensor"
end

---@param op vernier.Op
---@return string
local function definition(op)
  local positional, named = split_parameters(op)
  local options, names = options_type(op), spelled(positional, name_of)
  local parameters = spelled(positional, function(p)
    local text = ("%s%s %s"):format(name_of(p), p.optional and "?" or "", LUA_TYPES[p.type])
    -- Options may stand in the place of any optional argument.
    return options and (p.optional or p.type == "tensors...") and text .. "|" .. options or text
  end)
  if #named > 0 and names[#names] ~= "..." then
    parameters[#parameters + 1], names[#names + 1] = "options? " .. options, "options"
  end
  local is_keyword, short = not load("return vn." .. op.name), op.name:match "[^.]+$"
  local path = is_keyword and ("vn[%q]"):format(op.name) or "vn." .. op.name
  local text = ("---%s\n---```lua\n---%s --> %s\n---```\n---@param %s\n---@return %s\n%s(%s) end\n"):format(
    op.summary, op.example, outcome(op), table.concat(parameters, "\n---@param "), result_type(op),
    is_keyword and path .. " = function" or "function " .. path, table.concat(names, ", "))
  if positional[1].type ~= "tensor" or short ~= op.name and type(rawget(vn, short)) == "function" then return text end
  return ("%sTensor%s = %s\n"):format(text, is_keyword and ("[%q]"):format(short) or "." .. short, path)
end

---@return string
local function definitions()
  local parts = {
    "---@meta _\n-- Generated from the op table by scripts/generate.lua.\n",
    "---@class vernier\nlocal vn = { fft = {}, linalg = {}, nn = {} }\n\n---@class vernier.Tensor\nlocal Tensor = {}\n",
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
