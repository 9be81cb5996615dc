-- Builds the traced kernel and explores it within a contract. The result is plain data, so another process can do it.
local Plan = require "vernier.check.plan"
local copy = require "vernier.cases.copy"
local coverage = require "vernier.instrument.coverage"
local data = require "vernier.cases.data"
local examine = require "vernier.check.examine"
local explore = require "vernier.instrument.explore"
local known_of = require "vernier.check.known"
local points = require "vernier.check.passes.points"
local sides = require "vernier.kernel.sides"
local tablex = require "pl.tablex"
local traced = require "vernier.instrument.traced"

---@class vernier.Exploration
---@field points vernier.Point[] the cases to judge
---@field coverage? vernier.Coverage of those, and of the first drawn ones
---@field lines? table<string, true> each FILE:LINE of the functions that the kernel can call
---@field special? vernier.Point[] some that were the first to reach a branch
---@field moduli? integer[] that are written in the code
---@field is_stateless? boolean
---@field problem? string why there is no traced build

local SEEDS = 4 * Plan.PERIOD
-- Of trial.lua's runs: with aligned arrays, and with shifted ones.
local ALIGNED, SHIFTED = 2, 3
-- Code without optimisation is slow.
local TIMEOUT_FACTOR = 2

---@param contract vernier.Contract
---@return vernier.ValueSlot[]
local function slots_of(contract)
  local slots = {}
  for _, input in ipairs(contract.signature.inputs) do
    local is_free = not input.is_index and input.dtype ~= "bool" and type(contract.asked[input.name]) ~= "function"
    local allowed = is_free and points.domain(contract, input, {})
    if allowed and allowed.low ~= allowed.high then
      slots[#slots + 1] = { name = input.name, is_array = #input.sides > 0, allowed = allowed }
    end
  end
  return slots
end

---A deviation would end each call that meets it, so it is avoided from then on. The plain search reports it.
---@param contract vernier.Contract of the traced build
---@param bench vernier.Bench
---@return fun(point: vernier.Point, is_quick: boolean?): vernier.CallTrace?, string?
local function caller(contract, bench)
  return function(point, is_quick)
    local trial = points.trial(contract, point)
    if not trial or trial.case.is_empty and bench.known.empty then return nil end
    local _, fault, run = trial:run(bench, { ALIGNED, not is_quick and SHIFTED or nil })
    if fault and run == SHIFTED and not bench.known.alignment then
      local aligned = copy(bench, { known = copy(bench.known, { alignment = true }) })
      _, fault = trial:run(aligned, { ALIGNED, SHIFTED })
      if not fault then bench.known = aligned.known end
    end
    if fault and trial.case.is_empty then bench.known = copy(bench.known, { empty = true }) end
    if fault then return nil, fault.kind end
    local trace = traced.read(bench.worker)
    -- A size of 0 meets every test of a remainder, and shows nothing of what follows.
    return trial.case.is_empty and copy(trace, { comparisons = {} }) or trace
  end
end

---@param contract vernier.Contract
---@return vernier.Exploration
return function(contract)
  local build <close>, problem = traced.build(contract.kernel)
  if not build then return { points = {}, problem = problem } end
  local unjudged, inputs, lines = points.unjudged(contract, build.kernel), {}, {}
  local known = copy(known_of.at_first(contract), { overread = true })
  local bench <close> = examine.new_bench(unjudged, known, TIMEOUT_FACTOR * contract.timeout)
  for _, input in ipairs(contract.signature.inputs) do
    inputs[input.name] = input
  end
  local found, is_set, special = explore({
    sizes = tablex.imap(function(size) return size.name end, contract.signature.sizes), slots = slots_of(contract),
    seeds = math.min(SEEDS, contract.cases or SEEDS), reach = contract.reach, call = caller(unjudged, bench),
    settle = function(point, most) return points.settle(contract, point, most) end,
    is_accepted = function(point) return points.trial(contract, point) ~= nil end,
    count = function(name, point)
      local scalars = copy(point.sizes or {})
      for _, chooser in ipairs(contract.signature.choosers) do
        scalars[chooser.name] = point.parameters[chooser.name][1]
      end
      return data.size(sides.shape(inputs[name], scalars) or { 0 })
    end,
  }, build.written)
  for _, mark in pairs(build.marks) do
    lines[mark.line] = true
  end
  return {
    points = found, coverage = coverage.count(build.marks, is_set), lines = lines, special = special,
    moduli = build.written.moduli, is_stateless = build.is_stateless,
  }
end
