-- Core ops on the GPU, beside PyTorch and CuPy, and against the bandwidth of a plain copy.
--   scripts/vernier run scripts/bench/gpu.lua [SIDE]
local vn = require "vernier"

local folder = arg[0]:match "^(.*/)" or "./"
local harness = dofile(folder .. "harness.lua")

local side = assert(math.tointeger(tonumber(arg[1] or 8192)), "SIDE must be an integer")
local PEERS, TINY_CALLS = { "PyTorch", "CuPy" }, 1000
local TRANSPOSES = {
  { 1000000, 31, 3 }, { 3, 1000000, 31 }, { 3, 31, 1000000 }, { 10000, 310, 3 }, { 3, 10000, 310 },
  { 3, 310, 10000 }, { 2, 1000, 1000 }, { 1000, 2, 1000 }, { 1000, 1000, 2 },
}

---@class bench.GpuRow: bench.Row
---@field bytes? integer what it must read and write, where bandwidth is the limit
---@field share? number the least share of the copy's bandwidth that meets the target
---@field lead? number the least ratio of the peer's time to vernier's that meets it
---@field peer? string the one peer that the target names; otherwise the faster

local rng = vn.random(1)
local own = {} ---@type table<string, number>
local rows = {} ---@type bench.GpuRow[]

---@param shape integer[]
---@param dtype? vernier.Dtype
---@return vernier.Tensor
local function normal(shape, dtype)
  return rng:normal(shape, { dtype = dtype or "float32" })
end

---@param row bench.GpuRow
local function measure(row)
  own[row.name] = harness.time(row)
  row.run, row.check = nil, nil -- they hold the operands
  rows[#rows + 1] = row
  collectgarbage()
end

---Measures `f` of the inputs on the GPU, after checking it against the CPU.
---@param name string
---@param f fun(...: vernier.Tensor): vernier.Tensor
---@param inputs vernier.Tensor[]
---@param target {bytes?: integer, share?: number, lead?: number}
---@param policy? vernier.Policy
local function op(name, f, inputs, target, policy)
  local moved = {}
  for i, x in ipairs(inputs) do
    moved[i] = x:to "cuda"
  end
  measure {
    name = name, bytes = target.bytes, share = target.share, lead = target.lead,
    run = function() return f(table.unpack(moved)) end,
    check = function(result) return vn.allclose(f(table.unpack(inputs)), result:to "cpu", policy or "exact") end,
  }
end

---@param bytes integer
---@return {bytes: integer, share: number, lead: number}
local function streams(bytes)
  return { bytes = bytes, share = 0.85, lead = 1 }
end

local x, y, count = normal { side, side }, normal { side, side }, side * side
op("copy", function(a) return a:copy() end, { x }, { bytes = 8 * count })
op("add", vn.add, { x, y }, streams(12 * count))
op("add, float16", vn.add, { x:astype "float16", y:astype "float16" }, streams(6 * count))
op("add a row", vn.add, { x, y[1] }, streams(8 * count))
op("exp", vn.exp, { x }, streams(8 * count), { ulps = 4 })
op("where", vn.where, { x:gt(0), x, y }, streams(13 * count))
op("astype float16", function(a) return a:astype "float16" end, { x }, streams(6 * count))
op("roll", function(a) return a:roll({ 1001, -77 }, { 1, 2 }) end, { x }, streams(8 * count))
op("transpose", function(a) return a:transpose() end, { x }, streams(8 * count))
op("sum", function(a) return a:sum() end, { x }, { bytes = 4 * count })

-- The first side grows until the operand is as large as the others, and far larger than the L2 cache.
local shapes = {}
for i, shape in ipairs(TRANSPOSES) do
  local slice = shape[2] * shape[3]
  local first = math.max(-(-count // slice), side >= 8192 and shape[1] or 1)
  shapes[i] = ("%dx%dx%d"):format(first, shape[2], shape[3])
  op(("transpose %s (%d)"):format(shapes[i], i), function(a) return a:transpose { 1, 3, 2 } end,
    { normal { first, shape[2], shape[3] } }, streams(8 * first * slice))
end

local half, library = { side // 2, side // 2 }, { lead = 1 / 1.05 }
op("fft2d, complex64", vn.fft2d, { normal(half, "complex64") }, library, { atol = 1e-5 * side })
op("matmul", vn.matmul, { normal(half), normal(half) }, library, { atol = 1e-6 * side })

local expected, near = x:to "cuda", (x + x * y * 1e-7):to "cuda"
local limits = { rtol = 1e-5, atol = 1e-8 }
measure {
  name = "compare", bytes = 8 * count, lead = 5, peer = "PyTorch",
  run = function() return vn.compare(expected, near, limits) end,
  check = function(report) return report.ok and report.max_ulps > 0 and not vn.allclose(expected, -near, limits) end,
}

local tiny = vn.ones({ 8 }, "float32", "cuda")
measure {
  name = TINY_CALLS .. " tiny adds", lead = 2, peer = "PyTorch",
  run = function()
    for _ = 2, TINY_CALLS do
      vn.add(tiny, tiny)
    end
    return tiny + tiny
  end,
  check = function(result) return result:sum():item() == 16 end,
}

local peers = harness.peers(folder .. "gpu_peers.py", side, TINY_CALLS, table.unpack(shapes))

---@param format string
---@param value number|false|nil
---@return string
local function cell(format, value)
  return value and format:format(value) or "-"
end

---@param row bench.GpuRow
local function print_row(row)
  local cells, best = { row.name, cell("%.0f", own[row.name] * 1e6) }, nil
  for _, name in ipairs(PEERS) do
    local time = peers[name] and peers[name][row.name]
    cells[#cells + 1] = cell("%.0f", time and time * 1e6)
    if time and (row.peer or name) == name then best = math.min(best or time, time) end
  end
  local share = row.bytes and row.bytes / own[row.name] / (rows[1].bytes / own.copy)
  local lead = best and best / own[row.name]
  local misses = row.share and share < row.share or row.lead and lead and lead < row.lead
  local verdict = misses and "missed" or not row.lead and "-" or lead and "met" or "no peer"
  print(("| %s | %s | %s | %s |"):format(
    table.concat(cells, " | "), cell("%.0f%%", share and 100 * share), cell("%.2f", lead), verdict))
end

print(("float32, %d x %d; a copy moves %.0f GB/s\n"):format(side, side, rows[1].bytes / own.copy / 1e9))
print(("| µs | vernier | %s | of the copy's bandwidth | peer / vernier | target |"):format(table.concat(PEERS, " | ")))
print("|---" .. ("|--:"):rep(#PEERS + 3) .. "|---|")
for _, row in ipairs(rows) do
  print_row(row)
end
