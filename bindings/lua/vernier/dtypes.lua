-- Facts about dtypes.
local arguments = require "vernier.arguments"
local core = require "vernier.core"

local dtypes = {}

---@class vernier.DtypeInfo
---@field name vernier.Dtype
---@field kind "bool"|"signed"|"unsigned"|"real"|"complex"
---@field part vernier.Dtype the real type of a complex one; otherwise itself
---@field size integer bytes
---@field precision integer significant bits of one part
---@field max_exponent integer every finite part is below 2 to this power

---@type table<string, vernier.DtypeInfo>
dtypes.by_name = {}
for _, info in ipairs(core.dtypes) do
  dtypes.by_name[info.name] = info
end

---@param dtype vernier.Dtype|vernier.Tensor
---@return vernier.DtypeInfo
function dtypes.info(dtype)
  if type(dtype) ~= "string" and not core.public.is_tensor(dtype) then
    arguments.refuse(dtype, "dtype", "a string")
  end
  return dtypes.by_name[dtype] or dtypes.by_name[core.public.result_type(dtype)]
end

---Whether it is real or complex.
---@param dtype vernier.Dtype
---@return boolean
function dtypes.is_floating(dtype)
  return dtypes.by_name[dtype].max_exponent > 0
end

---@class vernier.FloatInfo
---@field eps number the gap above 1
---@field tiny number the smallest normal value
---@field min number
---@field max number
---@field resolution number the power of ten that its digits always resolve
---@field bits integer

---The limits of a floating dtype, or of the parts of a complex one.
---@param dtype vernier.Dtype|vernier.Tensor
---@return vernier.FloatInfo
function dtypes.finfo(dtype)
  local info = dtypes.by_name[dtypes.info(dtype).part]
  if info.kind ~= "real" then arguments.raise("type", "%s is not a floating dtype", info.name) end
  local eps = 2.0 ^ (1 - info.precision)
  local max = (2 - eps) * 2.0 ^ (info.max_exponent - 1)
  local digits = math.floor(-math.log(eps, 10))
  return {
    eps = eps,
    tiny = 2.0 ^ (2 - info.max_exponent),
    min = -max,
    max = max,
    resolution = core.public.tensor(1 / 10 ^ digits, info.name):item(),
    bits = 8 * info.size,
  }
end

---The limits of an integer dtype. The largest uint64 reads as -1, Lua's wrapped form of it.
---@param dtype vernier.Dtype|vernier.Tensor
---@return {min: integer, max: integer, bits: integer}
function dtypes.iinfo(dtype)
  local info = dtypes.info(dtype)
  if info.kind ~= "signed" and info.kind ~= "unsigned" then
    arguments.raise("type", "%s is not an integer dtype", info.name)
  end
  local max = -1 >> (64 - info.precision)
  return { min = info.kind == "signed" and ~max or 0, max = max, bits = 8 * info.size }
end

return dtypes
