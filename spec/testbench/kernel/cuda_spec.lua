-- CUDA files: on the simulator, and as far as they get with no GPU. cuda/ holds the samples.
local path = require "pl.path"
local support = require "support"
local vn = require "vernier"

local HERE = path.dirname(path.abspath(debug.getinfo(1, "S").source:sub(2)))
local SIGNATURE = "__global__ void row_sum(const float x[rows][cols], float y[rows], int rows, int cols)"
local ROW_SUM = [[
__global__ void row_sum(const float *x, float *y, int rows, int cols) {
  extern __shared__ float part[];
  float s = 0;
  for (int c = threadIdx.x; c < cols; c += blockDim.x) s += x[blockIdx.x * cols + c];
  part[threadIdx.x] = s;
  for (int half = 4; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) part[threadIdx.x] += part[threadIdx.x + half];
  }
  if (threadIdx.x == 0) y[blockIdx.x] = part[0];
}
]]

local function row_sum(old, new, device)
  local first, last = ROW_SUM:find(old or "", 1, true)
  return vn.kernel {
    code = ROW_SUM:sub(1, first - 1) .. (new or "") .. ROW_SUM:sub(last + 1), signature = SIGNATURE,
    launch = function(sizes) return sizes.rows, 8, 32 end, device = device or "simulator",
  }
end

local function check(kernel)
  return vn.check { kernel = kernel, reference = function(x) return x:sum(2) end, cases = 64, seed = 1 }
end

if not vn.is_built_with_cuda() then
  it("refuses a CUDA kernel in a build without CUDA", function()
    support.raises("device", "without the CUDA toolkit", row_sum)
  end)
  pending "CUDA kernels: this build has no CUDA"
  return
end

local samples = dofile(HERE .. "/cuda/samples.lua")

describe("the simulator", function()
  for _, sample in ipairs(samples.SOUND) do
    it("gets the right answers from " .. sample.file, function() samples.assert_sound(sample, "simulator") end)
  end

  describe("reports", function()
    local kernels
    setup(function() kernels = samples.by_name(samples.build(samples.FAULTY, "simulator")) end)

    for _, fault in ipairs(samples.faults()) do
      it(("%s as %s"):format(fault.name, fault.kind), function()
        local ok, message = pcall(kernels[fault.name], samples.FAULTY.input)
        assert.is_false(ok)
        for _, words in ipairs { "error: " .. fault.kind .. ": ", table.unpack(fault.words) } do
          assert.matches(words, message, 1, true)
        end
      end)
    end
  end)

  it("passes a sound kernel", function()
    local report = check(row_sum())
    assert.is_true(report.ok, tostring(report))
  end)

  it("shrinks a race to its smallest case", function()
    local report = check(row_sum("__syncthreads();", "if (cols < 6) __syncthreads();"))
    assert.is_false(report.ok)
    assert.matches("race.*rows = 1, cols = 6\n", tostring(report))
  end)

  it("takes a file as it was saved, with nvcc's options and an array on the host", function()
    local folder <close> = support.folder()
    local source = folder:write("my kernel.cu", "\xef\xbb\xbf" .. ([[
      namespace outer { template <class T> struct Box {};
      template <int N, class T> __global__ void add(const T *x, T *y, T *unused, T bias) { *y = *x * N + bias; } }
      int scale(const float *x, float *y, const float *bias) {
        const char *text = R"(<<<" asm("x") __global__ {)";
        outer::add<FACTOR, float> << < dim3(1, 1), sizeof(outer::Box<outer::Box<int>>) >> > (
            x, y, NULL, *bias);
        return text[0] == '<' ? 1'000 : '"';
      }
      int main() { return this_is_not_declared; }]]):gsub("\n", "\r\n"))
    local scale = vn.kernel {
      source = source, signature = "int scale(const float x[1], float y[1], host const float bias[1])",
      flags = { "-arch", "sm_80", "--use_fast_math", "--define-macro=FACTOR=3", "-lineinfo" }, device = "simulator",
    }
    local result, y = scale({ 2 }, { 1 })
    assert.same({ 1000, 7 }, { result:item(), y:item() })
    assert.equal(0, select(2, scale({ 1e-40 }, { 0 })):item())
  end)

  it("takes the kernels of a PyTorch extension, whatever its macros are named", function()
    local code = [[
      #define THREADS 4
      #include <cooperative_groups.h>
      #include <torch/extension.h>
      namespace ops {
      __global__ void twice(const float *x, float *y) { y[threadIdx.x] = SIZE * x[threadIdx.x]; }
      void launch(const float *x, float *y) { twice<<<1, THREADS, 0, at::cuda::getCurrentCUDAStream()>>>(x, y); }
      torch::Tensor forward(torch::Tensor x) { AT_DISPATCH_FLOATING_TYPES(x.scalar_type(), "", [&] {}); }
      }
      PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("forward", &ops::forward); }]]
    local function build(name)
      local signature = ("void %s(const float x[4], float y[4])"):format(name)
      return vn.kernel { code = code, signature = signature, flags = { "-DSIZE=2" }, device = "simulator" }
    end
    assert.all_equal({ 2, 4, 6, 8 }, build "ops::launch" { 1, 2, 3, 4 })
    support.raises("value", "these are left out: forward. Name a kernel", build, "ops::forward")
  end)

  it("refuses inline PTX and calls that it lacks, with their lines", function()
    support.raises("device", "code:3: inline PTX is not simulated", row_sum,
      "float s = 0;", 'float s; asm volatile("mov.f32 %0, 0f00000000;" : "=f"(s));')
    support.raises("device", "code:2: cudaGraphCreate is not simulated", vn.kernel, {
      code = "void f(float *y) {\n cudaGraph_t g; cudaGraphCreate(&g, 0); }", signature = "void f(float y[1])",
      device = "simulator",
    })
  end)

  it("asks for the launch of a __global__ function", function()
    support.raises("type", "needs a launch", vn.kernel, { code = ROW_SUM, signature = SIGNATURE, device = "simulator" })
  end)
end)

describe("the GPU's runner", function()
  it("compiles with nvcc, then runs or says that there is no GPU", function()
    if #vn.devices() > 1 then
      assert.all_equal({ 3, 7 }, row_sum(nil, nil, "cuda") { { 1, 2 }, { 3, 4 } })
    else
      support.raises("device", "no usable GPU", row_sum, nil, nil, "cuda")
    end
  end)

  it("shows the compiler's words", function()
    support.raises("value", 'identifier "missing" is undefined', row_sum, "s = 0", "s = missing", "cuda")
  end)
end)

describe("a grid that the simulator could not finish in time", function()
  local function check_rows(grid, rows)
    local kernel = vn.kernel { code = ROW_SUM, signature = SIGNATURE, device = "simulator",
      launch = function(sizes) return grid(sizes.rows), 1024, 4096 end }
    local sizes = { rows = rows, cols = { 1, 2 } }
    return vn.check { kernel = kernel, reference = "sum(x, 2)", sizes = sizes, cases = 16, seed = 1 }
  end
  local function along_x(rows) return rows end

  it("is left out, and gives no pass if every case is so", function()
    local report = check_rows(along_x, { 66000, 67000 })
    assert.equal("inconclusive", report.verdict)
    assert.matches("too large: %d+ of the cases, such as rows = 6", tostring(report))
  end)

  it("is still held to the limits of a launch", function()
    assert.equal("invalid launch", check_rows(function(rows) return { 1, rows, 1 } end, { 66000, 67000 }).kind)
  end)
end)
