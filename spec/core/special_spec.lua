-- The special functions at hard points, with values from mpmath at 200 bits, and the exact ops on reals.
local model = require "model"
local support = require "support"
local vn = require "vernier"

local holds = model.assert_holds
local inf, nan = math.huge, 0 / 0

-- The op, its value, and its operands.
local POINTS = {
  { "ndtr", 1.4047119663106221e-301, -37.1 },
  { "erfcx", 1.859700651326472e+179, -20.3 },
  { "erfcx", 0.04499209900102792, 12.5 },
  { "erfinv", 8.86226925452758e-10, 1e-09 },
  { "erfinv", 5.686128441310391, 0.9999999999999991 },
  { "ndtri", -37.0470962993612, 1e-300 },
  { "ndtri", 1.9599639845400538, 0.975 },
  { "i0", 6.705128263670996e+307, 713 },
  { "i1", -38507423.87486228, -19.9 },
  { "i0e", 0.08955376362061344, 20.1 },
  { "i1e", 0.0012615615301218171, 100000.0 },
  { "gamma", -3.2235403770829544e-163, -102.5 },
  { "digamma", 4.33730730551005, -7.3 },
  { "zeta", -6.06403584859833e+284, -245.2 },
  { "zeta", -0.49999999908106146, -1e-09 },
  { "zeta", -1.4603545088095868, 0.5 },
  { "zeta", 1033.9793978386801, 1.001, 0.03 },
  { "zeta", -61.94847488703008, 3, -2.25 },
  { "gammainc", 3.766341020301877e-123, 30, 0.001 },
  { "gammainc", 0.9873253643311296, 2000000000.0, 2000100000 },
  { "gammaincc", 2.193839343955203e-18, 1e-17, 1 },
  { "gammaincc", 2.7794970610313527e-120, 0.1, 268 },
  { "gammaincc", 0.15865124955282037, 10000.0, 10100 },
  { "betainc", 5.409754778968126e-12, 3, 1e-12, 0.999 },
  { "betainc", 7.563101272151316e-70, 200, 300, 0.1 },
  { "betainc", 0.010458355801768841, 100000000.0, 300000000.0, 0.24995 },
}

-- The same at the edges of the domains, where the result is exact.
local EDGES = {
  { "gamma", nan, -1 }, { "gamma", -inf, -0.0 }, { "erfinv", -inf, -1 }, { "erfinv", nan, 1.5 }, { "ndtri", inf, 1 },
  { "ndtr", 0, -inf }, { "erfcx", 0, inf }, { "erfcx", inf, -inf }, { "i0", inf, -inf }, { "i1", -inf, -inf },
  { "i0e", 0, inf }, { "zeta", inf, 1 }, { "zeta", 0, -4 }, { "zeta", 1, inf }, { "zeta", nan, 0.5, 1 },
  { "zeta", inf, 2, -3 }, { "gammainc", 1, 0, 1 }, { "gammainc", nan, 0, 0 }, { "gammaincc", 0, 2, inf },
  { "gammainc", nan, -1, 1 }, { "betainc", 1, 0, 2, 0.5 }, { "betainc", nan, 1, 1, 1.5 }, { "xlogy", 0, 0, 0 },
  { "xlogy", nan, 0, nan }, { "xlog1py", 0, 0, -1 },
}

local function operands(row)
  local list = {}
  for i = 3, #row do
    list[i - 2] = vn.tensor(row[i], "float64")
  end
  return table.unpack(list)
end

describe("a special function", function()
  it("is within its bound at hard points, and the bound is small", function()
    for _, row in ipairs(POINTS) do
      local truth, f = vn.tensor(row[2]), vn[row[1]]
      local expected, bound = vn.reference(f, operands(row))
      assert.all_close(truth, expected, { ulps = 1, atol = bound / 100 })
      assert.all_close(truth, f(operands(row)), { atol = bound })
      assert.is_true(bound:item() < 2e-10 * math.abs(row[2]), row[1])
    end
  end)

  it("has its limits at the edges, and so has the reference", function()
    for _, row in ipairs(EDGES) do
      local truth = vn.tensor(row[2], "float64")
      assert.all_close(truth, vn[row[1]](operands(row)), "exact")
      assert.all_close(truth, vn.reference(vn[row[1]], operands(row)), "exact")
    end
  end)

  it("has a bound that holds for a computed operand, and catches a small error", function()
    local x = vn.random(1):uniform({ 200 }, { low = 0.05, high = 0.95, dtype = "float32" })
    for name in ("gamma digamma erfinv erfcx ndtr ndtri i0 i0e i1 i1e zeta"):gmatch "%S+" do
      local function f(t) return vn[name]((t + 5) - 5) end
      local expected, bound = vn.reference(f, x)
      assert.all_close(expected, f(x), { atol = bound })
      assert.is_false(vn.allclose(expected, f(x) * (1 + 3e-5), { atol = bound }), name)
    end
  end)

  it("has a gradient in its shape parameters, in the far tails too", function()
    local function slope(f, at) return (vn.grad(f)(vn.tensor(at))) end
    local limits = { rtol = 1e-10, atol = 0 }
    assert.all_close(vn.tensor(-0.9375482543158438), slope(vn.zeta, 2.0), limits)
    -- betainc(a, 1, x) is x^a, and betainc(1, b, x) is 1 - (1 - x)^b.
    assert.all_close(vn.tensor(0.01 ^ 30 * math.log(0.01)), slope(function(a) return vn.betainc(a, 1, 0.01) end, 30.0),
      limits)
    assert.all_close(vn.tensor(0.25 ^ 40 * math.log(4)), slope(function(b) return vn.betainc(1, b, 0.75) end, 40.0),
      limits)
    assert.all_close(vn.tensor(-1e-16 / math.sqrt(math.pi)), slope(vn.erfcx, 1e8), limits)
  end)
end)

describe("fma", function()
  it("rounds once, in narrow dtypes too", function()
    holds("float64", 2 ^ -104, vn.fma(1 + 2 ^ -52, 1 + 2 ^ -52, -1 - 2 ^ -51))
    -- The product lies halfway between two values, so the least addend decides.
    local x, y = vn.tensor(1.0625, "bfloat16"), vn.tensor({ 2 ^ -100, -2 ^ -100 }, "bfloat16")
    holds("bfloat16", { 1.1328125, 1.125 }, vn.fma(x, x, y))
    holds("bfloat16", { 1.1328125, 1.125 }, (vn.reference(vn.fma, x, x, y)))
  end)
end)

describe("frexp and ldexp", function()
  it("take a number apart and put it together", function()
    local x = vn.tensor { 8, -0.75, 5e-324, 0, inf }
    local fraction, exponent = vn.frexp(x)
    holds("float64", { 0.5, -0.75, 0.5, 0, inf }, fraction)
    holds("int32", { 4, 0, -1073, 0, 0 }, exponent)
    model.assert_identical(x, vn.ldexp(fraction, exponent))
    holds("float16", { inf, 0 }, vn.ldexp(vn.ones({}, "float16"), { math.maxinteger, math.mininteger }))
    support.raises("type", "exponents are integers", vn.ldexp, 1, 0.5)
  end)
end)
