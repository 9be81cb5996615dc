-- The plugin's own machinery, which only the launcher can count and provoke.
local dir = require "pl.dir"
local gpu = require "gpu"
local support = require "support"
local utils = require "pl.utils"

local run = gpu.in_new_process

gpu.describe_on_launcher("device memory", function()
  it("is reused, and near sizes share blocks", function()
    run [[
      for size = 9300, 9400 do vn.zeros({ size }, "uint8", "cuda"):free() end
      assert(launcher.allocations == 2, launcher.allocations) -- the tensor and its one value]]
  end)

  it("is pooled only up to an eighth of the device, and is given back before a child starts", function()
    run [[
      launcher.capacity, launcher.sample = 80 << 20, -1
      local held = {}
      for i = 1, 16 do held[i] = vn.zeros({ 4 << 20 }, "uint8", "cuda") end
      for i = 1, 16 do held[i]:free() end
      assert(launcher.bytes >= 8 << 20 and launcher.bytes <= 10 << 20, launcher.bytes)
      require("vernier.support.process").run { "true" }
      assert(launcher.bytes == 0, launcher.bytes)]]
  end)

  it("goes straight back with the pool off", function()
    run([[
      local x = vn.zeros({ 1001 }, "uint8", "cuda")
      assert(launcher.bytes == 1001)
      x:free()
      assert(launcher.bytes == 0)]], { VERNIER_CUDA_POOL = "0" })
  end)

  it("that runs out empties the pool, collects garbage, and only then raises", function()
    run [[
      launcher.capacity, launcher.sample = 1 << 20, -1
      collectgarbage "stop"
      vn.zeros({ 700000 }, "uint8", "cuda"):free()
      for size = 1, 5 do vn.zeros({ 500000 + 70000 * size }, "uint8", "cuda") end
      local kept = vn.zeros({ 600000 }, "uint8", "cuda")
      fails("memory error: cannot allocate uint8 of shape [600000]: cuda has", vn.zeros_like, kept)
      local tensors = vn.memory().tensors
      fails("memory error", vn.less, kept:slice(1, 1, 100000), vn.ones({}, "float64", "cuda")) -- for a temporary
      collectgarbage()
      assert(vn.memory().tensors == tensors and vn.memory().device == 600000)
      launcher.sample = 0
      assert(vn.ones({ 10 }, "float32", "cuda"):sum():item() == 10)]]
  end)

  it("is known to the collector", function()
    run [[
      launcher.sample = -1
      for _ = 1, 100 do vn.zeros({ 8 << 20 }, "uint8", "cuda") end
      assert(launcher.bytes < 300 << 20, launcher.bytes)]]
  end)

  it("is where elements stay", function()
    run [[
      local x = vn.ones({ 100, 100 }, "float32", "cuda")
      local y = vn.grad(function(t) return t:matmul(t):roll(1):transpose():fft2d():abs():sum() end)(x)
      assert(launcher.downloaded == 0 and vn.allclose(y, y) and launcher.downloaded < 1000)]]
  end)
end)

gpu.describe_on_launcher("a CUDA error", function()
  it("that passes is reported once", function()
    run [[
      local x = vn.ones({ 4 }, "float32", "cuda")
      launcher.refusals = 1
      fails("negative: device error: cudaLaunchKernel failed: the launcher refused", vn.negative, x)
      assert(vn.negative(x):item(1) == -1)]]
  end)

  for _, name in ipairs { "negative(x)", "matmul(x, x)", "fft2d(x)", "synchronize()", "compare(x, x)" } do
    it("that sticks, seen by " .. name .. ", says that the process must restart", function()
      run(([[
        local x = vn.ones({ 2, 2 }, "complex64", "cuda")
        local function op() return vn.%s end
        op()
        collectgarbage()
        launcher.fault = 700
        fails("device error: an illegal memory access was encountered (cudaErrorIllegalAddress", op)
        launcher.fault = 0
        fails("the process must restart", x.tobytes, x)
        x:free()
        assert(vn.ones { 3 }:sum():item() == 3)]]):format(name))
    end)
  end
end)

