-- The signature of a function of scalars, when a worker calls it for each element of arrays.
local arguments = require "vernier.arguments"
local sides = require "vernier.kernel.sides"
local tablex = require "pl.tablex"

local COUNT, MOST_PARAMETERS = "count_", 62

---The results are an output array that is still named "return", and a last size, `count_`, is the length of them all.
---@param signature vernier.Signature
---@param names string[] the parameters that become arrays
---@return vernier.Signature
return function(signature, names)
  if not signature.result or #signature.arrays > 0 or #names == 0 or #signature.arguments > MOST_PARAMETERS then
    arguments.raise("type", "%s is not a function of scalars that returns one", signature.name)
  end
  local function as_array(scalar, role)
    return tablex.update(tablex.copy(scalar), { role = role, sides = { sides.of_size(COUNT) } })
  end
  local results = as_array(signature.result, "output")
  local count = {
    name = COUNT, dtype = "int64", spelling = "int64_t", role = "size", sides = {}, element_size = 8, alignment = 8,
    overread = 0, is_index = false,
  }
  local looped = tablex.update(tablex.copy(signature), {
    arguments = {}, inputs = {}, arrays = {}, sizes = { count }, outputs = { results }, mapped = 0,
  })
  for i, parameter in ipairs(signature.arguments) do
    local argument = tablex.find(names, parameter.name) and as_array(parameter, "input") or parameter
    looped.arguments[i], looped.inputs[i] = argument, argument
    if argument ~= parameter then
      looped.arrays[#looped.arrays + 1], looped.mapped = argument, looped.mapped | 1 << i - 1
    end
  end
  if #looped.arrays ~= #names then arguments.raise("value", "%s lacks one of those parameters", signature.name) end
  table.move({ results, count }, 1, 2, #looped.arguments + 1, looped.arguments)
  looped.arrays[#looped.arrays + 1], looped.result = results, nil
  return looped
end
