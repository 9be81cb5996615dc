-- What case number k is to be, which depends on the seed and k alone: its tier, sizes and parameters, and the recipe
-- of each array. case.lua asks the plan for each choice in turn.
local copy = require "vernier.cases.copy"
local data = require "vernier.cases.data"
local dtypes = require "vernier.dtypes"
local layout = require "vernier.kernel.layout"
local odds = require "vernier.check.odds"
local propose_parameter = require "vernier.check.parameters"
local ranges = require "vernier.check.ranges"
local recipes = require "vernier.check.recipes"
local script = require "vernier.check.script"
local sides = require "vernier.kernel.sides"
local sizes = require "vernier.check.sizes"
local sources = require "vernier.cases.source"
local strides = require "vernier.check.strides"
local tablex = require "pl.tablex"

local once_in, one_of, TIERS = odds.once_in, odds.one_of, sizes.TIERS

---What a caller fixes of a case. The rest is drawn as for a small one.
---@class vernier.Hints
---@field sizes? vernier.Sizes
---@field parameters? table<string, number[]> the parts of each
---@field values? table<string, number[]> by array: it holds only these
---@field fillings? table<string, vernier.Filling> by array
---@field fill? fun(info: vernier.DtypeInfo, shape: integer[]): vernier.Filling for every array but those of indices

---@class vernier.Plan
---@field contract vernier.Contract
---@field source vernier.Source
---@field hints vernier.Hints
---@field tier vernier.Tier
---@field turn integer how many cases of its tier came before
---@field sizes vernier.Sizes with the strides, and the parameters that choose sides
---@field parameters table<string, number[]>
---@field alignment_variant integer
---@field alias integer which of the contract's aliases it has; 0 for none
---@field package round? integer how many cases of a rare tier and of this style came before
---@field package theme string the recipe of the lead
---@field package lead? vernier.KernelArgument the array that is sure to follow the theme
---@field package twin_seed? integer makes all arrays equal, which a comparison must survive
---@field package unit? number a parameter whose halves the lead is made of
local Plan = { ALIGNMENT_VARIANTS = 64 }
Plan.__index = Plan

---The tiers of consecutive cases. A `neighbour` is the case before it with one size or parameter changed, or with
---nothing but other values, which shows a plan or a table that is cached under too short a key.
local SCHEDULE = {
  "small", "medium", "small", "neighbour", "small", "medium", "neighbour", "large",
  "small", "medium", "small", "neighbour", "small", "small", "small", "largest",
  "small", "medium", "small", "neighbour", "small", "medium", "small", "large",
  "small", "medium", "small", "neighbour", "small", "small", "small", "small",
}
---No case depends on one outside its own run of so many.
Plan.PERIOD = #SCHEDULE

local COUNTS, TURNS = {}, {}
for slot, name in ipairs(SCHEDULE) do
  TURNS[slot], COUNTS[name] = COUNTS[name] or 0, (COUNTS[name] or 0) + 1
end

---Rare tiers go through these in order, so those that show most come first. Other cases draw from them.
local THEMES = {
  "whole", "few", "planted", "late", "masked", "few_unmasked", "whole", "planted", "few", "scaled", "offset", "raw",
  "constant", "special", "masked", "usual", "scaled", "assorted", "raw", "extremes", "scaled", "planted", "assorted",
  "special", "scaled", "extremes", "usual", "offset", "at_an_end", "at_an_end",
}
local THEMES_OF_THE_LARGEST = {
  "usual", "whole", "late", "whole", "few", "few", "planted", "raw", "few_unmasked", "masked", "scaled", "special",
  "planted", "offset", "constant", "assorted",
}
local THEMES_OF_NEIGHBOURS = { "usual", "usual", "whole", "scaled" }

---One array follows these and the others are plain: two sparse factors would leave no product.
local IS_SOLO = { few = true, few_unmasked = true, planted = true, masked = true, late = true }
local PARTNERS = odds.lots { any = 1, usual = 2, fitting = 4, same = 1 }
local PARTNERS_IN_RARE_TIERS = odds.lots { usual = 2, fitting = 4 }

local TWINS_ONCE_IN, ALIASED_ONCE_IN = 12, 3
-- Quantisers go wrong at exact halves of their scale, which random values almost never hit.
local TIE_PERIOD, TIE_PHASE = 16, 3
-- Up to this variant all arrays are shifted alike.
local EQUAL_SHIFTS = 8
-- So many indices into the first cases of a rare tier are spread evenly over their range.
local EVEN_INDEX_ROUNDS = 3
-- Sizes that do not go together are nudged, and after every few nudges drawn afresh.
local MOST_TRIES, TRIES_PER_DRAW = 64, 8

