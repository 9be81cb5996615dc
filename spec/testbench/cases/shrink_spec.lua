local faults = require "faults"
local replay = require "vernier.cases.replay"
local shrink = require "vernier.cases.shrink"
local vn = require "vernier"

local function sweep(fields)
  fields.failures, fields.quiet, fields.seed = false, true, fields.seed or 1
  return vn.sweep(fields)
end

describe("the shrinker reaches the minimum of", function()
  for _, planted in ipairs(faults) do
    local function check(first, last)
      for seed = first, last do
        assert.equal(planted.minimum, (faults.shrink(planted, seed)), "seed " .. seed)
      end
    end
    it(planted.name, function() check(1, 3) end)
    it(planted.name .. ", from many starts #large", function() check(4, 30) end)
  end
end)

describe("shrinking", function()
  it("proposes only cases that the generators could have drawn", function()
    local broken
    local function valid(x, y, n, f, axes, order)
      local seen = {}
      for _, axis in ipairs(order) do
        seen[axis] = true
      end
      return x.ndim >= 2 and x.ndim <= 3 and math.min(table.unpack(x.shape)) >= 2 and x.size <= 200
        and vn.all(x:ge(3) & x:le(90)) and vn.all(vn.isfinite(y)) and (n >= 5 and n <= 9 or n >= 100 and n <= 200)
        and f >= -2.5 and f <= -0.25 and #axes >= 1 and #axes <= 2 and axes[1] ~= axes[2] and #seen == x.ndim
    end
    for seed = 1, 8 do
      local report = sweep {
        seed = seed,
        generate = function(g)
          local shape = g:shape { rank = { 2, 3 }, side = { 2, 40 }, max_size = 200 }
          return g:tensor(shape, g:dtype "real", { values = { 3, 90 } }),
            g:tensor(g:shape { max_size = 50 }, g:dtype(), { values = "finite" }), g:integer { { 5, 9 }, { 100, 200 } },
            g:float(-2.5, -0.25), g:axes(#shape, { count = { 1, 2 } }), g:permutation(#shape)
        end,
        check = function(x, y, n, f, ...)
          if not valid(x, y, n, f, ...) then broken = { tostring(x), tostring(y), n, f, ... } end
          return tonumber(replay.digest(x:tobytes() .. y:tobytes() .. n .. f), 16) % 3 > 0 -- an erratic fault
        end,
      }
      assert.is_false(report.ok)
      assert.is_nil(broken)
    end
  end)

  it("does not slip from one fault to another", function()
    local report = sweep {
      generate = function(g) return g:integer { { 0, 9, weight = 1e-9 }, { 10, 1000 } } end,
      check = function(n)
        if n < 10 then error "the other fault" end
        error "the first fault"
      end,
    }
    assert.same({ 10 }, report.counterexample)
    assert.matches("the first fault", report.message)
  end)

  it("respects assume", function()
    local report = sweep {
      generate = function(g)
        local n = g:integer(0, 10000)
        g:assume(n % 2 == 1)
        return n
      end,
      check = function(n) return n < 500 end,
    }
    assert.same({ 501 }, report.counterexample)
  end)

  it("reports the arguments as drawn, whatever check did to them", function()
    local report = sweep {
      generate = function(g) return g:tensor({ 3 }, "int32", { layout = "contiguous" }), g:shape { rank = 1 } end,
      check = function(x, shape)
        local ok = not vn.any(x:ge(5))
        x:assign(0):free()
        shape[1] = -1
        return ok
      end,
    }
    assert.all_equal({ 5, 0, 0 }, report.counterexample[1])
    assert.same({ 0 }, report.counterexample[2])
  end)

  it("keeps dense data that a fault needs in a short replay string", function()
    local fields = {
      generate = function(g) return g:tensor(g:shape { rank = 1, side = { 0, 9000 } }, "float64") end,
      check = function(x)
        return x.size < 2 or vn.sum(x:slice(1, 2, -1):gt(x:slice(1, 1, -2)):astype "int64"):item() < 1000
      end,
    }
    local report = sweep(fields)
    assert.is_true(report.counterexample[1].size < 2200 and #report.replay < 400, report.replay)
    fields.replay = report.replay
    assert.equal(report.counterexample[1]:tobytes(), sweep(fields).counterexample[1]:tobytes())
  end)

  it("keeps a signalling NaN that a fault needs", function()
    local function is_signalling(x)
      local bits = x:bitcast "uint32"
      return vn.any(vn.isnan(x) & (bits & 0x400000):eq(0))
    end
    local report = sweep {
      generate = function(g) return g:tensor(g:shape { rank = 1 }, "float32") end,
      check = function(x) return not is_signalling(x) end,
    }
    assert.same({ 1 }, report.counterexample[1].shape)
    assert.is_true(is_signalling(report.counterexample[1]))
  end)

  it("needs only a function from choices to an outcome, and says when it gave up", function()
    local function evaluate(choices)
      return { status = choices[1].value >= 77 and "fail" or "pass", signature = "crash", choices = choices }
    end
    local failure = evaluate { { kind = "integer", value = 123456 } }
    local smallest, finished = shrink(failure, evaluate, 60)
    assert.same({ 77, true }, { smallest.choices[1].value, finished })
    assert.same({ failure, false }, { shrink(failure, evaluate, -1) })
  end)
end)
