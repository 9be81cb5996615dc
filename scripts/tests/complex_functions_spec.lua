-- The complex elementary functions: hard values, cuts and special values.
local suite = require "suite"
local vn = require "vernier"

local inf, nan, pi, z = math.huge, 0 / 0, math.pi, vn.complex

-- Near zeros, poles and branch points, and where a step would overflow. The results are mpmath's, at 3000 bits.
local HARD = {
  { "exp", z(710, 0.8), z(1.556439142231316e308, 1.6025697525437586e308) },
  { "exp2", z(0.5, 1e9), z(1.2546815183120665, 0.6525138217740124) },
  { "exp2", z(1024.25, 1.1), z(1.5459452140850723e308, 1.4766069968619369e308) },
  { "expm1", z(1e-20, 1e-12), z(9.9995e-21, 1e-12) },
  { "expm1", z(1e-09, 2 * pi), z(1.0000000005000001e-09, -2.4492936007439997e-16) },
  { "log", z(0.6, 0.8), z(2.2204460492503132e-17, 0.9272952180016123) },
  { "log", z(1.5e308, 1.5e308), z(709.9482473405542, 0.7853981633974483) },
  { "log2", z(-3, 4), z(2.321928094887362, 3.1945559293762176) },
  { "log10", z(5e-324, 5e-324), z(-323.15570034528383, 0.34109408846046035) },
  { "log1p", z(1e-18, 1e-18), z(1e-18, 1e-18) },
  { "log1p", z(-0.4, 0.8), z(2.2204460492503132e-17, 0.9272952180016123) },
  { "log1p", z(-1, 1e-300), z(-690.7755278982137, pi / 2) },
  { "rsqrt", z(-1.5e308, 1e308), z(2.1582601173951157e-155, -7.128248935621183e-155) },
  { "sigmoid", z(1e-10, pi), z(10000000000.485003, 12246.467991455163) },
  { "sigmoid", z(-700, 1), z(5.327205971707415e-305, 8.296631731164852e-305) },
  { "sigmoid", z(0.5, -2), z(0.8662056162320153, -0.6390190451118546) },
  { "sin", z(0.8, -710.5), z(1.3210954193997678e308, -1.2830671601735164e308) },
  { "cos", z(pi / 2, 720), z(1.5065301609522462e296, -inf) },
  { "tan", z(pi / 2, 1e-20), z(1.6331238917625912e16, 2667093716979.68) },
  { "tan", z(1, 300), z(4.819997531428952e-261, 1.0) },
  { "sinh", z(-710.5, 0.8), z(-1.2830671601735164e308, 1.3210954193997678e308) },
  { "sinh", z(1e-200, 1e-200), z(1e-200, 1e-200) },
  { "cosh", z(1400, 1e-300), z(inf, 5.143333304259947e307) },
  { "tanh", z(1e-17, pi / 2), z(2597807817194060.0, 1.5906985140633388e16) },
  { "tanh", z(-360, 1), z(-1.0, 3.69580447874e-313) },
  { "asin", z(1, 1e-300), z(pi / 2, 1e-150) },
  { "asin", z(1e-200, -1e-200), z(1e-200, -1e-200) },
  { "asin", z(1.5e308, 1e308), z(0.982793723247329, 710.4786833208968) },
  { "acos", z(0.9999999999999999, 1e-20), z(1.490116120895923e-08, -6.710886393194353e-13) },
  { "acos", z(-1e200, 1), z(pi, -461.2101657793691) },
  { "atan", z(1e-300, 1), z(0.7853981633974483, 345.73433753938684) },
  { "atan", z(1e200, 1e200), z(pi / 2, 5e-201) },
  { "asinh", z(1e-09, -1), z(3.162277660431902e-05, -1.5707647040182975) },
  { "acosh", z(1, 1e-30), z(1e-15, 1e-15) },
  { "acosh", z(-0.5, -1e-300), z(1.1547005383792515e-300, -2.0943951023931957) },
  { "atanh", z(-1, 5e-324), z(-372.5666095509706, 0.7853981633974483) },
  { "atanh", z(1e-20, 0.5), z(8e-21, 0.4636476090008061) },
  { "atanh", z(1e308, -1e308), z(5e-309, -pi / 2) },
}

-- From C99 Annex G. Each holds for the conjugates too. Those whose signs C leaves open are not here.
local SPECIAL = {
  exp = { { z(-0.0, 0), z(1, 0) }, { z(inf, 0), z(inf, 0) }, { z(-inf, 2), z(-0.0, 0) }, { z(inf, 2), z(-inf, inf) },
    { z(1, inf), z(nan, nan) }, { z(nan, 0), z(nan, 0) } },
  log = { { z(-0.0, 0), z(-inf, pi) }, { z(0, 0), z(-inf, 0) }, { z(1, inf), z(inf, pi / 2) },
    { z(-inf, inf), z(inf, 3 * pi / 4) }, { z(nan, inf), z(inf, nan) } },
  sinh = { { z(-0.0, 0), z(-0.0, 0) }, { z(inf, 0), z(inf, 0) }, { z(-inf, 2), z(inf, inf) },
    { z(1, inf), z(nan, nan) }, { z(nan, 0), z(nan, 0) } },
  cosh = { { z(0, 0), z(1, 0) }, { z(-0.0, 0), z(1, -0.0) }, { z(inf, 0), z(inf, 0) }, { z(inf, 2), z(-inf, inf) },
    { z(inf, nan), z(inf, nan) } },
  tanh = { { z(-0.0, 0), z(-0.0, 0) }, { z(inf, 1), z(1, 0) }, { z(-inf, 2), z(-1, -0.0) },
    { z(1, inf), z(nan, nan) }, { z(0, inf), z(0, nan) }, { z(nan, 0), z(nan, 0) } },
  acos = { { z(-0.0, 0), z(pi / 2, -0.0) }, { z(0, nan), z(pi / 2, nan) }, { z(1, inf), z(pi / 2, -inf) },
    { z(-inf, 1), z(pi, -inf) }, { z(inf, inf), z(pi / 4, -inf) }, { z(nan, inf), z(nan, -inf) } },
  acosh = { { z(-0.0, 0), z(0, pi / 2) }, { z(1, inf), z(inf, pi / 2) }, { z(-inf, 1), z(inf, pi) },
    { z(inf, 1), z(inf, 0) }, { z(-inf, nan), z(inf, nan) }, { z(1, nan), z(nan, nan) } },
  asinh = { { z(-0.0, 0), z(-0.0, 0) }, { z(1, inf), z(inf, pi / 2) }, { z(-inf, 1), z(-inf, 0) },
    { z(inf, inf), z(inf, pi / 4) }, { z(inf, nan), z(inf, nan) }, { z(nan, 0), z(nan, 0) } },
  atanh = { { z(-0.0, 0), z(-0.0, 0) }, { z(1, 0), z(inf, 0) }, { z(0, nan), z(0, nan) },
    { z(-1, inf), z(-0.0, pi / 2) }, { z(inf, 1), z(0, pi / 2) }, { z(inf, nan), z(0, nan) } },
}

