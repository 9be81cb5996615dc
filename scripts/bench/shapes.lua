-- Ops, dtypes and shapes that the built-in rows lack: vernier bench --file scripts/bench/shapes.lua
local vn = require "vernier"

local nn, linalg, F = vn.nn, vn.linalg, "torch.nn.functional."
local rows = {}

local function is_narrow(x) return x.dtype == "float16" or x.dtype == "bfloat16" end

---Against the same function in double precision. The peers' results are compared with it too.
local function check_of(run)
  return function(result, ...)
    local wide = { ... }
    for i, x in ipairs(wide) do
      wide[i] = x.dtype:find "^complex" and x:astype "complex128" or x.dtype:find "float" and x:astype "float64" or x
    end
    local expected = run(table.unpack(wide))
    if not (result.dtype:find "float" or result.dtype:find "complex") then return vn.array_equal(expected, result) end
    local share = is_narrow(result) and 1e-2 or 1e-4
    local limits = { rtol = share, atol = share * expected:abs():mean():item() }
    return vn.compare(expected:astype(result.dtype), result, limits)
  end
end

---@param name string
---@param operands {[integer]: integer[]|function, dtype?: string} shapes, or functions of a generator
---@param run function
---@param numpy? string
---@param torch? string|true true for the same expression
local function row(name, operands, run, numpy, torch)
  rows[#rows + 1] = {
    name = name, run = run, check = check_of(run), numpy = numpy, torch = torch == true and numpy or torch,
    inputs = function(rng)
      local list = {}
      for i, x in ipairs(operands) do
        list[i] = type(x) == "function" and x(rng) or rng:normal(x, { dtype = operands.dtype or "float32" })
      end
      return table.unpack(list)
    end,
  }
end

local WIDE, IMAGES = { 1500, 2000 }, { 8, 32, 56, 56 }
local function near_one(rng) return 1 + rng:normal(WIDE, { dtype = "float32" }) / 1024 end
local function labels(count, classes)
  return function(rng) return rng:integers({ count }, { low = 1, high = classes }) end
end
local function positive_definite(rng)
  local x = rng:normal { 700, 700 }
  return x:matmul(x:transpose()) / 700 + vn.eye(700)
end

row("add a column", { WIDE, { 1500, 1 } }, vn.add, "x + y", true)
row("divide float64", { WIDE, WIDE, dtype = "float64" }, vn.divide, "x / y", true)
row("multiply complex64", { WIDE, WIDE, dtype = "complex64" }, vn.multiply, "x * y", true)
row("multiply bfloat16", { WIDE, WIDE, dtype = "bfloat16" }, vn.multiply, nil, "x * y")
row("sin", { WIDE }, vn.sin, "np.sin(x)", "x.sin()")
row("log", { near_one }, vn.log, "np.log(x)", "x.log()")
row("exp float64", { WIDE, dtype = "float64" }, vn.exp, "np.exp(x)", "x.exp()")
row("clip", { WIDE }, function(x) return x:clip(-1, 1) end, "x.clip(-1, 1)", true)
row("sum last axis", { WIDE }, function(x) return x:sum(2) end, "x.sum(1)", true)
row("sum short rows", { { 300000, 10 } }, function(x) return x:sum(2) end, "x.sum(1)", true)
row("sum float64", { WIDE, dtype = "float64" }, vn.sum, "x.sum()", true)
row("max", { WIDE }, vn.max, "x.max()", true)
row("argmax last axis", { WIDE }, function(x) return x:argmax(2) - 1 end, "x.argmax(1)", true)
row("var last axis", { WIDE }, function(x) return x:var(2) end, "x.var(1)", "x.var(1, correction=0)")
row("prod", { near_one }, vn.prod, "x.prod()", true)
row("prod first axis", { near_one }, function(x) return x:prod(1) end, "x.prod(0)", true)
row("prod last axis", { near_one }, function(x) return x:prod(2) end, "x.prod(1)", true)
row("cumulative_sum", { WIDE }, function(x) return x:cumulative_sum(2) end, "x.cumsum(1)", true)
row("softmax short rows", { { 30000, 100 } }, vn.softmax, nil, "x.softmax(1)")
row("concat", { WIDE, WIDE }, function(x, y) return vn.concat({ x, y }, 2) end, "np.concat((x, y), 1)",
  "torch.cat((x, y), 1)")
