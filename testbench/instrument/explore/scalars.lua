-- Steers sizes and integer parameters by the comparisons of a traced kernel: to each constant, and to either side.
local Explorer = require "vernier.instrument.explore.explorer"
local tablex = require "pl.tablex"
local traced = require "vernier.instrument.traced"

local EQUAL, BELOW, ABOVE = traced.EQUAL, traced.BELOW, traced.ABOVE
local EVERY_OUTCOME = EQUAL | BELOW | ABOVE | traced.JUST_BELOW | traced.JUST_ABOVE

---@class vernier.ScalarSearch
---@field explorer vernier.Explorer
---@field written vernier.Written
---@field names string[] the sizes, then the integer parameters
---@field is_size table<string, true>
---@field is_fixed table<integer, boolean> the comparisons that no input changes, such as of a short loop
---@field is_of_data table<integer, true> those whose operands follow the elements of an array
---@field tries table<integer, integer> by comparison
---@field visits table<string, vernier.Visit|false> by their scalars
---@field is_halved table<integer, true> by comparison
---@field special table<string, integer>[] changes of one scalar that reached a new branch
---@field calls integer
---@field package followed integer of the explorer's kept visits
local Scalars = {}
Scalars.__index = Scalars

local MOST_CALLS, MOST_TRIES, MOST_TRIES_FOR_EQUALITY, MOST_COMBINED = 800, 24, 96, 24
-- A comparison is fixed if it had the same operands in so many drawn cases.
local TIMES_FOR_FIXED = 8
-- Sizes that differ from each other and from most constants, so that an operand tells which of them it is.
local SMALL_SIZES, MEDIUM_SIZES, LONG_SIZE = { 5, 7, 3, 11, 13 }, { 37, 19, 23, 5, 3 }, 4099
-- The drawn cases have every smaller size already.
local LEAST_WRITTEN_SIZE, MOST_WRITTEN_SIZES, MOST_TUPLES = 73, 12, 24
local NEIGHBOURS = { 0, 1, -1 }
-- A step of this keeps the remainder by any usual block.
local USUAL_MODULUS = 256
local GROWTH, REACHES_IN_A_LONG_SHOT = 4, 12

---@param point vernier.Point
---@param name string
---@return integer
local function value_of(point, name)
  return point.sizes[name] or point.parameters[name][1] --[[@as integer]]
end

---@param size integer
---@return integer power of two, the least that is no smaller
local function power_from(size)
  return 1 << math.min(62, math.ceil(math.log(math.max(1, size), 2)))
end

---@param self vernier.ScalarSearch
---@return number cost that a call may have which is no more than a guess
local function far_reach(self)
  return REACHES_IN_A_LONG_SHOT * self.explorer.subject.reach
end

---Visits a point with some scalars changed, unless that has been done.
---@param base vernier.Point
---@param changes table<string, integer>
---@param most number
---@return vernier.Visit? visit
---@return vernier.Visit? earlier the visit that was made before
function Scalars:try(base, changes, most)
  local point = {
    sizes = tablex.copy(base.sizes), parameters = tablex.copy(base.parameters), pinned = tablex.copy(base.pinned or {}),
    fillings = base.fillings, style = "usual",
  }
  for name, value in pairs(changes) do
    if self.is_size[name] then point.sizes[name] = value else point.parameters[name] = { value } end
    point.pinned[name] = true
  end
  local key = table.concat(tablex.imap(function(name) return value_of(point, name) end, self.names), " ")
  if self.visits[key] ~= nil or self.calls >= MOST_CALLS then return nil, self.visits[key] or nil end
  point.number = self.explorer:new_number()
  local visit = self.explorer:visit(point, most)
  self.visits[key], self.calls = visit or false, self.calls + (visit and 1 or 0)
  if visit and visit.is_kept and visit.has_new_mark then table.insert(self.special, changes) end
  return visit
end

