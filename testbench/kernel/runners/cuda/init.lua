-- Compiles CUDA files with nvcc, and runs them on the first GPU.
local Compiler = require "vernier.kernel.native.compiler"
local join = require "vernier.support.join"
local shared = require "vernier.kernel.runners.cuda.shared"
local tablex = require "pl.tablex"

---With no GPU the code is still compiled, so that its errors show.
local USUAL_ARCHITECTURE = 90

---gcc's options that nvcc does not know, and nvcc's that look like them.
local HOST_OPTIONS = { "^%-f", "^%-m", "^%-W", "^%-dD$", "^%-pthread$" }
local OWN_OPTIONS = { "^%-fmad", "^%-ftz", "^%-forward", "^%-maxrreg", "^%-Werror$", "^%-Wno%-deprecated%-gpu" }
local ARCHITECTURE_OPTIONS = { "^%-%-?arch", "^%-%-gpu%-arch", "^%-%-?gen" }

---@param word string
---@param patterns string[]
---@return boolean
local function matches(word, patterns)
  return tablex.find_if(patterns, function(pattern) return word:find(pattern) end) ~= nil
end

---@param words string[] for gcc
---@return string[]
local function for_nvcc(words)
  local mapped = { "-include", shared.LAUNCH_HEADER, "--expt-relaxed-constexpr", "--extended-lambda" }
  for i, word in ipairs(words) do
    local is_hosts = words[i - 1] ~= "-Xcompiler" and matches(word, HOST_OPTIONS) and not matches(word, OWN_OPTIONS)
    if is_hosts then mapped[#mapped + 1] = "-Xcompiler" end
    if word ~= "-v" then mapped[#mapped + 1] = words[i - 1] == "-x" and "cu" or word end
  end
  return mapped
end

---@param definition vernier.KernelDefinition
---@return vernier.KernelProgram[]
local function build(definition)
  local worker, toolkit = shared.worker "cuda-worker", shared.toolkit "bin/nvcc"
  local own, flags = tablex.copy(definition), tablex.copy(definition.flags)
  if not tablex.find_if(flags, matches, ARCHITECTURE_OPTIONS) then
    flags[#flags + 1] = ("--gpu-architecture=sm_%d"):format(shared.gpu_architecture() or USUAL_ARCHITECTURE)
  end
  -- The worker asks the same copy of the runtime for the last error. This flag also keeps the objects out of the cache,
  -- whose key would hold only what the preprocessor shows to the device.
  own.flags = join(flags, { "--cudart=shared" })
  local is_users = tablex.makeset(own.flags)
  return shared.build(own, {
    worker = worker,
    command = function(step, language, words)
      if step ~= "link" and language == "c++" then return join({ toolkit .. "/bin/nvcc" }, for_nvcc(words)) end
      local plain = tablex.filter(words, function(word) return not is_users[word] or word:find "^%-[IDlL]" end)
      local libraries = toolkit .. "/lib64"
      return join(Compiler.program(language), plain, step == "link"
        and { "-L" .. libraries, "-Xlinker", "-rpath=" .. libraries, "-lcudart" } or { "-I" .. toolkit .. "/include" })
    end,
  })
end

---@type vernier.Runner
return {
  name = "cuda",
  options = shared.OPTIONS,
  claims = function(definition) return shared.device_of(definition) == "cuda" end,
  facts = shared.facts {
    device = "cuda", startup_cost = 20, call_cost = 1,
    detects = { placement = true, stray_reads = false, uninitialised_locals = false },
  },
  build = build,
}