row("to channels first", { { 16, 224, 224, 3 } }, function(x) return x:transpose { 1, 4, 2, 3 } end,
  "x.transpose(0, 3, 1, 2).copy()", "x.permute(0, 3, 1, 2).contiguous()")
row("to channels last", { IMAGES }, function(x) return x:transpose { 1, 3, 4, 2 } end,
  "x.transpose(0, 2, 3, 1).copy()", "x.permute(0, 2, 3, 1).contiguous()")
row("pad", { WIDE }, function(x) return vn.pad(x, 3) end, "np.pad(x, 3)", F .. "pad(x, (3, 3, 3, 3))")
row("sort long", { { 1000000 } }, vn.sort, "np.sort(x)", "x.sort().values")
row("median", { { 500, 2001 } }, function(x) return vn.median(x, 2) end, "np.median(x, 1)", "x.median(1).values")
row("topk of one line", { { 50257 } }, function(x) return (vn.topk(x, 50)) end, nil, "x.topk(50).values")
for _, side in ipairs { 16, 64, 120 } do
  row("fft2d " .. side, { { side, side }, dtype = "complex64" }, vn.fft2d, "np.fft.fft2(x)", "torch.fft.fft2(x)")
end
row("fft of 1000", { { 1000 }, dtype = "complex128" }, vn.fft.fft, "np.fft.fft(x)", "torch.fft.fft(x)")
row("matmul 200", { { 200, 200 }, { 200, 200 } }, vn.matmul, "x @ y", true)
row("matmul float64", { { 700, 500 }, { 500, 900 }, dtype = "float64" }, vn.matmul, "x @ y", true)
row("matmul float16", { { 256, 256 }, { 256, 256 }, dtype = "float16" }, vn.matmul, nil, "x @ y")
row("matrix by vector", { WIDE, { 2000 } }, vn.matmul, "x @ y", true)
row("vector by matrix", { { 1500 }, WIDE }, vn.matmul, "x @ y", true)
row("float16 by vector", { WIDE, { 2000 }, dtype = "float16" }, vn.matmul, nil, "x @ y")
row("vecdot", { WIDE, WIDE }, vn.vecdot, "np.vecdot(x, y)", "torch.linalg.vecdot(x, y)")
row("linear", { { 4, 32, 768 }, { 2304, 768 }, { 2304 } }, nn.linear, "x @ y.T + z", F .. "linear(x, y, z)")
row("inv", { positive_definite }, linalg.inv, "np.linalg.inv(x)", "x.inverse().contiguous()")
row("cholesky", { positive_definite }, linalg.cholesky, "np.linalg.cholesky(x)",
  "torch.linalg.cholesky(x).contiguous()")
row("eigvalsh", { positive_definite }, linalg.eigvalsh, "np.linalg.eigvalsh(x)", "torch.linalg.eigvalsh(x)")
row("solve a stack", { { 5000, 6, 6 }, { 5000, 6, 1 }, dtype = "float64" }, linalg.solve, "np.linalg.solve(x, y)",
  "torch.linalg.solve(x, y).contiguous()")
for _, name in ipairs { "relu", "gelu", "silu" } do
  row(name, { WIDE }, nn[name], nil, F .. name .. "(x)")
end
row("rms_norm", { WIDE, { 2000 } }, function(x, w) return nn.rms_norm(x, w.shape, w) end, nil,
  F .. "rms_norm(x, y.shape, y)")
row("group_norm", { IMAGES, { 32 }, { 32 } }, function(x, w, b) return nn.group_norm(x, 8, w, b) end, nil,
  F .. "group_norm(x, 8, y, z)")
