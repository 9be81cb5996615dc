-- The program of a worker process, and the lines that it exchanges with the command. Requests arrive on
-- descriptor 3 and replies leave on 4, so what a sweep reads and prints does not disturb them.
--
--   request                              replies
--   (the start)                          ready, or refused PROBLEM
--   run SWEEP SEED FIRST STEP COUNT SECONDS   case ... for each, then end
--   one SWEEP SEED CASE, try SWEEP TOKENS     choice TOKEN as each is made, then outcome STATUS SIGNATURE MESSAGE
--   show SWEEP TOKENS                    text TEXT
local case = require "vernier.sweep.case"
local core = require "vernier.core"
local definition = require "vernier.sweep.definition"
local replay = require "vernier.cases.replay"
local source = require "vernier.cases.source"

local clock = core.public.clock
local worker = {}

local ESCAPED = { ["\\"] = "\\\\", ["\n"] = "\\n", ["\t"] = "\\t" }
local PLAIN = { ["\\\\"] = "\\", ["\\n"] = "\n", ["\\t"] = "\t" }

---@param ... string|number
---@return string line with its newline
function worker.join(...)
  local fields = { ... }
  for i, field in ipairs(fields) do
    fields[i] = tostring(field):gsub("[\\\n\t]", ESCAPED)
  end
  return table.concat(fields, "\t") .. "\n"
end

---@param line string without its newline
---@return string[] fields
function worker.split(line)
  local fields = {}
  for field in (line .. "\t"):gmatch "([^\t]*)\t" do
    fields[#fields + 1] = field:find("\\", 1, true) and field:gsub("\\.", PLAIN) or field
  end
  return fields
end

---case STATUS MICROSECONDS TENSORS MEASURE, and for a failure or an error also SIGNATURE MESSAGE TOKENS.
---@param from vernier.Source
---@param outcome vernier.Outcome
---@param seconds number
---@return string line
local function case_line(from, outcome, seconds)
  local errors, micros = outcome.comparison, math.floor(seconds * 1e6)
  local measure = errors
    and ("%d %.6g %.6g %.6g"):format(from.largest, errors.max_abs, errors.max_ulps, errors.max_share)
  local line = ("case\t%s\t%d\t%s\t%s"):format(outcome.status, micros, from.tensors, measure or "")
  if not outcome.message then return line .. "\n" end
  return line .. "\t" .. worker.join(outcome.signature or "", outcome.message, replay.tokens(outcome.choices))
end

---@param sweep vernier.Sweep
---@param from vernier.Source
---@param replies file*
local function run_aloud(sweep, from, replies)
  from.listener = function(choice) replies:write(worker.join("choice", replay.token(choice))) end
  local outcome = case.run(sweep, from)
  replies:write(worker.join("outcome", outcome.status, outcome.signature or "", outcome.message or ""))
end

---@type table<string, fun(sweep: vernier.Sweep, replies: file*, ...: any)>
local SERVE = {}

function SERVE.run(sweep, replies, seed, first, step, count, seconds)
  seed, first, step = tonumber(seed, 10), tonumber(first, 10), tonumber(step, 10)
  local now = clock()
  local deadline = now + tonumber(seconds)
  for k = 0, tonumber(count) - 1 do
    local from, began = source.random(seed, first + k * step), now
    local outcome = case.run(sweep, from)
    now = clock()
    replies:write(case_line(from, outcome, now - began))
    if now > deadline or outcome.status == "error" then break end
  end
  replies:write "end\n"
end

function SERVE.one(sweep, replies, seed, number)
  run_aloud(sweep, source.random(tonumber(seed, 10), tonumber(number, 10)), replies)
end

function SERVE.try(sweep, replies, tokens)
  run_aloud(sweep, source.recorded(replay.choices(tokens)), replies)
end

function SERVE.show(sweep, replies, tokens)
  replies:write(worker.join("text", (select(2, case.describe(sweep, replay.choices(tokens))))))
end

---Serves requests until the command closes its end.
---@param file string
---@param threads integer
---@param digest string of the text that the command read
function worker.main(file, threads, digest)
  core.die_with_parent()
  core.public.set_threads(threads)
  local requests <close> = assert(io.open("/dev/fd/3", "rb"))
  local replies <close> = assert(io.open("/dev/fd/4", "wb"))
  replies:setvbuf "no"
  io.stdout:setvbuf "line"
  rawset(_G, "assert", require("vernier.busted").guard(assert)) -- assert(report) in a check could never fail
  local sweeps, problem = definition.load(file)
  if definition.digest(file) ~= digest then sweeps, problem = nil, file .. " changed during the run" end
  replies:write(sweeps and "ready\n" or worker.join("refused", tostring(problem)))
  local by_name = {}
  for _, sweep in ipairs(sweeps or {}) do
    by_name[sweep.name] = sweep
  end
  for line in requests:lines() do
    local fields = worker.split(line)
    local sweep = by_name[fields[2]]
    if sweep then
      SERVE[fields[1]](sweep, replies, table.unpack(fields, 3))
    else
      replies:write(worker.join("refused", ("%s gave no sweep '%s' when it ran again"):format(file, fields[2])))
    end
  end
end

return worker
