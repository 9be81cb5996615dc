-- CUDA kernels without a GPU: the real NVRTC compiles them, and a stand-in for the runtime runs them.
local path = require "pl.path"
local support = require "support"
local utils = require "pl.utils"
local vn = require "vernier"

local HERE = path.dirname(path.abspath(debug.getinfo(1, "S").source:sub(2)))
local SIGNATURE = "__global__ void row_sum(const float x[rows][cols], float y[rows], int rows, int cols)"
local ROW_SUM = [[
#include <stdint.h>
__global__ void row_sum(const float *x, float *y, int rows, int cols) {
  __shared__ float part[8];
  const float *row = x + (int64_t)blockIdx.x * cols;
  float s = 0;
  for (int c = threadIdx.x; c < cols; c += blockDim.x) s += row[c];
  part[threadIdx.x] = s;
  __syncthreads();
  for (int half = 4; half > 0; half /= 2) {
    if (threadIdx.x < half) part[threadIdx.x] += part[threadIdx.x + half];
    __syncthreads();
  }
  if (threadIdx.x == 0) y[blockIdx.x] = part[0];
}
]]

local function launch(sizes)
  return sizes.rows, 8
end

local function edited(old, new)
  local first, last = ROW_SUM:find(old, 1, true)
  return ROW_SUM:sub(1, first - 1) .. new .. ROW_SUM:sub(last + 1)
end

if not vn.is_built_with_cuda() then
  it("refuses a CUDA kernel in a build without CUDA", function()
    support.raises("device", "without the CUDA toolkit", vn.kernel,
      { code = ROW_SUM, signature = SIGNATURE, launch = launch })
  end)
  pending "CUDA kernels: this build has no CUDA"
  return
end

describe("a CUDA kernel, with the real NVRTC", function()
  it("compiles with the usual headers, then runs or says that there is no GPU", function()
    local headers = "#include <cuda_runtime.h>\n#include <cuda_fp16.h>\n#include <float.h>\n#include <math.h>\n"
    local code = headers .. "__device__ float top() { return fminf(INFINITY, FLT_MAX); }\n" .. ROW_SUM
    local kernel = vn.kernel { code = code, signature = SIGNATURE, launch = launch }
    if #vn.devices() > 1 then
      assert.all_equal({ 3, 7 }, kernel { { 1, 2 }, { 3, 4 } })
    else
      support.raises("device", "no usable GPU", kernel, { { 1, 2 }, { 3, 4 } })
      support.raises("device", "no usable GPU", vn.check, { kernel = kernel, reference = function(x)
        return x:sum(2)
      end })
    end
  end)

  it("shows the compiler's words", function()
    support.raises("value", 'identifier "missing" is undefined', vn.kernel,
      { code = edited("float s = 0", "float s = missing"), signature = SIGNATURE, launch = launch })
  end)

  it("lists the kernels that exist", function()
    support.raises("value", "has no function other: it has row_sum", vn.kernel,
      { code = ROW_SUM, signature = SIGNATURE:gsub("row_sum", "other"), launch = launch })
  end)

  it("needs a launch", function()
    local folder <close> = support.folder()
    local source = folder:write("sum.cu", ROW_SUM)
    support.raises("type", "needs a launch", vn.kernel, { source = source, signature = SIGNATURE })
  end)
end)

describe("a CUDA reduction, on the stand-in for the runtime", function()
  local folder

  setup(function()
    folder = support.folder()
    local cache = utils.readfile(path.join(path.dirname(path.dirname(arg[-1])), "CMakeCache.txt")) or ""
    local toolkit = cache:match "CUDAToolkit_BIN_DIR:PATH=([^\n]*)" or "/usr/local/cuda/bin"
    assert(os.execute(utils.quote_arg {
      "cc", "-O2", "-D_GNU_SOURCE", "-U_FORTIFY_SOURCE", "-fcf-protection=none", "-shared", "-fPIC",
      "-I" .. toolkit .. "/../include", HERE .. "/cuda/stand_in.c", HERE .. "/../../gpu/launcher/threads.c",
      "-o", folder.path .. "/stand_in.so",
    }))
  end)
  teardown(function() folder:remove() end)

  -- The stand-in is preloaded into the vernier command too, which under ASan would otherwise object.
  local function check(code, launching)
    return support.vernier({
      "check", folder:write("sum.cu", code), "--signature", SIGNATURE, "--reference", "sum(x, 2)",
      "--launch", launching or "rows, 8", "--size", "rows=0:40", "--cases", "64", "--seed", "1",
    }, {
      env = {
        LD_PRELOAD = folder.path .. "/stand_in.so", STAND_IN_HEADER = HERE .. "/cuda/stand_in.hpp",
        ASAN_OPTIONS = (os.getenv "ASAN_OPTIONS" or "") .. ":verify_asan_link_order=0",
      },
    })
  end

  it("passes when it is sound", function()
    local run = check(ROW_SUM)
    assert.equal(0, run.status, run.stdout .. run.stderr)
  end)

  for _, fault in ipairs {
    { "drops the tail", "c < cols", "c < cols / 8 * 8", "wrong value", "rows = 1, cols = 1\n" },
    { "reads past the end", "c < cols", "c < (cols + 7) / 8 * 8", "uninitialised memory", "beside an array" },
    { "adds to its output", "y[blockIdx.x] =", "y[blockIdx.x] +=", "uninitialised memory|unwritten output", "y[0]" },
    { "writes from every thread", "if (threadIdx.x == 0) y[blockIdx.x]", "y[blockIdx.x + threadIdx.x]",
      "out-of-bounds write", "writes y[1]" },
    { "meets a sticky error", "float s = 0", "float s = cols > 5 ? *(float *)64 : 0", "crash", "rows = 1, cols = 6\n" },
  } do
    it("fails when it " .. fault[1], function()
      local run = check(edited(fault[2], fault[3]))
      assert.equal(1, run.status, run.stdout .. run.stderr)
      assert.matches(run.stdout:match "^FAIL row_sum: ([^\n]*)", fault[4], 1, true)
      assert.matches(fault[5], run.stdout, 1, true)
    end)
  end

  it("names a launch that the device refuses", function()
    local run = check(ROW_SUM, "rows, 2048")
    assert.equal(1, run.status)
    assert.matches("the device reports: a bad launch", run.stdout, 1, true)
  end)
end)
