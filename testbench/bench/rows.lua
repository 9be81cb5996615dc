-- The built-in rows for each device, with their sizes and targets.
local checks = require "vernier.bench.checks"
local row_of = require "vernier.bench.ops"

local rows = {}

---@class vernier.BenchTarget
---@field ratio number the least that the peer's time over vernier's may be
---@field peer? string the one peer that `ratio` is about; otherwise the faster
---@field share? number the least share of the copy's bandwidth

---@class vernier.BenchKind
---@field target? vernier.BenchTarget
---@field streams? boolean its operands are too large for the cache, so its bandwidth is compared with a copy's

---@type table<string, vernier.BenchKind>
local CPU = {
  memory = { streams = true, target = { ratio = 0.9, share = 0.85 } },
  mixed = { streams = true, target = { ratio = 0.9 } },
  compute = { target = { ratio = 0.9 } },
  model = { target = { ratio = 0.8 } },
  tiny = { target = { ratio = 2, peer = "NumPy" } },
  compare = { streams = true, target = { ratio = 20, peer = "NumPy" } },
}

---@type table<string, vernier.BenchKind>
local GPU = {
  memory = { streams = true, target = { ratio = 1, share = 0.85 } },
  mixed = { streams = true },
  library = { target = { ratio = 1 / 1.05 } },
  tiny = { target = { ratio = 2, peer = "PyTorch" } },
  compare = { streams = true, target = { ratio = 5, peer = "PyTorch" } },
}

---Rows are added with their sides at full size.
---@class vernier.BenchList
---@field scale number of the elements
---@field group string
---@field [integer] vernier.BenchRow
local List = {}
List.__index = List

