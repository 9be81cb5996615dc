-- Sample calls of the factorisations and solvers. A call gives one result, so several are joined into it.
local vn = require "vernier"

local linalg = vn.linalg

---A wide matrix whose pivots, signs and spectrum are far from any tie.
local function wide(x)
  return vn.sigmoid(x) * 0.5 + vn.tensor({ { 0, 6, 0, 1 }, { 3, 0, 0, 0 }, { 1, 1, 9, 0 } }, "int8")
end

local function square(x) return wide(x):slice(2, 1, 3) end
local function positive(x) return square(x):take({ 2, 1, 3 }, 1) end

return {
  ["linalg.solve"] = function(x) return linalg.solve(square(x), x) end,
  ["linalg.solve_triangular"] = function(x) return linalg.solve_triangular(positive(x), x, { upper = true }) end,
  ["linalg.inv"] = function(x) return linalg.inv(square(x)) end,
  ["linalg.det"] = function(x) return linalg.det(square(x) / 4) end,
  ["linalg.slogdet"] = function(x) return vn.multiply(linalg.slogdet(square(x))) end,
  ["linalg.cholesky"] = function(x) return linalg.cholesky(positive(x)) end,
  ["linalg.lu_factor"] = function(x) return linalg.lu_factor(wide(x)) end,
  ["linalg.qr"] = function(x) return vn.concat({ linalg.qr(wide(x)) }, 2) end,
  ["linalg.eigvalsh"] = function(x) return linalg.eigvalsh(positive(x)) end,
  ["linalg.eigh"] = function(x) return vn.multiply(linalg.eigh(positive(x))) end,
  ["linalg.svdvals"] = function(x) return linalg.svdvals(wide(x)) end,
  ["linalg.svd"] = function(x)
    local u, s, vh = linalg.svd(wide(x), { full_matrices = false })
    -- The error of u is a few eps in each element. Times s, it can exceed the absolute tolerance.
    return vn.concat({ s:expand_dims(2), u, vh }, 2)
  end,
}
