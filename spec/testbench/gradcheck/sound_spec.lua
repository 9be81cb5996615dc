local vn = require "vernier"

local function sigmoid(x) return 1 / (1 + vn.exp(-x)) end

local function softmax(x)
  local exponentials = vn.exp(x - x:max())
  return exponentials / exponentials:sum()
end

local ANY = {
  squares = function(x) return (x * x):sum() end,
  cube = function(x) return x * x * x end,
  exp = vn.exp,
  reciprocal = function(x) return 1 / x end,
  ["log of abs"] = function(x) return x:abs():log() end,
  ["a polynomial that cancels"] = function(x) return vn.polyval({ 1, -3, 3, -1 }, x) end,
  ["a Fourier round trip"] = function(x) return vn.ifft2d(vn.fft2d(x:reshape { -1, 2 })) end,
  ["a first derivative"] = vn.grad(function(x) return (x * x * x):abs():sum() + (x * x):abs():sum():sqrt() end),
}

local REAL = {
  sigmoid = sigmoid,
  ["a tanh that saturates"] = vn.custom_vjp(function(x) return 2 * sigmoid(2 * x) - 1 end, function(upstream, y)
    return upstream * (1 - y * y)
  end),
  softmax = softmax,
  ["a sum that is constant"] = function(x) return softmax(x):sum() end,
  variance = function(x) return (x - x:mean()):square():mean() end,
  ["a large offset"] = function(x) return (x + 100):square():sum() end,
  ["a relu layer"] = function(x)
    local matrix = x:reshape { -1, 2 }
    return vn.maximum(matrix:matmul(matrix:slice(1, 1, 2)) + 0.01, 0)
  end,
}

local SCALES = { float16 = { 0.05, 1, 3 }, other = { 1e-6, 1e-2, 1, 10 } }

local function sweep(f, dtypes)
  for _, dtype in ipairs(dtypes) do
    for _, scale in ipairs(SCALES[dtype] or SCALES.other) do
      for seed = 1, 3 do
        local rng, size = vn.random(seed), seed == 3 and 300 or 2 + 2 * seed
        local x = rng:normal { size } * scale
        if dtype:find "complex" then x = vn.complex(x, rng:normal { size } * scale) end
        local report = vn.gradcheck(f, { x:astype(dtype) }, { seed = seed })
        assert(report.ok, ("%s at scale %g: %s"):format(dtype, scale, report))
        assert.is_true(report.judged >= size)
      end
    end
  end
end

describe("gradcheck raises no false alarm on", function()
  for name, f in pairs(ANY) do
    it(name, function() sweep(f, { "float16", "bfloat16", "float32", "float64", "complex64", "complex128" }) end)
  end
  for name, f in pairs(REAL) do
    it(name, function() sweep(f, { "float16", "bfloat16", "float32", "float64" }) end)
  end

  it("differences in a narrow dtype, though they may be inconclusive", function()
    for name, f in pairs { log = ANY["log of abs"], reciprocal = ANY.reciprocal, log1p = function(x)
      return vn.log(1 + x * x)
    end } do
      for _, dtype in ipairs { "float16", "bfloat16", "float32" } do
        for seed, scale in ipairs { 1e-6, 1e-2, 1, 10 } do
          local report = vn.gradcheck(f, { (vn.random(seed):normal { 8 } * scale):astype(dtype) }, { dtype = dtype })
          assert.not_equal("fail", report.verdict, ("%s in %s: %s"):format(name, dtype, report))
        end
      end
    end
  end)

  it("magnitudes from 1e-100 to 1e100 in one input", function()
    for _, size in ipairs { 9, 900 } do
      assert.gradients_close(vn.log, { 10 ^ vn.linspace(-100, 100, size) })
    end
  end)

  it("outputs that span thirty orders of magnitude", function()
    assert.gradients_close(vn.exp, { vn.linspace(-35, 35, 2000) })
  end)

  it("a float16 gradient that underflows on the way", function()
    assert.gradients_close(sigmoid, { vn.tensor({ -9.578125, -9 }, "float16") })
  end)

  it("points close to a kink", function()
    assert.gradients_close(function(x) return (x - 1):abs() end, { { 1 + 1e-7, 1 - 1e-4 } })
    assert.gradients_close(vn.abs, { { 1e-30, -1e-300 } })
    assert.gradients_close(function(x) return vn.maximum(x, 0.5):sum() end, { vn.random(3):normal { 50000 } })
  end)

  it("a gradient that is zero", function()
    assert.gradients_close(vn.floor, { { 0.3, 1.99, -7.5 } })
    assert.gradients_close(function(x) return x ^ 2 + x ^ 5 end, { vn.zeros { 3 } })
    assert.gradients_close(function(x) return x * 2 end, { { 1.5 }, vn.ones { 400 } })
  end)

  it("mixed dtypes, odd layouts and arguments that are not floating", function()
    local rng = vn.random(5)
    local x, y = rng:normal({ 3, 4 }, { dtype = "float16" }):permute_dims { 2, 1 }, rng:normal { 3 }:flip()
    assert.gradients_close(function(a, axis, b, c) return (a * b):sum(axis) * c end, { x, 1, y, vn.tensor(3) })
    assert.gradients_close(vn.exp, { vn.broadcast_to(y, { 2, 3 }) })
    assert.gradients_close(function(a) return a:astype "float32" end, { y })
  end)

  it("ops that insist on the dtype of a captured tensor", function()
    local captured = vn.ones({ 3 }, "float32")
    local report = vn.gradcheck(function(x) return vn.accumulate_n { x * x, captured } end, { captured * 0.7 })
    assert.passes(report)
    assert.equal("reference", report.dtype)
  end)

  it("a million elements around a kink #large", function()
    assert.gradients_close(function(x) return vn.maximum(x - 0.3, 0):mean() end,
      { vn.random(2):normal({ 1000000 }, { dtype = "float32" }) })
  end)

  it("a million elements #large", function()
    assert.gradients_close(function(x) return sigmoid(x):mean() end,
      { vn.random(1):normal({ 1000, 1000 }, { dtype = "float32" }) })
  end)
end)
