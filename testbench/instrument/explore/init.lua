-- Explores a traced kernel, and gives the cases that a check should judge beside those that it draws.
local Explorer = require "vernier.instrument.explore.explorer"
local Scalars = require "vernier.instrument.explore.scalars"
local Values = require "vernier.instrument.explore.values"
local ordinals = require "vernier.instrument.explore.ordinals"
local tablex = require "pl.tablex"

local MOST_VALUE_CALLS = 1200
---The styles in which a kept visit is judged again. Sums of whole numbers are exact, so a lost term shows at any
---length, and with "late" it outweighs the others. With "found" the arrays hold the values that the sweeps found.
local STYLES = { "whole", "any" }
local STYLES_OF_A_NEW_BRANCH = { "whole", "late", "usual", "found", "few", "any", "any" }
-- What all the repeats of one visit, and of all visits, may cost.
local REPEAT_COST, MOST_REPEAT_COST = 1e5, 3e7
-- Found values go into arrays so many at a time, unless that takes too many cases.
local VALUES_IN_A_CASE, MOST_CASES_OF_AN_ARRAY, MOST_ENTRIES = 16, 24, 256
local MOST_CASES_OF_A_PARAMETER, MOST_CASES_OF_SCALARS = 48, 600
-- So many values of an integer are each tried: at least the first, and up to the second where the code has a table.
local FEW_VALUES, MANY_VALUES = 130, 1030
local SHORTEST_TABLE, MOST_COST_OF_AN_INDEX, MOST_SIZES_AS_INDICES = 16, 1000, 520
local MOST_SPECIAL, MOST_IN_A_SEQUENCE, LEAST_IN_A_SEQUENCE = 12, 64, 9
---Each ends in a tail that is shorter than a vector.
local SIDES = { 3, 5, 11, 19, 37, 67, 131, 259 }

