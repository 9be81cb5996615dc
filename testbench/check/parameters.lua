-- Proposes the scalar parameters of a case.
local aim = require "vernier.cases.aim"
local core = require "vernier.core"
local dtypes = require "vernier.dtypes"
local odds = require "vernier.check.odds"
local ranges = require "vernier.check.ranges"
local recipes = require "vernier.check.recipes"
local sources = require "vernier.cases.source"
local PATTERNS = require("vernier.cases.values").PATTERNS

local below, between, once_in, one_of = odds.below, odds.between, odds.once_in, odds.one_of

local USUAL_REALS = { 1, 1, 0, -1, 0.5, 2, 0.125, 0.1, 1e-5, 1e-5, 1e-3, 3, -0.75 }
local OVER_A_RANGE = { PATTERNS.uniform, PATTERNS.scales, PATTERNS.special, PATTERNS.mixed }
local OVER_A_TYPE = {
  PATTERNS.small, PATTERNS.uniform, PATTERNS.scales, PATTERNS.scales, PATTERNS.special, PATTERNS.special,
  PATTERNS.bits, PATTERNS.thresholds,
}
local INTEGERS = odds.lots {
  small = 2, multiple_of_size = 1, within_size = 1, part_of_size = 1, power_of_two = 1, end_of_range = 1, any = 5,
}

---@param source vernier.Source
---@param patterns integer[]
---@param dtype vernier.Dtype
---@param allowed vernier.Allowed
---@return number
local function of_pattern(source, patterns, dtype, allowed)
  return core.pattern(one_of(source, allowed.patterns or patterns), sources.word(source), dtypes.by_name[dtype].part,
    allowed.low, allowed.high, allowed.nan, allowed.whole, {}):item()
end

---A real parameter is moderate unless the user says otherwise, and exact in the narrowest dtype of the inputs, since
---the reference takes it as a weak scalar. That of a function of scalars is anything that its type holds.
---@param contract vernier.Contract
---@param source vernier.Source
---@param input vernier.KernelArgument
---@param allowed vernier.Allowed
---@return number
local function real(contract, source, input, allowed)
  local is_whole_type, is_asked = contract.is_of_scalars, contract.asked[input.name] ~= nil
  local scale = is_whole_type and recipes.magnitude(source, dtypes.by_name[input.dtype])
  local value = scale and scale * (2 * odds.fraction(source) - 1)
    or once_in(source, 2) and one_of(source, USUAL_REALS)
    or (4 * odds.fraction(source) - 1) * 2.0 ^ between(source, -6, 2)
  if (is_whole_type or is_asked) and (once_in(source, 2) or value < allowed.low or value > allowed.high) then
    return of_pattern(source, is_whole_type and OVER_A_TYPE or OVER_A_RANGE, input.dtype, allowed)
  end
  for _, other in ipairs(contract.signature.inputs) do
    local info = dtypes.by_name[other.dtype]
    if #other.sides > 0 and dtypes.is_floating(other.dtype) then value = core.public.tensor(value, info.part):item() end
  end
  return value --[[@as number]]
end

---Often small, or at a multiple or a part of a size; otherwise anything that its type holds.
---@param source vernier.Source
---@param allowed vernier.Allowed
---@param size integer one of the case's
---@return integer
local function integer(source, allowed, size)
  local way, beside = one_of(source, INTEGERS), between(source, -1, 1)
  local low, high = allowed.low --[[@as integer]], allowed.high --[[@as integer]]
  local value = way == "small" and between(source, -3, 5)
    or way == "multiple_of_size" and size * between(source, -3, 3) + beside
    or way == "within_size" and between(source, -size, size)
    or way == "part_of_size" and size // one_of(source, { 2, 2, -2, 3, 4 })
    or way == "power_of_two" and odds.power_below(between(source, 1, size + 1)) + beside
    or way == "end_of_range" and one_of(source, { low, low, high, high - between(source, 0, size) })
  local is_wrapped = high < low -- the upper half of uint64 is negative in Lua
  if value and value >= low and (value <= high or is_wrapped) then return value end
  if is_wrapped then return sources.word(source) >> (once_in(source, 2) and 0 or below(source, 64)) end
  return aim.integer(source, allowed)
end

---@param contract vernier.Contract
---@param source vernier.Source
---@param input vernier.KernelArgument
---@param sizes vernier.Sizes
---@return number[]? parts the value, and for a complex one its imaginary part; nil when none is allowed
return function(contract, source, input, sizes)
  local all = contract:domain(input, sizes)
  if not all then return nil end
  local parts = {}
  for i = 1, dtypes.by_name[input.dtype].kind == "complex" and 2 or 1 do
    local allowed = all.alternatives and one_of(source, all.alternatives) or all --[[@as vernier.Allowed]]
    local size = contract.sizes[1] and sizes[one_of(source, contract.sizes).name] or 1
    parts[i] = ranges.fit_value(allowed, allowed.low == allowed.high and allowed.low
      or allowed.format and real(contract, source, input, allowed) or integer(source, allowed, size))
  end
  return parts
end
