-- The list of runners. A runner builds a kernel's program, which kernel/worker.lua then starts, calls, times and stops.
-- Callers read a kernel's facts, and never ask which runner it has.
local arguments = require "vernier.arguments"
local definition = require "vernier.kernel.definition"
local options = require "vernier.support.options"

local runners = {}

---@class vernier.RunnerFacts
---@field device string for verdicts
---@field alignment integer bytes to which the device's allocator aligns
---@field aligns_complex_whole? boolean a complex number is aligned to its size, and not to that of a part
---@field startup_cost number of a new worker, where one on the host costs 1
---@field call_cost number time for an element, where C on the host takes 1
---@field ulps? number what the device's elementary functions promise, if more than usual
---@field detects {placement: boolean, stray_reads: boolean, uninitialised_locals: boolean} settings change where
---arrays lie; a read outside one is stopped; the stack and the heap are poisoned

---What a worker needs to call one function.
---@class vernier.KernelProgram
---@field signature vernier.Signature
---@field origin string where the code comes from, for messages
---@field words string[] the command of a process that speaks worker/worker.h
---@field environment? string[] each NAME=VALUE
---@field launch? fun(sizes: vernier.Sizes): integer[] seven numbers for each request
---@field constant? fun(name: string): number? the value of a name in the headers
---@field verify? fun(file: string) a worker is started at once, and this may refuse the file in which the function lies
---@field skipped? string why this function of a pattern cannot be run
---@field sources? string[] the sources and headers that were given as files, and compiled
---@field left_out? string[] functions that fit the pattern, but not the prototype
---@field facts? vernier.RunnerFacts in place of the runner's
---@field extra_seconds? number that a call gets before it counts as hung
---@field recipe? fun(): vernier.BuildRecipe how to build the same call without vernier
---@field folder? vernier.Temporary lasts as long as the program

---@class vernier.Runner
---@field name string
---@field options vernier.Option[] its own; a definition that has one and is claimed by another runner is refused
---@field claims fun(definition: vernier.KernelDefinition): boolean
---@field facts vernier.RunnerFacts
---@field build fun(definition: vernier.KernelDefinition): vernier.KernelProgram[] several for a name with *

---The first that claims a definition gets it.
---@type vernier.Runner[]
local RUNNERS = {
  (require "vernier.kernel.runners.python"),
  (require "vernier.kernel.runners.cuda"),
  (require "vernier.kernel.runners.simulator"),
  (require "vernier.kernel.runners.host"),
}

---Every option of vn.kernel. Of two that have one field, the later runner's is shown.
runners.OPTIONS = definition.OPTIONS
for i = #RUNNERS, 1, -1 do
  runners.OPTIONS = options.join(runners.OPTIONS, RUNNERS[i].options)
end

---@param given vernier.KernelDefinition
---@return vernier.Runner
function runners.choose(given)
  local chosen
  for _, runner in ipairs(RUNNERS) do
    chosen = chosen or runner.claims(given) and runner
  end
  local usable = {}
  for _, option in ipairs(options.join(definition.OPTIONS, chosen.options)) do
    usable[option.field] = true
  end
  for _, option in ipairs(runners.OPTIONS) do
    if given[option.field] ~= nil and not usable[option.field] then
      arguments.raise("type", "%s is not for %s, which runs on the %s runner: it is %s", option.field,
        definition.origin(given), chosen.name, option.help)
    end
  end
  return chosen
end

return runners
