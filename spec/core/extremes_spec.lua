-- Results that are in range although a plain way to them is not.
local model = require "model"
local support = require "support"
local vn = require "vernier"

local holds, raises = model.assert_holds, support.raises
local inf, z = math.huge, vn.complex

local function near(expected, actual)
  assert.all_close(vn.tensor(expected, actual.dtype), actual, { rtol = 1e-15, atol = 0 })
end

describe("of huge or tiny doubles,", function()
  it("sum and mean do not overflow on the way, and leave other lines alone", function()
    local x = vn.tensor { { 1.5e308, -1.5e308, 1.5e308, -1e308 }, { 5e-324, 5e-324, 0, 0 }, { -1e308, inf, -1e308, 0 } }
    holds("float64", { 1.5e308 - 1e308, 1e-323, inf }, x:sum(2))
    holds("float64", 1.5e308, vn.mean { 1.5e308, 1.5e308 })
    holds("complex128", z(1.5e308, 5e-324), vn.mean { z(1.5e308, 5e-324), z(1.5e308, 5e-324) })
    holds("float64", inf, vn.sum { 1.5e308, 1.5e308 })
    holds("float64", { 0.5, 0.5 }, (vn.grad(vn.mean)(vn.tensor { 1.5e308, 1.5e308 })))
  end)

  it("var and std neither overflow nor underflow on the way", function()
    near(1.44e308, vn.var { 1.2e154, -1.2e154, 1.2e154, -1.2e154 })
    near({ 1.5e308, 1e-200, 0, 2 },
      vn.std({ { 1.5e308, -1.5e308 }, { 1e-200, 3e-200 }, { 1e308, 1e308 }, { 1, 5 } }, 2))
    near(5e300, vn.std { z(3e300, 4e300), z(-3e300, -4e300) })
    holds("float64", inf, vn.var { 1e200, -1e200 })
    near({ 0.5, -0.5 }, (vn.grad(vn.std)(vn.tensor { 1e300, -1e300 })))
    near({ 1.2e154, -1.2e154 }, (vn.grad(vn.var)(vn.tensor { 1.2e154, -1.2e154 })))
  end)
end)

describe("logsumexp", function()
  it("gives an infinite maximum the gradient, in equal shares", function()
    local slope = vn.grad(function(x) return x:logsumexp(2):sum() end)
    holds("float64", { { 0, 1, 0 }, { 0.5, 0, 0.5 }, { 0.5, 0.5, 0 } },
      (slope(vn.tensor { { 1, inf, 800 }, { inf, -inf, inf }, { 0, 0, -inf } })))
  end)
end)

describe("past 2^53,", function()
  local big, top = 1 << 53, math.maxinteger

  it("linspace steps integers exactly", function()
    holds("int64", { big + 1, big + 2, big + 3 }, vn.linspace(big + 1, big + 3, 3, "int64"))
    holds("int64", { math.mininteger, -1, top }, vn.linspace(math.mininteger, top, 3, "int64"))
    holds("uint64", { 0, top, -1 }, vn.linspace(0, -1, 3, "uint64"))
    assert.equal(1, vn.linspace(0, 2, 99, "int8"):item(50))
    raises("value", "whole ends", vn.linspace, 0.5, big + 3, 3, "int64")
  end)

  it("arange steps integers exactly, however they are written", function()
    holds("int64", { big, big + 1, big + 2, big + 3 }, vn.arange(2 ^ 53, 2 ^ 53 + 4, 1, "int64"))
    holds("int64", { big + 1, big + 2 }, vn.arange(big + 1, big + 3, 1.0, "int64"))
    holds("uint64", { top, top + 1, top + 2 }, vn.arange(top, top + 3, 1, "uint64"))
    holds("uint64", { top + 1, top + 1025 }, vn.arange(2 ^ 63, 2 ^ 63 + 2048, 1024, "uint64"))
    holds("uint64", { 2, 1, 0 }, vn.arange(2, -1, -1, "uint64"))
    raises("value", "-2 does not fit uint64", vn.arange, -2, 2, 1, "uint64")
    raises("value", "-1 does not fit uint64", vn.arange, 1, -2, -1, "uint64")
    raises("value", "whole step", vn.arange, big, big + 8, 1.5, "int64")
  end)
end)

describe("the array API's options", function()
  it("choose a diagonal, an open end, a first total and a dtype", function()
    holds("float64", { { 0, 1, 0 }, { 0, 0, 1 } }, vn.eye(2, 3, { k = 1 }))
    holds("float64", { 0, 0.25, 0.5, 0.75 }, vn.linspace(0, 1, 4, { endpoint = false }))
    holds("int64", { { 0, 1, 3 } }, vn.cumulative_sum({ { 1, 2 } }, 2, { include_initial = true }))
    holds("int8", { 1, 100, -56 }, vn.cumulative_prod({ 100, 2 }, { include_initial = true, dtype = "int8" }))
    holds("float32", 2 ^ 17, vn.full({ 4 }, 2 ^ 15, "float16"):sum { dtype = "float32" })
    holds("int8", 2, vn.prod({ 1.5, 2.5 }, { dtype = "int8" }))
  end)
end)
