-- Merges the shards in a folder of results, and gives the verdict. Memory does not grow with the number of cases.
local errors = require "vernier.results.errors"
local input_counts = require "vernier.results.input_counts"
local judged = require "vernier.results.judged"
local records = require "vernier.results.records"
local text = require "vernier.support.text"

local MOST_FAULTS = 20 -- kept for each sweep; the rest are only counted
local MOST_RANGES = 12 -- in a list of shards
local LONGEST_TEXT, LONGEST_COMMAND, LONGEST_PLAN = 4000, 16000, 300 -- bytes

---The failures that share a signature.
---@class vernier.results.Fault
---@field signature string
---@field count integer of cases
---@field first? integer the lowest of them
---@field record? vernier.FailureRecord from the lowest case that was shrunk

---@class vernier.results.Sweep: vernier.CaseTotals
---@field name string
---@field seed integer
---@field planned? integer
---@field failed integer
---@field seconds number
---@field coverage vernier.InputCounts
---@field errors vernier.results.Errors
---@field faults vernier.results.Fault[]
---@field stops table<string, boolean> the reasons that shards gave
---@field error? string
---@field verdict vernier.results.Verdict
---@field reason? string why it did not pass, or why it stopped early

---@alias vernier.results.Verdict "passed"|"failed"|"incomplete"|"unusable"

---@class vernier.results.Summary
---@field verdict vernier.results.Verdict
---@field problems string[] with the shards
---@field sweeps vernier.results.Sweep[]
---@field file? string
---@field shards? integer
---@field finished integer how many shards are

---@param sweeps table<string, vernier.results.Sweep>
---@param name string
---@return vernier.results.Sweep
local function sweep_named(sweeps, name)
  sweeps[name] = sweeps[name] or {
    name = name, cases = 0, discards = 0, inconclusive = 0, failed = 0, seconds = 0, coverage = input_counts.new(),
    errors = errors.new(), faults = {}, stops = {},
  }
  return sweeps[name]
end

