-- The errors of a sweep's cases, counted in logarithmic bins, so that many take no more room than few.
local errors = {}

---Bins are quarter decades. These two stand for what has no logarithm.
errors.PER_DECADE, errors.ZERO, errors.INFINITE = 4, math.mininteger, math.maxinteger

---@alias vernier.results.Grid table<integer, table<integer, integer>> cases by the bin of size, then of error

---@class vernier.results.Errors
---@field count integer
---@field absolute vernier.results.Grid
---@field ulps vernier.results.Grid
---@field shares table<integer, integer> cases by bin
---@field worst? {case: integer, size: integer, share: number}

---@return vernier.results.Errors
function errors.new()
  return { count = 0, absolute = {}, ulps = {}, shares = {} }
end

---Bin k ends at 10^(k/4) and includes it, so a share of exactly 1 is among those that pass.
---@param value number
---@return integer
local function bin(value)
  if value <= 0 then return errors.ZERO end
  return value < math.huge and math.ceil(errors.PER_DECADE * math.log(value, 10)) or errors.INFINITE
end

---@param grid vernier.results.Grid
---@param column integer
---@param row integer
local function mark(grid, column, row)
  local cells = grid[column] or {}
  grid[column], cells[row] = cells, (cells[row] or 0) + 1
end

---@param total vernier.results.Errors
---@param case integer
---@param size integer
---@param absolute number
---@param ulps number
---@param share number
function errors.add(total, case, size, absolute, ulps, share)
  local column, row, worst = bin(size), bin(share), total.worst
  total.count, total.shares[row] = total.count + 1, (total.shares[row] or 0) + 1
  mark(total.absolute, column, bin(absolute))
  mark(total.ulps, column, bin(ulps))
  if not worst or share > worst.share or (share == worst.share and case < worst.case) then
    total.worst = { case = case, size = size, share = share }
  end
end

return errors