gpu.describe_on_launcher("library calls", function()
  it("reuse the most recent FFT plans", function()
    run [[
      local function transform(side) return vn.ones({ 2, side }, "complex64", "cuda"):fft2d():ifft2d() end
      for side = 3, 50 do transform(2) transform(side) end
      assert(launcher.plans == 49 and launcher.live_plans == 32)
      transform(3)
      assert(launcher.plans == 50)
      launcher.capacity = launcher.bytes
      fails("memory error", vn.zeros, { 1 << 30 }, "uint8", "cuda")
      assert(launcher.live_plans == 0)]]
  end)

  it("multiply a batch at once, up to a limit", function()
    run [[
      local x = vn.arange(70000):astype "float64":reshape { 700, 100, 1, 1 }
      assert((x * x):tobytes() == x:to "cuda":matmul(x:to "cuda"):tobytes() and launcher.products == 2)]]
  end)
end)

gpu.describe_on_launcher("the disk cache", function()
  local USE = 'assert(vn.negative(vn.tensor({ 5 }, "int8", "cuda")):item() == -5) io.write(launcher.compiles)'

  local function only_entry(folder)
    local files = dir.getallfiles(folder.path)
    assert.equal(1, #files)
    return files[1]
  end

  ---An entry as version 1 of the format has it.
  local function entry(key, image)
    local digest = 0xcbf29ce484222325
    for i = 1, #image do
      digest = (digest ~ image:byte(i)) * 0x100000001b3
    end
    return ("vernier-kernel 1 %s %016x\n%s"):format(key, digest, image)
  end

  it("serves a later process, and replaces a damaged entry", function()
    local folder <close> = support.folder()
    local env = { VERNIER_CACHE = folder.path .. "/it's a café" }
    assert.same({ "1", "0" }, { run(USE, env), run(USE, env) })
    local file = only_entry(folder)
    local sound, key = utils.readfile(file, true), file:sub(-16)
    assert.equal(entry(key, sound:match "\n(.*)"), sound)
    for _, damaged in ipairs {
      "", sound:sub(1, -2), sound .. "x", (sound:gsub("formula_rule", "formula_rulE")),
      (sound:gsub("kernel 1", "kernel 2")), entry(("0"):rep(16), sound:match "\n(.*)"),
      entry(key, "not an image\0"), entry(key, "launcher image\nof nothing\0"),
    } do
      utils.writefile(file, damaged, true)
      assert.equal("1", run(USE, env))
      assert.equal(sound, utils.readfile(only_entry(folder), true))
    end
  end)

  it("is not needed", function()
    local folder <close> = support.folder { file = "" }
    assert.equal("1", run(USE, { VERNIER_CACHE = folder.path .. "/file" }))
    assert.equal("1", run(USE, { VERNIER_CACHE = "", XDG_CACHE_HOME = "", HOME = "" }))
    assert.equal("1", run(USE, { VERNIER_CACHE = "", XDG_CACHE_HOME = "", HOME = folder.path }))
    assert.equal(1, #dir.getfiles(folder.path .. "/.cache/vernier/kernels"))
  end)

  it("is safe for processes that fill it at once", function()
    local folder <close> = support.folder()
    local code = 'local x = vn.tensor({ 5 }, "int8", "cuda") io.write((x:abs() + x * -x):item())'
    local pipes = {}
    for i = 1, 6 do
      pipes[i] = io.popen(utils.quote_arg { "env", "VERNIER_CACHE=" .. folder.path, arg[-1], "-e", code })
    end
    for _, pipe in ipairs(pipes) do
      assert.equal("-20", pipe:read "a")
      assert.is_true(pipe:close())
    end
    assert.equal(4, #dir.getallfiles(folder.path))
    assert.equal("-200", run(code .. " io.write(launcher.compiles)", { VERNIER_CACHE = folder.path }))
  end)
end)
