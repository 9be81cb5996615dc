local gpu = require "gpu"
local support = require "support"
local vn = require "vernier"

local function assert_as_cpu(x, axis, descending)
  local options, moved = { descending = descending }, x:to "cuda"
  assert.is_true(x:sort(axis, options):tobytes() == moved:sort(axis, options):tobytes())
  gpu.assert_matches(x:argsort(axis, options), moved:argsort(axis, options))
end

gpu.describe("on the GPU, sort and argsort", function()
  for _, dtype in ipairs(support.join({ "bool" }, support.INTEGERS, support.REALS)) do
    it("order " .. dtype .. " as the CPU does", function()
      local x = support.data({ 2, 300 }, dtype)
      if dtype:find "float" then
        x[2]:slice(1, 1, -1, 40):assign { 0 / 0, 0.0, math.huge, -0.0, -(0 / 0), -math.huge, 0.0, -0.0 }
      end
      assert_as_cpu(x, 2, false)
      assert_as_cpu(x, 2, true)
    end)
  end

  it("keep ties in order through every kind of run", function()
    for _, shape in ipairs { { 1, 1 }, { 400, 3 }, { 9, 100 }, { 4, 256 }, { 3, 513 }, { 2, 1024 }, { 3, 2307 } } do
      assert_as_cpu(vn.random(1):integers(shape, { low = -20, high = 20, dtype = "int8" }), 2, shape[1] % 2 == 0)
    end
  end)

  it("take any axis and layout, and have a gradient", function()
    local x = support.data({ 7, 5, 3 }, "float32")
    for _, layout in ipairs(support.LAYOUTS) do
      for axis = 1, 3 do
        gpu.assert_as_reference(function(t) return t:sort(axis) end, { x }, nil, layout)
      end
    end
    local gradient = vn.grad(function(t) return (t:sort(1)[2] * 3):sum() end)
    gpu.assert_matches(gradient(x), (gradient(x:to "cuda")))
  end)
end)
