-- Rules for the factorisations and solvers. rules.lua explains the fields.
local accuracy = require "op_table.accuracy"
local suite = require "suite"
local vn = require "vernier"

local rules = {}

local LONGEST_SIDE = 12

local function side(d)
  return d.g:integer(d.smooth and 1 or 0, d.smooth and 3 or math.min(d.size // 8 + 1, LONGEST_SIDE))
end

local function matrices(d, rows, columns)
  return d:tensor(suite.join(d.g:choice { {}, {}, { 2 }, { 1, 3 } }, { rows, columns }))
end

---The gradients of some factors need a full rank.
local function of_full_rank(x) return x + vn.eye(x.shape[x.ndim - 1], x.shape[x.ndim], "int8", x.device) * 9 end

local function any(d)
  local x = matrices(d, side(d), side(d))
  return d.smooth and of_full_rank(x) or x
end

local function square(d)
  local n = side(d)
  return d.smooth and of_full_rank(matrices(d, n, n)) or matrices(d, n, n)
end

---Its diagonal dominates. Near a singular matrix, rounding decides whether the call is an error.
local function dominant(d)
  local x = square(d)
  local n = x.shape[x.ndim]
  local small = vn.where(x:isfinite() & x:abs():le(1) & x:abs():ge(0), x, vn.zeros_like(x))
  return small + (vn.eye(n, n, "int8", x.device) * (2 * n)):astype(x.dtype)
end

local function system(d)
  local a = dominant(d)
  local n = a.shape[a.ndim]
  return a, d:tensor(d.g:choice { { n }, { n, side(d) }, { 2, 1, 1, n, 1 } }, d:other_dtype())
end

local function rule(draw, dtypes) return { draw = draw, allow = accuracy.within_bound, dtypes = dtypes } end

local INVERTIBLE = { "int16", "uint8", "float16", "bfloat16", "float32", "float64", "complex64", "complex128" }

rules["linalg.solve"] = rule(system, INVERTIBLE)
rules["linalg.inv"] = rule(dominant, INVERTIBLE)
rules["linalg.cholesky"] = rule(function(d) return dominant(d), { upper = d.g:boolean() } end, INVERTIBLE)
rules["linalg.solve_triangular"] = rule(function(d)
  local a, b = system(d)
  return a, b, { upper = d.g:boolean(), unitriangular = d.g:boolean() }
end, INVERTIBLE)

for name, draw in pairs {
  det = square, slogdet = square, eigh = square, eigvalsh = square, svdvals = any, lu_factor = any,
  qr = function(d) return any(d), { mode = not d.smooth and d.g:boolean() and "complete" or nil } end,
  svd = function(d) return any(d), { full_matrices = not d.smooth and d.g:boolean() } end,
} do
  rules["linalg." .. name] = rule(draw)
end

return rules