---A comparison with a constant should meet it and both neighbours. A loop's test never passes its end.
---@param self vernier.ScalarSearch
---@param comparison vernier.TracedComparison
---@return boolean
local function is_open(self, comparison)
  local id = comparison.id
  local seen = self.explorer.outcomes[id] or 0
  local most = seen & EQUAL == 0 and MOST_TRIES_FOR_EQUALITY or MOST_TRIES
  if self.is_fixed[id] or self.is_of_data[id] or (self.tries[id] or 0) >= most then return false end
  if comparison.is_constant then return seen ~= EVERY_OUTCOME end
  return seen & EQUAL == 0 or seen & (BELOW | ABOVE) == 0
end

---Ways to make an operand what is wanted, each calling `suggest` with some changes and whether they are a safe bet.
---The last argument is the id of the comparison, if the operand is its first.
---@type fun(self: vernier.ScalarSearch, point: vernier.Point, operand: integer, wanted: integer, ...: any)[]
local GUESSES = {
  -- The operand is a scalar. If the contract has only whole blocks or powers of two, one of those must pass it.
  function(self, point, operand, wanted, suggest, id)
    for _, name in ipairs(self.names) do
      local is_it, outcomes = value_of(point, name) == operand, self.explorer.outcomes
      for _, step in ipairs(is_it and NEIGHBOURS or {}) do
        suggest({ [name] = wanted + step }, true)
      end
      for _, block in ipairs(is_it and wanted > operand and { USUAL_MODULUS, power_from(wanted + 1) } or {}) do
        if id and (outcomes[id] or 0) & ABOVE == 0 then suggest({ [name] = wanted + block - wanted % block }, true) end
      end
    end
  end,
  -- A scalar was chosen or drawn to get here, and must keep a remainder that it has, or move only upward to
  -- another, or to a power of two.
  function(self, point, operand, wanted, suggest)
    for _, name in ipairs(self.names) do
      local value, is_pinned = value_of(point, name), point.is_drawn or (point.pinned or {})[name]
      local moduli = { power_from(math.max(operand, wanted) + 1), USUAL_MODULUS, table.unpack(self.written.moduli) }
      for _, modulus in ipairs(is_pinned and moduli or {}) do
        if value == operand and wanted > value then
          suggest({ [name] = wanted + 1 + (value - wanted - 1) % modulus }, true)
        elseif operand >= 0 and operand < modulus and wanted >= 0 and wanted < modulus then
          suggest({ [name] = value + (wanted - operand) % modulus })
        end
      end
      if is_pinned and wanted == 0 and value > 1 and operand == value & value - 1 then
        suggest({ [name] = power_from(value) }, true)
      end
    end
  end,
  -- It is a multiple of the product of some sizes, and is to pass a threshold with all of them alike.
  function(self, point, operand, wanted, suggest)
    local names, rest, changes = {}, operand, {}
    for _, name in ipairs(self.explorer.subject.sizes) do
      local size = point.sizes[name]
      if size > 1 and rest > 0 and rest % size == 0 then names[#names + 1], rest = name, rest // size end
    end
    if not names[2] or wanted <= operand then return end
    for i, name in ipairs(names) do
      changes[name] = math.ceil((wanted / rest) ^ (1 / #names)) + i
    end
    suggest(changes, true)
  end,
  -- It is a multiple of the product of two sizes, which get its most even factors.
  function(self, point, operand, wanted, suggest)
    local sizes = self.explorer.subject.sizes
    for i, first in ipairs(sizes) do
      for _, second in ipairs(table.move(sizes, i + 1, #sizes, 1, {})) do
        local a, b = point.sizes[first], point.sizes[second]
        local rest = a > 1 and b > 1 and operand > 0 and operand % (a * b) == 0 and operand // (a * b)
        for _, step in ipairs(rest and wanted > rest and wanted < Explorer.COSTLIEST and NEIGHBOURS or {}) do
          local product = wanted // rest + step
          local factor = math.max(1, math.floor(math.sqrt(product)))
          while product % factor ~= 0 do factor = factor - 1 end
          suggest({ [first] = factor, [second] = product // factor }, true)
        end
      end
    end
  end,
  -- It is in proportion to a scalar, or moves with one, as a sum or a remainder does.
  function(self, point, operand, wanted, suggest)
    for _, step in ipairs(NEIGHBOURS) do
      for _, name in ipairs(self.names) do
        local value = value_of(point, name)
        local scaled = operand ~= 0 and math.tointeger(math.ceil((wanted + step + 0.0) * value / operand))
        if scaled then suggest({ [name] = scaled }, value > 1 and operand % value == 0) end
        suggest({ [name] = value + wanted + step - operand }, value - 1 == operand and operand > 1) -- a counter
      end
    end
  end,
}

---Sizes that are equal may have to stay so.
---@param self vernier.ScalarSearch
---@param point vernier.Point
---@param changes table<string, integer>
---@return table<string, integer>[] list those changes; and if they are of one size, of each equal one too, and of all
local function keeping_equal(self, point, changes)
  local name = next(changes)
  local list, all = { changes }, tablex.copy(changes)
  for _, other in ipairs(not next(changes, name) and self.explorer.subject.sizes or {}) do
    if other ~= name and point.sizes[other] == point.sizes[name] then
      all[other] = changes[name]
      list[#list + 1] = { [name] = changes[name], [other] = changes[name] }
    end
  end
  list[#list + 1] = list[3] and all
  return list
end

---Calls again with other elements. No scalar steers a comparison whose first operands then differ.
---@param self vernier.ScalarSearch
---@param visit vernier.Visit
local function find_those_of_data(self, visit)
  local first = {}
  for _, comparison in ipairs(visit.trace.comparisons) do
    first[comparison.id] = is_open(self, comparison) and comparison or nil
  end
  if not next(first) then return end
  local point = tablex.update(tablex.copy(visit.point), { number = self.explorer:new_number(), style = "usual" })
  point.is_drawn, point.fillings = nil, nil
  local twin = self.explorer:visit(point, Explorer.CHEAP, true)
  if not (twin and twin.trace and tablex.deepcompare(twin.point.sizes, point.sizes)) then return end
  for _, comparison in ipairs(twin.trace.comparisons) do
    local own = first[comparison.id]
    if own and (own[1] ~= comparison[1] or own[2] ~= comparison[2]) then self.is_of_data[own.id] = true end
  end
end

---The last resort, for an operand that grows or falls with one scalar in any way, as a count of tiles does. The scalar
---grows for as long as the operands near each other, and then the range in which they cross is halved.
---@param self vernier.ScalarSearch
---@param base vernier.Point
---@param comparison vernier.TracedComparison as it was there
---@param name string
local function close_in(self, base, comparison, name)
  local function gap_at(value)
    local visit, earlier = self:try(base, { [name] = value }, far_reach(self))
    for _, other in ipairs(((visit or earlier or {}).trace or {}).comparisons or {}) do
      if other.id == comparison.id then return other[1] + 0.0 - other[2] end
    end
  end
  local low, high, gap = value_of(base, name), nil, comparison[1] + 0.0 - comparison[2]
  while low < Explorer.COSTLIEST and (not high or high - low > 1) do
    local value = high and (low + high) // 2 or GROWTH * math.max(1, low)
    local next_gap = gap_at(value)
    if not next_gap or next_gap == 0 then return end
    if (next_gap < 0) ~= (gap < 0) then
      high = value
    elseif high or math.abs(next_gap) < math.abs(gap) then
      low, gap = value, next_gap
    else
      return
    end
  end
end

---@param self vernier.ScalarSearch
---@param visit vernier.Visit
local function close_in_on_unmet(self, visit)
  for _, comparison in ipairs(visit.cost <= Explorer.CHEAP and visit.trace.comparisons or {}) do
    local id, outcomes = comparison.id, self.explorer.outcomes
    for _, name in ipairs(not (self.is_halved[id] or self.is_fixed[id] or self.is_of_data[id]) and self.names or {}) do
      local seen = outcomes[id] or EQUAL
      local is_met = seen & EQUAL ~= 0 or comparison.is_real and seen == BELOW | ABOVE
      if not is_met then close_in(self, visit.point, comparison, name) end
    end
    self.is_halved[id] = true
  end
end

---@param visit vernier.Visit?
function Scalars:follow(visit)
  if not (visit and visit.trace) then return end
  find_those_of_data(self, visit)
  for _, guess in ipairs(GUESSES) do
    for _, comparison in ipairs(visit.trace.comparisons) do
      local function suggest(changes, is_safe)
        for name, value in pairs(changes) do
          if value < 1 and self.is_size[name] then return end
        end
        local most = math.min(Explorer.COSTLIEST,
          is_safe and math.huge or math.max(self.explorer.subject.reach, 2 * self.explorer.cheapest[comparison.id]))
        for _, each in ipairs(keeping_equal(self, visit.point, changes)) do
          local own = each ~= changes and tablex.size(each) > 2 and math.min(most, far_reach(self)) or most
          if is_open(self, comparison) and self:try(visit.point, each, own) then
            self.tries[comparison.id] = (self.tries[comparison.id] or 0) + 1
          end
        end
      end
      for at = 1, not comparison.is_lane and is_open(self, comparison) and 3 or 0, 2 do
        guess(self, visit.point, comparison[at], comparison[at + 1], suggest, comparison.id)
        if not comparison.is_constant then guess(self, visit.point, comparison[at + 1], comparison[at], suggest) end
      end
    end
  end
  close_in_on_unmet(self, visit)
end

---Makes small each size that its new branches do not need, which leaves room for others to grow.
---@param self vernier.ScalarSearch
---@param visit vernier.Visit
---@return vernier.Visit
local function reduced(self, visit)
  local needed = visit.new_marks or {}
  for i, name in ipairs(needed[1] and self.explorer.subject.sizes or {}) do
    local small = SMALL_SIZES[(i - 1) % #SMALL_SIZES + 1]
    local other = visit.point.sizes[name] > 2 * small and self:try(visit.point, { [name] = small }, visit.cost)
    local is_set = other and other.trace and tablex.makeset(other.trace.marks)
    if other and is_set and not tablex.find_if(needed, function(mark) return not is_set[mark] end) then
      visit = other
      visit.point.pinned[name] = nil
    end
  end
  return visit
end

---Follows every kept visit that has not been followed, and those that this adds.
function Scalars:follow_kept()
  local kept = self.explorer.kept
  while kept[self.followed + 1] do
    self.followed = self.followed + 1
    self:follow(reduced(self, kept[self.followed]))
  end
end

---Visits the first cases that the plain search draws.
---@param self vernier.ScalarSearch
local function visit_drawn(self)
  local operands, times = {}, {}
  for number = 1, self.explorer.subject.seeds do
    local visit = self.explorer:visit({ number = number, is_drawn = true }, Explorer.CHEAP)
    for _, comparison in ipairs(visit and visit.trace and visit.trace.comparisons or {}) do
      local id, these = comparison.id, table.concat(comparison, " ")
      operands[id] = operands[id] or these
      times[id] = operands[id] == these and (times[id] or 0) + 1 or -math.huge
      self.is_fixed[id] = times[id] >= TIMES_FOR_FIXED
    end
  end
end

---@param self vernier.ScalarSearch
---@param lengths integer[]
---@param long? string a size that is long instead
---@return vernier.Visit?
local function visit_plain(self, lengths, long)
  local sizes = {}
  for i, name in ipairs(self.explorer.subject.sizes) do
    sizes[name] = name == long and LONG_SIZE or lengths[(i - 1) % #lengths + 1]
  end
  local pinned = long and { [long] = true }
  local point = { number = self.explorer:new_number(), sizes = sizes, pinned = pinned, style = "usual" }
  return self.explorer:visit(point, self.explorer.subject.reach)
end

---@param explorer vernier.Explorer
---@param written vernier.Written
---@return vernier.ScalarSearch search
---@return vernier.Visit[] plain visits of small and middling sizes
function Scalars.start(explorer, written)
  local subject = explorer.subject
  local self = setmetatable({
    explorer = explorer, names = tablex.copy(subject.sizes), is_size = {}, is_fixed = {}, tries = {}, visits = {},
    is_halved = {}, written = written, is_of_data = {}, special = {}, calls = 0, followed = 0,
  }, Scalars)
  for _, name in ipairs(subject.sizes) do
    self.is_size[name] = true
  end
  for _, slot in ipairs(subject.slots) do
    if not slot.is_array and not slot.allowed.format then table.insert(self.names, slot.name) end
  end
  visit_drawn(self)
  local plain = {}
  for _, lengths in ipairs { SMALL_SIZES, MEDIUM_SIZES } do
    plain[#plain + 1] = visit_plain(self, lengths)
    self:follow(plain[#plain])
  end
  self:follow_kept()
  for _, name in ipairs(subject.sizes) do
    self:follow(visit_plain(self, SMALL_SIZES, name))
  end
  self:follow_kept()
  return self, plain
end

---A constant may be the length of a buffer, a mask or an entry in a table of shapes, and never be compared.
---@param base vernier.Point
function Scalars:try_written(base)
  local constants, tuples = self.written.constants, self.written.tuples
  local explorer, sizes, reach = self.explorer, self.explorer.subject.sizes, self.explorer.subject.reach
  local function try_exactly(changes, most)
    local visit = self:try(base, changes, most)
    for name, size in pairs(changes) do
      if visit and visit.point.sizes[name] ~= size then return end
    end
    explorer:keep(visit)
  end
  local lengths = tablex.filter(constants, function(constant)
    return math.type(constant) == "integer" and constant >= LEAST_WRITTEN_SIZE and constant <= reach
  end)
  for i = 1, math.min(#lengths, MOST_WRITTEN_SIZES) do
    for _, name in ipairs(sizes) do
      for _, step in ipairs(NEIGHBOURS) do
        try_exactly({ [name] = lengths[i] + step }, reach)
      end
    end
  end
  for i = 1, sizes[2] and math.min(#tuples, MOST_TUPLES) or 0 do
    for first = 0, math.max(0, #sizes - #tuples[i]) do
      local changes = {}
      for k = 1, math.min(#sizes, #tuples[i]) do
        changes[sizes[first + k]] = math.max(1, tuples[i][k])
      end
      try_exactly(changes, Explorer.COSTLIEST)
    end
  end
end

---@param self vernier.ScalarSearch
---@param base vernier.Point
---@param list table<string, integer>[] changes
---@param most number
---@return vernier.Visit[] visits of each two that are of different scalars
local function try_in_pairs(self, base, list, most)
  local visits = {}
  for i, first in ipairs(list) do
    for _, second in ipairs(table.move(list, i + 1, #list, 1, {})) do
      local both = tablex.update(tablex.copy(first), second)
      if tablex.size(both) == tablex.size(first) + tablex.size(second) and #visits < MOST_COMBINED then
        visits[#visits + 1] = self:try(base, both, most)
      end
    end
  end
  return visits
end

---Two paths that each need one scalar may be wrong only together. And a path may need several comparisons to hold at
---once, with no branch between them.
---@param base vernier.Visit
function Scalars:combine(base)
  local compared = {}
  for _, visit in ipairs(try_in_pairs(self, base.point, tablex.copy(self.special), self.explorer.subject.reach)) do
    self.explorer:keep(visit)
  end
  for _, comparison in ipairs(base.trace and base.trace.comparisons or {}) do
    for _, name in ipairs(comparison.is_constant and comparison[2] > 0 and self.names or {}) do
      if value_of(base.point, name) == comparison[1] then table.insert(compared, { [name] = comparison[2] }) end
    end
  end
  try_in_pairs(self, base.point, compared, Explorer.COSTLIEST)
  for first = 1, math.min(#compared, MOST_COMBINED) do
    local all, last = {}, first
    while compared[last] and not all[next(compared[last])] do
      all, last = tablex.update(all, compared[last]), last + 1
    end
    if last - first > 2 then self:try(base.point, all, Explorer.COSTLIEST) end
  end
end

return Scalars
