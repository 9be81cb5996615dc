-- The values that are not ordinary input: finds them in a case, and puts ordinary values in their place. A failure that
-- outlasts that is a fault.
local core = require "vernier.core"
local dtypes = require "vernier.dtypes"
local ranges = require "vernier.check.ranges"
local replay = require "vernier.cases.replay"

local vn = core.public

---Replay strings hold these numbers. Removing `SIGNALLING` makes each NaN quiet, and each removal of `FARTHEST` takes
---the root of every size, so that what is tiny or huge stays so, but less.
local corners = {
  NAMES = { "nan", "inf", "subnormal", "extreme" }, ALL = { 1, 2, 3, 4 }, SIGNALLING = 5, FARTHEST = 6,
}

---@class vernier.OrdinaryLimits
---@field tiny number the least normal value
---@field low number the least magnitude that is ordinary
---@field high number the greatest
---@field eps number

-- Just inside the square roots, a sum of two squares still overflows, and a shrinker would walk to that very edge.
-- Narrow dtypes get no such margin, since everyday values lie there.
local MARGIN, WIDE_RANGE = 4, 1e30
local LIMITS = {}

---@param dtype vernier.Dtype floating
---@return vernier.OrdinaryLimits
function corners.limits(dtype)
  if not LIMITS[dtype] then
    local info = dtypes.finfo(dtype)
    local margin = info.max > WIDE_RANGE and MARGIN or 1
    LIMITS[dtype] = {
      tiny = info.tiny, low = math.sqrt(info.tiny) * margin, high = math.sqrt(info.max) / margin, eps = info.eps,
    }
  end
  return LIMITS[dtype]
end

---No value is in two corners.
---@type (fun(size: vernier.Tensor, limits: vernier.OrdinaryLimits): vernier.Tensor)[]
local TESTS = {
  function(size) return size:isnan() end,
  function(size) return size:isinf() end,
  function(size, limits) return size:gt(0) & size:lt(limits.tiny) end,
  function(size, limits) return size:ge(limits.tiny) & size:lt(limits.low) | size:gt(limits.high) & size:isfinite() end,
}

---@param value any a tensor or a parameter
---@param dtype vernier.Dtype
---@return vernier.Tensor[] parts real ones; none unless the dtype is floating
local function parts_of(value, dtype)
  if not dtypes.is_floating(dtype) then return {} end
  local x = vn.is_tensor(value) and value or vn.tensor(value, dtype)
  return dtypes.by_name[dtype].kind == "complex" and { x:real(), x:imag() } or { x }
end

---@param contract vernier.Contract
---@param inputs any[]
---@return table<string, true> found by name
function corners.find(contract, inputs)
  local found = {}
  for i, input in ipairs(contract.signature.inputs) do
    for _, part in ipairs(parts_of(inputs[i], input.dtype)) do
      local size, limits = part:astype "float64":abs(), corners.limits(input.dtype)
      local is_ordinary = size.size == 0
        or size:max():item() <= limits.high and not vn.any(size:lt(limits.low) & size:gt(0))
      for corner, name in ipairs(is_ordinary and {} or corners.NAMES) do
        if not found[name] and vn.any(TESTS[corner](size, limits)) then found[name] = true end
      end
    end
  end
  return found
end

local SIGN_AND_FRACTION, EXPONENT_OF_A_HALF = 1 << 63 | (1 << 52) - 1, 0x3fe << 52

---A value in a corner keeps its sign and digits, and gets a magnitude from 0.5 to 1. So unequal values stay unequal,
---and what one becomes does not depend on where it stands.
---@param x vernier.Tensor real
---@param allowed vernier.Domain
---@param removed integer[]
---@return vernier.Tensor
local function remove_from_part(x, allowed, removed)
  local wide, limits = x:astype "float64", corners.limits(x.dtype)
  local size, ordinary = wide:abs(), nil
  local function allowed_near(y)
    return (allowed.whole and y:rint() or y):clip(allowed.low, allowed.high):astype(x.dtype)
  end
  for _, corner in ipairs(removed) do
    local is_in_corner = TESTS[corner] and TESTS[corner](size, limits)
    if corner == corners.SIGNALLING then
      x = vn.where(x:isnan(), replay.QUIET_NAN, x)
    elseif corner == corners.FARTHEST then
      size = size:minimum(limits.high ^ 2):sqrt()
      x = allowed_near(size:copysign(wide))
    elseif is_in_corner and vn.any(is_in_corner) then
      ordinary = ordinary
        or allowed_near((wide:bitcast "int64" & SIGN_AND_FRACTION | EXPONENT_OF_A_HALF):bitcast "float64")
      x = vn.where(is_in_corner, ordinary, x)
    end
  end
  return x
end

---Corners stay where the allowed values have no ordinary one.
---@param value any a tensor or a parameter
---@param dtype vernier.Dtype
---@param allowed vernier.Allowed
---@param removed integer[]
---@return any
function corners.remove(value, dtype, allowed, removed)
  local parts = removed[1] and parts_of(value, dtype) or {}
  if not parts[1] then return value end
  local is_tensor, cleaned = vn.is_tensor(value), {}
  for i, part in ipairs(parts) do
    local x = remove_from_part(part, allowed, removed)
    cleaned[i] = is_tensor and x or ranges.fit_value(allowed, x:item())
  end
  return cleaned[2] and vn.complex(cleaned[1], cleaned[2]) or cleaned[1]
end

return corners
