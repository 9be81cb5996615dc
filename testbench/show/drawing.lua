-- Figures as SVG documents.
local cells = require "vernier.show.cells"
local figures = require "vernier.show.figure"
local svg = require "vernier.support.svg"

local SMALLEST_CELL = 5 -- pixels: a lone one must be seen
local STOPS = { { 35, 25, 95 }, { 35, 95, 165 }, { 30, 155, 140 }, { 125, 200, 80 }, { 250, 230, 50 } }
local LEVELS = 33
local ODD_COLORS = { NaN = "#e0182d", inf = "#ff8ad8", ["-inf"] = "#000000" }
local WRONG_COLORS = { "#e8ecf2", "#f0483e", "#b81820", "#600010" }

---@class vernier.show.Page
---@field width integer pixels
---@field height integer

---@param level integer
---@return string
local function color_of(level)
  local at = (level - 1) / (LEVELS - 1) * (#STOPS - 1)
  local stop = math.min(math.floor(at), #STOPS - 2) + 1
  local from, to = STOPS[stop], STOPS[stop + 1]
  local function channel(i) return math.floor(from[i] + (to[i] - from[i]) * (at - stop + 1)) end
  return ("#%02x%02x%02x"):format(channel(1), channel(2), channel(3))
end

---@param values vernier.show.Values
---@param key table[]
---@return table[] key
local function add_odd(values, key)
  for _, name in ipairs(figures.ODD) do
    key[#key + 1] = values.odd[name] and { label = name, color = ODD_COLORS[name] } or nil
  end
  return key
end

---@param figure vernier.show.Figure
---@param page vernier.show.Page
---@param y vernier.svg.Scale
---@return vernier.svg.Plot
local function frame(figure, page, y)
  local widest = 0
  for _, tick in ipairs(y.ticks) do
    widest = math.max(widest, #tick.label)
  end
  return svg.plot {
    title = figure.title, x_label = figure.across, y_label = figure.down, width = page.width, height = page.height,
    x = svg.linear(0.5, figure.matrix.shape[2] + 0.5, { integers = true, most = page.width // 100 }), y = y,
    margin = { left = math.max(60, 30 + 7 * widest) },
  }
end

---@param figure vernier.show.Figure
---@param page vernier.show.Page
---@return vernier.svg.Plot
local function line(figure, page)
  local values, side = cells.values(figure.matrix, 1, page.width), figure.matrix.shape[2]
  local row, low, high = values.rows[1], values.low or 0, values.high or 0
  local pad = (high / 2 - low / 2) / 16
  local plot = frame(figure, page,
    svg.linear(low - pad > -math.huge and low - pad or low, high + pad < math.huge and high + pad or high))
  local xs, ys, odd = {}, {}, { NaN = {}, inf = {}, ["-inf"] = {} }
  for i, cell in ipairs(row) do
    local x = 0.5 + (i - 0.5) * side / #row
    xs[#xs + 1], ys[#ys + 1] = x, cell.low or (0 / 0)
    if cell.high ~= cell.low then xs[#xs + 1], ys[#ys + 1] = x, cell.high end
    if cell.odd then table.insert(odd[cell.odd], x) end
  end
  plot:line(xs, ys)
  if side <= 100 then plot:points(xs, ys) end
  for _, name in ipairs(figures.ODD) do
    local edge = {}
    for i in ipairs(odd[name]) do
      edge[i] = name == "-inf" and -math.huge or math.huge
    end
    if edge[1] then plot:points(odd[name], edge, { color = ODD_COLORS[name], tooltip = name }, 7) end
  end
  plot:legend(add_odd(values, {}))
  return plot
end

---@param figure vernier.show.Figure
---@param page vernier.show.Page
---@return vernier.svg.Plot plot
---@return integer rows that fit
---@return integer columns
local function map_frame(figure, page)
  local plot = frame(figure, page,
    figure.down and svg.linear(figure.matrix.shape[1] + 0.5, 0.5, { integers = true })
      or { share = function(y) return 1.5 - y end, ticks = {} })
  return plot, math.max(1, (plot.bottom - plot.top) // SMALLEST_CELL),
    math.max(1, (plot.right - plot.left) // SMALLEST_CELL)
end

---One element for each colour, and one box for each run of it in a row.
---@param plot vernier.svg.Plot
---@param sides integer[]
---@param levels (integer|string)[][]
---@param color fun(level: any): string
local function fill(plot, sides, levels, color)
  local boxes, order, high, wide = {}, {}, sides[1] / #levels, sides[2] / #levels[1]
  for i, row in ipairs(levels) do
    local first = 1
    for j, level in ipairs(row) do
      if row[j + 1] ~= level then
        if not boxes[level] then boxes[level], order[#order + 1] = {}, level end
        table.insert(boxes[level], { 0.5 + (first - 1) * wide, 0.5 + (i - 1) * high, 0.5 + j * wide, 0.5 + i * high })
        first = j + 1
      end
    end
  end
  for _, level in ipairs(order) do
    plot:boxes(boxes[level], { color = color(level) }, -0.1) -- they overlap, or rounding would leave seams
  end
end

---@param figure vernier.show.Figure
---@param page vernier.show.Page
---@return vernier.svg.Plot
local function heat(figure, page)
  local plot, rows, columns = map_frame(figure, page)
  local values, key = cells.values(figure.matrix, rows, columns), {}
  fill(plot, figure.matrix.shape, cells.levels(values, LEVELS),
    function(level) return ODD_COLORS[level] or color_of(level) end)
  if values.low then
    local low, high = figures.ends(values.low, values.high)
    local middle = values.low / 2 + values.high / 2
    key[1] = { label = low == high and low or figures.ends(middle, values.high), color = color_of((LEVELS + 1) // 2) }
    if low ~= high then
      key = { { label = low, color = color_of(1) }, key[1], { label = high, color = color_of(LEVELS) } }
    end
  end
  plot:legend(add_odd(values, key))
  return plot
end

---@param figure vernier.show.Figure
---@param page vernier.show.Page
---@return vernier.svg.Plot
local function mismatches(figure, page)
  local plot, rows, columns = map_frame(figure, page)
  fill(plot, figure.matrix.shape, cells.mismatches(figure.matrix, rows, columns),
    function(level) return WRONG_COLORS[level] end)
  local key = {}
  for level, words in ipairs(figures.MISMATCHES) do
    key[level] = { label = words, color = WRONG_COLORS[level] }
  end
  plot:legend(key)
  return plot
end

local KINDS = { line = line, heat = heat, mismatches = mismatches }

---@param figure vernier.show.Figure
---@param page vernier.show.Page
---@return string
return function(figure, page)
  local draw, notes = KINDS[figure.kind], figure.notes
  local parts = { draw and draw(figure, page) }
  if not draw then notes = table.move(notes, 1, #notes, 2, { figure.title }) end
  parts[#parts + 1] = notes[1] and svg.caption(notes, page.width)
  return svg.document(figure.title, parts)
end
