-- Ways to fill an input array, each of which makes some kind of fault stand out from rounding.
local data = require "vernier.cases.data"
local dtypes = require "vernier.dtypes"
local source = require "vernier.cases.source"

local below = source.below
local recipes = {}

-- The numbers of vn_pattern_kind.
local SMALL, UNIFORM, BELL, SCALES, SPECIAL, BITS, THRESHOLDS, MIXED, TIES, OFFSET, SPARSE, SPIKED, RAMP =
  0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12

---@class vernier.Filling
---@field low? number with `high`, the range of bulk data
---@field high? number
---@field pattern? integer
---@field strides? integer[]
---@field live? integer[]
---@field fill? number
---@field entries? vernier.Entry[]

---@alias vernier.Recipe fun(from: vernier.Source, info: vernier.DtypeInfo, shape: integer[]): vernier.Filling

---@generic T
---@param from vernier.Source
---@param items T[]
---@return T
local function one_of(from, items)
  return items[1 + below(from, #items)]
end
recipes.one_of = one_of

---@param from vernier.Source
---@return number from 0 up to 1, with all its digits in use
local function fraction(from)
  return (source.word(from) >> 11) * 2.0 ^ -53
end

---A place in an array, often where a row or a block begins or ends.
---@param from vernier.Source
---@param shape integer[]
---@return integer
local function place(from, shape)
  local at = 0
  for _, side in ipairs(shape) do
    local way, index = below(from, 8), below(from, side)
    if way < 2 then
      index = side - 1 - way * below(from, math.min(side, 8))
    elseif way == 2 then
      index = 0
    elseif way == 3 then
      index = math.max(0, index - index % (4 << below(from, 11)) - below(from, 2))
    end
    at = at * side + index
  end
  return at
end

---The positions outside some stretches.
---@param stretches integer[][] each a first and a last position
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

---Everyday values, all different, so that an element in the wrong place shows.
---@type vernier.Recipe
function recipes.usual(from, info)
  if info.max_exponent == 0 then return { pattern = one_of(from, { UNIFORM, UNIFORM, BELL }) } end
  local ends = one_of(from, { { -1, 1 }, { -1, 1 }, { 0, 1 }, { -4, 4 }, { -12, 12 }, { 0.5, 2 } })
  return { pattern = UNIFORM, low = ends[1], high = ends[2] }
end

---Sums of these are exact, so one term that is dropped or doubled shows in a row of any length.
---@type vernier.Recipe
function recipes.whole(from)
  return one_of(from, { { pattern = SMALL }, { pattern = SMALL }, { pattern = SMALL, low = 0, high = 4 } })
end

---The bound of a sum grows with its live terms, so lost precision shows when they are few. A very
---low background does the same for a sum of exponentials.
---@type vernier.Recipe
function recipes.few(from, info, shape)
  local lines = data.size(shape) // shape[one_of(from, { #shape, #shape, 1 })]
  local entries, scale = {}, info.max_exponent > 0 and 4 or 2.0 ^ info.precision
  for i = 1, math.min(64, lines * (2 + below(from, 3))) do
    entries[i] = { (fraction(from) - 0.5) * scale, (fraction(from) - 0.5) * scale, at = place(from, shape) }
  end
  return { fill = 0, entries = entries }
end

---@type vernier.Recipe
function recipes.few_unmasked(from, info, shape)
  local filling = recipes.few(from, info, shape)
  filling.fill = one_of(from, { -math.huge, -math.huge, -1000 })
  return filling
end

---@param from vernier.Source
---@param info vernier.DtypeInfo
---@return number a power of two: mostly a moderate one, sometimes at either end of the dtype
local function magnitude(from, info)
  if info.max_exponent == 0 then return 2.0 ^ (1 + below(from, info.precision)) end
  local way, top = below(from, 8), info.max_exponent - 1
  local exponent = way < 3 and below(from, 11) or way < 5 and below(from, 40) - 16
    or way < 7 and below(from, 2 * top) - top
    or one_of(from, { top, top // 2, 1 - top, 3 - top - info.precision // 2 })
  return 2.0 ^ math.min(top, exponent)
end

---One scale for the whole array, of either sign or of one. It covers a function's ranges densely, and
---shows a constant that is added or compared in the wrong place, such as a maximum that starts at 0.
---@type vernier.Recipe
function recipes.scaled(from, info)
  local top = magnitude(from, info)
  local ends = one_of(from, { { -top, top }, { -top, top }, { 0, top }, { top / 2, top }, { -top, -top / 2 } })
  return { pattern = UNIFORM, low = ends[1], high = ends[2] }
end

---Small differences on a common value: where a formula cancels.
---@type vernier.Recipe
function recipes.offset(from, info)
  if below(from, 3) == 0 then return { pattern = OFFSET } end
  local centre = one_of(from, { 1, -1 }) * (below(from, 3) == 0 and 1 or 1.5 * magnitude(from, info))
  local width = math.abs(centre) * 2.0 ^ -(1 + below(from, math.max(1, info.precision - 4)))
  return { pattern = UNIFORM, low = centre - width, high = centre + width }
end

---@param from vernier.Source
---@param info vernier.DtypeInfo
---@return number
local function outlier(from, info)
  local huge = math.huge
  return one_of(from, {
    0 / 0, 0 / 0, 0 / 0, huge, -huge, -huge, 0.0, -0.0, 13, -13, 100, -100, 1000,
    magnitude(from, info), -magnitude(from, info),
  })
end

---Everyday values with one odd value in a few places: in a tail, at the start of a block, or tied with itself.
---@type vernier.Recipe
function recipes.planted(from, info, shape)
  local filling, stretches = below(from, 3) == 0 and { pattern = SMALL } or recipes.usual(from, info, shape), {}
  local size = data.size(shape)
  for i = 1, math.min(24, one_of(from, { 1, 2, 3, size // shape[#shape] })) do
    local at = i == 1 and below(from, 3) == 0 and size - 1 or place(from, shape)
    stretches[i] = { at, at }
  end
  filling.fill, filling.live = outlier(from, info), all_but(stretches, size)
  return filling
end

---The largest value comes last, where a narrow index or a dropped tail loses it.
---@type vernier.Recipe
function recipes.late(from, info, shape)
  local size = data.size(shape)
  local filling = { pattern = info.max_exponent > 0 and UNIFORM or SMALL, low = -1, high = 1 }
  local last = size - 1 - below(from, math.min(size, 4))
  filling.fill, filling.live = 100, all_but({ { last, last } }, size)
  return filling
end

---Nothing but values from one end of the dtype, where a sentinel such as -FLT_MAX is a real element.
---@type vernier.Recipe
function recipes.extremes(from, info, shape)
  local is_floating = info.max_exponent > 0
  local top = is_floating and dtypes.finfo(info.part).max or 2.0 ^ info.precision - 2
  local least = is_floating and 2.0 ^ (3 - info.max_exponent - info.precision) or 1
  local pool = one_of(from, {
    { -math.huge, -top }, { -math.huge, -top, -top / 2 }, { math.huge, top }, { 0.0, -0.0 },
    { 0.0, -0.0, least, -least }, { math.huge, -math.huge, 0 / 0, 0 },
  })
  local entries = {}
  for i = 1, 1 + below(from, 6) do
    entries[i] = { one_of(from, pool), one_of(from, pool), at = place(from, shape) }
  end
  return { fill = pool[1 + below(from, 3) // 2], entries = entries }
end

---The start, the end or the whole of some rows is masked or padded.
---@type vernier.Recipe
function recipes.masked(from, info, shape)
  local filling, stretches = recipes.usual(from, info, shape), {}
  local size, length = data.size(shape), shape[#shape]
  for i = 1, math.min(12, size // length) do
    local row, cut = place(from, shape) // length * length, place(from, { length })
    stretches[i] = one_of(from, { { row, row + cut - 1 }, { row, row + cut }, { row + cut + 1, row + length - 1 } })
  end
  filling.fill = one_of(from, { -math.huge, -math.huge, -math.huge, 0, outlier(from, info) })
  filling.live = all_but(stretches, size)
  return filling
end

---One value, or one along an axis: ties, no variance, and sums that outgrow a narrow accumulator.
---@type vernier.Recipe
function recipes.constant(from, info, shape)
  if below(from, 2) == 0 then
    return { fill = one_of(from, { 1, 1, 0.1, 0, -1, 255, outlier(from, info) }), entries = {} }
  end
  local filling = one_of(from, { recipes.usual, recipes.scaled, recipes.special })(from, info, shape)
  filling.strides = data.dense_strides(shape)
  filling.strides[one_of(from, { #shape, 1 + below(from, #shape) })] = 0
  return filling
end

---@type vernier.Recipe
function recipes.special()
  return { pattern = SPECIAL }
end

---Any value of the dtype.
---@type vernier.Recipe
function recipes.raw(from)
  return { pattern = one_of(from, { BITS, MIXED, MIXED, THRESHOLDS }) }
end

---@type vernier.Recipe
function recipes.assorted(from)
  return { pattern = one_of(from, { SCALES, THRESHOLDS, TIES, SPARSE, SPIKED, RAMP, RAMP, BELL }) }
end

---@type vernier.Recipe
function recipes.any_index()
  return { pattern = UNIFORM }
end

---All of the range, its ends, repeats and runs.
---@type vernier.Recipe
function recipes.indices(from)
  return { pattern = one_of(from, { UNIFORM, UNIFORM, UNIFORM, MIXED, MIXED, SPECIAL, TIES, RAMP }) }
end

---The choices that stand for an array.
---@param filling vernier.Filling
---@param dtype vernier.Dtype
---@param shape integer[]
---@param seed integer
---@return vernier.Choice low, vernier.Choice high, vernier.Data data
function recipes.choices(filling, dtype, shape, seed)
  local kind = dtypes.is_floating(dtype) and "float" or "integer"
  return { kind = kind, value = filling.low or 0 }, { kind = kind, value = filling.high or 0 }, {
    kind = "data", dtype = dtype, shape = shape, pattern = filling.pattern, seed = seed, strides = filling.strides,
    live = filling.live, fill = { filling.fill or 0 }, entries = filling.entries,
  }
end

return recipes
