-- A finding as a C file that shows it without vernier.
local arguments = require "vernier.arguments"
local marshal = require "vernier.kernel.marshal"
local standalone = require "vernier.kernel.standalone"
local tablex = require "pl.tablex"

---@param finding vernier.Shrunk
---@param path string where it will be saved
---@return string text
return function(finding, path)
  local trial, contract = finding.trial, finding.trial.contract
  if finding.wrong and not trial.expected[1] then
    arguments.raise("value", "no reproducer was written: what holds is Lua, and a C file cannot test it")
  end
  -- Every other deviation is taken for granted, so that it cannot hide this finding.
  local setup = trial:setup(finding.run, finding.known)
  local text, reason = standalone(contract.kernel, trial.call, setup, {
    message = ("%s: %s"):format(finding.kind, finding.text), file = path,
    expected = tablex.imap(function(expected) return expected.value end, trial.expected),
    bounds = tablex.imap(function(expected) return expected.bound end, trial.expected),
    signed_zeros = finding.kind == "zero-sign",
    earlier = tablex.imap(function(each) return marshal.call(contract.kernel, each.inputs, each.sizes) end,
      table.move(trial.cases, 1, #trial.cases - 1, 1, {})),
  })
  if not text then arguments.raise("value", "no reproducer was written: %s", reason) end
  return text --[[@as string]]
end
