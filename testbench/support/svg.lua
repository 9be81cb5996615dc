-- Plots as SVG: scales, a frame with axes, marks, a legend, and a document around them.
-- Every string that a caller passes is text, and is escaped here.
--
--   local plot = svg.plot { title = "exp", x = svg.linear(0, 9), y = svg.log(1, 1e4), x_label = "input" }
--   plot:line(xs, ys, { class = "series1" })
--   plot:legend { { label = "float32", class = "series1" } }
--   file:write(svg.document("exp", { plot }))
local text = require "vernier.support.text"

local svg = {}

---Any bytes as XML text.
svg.escape = text.escape
local escape = svg.escape

-- A class sets `color`, which marks use for their fill or stroke. A page that embeds plots brings its own style.
local STYLE = [[
text { font: 11px sans-serif; fill: #5a6475; text-anchor: middle } .start { text-anchor: start }
.end { text-anchor: end } .title { font-size: 14px; fill: #1c2330 } .grid { stroke: #dbe0e8 }
.axis { stroke: #5a6475; fill: none } .limit { stroke: #bb2222; stroke-dasharray: 4 3 }
.good, .series1 { color: #1f5fbf } .bad { color: #bb2222 } .series2 { color: #e08214 } .series3 { color: #17875b }
.series4 { color: #9651b8 } .series5 { color: #5a6475 } .series6 { color: #56b4e9 }]]

---@class vernier.svg.Tick
---@field at number share of the axis
---@field label string
---@field line? boolean it has a grid line

---@class vernier.svg.Scale
---@field share fun(value: number): number 0 at the start of the axis and 1 at its end
---@field ticks vernier.svg.Tick[]

---@class vernier.svg.Look
---@field class? string `series1` (the default) to `series6`, `good` or `bad`
---@field color? string instead of a class
---@field opacity? number
---@field tooltip? string

---@param exponent integer
---@return string
function svg.power(exponent)
  return math.abs(exponent) <= 3 and ("%g"):format(10.0 ^ exponent) or ("1e%d"):format(exponent)
end

---@param value number
---@param step number between ticks
---@return string
local function tick_label(value, step)
  if value == 0 then return "0" end
  local digits = math.floor(math.log(math.abs(value), 10) + 1e-9) - math.floor(math.log(step, 10) + 1e-9) + 1
  if step >= 1 and step < 1e6 and math.abs(value) < 1e15 then return ("%.0f"):format(value) end
  return (("%%.%dg"):format(math.max(1, math.min(digits, 17))):format(value):gsub("e%+?(%-?)0*", "e%1"))
end

---Ticks fall on 1, 2 or 5 times a power of ten. `first` may exceed `last`; equal ends give one tick in the middle.
---@param first number finite
---@param last number finite
---@param options? {integers?: boolean, most?: integer} whole ticks only; about how many at most
---@return vernier.svg.Scale
function svg.linear(first, last, options)
  options = options or {}
  local half = last / 2 - first / 2 -- the whole span may overflow
  if math.abs(half) < 1e-320 then
    return { share = function() return 0.5 end, ticks = { { at = 0.5, label = ("%g"):format(first), line = true } } }
  end
  local function share(value) return (value / 2 - first / 2) / half end
  local low, high = math.min(first, last), math.max(first, last)
  local least = math.max(math.abs(half) / (options.most or 7) * 2, math.max(-low, high) * 2 ^ -52)
  local unit = 10.0 ^ math.floor(math.log(least, 10))
  local step = unit * (least <= unit and 1 or least <= 2 * unit and 2 or least <= 5 * unit and 5 or 10)
  if options.integers then step = math.max(step, 1) end
  local ticks = {}
  for i = math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) do
    ticks[#ticks + 1] = { at = share(i * step), label = tick_label(i * step, step), line = true }
  end
  return { share = share, ticks = ticks }
end

---Runs between the powers of ten that enclose `low` and `high`. A value of 0 or less lies at the start.
---@param low number positive
---@param high number finite
---@param options? {most?: integer} ticks
---@return vernier.svg.Scale
function svg.log(low, high, options)
  local first = math.floor(math.log(low, 10))
  local last = math.max(first + 1, math.ceil(math.log(high, 10)))
  local ticks, every = {}, -((first - last) // (options and options.most or 7))
  for decade = -(-first // every) * every, last, every do
    ticks[#ticks + 1] = { at = (decade - first) / (last - first), label = svg.power(decade), line = true }
  end
  return {
    share = function(value) return value <= 0 and 0 or (math.log(value, 10) - first) / (last - first) end,
    ticks = ticks,
  }
end

---One band per name: band i runs from i - 0.5 to i + 0.5.
---@param names string[]
---@param options? {reverse?: boolean} for a vertical axis that reads downwards
---@return vernier.svg.Scale
function svg.bands(names, options)
  local function share(value)
    local at = (value - 0.5) / #names
    return options and options.reverse and 1 - at or at
  end
  local ticks = {}
  for i, name in ipairs(names) do
    ticks[i] = { at = share(i), label = name }
  end
  return { share = share, ticks = ticks }
end

---A scale whose values are shares already.
---@param ticks vernier.svg.Tick[]
---@return vernier.svg.Scale
function svg.shares(ticks)
  return { share = function(value) return value end, ticks = ticks }
end

---@class vernier.svg.Frame
---@field x vernier.svg.Scale
---@field y vernier.svg.Scale
---@field title? string
---@field x_label? string
---@field y_label? string
---@field width? integer 720
---@field height? integer 400
---@field margin? {left?: integer, right?: integer, top?: integer, bottom?: integer} around the axes

---@class vernier.svg.Plot
---@field frame vernier.svg.Frame
---@field width integer
---@field height integer
---@field left integer where the axes lie, in pixels
---@field right integer
---@field top integer
---@field bottom integer
---@field marks string[] markup, in the order of drawing
local Plot = {}
Plot.__index = Plot

---@param frame vernier.svg.Frame
---@return vernier.svg.Plot
function svg.plot(frame)
  local width, height, margin = frame.width or 720, frame.height or 400, frame.margin or {}
  return setmetatable({
    frame = frame, width = width, height = height, marks = {},
    left = margin.left or 76, right = width - (margin.right or 24),
    top = margin.top or (frame.title and 52 or 28), bottom = height - (margin.bottom or 46),
  }, Plot)
end

---What lies beyond an axis is put at its end.
---@param x number
---@param y number
---@return number, number pixels
function Plot:pixels(x, y)
  local across, up = self.frame.x.share(x), self.frame.y.share(y)
  return self.left + math.max(0, math.min(across, 1)) * (self.right - self.left),
    self.bottom - math.max(0, math.min(up, 1)) * (self.bottom - self.top)
end

---@param name string
---@param attributes string markup
---@param look? vernier.svg.Look
function Plot:mark(name, attributes, look)
  look = look or {}
  self.marks[#self.marks + 1] = ("<%s %s%s %s%s"):format(name,
    look.color and ('color="%s"'):format(escape(look.color)) or ('class="%s"'):format(escape(look.class or "series1")),
    look.opacity and (' opacity="%.2f"'):format(look.opacity) or "", attributes,
    look.tooltip and ("><title>%s</title></%s>"):format(escape(look.tooltip), name) or "/>")
end

---@param xs number[]
---@param ys number[] a NaN leaves a gap
---@param look? vernier.svg.Look
---@param joined boolean
---@param thickness number
function Plot:stroke(xs, ys, look, joined, thickness)
  local steps, down = {}, false
  for i, x in ipairs(xs) do
    local drawn = x == x and ys[i] == ys[i]
    if drawn then steps[#steps + 1] = (down and "L%.1f %.1f" or "M%.1f %.1fh0"):format(self:pixels(x, ys[i])) end
    down = drawn and joined
  end
  self:mark("path", ('fill="none" stroke="currentColor" stroke-width="%g" stroke-linecap="round" '
    .. 'stroke-linejoin="round" d="%s"'):format(thickness, table.concat(steps)), look)
end

---@param xs number[]
---@param ys number[] a NaN leaves a gap
---@param look? vernier.svg.Look
function Plot:line(xs, ys, look)
  self:stroke(xs, ys, look, true, 1.5)
end

---@param xs number[]
---@param ys number[]
---@param look? vernier.svg.Look
---@param diameter? number pixels
function Plot:points(xs, ys, look, diameter)
  self:stroke(xs, ys, look, false, diameter or 4)
end

---@param box number[] x and y of one corner, then of the opposite one
---@param gap? number pixels taken off each side
---@return number x, number y, number width, number height
function Plot:area(box, gap)
  local x1, y1 = self:pixels(box[1], box[2])
  local x2, y2 = self:pixels(box[3], box[4])
  gap = gap or 0
  return math.min(x1, x2) + gap, math.min(y1, y2) + gap, math.max(0, math.abs(x2 - x1) - 2 * gap),
    math.max(0, math.abs(y2 - y1) - 2 * gap)
end

---A bar.
---@param box number[] x and y of one corner, then of the opposite one
---@param look? vernier.svg.Look
---@param gap? number pixels taken off each side
function Plot:box(box, look, gap)
  self:mark("rect", ('x="%.1f" y="%.1f" width="%.1f" height="%.1f" fill="currentColor"'):format(self:area(box, gap)),
    look)
end

---Many boxes of one look, as one element.
---@param boxes number[][]
---@param look? vernier.svg.Look
---@param gap? number
function Plot:boxes(boxes, look, gap)
  local steps = {}
  for i, box in ipairs(boxes) do
    local x, y, width, height = self:area(box, gap)
    steps[i] = ("M%.1f %.1fh%.1fv%.1fh-%.1fz"):format(x, y, width, height, width)
  end
  self:mark("path", ('fill="currentColor" shape-rendering="crispEdges" d="%s"'):format(table.concat(steps)), look)
end

---A dashed line across the plot.
---@param axis "x"|"y" on which `value` lies
---@param value number
function Plot:limit(axis, value)
  local x, y = self:pixels(value, value)
  local path = axis == "x" and ("M%.1f %dV%d"):format(x, self.top, self.bottom)
    or ("M%d %.1fH%d"):format(self.left, y, self.right)
  self.marks[#self.marks + 1] = ('<path class="limit" d="%s"/>'):format(path)
end

---Words to the right of a point.
---@param x number
---@param y number
---@param words string
function Plot:label(x, y, words)
  x, y = self:pixels(x, y)
  self.marks[#self.marks + 1] = ('<text class="start" x="%.1f" y="%.1f">%s</text>'):format(x + 4, y + 4, escape(words))
end

---One row above the axes.
---@param entries {label: string, class?: string, color?: string}[]
function Plot:legend(entries)
  local x = self.left
  for _, entry in ipairs(entries) do
    self:mark("rect", ('x="%d" y="%d" width="10" height="10" fill="currentColor"'):format(x, self.top - 19),
      { class = entry.class, color = entry.color })
    self.marks[#self.marks + 1] = ('<text class="start" x="%d" y="%d">%s</text>')
      :format(x + 14, self.top - 10, escape(entry.label))
    x = x + 28 + utf8.len(text.plain(entry.label)) * 13 // 2
  end
end

---@return string markup for the inside of an `svg` element of the plot's size
function Plot:render()
  local frame, left, right, top, bottom = self.frame, self.left, self.right, self.top, self.bottom
  local grid, words = {}, {}
  local function write(attributes, label)
    if label then words[#words + 1] = ("<text %s>%s</text>"):format(attributes, escape(label)) end
  end
  for _, tick in ipairs(frame.x.ticks) do
    local x = left + tick.at * (right - left)
    if tick.line then grid[#grid + 1] = ("M%.1f %dV%d"):format(x, top, bottom) end
    write(('x="%.1f" y="%d"'):format(x, bottom + 16), tick.label)
  end
  for _, tick in ipairs(frame.y.ticks) do
    local y = bottom - tick.at * (bottom - top)
    if tick.line then grid[#grid + 1] = ("M%d %.1fH%d"):format(left, y, right) end
    write(('class="end" x="%d" y="%.1f"'):format(left - 6, y + 4), tick.label)
  end
  write(('x="%d" y="%d"'):format((left + right) // 2, bottom + 38), frame.x_label)
  write(('transform="translate(12 %d) rotate(-90)"'):format((top + bottom) // 2), frame.y_label)
  write(('class="title start" x="%d" y="20"'):format(left), frame.title)
  return ('<path class="grid" d="%s"/>%s<path class="axis" d="M%d %dV%dH%d"/>%s')
    :format(table.concat(grid), table.concat(self.marks), left, top, bottom, right, table.concat(words))
end

---@alias vernier.svg.Part vernier.svg.Plot|{width: integer, height: integer, render: fun(): string}

---Lines of text, for a document.
---@param lines string[]
---@param width integer
---@return vernier.svg.Part
function svg.caption(lines, width)
  local markup = {}
  for i, line in ipairs(lines) do
    markup[i] = ('<text class="start" x="24" y="%d" xml:space="preserve">%s</text>'):format(16 * i, escape(line))
    width = math.max(width, 48 + 6 * math.min(#line, 240))
  end
  return { width = width, height = 16 * #lines + 12, render = function() return table.concat(markup) end }
end

---A file of its own, with the plots one below another.
---@param title string
---@param plots vernier.svg.Part[]
---@return string
function svg.document(title, plots)
  local parts, width, height = {}, 0, 0
  for i, plot in ipairs(plots) do
    parts[i] = ('<g transform="translate(0 %d)">%s</g>\n'):format(height, plot:render())
    width, height = math.max(width, plot.width), height + plot.height
  end
  return ('<?xml version="1.0" encoding="UTF-8"?>\n<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" '
    .. 'viewBox="0 0 %d %d" role="img">\n<title>%s</title>\n<style>%s</style>\n'
    .. '<rect width="100%%" height="100%%" fill="#fff"/>\n%s</svg>\n')
    :format(width, height, width, height, escape(title), STYLE, table.concat(parts))
end

return svg
