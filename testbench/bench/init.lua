-- A run of `vernier bench`: starts the peers, measures the rows and gathers the results.
local Peer = require "vernier.bench.peer"
local contest = require "vernier.bench.contest"
local core = require "vernier.core"
local footprint = require "vernier.bench.footprint"
local operands = require "vernier.bench.operands"
local text = require "vernier.support.text"
local timer = require "vernier.bench.timer"
local utils = require "pl.utils"
local uv = require "luv"
local vn = require "vernier"
local watch = require "vernier.watch"

local bench = {}

---@class vernier.BenchSettings
---@field command string the vernier executable
---@field python string
---@field peers string[] their keys
---@field device string
---@field threads integer
---@field scale number of the elements in built-in rows
---@field seconds number for each library on each row

---@class vernier.BenchRun
---@field settings vernier.BenchSettings
---@field peers vernier.Peer[]
---@field notes string[]
---@field copy? {contestant: vernier.Contestant, bytes: number, name: string} the fastest way to copy
---@field was_restless? boolean vernier's threads still spun after its turn

---@class vernier.BenchResult
---@field name string
---@field group string
---@field operands? string this and the rest are missing if the row failed
---@field bytes? number
---@field timings? table<string, vernier.Timing> by library
---@field ratio? number the faster peer's median over vernier's
---@field bandwidth? number bytes a second of the fastest copy, timed in the same turns
---@field share? number vernier's bytes a second over that
---@field target? vernier.BenchTarget
---@field busy? boolean other processes were running right after it
---@field met? boolean missing if there is no target, or no peer to judge it by

---@class vernier.BenchResults
---@field format string
---@field version integer
---@field machine table<string, any>
---@field libraries {name: string, version: string}[] vernier first
---@field rows vernier.BenchResult[]
---@field mean? {ratio: number, rows: integer, of: integer} geometric, over the headline rows
---@field copy? {name: string, bandwidth: number}
---@field start_up? table<string, vernier.Timing>
---@field scaling? vernier.BenchGrowth[]
---@field memory? vernier.BenchPeak[]
---@field failures {name: string, error: string}[]
---@field notes string[]

---Measurements that are chosen like rows, and the fields that they fill.
bench.EXTRAS = {
  { name = "start-up", field = "start_up", measure = footprint.start_up },
  { name = "scaling", field = "scaling", measure = function(run) return footprint.scaling(run.settings) end },
  { name = "memory", field = "memory", measure = function(run) return footprint.memory(run.settings) end },
}

local OUT_OF_CACHE_BYTES = 32e6

---Finds the fastest of vernier's copy and the peers' copies into a buffer that exists.
---@param run vernier.BenchRun
local function find_copy(run)
  local count = math.ceil((run.settings.device == "cpu" and 1 << 24 or 1 << 26) * run.settings.scale)
  local entry = contest.prepare({
    name = "the copy", inputs = operands.several(2, { count }),
    run = function(x) return x:copy() end, check = function(result, x) return vn.compare(x, result, "exact") end,
    numpy = "copy_into(y, x)", torch = "copy_into(y, x)", cupy = "copy_into(y, x)",
  }, run, "copy")
  local timings, best = contest.hold(entry.contestants, run.settings.seconds, run.notes), entry.contestants[1]
  for _, contestant in ipairs(entry.contestants) do
    local timing = timings[contestant.name]
    if timing and timing.median < timings[best.name].median then best = contestant end
  end
  local contestant = { name = "copy", take_turn = function(budget) return best.take_turn(budget / 3) end }
  run.copy = { name = best.name, bytes = 8 * count, contestant = contestant }
end

---@param result vernier.BenchResult
local function judge(result)
  local timings, target = assert(result.timings), result.target
  local own = timings.vernier.median
  for name, timing in pairs(timings) do
    if name ~= "vernier" then result.ratio = math.min(result.ratio or math.huge, timing.median / own) end
  end
  result.share = result.bandwidth and result.bytes / own / result.bandwidth
  if not target then return end
  local ratio = result.ratio
  if target.peer then ratio = timings[target.peer] and timings[target.peer].median / own end
  if ratio then result.met = ratio >= target.ratio end
  if target.share and result.share and result.share < target.share then result.met = false end
end

---Whether some other process wants a core at every look.
---@return boolean
local function is_machine_busy()
  timer.settle()
  for _ = 1, 3 do
    if (utils.readfile "/proc/loadavg" or " 1/"):find " 1/" then return false end
    uv.sleep(2)
  end
  return true
end

