local model = require "model"
local support = require "support"
local vn = require "vernier"

local holds, raises = model.assert_holds, support.raises

describe("tile", function()
  it("gives a tensor of its own, even for one repeat", function()
    local x = vn.tensor { 1, 2 }
    local y = x:tile(1)
    y[1] = 9
    holds("int64", { 1, 2 }, x)
    holds("int64", { { 1, 2, 1, 2 }, { 1, 2, 1, 2 } }, x:tile { 2, 2 })
  end)

  it("works at rank 16", function()
    local ones = vn.ones({ 16 }, "int64")
    assert.equal(1 << 16, vn.ones(ones:totable()):tile((2 * ones):totable()):sum():item())
  end)

  it("refuses negative and huge counts", function()
    raises("value", "-1", vn.tile, { 1 }, { 2, -1 })
    raises("memory", "too large", vn.tile, { 1, 2, 3 }, math.maxinteger)
    assert.same({ 0, 3 << 40 }, vn.tile({ 1, 2, 3 }, { 0, 1 << 40 }).shape)
  end)
end)

describe("tril and triu", function()
  it("write zeros over NaN, and keep the dtype", function()
    holds("float64", { { 1, 0 }, { 3, 4 } }, vn.tril { { 1, 0 / 0 }, { 3, 4 } })
    holds("bool", { { false, true }, { false, false } }, vn.ones({ 2, 2 }, "bool"):triu(1))
    raises("shape", "rank 0", vn.tril, 1)
  end)
end)

describe("tensordot", function()
  local a, b = vn.arange(6):reshape { 2, 3 }, vn.arange(6):reshape { 3, 2 }

  it("takes a count, two axes or two lists", function()
    holds("int64", 55, vn.tensordot(a, a))
    holds("int64", { { 10, 13 }, { 28, 40 } }, vn.tensordot(a, b, 1))
    holds("int64", { { 10, 13 }, { 28, 40 } }, vn.tensordot(a, b, { -1, 1 }))
    holds("int64", 50, vn.tensordot(a, b, { { 1, 2 }, { 2, 1 } }))
    assert.same({ 2, 3, 3, 2 }, vn.tensordot(a, b, 0).shape)
  end)

  it("names what is wrong with the axes", function()
    raises("shape", "Dimensions must be equal along axis 1 of [2, 3] and axis 1 of [3, 2]", vn.tensordot, a, b)
    raises("shape", "3 axes of shape [2, 3]", vn.tensordot, a, b, 3)
    raises("value", "-1 axes", vn.tensordot, a, b, -1)
    raises("value", "named twice", vn.tensordot, a, a, { { 1, -2 }, { 1, 2 } })
    raises("value", "start at 1", vn.tensordot, a, a, { 0, 0 })
    raises("value", "shape [3]", vn.tensordot, a, a, { 1, 1, 1 })
    raises("type", "integers", vn.tensordot, a, a, { 1.5, 1 })
  end)
end)

describe("the frequencies of a spectrum", function()
  it("are NumPy's, at odd and even lengths", function()
    holds("float64", { 0, 0.5, -1, -0.5 }, vn.fft.fftfreq(4, 0.5))
    holds("float64", { -0.4, -0.2, 0, 0.2, 0.4 }, vn.fft.fftshift(vn.fft.fftfreq(5)))
    holds("float32", { 0, 0.5, 1 }, vn.fft.rfftfreq(4, 0.5, "float32"))
  end)

  it("need a length, a spacing and a real dtype", function()
    raises("value", "at least 1 point", vn.fft.fftfreq, 0)
    raises("value", "spacing", vn.fft.rfftfreq, 4, 0)
    raises("type", "int32", vn.fft.fftfreq, 4, 1, "int32")
  end)
end)
