-- The values of a floating dtype, numbered in order. +0 has the ordinal 0 and -0 has -1; NaNs lie past the infinities.
local dtypes = require "vernier.dtypes"
local vn = require "vernier"

---@class vernier.AccuracyFormat
---@field dtype vernier.Dtype
---@field size integer bytes
---@field precision integer
---@field max_exponent integer
---@field least_exponent integer that of the smallest subnormal
---@field max number
---@field tiny number the smallest normal value
---@field last integer the highest ordinal
---@field infinity integer the ordinal of +inf
---@field signed vernier.Dtype the integers of its size
local Format = {}
Format.__index = Format

---Ordinals from `low` to `high`, both included.
---@alias vernier.AccuracySpan {low: integer, high: integer}

---@param dtype vernier.Dtype
---@return vernier.AccuracyFormat
function Format.of(dtype)
  local info, facts = dtypes.by_name[dtype], dtypes.finfo(dtype)
  return setmetatable({
    dtype = dtype, size = info.size, precision = info.precision, max_exponent = info.max_exponent,
    least_exponent = 3 - info.max_exponent - info.precision, max = facts.max, tiny = facts.tiny,
    last = -1 >> (65 - facts.bits), infinity = (2 * info.max_exponent - 1) << (info.precision - 1),
    signed = "int" .. facts.bits,
  }, Format)
end

---Turns bit patterns into ordinals, and back.
---@param x vernier.Tensor int64
---@return vernier.Tensor
function Format:reorder(x)
  return x ~ (x >> 63 & self.last)
end

---@param values vernier.Tensor|number[]|number rounded to the dtype
---@return vernier.Tensor int64
function Format:ordinals(values)
  return self:reorder(vn.tensor(values, "float64"):astype(self.dtype):bitcast(self.signed):astype "int64")
end

---@param ordinals vernier.Tensor int64
---@return vernier.Tensor
function Format:values(ordinals)
  return self:reorder(ordinals):astype(self.signed):bitcast(self.dtype)
end

---@param value number
---@return integer
function Format:ordinal(value)
  return self:ordinals(value):item() --[[@as integer]]
end

---@param ordinal integer
---@return number
function Format:value(ordinal)
  return self:values(vn.tensor(ordinal)):item() --[[@as number]]
end

---The values that lie in a range, where 0 stands for both zeros. No range is every bit pattern.
---@param range? number[]
---@return vernier.AccuracySpan? span none if there are no such values
function Format:span(range)
  if not range then return { low = ~self.last, high = self.last } end
  local low, high = self:ordinal(range[1]), self:ordinal(range[2])
  if self:value(low) < range[1] then low = low == -1 and 1 or low + 1 end
  if self:value(high) > range[2] then high = high == 0 and -2 or high - 1 end
  if low == 0 then low = -1 end
  if high == -1 then high = 0 end
  return low <= high and { low = low, high = high } or nil
end

---@param span vernier.AccuracySpan
---@return number low
---@return number high
function Format:finite_ends(span)
  local function finite(ordinal) return self:value(math.max(-self.infinity, math.min(ordinal, self.infinity - 1))) end
  return finite(span.low), finite(span.high)
end

---@param span vernier.AccuracySpan
---@return number
function Format.count(span)
  local count = span.high - span.low + 1
  return count > 0 and count or span.high + 1.0 - span.low
end

return Format
