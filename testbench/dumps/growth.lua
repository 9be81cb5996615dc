-- How the error grows through the tensors of a model's dump, and where it jumps.
local dtypes = require "vernier.dtypes"

local growth = {}

-- Rounding makes the error creep from layer to layer. A fault multiplies it by more than this.
local JUMP = 10

-- The least error that the rounding of one layer is taken to make, in units of the dtype's epsilon. Narrow types are
-- summed in a wider one, so they round about once; float32 and float64 round at each term of a sum.
local NOISE = { float32 = 16, complex64 = 16, float64 = 16, complex128 = 16 }

---@class vernier.Jump
---@field tensor vernier.TensorOutcome
---@field before number the largest error of the tensors before it

---@param name string
---@return string key by which layer 2 sorts before layer 10
local function natural_key(name)
  return (name:gsub("%d+", function(digits) return ("0"):rep(20 - #digits) .. digits end))
end

---The tensors that have a relative error, in the order in which the model made them. That is the file's order,
---unless the file was sorted by name within each dtype, as safetensors are: then numbers in names are put in order.
---@param tensors vernier.TensorOutcome[]
---@return vernier.TensorOutcome[]
function growth.layers(tensors)
  local layers, keys, last_name, is_sorted = {}, {}, {}, true
  for _, tensor in ipairs(tensors) do
    local dtype = tensor.details.expected.dtype
    is_sorted = is_sorted and (last_name[dtype] or "") <= tensor.name
    last_name[dtype], keys[tensor] = tensor.name, natural_key(tensor.name) .. "\0" .. tensor.name
    if tensor.relative_l2 then layers[#layers + 1] = tensor end
  end
  if is_sorted then table.sort(layers, function(a, b) return keys[a] < keys[b] end) end
  return layers
end

---@param dtype vernier.Dtype
---@return number
local function noise_of(dtype)
  return dtypes.is_floating(dtype) and (NOISE[dtype] or 1) * dtypes.finfo(dtype).eps or 0
end

---The layers whose error is JUMP times that of every layer before them, and of rounding.
---@param layers vernier.TensorOutcome[]
---@return vernier.Jump[]
function growth.jumps(layers)
  local jumps, before = {}, 0
  for _, tensor in ipairs(#layers > 1 and layers or {}) do
    local noise = math.max(noise_of(tensor.details.expected.dtype), noise_of(tensor.details.actual.dtype))
    if tensor.relative_l2 > JUMP * math.max(before, noise) then
      jumps[#jumps + 1] = { tensor = tensor, before = before }
    end
    before = math.max(before, tensor.relative_l2)
  end
  return jumps
end

return growth
