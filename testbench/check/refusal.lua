-- A function may refuse a NaN or an infinity, as LAPACKE does: it says so in a status, and writes nothing else. That is
-- a deviation. Outputs that are partly written, or left with no sign of it, remain a fault.
local Trial = require "vernier.check.trial"
local Worker = require "vernier.kernel.worker"
local dtypes = require "vernier.dtypes"
local kinds = require "vernier.check.kinds"

---@param bench vernier.Bench
---@param trial vernier.Trial
---@return table<integer, string>? status the single integers that a call writes, by output
---@return boolean? writes_more
local function status_of(bench, trial)
  local results, status, writes_more = trial:run(bench, { Trial.FIRST_RUN }), {}, false
  if not results[Trial.FIRST_RUN] then return nil end
  for i, output in ipairs(trial.contract.signature.outputs) do
    local bytes, size = results[Trial.FIRST_RUN][i], dtypes.by_name[output.dtype].size
    local is_written = output.role ~= "inout" and bytes ~= Worker.poison_bytes("nan", output.dtype):rep(#bytes // size)
    if is_written and #bytes == size and not dtypes.is_floating(output.dtype) then
      status[i] = bytes
    elseif is_written then
      writes_more = true
    end
  end
  return status, writes_more
end

---@param bench vernier.Bench
---@param trial vernier.Trial whose call leaves an output unwritten
---@return string? kind the corner that it refuses
return function(bench, trial)
  local present = trial:corners()
  if not (present.nan or present.inf) then return nil end
  local status, writes_more = status_of(bench, trial)
  if not status or writes_more then return nil end
  local removed = {}
  for i, name in ipairs { "nan", "inf" } do
    removed[i] = kinds.named(name).corner
    local plainer = present[name] and trial:without(removed)
    local other = plainer and status_of(bench, plainer) or {}
    for output, bytes in pairs(other) do
      if status[output] and status[output] ~= bytes then return name end
    end
  end
end
