-- A case's values by name, as the user's Lua sees them, and the reworking of inputs by `given`.
local arguments = require "vernier.arguments"
local copy = require "vernier.cases.copy"
local core = require "vernier.core"
local script = require "vernier.check.script"
local structs = require "vernier.kernel.structs"

local vn = core.public
local names = {}

---@param list vernier.KernelArgument[]
---@param values any[] one for each
---@param named table gains them, with each struct as a table of its fields
---@return table named
function names.add(list, values, named)
  local grouped, keys = structs.group(list, values)
  for i, key in ipairs(keys) do
    named[key] = grouped[i]
  end
  return named
end

---@param contract vernier.Contract
---@param inputs any[]
---@param sizes vernier.Sizes
---@return table
function names.of(contract, inputs, sizes)
  return script.strict(names.add(contract.signature.inputs, inputs, copy(sizes)))
end

---@param input vernier.KernelArgument
---@param value any what `given` left under its name
---@param drawn any
---@param dtype vernier.Dtype
---@return any
local function as_input(input, value, drawn, dtype)
  if value == nil then arguments.raise("type", "given sets %s to nil", input.name) end
  local x = vn.is_tensor(value) and value or vn.tensor(value, math.type(value) == "float" and "float64" or nil)
  local wanted = arguments.brackets(#input.sides > 0 and drawn.shape or {})
  if arguments.brackets(x.shape) ~= wanted then
    arguments.raise("shape", "given makes %s of shape %s, and it must be %s", input.name, arguments.brackets(x.shape),
      wanted)
  end
  x = x.dtype == dtype and x or x:astype(dtype)
  if #input.sides > 0 then return x end
  return x:item()
end

---Runs the user's `given` on a case's inputs.
---@param contract vernier.Contract
---@param case vernier.KernelCase
---@return boolean is_possible false when it refuses an empty case
function names.rework(contract, case)
  local named = names.of(contract, case.inputs, case.sizes)
  local before = copy(named)
  local ok, problem = core.try(contract.given, named)
  if not ok and case.is_empty and core.error_kind(problem) then return false end
  if not ok then error(problem, 0) end
  if problem ~= nil then arguments.raise("type", "given must assign to the inputs, as in x = sort(x), not return") end
  for name, value in pairs(named) do
    if before[name] == nil or case.sizes[name] and value ~= before[name] then
      arguments.raise("value", "given assigns to %s, which is not an input that it can change; make it local", name)
    end
  end
  for i, input in ipairs(contract.signature.inputs) do
    local value = rawget(named, (input.owner or input).name)
    for _, field in ipairs(input.path or {}) do
      value = value and value[field]
    end
    case.inputs[i] = as_input(input, value, case.inputs[i], contract.dtype(input))
  end
  return true
end

return names
