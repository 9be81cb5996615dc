-- Questions about float64 tensors of parts.
local core = require "vernier.core"

local vn = core.public
local parts = {}

---@param size integer
---@param position integer
---@return vernier.Tensor
function parts.one_hot(size, position)
  local x = vn.zeros { size }
  x[position] = 1
  return x
end

---A copy that is zero outside positions `first` to `last`.
---@param x vernier.Tensor
---@param first integer
---@param last integer
---@return vernier.Tensor
function parts.only(x, first, last)
  local kept = vn.zeros_like(x)
  kept:slice(1, first, last):assign(x:slice(1, first, last))
  return kept
end

---@param x vernier.Tensor
---@return vernier.Tensor
function parts.finite(x)
  return vn.where(x:isfinite(), x, 0)
end

---@param x vernier.Tensor
---@param y vernier.Tensor
---@return number
function parts.dot(x, y)
  return (x * y):sum():item()
end

---The Euclidean norm, without overflow or underflow.
---@param x vernier.Tensor
---@return number
function parts.norm(x)
  local largest = x:abs():max():item()
  return largest > 0 and largest * math.sqrt((x / largest):square():sum():item()) or largest
end

---The geometric mean of the finite magnitudes other than zero, which a few huge ones cannot sway. 0 if there is none.
---@param x vernier.Tensor
---@return number
function parts.typical(x)
  local logarithms = x:abs():log()
  local counted = logarithms:isfinite()
  local count = counted:sum():item()
  return count > 0 and math.exp(vn.where(counted, logarithms, 0):sum():item() / count) or 0
end

---The row-major position of the first true element.
---@param mask vernier.Tensor
---@return integer?
function parts.first(mask)
  return (mask:tobytes():find("\1", 1, true))
end

---Magnitudes from 0.6 to 1 with random signs. Unequal magnitudes keep two errors from cancelling.
---@param rng vernier.Random
---@param size integer
---@return vernier.Tensor
function parts.signed(rng, size)
  local x = rng:uniform({ size }, { low = -0.4, high = 0.4 })
  return x + vn.where(x:lt(0), -0.6, 0.6)
end

return parts
