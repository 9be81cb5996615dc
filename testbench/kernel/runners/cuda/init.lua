-- Compiles device code with NVRTC, and launches it on the first GPU.
local arguments = require "vernier.arguments"
local core = require "vernier.core"
local definitions = require "vernier.kernel.definition"
local parse = require "vernier.kernel.signature"
local path = require "pl.path"
local process = require "vernier.support.process"
local tablex = require "pl.tablex"
local temporary = require "vernier.support.temporary"
local utils = require "pl.utils"

local NO_SYMBOL, NOT_STARTED = 3, 127 -- exit statuses of the CUDA worker, and of the loader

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
  local grid, block, shared = launch(tablex.copy(sizes))
  local list = {}
  add_extent(grid, "the grid as a count or a list of up to three", list, 3)
  add_extent(block, "the block as a count or a list of up to three", list, 3)
  add_extent(shared or 0, "the shared bytes as a count", list, 1)
  return list
end

---@param definition vernier.KernelDefinition
---@return vernier.KernelProgram[]
local function build(definition)
  local launch = definition.launch
    or arguments.raise("type", "a CUDA kernel needs a launch, which gives its grid and block")
  local signature, origin = parse(definition.signature), definitions.origin(definition)
  if signature.result then arguments.raise("type", "a CUDA kernel must return void") end
  local worker, folder = path.join(process.MODULE_FOLDER, "cuda-worker"), temporary.folder()
  if not path.isfile(worker) then
    arguments.raise("device", core.public.is_built_with_cuda() and "the package vernier-cuda is not installed"
      or "this vernier was built without the CUDA toolkit")
  end
  local source, image = definition.files[1] or folder.path .. "/code.cu", folder.path .. "/kernel.cubin"
  if definition.code then assert(utils.writefile(source, '#line 1 "code"\n' .. definition.code)) end
  local ok, output, _, status = process.run {
    worker, "compile", source, signature.name, image, "--include-path=" .. path.dirname(path.abspath(source)),
    table.unpack(definition.flags),
  }
  if status == NOT_STARTED then arguments.raise("device", "the CUDA toolkit cannot be loaded: %s", output) end
  if status == NO_SYMBOL then
    local _, listing = process.run { "c++filt", "--no-params", table.unpack(utils.split(output)) }
    arguments.raise("value", "%s has no function %s: it has %s", origin, signature.name,
      table.concat(utils.split(listing, "\n"), ", "))
  end
  if not ok then arguments.raise("value", "%s does not compile:\n%s", origin, output) end
  return { {
    signature = signature, origin = origin, folder = folder, words = { worker, "run", image, output:match "(%S*)%s*$" },
    launch = function(sizes) return launch_numbers(launch, sizes) end, is_cuda = true,
  } }
end

---@type vernier.Runner
return {
  name = "cuda",
  options = {
    { field = "launch", type = "function", option = "--launch", value = "EXPR",
      help = "for CUDA: the grid, block and shared bytes, as in '(n + 255) // 256, 256'",
      read = function(text) return require("vernier.kernel.expression").compile(text, "--launch") end },
  },
  claims = function(definition)
    return definitions.has_file(definition, "%.cu$") or definition.code ~= nil and definition.launch ~= nil
  end,
  facts = {
    device = "cuda", alignment = 256, aligns_complex_whole = true, startup_cost = 20, call_cost = 1,
    detects = { placement = true, stray_reads = false, uninitialised_locals = false },
  },
  build = build,
}
