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

return rows
