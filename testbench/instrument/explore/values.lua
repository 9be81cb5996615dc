-- Finds the values of a parameter or of an array's elements at which a traced kernel changes its path. Where two values
-- take different paths, the range between them is halved down to two neighbours. That needs no knowledge of what the
-- kernel compares: it may be x, |x|, x * x or the bits of x.
local Explorer = require "vernier.instrument.explore.explorer"
local ordinals = require "vernier.instrument.explore.ordinals"
local tablex = require "pl.tablex"
local traced = require "vernier.instrument.traced"

---@class vernier.ValueSearch
---@field explorer vernier.Explorer
---@field slot vernier.ValueSlot
---@field pool integer[] the ordinals of the values that are worth judging, in the order of their finding
---@field edges integer[] those of them beside which a path has changed
---@field is_pooled table<integer, true>
---@field is_swept table<integer, true> the marks that its sweeps have met
---@field calls number that are left to it; a long one counts as several
local Values = {}
Values.__index = Values

---One slot's values in one setting of all else.
---@class vernier.ValueSweep
---@field search vernier.ValueSearch
---@field base vernier.Point
---@field is_lone boolean only the first element has the value, and the others are 0
---@field visits table<integer, vernier.Visit|false> by ordinal
---@field calls number likewise
---@field depends? boolean some comparison has had the value as an operand

local COARSE = { 0, 2 ^ -20, 0.3, 1, 3, 20, 1000, 2 ^ 20, math.huge }
local LEAST_POWER, MOST_POWER, POWER_STEP = -14, 14, 2
local MOST_CALLS_IN_A_SWEEP, MOST_POOLED, MOST_POOLED_IN_A_GRID, MOST_ROOTS = 420, 3000, 72, 12
local MOST_WORK_OF_A_CALL = 5 * Explorer.CALL_WORK
local NEIGHBOURS = { 0, 1, -1 }

