-- Error against input as SVG, with one plot for each result.
local oracle = require "vernier.oracle"
local svg = require "vernier.support.svg"
local tablex = require "pl.tablex"
local text = require "vernier.accuracy.text"

local WIDTH, HEIGHT = 1124, 300 -- two pixels for each column
local LOGARITHMIC_FROM = 32

---@param result vernier.AccuracyResult
---@return vernier.svg.Scale
local function error_scale(result)
  local top = math.max(result.worst and result.worst.ulps or 0, result.limit, 0.5)
  if top > LOGARITHMIC_FROM then return svg.log(0.1, math.min(top, 1e300)) end
  return svg.linear(0, 1.1 * top)
end

---@param result vernier.AccuracyResult
---@return vernier.svg.Plot
local function draw(result)
  local scale, worst = error_scale(result), result.worst
  local plot = svg.plot {
    width = WIDTH, height = HEIGHT, x = svg.shares(result.axis.ticks), y = scale, y_label = "worst error, ULP",
    title = ("%s, %s, %s: %s %s inputs"):format(result.kernel or result.op, result.dtype, result.device,
      result.is_exhaustive and "all" or "a sample of", text.count(result.inputs)),
    x_label = (worst and #worst.input == 2 and "first input" or "input")
      .. (result.axis.is_linear and "" or " (logarithmic, and compressed far from 1)"),
  }
  local within, over, wrong = {}, {}, {}
  for i, column in ipairs(result.columns) do
    local left, right = (i - 1) / oracle.COLUMNS, i / oracle.COLUMNS
    if column.has_wrong_class then wrong[#wrong + 1] = { left, 0, right, math.huge } end
    if column.worst then
      table.insert(column.worst.ulps > result.limit and over or within, { left, 0, right, column.worst.ulps })
    end
  end
  local legend = {}
  for _, series in ipairs {
    { boxes = wrong, class = "series2", label = "wrong NaN, infinity or sign of zero" },
    { boxes = within, class = "good", label = ("within the limit of %g"):format(result.limit) },
    { boxes = over, class = "bad", label = ("over the limit of %g"):format(result.limit) },
  } do
    if #series.boxes > 0 then
      plot:boxes(series.boxes, { class = series.class })
      legend[#legend + 1] = series
    end
  end
  plot:limit("y", result.limit)
  if worst then
    local input = table.concat(tablex.imap(text.decimal, worst.input, result.dtype), ", ")
    plot:points({ result.axis.share(worst.input[1]) }, { worst.ulps },
      { class = "series5", tooltip = text.example(result, worst) }, 7)
    legend[#legend + 1] = { class = "series5", label = ("worst: %s at %s"):format(text.ulps(worst.ulps), input) }
  end
  plot:legend(legend)
  return plot
end

---@param results vernier.AccuracyResult[]
---@return string
return function(results)
  return svg.document("Error in ULP against input", tablex.imap(draw, results))
end
