-- Ways to fill an input array, each of which makes some kind of fault stand out from rounding.
local data = require "vernier.cases.data"
local dtypes = require "vernier.dtypes"
local odds = require "vernier.check.odds"
local PATTERNS = require("vernier.cases.values").PATTERNS

local below, between, fraction, once_in, one_of = odds.below, odds.between, odds.fraction, odds.once_in, odds.one_of
local SMALL, UNIFORM, SPECIAL, MIXED = PATTERNS.small, PATTERNS.uniform, PATTERNS.special, PATTERNS.mixed
local INFINITY, NAN = math.huge, 0 / 0

local recipes = {}

---@class vernier.Filling
---@field low? number with `high`, the range of bulk data
---@field high? number
---@field pattern? integer
---@field strides? integer[]
---@field live? integer[]
---@field fill? number
---@field entries? vernier.Entry[]

---@alias vernier.Recipe fun(source: vernier.Source, info: vernier.DtypeInfo, shape: integer[]): vernier.Filling

local SPOTS = odds.lots { last = 1, in_tail = 1, first = 1, at_block_edge = 1, anywhere = 4 }
local LONGEST_TAIL, MOST_BLOCK_BITS = 8, 12
local MOST_LIVE_TERMS, MOST_PLANTED, MOST_MASKED_ROWS, MOST_EXTREMES = 64, 24, 12, 6
local USUAL_RANGES = { { -1, 1 }, { -1, 1 }, { 0, 1 }, { -4, 4 }, { -12, 12 }, { 0.5, 2 } }
local OUTLIERS = {
  NAN, NAN, NAN, INFINITY, -INFINITY, -INFINITY, 0.0, -0.0, 13, -13, 100, -100, 1000, "scaled", "scaled",
}
local SCALES = odds.lots { up_to_a_thousand = 3, moderate = 2, any = 2, at_an_end = 1 }

---An offset in an array, often where a row or a block begins or ends.
---@param source vernier.Source
---@param shape integer[]
---@return integer
local function offset_in(source, shape)
  local offset = 0
  for _, side in ipairs(shape) do
    local spot, index = one_of(source, SPOTS), below(source, side)
    index = spot == "last" and side - 1 or spot == "first" and 0
      or spot == "in_tail" and side - 1 - below(source, math.min(side, LONGEST_TAIL))
      or spot == "at_block_edge"
        and math.max(0, index - index % (1 << between(source, 2, MOST_BLOCK_BITS)) - between(source, 0, 1))
      or index
    offset = offset * side + index
  end
  return offset
end

