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
    raises("type", "one value", vn.reference, function(x) return x, x end, one)
    raises("type", "nothing", vn.reference, function() end)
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