---@param self vernier.Plan
---@param input vernier.KernelArgument
local function draw_parameter(self, input)
  local hinted = self.hints.parameters and self.hints.parameters[input.name]
  local parts = hinted or propose_parameter(self.contract, self.source, input, self.sizes)
  self.parameters[input.name] = parts
  if input.is_chooser then self.sizes[input.name] = parts and parts[1] end
end

---Whether a call can be made with these scalars, and the user's `where` agrees.
---@param contract vernier.Contract
---@param drawn vernier.Sizes
---@param parameters table<string, any>
---@return boolean
function Plan.is_possible(contract, drawn, parameters)
  local signature = contract.signature
  for _, array in ipairs(signature.arrays) do
    if not sides.shape(array, drawn) then return false end
  end
  if layout.problem(signature, drawn) then return false end
  if not contract.where then return true end
  local answer = contract.where(script.strict(copy(drawn, parameters)))
  if type(answer) ~= "boolean" then error(("where must give true or false, not %s"):format(tostring(answer)), 0) end
  return answer
end

---Completes the scalars of a plan that has its sizes. Those that it has already are kept where they can be.
---@param self vernier.Plan
---@return boolean is_possible
local function complete(self)
  local contract, drawn, values = self.contract, self.sizes, {}
  local kept = copy(drawn)
  for _, stride in ipairs(contract.signature.strides) do
    drawn[stride.name] = nil
  end
  for _, stride in ipairs(contract.signature.strides) do
    local name = stride.name
    drawn[name] = kept[name] and strides.fit(contract, name, drawn, kept[name])
      or strides.propose(contract, self.source, name, drawn, self.tier.is_rare == true)
    if not drawn[name] then return false end
  end
  for _, input in ipairs(contract.signature.inputs) do
    if #input.sides == 0 then
      if not self.parameters[input.name] then draw_parameter(self, input) end
      if not self.parameters[input.name] then return false end
      values[input.name] = self.parameters[input.name][1]
      if input.dtype == "bool" then values[input.name] = values[input.name] ~= 0 end
    end
  end
  return Plan.is_possible(contract, drawn, values)
end

