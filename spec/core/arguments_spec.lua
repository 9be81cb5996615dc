local model = require "model"
local support = require "support"
local vn = require "vernier"

local holds, raises = model.assert_holds, support.raises

describe("arguments", function()
  local x = vn.tensor { { 1, 2, 3 }, { 4, 5, 6 } }

  it("are skipped by nil, and options follow any prefix of them", function()
    holds("int64", { { 21 } }, x:sum { keepdims = true })
    holds("int64", { { 21 } }, x:sum(nil, { keepdims = true }))
    holds("int64", { { 6 }, { 15 } }, x:sum(2, { keepdims = true }))
    holds("int64", 21, x:sum(nil, nil))
    holds("int64", { 6, 15 }, x:sum(2, {}))
    assert.same({ 3, 2 }, x:transpose { conjugate = true }.shape)
  end)

  it("let {} fill the next list parameter", function()
    holds("int64", x:totable(), x:sum {})
    holds("int64", 5, vn.tensor { 5 }:reshape {})
    holds("int64", 5, vn.tensor(5):transpose {})
  end)

  it("refuse unknown options, mixed tables and surplus", function()
    raises("type", "'keepdim'", vn.sum, x, { keepdim = true })
    raises("type", "keepdims", vn.sum, x, { 1, keepdims = true })
    raises("type", "keepdims", vn.sum, x, { keepdims = 1 })
    raises("type", "too many", vn.sum, x, 1, true)
    raises("type", "too many", vn.add, x, x, x)
    raises("type", "too many", vn.allclose, x, x, "exact", 1)
    raises("type", "too many", x.totable, x, 1)
    raises("type", "Expected numeric", vn.conj, "1")
  end)

  it("take an integral float as a side or an axis, and no other", function()
    assert.same({ 16 }, vn.zeros { 2 ^ 4 }.shape)
    holds("int64", { 6, 15 }, x:sum(2.0))
    holds("int64", { 4, 5, 6 }, x[4 / 2])
    raises("type", "1.5", vn.zeros, { 1.5 })
    raises("type", "1.5", vn.sum, x, 1.5)
    raises("type", "string", vn.sum, x, "1")
  end)

  it("count axes from 1, and say so", function()
    for name, call in pairs {
      sum = vn.sum, mean = vn.mean, min = vn.min, max = vn.max, all = vn.all, any = vn.any, flip = vn.flip,
      squeeze = vn.squeeze, expand_dims = vn.expand_dims,
      roll = function(t, axis) return t:roll(1, axis) end,
      split = function(t, axis) return t:split(1, axis) end,
      slice = function(t, axis) return t:slice(axis, 1, 1) end,
    } do
      assert.matches(name, raises("value", "axes start at 1", call, x, 0), 1, true)
      raises("value", "4 is out of range", call, x, 4)
      raises("value", "-4 is out of range", call, x, -4)
    end
    raises("value", "twice", vn.sum, x, { 2, -1 })
  end)

  it("may be numbers, booleans or tables where a tensor is expected", function()
    holds("int64", 3, vn.add(1, 2))
    holds("bool", false, vn.logical_not(true))
    holds("float64", { { 1 }, { 2.5 } }, vn.transpose { { 1, 2.5 } })
  end)
end)

describe("the op table", function()
  it("makes a function of every op, and a method when it starts with a tensor", function()
    local x = vn.zeros {}
    for _, op in ipairs(vn.ops()) do
      local namespace, short = op.name:match "^(%w+)%.(.*)"
      assert.is_function(short and vn[namespace][short] or vn[op.name], op.name)
      if op.parameters[1].type == "tensor" and (namespace or "fft") == "fft" then
        assert.is_function(x[short or op.name], op.name)
      end
    end
  end)

  it("has an example that runs for every op", function()
    for _, op in ipairs(vn.ops()) do
      assert.is_not_nil(assert(load("return " .. op.example, op.name, "t", { vn = vn, math = math }))(), op.name)
    end
  end)
end)

