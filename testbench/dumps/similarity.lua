-- How alike two tensors are as vectors: relative L2 error and cosine, in float64 and in little memory.
local dtypes = require "vernier.dtypes"
local vn = require("vernier.core").public

local PIECE = 1 << 15 -- elements; a few float64 copies of a piece stay in cache
local LEAST_SAFE, MOST_SAFE = 1e-150, 1e150 -- sums of squares between these lose nothing to the range of float64

---Visits the same parts of both tensors, as float64. A complex element is a pair of real ones.
---@param expected vernier.Tensor
---@param actual vernier.Tensor
---@param visit fun(expected: vernier.Tensor, actual: vernier.Tensor)
local function each_piece(expected, actual, visit)
  if expected.size > PIECE then
    local side = expected.shape[1]
    local step = math.max(1, PIECE * side // expected.size)
    for first = 1, side, step do
      local last = math.min(first + step - 1, side)
      -- A view that waited for the collector would keep the whole tensor in memory.
      local expected_part <close> = step == 1 and expected[first] or expected:slice(1, first, last)
      local actual_part <close> = step == 1 and actual[first] or actual:slice(1, first, last)
      each_piece(expected_part, actual_part, visit)
    end
  elseif dtypes.by_name[expected.dtype].kind == "complex" or dtypes.by_name[actual.dtype].kind == "complex" then
    expected, actual = expected:astype "complex128", actual:astype "complex128"
    visit(expected:real(), actual:real())
    visit(expected:imag(), actual:imag())
  else
    visit(expected:astype "float64", actual:astype "float64")
  end
end

---@param x vernier.Tensor
---@param y vernier.Tensor
---@return number
local function dot(x, y)
  local products <close> = x * y
  return products:sum():item() --[[@as number]]
end

---@alias vernier.Squares {expected: number, actual: number, product: number, error: number}

---@param expected vernier.Tensor
---@param actual vernier.Tensor
---@param prepare fun(expected: vernier.Tensor, actual: vernier.Tensor): vernier.Tensor, vernier.Tensor, vernier.Tensor
---@return vernier.Squares
local function sum_squares(expected, actual, prepare)
  local sums = { expected = 0.0, actual = 0.0, product = 0.0, error = 0.0 }
  each_piece(expected, actual, function(...)
    local e, a, difference = prepare(...)
    sums.expected, sums.actual = sums.expected + dot(e, e), sums.actual + dot(a, a)
    sums.product, sums.error = sums.product + dot(e, a), sums.error + dot(difference, difference)
    for _, piece in ipairs { e, a, difference } do
      piece:free() -- the collector would let tens of MB gather first
    end
  end)
  return sums
end

---@param x vernier.Tensor
---@return vernier.Tensor
local function finite_part(x) return vn.where(x:isfinite(), x, 0) end

---For NaN, infinities, and values whose squares leave the range. Those that are not finite count as zeros if both
---sides have them alike, as in a mask. Each side is scaled by its largest value, and the error by the expected side's.
---@param expected vernier.Tensor
---@param actual vernier.Tensor
---@return vernier.Squares? sums nil if an element that is not finite differs
local function sum_scaled_squares(expected, actual)
  local expected_scale, actual_scale, differs = 0.0, 0.0, false
  each_piece(expected, actual, function(e, a)
    differs = differs or not vn.all(e:isfinite() & a:isfinite() | e:eq(a) | e:isnan() & a:isnan())
    expected_scale = math.max(expected_scale, finite_part(e):abs():max():item())
    actual_scale = math.max(actual_scale, finite_part(a):abs():max():item())
  end)
  if differs then return nil end
  actual_scale = actual_scale > 0 and actual_scale or 1.0
  expected_scale = expected_scale > 0 and expected_scale or actual_scale
  return sum_squares(expected, actual, function(e, a)
    e, a = finite_part(e) / expected_scale, finite_part(a)
    return e, a / actual_scale, a / expected_scale - e
  end)
end

---Zeros are like zeros (0 and 1), and unlike anything else (a cosine of 0). Where a NaN or an infinity is not
---matched, the error is infinite and the cosine is NaN.
---@param expected vernier.Tensor
---@param actual vernier.Tensor of the same shape
---@return number relative_l2 the norm of the difference over the norm of `expected`
---@return number cosine
return function(expected, actual)
  if expected.size == 0 then return 0.0, 1.0 end
  ---@type vernier.Squares?
  local sums = sum_squares(expected, actual, function(e, a) return e, a, a - e end)
  local function is_safe(sum) return sum > LEAST_SAFE and sum < MOST_SAFE end
  if sums and not (is_safe(sums.expected) and is_safe(sums.actual)) then sums = sum_scaled_squares(expected, actual) end
  if not sums then return math.huge, math.abs(0 / 0) end
  if sums.error == 0 then return 0.0, 1.0 end
  local norms = math.sqrt(sums.expected * sums.actual)
  return math.sqrt(sums.error / sums.expected), norms > 0 and math.max(-1.0, math.min(1.0, sums.product / norms)) or 0.0
end
