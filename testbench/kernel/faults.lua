-- Words for what a worker saw. Elements are named as the kernel's own code would name them.
local dtypes = require "vernier.dtypes"

local faults = {}

---@alias vernier.FaultKind
---| "wrong value"
---| "unwritten output"
---| "uninitialised memory"
---| "out-of-bounds read"
---| "out-of-bounds write"
---| "out-of-bounds access"
---| "changed input"
---| "assumed alignment"
---| "varying results"
---| "leftover state"
---| "crash"
---| "hang"

---@class vernier.Fault
---@field kind vernier.FaultKind
---@field text string

---@class vernier.WorkerEvent
---@field outcome string
---@field argument? integer
---@field offset? integer in bytes from the array's start
---@field detail? integer a signal or an exit status
---@field text? string
---@field seconds? number
---@field printed? string

local SIGNALS = {
  [4] = "SIGILL (an illegal instruction, or a trap that the compiler put in place of undefined behaviour)",
  [5] = "SIGTRAP",
  [6] = "SIGABRT (abort, a failed assert or a damaged heap)",
  [7] = "SIGBUS (a bad address)",
  [8] = "SIGFPE (an integer division by zero, or of the lowest value by -1)",
  [9] = "SIGKILL (perhaps for lack of memory)",
  [11] = "SIGSEGV (a bad address, or a stack overflow)",
}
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
---@param signature vernier.Signature
---@param call vernier.KernelCall
---@return vernier.FaultKind, string
local function describe_access(event, signature, call)
  local array = signature.arguments[event.argument]
  local size = dtypes.by_name[array.dtype].size
  local offset, count = event.offset // size, call.lengths[array.name] // size
  if event.outcome == "input" then
    local element = faults.element(array.name, call.shapes[array.name], offset)
    return "changed input", ("it writes %s, though %s is const"):format(element, array.name)
  end
  return "out-of-bounds " .. event.outcome, ("it %s %s[%d], %s of its %d element%s"):format(
    ACCESSES[event.outcome], array.name, offset, offset < 0 and "before the start" or "past the end",
    count, count == 1 and "" or "s")
end

---@param event vernier.WorkerEvent
---@return vernier.FaultKind, string
local function describe_end(event)
  if event.outcome == "hang" then return "hang", ("it does not return within %g s"):format(event.seconds) end
  if event.outcome == "exit" then return "crash", ("it ends the process with status %d"):format(event.detail) end
  if event.outcome == "device" then return "crash", "the device reports: " .. event.text end
  if event.outcome == "mode" then
    return "leftover state", "it leaves the rounding mode or the flushing of subnormals changed"
  end
  return "crash", "it dies of " .. (SIGNALS[event.detail] or ("signal %d"):format(event.detail))
end

---@param event vernier.WorkerEvent
---@param signature? vernier.Signature
---@param call? vernier.KernelCall
---@return vernier.Fault
function faults.of_event(event, signature, call)
  local kind, text
  if signature and call and (ACCESSES[event.outcome] or event.outcome == "input") then
    kind, text = describe_access(event, signature, call)
  else
    kind, text = describe_end(event)
  end
  local printed = (event.printed or ""):match "^%s*(.-)%s*$"
  if printed ~= "" then text = ("%s\n  it printed: %s"):format(text, printed:gsub("\n", "\n    ")) end
  return { kind = kind, text = text }
end

return faults
