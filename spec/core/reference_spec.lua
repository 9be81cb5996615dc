local model = require "model"
local support = require "support"
local vn = require "vernier"

local holds, identical, raises = model.assert_holds, model.assert_identical, support.raises
local z = vn.complex

describe("vn.reference", function()
  local one = vn.ones({}, "float32")
  local function absorb(x) return (x + 2 ^ -30) - x end
  local function is_wide() return absorb(one):item() ~= 0 end

  it("stays wide through a whole function", function()
    holds("float32", 0, absorb(one))
    holds("float32", 2 ^ -30, vn.reference(absorb, one))
    holds("float64", 2 ^ -60, vn.reference(function(x) return (x + 2 ^ -60) - x end, vn.ones {}))
    holds("float16", 60000, vn.reference(function(x) return x * x / x end, vn.tensor(60000, "float16")))
    holds("float64", 1e300, vn.reference(function(x) return x:square():sqrt() end, vn.tensor(1e300)))
  end)

  it("stays wide through views, moves, choices, sums and writes", function()
    holds("float32", 2 ^ -29, vn.reference(function(x)
      local y = vn.zeros({ 2, 2 }, "float32")
      y[1] = x + 2 ^ -30
      y = vn.where(true, y:transpose():roll(1):flip():reshape { 4 }:copy(), 0)
      return vn.accumulate_n(y:split(2)):sum() - 2
    end, one))
  end)

  it("rounds once", function()
    local function sum3(x) return x[1] + x[2] + x[3] end
    holds("float16", 1 + 2 ^ -10, vn.reference(function(x) return x + 2 ^ -11 + x * 2 ^ -20 * 2 ^ -20 end,
      vn.ones({}, "float16")))
    holds("float32", 1 + 2 ^ -23, vn.reference(sum3, vn.tensor({ 1, 2 ^ -24, 2 ^ -60 }, "float32")))
    holds("float32", 1 + 2 ^ -23, vn.reference(sum3, vn.tensor({ 1, 2 ^ -24, 2 ^ -100 }, "float32")))
    holds("float64", 1 + 2 ^ -52, vn.reference(vn.add, vn.ones {}, 2 ^ -53 + 2 ^ -100))
    holds("float64", 1 + 2 ^ -52, vn.reference(vn.sum, vn.tensor { 1, 2 ^ -53, 2 ^ -200 }))
  end)

  it("gives one float64 operation exactly as IEEE 754 does", function()
    local x, y = support.data({ 20000 }, "float64", 1):abs(), support.data({ 20000 }, "float64", 2) * 1e-5
    local xs, ys = x:totable(), y:totable()
    for name, formula in pairs {
      add = function(a, b) return a + b end,
      multiply = function(a, b) return a * b end,
      divide = function(a, b) return a / b end,
      sqrt = math.sqrt,
    } do
      local expected = model.build(x.shape, "float64", function(at) return formula(xs[at[1]], ys[at[1]]) end)
      identical(expected, vn.reference(vn[name], x, name ~= "sqrt" and y or nil), name)
    end
  end)

  it("matches literals", function()
    local x = vn.tensor { { 1, 2 }, { 3, 5 } }
    holds("complex128", { { z(11, 0), z(-3, 0) }, { z(-5, 0), z(1, 0) } }, vn.reference(vn.fft2d, x))
    assert.all_close({ { 0.25, z(0, 0.25), -0.25, z(0, -0.25) } }, vn.reference(vn.ifft2d, { { 0, 1, 0, 0 } }),
      { atol = 1e-18 })
    holds("int64", { { 7, 12 }, { 18, 31 } }, vn.reference(vn.matmul, x, x))
    holds("int64", { { 5, 1 }, { 2, 3 } }, vn.reference(vn.roll, x, 1))
    holds("float64", { 2, 3.5 }, vn.reference(vn.mean, x, 1))
    holds("float64", 2.718281828459045, vn.reference(vn.exp, 1))
    holds("float64", 1, vn.reference(vn.sum, { 1e100, 1, -1e100 }))
    holds("int8", 50, vn.reference(function(t) return (t + t) // -1 - 6 end, vn.tensor(100, "int8")))
    holds("uint64", math.maxinteger, vn.reference(vn.floor_divide, vn.tensor(-1, "uint64"), 2))
  end)

  it("transforms a long side as the definition says", function()
    for _, side in ipairs { 256, 1009 } do
      local impulse = vn.eye(1, side):roll(3)
      assert.all_close(model.build({ 1, side }, "complex128", function(at)
        local angle = -2 * math.pi * (3 * (at[2] - 1) % side) / side
        return z(math.cos(angle), math.sin(angle))
      end), vn.reference(vn.fft2d, impulse), { atol = 2e-15 })
    end
  end)

  it("takes in captured tensors and those that f makes", function()
    assert.is_true(vn.reference(is_wide))
    holds("float32", 2 ^ -30, vn.reference(function() return absorb(vn.ones({}, "float32")) end))
    holds("float32", 2 ^ -30, vn.reference(function(list) return absorb(list[1]) end, { one }))
  end)

  it("acts in the nominal dtype for astype, bitcast and weak scalars", function()
    holds("float32", 0, vn.reference(function(x) return (x + 2 ^ -30):astype "float32" - x end, one))
    holds("int32", 0x3f800000, vn.reference(function(x) return (x + 2 ^ -30):bitcast "int32" end, one))
    holds("float32", 0, vn.reference(function(x) return x - 0.1 end, vn.tensor(0.1, "float32")))
  end)

  it("returns ordinary tensors, alone or in a list", function()
    local results = vn.reference(function(x) return { x + 2 ^ -30, x } end, one)
    holds("float32", 0, results[1] - results[2])
    assert.equal("cpu", results[1].device)
    raises("type", "nothing", vn.reference, function() end)
  end)

  it("gives several results as a list, with their gaps, and bounds at any depth", function()
    local results, bounds = vn.reference(function(x) return x, nil, { inner = { x:exp() }, name = "e" } end, one)
    holds("float32", 1, results[1])
    assert.is_nil(results[2])
    assert.equal("e", results[3].name)
    holds("float64", 2 ^ -21, bounds[3].inner[1])
    local cycle = {}
    cycle[1] = cycle
    raises("value", "holds itself", vn.reference, function() return cycle end)
    local shared = { one }
    for _ = 1, 30 do
      shared = { shared, shared, shared }
    end
    results = vn.estimate(function() return shared end)
    assert.equal(results[1], results[3])
  end)

  it("shares no memory with a tensor that f captures or is given", function()
    local x = vn.tensor { 1.0, 2.0 }
    local results = vn.reference(function(given, list) return { x, x:flip(), given, list[1], { x[1] } } end, x, { x })
    x:assign(0)
    for i, wanted in ipairs { { 1, 2 }, { 2, 1 }, { 1, 2 }, { 1, 2 } } do
      holds("float64", wanted, results[i])
    end
    holds("float64", 1, results[5][1])
  end)

  it("refuses to write a result into a captured tensor, which would lose its bound", function()
    local out = vn.zeros({}, "float32")
    raises("value", "made outside", vn.reference, function(x) return out:assign(x:exp()) end, one)
  end)

  it("keeps values past the range of double, and integers past its digits", function()
    holds("float32", 1000, vn.reference(function(x) return (x * 1000):exp():log() end, one))
    holds("float32", -1000, vn.reference(function(x) return (x * -1000):exp():log() end, one))
    holds("float64", 1e-300, vn.reference(function(x) return (x * x * x):flip():copy():cbrt() end, vn.tensor(1e-300)))
    local large = vn.tensor { math.maxinteger, -math.maxinteger, (1 << 53) + 1, 3 }
    holds("int64", { math.maxinteger - 1, math.mininteger, 1 << 53, 2 }, vn.reference(vn.subtract, large, 1))
    holds("int64", (1 << 53) + 4, vn.reference(vn.sum, large))
    holds("int64", (1 << 62) + (1 << 32) + 1, vn.reference(vn.matmul, { (1 << 31) + 1 }, { (1 << 31) + 1 }))
    holds("int8", { -112 }, vn.reference(vn.matmul, vn.tensor({ { 100, 100 } }, "int8"), vn.tensor({ 2, 2 }, "int8")))
  end)

  it("finds a small float32 sum or product among terms that cancel", function()
    local x = vn.tensor({ 1e30, 1, -1e30 }, "float32")
    holds("float32", 1, vn.reference(vn.sum, x))
    holds("float32", 1, vn.reference(vn.matmul, x, vn.ones_like(x)))
  end)

  it("keeps the small terms of a logarithm of a sum of exponentials", function()
    for _, dtype in ipairs { "float32", "float64" } do
      local function near(wanted, f, ...)
        assert.all_close(vn.tensor(wanted, dtype), (vn.reference(f, vn.tensor(..., dtype))), { ulps = 1 })
      end
      near(1e-30 + math.exp(-100), vn.logsumexp, { 1e-30, -100 })
      near(math.exp(-60), vn.logsumexp, { 0, -60 })
      near(math.log(2), vn.logsumexp, { 0, 0, -1 / 0 })
      near({ -math.exp(-60), -60 }, vn.log_softmax, { 7, -53 })
      near(-1 / 0, vn.logsumexp, { -1 / 0, -1 / 0 })
      near(1 / 0, vn.logsumexp, { 1 / 0, 1 })
      near(math.exp(-60), function(x) return vn.logaddexp(x[1], x[2]) end, { 0, -60 })
    end
    holds("float64", { 0.5, 0.5 }, vn.reference(vn.grad(vn.logsumexp), vn.tensor { 3.0, 3.0 }))
  end)

  it("raises to a power as C does, in every corner", function()
    local corners = { 0.0, 0.5, 1, 2, 3, 2.5, 2 ^ 53, 2 ^ 53 - 1, 2 ^ 63, 2 ^ 64, 1e300, 1 / 0, 0 / 0 }
    local xs, ys, wanted = {}, {}, {}
    for i = 1, (2 * #corners) ^ 2 do
      local function corner(at) return corners[at // 2 + 1] * (at % 2 == 0 and 1.0 or -1.0) end
      xs[i], ys[i] = corner((i - 1) % (2 * #corners)), corner((i - 1) // (2 * #corners))
      wanted[i] = xs[i] ^ ys[i]
    end
    assert.all_close(wanted, (vn.reference(vn.pow, xs, ys)), { ulps = 1, signed_zero = true })
  end)

  it("nests, and carries gradients", function()
    holds("float32", 2 ^ -30, vn.reference(function(x) return absorb(vn.reference(vn.copy, x)) end, one))
    holds("float32", 2 ^ -30, vn.reference(vn.grad(function(x) return x * absorb(x:stop_gradient()) end), one))
  end)

  it("is left after an error", function()
    raises("value", "start at 1", vn.reference, vn.sum, one, 0)
    assert.is_false(is_wide())
    assert.is_false(coroutine.resume(coroutine.create(function() return vn.reference(error, "stop") end)))
    assert.is_false(is_wide())
  end)

  it("never leaks out of a coroutine that yields inside it", function()
    local routine = coroutine.create(function() return vn.reference(coroutine.yield) end)
    coroutine.resume(routine)
    assert.is_false(is_wide())
    coroutine.close(routine)
  end)

  it("holds in a coroutine that f starts", function()
    assert.is_true(vn.reference(function() return coroutine.wrap(is_wide)() end))
  end)
end)
