-- Names the cause of a finding, by changing one thing at a time in fresh processes.
local Worker = require "vernier.kernel.worker"
local dtypes = require "vernier.dtypes"
local faults = require "vernier.kernel.faults"
local judge = require "vernier.check.judge"
local tablex = require "pl.tablex"
local trial = require "vernier.check.trial"

local REPEATS = 5

---@class vernier.LoneCall
---@field bytes? string[]
---@field fault? vernier.Mismatch

---The first call of a new process.
---@param failed vernier.Trial
---@param setting vernier.Setting
---@param changes? table to the setting
---@return vernier.LoneCall
local function alone(failed, setting, changes)
  local worker <close> = Worker.new(failed.terms.kernel, true)
  local bytes, fault = worker:call(failed.call, tablex.union(setting, changes or {}), failed.terms.timeout)
  return { bytes = bytes, fault = bytes and judge.values(failed.terms, failed.expectations, bytes) or fault }
end

---@param failed vernier.Trial
---@param a vernier.LoneCall
---@param b vernier.LoneCall
---@return vernier.Fault? difference
local function differ(failed, a, b)
  if a.bytes and b.bytes and (failed.terms.repeatable ~= false or a.fault or b.fault) then
    return judge.difference(failed.terms, failed.expectations, a.bytes, b.bytes)
  end
  return (a.fault == nil) ~= (b.fault == nil) and (a.fault or b.fault) or nil
end

---@param failed vernier.Trial
---@param finding vernier.Finding
---@param calls table<string, vernier.LoneCall> by poison
---@return boolean
local function keeps_poison(failed, finding, calls)
  local output = failed.terms.signature.outputs[finding.output]
  if not output or output.role ~= "output" or #output.sides == 0 then return false end
  local size = dtypes.by_name[output.dtype].size
  for poison, call in pairs(calls) do
    local pattern = ("j"):pack(Worker.poison(poison, output.dtype)):rep(2):sub(1, size)
    if not call.bytes or call.bytes[finding.output]:sub(finding.at * size + 1, (finding.at + 1) * size) ~= pattern then
      return false
    end
  end
  return true
end

---@param failed vernier.Trial
---@param finding vernier.Finding
---@param setting vernier.Setting
---@return vernier.Fault?
local function blame_poison(failed, finding, setting)
  local calls = {}
  for _, poison in ipairs { "nan", "large", "zero" } do
    calls[poison] = alone(failed, setting, { poison = poison })
  end
  if keeps_poison(failed, finding, calls) then
    local name = failed.terms.signature.outputs[finding.output].name
    local element = faults.element(name, failed.call.shapes[name], finding.at)
    return { kind = "unwritten output", text = element .. " is never written" }
  end
  if not differ(failed, calls.nan, calls.zero) and not differ(failed, calls.large, calls.zero) then return nil end
  local held = failed.terms.kernel.program.is_cuda and "an output held before, or on memory beside an array"
    or "an output, a local variable or a heap block held before"
  return { kind = "uninitialised memory", text = ("%s\n  the result depends on what %s"):format(finding.text, held) }
end

---@param failed vernier.Trial
---@return boolean
local function always_fails(failed)
  for _ = 1, REPEATS do
    local worker <close> = Worker.new(failed.terms.kernel, true)
    if not trial.run(failed, worker, trial.ALL, failed.terms.timeout) then return false end
  end
  return true
end

---@param finding vernier.Fault
---@param kind vernier.FaultKind
---@param note string
---@return vernier.Fault
local function rename(finding, kind, note)
  return { kind = kind, text = finding.text .. "\n  " .. note }
end

---@param failed vernier.Trial
---@param finding vernier.Finding
---@return vernier.Fault
return function(failed, finding)
  local has_history, setting = #failed.cases > 1, failed.settings[finding.run]
  if finding.kind == "leftover state" or finding.kind == "hang" and not has_history then return finding end
  local first, is_value = alone(failed, setting), finding.output ~= nil
  if not is_value and finding.kind ~= "crash" and first.fault and first.fault.kind == finding.kind then
    return finding
  end
  for _ = 1, REPEATS do
    local difference = differ(failed, first, alone(failed, setting))
    if difference then return rename(difference, "varying results", "the inputs were the same, in new processes") end
  end
  local poisoned = not has_history and blame_poison(failed, finding, setting)
  if poisoned then return poisoned end
  if not first.fault then
    if not always_fails(failed) then return rename(finding, "varying results", "it happens only in some runs") end
    return rename(finding, "leftover state", has_history and "it happens only after the earlier call"
      or "it happens only when the call is repeated")
  end
  if setting.place ~= "start" and not alone(failed, setting, { place = "start" }).fault then
    return rename(finding, "assumed alignment", "it passes when every array starts at a multiple of 256 bytes")
  end
  return finding
end
