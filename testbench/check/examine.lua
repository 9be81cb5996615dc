-- Runs one trial for a search or for the shrinker, and gives each finding the key that tells it from others.
local Worker = require "vernier.kernel.worker"
local classify = require "vernier.check.classify"
local kinds = require "vernier.check.kinds"
local known_of = require "vernier.check.known"

local examine = {}

local QUICK_TIMEOUT = 0.04

---What stands for the timeout once a call is known to hang.
---@param contract vernier.Contract
---@return number
function examine.quick_seconds(contract)
  return math.min(contract.timeout, QUICK_TIMEOUT * contract.kernel.facts.call_cost)
end

---A bench with a worker of its own, which ends when the bench is closed.
---@param contract vernier.Contract
---@param known vernier.Known
---@param seconds? number
---@return vernier.Bench
function examine.new_bench(contract, known, seconds)
  local bench = { worker = Worker.new(contract.kernel, true), known = known, seconds = seconds or contract.timeout }
  return setmetatable(bench, { __close = function() bench.worker:stop() end })
end

---Faults of one kind are distinct if they are about different arrays.
---@param finding vernier.Finding
---@return string
function examine.key(finding)
  return ("%s|%s|%s"):format(finding.kind, kinds.is_fault(finding) and finding.subject or "",
    finding.is_shared and "shared" or "")
end

---@param bench vernier.Bench
---@param trial vernier.Trial
---@param runs integer[]
---@return vernier.Finding[] findings
---@return vernier.Tally? tally
---@return string? too_large why the runner cannot finish the trial
function examine.trial(bench, trial, runs)
  local contract = trial.contract
  local findings, tally = (contract.classify or classify)(bench, trial, runs)
  for _, finding in ipairs(findings) do
    if finding.kind == kinds.TOO_LARGE then return {}, nil, finding.text end
    finding.is_hang = finding.is_hang or finding.kind == "hang" or nil
  end
  for _, finding in ipairs(contract.against and contract.reference and findings or {}) do
    local known = known_of.without(known_of.with(bench.known, findings), finding.kind)
    local other = { worker = contract.other_worker, known = known, seconds = bench.seconds }
    for _, theirs in ipairs((classify(other, finding.trial, runs))) do
      finding.is_shared = finding.is_shared or theirs.kind == finding.kind or nil
    end
  end
  return findings, tally
end

return examine