---@param self vernier.ValueSearch
---@param ordinal integer
local function add_to_pool(self, ordinal)
  local allowed = self.slot.allowed
  ordinal = ordinals.of(allowed, ordinals.value(allowed, ordinal))
  if self.is_pooled[ordinal] or #self.pool >= MOST_POOLED then return end
  self.pool[#self.pool + 1], self.is_pooled[ordinal] = ordinal, true
end

---Adds a constant of either sign, and its neighbours.
---@param constant number
function Values:add_constant(constant)
  for _, sign in ipairs(constant == constant and { 1, -1 } or {}) do
    for _, step in ipairs(NEIGHBOURS) do
      add_to_pool(self, ordinals.of(self.slot.allowed, sign * constant) + step)
    end
  end
end

---@param base vernier.Point
---@param value number
---@param is_lone? boolean
---@return vernier.Point
function Values:point_with(base, value, is_lone)
  local point, name = tablex.copy(base), self.slot.name
  if self.slot.is_array then
    point.fillings = tablex.copy(base.fillings or {})
    point.fillings[name] = { fill = is_lone and 0 or value, entries = { is_lone and { value, value, at = 0 } or nil } }
  else
    point.parameters, point.pinned = tablex.copy(base.parameters), tablex.copy(base.pinned or {})
    point.parameters[name], point.pinned[name] = { value, 0 }, true
  end
  return point
end

---Where an operand is the value itself, the other is a threshold, even one from a table that is made at run time.
---@param sweep vernier.ValueSweep
---@param comparison vernier.TracedComparison
---@param value number
local function note_operands(sweep, comparison, value)
  local search = sweep.search
  if comparison.is_real ~= (search.slot.allowed.format ~= nil) or value == 0 or value == 1 then return end
  local is_unsigned = not comparison.is_real and search.slot.allowed.low >= 0
  local mask = is_unsigned and ~(-1 << 8 * comparison.bytes)
  for at = 1, #comparison do
    local own, other = comparison[at], comparison[at % 2 == 1 and at + 1 or at - 1]
    if mask then own, other = own & mask, other & mask end
    if math.abs(own) == math.abs(value) and own ~= other then
      sweep.depends = true
      if comparison.is_real or math.abs(other - own) > 1 then search:add_constant(other) end
    end
  end
end

---@param sweep vernier.ValueSweep
---@param ordinal integer
---@return string? path nil when there is no call, or no more budget
local function path_at(sweep, ordinal)
  local search, visit = sweep.search, sweep.visits[ordinal]
  if visit == nil and sweep.calls > 0 then
    local value = ordinals.value(search.slot.allowed, ordinal)
    visit = search.explorer:visit(search:point_with(sweep.base, value, sweep.is_lone), Explorer.CHEAP, true) or false
    local calls = visit and visit.work / Explorer.CALL_WORK or 1
    sweep.visits[ordinal], sweep.calls, search.calls = visit, sweep.calls - calls, search.calls - calls
    local trace = visit and visit.trace or { marks = {}, comparisons = {} }
    for _, mark in ipairs(trace.marks) do
      search.is_swept[mark] = true
    end
    for _, comparison in ipairs(trace.comparisons) do
      note_operands(sweep, comparison, value)
    end
  end
  return visit and (visit.trace and visit.trace.path or "fault") or nil
end

---@param sweep vernier.ValueSweep
---@param sizes number[]
local function visit_both_signs(sweep, sizes)
  for _, size in ipairs(sizes) do
    path_at(sweep, ordinals.of(sweep.search.slot.allowed, size))
    path_at(sweep, ordinals.of(sweep.search.slot.allowed, -size))
  end
end

---@param sweep vernier.ValueSweep
---@return integer[] ordinals that have been called, in order
local function visited(sweep)
  local list = tablex.filter(tablex.keys(sweep.visits), function(ordinal) return sweep.visits[ordinal] end)
  table.sort(list)
  return list
end

---@param sweep vernier.ValueSweep
---@param low integer
---@param high integer
local function bisect(sweep, low, high)
  local first, last = path_at(sweep, low), path_at(sweep, high)
  if not first or not last or first == last then return end
  if low + 1 < high then
    local middle = ordinals.middle(low, high)
    bisect(sweep, low, middle)
    return bisect(sweep, middle, high)
  end
  for _, ordinal in ipairs { low, high } do
    add_to_pool(sweep.search, ordinal)
    table.insert(sweep.search.edges, ordinal)
    sweep.search.explorer:keep(sweep.visits[ordinal] or nil)
  end
end

---A narrow window, such as |2x - 7| < 1e-4, has the same path on both sides. So a comparison of floats that has gone
---only one way is followed along a straight line, from two values to where its operands would meet.
---@param sweep vernier.ValueSweep
local function visit_roots(sweep)
  local allowed, outcomes, before, roots = sweep.search.slot.allowed, sweep.search.explorer.outcomes, {}, {}
  for _, ordinal in ipairs(visited(sweep)) do
    local x, trace = ordinals.value(allowed, ordinal), sweep.visits[ordinal].trace
    for _, comparison in ipairs(trace and trace.comparisons or {}) do
      local seen, last = outcomes[comparison.id], before[comparison.id]
      if comparison.is_real and (seen == traced.BELOW or seen == traced.ABOVE) then
        local gap = comparison[3] - comparison[4]
        local root = last and x - gap * (x - last.x) / (gap - last.gap)
        if root and math.abs(root) < math.huge then
          roots[#roots + 1] = { x = root, gap = math.max(math.abs(gap), math.abs(last.gap)), order = #roots }
        end
        before[comparison.id] = { x = x, gap = gap }
      end
    end
  end
  table.sort(roots, function(a, b) return a.gap < b.gap or a.gap == b.gap and a.order < b.order end)
  local spent = sweep.calls - MOST_ROOTS
  for _, root in ipairs(roots) do
    if sweep.calls > spent then path_at(sweep, ordinals.of(allowed, root.x)) end
  end
end

---@param sweep vernier.ValueSweep
---@return integer[][] pairs of neighbouring ordinals whose paths differ, those of moderate values first
local function changes_of_path(sweep)
  local list, changes, one = visited(sweep), {}, ordinals.of(sweep.search.slot.allowed, 1)
  for i = 2, #list do
    if path_at(sweep, list[i - 1]) ~= path_at(sweep, list[i]) then
      changes[#changes + 1] = { list[i - 1], list[i], oddness = math.abs(math.abs(list[i] + 0.0) - one) }
    end
  end
  table.sort(changes, function(a, b) return a.oddness < b.oddness or a.oddness == b.oddness and a[1] < b[1] end)
  return changes
end

---@param self vernier.ValueSearch
---@param base vernier.Point
---@param is_lone boolean
local function run_sweep(self, base, is_lone)
  local sweep = { search = self, base = base, is_lone = is_lone, visits = {} }
  sweep.calls = math.min(self.calls, MOST_CALLS_IN_A_SWEEP)
  visit_both_signs(sweep, COARSE)
  visit_roots(sweep)
  if not sweep.depends and not changes_of_path(sweep)[1] then return end
  local format = self.slot.allowed.format
  for power = format and LEAST_POWER or 1, format and MOST_POWER or 62, format and POWER_STEP or 1 do
    visit_both_signs(sweep, { 2 ^ power })
  end
  for _, ordinal in ipairs { -1, 1 } do -- or the edge of 0 would take the most halvings of all
    path_at(sweep, ordinals.of(self.slot.allowed, ordinals.value(self.slot.allowed, ordinal)))
  end
  for _, known in ipairs { self.edges, not is_lone and self.pool or nil } do
    for i = 1, math.min(#known, MOST_POOLED_IN_A_GRID) do
      path_at(sweep, known[i])
    end
  end
  visit_roots(sweep)
  for _, change in ipairs(changes_of_path(sweep)) do
    bisect(sweep, change[1], change[2])
  end
end

---Sweeps the values in the setting of a visit, if that reaches code which no sweep of this slot has.
---@param visit vernier.Visit
function Values:sweep(visit)
  local marks = visit.work <= MOST_WORK_OF_A_CALL and visit.trace and visit.trace.marks or {}
  if self.calls <= 0 or not tablex.find_if(marks, function(mark) return not self.is_swept[mark] end) then return end
  for _, mark in ipairs(marks) do
    self.is_swept[mark] = true
  end
  local base = tablex.update(tablex.copy(visit.point), { style = "usual", is_drawn = false })
  run_sweep(self, base, false)
  if self.slot.is_array and self.explorer.subject.count(self.slot.name, base) > 1 then run_sweep(self, base, true) end
end

---@return number[] values of the pool, by magnitude, so that those in one array do not drown each other
function Values:found()
  local allowed = self.slot.allowed
  local list = tablex.imap(function(ordinal) return ordinals.value(allowed, ordinal) end, self.pool)
  table.sort(list, function(a, b)
    local first, second = math.abs(a + 0.0), math.abs(b + 0.0)
    return first < second or first == second and a < b
  end)
  return list
end

---@param explorer vernier.Explorer
---@param slot vernier.ValueSlot
---@param constants number[] that are written in the code
---@param calls integer that it may make
---@return vernier.ValueSearch
function Values.new(explorer, slot, constants, calls)
  local self = setmetatable({
    explorer = explorer, slot = slot, pool = {}, edges = {}, is_pooled = {}, is_swept = {}, calls = calls,
  }, Values)
  for _, constant in ipairs(constants) do
    if #self.pool < MOST_POOLED // 2 then self:add_constant(constant) end
  end
  return self
end

return Values
