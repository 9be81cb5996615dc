-- vn.kernel: somebody's C or CUDA function, callable on tensors.
local Worker = require "vernier.kernel.worker"
local arguments = require "vernier.arguments"
local call = require "vernier.kernel.call"
local check_agreement = require "vernier.kernel.agreement"
local core = require "vernier.core"
local parse = require "vernier.kernel.signature"
local programs = require "vernier.kernel.program"

---@class vernier.KernelDefinition
---@field signature string
---@field source? string a file to compile; one that ends in .cu goes through NVRTC
---@field code? string the text of such a file; CUDA if there is a `launch`
---@field library? string a shared library that is already built
---@field flags? string[] for the compiler
---@field launch? fun(sizes: vernier.Sizes): integer|integer[], integer|integer[], integer? grid, block, shared bytes

---@class vernier.Kernel
---@field name string
---@field signature vernier.Signature
---@field program vernier.KernelProgram
---@field launch? function
---@field worker vernier.Worker makes the direct calls
---@overload fun(...: any): vernier.Tensor, ...

local OPTIONS = {
  signature = "string", source = "string", code = "string", library = "string", flags = "table", launch = "function",
}

---@param definition vernier.KernelDefinition
local function check_definition(definition)
  if type(definition) ~= "table" then arguments.refuse(definition, "the definition", "a table") end
  arguments.options(definition, OPTIONS)
  if not definition.signature then arguments.refuse(nil, "signature", "a string") end
  if (definition.source and 1 or 0) + (definition.code and 1 or 0) + (definition.library and 1 or 0) ~= 1 then
    arguments.raise("type", "give one of source, code and library")
  end
  arguments.check_list(definition.flags or {}, "flags")
  for _, flag in ipairs(definition.flags or {}) do
    if type(flag) ~= "string" then arguments.refuse(flag, "each flag", "a string") end
    if definition.library then arguments.raise("value", "flags are for a compiler, but the library is built") end
  end
  local is_cuda_file = definition.source and definition.source:find "%.cu$"
  if is_cuda_file and not definition.launch then
    arguments.raise("type", "a CUDA kernel needs a launch, which gives its grid and block for the sizes")
  elseif definition.launch and not is_cuda_file and not definition.code then
    arguments.raise("type", "launch is only for a CUDA kernel, whose file ends in .cu")
  end
end

---Compilers disagree on which register a half type goes in.
---@param signature vernier.Signature
local function check_host_scalars(signature)
  for _, argument in ipairs { signature.result or signature.arguments[1], table.unpack(signature.arguments) } do
    if #argument.sides == 0 and argument.dtype:find "float16" then
      arguments.raise("type", "%s cannot be a %s by value; use a float, or an array of one element",
        argument.name, argument.dtype)
    end
  end
end

---@param definition vernier.KernelDefinition
---@return vernier.Kernel
return function(definition)
  check_definition(definition)
  local signature = parse(definition.signature)
  if not definition.launch then check_host_scalars(signature) end
  if definition.launch and signature.result then arguments.raise("type", "a CUDA kernel must return void") end
  local kernel = {
    name = signature.name,
    signature = signature,
    program = programs.new(definition, signature.name),
    launch = definition.launch,
  }
  kernel.worker = Worker.new(kernel, false)
  if not kernel.program.is_cuda then -- so that a missing symbol is an error here
    kernel.worker:start()
    kernel.worker:stop()
    local prototype = not definition.library and programs.prototype(kernel.program, signature.name)
    if prototype then check_agreement(signature, prototype, kernel.program.origin) end
  end
  return setmetatable(kernel, {
    __name = "vernier.Kernel",
    __call = core.entry(signature.name, call),
    __close = function() kernel.worker:stop() end,
    __tostring = function() return ("kernel %s from %s"):format(signature.name, kernel.program.origin) end,
  })
end
