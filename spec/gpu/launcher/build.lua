-- Compiles one share of the catalogue for the simulator: vernier run build.lua SOURCE OBJECT ROOT.
local Compiler = require "vernier.kernel.native.compiler"
local join = require "vernier.support.join"
local shared = require "vernier.kernel.runners.cuda.shared"
local toolchain = require "vernier.kernel.runners.simulator.toolchain"
local translate = require "vernier.kernel.runners.simulator.translate"
local utils = require "pl.utils"

local source, object, root = ...
local text = object .. ".ii"

local function run(...)
  local ok, output = Compiler.run(join(Compiler.program "c++", ...))
  if not ok then error(output, 0) end
end

local FLAGS = join(toolchain.COMPILE, { "-std=gnu++17", "-fPIC", "-fvisibility=hidden", "-fno-exceptions" })
local folders = {}
for i, folder in ipairs { "gpu", "core", "core/include", "spec/gpu/launcher" } do
  folders[i] = ("-I%s/%s"):format(root, folder)
end

run(toolchain.headers(shared.toolkit "include/cuda_runtime.h"), FLAGS, folders,
  { "-E", "-MD", "-MT", object, "-MF", object .. ".d", "-o", text, "-x", "c++", source })
assert(utils.writefile(text, translate(assert(utils.readfile(text)), {}, {})))
-- Elementwise kernels are many and run briefly, so they take the level that compiles in half the time.
local is_elementwise = not assert(utils.readfile(source)):gsub("kernels/map.cuh", ""):find "kernels/"
run(FLAGS, { is_elementwise and "-Og" or "-O1", "-g1", "-c", "-o", object, text })
