-- Facts about dtypes, from the core's table.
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
---@field min_exponent integer the smallest normal part is 2 to this power
---@field largest number the largest finite part of a floating dtype
---@field bits integer that one part uses
---@field arithmetic vernier.Dtype float32 for a narrower float; otherwise itself
---@field has_zero boolean a float without it has no negative values either
---@field has_negative_zero boolean
---@field has_nan boolean
---@field has_infinity boolean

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
---@field smallest_normal number the same
---@field min number
---@field max number
---@field resolution number the power of ten that its digits always resolve
---@field bits integer
---@field dtype vernier.Dtype

---The limits of a floating dtype, or of the parts of a complex one.
---@param dtype vernier.Dtype|vernier.Tensor
---@return vernier.FloatInfo
function dtypes.finfo(dtype)
  local info = dtypes.by_name[dtypes.info(dtype).part]
  if info.kind ~= "real" then arguments.raise("type", "%s is not a floating dtype", info.name) end
  local eps = 2.0 ^ (1 - info.precision)
  local tiny = 2.0 ^ info.min_exponent
  local digits = math.floor(-math.log(eps, 10))
  return {
    eps = eps,
    tiny = tiny,
    smallest_normal = tiny,
    min = info.has_zero and -info.largest or tiny,
    max = info.largest,
    resolution = core.public.tensor(1 / 10 ^ digits, info.name):item(),
    bits = info.bits,
    dtype = info.name,
  }
end

---The limits of an integer dtype. The largest uint64 reads as -1, Lua's wrapped form of it.
---@param dtype vernier.Dtype|vernier.Tensor
---@return {min: integer, max: integer, bits: integer, dtype: vernier.Dtype}
function dtypes.iinfo(dtype)
  local info = dtypes.info(dtype)
  if info.kind ~= "signed" and info.kind ~= "unsigned" then
    arguments.raise("type", "%s is not an integer dtype", info.name)
  end
  local max = -1 >> (64 - info.precision)
  return { min = info.kind == "signed" and ~max or 0, max = max, bits = info.bits, dtype = info.name }
end

return dtypes
