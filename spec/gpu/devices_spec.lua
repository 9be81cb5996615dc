local gpu = require "gpu"
local support = require "support"
local vn = require "vernier"

describe("devices", function()
  it("that do not exist are refused, with what is missing", function()
    local missing = vn.devices()[2] and "the last GPU is cuda:"
      or not vn.is_built_with_cuda() and "without the CUDA toolkit"
      or "NVIDIA driver"
    support.raises("device", missing, vn.zeros, { 1 }, nil, "cuda:99999999999999999999")
    support.raises("device", "unknown device", vn.zeros, { 1 }, nil, "cuda:-1")
    assert.equal("cpu", vn.devices()[1])
  end)

  it("all give the reference backend inside vn.reference", function()
    local function f(x) return x:to "cuda" + vn.ones({ 2 }, "float32", "cuda:7") end
    assert.all_equal({ 2, 3 }, (vn.reference(f, vn.tensor({ 1, 2 }, "float32"))))
    support.raises("device", "unknown device", vn.reference, function() return vn.ones({ 1 }, nil, "tpu") end)
  end)

  it("cost nothing until one is asked about", function()
    local result = support.vernier { "-e", [[
      local _ = vn.ones { 3 } + 1, vn.synchronize(), vn.is_built_with_cuda()
      io.write(io.open "/proc/self/maps":read "a")]] }
    assert.matches("libvernier.so", result.stdout, 1, true)
    assert.not_matches("libvernier-cuda", result.stdout, 1, true)
    assert.not_matches("libcuda", result.stdout, 1, true)
  end)
end)

gpu.describe("a GPU", function()
  it("is cuda and cuda:0, and does not mix with the CPU", function()
    local x = vn.ones({ 2 }, "int8", "cuda:0")
    assert.equal("cuda", x.device)
    assert.is_true(rawequal(x, x:to "cuda"))
    support.raises("device", "two devices", vn.add, x, vn.ones { 2 })
  end)

  it("counts its memory, and stays usable after running out", function()
    collectgarbage()
    local before = vn.memory().device
    local x = vn.ones({ 1000 }, "float32", "cuda")
    assert.equal(before + 4000, vn.memory().device)
    support.raises("memory", "bytes free", vn.zeros, { 1 << 50 }, "uint8", "cuda")
    assert.equal(1000, x:sum():item())
  end)
end)

gpu.describe_on_launcher("the driver", function()
  it("with no GPU, or too old, leaves the CPU alone", function()
    for devices, reason in pairs { [0] = "finds no GPU", [-1] = "is too old for CUDA 13" } do
      gpu.in_new_process(([[
        launcher.devices = %d
        assert(#vn.devices() == 1)
        fails('device error: "cuda" is not available: the NVIDIA driver %s', vn.ones, { 1 }, nil, "cuda")
      ]]):format(devices, reason))
    end
  end)

  it("with two GPUs keeps each one's work on it", function()
    gpu.in_new_process [[
      launcher.devices = 2
      assert(table.concat(vn.devices(), " ") == "cpu cuda cuda:1")
      local x = vn.tensor({ { 1, 2 }, { 3, 4 } }, "float32", "cuda")
      for _, device in ipairs { "cuda:1", "cuda", "cuda:1" } do
        local y = x:to(device)
        assert(y:matmul(y).device == device and y:matmul(y):sum():item() == 54 and y:fft2d():item(1, 1).re == 10)
      end
      fails("two devices, cuda and cuda:1", vn.add, x, x:to "cuda:1")
      vn.synchronize()]]
  end)
end)
