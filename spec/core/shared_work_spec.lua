-- Products are cut into tiles, and large factorisations into panels, for the threads.
local model = require "model"
local support = require "support"
local vn = require "vernier"

local linalg = vn.linalg

local function by_columns(x) return x:matrix_transpose():copy():matrix_transpose() end

describe("a product on several threads", function()
  -- Tiles of BLAS down, across and both ways; vectors on either side; the small loops; a stack times one matrix.
  local SHAPES = {
    { { 2, 201, 270 }, { 2, 270, 53 } }, { { 37, 270 }, { 270, 301 } }, { { 130, 260 }, { 260, 131 } },
    { { 301, 1100 }, { 1100, 1 } }, { { 2, 1, 99 }, { 99, 2101 } }, { { 1, 300 }, { 300, 1 } },
    { { 131, 100 }, { 100, 83 } }, { { 50, 7, 30 }, { 50, 30, 17 } }, { { 900, 3, 3 }, { 900, 3, 3 } },
    { { 9, 11, 300 }, { 300, 70 } }, { { 3, 1, 5, 20 }, { 4, 20, 18 } },
  }
  for _, dtype in ipairs { "float16", "float32", "float64", "complex64" } do
    it("is exact in " .. dtype .. ", in any layout", function()
      local rng = vn.random(3)
      for _, shapes in ipairs(SHAPES) do
        local a, b = rng:integers(shapes[1], { low = -3, high = 3 }), rng:integers(shapes[2], { low = -3, high = 3 })
        local expected = vn.matmul(a, b):astype(dtype) -- integers have a loop of their own
        a, b = a:astype(dtype), b:astype(dtype)
        for i, x in ipairs { a, by_columns(a), support.in_layout(a, "offset") } do
          for _, y in ipairs { b, by_columns(b) } do
            assert.all_equal(expected, model.with_threads(i + 1, vn.matmul, x, y))
          end
        end
      end
    end)
  end

  it("keeps the NaN of an infinity times 0 in a vector", function()
    local matrix, zeros = vn.full({ 40, 300 }, math.huge, "float32"), vn.zeros({ 300 }, "float32")
    assert.is_true(vn.matmul(matrix, zeros):isnan():all())
    assert.is_true(vn.matmul(zeros, matrix:transpose()):isnan():all())
  end)
end)

describe("a matrix of several panels", function()
  local SIDE = 301

  local function on_any_threads(f, ...)
    local results = model.with_threads(3, function(...) return { f(...) } end, ...)
    model.assert_identical(model.with_threads(1, f, ...), results[1])
    return table.unpack(results)
  end

  local function close(expected, actual)
    local atol = 30 * SIDE * vn.finfo(actual.dtype).eps * expected:abs():max():item()
    assert.all_close(expected, actual, { rtol = 0, atol = atol })
  end

  for _, dtype in ipairs { "float32", "complex128" } do
    it("has LU factors that multiply back in " .. dtype, function()
      for _, shape in ipairs { { SIDE, SIDE }, { 288, 400 }, { 270, 400 }, { 400, 270 } } do
        local x, k = vn.random(1):normal(shape, { dtype = dtype }), math.min(table.unpack(shape))
        local lu, pivots = on_any_threads(linalg.lu_factor, x)
        local order = vn.arange(1, shape[1] + 1):totable()
        for i, pivot in ipairs(pivots:totable()) do
          order[i], order[pivot] = order[pivot], order[i]
        end
        local lower = lu:slice(2, 1, k):tril(-1) + vn.eye(shape[1], k, dtype)
        close(x:take(order, 1), lower:matmul(lu:slice(1, 1, k):triu()))
      end
    end)

    it("is solved and has a Cholesky factor in " .. dtype, function()
      local x = vn.random(2):normal({ SIDE, SIDE }, { dtype = dtype })
      local positive = x:matmul(x:matrix_transpose():conj()) / SIDE + vn.eye(SIDE, SIDE, dtype)
      local lower = on_any_threads(linalg.cholesky, positive)
      close(positive, lower:matmul(lower:matrix_transpose():conj()))
      close(x, positive:flip(1):matmul(on_any_threads(linalg.solve, positive:flip(1), x)))
      close(x, lower:matmul(on_any_threads(linalg.solve_triangular, lower, x, { upper = false })))
    end)
  end

  it("is refused for a fault in a late panel", function()
    local x = vn.eye(SIDE)
    x:put(0, 200, 200)
    support.raises("value", "singular", linalg.inv, x)
    support.raises("value", "positive definite", linalg.cholesky, x)
  end)
end)

describe("a stack that threads share", function()
  it("names its first bad matrix", function()
    local stack = vn.eye(8):broadcast_to { 400, 8, 8 }:copy()
    for _, index in ipairs { 17, 150, 390 } do
      stack:put(0, index)
    end
    support.raises("value", "matrix 17 of 400", model.with_threads, 3, linalg.cholesky, stack)
  end)
end)
