-- Runs the reference on a case, and matches what it returns to the kernel's outputs.
local arguments = require "vernier.arguments"
local core = require "vernier.core"
local dtypes = require "vernier.dtypes"
local message = require "vernier.check.message"
local reference = require "vernier.reference"
local sides = require "vernier.kernel.sides"
local tablex = require "pl.tablex"

local vn = core.public

---@class vernier.Expectation
---@field value vernier.Tensor as the kernel should write it
---@field bound vernier.Tensor
---@field is_spoilt? vernier.Tensor where the bound is infinite, and yet no sound result is wholly finite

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
  local name = output.name == "return" and "the return value" or sides.declaration(output)
  if not vn.is_tensor(x) then return ("%s for %s, which needs a tensor"):format(core.describe(x), name) end
  if RANKS[dtypes.by_name[x.dtype].kind] > RANKS[dtypes.by_name[output.dtype].kind] then
    return ("%s for %s, which is %s; convert it with astype"):format(x.dtype, name, output.dtype)
  end
  local shape, count = sides.shape(output, sizes)
  ---@cast shape integer[]
  if without_ones(shape) == without_ones(x.shape) or #shape == 1 and x.size == count then return nil end
  return ("shape %s for %s, which is %s"):format(arguments.brackets(x.shape), name, arguments.brackets(shape))
end

---Runs inside the reference's scope, so that the cast to an output's dtype has its bound too.
---@param outputs vernier.KernelArgument[]
---@param sizes vernier.Sizes
---@param ... any what the user's function returned
---@return vernier.Tensor[] results
---@return string? problem
local function conform(outputs, sizes, ...)
  local first = ...
  local is_list = select("#", ...) == 1 and type(first) == "table" and not getmetatable(first)
  local results = is_list and first or { ... }
  if #results ~= #outputs and select("#", ...) == #outputs and not is_list then
    return {}, "nil for an output, as x[#x + 1] is. An index that take refuses discards the case instead"
  end
  if #results ~= #outputs then
    local names = tablex.imap(function(output) return output.name end, outputs)
    return {}, ("%d values, but the kernel has %d (%s)"):format(#results, #outputs, table.concat(names, ", "))
  end
  local fitted = {}
  for i, output in ipairs(outputs) do
    local x = type(results[i]) == "number" and vn.tensor(results[i]) or results[i]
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
    problem = ("%s, at %s. If those sizes never go together, end the reference with a reshape to discard them")
      :format(problem, message.sizes(signature, sizes))
  end
  arguments.raise(is_shape and "shape" or "type", "the reference gives %s", problem)
end

---A bound cannot say that one part or the other must hold a NaN, but the reference's isfinite knows it.
---@param wide vernier.Tensor a result before its rounding
---@param expected vernier.Expectation
---@return vernier.Tensor?
local function find_spoilt(wide, expected)
  if not dtypes.is_floating(wide.dtype) then return nil end
  local is_open_nan = expected.bound:isinf() & expected.value:isnan()
  if not vn.any(is_open_nan) then return nil end
  local _, doubt = reference.reference(vn.isfinite, wide)
  return is_open_nan & doubt:eq(0):reshape(expected.value.shape)
end

---@param terms vernier.Contract
---@param inputs any[]
---@param sizes vernier.Sizes
---@return vernier.Expectation[]? expectations one for each output; nil when the reference refuses the case
---@return string? refusal
return function(terms, inputs, sizes)
  local outputs, given, problem = terms.signature.outputs, table.move(inputs, 1, #inputs, 1, {}), nil
  local is_op = type(terms.reference) == "function" and debug.getinfo(terms.reference, "S").what == "C"
  if not is_op then given[#given + 1] = tablex.copy(sizes) end -- an op would take them for its options
  local results
  local ok, values, bounds = core.try(reference.run, { ulps = terms.ulps }, function(...)
    results, problem = conform(outputs, sizes, terms.reference(...))
    return results
  end, table.unpack(given))
  if problem then refuse_misfit(problem, terms.signature, sizes) end
  if not ok then
    local kind = type(values) == "string" and values:match ": (%a+) error: "
    if kind == "shape" or kind == "value" then return nil, values end
    error(values, 0)
  end
  local expectations = {}
  for i, output in ipairs(outputs) do
    local shape = sides.shape(output, sizes) --[=[@as integer[]]=]
    expectations[i] = { value = values[i]:reshape(shape), bound = bounds[i]:reshape(shape) }
    expectations[i].is_spoilt = find_spoilt(results[i], expectations[i])
  end
  return expectations
end
