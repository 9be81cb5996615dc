-- Runs, describes and shrinks single cases of a sweep in a worker, where they may crash or hang.
local core = require "vernier.core"
local definition = require "vernier.sweep.definition"
local progress = require "vernier.support.progress"
local replay = require "vernier.cases.replay"
local search = require "vernier.cases.search"
local summary = require "vernier.sweep.summary"

local clock = core.public.clock

---@class vernier.Remote
---@field timeout number
---@field slowest number seconds of the slowest case that has returned, as far as the caller knows
---@field package workers vernier.Workers its first is used
---@field package name string
local Remote = {}
Remote.__index = Remote

-- A hang is shrunk with a timeout of so many times the slowest case, which grows if that proves too short.
local HANG_FACTOR, LEAST_HANG_SECONDS, HANG_GROWTH <const> = 10, 0.2, 4

---@param workers vernier.Workers
---@param sweep vernier.Sweep
---@return vernier.Remote
function Remote.new(workers, sweep)
  local timeout = sweep.timeout or definition.TIMEOUT
  return setmetatable({ workers = workers, name = sweep.name, timeout = timeout, slowest = 0 }, Remote)
end

---@param self vernier.Remote
---@param request string
---@param which vernier.Choice[]|{seed: integer, case: integer}
---@param timeout number
---@return table answer with the choices that were made
local function ask(self, request, which, timeout)
  local workers, choices = self.workers, {}
  while not workers:is_ready(1) do workers:wait() end
  workers:send(1, { request, self.name, which.case and which or { tokens = replay.tokens(which) } }, timeout)
  while true do
    local answer, ending, number = workers:read(1)
    answer = ending and search.fatal_outcome(ending, number, timeout) or answer
    if not answer then
      workers:wait()
    elseif answer.token then
      choices[#choices + 1] = replay.choices(answer.token .. ":")[1]
    else
      answer.choices = choices
      return answer
    end
  end
end

---Runs one case, given by its choices or by its seed and number. A crash or a hang is a failure.
---@param which vernier.Choice[]|{seed: integer, case: integer}
---@param timeout? number
---@return vernier.Outcome
function Remote:evaluate(which, timeout)
  return ask(self, "evaluate", which, timeout or self.timeout)
end

---@param choices vernier.Choice[]
---@return string text the arguments that `generate` makes of them
---@return boolean has_returned
function Remote:describe(choices)
  local text = ask(self, "describe", choices, self.timeout).text
  return text or "(generate itself did not return)", text ~= nil
end

---Waiting out the whole timeout for every candidate would take hours, so a hang is shrunk with a short one. The result
---is then checked with the whole.
---@param found vernier.Outcome it needs no choices
---@param which vernier.Choice[]|{seed: integer, case: integer} the case
---@param seconds number
---@return vernier.Outcome smallest
---@return string? note
function Remote:shrink(found, which, seconds)
  local timeout = self.timeout
  if found.signature == "hang" then
    timeout = math.min(timeout, math.max(LEAST_HANG_SECONDS, HANG_FACTOR * self.slowest))
  end
  local function evaluate(choices)
    progress.show(1, "shrinking a failure")
    return self:evaluate(choices, timeout)
  end
  local again = evaluate(which)
  found.choices, found.message = again.choices, found.message or again.message or "it failed in an earlier run"
  if again.status ~= "fail" or again.signature ~= found.signature then
    return found, "it did not fail that way again, so it may depend on chance or on earlier cases"
  end
  local deadline = clock() + seconds
  while true do
    local smallest, finished = require "vernier.cases.shrink"(found, evaluate, deadline - clock())
    if smallest ~= found and timeout < self.timeout then smallest = self:evaluate(smallest.choices) end
    if smallest.signature == found.signature then return smallest, not finished and summary.CUT_SHORT or nil end
    timeout = math.min(self.timeout, HANG_GROWTH * timeout)
  end
end

return Remote
