-- Results as Markdown, padded so that it reads as well in a terminal.
local text = require "vernier.support.text"

local markdown = {}

local UNITS = { { 1, "s" }, { 1e-3, "ms" }, { 1e-6, "µs" }, { 1e-9, "ns" } }

---@param value number
---@return string digits three that are significant, or all before the point
function markdown.figure(value)
  return (value >= 99.95 and "%.0f" or value >= 9.995 and "%.1f" or "%.2f"):format(value)
end

---@param seconds number
---@return string
function markdown.duration(seconds)
  local unit = UNITS[#UNITS]
  for i = #UNITS, 1, -1 do
    if seconds >= 0.9995 * UNITS[i][1] then unit = UNITS[i] end
  end
  return markdown.figure(seconds / unit[1]) .. " " .. unit[2]
end

---@param timing vernier.Timing?
---@return string cell the median, and half the distance between the quartiles
local function timing_cell(timing)
  if not timing then return "-" end
  return ("%s ±%.0f%%"):format(markdown.duration(timing.median), 50 * (timing.high - timing.low) / timing.median)
end

---@param value string
---@return string
local function escape(value)
  return (text.plain(value):gsub("%s+", " "):gsub("[\\|<>*_`%[%]&]", "\\%0"))
end

---@param cells string[]
---@param widths integer[] negative to align left
---@return string
local function line(cells, widths)
  local padded = {}
  for i, width in ipairs(widths) do
    local cell = cells[i] or ""
    local padding = (" "):rep(math.abs(width) - (utf8.len(cell) or #cell))
    padded[i] = width < 0 and cell .. padding or padding .. cell
  end
  return "| " .. table.concat(padded, " | ") .. " |\n"
end

---@param titles string[]
---@param widths integer[]
---@return string
local function head(titles, widths)
  local rules = {}
  for i, width in ipairs(widths) do
    rules[i] = width < 0 and ("-"):rep(-width) or ("-"):rep(width - 1) .. ":"
  end
  return line(titles, widths) .. line(rules, widths)
end

---@param results vernier.BenchResults
---@return string
function markdown.setting(results)
  local machine, names = results.machine, {}
  for i, library in ipairs(results.libraries) do
    names[i] = library.name .. " " .. library.version
  end
  return ("%s; %s (%s), %s%s%s"):format(table.concat(names, ", "), machine.processor, machine.isa,
    text.counted(machine.threads, "thread"), machine.device == "cpu" and "" or "; on " .. machine.device,
    machine.scale == 1 and "" or ("; %g times the usual elements"):format(machine.scale))
end

---One row of the table. The first of a group comes with the table's head.
---@param results vernier.BenchResults
---@param index integer
---@return string
function markdown.row(results, index)
  local row, previous = results.rows[index], results.rows[index - 1]
  local titles, widths = { row.group == "own" and "row" or row.group, "operands" }, { -27, -21 }
  local cells = { escape(row.name), row.operands or "" }
  local function add(title, width, cell)
    titles[#titles + 1], widths[#widths + 1], cells[#cells + 1] = title, width, cell
  end
  for i, library in ipairs(results.libraries) do
    add(library.name, 13, row.timings and timing_cell(row.timings[library.name]) or i == 1 and "FAILED" or "-")
  end
  add("ratio", 6, row.ratio and markdown.figure(row.ratio) .. "x" or "-")
  add("of copy", 7, row.share and ("%.0f%%"):format(100 * row.share) or "-")
  if row.group ~= "own" then add("target", -6, row.met == nil and "-" or row.met and "met" or "missed") end
  local opening = previous and "" or escape(markdown.setting(results)) .. "\n"
  if not previous or previous.group ~= row.group then opening = opening .. "\n" .. head(titles, widths) end
  return opening .. line(cells, widths)
end

---@param results vernier.BenchResults
---@return string[] paragraphs
local function extras(results)
  local parts = {}
  if results.start_up then
    local widths = { -12, 14 }
    local part = head({ "start-up", "with one op" }, widths)
    for _, library in ipairs(results.libraries) do
      part = part .. line({ library.name, timing_cell(results.start_up[library.name]) }, widths)
    end
    parts[#parts + 1] = part
  end
  if results.scaling then
    local widths = { -14, 19, 17, 6 }
    local elements = text.counted(results.scaling[1].elements, "element")
    local part = head({ "scaling", elements, "ten times as many", "factor" }, widths)
    for _, op in ipairs(results.scaling) do
      part = part .. line({ op.name, markdown.duration(op.small), markdown.duration(op.large),
        markdown.figure(op.factor) }, widths)
    end
    parts[#parts + 1] = part
  end
  if results.memory then
    local widths = { -14, 19, 16 }
    local part = head({ "memory", "operands and result", "peak beyond them" }, widths)
    for _, op in ipairs(results.memory) do
      part = part .. line({ op.name, ("%.1f MB"):format(op.needed / 1e6), ("%.1f MB"):format(op.extra / 1e6) }, widths)
    end
    parts[#parts + 1] = part
  end
  return parts
end

---All that follows the rows.
---@param results vernier.BenchResults
---@return string
function markdown.ending(results)
  local lines, mean, copy = {}, results.mean, results.copy
  if results.rows[1] then
    lines[1] = "Times are medians, ± half the distance between the quartiles."
      .. (#results.libraries > 1 and " The ratio is the faster peer's time over vernier's.\n" or "\n")
  end
  if copy then
    lines[#lines + 1] = ("The fastest copy, %s's, reads and writes %s GB/s.\n"):format(
      copy.name, markdown.figure(copy.bandwidth / 1e9))
  end
  if mean then
    lines[#lines + 1] = ("Geometric mean of the ratio over %s headline rows: %sx.\n"):format(
      mean.rows == mean.of and "all " .. mean.of or ("%d of the %d"):format(mean.rows, mean.of),
      markdown.figure(mean.ratio))
  end
  local parts = extras(results)
  table.insert(parts, 1, results.rows[1] and table.concat(lines) or escape(markdown.setting(results)) .. "\n")
  local notes = {}
  for i, note in ipairs(results.notes) do
    notes[i] = "- " .. escape(note) .. "\n"
  end
  if notes[1] then parts[#parts + 1] = table.concat(notes) end
  return (results.rows[1] and "\n" or "") .. table.concat(parts, "\n")
end

---@param results vernier.BenchResults
---@return string
function markdown.page(results)
  local parts = {}
  for index in ipairs(results.rows) do
    parts[index] = markdown.row(results, index)
  end
  return table.concat(parts) .. markdown.ending(results)
end

return markdown
