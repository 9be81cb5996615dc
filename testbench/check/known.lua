-- The deviations that a search takes for granted: those that the user allows, and those that it has found. It treats
-- both alike, which is why a check passes with the options that it suggested.
local copy = require "vernier.cases.copy"
local kinds = require "vernier.check.kinds"
local within = require "vernier.check.within"

local known = {}

---Never changed once it is made.
---@class vernier.Known
---@field share number the worst approximate error so far, as a share of the size of the terms
---@field has_many_ulps? boolean those errors are too large to be given in ULP
---@field [string] boolean by kind

---@param contract vernier.Contract
---@return vernier.Known
function known.at_first(contract)
  return copy(contract.allow, { share = 0 })
end

---@param self vernier.Known
---@param findings {kind: string, size: vernier.ErrorSize?}[]
---@return vernier.Known
function known.with(self, findings)
  local more = findings[1] and copy(self) or self
  for _, finding in ipairs(findings) do
    if finding.kind == "approximate" then
      more.share = math.max(more.share, finding.size.share)
      more.has_many_ulps = more.has_many_ulps or not within.is_few_ulps(finding.size)
    elseif not kinds.is_fault(finding) then
      more[finding.kind] = true
    end
  end
  return more
end

---@param self vernier.Known
---@param kind string
---@return vernier.Known
function known.without(self, kind)
  local less = copy(self)
  less[kind], less.share = nil, kind == "approximate" and 0 or less.share
  return less
end

return known
