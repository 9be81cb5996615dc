-- The records of a finished check, from which its text, its JSON and its JUnit XML are all written.
local kinds = require "vernier.check.kinds"
local message = require "vernier.check.message"
local replay = require "vernier.cases.replay"
local structs = require "vernier.kernel.structs"
local tablex = require "pl.tablex"
local within = require "vernier.check.within"

local result = {}

---@class vernier.CheckFinding
---@field name string the function's
---@field class "fault"|"deviation"
---@field kind string
---@field message string what went wrong, and on which input
---@field replay? string there is none when it needs more than four earlier cases
---@field sizes vernier.Sizes of the smallest call that shows it
---@field counterexample any[] the inputs of that call
---@field largest_error? string
---@field shared_with? string the function named by `against`, if that has it too

---@class vernier.CheckReport: vernier.Report
---@field verdict vernier.Verdict
---@field ok boolean whether the verdict is "pass"
---@field name string the kernel's
---@field device string
---@field seed integer
---@field findings vernier.CheckFinding[] worst first
---@field accept string[] the words of the command line that accept the deviations
---@field cases integer that ran
---@field discarded integer that the sizes, `where` or the reference ruled out
---@field judged integer elements that were held to a bound
---@field unconstrained integer elements that were not
---@field largest integer elements in the largest operand
---@field max_share number the largest error that passed, as a share of what was allowed
---@field bound "derived"|"estimated"|"policy"|"none" what elements were held to
---@field kind? string this and the next four are those of the first finding
---@field message? string or why it is inconclusive, or what a pass left out
---@field counterexample? any[]
---@field sizes? vernier.Sizes
---@field replay? string
---@field functions? vernier.CheckReport[] for a name with *
---@field skipped? string why this processor could not run the function
---@field coverage? table
---@field mutants? table
---@field notes? string[] further lines for the text
---@field worst? vernier.ErrorSize of an approximate kernel

result.FIELDS = {
  "name", "device", "seed", "findings", "accept", "cases", "discarded", "judged", "unconstrained", "largest",
  "max_share", "bound", "kind", "message", "counterexample", "sizes", "replay", "functions", "skipped", "coverage",
  "mutants", "notes", "worst",
}
local COUNTS = { "cases", "discarded", "judged", "unconstrained" }

---@param entry vernier.FindingEntry
---@return vernier.CheckFinding
function result.finding(entry)
  local shrunk = assert(entry.shrunk)
  local trial, lines = shrunk.trial, { shrunk.text }
  local contract = trial.contract
  local heading = (shrunk.obstacle or contract.replay) and "input" or "smallest input"
  for i, each in ipairs(trial.cases) do
    lines[i + 1] = message.case(contract.signature, each, i < #trial.cases and "earlier call" or heading)
  end
  return {
    name = contract.kernel.name, class = kinds.named(shrunk.kind).class, kind = shrunk.kind,
    message = table.concat(lines, "\n  "),
    replay = shrunk.obstacle ~= "history" and replay.encode(trial.choices) or nil,
    sizes = trial.case.sizes, counterexample = (structs.group(contract.signature.inputs, trial.case.inputs)),
    largest_error = entry.size and within.describe(entry.size),
    shared_with = shrunk.is_shared and contract.against.name,
  }
end

---Completes the fields that follow from the findings.
---@param fields table
---@return table fields
local function conclude(fields)
  local allowed, first, is_approximate = {}, fields.findings[1], false
  for _, kind in ipairs(kinds.DEVIATIONS) do
    local is_found = tablex.find_if(fields.findings, function(finding) return finding.kind == kind.name end)
    if is_found and kind.option then is_approximate = true elseif is_found then allowed[#allowed + 1] = kind.name end
  end
  fields.accept = allowed[1] and { "--allow", table.concat(allowed, ",") } or {}
  if is_approximate then tablex.insertvalues(fields.accept, { "--within", within.suggest(fields.worst) }) end
  if not first then return fields end
  fields.verdict = "fail"
  for _, field in ipairs { "kind", "message", "counterexample", "sizes", "replay" } do
    fields[field] = first[field]
  end
  return fields
end

---@param kernel vernier.Kernel
---@param definition vernier.CheckDefinition
---@return table fields of a check that has run nothing
function result.new(kernel, definition)
  return {
    verdict = "inconclusive", name = kernel.name, device = kernel.facts.device, seed = definition.seed, findings = {},
    accept = {}, cases = 0, discarded = 0, judged = 0, unconstrained = 0, largest = 0, max_share = 0, notes = {},
    bound = definition.policy ~= nil and "policy" or definition.reference and (definition.bound or "derived") or "none",
  }
end

---@param fields table gains what the search found
---@param search vernier.CheckSearch
---@param entries vernier.FindingEntry[]
function result.fill(fields, search, entries)
  local evidence, problem = search.evidence, nil
  for _, count in ipairs { "largest", "max_share", table.unpack(COUNTS) } do
    fields[count] = evidence[count]
  end
  for _, entry in ipairs(entries) do
    local finding = result.finding(entry)
    if entry.shrunk.obstacle == "slow" then
      problem = finding.message:gsub("\n", ", but smaller cases do, so it may only be slow: narrow the sizes or raise "
        .. "the timeout\n", 1)
    else
      table.insert(fields.findings, finding)
    end
    if entry.kind == "approximate" then fields.worst = within.larger(fields.worst, entry.size) end
  end
  tablex.insertvalues(fields.notes, search.contract.notes)
  if evidence.too_large[1] then
    table.insert(fields.notes, ("left out as too large: %d of the cases, such as %s"):format(#evidence.too_large,
      evidence.too_large[1]))
  end
  problem = problem or evidence:shortfall()
  fields.verdict = problem and "inconclusive" or "pass"
  fields.message = problem
    or evidence.refusal and "never run, because they are refused: cases such as " .. evidence.refusal
  conclude(fields)
end

---The result for a name with *. One that was skipped does not count, but some function must have run.
---@param fields table as `result.new` gave them
---@param functions table[]
function result.unite(fields, functions)
  local ran, doubtful = 0, nil
  for _, each in ipairs(functions) do
    tablex.insertvalues(fields.findings, each.findings)
    for _, count in ipairs(COUNTS) do
      fields[count] = fields[count] + each[count]
    end
    fields.largest = math.max(fields.largest, each.largest)
    fields.max_share = math.max(fields.max_share, each.max_share)
    fields.worst, ran = within.larger(fields.worst, each.worst), ran + (each.skipped and 0 or 1)
    doubtful = doubtful or each.verdict == "inconclusive" and not each.skipped and each.name
  end
  local order = tablex.index_map(fields.findings)
  table.sort(fields.findings, function(a, b)
    local first, second = kinds.named(a.kind).rank, kinds.named(b.kind).rank
    return first < second or first == second and order[a] < order[b]
  end)
  fields.message = ran == 0 and "this processor can run none of them"
    or doubtful and doubtful .. " is inconclusive" or nil
  fields.verdict, fields.functions = fields.message and "inconclusive" or "pass", functions
  conclude(fields)
end

return result
