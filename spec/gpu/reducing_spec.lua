local gpu = require "gpu"
local support = require "support"
local vn = require "vernier"

local data = support.data

gpu.describe("on the GPU,", function()
  for _, dtype in ipairs(support.DTYPES) do
    it("reductions of " .. dtype .. " match the reference", function()
      local x = data({ 3, 1030 }, dtype)
      x[2], x[3] = 0, x[3]:ne(0) | true
      local is_ordered, is_floating = not dtype:find "complex", dtype:find "float" or dtype:find "complex"
      for _, name in ipairs { "sum", "mean", "all", "any", is_ordered and "min" or nil, is_ordered and "max" or nil } do
        -- Terms are added in double precision, where this allows for the rounding of each level of the tree.
        local rounds = name == "mean" or name == "sum" and is_floating
        local slack = 12 * 2 ^ -53 * x:astype "complex128":abs():sum():item()
        for _, axes in ipairs { { 1 }, { 2 }, { 1, 2 } } do
          local function f(t) return vn[name](t, axes) end
          gpu.assert_as_reference(f, { x }, rounds and { ulps = 1, atol = slack } or nil)
        end
      end
    end)
  end

  it("sums have the CPU's bits, whatever the layout and the number of terms", function()
    for _, terms in ipairs { 1, 2, 3, 7, 9, 31, 33, 65, 100, 257, 1023, 1024, 1025, 3000, 5121 } do
      local x = data({ 5, terms }, "float64")
      for layout, view in support.layouts(x:to "cuda") do
        gpu.assert_matches(x:sum(2), view:sum(2), nil, layout .. " " .. terms)
      end
    end
    local x = data({ 6, 7, 5, 40 }, "complex128")
    for _, axes in ipairs { { 1, 3 }, { 2, 4 }, { 1, 2, 4 }, { 1, 2, 3, 4 }, {} } do
      for layout, view in support.layouts(x:to "cuda") do
        gpu.assert_matches(x:mean(axes), view:mean(axes), nil, layout)
      end
    end
  end)

  it("so do sums where a block takes one group of outputs after another, with any number of lanes", function()
    for _, terms in ipairs { 5, 12, 20, 40, 100, 200 } do
      local x = data({ 12000 // terms, terms }, "float64")
      gpu.assert_matches(x:sum(2), x:to "cuda":sum(2), nil, terms .. " terms")
    end
  end)

  it("so do sums of many leaves, and of three levels", function()
    for _, terms in ipairs { 37 * 1024 + 5, 300 * 1024, 1027 * 1024 + 1 } do
      local x = data({ terms }, "float64")
      gpu.assert_matches(x:sum(), x:to "cuda":sum())
    end
  end)

  it("so do sums of whole leaves that are loaded in packs", function()
    for _, dtype in ipairs { "int8", "bfloat16", "float32" } do
      local x = data({ 11, 2052 }, dtype)
      gpu.assert_matches(x:sum(2), x:to "cuda":sum(2), nil, dtype)
    end
  end)

  it("so do sums of whole panels, along and across, which cancel enough to show the order", function()
    for _, dtype in ipairs { "bfloat16", "float32", "float64", "complex64" } do
      local half = data({ 2, 17000 }, dtype) * vn.exp2(data({ 17000 }, "float32") * 16):astype(dtype)
      local x = vn.concat({ half, -half }, 2)
      gpu.assert_matches(x:sum(2), x:to "cuda":sum(2), nil, dtype)
      gpu.assert_matches(x:sum(2), x:transpose():to "cuda":sum(1), nil, dtype)
    end
  end)

  it("extremes keep NaN and the sign of zero", function()
    local x = vn.zeros({ 3, 2000 }, "float32")
    x[1][1999], x[2][700] = 0 / 0, -0.0
    gpu.assert_as_reference(function(t) return t:min(2) end, { x })
    gpu.assert_as_reference(function(t) return (-t):max(2) end, { x })
  end)
end)
