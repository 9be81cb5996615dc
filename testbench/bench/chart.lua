-- Results as an SVG chart: each row's ratio to the faster peer and its share of the copy's bandwidth, or else its time.
local markdown = require "vernier.bench.markdown"
local svg = require "vernier.support.svg"
local text = require "vernier.support.text"

local WIDTH, BAND, MARGIN = 860, 17, { left = 200, right = 60, top = 40, bottom = 46 }

---@class vernier.BenchPanel
---@field title string
---@field label string of the axis
---@field value fun(row: vernier.BenchResult): number?
---@field words fun(value: number): string
---@field scale fun(least: number, most: number): vernier.svg.Scale
---@field base number where the bars start
---@field limit? number the place of a dashed line

---Powers of two, around 1.
---@param least number
---@param most number
---@return vernier.svg.Scale
local function ratios(least, most)
  local first, last = math.floor(math.log(math.min(least, 0.5), 2)), math.ceil(math.log(math.max(most, 4), 2))
  local ticks = {}
  for power = first, last, 1 + (last - first) // 12 do
    ticks[#ticks + 1] = { at = (power - first) / (last - first), label = ("%gx"):format(2.0 ^ power), line = true }
  end
  return { share = function(value) return (math.log(value, 2) - first) / (last - first) end, ticks = ticks }
end

---@type vernier.BenchPanel
local RATIO = {
  title = "Speed against the faster peer", label = "the faster peer's time over vernier's", base = 1, limit = 1,
  value = function(row) return row.ratio end,
  words = function(value) return markdown.figure(value) .. "x" end,
  scale = ratios,
}

---@type vernier.BenchPanel
local SHARE = {
  title = "Bandwidth", label = "percent of the fastest copy's bytes a second", base = 0, limit = 100,
  value = function(row) return row.share and 100 * row.share end,
  words = function(value) return ("%.0f%%"):format(value) end,
  scale = function(_, most) return svg.linear(0, math.max(100, most)) end,
}

---@type vernier.BenchPanel
local TIME = {
  title = "Time", label = "seconds for one call", base = 0,
  value = function(row) return row.timings and row.timings.vernier.median end,
  words = markdown.duration,
  scale = function(least, most) return svg.log(least / 2, most) end,
}

---@param panel vernier.BenchPanel
---@param results vernier.BenchResults
---@return vernier.svg.Plot? plot nil if no row has the value
local function draw(panel, results)
  local rows, names, least, most = {}, {}, math.huge, 0
  for _, row in ipairs(results.rows) do
    local value = panel.value(row)
    if value then
      rows[#rows + 1], names[#names + 1] = row, text.clip(row.name, 32):gsub(" %.%.%. %(%d+ more bytes%)$", "...")
      least, most = math.min(least, value), math.max(most, value)
    end
  end
  if #rows == 0 then return nil end
  local title, mean = panel.title, results.mean
  if panel == RATIO and mean then
    title = ("%s: geometric mean %sx over %s"):format(title, markdown.figure(mean.ratio),
      text.counted(mean.rows, "headline row"))
  end
  local margin = setmetatable({ top = mean and MARGIN.top + 16 or MARGIN.top }, { __index = MARGIN })
  local plot = svg.plot {
    title = title, x_label = panel.label, x = panel.scale(least, most), y = svg.bands(names, { reverse = true }),
    width = WIDTH, height = margin.top + BAND * #rows + margin.bottom, margin = margin,
  }
  for i, row in ipairs(rows) do
    local value = assert(panel.value(row))
    local is_minor = row.group ~= "headline" and row.group ~= "own"
    local class = panel == RATIO and value < 1 and "bad" or is_minor and "series6" or "series1"
    plot:box({ panel.base, i - 0.38, value, i + 0.38 }, { class = class, tooltip = row.name .. ": " .. row.operands })
    plot:label(math.max(value, panel.base), i, panel.words(value))
  end
  if panel.limit then plot:limit("x", panel.limit) end
  if mean then
    plot:legend {
      { label = "headline", class = "series1" }, { label = "others", class = "series6" },
      panel == RATIO and least < 1 and { label = "slower than a peer", class = "bad" } or nil,
    }
  end
  return plot
end

---@param results vernier.BenchResults
---@return string
return function(results)
  local plots = {}
  plots[1] = draw(RATIO, results)
  if not plots[1] or results.rows[1].group == "own" then plots[#plots + 1] = draw(TIME, results) end
  plots[#plots + 1] = draw(SHARE, results)
  local setting = markdown.setting(results)
  local caption = { width = WIDTH, height = 26 }
  function caption.render() return ('<text x="%d" y="14">%s</text>'):format(WIDTH // 2, svg.escape(setting)) end
  plots[#plots + 1] = caption
  return svg.document("vernier bench: " .. setting, plots)
end
