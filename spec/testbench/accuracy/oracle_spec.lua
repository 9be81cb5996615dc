-- The oracle's true values, against literals from mpmath and against the reference backend.
local Format = require "vernier.accuracy.format"
local landmarks = require "vernier.accuracy.landmarks"
local model = require "core.model"
local oracle = require "vernier.oracle"
local support = require "support"
local tablex = require "pl.tablex"
local vn = require "vernier"

local rounded, inf = oracle.rounded, math.huge

local SPECIAL = {
  gamma = 1, digamma = 1, zeta = 1, ndtr = 1, ndtri = 1, erfcx = 1, erfinv = 1, i0 = 1, i0e = 1, i1 = 1, i1e = 1,
  xlogy = 2, xlog1py = 2,
}

local function assert_bits(expected, actual)
  assert.equal(("%a"):format(expected), ("%a"):format(actual))
end

---The tally of one result.
local function judge(op, dtype, limit, got, x, y)
  local survey = oracle.survey(op, dtype, limit, op == "lgamma", false, tablex.range(1, oracle.COLUMNS - 1))
  local function bytes(value) return value and vn.tensor({ value }, dtype):tobytes() end
  survey:add(bytes(got), bytes(x), bytes(y))
  return survey:tally()
end

local function fault_of(...)
  local failures = judge(...).failures
  return failures[1] and failures[1].kind
end

