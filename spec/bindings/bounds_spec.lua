-- The bounds of vn.reference: no sound result lies outside them, and they are tight enough to matter.
local support = require "support"
local vn = require "vernier"

local function bound_of(f, ...) return (select(2, vn.reference(f, ...))) end
local function f32(data) return vn.tensor(data, "float32") end

local function judge(reference, implementation, ...)
  local expected, bound = vn.reference(reference, ...)
  return vn.compare(expected, implementation(...), { atol = bound })
end

local function softmax(x)
  local weights = (x - x:max(-1, { keepdims = true })):exp()
  return weights / weights:sum(-1, { keepdims = true })
end

local function layer_norm(x)
  local gaps = x - x:mean(-1, { keepdims = true })
  return gaps / (gaps:square():mean(-1, { keepdims = true }) + 1e-5):sqrt()
end

---Adds the columns one at a time, rounding each step to the dtype.
local function plain_sum(x)
  local total = vn.zeros({ #x }, x.dtype)
  for _, column in ipairs(x:transpose()) do
    total = total + column
  end
  return total
end

describe("a bound", function()
  it("is float64, of the result's shape, and a list for a list", function()
    local expected, bound = vn.reference(function(x) return { x:sum(1), x:lt(0) } end, vn.ones({ 2, 3 }, "float16"))
    assert.equal("float16", expected[1].dtype)
    assert.all_equal(vn.zeros { 3 }, bound[1])
    assert.all_equal(vn.zeros { 2, 3 }, bound[2])
  end)

  it("is zero for one exact op, and after any moves", function()
    local x, y = support.data({ 50 }, "float32"), support.data({ 50 }, "float32", 2)
    for _, f in ipairs {
      vn.add, vn.multiply, vn.divide, vn.remainder, vn.maximum, vn.less,
      function(a) return a:abs():sqrt() end,
      function(a) return a:astype "bfloat16" end,
      function(a, b) return -(a * b):flip():abs():maximum(0.5):roll(3) end,
      function(a, b) return vn.where(a:gt(b), a + b, a / b) end,
      function(a) return a:argmax() end,
    } do
      assert.is_false(vn.any(bound_of(f, x, y)))
    end
  end)

  it("is 2 ULP for an elementary function, and zero at its exact points", function()
    assert.all_equal({ 2 * 2 ^ -22, 2 * 2 ^ -149, 0, 0 }, bound_of(vn.exp, f32 { 1, -103, 200, -1 / 0 }))
    assert.all_equal({ 0, 0 }, bound_of(vn.tanh, f32 { 0, 0 / 0 }))
    assert.all_equal({ 5 * 2 ^ -22 }, (select(2, require("vernier.reference").run({ ulps = 5 }, vn.exp, f32 { 1 }))))
    assert.all_equal({ 2 * 2 ^ -22 }, bound_of(vn.exp, f32 { 1 }))
  end)

  it("of a sum counts only the terms that are not zero, and is zero for small integers", function()
    local x = vn.zeros({ 3, 5000 }, "float32")
    x[1]:slice(1, 1, 3):assign(0.1)
    x[2]:assign(3)
    x[3]:assign(0.1)
    local bound = bound_of(vn.sum, x, 2)
    assert.is_true(bound:item(1) > 0 and bound:item(1) <= 5 * 2 ^ -24 * 0.3)
    assert.equal(0, bound:item(2))
    assert.all_close(5000 * 2 ^ -24 * 500, bound[3], { rtol = 0.01 })
    assert.is_false(vn.any(bound_of(vn.matmul, x[2]:reshape { 50, 100 }, x[2]:reshape { 100, 50 })))
  end)

  it("leaves the sign of zero open out of ties and sums only", function()
    local function open(f, ...) return bound_of(f, ...):signbit():all() end
    assert.is_true(open(vn.maximum, f32 { 0.0 }, f32 { -0.0 }))
    assert.is_true(open(vn.sum, f32 { -0.0, -0.0 }))
    assert.is_false(open(vn.tanh, f32 { -0.0 }))
    assert.is_false(open(vn.multiply, f32 { -0.0 }, f32 { 3 }))
  end)

  it("is infinite where a partial sum may overflow, and for a truth value that may be either", function()
    assert.equal(1 / 0, bound_of(vn.sum, f32 { 3e38, 3e38, -3e38 }):item())
    assert.equal(1 / 0, bound_of(function(x) return x * x / x end, f32 { 1e30 }):item())
    assert.all_equal({ 1 / 0, 0 }, bound_of(function(x) return (x * 10):lt(7) end, f32 { 0.7, 0.8 }))
    assert.equal(0, bound_of(vn.sum, f32 { 1 / 0, 1, 2 }):item())
  end)

  it("gives a naive formula's overflow no excuse", function()
    local function naive(x) return x:exp() / x:exp():sum() end
    local x = f32 { 100, 99 }
    assert.passes(judge(naive, vn.softmax, x))
    assert.is_false(judge(naive, naive, x).ok)
  end)

  it("covers both branches of an uncertain choice", function()
    local function relu(x)
      local y = x * 10 - 7
      return vn.where(y:gt(0), y, 0)
    end
    local bound = bound_of(relu, f32 { 0.7 }):item()
    assert.is_true(bound > 0 and bound < 1e-5)
  end)
end)

describe("bounds separate sound from faulty", function()
  local rng
  before_each(function() rng = vn.random(5) end)

  it("softmax, as an op and from primitives alike", function()
    local x = rng:normal({ 20, 50 }, { std = 20, dtype = "float32" })
    x[3]:slice(1, 2, 9):assign(-1 / 0)
    for _, reference in ipairs { vn.softmax, softmax } do
      local sound = judge(reference, function(v)
        local weights = ((v - v:max(-1, { keepdims = true })) * (1 / math.log(2))):exp2()
        return weights * plain_sum(weights):reciprocal():expand_dims(2)
      end, x)
      assert.passes(sound)
      assert.equal(0, sound.unconstrained)
      assert.is_false(judge(reference, function(v) return softmax(v):astype "float16":astype "float32" end, x).ok)
    end
  end)

  it("layer norm", function()
    local x = rng:normal({ 10, 40 }, { mean = 1000, dtype = "float32" })
    local function with(variance)
      return function(v)
        local mean = (plain_sum(v) * (1 / 40)):expand_dims(2)
        return (v - mean) * (variance(v, mean):expand_dims(2) + 1e-5):rsqrt()
      end
    end
    assert.passes(judge(layer_norm, with(function(v, mean) return plain_sum((v - mean):square()) / 40 end), x))
    local cancelling = with(function(v, mean) return plain_sum(v:square()) / 40 - mean:square():squeeze(2) end)
    assert.is_false(judge(layer_norm, cancelling, x).ok)
  end)

  it("sums of constant and ramp rows", function()
    local x = vn.stack { vn.full({ 3000 }, 0.1, "float32"), vn.linspace(0, 1, 3000, "float32") }
    assert.passes(judge(function(v) return v:sum(2) end, plain_sum, x))
    assert.is_false(judge(vn.sum, function(v) return v:slice(1, 2, -1):sum() end, vn.ones({ 70000 }, "float32")).ok)
  end)
end)
