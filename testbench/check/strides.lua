-- Proposes the strides of a case, and brings a recorded one to where its array does not overlap itself.
local aim = require "vernier.cases.aim"
local layout = require "vernier.kernel.layout"
local odds = require "vernier.check.odds"
local ranges = require "vernier.check.ranges"

local between, one_of = odds.between, odds.one_of
local strides = {}

local GAPS = odds.lots { none = 7, short = 8, to_a_line = 2, long = 3 }
local GAPS_OF_LARGE_CASES = odds.lots { none = 1, short = 1 }
local SHORT_GAP, LONG_GAP, LINE = 3, 40, 16
-- A range of up to so many strides is drawn from evenly.
local FEW = 16

---The allowed stride nearest to `wanted` that keeps its array's elements apart. A range that is only 0 gives 0.
---@param contract vernier.Contract
---@param name string
---@param sizes vernier.Sizes with the strides that come before it
---@param wanted integer
---@return integer? stride nil when the range has none
function strides.fit(contract, name, sizes, wanted)
  local range = contract.ranges[name]
  if range.low == 0 and range.high == 0 then return 0 end
  local least = layout.least_stride(contract.signature, name, sizes)
  local stride = ranges.fit_size(range, wanted)
  if math.abs(stride) >= least then return stride end
  local sign = wanted < 0 and -1 or 1
  for _, candidate in ipairs { sign * least, -sign * least, least + range.multiple_of - 1, 2 * least, range.high } do
    stride = ranges.fit_size(range, candidate)
    if math.abs(stride) >= least then return stride end
  end
  return -range.low >= least and range.low or nil
end

---@param contract vernier.Contract
---@param source vernier.Source
---@param name string
---@param sizes vernier.Sizes with the strides that come before it
---@param is_large boolean gaps are kept short, since each is filled with poison
---@return integer? stride
function strides.propose(contract, source, name, sizes, is_large)
  local range, least = contract.ranges[name], layout.least_stride(contract.signature, name, sizes)
  local gap = one_of(source, is_large and GAPS_OF_LARGE_CASES or GAPS)
  local wanted = least + (gap == "short" and between(source, 1, SHORT_GAP) or gap == "to_a_line" and -least % LINE
    or gap == "long" and between(source, 1, LONG_GAP) or 0)
  if range.low < 0 and odds.once_in(source, 3) then wanted = -wanted end
  if range.is_given and gap ~= "none" and (range.high - range.low <= FEW or gap == "long") then
    wanted = aim.integer(source, range)
  end
  return strides.fit(contract, name, sizes, wanted)
end

return strides
