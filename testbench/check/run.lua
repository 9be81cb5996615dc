-- A whole check: for each function, search, classify, shrink and record; then the files that the user asked for.
local Contract = require "vernier.check.contract"
local OPTIONS = require "vernier.check.options"
local Search = require "vernier.check.search"
local arguments = require "vernier.arguments"
local cornered = require "vernier.check.passes.cornered"
local corners = require "vernier.check.corners"
local export = require "vernier.check.export"
local files = require "vernier.support.files"
local instrument = require "vernier.check.passes.instrumented"
local kinds = require "vernier.check.kinds"
local mutants = require "vernier.check.passes.mutants"
local options = require "vernier.support.options"
local probe = require "vernier.check.probe"
local reproducer = require "vernier.check.reproducer"
local result = require "vernier.check.result"
local tablex = require "pl.tablex"

---Hears of a check while it runs.
---@class vernier.CheckListener
---@field wording vernier.CheckWording
---@field on_fault? fun(finding: vernier.CheckFinding, seed: integer) the first of each function, once it is shrunk
---@field on_function? fun(fields: table) each function's result

---What a check does, in order. Each gets the search, whose passes it may run, and the fields of the report, to which
---it may add.
---@type fun(search: vernier.CheckSearch, fields: table)[]
local STAGES = {
  require "vernier.check.passes.drawn",
  cornered,
  require "vernier.check.passes.scalars",
  require "vernier.check.passes.guided",
  require "vernier.check.passes.state",
  require "vernier.check.passes.sanitized",
  require "vernier.check.passes.large",
  (require "vernier.check.passes.worst"),
}
local STAGES_OF_A_REPLAY = { require "vernier.check.passes.replay", (require "vernier.check.passes.sanitized") }

local MOST_SEED = 999999999

---@param search vernier.CheckSearch
---@param fields table
local function run_stages(search, fields)
  search.instrumented = instrument(search.contract)
  for _, stage in ipairs(search.contract.replay and STAGES_OF_A_REPLAY or STAGES) do
    stage(search, fields)
    if search.patience then return end -- the other builds would hang too, each time for a whole timeout
  end
end

---A corner that was blamed for another's error has been taken for granted since, so it is tried again on its own.
---@param search vernier.CheckSearch
---@return vernier.FindingEntry[] entries worst first
local function settle(search)
  local entries, known = search.findings:finish(search.known)
  local was_dropped = tablex.find_if(corners.NAMES, function(name) return search.known[name] and not known[name] end)
  if not was_dropped or search.has_fault or search.contract.replay then return entries end
  search.known = known
  cornered(search)
  return (search.findings:finish(search.known))
end

---@param definition vernier.CheckDefinition
---@param kernel vernier.Kernel
---@param listener vernier.CheckListener
---@return table fields
---@return vernier.Shrunk? first the worst finding
local function check_function(definition, kernel, listener)
  local fields = result.new(kernel, definition)
  fields.skipped = kernel.skipped
  if fields.skipped then return fields end
  local contract = Contract.new(definition, kernel)
  local search <close> = Search.new(contract, listener.on_fault and function(entry)
    listener.on_fault(result.finding(entry), contract.seed)
  end)
  probe(contract)
  run_stages(search, fields)
  if search.unsupported and not search.has_fault then
    fields.skipped, fields.message = search.unsupported, search.unsupported
    return fields
  end
  local entries = settle(search)
  result.fill(fields, search, entries)
  if definition.mutants and not definition.replay then mutants(search, fields, run_stages) end
  return fields, fields.findings[1] and entries[1].shrunk
end

---@param path? string
---@param make fun(): string
local function write(path, make)
  local problem = path and files.write(path, make())
  if problem then arguments.raise("file", "%s", problem) end
end

---The function that the others are held against is not checked against itself.
---@param definition vernier.CheckDefinition
---@return vernier.Kernel[]
local function functions_of(definition)
  local all = definition.kernel.functions
  if not all then return { definition.kernel } end
  for _, kernel in ipairs(all) do
    if kernel.name == definition.against then definition.against = kernel end
  end
  return tablex.filter(all, function(kernel) return kernel ~= definition.against end)
end

---@param given vernier.CheckDefinition
---@param listener vernier.CheckListener
---@return table fields of the report
---@return vernier.Shrunk? first the worst finding
return function(given, listener)
  local definition = options.check(given, OPTIONS) --[[@as vernier.CheckDefinition]]
  Contract.check_kernel(definition.kernel, "kernel")
  for _, path in pairs { definition.junit, definition.reproducer } do
    files.discard(path)
  end
  definition.seed = definition.seed or math.random(1, MOST_SEED)
  local kernels, results, first = functions_of(definition), {}, nil
  definition.time = definition.time and definition.time / math.max(1, #kernels)
  for i, kernel in ipairs(kernels) do
    local shrunk
    results[i], shrunk = check_function(definition, kernel, listener)
    if shrunk and (not first or kinds.named(shrunk.kind).rank < kinds.named(first.kind).rank) then first = shrunk end
    if listener.on_function then listener.on_function(results[i]) end
  end
  local fields = results[1]
  if definition.kernel.functions then
    fields = result.new(definition.kernel, definition)
    result.unite(fields, results)
  end
  write(definition.junit, function() return export.junit(fields, listener.wording) end)
  write(first and definition.reproducer, function() return reproducer(assert(first), definition.reproducer) end)
  if definition.json then print(export.json(fields)) end
  return fields, first
end