---The offsets outside some stretches.
---@param stretches integer[][] each a first and a last offset
---@param size integer
---@return integer[] live
local function all_but(stretches, size)
  table.sort(stretches, function(a, b) return a[1] < b[1] end)
  local live, at = {}, 0
  for _, stretch in ipairs(stretches) do
    if stretch[1] > at then table.move({ at, stretch[1] - 1 }, 1, 2, #live + 1, live) end
    at = math.max(at, stretch[2] + 1)
  end
  if at < size then table.move({ at, size - 1 }, 1, 2, #live + 1, live) end
  return live
end

---The exponents at which a floating dtype, or a square in it, overflows or underflows.
---@param info vernier.DtypeInfo
---@return integer[]
local function end_exponents(info)
  local top, bottom = info.max_exponent - 1, info.min_exponent
  return { top, top // 2, top // 2 + 4, bottom, bottom + 2 - info.precision // 2, bottom // 2, bottom // 2 - 8 }
end

---@param source vernier.Source
---@param info vernier.DtypeInfo
---@return number power of two: mostly a moderate one, sometimes at either end of the dtype
function recipes.magnitude(source, info)
  if not dtypes.is_floating(info.name) then return 2.0 ^ between(source, 1, info.precision) end
  local scale, top = one_of(source, SCALES), info.max_exponent - 1
  return 2.0 ^ math.min(top, scale == "up_to_a_thousand" and between(source, 0, 10)
    or scale == "moderate" and between(source, -24, 23) or scale == "any" and between(source, -top, top)
    or one_of(source, end_exponents(info)))
end

---@param source vernier.Source
---@param info vernier.DtypeInfo
---@return number
local function outlier(source, info)
  local value = one_of(source, OUTLIERS)
  return value == "scaled" and one_of(source, { 1, -1 }) * recipes.magnitude(source, info) or value --[[@as number]]
end

---@param source vernier.Source
---@param top number
---@return vernier.Filling
local function up_to(source, top)
  local ends = one_of(source, { { -top, top }, { -top, top }, { 0, top }, { top / 2, top }, { -top, -top / 2 } })
  return { pattern = UNIFORM, low = ends[1], high = ends[2] }
end

---Everyday values, all different, so that an element in the wrong place shows.
---@type vernier.Recipe
function recipes.usual(source, info)
  if not dtypes.is_floating(info.name) then return { pattern = one_of(source, { UNIFORM, UNIFORM, PATTERNS.bell }) } end
  local ends = one_of(source, USUAL_RANGES)
  return { pattern = UNIFORM, low = ends[1], high = ends[2] }
end

---Sums of these are exact, so one term that is dropped or doubled shows in a row of any length. Narrow integers are
---mostly large and of one sign, so that their sum outgrows an accumulator that is too narrow, or is a float.
---@type vernier.Recipe
function recipes.whole(source, info)
  if info.size <= 2 and info.precision > 1 and not dtypes.is_floating(info.name) and not once_in(source, 3) then
    local top = 2.0 ^ info.precision * (info.kind == "signed" and one_of(source, { 1, -1 }) or 1)
    return { pattern = UNIFORM, low = math.min(top, top * 0.75), high = math.max(top, top * 0.75) }
  end
  return once_in(source, 3) and { pattern = SMALL, low = 0, high = 4 } or { pattern = SMALL }
end

---The bound of a sum grows with its live terms, so lost precision shows when they are few.
---@type vernier.Recipe
function recipes.few(source, info, shape)
  local lines = data.size(shape) // shape[one_of(source, { #shape, #shape, 1 })]
  local entries, width = {}, dtypes.is_floating(info.name) and 4 or 2.0 ^ info.precision
  for i = 1, math.min(MOST_LIVE_TERMS, lines * between(source, 2, 4)) do
    entries[i] = { (fraction(source) - 0.5) * width, (fraction(source) - 0.5) * width, at = offset_in(source, shape) }
  end
  return { fill = 0, entries = entries }
end

---The same for a sum of exponentials, where the other terms are very low.
---@type vernier.Recipe
function recipes.few_unmasked(source, info, shape)
  local filling = recipes.few(source, info, shape)
  filling.fill = one_of(source, { -INFINITY, -1000 })
  return filling
end

---One scale for the whole array, of either sign or of one. It covers a function's ranges densely, and shows a
---constant that is added or compared in the wrong place, such as a maximum that starts at 0.
---@type vernier.Recipe
function recipes.scaled(source, info)
  return up_to(source, recipes.magnitude(source, info))
end

---One scale at which the values, or their products, underflow or overflow.
---@type vernier.Recipe
function recipes.at_an_end(source, info, shape)
  if not dtypes.is_floating(info.name) then return recipes.scaled(source, info, shape) end
  return up_to(source, 2.0 ^ one_of(source, end_exponents(info)))
end

---Small differences on a common value: where a formula cancels.
---@type vernier.Recipe
function recipes.offset(source, info)
  if once_in(source, 3) then return { pattern = PATTERNS.offset } end
  local centre = one_of(source, { 1, -1 }) * (once_in(source, 3) and 1 or 1.5 * recipes.magnitude(source, info))
  local width = math.abs(centre) * 2.0 ^ -between(source, 1, math.max(1, info.precision - 4))
  return { pattern = UNIFORM, low = centre - width, high = centre + width }
end

---Everyday values with one odd value in a few places: in a tail, at the start of a block, or tied with itself.
---@type vernier.Recipe
function recipes.planted(source, info, shape)
  local filling, stretches = once_in(source, 3) and { pattern = SMALL } or recipes.usual(source, info, shape), {}
  local size = data.size(shape)
  for i = 1, math.min(MOST_PLANTED, one_of(source, { 1, 2, 3, size // shape[#shape] })) do
    local at = i == 1 and once_in(source, 3) and size - 1 or offset_in(source, shape)
    stretches[i] = { at, at }
  end
  filling.fill, filling.live = outlier(source, info), all_but(stretches, size)
  return filling
end

---Small values, and a much larger one at one offset.
---@param info vernier.DtypeInfo
---@param size integer
---@param offset integer
---@return vernier.Filling
function recipes.peak(info, size, offset)
  local pattern = dtypes.is_floating(info.name) and UNIFORM or SMALL
  return { pattern = pattern, low = -1, high = 1, fill = 100, live = all_but({ { offset, offset } }, size) }
end

---The largest value is among the last, where a narrow index or a dropped tail loses it.
---@type vernier.Recipe
function recipes.late(source, info, shape)
  local size = data.size(shape)
  return recipes.peak(info, size, size - between(source, 1, math.min(size, 4)))
end

---Nothing but some given values.
---@param source vernier.Source
---@param pool number[] its first two are the likeliest
---@param shape integer[]
---@param count integer of elements that are placed; the rest are all alike
---@return vernier.Filling
function recipes.among(source, pool, shape, count)
  local entries = {}
  for i = 1, count do
    entries[i] = { one_of(source, pool), one_of(source, pool), at = offset_in(source, shape) }
  end
  return { fill = once_in(source, 3) and pool[2] or pool[1], entries = entries }
end

---Nothing but values from one end of the dtype, where a sentinel such as -FLT_MAX is a real element.
---@type vernier.Recipe
function recipes.extremes(source, info, shape)
  local is_floating = dtypes.is_floating(info.name)
  local top = is_floating and info.largest or 2.0 ^ info.precision - 2
  local least = is_floating and 2.0 ^ (info.min_exponent + 1 - info.precision) or 1
  return recipes.among(source, one_of(source, {
    { -INFINITY, -top }, { -INFINITY, -top, -top / 2 }, { INFINITY, top }, { 0.0, -0.0 }, { -0.0, 0.0 },
    { 0.0, -0.0, least, -least }, { INFINITY, -INFINITY, NAN, 0 },
  }), shape, between(source, 1, MOST_EXTREMES))
end

---The start, the end or the whole of some rows is masked or padded.
---@type vernier.Recipe
function recipes.masked(source, info, shape)
  local filling, stretches = recipes.usual(source, info, shape), {}
  local size, length = data.size(shape), shape[#shape]
  for i = 1, math.min(MOST_MASKED_ROWS, size // length) do
    local row, cut = offset_in(source, shape) // length * length, offset_in(source, { length })
    stretches[i] = one_of(source, { { row, row + cut - 1 }, { row, row + cut }, { row + cut + 1, row + length - 1 } })
  end
  filling.fill = one_of(source, { -INFINITY, -INFINITY, -INFINITY, 0, outlier(source, info) })
  filling.live = all_but(stretches, size)
  return filling
end

---One value, or one along an axis: ties, no variance, and sums that outgrow a narrow accumulator.
---@type vernier.Recipe
function recipes.constant(source, info, shape)
  if once_in(source, 2) then
    return { fill = one_of(source, { 1, 1, 0.1, 0, -1, 255, outlier(source, info) }), entries = {} }
  end
  local filling = one_of(source, { recipes.usual, recipes.scaled, recipes.special })(source, info, shape)
  filling.strides = data.dense_strides(shape)
  filling.strides[one_of(source, { #shape, between(source, 1, #shape) })] = 0
  return filling
end

local TIE_COUNT, MOST_TIE_BITS = 32, 9

---Halves and wholes of a parameter or of its inverse, where a quantiser has its ties.
---@param source vernier.Source
---@param unit number
---@return vernier.Filling
function recipes.halves_of(source, unit)
  local entries, step = {}, one_of(source, { unit, unit, 1 / unit }) / 2
  for i = 1, TIE_COUNT do
    entries[i] = { below(source, 1 << between(source, 1, MOST_TIE_BITS)) * one_of(source, { step, -step }), at = i - 1 }
  end
  return { fill = 0, entries = entries }
end

---@param patterns integer[]
---@return vernier.Recipe
local function any_of(patterns)
  return function(source) return { pattern = one_of(source, patterns) } end
end

recipes.special = any_of { SPECIAL }
recipes.raw = any_of { PATTERNS.bits, MIXED, MIXED, PATTERNS.thresholds }
recipes.assorted = any_of {
  PATTERNS.scales, PATTERNS.thresholds, PATTERNS.ties, PATTERNS.sparse, PATTERNS.spiked, PATTERNS.ramp, PATTERNS.ramp,
  PATTERNS.bell,
}
recipes.any_index = any_of { UNIFORM }
---All of the range, its ends, repeats and runs.
recipes.indices = any_of { UNIFORM, UNIFORM, UNIFORM, MIXED, MIXED, SPECIAL, PATTERNS.ties, PATTERNS.ramp }

return recipes
