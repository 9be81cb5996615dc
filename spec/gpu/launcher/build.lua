-- Compiles one share of the catalogue for the simulator: vernier run build.lua SOURCE OBJECT ROOT.
local Compiler = require "vernier.kernel.native.compiler"
local shared = require "vernier.kernel.runners.cuda.shared"
local toolchain = require "vernier.kernel.runners.simulator.toolchain"
local translate = require "vernier.kernel.runners.simulator.translate"
local utils = require "pl.utils"

local source, object, root = ...
local text = object .. ".ii"

local function run(...)
  local ok, output = Compiler.run(Compiler.join(Compiler.program "c++", ...))
  if not ok then error(output, 0) end
end

run(toolchain.headers(shared.toolkit "include/cuda_runtime.h"), toolchain.COMPILE, {
  "-E", "-fPIC", "-fno-exceptions", "-MD", "-MT", object, "-MF", object .. ".d", "-o", text, source,
  "-I" .. root .. "/gpu", "-I" .. root .. "/core", "-I" .. root .. "/core/include", "-I" .. root .. "/spec/gpu/launcher",
})
assert(utils.writefile(text, translate(assert(utils.readfile(text)), {})))
run({ "-c", "-std=gnu++17", "-fPIC", "-fvisibility=hidden", "-fno-exceptions", "-g1", "-o", object, text }, toolchain.COMPILE)
