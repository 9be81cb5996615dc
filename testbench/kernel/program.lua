-- From a kernel's source or library to the command that starts its worker.
local arguments = require "vernier.arguments"
local core = require "vernier.core"
local dwarf = require "vernier.kernel.dwarf"
local path = require "pl.path"
local utils = require "pl.utils"

local programs = {}

---@class vernier.KernelProgram
---@field origin string the user's file, for messages
---@field binary string the file that the worker loads
---@field words string[] the worker's command
---@field is_cuda boolean
---@field files table[] temporary files, which go when the program does

local NO_SYMBOL, NOT_STARTED = 3, 127 -- exit statuses of the CUDA worker, and of the loader

local Temporary = {}
function Temporary:__gc() os.remove(self.path) end

---@param command string
---@return boolean ok
---@return string output both streams
---@return integer? status
local function run(command)
  local pipe = assert(io.popen(("{ %s; } 2>&1 </dev/null"):format(command)))
  local output = pipe:read "a"
  local ok, _, status = pipe:close()
  return ok == true, output:match "^.*%S" or "", status
end

---@param program vernier.KernelProgram
---@param suffix string
---@return string path
local function temporary(program, suffix)
  local ok, name = run("mktemp --tmpdir vernier-XXXXXXXX" .. suffix)
  if not ok then arguments.raise("file", "cannot make a temporary file: %s", name) end
  table.insert(program.files, setmetatable({ path = path.abspath(name) }, Temporary))
  return path.abspath(name)
end

---@param name string
---@return string path of one of the worker programs
local function worker_path(name)
  return path.join(path.dirname(core.module_path()), name)
end

---@param file string
---@return string path one that neither a compiler nor the loader can take for anything else
local function existing(file)
  if not path.isfile(file) then arguments.raise("file", "there is no file %s", file) end
  return path.isabs(file) and file or path.join(path.currentdir(), file)
end

---@param program vernier.KernelProgram
---@param name string
---@param names string[] those that it has
local function refuse_name(program, name, names)
  local found = #names == 0 and "it exports none (a static function is not exported)"
    or "it has " .. table.concat(names, ", ", 1, math.min(#names, 40)) .. (#names > 40 and " and more" or "")
  local is_mangled = not program.is_cuda and found:find(name .. "(", 1, true)
  arguments.raise("value", "%s has no function %s: %s%s", program.origin, name, found,
    is_mangled and '; declare a C++ function extern "C"' or "")
end

---@param program vernier.KernelProgram
---@param name string
function programs.refuse_symbol(program, name)
  local _, listing = run("nm -D --defined-only --demangle " .. utils.quote_arg(program.binary))
  local names = {}
  for symbol in listing:gmatch "%x [TWi] ([^\n]+)" do
    if symbol ~= "_init" and symbol ~= "_fini" then names[#names + 1] = symbol end
  end
  refuse_name(program, name, names)
end

---@param program vernier.KernelProgram
---@param name string
---@return vernier.CPrototype? prototype nil where the compiler left no sure record of it
function programs.prototype(program, name)
  local ok, listing = run("LC_ALL=C readelf --debug-dump=info --dwarf-depth=3 " .. utils.quote_arg(program.binary))
  return ok and dwarf.prototype(listing, name) or nil
end

---The user's flags come after the defaults, so they win. -Bsymbolic keeps the file's own functions
---from losing to those of the same name in the C library, and -g records their prototypes.
---@param program vernier.KernelProgram
---@param source string
---@param flags string[]
local function compile(program, source, flags)
  program.binary = temporary(program, ".so")
  local ok, output = run(("${CC:-cc} -O2 -g -shared -fPIC -Wl,-Bsymbolic -o %s %s %s -lm"):format(
    utils.quote_arg(program.binary), utils.quote_arg((source:gsub("^[-@]", "./%0"))), utils.quote_arg(flags)))
  if not ok then arguments.raise("value", "%s does not compile:\n%s", program.origin, output) end
end

---@param program vernier.KernelProgram
---@param source string
---@param name string
---@param flags string[]
local function compile_cuda(program, source, name, flags)
  local worker = worker_path "cuda-worker"
  if not path.isfile(worker) then
    arguments.raise("device", core.public.is_built_with_cuda() and "the package vernier-cuda is not installed"
      or "this vernier was built without the CUDA toolkit")
  end
  program.binary = temporary(program, ".cubin")
  local ok, output, status = run(utils.quote_arg {
    worker, "compile", source, name, program.binary, "--include-path=" .. path.dirname(path.abspath(source)),
    table.unpack(flags),
  })
  if status == NOT_STARTED then arguments.raise("device", "the CUDA toolkit cannot be loaded: %s", output) end
  if status == NO_SYMBOL then
    local _, listing = run("c++filt --no-params " .. utils.quote_arg(utils.split(output)))
    refuse_name(program, name, utils.split(listing, "\n"))
  end
  if not ok then arguments.raise("value", "%s does not compile:\n%s", program.origin, output) end
  program.words = { worker, "run", program.binary, output:match "%S*$" }
end

---@param definition vernier.KernelDefinition
---@param name string the kernel's symbol
---@return vernier.KernelProgram
function programs.new(definition, name)
  local source, flags = definition.source, definition.flags or {}
  local origin = source or definition.library or "the code"
  local program = { origin = origin, files = {}, is_cuda = definition.launch ~= nil }
  if definition.code then
    source = temporary(program, program.is_cuda and ".cu" or ".c")
    local ok, problem = utils.writefile(source, '#line 1 "code"\n' .. definition.code)
    if not ok then arguments.raise("file", "%s", problem) end
  end
  program.binary = existing(source or definition.library --[[@as string]])
  if source and program.is_cuda then
    compile_cuda(program, source, name, flags)
  else
    if source then compile(program, source, flags) end
    program.words = { worker_path "host-worker", program.binary, name }
  end
  return program
end

return programs
