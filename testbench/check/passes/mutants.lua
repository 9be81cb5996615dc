-- The option `mutants`: plants small faults in the kernel one at a time, and checks each as the kernel was checked.
local Contract = require "vernier.check.contract"
local Search = require "vernier.check.search"
local Trial = require "vernier.check.trial"
local rebuild = require "vernier.instrument.rebuild"
local copy = require "vernier.cases.copy"
local digest = require("vernier.cases.replay").digest
local examine = require "vernier.check.examine"
local kinds = require "vernier.check.kinds"
local loop = require "vernier.cases.search"
local mutator = require "vernier.instrument.mutator"
local points = require "vernier.check.passes.points"
local source = require "vernier.instrument.source"
local tablex = require "pl.tablex"
local text = require "vernier.support.text"
local traced = require "vernier.instrument.traced"
local utils = require "pl.utils"
local within = require "vernier.check.within"

---@class vernier.Survivor
---@field file string
---@field line integer
---@field change string
---@field changes_results boolean on some case, though within the bounds or in a corner that is allowed

---@class vernier.Mutants
---@field total integer that compile to code of their own
---@field caught integer
---@field survivors vernier.Survivor[]

---@alias vernier.Stages fun(search: vernier.CheckSearch, fields: table)

local MOST_MUTANTS, COMPARED_CASES = 500, 512

---Nothing but code and data stays in a library, so equal code gives equal bytes. The simulator needs symbols too.
---@param kernel vernier.Kernel
---@return string[]
local function bare_flags(kernel)
  return { "-g0", "-w", "-Wl,--build-id=none", kernel.facts.device ~= "simulator" and "-Wl,-s" or nil }
end

---The contract that the report's `accept` would give, under which the kernel itself passes.
---@param search vernier.CheckSearch
---@param fields table
---@return vernier.Contract
local function accepting(search, fields)
  local contract = search.contract
  local allow, limits = copy(contract.allow), contract.within
  for _, finding in ipairs(fields.findings) do
    allow[finding.kind] = not kinds.named(finding.kind).option or nil
  end
  allow.subnormal = allow.subnormal or allow.extreme
  for name, figure in pairs(fields.worst and within.read(within.suggest(fields.worst)) or {}) do
    limits = copy(limits or {}, { [name] = math.max(figure, (limits or {})[name] or 0) })
  end
  return setmetatable(copy(contract, { allow = allow, within = limits, jobs = 1, time = false }), Contract)
end

---Searches until the first finding, which is neither confirmed nor shrunk.
---@param contract vernier.Contract
---@param kernel vernier.Kernel
---@param run_stages vernier.Stages
---@return boolean
local function is_caught(contract, kernel, run_stages)
  local search <close> = Search.new(setmetatable(copy(contract, { kernel = kernel }), Contract))
  search.stops_at_first = true
  run_stages(search, { notes = {} })
  return search.is_over == true
end

---@param contract vernier.Contract
---@param mutant vernier.Kernel
---@return boolean
local function changes_results(contract, mutant)
  local unjudged, known = points.unjudged(contract, contract.kernel), copy(contract.allow)
  local own <close> = examine.new_bench(unjudged, known)
  local other <close> = examine.new_bench(points.unjudged(contract, mutant), known)
  for number = 1, math.min(COMPARED_CASES, contract.cases or COMPARED_CASES) do
    local trial = Trial.draw(unjudged, number)
    if trial and not (trial.case.is_empty and known.empty) then
      local runs = { Trial.FIRST_RUN }
      if not tablex.deepcompare(trial:run(own, runs), (trial:run(other, runs))) then return true end
    end
  end
  return false
end

