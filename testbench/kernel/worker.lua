-- A process that calls one kernel. The other side of the protocol is worker/worker.h.
local arguments = require "vernier.arguments"
local core = require "vernier.core"
local dtypes = require "vernier.dtypes"
local faults = require "vernier.kernel.faults"
local programs = require "vernier.kernel.program"

---The arguments of one call, ready to send.
---@class vernier.KernelCall
---@field bytes table<string, string> by name, for all but the outputs
---@field shapes table<string, integer[]>
---@field lengths table<string, integer> in bytes
---@field launch integer[] a CUDA kernel's grid, block and shared bytes

---How the arrays of a call lie in memory.
---@class vernier.Setting
---@field place "end"|"start"|"shifted" against the upper guard, the lower one, or off every wide alignment
---@field poison "nan"|"large"|"zero" what outputs, the stack and new heap blocks hold at first
---@field turn? integer varies the shifts
---@field protect? boolean inputs are read-only

---@class vernier.Worker
---@field kernel vernier.Kernel
---@field is_quiet boolean it keeps what the kernel prints, for the message of a fault
---@field process? vernier.WorkerProcess
---@field last? vernier.KernelCall without its bytes
local Worker = {}
Worker.__index = Worker

local ROLES = { size = 0, parameter = 0, input = 1, output = 2, inout = 3 }
local OUTCOMES = {
  [0] = "done", "refused", "no symbol", "signal", "read", "write", "access", "input", "mode", "device", "no device",
}
local RESULT_BYTES, SECONDS_TO_LOAD = 16, 60
local REQUEST = "j jjjj jjj jjj j"
local SIGINT = 2
local DIRT = { nan = 0xff, large = 0x5b, zero = 0 }

local CODES = {}
for code, info in ipairs(core.dtypes) do
  CODES[info.name] = code - 1
end

---Each is a NaN, or a large positive value, in every floating dtype.
local POISONS = { nan = 0xffd5ffd5ffd5ffd5, large = 0x7b5a7b5a7b5a7b5a, zero = 0 }

---@param poison "nan"|"large"|"zero"
---@param dtype vernier.Dtype
---@return integer pattern eight bytes
function Worker.poison(poison, dtype)
  local info = dtypes.by_name[dtype]
  if info.part == "float64" and poison == "nan" then return 0xfffdffd5fffdffd5 end
  return info.size == 1 and (POISONS[poison] & 0xff) * 0x0101010101010101 or POISONS[poison]
end

---Where an array starts, in bytes from the lower guard; -1 puts its end at the upper one. In the first
---eight turns all arrays are shifted alike. Replay strings hold the turn, so this never changes.
---@param setting vernier.Setting
---@param position integer of the argument
---@param alignment integer in bytes
---@return integer
local function placement(setting, position, alignment)
  if setting.place ~= "shifted" then return setting.place == "end" and -1 or 0 end
  local turn = setting.turn or 0
  local steps = turn < 8 and turn + 1 or math.max(0, (turn * 0x9e3779b97f4a7c15 >> 4 * (position % 15) & 15) - 7)
  return 256 + steps * alignment
end

---@param kernel vernier.Kernel
---@param call vernier.KernelCall
---@param setting vernier.Setting
---@return string
local function encode(kernel, call, setting)
  local signature = kernel.signature
  local count = #signature.arguments
  local parts = {
    REQUEST:pack(0, count, signature.result and CODES[signature.result.dtype] or -1,
      setting.protect and 1 or 0, DIRT[setting.poison], table.unpack(call.launch)),
  }
  for i, argument in ipairs(signature.arguments) do
    -- An output's surroundings differ from an input's, or a copy of one onto the other would not show.
    local poison = Worker.poison(setting.poison, argument.dtype)
    if argument.role == "input" and setting.poison ~= "zero" then poison = poison ~ 0x0008000800080008 end
    local info = dtypes.by_name[argument.dtype] -- CUDA aligns a complex number as a whole, and C as a part
    local start = placement(setting, i, kernel.program.is_cuda and info.size or dtypes.by_name[info.part].size)
    parts[1 + i] = ("jjjjj"):pack(ROLES[argument.role], CODES[info.name], call.lengths[argument.name], start, poison)
  end
  for i, argument in ipairs(signature.arguments) do
    parts[1 + count + i] = call.bytes[argument.name] or ""
  end
  return table.concat(parts)
