-- vn.kernel: somebody's function, callable on tensors.
local Worker = require "vernier.kernel.worker"
local arguments = require "vernier.arguments"
local call = require "vernier.kernel.call"
local core = require "vernier.core"
local definitions = require "vernier.kernel.definition"
local elementwise = require "vernier.kernel.elementwise"
local faults = require "vernier.kernel.faults"
local runners = require "vernier.kernel.runners"
local tablex = require "pl.tablex"

---@class vernier.Kernel
---@field name string
---@field signature vernier.Signature
---@field facts vernier.RunnerFacts
---@field program vernier.KernelProgram
---@field definition vernier.KernelDefinition
---@field worker vernier.Worker makes the direct calls
---@field functions? vernier.Kernel[] for a name with *: a kernel for each function that it stands for
---@field left_out? string[] functions that have such a name, but another prototype
---@field skipped? string why one of those cannot be run
---@field spare? vernier.Process a worker's process that has started and made no call
---@overload fun(...: any): vernier.Tensor, ...
local Kernel = {}

---From this start-up cost on, the process that was started to try a kernel out is kept for its first worker.
local WORTH_KEEPING = 10

---Changes a build, to learn more of the same code.
---@class vernier.Instrument
---@field flags? string[] follow the user's, when their code is compiled and linked
---@field objects? string[] objects and libraries to link as well
---@field translate? fun(text: string): string rewrites each file after the preprocessor
---@field rewrite_assembly? fun(text: string): string rewrites what the compiler makes of each C or C++ file
---@field environment? string[] for the worker, each NAME=VALUE

---@param program vernier.KernelProgram
---@param facts vernier.RunnerFacts
---@param definition vernier.KernelDefinition
---@return vernier.Kernel
local function new_kernel(program, facts, definition)
  local name = program.signature.name
  local kernel = {
    name = name, signature = program.signature, facts = program.facts or facts, program = program,
    definition = definition, skipped = program.skipped,
  }
  kernel.worker = Worker.new(kernel, false)
  return setmetatable(kernel, {
    __name = "vernier.Kernel",
    __index = Kernel,
    __call = core.entry(name, call),
    __close = function()
      for _, each in ipairs(kernel.functions or { kernel }) do
        each.worker:stop()
      end
      if kernel.spare then kernel.spare:stop() end
    end,
    __tostring = function() return ("kernel %s from %s"):format(name, program.origin) end,
  })
end

---Starts a worker once, so that code that cannot be loaded is an error here and no fault later.
---@param kernel vernier.Kernel
---@param may_skip boolean
local function try_out(kernel, may_skip)
  local worker <close> = Worker.new(kernel, true)
  local file, event = worker:try_to_start()
  if not event then
    kernel.program.verify(file --[[@as string]])
    if kernel.facts.startup_cost >= WORTH_KEEPING and not may_skip then
      kernel.spare, worker.process = worker.process, nil
    end
  elseif may_skip and event.outcome == "not callable" then
    kernel.skipped = "it " .. event.text
  else
    faults.refuse_start(kernel, event)
  end
end

---@param definition vernier.KernelDefinition
---@return vernier.Kernel
local function build(definition)
  local runner, kernels = runners.choose(definition), {}
  local programs = runner.build(definition)
  local pattern = programs[1].signature.pattern
  for i, program in ipairs(programs) do
    kernels[i] = new_kernel(program, runner.facts, definition)
    if program.verify and not program.skipped then try_out(kernels[i], pattern ~= nil) end
  end
  if not pattern then return kernels[1] end
  local family = new_kernel(programs[1], runner.facts, definition)
  family.name, family.functions, family.left_out, family.skipped = pattern, kernels, programs[1].left_out or {}, nil
  return family
end

---The value of an enumerator, a macro or a constant of the kernel's headers, or of a character such as 'N'.
---@param name string
---@return number?
function Kernel:constant(name)
  if name:find "^'[^'\\]'$" then return name:byte(2) end
  for _, argument in ipairs(self.signature.arguments) do
    for _, enumerator in ipairs(argument.enumerators or {}) do
      if enumerator.name == name then return enumerator.value end
    end
  end
  return self.program.constant and self.program.constant(name)
end

---Another function of the same code and signature. A `call` is made to it in place of this one if it names this one.
---@param name string
---@return vernier.Kernel
function Kernel:sibling(name)
  if not name:find "^[%a_][%w_:]*$" then arguments.raise("value", "%q is not the name of a function", name) end
  local definition = tablex.update(tablex.copy(self.definition), { name = name })
  local own = "%f[%w_*]" .. (self.signature.pattern or self.name):gsub("%p", "%%%0") .. "%f[^%w_*]"
  local renamed, count = (self.definition.call or ""):gsub(own, name)
  definition.call = count > 0 and renamed or nil
  return build(definition)
end

---The same function, built again with changes.
---@param instrument vernier.Instrument
---@return vernier.Kernel
function Kernel:rebuild(instrument)
  local definition = tablex.update(tablex.copy(self.definition), { instrument = instrument })
  if self.signature.pattern and not self.functions then definition.name = self.name end
  return build(definition)
end

---A function of scalars as a kernel over arrays, which the worker calls for each element.
---@param names string[] the parameters that become arrays
---@return vernier.Kernel
function Kernel:elementwise(names)
  local program = setmetatable({ signature = elementwise(self.signature, names) }, { __index = self.program })
  return new_kernel(program, self.facts, self.definition)
end

---@param definition vernier.KernelDefinition
---@return vernier.Kernel
return function(definition)
  return build(definitions.read(definition, runners.OPTIONS))
end
