-- A NaN that complex arithmetic meets may move between the parts, but may not vanish.
local vn = require "vernier"

local NAN, INF = 0 / 0, math.huge

---Where the reference is sure that no sound result is wholly finite.
local function spoilt(f, ...)
  local finite, doubt = vn.reference(function(...) return f(...):isfinite() end, ...)
  return ~finite & doubt:eq(0)
end

describe("the reference, where complex arithmetic meets a NaN,", function()
  it("holds only the points of an irfft that depend on it", function()
    local function reached(...) return spoilt(vn.fft.irfft, vn.tensor { ... }):totable() end
    assert.same({ true, true, true, true }, reached(vn.complex(NAN, 0), 1, 1))
    assert.same({ false, false, false, false }, reached(vn.complex(1, NAN), 1, vn.complex(1, NAN)))
    assert.same({ true, false, true, false }, reached(1, vn.complex(NAN, 1), 1))
    assert.same({ false, true, false, true }, reached(1, vn.complex(1, NAN), 1))
  end)

  it("holds nothing that an infinity or another formula can make finite", function()
    local x = vn.tensor { vn.complex(-INF, NAN), vn.complex(NAN, 1) }
    assert.same({ false, true }, spoilt(vn.exp, x):totable())
    assert.same({ false, true }, spoilt(vn.reciprocal, x):totable())
    for _, f in ipairs {
      function(z) return 1 / (z * z) end, function(z) return (z * z):imag() end, function(z) return z ^ 0 end,
      function(z) return vn.fft.ifft(vn.fft.fft(z) * 2) end,
    } do
      assert.is_false(spoilt(f, x):any())
    end
  end)

  it("lets a transform of one point multiply by its factor of 1", function()
    local x = vn.tensor { vn.complex(INF, 0) }
    local expected, bound = vn.reference(vn.fft.fft, x)
    assert.are_not.equal("fail", vn.compare(expected, x * vn.complex(1, 0), { atol = bound }).verdict)
  end)

  it("asks no more than the CPU gives", function()
    local functions = {
      vn.fft.fft, vn.fft.ifft2, vn.fft.irfft, vn.fft.irfft2, vn.reciprocal, vn.exp, vn.expm1, vn.log, vn.log1p, vn.sqrt,
      vn.rsqrt, vn.tan, vn.tanh, vn.asin, vn.acosh, vn.atan, vn.atanh, vn.sigmoid, vn.angle, vn.square,
      function(x) return vn.fft.rfft2(x:real()) end, function(x) return vn.fft.fft(x):abs():sum(1) end,
      function(x) return x:sum(2) end, function(x) return x:mean(1) end, function(x) return x:prod(2) end,
      function(x) return x:matmul(x:transpose()) end, function(x) return (x * x:flip(2)):log() end,
      function(x) return x / x:flip(1) end,
    }
    local rng, parts = vn.random(1), vn.tensor { NAN, INF, -INF, 0, 1e30, -200, 0.5, 1, -1, 2, 3, -0.25 }
    local function draw(shape)
      return parts:take(rng:uniform(shape, { low = 1, high = 13 }):astype "int64")
    end
    for i, f in ipairs(functions) do
      local held = 0
      for case = 1, 24 do
        local shape = { 1 + case % 4, 2 + case % 5 }
        local x = vn.complex(draw(shape), draw(shape)):astype(case % 3 == 0 and "complex128" or "complex64")
        local is_held = spoilt(f, x)
        assert.message(("function %d of %s"):format(i, x)).is_false((is_held & f(x):isfinite()):any())
        held = held + is_held:sum():item()
      end
      assert.message(("function %d"):format(i)).is_true(held > 0)
    end
  end)
end)

describe("vn.check", function()
  local PRELUDE = [[
    #include <complex.h>
    #include <math.h>
    typedef float complex C;
    #define TURN(j, n) cexp(2 * M_PI * I * ((j) % (n)) / (n))
  ]]
  local KERNELS = {
    sum = { "float complex f(const float complex x[n], long n)", vn.sum,
      "C f(const C *x, long n) { C s = 0; while (n--) s += READ(x[n]); return s; }" },
    product = { "void f(const float complex a[n], const float complex b[n], float complex y[n], long n)", vn.multiply,
      "void f(const C *a, const C *b, C *y, long n) { while (n--) y[n] = READ(a[n]) * b[n]; }" },
    rfft = { "void f(const float x[n], float complex y[n/2+1], long n)", vn.fft.rfft, [[
      void f(const float *x, C *y, long n) {
        for (long k = 0; k <= n / 2; k++) {
          double complex s = 0;
          for (long j = 0; j < n; j++) s += READ(x[j]) * conj(TURN(j * k, n));
          y[k] = s;
        }
      }]] },
  }

  for name, row in pairs(KERNELS) do
    it(("fails a complex %s that swallows a NaN, and passes a sound one"):format(name), function()
      local function check(read)
        local code = ("%s#define READ(v) %s\n%s"):format(PRELUDE, read, row[3])
        local kernel = vn.kernel { signature = row[1], code = code }
        return vn.check {
          kernel = kernel, reference = row[2], seed = 1, cases = 100, sizes = { n = { 2, 12 } },
        }
      end
      assert.passes(check "(v)")
      assert.matches("it depends on a NaN, so it cannot be finite", check "(v == v ? v : 0)".message, 1, true)
    end)
  end
end)
