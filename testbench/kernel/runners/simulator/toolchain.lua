-- How g++ compiles CUDA C++ for the simulator. docs/internals/simulator.md gives the reason for each flag.
local path = require "pl.path"
local process = require "vernier.support.process"

local toolchain = {}

local HOME = path.join(process.MODULE_FOLDER, "simulator")

---@param toolkit string
---@return string[] flags that go before the user's
function toolchain.headers(toolkit)
  return {
    "-std=gnu++17", "-isystem", HOME .. "/include", "-isystem", HOME .. "/headers", "-isystem", toolkit .. "/include",
    "-I", HOME .. "/headers/pytorch",
    "-include", "simulator/prelude.h", "-U_FORTIFY_SOURCE", "-ftrack-macro-expansion=0",
  }
end

---These go after the user's.
toolchain.COMPILE = {
  "-O1", "-w", "-fpermissive", "-Wno-narrowing", "-fno-plt", "-fno-var-tracking", "-fno-stack-protector",
  "-gdwarf-4", "-ffp-contract=off", "-fno-math-errno", "-ftrivial-auto-var-init=pattern",
  "--param=ggc-min-heapsize=524288",
  "-fsanitize=thread,alignment", "--param=tsan-instrument-func-entry-exit=0", "--param=tsan-distinguish-volatile=1",
  -- The optimiser must not make an access that the source would not, nor assume that an index is in bounds.
  "-fno-tree-loop-im", "-fno-tree-cselim", "-fno-aggressive-loop-optimizations", "-fno-optimize-sibling-calls",
}

toolchain.LINK = {
  "-Wl,--wrap=malloc,--wrap=free,--wrap=memmove,--wrap=memset",
  "-Wl,--wrap=_Znwm,--wrap=_Znam,--wrap=_ZdlPv,--wrap=_ZdaPv,--wrap=_ZdlPvm,--wrap=_ZdaPvm", -- new and delete
  HOME .. "/libvernier-simulator.so", "-Xlinker", "-rpath=" .. HOME,
}

return toolchain
