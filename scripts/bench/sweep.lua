-- Cases per second on a small-tensor property, beside Hypothesis with NumPy, and memory over a long run.
--   scripts/vernier run scripts/bench/sweep.lua [CASES OF THE LONG RUN]
local timer = require "vernier.bench.timer"
local utils = require "pl.utils"
local uv = require "luv"
local vn = require "vernier"

local folder = arg[0]:match "^(.*/)" or "./"
local property = folder .. "sweep_property.lua"

local SHORT, MARKS = 1000, 5
local long = assert(math.tointeger(tonumber(arg[1] or 1000000)), "CASES must be an integer")

---@param pid integer|string
---@return number? megabytes that the process holds
local function resident(pid)
  local kilobytes = (utils.readfile(("/proc/%s/status"):format(pid)) or ""):match "VmRSS:%s*(%d+)"
  return kilobytes and kilobytes / 1024
end

---@param name string
---@param seconds number
---@param samples number[] megabytes, at even intervals
local function print_long_run(name, seconds, samples)
  local marks = {}
  for i = 1, math.min(MARKS, #samples) do
    marks[i] = ("%.1f"):format(samples[math.max(i, #samples * i // MARKS)])
  end
  print(("| %s | %.0f | %s |"):format(name, long / seconds, table.concat(marks, ", ")))
end

local function run_in_process()
  local sweep, samples, seen = dofile(property), {}, 0
  local check = sweep.check
  sweep.cases, sweep.check = long, function(...)
    seen = seen + 1
    if seen % math.max(1, long // MARKS) == 0 then samples[#samples + 1] = resident "self" end
    return check(...)
  end
  local start = vn.clock()
  assert(vn.sweep(sweep).ok and seen == long)
  print_long_run("vn.sweep", vn.clock() - start, samples)
end

---The memory is that of the command itself. Its workers run the same loop as vn.sweep.
---@param jobs integer
local function run_command(jobs)
  local out, samples, status = assert(uv.fs_mkdtemp(uv.os_tmpdir() .. "/vernier-XXXXXX")), {}, nil
  local words = { "sweep", property, "--cases=" .. long, "--jobs=" .. jobs, "--out=" .. out }
  local start, ticker = vn.clock(), uv.new_timer()
  local child, pid = assert(uv.spawn(arg[-1], { args = words, stdio = { nil, nil, 2 } }, function(code, signal)
    status = code + signal
    ticker:close()
  end))
  ticker:start(200, 200, function() samples[#samples + 1] = resident(pid) end)
  uv.run()
  local seconds = vn.clock() - start
  child:close()
  uv.run()
  require("pl.dir").rmtree(out)
  assert(status == 0, "vernier sweep failed")
  print_long_run(("vernier sweep --jobs %d --out"):format(jobs), seconds, samples)
end

local sweep = dofile(property)
sweep.cases = SHORT
local take_turn = timer.calibrate(timer.batch(function()
  local report = vn.sweep(sweep)
  assert(report.ok and report.cases == SHORT)
end, {}))
local own = timer.summarise(take_turn(1)).median
local python = assert(io.popen(utils.quote_arg {
  os.getenv "PYTHON" or "python3", folder .. "sweep_peers.py", tostring(SHORT),
}))
local peer = python:read "n"
python:close()
print(("| %d cases | cases per second |\n|---|--:|\n| vn.sweep | %.0f |"):format(SHORT, SHORT / own))
if peer then
  print(("| Hypothesis with NumPy | %.0f |\n| ratio | %.1f |"):format(SHORT / peer, peer / own))
else
  print "Hypothesis or NumPy is not installed, and is left out."
end

print(("\n| %d cases | cases per second | resident MB after each fifth |\n|---|--:|---|"):format(long))
run_in_process()
run_command(1)
run_command(2)
