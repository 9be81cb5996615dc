-- A process that calls one kernel: every runner's start, call, time and stop. Its side is runners/worker/worker.h.
local arguments = require "vernier.arguments"
local dtypes = require "vernier.dtypes"
local faults = require "vernier.kernel.faults"
local process = require "vernier.support.process"
local request = require "vernier.kernel.request"
local structs = require "vernier.kernel.structs"

---@class vernier.Worker
---@field kernel vernier.Kernel
---@field work integer what its calls have cost, in about nanoseconds, if the runner counts that
---@field is_quiet boolean it keeps what the kernel prints for the message of a fault, and does not pass it to stderr
---@field process? vernier.Process
---@field package last? vernier.KernelCall whose data the process holds
---@field package returned table<string, string> its outputs by name
local Worker = {}
Worker.__index = Worker

---@param poison string
---@param dtype vernier.Dtype
---@return string bytes of an element that the kernel has not written
function Worker.poison_bytes(poison, dtype)
  return ("j"):pack(request.poison(poison, dtype)):rep(2):sub(1, dtypes.by_name[dtype].size)
end

local OUTCOMES = {
  [0] = "done", "refused", "no device", "not callable", "fault", "signal", "read", "write", "access",
}
local REPLY, GOES_ON = "jjjjj", 1
local REPLY_BYTES, SECONDS_TO_LOAD, PRINTED_BYTES, LONGEST_TEXT = REPLY:packsize(), 120, 600, 1 << 16
---Longer parts of a request are sent as they are, since joining them would double their memory.
local LONGEST_JOINED = 1 << 16

---@param child vernier.Process
---@param parts string[]
---@param seconds number
local function send(child, parts, seconds)
  local first = 1
  for i = 1, #parts do
    local part = parts[i]
    if #part > LONGEST_JOINED then
      if first < i then child:send(table.concat(parts, "", first, i - 1), seconds) end
      child:send(part, seconds)
      first = i + 1
    end
  end
  child:send(table.concat(parts, "", first), seconds)
end

---@param child vernier.Process
---@param read fun(child: vernier.Process, length: integer, detail: integer, offset: integer): any, any, integer?
---@return any result of `read`
---@return vernier.WorkerEvent? event
local function receive(child, read)
  local reply, ending, number = child:receive(REPLY_BYTES)
  local result
  if reply then
    local length, code, argument, offset, detail = REPLY:unpack(reply)
    local outcome = OUTCOMES[code]
    if not outcome or length < 0 or outcome ~= "done" and length > LONGEST_TEXT then
      return nil, { outcome = "fault", text = "crash\nit writes to descriptor 3, which is the worker's" }
    elseif outcome ~= "done" then
      local text = child:receive(length)
      return nil, { outcome = outcome, argument = argument + 1, offset = offset, detail = detail, text = text or "" }
    end
    result, ending, number = read(child, length, detail, offset)
  end
  return result, not result and { outcome = ending, detail = number } or nil
end

---@param child vernier.Process
---@param length integer
---@return string?, vernier.Ending?, integer?
local function read_bytes(child, length)
  return child:receive(length)
end

---Ctrl-C in the REPL must not leave a process that is halfway through a reply.
local STOP_UNLESS_KEPT = {
  __close = function(guard)
    if not guard[1].process then guard[2]:stop() end
  end,
}

---Stops the process, unless all went well or it says that it goes on.
---@param self vernier.Worker
---@param parts string[]
---@param seconds number
---@param read function takes what follows a reply that says all went well
---@return any result
---@return vernier.WorkerEvent? event
local function exchange(self, parts, seconds, read)
  local child = assert(self.process)
  self.process = nil
  local _ <close> = setmetatable({ self, child }, STOP_UNLESS_KEPT)
  send(child, parts, seconds)
  local result, event = receive(child, read)
  if not event then
    self.process = child
    return result
  end
  event.printed, event.seconds = child:printed(PRINTED_BYTES), seconds
  if event.outcome == "fault" and event.detail == GOES_ON then self.process, self.last = child, nil end
  if event.outcome == "no device" then arguments.raise("device", "%s", event.text) end
  return nil, event
end