---@param sweep vernier.results.Sweep
---@param signature any
---@param case integer?
---@return vernier.results.Fault? fault nil when there are too many
local function fault_of(sweep, signature, case)
  local faults, wanted, found = sweep.faults, text.clip(signature, LONGEST_TEXT), nil
  for _, fault in ipairs(faults) do
    if fault.signature == wanted then found = fault end
  end
  if not found and #faults < MOST_FAULTS then
    found = { signature = wanted, count = 0 }
    faults[#faults + 1] = found
  end
  if found and case then found.first = math.min(found.first or case, case) end
  return found
end

---@param record vernier.FailureRecord
---@param path string
---@return vernier.FailureRecord
local function shorten(record, path)
  for _, field in ipairs { "kind", "message", "counterexample", "spec", "note" } do
    record[field] = record[field] and text.clip(record[field], LONGEST_TEXT)
  end
  record.replay = ""
  if #record.command > LONGEST_COMMAND then -- half a command would run the wrong case
    record.command, record.note = "", ("the replay command is too long to show; it is in %s"):format(path)
  end
  return record
end

---Takes in what the reader's own summary leaves out.
---@param sweeps table<string, vernier.results.Sweep>
---@param record table
---@param path string
local function visit(sweeps, record, path)
  if record.type == "cases" then
    local sweep = sweep_named(sweeps, record.sweep)
    for _, measure in ipairs(record.measures or {}) do
      errors.add(sweep.errors, records.measure(measure))
    end
    for _, failed in ipairs(record.failed) do
      local fault = fault_of(sweep, failed.signature, failed.case)
      if fault then fault.count = fault.count + 1 end
    end
  elseif record.type == "failure" then
    local fault = fault_of(sweep_named(sweeps, record.sweep), record.signature, record.case)
    if fault and (not fault.record or (record.case or 0) < (fault.record.case or 0)) then
      fault.record = shorten(record, path)
    end
  end
end

---@param shard vernier.ShardResult
---@return string text that is equal for the shards of one run
local function plan_of(shard)
  local plans = {}
  for i, sweep in ipairs(shard.sweeps) do
    plans[i] = ("%q with seed %s and %s cases"):format(sweep.name, sweep.seed, sweep.planned or "unlimited")
  end
  table.sort(plans)
  return table.concat(plans, ", ")
end

---@param shard vernier.ShardResult
---@param file {path: string, shard: integer, shards: integer}
---@param model vernier.ShardResult the first that was read; it gains the sources of the others
---@return string? problem
local function find_mismatch(shard, file, model)
  if shard.shard ~= file.shard or shard.shards ~= file.shards or file.shard < 1 or file.shard > file.shards then
    return ("%s holds shard %s of %s"):format(file.path, shard.shard, shard.shards)
  elseif shard.digest ~= model.digest then
    return ("%s and %s come from different versions of the sweep file"):format(model.path, shard.path)
  elseif plan_of(shard) ~= plan_of(model) then
    return ("%s and %s come from different runs: %s, against %s"):format(model.path, shard.path,
      text.clip(plan_of(model), LONGEST_PLAN), text.clip(plan_of(shard), LONGEST_PLAN))
  end
  for name, digest in pairs(shard.sources) do
    model.sources[name] = model.sources[name] or digest
    if model.sources[name] ~= digest then
      return ("%s and an earlier shard ran different versions of %s; run them all again"):format(shard.path, name)
    end
  end
end

---Adds a shard's totals. One that claims to be complete must have all its cases to show for it.
---@param sweeps table<string, vernier.results.Sweep>
---@param shard vernier.ShardResult
---@return boolean finished
local function add(sweeps, shard)
  local finished = shard.finished == true
  for _, part in ipairs(shard.sweeps) do
    local sweep = sweep_named(sweeps, part.name)
    sweep.seed, sweep.planned, sweep.error = part.seed, part.planned, sweep.error or part.error
    for _, field in ipairs { "cases", "discards", "inconclusive", "failed", "seconds" } do
      sweep[field] = sweep[field] + part[field]
    end
    sweep.doubt = sweep.doubt or part.doubt and text.clip(part.doubt, LONGEST_TEXT)
    input_counts.add(sweep.coverage, part.coverage)
    sweep.stops[part.stopped or "unfinished"] = true
    if part.stopped == "complete" and part.cases < ((part.planned or 0) - shard.shard) // shard.shards + 1 then
      finished = false
    end
  end
  return finished
end

---@param ranges integer[][] in order
---@param first integer
---@param last integer
local function extend(ranges, first, last)
  local before = ranges[#ranges]
  if before and before[2] + 1 == first then
    before[2] = last
  elseif first <= last then
    ranges[#ranges + 1] = { first, last }
  end
end

---@param ranges integer[][]
---@param shards integer
---@param state string
---@return string?
local function name_shards(ranges, shards, state)
  if #ranges == 0 then return nil end
  local names = {}
  for i = 1, math.min(#ranges, MOST_RANGES) do
    local first, last = table.unpack(ranges[i])
    names[i] = first == last and tostring(first) or ("%d-%d"):format(first, last)
  end
  local one = #ranges == 1 and ranges[1][1] == ranges[1][2]
  return ("%s %s%s of %d %s %s"):format(one and "shard" or "shards", table.concat(names, ", "),
    #ranges > MOST_RANGES and " and more" or "", shards, one and "is" or "are", state)
end

---@param sweep vernier.results.Sweep
---@param whole boolean whether every shard has finished
---@return vernier.results.Verdict
---@return string? reason
local function judge(sweep, whole)
  if sweep.failed > 0 then
    return "failed", ("%s failed"):format(text.counted(sweep.failed, "case"))
  elseif #sweep.faults > 0 then
    return "failed", "a saved failure still fails"
  elseif sweep.stops.error then
    return "unusable", text.clip(sweep.error or "it stopped with an error", LONGEST_TEXT)
  elseif not whole then
    return "incomplete", "a shard is missing or unfinished"
  elseif judged.objection(sweep) then
    return judged.count(sweep) == 0 and "unusable" or "failed", judged.objection(sweep)
  elseif sweep.stops.failure or sweep.stops.hangs then
    return "incomplete", "it was stopped by a failure elsewhere"
  end
  return "passed", sweep.stops.time and "the time limit stopped it" or nil
end

local RANK = { passed = 1, incomplete = 2, unusable = 3, failed = 4 }

---@param summary vernier.results.Summary
local function conclude(summary)
  local whole = #summary.problems == 0
  summary.verdict = whole and "passed" or "incomplete"
  for _, sweep in ipairs(summary.sweeps) do
    table.sort(sweep.faults, function(a, b)
      if a.first ~= b.first then return (a.first or 0) < (b.first or 0) end
      return a.signature < b.signature
    end)
    sweep.verdict, sweep.reason = judge(sweep, whole)
    if RANK[sweep.verdict] > RANK[summary.verdict] then summary.verdict = sweep.verdict end
  end
end

---@param problem string
---@return vernier.results.Summary
local function unusable(problem)
  return { verdict = "unusable", problems = { problem }, sweeps = {}, finished = 0 }
end

---@param files {path: string, shard: integer, shards: integer}[] at least one, in order
---@return vernier.results.Summary
return function(files)
  local shards, sweeps, model, missing, unfinished, last = files[1].shards, {}, nil, {}, {}, 0
  if files[#files].shards ~= shards then
    return unusable(("the folder holds runs of %s and of %s shards; give each run a folder of its own")
      :format(shards, files[#files].shards))
  end
  local summary = { problems = {}, sweeps = {}, shards = shards, finished = 0 }
  for _, file in ipairs(files) do
    local ok, shard, problem = pcall(records.read, file.path, function(record) visit(sweeps, record, file.path) end)
    if not ok or math.type(shards) ~= "integer" or file.shard == last or file.shard > shards then
      return unusable(("%s: not a shard of sweep results"):format(file.path))
    end
    if not shard then return unusable(tostring(problem)) end
    if shard.shard then
      model = model or shard
      local mismatch = find_mismatch(shard, file, model)
      if mismatch then return unusable(mismatch) end
    end
    extend(missing, last + 1, file.shard - 1)
    last = file.shard
    if add(sweeps, shard) then summary.finished = summary.finished + 1 else extend(unfinished, last, last) end
  end
  extend(missing, last + 1, shards)
  summary.problems[#summary.problems + 1] = name_shards(missing, shards, "missing")
  summary.problems[#summary.problems + 1] = name_shards(unfinished, shards, "unfinished")
  summary.file = model and model.file
  for i, sweep in ipairs(model and model.sweeps or {}) do
    summary.sweeps[i] = sweeps[sweep.name]
  end
  conclude(summary)
  return summary
end