end

---Stops the process, unless all went well.
---@param request string
---@param seconds number
---@return string? payload
---@return vernier.WorkerEvent? event
---@return integer? detail of a reply that says all went well
function Worker:exchange(request, seconds)
  local process = assert(self.process)
  self.process = nil -- Ctrl-C in the REPL must not leave one here that is dead, or halfway through a reply
  local reply, payload, number = process:exchange(request, seconds)
  self.process = reply and process
  local event = { outcome = payload, detail = number, seconds = seconds }
  if reply then
    local _, outcome, argument, offset, detail = ("jjjjj"):unpack(reply)
    if OUTCOMES[outcome] == "done" then return payload, nil, detail end
    event = { outcome = OUTCOMES[outcome], argument = argument + 1, offset = offset, detail = detail, text = payload }
  end
  event.printed = process:printed()
  process:stop()
  self:stop()
  if event.outcome == "no device" then arguments.raise("device", "%s", payload) end
  return nil, event
end

---Starts the process, unless it is running.
function Worker:start()
  if self.process then return end
  local program = self.kernel.program
  self.process = core.start_worker(self.is_quiet, table.unpack(program.words))
  local _, event = self:exchange("", SECONDS_TO_LOAD)
  if not event then return end
  if event.outcome == "no symbol" then programs.refuse_symbol(program, self.kernel.name) end
  local reason = event.outcome == "refused" and event.text or faults.of_event(event).text
  local prefix = program.binary .. ": "
  if reason:sub(1, #prefix) == prefix then reason = reason:sub(#prefix + 1) end
  arguments.raise("file", "cannot load %s: %s", program.origin, reason)
end

---The next call gets a new process, which knows nothing of earlier calls.
function Worker:stop()
  if self.process then self.process:stop() end
  self.process = nil
end
Worker.__close = Worker.stop

---@param call vernier.KernelCall
---@param setting vernier.Setting
---@param seconds number
---@return string[]? outputs the bytes of each
---@return vernier.Fault? fault
function Worker:call(call, setting, seconds)
  local signature = self.kernel.signature
  local was_idle = self.process ~= nil
  self:start()
  self.last = { shapes = call.shapes, lengths = call.lengths, launch = call.launch, bytes = {} }
  local payload, event = self:exchange(encode(self.kernel, call, setting), seconds)
  if was_idle and event and event.outcome == "signal" and event.detail == SIGINT then -- an earlier Ctrl-C ended it
    return self:call(call, setting, seconds)
  end
  if not payload then
    assert(event)
    if event.outcome == "refused" then
      arguments.raise(self.kernel.program.is_cuda and "device" or "memory", "%s", event.text)
    end
    return nil, faults.of_event(event, signature, call)
  end
  local outputs, at = {}, RESULT_BYTES + 1
  for i, output in ipairs(signature.outputs) do
    local length = call.lengths[output.name]
    if output == signature.result then
      outputs[i] = payload:sub(1, length)
    else
      outputs[i], at = payload:sub(at, at + length - 1), at + length
    end
  end
  return outputs
end

---Repeats the last call, on its arrays as they lie in the worker.
---@param times integer
---@return number seconds that the calls took there
function Worker:time(times)
  local request = ("j"):pack(times) .. ("\0"):rep(REQUEST:packsize() - ("j"):packsize())
  local _, event, nanoseconds = self:exchange(request, math.huge)
  if event then
    local fault = faults.of_event(event, self.kernel.signature, self.last)
    arguments.raise("value", "%s: %s", fault.kind, fault.text)
  end
  return nanoseconds / 1e9
end

---@param kernel vernier.Kernel
---@param is_quiet boolean
---@return vernier.Worker
function Worker.new(kernel, is_quiet)
  return setmetatable({ kernel = kernel, is_quiet = is_quiet }, Worker)
end

return Worker