---@param row vernier.BenchRow
---@param run vernier.BenchRun
---@param result vernier.BenchResult
local function measure(row, run, result)
  local entry = contest.prepare(row, run, "row")
  local streams = row.streams or row.streams == nil and entry.bytes >= OUT_OF_CACHE_BYTES
  if streams and not run.copy then find_copy(run) end
  if streams then table.insert(entry.contestants, run.copy.contestant) end
  collectgarbage()
  local timings = contest.hold(entry.contestants, run.settings.seconds, entry.notes)
  table.move(entry.notes, 1, #entry.notes, #run.notes + 1, run.notes)
  result.bandwidth, timings.copy = timings.copy and run.copy.bytes / timings.copy.median, nil
  result.operands, result.bytes, result.timings, result.target = entry.operands, entry.bytes, timings, row.target
  result.busy = is_machine_busy()
  judge(result)
end

---@param results vernier.BenchResults
---@param run vernier.BenchRun
---@param all vernier.BenchRow[]
local function sum_up(results, run, all)
  local logs, counted, headline, busy, bandwidths = 0, 0, 0, 0, {}
  for _, row in ipairs(results.rows) do
    if row.group == "headline" and row.ratio then logs, counted = logs + math.log(row.ratio), counted + 1 end
    bandwidths[#bandwidths + 1], busy = row.bandwidth, busy + (row.busy and 1 or 0)
  end
  for _, row in ipairs(all) do
    if row.group == "headline" then headline = headline + 1 end
  end
  if counted > 0 then results.mean = { ratio = math.exp(logs / counted), rows = counted, of = headline } end
  table.sort(bandwidths)
  if bandwidths[1] then results.copy = { name = run.copy.name, bandwidth = bandwidths[(#bandwidths + 1) // 2] } end
  if busy > 0 then
    table.insert(run.notes, ("Other processes were running during %d of %s, which slows threaded code most."):format(
      busy, text.counted(#results.rows, "row")))
  end
  for _, party in ipairs { { name = "vernier", was_restless = run.was_restless }, table.unpack(run.peers) } do
    if party.was_restless then
      table.insert(run.notes, ("Threads of %s kept spinning while others were timed."):format(party.name))
    end
  end
end

---@param settings vernier.BenchSettings
---@return table<string, any>
local function describe_machine(settings)
  local runtime = core.runtime()
  return {
    processor = (utils.readfile "/proc/cpuinfo" or ""):match "model name%s*: ([^\n]*)" or uv.os_uname().machine,
    device = settings.device, threads = settings.threads, scale = settings.scale, seconds = settings.seconds,
    isa = runtime.isa, blas = runtime.blas, fftw = runtime.fftw, wait_policy = os.getenv "OMP_WAIT_POLICY",
    date = os.date "!%Y-%m-%dT%H:%M:%SZ",
  }
end

---@param settings vernier.BenchSettings
---@param wanted table<string, boolean> the keys of the peers that some row needs
---@return vernier.BenchRun run to be closed
local function open(settings, wanted)
  local run = { settings = settings, peers = {}, notes = {} }
  for _, key in ipairs(settings.peers) do
    if wanted[key] then
      local peer, problem = Peer.start(key, settings)
      run.peers[#run.peers + 1] = peer
      if not peer then table.insert(run.notes, ("%s is left out: %s."):format(Peer.NAMES[key], problem)) end
    end
  end
  return setmetatable(run, {
    __close = function()
      for _, peer in ipairs(run.peers) do
        peer:stop()
      end
    end,
  })
end

---@param all vernier.BenchRow[]
---@param chosen table<string, boolean> names of rows and of extras
---@param settings vernier.BenchSettings
---@param on_row fun(results: vernier.BenchResults) hears of each row when it is done
---@return vernier.BenchResults
function bench.run(all, chosen, settings, on_row)
  local wanted = {}
  for key in pairs(Peer.NAMES) do
    wanted[key] = chosen["start-up"]
    for _, row in ipairs(all) do
      wanted[key] = wanted[key] or chosen[row.name] and row[key] ~= nil
    end
  end
  local run <close> = open(settings, wanted)
  local _ <close> = watch.open() -- reports that are made only to be timed are not verdicts
  local results = {
    format = "vernier bench", version = 1, machine = describe_machine(settings), rows = {}, notes = run.notes,
    failures = {}, libraries = { { name = "vernier", version = vn.version } },
  }
  for i, peer in ipairs(run.peers) do
    results.libraries[i + 1] = { name = peer.name, version = peer.version }
  end
  for _, row in ipairs(all) do
    if chosen[row.name] then
      local result = { name = row.name, group = row.group }
      local ok, problem = pcall(measure, row, run, result)
      table.insert(results.rows, ok and result or { name = row.name, group = row.group })
      if not ok then table.insert(results.failures, { name = row.name, error = tostring(problem) }) end
      on_row(results)
    end
  end
  sum_up(results, run, all)
  run.copy = nil
  operands.forget()
  for _, extra in ipairs(bench.EXTRAS) do
    if chosen[extra.name] and all[1].group ~= "own" then
      local ok, value = pcall(extra.measure, run)
      results[extra.field] = ok and value or nil
      if not ok then table.insert(results.failures, { name = extra.name, error = tostring(value) }) end
    end
  end
  return results
end

return bench
