-- Times a C kernel beside vernier's own op, and beside PyTorch if it is installed.
--   vernier bench --file scripts/examples/softmax_bench.lua
local vn = require "vernier"

local kernel = vn.kernel {
  source = (arg[0]:match "^(.*/)" or "") .. "softmax.c",
  signature = "void softmax(const float x[rows][cols], float y[rows][cols], int64_t rows, int64_t cols)",
}

local function inputs(rng)
  return rng:normal({ 64, 1000 }, { dtype = "float32" })
end

local function check(result, x)
  local expected, bound = vn.reference(vn.softmax, x)
  return vn.compare(expected, result, { atol = bound })
end

return {
  { name = "softmax.c", run = kernel, inputs = inputs, check = check, torch = "x.softmax(1)" },
  { name = "vn.softmax", run = vn.softmax, inputs = inputs, check = check, torch = "x.softmax(1)" },
}
