-- Judges the cases that an exploration of the traced build found, on the user's own build, and reports the coverage.
local coverage = require "vernier.instrument.coverage"
local points = require "vernier.check.passes.points"

local BLOCK = 32
-- A case that lies past the contract's reach may take so many times as long.
local TIMEOUT_FACTOR = 10

---@param search vernier.CheckSearch
---@param contract vernier.Contract
---@param list vernier.Point[]
---@param block integer
local function judge(search, contract, list, block)
  if not list[1] then return end
  search:run {
    last = #list, block = block, contract = contract, is_uncounted = contract.cases ~= nil,
    trial = function(number)
      if block == 1 then collectgarbage() end -- the case before may hold hundreds of megabytes
      return (points.trial(contract, list[number])) -- what the reference refuses here says nothing of the drawn cases
    end,
  }
end

---@param search vernier.CheckSearch
---@param fields table
return function(search, fields)
  local contract, instrumented = search.contract, search.instrumented
  if instrumented.obstacle then
    return table.insert(fields.notes, "coverage, guided search and sanitizers were left out: " .. instrumented.obstacle)
  end
  if search.is_over then return end
  local exploration = instrumented.exploration:result() --[[@as vernier.Exploration]]
  fields.coverage = exploration.coverage
  table.insert(fields.notes, exploration.coverage and coverage.describe(exploration.coverage)
    or "coverage and guided search were left out: " .. exploration.problem)
  local usual, costly = {}, {}
  for _, point in ipairs(exploration.points) do
    table.insert(points.is_costly(contract, point) and costly or usual, point)
  end
  judge(search, contract, usual, BLOCK)
  judge(search, setmetatable({ timeout = contract.timeout * TIMEOUT_FACTOR }, { __index = contract }), costly, 1)
end
