-- Ops that are composed above the backends, so that the reference cannot vouch for them.
local support = require "support"
local vn = require "vernier"

local raises, z = support.raises, vn.complex
local inf, nan = 1 / 0, 0 / 0
local grid = vn.tensor { { 1, 2, 3 }, { 4, 6, 8 } }

describe("concat and stack", function()
  it("join along any axis, and promote", function()
    assert.all_equal({ { 1, 2, 3, 9 }, { 4, 6, 8, 9 } }, vn.concat({ grid, { { 9 }, { 9 } } }, -1))
    assert.all_equal(vn.tensor { 1, 2, 0.5 }, vn.concat { vn.tensor({ 1, 2 }, "int32"), vn.zeros { 0 }, { 0.5 } })
    assert.all_equal({ { 1, 4 }, { 2, 6 }, { 3, 8 } }, vn.stack({ grid[1], grid[2] }, 2))
    assert.all_equal({ 1, 8 }, vn.stack { grid[1][1], grid[2][3] })
  end)

  it("refuse what does not fit", function()
    raises("value", "empty", vn.concat, {})
    raises("shape", "tensor 2 has shape [2, 3]", vn.concat, { grid[1], grid })
    raises("shape", "Dimensions must be equal", vn.stack, { grid, grid:transpose() })
    raises("value", "axis 3 is out of range", vn.concat, { grid, grid }, 3)
  end)
end)

describe("take", function()
  it("counts from 1, and from the back", function()
    assert.all_equal({ { 8, 1 } }, grid:take { { -1, 1 } })
    assert.all_equal({ { 3, 3, 1 }, { 8, 8, 4 } }, grid:take(vn.tensor({ 3, 3, 1 }, "uint8"), 2))
    assert.all_equal({ 4, 6, 8 }, grid:take(2, 1))
    assert.shape_equal({ 2, 0 }, grid:take({}, 2))
    assert.all_equal({ { 2 }, { 8 } }, grid:take_along_axis { { 2 }, { 3 } })
    assert.all_equal({ { 4, 2, 8 } }, grid:take_along_axis({ { 2, 1, -1 } }, 1))
    assert.all_equal({ 0.5 }, vn.tensor({ 0.5 }, "float16"):take { 1 })
  end)

  it("refuses an index that is out of range", function()
    raises("value", "start at 1", vn.take, grid, { -1, 0, 1 })
    raises("value", "index 7 is out of range", vn.take, grid, { 7 })
    raises("value", "index -3 is out of range", vn.take, grid, { -3 }, 1)
    raises("value", "out of range", vn.take, grid, vn.tensor({ -1 }, "uint64"))
    raises("value", "out of range", vn.take, vn.zeros { 0 }, { 1 })
    raises("type", "indices are integers", vn.take, grid, { 1.5 })
  end)

  it("adds up the gradients of a repeated index", function()
    assert.all_equal({ 2, 0, 1 }, vn.grad(function(x) return x:take { 1, 3, 1 }:sum() end)(vn.ones({ 3 }, "float16")))
  end)
end)

