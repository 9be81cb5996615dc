-- Kinds of fault that tensor libraries are prone to, each tried on every op and dtype that could have it.
local suite = require "suite"
local vn = require "vernier"

local inf, nan, z = math.huge, 0 / 0, vn.complex
local LOWEST, HIGHEST = math.mininteger, math.maxinteger
local HALF = { "float16", "bfloat16" }
local LENGTH = 67 -- whole vectors of any width, and a tail

suite.on_each_device("pitfalls", function(device)
  local function of(values, dtype) return vn.tensor(values, dtype, device) end
  local function filled(value, dtype) return vn.full({ LENGTH }, value, dtype, device) end
  local function assert_is(values, dtype, actual) assert.all_close(vn.tensor(values, dtype), actual, suite.EXACT) end
  local function assert_filled(value, actual)
    assert.all_close(filled(value, actual.dtype), actual, suite.EXACT)
  end

  it("a remainder is exact however large the quotient, in a vector's body and its tail", function()
    for dtype, exponent in pairs { float16 = 15, bfloat16 = 126, float32 = 126, float64 = 1023 } do
      local x, y = filled(2 ^ exponent, dtype), filled(7 * 2 ^ -12, dtype) -- each 2^(exponent + 12) is 1 modulo 7
      assert_filled(2 ^ -12, x % y)
      assert_filled(6 * 2 ^ -12, -x % y)
    end
  end)

  it("zeros are ordered and NaN propagates, in either operand and at any index", function()
    for _, dtype in ipairs(suite.REAL) do
      for _, case in ipairs { { 0.0, -0.0, -0.0, 0.0 }, { nan, -inf, nan, nan }, { inf, nan, nan, nan } } do
        local x, y = filled(case[1], dtype), filled(case[2], dtype)
        for k, name in pairs { [3] = "minimum", [4] = "maximum" } do
          assert_filled(case[k], vn[name](x, y))
          assert_filled(case[k], vn[name](y, x))
          local lines = vn.where(vn.eye(LENGTH, nil, "bool", device), x, y)
          assert_filled(case[k], vn[name:sub(1, 3)](lines, 1))
          assert_filled(case[k], vn[name:sub(1, 3)](lines, 2))
        end
      end
      assert_is({ 0.0, nan, nan }, dtype, of({ -0.0, nan, 1 }, dtype):clip(0.0, { 1, 1, nan }))
      for _, f in ipairs { vn.argmin, vn.argmax } do
        assert.equal(3, f(of({ -inf, inf, nan, nan }, dtype)):item())
      end
      assert_is(nan, dtype, of({ inf, nan }, dtype):logsumexp())
    end
  end)

  it("a NaN of either sign sorts last", function()
    for _, dtype in ipairs(suite.REAL) do
      local x = vn.copysign(of({ nan, inf, nan, 2, inf }, dtype), { -1, 1, 1, -1, -1 })
      assert_is({ -inf, -2, inf, nan, nan }, dtype, x:sort())
      assert_is({ 5, 4, 2, 1, 3 }, "int64", x:argsort())
    end
  end)

  it("integers do not trap or shift by a remainder of the width", function()
    for _, dtype in ipairs(suite.INTEGER) do
      local limits = vn.iinfo(dtype)
      local least, most = filled(limits.min, dtype), filled(limits.max, dtype)
      for _, f in ipairs { vn.floor_divide, vn.remainder } do
        assert_filled(0, f(most, 0))
      end
      for _, by in ipairs { limits.bits, limits.bits + 1, 96, limits.max } do
        assert_filled(0, most << filled(by, dtype))
        assert_filled(0, most >> filled(by, dtype))
        assert_filled(limits.min < 0 and -1 or 0, least >> filled(by, dtype))
      end
      if limits.min < 0 then
        assert_filled(limits.min, least // -1)
        assert_filled(0, least % -1)
        assert_filled(limits.min, least:abs())
        assert_filled(-1, filled(-1, dtype) ^ most)
      end
    end
  end)

  it("signed and unsigned integers compare by value", function()
    local signed = of { -1, LOWEST, HIGHEST, (1 << 60) + 1, 9 }
    local unsigned = of({ -1, LOWEST, LOWEST, 1 << 60, 9 }, "uint64")
    local order = vn.tensor { -1, -1, -1, 1, 0 }
    for _, name in ipairs { "equal", "not_equal", "less", "less_equal", "greater", "greater_equal" } do
      assert.all_equal(vn[name](order, 0), vn[name](signed, unsigned))
      assert.all_equal(vn[name](0, order), vn[name](unsigned, signed))
      assert.all_equal(vn[name](1, 0), vn[name](of(255, "uint8"), -1))
    end
    assert.is_false(vn.array_equal(of { (1 << 60) + 1 }, of({ 1 << 60 }, "uint64")))
  end)

  it("a value just past a tie is rounded once, whichever way it comes in", function()
    for _, dtype in ipairs { "float16", "bfloat16", "float32" } do
      local eps = vn.finfo(dtype).eps
      local past = 1 + eps / 2 + 2 ^ -50
      for _, x in ipairs {
        of { past }:astype(dtype), of { z(past, 1) }:astype(dtype), of({ past }, dtype), of({ 0 }, dtype) + past,
        vn.full({ 1 }, past, dtype), vn.linspace(past, 2, 1, dtype), vn.arange(past, 1.5, 1, dtype),
      } do
        assert_is({ 1 + eps }, dtype, x)
      end
    end
    for dtype, bits in pairs { bfloat16 = 8, float32 = 24, complex64 = 24 } do
      local past, above = (1 << 62) + (1 << 62 - bits) + 1, 2 ^ 62 + 2 ^ (63 - bits)
      for _, x in ipairs { of(past):astype(dtype), of(past, "uint64"):astype(dtype), of(0, dtype) + past } do
        assert_is(above, dtype, x)
      end
    end
  end)

  it("half types accumulate in a wider one", function()
    for _, dtype in ipairs(HALF) do
      local ones, one = vn.ones({ 4096 }, dtype, device), of({ 1 }, dtype)
      for _, total in ipairs {
        ones:sum(), ones:cumulative_sum()[-1], ones:matmul(ones), ones:vecdot(ones), ones:tensordot(ones, 1),
        1 / ones:softmax()[1], vn.grad(function(x) return (ones * x):sum() end)(one)[1],
        vn.grad(function(x) return x:take(ones:astype "int64"):sum() end)(one)[1],
      } do
        assert_is(4096, dtype, total)
      end
      local large = of({ 1, -1 }, dtype) * vn.finfo(dtype).max
      for _, size in ipairs { large:abs():mean(), large:std() } do
        assert_is(vn.finfo(dtype).max, dtype, size)
      end
    end
  end)

  it("long sums stay accurate along every axis", function()
    for _, dtype in ipairs { "float32", "float64", "complex64" } do
      local tenth = of(0.1, dtype)
      for axis, shape in ipairs { { 1 << 15, 3, 2 }, { 2, 1 << 15, 3 }, { 3, 2, 1 << 15 } } do
        local x = tenth:broadcast_to(shape):copy()
        for _, total in ipairs { x:sum(axis), x:mean(axis) * 2 ^ 15, x:cumulative_sum(axis):slice(axis, -1, -1) } do
          assert.all_close((tenth * 2 ^ 15):broadcast_to(total.shape), total, { ulps = 2 })
        end
      end
    end
  end)

  it("complex numbers neither overflow nor vanish on the way", function()
    for dtype, exponents in pairs { complex64 = { 122, -146 }, complex128 = { 1018, -1072 } } do
      for _, exponent in ipairs(exponents) do
        local scale = 2 ^ exponent
        local x = of(z(-7 * scale, 24 * scale), dtype)
        assert.equal(25 * scale, x:abs():item())
        assert.all_close(of(z(3, 4), dtype) * math.sqrt(scale), x:sqrt(), { ulps = 1 })
        assert.all_close(of(z(3, 4), dtype), x / of(z(3 * scale, 4 * scale), dtype), { ulps = 1 })
        assert.all_close(of(z(-0.28, 0.96), dtype), x:sign(), { ulps = 1 })
      end
    end
  end)

  it("a quotient keeps a small part beside a huge one", function()
    local x = of { z(2 ^ 1000, 2 ^ -1000), z(1, 2 ^ 1020), z(1, 1), z(1e-250, 1e-100) }
    local y = of { z(2 ^ 600, 2 ^ -600), z(2 ^ 1000, 2 ^ -300), z(1, 2 ^ 1023), z(1e-250, 1e-100) }
    local quotients = { z(2 ^ 400, -2 ^ -800), z(2 ^ -1000, 2 ^ 20), z(2 ^ -1023, -2 ^ -1023), z(1, 0) }
    assert.all_equal(vn.tensor(quotients), x / y)
  end)

  it("an empty inner side gives the identity, even in memory that was used", function()
    for _, dtype in ipairs(suite.NUMERIC) do
      local a, b = vn.zeros({ 150, 0 }, dtype, device), vn.zeros({ 0, 150 }, dtype, device)
      vn.ones({ 150, 150 }, dtype, device):free()
      for _, zeros in ipairs { a:matmul(b), a:tensordot(b, 1), a:vecdot(a), a:sum(2) } do
        assert.is_true(zeros.size >= 150 and not vn.any(zeros))
      end
      assert.is_true(vn.all(b:prod(1):eq(1)) and vn.all(b:all(1)))
    end
  end)

  it("shifts add up without overflow, and other ops refuse an axis that is named twice", function()
    local x = of { { 1, 2, 3, 4, 5, 6, 7 } } -- 2^63 is 1 modulo 7
    assert.all_equal(x:roll(5, 2), x:roll({ LOWEST, LOWEST, HIGHEST }, { 2, -1, 2 }))
    assert.all_equal(x:roll(2), x:roll { HIGHEST, HIGHEST, (1 << 33) + 1 })
    for _, f in ipairs { vn.sum, vn.prod, vn.max, vn.var, vn.logsumexp, vn.flip } do
      suite.assert_refuses("value", "twice", f, x, { 2, -1 })
    end
  end)

  it("irfft ignores the parts that a real signal's spectrum cannot have", function()
    for _, dtype in ipairs(suite.COMPLEX) do
      local x = of({ z(6, 50), z(0, -2), z(2, 70) }, dtype)
      assert.all_close({ 2, 2, 2, 0 }, vn.fft.irfft(x), { atol = 1e-6 })
      assert.all_close({ 6 }, vn.fft.irfft(x, 1), { atol = 1e-6 })
      assert.all_close({ { 2, 2, 2, 0 }, { 0, 0, 0, 0 } }, vn.fft.irfft2(vn.stack { x, x }), { atol = 1e-6 })
    end
  end)

  it("a write reads all of its source first", function()
    for _, dtype in ipairs { "uint8", "float32", "complex128" } do
      for _, views in ipairs {
        function(x) return x, x:permute_dims { 2, 1 } end,
        function(x) return x, x:flip() end,
        function(x) return x, x[2]:flip() end,
        function(x) return x:slice(2, 2, -1), x:slice(2, 1, -2) end,
        function(x) return x:slice(1, 1, -2), x:slice(1, 2, -1) end,
      } do
        local to, from = views(suite.uniform(vn.random(1), { LENGTH, LENGTH }, dtype, device, 0, 200))
        local expected = from:broadcast_to(to.shape):copy()
        to:assign(from)
        assert.all_equal(expected, to)
      end
    end
  end)

  it("a gradient is shared at a tie, and does not leak from what was not chosen", function()
    for _, dtype in ipairs(suite.REAL) do
      local function gradient(f, x) return vn.grad(function(t) return f(t):sum() end)(of(x, dtype)) end
      assert.all_equal({ 1, 1 }, gradient(function(x) return vn.minimum(x, x) end, { 3, -0.0 }))
      assert.all_equal({ 0.25, 0.25, 0, 0.25, 0.25 }, gradient(vn.min, { 1, 1, 2, 1, 1 }))
      assert.all_equal({ 0.5, 1, 0.5 }, gradient(function(x) return x:clip(1, 3) end, { 1, 2, 3 }))
      for _, f in ipairs {
        function(x) return vn.select(x:gt(0), x:log(), x * 0) end, function(x) return x:log():max() end,
        function(x) return x:sqrt()[2] end, function(x) return x:log():take { 2 } end,
        function(x) return vn.where(x:eq(0), 0, -4 / x) end, function(x) return x:log():maximum(0) end,
      } do
        assert.all_equal({ 0, 0.25 }, gradient(f, { 0, 4 }))
      end
    end
  end)

  it("a gradient check sees a gradient that is missing, even if it is small or sums to zero", function()
    for _, case in ipairs {
      { function(x) return x:stop_gradient() - x:stop_gradient():mean() end, of { 1.0, 5, 2 } },
      { function(x) return 1e-9 * x:stop_gradient() end, of { 1.0 } },
      { function(x) return x:real() + x:imag():stop_gradient() end, of { z(1, 2) } },
    } do
      assert.equal("fail", vn.gradcheck(case[1], { case[2] }).verdict)
    end
  end)

  it("a comparison's difference does not wrap or overflow", function()
    for _, dtype in ipairs(suite.INTEGER) do
      local limits = vn.iinfo(dtype)
      local x = of({ limits.min, limits.max, limits.max, limits.max - 1 }, dtype)
      local y = of({ limits.max, limits.min, limits.max - 1, limits.max }, dtype)
      assert.all_equal({ false, false, true, true }, vn.isclose(x, y, { atol = 1 }))
      assert.is_false(vn.any(vn.isclose(x, y)))
    end
    for _, dtype in ipairs(suite.join(suite.REAL, suite.COMPLEX)) do
      local most = of({ vn.finfo(dtype).max }, dtype)
      assert.is_false(vn.allclose(most, -most, { rtol = 1.9 }))
      assert.is_true(vn.allclose(most, -most, { rtol = 2.1 }))
    end
  end)

  it("nothing passes for an infinity, a small value or another shape", function()
    for _, dtype in ipairs(suite.join(suite.REAL, suite.COMPLEX)) do
      local limits = vn.finfo(dtype)
      local x, y = of({ inf, inf, limits.max, inf, -inf }, dtype), of({ limits.max, -inf, inf, nan, -inf }, dtype)
      assert.all_equal({ false, false, false, false, true }, vn.isclose(x, y, { rtol = 10, ulps = 10 }))
      for _, small in ipairs { limits.eps, limits.tiny, limits.tiny * limits.eps } do
        assert.is_false(vn.allclose(filled(small, dtype), filled(0, dtype)))
      end
      for _, shapes in ipairs { { {}, { 0 } }, { {}, { 1 } }, { { 0 }, { 0, 0 } }, { { 0, 1 }, { 0, 2 } } } do
        assert.is_false(vn.allclose(vn.zeros(shapes[1], dtype, device), vn.zeros(shapes[2], dtype, device)))
      end
    end
  end)
end)
