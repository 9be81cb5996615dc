-- Why two calls on the same input gave different results: finds out by changing one thing at a time.
local Worker = require "vernier.kernel.worker"
local dtypes = require "vernier.dtypes"
local faults = require "vernier.kernel.faults"
local judge = require "vernier.check.judge"

local POISONS = { "nan", "large", "zero" }

---Calls in this order tell a result that follows the poison from one that alternates, or varies by chance.
local ORDER = { 1, 1, 2, 3, 3, 3, 2, 2, 1, 3, 2, 1 }

---@param trial vernier.Trial
---@param suspect {name: string, at: integer?}
---@param by_poison table<integer, string[]>
---@return boolean
local function keeps_poison(trial, suspect, by_poison)
  for index, output in ipairs(trial.contract.signature.outputs) do
    if output.name == suspect.name and output.role == "output" and #output.sides > 0 and suspect.at then
      local size = dtypes.by_name[output.dtype].size
      for i, poison in ipairs(POISONS) do
        local pattern = Worker.poison_bytes(poison, output.dtype)
        if by_poison[i][index]:sub(suspect.at * size + 1, (suspect.at + 1) * size) ~= pattern then return false end
      end
      return true
    end
  end
  return false
end

---@param bench vernier.Bench
---@param trial vernier.Trial
---@param run integer
---@param suspect {name: string, at: integer?, text: string} the element that was wrong, or that differed
---@return string? kind nil when the same call always gives the same result
---@return string? text
return function(bench, trial, run, suspect)
  local setup, by_poison, change = trial:setup(run, bench.known), {}, nil
  for _, i in ipairs(ORDER) do
    setup.poison = POISONS[i]
    local bytes, fault = bench.worker:call(trial.call, setup, bench.seconds)
    if fault then return fault.kind, fault.text end
    ---@cast bytes string[]
    change = change or by_poison[i] and judge.difference(trial, by_poison[i], bytes)
    by_poison[i] = bytes
  end
  local by_fill = judge.difference(trial, by_poison[1], by_poison[3])
    or judge.difference(trial, by_poison[2], by_poison[3])
  for _, element in ipairs { suspect, by_fill } do
    if keeps_poison(trial, element, by_poison) then
      return "unwritten output", faults.element(element.name, trial.call.shapes[element.name], element.at)
        .. " is never written"
    end
  end
  if change then return "varying results", change.text end
  if not by_fill then return nil end
  local detects = trial.contract.kernel.facts.detects
  local held = detects.uninitialised_locals and "an output, a local variable or a heap block" or "an output"
  return "uninitialised memory",
    ("%s\n  the result depends on what %s held before, or on memory beside an array"):format(suspect.text, held)
end