---@param self vernier.Plan
---@param try integer from 0
local function draw_sizes(self, try)
  local contract, drawn, hinted = self.contract, self.sizes, self.hints.sizes
  local is_nudged = try % TRIES_PER_DRAW > 0 and contract.sizes[1] and not hinted
  for _, stride in ipairs(contract.signature.strides) do
    drawn[stride.name] = nil
  end
  for _, size in ipairs(is_nudged and {} or contract.sizes) do
    drawn[size.name] = contract.ranges[size.name].low
  end
  for _, input in ipairs(contract.signature.inputs) do
    self.parameters[input.name] = nil
    if input.is_chooser then draw_parameter(self, input) end
  end
  if is_nudged then
    local before = copy(drawn)
    sizes.nudge(contract, self.source, one_of(self.source, contract.sizes).name, drawn)
    if not sizes.limit(contract, self.tier, self.turn, drawn)() then tablex.update(drawn, before) end
    return
  end
  sizes.propose(contract, self.source, self.tier, self.turn + try // (2 * TRIES_PER_DRAW), drawn)
  for name, size in pairs(hinted or {}) do
    drawn[name] = ranges.fit_size(contract.ranges[name], size)
  end
  if hinted and sizes.measure(contract, drawn) > contract.reach then
    for _, size in ipairs(contract.sizes) do
      drawn[size.name] = ranges.fit_size(contract.ranges[size.name], hinted[size.name] or (1 + try // TRIES_PER_DRAW))
    end
  end
end

---Changes the one scalar of `before` whose turn it is.
---@param self vernier.Plan
---@param before vernier.Plan
---@param turn integer
---@return boolean is_done
local function vary(self, before, turn)
  local contract = self.contract
  local scalars = tablex.filter(contract.signature.inputs, function(input) return #input.sides == 0 end)
  tablex.insertvalues(scalars, contract.signature.sizes)
  local varied = scalars[turn % (#scalars + 1)]
  for _ = 1, TRIES_PER_DRAW do
    self.sizes, self.parameters = copy(before.sizes), copy(before.parameters)
    if not varied then return true end
    if varied.is_stride then
      self.sizes[varied.name] = nil
    elseif varied.role == "size" then
      sizes.nudge(contract, self.source, varied.name, self.sizes)
    else
      draw_parameter(self, varied)
    end
    local is_possible = complete(self)
    local is_same = tablex.deepcompare({ self.sizes, self.parameters }, { before.sizes, before.parameters })
    if is_possible and not is_same then return true end
  end
  return false
end

---@param contract vernier.Contract
---@param number integer
---@param hints? vernier.Hints
---@return vernier.Plan? plan with its scalars only; nil when none were found that go together
local function plan_scalars(contract, number, hints)
  local cycle, slot = (number - 1) // #SCHEDULE, (number - 1) % #SCHEDULE + 1
  local name = hints and "small" or SCHEDULE[slot]
  local self = setmetatable({
    contract = contract, source = sources.random(contract.seed, number), hints = hints or {}, sizes = {},
    parameters = {}, tier = TIERS[name] or TIERS.small, turn = hints and number or cycle * COUNTS[name] + TURNS[slot],
  }, Plan)
  local before = name == "neighbour" and plan_scalars(contract, number - 1)
  if before and vary(self, before, self.turn) then
    self.tier, self.theme = before.tier, one_of(self.source, THEMES_OF_NEIGHBOURS)
    return self
  end
  for try = 0, MOST_TRIES - 1 do
    draw_sizes(self, try)
    if complete(self) then return self end
  end
end

---Arrays that share a pointer need the same strides.
---@param self vernier.Plan
local function share_strides(self)
  local contract, by_name, before = self.contract, {}, copy(self.sizes)
  for _, array in ipairs(contract.signature.arrays) do
    by_name[array.name] = array
  end
  for name, other in pairs(contract.aliases[self.alias]) do
    for axis, stride in ipairs(by_name[name] and by_name[name].strides or {}) do
      local model = by_name[other] and by_name[other].strides and by_name[other].strides[axis]
      if model and contract.ranges[stride.name] then self.sizes[stride.name] = model.value(before) end
    end
  end
  if not complete(self) then self.sizes = before end
end

---@param self vernier.Plan
---@param number integer
local function plan_arrays(self, number)
  local source, lots, units = self.source, {}, {}
  local themes = self.tier == TIERS.largest and THEMES_OF_THE_LARGEST or THEMES
  self.round = self.tier.is_rare and self.turn // sizes.styles(self.contract, self.tier) or nil
  self.theme = self.theme or self.round and themes[1 + self.round % #themes] or one_of(source, themes)
  for _, input in ipairs(self.contract.signature.inputs) do
    for _ = 1, input.is_index and 0 or #input.sides do
      lots[#lots + 1] = input
    end
    if #input.sides == 0 and dtypes.is_floating(input.dtype) then units[#units + 1] = self.parameters[input.name][1] end
  end
  self.lead = lots[1] and one_of(source, lots)
  self.twin_seed = not self.round and once_in(source, TWINS_ONCE_IN) and sources.word(source) or nil
  self.unit = units[1] and number % TIE_PERIOD == TIE_PHASE and one_of(source, units) or nil
end

---@param contract vernier.Contract
---@param number integer from 1
---@param hints? vernier.Hints
---@return vernier.Plan? plan nil when no sizes and parameters were found that go together
function Plan.new(contract, number, hints)
  local self = plan_scalars(contract, number, hints)
  if not self then return nil end
  local source, aliases = self.source, contract.aliases
  self.alignment_variant = odds.below(source, one_of(source, { EQUAL_SHIFTS, Plan.ALIGNMENT_VARIANTS }))
  self.alias = aliases[1] and once_in(source, ALIASED_ONCE_IN) and odds.between(source, 1, #aliases) or 0
  if self.alias > 0 then share_strides(self) end
  plan_arrays(self, number)
  return self
end

---@param input vernier.KernelArgument
---@return vernier.Recipe
function Plan:recipe(input)
  local theme = self.theme
  if input.is_index then
    return self.round and self.round < EVEN_INDEX_ROUNDS and recipes.any_index or recipes.indices
  end
  if input == self.lead or self.twin_seed then return recipes[theme] end
  local partner = one_of(self.source, self.round and PARTNERS_IN_RARE_TIERS or PARTNERS)
  if theme == "whole" and partner ~= "same" then return recipes.whole end
  if partner == "any" then return recipes[one_of(self.source, THEMES)] end
  return (partner == "usual" or partner == "fitting" and IS_SOLO[theme]) and recipes.usual or recipes[theme]
end

---@param input vernier.KernelArgument an array
---@param allowed vernier.Allowed
---@param shape integer[]
---@return vernier.Filling
---@return integer seed of its bulk data
function Plan:filling(input, allowed, shape)
  local source = self.twin_seed and sources.random(self.twin_seed, 0) or self.source
  local info, hints, count = dtypes.by_name[self.contract.dtype(input)], self.hints, data.size(shape)
  local pool = hints.values and hints.values[input.name]
  local filling = count == 0 and { entries = {} }
    or hints.fillings and hints.fillings[input.name]
    or pool and recipes.among(source, pool, shape, math.min(2 * count, data.MOST_ENTRIES))
    or hints.fill and not input.is_index and hints.fill(info, shape)
    or input == self.lead and self.unit and recipes.halves_of(source, self.unit)
    or allowed.patterns and { pattern = one_of(source, allowed.patterns) }
    or self:recipe(input)(source, info, shape)
  return filling, sources.word(source) >> 24
end

return Plan
