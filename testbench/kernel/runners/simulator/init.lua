-- Compiles CUDA files with the host's C++ compiler, and runs them on the simulator.
local Compiler = require "vernier.kernel.native.compiler"
local arguments = require "vernier.arguments"
local join = require "vernier.support.join"
local shared = require "vernier.kernel.runners.cuda.shared"
local tablex = require "pl.tablex"
local toolchain = require "vernier.kernel.runners.simulator.toolchain"
local translate = require "vernier.kernel.runners.simulator.translate"

---What g++ gets for each option of nvcc's: nothing where it changes no result. Other flags go to g++ as they are.
local FLUSHES = "-DVNS_FLUSHES_SUBNORMALS"
local NVCC_OPTIONS = {
  { "^%-%-?use[_-]fast[_-]math$", FLUSHES .. " -DVNS_USES_FAST_MATH" }, { "^%-%-?ftz=true$", FLUSHES },
  { "^%-%-std=", "-std=" }, { "^%-%-include%-path=", "-I" }, { "^%-%-define%-macro=", "-D" },
  { "^%-Xcompiler=?", "" }, { "^%-%-compiler%-options=?", "" },
}
local IGNORED = tablex.makeset {
  "ftz", "fmad", "prec-div", "prec-sqrt", "lineinfo", "generate-line-info", "G", "device-debug", "rdc", "restrict",
  "relocatable-device-code", "expt-relaxed-constexpr", "expt-extended-lambda", "extended-lambda", "default-device",
  "extra-device-vectorization", "forward-unknown-to-host-compiler", "Wno-deprecated-gpu-targets",
  "resource-usage", "res-usage", "dc", "dlto", "src-in-ptx", "source-in-ptx", "allow-unsupported-compiler",
}
local IGNORED_WITH_VALUE = tablex.makeset {
  "arch", "gpu-architecture", "code", "gpu-code", "gencode", "generate-code", "maxrregcount", "Xptxas", "ptxas-options",
  "ccbin", "threads", "cudart", "Xcudafe", "diag-suppress", "t", "Xfatbin",
}

---The simulator stands in for the first of these libraries, and would be taken for the rest.
local NVIDIA_LIBRARIES = tablex.makeset {
  "cudart", "cudart_static", "cublas", "cublasLt", "cuda", "cudadevrt", "cudnn", "cufft", "curand", "cusolver",
  "cusparse", "nccl", "nvrtc", "nvToolsExt",
}

local NVIDIA_NAMES = { "^cu%a", "^nccl", "^nvrtc", "^nvml", "^__cvta", "^tex%dD", "^surf%dD" }

---@param flags string[]
---@return string[]
local function host_flags(flags)
  local kept = {}
  for i, flag in ipairs(flags) do
    for _, option in ipairs(NVCC_OPTIONS) do
      flag = flag:gsub(option[1], option[2])
    end
    local name = flag:match "^%-%-?([^=]*)"
    local is_value = IGNORED_WITH_VALUE[(flags[i - 1] or ""):match "^%-%-?(.*)"]
    local is_ignored = is_value or IGNORED[name] or IGNORED_WITH_VALUE[name] or NVIDIA_LIBRARIES[flag:match "^%-l(.*)"]
    if flag:find(FLUSHES, 1, true) then
      for word in flag:gmatch "%S+" do kept[#kept + 1] = word end
    elseif flag ~= "" and not is_ignored then
      kept[#kept + 1] = flag
    end
  end
  return kept
end

---Only what the function can reach is linked, so a part of the file that it does not use may hold anything.
---@param output string the linker's
---@param refusals string[] the translation's
local function refuse_unsimulated(output, refusals)
  local found = {}
  for place, name in output:gmatch "([^\n]*): warning: undefined reference to [`']([^\n]*)'" do
    local refusal = refusals[tonumber(name:match "vns::not_simulated<(%d+)>")]
    name = name:match " (tex%d%w*)<" or name:match " (surf%d%w*)<" or name
    local is_cudas = tablex.find_if(NVIDIA_NAMES, function(start) return name:find(start) end)
    refusal = refusal or is_cudas and ("%s: %s is not simulated"):format(
      place:match "[^/ ]+:%d+" or "the code", name:match "^[%w_]*":gsub("_v%d$", ""))
    if refusal and not tablex.find(found, refusal) then found[#found + 1] = refusal end
  end
  if #found > 0 then arguments.raise("device", "the simulator cannot run this code:\n%s", table.concat(found, "\n")) end
end

---@param left_out table<string, boolean>
---@return string
local function note_on(left_out)
  local names = tablex.keys(left_out)
  table.sort(names)
  return ("\nPyTorch is not simulated, so these are left out: %s. Name a kernel, or a launcher that takes pointers")
    :format(table.concat(names, ", "))
end

---@param definition vernier.KernelDefinition
---@return vernier.KernelProgram[]
local function build(definition)
  local worker, toolkit = shared.worker "simulator-worker", shared.toolkit "include/cuda_runtime.h"
  local own, refusals, left_out = tablex.copy(definition), {}, {}
  own.flags = host_flags(definition.flags)
  own.links = tablex.filter(definition.links, function(name) return not NVIDIA_LIBRARIES[name] end)
  local before = join(toolchain.headers(toolkit), { "-include", shared.LAUNCH_HEADER })
  local is_built, programs = pcall(shared.build, own, {
    worker = worker,
    translate = function(text) return translate(text, refusals, left_out) end,
    linked = function(output) refuse_unsimulated(output, refusals) end,
    command = function(step, language, words)
      local program = Compiler.program(language)
      if step == "link" then return join(program, words, toolchain.LINK) end
      if language ~= "c++" then return join(program, words, { "-isystem", toolkit .. "/include" }) end
      return join(program, step == "preprocess" and before or { before[1] }, words, toolchain.COMPILE)
    end,
  })
  if not is_built then error(next(left_out) and tostring(programs) .. note_on(left_out) or programs, 0) end
  for _, program in ipairs(programs) do
    local names = tablex.imap(function(argument) return argument.name .. "," end, program.signature.arguments)
    table.insert(program.environment, "VERNIER_PARAMETERS=" .. table.concat(names))
  end
  return programs
end

---@type vernier.Runner
return {
  name = "simulator",
  options = shared.OPTIONS,
  claims = function(definition) return shared.device_of(definition) == "simulator" end,
  facts = shared.facts {
    device = "simulator", startup_cost = 3, call_cost = 30,
    detects = { placement = true, stray_reads = true, uninitialised_locals = false },
  },
  build = build,
}
