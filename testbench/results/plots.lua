-- Inline SVG plots of binned errors. Their size is bounded by the bins that fit, whatever the number of cases.
local errors = require "vernier.results.errors"
local svg = require "vernier.support.svg"
local text = require "vernier.support.text"

local plots = {}

local WIDTH, HEIGHT, MARGIN = 360, 260, { left = 62, right = 12, top = 12 }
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

---@param axis vernier.results.Axis
---@return vernier.svg.Tick[]
local function ticks_of(axis)
  local ticks, every = {}, -((axis.low - axis.high) // (DECADE * MOST_LABELS))
  local first, last = axis.zero and 0.5 / axis.slots or -1, axis.infinite and 1 - 0.5 / axis.slots or 2
  if axis.zero then ticks[1] = { at = first, label = "0" } end
  if axis.infinite then ticks[#ticks + 1] = { at = last, label = "\u{221E}" } end
  for decade = -(-axis.low // DECADE), axis.empty and math.mininteger or axis.high // DECADE do
    local at = edge_of(axis, decade * DECADE)
    if decade % every == 0 then
      local has_room = at > first + 0.08 and at < last - 0.08
      ticks[#ticks + 1] = { at = at, label = has_room and svg.power(decade) or "", line = true }
    end
  end
  return ticks
end

---@param across vernier.svg.Tick[]
---@param up vernier.svg.Tick[]
---@param x_label string
---@param y_label string
---@return vernier.svg.Plot
local function frame(across, up, x_label, y_label)
  return svg.plot {
    x = svg.shares(across), y = svg.shares(up), x_label = x_label, y_label = y_label,
    width = WIDTH, height = HEIGHT, margin = MARGIN,
  }
end

---@param title string
---@param plot vernier.svg.Plot
---@return string
local function figure(title, plot)
  return ('<figure><figcaption>%s</figcaption><svg viewBox="0 0 %d %d" role="img" aria-label="%s">%s</svg></figure>')
    :format(title, WIDTH, HEIGHT, title, plot:render())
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
  local plot = frame(ticks_of(x), ticks_of(y), "elements in the largest tensor", label)
  for shade = 1, SHADES do
    local boxes = {}
    for cell = 0, x.slots * y.slots - 1 do
      if cells[cell] and 1 + math.floor(SHADES * math.log(cells[cell]) / math.log(most + 1)) == shade then
        local across, up = cell // y.slots, cell % y.slots
        boxes[#boxes + 1] = { across / x.slots, up / y.slots, (across + 1) / x.slots, (up + 1) / y.slots }
      end
    end
    plot:boxes(boxes, { class = "good", opacity = 0.25 + 0.15 * shade }, 0.3)
  end
  return figure(title, plot)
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
  local decades, up = math.max(1, math.ceil(math.log(most, 10))), {}
  local function height_of(count) return (0.4 + math.log(count, 10)) / (0.4 + decades) end
  for decade = 0, decades do
    up[#up + 1] = { at = height_of(10 ^ decade), label = svg.power(decade), line = true }
  end
  local plot = frame(ticks_of(x), up, "error / tolerance (above 1 fails)", "cases")
  for _, kind in ipairs { "good", "bad" } do
    for slot = 0, x.slots - 1 do
      local count = bars[kind][slot]
      if count then
        plot:box({ slot / x.slots, 0, (slot + 1) / x.slots, height_of(count) },
          { class = kind, tooltip = text.counted(count, "case") }, 0.5)
      end
    end
  end
  plot:limit("x", edge_of(x, 0))
  return figure("Share of the tolerance used", plot)
end

return plots
