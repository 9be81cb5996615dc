-- One row: each library's result is checked, and then they take turns at being timed.
local arguments = require "vernier.arguments"
local dtypes = require "vernier.dtypes"
local report = require "vernier.report"
local temporary = require "vernier.support.temporary"
local timer = require "vernier.bench.timer"
local vn = require "vernier"
local watch = require "vernier.watch"

local contest = {}

---@class vernier.BenchRow
---@field name string
---@field run function|vernier.Kernel
---@field check vernier.BenchCheck gets the result, then the inputs as they were made
---@field inputs? fun(rng: any): ...
---@field numpy? string|string[] Python over x, y and z; the fastest of a list is timed
---@field torch? string|string[]
---@field cupy? string|string[]
---@field bytes? number what it must read and write; by default its inputs and its result
---@field streams? boolean whether to set its bandwidth against a copy's; by default when it moves 32 MB
---@field group? string
---@field target? vernier.BenchTarget

---@class vernier.Contestant
---@field name string
---@field take_turn fun(budget: number): number[]?, string? samples, or why there are none
---@field expression? string

---@class vernier.BenchEntry what a row is ready to time
---@field contestants vernier.Contestant[] vernier first
---@field operands string
---@field bytes number
---@field notes string[]

local ROUNDS, PROBES = 3, 256
local GOLDEN_RATIO = 0.6180339887498949

---Where a peer's result is probed, as shares of its length: both ends, and evenly between.
local FRACTIONS = { 0, 1 - 2 ^ -40 }
for i = 3, PROBES do
  FRACTIONS[i] = i * GOLDEN_RATIO % 1
end

---@param values any[]
---@return number
local function bytes_of(values)
  local bytes = 0
  for _, x in ipairs(values) do
    if vn.is_tensor(x) then bytes = bytes + x.size * dtypes.by_name[x.dtype].size end
  end
  return bytes
end

---@param inputs any[]
---@return string text the dtype and shape of the largest
local function describe(inputs)
  local largest
  for _, x in ipairs(inputs) do
    if vn.is_tensor(x) and (not largest or bytes_of { x } > bytes_of { largest }) then largest = x end
  end
  if not largest then return "" end
  return largest.ndim == 0 and largest.dtype or ("%s %s"):format(largest.dtype, table.concat(largest.shape, "x"))
end

---Whether a peer did the same work. This is loose, since its accuracy is its own affair.
---@param theirs table what peer.py says of its result
---@param ours any
---@return string? difference
local function difference(theirs, ours)
  if not vn.is_tensor(ours) then return nil end
  if not theirs.dtype then return "it gives no array" end
  local form, wanted = theirs.dtype .. arguments.brackets(theirs.shape), ours.dtype .. arguments.brackets(ours.shape)
  if form ~= wanted then return ("it gives %s, not %s"):format(form, wanted) end
  if not theirs.dense and rawequal(ours:contiguous(), ours) then return "its result is not contiguous" end
  if ours.size == 0 then return nil end
  local indices = vn.floor(vn.tensor(FRACTIONS) * ours.size):astype "int64" + 1
  local picked = ours:reshape { -1 }:take(indices:to(ours.device), 1):to "cpu":astype "complex128"
  local expected = vn.stack({ picked:real(), picked:imag() }, 2)
  expected = vn.where(vn.isfinite(expected), expected, 0)
  local loose = dtypes.by_name[ours.dtype].size <= 2 and dtypes.is_floating(ours.dtype) and 2e-2 or 1e-3
  local limits = { rtol = loose, atol = loose * vn.abs(expected):mean():item() }
  if not vn.compare(expected, vn.tensor(theirs.elements, "float64"), limits).ok then return "its values differ" end
end

---@param inputs any[]
---@param folder string
---@return {path: string, dtype: string, shape: integer[]}[]
local function write_inputs(inputs, folder)
  local files = {}
  for i, input in ipairs(inputs) do
    local x = vn.is_tensor(input) and input or vn.tensor(input)
    files[i] = { path = folder .. "/" .. i, dtype = x.dtype, shape = x.shape }
    assert(require("pl.utils").writefile(files[i].path, x:tobytes(), true))
  end
  return files
end

