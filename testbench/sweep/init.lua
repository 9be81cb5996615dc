-- vn.sweep: runs a sweep in this process, up to its first failure, and shrinks that.
local arguments = require "vernier.arguments"
local case = require "vernier.sweep.case"
local core = require "vernier.core"
local coverage = require "vernier.results.input_counts"
local definition = require "vernier.sweep.definition"
local replay = require "vernier.cases.replay"
local report = require "vernier.report"
local saved = require "vernier.sweep.saved"
local source = require "vernier.cases.source"
local summary = require "vernier.sweep.summary"

---@class vernier.SweepReport: vernier.Report
---@field name string
---@field seed integer
---@field cases integer those that ran, discards included
---@field discards integer
---@field coverage vernier.Coverage
---@field case? integer the number of the case that failed; nil for a saved or replayed one
---@field counterexample? any[] the shrunk arguments
---@field message? string why it is not ok
---@field replay? string
---@field spec? string the path of the spec that was written

local calls_in_script = {}

---How the spec of a failure can find this call again.
---@param name string
---@return vernier.Origin? origin nil for code that is in no file
local function find_origin(name)
  local test = report.watched.test
  local calls = test and test.sweeps or calls_in_script
  calls[name] = (calls[name] or 0) + 1
  local origin = { way = "called", nth = calls[name], file = test and test.file, test = test and test.names }
  for level = 1, test and 0 or math.maxinteger do
    local frame = debug.getinfo(level, "S")
    if not frame or frame.source:find "/busted/" then break end
    if frame.what == "main" and frame.source:find "^@" then origin.file = frame.source:sub(2) end
  end
  if not origin.file then return nil end
  if arg and arg[0] == origin.file and #arg > 0 then origin.args = { table.unpack(arg) } end
  origin.file = require("pl.path").abspath(origin.file)
  return origin
end

---@param fields vernier.SweepReport
---@param from vernier.Source
---@param outcome vernier.Outcome
local function count(fields, from, outcome)
  if outcome.status == "error" then
    if outcome.signature then error(outcome.message, 0) end
    arguments.raise("type", "%s", outcome.message)
  end
  fields.cases = fields.cases + 1
  if outcome.status == "discard" then
    fields.discards = fields.discards + 1
  else
    coverage.count(fields.coverage, from.tensors)
  end
end

---@param sweep vernier.Sweep
---@param fields vernier.SweepReport
---@return vernier.Outcome? failure
local function run_replay(sweep, fields)
  local choices, problem = replay.decode(sweep.replay)
  if not choices then arguments.raise("value", "%s", problem) end
  ---@cast choices vernier.Choice[]
  local from = source.recorded(choices)
  local outcome = case.run(sweep, from)
  count(fields, from, outcome)
  if not replay.fits(choices, outcome.choices) then arguments.raise("value", "%s", replay.MISFIT) end
  return outcome.status == "fail" and outcome or nil
end

---@param sweep vernier.Sweep
---@param fields vernier.SweepReport
---@param earlier vernier.Choice[][] saved failures
---@return vernier.Outcome? failure
local function search(sweep, fields, earlier)
  for _, choices in ipairs(earlier) do
    local from = source.recorded(choices)
    local outcome = case.run(sweep, from)
    if outcome.status == "fail" then
      count(fields, from, outcome)
      return outcome
    end
  end
  local clock = core.public.clock
  local deadline = sweep.time and clock() + sweep.time
  for number = 1, sweep.cases or deadline and math.maxinteger or definition.CASES do
    local from = source.random(fields.seed, number)
    local outcome = case.run(sweep, from)
    count(fields, from, outcome)
    if outcome.status == "fail" then
      fields.case = number
      return outcome
    end
    if deadline and clock() > deadline then break end
  end
end

---Shrinks and saves a failure, and puts it in the report.
---@param sweep vernier.Sweep
---@param fields vernier.SweepReport
---@param failure vernier.Outcome
---@param origin vernier.Origin?
---@return string[] lines
---@return vernier.Tensor? passed each element's verdict, if `check` returned a comparison
local function settle(sweep, fields, failure, origin)
  local finished, note = true, nil
  if not sweep.replay then
    local function evaluate(choices) return case.run(sweep, source.recorded(choices)) end
    failure, finished = require "vernier.cases.shrink"(failure, evaluate, sweep.shrink_time or definition.SHRINK_TIME)
  end
  fields.message, fields.replay = failure.message, replay.encode(failure.choices)
  local counterexample, text = case.describe(sweep, failure.choices)
  fields.counterexample = counterexample
  if not sweep.replay then fields.spec, note = saved.add(sweep, fields.replay, origin, text) end
  return summary.failure {
    case = fields.case, found = sweep.replay and "by the replay string", counterexample = text,
    message = fields.message, replay = fields.replay, spec = fields.spec,
    note = note or not finished and summary.CUT_SHORT or nil,
  }, failure.comparison and report.verdicts(failure.comparison)
end

---@param given vernier.Sweep
---@return vernier.SweepReport
return function(given)
  local sweep = definition.check(given)
  local origin = find_origin(sweep.name)
  local fields = {
    name = sweep.name, seed = sweep.seed or definition.new_seed(), cases = 0, discards = 0, coverage = coverage.new(),
  }
  local details = {}
  local failure
  if sweep.replay then
    failure = run_replay(sweep, fields)
  else
    if not sweep.seed and not sweep.quiet then -- now, because a crash would take the seed with it
      io.stderr:write(("sweep '%s': seed %d\n"):format(sweep.name, fields.seed))
    end
    local earlier, notes = saved.list(sweep)
    for i, note in ipairs(notes) do
      details[i] = "  note: " .. note
    end
    failure = search(sweep, fields, earlier)
  end
  fields.message = not failure and summary.objection(fields.cases, fields.discards) or nil
  local lines, passed = { fields.message and "  " .. fields.message }, nil
  if failure then lines, passed = settle(sweep, fields, failure, origin) end
  fields.ok = fields.message == nil
  table.move(details, 1, #details, #lines + 1, lines)
  local text = summary.text(fields, fields.ok and "passed" or "failed", lines)
  if not fields.ok and not sweep.quiet and not report.watched.test then io.stderr:write(text, "\n") end
  return report.watch(report.new(fields, function() return text end, passed))
end
