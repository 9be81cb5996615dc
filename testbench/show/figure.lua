-- What there is to draw of a tensor or a report, whatever it is drawn on.
local arguments = require "vernier.arguments"
local core = require "vernier.core"
local dtypes = require "vernier.dtypes"
local report = require "vernier.report"

local vn = core.public
local figure = {}

---@class vernier.show.Figure
---@field kind "text"|"line"|"heat"|"mismatches"
---@field title string
---@field notes string[] lines below the title
---@field matrix vernier.Tensor with one row for a line; absent for text
---@field across string what the columns are
---@field down? string what the rows are

---Sides of 1 are dropped. The last axis that is left runs across, and the others down, in row-major order.
---@param result table
---@param x vernier.Tensor
---@return vernier.show.Figure
local function lay_out(result, x)
  local axes = {}
  for axis, side in ipairs(x.shape) do
    axes[#axes + 1] = side > 1 and axis or nil
  end
  local last = table.remove(axes)
  result.matrix = x:reshape { -1, last and x.shape[last] or 1 }
  result.across = last and "axis " .. last or "element"
  result.down = axes[2] and ("axes %s, flattened"):format(table.concat(axes, ", ")) or axes[1] and "axis " .. axes[1]
  return result
end

---@param x vernier.Tensor
---@return vernier.show.Figure
local function of_tensor(x)
  if core.is_placeholder(x) then arguments.raise("value", "a placeholder has no data to show") end
  local title = ("%s %s"):format(x.dtype, arguments.brackets(x.shape))
  if x.size == 0 then return { kind = "text", title = title, notes = { "no elements" } } --[[@as any]] end
  if dtypes.info(x).kind == "complex" then title = "magnitude of " .. title end
  local result = lay_out({ title = title, notes = {} }, vn.stop_gradient(x))
  result.kind = result.down and "heat" or "line"
  return result
end

---@param wrong vernier.Tensor
---@return string
local function extent(wrong)
  local firsts, lasts = {}, {}
  for axis, side in ipairs(wrong.shape) do
    local others = vn.arange(1, wrong.ndim + 1):totable()
    table.remove(others, axis)
    local hit = wrong:any(others)
    firsts[axis], lasts[axis] = hit:argmax():item(), side + 1 - hit:flip():argmax():item()
  end
  local first, last = arguments.brackets(firsts), arguments.brackets(lasts)
  if first == last then return "the mismatch lies at " .. first end
  return ("the mismatches lie within %s to %s"):format(first, last)
end

---A report that holds no verdicts is just its text.
---@param outcome vernier.Report
---@return vernier.show.Figure
local function of_report(outcome)
  local notes = require("pl.stringx").splitlines(tostring(outcome))
  local result = { kind = "text", title = table.remove(notes, 1), notes = notes }
  for i, note in ipairs(notes) do
    notes[i] = note:gsub("^  ", "")
  end
  local passed = report.verdicts(outcome)
  if not passed then return result --[[@as any]] end
  local wrong = passed:logical_not()
  result.kind = "mismatches"
  if wrong.ndim > 0 then -- a kernel's own message counts as C does
    notes[#notes + 1] = extent(wrong) .. (rawget(outcome, "mismatches") and "" or ", counting from 1")
  end
  return lay_out(result, wrong)
end

---@param value any
---@return vernier.show.Figure
function figure.of(value)
  if report.is_report(value) then return of_report(value) end
  if value == nil or type(value) == "string" or type(value) == "function" then
    arguments.refuse(value, "the value", "a tensor or a report")
  end
  return of_tensor(vn.is_tensor(value) and value or vn.tensor(value))
end

---With as many digits as it takes to tell them apart.
---@param low number
---@param high number
---@return string low
---@return string high
function figure.ends(low, high)
  for digits = 4, 17 do
    local form = ("%%.%dg"):format(digits)
    if form:format(low) ~= form:format(high) then
      local function spell(value) return (value % 1 == 0 and math.abs(value) < 1e7 and "%.0f" or form):format(value) end
      return spell(low), spell(high)
    end
  end
  return ("%.7g"):format(low), ("%.7g"):format(high)
end

figure.ODD = { "NaN", "inf", "-inf" }
figure.MISMATCHES = { "none wrong", "some", "most", "all" }

return figure
