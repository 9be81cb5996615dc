-- Calls a traced kernel, and keeps the calls that do something new. No reference judges them here, so they are cheap.
-- Every limit is a count, so one seed gives one result.
local tablex = require "pl.tablex"

---What a case fixes. Whatever it leaves open is drawn from its number.
---@class vernier.Point
---@field number integer
---@field is_drawn? boolean it is the very case that the plain search draws for that number
---@field sizes? table<string, integer>
---@field parameters? table<string, number[]> the parts of each
---@field pinned? table<string, true> the scalars that were chosen to reach something; the others may give way
---@field fillings? table<string, table> by array, each a vernier.Filling
---@field values? table<string, number[]> by array: it holds only these
---@field style? string the recipe of the other arrays; by default any
---@field is_partial? boolean some sizes are left open

---A parameter, or the elements of an array.
---@class vernier.ValueSlot
---@field name string
---@field is_array boolean
---@field allowed vernier.Allowed

---The check's side of an exploration.
---@class vernier.Subject
---@field sizes string[] with the strides
---@field slots vernier.ValueSlot[]
---@field seeds integer so many of the first drawn cases are tried
---@field reach integer the most elements in an everyday case
---Gives a point that the contract allows and that costs at most so much, with all its scalars; and its cost.
---@field settle fun(point: vernier.Point, most: number): vernier.Point?, number?
---Gives nothing where no call can be made, and the kind of fault where the call ends in one.
---@field call fun(point: vernier.Point, is_quick: boolean?): vernier.CallTrace?, string?
---@field is_accepted fun(point: vernier.Point): boolean by the reference
---@field count fun(name: string, point: vernier.Point): integer the elements of an array

---@class vernier.Visit
---@field point vernier.Point
---@field cost number about the elements or the terms of its call
---@field work number that its traced call took
---@field trace? vernier.CallTrace
---@field has_new_mark? boolean
---@field new_marks? integer[]
---@field is_kept? boolean

---@class vernier.Explorer
---@field subject vernier.Subject
---@field is_set table<integer, true> the marks that have been reached
---@field outcomes table<integer, integer> by comparison
---@field cheapest table<integer, number> by comparison: the least cost of a call that made it
---@field kept vernier.Visit[] for the check to judge
---@field package work table<boolean, number> of the cheap calls, and of the others
---@field package faults number
---@field package numbers integer
local Explorer = {}
Explorer.__index = Explorer

---The costs of a call that may be repeated freely, and of any call.
Explorer.CHEAP, Explorer.COSTLIEST = 3e4, 3e7

-- Work is counted in elements and comparisons. Starting a call is like so many of them. Costly calls have a budget of
-- their own, so that they cannot crowd out the others.
local MOST_WORK, CALL_WORK = 1e8, 1e4
-- Past this cost a call is judged only if it reaches a new branch.
local MOST_FOR_AN_OUTCOME = 5 << 20
Explorer.CALL_WORK = CALL_WORK
local MOST_FAULTS, FAULTS_IN_A_HANG, MOST_KEPT = 40, 20, 400
-- Points have numbers of their own, and so values of their own.
local FIRST_NUMBER = 1 << 41

---@param subject vernier.Subject
---@return vernier.Explorer
function Explorer.new(subject)
  return setmetatable({
    subject = subject, is_set = {}, outcomes = {}, cheapest = {}, kept = {}, work = { [true] = 0, [false] = 0 },
    faults = 0, numbers = 0,
  }, Explorer)
end

---@return integer
function Explorer:new_number()
  self.numbers = self.numbers + 1
  return FIRST_NUMBER + self.numbers
end

---@param visit vernier.Visit?
function Explorer:keep(visit)
  if not visit or visit.is_kept or #self.kept >= MOST_KEPT and not visit.has_new_mark then return end
  self.kept[#self.kept + 1], visit.is_kept = visit, true
end

---What the reference refuses lies outside the contract, and so counts for nothing.
---@param self vernier.Explorer
---@param visit vernier.Visit
local function learn(self, visit)
  local trace, is_set, outcomes, is_new = assert(visit.trace), self.is_set, self.outcomes, false
  visit.new_marks = tablex.filter(trace.marks, function(mark) return not is_set[mark] end)
  visit.has_new_mark = visit.new_marks[1] ~= nil
  for _, comparison in ipairs(trace.comparisons) do
    is_new = is_new or comparison.outcomes & ~(outcomes[comparison.id] or 0) ~= 0
    self.cheapest[comparison.id] = math.min(visit.cost, self.cheapest[comparison.id] or math.huge)
  end
  if not (is_new or visit.has_new_mark) or not self.subject.is_accepted(visit.point) then return end
  for _, mark in ipairs(trace.marks) do
    is_set[mark] = true
  end
  for _, comparison in ipairs(trace.comparisons) do
    outcomes[comparison.id] = comparison.outcomes | (outcomes[comparison.id] or 0)
  end
  if visit.has_new_mark or visit.cost <= MOST_FOR_AN_OUTCOME then self:keep(visit) end
end

---Makes one call, and keeps it if it does something new or ends in a fault.
---@param point vernier.Point
---@param most number the cost that it may have
---@param is_quick? boolean its arrays lie in only one way
---@return vernier.Visit? visit nil when the call cannot be made, or the budget is spent
function Explorer:visit(point, most, is_quick)
  if self.faults >= MOST_FAULTS then return nil end
  local left = math.max(MOST_WORK - self.work[false], self.work[true] < MOST_WORK and Explorer.CHEAP or 0)
  local settled, cost = self.subject.settle(point, math.min(most, left))
  local is_cheap = (cost or 0) <= Explorer.CHEAP
  if not (settled and cost) or self.work[is_cheap] >= MOST_WORK then return nil end
  local trace, fault = self.subject.call(settled, is_quick or not is_cheap)
  local visit = { point = settled, cost = cost, trace = trace, work = CALL_WORK + cost + (trace and trace.steps or 0) }
  self.work[is_cheap] = self.work[is_cheap] + visit.work
  if trace then
    learn(self, visit)
  elseif fault and self.subject.is_accepted(settled) then
    self.faults = self.faults + (fault == "hang" and FAULTS_IN_A_HANG or 1)
    self:keep(visit)
  end
  return (trace or fault) and visit or nil
end

return Explorer
