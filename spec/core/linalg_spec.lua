-- The factorisations and solvers: their definitions, their errors, and both sides of their bounds.
local model = require "model"
local support = require "support"
local vn = require "vernier"

local holds, raises, linalg = model.assert_holds, support.raises, vn.linalg
local DTYPES = { "float32", "float64", "complex64", "complex128" }

local function adjoint(x) return x:matrix_transpose():conj() end

local function close(expected, actual)
  assert.all_close(expected:broadcast_to(actual.shape):astype(actual.dtype), actual,
    { rtol = 0, atol = 400 * vn.finfo(actual.dtype).eps })
end

local function orthonormal(q) close(vn.eye(q.shape[q.ndim]), adjoint(q):matmul(q)) end

for backend, run in pairs {
  cpu = function(f, ...) return f(...) end,
  reference = function(f, ...) return table.unpack((vn.reference(function(...) return { f(...) } end, ...))) end,
} do
  describe("on the " .. backend .. " backend,", function()
    it("the factors have their form, and multiply back", function()
      for _, dtype in ipairs(DTYPES) do
        for _, sides in ipairs { { 7, 4 }, { 4, 7 }, { 5, 5 }, { 1, 3 }, { 3, 1 } } do
          local x, k = support.data({ 2, sides[1], sides[2] }, dtype), math.min(table.unpack(sides))
          for _, whole in ipairs { true, false } do
            local q, r = run(linalg.qr, x, { mode = whole and "complete" or "reduced" })
            orthonormal(q)
            close(x, q:matmul(r:triu()))
            local u, s, vh = run(linalg.svd, x, { full_matrices = whole })
            assert.same(whole and sides or { k, k }, { u.shape[3], vh.shape[2] })
            orthonormal(u)
            orthonormal(adjoint(vh))
            close(x, (u:slice(3, 1, k) * s:expand_dims(2)):matmul(vh:slice(2, 1, k)))
            close(s:sort { descending = true }, run(linalg.svdvals, x))
          end
          local positive = x:matmul(adjoint(x)) / 4 + vn.eye(sides[1], sides[1], dtype)
          local w, v = run(linalg.eigh, positive:tril())
          close(positive, (v * w:expand_dims(2)):matmul(adjoint(v)))
          close(w:sort(), run(linalg.eigvalsh, positive))
          local u = run(linalg.cholesky, positive:triu(), { upper = true })
          close(positive, adjoint(u):matmul(u))
          close(x, positive:matmul((run(linalg.solve, positive, x))))
          close(adjoint(x), run(linalg.solve_triangular, u, adjoint(x), { upper = true, left = false }):matmul(u))
          close(w:log():sum(2), (select(2, run(linalg.slogdet, positive))))
        end
      end
    end)

    it("small cases are exact", function()
      local lu, pivots = run(linalg.lu_factor, vn.tensor { { 1, 2 }, { 4, 4 } })
      holds("float64", { { 4, 4 }, { 0.25, 1 } }, lu)
      holds("int32", { 2, 2 }, pivots)
      holds("float64", { -4, 0 }, run(linalg.det, vn.tensor { { { 1, 2 }, { 4, 4 } }, { { 1, 2 }, { 2, 4 } } }))
      local sign, size = run(linalg.slogdet, vn.ones { 2, 2 })
      assert.same({ 0, -math.huge }, { sign:item(), size:item() })
      holds("float64", 1, run(linalg.det, vn.eye(4) * vn.tensor { 2 ^ 900, 2 ^ 900, 2 ^ -900, 2 ^ -900 }))
      holds("float64", { 0, 1 }, run(linalg.solve, vn.tensor { { 1, 1 }, { 0, 2 ^ -80 } }, vn.tensor { 1, 2 ^ -80 }))
    end)

    it("empty matrices have identities for factors", function()
      holds("float64", 1, run(linalg.det, vn.zeros { 0, 0 }))
      holds("float64", { { 1, 0 }, { 0, 1 } }, (run(linalg.qr, vn.zeros { 2, 0 }, { mode = "complete" })))
      holds("float64", { { 1, 0 }, { 0, 1 } }, (run(linalg.svd, vn.zeros { 2, 0 })))
    end)

    it("a matrix that is not finite gives NaN, and leaves the others alone", function()
      local x = vn.tensor { { { 4, 0 }, { math.huge, 1 } }, { { 4, 0 }, { 0, 1 } } }
      for _, name in ipairs { "cholesky", "inv", "det", "eigvalsh", "svdvals", "qr", "svd", "lu_factor" } do
        local result = run(linalg[name], x)
        assert.is_true(vn.all(result[1]:isnan()) and vn.all(result[2]:isfinite()), name)
      end
    end)

    it("a singular or indefinite matrix is an error", function()
      local counting = vn.arange(1, 10):reshape { 3, 3 }
      raises("value", "the matrix is singular", run, linalg.inv, counting)
      raises("value", "matrix 2 of 2 is singular", run, linalg.inv, vn.stack { vn.eye(2), vn.ones { 2, 2 } })
      raises("value", "0 on its diagonal", run, linalg.solve_triangular, vn.eye(2):flip(1), { 1, 2 }, { upper = true })
      raises("value", "not positive definite", run, linalg.cholesky, vn.tensor { { 1, 2 }, { 2, 1 } })
    end)
  end)
