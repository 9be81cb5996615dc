-- The record of case number k, which depends on the seed and k alone. Records hold values, so these
-- odds may change between releases.
local aim = require "vernier.cases.aim"
local case = require "vernier.check.case"
local contract = require "vernier.check.contract"
local core = require "vernier.core"
local dtypes = require "vernier.dtypes"
local propose_sizes = require "vernier.check.sizes"
local recipes = require "vernier.check.recipes"
local sides = require "vernier.kernel.sides"
local source = require "vernier.cases.source"

local below, one_of = source.below, recipes.one_of

---Large cases go through these in order, so the most telling come first. Others draw from them.
local RECIPES = {
  "whole", "few", "planted", "late", "masked", "few_unmasked", "whole", "planted", "few", "scaled", "offset", "raw",
  "constant", "special", "masked", "usual", "scaled", "assorted", "raw", "extremes", "scaled", "planted", "assorted",
  "special", "scaled", "extremes", "usual", "offset",
}
local FOR_THE_LARGEST = {
  "usual", "whole", "late", "whole", "few", "few", "planted", "raw", "few_unmasked", "masked", "scaled", "special",
  "planted", "offset", "constant", "assorted",
}

---One array follows these and the others are plain: two sparse factors would leave no product.
local IS_SOLO = { few = true, few_unmasked = true, planted = true, masked = true, late = true }

local USUAL_REALS = { 1, 1, 0, -1, 0.5, 2, 0.125, 0.1, 1e-5, 1e-5, 1e-3, 3, -0.75 }

---A real parameter is moderate unless the user says otherwise, and exact in the narrowest dtype of the
---inputs, since the reference takes it as a weak scalar.
---@param from vernier.Source
---@param terms vernier.Contract
---@param input vernier.KernelArgument
---@param allowed vernier.Domain
---@return number
local function real_parameter(from, terms, input, allowed)
  local value = below(from, 2) == 0 and one_of(from, USUAL_REALS)
    or (below(from, 1 << 24) / (1 << 22) - 1) * 2.0 ^ (below(from, 9) - 6)
  if terms.allowed[input.name] ~= nil and (below(from, 2) == 0 or value < allowed.low or value > allowed.high) then
    return core.pattern(one_of(from, { 1, 3, 4, 7 }), source.word(from), dtypes.by_name[input.dtype].part,
      allowed.low, allowed.high, allowed.nan, allowed.whole, {}):item()
  end
  for _, other in ipairs(terms.signature.inputs) do
    local info = dtypes.by_name[other.dtype]
    if #other.sides > 0 and info.max_exponent > 0 then value = core.public.tensor(value, info.part):item() end
  end
  return value --[[@as number]]
end

---Often small, or at a multiple or a part of a size; otherwise anything that its type holds.
---@param from vernier.Source
---@param allowed vernier.Domain
---@param list integer[] the sizes
---@return integer
local function integer_parameter(from, allowed, list)
  local way, size = below(from, 12), one_of(from, #list > 0 and list or { 1 })
  local value = way < 2 and below(from, 9) - 3
    or way == 2 and size * (below(from, 7) - 3) + below(from, 3) - 1
    or way == 3 and below(from, 2 * size + 1) - size
    or way == 4 and size // one_of(from, { 2, 2, -2, 3, 4 })
    or way == 5 and (1 << math.floor(math.log(1 + below(from, size + 1), 2))) + below(from, 3) - 1
    or way == 6 and one_of(from, { allowed.low, allowed.low, allowed.high, allowed.high - below(from, size + 1) })
  if value and value >= allowed.low and (value <= allowed.high or allowed.high < allowed.low) then return value end
  if allowed.high < allowed.low then return source.word(from) >> below(from, 2) * below(from, 64) end -- uint64
  return aim.integer(from, allowed)
end

---@param from vernier.Source
---@param theme string the recipe of this case
---@param is_large boolean such cases are too few to spend on odd pairs
---@return vernier.Recipe
local function partner_for(from, theme, is_large)
  local way = is_large and 1 + below(from, 6) or below(from, 8)
  if theme == "whole" and way < 7 then return recipes.whole end
  if way == 0 then return recipes[one_of(from, RECIPES)] end
  return (way < 3 or IS_SOLO[theme] and way < 7) and recipes.usual or recipes[theme]
end

---@param terms vernier.Contract
---@param from vernier.Source
---@return vernier.KernelArgument? lead the array that is sure to follow the case's recipe
local function choose_lead(terms, from)
  local lots = {}
  for _, input in ipairs(terms.signature.inputs) do
    for _ = 1, input.is_index and 0 or #input.sides do
      lots[#lots + 1] = input
    end
  end
  return lots[1] and one_of(from, lots)
end

---Makes an array's elements halves and wholes of a parameter or of its inverse, where a quantiser has its ties.
---@param from vernier.Source
---@param choice vernier.Data
---@param unit number
local function tie_to(from, choice, unit)
  unit = one_of(from, { unit, unit, 1 / unit })
  choice.pattern, choice.live, choice.entries = nil, nil, {}
  for at = 0, 31 do
    choice.entries[at + 1] = { (below(from, 2 << below(from, 9)) / 2) * one_of(from, { unit, -unit }), at = at }
  end
end

---@param terms vernier.Contract
---@param costs vernier.Costs
---@param number integer
---@return vernier.Choice[]
return function(terms, costs, number)
  local from, list, round, is_largest = source.random(terms.seed, number), propose_sizes(terms, costs, number)
  local sizes, record = case.name_sizes(terms, list), from.choices
  record[1] = { kind = "shape", value = list }
  record[2] = { kind = "pick", value = below(from, one_of(from, { 8, case.TURNS })) }
  local themes = is_largest and FOR_THE_LARGEST or RECIPES
  local theme = round and themes[1 + round % #themes] or one_of(from, themes)
  local lead, twin = choose_lead(terms, from), below(from, 12) == 0 and not round and source.word(from)
  local lead_data, unit
  for _, input in ipairs(terms.signature.inputs) do
    local allowed, patterns = contract.domain(terms, input, sizes)
    local info, shape, count = dtypes.by_name[case.dtype(input)], sides.shape(input, sizes)
    if #input.sides > 0 then
      local own = twin and source.random(twin, 0) or from -- twins are equal, which a comparison must survive
      local recipe = input.is_index and (round and round < 3 and recipes.any_index or recipes.indices)
        or (input == lead or twin) and recipes[theme] or partner_for(from, theme, round ~= nil)
      local filling = count == 0 and { entries = {} } or patterns and { pattern = one_of(own, patterns) }
        or recipe(own, info, shape --[=[@as integer[]]=])
      local choices = { recipes.choices(filling, info.name, shape or {}, source.word(own) >> 24) }
      if input == lead then lead_data = choices[3] end
      table.move(choices, 1, #choices, #record + 1, record)
    elseif allowed and allowed.format then
      for _ = 1, info.kind == "complex" and 2 or 1 do
        record[#record + 1] = { kind = "float", value = real_parameter(from, terms, input, allowed) }
        if not unit or below(from, 2) == 0 then unit = record[#record].value end
      end
    elseif allowed then
      record[#record + 1] = { kind = "integer", value = integer_parameter(from, allowed, list) }
    end
  end
  if lead_data and unit and number % 16 == 3 then tie_to(from, lead_data, unit) end
  return record
end
