-- Inline SVG plots of binned errors. Their size is bounded by the bins that fit, whatever the number of cases.
local errors = require "vernier.results.errors"
local text = require "vernier.results.text"

local plots = {}

local WIDTH, HEIGHT = 360, 260
local LEFT, RIGHT, TOP, BOTTOM = 62, 348, 12, 214
local MOST_SLOTS, MOST_LABELS, SHADES = 32, 6, 5
local DECADE = errors.PER_DECADE

---A logarithmic axis in equal slots. Zero and infinity, if they occur, get a slot at either end, set apart by a gap.
---@class vernier.results.Axis
---@field low integer the bin before the first
---@field high integer
---@field per_slot integer bins
---@field offset integer slots before the logarithmic ones
---@field slots integer
---@field zero boolean
---@field infinite boolean
---@field empty boolean it has no logarithmic part

---@param bins table<integer, any>
---@param split? boolean no slot may straddle 1
---@return vernier.results.Axis
local function axis_of(bins, split)
  local least, most = math.huge, -math.huge
  for bin in pairs(bins) do
    if bin ~= errors.ZERO and bin ~= errors.INFINITE then least, most = math.min(least, bin), math.max(most, bin) end
  end
  local empty, zero, infinite = least > most, bins[errors.ZERO] ~= nil, bins[errors.INFINITE] ~= nil
  if empty then least, most = 1, 1 end
  local low, high = (least - 1) // DECADE * DECADE, -(-most // DECADE) * DECADE
  if least % DECADE == 0 and most > least then low = least - 1 end -- no empty decade below sizes that start at 1
  high = math.max(high, low + 2 * DECADE)
  local per_slot = -((low - high) // MOST_SLOTS)
  if split then low = low // per_slot * per_slot end
  local inner = -((low - high) // per_slot)
  local gap = 1 + inner // 12
  local offset = zero and 1 + gap or 0
  return {
    low = low, high = high, per_slot = per_slot, offset = offset, zero = zero, infinite = infinite, empty = empty,
    slots = offset + inner + (infinite and 1 + gap or 0),
  }
end

---@param axis vernier.results.Axis
---@param bin integer
---@return integer slot from 0
local function slot_of(axis, bin)
  if bin == errors.ZERO then return 0 end
  if bin == errors.INFINITE then return axis.slots - 1 end
  return axis.offset + (bin - 1 - axis.low) // axis.per_slot
end

---@param axis vernier.results.Axis
---@param bin integer
---@return number share of the axis at which the bin ends
local function edge_of(axis, bin)
  return (axis.offset + (bin - axis.low) / axis.per_slot) / axis.slots
end

---@param exponent integer
---@return string
local function power(exponent)
  return math.abs(exponent) <= 3 and ("%g"):format(10.0 ^ exponent) or ("1e%d"):format(exponent)
end

---@param axis vernier.results.Axis
---@return {at: number, label: string, line?: boolean}[]
local function ticks_of(axis)
  local ticks, every = {}, -((axis.low - axis.high) // (DECADE * MOST_LABELS))
  local first, last = axis.zero and 0.5 / axis.slots or -1, axis.infinite and 1 - 0.5 / axis.slots or 2
  if axis.zero then ticks[1] = { at = first, label = "0" } end
  if axis.infinite then ticks[#ticks + 1] = { at = last, label = "&#8734;" } end
  for decade = -(-axis.low // DECADE), axis.empty and math.mininteger or axis.high // DECADE do
    local at = edge_of(axis, decade * DECADE)
    if decade % every == 0 then
      local has_room = at > first + 0.08 and at < last - 0.08
      ticks[#ticks + 1] = { at = at, label = has_room and power(decade) or "", line = true }
    end
  end
  return ticks
end

---@param title string
---@param across {at: number, label: string, line?: boolean}[]
---@param up {at: number, label: string, line?: boolean}[]
---@param labels string[] of the two axes
---@param marks string[]
---@return string
local function figure(title, across, up, labels, marks)
  local grid, words = {}, {}
  for _, tick in ipairs(across) do
    local x = LEFT + tick.at * (RIGHT - LEFT)
    if tick.line then grid[#grid + 1] = ("M%.1f %dV%d"):format(x, TOP, BOTTOM) end
    words[#words + 1] = ('<text x="%.1f" y="%d">%s</text>'):format(x, BOTTOM + 16, tick.label)
  end
  for _, tick in ipairs(up) do
    local y = BOTTOM - tick.at * (BOTTOM - TOP)
    if tick.line then grid[#grid + 1] = ("M%d %.1fH%d"):format(LEFT, y, RIGHT) end
    words[#words + 1] = ('<text class="end" x="%d" y="%.1f">%s</text>'):format(LEFT - 6, y + 4, tick.label)
  end
  return table.concat {
    ('<figure><figcaption>%s</figcaption><svg viewBox="0 0 %d %d" role="img" aria-label="%s">')
      :format(title, WIDTH, HEIGHT, title),
    ('<path class="grid" d="%s"/>'):format(table.concat(grid)), table.concat(marks),
    ('<path class="axis" d="M%d %dV%dH%d"/>'):format(LEFT, TOP, BOTTOM, RIGHT), table.concat(words),
    ('<text x="%d" y="%d">%s</text>'):format((LEFT + RIGHT) // 2, HEIGHT - 8, labels[1]),
    ('<text transform="translate(12 %d) rotate(-90)">%s</text>'):format((TOP + BOTTOM) // 2, labels[2]),
    "</svg></figure>",
  }
end

---Cases by size and error. A darker cell holds more, on a logarithmic scale.
---@param grid vernier.results.Grid
---@param title string
---@param label string of the error
---@return string
function plots.against_size(grid, title, label)
  local rows, cells, most = {}, {}, 1
  for _, column in pairs(grid) do
    for row in pairs(column) do
      rows[row] = true
    end
  end
  local x, y = axis_of(grid), axis_of(rows)
  for size, column in pairs(grid) do
    for row, count in pairs(column) do
      local cell = slot_of(x, size) * y.slots + slot_of(y, row)
      cells[cell] = (cells[cell] or 0) + count
      most = math.max(most, cells[cell])
    end
  end
  local width, height, marks = (RIGHT - LEFT) / x.slots, (BOTTOM - TOP) / y.slots, {}
  for shade = 1, SHADES do
    local boxes = {}
    for cell = 0, x.slots * y.slots - 1 do
      if cells[cell] and 1 + math.floor(SHADES * math.log(cells[cell]) / math.log(most + 1)) == shade then
        boxes[#boxes + 1] = ("M%.1f %.1fh%.1fv%.1fh-%.1fz"):format(LEFT + cell // y.slots * width + 0.3,
          BOTTOM - (cell % y.slots + 1) * height + 0.3, width - 0.6, height - 0.6, width - 0.6)
      end
    end
    marks[shade] = ('<path class="good" opacity="%.2f" d="%s"/>'):format(0.25 + 0.15 * shade, table.concat(boxes))
  end
  return figure(title, ticks_of(x), ticks_of(y), { "elements in the largest tensor", label }, marks)
end

---A histogram of the share of the tolerance used. Counts are logarithmic, so that one bad case shows among a million.
---@param shares table<integer, integer>
---@return string
function plots.shares(shares)
  local range, bars, most = { [-DECADE] = true, [1] = true }, { good = {}, bad = {} }, 1
  for bin in pairs(shares) do
    range[bin] = true
  end
  local x = axis_of(range, true)
  for bin, count in pairs(shares) do
    local kind, slot = bars[bin > 0 and "bad" or "good"], slot_of(x, bin)
    kind[slot] = (kind[slot] or 0) + count
    most = math.max(most, kind[slot])
  end
  local decades, width, marks, up = math.max(1, math.ceil(math.log(most, 10))), (RIGHT - LEFT) / x.slots, {}, {}
  local function height_of(count) return (0.4 + math.log(count, 10)) / (0.4 + decades) end
  for decade = 0, decades do
    up[#up + 1] = { at = height_of(10 ^ decade), label = power(decade), line = true }
  end
  for _, kind in ipairs { "good", "bad" } do
    for slot = 0, x.slots - 1 do
      local count = bars[kind][slot]
      if count then
        local height = height_of(count) * (BOTTOM - TOP)
        marks[#marks + 1] = ('<rect class="%s" x="%.1f" y="%.1f" width="%.1f" height="%.1f"><title>%s</title></rect>')
          :format(kind, LEFT + slot * width + 0.5, BOTTOM - height, width - 1, height, text.counted(count, "case"))
      end
    end
  end
  local limit = LEFT + edge_of(x, 0) * (RIGHT - LEFT)
  marks[#marks + 1] = ('<path class="limit" d="M%.1f %dV%d"/>'):format(limit, TOP, BOTTOM)
  return figure("Share of the tolerance used", ticks_of(x), up, { "error / tolerance (above 1 fails)", "cases" }, marks)
end

return plots
