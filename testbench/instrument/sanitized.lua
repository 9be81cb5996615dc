-- The build of a kernel with ASan and UBSan, and its faults. runtime/reports.c words them.
local Compiler = require "vernier.kernel.native.compiler"
local join = require "vernier.support.join"
local rebuild = require "vernier.instrument.rebuild"
local copy = require "vernier.cases.copy"
local definitions = require "vernier.kernel.definition"
local path = require "pl.path"
local process = require "vernier.support.process"
local tablex = require "pl.tablex"
local uv = require "luv"

local sanitized = {}

---How to start the worker of a sanitized build. It is plain data, so another process can make it.
---@class vernier.SanitizedProgram
---@field words string[]
---@field environment string[]
---@field checks string the flag that asks for the sanitizers

---UBSan's other checks are of what compilers define or sound kernels do: arrays of length 0, null with a size of 0,
---pointers that step outside an array, and conversions whose result is then thrown away.
local CHECKS = "-fsanitize=address,signed-integer-overflow,integer-divide-by-zero,shift,alignment,builtin,"
  .. "unreachable,return,"
---clang's `bounds` adds a check that traps with no report, and before ASan can make one.
local BOUNDS = { gcc = "bounds", clang = "array-bounds" }
---The optimiser removes accesses that change no result, but some code needs it, as in traced.lua.
local LEVELS = { "-Og", "-O2" }
local FLAGS = { "-g", "-w", "-fno-lto", "-U_FORTIFY_SOURCE" }
---The worker catches signals itself, and memory that a kernel keeps is no fault.
local OPTIONS = "detect_leaks=0:handle_segv=0:handle_sigbus=0:handle_sigfpe=0:use_sigaltstack=0:symbolize=0:"
  .. "allocator_may_return_null=1:detect_odr_violation=0:alloc_dealloc_mismatch=0:new_delete_type_mismatch=0:"
  .. "quarantine_size_mb=16:malloc_context_size=0:print_legend=0"
-- A worker with the sanitizers takes so many times as long to start.
local STARTUP_COST = 10

---@param language string
---@return string? libraries for LD_PRELOAD
---@return string checks
local function find_runtime(language)
  local function ask(option) return select(2, process.run(join(Compiler.program(language), { option }))) end
  local function find(name)
    local file = ask("-print-file-name=" .. name):match "^(/[^\n]*)"
    return file and uv.fs_realpath(file)
  end
  if ask "--version":find "clang" then
    return find(("libclang_rt.asan-%s.so"):format(uv.os_uname().machine)) or find "libclang_rt.asan.so",
      CHECKS .. BOUNDS.clang
  end
  local address, undefined = find "libasan.so", find "libubsan.so"
  return address and undefined and address .. ":" .. undefined, CHECKS .. BOUNDS.gcc
end

---@param kernel vernier.Kernel
---@param library string where the build is to lie
---@param runtime string
---@param checks string
---@return vernier.SanitizedProgram?
---@return string? problem
local function build_with(kernel, library, runtime, checks)
  local environment = { "LD_PRELOAD=" .. runtime, "ASAN_OPTIONS=" .. OPTIONS, "UBSAN_OPTIONS=symbolize=0" }
  local rebuilt <close>, problem = rebuild.at_first_level(LEVELS, function(level)
    return rebuild.again(kernel, { flags = { level, checks, table.unpack(FLAGS) }, environment = environment })
  end)
  if not rebuilt then return nil, problem end
  assert(os.rename(rebuilt.library, library))
  local program = rebuilt.kernel.program
  local words = tablex.copy(program.words)
  words[1], words[#words] = path.join(process.MODULE_FOLDER, "sanitizer-worker"), library
  return {
    words = words, checks = checks,
    environment = join(program.environment, {
      "VERNIER_LIBRARY=" .. library, "VERNIER_SOURCES=" .. table.concat(rebuilt.files, "\n") .. "\n--call",
    }),
  }
end

---The runtime must be that of the compiler which links. CC and CXX may differ, so the likelier one is tried first.
---@param kernel vernier.Kernel
---@param library string where the build is to lie
---@return vernier.SanitizedProgram?
---@return string? problem
function sanitized.build(kernel, library)
  local is_cpp, tried, problem = definitions.has_file(kernel.definition, "%.[ch][cpxh+]+$"), nil, nil
  for _, language in ipairs(is_cpp and { "c++", "c" } or { "c", "c++" }) do
    local runtime, checks = find_runtime(language)
    if runtime and runtime ~= tried then
      local program, reason = build_with(kernel, library, runtime, checks)
      if program or reason == rebuild.NO_SOURCE then return program, reason end
      tried, problem = runtime, problem or ("the kernel could not be built and loaded with them (%s)"):format(reason)
    end
    problem = problem or "the compiler has none"
  end
  return nil, problem
end

---@param kernel vernier.Kernel
---@param program vernier.SanitizedProgram
---@param folder? vernier.Temporary in which it lies, which then lasts as long as the result
---@return vernier.Kernel kernel for workers; it shares all else with the plain one
function sanitized.kernel(kernel, program, folder)
  local own = copy(kernel.program, copy(program, { sanitized_folder = folder }))
  own.recipe = kernel.program.recipe and function()
    local recipe = kernel.program.recipe()
    local function command(file)
      return join(recipe.command(file), { LEVELS[1], program.checks, "-fno-sanitize-recover=all" })
    end
    return copy(recipe, { command = command })
  end
  local facts = copy(kernel.facts, { startup_cost = STARTUP_COST })
  return setmetatable({ program = own, facts = facts }, { __index = kernel })
end

---@class vernier.SanitizerReport
---@field place string FILE:LINE
---@field text string
---@field is_arithmetic boolean it is not about memory

---@param fault vernier.Fault?
---@return vernier.SanitizerReport? report nil for a fault that no sanitizer reported
function sanitized.report(fault)
  local kind = fault and fault.kind:match "^sanitizer: (.*)"
  if not (fault and kind) then return nil end
  local place, text = fault.text:match "^(.-): ([^\n]*)"
  text = text:gsub(" 0x%x+ for ", " for "):gsub("^%u", string.lower) -- addresses differ from run to run
  return { place = place, text = ("%s: %s"):format(place, text), is_arithmetic = kind == "arithmetic" }
end

return sanitized