---Gives the peers the same inputs, and enters those whose result agrees.
---@param entry vernier.BenchEntry
---@param row vernier.BenchRow
---@param inputs any[]
---@param result any
---@param run vernier.BenchRun
---@param slot string a peer holds one row under each such name
local function enter_peers(entry, row, inputs, result, run, slot)
  local folder <close>, files = run.peers[1] and temporary.folder(), nil
  for _, peer in ipairs(run.peers) do
    local idioms = row[peer.key]
    if idioms then
      files = files or write_inputs(inputs, folder.path)
      local reply, problem = peer:ask {
        slot = slot, inputs = files, expressions = type(idioms) == "table" and idioms or { idioms },
        fractions = FRACTIONS,
      }
      problem = problem or difference(assert(reply), result)
      if reply and not problem then
        table.insert(entry.contestants, {
          name = peer.name, expression = reply.expression,
          take_turn = function(budget)
            local answer, failure = peer:ask { slot = slot, budget = budget }
            return answer and answer.samples, failure
          end,
        })
      else
        table.insert(entry.notes, ("%s is left out of %s: %s."):format(peer.name, row.name, problem))
      end
    end
  end
end

---Every verdict counts. After the first, text may stand among them as a remark.
---@param ... any what a check returned
local function require_pass(...)
  for i = 1, math.max(1, select("#", ...)) do
    local verdict = select(i, ...)
    if report.is_report(verdict) then
      if not verdict.ok then
        error((verdict.verdict == "fail" and "wrong result: " or "nothing was judged: ") .. tostring(verdict), 0)
      end
    elseif verdict == false then
      error("wrong result: its check returned false", 0)
    elseif verdict ~= true and (i == 1 or verdict ~= nil and type(verdict) ~= "string") then
      error(("its check must return a boolean or a report, not %s"):format(
        vn.is_tensor(verdict) and "a tensor" or type(verdict)), 0)
    end
  end
end

---Raises an error if vernier's result is wrong.
---@param row vernier.BenchRow
---@param run vernier.BenchRun
---@param slot string
---@return vernier.BenchEntry
function contest.prepare(row, run, slot)
  local scope <close> = watch.open()
  local made, inputs = row.inputs and { row.inputs(vn.random(1)) } or {}, {}
  local is_kernel = type(row.run) == "table" and getmetatable(row.run).__name == "vernier.Kernel"
  for i, x in ipairs(made) do
    inputs[i] = vn.is_tensor(x) and not is_kernel and run.settings.device ~= "cpu" and x:to(run.settings.device) or x
    -- A user's function may write to its inputs, and must not be checked against what it wrote.
    if row.group == "own" and vn.is_tensor(x) then made[i] = x:copy() end
  end
  local results = { row.run(table.unpack(inputs)) }
  require_pass(row.check(#results > 1 and results or results[1], table.unpack(made)))
  local complaint = scope:take_unread()
  if complaint then error(complaint, 0) end
  local entry = {
    contestants = {}, notes = {}, operands = describe(inputs),
    bytes = row.bytes or bytes_of(inputs) + bytes_of(results),
  }
  enter_peers(entry, row, made, results[1], run, slot)
  local kernel = row.run --[[@as vernier.Kernel]]
  local take_turn = timer.calibrate(is_kernel and function(calls) return kernel.worker:time(calls) end
    or timer.batch(row.run --[[@as function]], inputs), run.settings.seconds)
  table.insert(entry.contestants, 1, {
    name = "vernier",
    take_turn = function(budget)
      local samples = take_turn(budget)
      if #run.peers > 0 and not timer.settle() then run.was_restless = true end
      return samples
    end,
  })
  return entry
end

---Short turns, so that a change in the machine's speed hits all alike.
---@param contestants vernier.Contestant[]
---@param seconds number for each
---@param notes string[] gains a line for each that fails
---@return table<string, vernier.Timing> timings by name
function contest.hold(contestants, seconds, notes)
  local samples, failed, timings = {}, {}, {}
  for _ = 1, ROUNDS do
    for i, contestant in ipairs(contestants) do
      if not failed[i] then
        local taken, problem = contestant.take_turn(seconds / ROUNDS)
        samples[i], failed[i] = samples[i] or {}, not taken
        if taken then table.move(taken, 1, #taken, #samples[i] + 1, samples[i]) end
        if not taken then table.insert(notes, ("%s is left out of a row: %s."):format(contestant.name, problem)) end
      end
    end
  end
  for i, contestant in ipairs(contestants) do
    if not failed[i] then
      timings[contestant.name] = timer.summarise(samples[i])
      timings[contestant.name].expression = contestant.expression
    end
  end
  return timings
end

return contest
