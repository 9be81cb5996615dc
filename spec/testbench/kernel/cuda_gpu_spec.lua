-- The samples of cuda/ on a real GPU, and the simulator's results beside the GPU's. scripts/gpu-check runs this.
local path = require "pl.path"
local vn = require "vernier"

if #vn.devices() == 1 then
  pending "users' kernels on a GPU: no CUDA device is usable"
  return
end

local samples = dofile(path.dirname(path.abspath(debug.getinfo(1, "S").source:sub(2))) .. "/cuda/samples.lua")

-- The faults that a GPU cannot hide. It may name them less exactly than the simulator does.
local VISIBLE = {
  "fill_too_long", "writes_an_input", "vector_off_its_boundary", "block_too_large", "grid_too_tall",
  "past_its_bounds", "host_reads_the_device",
}

describe("a GPU", function()
  for _, sample in ipairs(samples.SOUND) do
    it("gets the right answers from " .. sample.file, function() samples.assert_sound(sample, "cuda") end)
  end

  it("fails what it can see of faults.cu", function()
    local kernels = samples.by_name(samples.build(samples.FAULTY, "cuda"))
    for _, name in ipairs(VISIBLE) do
      assert.message(name).is_false((pcall(kernels["fault_" .. name] or error(name), samples.FAULTY.input)))
    end
  end)
end)

describe("the simulator", function()
  -- Each formula, with the ULPs by which CUDA documents that it may be off on [0.25, 4].
  local FORMULAS = {
    { "x * x / (x + 3)", 0 }, { "sqrtf(x)", 0 }, { "fmaf(x, x, -1)", 0 }, { "__fdiv_rz(1, x)", 0 },
    { "__half2float(__hfma(half(x), half(x), half(0.1f)))", 0 }, { "float(nv_bfloat16(x) / nv_bfloat16(3.0f))", 0 },
    { "__shfl_xor_sync(~0u, x, 5)", 0 }, { "__float2int_rn(x * 1e9f)", 0 }, { "rsqrtf(x)", 2 }, { "expf(x)", 2 },
    { "tanhf(x)", 2 }, { "powf(x, x)", 4 }, { "erfinvf(x / 5)", 2 }, { "__expf(x)", 6 }, { "__fdividef(3, x)", 2 },
  }

  it("gives the GPU's results, within CUDA's bounds", function()
    local code = "#include <cuda_bf16.h>\n#include <cuda_fp16.h>\n"
      .. "__global__ void each(const float *in, float *y, int n) {\n"
      .. "const int i = blockIdx.x * 128 + threadIdx.x; const float x = in[i];\n"
    for row, formula in ipairs(FORMULAS) do
      code = ("%sy[%d * n + i] = %s;\n"):format(code, row - 1, formula[1])
    end
    local x, results = vn.random(1):uniform({ 1 << 16 }, { low = 0.25, high = 4 }):astype "float32", {}
    for _, device in ipairs { "simulator", "cuda" } do
      results[device] = vn.kernel {
        code = code .. "}", signature = ("void each(const float in[n], float y[%d][n], int n)"):format(#FORMULAS),
        launch = function(sizes) return sizes.n // 128, 128 end, device = device,
      }(x)
    end
    local all_agree = true
    for row, formula in ipairs(FORMULAS) do -- the simulator may itself be one step off
      local policy = { ulps = formula[2] + math.min(formula[2], 1) }
      local report = vn.compare(results.cuda[row], results.simulator[row], policy)
      print(("%-55s %s ULP apart"):format(formula[1], report.max_ulps))
      all_agree = all_agree and report.ok
    end
    assert.is_true(all_agree)
  end)
end)
