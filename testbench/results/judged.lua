-- Whether a sweep with no failing case has judged enough to pass. vn.sweep, the command and the report share this rule.
local text = require "vernier.support.text"

local judged = {}

---@class vernier.CaseTotals
---@field cases integer all that ran
---@field discards integer that g:assume rejected
---@field inconclusive integer whose comparison could tell nothing
---@field doubt? string why the first of those could not

local MOST_DISCARDED_SHARE <const> = 0.9

---@param totals vernier.CaseTotals
---@return integer cases that passed or failed
function judged.count(totals)
  return totals.cases - totals.discards - totals.inconclusive
end

---@param totals vernier.CaseTotals
---@return string? objection why it has not
function judged.objection(totals)
  local cases = text.counted(totals.cases, "case")
  if totals.cases == 0 then
    return "no case ran"
  elseif totals.inconclusive > judged.count(totals) then
    return ("%s of %s were inconclusive, such as: %s"):format(text.count(totals.inconclusive), cases, totals.doubt)
  elseif totals.discards / totals.cases > MOST_DISCARDED_SHARE then
    return ("too many discards: %s of %s were discarded by g:assume"):format(text.count(totals.discards), cases)
  end
end

return judged
