-- Runs one case of a sweep in this process, and describes one.
local arguments = require "vernier.arguments"
local core = require "vernier.core"
local data = require "vernier.cases.data"
local generators = require "vernier.cases.generators"
local report = require "vernier.report"
local source = require "vernier.cases.source"

local vn = core.public
local case = {}

---@class vernier.Outcome
---@field status "pass"|"fail"|"discard"|"error" an error is a fault of the sweep itself
---@field choices vernier.Choice[] those that the case made
---@field signature? string of a failure; those that share it are taken to be one fault
---@field message? string
---@field comparison? vernier.Comparison what `check` returned, if it was one

---@param from vernier.Source
---@param problem any
---@param status "fail"|"error" unless it is a discard
---@return vernier.Outcome
local function raised(from, problem, status)
  if problem == generators.DISCARD then return { status = "discard", choices = from.choices } end
  local message = type(problem) == "table" and type(rawget(problem, "message")) == "string" and problem.message
    or tostring(problem)
  local place = message:match "^([^\n]-:%d+):"
  local signature = place and place:match "[^/]*$":gsub("[^ -~]", "?") or "error"
  return { status = status, choices = from.choices, signature = signature, message = message }
end

---@param from vernier.Source
---@param ok boolean
---@param result any
---@param detail any
---@return vernier.Outcome
local function judge(from, ok, result, detail)
  if not ok then return raised(from, result, "fail") end
  local outcome = { status = "pass", choices = from.choices }
  if result == true or result == nil and detail == nil then return outcome end
  if result == false then
    outcome.message = type(detail) == "string" and detail or "check returned false"
  elseif report.is_report(result) then
    outcome.comparison = result.max_share and result.max_abs and result.max_ulps and result or nil
    if result.ok == true then return outcome end
    outcome.message = tostring(result)
  else
    outcome.status = "error"
    outcome.message = ("check must return nothing, a boolean or a report, but it returned %s%s"):format(
      core.describe(result), result == nil and " and then " .. core.describe(detail) or "")
    return outcome
  end
  outcome.status, outcome.signature = "fail", "check"
  return outcome
end

---@param definition vernier.Sweep
---@param from vernier.Source
---@param ok boolean
---@param ... any the arguments, or an error
---@return vernier.Outcome
local function check(definition, from, ok, ...)
  if not ok then return raised(from, (...), "error") end
  return judge(from, core.try(definition.check, ...))
end

---@param definition vernier.Sweep
---@param from vernier.Source
---@return vernier.Outcome
function case.run(definition, from)
  return check(definition, from, core.try(definition.generate, generators.new(from)))
end

---What a summarised print would hide: the few elements of a large tensor that differ from the rest.
---@param choice vernier.Data
---@return string?
local function list_entries(choice)
  if not choice.entries or #choice.entries > 16 or data.size(choice.shape) <= 64 then return nil end
  local dtype, parts = choice.dtype --[[@as vernier.Dtype]], {}
  for i, entry in ipairs(choice.entries) do
    local index = data.index(entry.at, choice.shape)
    for axis in ipairs(index) do
      index[axis] = index[axis] + 1
    end
    parts[i] = ("%s = %s"):format(arguments.brackets(index), core.format(data.scalar(entry, dtype), dtype))
  end
  local fill = core.format(data.scalar(choice.fill, dtype), dtype)
  return ("every element is %s%s%s"):format(fill, #parts > 0 and ", except " or "", table.concat(parts, ", "))
end

---@param x vernier.Tensor
---@param origin {data: vernier.Data, layout: string}?
---@return string
local function show_tensor(x, origin)
  local ok, dtype = pcall(function() return x.dtype end)
  if not ok or not x.strides then return tostring(x) end
  local heading = dtype .. " " .. arguments.brackets(x.shape) .. (x.device ~= "cpu" and " on " .. x.device or "")
  if origin and origin.layout ~= "contiguous" then
    heading = ("%s, %s with strides [%s]"):format(heading, origin.layout, table.concat(x.strides, ", "))
  end
  local listed = origin and origin.layout ~= "broadcast" and list_entries(origin.data)
  return heading .. "\n" .. (listed or tostring(x))
end

---@param value any
---@param origins table
---@param depth integer
---@return string
local function show(value, origins, depth)
  if vn.is_tensor(value) then return show_tensor(value, origins[value]) end
  if math.type(value) == "float" then return core.format(value, "float64") end
  if type(value) == "string" then return ("%q"):format(value) end
  if type(value) ~= "table" or getmetatable(value) then return tostring(value) end
  if depth == 0 then return "{...}" end
  local items, fields = {}, {}
  for i, item in ipairs(value) do
    items[i] = show(item, origins, depth - 1)
  end
  for key, item in pairs(value) do
    if not items[key] then fields[#fields + 1] = ("%s = %s"):format(key, show(item, origins, depth - 1)) end
  end
  table.sort(fields)
  return "{" .. table.concat(table.move(fields, 1, #fields, #items + 1, items), ", ") .. "}"
end

---Makes a case's arguments anew, since `check` may have changed or freed those that it saw.
---@param definition vernier.Sweep
---@param choices vernier.Choice[]
---@return any[] arguments
---@return string text one numbered paragraph for each
function case.describe(definition, choices)
  local from = source.recorded(choices)
  from.origins = {}
  local made = table.pack(core.try(definition.generate, generators.new(from)))
  if not made[1] then return {}, "(generate failed this time)" end
  local lines = {}
  for i = 2, made.n do
    lines[i - 1] = ("%d: %s"):format(i - 1, show(made[i], from.origins, 4):gsub("\n", "\n   "))
  end
  return table.move(made, 2, made.n, 1, {}), #lines > 0 and table.concat(lines, "\n") or "(no arguments)"
end

return case
