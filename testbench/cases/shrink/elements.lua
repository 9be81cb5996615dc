-- Passes over the data of tensors: blank what does not matter, and list and gather what does.
local copy = require "vernier.cases.copy"
local data = require "vernier.cases.data"
local search = require "vernier.cases.shrink.search"
local slots = require "vernier.cases.shrink.slots"

local elements = {}

---@param s vernier.Shrinker
---@param i integer
---@return vernier.Data? choice
local function data_at(s, i)
  return s:is(i, "data") and s.choices[i] --[[@as vernier.Data]] or nil
end

---@param s vernier.Shrinker
---@param i integer
---@param changes table
---@return boolean
local function change(s, i, changes)
  return s:is(i, "data") and s:try(slots.set(s.choices, { i }, copy(s.choices[i], changes)))
end

---@param live integer[]
---@param first integer
---@param last integer
---@return integer[] live without those positions
local function blank(live, first, last)
  local rest = {}
  for k = 1, #live, 2 do
    local low, high = live[k], live[k + 1]
    for _, piece in ipairs { { low, math.min(high, first - 1) }, { math.max(low, last + 1), high } } do
      if piece[1] <= piece[2] then table.move(piece, 1, 2, #rest + 1, rest) end
    end
  end
  return rest
end

---@param choice vernier.Data in bulk form
---@return table window its start, its strides and its live positions, spelt out
local function window_of(choice)
  local start, strides = choice.start or 0, choice.strides or data.dense_strides(choice.shape)
  local last = start
  for axis, side in ipairs(choice.shape) do
    last = last + (side - 1) * strides[axis]
  end
  local live = blank(blank(choice.live or { start, last }, -1, start - 1), last + 1, math.maxinteger - 1)
  return { start = start, strides = strides, live = live }
end

-- These bound the candidates of one pass.
local MOST_PIECES, MOST_MOVED, NEAREST_OFFSETS <const> = 24, 16, 16

---Blanks halves, then quarters and so on, until few enough elements are left to list them.
---@param s vernier.Shrinker
---@param i integer
---@param fill vernier.Entry
local function narrow(s, i, fill)
  local choice = data_at(s, i)
  if not choice or not choice.pattern then return end
  local window = window_of(choice)
  window.fill = choice.live and choice.fill or fill
  local length = #window.live > 0 and window.live[#window.live] - window.live[1] + 1 or 0
  while length > 1 and not change(s, i, { hint = "list" }) do
    length = (length + 1) // 2
    local pieces = {}
    for k = 1, #window.live, 2 do
      for first = window.live[k], window.live[k + 1], length do
        pieces[#pieces + 1] = { first, math.min(first + length - 1, window.live[k + 1]) }
      end
    end
    if #pieces > MOST_PIECES then return end
    for k = #pieces, 1, -1 do
      local fewer = copy(window, { live = blank(window.live, pieces[k][1], pieces[k][2]) })
      if change(s, i, fewer) then window = fewer end
    end
  end
end

---Drops listed elements, many at a time and then one by one.
---@param s vernier.Shrinker
---@param i integer
local function thin_out(s, i)
  local function entries() return slots.get(s.choices, { i, "entries" }) or {} end
  local count = #entries()
  while count > 0 do
    for first = #entries() - count + 1, 1, -count do
      change(s, i, { entries = slots.without(entries(), first, count) })
    end
    count = count // 2
  end
end

---Adds up neighbouring elements, all of them or in pairs, for faults that depend on a total.
---@param s vernier.Shrinker
---@param i integer
local function add_up(s, i)
  local entries = slots.get(s.choices, { i, "entries" }) or {}
  for _, width in ipairs(#entries > 1 and { #entries, 2 } or {}) do
    local sums = {}
    for k, entry in ipairs(entries) do
      local last = (k - 1) % width > 0 and sums[#sums]
      if last then last[1] = last[1] + entry[1] else sums[#sums + 1] = copy(entry) end
    end
    if change(s, i, { entries = sums }) then return end
  end
end

---Lists the elements that the fill stood for, so that each can shrink on its own.
---@param s vernier.Shrinker
---@param i integer
local function spell_out(s, i)
  local choice = data_at(s, i)
  if not choice or not choice.entries then return end
  local size = data.size(choice.shape)
  local function try_offsets(first, last, factor)
    local entries = copy(choice.entries)
    for at = first, last do
      entries[#entries + 1] = { choice.fill[1] * factor, choice.fill[2], at = at } -- one already there wins
    end
    return change(s, i, { fill = { 0 }, entries = entries })
  end
  local count = math.min(size, data.MOST_ENTRIES - #choice.entries)
  local _ = choice.fill[1] == 0 or count < 1 or try_offsets(0, count - 1, 1) or try_offsets(size - count, size - 1, 1)
    or try_offsets(0, count - 1, size // count + 1) -- the same total, in fewer elements
end

---@param s vernier.Shrinker
function elements.blank(s)
  for i in s:each "data" do
    if not change(s, i, { fill = { 0 }, entries = {} }) then
      narrow(s, i, { 0 })
      narrow(s, i, { 1 })
      if slots.get(s.choices, { i, "pattern" }) then
        local _ = change(s, i, { hint = "list" }) or change(s, i, { fill = { 1 }, entries = {} })
          or change(s, i, { hint = "first" })
      end
      spell_out(s, i)
      thin_out(s, i)
      add_up(s, i)
    end
  end
end

---Moves listed elements toward the start, all tensors together and then each element alone.
---@param s vernier.Shrinker
function elements.gather(s)
  local offsets, nearest = {}, math.maxinteger
  for i in s:each "data" do
    for k, entry in ipairs(slots.get(s.choices, { i, "entries" }) or {}) do
      offsets[#offsets + 1], nearest = { i, "entries", k, "at" }, math.min(nearest, entry.at)
    end
  end
  local before = s.choices
  search.lower(#offsets > 0 and nearest or 0, function(at)
    local moved = before
    for _, slot in ipairs(offsets) do
      moved = slots.set(moved, slot, slots.get(before, slot) - nearest + at)
    end
    return s:try(moved)
  end)
  for k = 1, math.min(#offsets, MOST_MOVED) do
    before = s.choices
    local function try(at) return s:try(slots.set(before, offsets[k], at)) end
    local at = slots.get(before, offsets[k]) or 0
    search.lower(at, try, math.min(at, NEAREST_OFFSETS))
  end
end

return elements
