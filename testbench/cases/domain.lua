-- The numbers that a draw may give. Whatever the shrinker proposes is brought into the domain, so a
-- shrunk case is always one that the generator could have made.
local arguments = require "vernier.arguments"
local dtypes = require "vernier.dtypes"

local domain = {}

---@class vernier.Band
---@field low integer
---@field high integer
---@field weight number

---@class vernier.Domain
---@field low number a float for a floating dtype, else an integer
---@field high number
---@field format? vernier.DtypeInfo of a floating dtype
---@field unsigned? boolean uint64, whose upper half Lua wraps
---@field nan? boolean
---@field whole? boolean
---@field bands? vernier.Band[]

---@param x number
---@return integer
function domain.bits(x)
  return (string.unpack("i8", string.pack("d", x)))
end

---@param bits integer
---@return number
function domain.of_bits(bits)
  return (string.unpack("d", string.pack("i8", bits)))
end

---The gap between the values of a format around x.
---@param x number finite
---@param format vernier.DtypeInfo
---@param whole boolean?
---@return number
local function spacing(x, format, whole)
  local exponent = math.max((domain.bits(x) >> 52 & 0x7ff) - 1023, format.min_exponent)
  return math.max(2.0 ^ (exponent + 1 - format.precision), whole and 1.0 or 0.0)
end

---The largest value of a format that is at most x.
---@param x number
---@param format vernier.DtypeInfo
---@param whole boolean?
---@return number
local function round_down(x, format, whole)
  if x == math.huge then return x end
  if x < -format.largest then return -math.huge end
  x = math.min(x + 0.0, format.largest)
  local gap = spacing(x, format, whole)
  return x / gap // 1 * gap
end

---@param value any
---@param name string
---@return integer
function domain.check_integer(value, name)
  local integer = type(value) == "number" and math.tointeger(value)
  if not integer then arguments.refuse(value, name, "an integer") end
  return integer --[[@as integer]]
end

---@param low any
---@param high any
---@param name string
---@return vernier.Domain
function domain.range(low, high, name)
  if math.type(low) ~= "integer" then low = domain.check_integer(low, "the low end of " .. name) end
  if math.type(high) ~= "integer" then high = domain.check_integer(high, "the high end of " .. name) end
  if low > high then arguments.raise("value", "%s is empty: low %d is above high %d", name, low, high) end
  return { low = low, high = high }
end

---@param weight any
---@return number
function domain.check_weight(weight)
  if type(weight) ~= "number" then arguments.refuse(weight, "a weight", "a number") end
  if weight ~= weight or weight < 0 or weight == math.huge then
    arguments.raise("value", "a weight must be finite and not negative, got %s", tostring(weight))
  end
  return weight
end

---@param given table
---@return integer
local function count_keys(given)
  local count = 0
  for _ in next, given do count = count + 1 end
  return count
end

---Reads an integer, a range `{low, high}`, or a list of bands `{low, high, weight=}`.
---@param given any
---@param name string
---@return vernier.Domain
function domain.integers(given, name)
  if type(given) ~= "table" then return domain.range(given, given, name) end
  if type(given[1]) ~= "table" then
    if #given ~= 2 or count_keys(given) ~= 2 then
      arguments.raise("type", "%s must be an integer, {low, high} or a list of bands", name)
    end
    return domain.range(given[1], given[2], name)
  end
  local all = { low = math.maxinteger, high = math.mininteger, bands = {} }
  for _, item in ipairs(given) do
    if type(item) ~= "table" or #item ~= 2 or count_keys(item) ~= (item.weight and 3 or 2) then
      arguments.raise("type", "a band of %s must be {low, high, weight = W}", name)
    end
    local band = domain.range(item[1], item[2], name) --[[@as vernier.Band]]
    band.weight = domain.check_weight(item.weight or 1)
    if band.weight > 0 then
      table.insert(all.bands, band)
      all.low, all.high = math.min(all.low, band.low), math.max(all.high, band.high)
    end
  end
  if #all.bands == 0 then arguments.raise("value", "every band of %s has weight 0", name) end
  return all
