-- What the built-in rows time: each op in vernier, and the peers' best idioms for the same contiguous result.
local checks = require "vernier.bench.checks"
local model_ops = require "vernier.bench.model_ops"
local operands = require "vernier.bench.operands"
local vn = require "vernier"

local SHIFTS, LIMITS = { 1001, -77 }, { rtol = 1e-5, atol = 1e-8 }

---@class vernier.BenchOp
---@field run function
---@field numpy? string|string[]
---@field torch? string|string[]
---@field count? integer of random operands with the row's shape; 1 by default
---@field inputs? fun(shape: integer[], dtype: vernier.Dtype?): function otherwise
---@field lines? vernier.BenchLines how to check it
---@field check? vernier.BenchCheck otherwise

---@type table<string, vernier.BenchOp>
local ops = {
  copy = { run = function(x) return x:copy() end, numpy = "x.copy()", torch = "x.clone()" },
  add = { run = vn.add, count = 2, numpy = "x + y", torch = "x + y" },
  multiply = { run = vn.multiply, count = 2, numpy = "x * y", torch = "x * y" },
  less = { run = vn.less, count = 2, numpy = "x < y", torch = "x < y" },
  exp = { run = vn.exp, numpy = "np.exp(x)", torch = "x.exp()" },
  tanh = { run = vn.tanh, numpy = "np.tanh(x)", torch = "x.tanh()" },
  sum = { run = vn.sum, check = checks.sum, numpy = "x.sum()", torch = "x.sum()" },
  fft2d = { run = vn.fft2d, check = checks.fft2d, numpy = "np.fft.fft2(x)", torch = "torch.fft.fft2(x)" },
  rfft2 = { run = vn.fft.rfft2, check = checks.fft2d, numpy = "np.fft.rfft2(x)", torch = "torch.fft.rfft2(x)" },
  fft = { run = vn.fft.fft, check = checks.fft, numpy = "np.fft.fft(x)", torch = "torch.fft.fft(x)" },
  rfft = { run = vn.fft.rfft, check = checks.fft, numpy = "np.fft.rfft(x)", torch = "torch.fft.rfft(x)" },
  matmul = { run = vn.matmul, count = 2, lines = { whole = 2 }, numpy = "x @ y", torch = "x @ y" },
  batched_matmul = { run = vn.matmul, count = 2, numpy = "x @ y", torch = { "x @ y", "torch.bmm(x, y)" } },
  sort = { run = function(x) return vn.sort(x, 2) end, numpy = "np.sort(x, 1)", torch = "x.sort(1).values" },
}

ops.add_row = {
  run = vn.add, lines = { whole = 2 }, numpy = "x + y", torch = "x + y",
  inputs = function(shape)
    return function() return operands.random(shape), operands.random({ shape[2] }, nil, 2) end
  end,
}

ops.where = {
  run = vn.where, numpy = "np.where(x, y, z)", torch = "torch.where(x, y, z)",
  inputs = function(shape)
    return function()
      local x, y = operands.several(2, shape)()
      return x:gt(0), x, y
    end
  end,
}

ops.prod = {
  run = vn.prod, check = checks.prod, numpy = "x.prod()", torch = "x.prod()",
  inputs = function(shape) return function() return 1 + operands.random(shape) * 2 ^ -12 end end,
}

ops.column_sums = {
  run = function(x) return x:sum(1) end, lines = { from = 2 }, numpy = "x.sum(0)", torch = "x.sum(0)",
}

ops.softmax = {
  run = vn.softmax, torch = "x.softmax(1)",
  numpy = "np.divide(e := np.exp(d := x - x.max(1, keepdims=True), out=d), e.sum(1, keepdims=True), out=e)",
}

ops.transpose = {
  run = vn.transpose, lines = { to = 2 },
  numpy = "np.ascontiguousarray(x.T)", torch = { "x.T.contiguous()", "x[None].mT.contiguous()[0]" },
}

ops.swap = {
  run = function(x) return x:transpose { 1, 3, 2 } end,
  numpy = "np.ascontiguousarray(x.transpose(0, 2, 1))", torch = "x.mT.contiguous()",
}

ops.channels_first = {
  run = function(x) return x:transpose { 1, 4, 2, 3 } end,
  numpy = "np.ascontiguousarray(x.transpose(0, 3, 1, 2))", torch = "x.permute(0, 3, 1, 2).contiguous()",
}

ops.roll = {
  run = function(x) return x:roll(SHIFTS, { 1, 2 }) end, check = checks.roll(SHIFTS),
  numpy = ("np.roll(x, (%d, %d), (0, 1))"):format(table.unpack(SHIFTS)),
  torch = ("x.roll((%d, %d), (0, 1))"):format(table.unpack(SHIFTS)),
}

ops.compare = {
  run = function(x, y) return vn.compare(x, y, LIMITS) end, inputs = operands.near, check = checks.comparison(LIMITS),
  numpy = "np.testing.assert_allclose(y, x, rtol=1e-5, atol=1e-8)",
  torch = "torch.testing.assert_close(y, x, rtol=1e-5, atol=1e-8)",
}

ops.compare_by_default = { run = vn.compare, inputs = operands.near, check = checks.comparison "default" }

ops.add_strided = {
  run = function(x, y) return x:slice(2, 1, -1, 2) + y:slice(2, 1, -1, 2) end, count = 2,
  numpy = "x[:, ::2] + y[:, ::2]", torch = "x[:, ::2] + y[:, ::2]",
}

ops.add_transposed = {
  run = function(x, y) return x + y:permute_dims { 2, 1 } end, count = 2,
  numpy = "np.add(x, y.T, order='C')", torch = "x + y.T",
  check = function(result, x, y) return checks.lines(vn.add)(result, x, y:permute_dims { 2, 1 }) end,
}

for _, dtype in ipairs { "float16", "float32", "float64", "int32" } do
  ops["to_" .. dtype] = {
    run = function(x) return x:astype(dtype) end,
    numpy = ("x.astype(np.%s)"):format(dtype), torch = ("x.to(torch.%s)"):format(dtype),
  }
end

---@param name string of the row
---@param key string of the op
---@param shape integer[]
---@param dtype? vernier.Dtype
---@return vernier.BenchRow
return function(name, key, shape, dtype)
  local op = ops[key] or model_ops[key]
  return {
    name = name, run = op.run, numpy = op.numpy, torch = op.torch, cupy = op.numpy,
    inputs = op.inputs and op.inputs(shape, dtype) or operands.several(op.count or 1, shape, dtype),
    check = op.check or checks.lines(op.run, op.lines),
  }
end