describe("operators", function()
  local x, y = vn.tensor({ 12, 7 }, "int16"), vn.tensor({ 5, 2 }, "int16")

  for symbol, name in pairs {
    ["+"] = "add", ["-"] = "subtract", ["*"] = "multiply", ["/"] = "divide", ["//"] = "floor_divide",
    ["%"] = "remainder", ["^"] = "pow", ["&"] = "bitwise_and", ["|"] = "bitwise_or", ["~"] = "bitwise_xor",
    ["<<"] = "bitwise_left_shift", [">>"] = "bitwise_right_shift",
  } do
    it(symbol .. " is " .. name .. ", with a scalar or table on either side", function()
      local apply = assert(load("local a, b = ... return a " .. symbol .. " b"))
      assert.same({ apply(12, 3), apply(7, 3) }, apply(x, 3):totable())
      assert.same({ apply(3, 5), apply(3, 2) }, apply(3, y):totable())
      assert.same({ apply(3, 5), apply(4, 2) }, apply({ 3, 4 }, y):totable())
      model.assert_identical(vn[name](x, y), apply(x, y))
      raises("type", "Expected numeric", apply, x, "3")
      raises("type", "Expected numeric", apply, "3", x)
    end)
  end

  it("negate and invert, logically for bool", function()
    holds("int16", { -12, -7 }, -x)
    holds("int16", { -13, -8 }, ~x)
    local p, q = vn.tensor { true, true, false }, vn.tensor { true, false, false }
    holds("bool", { false, false, true }, ~p)
    holds("bool", { true, false, false }, p & q)
    holds("bool", { true, true, false }, p | q)
    holds("bool", { false, true, false }, p ~ q)
    raises("type", "bool", vn.negative, p)
  end)

  it("refuse order comparisons, and name the methods", function()
    for _, code in ipairs { "x < y", "x <= 1", "1 > x", "x >= y" } do
      raises("type", "x:lt(y)", assert(load("return " .. code, "=", "t", { x = x, y = y })))
    end
  end)

  it("make == true only for equal shapes, dtypes and values", function()
    assert.is_true(x == x:copy())
    assert.is_true(vn.tensor(0.0) == vn.tensor(-0.0))
    assert.is_false(x == y)
    assert.is_false(x == x:astype "int32")
    assert.is_false(x == x:reshape { 1, 2 })
    assert.is_false(vn.tensor(0 / 0) == vn.tensor(0 / 0))
    assert.is_false(vn.tensor(3) == 3)
    assert.is_false(x == vn.complex(1, 2))
    assert.is_false(x == io.stdout)
  end)

  it("leave the questions for an if to Lua booleans", function()
    assert.same({ true, false, true, false }, { x:all(), x:gt(7):all(), x:gt(7):any(), vn.any {} })
    assert.is_true(vn.array_equal(x, x:astype "float32"))
    assert.is_false(vn.array_equal(x, { { 12, 7 } }))
    holds("bool", true, x:all(1))
  end)
end)

describe("errors", function()
  local cases = {
    { "add: shape", "local y = x + { 1, 2 }" },
    { "add: shape", "local y = vn.add(x, { 1, 2 })" },
    { "sum: value", "local y = x:sum(0)" },
    { "zeros: memory", "local y = vn.zeros { 1 << 50 }" },
    { "to: device", "local y = x:to 'tpu'" },
    { "assign: value", "x[9] = 1" },
    { "tensor: type", "local y = vn.tensor 'text'" },
    { "uniform: type", "local y = vn.random(1):uniform 'text'" },
    { "finfo: type", "local y = vn.finfo 'float'" },
    { "compare: value", "local y = vn.compare(x, x, 'nonesuch')" },
    { "compare: type", "local y = vn.compare(x, 'text')" },
    { "isclose: shape", "local y = vn.isclose(x, { 1 })" },
    { "grad: shape", "local y = vn.grad(vn.square)(x)" },
    { "compute_gradient: value", "local y = vn.compute_gradient(vn.square, { x }, { delta = 0 })" },
    { "sum: value", "local y = vn.grad(function(t) local z = t:sum(0) end)(x)" },
    { "sum: value", "local y = vn.reference(function(t) local z = t:sum(0) end, x)" },
    { "sum: value", "local y = vn.reference(function(t) return t:sum(0) end, x)" },
    { "sum: value", "return x:sum(0)" },
  }
  for _, case in ipairs(cases) do
    it("point at the caller's line for " .. case[2], function()
      local chunk = assert(load("\n\n" .. case[2], "@mine.lua", "t", { vn = vn, x = vn.tensor { 1.0, 2, 3 } }))
      local _, message = pcall(chunk)
      assert.matches("^mine%.lua:3: " .. case[1] .. " error: %S", message)
    end)
  end

  it("name both shapes when they do not broadcast", function()
    local message = raises("shape", "Dimensions must be equal", vn.add, vn.zeros { 2, 3 }, vn.zeros { 4, 3 })
    assert.matches("[2, 3] and [4, 3]", message, 1, true)
  end)

  it("of a user's function pass through unchanged", function()
    local token = {}
    local function fail() error(token) end
    local x = vn.ones {}
    assert.equal(token, select(2, pcall(vn.grad(fail), x)))
    assert.equal(token, select(2, pcall(vn.reference, fail)))
    assert.equal(token, select(2, pcall(vn.compare, x, x, fail)))
    assert.equal(token, select(2, pcall(vn.grad(vn.custom_vjp(vn.copy, fail)), x)))
  end)
end)