row("embedding", { labels(4000, 1500), { 1500, 768 } }, nn.embedding, "y[x - 1]", F .. "embedding(x - 1, y)")
row("cross_entropy", { WIDE, labels(1500, 2000) }, nn.cross_entropy, nil, F .. "cross_entropy(x, y - 1)")
row("attention, one query", { { 1, 12, 1, 64 }, { 1, 12, 1000, 64 }, { 1, 12, 1000, 64 } },
  nn.scaled_dot_product_attention, nil, F .. "scaled_dot_product_attention(x, y, z)")
row("attention, short", { { 8, 12, 128, 64 }, { 8, 12, 128, 64 }, { 8, 12, 128, 64 } },
  nn.scaled_dot_product_attention, nil, F .. "scaled_dot_product_attention(x, y, z)")
row("conv2d 7x7, stride 2", { { 2, 3, 224, 224 }, { 64, 3, 7, 7 } },
  function(x, w) return nn.conv2d(x, w, { stride = 2, padding = 3 }) end, nil, F .. "conv2d(x, y, None, 2, 3)")
row("conv2d 1x1", { { 4, 256, 28, 28 }, { 128, 256, 1, 1 } }, nn.conv2d, nil, F .. "conv2d(x, y)")
row("conv2d depthwise", { IMAGES, { 32, 1, 3, 3 } },
  function(x, w) return nn.conv2d(x, w, { padding = 1, groups = 32 }) end, nil, F .. "conv2d(x, y, None, 1, 1, 1, 32)")
row("max_pool2d", { IMAGES }, function(x) return nn.max_pool2d(x, 3, 2, 1) end, nil, F .. "max_pool2d(x, 3, 2, 1)")
row("avg_pool2d", { IMAGES }, function(x) return nn.avg_pool2d(x, 2) end, nil, F .. "avg_pool2d(x, 2)")

local GRID = { 1200, 1700 }
local function of(dtype) return { GRID, dtype = dtype } end
local function whole(dtype)
  return function(rng) return rng:integers(GRID, { low = 1, high = 100, dtype = dtype }) end
end
local function mask(rng) return rng:normal(GRID):gt(0) end