---Starts the process, unless it is running.
---@return string? file in which the function lies, if it was started and the runner says
---@return vernier.WorkerEvent? event why it did not start
function Worker:try_to_start()
  if self.process and self.process:is_running() then return end
  local program, spare = self.kernel.program, self.kernel.spare
  self.kernel.spare, self.last = nil, nil
  if spare and spare:is_running() then
    self.process = self.is_quiet and spare or spare:stop()
    if self.process then return end
  end
  local options = { keep_output = self.is_quiet, environment = program.environment }
  local child, problem = process.spawn(program.words, options)
  if not child then arguments.raise("file", "%s", problem) end
  self.process = child
  return exchange(self, {}, SECONDS_TO_LOAD, read_bytes)
end

---The same, but raises an error if it does not start.
function Worker:start()
  local _, event = self:try_to_start()
  if event then faults.refuse_start(self.kernel, event) end
end

---The next call gets a new process, which knows nothing of earlier calls.
function Worker:stop()
  if self.process then self.process:stop() end
  self.process, self.last, self.returned = nil, nil, {}
end
Worker.__close = Worker.stop

---@param self vernier.Worker
---@param call vernier.KernelCall
---@return function read gives the outputs by name
local function output_reader(self, call)
  local signature, returned = self.kernel.signature, self.returned
  return function(child, _, unchanged, work)
    self.work = self.work + work
    for i = signature.result and 0 or 1, #signature.arguments do
      local argument = i == 0 and signature.result or signature.arguments[i]
      local is_returned = argument.role == "output" or argument.role == "inout"
      if is_returned and (i == 0 or unchanged >> i - 1 & 1 == 0) then
        local bytes, ending, number = child:receive(call.lengths[argument.name])
        if not bytes then return nil, ending, number end
        returned[argument.name] = bytes
        for _, field in ipairs(argument.fields or {}) do
          returned[field.name] = structs.unpack(field, bytes)
        end
      end
    end
    return returned
  end
end

---@param call vernier.KernelCall
---@param setting vernier.Setting
---@param seconds number
---@return string[]? outputs the bytes of each, without gaps
---@return vernier.Fault? fault
function Worker:call(call, setting, seconds)
  self:start()
  local signature = self.kernel.signature
  local parts = request.call(self.kernel, call, setting, call == self.last, seconds)
  local returned, event = exchange(self, parts, seconds + (self.kernel.program.extra_seconds or 0),
    output_reader(self, call))
  if event then
    if event.outcome == "refused" then arguments.raise("value", "%s", event.text) end
    local missing = event.outcome == "exit" and event.printed:match "symbol lookup error: ([^\n]*)"
    if missing then faults.refuse_start(self.kernel, { outcome = "refused", text = missing }) end
    return nil, faults.of_event(event, signature, call)
  end
  self.last = call
  local outputs = {}
  for i, output in ipairs(signature.outputs) do
    outputs[i] = returned[output.name]
    local fault = output.dtype == "bool" and faults.of_bools(output, call, outputs[i],
      request.poison(setting.poison, output.owner and "float32" or "bool"))
    if fault then return nil, fault end
  end
  return outputs
end

---@param self vernier.Worker
---@param parts string[]
---@param read function
---@return any
local function ask(self, parts, read)
  local last = self.last
  local result, event = exchange(self, parts, math.huge, read)
  if not event then return result end
  local fault = faults.of_event(event, self.kernel.signature, last)
  arguments.raise("value", "%s", event.outcome == "refused" and event.text or fault.kind .. ": " .. fault.text)
end

---Repeats the last call, on its arrays as they lie in the worker.
---@param times integer
---@return number seconds that the calls took there
function Worker:time(times)
  return ask(self, request.time(times), function(_, _, nanoseconds) return nanoseconds / 1e9 end)
end

---Reads what an instrumented build has gathered, from its `const void *name(size_t *size)`.
---@param name string starts with vernier_, since a built library exports nothing else
---@return string bytes
function Worker:fetch(name)
  self:start()
  return ask(self, request.fetch(name), read_bytes)
end

---@param kernel vernier.Kernel
---@param is_quiet boolean
---@return vernier.Worker
function Worker.new(kernel, is_quiet)
  return setmetatable({ kernel = kernel, is_quiet = is_quiet, returned = {}, work = 0 }, Worker)
end

return Worker
