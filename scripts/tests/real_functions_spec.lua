-- nextafter, logaddexp and lgamma. Decimal results are mpmath's.
local suite = require "suite"
local vn = require "vernier"

local inf, nan = math.huge, 0 / 0

local function derivative(f)
  return vn.grad(function(...) return f(...):sum() end)
end

---Column `k` of a list of cases.
local function column(cases, k, device)
  return vn.tensor(cases, "float64", device):transpose()[k]
end

---Holds both the op and its reference to `expected`.
local function assert_gives(expected, policy, f, ...)
  assert.all_close(expected, f(...), policy)
  assert.all_close(expected, (vn.reference(f, ...)), policy)
end

suite.on_each_device("real functions", function(device)
  for _, dtype in ipairs(suite.REAL) do
    local limits = vn.finfo(dtype)
    local function of(values) return vn.tensor(values, dtype, device) end

    it("nextafter takes one step of " .. dtype, function()
      local least, eps, max = limits.tiny * limits.eps, limits.eps, limits.max
      local x = of { 1, 1, -1, 0.0, -0.0, -least, limits.tiny, max, -inf, 0.0, inf, nan, 1 }
      local y = of { 2, 0, 0, -1, 1, 1, 0, inf, 0, -0.0, inf, 1, nan }
      local next = of { 1 + eps, 1 - eps / 2, eps / 2 - 1, -least, least, -0.0, limits.tiny - least, inf, -max, -0.0,
        inf, nan, nan }
      assert_gives(next, suite.EXACT, vn.nextafter, x, y)
    end)

    it("the reference rounds to " .. dtype .. " before nextafter", function()
      local function f(x) return vn.nextafter(x + limits.eps / 4, 0) end
      assert_gives(of(1 - limits.eps / 2), suite.EXACT, f, of(1))
    end)

    it("logaddexp takes infinities in " .. dtype .. ", and so does its gradient", function()
      local x, y = of { -inf, inf, -inf, inf, limits.max }, of { -inf, inf, 3, -inf, limits.max }
      assert_gives(of { -inf, inf, 3, inf, limits.max }, suite.EXACT, vn.logaddexp, x, y)
      assert_gives(of { nan, nan }, suite.EXACT, vn.logaddexp, of { nan, -inf }, of { inf, nan })
      local dx, dy = derivative(vn.logaddexp)(x, y)
      assert.all_equal({ 0.5, 0.5, 0, 1, 0.5 }, dx)
      assert.all_equal({ 0.5, 0.5, 1, 0, 0.5 }, dy)
      assert.all_equal(of(0.25), derivative(derivative(function(t) return vn.logaddexp(t, 2) end))(of(2)))
    end)

    it("lgamma has its zeros and poles in " .. dtype, function()
      assert_gives(of { 0, 0, inf, inf, inf, inf, inf, inf, nan }, suite.EXACT, vn.lgamma,
        of { 1, 2, 0.0, -0.0, -3, -limits.max, inf, -inf, nan })
    end)
  end

  it("integers of two signs give the smallest float that holds each", function()
    for _, f in ipairs { vn.nextafter, vn.logaddexp, vn.hypot, vn.atan2, vn.copysign } do
      for unsigned, dtype in pairs { uint8 = "float16", uint16 = "float32", uint32 = "float64" } do
        local x, y = vn.tensor(255, unsigned, device), vn.tensor(-128, "int8", device)
        assert.all_equal(f(x:astype(dtype), y:astype(dtype)), f(x, y))
      end
    end
  end)

  it("nextafter walks through every value of a half type", function()
    for dtype, infinity in pairs { float16 = 0x7c00, bfloat16 = 0x7f80 } do
      local all = vn.arange(0, infinity + 1, 1, "uint16"):bitcast(dtype):to(device)
      local lower, upper = all:slice(1, 1, -2), all:slice(1, 2, -1)
      assert_gives(upper, suite.EXACT, vn.nextafter, lower, inf)
      assert_gives(-lower, suite.EXACT, vn.nextafter, -upper, 1)
    end
  end)

  it("logaddexp keeps its sign where it underflows", function()
    local y = vn.tensor({ -742.8306340089472, -742.83063400894 }, "float64", device)
    assert.all_close({ -0.0, 0.0 }, vn.logaddexp(-0x5p-1074, y), { atol = 0, signed_zero = true })
  end)

  it("logaddexp keeps its accuracy where it nearly vanishes", function()
    local cases = {
      { -0.6931471805599453, -0.6931471805599453, 2.3190468138462996e-17 },
      { -0.35667494, -1.2039728, 4.054893446377367e-09 },
      { 1e-20, -40.1, 3.8540698952601175e-18 },
      { -1e-300, -690, 1.171738281389827e-300 },
      { -0x1.0000000000001p+0, -0x1.d5aeeff3b3c66p-2, -4.040171013252337e-20 },
      { -1000, -1001, -999.6867383124818 },
    }
    assert_gives(column(cases, 3), { ulps = 2, atol = 0 }, vn.logaddexp, column(cases, 1, device),
      column(cases, 2, device))
    for _, dtype in ipairs { "float32", "float64" } do
      local p = suite.uniform(vn.random(1), { 300 }, dtype, device) ^ vn.tensor({ { 1 }, { 9 } }, dtype, device)
      suite.assert_as_reference(vn.logaddexp, { p:log(), (-p):log1p() }, { ulps = 2 })
    end
  end)

  it("lgamma is accurate, also beside its zeros", function()
    local cases = {
      { 0.5, 0.5723649429247001 }, { 1 + 2 ^ -30, -5.375739784311044e-10 }, { 2 - 2 ^ -40, -3.845201127643794e-13 },
      { -2.457024738220801, -6.168712140884665e-16 }, { -3.9225, -0.494621365134656 }, { 1e-300, 690.7755278982137 },
      { 1e300, 6.897755278982137e302 }, { -100.5, -364.90096830942736 },
    }
    local limits = { ulps = 4, atol = device == "cpu" and 0 or 2 ^ -50 }
    assert_gives(column(cases, 2), limits, vn.lgamma, column(cases, 1, device))
  end)

  it("lgamma has derivatives of every order", function()
    local cases = {
      { 0.001, -1000.5755719318103, 1000001.6425331958, -2000000002.3976321 },
      { 0.5, -1.9635100260214235, 4.934802200544679, -16.82879664423432 },
      { 1, -0.5772156649015329, 1.6449340668482264, -2.4041138063191885 },
      { 30, 3.384438132685525, 0.033895060357739946, -0.0011487652037286 },
      { -0.25, 2.9141391202135276, 18.541879647671607, 122.69736678366236 },
      { -7.125, 9.616622429594496, 67.26291371998705, 1022.2772644358678 },
      { 0.0, -inf, inf, -inf }, { -0.0, inf, inf, inf }, { -2, nan, inf, nan }, { inf, inf, 0, 0 },
    }
    local f = vn.lgamma
    for order = 1, 3 do
      f = derivative(f)
      assert_gives(column(cases, order + 1), { rtol = 2e-15 }, f, column(cases, 1, device))
    end
  end)
end)
