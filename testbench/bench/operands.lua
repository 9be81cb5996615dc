-- Random operands for the built-in rows. They are cut from a stock, because drawing takes longer than most ops.
local vn = require "vernier"

local operands = {}

local stock = {} ---@type table<string, vernier.Tensor>

---@param shape integer[]
---@param dtype? vernier.Dtype float32 by default
---@param seed? integer tells the operands of one row apart
---@return vernier.Tensor x normal, or over the whole range of int8
function operands.random(shape, dtype, seed)
  dtype, seed = dtype or "float32", seed or 1
  local key, count = dtype .. seed, 1
  for _, side in ipairs(shape) do
    count = count * side
  end
  if not stock[key] or stock[key].size < count then
    local rng = vn.random(seed)
    stock[key] = dtype == "int8" and rng:integers({ count }, { low = -128, high = 127, dtype = dtype })
      or rng:normal({ count }, { dtype = dtype })
  end
  return stock[key]:slice(1, 1, count):reshape(shape)
end

---@param count integer
---@param shape integer[]
---@param dtype? vernier.Dtype
---@return function inputs for a row
function operands.several(count, shape, dtype)
  return function()
    local list = {}
    for i = 1, count do
      list[i] = operands.random(shape, dtype, i)
    end
    return table.unpack(list)
  end
end

---@param shape integer[]
---@return fun(): vernier.Tensor, vernier.Tensor inputs of which most elements differ, by a few ULP
function operands.near(shape)
  return function()
    local x, y = operands.several(2, shape)()
    return x, x + x * y * 1e-7
  end
end

function operands.forget()
  stock = {}
  collectgarbage()
end

return operands
