-- The `g` that a sweep's `generate` receives.
local arguments = require "vernier.arguments"
local core = require "vernier.core"
local data = require "vernier.cases.data"
local domain = require "vernier.cases.domain"
local draw = require "vernier.cases.draw"
local dtypes = require "vernier.dtypes"
local layouts = require "vernier.cases.layouts"
local report = require "vernier.report"
local source = require "vernier.cases.source"
local values = require "vernier.cases.values"

local vn = core.public
local MAX_RANK <const> = 16
-- A shape's elements, unless `max_size` says otherwise. One whose sides are given gets more room.
local USUAL_SIZE, SIZE_WITH_SIDES, MOST_SIZE <const> = 10000, 1 << 20, 1 << 53
local MOST_SHAPES, MOST_PERMUTED <const> = 64, 1 << 20
-- Contiguous tensors are so many times as likely as those of any other layout.
local CONTIGUOUS_WEIGHT <const> = 4

---An integer, `{low, high}` with both ends included, or a list of bands `{low, high, weight = W}`.
---@alias vernier.Range integer|integer[]|table[]

---@class vernier.ShapeOptions
---@field rank? vernier.Range 0 to 4 by default
---@field side? vernier.Range for every axis
---@field sides? vernier.Range[] one per axis, in place of `rank` and `side`
---@field max_size? integer the most elements; 10,000 by default, or about a million if sides are given

---@class vernier.Generator
---@field package source vernier.Source
local g = {}

---What `assume` raises.
local DISCARD = setmetatable({}, { __tostring = function() return "g:assume discarded this case" end })

---An integer from `low` to `high`, both included, or from a list of weighted bands. It shrinks toward 0.
---```lua
---g:integer(-500, 500)
---```
---@param low? integer|table[]
---@param high? integer
---@return integer
function g:integer(low, high)
  if type(low) == "table" and high == nil then return draw.integer(self.source, domain.integers(low, "the range")) end
  if low == nil then low = math.mininteger end
  return draw.integer(self.source, domain.range(low, high == nil and math.maxinteger or high, "the range"))
end

local FLOAT_OPTIONS = { dtype = "string", nan = "boolean" }

---A float from `low` to `high`. With neither, any float, infinities and NaN included.
---```lua
---g:float(0, 1, {dtype = "float32"})
---```
---@param low? number
---@param high? number
---@param options? {dtype: vernier.Dtype?, nan: boolean?}
---@return number
---@overload fun(self: vernier.Generator, options: table): number
function g:float(low, high, options)
  if type(low) == "table" and high == nil and options == nil then low, options = nil, low end
  if type(high) == "table" and options == nil then high, options = nil, high end
  options = arguments.options(options, FLOAT_OPTIONS)
  values.check_ends(low, high)
  local info, range = dtypes.info(options.dtype or "float64"), { low = low, high = high, nan = options.nan }
  if info.kind ~= "real" then arguments.raise("type", "the dtype must be a real floating one, not %s", info.name) end
  if not low and not high then range = { low = -math.huge, high = math.huge, nan = options.nan ~= false } end
  return draw.float(self.source, info.name, domain.of_dtype(info.name, range), values.SCALAR_PATTERNS)
end

---True with a probability of one half, or the one given. It shrinks to false.
---```lua
---g:boolean(0.1)
---```
---@param probability? number
---@return boolean
function g:boolean(probability)
  if probability == nil then return draw.pick(self.source, 2) == 2 end
  if type(probability) ~= "number" or probability ~= probability or probability < 0 or probability > 1 then
    arguments.refuse(probability, "the probability", "a number from 0 to 1")
  end
  return self:weighted { { 1 - probability, false }, { probability, true } }
end

