-- Times calls in this process, as peer.py does in a peer's, and sums up the samples.
local uv = require "luv"
local vn = require "vernier"

local timer = {}

local SHORTEST_SAMPLE, MOST_CALLS = 1e-3, 1 << 24

---The process is quiet when it uses less than so many seconds of processor time during a nap.
local QUIET_USE, NAP_MILLISECONDS, MOST_NAPS = 0.001, 5, 250

---Quicker calls may leave their results to the collector. A sample must then span several of its cycles, or the median
---would leave their cost out.
local QUICK_CALL, SHORTEST_QUICK_SAMPLE = 5e-6, 0.03

---Smaller results are left to the collector, which is cheaper than a call to free each.
local SMALLEST_FREED = 1024

---@alias vernier.BenchBatch fun(calls: integer): number makes so many calls, and gives the seconds that they took

---@class vernier.Timing
---@field median number seconds for one call, as are the next four
---@field low number the first quartile
---@field high number the third quartile
---@field least number
---@field most number
---@field samples integer
---@field expression? string what a peer ran

---Calls of `run`, with the making and dropping of the result included.
---@param run function
---@param inputs any[]
---@return vernier.BenchBatch
function timer.batch(run, inputs)
  local first, second = run(table.unpack(inputs)), run(table.unpack(inputs))
  local frees = vn.is_tensor(first) and not rawequal(first, second) and first.size >= SMALLEST_FREED
  if frees then
    first:free()
    second:free()
  end
  local names = {}
  for i = 1, #inputs do
    names[i] = "x" .. i
  end
  -- The loop is written out, because unpacking the inputs costs as much as a tiny op.
  local loop = assert(load(("local calls, run%s = ... for _ = 1, calls do run(%s)%s end"):format(
    #names > 0 and ", " .. table.concat(names, ", ") or "", table.concat(names, ", "), frees and ":free()" or "")))
  return function(calls)
    vn.synchronize()
    local start = vn.clock()
    loop(calls, run, table.unpack(inputs))
    vn.synchronize()
    return vn.clock() - start
  end
end

---@return number seconds that all threads of this process have run
local function processor_time()
  local used = assert(uv.getrusage())
  return used.utime.sec + used.stime.sec + (used.utime.usec + used.stime.usec) * 1e-6
end

---Waits until no thread of this process spins.
---@return boolean is_quiet
function timer.settle()
  for _ = 1, MOST_NAPS do
    local used = processor_time()
    uv.sleep(NAP_MILLISECONDS)
    if processor_time() - used < QUIET_USE then return true end
  end
  return false
end

---@param batch vernier.BenchBatch
---@param allowed? number the seconds of all turns together, if they may be less than one sample of quick calls
---@return fun(budget: number): number[] take_turn samples for so many seconds, and at least twice
function timer.calibrate(batch, allowed)
  local calls, seconds = 1, batch(1)
  local quick_sample = math.max(math.min(SHORTEST_QUICK_SAMPLE, allowed or math.huge), SHORTEST_SAMPLE)
  while seconds < (seconds < QUICK_CALL * calls and quick_sample or SHORTEST_SAMPLE) and calls < MOST_CALLS do
    calls = 2 * calls
    seconds = batch(calls)
  end
  return function(budget)
    if seconds < budget / 2 then batch(calls) end -- wakes the threads and fills the cache
    local deadline, samples = vn.clock() + budget, {}
    repeat
      samples[#samples + 1] = batch(calls) / calls
    until #samples >= 2 and vn.clock() >= deadline
    return samples
  end
end

---@param samples number[] which it sorts
---@return vernier.Timing
function timer.summarise(samples)
  table.sort(samples)
  local function quantile(share)
    local index = 1 + share * (#samples - 1)
    local below, above = samples[math.floor(index)], samples[math.ceil(index)]
    return below + (above - below) * (index % 1)
  end
  return {
    median = quantile(0.5), low = quantile(0.25), high = quantile(0.75),
    least = samples[1], most = samples[#samples], samples = #samples,
  }
end

return timer
