-- What can be surveyed: one of vernier's ops, or a user's kernel.
local core = require "vernier.core"
local dtypes = require "vernier.dtypes"
local marshal = require "vernier.kernel.marshal"
local oracle = require "vernier.oracle"
local parse = require "vernier.kernel.signature"
local path = require "pl.path"
local tablex = require "pl.tablex"
local utils = require "pl.utils"
local vn = require "vernier"

local subjects = { DTYPES = {} }

-- The oracle knows the formats of IEEE 754's kind, with infinities and NaN. Those of one byte are mostly not.
for _, info in ipairs(core.dtypes) do
  if info.kind == "real" and info.size > 1 then table.insert(subjects.DTYPES, info.name) end
end

local ARITIES, SCREENS = {}, {}
for _, known in ipairs(oracle.functions) do
  ARITIES[known.name], SCREENS[known.name] = known.arity, known.has_screen
end

---Whether a survey can try every input.
---@param subject vernier.AccuracySubject
---@return boolean
function subjects.can_be_exhausted(subject)
  if subject.dtype == "float32" then return SCREENS[subject.op] end
  return subject.arity == 1 and subject.dtype ~= "float64"
end

---The ops that have an oracle, in the order of the op table.
---@return string[]
function subjects.names()
  local names = {}
  for _, op in ipairs(vn.ops()) do
    names[#names + 1] = ARITIES[op.name] and op.name or nil
  end
  return names
end

---@param op string
---@return integer
local function arity_of(op)
  if ARITIES[op] then return ARITIES[op] end
  local is_op = tablex.find_if(vn.ops(), function(row) return row.name == op end)
  error(("%s. The elementwise ops that round can be surveyed:\n  %s"):format(
    is_op and op .. " has no oracle" or ("there is no op '%s'"):format(op), table.concat(subjects.names(), " ")), 0)
end

---@param bytes string
---@param dtype vernier.Dtype
---@param device? string
---@return vernier.Tensor
local function vector(bytes, dtype, device)
  return vn.frombytes(bytes, dtype, { #bytes // dtypes.by_name[dtype].size }, device)
end

---@param op string
---@param dtype vernier.Dtype
---@param device string
---@return vernier.AccuracySubject
function subjects.op(op, dtype, device)
  local function run(x, y)
    local first <close> = vector(x, dtype, device)
    local second <close> = y and vector(y, dtype, device)
    local got <close> = vn[op](first, second)
    assert(got.dtype == dtype, "the result has the dtype of the inputs")
    return got:tobytes()
  end
  return { op = op, arity = arity_of(op), dtype = dtype, device = device, run = run }
end

---@class vernier.AccuracyKernel: vernier.KernelDefinition
---@field timeout? number processor seconds for one batch

local C_TYPES = { float32 = "float", float64 = "double" }
local SETTING = { place = "end", poison = "nan" }
local SECONDS, LEAST_SECONDS, BLOCK = 5, 0.05, 256
local SOME_SIZE = 1009 -- at which to try whether every side is the size itself

-- A __device__ function cannot be launched, so it is put into a kernel.
local DEVICE_LOOP = [[
#line 1 "$FILE"
$CODE
#line 1 "the loop over $NAME"
extern "C" __global__ void vernier_each($ARRAYS, $TYPE *out, long long n) {
    const long long i = (long long)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = $NAME($ELEMENTS);
}
]]

---@param sizes vernier.Sizes
---@return integer, integer
local function thread_each(sizes)
  return (select(2, next(sizes)) + BLOCK - 1) // BLOCK, BLOCK
end

---Names the parameters of a prototype such as `float f(float)`.
---@param text string
---@return string
local function with_names(text)
  local count = 0
  return (text:gsub("%f[%w_]__device__%f[^%w_]", ""):gsub("%f[%w_](%a+)%s*([,)])", function(word, mark)
    count = count + 1
    if word == "float" or word == "double" then return ("%s x%d%s"):format(word, count, mark) end
  end))
end

---@param signature vernier.Signature
---@param op string
local function check_signature(signature, op)
  local arity, output = arity_of(op), signature.outputs[1]
  local rank = signature.result and 0 or 1
  local fits = #signature.inputs == arity and #signature.outputs == 1 and #signature.sizes == rank
    and tablex.find(subjects.DTYPES, output.dtype) ~= nil and (rank == 1 or C_TYPES[output.dtype] ~= nil)
  for _, argument in ipairs(fits and { output, table.unpack(signature.inputs) } or {}) do
    fits = fits and argument.dtype == output.dtype and #argument.sides == rank
      and (rank == 0 or marshal.shape(argument, { [signature.sizes[1].name] = SOME_SIZE })[1] == SOME_SIZE)
  end
  if fits then return end
  error(("a kernel for %s must look like 'float f(float x%s)' or 'void f(const float x[n], %sfloat out[n], int64_t n)',"
    .. " with one of %s throughout"):format(op, arity == 2 and ", float y" or "",
    arity == 2 and "const float y[n], " or "", table.concat(subjects.DTYPES, ", ")), 0)
end

---@param bytes string
---@return string the inside of a C string literal
local function quoted(bytes)
  return (bytes:gsub("[^%w/._-]", function(byte) return ("\\%03o"):format(byte:byte()) end))
end

---A CUDA kernel that calls a scalar function for each element.
---@param definition vernier.KernelDefinition
---@param signature vernier.Signature
---@return vernier.Kernel
local function launch_over(definition, signature)
  local element, source = C_TYPES[signature.result.dtype], definition.source or ""
  local function each(form)
    local operands = table.move({ "x", "y" }, 1, #signature.inputs, 1, {})
    return table.concat(tablex.imap(function(name) return form:format(element, name) end, operands), ", ")
  end
  definition.code = DEVICE_LOOP:gsub("%$(%u+)", {
    TYPE = element, NAME = signature.name, ARRAYS = each "const %s *%s", ELEMENTS = each "%.0s%s[i]",
    FILE = quoted(source), CODE = utils.readfile(source) or error("cannot read " .. source, 0),
  })
  definition.signature = ("void vernier_each(%s, %s out[n], int64_t n)"):format(each "const %s %s[n]", element)
  definition.flags = { "-I" .. path.dirname(path.abspath(source)), table.unpack(definition.flags or {}) }
  definition.source = nil
  return vn.kernel(definition)
end

---@param definition vernier.KernelDefinition
---@param op string
---@return vernier.Kernel kernel over arrays
---@return vernier.Signature signature as the user gave it
local function build(definition, op)
  if (definition.source or ""):find "%.cu$" then
    local signature = core.entry("kernel", parse)(definition.signature)
    check_signature(signature, op)
    definition.launch = definition.launch or thread_each
    return signature.result and launch_over(definition, signature) or vn.kernel(definition), signature
  end
  local kernel = vn.kernel(definition)
  local signature = kernel.signature
  if kernel.functions then error("a survey takes one function, so its name cannot hold a *", 0) end
  check_signature(signature, op)
  local names = tablex.imap(function(input) return input.name end, signature.inputs)
  return signature.result and kernel:elementwise(names) or kernel, signature
end

---Halves a batch that has a fault, for as long as one half has it too.
---@param call fun(operands: string[], seconds: number): string?, vernier.Fault?
---@param operands string[]
---@param size integer
---@param fault vernier.Fault
---@param seconds number
---@return string[] operands
---@return vernier.Fault
local function narrow(call, operands, size, fault, seconds)
  local cut = #operands[1] // size // 2 * size
  for _, ends in ipairs(cut > 0 and { { 1, cut }, { cut + 1, -1 } } or {}) do
    local half = tablex.imap(string.sub, operands, ends[1], ends[2])
    local _, again = call(half, seconds)
    if again and again.kind == fault.kind then
      return narrow(call, half, size, fault.kind == "hang" and fault or again, math.max(seconds / 2, LEAST_SECONDS))
    end
  end
  return operands, fault
end

---@param op string
---@param given vernier.AccuracyKernel
---@param watch? function called before each call that looks for the cause of a fault
---@return vernier.AccuracySubject
function subjects.kernel(op, given, watch)
  local definition, seconds = tablex.copy(given), given.timeout or SECONDS
  definition.signature, definition.timeout = with_names(given.signature), nil
  local kernel, signature = build(definition, op)
  local dtype = signature.outputs[1].dtype
  local size = dtypes.by_name[dtype].size
  kernel.worker.is_quiet = true
  local function call(operands, timeout)
    if watch then watch() end
    local sizes = { [kernel.signature.sizes[1].name] = #operands[1] // size }
    local outputs, fault = kernel.worker:call(marshal.call(kernel, tablex.imap(vector, operands, dtype), sizes),
      SETTING, timeout)
    return outputs and outputs[1], fault
  end
  local function run(...)
    local got, fault = call({ ... }, seconds)
    if not fault then return got end
    local operands, cause = narrow(call, { ... }, size, fault, seconds / 2)
    ---@cast cause vernier.AccuracyFault
    if #operands[1] == size then cause.input = tablex.imap(function(x) return vector(x, dtype):item() end, operands) end
    return nil, cause
  end
  return {
    op = op, arity = #signature.inputs, dtype = dtype, device = kernel.facts.device, kernel = signature.name,
    run = core.entry(signature.name, run),
  }
end

return subjects
