-- vn.describe: a tensor in a few figures.
local arguments = require "vernier.arguments"
local core = require "vernier.core"
local dtypes = require "vernier.dtypes"

local vn = core.public

---The range, mean and deviation are those of the finite elements, and nil when there is none. Complex elements
---count by their magnitude.
---@class vernier.Description
---@field dtype vernier.Dtype
---@field shape integer[]
---@field size integer
---@field min? number
---@field max? number
---@field mean? number
---@field std? number the standard deviation, with no correction
---@field nan integer
---@field inf integer infinities of either sign
---@field zeros integer
---@field subnormals integer

local FIELDS = {
  dtype = true, shape = true, size = true, min = true, max = true, mean = true, std = true,
  nan = true, inf = true, zeros = true, subnormals = true,
}

---@param mask vernier.Tensor
---@return integer
local function count(mask)
  return mask:sum():item()
end

---@param self vernier.Description
---@return string
local function as_text(self)
  local info = dtypes.by_name[self.dtype]
  local lines = { ("%s %s"):format(self.dtype, arguments.brackets(self.shape)) }
  if self.min then
    local dtype = info.kind == "complex" and "float64" or info.kind == "bool" and "uint8" or self.dtype
    lines[2] = ("%smin %s, max %s, mean %.6g, std %.6g"):format(info.kind == "complex" and "magnitudes: " or "",
      core.format(self.min, dtype), core.format(self.max, dtype), self.mean, self.std)
  end
  lines[#lines + 1] = dtypes.is_floating(self.dtype)
    and ("%d NaN, %d infinite, %d zero, %d subnormal"):format(self.nan, self.inf, self.zeros, self.subnormals)
    or ("%d zero"):format(self.zeros)
  return table.concat(lines, "\n  ")
end

local METATABLE = {
  __name = "vernier.Description",
  __tostring = core.entry("tostring", as_text),
  __index = core.entry("describe", function(_, key)
    if type(key) == "string" and not FIELDS[key] then
      arguments.raise("value", "there is no field '%s': the fields are %s", key, arguments.names(FIELDS))
    end
  end),
}

---@param x vernier.Tensor floating
---@return integer
local function count_subnormals(x)
  local tiny = dtypes.finfo(x.dtype).tiny
  local function is_subnormal(part) return part:ne(0) & part:abs():lt(tiny) end
  if dtypes.by_name[x.dtype].kind ~= "complex" then return count(is_subnormal(x:astype "float64")) end
  return count(is_subnormal(x:real()) | is_subnormal(x:imag()))
end

---@param self vernier.Description
---@param values vernier.Tensor real
local function add_statistics(self, values)
  local wide = values:astype "float64"
  local finite = wide:isfinite()
  local used = count(finite)
  if used == 0 then return end
  if dtypes.is_floating(values.dtype) then
    self.min, self.max = vn.where(finite, wide, math.huge):min():item(), vn.where(finite, wide, -math.huge):max():item()
  else
    self.min, self.max = values:min():item(), values:max():item()
  end
  wide = vn.where(finite, wide, 0)
  -- A power of two near the largest element, so that the squares neither overflow nor vanish.
  local largest = wide:abs():max():item()
  local unit = largest == 0 and 1 or 2.0 ^ math.min(math.floor(math.log(largest, 2)), 1023)
  wide = wide / unit
  local mean = wide:sum():item() / used
  self.mean, self.std = mean * unit, math.sqrt(vn.where(finite, wide - mean, 0):square():sum():item() / used) * unit
end

---@param data vernier.TensorLike
---@return vernier.Description
return function(data)
  local x = vn.is_tensor(data) and vn.stop_gradient(data) or vn.tensor(data)
  if core.is_placeholder(x) then arguments.raise("value", "a placeholder has no data") end
  local kind = dtypes.by_name[x.dtype].kind
  local self = { dtype = x.dtype, shape = x.shape, size = x.size, nan = 0, inf = 0, subnormals = 0 }
  self.zeros = x.size - count(x:astype "bool")
  if dtypes.is_floating(x.dtype) then
    local is_nan = x:isnan()
    self.nan, self.inf, self.subnormals = count(is_nan), count(x:isinf() & ~is_nan), count_subnormals(x)
  end
  add_statistics(self, kind == "complex" and x:astype "complex128":abs() or kind == "bool" and x:astype "uint8" or x)
  return setmetatable(self, METATABLE)
end
