-- The workers of `vernier sweep`, and single cases run in one of them.
local process = require "vernier.support.lines"
local replay = require "vernier.cases.replay"
local worker = require "vernier.sweep.worker"

---@class vernier.Pool
---@field size integer
---@field package words string[]
---@field package children table<integer, vernier.LineProcess>
---@field package ready table<vernier.LineProcess, boolean>
local pool = {}
pool.__index = pool

-- What a call raises when the sweep cannot go on, through no fault of a case. `problem` is nil after a signal.
---@alias vernier.Abort {is_abort: true, problem: string?}

---@param problem string?
---@return any never
function pool.abort(problem)
  error { is_abort = true, problem = problem }
end

local LOADING_TIME <const> = 300

---@param words string[] the command line of a worker
---@param size integer
---@return vernier.Pool
function pool.new(words, size)
  return setmetatable({ words = words, size = size, children = {}, ready = setmetatable({}, { __mode = "k" }) }, pool)
end

---The worker in a place if it is ready. It is started if need be.
---@param place integer
---@return vernier.LineProcess?
function pool:poll(place)
  if not self.children[place] then
    local started, problem = process.start(self.words)
    self.children[place] = started or pool.abort(problem)
  end
  local child = self.children[place]
  if self.ready[child] then return child end
  local line = child:read()
  if line and line ~= "ready" then pool.abort(worker.split(line)[2]) end
  local problem = not line and select(2, child:fate(LOADING_TIME)) or nil
  if problem then pool.abort("a worker could not load the sweep file: " .. problem) end
  self.ready[child] = line ~= nil
  return line and child
end

---@param place integer
---@param patience? number seconds that it gets to leave by itself
function pool:dismiss(place, patience)
  local child = self.children[place]
  self.children[place] = nil
  if child then child:stop(patience or 0) end
end

---@param patience number
function pool:close(patience)
  for place = 1, self.size do
    self:dismiss(place, patience)
  end
end

---@param self vernier.Pool
---@param request string
---@param timeout number
---@return string[]? answer nil when the worker crashed or hung
---@return vernier.Outcome outcome with the choices made so far, and the crash or the hang
local function ask(self, request, timeout)
  local outcome, child = { status = "fail", choices = {} }, nil
  while not process.interrupted do
    if not child then
      child = self:poll(1)
      if child then child:send(request) end
    end
    if child then
      for line in child.read, child do
        local fields = worker.split(line)
        if fields[1] == "refused" then pool.abort(fields[2]) end
        if fields[1] ~= "choice" then return fields, outcome end
        table.insert(outcome.choices, replay.choices(fields[2] .. ":")[1])
      end
      outcome.signature, outcome.message = child:fate(timeout)
      if outcome.signature then
        self:dismiss(1)
        return nil, outcome
      end
    end
    process.wait(0.02)
  end
  self:dismiss(1)
  return pool.abort(), outcome
end

---Runs one case, given by its choices or by its seed and number. A crash or a hang is a failure.
---@param name string
---@param which vernier.Choice[]|{seed: integer, case: integer}
---@param timeout number
---@return vernier.Outcome
function pool:evaluate(name, which, timeout)
  local request = which.case and worker.join("one", name, which.seed, which.case)
    or worker.join("try", name, replay.tokens(which))
  local answer, outcome = ask(self, request, timeout)
  if answer then outcome.status, outcome.signature, outcome.message = answer[2], answer[3], answer[4] end
  return outcome
end

---@param name string
---@param choices vernier.Choice[]
---@param timeout number
---@return string text the arguments that `generate` makes of them
function pool:describe(name, choices, timeout)
  local answer = ask(self, worker.join("show", name, replay.tokens(choices)), timeout)
  return answer and answer[2] or "(generate itself did not return)"
end

return pool
