-- Figures in a terminal's characters.
local cells = require "vernier.show.cells"
local figures = require "vernier.show.figure"
local terminal = require "vernier.support.terminal"
local text = require "vernier.support.text"

local paint = terminal.paint

---@class vernier.show.Screen
---@field width integer
---@field height integer rows of the picture itself
---@field has_color boolean

local ODD_MARKS, ODD_STYLE = { NaN = "N", inf = "^", ["-inf"] = "v" }, "1;97;41"
local SHADES = { ".", ":", "-", "=", "+", "*", "#", "%", "@" }
local COLORS = { 17, 18, 19, 25, 31, 30, 36, 35, 41, 77, 113, 149, 185, 226 } -- of 256, from dark blue to yellow
local WRONG_MARKS, WRONG_STYLES = { ".", "x", "X", "#" }, { "2", "1;31", "1;31", "1;31" }
local BRAILLE, DOTS = 0x2800, { [0] = { [0] = 1, 2, 4, 64 }, { [0] = 8, 16, 32, 128 } }
local WIDEST_CELL = 6
local STRIP = 1 << 22 -- elements that are looked at together

---@class vernier.show.Picture
---@field rows string[]
---@field width integer
---@field labels table<integer, string> left of the rows
---@field key string[]

---@param values vernier.show.Values
---@param key string[]
---@param has_color boolean
---@return string[] key
local function add_odd(values, key, has_color)
  for _, name in ipairs(figures.ODD) do
    key[#key + 1] = values.odd[name] and paint(ODD_MARKS[name], ODD_STYLE, has_color) .. " " .. name or nil
  end
  return key
end

---Each character holds 2 by 4 dots. A column of dots covers its cell's range, and reaches to meet its neighbours.
---@param values vernier.show.Values
---@param width integer
---@param height integer
---@return integer[][] dots by row and column, from 0
---@return table<integer, string> marks by column
local function trace(values, width, height)
  local dots, marks, row, previous = {}, {}, values.rows[1], nil
  for y = 0, height - 1 do
    dots[y] = {}
  end
  local function level(value) return (1 - cells.share(value, values.low, values.high)) * (4 * height - 1) end
  local function fill(x, from, to)
    for y = math.floor(math.min(from, to) + 0.5), math.floor(math.max(from, to) + 0.5) do
      dots[y // 4][x // 2] = (dots[y // 4][x // 2] or 0) | DOTS[x % 2][y % 4]
    end
  end
  for i, cell in ipairs(row) do
    local x = #row == 1 and 0 or (i - 1) * (2 * width - 1) // (#row - 1)
    local point = cell.low and { x = x, top = level(cell.high), bottom = level(cell.low) } or nil
    marks[x // 2] = cell.odd and ODD_MARKS[cell.odd] or marks[x // 2]
    if point then fill(x, point.top, point.bottom) end
    if point and previous and (point.top > previous.bottom or point.bottom < previous.top) then
      local falls, steps = point.top > previous.bottom, x - previous.x
      local from, to = falls and previous.bottom or previous.top, falls and point.top or point.bottom
      local function at(step) return from + (to - from) * math.max(0, math.min(step / steps, 1)) end
      for step = 0, steps do
        fill(previous.x + step, at(step - 0.5), at(step + 0.5))
      end
    end
    previous = point
  end
  return dots, marks
end

---@param figure vernier.show.Figure
---@param screen vernier.show.Screen
---@return vernier.show.Picture
local function line(figure, screen)
  local whole, high, low = cells.values(figure.matrix, 1, 1 + figure.matrix.size // STRIP), "", ""
  if whole.low then low, high = figures.ends(whole.low, whole.high) end
  local width = math.max(1, screen.width - math.max(#low, #high) - 2)
  local height = not whole.low and 0 or whole.low == whole.high and 1 or math.max(2, screen.height)
  local dots, marks = trace(cells.values(figure.matrix, 1, 2 * width), width, height)
  local rows = {}
  for y = next(marks) and -1 or 0, height - 1 do
    local row = {}
    for x = 0, width - 1 do
      row[x + 1] = y < 0 and marks[x] and paint(marks[x], ODD_STYLE, screen.has_color)
        or y >= 0 and dots[y][x] and utf8.char(BRAILLE + dots[y][x]) or " "
    end
    rows[#rows + 1] = paint(table.concat(row):gsub(" +$", ""), "36", screen.has_color and y >= 0)
  end
  local labels = { [#rows - height + 1] = high, [#rows] = low }
  return { rows = rows, width = width, labels = labels, key = add_odd(whole, {}, screen.has_color) }
end

---@param figure vernier.show.Figure
---@param screen vernier.show.Screen
---@return integer columns that are left beside the labels of a map
local function room(figure, screen)
  return math.max(1, screen.width - (figure.down and #tostring(figure.matrix.shape[1]) or 0) - 2)
end

---@param figure vernier.show.Figure
---@param screen vernier.show.Screen
---@param levels (integer|string)[][]
---@param draw fun(level: any, width: integer): string
---@param key string[]
---@return vernier.show.Picture
local function map(figure, screen, levels, draw, key)
  local rows, cell_width = {}, math.min(room(figure, screen) // #levels[1], WIDEST_CELL)
  for i, row in ipairs(levels) do
    local parts = {}
    for j, level in ipairs(row) do
      parts[j] = draw(level, cell_width)
    end
    rows[i] = table.concat(parts)
  end
  local labels = figure.down and { [#rows] = tostring(figure.matrix.shape[1]) } or {}
  labels[1] = figure.down and "1"
  return { rows = rows, width = cell_width * #levels[1], labels = labels, key = key }
end

---@param figure vernier.show.Figure
---@param screen vernier.show.Screen
---@return vernier.show.Picture
local function heat(figure, screen)
  local values = cells.values(figure.matrix, screen.height, room(figure, screen))
  local count = screen.has_color and #COLORS or #SHADES
  local function draw(level, width)
    if ODD_MARKS[level] then return paint(ODD_MARKS[level]:rep(width), ODD_STYLE, screen.has_color) end
    return screen.has_color and paint(("█"):rep(width), "38;5;" .. COLORS[level], true) or SHADES[level]:rep(width)
  end
  local key, levels = {}, cells.levels(values, count)
  if values.low then
    local low, high = figures.ends(values.low, values.high)
    local ramp = {}
    for level = 1, count do
      ramp[level] = draw(level, 1)
    end
    key[1] = low == high and ramp[count // 2 + 1] .. " " .. low or ("%s %s %s"):format(low, table.concat(ramp), high)
  end
  return map(figure, screen, levels, draw, add_odd(values, key, screen.has_color))
end

---@param figure vernier.show.Figure
---@param screen vernier.show.Screen
---@return vernier.show.Picture
local function mismatches(figure, screen)
  local function draw(level, width)
    return paint(WRONG_MARKS[level]:rep(width), WRONG_STYLES[level], screen.has_color)
  end
  local key = {}
  for level, words in ipairs(figures.MISMATCHES) do
    key[level] = draw(level, 1) .. " " .. words
  end
  return map(figure, screen, cells.mismatches(figure.matrix, screen.height, room(figure, screen)), draw, key)
end

local KINDS = { line = line, heat = heat, mismatches = mismatches }

---@param figure vernier.show.Figure
---@param screen vernier.show.Screen
---@return string
return function(figure, screen)
  local lines = { paint(terminal.wrap(text.plain(figure.title), screen.width), "1", screen.has_color) }
  for _, note in ipairs(figure.notes) do
    lines[#lines + 1] = "  " .. text.plain(note) -- whole, since it may be a replay string
  end
  if figure.kind == "text" then return table.concat(lines, "\n") .. "\n" end
  local picture, margin = KINDS[figure.kind](figure, screen), 0
  for _, label in pairs(picture.labels) do
    margin = math.max(margin, #label)
  end
  for i, row in ipairs(picture.rows) do
    local label = picture.labels[i] or ""
    lines[#lines + 1] = (" "):rep(margin - #label) .. label .. (label ~= "" and " ┤" or " │") .. row
  end
  local last = figure.matrix.shape[2] > 1 and tostring(figure.matrix.shape[2]) or ""
  lines[#lines + 1] = (" "):rep(margin) .. " └" .. ("─"):rep(picture.width)
  lines[#lines + 1] = (" "):rep(margin + 2) .. "1"
    .. (last ~= "" and (" "):rep(math.max(1, picture.width - 1 - #last)) .. last or "")
  if figure.down then
    lines[#lines + 1] = terminal.wrap(("down: %s; across: %s"):format(figure.down, figure.across), screen.width)
  end
  lines[#lines + 1] = picture.key[1] and terminal.wrap(table.concat(picture.key, ", "), screen.width)
  return table.concat(lines, "\n") .. "\n"
end
