local vn = require "vernier"

---The sum of squares, with `spoil` applied to its gradient.
local function spoiled(spoil)
  return vn.custom_vjp(function(x) return (x * x):sum() end, function(upstream, _, x)
    return spoil(upstream * 2 * x, x)
  end)
end

local function scale_at(position, factor)
  return function(gradient)
    return vn.where(vn.arange(1, gradient.size + 1):reshape(gradient.shape):eq(position), gradient * factor, gradient)
  end
end

local function normal(shape, dtype, seed)
  return vn.random(seed or 1):normal(shape, { dtype = dtype })
end

local function fails(f, inputs, options)
  local report = vn.gradcheck(f, inputs, options)
  assert.equal("fail", report.verdict, tostring(report))
  assert.is_false(report.ok)
  return report
end

describe("gradcheck catches", function()
  for _, dtype in ipairs { "float16", "bfloat16", "float32", "float64" } do
    it("one zeroed element among 1000 in " .. dtype, function()
      for seed = 1, 5 do
        local position = 1 + seed * 397 % 1000
        local report = fails(spoiled(scale_at(position, 0)), { normal({ 1000 }, dtype, seed) }, { seed = seed })
        assert.same({ "probes", 1, { position }, 0 }, { report.method, report.input, report.index, report.analytic })
      end
    end)
  end

  it("the first and the last element", function()
    for _, position in ipairs { 1, 1001 } do
      assert.same({ position }, fails(spoiled(scale_at(position, 0)), { normal { 1001 } }).index)
    end
  end)

  it("a reversed gradient at 10,000 elements", function()
    fails(spoiled(function(g) return g:flip() end), { normal({ 10000 }, "float32") })
    assert.equal("the sign is wrong", fails(spoiled(function(g) return -g end), { normal { 10000 } }).hint)
  end)

  it("an all-zero gradient at a million elements #large", function()
    fails(spoiled(function(gradient) return gradient * 0 end), { normal({ 1000000 }, "float32") })
  end)

  for _, dtype in ipairs { "float16", "float32", "float64" } do
    it("one zeroed element in a million in " .. dtype .. " #large", function()
      assert.same({ 701, 123 }, fails(spoiled(scale_at(700123, 0)), { normal({ 1000, 1000 }, dtype) }).index)
    end)
  end

  it("two swapped elements, whose errors add up to zero", function()
    local function swap(gradient)
      local swapped = gradient:copy()
      swapped[10], swapped[11] = gradient[11], gradient[10]
      return swapped
    end
    for seed = 1, 10 do
      fails(spoiled(swap), { normal { 2000 } }, { seed = seed })
    end
  end)

  it("an element that is off by little", function()
    for _, size in ipairs { 5, 5000 } do
      assert.same({ 3 }, fails(spoiled(scale_at(3, 1.001)), { normal({ size }, "float32") }).index)
      assert.same({ 3 }, fails(spoiled(scale_at(3, 1.00001)), { normal { size } }).index)
    end
  end)

  it("wrong gradients of any magnitude", function()
    for _, size in ipairs { 4, 400 } do
      for _, scale in ipairs { 1e-30, 1e-12, 1e-6, 1e9 } do
        local wrong = spoiled(scale_at(2, 1.5))
        fails(function(x) return wrong(x) * scale end, { normal({ size }, "float32") })
        fails(wrong, { normal { size } * scale })
      end
    end
  end)

  it("a missing gradient too small to show in float64", function()
    fails(function(x) return vn.stop_gradient(x) * 1e-9 + 1e6 end, { vn.ones({ 2 }, "float32") })
  end)

  it("a wrong small element among large ones", function()
    for _, size in ipairs { 10, 10000 } do
      local x = normal { size }
      x[7] = 1e-6
      assert.same({ 7 }, fails(spoiled(scale_at(7, 0)), { x }).index)
    end
  end)

  it("a wrong gradient that float16 would flush to zero", function()
    local wrong = spoiled(scale_at(2, 2))
    fails(function(x) return wrong(x) * 1e-4 * 1e-4 end, { normal({ 4 }, "float16") })
  end)

  it("a missing conjugate", function()
    local square = vn.custom_vjp(function(z) return z * z end, function(upstream, _, z) return upstream * 2 * z end)
    for _, size in ipairs { 3, 3000 } do
      for _, dtype in ipairs { "complex64", "complex128" } do
        local report = fails(square, { vn.complex(normal { size }, normal({ size }, nil, 2)):astype(dtype) })
        assert.same(report.index, report.output)
        assert.matches("conjugate", report.hint)
      end
    end
  end)

  it("a missing gradient", function()
    for _, size in ipairs { 2, 2000 } do
      local report = fails(function(x, y) return x * vn.stop_gradient(y) end, { normal { size }, normal { size } })
      assert.equal(2, report.input)
      assert.matches("stop_gradient", report.hint)
    end
    fails(function(x) return x:item() ^ 2 end, { 1.5 })
  end)

  it("a backward pass that ignores its upstream, or its sign", function()
    for _, use in ipairs { function() return 1 end, vn.abs } do
      local f = vn.custom_vjp(function(x) return (x * x):sum() end, function(u, _, x) return use(u) * 2 * x end)
      assert.equal("upstream", fails(f, { normal { 3 } }).cause)
      assert.equal("upstream", fails(f, { normal { 3000 } }).cause)
    end
  end)

  it("NaN and infinity in the gradient", function()
    for _, size in ipairs { 5, 500 } do
      assert.same({ 4 }, fails(spoiled(scale_at(4, 0 / 0)), { normal { size } }).index)
      assert.same({ 4 }, fails(spoiled(scale_at(4, math.huge)), { normal { size } }).index)
    end
  end)

  it("a fault in the path for one dtype", function()
    local f = spoiled(function(gradient, x) return x.dtype == "float32" and scale_at(3, 0)(gradient) or gradient end)
    for _, size in ipairs { 5, 5000 } do
      local report = fails(f, { normal({ size }, "float32") })
      assert.same({ "dtype", { 3 } }, { report.cause, report.index })
    end
  end)

  it("a wrong second derivative behind a right first one", function()
    local f = vn.custom_vjp(function(x) return (x * x * x):sum() end, function(upstream, _, x)
      return upstream * 3 * x * vn.stop_gradient(x)
    end)
    assert.passes(vn.gradcheck(f, { normal { 4 } }))
    fails(vn.grad(f), { normal { 4 } })
  end)

  it("a wrong element beside a kink", function()
    local x = normal { 3000 }
    x[5] = 0
    local function f(y) return y:abs():sum() + spoiled(scale_at(2500, 0))(y) end
    assert.same({ 2500 }, fails(f, { x }).index)
  end)

  it("the output as well as the input", function()
    local function roll(shift)
      return vn.custom_vjp(function(x) return x:roll(1, 2) end, function(upstream) return upstream:roll(shift, 2) end)
    end
    for _, side in ipairs { 4, 40 } do
      assert.passes(vn.gradcheck(roll(-1), { normal { side, side } }))
      local report = fails(roll(1), { normal { side, side } })
      assert.equal(report.index[1], report.output[1])
      assert.near(1, math.abs(report.analytic - report.numerical), 1e-9)
    end
  end)

  it("faults in code that only takes float32", function()
    local function kernel(factor)
      local function through_bytes(x) return vn.frombytes(x:tobytes(), "float32", x.shape) end
      return vn.custom_vjp(function(x) return through_bytes(x):exp() end, function(upstream, y)
        return scale_at(2, factor)(through_bytes(upstream) * y)
      end)
    end
    for _, size in ipairs { 5, 500 } do
      for _, options in ipairs { {}, { dtype = "float32" } } do
        local x = vn.random(size):uniform({ size }, { low = 0.5, high = 2, dtype = "float32" })
        assert.passes(vn.gradcheck(kernel(1), { x }, options))
        assert.same({ 2 }, fails(kernel(0), { x }, options).index)
        assert.same({ 2 }, fails(kernel(1.1), { x }, options).index)
      end
    end
  end)
end)
