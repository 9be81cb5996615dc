-- The sample files of this folder, with their signatures, inputs and right answers. scripts/gpu-check uses them too.
local path = require "pl.path"
local utils = require "pl.utils"
local vn = require "vernier"

local samples = {}

local HERE = path.dirname(path.abspath(debug.getinfo(1, "S").source:sub(2)))

---Small whole numbers, whose sums are exact in any order and in half precision.
local function numbers(...)
  local count = 1
  for _, side in ipairs { ... } do count = count * side end
  return ((vn.arange(count) * 7 + 3) % 11 - 4):astype "float32":reshape { ... }
end

samples.SOUND = {
  { file = "sums.cu", signature = "void sum_*(const float x[n], float y[1], int n)", count = 17,
    inputs = { numbers(1), numbers(131), numbers(1500) }, expect = function(x) return x:sum():reshape { 1 } end },
  { file = "scans.cu", signature = "void scan_*(const float x[n], float y[n], int n)", count = 5,
    inputs = { numbers(1), numbers(300), numbers(5000) }, expect = function(x) return vn.cumulative_sum(x, 1) end },
  { file = "products.cu",
    signature = "void square_*(const float x[n][n] aligned(32), float y[n][n] aligned(32), int n)",
    count = 7, inputs = { numbers(16, 16), numbers(48, 48) }, expect = function(x) return vn.matmul(x, x) end },
  { file = "intrinsics.cu", signature = "void intrinsic*(const float x[n], float y[1], int n)", count = 1,
    inputs = { vn.ones({ 1 }, "float32") }, expect = function() return vn.zeros({ 1 }, "float32") end },
  { file = "collectives.cu", signature = "void collectives_*(const float x[n], float y[1], int n)", count = 4,
    inputs = { vn.ones({ 1 }, "float32") }, expect = function() return vn.zeros({ 1 }, "float32") end },
}

samples.FAULTY = {
  file = "faults.cu", signature = "void fault_*(const float x[n] aligned(32), float y[n], int n)", input = numbers(256),
}

function samples.build(sample, device)
  return vn.kernel {
    source = HERE .. "/" .. sample.file, signature = sample.signature, device = device,
    links = { "cublas", "cublasLt" },
  }
end

function samples.by_name(family)
  local kernels = {}
  for _, kernel in ipairs(family.functions) do kernels[kernel.name] = kernel end
  return kernels
end

function samples.assert_sound(sample, device)
  local family <close> = samples.build(sample, device)
  assert(#family.functions == sample.count, "some samples were left out")
  for _, kernel in ipairs(family.functions) do
    for _, x in ipairs(sample.inputs) do
      local report = vn.compare(sample.expect(x), kernel(x), { atol = 0 })
      assert(report.ok, ("%s: %s"):format(kernel.name, report))
    end
  end
end

---What the comments of faults.cu say of each sample: its name, its kind, and words of its report.
function samples.faults()
  local faults, fault = {}, nil
  for number, line in ipairs(utils.readlines(HERE .. "/faults.cu")) do
    local kind, words = line:match "^// ([%l -]+): (.*)"
    if kind then
      fault = { kind = kind, words = utils.split(words:gsub("@", "faults.cu:"), " | ", true) }
      faults[#faults + 1] = fault
    elseif fault then
      fault.name = fault.name or "fault_" .. (line:match "^BY_KERNEL%(([%w_]+)" or line:match "^SAMPLE%(fault_([%w_]+)")
      if line:find "// here$" then table.insert(fault.words, "faults.cu:" .. number) end
    end
  end
  return faults
end

return samples
