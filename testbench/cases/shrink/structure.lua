-- Passes that make a case smaller: shorter sides, fewer axes, fewer choices, tidier lists.
local copy = require "vernier.cases.copy"
local data = require "vernier.cases.data"
local search = require "vernier.cases.shrink.search"
local slots = require "vernier.cases.shrink.slots"

local structure = {}

-- These bound the candidates of one pass.
local MOST_GAPS, LATER_CHOICES, LATER_SIDES, LONGEST_TRADED_SIDE <const> = 16, 16, 3, 300
local CHOICES_IN_A_ROUND, MOST_STRETCHES, LONGEST_EDITED_LIST <const> = 6, 32, 16

---@param s vernier.Shrinker
---@param slot vernier.Slot
---@param hint? integer where data loses its elements
---@param scan? integer
local function lower_side(s, slot, hint, scan)
  local side = slots.get(s.choices, slot)
  if math.type(side) ~= "integer" then return end
  search.lower(side, function(x) return s:try(slots.hint(slots.set(s.choices, slot, x), hint)) end, scan)
end

---Shortens sides from the back, then from the front. Any integer may be a side.
---@param s vernier.Shrinker
---@param scan? integer
function structure.sides(s, scan)
  for _, slot in ipairs(slots.find(s.choices, "shape integer")) do
    lower_side(s, slot, nil, scan)
    lower_side(s, slot, 0, scan)
  end
end

---The indices just after each listed element: where a stretch that does not matter can begin.
---@param choices vernier.Choice[]
---@return integer[]
local function gaps(choices)
  local seen, found = {}, {}
  for _, choice in ipairs(choices) do
    ---@cast choice vernier.Data
    for _, entry in ipairs(choice.entries or {}) do
      for _, i in ipairs(data.index(entry.at, choice.shape)) do
        if not seen[i] and #found < MOST_GAPS then found[#found + 1], seen[i] = i + 1, true end
      end
    end
  end
  return found
end

---Cuts out the middle of an axis, between elements that matter.
---@param s vernier.Shrinker
function structure.middles(s)
  for _, slot in ipairs(slots.find(s.choices, "shape integer")) do
    for _, cut in ipairs(gaps(s.choices)) do
      local side = slots.get(s.choices, slot)
      if math.type(side) == "integer" and side > cut + 1
        and s:try(slots.hint(slots.set(s.choices, slot, side - 1), cut)) then
        lower_side(s, slot, cut)
      end
    end
  end
end

---@param choices vernier.Choice[]
---@param from integer the index of a shape
---@param axis integer which it has lost
---@return vernier.Choice[] choices whose later permutations and lists of axes have lost it too
local function renumber(choices, from, axis)
  for i = from + 1, #choices do
    if choices[i].kind == "list" then
      local list = {}
      for _, item in ipairs(choices[i].value) do
        if item ~= axis then list[#list + 1] = item > axis and item - 1 or item end
      end
      choices = slots.set(choices, { i, "value" }, list)
    end
  end
  return choices
end

---@param s vernier.Shrinker
---@param i integer the index of a shape
---@param axis integer
---@return boolean
local function drop_axis(s, i, axis)
  local shape = s.choices[i].value
  local rest = slots.without(shape, axis, 1)
  local fewer = slots.set(s.choices, { i, "value" }, rest)
  if s:try(renumber(fewer, i, axis)) or s:try(fewer) then return true end
  for k = i + 1, math.min(#fewer, i + LATER_CHOICES) do
    -- An integer may name an axis, and a pick the axes of a layout.
    local kind, x = fewer[k].kind, fewer[k].value
    if kind == "integer" and x ~= 0 and s:try(slots.set(fewer, { k, "value" }, x > 0 and x - 1 or x + 1)) then
      return true
    end
    for variant = 0, kind == "pick" and shape[axis] == 1 and 3 or -1 do
      if s:try(slots.set(fewer, { k, "value" }, variant)) then return true end
    end
  end
  if not rest[axis] then return false end
  local merged = copy(rest, { [axis] = shape[axis] * rest[axis] })
  return s:try(slots.hint(renumber(slots.set(s.choices, { i, "value" }, merged), i, axis), "flat"))
end

---Drops axes, or merges them with their neighbours.
---@param s vernier.Shrinker
function structure.axes(s)
  for i in s:each "shape" do
    local axis = 1
    while s:is(i, "shape") and axis <= #s.choices[i].value do
      if not drop_axis(s, i, axis) then axis = axis + 1 end
    end
  end
end

---Moves length from one side to another, for faults that depend on the number of elements.
---@param s vernier.Shrinker
function structure.products(s)
  local found = slots.find(s.choices, "shape integer")
  for i, first in ipairs(found) do
    for k = i + 1, math.min(#found, i + LATER_SIDES) do
      local a, b = slots.get(s.choices, first), slots.get(s.choices, found[k])
      local is_pair = math.type(a) == "integer" and math.type(b) == "integer"
        and a > 1 and b > 0 and a * (b + 0.0) < 2 ^ 40
      for side = 1, is_pair and math.min(a * b, LONGEST_TRADED_SIDE) or 0 do
        local other = (side < a and a * b or a * b - 1) // side
        if other == 0 or side > 2 * math.max(a, b) then break end
        if s:try(slots.hint(slots.set(slots.set(s.choices, first, side), found[k], other), "flat")) then break end
      end
    end
  end
end

---Removes one round of a loop in `generate`, whether a count or a coin drives it.
---@param s vernier.Shrinker
function structure.rounds(s)
  for i in s:each "pick" do
    for count = 1, CHOICES_IN_A_ROUND do
      while s:is(i, "pick") and s.choices[i].value == 1 and s:try(slots.without(s.choices, i, count)) do end
    end
  end
  for i in s:each "integer" do
    local at = i + 1
    while s:is(i, "integer") and s.choices[i].value > 0 and at <= #s.choices do
      local fewer = slots.set(s.choices, { i, "value" }, s.choices[i].value - 1)
      local count = #s.choices - s:length(fewer)
      if count <= 0 then break end
      if not s:try(slots.without(fewer, at, count)) then at = at + 1 end
    end
  end
end

---@param list integer[]
---@param first integer
---@param count integer
---@return integer[] list a copy with that stretch sorted
local function sort_stretch(list, first, count)
  local stretch = table.move(list, first, math.min(#list, first + count - 1), 1, {})
  table.sort(stretch)
  return table.move(stretch, 1, #stretch, first, copy(list))
end

---Shortens lists of axes, and brings permutations toward the identity.
---@param s vernier.Shrinker
function structure.lists(s)
  for i in s:each "list" do
    local slot = { i, "value" }
    local function edit(change, ...)
      return s:is(i, "list") and s:try(slots.set(s.choices, slot, change(s.choices[i].value, ...)))
    end
    local length = #s.choices[i].value
    local count = length
    while count > 1 and length // count <= MOST_STRETCHES do
      for first = 1, length, count do
        edit(sort_stretch, first, count)
      end
      count = (count + 1) // 2
    end
    for k = length <= LONGEST_EDITED_LIST and length or 0, 1, -1 do
      edit(slots.without, k, 1)
      for item = 1, length + LONGEST_EDITED_LIST do
        if edit(function(list)
          local swapped = {}
          for at, old in ipairs(list) do
            swapped[at] = list[k] and item < list[k] and (at == k and item or old == item and list[k]) or old
          end
          return swapped
        end) then break end
      end
    end
  end
end

return structure
