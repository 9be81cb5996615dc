-- The instrumented builds of a check. They are made, and the traced one is explored, while the plain search runs.
local Background = require "vernier.instrument.background"
local rebuild = require "vernier.instrument.rebuild"
local explore = require "vernier.check.passes.explored"
local loop = require "vernier.cases.search"
local sanitized = require "vernier.instrument.sanitized"
local temporary = require "vernier.support.temporary"

---@class vernier.Instrumented
---@field obstacle? string why there are none
---@field exploration? vernier.Background gives a vernier.Exploration
---@field sanitized? vernier.Background gives `{program = ...}` or `{problem = ...}`
---@field folder? vernier.Temporary holds the sanitized build, which findings need after the search
local Instrumented = {}

function Instrumented:__close()
  local _ <close> = self.exploration
  local _ <close> = self.sanitized
end

---@param contract vernier.Contract
---@return vernier.Instrumented
return function(contract)
  local obstacle = contract.definition.instrument == false and "they were turned off"
    or rebuild.obstacle(contract.kernel)
  local self = setmetatable({ obstacle = obstacle }, Instrumented)
  if obstacle then return self end
  local is_forked = (contract.jobs or loop.cores()) > 1 and not contract.replay
  self.folder = temporary.folder()
  self.exploration = not contract.replay and Background.start(function() return explore(contract) end, is_forked) or nil
  self.sanitized = Background.start(function()
    local program, problem = sanitized.build(contract.kernel, self.folder.path .. "/sanitized.so")
    return { program = program, problem = problem }
  end, is_forked)
  return self
end
