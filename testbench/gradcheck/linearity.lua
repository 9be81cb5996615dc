-- The other checks use upstreams of about size 1, which a clipped backward pass gets right. This one scales an upstream
-- by a large power of two, which scales the result of a sound backward pass exactly, short of overflow.
local dtypes = require "vernier.dtypes"
local parts = require "vernier.gradcheck.parts"

local vn = require("vernier.core").public

local FACTOR, HALF_FACTOR = 2 ^ 20, 2 ^ 8 -- the second is for an output that cannot hold the first
local ALLOWED_SHARE = 0.25 -- of the largest derivative: far beyond any rounding or underflow

---@param check vernier.gradcheck.Check
---@return vernier.gradcheck.Finding?
return function(check)
  local subject, upstreams = check.wide, { check:dense_upstreams()[1] }
  local factor = dtypes.finfo(check.own.output.dtype).max > FACTOR and FACTOR or HALF_FACTOR
  local plain, scaled = subject:gradients(upstreams), subject:gradients(upstreams, nil, factor)
  for _, argument in ipairs(subject.floating) do
    local expected, actual = plain[argument][1], scaled[argument][1]
    local largest = expected.size > 0 and parts.finite(expected):abs():max():item() or 0
    local allowed = math.max(ALLOWED_SHARE, check.limits[argument].rtol) * largest + check.limits[argument].atol
    local column = largest > 0 and parts.first(vn.abs(parts.finite(actual - expected)):gt(allowed))
    if column then
      return {
        verdict = "fail", cause = "upstream", argument = argument, column = column, error = 0, allowed = allowed,
        analytic = actual:item(column), numerical = expected:item(column),
        detail = ("with the upstream times %g, and the result divided by that"):format(factor),
      }
    end
  end
end
