-- A function of scalars gets one value a case, which is far too few for its whole type. So it is also run over arrays.
-- An element that fails there is tried again as a case of its own, and only that can be a finding.
local Contract = require "vernier.check.contract"
local PATTERNS = require("vernier.cases.values").PATTERNS
local Trial = require "vernier.check.trial"
local copy = require "vernier.cases.copy"
local examine = require "vernier.check.examine"
local kinds = require "vernier.check.kinds"
local odds = require "vernier.check.odds"
local probe = require "vernier.check.probe"
local sources = require "vernier.cases.source"
local within = require "vernier.check.within"

local CASES, BLOCK, LENGTH = 192, 32, 4096
local MOST_POWER = 24

---@param contract vernier.Contract
---@return vernier.Contract? over_arrays nil when the reference or the options need single numbers
local function lift(contract)
  local definition, names = contract.definition, {}
  if not contract.is_of_scalars or contract.where or contract.holds or contract.against or contract.given
    or #contract.signature.arrays > 0 then return nil end
  for _, input in ipairs(contract.signature.inputs) do
    local asked = contract.asked[input.name]
    local is_listed = type(asked) == "table" and asked.one_of or (definition.parameters or {})[input.name] ~= nil
    if not is_listed then names[#names + 1] = input.name end
  end
  local ok, lifted = pcall(function()
    local kernel = contract.kernel:elementwise(names)
    local sizes = { [kernel.signature.sizes[1].name] = LENGTH }
    local lifted = Contract.new(copy(definition, { sizes = sizes }), kernel)
    probe(lifted)
    return assert(Trial.draw(lifted, 1)) and lifted
  end)
  return names[1] and ok and lifted or nil
end

---Every other case covers the values up to one power of two, and the powers come in turn.
---@param contract vernier.Contract
---@param number integer
---@return vernier.Hints?
local function hints_for(contract, number)
  if number % 2 == 1 then return nil end
  local source, turn = sources.random(contract.seed, -number), number // 2
  return {
    fill = function()
      local top = 2.0 ^ ((turn % 2 == 0 and 1 or -1) * (turn // 2 % MOST_POWER))
      turn = odds.below(source, 2 * MOST_POWER) -- for the next argument
      return { pattern = PATTERNS.uniform, low = -top, high = top }
    end,
  }
end

---@param trial vernier.Trial over arrays
---@param at integer
---@return vernier.Hints
local function single_out(trial, at)
  local parameters = {}
  for i, input in ipairs(trial.contract.signature.inputs) do
    local value = trial.case.inputs[i]
    if #input.sides > 0 then value = value:item(at + 1) end
    value = type(value) == "boolean" and (value and 1 or 0) or value
    parameters[input.name] = type(value) == "number" and { value } or { value.re, value.im }
  end
  return { parameters = parameters }
end

---@param search vernier.CheckSearch
return function(search)
  local contract = search.contract
  local lifted = not search.is_over and lift(contract)
  if not lifted then return end
  local single <close> = examine.new_bench(contract, search.known)
  local has_scanned = false
  local function examine_elements(bench, trial, runs)
    local findings, tally = examine.trial(bench, trial, runs)
    local confirmed = {}
    single.known = bench.known
    for _, finding in ipairs(findings) do
      -- A crash does not say which element caused it.
      local is_unplaced = not finding.at and kinds.is_fault(finding) and not search.has_fault and not has_scanned
      has_scanned = has_scanned or is_unplaced
      for at = finding.at or 0, finding.at or is_unplaced and LENGTH - 1 or -1 do
        local alone = Trial.draw(contract, 1, single_out(finding.trial, at))
        local found = alone and examine.trial(single, alone, runs) or {}
        for _, each in ipairs(found) do -- only the array tells how many are wrong, and whether any cancel
          if each.kind == "approximate" and finding.kind == each.kind then
            each.size = within.larger(each.size, finding.size)
          end
          confirmed[#confirmed + 1] = each
        end
        if kinds.find_fault(found) then break end
      end
    end
    return confirmed, tally
  end
  search:run {
    last = math.min(CASES, contract.cases or CASES), block = BLOCK, contract = lifted, shown_by = contract,
    trial = function(number) return Trial.draw(lifted, number, hints_for(lifted, number)) end,
    runs = { Trial.FIRST_RUN }, examine = examine_elements, is_uncounted = true,
    visit = function(_, outcome)
      search.evidence.judged = search.evidence.judged + (outcome.tally and outcome.tally.judged or 0)
    end,
  }
end