describe("statistics", function()
  it("var and std", function()
    assert.all_close({ 2 / 3, 8 / 3 }, grid:var(2))
    assert.all_close({ { 1 }, { 2 } }, grid:std(2, { correction = 1, keepdims = true }))
    assert.all_equal(vn.tensor(2, "float32"), vn.tensor({ z(1, 1), z(-1, -1) }, "complex64"):var())
    assert.all_equal(0.25, vn.tensor({ 1e7, 1e7 + 1 }, "float32"):var())
    assert.all_equal(nan, vn.zeros { 0 }:var())
  end)

  it("argmax and argmin give the first extreme, or NaN", function()
    assert.all_equal({ 2, 1, 3 }, vn.argmax({ { 1, 5, 5 }, { -inf, -inf, -inf }, { 1, inf, nan } }, 2))
    assert.all_equal({ { 1, 1, 1 } }, grid:argmin(1, { keepdims = true }))
    assert.all_equal(6, grid:argmax())
    assert.all_equal(3, grid[1][grid[1]:argmax()])
    raises("value", "empty", vn.argmax, vn.zeros { 2, 0 }, 2)
  end)

  it("softmax, log_softmax and logsumexp do not overflow", function()
    local x = vn.tensor { { 1000, 1000 + math.log(3), -inf } }
    assert.all_close({ { 0.25, 0.75, 0 } }, x:softmax(), { rtol = 1e-12 })
    assert.all_close({ { math.log(0.25), math.log(0.75), -inf } }, x:log_softmax(), { rtol = 1e-12 })
    assert.all_close({ 1000 + math.log(4) }, x:logsumexp(2))
    assert.all_equal({ { 1, 1, nan } }, x:softmax(1))
    assert.all_equal({ -inf, inf }, vn.logsumexp({ { -inf, -inf }, { inf, 1 } }, 2))
    assert.all_equal(-inf, vn.zeros { 0 }:logsumexp())
    assert.shape_equal({ 2, 0 }, vn.zeros { 2, 0 }:softmax())
  end)

  it("cumulative_sum keeps its accuracy", function()
    assert.all_equal({ { 1, 2, 3 }, { 5, 8, 11 } }, grid:cumulative_sum(1))
    assert.all_equal({ 1e16, 1e16, 1e16 + 2, 2 }, vn.cumulative_sum { 1e16, 1, 1, -1e16 })
    assert.all_equal(vn.arange(1, 1001) * z(1, 2), vn.full({ 1000 }, z(1, 2)):cumulative_sum())
    assert.all_equal({ 127, 254 }, vn.tensor({ 127, 127 }, "int8"):cumulative_sum())
    raises("value", "several axes", vn.cumulative_sum, grid)
  end)

  it("clip and vecdot", function()
    assert.all_equal({ 2, 5, 6, nan }, vn.clip({ 1, 5, 9, nan }, 2, 6))
    assert.all_equal({ 1, 4 }, vn.clip({ 1, 5 }, nil, 4))
    assert.all_equal(z(11, -2), vn.vecdot({ z(1, 2) }, { z(3, 4) }))
    assert.all_equal({ 41, 62, 83 }, vn.vecdot(grid, { 1, 10 }, 1))
    raises("shape", "Dimensions must be equal", vn.vecdot, grid, { 1 })
  end)
end)

describe("vn.fft", function()
  it("cuts, pads and scales", function()
    assert.all_equal({ z(3, 0), z(1, -2), z(-1, 0), z(1, 2) }, vn.fft.fft({ 1, 2 }, 4))
    assert.all_equal({ z(1.5, 0), z(-0.5, 0) }, vn.fft.fft({ 1, 2, 7 }, 2, { norm = "forward" }))
    assert.all_equal({ 2, 0, 0 }, vn.fft.rfft({ 1, 1, 1, 1 }, { norm = "ortho" }))
    assert.all_equal({ 3, 4, 1, 0 }, vn.fft.irfft({ z(8, 3), z(2, -4) }, 4))
  end)

  it("has real transforms that invert each other at odd and even sides", function()
    for _, shape in ipairs { { 3, 5, 7 }, { 4, 1, 6 }, { 2, 6, 1 } } do
      local x = support.data(shape, "float64")
      assert.all_close(x, vn.fft.irfftn(vn.fft.rfftn(x), shape), { atol = 1e-14 })
      assert.all_close(x:fftn():slice(3, 1, shape[3] // 2 + 1), x:rfftn(), { atol = 1e-13 })
    end
  end)

  it("refuses bad arguments", function()
    raises("value", "at least 1 point", vn.fft.fft, { 1 }, 0)
    raises("value", "norm is", vn.fft.fft, { 1 }, { norm = "none" })
    raises("type", "must be real", vn.fft.rfft, { z(1, 1) })
    raises("value", "2 lengths do not go with 1 axes", vn.fft.fftn, grid, { 2, 2 }, { 1 })
    raises("shape", "cannot transform 2 axes", vn.fft.fft2, { 1 })
    raises("shape", "too short", vn.fft.irfft, { 1 })
  end)
end)
