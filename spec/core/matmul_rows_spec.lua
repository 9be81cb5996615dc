-- Large products are cut into bands of rows, one for each thread.
local model = require "model"
local support = require "support"
local vn = require "vernier"

describe("a product with many rows", function()
  for _, dtype in ipairs { "float32", "complex128" } do
    it("is exact in " .. dtype .. " where a band ends inside a matrix, in either order of a", function()
      local rng = vn.random(3)
      local a = rng:integers({ 2, 401, 211 }, { low = -3, high = 3 })
      local b = rng:integers({ 2, 211, 203 }, { low = -3, high = 3 })
      local expected = vn.matmul(a, b):astype(dtype) -- integers have a loop of their own
      local by_columns = a:astype(dtype):transpose({ 1, 3, 2 }):permute_dims { 1, 3, 2 }
      for _, x in ipairs { a:astype(dtype), by_columns, support.in_layout(a:astype(dtype), "offset") } do
        assert.all_equal(expected, model.with_threads(3, vn.matmul, x, b:astype(dtype)))
      end
    end)
  end
end)
