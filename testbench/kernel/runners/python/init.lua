-- Runs a Python function on NumPy, PyTorch, JAX or CuPy arrays, in the python3 that is on the path.
local arguments = require "vernier.arguments"
local definitions = require "vernier.kernel.definition"
local parse = require "vernier.kernel.signature"
local path = require "pl.path"
local process = require "vernier.support.process"
local tablex = require "pl.tablex"

local WORKER = path.join(path.dirname(path.abspath(debug.getinfo(1, "S").source:sub(2))), "worker.py")
local FOR_COMPILERS = { "includes", "include_dirs", "defines", "library_dirs", "links", "flags" }
local NO_HEADERS = { type = function() end, constant = function() end, adds_sizes = true }

local FACTS = {
  device = "python", alignment = 64, startup_cost = 30, call_cost = 2,
  detects = { placement = false, stray_reads = false, uninitialised_locals = false },
}
---The frameworks are slow to import, and may compile inside a call, which is no hang.
local FRAMEWORK_STARTUP_COST, SECONDS_TO_COMPILE = 500, 30

---@param definition vernier.KernelDefinition
local function check_definition(definition)
  for _, field in ipairs(FOR_COMPILERS) do
    if #definition[field] > 0 then arguments.raise("type", "%s is for a compiler, and not for Python", field) end
  end
  for _, file in ipairs(definition.files) do
    if not file:find "%.py$" then arguments.raise("type", "%s is not Python, as .py files and `arrays` are", file) end
  end
  if definition.device and (definition.device ~= "cuda" or (definition.arrays or "numpy") == "numpy") then
    arguments.raise("value", "a Python function takes only the device cuda, with torch, jax or cupy arrays")
  end
end

---@param signature vernier.Signature
---@param arrays string
local function check_signature(signature, arrays)
  for _, argument in ipairs(signature.arguments) do
    if argument.role == "scratch" or argument.role == "output" and argument.strides then
      arguments.raise("type", "a Python function makes its own outputs and space, so %s cannot %s", argument.name,
        argument.strides and "have strides" or "be scratch")
    elseif argument.strides and arrays ~= "numpy" and arrays ~= "torch" then
      arguments.raise("type", "%s cannot have strides: only numpy and torch arrays are given with them", argument.name)
    end
  end
end

---Each word after the script is KEY=VALUE, so that none can be taken for another.
---@param definition vernier.KernelDefinition
---@param signature vernier.Signature
---@param name string
---@return string[]
local function command(definition, signature, name)
  local words = { "python3", "-B", "-u", WORKER, "name=" .. name, "written=" .. signature.name }
  local function add(key, value)
    words[#words + 1] = value and key .. "=" .. value
  end
  for _, key in ipairs { "arrays", "device", "code", "call", "setup" } do
    add(key, definition[key])
  end
  for _, file in ipairs(definition.files) do
    add("file", path.abspath(file))
  end
  add("result", signature.result and signature.result.dtype)
  for _, argument in ipairs(signature.arguments) do
    add("argument", ("%s %s %s"):format(argument.name, argument.dtype, argument.role))
  end
  return words
end

---@param definition vernier.KernelDefinition
---@param signature vernier.Signature
---@param pattern string
---@return string[] names of the functions that fit
local function expand(definition, signature, pattern)
  local words, names, origin = command(definition, signature, pattern), {}, definitions.origin(definition)
  words[#words + 1] = "list=yes"
  local ok, output = process.run(words)
  if not ok then arguments.raise("file", "cannot load %s: %s", origin, output) end
  for name in output:gmatch "\0([%w_]+)" do
    names[#names + 1] = name
  end
  if #names == 0 then arguments.raise("value", "%s has no function %s that takes these inputs", origin, pattern) end
  return names
end

---@param definition vernier.KernelDefinition
---@return vernier.KernelProgram[]
local function build(definition)
  check_definition(definition)
  local signature, arrays = parse(definition.signature, NO_HEADERS), definition.arrays or "numpy"
  check_signature(signature, arrays)
  local asked, programs, facts = definition.name or signature.name, {}, tablex.copy(FACTS)
  local pattern = asked:find "%*" and asked or nil
  if arrays ~= "numpy" then facts.startup_cost = FRAMEWORK_STARTUP_COST end
  if definition.device or arrays == "cupy" then facts.device = "python on cuda" end
  for i, name in ipairs(pattern and expand(definition, signature, pattern) or { asked }) do
    programs[i] = {
      signature = tablex.update(tablex.copy(signature), { name = name, pattern = pattern }), facts = facts,
      origin = definitions.origin(definition), words = command(definition, signature, name),
      extra_seconds = arrays ~= "numpy" and SECONDS_TO_COMPILE or 0, verify = not pattern and function() end or nil,
    }
  end
  return programs
end

---@type vernier.Runner
return {
  name = "python",
  options = {
    { field = "arrays", type = "string", option = "--arrays", value = "KIND",
      choices = { "numpy", "torch", "jax", "cupy" },
      help = "what a Python function is given: numpy (the default), torch, jax or cupy" },
    { field = "device", type = "string" },
  },
  claims = function(definition) return definition.arrays ~= nil or definitions.has_file(definition, "%.py$") end,
  facts = FACTS,
  build = build,
}
