-- A survey's results as a Markdown table, with a row for each op and a column for each device and dtype.
local core = require "vernier.core"
local limits = require "vernier.accuracy.limits"
local oracle = require "vernier.oracle"
local tablex = require "pl.tablex"
local text = require "vernier.accuracy.text"
local utils = require "pl.utils"

local markdown = {}

markdown.START, markdown.END = "<!-- vernier accuracy -->", "<!-- end of vernier accuracy -->"

---@param results vernier.AccuracyResult[]
---@param field string
---@return string[] its values, each once
local function distinct(results, field)
  local list = {}
  for _, result in ipairs(results) do
    if not tablex.find(list, result[field]) then list[#list + 1] = result[field] end
  end
  return list
end

---@param result vernier.AccuracyResult
---@return string
local function cell(result)
  local words = result.worst and text.ulps(result.worst.ulps) or "-"
  if result.worst and not result.is_exhaustive then words = "≈ " .. words end
  local kinds = tablex.imap(function(failure) return failure.kind end, result.failures)
  kinds[#kinds + 1] = result.fault and result.fault.kind
  return result.ok and words or ("**%s, failed: %s**"):format(words, table.concat(kinds, ", "))
end

---@param op string
---@param device string
---@param ulps? number the user's limit
---@return string the limits for the half types, float32 and float64, or the one that they share
local function limit_cell(op, device, ulps)
  local words = tablex.imap(function(dtype) return ("%g"):format(ulps or limits.ulps(op, dtype, device)) end,
    { "float16", "float32", "float64" })
  if tablex.size(tablex.makeset(words)) == 1 then words = { words[1] } end
  return table.concat(words, " / ") .. (limits.ABSOLUTE_NEAR_ZEROS[op] and " †" or "")
end

---@param results vernier.AccuracyResult[]
---@param options vernier.AccuracyOptions
---@return string
local function notes(results, options)
  local lines = { ("Worst error in ULP, from vernier %s with its %s loops and MPFR %s.")
    :format(core.public.version, core.runtime().isa, oracle.mpfr) }
  for _, range in ipairs(options.ranges or {}) do
    lines[#lines + 1] = ("Inputs run from %.17g to %.17g."):format(range[1], range[2])
  end
  local least = math.maxinteger
  for _, result in ipairs(results) do
    if not result.is_exhaustive then least = math.min(least, result.inputs) end
  end
  lines[#lines + 1] = least == math.maxinteger and "Every input was tried."
    or ("≈ marks the worst of %s samples or more, with seed %d; elsewhere every input was tried.")
    :format(text.count(least), options.seed)
  if tablex.find_if(results, function(result) return result.is_absolute end) then
    lines[#lines + 1] = "† " .. text.ABSOLUTE
  end
  return table.concat(lines, "\n")
end

---A table by the names of its rows and columns, both in the order in which they were first set.
---@class vernier.AccuracyTable
---@field rows string[]
---@field columns string[]
---@field cells table<string, table<string, string>>

---@param grid vernier.AccuracyTable
---@param row string
---@param column string
---@param value string
local function set(grid, row, column, value)
  if not grid.cells[row] then grid.rows[#grid.rows + 1], grid.cells[row] = row, {} end
  if not tablex.find(grid.columns, column) then table.insert(grid.columns, column) end
  grid.cells[row][column] = value
end

---A survey of vernier's own ops without a GPU still gives the limits there.
---@param grid vernier.AccuracyTable
---@param results vernier.AccuracyResult[]
---@param options vernier.AccuracyOptions
---@return vernier.AccuracyTable grid
local function fill(grid, results, options)
  for _, result in ipairs(results) do
    local row = ("`%s`"):format(result.kernel or result.op)
    set(grid, row, result.device .. " limit", limit_cell(result.op, result.device, options.ulps))
    set(grid, row, result.device .. " " .. result.dtype, cell(result))
  end
  local has_gpu = tablex.find_if(grid.columns, function(column) return column:find "^cuda.* .*float" end)
  for _, op in ipairs(not has_gpu and not results[1].kernel and distinct(results, "op") or {}) do
    set(grid, ("`%s`"):format(op), "cuda limit", limit_cell(op, "cuda"))
    set(grid, ("`%s`"):format(op), "cuda", "not measured")
  end
  if has_gpu then grid.columns = tablex.filter(grid.columns, function(column) return column ~= "cuda" end) end
  return grid
end

---@param grid vernier.AccuracyTable
---@return string
local function render(grid)
  local lines = { ("| op | %s |\n|---%s|"):format(table.concat(grid.columns, " | "), ("|--:"):rep(#grid.columns)) }
  for _, row in ipairs(grid.rows) do
    local cells = tablex.imap(function(column) return grid.cells[row][column] or "" end, grid.columns)
    lines[#lines + 1] = ("| %s | %s |"):format(row, table.concat(cells, " | "))
  end
  return table.concat(lines, "\n")
end

---@param written string
---@return vernier.AccuracyTable
---@return string notes what is not the table
local function parse(written)
  local grid, heading = { rows = {}, columns = {}, cells = {} }, {}
  local rest = ("\n" .. written:gsub("\r", "")):gsub("\n|([^\n]*)", function(line)
    local cells = {}
    for item in line:gmatch "%s*(.-)%s*|" do
      cells[#cells + 1] = item
    end
    for i = 2, not line:find "^[-:| ]*$" and math.min(#cells, #heading) or 0 do
      set(grid, cells[1], heading[i], cells[i])
    end
    heading = heading[1] and heading or cells
    return ""
  end)
  return grid, rest:match "^%s*(.-)%s*$"
end

---With an earlier table, the figures that these results do not replace stay, with their notes.
---@param results vernier.AccuracyResult[]
---@param options vernier.AccuracyOptions
---@param earlier? string
---@return string
function markdown.table(results, options, earlier)
  local new, new_notes = fill(parse "", results, options), notes(results, options)
  local old, old_notes = parse(earlier or "")
  local is_any_kept = false
  for row, cells in pairs(old.cells) do
    for column, value in pairs(cells) do
      local is_figure = value ~= "" and column ~= "cuda" and not column:find " limit$"
      is_any_kept = is_any_kept or is_figure and not (new.cells[row] or {})[column]
    end
  end
  if not is_any_kept then return render(new) .. "\n\n" .. new_notes end
  local subject = ("For %s in %s on %s: "):format(table.concat(new.rows, ", "),
    table.concat(distinct(results, "dtype"), ", "), table.concat(distinct(results, "device"), ", "))
  local function is_current(paragraph) return paragraph:sub(1, #subject) ~= subject end
  local paragraphs = tablex.filter(utils.split(old_notes, "\n\n"), is_current)
  paragraphs[#paragraphs + 1] = subject .. new_notes:gsub("^W", "w")
  return render(fill(old, results, options)) .. "\n\n" .. table.concat(paragraphs, "\n\n")
end

---@param page string
---@return string? before up to the end of the first marker; nothing unless both are there
---@return string? between
---@return string? after from the second marker on
function markdown.split(page)
  local _, opened = ("\n" .. page):find("\n" .. markdown.START, 1, true)
  local closed = opened and page:find(markdown.END, opened, true)
  if opened and closed then return page:sub(1, opened - 1), page:sub(opened, closed - 1), page:sub(closed) end
end

return markdown
