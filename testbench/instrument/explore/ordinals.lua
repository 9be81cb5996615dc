-- Numbers the values of a dtype in their order, so that neighbours differ by 1 and a range can be halved.
local domain = require "vernier.cases.domain"

local ordinals = {}

local FRACTION_BITS, EXPONENT_BIAS = 52, 1023

---@param allowed vernier.Domain
---@param x number
---@return integer ordinal of the nearest finite value that is allowed
function ordinals.of(allowed, x)
  local format = allowed.format
  if not format then return domain.fit(allowed, x) --[[@as integer]] end
  x = domain.fit(allowed, math.max(-format.largest, math.min(format.largest, x)))
  local size = math.min(math.abs(x), format.largest)
  local exponent = math.max((domain.bits(size) >> FRACTION_BITS) - EXPONENT_BIAS, format.min_exponent)
  local steps = math.floor(size / 2.0 ^ (exponent + 1 - format.precision))
  local ordinal = (exponent - format.min_exponent << format.precision - 1) + steps
  return x < 0 and -ordinal or ordinal
end

---@param allowed vernier.Domain
---@param ordinal integer
---@return number value the nearest that is allowed
function ordinals.value(allowed, ordinal)
  local format = allowed.format
  if not format then return domain.fit(allowed, ordinal) end
  local binade = math.max(0, (math.abs(ordinal) >> format.precision - 1) - 1)
  local steps = math.abs(ordinal) - (binade << format.precision - 1)
  local size = math.min(steps * 2.0 ^ (format.min_exponent + binade + 1 - format.precision), format.largest)
  return domain.fit(allowed, ordinal < 0 and -size or size)
end

---@param low integer
---@param high integer
---@return integer
function ordinals.middle(low, high)
  return low // 2 + high // 2 + (low & high & 1)
end

return ordinals
