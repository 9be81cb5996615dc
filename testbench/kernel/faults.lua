-- Words for what a worker saw. Elements are named as the kernel's own code would name them.
local arguments = require "vernier.arguments"
local layout = require "vernier.kernel.layout"
local process = require "vernier.support.process"

local faults = {}

---Such as "out-of-bounds read", "changed input", "crash" or "hang". A runner may add kinds of its own.
---@alias vernier.FaultKind string

---@class vernier.Fault
---@field kind vernier.FaultKind
---@field text string
---@field array? string the one that a stray access belongs to
---@field distance? integer of a stray access past an array: bytes from its end, 0 for the first byte after it
---@field is_unsupported? boolean the kernel has an instruction that this processor lacks

---@class vernier.WorkerEvent
---@field outcome string
---@field argument? integer
---@field offset? integer in bytes from the array's pointer, or the cause of a signal
---@field detail? integer a signal or an exit status
---@field text? string
---@field seconds? number
---@field printed? string

local SIGNALS = {
  SIGILL = "a trap that the compiler put in place of undefined behaviour",
  SIGABRT = "abort, a failed assert, an uncaught exception or a damaged heap",
  SIGBUS = "a bad address",
  SIGFPE = "an integer division by zero, or of the lowest value by -1",
  SIGKILL = "perhaps for lack of memory",
  SIGSEGV = "a bad address, or a stack overflow",
}
local UNKNOWN_INSTRUCTION = 1
local CAUSES = { "an instruction that this processor lacks", "a misaligned vector access, or a wild pointer" }
local ACCESSES = { read = "reads", write = "writes", access = "reads or writes" }

---@param name string
---@param shape integer[]
---@param offset integer in elements, from 0
---@return string text such as "x[0][3]"
function faults.element(name, shape, offset)
  if #shape == 0 then return name == "return" and "the return value" or name end
  local text = ""
  for axis = #shape, 1, -1 do
    text, offset = ("[%d]%s"):format(offset % shape[axis], text), offset // shape[axis]
  end
  return name .. text
end

---@param event vernier.WorkerEvent
---@param array vernier.KernelArgument
---@param call vernier.KernelCall
---@return vernier.Fault
local function describe_access(event, array, call)
  local name, size = array.name, array.element_size
  local offset, span = event.offset // size, call.spans[name] // size
  local by_whom = (event.text or "") ~= "" and ", in " .. event.text or ""
  local index = layout.element_at(call.shapes[name], call.strides[name], offset)
  if index then
    local text = ("it writes %s, though %s is const"):format(faults.element(name, call.shapes[name], index), name)
    return { kind = "changed input", text = text .. by_whom, array = name }
  end
  local elements = ("%d element%s"):format(span, span == 1 and "" or "s")
  local extent = call.spans[name] == call.lengths[name] and "its " .. elements or "its span of " .. elements
  local where = offset < 0 and "before the start of " .. extent or offset >= span and "past the end of " .. extent
    or "in a gap between its elements"
  return {
    kind = "out-of-bounds " .. event.outcome, array = name,
    text = ("it %s %s[%d], %s%s"):format(ACCESSES[event.outcome], name, offset, where, by_whom),
    distance = offset >= span and event.offset - call.spans[name] or nil,
  }
end

---@param event vernier.WorkerEvent
---@return vernier.Fault
local function describe_end(event)
  if event.outcome == "hang" then
    return { kind = "hang", text = ("it does not return within %g s"):format(event.seconds) }
  elseif event.outcome == "exit" then
    return { kind = "crash", text = ("it ends the process with status %d"):format(event.detail) }
  elseif event.outcome ~= "signal" then
    local kind, text = (event.text or ""):match "^([^\n]*)\n(.*)"
    return { kind = kind or "crash", text = text or event.text or event.outcome }
  end
  local signal = process.signal_name(event.detail)
  local cause = CAUSES[event.offset] or SIGNALS[signal]
  return {
    kind = "crash", text = ("it dies of %s%s"):format(signal, cause and (" (%s)"):format(cause) or ""),
    is_unsupported = event.offset == UNKNOWN_INSTRUCTION or nil,
  }
end

---@param event vernier.WorkerEvent
---@param signature? vernier.Signature
---@param call? vernier.KernelCall
---@return vernier.Fault
function faults.of_event(event, signature, call)
  local array = ACCESSES[event.outcome] and signature and signature.arguments[event.argument]
  local fault = array and call and describe_access(event, array, call) or describe_end(event)
  local printed = (event.printed or ""):match "^%s*(.-)%s*$"
  if printed ~= "" then fault.text = ("%s\n  it printed: %s"):format(fault.text, printed:gsub("\n", "\n    ")) end
  return fault
end

---A bool that is neither 0 nor 1, such as a SIMD mask, makes its reader misbehave. A tensor would hide it.
---@param output vernier.KernelArgument
---@param call vernier.KernelCall
---@param bytes string
---@param poison integer a byte of which is only unwritten, and shows as that
---@return vernier.Fault?
function faults.of_bools(output, call, bytes, poison)
  local unwritten = output.name == "return" and "" or ("<I2"):pack(poison & 0xffff):gsub("%p", "%%%0")
  local at = bytes:find("[^\0\1" .. unwritten .. "]")
  return at and {
    kind = "wrong value", array = output.name,
    text = ("%s holds the byte 0x%02x, but a bool must be 0 or 1"):format(
      faults.element(output.name, call.shapes[output.name], at - 1), bytes:byte(at)),
  }
end

---Raises the error of a worker that did not start.
---@param kernel vernier.Kernel
---@param event vernier.WorkerEvent
function faults.refuse_start(kernel, event)
  local origin = kernel.program.origin
  if event.outcome == "not callable" then arguments.raise("value", "%s of %s %s", kernel.name, origin, event.text) end
  if event.outcome ~= "refused" then
    arguments.raise("file", "cannot load %s, or run its setup: %s", origin, faults.of_event(event).text)
  end
  local missing = event.text:match "undefined symbol: .*"
  arguments.raise("file", "cannot load %s: %s", origin,
    missing and missing .. "; add the file or the -l library that defines it" or event.text)
end

return faults