describe("the oracle", function()
  it("knows every real elementwise op that rounds", function()
    local known = {}
    for _, row in ipairs(oracle.functions) do
      known[row.name] = row.arity
    end
    local x = vn.tensor({ 0.3, -0.7, 1.9, 700, 0.001, -3.3 }, "float16")
    local y = vn.tensor({ 1.7, 0.013, -11, 0.0003, -3, 900 }, "float16")
    for _, op in ipairs(model.elementwise_ops()) do
      -- An exact op gives the same numbers in a wider dtype. nextafter is exact, but its step is the dtype's.
      if op.name ~= "nextafter" and model.accepts(op.name, "float16", op.arity) then
        local narrow = vn[op.name](x, op.arity == 2 and y or nil)
        local wide = vn[op.name](x:astype "float64", op.arity == 2 and y:astype "float64" or nil)
        local rounds = wide.dtype == "float64" and not vn.allclose(wide, narrow:astype "float64", "exact")
        assert.equal(rounds and op.arity or nil, known[op.name], op.name .. " needs a row in oracle/functions.c")
        known[op.name] = nil
      end
    end
    assert.same(SPECIAL, known)
  end)

  it("gives correctly rounded values", function()
    for op, expected in pairs {
      exp = 0x1.01c2a61268987p+1, exp2 = 0x1.9fdf8bcce533dp+0, expm1 = 0x1.03854c24d130dp+0,
      log = -0x1.6d3c324e13f50p-2, log10 = -0x1.3d3d3d21ccf04p-3, sin = 0x1.49d6e694619b8p-1,
      erfc = 0x1.49ee7bdd1d374p-2, lgamma = 0x1.0b20c891cde73p-2, sigmoid = 0x1.561cb52a19475p-1,
    } do
      assert_bits(expected, rounded(op, "float64", 0.7))
    end
    assert_bits(-0x1.7d95575077afap-65, rounded("logaddexp", "float64", -0x1.0000000000001p+0, -0x1.d5aeeff3b3c66p-2))
    assert_bits(0.5 + 0x1p-53, rounded("sigmoid", "float64", 0x3p-52)) -- under 2^-156 short of a tie
  end)

  it("gives the special functions that MPFR lacks, on each of their branches", function()
    for _, case in ipairs {
      { "ndtr", -30.3, 0x1.676969d381f81p-669 }, { "ndtri", 0.7, 0x1.0c7e39582c5fap-1 },
      { "ndtri", 1e-300, -0x1.286074064c26ep+5 }, { "erfcx", 0.7, 0x1.0d46bdbdc7babp-1 },
      { "erfcx", 70.1, 0x1.07b39d8dbbdecp-7 }, { "erfinv", 0.3, 0x1.1700774485ed2p-2 },
      { "erfinv", -0.999, -0x1.29d311405cdb4p+1 }, { "i0", 0.7, 0x1.20556505038abp+0 },
      { "i0", 70.1, 0x1.acc7b64d543c5p+96 }, { "i0e", -60.1, 0x1.a672cc11d19dbp-5 },
      { "i1", -0.7, -0x1.7cce06b865a71p-2 }, { "i1e", 5.1, 0x1.4d22b4fdd34a0p-3 },
      { "i1e", -1e5, -0x1.4ab5f60e18646p-10 },
    } do
      assert_bits(case[3], rounded(case[1], "float64", case[2]))
    end
  end)

  for _, row in ipairs(oracle.functions) do
    it("agrees with the reference backend on " .. row.name, function()
      for _, dtype in ipairs { "bfloat16", "float64" } do
        local list = vn.tensor({ 0.0, -0.0, 1, -1, 2, -3, 0.5, inf, -inf, 0 / 0 }, dtype)
        local square = list:broadcast_to { #list, #list }
        local x = vn.concat { row.arity == 1 and list or square:reshape { -1 }, support.data({ 20 }, dtype, 1) * 2 }
        local y = row.arity == 2 and vn.concat { square:transpose():reshape { -1 }, support.data({ 20 }, dtype, 2) }
        local values = {}
        for i = 1, #x do
          values[i] = rounded(row.name, dtype, x:item(i), y and y:item(i) or nil)
        end
        assert.all_close((vn.reference(vn[row.name], x, y or nil)), vn.tensor(values, dtype),
          { ulps = dtype == "float64" and 1 or 0, signed_zero = true })
      end
    end)
  end

  it("rounds a subnormal once", function()
    -- Just past a tie. Rounded to full precision first, each would be the tie and go down to the even side.
    assert_bits(0x1.000004p-127, rounded("add", "float32", 0x1.000002p-127, 0x1p-300))
    assert_bits(0x1p-1074, rounded("multiply", "float64", 0x1.0000000000001p-538, 0x1.fffffffffffffp-538))
    assert_bits(0x1p-24, rounded("add", "float16", 0x1p-25, 0x1p-200))
    assert_bits(0x1p-127, rounded("add", "float32", 0x1.000002p-127, 0))
    assert_bits(-0.0, rounded("multiply", "float64", -0x1p-1074, 0.5))
  end)

  it("overflows at the tie above the largest value, and past MPFR's own range", function()
    assert_bits(65504, rounded("add", "float16", 65520, -0x1p-200))
    assert_bits(inf, rounded("add", "float16", 65504, 16))
    assert_bits(-inf, rounded("sinh", "float64", -1e300))
    assert_bits(0.0, rounded("exp", "float64", -1e300))
  end)

  it("measures in ULP of the true value", function()
    local worst = judge("exp", "float64", 2, 0x1.5bf0a8b145769p+1, 1).worst
    assert.near(0.325530740145058, worst.ulps, 1e-14)
    assert.equal("2.71828182845904523536", worst.truth)
    assert.near(1, judge("tanh", "float32", 2, 1 - 0x1p-24, 1e30).worst.ulps, 1e-9) -- the truth is just below 1
    assert.near(1, judge("sigmoid", "float32", 2, 0.5 - 0x1p-25, -1e-40).worst.ulps, 1e-9)
    assert.near(0.5, judge("sigmoid", "float32", 2, 0.5 - 0x1p-25, 1e-40).worst.ulps, 1e-9)
    assert.equal(3, judge("sin", "float32", 2, 3 * 0x1p-149, 0).worst.ulps)
    assert.equal(3, judge("lgamma", "float32", 4, 3 * 0x1p-23, 1).worst.ulps)
  end)

  it("fails an error past the limit by any amount, and a tie that goes the wrong way", function()
    assert.is_nil(fault_of("add", "float64", 2, 1 + 0x2p-52, 1, 0))
    assert.equal("limit", fault_of("add", "float64", 2, 1 + 0x2p-52, 1 + 0x4p-52, 0x1p-900))
    assert.is_nil(fault_of("add", "float32", 0.5, 1, 1, 0x1p-24))
    assert.equal("limit", fault_of("add", "float32", 0.5, 1 + 0x1p-23, 1, 0x1p-24))
  end)

  it("fails a wrong NaN, infinity or sign of zero under any limit", function()
    assert.equal("nan", fault_of("log", "float32", 1e300, 0, -1))
    assert.equal("nan", fault_of("log", "float32", 1e300, 0 / 0, 2))
    assert.equal("infinity", fault_of("log", "float32", 1e300, inf, 0))
    assert.equal("infinity", fault_of("exp", "float16", 1e300, 65504, 12))
    assert.equal("infinity", fault_of("exp", "float16", 1e300, inf, 11))
    assert.equal("zero_sign", fault_of("sin", "float64", 1e300, 0.0, -0.0))
    assert.equal("zero_sign", fault_of("sin", "float64", 2, 0.0, -0x1p-1074))
    assert.is_nil(fault_of("sin", "float64", 2, -0.0, -0x1p-1074))
  end)
end)

describe("the landmarks", function()
  local function has(list, value) return tablex.find(list, value) ~= nil end

  it("hold the hardest argument reductions", function()
    assert.is_true(has(oracle.hard_angles "float64", 6381956970095103 * 2.0 ^ 797))
    assert.is_true(has(oracle.hard_angles "float32", 16367173 * 2.0 ^ 72))
  end)

  it("hold thresholds, the ends of domains and zeros", function()
    local exp = landmarks.thresholds("exp", Format.of "float64")
    assert.is_true(has(exp, 0x1.62e42fefa39f0p+9) and has(exp, -0x1.74910d52d3051p+9))
    assert.is_true(has(landmarks.thresholds("asin", Format.of "float32"), 1 + 0x1p-23))
    local zeros = tablex.filter(landmarks.thresholds("lgamma", Format.of "float32"),
      function(x) return math.abs(x + 2.4570247382208) < 3e-7 end)
    assert.equal(1, #zeros)
  end)
end)
