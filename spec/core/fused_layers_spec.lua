-- The CPU's fused kernels for layers, against the reference, at sizes around their tiles, bands and blocks.
local model = require "model"
local support = require "support"
local vn = require "vernier"

local nn, inf = vn.nn, math.huge

---Also on one thread, which must give the same bits.
local function within_bound(f, ...)
  local expected, bound = vn.reference(f, ...)
  local actual = model.with_threads(3, f, ...)
  assert.all_close(expected, actual, { atol = bound })
  model.assert_identical(actual, model.with_threads(1, f, ...))
end

for _, dtype in ipairs { "float32", "float64" } do
  local function data(...) return support.data({ ... }, dtype, select("#", ...) + (...)) end

  describe("in " .. dtype .. ",", function()
    it("conv2d and conv1d follow every stride, dilation, padding and grouping", function()
      for _, options in ipairs {
        { groups = 1 }, { padding = { 2, 1 } }, { stride = { 2, 3 }, padding = 1 },
        { dilation = { 2, 3 }, padding = "same" },
        { groups = 3, stride = 2, dilation = 3, padding = { 5, 0 } },
      } do
        local weight = data(9, 3 // (options.groups or 1), 3, 2)
        within_bound(function(...) return nn.conv2d(..., weight, data(9), options) end, data(2, 3, 13, 21))
      end
      within_bound(function(...) return nn.conv2d(..., data(1, 40, 3, 1)) end, data(1, 40, 50, 45))
      for length = 17, 90, 9 do
        within_bound(function(...) return nn.conv1d(..., data(7, 2, 2)) end, data(2, length))
      end
    end)

    it("attention follows its masks, and a query that sees nothing gives zeros", function()
      for _, sides in ipairs { { 9, 5, 3 }, { 101, 67, 17 }, { 13, 1100, 2 } } do
        local q, k, v = data(2, sides[1], 4), data(1, sides[2], 4), data(2, sides[2], sides[3])
        local seen = data(sides[1], sides[2]):gt(0)
        seen[2] = false
        for _, mask in ipairs { false, seen, vn.where(seen, data(sides[2]), -inf) } do
          for _, is_causal in ipairs { false, true } do
            within_bound(nn.scaled_dot_product_attention, q, k, v, mask or nil, { is_causal = is_causal })
          end
        end
      end
    end)

    it("group_norm gives each channel its own weight and bias", function()
      for _, plane in ipairs { 1, 7, 40 } do
        local x, weight = data(3, 6, plane) + 100, data(6)
        within_bound(nn.group_norm, x, 2, weight, weight:flip())
        within_bound(nn.group_norm, x * 2 ^ 54, 3, nil, weight)
        within_bound(nn.group_norm, x, 1, weight)
      end
    end)

    it("layer_norm and rms_norm hold for any length, and far from 0", function()
      for _, length in ipairs { 2, 31, 32, 100 } do
        local x, weight = data(3, length), data(length)
        within_bound(nn.layer_norm, x + 1000, { length }, weight, weight:flip())
        within_bound(nn.layer_norm, x:flip(), { 3, length })
        within_bound(nn.rms_norm, x, { length }, weight)
      end
      for _, size in ipairs { vn.finfo(dtype).max / 2, vn.finfo(dtype).tiny } do
        local signs = vn.tensor({ -1, 1 }, dtype)
        assert.all_close(signs, nn.layer_norm(signs * size, { 2 }, { eps = 0 }))
      end
    end)
  end)
end

describe("gelu and silu in one pass", function()
  local function gelu_by_tanh(x) return nn.gelu(x, { approximate = "tanh" }) end

  for name, f in pairs { gelu = nn.gelu, ["gelu by tanh"] = gelu_by_tanh, silu = nn.silu } do
    it(name .. " is within its bound at every size, and treats the special values as its composition does", function()
      local sizes = vn.concat { vn.exp2(vn.linspace(-149, 127, 3001)), vn.linspace(0, 110, 9001) }
      for _, dtype in ipairs { "float32", "float16", "bfloat16" } do
        within_bound(f, vn.concat({ sizes, -sizes }):clip(-vn.finfo(dtype).max, vn.finfo(dtype).max):astype(dtype))
        local special = vn.tensor({ 0.0, -0.0, inf, -inf, 0 / 0, 6e4, -6e4 }, dtype)
        model.assert_identical(vn.vjp(f, special), f(special))
      end
    end)
  end

  it("keep their digits in the negative tail", function()
    local x = vn.linspace(-12, 0, 5001):astype "float32"
    local wide = x:astype "float64"
    -- Half of x * x is rounded before exp takes it.
    local exact = nn.gelu(wide)
    assert.all_close(exact, nn.gelu(x):astype "float64", { atol = exact:abs() * (8 + wide * wide / 2) * 2 ^ -24 })
    x = x * 7
    assert.all_close(nn.silu(x:astype "float64"):astype "float32", nn.silu(x), { ulps = 4 })
  end)
end)

describe("a matrix of a half type times a vector", function()
  it("takes every row and column, around the sides of its blocks", function()
    for _, dtype in ipairs { "float16", "bfloat16" } do
      for _, sides in ipairs { { 301, 128 }, { 130, 271 }, { 4003, 9 } } do
        local a = vn.random(1):integers({ sides[1], sides[2] + 3 }, { low = -2, high = 2 }):astype(dtype)
        local x = vn.random(2):integers({ sides[2] }, { low = -2, high = 2 })
        a = a:slice(2, 2, sides[2] + 1)
        model.assert_identical(a:astype("int64"):matmul(x):astype(dtype), a:matmul(x:astype(dtype)))
      end
    end
  end)
end)

describe("an elementwise composition of a large operand", function()
  it("has in blocks the bits that it has whole", function()
    for _, dtype in ipairs { "float16", "float64", "int16" } do
      local x = (vn.random(1):normal { 3, 45001 } * 3):astype(dtype)
      for _, f in ipairs {
        vn.nn.silu, function(t) return vn.nn.gelu(t, { approximate = "tanh" }) end,
        function(t) return vn.nn.leaky_relu(t, 0.25) end,
      } do
        model.assert_identical(vn.stack { f(x[1]), f(x[2]), f(x[3]) }, model.with_threads(3, f, x))
      end
    end
  end)
end)

describe("topk of a few", function()
  it("gives what sorting gives, with ties and NaN, in every ordered dtype", function()
    for _, dtype in ipairs { "bool", "int8", "uint32", "int64", "float16", "float32", "float64", "float8_e5m2" } do
      for _, sides in ipairs { { 9, 1 }, { 100, 12 }, { 2500, 3 }, { 2500, 40 } } do
        local x = (support.data({ sides[1], 3 }, "float64") * 9):round()
        x = vn.where(x:eq(7), 0 / 0, x):astype(dtype)
        for _, largest in ipairs { true, false } do
          local _, few = vn.topk(x, sides[2], 1, { largest = largest })
          local _, all = vn.topk(x, sides[1], 1, { largest = largest })
          assert.same(all:slice(1, 1, sides[2]):totable(), few:totable())
        end
      end
    end
  end)
end)