end

describe("a call", function()
  it("with the wrong shapes or options names them", function()
    raises("shape", "[2, 3] is not a square matrix", linalg.det, vn.ones { 2, 3 })
    raises("shape", "[3] is not a matrix", linalg.svd, vn.ones { 3 })
    raises("shape", "as many rows", linalg.solve, vn.eye(2), vn.ones { 3 })
    raises("type", "which triangle", linalg.solve_triangular, vn.eye(2), vn.ones { 2 })
    raises("value", '"reduced" or "complete"', linalg.qr, vn.eye(2), { mode = "r" })
  end)
end)

describe("the gradient", function()
  it("of det is the cofactors, for a singular matrix too", function()
    close(vn.tensor { { 4, -2 }, { -2, 1 } }, (vn.grad(linalg.det)(vn.tensor { { 1.0, 2 }, { 2, 4 } })))
  end)

  it("of a full basis is refused only where the loss uses the arbitrary vectors", function()
    local x = support.data({ 3, 2 }, "float64")
    local function first(t) return linalg.svd(t):slice(2, 1, 2):sum() end
    close(vn.grad(function(t) return linalg.svd(t, { full_matrices = false }):sum() end)(x), (vn.grad(first)(x)))
    raises("value", "no gradient", vn.grad(function(t) return linalg.svd(t):sum() end), x)
  end)
end)

describe("the bound", function()
  local function results(name, ...)
    if name == "solve" then return { linalg.solve(..., (...):flip()) } end
    if name == "solve_triangular" then return { linalg[name](..., (...):flip(), { upper = false }) } end
    return { linalg[name]((...)) }
  end

  local function of_computed(name, t) return results(name, (t * 3 + t:abs():flip() / 4) / 3 - t:abs():flip() / 12) end

  local NAMES = "solve solve_triangular inv det slogdet cholesky lu_factor qr eigh svd"

  for name in NAMES:gmatch "%S+" do
    it("of " .. name .. " holds for scaled, ill-conditioned and computed matrices, and is small for others", function()
      for _, dtype in ipairs(DTYPES) do
        local n, eps = 9, vn.finfo(dtype).eps
        local x, scales = support.data({ n, n }, dtype), vn.exp2(vn.arange(n) * 4):astype(dtype)
        local q = linalg.qr(x)
        local function with_spectrum(values) return (q * values:astype(dtype)):matmul(adjoint(q)) end
        local plain, steep = with_spectrum(vn.arange(1, n + 1)), with_spectrum(vn.pow(eps, vn.arange(n) / 16))
        for i, a in ipairs { plain, steep, plain * scales * scales:expand_dims(2), plain * 2 ^ -100 } do
          for _, f in ipairs { results, of_computed } do
            if f == results or i == 1 then
              local expected, bounds = vn.reference(f, name, a)
              for k, actual in ipairs(f(name, a)) do
                local error = (actual:astype "complex128" - expected[k]):abs()
                local label = ("%s, matrix %d, result %d"):format(dtype, i, k)
                assert.is_true(vn.all(error:le(bounds[k]:abs()) | actual:eq(expected[k])), label)
                if i == 1 then assert.is_true(bounds[k]:max():item() < 3e4 * eps * actual:abs():max():item(), label) end
              end
            end
          end
        end
      end
    end)
  end

  it("leaves open what rounding may decide: the vectors of equal values, and a tie of pivots", function()
    local _, bounds = vn.reference(function(x) return { linalg.eigh(x) } end, vn.eye(2))
    assert.is_true(vn.all(bounds[1]:lt(1e-13)) and vn.all(bounds[2]:isinf()))
    local tied = vn.tensor { { 3, 1, 0 }, { 1, 1, 1 }, { 2, 0, 1 } }
    _, bounds = vn.reference(function(x) return { linalg.lu_factor(x) } end, tied)
    assert.same({ false, true }, bounds[2]:slice(1, 1, 2):isinf():totable())
  end)
end)
