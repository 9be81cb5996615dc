-- The elements of one output that are outside their allowance, while classify.lua takes away those that a deviation
-- explains.
local core = require "vernier.core"
local corners = require "vernier.check.corners"
local dtypes = require "vernier.dtypes"
local faults = require "vernier.kernel.faults"

local vn = core.public
local INFINITY = math.huge

---@class vernier.WrongElements
---@field name string the output's
---@field dtype vernier.Dtype whose rounding the kernel has
---@field expected vernier.Tensor
---@field actual vernier.Tensor
---@field allowance vernier.Tensor the error that was allowed, as float64
---@field wrong vernier.Tensor which elements are still unexplained
---@field get_terms fun(): vernier.Tensor
---@field widen? fun(kind: string): vernier.Tensor? the further error that a kind explains; infinity for any result
---@field is_strict? boolean an error is never merely approximate
---@field remark? string for the end of its text
---@field text? string in place of naming an element
---@field package error vernier.Tensor infinite where only one side is finite
---@field package terms? vernier.Tensor
local Mismatch = {}
Mismatch.__index = Mismatch

local EXPONENT_BITS = 0x7ff << 52
-- Up to so many ULP, the cause is likely to be another formula.
local FEW_ULPS = 4

---@param x vernier.Tensor
---@return vernier.Tensor
local function widened(x)
  return x:astype(dtypes.by_name[x.dtype].kind == "complex" and "complex128" or "float64")
end

---@param x vernier.Tensor
---@return vernier.Tensor magnitudes as float64, with 0 for what is not finite
function Mismatch.finite_size(x)
  local size = widened(x):abs()
  return vn.where(size:isfinite(), size, 0)
end

---@param size vernier.Tensor from `finite_size`
---@param dtype vernier.Dtype
---@return vernier.Tensor|number
function Mismatch.ulp(size, dtype)
  if not dtypes.is_floating(dtype) then return 1 end
  local limits = corners.limits(dtype)
  return vn.maximum((size:bitcast "int64" & EXPONENT_BITS):bitcast "float64", limits.tiny) * limits.eps
end

---@param fields table
---@return vernier.WrongElements
function Mismatch.new(fields)
  local difference = (widened(fields.actual) - widened(fields.expected)):abs()
  fields.error = vn.where(difference:isnan(), INFINITY, difference)
  fields.is_strict = fields.is_strict or not dtypes.is_floating(fields.dtype)
  return setmetatable(fields, Mismatch)
end

---@return vernier.Tensor
function Mismatch:size_of_terms()
  self.terms = self.terms or Mismatch.finite_size(self.get_terms())
  return self.terms
end

---The elements whose error is at most a share of their terms past the allowance.
---@param share number
---@param extra? vernier.Tensor is allowed as well
---@return vernier.Tensor?
function Mismatch:is_within(share, extra)
  local limit = extra and self.allowance + extra or self.allowance
  if share > 0 and not self.is_strict then
    limit = limit + share * self:size_of_terms()
  elseif not extra then
    return nil
  end
  return self.error:le(limit) & self.error:isfinite()
end

---Without a reference the steps are unknown, so a corner explains what shows in the result and its terms.
---@param kind string
---@return vernier.Tensor?
function Mismatch:widen_by_result(kind)
  if kind == "ties" or not dtypes.is_floating(self.dtype) then return nil end
  if kind == "nan" or kind == "inf" then
    return vn.where(self.expected:isfinite() & self.actual:isfinite(), 0.0, INFINITY)
  end
  local limits, size = corners.limits(self.dtype), Mismatch.finite_size(self.expected)
  local least = kind == "subnormal" and limits.tiny or limits.low
  local extra = vn.where(size:le(least), least, 0.0)
  return kind == "extreme" and vn.where(size:gt(limits.high) | self.expected:isinf(), INFINITY, extra) or extra
end

---The elements whose error a kind of deviation can explain.
---@param kind string
---@param share number of the terms, which an approximate kernel may be off by besides
---@return vernier.Tensor?
function Mismatch:is_explained_by(kind, share)
  local extra
  if self.widen then extra = self.widen(kind) else extra = self:widen_by_result(kind) end
  return extra and extra:isinf() | extra:gt(0) & self:is_within(share, extra)
end

---Takes some elements out of those that are wrong.
---@param mask? vernier.Tensor
---@return vernier.Tensor? taken nil when there are none
function Mismatch:take(mask)
  local taken = mask and self.wrong & mask
  if not (taken and vn.any(taken)) then return nil end
  self.wrong = self.wrong & ~taken
  return taken
end

---@param mask vernier.Tensor
---@return vernier.ErrorSize size of those elements' errors
---@return integer at the offset of the worst
function Mismatch:measure(mask)
  local size, errors = Mismatch.finite_size(self.expected), self.error
  local function masked(x) return vn.where(mask, vn.where(x:isnan(), 0, x), -1) end
  local shares = masked(errors / self:size_of_terms()):reshape { -1 }
  local at = shares:argmax():item()
  return {
    absolute = masked(errors):max():item(), relative = masked(errors / size):max():item(), share = shares:item(at),
    ulps = masked(errors / Mismatch.ulp(size, self.dtype)):max():item(), count = mask:sum():item(),
    cancellation = vn.where(size:gt(0), self:size_of_terms() / size, 1):max():item(),
  }, at - 1
end

---@param x vernier.Tensor
---@param at integer
---@return vernier.Scalar
local function item(x, at)
  return x:reshape { -1 }:item(at + 1)
end

---@param name string
---@param expected vernier.Tensor
---@param actual vernier.Tensor
---@param at integer
---@return string
function Mismatch.describe_element(name, expected, actual, at)
  return ("%s is %s, expected %s"):format(faults.element(name, actual.shape, at),
    core.format(item(actual, at), actual.dtype), core.format(item(expected, at), expected.dtype))
end

---@param mask vernier.Tensor
---@param at integer
---@param size vernier.ErrorSize
---@return string
function Mismatch:describe(mask, at, size)
  if self.text then return self.text end
  local text = Mismatch.describe_element(self.name, self.expected, self.actual, at)
  local allowed, off = item(self.allowance:broadcast_to(mask.shape), at), item(self.error, at)
  if allowed >= dtypes.by_name.float64.largest then
    text = text .. ": it depends on a NaN, so it cannot be finite"
  elseif allowed > 0 then
    text = ("%s +- %.3g%s"):format(text, allowed,
      off < INFINITY and (" (%.3g times the allowance)"):format(off / allowed) or "")
  end
  if size.count > 1 then text = ("%s; %d of %d elements are wrong"):format(text, size.count, mask.size) end
  if not self.is_strict and self.widen and size.ulps <= FEW_ULPS and dtypes.by_name[self.dtype].size >= 4 then
    text = text .. "\n  hint: if another formula is meant, such as x * (1 / c) for x / c, write the reference that way"
  end
  return text .. (self.remark or "")
end

return Mismatch