end

---@param dtype vernier.Dtype
---@param low number
---@param high number
---@return vernier.Domain? domain nil when it is empty
local function integers_of(dtype, low, high)
  local limits = dtype == "bool" and { min = 0, max = 1 } or dtypes.iinfo(dtype)
  local top = dtype == "uint64" and math.maxinteger or limits.max
  if low > top or high < limits.min then return nil end
  local first = low <= limits.min and limits.min or math.ceil(low)
  local last = high > top and limits.max or math.floor(high)
  if dtype == "uint64" and high > top and high < 2.0 ^ 64 then last = math.floor(high - 2.0 ^ 64) end
  if high <= top and first > last then return nil end
  return { low = first, high = last, unsigned = dtype == "uint64" }
end

---The values of a dtype from `low` to `high`. An end left out is the last finite value.
---@param dtype vernier.Dtype
---@param range {low: number?, high: number?, nan: boolean?, whole: boolean?}
---@return vernier.Domain
function domain.of_dtype(dtype, range)
  local format = dtypes.is_floating(dtype) and dtypes.by_name[dtype] or nil
  local most = format and format.largest or math.huge
  local low, high = range.low or -most, range.high or most
  if format and not format.has_infinity then low, high = math.max(low, -most), math.min(high, most) end
  if format and not format.has_zero then low = math.max(low, 2.0 ^ format.min_exponent) end
  local found ---@type vernier.Domain?
  if low <= high and format then
    local first, last = 0 - round_down(-low, format, range.whole), round_down(high, format, range.whole)
    if first == math.huge and low < first or last == -math.huge and high > last then first, last = 1, 0 end
    found = { low = first, high = last, format = format, nan = format.has_nan and range.nan, whole = range.whole }
    if first > last then found = nil end
  elseif low <= high then
    found = integers_of(dtype, low, high)
  end
  if not found then
    arguments.raise("value", "%s has no value from %s to %s", dtype, range.low or -most, range.high or most)
  end
  return found --[[@as vernier.Domain]]
end

---@param self vernier.Domain
---@param x number
---@return number
local function fit_float(self, x)
  if x ~= x and self.nan then return x end
  x = x ~= x and 0.0 or x * 1.0
  local format = self.format --[[@as vernier.DtypeInfo]]
  if x ~= 0 and math.abs(x) < math.huge then
    local size = math.min(math.abs(x), format.largest)
    local gap = spacing(size, format, self.whole)
    local steps = size / gap
    size = (steps % 1 < 0.5 and steps // 1 or steps // 1 + 1) * gap
    x = x < 0 and -size or size
  end
  return x <= self.low and self.low or x > self.high and self.high or x
end

---The value of the domain that is nearest to x.
---@param self vernier.Domain
---@param x number
---@return number
function domain.fit(self, x)
  if self.format then return fit_float(self, x) end
  if math.type(x) == "float" then
    if x >= 2.0 ^ 63 then return self.high end
    if x < -2.0 ^ 63 or x < 0 and self.unsigned then return self.low end
    x = x ~= x and 0 or x < 0 and math.ceil(x) or math.floor(x)
  end
  ---@cast x integer
  if self.unsigned then
    local low, high = self.low --[[@as integer]], self.high --[[@as integer]]
    return math.ult(x, low) and low or math.ult(high, x) and high or x
  end
  local nearest, least = nil, math.huge
  for _, band in ipairs(self.bands or { self }) do
    local inside = math.max(band.low, math.min(band.high, x))
    if inside == x then return x end
    local distance = math.abs(inside + 0.0 - x)
    if distance < least then nearest, least = inside, distance end
  end
  return nearest --[[@as integer]]
end

return domain
