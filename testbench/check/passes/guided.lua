-- Judges the cases that an exploration of the traced build found, on the user's own build, and reports the coverage.
local coverage = require "vernier.instrument.coverage"
local points = require "vernier.check.passes.points"

local BLOCK = 32

---@param search vernier.CheckSearch
---@param fields table
return function(search, fields)
  local contract, instrumented = search.contract, search.instrumented
  if instrumented.obstacle then
    return table.insert(fields.notes, "coverage, guided search and sanitizers were left out: " .. instrumented.obstacle)
  end
  if search.is_over and search.stops_at_first then return end
  local exploration = instrumented.exploration:result() --[[@as vernier.Exploration]]
  fields.coverage = exploration.coverage
  table.insert(fields.notes, exploration.coverage and coverage.describe(exploration.coverage)
    or "coverage and guided search were left out: " .. exploration.problem)
  if not exploration.points[1] then return end
  search:run {
    last = #exploration.points, block = BLOCK, is_uncounted = contract.cases ~= nil,
    trial = function(number)
      local trial = points.trial(contract, exploration.points[number])
      return trial -- what the reference refuses here says nothing of the drawn cases
    end,
  }
end
