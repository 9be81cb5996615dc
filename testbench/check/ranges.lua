-- The values that each size, parameter and array element may take: reads them from text, checks them, and brings a
-- drawn or recorded value into them.
local arguments = require "vernier.arguments"
local copy = require "vernier.cases.copy"
local domain = require "vernier.cases.domain"
local dtypes = require "vernier.dtypes"
local stringx = require "pl.stringx"
local tablex = require "pl.tablex"
local values = require "vernier.cases.values"

---`REACH` is the most elements of an operand, unless a size's range or `large` asks for more.
local ranges = { REACH = 135000, LONGEST_SIDE = 1 << 26 }

---@class vernier.SizeRange: vernier.Domain
---@field low integer
---@field high integer
---@field reach integer the most that an everyday case draws
---@field multiple_of integer
---@field power_of_two boolean
---@field is_given boolean

---@class vernier.Allowed: vernier.Domain
---@field alternatives? vernier.Domain[] of a list; `low` and `high` then span them all
---@field patterns? integer[] when the user named a family of values

---@param text string
---@param kernel vernier.Kernel
---@param is_char? boolean
---@return number?
local function read_number(text, kernel, is_char)
  if is_char and text:find "^%a$" then return kernel:constant(text) or text:byte() end
  local special = ({ inf = math.huge, ["-inf"] = -math.huge, ["true"] = 1, ["false"] = 0 })[text]
  local minus, name = text:match "^(%-?)([%a_'].*)"
  local constant = not special and name and kernel:constant(name)
  return special or tonumber(text) or constant and (minus == "" and constant or -constant) or nil
end

local FAMILIES = tablex.makeset { "any", "finite", "special", "bits", "small", "normal", "uniform" }

---Reads a number, a constant of the kernel's headers, a range such as 0:4096:8, a family such as `finite`, or a list.
---@param given any anything but text is returned as it is
---@param what string for errors
---@param kernel vernier.Kernel
---@param is_char? boolean a letter stands for its code, since the shell takes the quotes off 'U'
---@return any
function ranges.read(given, what, kernel, is_char)
  if type(given) == "table" and given.one_of then
    arguments.check_list(given.one_of, what)
    if not given.one_of[1] then arguments.raise("value", "%s has an empty list", what) end
    local list = {}
    for i, item in ipairs(given.one_of) do
      list[i] = ranges.read(item, what, kernel, is_char)
    end
    return { one_of = list }
  end
  if type(given) ~= "string" or FAMILIES[given] then return given end
  if given:find "," and given ~= "','" then
    return ranges.read({ one_of = stringx.split(given, ",") }, what, kernel, is_char)
  end
  local text = stringx.strip(given)
  local low, high, step = text:match "^([^:]+):([^:]+):?([^:]*)$"
  if not low then
    return read_number(text, kernel, is_char) or arguments.raise("value",
      "%s: '%s' is not a number, a range such as 1:4096, a constant of the headers or one of %s",
      what, text, arguments.names(FAMILIES))
  end
  local range = { read_number(low, kernel), read_number(high, kernel) }
  range.multiple_of, range.power_of_two = tonumber(step), step == "pow2" or nil
  if not range[1] or not range[2] or step ~= "" and not range.multiple_of and not range.power_of_two then
    arguments.raise("value", "%s: '%s' is not a range such as 1:4096", what, text)
  end
  return range
end

---The value of a range that is nearest below, or its first.
---@param range vernier.SizeRange
---@param size integer
---@return integer
function ranges.fit_size(range, size)
  if range.bands then return domain.fit(range, size) --[[@as integer]] end
  size = size < range.low and range.low or size > range.high and range.high or size
  while range.power_of_two and size & size - 1 ~= 0 do
    size = size & size - 1
  end
  return math.max(range.low, size - size % range.multiple_of)
end

---@param given any
---@param name string
---@return vernier.SizeRange
local function integers(given, name)
  local list, extras = type(given) == "table" and given.one_of, {}
  if list then
    given = {}
    for i, item in ipairs(list) do
      given[i] = type(item) == "table" and item or { item, item }
      if given[i].multiple_of or given[i].power_of_two then
        arguments.raise("value", "a list for %s cannot have steps; give one range, or a where", name)
      end
    end
  end
  for key, value in pairs(type(given) == "table" and given or {}) do
    if type(key) ~= "number" then extras[key] = value end
  end
  local ends = type(given) == "table" and { table.unpack(given) } or given
  local range = domain.integers(ends, name) --[[@as vernier.SizeRange]]
  arguments.options(extras, { multiple_of = "number", power_of_two = "boolean" })
  range.multiple_of = domain.check_integer(extras.multiple_of or 1, "multiple_of")
  range.power_of_two = extras.power_of_two == true
  if range.multiple_of < 1 then arguments.raise("value", "multiple_of must be positive") end
  return range
end

---@param size vernier.KernelArgument
---@param given any
---@return vernier.SizeRange
function ranges.of_size(size, given)
  local name, info = "the size " .. size.name, dtypes.by_name[size.dtype]
  local most = (1 << math.min(62, info.precision)) - 1
  if not size.is_stride then most = math.min(most, ranges.LONGEST_SIDE) end
  local least = size.is_stride and info.kind == "signed" and -most or 0
  local range = integers(given or { size.is_stride and 1 or 0, most }, name)
  if range.low < least or range.high > most then
    arguments.raise("value", "%s must be from %d to %d", name, least, most)
  end
  local first = range.power_of_two and 1 or range.low + -range.low % range.multiple_of
  while first <= range.high and (first < range.low or first % range.multiple_of ~= 0) do
    first = 2 * first
  end
  if first > range.high then arguments.raise("value", "no value of %s fits its range", name) end
  range.low, range.is_given = first, given ~= nil
  range.reach = given and range.high or math.min(range.high, ranges.REACH)
  return range
end

---@param given any as `ranges.read` gives it; nil for every value
---@param dtype vernier.Dtype
---@return vernier.Allowed
function ranges.of_values(given, dtype)
  if type(given) == "table" and given.one_of then
    local all = { alternatives = {}, low = math.huge, high = -math.huge }
    for i, item in ipairs(given.one_of) do
      local one = ranges.of_values(item, dtype)
      all.alternatives[i], all.format, all.nan = one, one.format, all.nan or one.nan
      all.low, all.high = math.min(all.low, one.low), math.max(all.high, one.high)
    end
    return all
  end
  if type(given) == "boolean" then given = given and 1 or 0 end
  if type(given) == "number" then -- 0.1 stands for the float nearest to it
    given = dtypes.is_floating(dtype) and domain.fit(values.resolve("any", dtype), given) or given
    given = { given, given }
  end
  local allowed, patterns = values.resolve(given, dtype)
  if type(given) ~= "string" or given == "any" or given == "finite" then return allowed --[[@as vernier.Allowed]] end
  return copy(allowed, { patterns = patterns }) --[[@as vernier.Allowed]]
end

---The allowed value that is nearest to x.
---@param allowed vernier.Allowed
---@param x number
---@return number
function ranges.fit_value(allowed, x)
  if not allowed.alternatives then return domain.fit(allowed, x) end
  local nearest, least
  for _, one in ipairs(allowed.alternatives) do
    local fitted = domain.fit(one, x)
    local distance = (fitted == x or fitted ~= fitted) and 0 or math.abs(fitted + 0.0 - x)
    if not nearest or distance < least then nearest, least = fitted, distance end
  end
  return nearest
end

return ranges