---@param name string
---@param op string
---@param kind vernier.BenchKind
---@param shape integer[] unless it is small, a matrix is scaled along both axes, and anything else along its first
---and then its long ones
---@param dtype? vernier.Dtype
---@return vernier.BenchRow
function List:add(name, op, kind, shape, dtype)
  local sides, count = { table.unpack(shape) }, 1
  for _, side in ipairs(shape) do
    count = count * side
  end
  local left = count < 1 << 15 and 1 or self.scale
  for axis, side in ipairs(shape) do
    if axis == 1 or #shape == 2 or side >= 1000 and left < 0.5 then
      sides[axis] = math.max(1, math.floor(side * (#shape == 2 and left ^ 0.5 or left) + 0.5))
      if #shape ~= 2 then left = left * side / sides[axis] end
    end
  end
  local row = row_of(name, op, sides, dtype)
  row.group, row.streams, row.target = self.group, kind.streams or false, kind.target
  self[#self + 1] = row
  return row
end

---Adds a row at power-of-two sides, and one at awkward sides.
---@param name string
---@param op string
---@param kind vernier.BenchKind
---@param dtype? vernier.Dtype
function List:add_both(name, op, kind, dtype)
  self:add(name, op, kind, { 4096, 4096 }, dtype)
  self:add(name .. ", awkward", op, kind, { 4099, 4091 }, dtype)
end

---@param list vernier.BenchList
local function add_headline(list)
  list.group = "headline"
  list:add_both("add", "add", CPU.memory)
  list:add_both("add a row", "add_row", CPU.memory)
  list:add_both("multiply float16", "multiply", CPU.memory, "float16")
  list:add_both("less", "less", CPU.memory)
  list:add_both("where", "where", CPU.memory)
  list:add_both("exp", "exp", CPU.mixed)
  list:add_both("tanh", "tanh", CPU.mixed)
  list:add_both("sum", "sum", CPU.memory)
  list:add_both("sum first axis", "column_sums", CPU.memory)
  list:add_both("transpose", "transpose", CPU.memory)
  list:add("transpose last two axes", "swap", CPU.memory, { 150000, 31, 3 })
  list:add("transpose to channels first", "channels_first", CPU.memory, { 32, 147, 147, 8 })
  list:add_both("roll", "roll", CPU.memory)
  list:add("fft2d", "fft2d", CPU.compute, { 2048, 2048 }, "complex64")
  list:add("fft2d, small", "fft2d", CPU.compute, { 100, 250 }, "complex64")
  list:add("matmul", "matmul", CPU.compute, { 1024, 1024 })
  list:add("matmul, awkward", "matmul", CPU.compute, { 1021, 1021 })
  list:add("add, tiny", "add", CPU.tiny, { 8 })
  list:add_both("compare", "compare", CPU.compare)
end

---@param list vernier.BenchList
local function add_more(list)
  local square, cached = { 4096, 4096 }, { 256, 256 }
  list.group = "more"
  list:add("copy", "copy", CPU.memory, square)
  list:add("transpose float64", "transpose", CPU.memory, { 4096, 2048 }, "float64")
  list:add("transpose int8", "transpose", CPU.memory, { 8192, 8192 }, "int8")
  list:add("transpose complex128", "transpose", CPU.memory, { 2048, 2048 }, "complex128")
  list:add("add every other column", "add_strided", CPU.mixed, square)
  list:add("add a transposed view", "add_transposed", CPU.mixed, square)
  list:add("cast to float16", "to_float16", CPU.memory, square)
  list:add("cast to float64", "to_float64", CPU.memory, square)
  list:add("cast to int32", "to_int32", CPU.memory, square)
  list:add("cast from int8", "to_float32", CPU.memory, square, "int8")
  list:add("prod", "prod", CPU.memory, square)
  list:add("softmax", "softmax", CPU.mixed, square)
  list:add("sort", "sort", CPU.compute, { 1024, 4096 })
  list:add("compare, default policy", "compare_by_default", { streams = true }, square)
  list:add("fft2d, awkward", "fft2d", CPU.compute, { 2000, 1500 }, "complex64")
  list:add("fft2d, prime", "fft2d", CPU.compute, { 1021, 1031 }, "complex64")
  list:add("rfft2", "rfft2", CPU.compute, { 2048, 2048 })
  list:add("fft, long", "fft", CPU.compute, { 1 << 22 }, "complex64")
  list:add("rfft, long", "rfft", CPU.compute, { 1 << 22 })
  list:add("matmul, small", "matmul", CPU.compute, { 64, 64 })
  list:add("matmul float16", "matmul", CPU.compute, { 512, 512 }, "float16").numpy = nil -- which has no BLAS for it
  list:add("matmul, batch of small", "batched_matmul", CPU.compute, { 4096, 16, 16 })
  list:add("matmul, batch", "batched_matmul", CPU.compute, { 64, 128, 128 })
  for _, op in ipairs { "add", "exp", "sum", "transpose" } do
    list:add(op .. ", in cache", op, CPU.compute, cached)
  end
end

---@param list vernier.BenchList
local function add_models(list)
  list.group = "models"
  list:add("conv2d", "conv2d", CPU.model, { 8, 64, 56, 56 })
  list:add("attention", "attention", CPU.model, { 1, 8, 1024, 64 })
  list:add("attention, causal", "causal_attention", CPU.model, { 1, 8, 1024, 64 })
  list:add("layer_norm", "layer_norm", CPU.model, { 4096, 1024 })
  list:add("einsum", "einsum", CPU.model, { 32, 256, 64 })
  list:add("topk", "topk", CPU.model, { 1024, 4096 })
  list:add("solve", "solve", CPU.model, { 1024, 1024 }, "float64")
  list:add("svd", "svd", CPU.model, { 512, 256 }, "float64")
  list:add("cast to float8", "to_float8", CPU.model, { 4096, 4096 })
  list:add("cast from float8", "from_float8", CPU.model, { 4096, 4096 })
end

local TRANSPOSES = {
  { 1000000, 31, 3 }, { 3, 1000000, 31 }, { 3, 31, 1000000 }, { 10000, 310, 3 }, { 3, 10000, 310 },
  { 3, 310, 10000 }, { 2, 1000, 1000 }, { 1000, 2, 1000 }, { 1000, 1000, 2 },
}

---@param list vernier.BenchList
local function add_gpu(list)
  local square, half = { 8192, 8192 }, { 4096, 4096 }
  local function add(policy, ...)
    local row = list:add(...)
    row.check = checks.on_cpu(row.run --[[@as function]], policy)
  end
  list.group = "headline"
  add("exact", "add", "add", GPU.memory, square)
  add("exact", "add float16", "add", GPU.memory, square, "float16")
  add("exact", "add a row", "add_row", GPU.memory, square)
  add({ ulps = 4 }, "exp", "exp", GPU.memory, square)
  add("exact", "where", "where", GPU.memory, square)
  add("exact", "cast to float16", "to_float16", GPU.memory, square)
  add("exact", "roll", "roll", GPU.memory, square)
  add("exact", "transpose", "transpose", GPU.memory, square)
  add("exact", "sum", "sum", GPU.mixed, square)
  for _, shape in ipairs(TRANSPOSES) do -- the first side grows until the operand is far larger than the L2 cache
    local grown = { math.max(-(-(1 << 26) // (shape[2] * shape[3])), shape[1]), shape[2], shape[3] }
    add("exact", ("transpose n x %d x %d"):format(shape[2], shape[3]), "swap", GPU.memory, grown)
  end
  add({ atol = 0.08 * list.scale ^ 0.5 }, "fft2d", "fft2d", GPU.library, half, "complex64")
  add({ atol = 0.008 * list.scale ^ 0.5 }, "matmul", "matmul", GPU.library, half)
  list:add("compare", "compare", GPU.compare, square).cupy = nil -- CuPy's compares on the host
  add("exact", "add, tiny", "add", GPU.tiny, { 8 })
  list.group = "more"
  add("exact", "copy", "copy", GPU.mixed, square)
end

---@param device string
---@param scale number
---@return vernier.BenchRow[]
function rows.built_in(device, scale)
  local list = setmetatable({ scale = scale, group = "" }, List)
  if device == "cpu" then
    add_headline(list)
    add_more(list)
    add_models(list)
  else
    add_gpu(list)
  end
  return table.move(list, 1, #list, 1, {})
end

return rows