---@param search vernier.CheckSearch
---@param original vernier.Rebuilt
---@return vernier.Mutation[] mutations evenly spread, if there are too many
---@return integer count of all
local function choose(search, original)
  local exploration = search.instrumented.exploration
  local lines = exploration and exploration:result().lines
  if lines then source.mark_dead(original.tokens, traced.has_any(lines)) end
  local all, chosen = mutator.list(original.tokens), {}
  local count = math.min(#all, MOST_MUTANTS)
  for i = 1, count do
    chosen[i] = all[(i - 1) * #all // count + 1]
  end
  return chosen, #all
end

---@param contract vernier.Contract
---@param mutations vernier.Mutation[]
---@param original string the bytes of the kernel's own library
---@param run_stages vernier.Stages
---@param jobs integer
---@return vernier.Mutants
local function try_each(contract, mutations, original, run_stages, jobs)
  local kernel, mutants, is_seen = contract.kernel, { total = 0, caught = 0, survivors = {} }, {}
  loop.run {
    last = #mutations, jobs = jobs, block = 1,
    evaluate = function(number)
      local function translate(unit) return mutator.apply(mutations[number], unit, kernel.definition) end
      local mutant <close> = rebuild.again(kernel, { flags = bare_flags(kernel), translate = translate })
      local code = mutant and utils.readfile(mutant.library, true)
      if not mutant or not code or code == original then return {} end
      if is_caught(contract, mutant.kernel, run_stages) then return { code = digest(code), is_caught = true } end
      return { code = digest(code), changes_results = changes_results(contract, mutant.kernel) }
    end,
    visit = function(number, outcome)
      if outcome.is_fatal then error(("the check of a mutant failed: %s"):format(outcome.message), 0) end
      if not outcome.code or is_seen[outcome.code] then return end
      local mutation = mutations[number]
      is_seen[outcome.code], mutants.total = true, mutants.total + 1
      mutants.caught = mutants.caught + (outcome.is_caught and 1 or 0)
      mutants.survivors[#mutants.survivors + 1] = not outcome.is_caught and {
        file = mutation.file, line = mutation.line, change = mutation.change, changes_results = outcome.changes_results,
      } or nil
    end,
    label = function() return ("%s: caught %d of %d mutants"):format(kernel.name, mutants.caught, mutants.total) end,
  }
  return mutants
end

---@param mutants vernier.Mutants
---@param notes string[] gains the score and the survivors, those that change results first
local function describe(mutants, notes)
  notes[#notes + 1] = ("caught %d of %s"):format(mutants.caught, text.counted(mutants.total, "mutant"))
  for _, group in ipairs {
    { true, "these pass, though they change some results:" },
    { false, "these pass, and changed no result, so they may be just as right:" },
  } do
    local survivors = tablex.filter(mutants.survivors, function(each) return each.changes_results == group[1] end)
    notes[#notes + 1] = survivors[1] and group[2]
    for _, survivor in ipairs(survivors) do
      notes[#notes + 1] = text.plain(("  %s:%d: %s"):format(survivor.file, survivor.line, survivor.change))
    end
  end
end

---@param search vernier.CheckSearch that has finished
---@param fields table its report
---@param run_stages vernier.Stages runs a whole search
return function(search, fields, run_stages)
  local function leave_out(reason) table.insert(fields.notes, "mutants were left out: " .. reason) end
  local kernel = search.contract.kernel
  if not source.may_exist(kernel) then return leave_out(rebuild.NO_SOURCE) end
  if kinds.find_fault(fields.findings) then return leave_out "the kernel has a fault, which they would all share" end
  if fields.verdict == "inconclusive" then return leave_out "the check is inconclusive" end
  local original <close>, problem = rebuild.again(kernel, { flags = bare_flags(kernel) })
  if not original then return leave_out(problem) end
  local contract = accepting(search, fields)
  if fields.findings[1] and is_caught(contract, original.kernel, run_stages) then
    return leave_out "the kernel itself does not pass with its deviations accepted"
  end
  local mutations, count = choose(search, original)
  local jobs = search.contract.jobs or kernel.facts.device ~= "cuda" and loop.cores() or 1
  fields.mutants = try_each(contract, mutations, assert(utils.readfile(original.library, true)), run_stages, jobs)
  describe(fields.mutants, fields.notes)
  if count > #mutations then
    table.insert(fields.notes, ("%d of %d possible changes were tried"):format(#mutations, count))
  end
end
