-- What the GPU's runner and the simulator's have in common: their options, the toolkit, and the launch of a
-- __global__ function.
local arguments = require "vernier.arguments"
local core = require "vernier.core"
local definitions = require "vernier.kernel.definition"
local native = require "vernier.kernel.native"
local path = require "pl.path"
local process = require "vernier.support.process"
local tablex = require "pl.tablex"
local utils = require "pl.utils"

local shared = {}

local FOLDER = path.join(process.MODULE_FOLDER, "cuda")
shared.LAUNCH_HEADER = path.join(FOLDER, "launch.cuh")

---@type vernier.Option[]
shared.OPTIONS = {
  { field = "launch", type = "function", option = "--launch", value = "EXPR",
    help = "for a __global__ function: the grid, block and shared bytes, as in '(n + 255) // 256, 256'",
    read = function(text) return require("vernier.kernel.expression").compile(text, "--launch") end },
  { field = "device", type = "string", option = "--device", value = "DEVICE",
    help = "for CUDA: cuda or simulator; the GPU if there is one. For Python, cuda puts the arrays on the GPU" },
}

---The same on both devices. CUDA's tanf and powf may be 4 ULP from the correctly rounded result.
---@param own table
---@return vernier.RunnerFacts
function shared.facts(own)
  return tablex.update({ alignment = 256, aligns_complex_whole = true, ulps = 4.5 }, own)
end

---@param name string
---@return string path of a worker program
function shared.worker(name)
  local worker = path.join(process.MODULE_FOLDER, name)
  if not path.isfile(worker) then
    arguments.raise("device",
      not core.public.is_built_with_cuda() and "this vernier was built without the CUDA toolkit"
      or path.isdir(FOLDER) and "the simulator runs only on x86-64" or "the package vernier-cuda is not installed")
  end
  return worker
end

---@type integer|false|nil
local architecture

---@return integer? architecture of the first GPU, such as 90
function shared.gpu_architecture()
  if architecture == nil then
    local ok, output = process.run { path.join(process.MODULE_FOLDER, "cuda-worker"), "architecture" }
    architecture = ok and math.tointeger(tonumber(output)) or false
  end
  return architecture or nil
end

---@param definition vernier.KernelDefinition
---@return "cuda"|"simulator"|nil device nil if the code is not CUDA
function shared.device_of(definition)
  local device = definition.device
  if device and device ~= "cuda" and device ~= "simulator" then
    arguments.raise("value", "the device of a kernel is cuda or simulator, not %q; C needs none", device)
  end
  local is_cuda = definitions.has_file(definition, "%.cuh?$") or definition.code and (definition.launch or device)
    or tablex.find_if(definition.includes or {}, function(header) return header:find "%.cuh$" end)
    or device and (definition.call or definitions.has_file(definition, "%.h[hp]*$"))
  if not is_cuda then return nil end
  return device or shared.gpu_architecture() and "cuda" or "simulator"
end

---@param file string that the toolkit must have, such as "bin/nvcc"
---@return string folder
function shared.toolkit(file)
  local folders = { os.getenv "CUDA_HOME" or os.getenv "CUDA_PATH" }
  folders[#folders + 1] = (utils.readfile(path.join(FOLDER, "toolkit")) or ""):match "[^\n]+"
  for folder in (os.getenv "PATH" or ""):gmatch "[^:]+" do
    folders[#folders + 1] = path.isfile(folder .. "/nvcc") and path.dirname(folder) or nil
  end
  folders[#folders + 1] = "/usr/local/cuda"
  local found = tablex.find_if(folders, function(folder) return path.isfile(path.join(folder, file)) end)
  if not found then arguments.raise("device", "no CUDA toolkit has %s; set CUDA_HOME to its folder", file) end
  return folders[found]
end

---@param value any
---@param what string
---@param list integer[] gains `count` numbers
---@param count integer
local function add_extent(value, what, list, count)
  local given = type(value) == "table" and value or { value }
  for i = 1, count do
    local number = type(given[i]) == "number" and math.tointeger(given[i]) or given[i] == nil and i > 1 and 1
    if not number or number < 0 or number >= 1 << 31 or #given > count then
      arguments.raise("type", "launch must give %s, got %s", what, core.describe(given[i]))
    end
    list[#list + 1] = number --[[@as integer]]
  end
end

---@param launch function the user's
---@param sizes vernier.Sizes
---@return integer[]
local function launch_numbers(launch, sizes)
  local grid, block, bytes = launch(tablex.copy(sizes))
  local list = {}
  add_extent(grid, "the grid as a count or a list of up to three", list, 3)
  add_extent(block, "the block as a count or a list of up to three", list, 3)
  add_extent(bytes or 0, "the shared bytes as a count", list, 1)
  return list
end

---@param definition vernier.KernelDefinition
---@param toolchain vernier.Toolchain gains what both devices need
---@return vernier.KernelProgram[]
function shared.build(definition, toolchain)
  local launch = definition.launch
  if launch and definition.call then
    arguments.raise("type", "give a launch or a call, not both: a call can hold <<<grid, block>>> itself")
  end
  toolchain.language = "c++"
  function toolchain.call(signature)
    if signature.is_global and not launch then
      arguments.raise("type", "a __global__ function needs a launch, which gives its grid and block")
    end
    if launch and signature.result then arguments.raise("type", "a __global__ function must return void") end
    local names = tablex.imap(function(argument) return argument.name end, signature.arguments)
    table.insert(names, 1, "::" .. signature.name)
    return launch and ("vernier_launch(%s);"):format(table.concat(names, ", "))
  end
  local programs = native.build(definition, toolchain)
  for _, program in ipairs(programs) do
    program.launch = launch and function(sizes) return launch_numbers(launch, sizes) end
  end
  return programs
end

return shared
