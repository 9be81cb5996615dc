-- Runs the one case that a replay string holds.
local Trial = require "vernier.check.trial"
local arguments = require "vernier.arguments"
local replay = require "vernier.cases.replay"

---@param search vernier.CheckSearch
return function(search)
  local record, problem = replay.decode(search.contract.replay)
  if not record then arguments.raise("value", "%s", problem) end
  ---@cast record vernier.Choice[]
  local trial, discard = Trial.read(search.contract, record)
  if not replay.fits(record, (trial or discard --[[@as vernier.Discard]]).choices) then
    arguments.raise("value", "the replay string does not fit: it comes from another signature or other options")
  end
  search:run { last = 1, runs = Trial.ALL_RUNS, trial = function() return trial, discard end }
end
