-- Runs the reference on a case, and matches what it returns to the kernel's outputs.
local arguments = require "vernier.arguments"
local copy = require "vernier.cases.copy"
local core = require "vernier.core"
local dtypes = require "vernier.dtypes"
local message = require "vernier.check.message"
local names = require "vernier.check.names"
local reference = require "vernier.reference"
local script = require "vernier.check.script"
local sides = require "vernier.kernel.sides"
local structs = require "vernier.kernel.structs"
local tablex = require "pl.tablex"

local vn = core.public

---What one output should be.
---@class vernier.Expectation
---@field value vernier.Tensor as the kernel should write it
---@field bound vernier.Tensor
---@field terms fun(): vernier.Tensor the size of the terms behind each element
---@field strays? fun(actual: vernier.Tensor): vernier.Tensor? elements inside the bound that no sound result has

local RANKS = { bool = 1, signed = 1, unsigned = 1, real = 2, complex = 3 }

---@param shape integer[]
---@return string
local function without_ones(shape)
  return table.concat(tablex.filter(shape, function(side) return side ~= 1 end), " ")
end

---Sides of 1 may differ, and a flat output takes any shape of its size.
---@param output vernier.KernelArgument
---@param x any
---@param sizes vernier.Sizes
---@return string? problem
local function find_misfit(output, x, sizes)
  local function name() return output.name == "return" and "the return value" or sides.declaration(output) end
  if not vn.is_tensor(x) then return ("%s for %s, which needs a tensor"):format(core.describe(x), name()) end
  if RANKS[dtypes.by_name[x.dtype].kind] > RANKS[dtypes.by_name[output.dtype].kind] then
    return ("%s for %s, which is %s; convert it with astype"):format(x.dtype, name(), output.dtype)
  end
  local shape, count = sides.shape(output, sizes)
  ---@cast shape integer[]
  if #shape == 1 and x.size == count or without_ones(shape) == without_ones(x.shape) then return nil end
  return ("shape %s for %s, which is %s"):format(arguments.brackets(x.shape), name(), arguments.brackets(shape))
end

---Runs inside the reference's scope, so that the cast to an output's dtype has its bound too.
---@param outputs vernier.KernelArgument[]
---@param sizes vernier.Sizes
---@param ... any what the user's function returned
---@return vernier.Tensor[] results
---@return string? problem
local function conform(outputs, sizes, ...)
  local first = ...
  local is_list = select("#", ...) == 1 and type(first) == "table" and not getmetatable(first) and first[1] ~= nil
  local results = structs.flatten(outputs, is_list and first or table.pack(...))
  if results.n ~= #outputs then
    local wanted = tablex.imap(function(output) return output.name end, outputs)
    return {}, ("%d values, but the kernel has %d (%s)"):format(results.n, #outputs, table.concat(wanted, ", "))
  end
  local fitted = {}
  for i, output in ipairs(outputs) do
    local x = results[i]
    if x == nil then
      return {}, "nil for an output, as x[#x + 1] is. An index that take refuses discards the case instead"
    end
    local is_complex = (getmetatable(x) or {}).__name == "vernier.Complex"
    if type(x) == "number" or type(x) == "boolean" or is_complex then x = vn.tensor(x) end
    local problem = find_misfit(output, x, sizes)
    if problem then return {}, problem end
    if output.is_index then x = x:astype "int64" - 1 end
    fitted[i] = x.dtype == output.dtype and x or x:astype(output.dtype)
  end
  return fitted
end

---@param problem string
---@param signature vernier.Signature
---@param sizes vernier.Sizes
local function refuse_misfit(problem, signature, sizes)
  local is_shape = problem:find "^shape"
  if is_shape and #signature.sizes > 1 then
    problem = ("%s, at %s. If those sizes never go together, say so with where"):format(
      problem, message.sizes(signature, sizes))
  end
  arguments.raise(is_shape and "shape" or "type", "the reference gives %s", problem)
end

---@param contract vernier.Contract
---@param inputs any[]
---@param sizes vernier.Sizes
---@return any ...
local function call_reference(contract, inputs, sizes)
  local f = contract.reference --[[@as function]]
  if contract.is_reference_text then return f(names.of(contract, inputs, sizes)) end
  local given, keys = structs.group(contract.signature.inputs, inputs)
  local is_op = type(f) == "function" and debug.getinfo(f, "S").what == "C"
  if is_op then return f(table.unpack(given, 1, #keys)) end -- it would take the sizes for its options
  given[#keys + 1] = copy(sizes)
  return f(table.unpack(given, 1, #keys + 1))
end

---@param value vernier.Tensor
---@param bound vernier.Tensor
---@param details table
---@param shape integer[]
---@return vernier.Expectation
local function expectation(value, bound, details, shape)
  return {
    value = value:reshape(shape), bound = bound:reshape(shape),
    terms = function() return details:terms():reshape(shape) end,
    strays = function(actual)
      local strays = details:strays(actual)
      return strays and strays:reshape(shape)
    end,
  }
end

---@param contract vernier.Contract
---@param inputs any[]
---@param sizes vernier.Sizes
---@param excuse? string a kind of deviation, whose effects the bounds are to admit
---@return vernier.Expectation[]? expectations one for each output; nil when the reference refuses the case
---@return string? refusal
return function(contract, inputs, sizes, excuse)
  local outputs, problem = contract.signature.outputs, nil
  local options = { ulps = contract.ulps, arithmetic = contract.arithmetic, bound = contract.bound, excuse = excuse }
  local ok, values, bounds, details = core.try(reference.run, options, function(...)
    local wide = { ... }
    for i, input in ipairs(contract.signature.inputs) do
      if #input.sides == 0 and vn.is_tensor(inputs[i]) then script.stand_ins[wide[i]] = script.stand_ins[inputs[i]] end
    end
    local results, misfit = conform(outputs, sizes, call_reference(contract, wide, sizes))
    problem = misfit
    return results
  end, table.unpack(inputs))
  if problem then refuse_misfit(problem, contract.signature, sizes) end
  if not ok then
    local kind = core.error_kind(values)
    if kind == "shape" or kind == "value" then return nil, values end
    error(values, 0)
  end
  local expectations = {}
  for i, output in ipairs(outputs) do
    expectations[i] = expectation(values[i], bounds[i], details[i], sides.shape(output, sizes) --[=[@as integer[]]=])
  end
  return expectations
end
