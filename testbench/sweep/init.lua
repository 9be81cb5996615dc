-- vn.sweep: runs a sweep up to its first failure, and shrinks that. Without `jobs` it all happens in this process.
local arguments = require "vernier.arguments"
local case = require "vernier.sweep.case"
local definition = require "vernier.sweep.definition"
local input_counts = require "vernier.results.input_counts"
local judged = require "vernier.results.judged"
local progress = require "vernier.support.progress"
local replay = require "vernier.cases.replay"
local report = require "vernier.report"
local saved = require "vernier.sweep.saved"
local search = require "vernier.cases.search"
local source = require "vernier.cases.source"
local summary = require "vernier.sweep.summary"
local watch = require "vernier.watch"

---@class vernier.SweepReport: vernier.Report
---@field name string
---@field seed integer
---@field cases integer those that ran, discards included
---@field discards integer
---@field inconclusive integer cases whose comparison could tell nothing
---@field coverage vernier.InputCounts
---@field case? integer the number of the case that failed; nil for a saved or replayed one
---@field counterexample? any[] the shrunk arguments
---@field message? string why it is not ok
---@field replay? string
---@field spec? string the path of the spec that was written

local new_report = report.define {
  "name", "seed", "cases", "discards", "inconclusive", "doubt", "coverage", "case", "counterexample", "message",
  "replay", "spec",
}

local WORDS = { pass = "passed", fail = "failed", inconclusive = "is inconclusive" }

local calls_in_script = {}

---How the spec of a failure can find this call again.
---@param name string
---@return vernier.Origin? origin nil for code that is in no file
local function find_origin(name)
  local test = watch.state.test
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

---@param outcome vernier.Outcome
---@return boolean has_failed
local function has_failed(outcome)
  if outcome.status == "error" and outcome.signature then error(outcome.message, 0) end
  if outcome.status == "error" then arguments.raise(outcome.kind or "type", "%s", outcome.message) end
  return outcome.status == "fail"
end

---@param fields table
---@param outcome vernier.Outcome
---@return vernier.Outcome? failure
local function count(fields, outcome)
  fields.cases = fields.cases + 1
  if outcome.status == "discard" then
    fields.discards = fields.discards + 1
  elseif outcome.status == "inconclusive" then
    fields.inconclusive, fields.doubt = fields.inconclusive + 1, fields.doubt or outcome.message
  else
    input_counts.count(fields.coverage, outcome.tensors or "")
  end
  return has_failed(outcome) and outcome or nil
end

---@param sweep vernier.Sweep
---@param fields table
---@param evaluate fun(choices: vernier.Choice[]): vernier.Outcome
---@param workers vernier.Workers?
---@param notes string[] gains lines for the report
---@return vernier.Outcome? failure
local function find_failure(sweep, fields, evaluate, workers, notes)
  -- Beside a number of cases or a time, a replay string may have been forgotten, and must not stand for them.
  local is_one_case = sweep.replay and not (sweep.cases or sweep.time)
  if is_one_case then return count(fields, saved.replay(sweep.replay, evaluate)) end
  if not sweep.seed and not sweep.quiet then -- now, because a crash would take the seed with it
    io.stderr:write(("sweep '%s': seed %d\n"):format(sweep.name, fields.seed))
  end
  for outcome in saved.outcomes(sweep, evaluate) do
    notes[#notes + 1] = outcome.note and "  note: " .. outcome.note
    if has_failed(outcome) then return count(fields, outcome) end
  end
  local failure
  search.run {
    last = sweep.cases or not sweep.time and definition.CASES or nil, seconds = sweep.time,
    evaluate = function(number) return case.run(sweep, source.random(fields.seed, number)) end,
    workers = workers, timeout = sweep.timeout or definition.TIMEOUT,
    task = { name = sweep.name, seed = fields.seed, shard = 1, shards = 1 },
    label = not sweep.quiet and not watch.state.test
      and function() return ("%d cases: %s"):format(fields.cases, sweep.name) end or nil,
    visit = function(number, outcome)
      failure = count(fields, outcome)
      fields.case = failure and number
      return failure ~= nil
    end,
  }
  return failure
end

---Shrinks and saves a failure, and puts it in the report. The case of a replay string is left as it is.
---@param sweep vernier.Sweep
---@param fields table
---@param failure vernier.Outcome
---@param evaluate fun(choices: vernier.Choice[]): vernier.Outcome
---@param remote vernier.Remote?
---@param origin vernier.Origin?
---@return string[] lines
---@return vernier.Tensor? passed each element's verdict, if `check` returned a comparison
local function settle(sweep, fields, failure, evaluate, remote, origin)
  local found, seconds = failure.found, sweep.shrink_time or definition.SHRINK_TIME
  local finished, note, problem, text = true, nil, nil, nil
  if remote and not found then
    failure, note = remote:shrink(failure, failure.choices or { seed = fields.seed, case = fields.case }, seconds)
    progress.clear()
  elseif not found then
    failure, finished = require "vernier.cases.shrink"(failure, evaluate, seconds)
  end
  fields.message, fields.replay = failure.message, replay.encode(failure.choices)
  local does_generate_return = true
  if remote then text, does_generate_return = remote:describe(failure.choices) end
  if does_generate_return then fields.counterexample, text = case.describe(sweep, failure.choices) end
  if not found then fields.spec, problem = saved.add(sweep, fields.replay, origin, text --[[@as string]]) end
  return summary.failure {
    case = fields.case, found = found, counterexample = text, message = fields.message, replay = fields.replay,
    spec = fields.spec, note = problem or note or not finished and summary.CUT_SHORT or nil,
  }, failure.comparison and report.verdicts(failure.comparison)
end

---@param given vernier.Sweep
---@return vernier.SweepReport
return function(given)
  local sweep = definition.check(given)
  local origin = find_origin(sweep.name)
  local fields = {
    name = sweep.name, seed = sweep.seed or definition.new_seed(), cases = 0, discards = 0, inconclusive = 0,
    coverage = input_counts.new(),
  }
  local workers <close> = sweep.jobs and search.fork(sweep.jobs, require("vernier.sweep.worker").handlers { sweep })
  local remote = workers and require("vernier.sweep.remote").new(workers, sweep)
  local function evaluate(choices)
    return remote and remote:evaluate(choices) or case.run(sweep, source.recorded(choices))
  end
  local notes = {}
  local failure = find_failure(sweep, fields, evaluate, workers, notes)
  fields.message = not failure and judged.objection(fields) or nil
  fields.verdict = failure and "fail" or fields.message and "inconclusive" or "pass"
  local lines, passed = { fields.message and "  " .. fields.message }, nil
  if failure then lines, passed = settle(sweep, fields, failure, evaluate, remote, origin) end
  local text = summary.text(fields, WORDS[fields.verdict], table.move(notes, 1, #notes, #lines + 1, lines))
  if (fields.message or notes[1]) and not sweep.quiet and not watch.state.test then io.stderr:write(text, "\n") end
  return new_report(fields, function() return text end, passed)
end
