local model = require "model"
local support = require "support"
local vn = require "vernier"

local raises = support.raises

describe("vn.random", function()
  it("gives pinned values for a seed", function()
    assert.same({ 0.8805201978886142, 0.36209111566940344 }, vn.random(0):uniform { 2 }:totable())
    assert.same({ 1.6780487114676976, -0.0552188631473535 }, vn.random(0):normal { 2 }:totable())
    assert.same({ 7019358705328580821, -2543969894737326940 }, vn.random(0):integers { 2 }:totable())
    assert.same({ 3, 4, 2, 5, 1 }, vn.random(0):permutation(5):totable())
  end)

  it("starts from the published Philox4x32-10 block for a zero key and counter", function()
    assert.equal((0xe169c58d6627e8d5 >> 11) * 2 ^ -53, vn.random(0):uniform {}:item())
  end)

  it("differs between seeds and between draws", function()
    local rng, seen = vn.random(1), {}
    for _, source in ipairs { rng, rng, rng, vn.random(2), vn.random(-1), vn.random(1 + (1 << 32)) } do
      for _, value in ipairs(source:uniform { 50 }:totable()) do
        assert.is_nil(seen[value])
        seen[value] = true
      end
    end
  end)

  it("gives the same bits on any number of threads", function()
    for _, method in ipairs { "uniform", "normal", "integers" } do
      local function draw()
        local rng = vn.random(3)
        return rng[method](rng, { 200001 })
      end
      model.assert_identical(model.with_threads(1, draw), model.with_threads(3, draw), method)
    end
  end)

  it("keeps uniform values from low up to but not including high, after rounding too", function()
    for _, dtype in ipairs(support.REALS) do
      local max = vn.finfo(dtype).max
      for _, ends in ipairs { { 0, 1 }, { -0.3, -0.1 }, { 100.1, 103 }, { -max, max } } do
        local x = vn.random(4):uniform({ 20000 }, { low = ends[1], high = ends[2], dtype = dtype })
        assert.equal(dtype, x.dtype)
        assert.is_true(x:min():item() >= ends[1] and x:max():item() < ends[2], dtype)
      end
    end
  end)

  it("has the moments of its distributions, within five standard errors", function()
    local count = 200000
    local function check(x, power, mean, variance)
      assert.near(mean, (x:astype "float64" ^ power):mean():item(), 5 * math.sqrt(variance / count))
    end
    local rng = vn.random(5)
    local u, z = rng:uniform { count }, (rng:normal({ count }, { mean = 3, std = 2 }) - 3) / 2
    check(u, 1, 1 / 2, 1 / 12)
    check(u, 2, 1 / 3, 4 / 45)
    for power, moments in ipairs { { 0, 1 }, { 1, 2 }, { 0, 15 }, { 3, 96 } } do
      check(z, power, table.unpack(moments))
    end
    check(z * z:roll(1), 1, 0, 1)
    local w = rng:normal({ count }, { dtype = "complex64" })
    check(w:imag(), 2, 1, 2)
    check(w:real() * w:imag(), 1, 0, 1)
  end)

  it("includes both ends of integers, evenly", function()
    local x = vn.random(6):integers({ 50000 }, { low = -2, high = 2, dtype = "int8" })
    assert.same({ "int8", -2, 2 }, { x.dtype, x:min():item(), x:max():item() })
    for value = -2, 2 do
      assert.near(10000, x:eq(value):sum():item(), 450)
    end
    local top = vn.random(6):integers({ 100 }, { low = -2, high = -1, dtype = "uint64" })
    assert.same({ -2, -1 }, { top:min():item(), top:max():item() })
  end)

  it("shuffles 1 to n, every order alike", function()
    local rng, counts, orders = vn.random(7), {}, 0
    local values = rng:permutation(1000):totable()
    table.sort(values)
    assert.same(vn.arange(1, 1001):totable(), values)
    assert.same({ 0 }, rng:permutation(0).shape)
    for _ = 1, 6000 do
      local order = rng:permutation(3):tobytes()
      counts[order] = (counts[order] or 0) + 1
    end
    for _, count in pairs(counts) do
      orders = orders + 1
      assert.near(1000, count, 145)
    end
    assert.equal(6, orders)
  end)

  it("refuses bad requests without moving on", function()
    local rng = vn.random(8)
    raises("value", "low", rng.uniform, rng, { 1 }, { low = 2, high = 1 })
    raises("value", "std", rng.normal, rng, { 1 }, { std = -1 })
    raises("value", "low", rng.integers, rng, { 1 }, { low = 1, high = 0 })
    raises("value", "300 does not fit int8", rng.integers, rng, { 1 }, { high = 300, dtype = "int8" })
    raises("type", "int32", rng.normal, rng, { 1 }, { dtype = "int32" })
    raises("type", "sigma", rng.normal, rng, { 1 }, { sigma = 1 })
    raises("type", "colon", rng.normal, { 1 })
    raises("type", "seed", vn.random, 1.5)
    model.assert_identical(vn.random(8):normal { 3 }, rng:normal { 3 })
  end)
end)
