-- The ops of the rows in the group "models": layers, linear algebra and float8. ops.lua explains the fields.
local operands = require "vernier.bench.operands"
local vn = require "vernier"

local FUNCTIONAL = "torch.nn.functional."
local TOP = 10

---Judges a part of the result against the reference.
---@param f function
---@param cut fun(...): ... makes the inputs small enough for the reference
---@param part fun(result: vernier.Tensor): vernier.Tensor what they decide of the result
---@return vernier.BenchCheck
local function corner(f, cut, part)
  return function(result, ...)
    local expected, bound = vn.reference(f, cut(...))
    return vn.compare(expected, part(result), { atol = bound })
  end
end

---The last `count` slices along an axis, or all if there are fewer.
local function last(x, axis, count) return x:slice(axis, -math.min(count, x.shape[axis]), -1) end

---@type table<string, vernier.BenchOp>
local ops = {}

local function convolve(x, weight) return vn.nn.conv2d(x, weight, { padding = 1 }) end
ops.conv2d = {
  run = convolve, torch = FUNCTIONAL .. "conv2d(x, y, padding=1)",
  inputs = function(shape)
    return function() return operands.random(shape), operands.random({ shape[2], shape[2], 3, 3 }, nil, 2) end
  end,
  check = corner(convolve, function(x, weight) return last(x, 1, 1), last(weight, 1, 1) end,
    function(y) return last(last(y, 1, 1), 2, 1) end),
}

for key, is_causal in pairs { attention = false, causal_attention = true } do
  local function attend(q, k, v) return vn.nn.scaled_dot_product_attention(q, k, v, { is_causal = is_causal }) end
  local function part(x) return x[-1][-1] end
  ops[key] = {
    run = attend, count = 3,
    torch = FUNCTIONAL .. "scaled_dot_product_attention(x, y, z" .. (is_causal and ", is_causal=True)" or ")"),
    check = corner(attend, function(q, k, v) return part(q), part(k), part(v) end, part),
  }
end

local function normalize(x, weight, bias) return vn.nn.layer_norm(x, weight.shape, weight, bias) end
ops.layer_norm = {
  run = normalize, torch = FUNCTIONAL .. "layer_norm(x, y.shape, y, z)",
  inputs = function(shape)
    return function()
      return operands.random(shape), operands.random({ shape[2] }, nil, 2), operands.random({ shape[2] }, nil, 3)
    end
  end,
  check = corner(normalize, function(x, ...) return last(x, 1, 4), ... end, function(y) return last(y, 1, 4) end),
}

local EQUATION = "bqd,bkd->bqk"
local function contract(x, y) return vn.einsum(EQUATION, x, y) end
ops.einsum = {
  run = contract, count = 2, torch = ("torch.einsum('%s', x, y)"):format(EQUATION),
  numpy = ("np.ascontiguousarray(np.einsum('%s', x, y, optimize=True))"):format(EQUATION),
  check = corner(contract, function(x, y) return last(last(x, 1, 1), 2, 4), last(y, 1, 1) end,
    function(z) return last(last(z, 1, 1), 2, 4) end),
}

ops.topk = {
  run = function(x) return (vn.topk(x, math.min(TOP, x.shape[2]))) end,
  torch = ("x.topk(min(%d, x.shape[1])).values"):format(TOP),
}

---Whether a product is within the rounding of a long sum of the matrix that it should give.
local function reproduces(matrix, product)
  local atol = 1e3 * vn.finfo(matrix.dtype).eps * #matrix ^ 0.5 * matrix:abs():max():item()
  return vn.compare(matrix, product, { rtol = 0, atol = atol })
end

ops.solve = {
  run = vn.linalg.solve, numpy = "np.linalg.solve(x, y)", torch = "torch.linalg.solve(x, y).contiguous()",
  inputs = function(shape, dtype)
    return function()
      local a = operands.random(shape, dtype) + vn.eye(shape[1], shape[1], dtype) * 2 * shape[1] ^ 0.5
      return a, operands.random({ shape[1], 16 }, dtype, 2)
    end
  end,
  check = function(x, a, b) return reproduces(b, a:matmul(x)) end,
}

-- It gives the singular values, which have no arbitrary sign, but all three libraries compute the vectors too.
ops.svd = {
  run = function(x) return (select(2, vn.linalg.svd(x, { full_matrices = false }))) end,
  numpy = "np.linalg.svd(x, full_matrices=False)[1]", torch = "torch.linalg.svd(x, full_matrices=False)[1]",
  check = function(values, x)
    local u, _, vh = vn.linalg.svd(x, { full_matrices = false })
    return reproduces(x, (u * values):matmul(vh))
  end,
}

ops.to_float8 = { run = function(x) return x:astype "float8_e4m3fn" end, torch = "x.to(torch.float8_e4m3fn)" }
ops.from_float8 = {
  run = function(x) return x:astype "float32" end, torch = "x.to(torch.float32)",
  inputs = function(shape) return function() return operands.random(shape):astype "float8_e4m3fn" end end,
}

return ops
