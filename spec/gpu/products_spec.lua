local gpu = require "gpu"
local support = require "support"
local vn = require "vernier"

local data = support.data

---Small whole numbers, whose products and sums are exact in every dtype.
local function whole(shape, dtype, seed)
  local rng = vn.random(seed)
  local x = rng:integers(shape, { low = -2, high = 2 })
  if dtype:find "complex" then x = vn.complex(x, rng:integers(shape, { low = -2, high = 2 })) end
  return x:astype(dtype)
end

local function swapped(x)
  return x:transpose { 1, 3, 2 }:permute_dims { 1, 3, 2 }
end

gpu.describe("on the GPU,", function()
  for _, dtype in ipairs(support.DTYPES) do
    it("matmul of " .. dtype .. " is exact where it can be", function()
      local make = (dtype:find "int" or dtype == "bool") and data or whole
      for _, shapes in ipairs {
        { { 17, 35 }, { 35, 19 } }, { { 2, 1, 3, 4 }, { 3, 4, 5 } }, { { 4 }, { 2, 4, 1 } }, { { 3, 1 }, { 1, 2 } },
      } do
        local inputs = { make(shapes[1], dtype, 1), make(shapes[2], dtype, 2) }
        for _, layout in ipairs(dtype:find "32" and support.LAYOUTS or { "contiguous" }) do
          gpu.assert_as_reference(vn.matmul, inputs, "exact", layout)
        end
      end
    end)
  end

  it("matmul reads transposed batches, and promotes", function()
    local a, b = whole({ 3, 4, 5 }, "float32", 1), whole({ 3, 5, 6 }, "float32", 2)
    gpu.assert_as_reference(function(x, y) return swapped(x):matmul(swapped(y)) end, { a, b }, "exact")
    gpu.assert_as_reference(vn.matmul, { a:astype "int8", b }, "exact")
  end)

  it("matmul keeps every bit of float32", function()
    local a = data({ 128, 128 }, "float32")
    gpu.assert_as_reference(vn.matmul, { a, vn.eye(128, nil, "float32") }, "exact")
  end)

  it("transforms take any axes, any number of them and any scale", function()
    local x = data({ 3, 4, 1, 2, 5, 3 }, "complex128")
    for _, axes in ipairs { { 6 }, { 1 }, { 3 }, { 2, 5 }, { 4, 5, 6 }, { 1, 2, 4, 6 }, { 1, 2, 3, 4, 5, 6 } } do
      for _, f in ipairs { vn.fft.fftn, vn.fft.ifftn } do
        for _, layout in ipairs { "contiguous", "transposed" } do
          gpu.assert_as_reference(function(t) return f(t, nil, axes, { norm = "ortho" }) end, { x },
            { atol = 64 * 2 ^ -52 }, layout)
        end
      end
    end
  end)

  for _, dtype in ipairs { "int16", "float16", "float32", "float64", "complex64", "complex128" } do
    it("fft2d and ifft2d of " .. dtype .. " match the reference, and leave their input alone", function()
      for _, shape in ipairs { { 1, 1 }, { 1, 7 }, { 9, 1 }, { 5, 7 }, { 16, 12 } } do
        local x = data(shape, dtype)
        for _, f in ipairs { vn.fft2d, vn.ifft2d } do
          local expected = vn.reference(f, x)
          local limits = { atol = 16 * vn.finfo(expected.dtype).eps * expected:abs():max():item() }
          for layout, view in support.layouts(x:to "cuda") do
            gpu.assert_matches(expected, f(view), limits, layout)
            gpu.assert_matches(x, view)
          end
        end
      end
    end)
  end
end)
