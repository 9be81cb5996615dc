-- A transform gives the same bits on any number of threads.
local vn = require "vernier"

describe("on the CPU, the number of threads does not change the bits of", function()
  local function check(f, shape, dtype)
    local x = vn.random(1):normal(shape, { dtype = dtype })
    local threads = vn.set_threads(1)
    finally(function() vn.set_threads(threads) end)
    local alone = f(x):tobytes()
    vn.set_threads(3)
    assert.is_true(alone == f(x):tobytes())
    vn.set_threads(threads)
  end

  it("a transform of many lines", function() check(vn.fft2d, { 201, 350 }, "complex64") end)
  it("a long transform", function() check(vn.fft.ifft, { 3 << 15 }, "complex128") end)
  it("a long real transform", function() check(vn.fft.rfft, { 5 << 16 }, "float32") end)
  it("a real transform of many lines", function() check(vn.fft.irfft2, { 301, 176 }, "complex64") end)
  it("a batch of small products", function() check(function(x) return x:matmul(x) end, { 301, 19, 19 }, "float32") end)
end)
