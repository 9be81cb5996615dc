-- Core ops on the CPU, beside NumPy and PyTorch with the same number of threads.
--   scripts/vernier run scripts/bench/cpu.lua [SIDE]
local vn = require "vernier"

local folder = arg[0]:match "^(.*/)" or "./"
local harness = dofile(folder .. "harness.lua")

local side = assert(math.tointeger(tonumber(arg[1] or 4096)), "SIDE must be an integer")
local threads = vn.set_threads(1)
vn.set_threads(threads)

local rng = vn.random(1)
local x = rng:normal({ side, side }, { dtype = "float32" })
local y = rng:normal({ side, side }, { dtype = "float32" })
local near = x + x * y * 1e-7 -- most elements differ from x, by a few ULP

---@param name string
---@param f fun(x: vernier.Tensor, y: vernier.Tensor): vernier.Tensor
---@return bench.Row
local function op(name, f)
  return {
    name = name,
    run = function() return f(x, y) end,
    check = function(result) return result == vn.reference(f, x, y) end,
  }
end

---@param name string
---@param policy vernier.Policy
---@return bench.Row
local function comparison(name, policy)
  return {
    name = name,
    run = function() return vn.compare(x, near, policy) end,
    check = function(report) return report.ok and report.max_ulps > 0 and not vn.allclose(x, y, policy) end,
  }
end

local rows = {
  op("copy", function(a) return a:copy() end),
  op("add", vn.add),
  op("transpose", function(a) return a:transpose() end),
  op("roll", function(a) return a:roll({ 1001, -77 }, { 1, 2 }) end),
  comparison("compare", { rtol = 1e-5, atol = 1e-8 }),
  comparison("compare, default policy", "default"),
}

local own = {}
for _, row in ipairs(rows) do
  own[row.name] = harness.time(row)
end
print(("float32, %d x %d, %d threads\n"):format(side, side, threads))
harness.print(rows, own, harness.peers(folder .. "cpu_peers.py", side, threads), { "NumPy", "PyTorch" })