row("multiply by a number", { GRID }, function(x) return x * 2.5 end, "x * 2.5", true)
row("square by pow", { GRID }, function(x) return x ^ 2 end, "x ** 2", true)
row("pow", { near_one }, function(x) return x ^ 1.7 end, "x ** 1.7", true)
row("sqrt", { near_one }, vn.sqrt, "np.sqrt(x)", "x.sqrt()")
row("sigmoid", { GRID }, vn.sigmoid, nil, "x.sigmoid()")
row("erf", { GRID }, vn.erf, nil, "x.erf()")
row("round", { GRID }, vn.round, "x.round()", true)
row("remainder", { GRID, GRID }, vn.remainder, "x % y", true)
row("tanh float64", of "float64", vn.tanh, "np.tanh(x)", "x.tanh()")
row("sin float64", of "float64", vn.sin, "np.sin(x)", "x.sin()")
row("abs complex64", of "complex64", vn.abs, "np.abs(x)", "x.abs()")
row("exp complex64", { { 500, 500 }, dtype = "complex64" }, vn.exp, "np.exp(x)", "x.exp()")
row("divide complex64", { GRID, GRID, dtype = "complex64" }, vn.divide, "x / y", true)
row("add int32", { whole "int32", whole "int32" }, vn.add, "x + y", true)
row("floor_divide int32", { whole "int32", whole "int32" }, vn.floor_divide, "x // y", true)
row("add a short row", { { 300000, 3 }, { 3 } }, vn.add, "x + y", true)
row("add to each channel", { IMAGES, { 32, 1, 1 } }, vn.add, "x + y", true)
row("outer sum", { { 1500, 1 }, { 1, 1500 } }, vn.add, "x + y", true)
row("sum int32", { whole "int32" }, vn.sum, "x.sum()", true)
row("sum bool", { mask }, vn.sum, "x.sum()", true)
row("sum float16", of "float16", vn.sum, nil, "x.sum()")
row("sum complex64", of "complex64", vn.sum, "x.sum()", true)
row("sum narrow columns", { { 300000, 4 } }, function(x) return x:sum(1) end, "x.sum(0)", true)
row("mean middle axis", { { 64, 200, 150 } }, function(x) return x:mean(2) end, "x.mean(1)", true)
row("max int32", { whole "int32" }, vn.max, "x.max()", true)
row("max first axis", { GRID }, function(x) return x:max(1) end, "x.max(0)", "x.amax(0)")
row("max short rows", { { 100000, 20 } }, function(x) return x:max(2) end, "x.max(1)", "x.amax(1)")
row("argmax first axis", { GRID }, function(x) return x:argmax(1) - 1 end, "x.argmax(0)", true)
row("std", { GRID }, vn.std, "x.std()", "x.std(correction=0)")
row("vector_norm", { GRID }, linalg.vector_norm, "np.linalg.vector_norm(x)", "torch.linalg.vector_norm(x)")
row("logsumexp", { GRID }, function(x) return x:logsumexp(2) end, nil, "x.logsumexp(1)")
row("softmax first axis", { GRID }, function(x) return x:softmax(1) end, nil, "x.softmax(0)")
row("cumulative_sum first axis", { GRID }, function(x) return x:cumulative_sum(1) end, "x.cumsum(0)", true)
row("cumulative_sum float64", of "float64", function(x) return x:cumulative_sum(2) end, "x.cumsum(1)", true)
row("cumulative_prod", { near_one }, function(x) return x:cumulative_prod(2) end, "x.cumprod(1)", true)
row("masked_select", { GRID, mask }, vn.masked_select, "x[y]", true)
row("transpose 1200", { GRID }, vn.transpose, "x.T.copy()", "x.T.contiguous()")
row("swap heads", { { 8, 256, 12, 64 } }, function(x) return x:transpose { 1, 3, 2, 4 } end,
  "x.transpose(0, 2, 1, 3).copy()", "x.permute(0, 2, 1, 3).contiguous()")
row("tril", { GRID }, vn.tril, "np.tril(x)", "x.tril()")
row("take columns", { GRID, labels(1000, 1700) }, function(x, i) return x:take(i, 2) end, "x.take(y - 1, 1)",
  "x.index_select(1, y - 1)")
row("diff", { GRID }, vn.diff, "np.diff(x)", "x.diff()")
row("argsort", { { 500, 2000 } }, function(x) return x:argsort() - 1 end, "x.argsort(1, kind='stable')",
  "x.argsort(dim=1, stable=True)")
row("vecdot of one line", { { 2000000 }, { 2000000 } }, vn.vecdot, "x @ y", true)
row("matmul complex64", { { 400, 400 }, { 400, 400 }, dtype = "complex64" }, vn.matmul, "x @ y", true)
row("matmul bfloat16", { { 512, 512 }, { 512, 512 }, dtype = "bfloat16" }, vn.matmul, nil, "x @ y")
row("matmul, stack of 4x4", { { 50000, 4, 4 }, { 50000, 4, 4 } }, vn.matmul, "x @ y", true)
row("fft of rows", { { 1000, 1024 }, dtype = "complex64" }, vn.fft.fft, "np.fft.fft(x)", "torch.fft.fft(x)")
row("rfft of rows", { { 1000, 400 } }, vn.fft.rfft, "np.fft.rfft(x)", "torch.fft.rfft(x)")
for _, name in ipairs { "leaky_relu", "softplus", "elu", "hardswish" } do
  row(name, { GRID }, nn[name], nil, F .. name .. "(x)")
end
row("batch_norm", { IMAGES, { 32 } }, function(x, m) return nn.batch_norm(x, m, m * m + 1) end, nil,
  F .. "batch_norm(x, y, y * y + 1)")
row("conv1d", { { 8, 64, 1000 }, { 64, 64, 5 } }, nn.conv1d, nil, F .. "conv1d(x, y)")

return rows
