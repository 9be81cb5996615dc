-- A survey's results as a Markdown table, with a row for each op and a column for each device and dtype.
local core = require "vernier.core"
local limits = require "vernier.accuracy.limits"
local oracle = require "vernier.oracle"
local tablex = require "pl.tablex"
local text = require "vernier.accuracy.text"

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

---@param result? vernier.AccuracyResult
---@return string
local function cell(result)
  if not result then return "" end
  local words = result.worst and text.ulps(result.worst.ulps) or "-"
  if result.worst and not result.is_exhaustive then words = "≈ " .. words end
  local kinds = tablex.imap(function(failure) return failure.kind end, result.failures)
  kinds[#kinds + 1] = result.fault and result.fault.kind
  return result.ok and words or ("**%s, failed: %s**"):format(words, table.concat(kinds, ", "))
end

---@param found vernier.AccuracyResult[] of one op on one device
---@param op string
---@param device string
---@return string the limits of its dtypes, from the narrowest on, without repeats
local function limit_cell(found, op, device)
  local words = {}
  for i, dtype in ipairs(#found > 0 and distinct(found, "dtype") or { "float16", "float32", "float64" }) do
    words[i] = ("%g"):format(found[i] and found[i].limit or limits.ulps(op, dtype, device))
  end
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

---A survey of vernier's own ops without a GPU still gives the limits there.
---@param results vernier.AccuracyResult[]
---@param options vernier.AccuracyOptions
---@return string
function markdown.table(results, options)
  local devices, dtypes, lines = distinct(results, "device"), distinct(results, "dtype"), {}
  local lacks_gpu = #devices == 1 and devices[1] == "cpu" and not results[1].kernel
  local function add_row(cells) lines[#lines + 1] = ("| %s |"):format(table.concat(cells, " | ")) end
  local heading = { "op" }
  for _, device in ipairs(devices) do
    heading[#heading + 1] = device .. " limit"
    tablex.insertvalues(heading, tablex.imap(function(dtype) return device .. " " .. dtype end, dtypes))
  end
  if lacks_gpu then tablex.insertvalues(heading, { "cuda limit", "cuda" }) end
  add_row(heading)
  lines[2] = "|---" .. ("|--:"):rep(#heading - 1) .. "|"
  for _, op in ipairs(distinct(results, "op")) do
    local cells = { ("`%s`"):format(results[1].kernel or op) }
    for _, device in ipairs(devices) do
      local found = tablex.filter(results, function(result) return result.op == op and result.device == device end)
      cells[#cells + 1] = limit_cell(found, op, device)
      for _, dtype in ipairs(dtypes) do
        cells[#cells + 1] = cell(found[tablex.find_if(found, function(result) return result.dtype == dtype end)])
      end
    end
    if lacks_gpu then tablex.insertvalues(cells, { limit_cell({}, op, "cuda"), "not measured" }) end
    add_row(cells)
  end
  return ("%s\n\n%s"):format(table.concat(lines, "\n"), notes(results, options))
end

---@param page string
---@return string? before up to the end of the first marker; nothing unless both are there
---@return string? after from the second marker on
function markdown.split(page)
  local _, opened = ("\n" .. page):find("\n" .. markdown.START, 1, true)
  local closed = opened and page:find(markdown.END, opened, true)
  if closed then return page:sub(1, opened - 1), page:sub(closed) end
end

return markdown
