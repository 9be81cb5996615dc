-- Searches for a simpler number. `try` says whether a candidate was accepted.
local domain = require "vernier.cases.domain"
local replay = require "vernier.cases.replay"

local search = {}

---@alias vernier.Try fun(x: number): boolean

---The least accepted number above `low`, if acceptance is monotone. Both ends are unsigned.
---@param low integer refused
---@param high integer accepted
---@param try vernier.Try
---@return integer
local function bisect(low, high, try)
  while math.ult(1, high - low) do
    local middle = low + (high - low >> 1)
    if low > 0 and high // 8 > low then middle = math.floor(math.sqrt(low * (high + 0.0))) end
    if try(middle) then high = middle else low = middle end
  end
  return high
end

local STEPS = { 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 16, 32, 64, 100, 128, 256, 1024 }

---Faults often depend on a remainder or a bit, where bisection stops short.
---@param size integer positive
---@param try vernier.Try
---@param scan integer how many of the smallest numbers to try one by one
local function past_gaps(size, try, scan)
  for candidate = 3, math.min(size - 1, scan) do
    if try(candidate) then return end
  end
  for _, step in ipairs(STEPS) do
    if size - step > scan and try(size - step) then
      local rest = size % step
      size = rest + step * bisect(-1, size // step - 1, function(count) return try(rest + step * count) end)
    end
  end
  for bit = 62, 0, -1 do
    if size >> bit & 1 == 1 and try(size ~ 1 << bit) then size = size ~ 1 << bit end
  end
end

---@param x integer
---@param try vernier.Try
---@param scan integer? makes the search thorough
---@param is_unsigned boolean?
local function lower_integer(x, try, scan, is_unsigned)
  if x == 0 or try(0) or x == 1 or try(1) then return end
  local sign = x < 0 and not is_unsigned and -1 or 1
  local size = sign * x
  if sign < 0 and size > 0 and try(size) then sign = 1 end
  local function try_size(candidate) return try(sign * candidate) end
  if size == 1 or try_size(1) or size == 2 or try_size(2) then return end
  size = bisect(2, size, try_size)
  if not scan or size < 0 then return end
  past_gaps(size, try_size, scan)
  if not is_unsigned and try(-sign * (size - 1)) then return end
  for candidate = 1, is_unsigned and 0 or math.min(size - 1, 8) do
    if try(-sign * candidate) then return end
  end
end

---@param size number positive, with no fraction
---@param try vernier.Try
---@param scan integer?
local function lower_whole(size, try, scan)
  if size > 2.0 ^ 53 and not try(2.0 ^ 53) then
    for power = 1, 52 do -- in case only a band of magnitudes fails
      if scan and try(2.0 ^ power) then return end
    end
    local base = domain.bits(2.0 ^ 53)
    bisect(0, domain.bits(size) - base, function(steps) return try(domain.of_bits(base + steps)) end)
    return
  end
  lower_integer(math.floor(math.min(size, 2.0 ^ 53)), function(x) return try(x + 0.0) end, scan, true)
end

---@param size number positive, with a fraction
---@param try vernier.Try
local function lower_fraction(size, try)
  if try(size // 1) or try(size // 1 + 1) or try(0.1) or try(0.5) then return end
  if size > 1 then
    local fraction = size % 1
    size = fraction + bisect(-1, math.floor(size), function(whole) return try(whole + fraction) end)
  end
  local exponent = tonumber(("%.16e"):format(size):match "e(.*)") --[[@as integer]]
  if exponent < -1 then
    local found = bisect(0, 1 - exponent, function(zeros) return try(tonumber("1e-" .. zeros) --[[@as number]]) end)
    if found < 1 - exponent then return end
  end
  for count = 1, 16 do
    local digits = tonumber((("%.16e"):format(size):gsub("%.", ""):sub(1, count))) --[[@as integer]]
    local function try_digits(x) return try(tonumber(("%de%d"):format(x, exponent + 1 - count)) --[[@as number]]) end
    if try_digits(digits) or try_digits(digits + 1) then
      bisect(0, digits, try_digits)
      return
    end
  end
end

local LARGEST = domain.of_bits(0x7fefffffffffffff)

---@param x number
---@param try vernier.Try
---@param scan integer?
local function lower_float(x, try, scan)
  if domain.bits(x) == 0 or try(0.0) or x == 1 or try(1.0) or try(-1.0) then return end
  if x ~= x then
    local _ = try(LARGEST) or try(math.huge) or try(-math.huge) or try(replay.QUIET_NAN)
    return
  end
  local sign, size = x < 0 and -1 or 1, math.abs(x)
  if sign < 0 and try(size) then sign = 1 end
  local function try_size(candidate) return try(sign * candidate) end
  if size == math.huge then
    if try_size(LARGEST) then return end
    for power = 1, scan and 1023 or 0, 3 do
      if try_size(2.0 ^ power) then return end
    end
  elseif size % 1 ~= 0 then
    lower_fraction(size, try_size)
  elseif size > 0 then
    lower_whole(size, try_size, scan)
  end
end

---Tries numbers that are simpler than x, of the same Lua type.
---@param x number
---@param try vernier.Try
---@param scan integer? makes the search thorough, and is how many small numbers it tries one by one
---@param dtype vernier.Dtype?
function search.lower(x, try, scan, dtype)
  if math.type(x) == "float" then return lower_float(x, try, scan) end
  lower_integer(x --[[@as integer]], try, scan, dtype == "uint64")
end

return search
