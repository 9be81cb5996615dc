-- Reduces a tensor of any size to the cells of a picture. No element is skipped, so a lone one can show.
local dtypes = require "vernier.dtypes"
local vn = require("vernier.core").public

local cells = {}

local NAN, ABOVE, BELOW = 3, 4, 5 -- planes, after the least and the greatest finite value

---The elements that fall in one of `count` nearly equal parts of a side.
---@param side integer
---@param count integer
---@param part integer
---@return integer first
---@return integer last
local function span(side, count, part)
  local function edge(i) return side // count * i + side % count * i // count end
  return edge(part - 1) + 1, edge(part)
end

---Works a strip at a time, along the axis that shrinks most first, so that little memory is needed.
---@param matrix vernier.Tensor
---@param counts integer[] rows and columns, no more than the matrix has
---@param summarise fun(strip: vernier.Tensor, axis: integer): vernier.Tensor a stack of planes without that axis
---@param merge fun(planes: vernier.Tensor, axis: integer): vernier.Tensor
---@return number[][][] planes by plane, row and column
local function pool(matrix, counts, summarise, merge)
  local function along(x, axis, count, reduce, new_axis)
    local parts = {}
    for part = 1, count do
      parts[part] = reduce(x:slice(axis, span(x.shape[axis], count, part)), axis)
    end
    return vn.stack(parts, new_axis)
  end
  local first = matrix.shape[1] / counts[1] > matrix.shape[2] / counts[2] and 1 or 2
  local planes, second = along(matrix, first, counts[first], summarise, first + 1), 3 - first
  return along(planes, second + 1, counts[second], merge, second + 1):totable()
end

---The least is negated, so that every plane merges by its maximum.
---@param strip vernier.Tensor
---@param axis integer
---@return vernier.Tensor
local function extremes(strip, axis)
  if dtypes.info(strip).kind == "complex" then strip = strip:astype "complex128":abs() end
  local low, high = strip:min(axis):astype "float64", strip:max(axis):astype "float64"
  if vn.all(low:isfinite() & high:isfinite()) then
    local none = vn.zeros_like(low)
    return vn.stack { -low, high, none, none, none }
  end
  local finite = strip:isfinite()
  return vn.stack {
    -vn.where(finite, strip, math.huge):min(axis):astype "float64", vn.where(finite, strip, -math.huge):max(axis),
    strip:isnan():any(axis), strip:eq(math.huge):any(axis), strip:eq(-math.huge):any(axis),
  }
end

---@class vernier.show.Cell
---@field low? number the least finite value
---@field high? number
---@field odd? "NaN"|"inf"|"-inf" the first of these that it holds

---@class vernier.show.Values
---@field rows vernier.show.Cell[][]
---@field low? number
---@field high? number
---@field odd table<string, boolean> the values that occur and are not finite

---Complex elements count by their magnitude.
---@param matrix vernier.Tensor not empty
---@param height integer at most
---@param width integer
---@return vernier.show.Values
function cells.values(matrix, height, width)
  local counts = { math.min(height, matrix.shape[1]), math.min(width, matrix.shape[2]) }
  local planes, values = pool(matrix, counts, extremes, vn.max), { rows = {}, odd = {} }
  for row = 1, counts[1] do
    values.rows[row] = {}
    for column = 1, counts[2] do
      local cell, low, high = {}, 0 - planes[1][row][column], planes[2][row][column]
      if low <= high then
        cell.low, cell.high = low, high
        values.low, values.high = math.min(values.low or low, low), math.max(values.high or high, high)
      end
      for _, kind in ipairs { { BELOW, "-inf" }, { ABOVE, "inf" }, { NAN, "NaN" } } do
        if planes[kind[1]][row][column] > 0 then cell.odd, values.odd[kind[2]] = kind[2], true end
      end
      values.rows[row][column] = cell
    end
  end
  return values
end

---@param value number
---@param low number
---@param high number
---@return number share from 0 to 1, and one half if the ends are equal
function cells.share(value, low, high)
  if low == high then return 0.5 end
  if high - low < math.huge then return (value - low) / (high - low) end
  return (value / 2 - low / 2) / (high / 2 - low / 2)
end

---Gives each cell a level for its extreme that lies further from the typical value: a mean would hide a spike.
---@param values vernier.show.Values
---@param count integer of levels
---@return (integer|string)[][] levels from 1, or the name of a value that is not finite
function cells.levels(values, count)
  local middles, levels = {}, {}
  for _, row in ipairs(values.rows) do
    for _, cell in ipairs(row) do
      middles[#middles + 1] = cell.low and cell.low / 2 + cell.high / 2
    end
  end
  table.sort(middles)
  local typical = middles[(#middles + 1) // 2]
  for i, row in ipairs(values.rows) do
    levels[i] = {}
    for j, cell in ipairs(row) do
      local value = cell.low and (typical - cell.low > cell.high - typical and cell.low or cell.high)
      levels[i][j] = cell.odd
        or math.min(count, 1 + math.floor(count * cells.share(value --[[@as number]], values.low, values.high)))
    end
  end
  return levels
end

---@param wrong vernier.Tensor a matrix of bool, not empty
---@param height integer at most
---@param width integer
---@return integer[][] levels 1 where no element is wrong, 2 for up to half, 3 for more and 4 for all
function cells.mismatches(wrong, height, width)
  local sides, levels = wrong.shape, {}
  local counts = { math.min(height, sides[1]), math.min(width, sides[2]) }
  local sums = pool(wrong, counts, function(strip, axis) return strip:sum(axis):expand_dims(1) end, vn.sum)[1]
  for row = 1, counts[1] do
    levels[row] = {}
    local top, bottom = span(sides[1], counts[1], row)
    for column, count in ipairs(sums[row]) do
      local left, right = span(sides[2], counts[2], column)
      local size = (bottom - top + 1) * (right - left + 1)
      levels[row][column] = count == 0 and 1 or count == size and 4 or 2 * count > size and 3 or 2
    end
  end
  return levels
end

return cells
