-- Whole Jacobians, from the tape and from central differences.
local arguments = require "vernier.arguments"
local autograd = require "vernier.autograd"
local core = require "vernier.core"
local dtypes = require "vernier.dtypes"

local vn = core.public
local jacobian = {}

---The elements as a new real vector, in which a complex one takes two adjacent entries.
---@param x vernier.Tensor
---@return vernier.Tensor
local function to_parts(x)
  return vn.stop_gradient(x):reshape { x.size }:bitcast(dtypes.info(x.dtype).part)
end

---@param parts vernier.Tensor
---@param like vernier.Tensor
---@return vernier.Tensor
local function from_parts(parts, like)
  return parts:bitcast(like.dtype):reshape(like.shape)
end

---@param f function
---@param inputs any[]
---@return (vernier.Tensor|false)[]
local function theoretical(f, inputs)
  local trace <close>, output = autograd.trace(f, table.unpack(inputs))
  if core.is_placeholder(output) then arguments.raise("value", "a placeholder has no data") end
  local basis = vn.zeros_like(to_parts(output))
  local result = {}
  for i, input in ipairs(inputs) do
    local parts = trace.watched[i] and to_parts(input)
    result[i] = parts and vn.zeros({ basis.size, parts.size }, parts.dtype, parts.device)
  end
  for row = 1, basis.size do
    basis[row] = 1
    for i, gradient in ipairs(autograd.pull(trace, output, from_parts(basis, output))) do
      if gradient then result[i][row] = to_parts(gradient) end
    end
    basis[row] = 0
  end
  return result
end

---The Jacobian for one input, in the dtype and on the device of `like`.
---@param f function
---@param inputs any[]
---@param position integer
---@param delta number
---@param like vernier.Tensor
---@return vernier.Tensor
local function numerical(f, inputs, position, delta, like)
  local x = inputs[position]
  local parts = to_parts(x)
  local moved = table.move(inputs, 1, #inputs, 1, {})
  local function evaluate(column, value)
    parts[column] = value
    moved[position] = from_parts(parts, x)
    local output = to_parts(autograd.as_result(f(table.unpack(moved))))
    if output.size ~= like.shape[1] then
      arguments.raise("shape", "the size of the result of f changes with the value of input %d", position)
    end
    return output:astype "float64", parts:item(column)
  end
  local columns = vn.zeros({ like.shape[2], like.shape[1] }, like.dtype, like.device)
  for column = 1, parts.size do
    local centre = parts:item(column)
    local above, high = evaluate(column, centre + delta)
    local below, low = evaluate(column, centre - delta)
    parts[column] = centre
    if high == low or high ~= high then
      arguments.raise("value", "a delta of %g does not move the value %s of input %d in %s; give a larger "
        .. "delta or a wider dtype", delta, core.format(centre, parts.dtype), position, x.dtype)
    end
    columns[column] = ((above - below) / (high - low)):to(like.device)
  end
  return columns:transpose()
end

---@param x vernier.Tensor
---@param dtype vernier.Dtype
---@return vernier.Tensor
local function widen(x, dtype)
  return x:astype(vn.result_type(x.dtype, dtypes.info(dtype).part))
end

---Two lists with one real Jacobian for each input, or false for one that is not floating.
---Rows are outputs and columns inputs. Both have the dtype of the input's parts.
---@param f function
---@param inputs any[]
---@param options? {delta?: number, dtype?: vernier.Dtype} the step, and a wider type to take it in
---@return (vernier.Tensor|false)[] theoretical
---@return (vernier.Tensor|false)[] numerical
function jacobian.compute_gradient(f, inputs, options)
  arguments.check_list(inputs, "inputs")
  options = arguments.options(options, { delta = "number", dtype = "string" })
  local delta, dtype = options.delta or (1 / 1024), options.dtype
  if delta <= 0 or delta ~= delta or delta == math.huge then
    arguments.raise("value", "delta must be positive and finite, not %s", delta)
  elseif dtype and not dtypes.is_floating(dtypes.info(dtype).name) then
    arguments.raise("type", "differences are taken in a floating dtype, not %s", dtype)
  end
  local given, wide = {}, {}
  for i, input in ipairs(inputs) do
    local value, floating = autograd.as_argument(input)
    given[i], wide[i] = value, floating and dtype and widen(value, dtype) or value
  end
  local from_tape, from_differences = theoretical(f, given), {}
  for i, like in ipairs(from_tape) do
    from_differences[i] = like and numerical(f, wide, i, delta, like)
  end
  return from_tape, from_differences
end

return jacobian
