-- Plots the relative error of each layer of a dump, in characters and as SVG.
local shown = require("vernier.dumps.open").shown
local svg = require "vernier.support.svg"
local text = require "vernier.support.text"

local plot = {}

local MOST_COLUMNS, MOST_ROWS = 68, 8
local TITLE = "relative L2 error by tensor"

---@param layers vernier.TensorOutcome[]
---@return integer low, integer high powers of ten between which the finite, nonzero errors lie
local function decades(layers)
  local low, high = math.huge, 0
  for _, tensor in ipairs(layers) do
    local value = tensor.relative_l2
    if value > 0 and value < math.huge then low, high = math.min(low, value), math.max(high, value) end
  end
  if high == 0 then return -1, 0 end
  return math.floor(math.log(low, 10)), math.floor(math.log(high, 10)) + 1
end

---Each column stands for the worst of its layers, and a caret for a jump.
---@param outcome vernier.FileOutcome
---@return string
function plot.text(outcome)
  local layers, worst, marks, is_jump = outcome.layers, {}, {}, {}
  for _, jump in ipairs(outcome.jumps) do
    is_jump[jump.tensor] = true
  end
  local per_column = math.ceil(#layers / MOST_COLUMNS)
  for i, tensor in ipairs(layers) do
    local column = (i - 1) // per_column + 1
    worst[column] = math.max(worst[column] or 0, tensor.relative_l2)
    marks[column] = is_jump[tensor] and "^" or marks[column] or "-"
  end
  local low, high = decades(layers)
  local step = math.ceil((high - low) / MOST_ROWS)
  local lines = { ("%s, from %s to %s:"):format(TITLE, shown(layers[1].name), shown(layers[#layers].name)) }
  for decade = low + (high - low - 1) // step * step, low, -step do
    local row = {}
    for column, value in ipairs(worst) do
      row[column] = value >= 10.0 ^ decade and "#" or " "
    end
    lines[#lines + 1] = ("%7.0e |%s"):format(10.0 ^ decade, table.concat(row)):gsub(" +$", "")
  end
  lines[#lines + 1] = "        +" .. table.concat(marks)
  return table.concat(lines, "\n")
end

---An error of 0 lies on the lower edge, and an infinite one on the upper.
---@param outcome vernier.FileOutcome
---@return string
function plot.svg(outcome)
  local low, high = decades(outcome.layers)
  local figure = svg.plot {
    title = TITLE, x = svg.linear(0, #outcome.layers + 1, { integers = true }), y = svg.log(10.0 ^ low, 10.0 ^ high),
    x_label = "tensor", y_label = "relative L2 error",
  }
  local xs, ys, place_of = {}, {}, {}
  for i, tensor in ipairs(outcome.layers) do
    xs[i], ys[i], place_of[tensor] = i, math.max(10.0 ^ low, math.min(tensor.relative_l2, 10.0 ^ high)), i
  end
  figure:line(xs, ys, { class = "series5" })
  for i, tensor in ipairs(outcome.layers) do
    local tooltip = ("%s: %.3g"):format(tensor.name, tensor.relative_l2)
    figure:points({ i }, { ys[i] }, { class = tensor.figures.ok and "good" or "bad", tooltip = tooltip })
  end
  for _, jump in ipairs(outcome.jumps) do
    figure:limit("x", place_of[jump.tensor])
    figure:label(place_of[jump.tensor], ys[place_of[jump.tensor]], text.clip(jump.tensor.name, 60))
  end
  return svg.document(TITLE, { figure })
end

return plot
