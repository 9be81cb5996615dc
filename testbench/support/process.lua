-- The one supervisor of child processes: kernel workers, search workers, compilers and the bench's peers.
-- A child has a session of its own and no standard input, and keeps its temporary files with ours. It is killed, with
-- all that it started, when it hangs, when its handle is closed or collected, and when this process ends.
local core = require "vernier.core"
local system = require "vernier.system"

local process = {}

---@alias vernier.Ending "hang"|"signal"|"exit" the number that follows it is the signal or the exit status

---Bytes travel both ways on one socket, which is descriptor 3 of a spawned child.
---@class vernier.Process
---Sends bytes, forgets what was printed, and starts a time limit. A failure shows when the answer is read.
---The limit counts the time that the child computes or sleeps, but not the time that it waits for a core.
---@field send fun(self: vernier.Process, bytes: string, seconds?: number)
---Waits for exactly so many bytes. If they never come, the child is ended and this says how.
---@field receive fun(self: vernier.Process, size: integer): string?, vernier.Ending?, integer?
---The same without waiting: gives what has come, which may be "". Any byte starts the time limit anew.
---@field poll fun(self: vernier.Process): string?, vernier.Ending?, integer?
---@field printed fun(self: vernier.Process, most?: integer): string the end of its kept output, until `stop`
---@field is_running fun(self: vernier.Process): boolean false once it was ended, and in a forked copy of its parent
---@field stop fun(self: vernier.Process, patience?: number) gives it that many seconds to leave by itself first

---@class vernier.ProcessOptions
---@field keep_output? boolean what it prints goes to `printed`, and not to our streams
---@field environment? string[] each NAME=VALUE, on top of ours
---@field timeout? number seconds, for `process.run`

---@param words string[] the program, which is looked for on the path, and its arguments
---@param options? vernier.ProcessOptions
---@return vernier.Process? child
---@return string? problem
function process.spawn(words, options)
  core.trim_devices() -- the child may need the memory that a GPU's pool holds
  local child, problem = system.spawn(words, options and options.environment or {}, options and options.keep_output)
  return child, problem and ("cannot start %s: %s"):format(words[1], problem)
end

---Runs `main` in a copy of this process, closures and all. OpenMP works there; CUDA does not, if it was in use here.
---@type fun(main: fun(parent: vernier.Process), keep_output?: boolean): vernier.Process?, string?
process.fork = system.fork

---In a spawned child, the way to its parent.
---@type fun(): vernier.Process
process.parent = system.parent

---Waits for a moment, or until one of the children has something for `poll`.
---@type fun(children: vernier.Process[])
process.wait = system.wait

---From now on SIGINT, SIGTERM and SIGHUP only show in `process.interrupted`, and a broken pipe is no signal.
---@type fun()
process.catch_signals = system.catch_signals

---@type fun(): integer? signal
process.interrupted = system.interrupted

---Where vernier's C modules and worker programs lie.
---@type string
process.MODULE_FOLDER = system.module_path():match "^(.*)/"

---@param number integer
---@return string name such as SIGSEGV
function process.signal_name(number)
  for name, value in pairs(require("luv").constants) do
    if value == number and name:find "^SIG" and name ~= "SIGIOT" and name ~= "SIGPOLL" then return name end
  end
  return "signal " .. number
end

---@param ending vernier.Ending?
---@param number integer?
---@return string predicate such as "crashed: SIGSEGV"
function process.describe(ending, number)
  if ending == "signal" then return "crashed: " .. process.signal_name(number --[[@as integer]]) end
  return ending == "hang" and "hung" or ("exited with status %d"):format(number)
end

---Runs a program to its end, with no shell between.
---@param words string[]
---@param options? vernier.ProcessOptions
---@return boolean ok it exited with status 0
---@return string output both streams, or why it did not start
---@return vernier.Ending? ending nil if it did not start
---@return integer? number
function process.run(words, options)
  options = options or {}
  local child <close>, problem = process.spawn(words, { keep_output = true, environment = options.environment })
  if not child then return false, problem --[[@as string]] end
  child:send("", options.timeout)
  while true do
    local stray, ending, number = child:receive(1)
    if not stray then return ending == "exit" and number == 0, child:printed(), ending, number end
  end
end

return process
