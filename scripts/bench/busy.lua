-- Times the built-in rows on one quiet thread, then with the default threads while another process spins on one core.
-- On an idle machine: taskset -c 0,1 scripts/vernier run scripts/bench/busy.lua [PATTERN]
-- The times are means, because a median would hide the calls that stall. The two conditions take turns, so that a
-- change in the load of a shared host falls on both.
local markdown = require "vernier.bench.markdown"
local process = require "vernier.support.process"
local timer = require "vernier.bench.timer"
local utils = require "pl.utils"
local uv = require "luv"
local vn = require "vernier"

local ROUNDS, QUIET_SECONDS, BUSY_SECONDS, TARGET = 6, 0.08, 0.16, 1.25
local CORE = assert(utils.readfile "/proc/self/status"):match "Cpus_allowed_list:%s*(%d+)"

local function mean_time(batch, seconds)
  local calls, spent, each = 0, 0, 1
  while spent < seconds do
    local time = batch(each)
    calls, spent, each = calls + each, spent + time, time < 0.01 and 2 * each or each
  end
  return spent / calls
end

local function measure(row)
  local _ <close> = require("vernier.watch").open() -- the verdict of a comparison is not wanted
  local batch = timer.batch(row.run, { row.inputs() })
  local quiet, busy = 0, 0
  for _ = 1, ROUNDS do
    local threads = vn.set_threads(1)
    quiet = quiet + mean_time(batch, QUIET_SECONDS)
    vn.set_threads(threads)
    local _ <close> = assert(process.spawn { "taskset", "-c", CORE, "sh", "-c", "while :; do :; done" })
    uv.sleep(20)
    busy = busy + mean_time(batch, BUSY_SECONDS)
  end
  return quiet / ROUNDS, busy / ROUNDS
end

local count, over, worst, worst_name = 0, 0, 0, nil
print "| row | one quiet thread | busy | factor |\n|---|--:|--:|--:|"
for _, row in ipairs(require("vernier.bench.rows").built_in("cpu", 1)) do
  if row.name:find(arg[1] or "") and not row.name:find "awkward" then
    local quiet, busy = measure(row)
    local factor = busy / quiet
    print(("| %s | %s | %s | %.2f |"):format(row.name, markdown.duration(quiet), markdown.duration(busy), factor))
    count, over = count + 1, over + (factor > TARGET and 1 or 0)
    if factor > worst then worst, worst_name = factor, row.name end
    collectgarbage()
  end
end
print(("\n%d of %d rows take over %g times as long. The worst is %s, at %.2f."):format(
  over, count, TARGET, assert(worst_name, "no row matches"), worst))
