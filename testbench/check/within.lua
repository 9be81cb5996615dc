-- What a user adds to the derived bounds, and the figure that a report suggests for an approximate kernel.
local arguments = require "vernier.arguments"
local stringx = require "pl.stringx"

---An error of more than `MOST_SHARE` of the size of the terms is a fault.
local within = { MOST_SHARE = 0.01 }

---@class vernier.Within
---@field ulps? number
---@field rtol? number
---@field atol? number
---@field terms? number a share of the size of the terms behind each element

---The largest errors of some elements, each by its own measure.
---@class vernier.ErrorSize
---@field absolute number
---@field relative number to the expected value
---@field ulps number
---@field share number of the size of the terms
---@field count number of those elements, in one call
---@field cancellation number how many times its result the terms of any element are, be it right or wrong

local FIELDS = { ulps = "number", rtol = "number", atol = "number", terms = "number" }

-- A suggestion is at most so many times the worst error found.
local MARGIN = 4
-- ULP suit results that do not cancel: those whose terms are at most so many times their size.
local MOST_CANCELLATION, MOST_ULPS = 8, 64
-- With fewer wrong elements in any one call, too little has been seen to tell.
local FEWEST_FOR_ULPS = 16

---A measure that is given twice takes the larger figure.
---@param given? string|table
---@return vernier.Within?
function within.read(given)
  if given == nil then return nil end
  local limits = type(given) == "table" and given or {}
  for _, item in ipairs(type(given) == "string" and stringx.split(given, ",") or {}) do
    local name, text = item:match "^%s*(%w+)%s*=(.+)$"
    local figure = FIELDS[name] and tonumber(text) or arguments.raise("value",
      "within takes ulps=8, rtol=1e-5,atol=1e-7 or terms=1e-6, not '%s'", item)
    limits[name] = math.max(limits[name] or -math.huge, figure --[[@as number]])
  end
  for name, figure in pairs(arguments.options(limits, FIELDS)) do
    if not (figure >= 0 and figure < math.huge) then
      arguments.raise("value", "within: %s must be finite and 0 or more, not %s", name, figure)
    end
  end
  return next(limits) and limits or nil
end

---@param a? vernier.ErrorSize
---@param b? vernier.ErrorSize
---@return vernier.ErrorSize? larger by each measure
function within.larger(a, b)
  if not (a and b) then return a or b end
  local larger = {}
  for measure, figure in pairs(a) do
    larger[measure] = math.max(figure, b[measure])
  end
  return larger
end

---The greatest number of one digit that is no larger.
---@param x number positive
---@return string
local function round_down(x)
  local digit, exponent = ("%.14e"):format(x):match "^(%d).*e(.*)$"
  local rounded = tonumber(digit .. "e" .. exponent)
  return rounded >= 1 and ("%.0f"):format(rounded) or ("%se%d"):format(digit, tonumber(exponent))
end

---@param worst vernier.ErrorSize
---@return boolean
function within.is_few_ulps(worst)
  return worst.ulps <= MOST_ULPS
end

---@param worst vernier.ErrorSize
---@return boolean
local function suits_ulps(worst)
  return within.is_few_ulps(worst) and worst.cancellation <= MOST_CANCELLATION
    and worst.count >= FEWEST_FOR_ULPS
    and MARGIN * worst.relative <= within.MOST_SHARE
end

---The value of `--within` that accepts such errors on other seeds too, and no fault.
---@param worst vernier.ErrorSize
---@return string
function within.suggest(worst)
  if suits_ulps(worst) then return "ulps=" .. round_down(MARGIN * worst.ulps) end
  return "terms=" .. round_down(math.min(MARGIN * worst.share, within.MOST_SHARE))
end

---@param worst vernier.ErrorSize
---@return string
function within.describe(worst)
  if worst.absolute == math.huge then return "a NaN or an infinity on one side only" end
  local share = ("%.2g of the size of the terms"):format(worst.share)
  if worst.share > within.MOST_SHARE then return ("%.3g"):format(worst.absolute) end
  return within.is_few_ulps(worst) and ("%.3g ULP, or %s"):format(worst.ulps, share) or share
end

return within