---@param explorer vernier.Explorer
---@param found table<string, number[]> by array
---@param points vernier.Point[] gains each kept visit, and its scalars again with other data
local function add_kept(explorer, found, points)
  local spent, is_repeated = 0, {}
  for _, visit in ipairs(explorer.kept) do
    local point = visit.point
    local key = table.concat(tablex.imap(function(name) return point.sizes[name] end, explorer.subject.sizes), " ")
    points[#points + 1] = not point.is_drawn and point or nil
    local is_worth_it = visit.has_new_mark or not point.is_drawn and not point.fillings and not is_repeated[key]
    for i, style in ipairs(not is_worth_it and {} or visit.has_new_mark and STYLES_OF_A_NEW_BRANCH or STYLES) do
      local is_affordable = i * visit.cost <= REPEAT_COST or i <= 2 and visit.has_new_mark
        or i == 1 and visit.cost <= 2 * REPEAT_COST
      if is_affordable and spent < MOST_REPEAT_COST then
        spent, is_repeated[key] = spent + visit.cost, true
        local parameters = {}
        for name, parts in pairs(point.parameters) do
          parameters[name] = (visit.has_new_mark or (point.pinned or {})[name]) and parts or nil
        end
        points[#points + 1] = {
          number = explorer:new_number(), sizes = point.sizes, parameters = parameters, fillings = point.fillings,
          style = style ~= "any" and style ~= "found" and style or nil, values = style == "found" and found or nil,
        }
      end
    end
  end
end

---@param explorer vernier.Explorer
---@param side integer
---@return vernier.Point
local function point_of_side(explorer, side)
  local sizes = {}
  for _, size in ipairs(explorer.subject.sizes) do
    sizes[size] = side
  end
  return { number = explorer:new_number(), sizes = sizes, style = "usual" }
end

---@param explorer vernier.Explorer
---@param name string of an array
---@param wanted integer
---@return vernier.Point? point the first with so many elements in it, or else the one with the most
---@return integer count
local function roomy_point(explorer, name, wanted)
  local subject, best, most = explorer.subject, nil, 0
  for _, side in ipairs(SIDES) do
    local point = subject.settle(point_of_side(explorer, side), subject.reach)
    local count = point and subject.count(name, point) or 0
    if count > most then best, most = point, count end
    if most >= wanted then break end
  end
  return best, math.min(most, MOST_ENTRIES)
end

---Each value comes at least twice where there is room, so that it meets more than one lane.
---@param explorer vernier.Explorer
---@param name string
---@param values number[]
---@param points vernier.Point[] gains cases that hold them all between them
local function add_elements(explorer, name, values, points)
  local step = math.max(VALUES_IN_A_CASE, -(-#values // MOST_CASES_OF_AN_ARRAY))
  local base, count = roomy_point(explorer, name, 2 * step + 1)
  if not base then return end
  step = math.min(step, count)
  for first = 1, math.min(#values, step * MOST_CASES_OF_SCALARS), step do
    local length, entries = math.min(step, #values - first + 1), {}
    for at = 0, count - 1 do
      entries[at + 1] = { values[first + at % length], values[first + at // 2 % length], at = at }
    end
    points[#points + 1] = {
      number = explorer:new_number(), sizes = base.sizes, style = "usual",
      fillings = { [name] = { fill = values[first], entries = entries } },
    }
  end
end

---Several integers in a row may mean something, as the bytes of a marker do. They are tried as they are written.
---@param explorer vernier.Explorer
---@param slot vernier.ValueSlot
---@param constants number[]
---@param points vernier.Point[] gains a case
local function add_sequences(explorer, slot, constants, points)
  local entries = {}
  for _, constant in ipairs(constants) do
    local fits = math.type(constant) == "integer" and constant >= LEAST_IN_A_SEQUENCE and constant <= slot.allowed.high
    entries[#entries + 1] = fits and #entries < MOST_IN_A_SEQUENCE and { constant, at = #entries } or nil
  end
  local base, count = roomy_point(explorer, slot.name, #entries)
  if not (base and entries[2]) then return end
  base.fillings = { [slot.name] = { fill = 0, entries = tablex.sub(entries, 1, count) } }
  points[#points + 1] = base
  explorer:visit(base, Explorer.CHEAP)
end

---An index into a table is never compared, and each entry may be wrong on its own.
---@param explorer vernier.Explorer
---@param length integer of the longest table
---@param points vernier.Point[] gains one for each value of each integer parameter, and each size up to that length
local function add_indices(explorer, length, points)
  local base
  for _, side in ipairs(SIDES) do
    local point = explorer.subject.settle(point_of_side(explorer, side), MOST_COST_OF_AN_INDEX)
    base = point and (not base or tablex.find(tablex.values(point.sizes), side)) and point or base
  end
  if not base then return end
  local function add(field, name, value)
    local point = { number = explorer:new_number(), sizes = base.sizes, parameters = {}, pinned = { [name] = true } }
    point[field] = tablex.update(tablex.copy(point[field]), { [name] = value })
    point.style = "usual"
    points[#points + 1] = explorer.subject.settle(point, Explorer.CHEAP)
  end
  length = length >= SHORTEST_TABLE and math.min(length, MANY_VALUES) or -1
  for _, slot in ipairs(explorer.subject.slots) do
    local allowed = slot.allowed
    local low, high = allowed.low, allowed.high
    if high < low or high - (low + 0.0) >= (length > 0 and MANY_VALUES or FEW_VALUES) then
      low, high = math.max(low, 0), high < low and length or math.min(high, length)
    end
    if not (slot.is_array or allowed.format or allowed.alternatives) then
      for value = low, high do
        add("parameters", slot.name, { value })
      end
    end
  end
  for _, name in ipairs(explorer.subject.sizes) do
    for size = 1, math.min(length, MOST_SIZES_AS_INDICES // #explorer.subject.sizes) do
      add("sizes", name, size)
    end
  end
end

---@param subject vernier.Subject
---@param written vernier.Written
---@return vernier.Point[] points
---@return table<integer, true> marks those that they and the first drawn cases reach
---@return vernier.Point[] special a few whose scalars were chosen to reach a branch, and did
return function(subject, written)
  local explorer = Explorer.new(subject)
  local scalars, plain = Scalars.start(explorer, written)
  local base, points, found, searches = plain[1] or explorer.kept[1], {}, {}, {}
  if not base then return points, explorer.is_set, {} end
  scalars:try_written(base.point)
  scalars:combine(base)
  for i, slot in ipairs(subject.slots) do
    searches[i] = Values.new(explorer, slot, written.constants, MOST_VALUE_CALLS // #subject.slots)
  end
  local settings, done = { base }, 0
  repeat
    for _, visit in ipairs(settings) do
      for _, search in ipairs(searches) do
        search:sweep(visit)
      end
    end
    scalars:follow_kept()
    -- The later visits come first: they are the special ones.
    settings = {}
    for i = #explorer.kept, done + 1, -1 do
      settings[#settings + 1] = explorer.kept[i].has_new_mark and explorer.kept[i] or nil
    end
    done = #explorer.kept
  until not settings[1]
  for _, search in ipairs(searches) do
    local values = search:found()
    if search.slot.is_array then
      found[search.slot.name] = values[1] and values
      add_elements(explorer, search.slot.name, values, points)
      if not search.slot.allowed.format then add_sequences(explorer, search.slot, written.constants, points) end
    end
    local most = subject.sizes[1] and MOST_CASES_OF_A_PARAMETER or MOST_CASES_OF_SCALARS
    for i = 1, search.slot.is_array and 0 or math.min(most, #search.pool) do
      local point = search:point_with(base.point, ordinals.value(search.slot.allowed, search.pool[i]))
      points[#points + 1] = tablex.update(point, { number = explorer:new_number() })
    end
  end
  add_indices(explorer, written.table_length, points)
  add_kept(explorer, found, points)
  local special = {}
  for _, visit in ipairs(explorer.kept) do
    special[#special + 1] = visit.has_new_mark and visit.point.pinned and #special < MOST_SPECIAL and visit.point or nil
  end
  return points, explorer.is_set, special
end