---One item of a list. It shrinks toward the first.
---```lua
---g:choice{"ortho", "forward"}
---```
---@generic T
---@param items T[]
---@return T
function g:choice(items)
  arguments.check_list(items, "the items")
  if #items == 0 then arguments.raise("value", "there is nothing to choose from") end
  return items[draw.pick(self.source, #items)]
end

---One value from a list of `{weight, value}`. It shrinks toward the first.
---```lua
---g:weighted{{9, "float32"}, {1, "float16"}}
---```
---@param items [number, any][]
---@return any
function g:weighted(items)
  arguments.check_list(items, "the items")
  local open = {}
  for _, item in ipairs(items) do
    if type(item) ~= "table" or #item ~= 2 then arguments.refuse(item, "an item", "{weight, value}") end
    if domain.check_weight(item[1]) > 0 then open[#open + 1] = { weight = item[1], value = item[2] } end
  end
  if #open == 0 then arguments.raise("value", "no item has a weight above 0") end
  return open[draw.pick(self.source, #open, open)].value
end

---A dtype of a class, or of a list of classes and dtypes. The classes are all, numeric, real, integer, signed,
---unsigned, float, complex and floating (float or complex). The floats of one byte are in none.
---```lua
---g:dtype "numeric"
---```
---@param class? string|string[]
---@return vernier.Dtype
function g:dtype(class)
  local list = values.dtypes(class)
  if #list == 0 then arguments.raise("value", "there is no dtype to choose from") end
  return list[draw.pick(self.source, #list)]
end

---One of `vn.devices()`.
---```lua
---g:device()
---```
---@return string
function g:device()
  return self:choice(vn.devices())
end

local SHAPE_OPTIONS = { rank = "any", side = "any", sides = "table", max_size = "number" }
local USUAL_RANKS, ANY_SIDE = { low = 0, high = 4 }, { low = 0, high = math.maxinteger }

---@param options vernier.ShapeOptions
---@return vernier.Domain ranks
---@return vernier.Domain[] sides for the highest rank
local function read_sides(options)
  local ranks, sides = options.rank and domain.integers(options.rank, "rank") or USUAL_RANKS, {}
  if options.sides then
    if options.rank or options.side then arguments.raise("type", "sides takes the place of rank and side") end
    arguments.check_list(options.sides, "sides")
    ranks = { low = #options.sides, high = #options.sides }
  end
  if ranks.low < 0 or ranks.high > MAX_RANK then arguments.raise("value", "the rank must be from 0 to %d", MAX_RANK) end
  local side = options.side and domain.integers(options.side, "side") or ANY_SIDE
  for axis = 1, ranks.high do
    sides[axis] = options.sides and domain.integers(options.sides[axis], "a side") or side
    if sides[axis].low < 0 then arguments.raise("value", "a side must not be negative, got %d", sides[axis].low) end
  end
  return ranks, sides
end

---A list of sides. A range is an integer, `{low, high}` with both ends included, or weighted bands such as
---`{{1, 9, weight = 4}, {10, 999}}`.
---```lua
---g:shape{rank = {1, 4}, side = {0, 300}, max_size = 100000}
---```
---@param options? vernier.ShapeOptions
---@return integer[]
function g:shape(options)
  options = arguments.options(options, SHAPE_OPTIONS) --[[@as vernier.ShapeOptions]]
  local ranks, sides = read_sides(options)
  local least, longest = 1.0, 1
  for _, side in ipairs(sides) do
    least, longest = least * math.max(1, side.low), math.max(longest, side.high)
  end
  local max_size = options.max_size and domain.check_integer(options.max_size, "max_size")
    or (options.side or options.sides)
      and math.floor(math.min(MOST_SIZE, math.max(SIZE_WITH_SIDES, 4 * least, longest)))
    or USUAL_SIZE
  if least > max_size or max_size > MOST_SIZE then
    arguments.raise("value", "max_size must be from %.0f, the smallest shape of rank %d, to 2^53", least, #sides)
  end
  return draw.shape(self.source, ranks, function(rank) return table.move(sides, 1, rank, 1, {}) end, max_size)
end

---`count` shapes that broadcast together: one shape, with sides made 1 and leading axes dropped.
---```lua
---g:broadcast_shapes(2, {max_size = 1000})
---```
---@param count? integer 2 by default
---@param options? vernier.ShapeOptions for the shape that they come from
---@return integer[] ...
---@overload fun(self: vernier.Generator, options: vernier.ShapeOptions): integer[], integer[]
function g:broadcast_shapes(count, options)
  if type(count) == "table" and options == nil then count, options = nil, count end
  count = domain.check_integer(count or 2, "the count")
  if count < 1 or count > MOST_SHAPES then
    arguments.raise("value", "the count must be from 1 to %d, got %d", MOST_SHAPES, count)
  end
  local whole, shapes = self:shape(options), {}
  local mostly_none = { low = 0, high = #whole, bands = { { low = 0, high = 0, weight = 1 } } }
  mostly_none.bands[2] = { low = 0, high = #whole, weight = 1 }
  for i = 1, count do
    local shape = { table.unpack(whole) }
    for _, axis in ipairs(draw.list(self.source, #whole, mostly_none)) do
      shape[axis] = 1
    end
    shapes[i] = { table.unpack(shape, 1 + draw.integer(self.source, mostly_none)) }
  end
  return table.unpack(shapes)
end

---@param value any
---@param name string
---@param most integer
---@return integer
local function check_count(value, name, most)
  local count = domain.check_integer(value, name)
  if count < 0 or count > most then arguments.raise("value", "%s must be from 0 to %d, got %d", name, most, count) end
  return count
end

---The numbers 1 to n in some order, as a list. It shrinks toward the identity.
---```lua
---g:permutation(3)
---```
---@param n integer
---@return integer[]
function g:permutation(n)
  n = check_count(n, "n", MOST_PERMUTED)
  return draw.list(self.source, n, { low = n, high = n })
end

local AXES_OPTIONS = { count = "any", negative = "boolean" }

---A list of distinct axes of a tensor of this rank, in any order. It may be empty.
---```lua
---g:axes(3, {negative = true})
---```
---@param rank integer
---@param options? {count: vernier.Range?, negative: boolean?} `negative` counts some of them from the back
---@return integer[]
function g:axes(rank, options)
  rank, options = check_count(rank, "the rank", MAX_RANK), arguments.options(options, AXES_OPTIONS)
  local counts = domain.integers(options.count or { 0, rank }, "count")
  if counts.low < 0 or counts.low > rank or counts.bands and counts.high > rank then
    arguments.raise("value", "a count from %d to %d does not fit rank %d", counts.low, counts.high, rank)
  end
  counts.high = math.min(counts.high, rank)
  local axes = draw.list(self.source, rank, counts)
  for i = 1, options.negative and #axes or 0 do
    if self:boolean() then axes[i] = axes[i] - rank - 1 end
  end
  return axes
end

local IS_LAYOUT, USUAL_ODDS = {}, {}
for i, name in ipairs(layouts.ALL) do
  IS_LAYOUT[name], USUAL_ODDS[i] = true, { weight = name == "contiguous" and CONTIGUOUS_WEIGHT or 1 }
end

---@param from vernier.Source
---@param given any
---@return string name
---@return integer variant
local function draw_layout(from, given)
  if given == "contiguous" then return given, 0 end
  local names, odds = layouts.ALL, USUAL_ODDS ---@type string[], table?
  if given ~= nil and given ~= "any" then
    names, odds = type(given) == "table" and given or { given }, nil
    for i = 1, math.max(1, #names) do
      if not IS_LAYOUT[names[i]] then
        arguments.refuse(names[i], "a layout", "one of " .. arguments.names(IS_LAYOUT))
      end
    end
  end
  return names[draw.pick(from, #names, odds)], draw.pick(from, layouts.VARIANTS) - 1
end

---@param shape any
---@return integer[] sides
---@return integer size
local function check_shape(shape)
  if type(shape) == "number" then shape = { shape } end
  arguments.check_list(shape, "the shape")
  local sides, room = {}, 1.0
  for axis, side in ipairs(shape) do
    sides[axis] = domain.check_integer(side, "a side")
    if side < 0 then arguments.raise("shape", "a side must not be negative, got %d", side) end
    room = room * math.max(1, side)
  end
  if #sides > MAX_RANK or room > 2.0 ^ 60 then
    arguments.raise("shape", "no tensor can have the shape %s", arguments.brackets(sides))
  end
  return sides, data.size(sides)
end

local TENSOR_OPTIONS = { values = "any", layout = "any", device = "string" }

---A tensor of edge values in any layout, unless the options narrow them.
---```lua
---g:tensor({2, 3}, "float32", {layout = "contiguous"})
---```
---@param shape integer[]|integer
---@param dtype? vernier.Dtype float64 by default
---@param options? {values: string|table?, layout: string|string[]?, device: string?}
---@return vernier.Tensor
function g:tensor(shape, dtype, options)
  if type(dtype) == "table" and options == nil then dtype, options = nil, dtype end
  options, dtype = arguments.options(options, TENSOR_OPTIONS), dtypes.info(dtype or "float64").name
  local from, sides, size = self.source, check_shape(shape)
  local allowed, patterns = values.resolve(options.values, dtype)
  local layout, variant = draw_layout(from, options.layout)
  layout = layouts.effective(layout, sides, size)
  local choice = draw.data(from, sides, dtype, allowed, patterns)
  if layout == "broadcast" then data.repeat_along(choice, layouts.repeats(sides, variant)) end
  source.keep(from, choice)
  local x = data.tensor(choice, allowed)
  x = layouts.apply(options.device and x:to(options.device) or x, layout, variant)
  from.tensors = ("%s%d %s %s %s %d;"):format(from.tensors, #sides, dtype, layout, options.device or "cpu", size)
  if size > from.largest then from.largest = size end
  if from.origins then from.origins[x] = { data = choice, layout = layout } end
  return x
end

---Discards the case unless the condition holds.
---```lua
---g:assume(g:integer(0, 99) ~= 13)
---```
---@param condition any
function g:assume(condition) -- luacheck: ignore self
  if vn.is_tensor(condition) or report.is_report(condition) then
    arguments.raise("type", "%s is always truthy; use vn.all(x), vn.any(x) or report.ok", core.describe(condition))
  end
  if not condition then error(DISCARD) end
end

local metatable = { __name = "vernier.Generator", __index = {} }
for name, method in pairs(g) do
  metatable.__index[name] = core.entry(name, function(self, ...)
    if getmetatable(self) ~= metatable then arguments.raise("type", "call it with a colon, as g:%s", name) end
    return method(self, ...)
  end, debug.getinfo(method, "u").nparams)
end

return {
  DISCARD = DISCARD,
  ---@param from vernier.Source
  ---@return vernier.Generator
  new = function(from) return setmetatable({ source = from }, metatable) end,
}
