local search = require "vernier.cases.search"
local uv = require "luv"

local function run(plan)
  local seen, visit = {}, plan.visit or function() end
  function plan.visit(number, outcome)
    seen[#seen + 1] = { number, outcome }
    return visit(number, outcome)
  end
  return search.run(plan), seen
end

describe("the search loop", function()
  it("gives the same outcomes in the same order under any number of jobs", function()
    local function evaluate(n) return { n / 7, { text = "\0\n\255" .. n, low = math.mininteger, high = math.huge } } end
    local alone = { run { first = 3, last = 500, evaluate = evaluate } }
    assert.same({ "complete", 498 }, { alone[1], #alone[2] })
    assert.same(alone, { run { first = 3, last = 500, evaluate = evaluate, jobs = 3 } })
  end)

  it("refuses an outcome that is not plain data", function()
    local plan = { jobs = 2, evaluate = function() return { print } end }
    assert.error_matches(function() run(plan) end, "a function cannot be sent")
  end)

  it("keeps a block in one process", function()
    local _, seen = run { last = 40, jobs = 2, block = 8, evaluate = function() return { uv.os_getpid() } end }
    for i = 1, 40 do
      assert.same(seen[i - (i - 1) % 8][2], seen[i][2])
    end
  end)

  it("goes on after a case that kills its worker or hangs", function()
    local _, seen = run { last = 20, jobs = 2, block = 10, timeout = 0.1, evaluate = function(n)
      if n == 4 then uv.kill(uv.os_getpid(), "sigkill") end
      while n == 13 do uv.hrtime() end
      return { status = "pass" }
    end }
    assert.same({ 20, "the worker crashed: SIGKILL", "hang" }, { #seen, seen[4][2].message, seen[13][2].signature })
  end)

  for jobs = 1, 2 do
    it("ends when told to, when time is up, and at an error, with jobs = " .. jobs, function()
      local function evaluate() return {} end
      local ending, seen = run { jobs = jobs, evaluate = evaluate, visit = function(n) return n == 9 end }
      assert.same({ "stopped", 9 }, { ending, #seen })
      ending, seen = run { jobs = jobs, evaluate = evaluate, seconds = 1e-9 }
      assert.same({ "time", 1 }, { ending, #seen })
      assert.has_error(function() run { jobs = jobs, evaluate = function() error("broken", 0) end } end, "broken")
    end)
  end
end)
