-- How well `vn.check` tells the project's faulty kernels from its sound ones, with default options.
--   scripts/vernier run scripts/bench/detection.lua [SEEDS]
local families = dofile(arg[0]:gsub("[^/]*$", "") .. "../../spec/testbench/check/families.lua")
local sorted = require("pl.tablex").sort
local vn = require "vernier"

local seeds = assert(math.tointeger(arg[1] or 3), "the number of seeds must be a whole number")
local tallies = {
  fail = { runs = 0, right = 0, seconds = 0 },
  pass = { runs = 0, right = 0, seconds = 0 },
}

---@param title string
---@param family table
---@param edit string[]
---@param wanted "pass"|"fail"
local function measure(title, family, edit, wanted)
  local tally = tallies[wanted]
  for seed = 1, seeds do
    local start = vn.clock()
    local verdict = vn.check(families.define(family, edit, { seed = seed })).verdict
    tally.runs, tally.seconds = tally.runs + 1, tally.seconds + vn.clock() - start
    if verdict == wanted then
      tally.right = tally.right + 1
    else
      print(("%s, seed %d: %s"):format(title, seed, verdict))
    end
  end
end

for name, family in sorted(families.all) do
  measure(name, family, {}, "pass")
  for label, edit in sorted(family.variants or {}) do
    measure(name .. " " .. label, family, edit, "pass")
  end
  for label, edit in sorted(family.faults) do
    measure(name .. " that " .. label, family, edit, "fail")
  end
end

local faulty, sound = tallies.fail, tallies.pass
print(("caught %d of %d (%.1f%%), in %.2f s a check"):format(
  faulty.right, faulty.runs, 100 * faulty.right / faulty.runs, faulty.seconds / faulty.runs))
print(("false alarms %d of %d, in %.2f s a check"):format(
  sound.runs - sound.right, sound.runs, sound.seconds / sound.runs))
os.exit(faulty.right == faulty.runs and sound.right == sound.runs)
