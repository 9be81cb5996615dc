local gpu = require "gpu"
local support = require "support"
local vn = require "vernier"

local data = support.data

local function indices(shape, side)
  return vn.random(3):integers(shape, { low = 1, high = side })
end

gpu.describe("on the GPU,", function()
  for _, dtype in ipairs(support.DTYPES) do
    it("running sums of " .. dtype .. " have the CPU's bits", function()
      for _, shape in ipairs { { 3, 40, 21 }, { 1, 1, 1 }, { 900, 2, 1 }, { 5, 1, 256 } } do
        local x = data(shape, dtype)
        for layout, view in support.layouts(x:to "cuda") do
          for axis = 1, 3 do
            gpu.assert_matches(x:cumulative_sum(axis), view:cumulative_sum(axis), nil, layout)
          end
        end
      end
    end)

    it("products of " .. dtype .. " have the CPU's bits", function()
      local x = data({ 2, 450, 2 }, dtype)
      for _, name in ipairs { "prod", "cumulative_prod" } do
        for axis = 1, 2 do
          gpu.assert_matches(vn[name](x, axis), vn[name](support.in_layout(x:to "cuda", "flipped"), axis))
        end
      end
    end)
  end

  it("a product does not overflow on the way, and has a gradient at zeros", function()
    local x = vn.tensor { 2.0 ^ 1000, 2.0 ^ 1000, 2.0 ^ -1074, 2.0 ^ -1000, 3 }
    gpu.assert_matches(vn.tensor(3 * 2.0 ^ -74), x:to "cuda":prod())
    local gradient = vn.grad(function(t) return t:prod() + t:cumulative_prod():sum() end)
    gpu.assert_matches(vn.tensor { 1.0, 2 + 6 + 2 * 30, 0, 0 }, (gradient(vn.tensor { 2.0, 0, 3, 5 }:to "cuda")),
      "exact")
  end)

  it("the composed ops stay on the device", function()
    for _, f in ipairs {
      function(t) return t:tile { 2, 1, 3 } end,
      function(t) return t:tril(1) + t:triu(2) end,
      function(t) return t:tensordot(t, { 1, 1 }) end,
      function(t) return vn.fft.fftshift(t):argmax(2) end,
      function(t) return vn.fft.fftfreq(5, 0.1, nil, t.device) end,
    } do
      gpu.assert_as_reference(f, { data({ 4, 5 }, "int16") })
    end
  end)

  for _, dtype in ipairs(gpu.SIZES) do
    it("take and take_along_axis move " .. dtype, function()
      local x = data({ 5, 9, 31 }, dtype)
      for _, layout in ipairs(support.LAYOUTS) do
        for axis, side in ipairs(x.shape) do
          local shape = { 5, 1, 31 }
          shape[axis] = 12
          gpu.assert_as_reference(function(t, i) return t:take(i, axis) end,
            { x, indices({ 2, 4 }, side) }, nil, layout)
          gpu.assert_as_reference(function(t, i) return t:take_along_axis(i, axis) end,
            { x, indices(shape, side) }, nil, layout)
        end
      end
      support.raises("value", "out of range", vn.take, x:to "cuda", { 6 }, 1)
    end)
  end

  it("the gradient of take adds repeated places in the CPU's order", function()
    for _, dtype in ipairs { "float32", "float64", "complex128" } do
      for axis, shape in ipairs { { 20, 800 }, { 3, 20 } } do
        local x, picks, upstream = data({ 3, 800 }, dtype), indices({ 20 }, 3), data(shape, dtype, 2)
        local function gradient(device)
          local _, pullback = vn.vjp(function(t) return t:take(picks:to(device), axis) end, x:to(device))
          return (pullback(upstream:to(device):flip()))
        end
        gpu.assert_matches(gradient "cpu", gradient "cuda")
      end
    end
  end)
end)