-- Points on the cuts, with a zero part that is positive.
local NEGATIVE, OUTSIDE, UPRIGHT = { z(-3, 0) }, { z(-3, 0), z(1.5, 0) }, { z(0, -3), z(0, 1.5) }
local CUTS = {
  sqrt = NEGATIVE, rsqrt = NEGATIVE, log = NEGATIVE, log2 = NEGATIVE, log10 = NEGATIVE, log1p = NEGATIVE,
  asin = OUTSIDE, acos = OUTSIDE, atanh = OUTSIDE, acosh = { z(-3, 0), z(0.5, 0) }, atan = UPRIGHT, asinh = UPRIGHT,
  pow = NEGATIVE,
}

---Each part within `ulps` of its own, however small it is beside the other, and zeros with their signs.
local function assert_parts(expected, actual, ulps, note)
  for _, part in ipairs { vn.real, vn.imag } do
    assert.message(note).all_close(part(expected), part(actual), { ulps = ulps, signed_zero = true })
  end
end

suite.on_each_device("complex functions", function(device)
  local ulps = device == "cpu" and 4 or 8

  it("are accurate in each part at hard points, and so is the reference", function()
    for _, case in ipairs(HARD) do
      local f, x, note = vn[case[1]], vn.tensor(case[2], "complex128", device), ("%s(%s)"):format(case[1], case[2])
      assert_parts(vn.tensor(case[3]), f(x), ulps, note)
      assert.message(note).all_close(vn.tensor(case[3]), (vn.reference(f, x)), { rtol = 2 ^ -52 })
    end
  end)

  it("are exact at the powers of their base", function()
    local function of(...) return vn.tensor({ ... }, "complex128", device) end
    assert.all_equal({ 3, 29, -1074 }, vn.log2(of(8, z(0, 2 ^ 29), -5e-324)):real())
    assert.all_equal({ 3, 15 }, vn.log10(of(1000, z(0, -1e15))):real())
    assert.all_equal(of(8, 5e-324), vn.exp2(of(3, -1074)))
  end)

  for _, dtype in ipairs(suite.COMPLEX) do
    it("give C99's special values in " .. dtype, function()
      for name, cases in pairs(SPECIAL) do
        for _, case in ipairs(cases) do
          local x, expected = vn.tensor(case[1], dtype, device), vn.tensor(case[2], dtype)
          assert_parts(expected, vn[name](x), 1, ("%s(%s)"):format(name, case[1]))
          assert_parts(expected:conj(), vn[name](x:conj()), 1, ("%s(conj %s)"):format(name, case[1]))
        end
      end
    end)

    it("take the side of a cut from the sign of zero, as their gradients do, in " .. dtype, function()
      local limits = { rtol = 16 * vn.finfo(dtype).eps }
      for name, points in pairs(CUTS) do
        local f = name == "pow" and function(x) return x ^ 0.3 end or vn[name]
        local gradient = vn.grad(function(x) return (f(x) * z(2, 1)):real():sum() end)
        local above = vn.tensor(points, dtype, device)
        local beside = above + (points == UPRIGHT and z(1e-30, 0) or z(0, 1e-30))
        local function mirror(x) return points == UPRIGHT and -x:conj() or x:conj() end
        assert.message(name).is_true(vn.all((f(above) - f(mirror(above))):abs():gt(0.5)))
        for _, g in ipairs { f, gradient } do
          assert.message(name).all_close(g(beside), g(above), limits)
          assert.message(name).all_close(g(mirror(beside)), g(mirror(above)), limits)
        end
      end
    end)
  end

  it("have gradients that neither cancel nor overflow far out", function()
    local function gradient(f, x)
      return vn.grad(function(t) return f(t):real() end)(vn.tensor(x, "complex128", device))
    end
    local limits = { rtol = 1e-14, check_dtype = false }
    assert.all_close(vn.tensor(4 * math.exp(-60)), gradient(vn.tan, z(0, 30)), limits)
    assert.all_close(vn.tensor(4 * math.exp(-60)), gradient(vn.tanh, z(-30, 0)), limits)
    assert.all_close(vn.tensor(1e-200), gradient(vn.asinh, z(1e200, 0)), limits)
    for _, f in ipairs { vn.atan, vn.atanh } do
      assert.all_close(vn.tensor(0.0), gradient(f, z(1e200, 1e200)), limits)
    end
  end)
end)
