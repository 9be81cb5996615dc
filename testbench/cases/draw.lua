-- One choice of each kind: drawn at random, or taken from the record and made to fit. Where the record
-- has run out, the choice is the simplest there is.
local aim = require "vernier.cases.aim"
local core = require "vernier.core"
local data = require "vernier.cases.data"
local domain = require "vernier.cases.domain"
local source = require "vernier.cases.source"

local draw = {}
local below, keep, take, word = source.below, source.keep, source.take, source.word

-- One list in so many is rising, and one falling.
local SORTED_ODDS <const> = 8
-- Special values must meet each other, and operands must tie. So of ROLLS tensors, SAME_PATTERN_ROLLS take the pattern
-- of the one before, and one of those its very values.
local ROLLS, SAME_PATTERN_ROLLS <const> = 16, 6
-- Seeds are kept short for the sake of replay strings.
local SEED_BITS <const> = 40

---@param from vernier.Source
---@param kind string
---@param simplest any
---@return any
local function recorded(from, kind, simplest)
  local choice = take(from, kind)
  return choice and choice.value or simplest
end

---@param from vernier.Source
---@param allowed vernier.Domain
---@return integer
function draw.integer(from, allowed)
  local value = from.state and aim.integer(from, allowed) or domain.fit(allowed, recorded(from, "integer", 0))
  keep(from, { kind = "integer", value = value })
  return value --[[@as integer]]
end

---@param from vernier.Source
---@param count integer
---@param weights? {weight: number}[]
---@return integer index from 1
function draw.pick(from, count, weights)
  local value
  if not from.state then
    value = math.max(0, math.min(count - 1, recorded(from, "pick", 0)))
  else
    value = weights and aim.weighted(from, weights) - 1 or below(from, count)
  end
  keep(from, { kind = "pick", value = value })
  return value + 1
end

---@param from vernier.Source
---@param dtype vernier.Dtype
---@param allowed vernier.Domain
---@param patterns integer[]
---@return number
function draw.float(from, dtype, allowed, patterns)
  local value
  if from.state then
    local pattern = patterns[below(from, #patterns) + 1]
    value = core.pattern(pattern, word(from), dtype, allowed.low, allowed.high, allowed.nan, allowed.whole, {}):item()
  else
    value = recorded(from, "float", 0.0)
  end
  value = domain.fit(allowed, value)
  keep(from, { kind = "float", value = value, dtype = dtype })
  return value
end

---@param sides vernier.Domain[]
---@param wanted integer[]
---@param max_size integer
---@return integer[]
local function fit_shape(sides, wanted, max_size)
  local shape, size = {}, 1.0
  for axis, allowed in ipairs(sides) do
    shape[axis] = domain.fit(allowed, wanted[axis] or 1)
    size = size * math.max(1, shape[axis])
  end
  for axis = #sides, 1, -1 do
    if size <= max_size then break end
    size = size / math.max(1, shape[axis]) * math.max(1, sides[axis].low)
    shape[axis] = sides[axis].low
  end
  return shape
end

---@param from vernier.Source
---@param ranks vernier.Domain
---@param sides_of fun(rank: integer): vernier.Domain[]
---@param max_size integer
---@return integer[] shape the caller's own
function draw.shape(from, ranks, sides_of, max_size)
  local shape
  if from.state then
    shape = aim.shape(from, sides_of(aim.integer(from, ranks)), max_size)
  else
    local wanted = recorded(from, "shape", {})
    shape = fit_shape(sides_of(domain.fit(ranks, #wanted) --[[@as integer]]), wanted, max_size)
  end
  keep(from, { kind = "shape", value = shape })
  return { table.unpack(shape) }
end

---Distinct numbers from 1 to `most`.
---@param from vernier.Source
---@param most integer
---@param counts vernier.Domain how many, at most `most`
---@return integer[] list the caller's own
function draw.list(from, most, counts)
  local list, used = {}, {}
  if from.state then
    local count, roll = aim.integer(from, counts), below(from, SORTED_ODDS)
    table.move(aim.shuffle(from, most), 1, count, 1, list)
    if roll < 2 then table.sort(list, function(a, b) return roll == 0 and a < b or roll == 1 and a > b end) end
  else
    for _, item in ipairs(recorded(from, "list", {})) do
      if item >= 1 and item <= most and not used[item] then list[#list + 1], used[item] = item, true end
    end
    local count = domain.fit(counts, #list) --[[@as integer]]
    for item = 1, most do
      if not used[item] then list[#list + 1] = item end
    end
    list = table.move(list, 1, count, 1, {})
  end
  keep(from, { kind = "list", value = list })
  return table.move(list, 1, #list, 1, {})
end

---The caller keeps this choice, once its layout has had a say.
---@param from vernier.Source
---@param shape integer[]
---@param dtype vernier.Dtype
---@param allowed vernier.Domain
---@param patterns integer[]
---@return vernier.Data
function draw.data(from, shape, dtype, allowed, patterns)
  if not from.state then return data.adapt(take(from, "data") --[[@as vernier.Data?]], shape, dtype, allowed) end
  if data.size(shape) == 0 then return data.adapt(nil, shape, dtype, allowed) end
  local pattern, seed = patterns[below(from, #patterns) + 1], word(from) >> 64 - SEED_BITS
  local last = from.last_data
  if last and from.last_patterns == patterns then
    local roll = below(from, ROLLS)
    if roll < SAME_PATTERN_ROLLS then pattern = last.pattern --[[@as integer]] end
    if roll == 0 then seed = last.seed --[[@as integer]] end
  end
  from.last_data = { kind = "data", dtype = dtype, shape = shape, pattern = pattern, seed = seed }
  from.last_patterns = patterns
  return from.last_data
end

return draw
