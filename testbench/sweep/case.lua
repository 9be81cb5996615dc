-- Runs one case of a sweep in this process, and describes one.
local arguments = require "vernier.arguments"
local core = require "vernier.core"
local data = require "vernier.cases.data"
local generators = require "vernier.cases.generators"
local report = require "vernier.report"
local source = require "vernier.cases.source"
local watch = require "vernier.watch"

local vn = core.public
local case = {}

-- A tensor with more elements is printed in summary; with few enough that differ, those are listed instead.
local MOST_PRINTED, MOST_LISTED <const> = 64, 16
local MOST_TABLE_DEPTH <const> = 4

---@class vernier.Outcome
---@field status "pass"|"fail"|"discard"|"inconclusive"|"error" an error is a fault of the sweep itself
---@field choices vernier.Choice[] those that the case made
---@field tensors? string those that it drew, as `input_counts.count` takes them
---@field signature? string of a failure; those that share it are taken to be one fault
---@field message? string
---@field comparison? vernier.Comparison the worst that `check` returned
---@field kind? "value" of an error that is not a type error
---@field note? string why a saved failure was not run
---@field found? string how, if not by a seed or a saved failure

---@param problem any
---@param status "fail"|"error" unless it is a discard, or an assertion that could tell nothing
---@return vernier.Outcome
local function raised(problem, status)
  if problem == generators.DISCARD then return { status = "discard" } end
  local message = type(problem) == "table" and type(rawget(problem, "message")) == "string" and problem.message
    or tostring(problem)
  if core.error_kind(problem) == "inconclusive" then return { status = "inconclusive", message = message } end
  local location = message:match "^([^\n]-:%d+):"
  local signature = location and location:match "[^/]*$":gsub("[^ -~]", "?") or "error"
  return { status = status, signature = signature, message = message }
end

---Makes an outcome worse. A failure outranks an inconclusive verdict, and the first of each stands.
---@param outcome vernier.Outcome
---@param verdict "fail"|"inconclusive"
---@param message string
local function worsen(outcome, verdict, message)
  if outcome.status == "fail" or outcome.status == verdict then return end
  outcome.status, outcome.message, outcome.signature = verdict, message, verdict == "fail" and "check" or nil
end

---Every result that is a verdict counts. After the first, text and numbers may stand among them as remarks.
---@param ok boolean
---@param ... any the results of `check`, or its error
---@return vernier.Outcome
local function judge(ok, ...)
  if not ok then return raised((...), "fail") end
  local outcome, has_verdict = { status = "pass" }, ... ~= nil
  for i = 1, select("#", ...) do
    local result, remark = select(i, ...)
    local kind = report.is_report(result) and "report" or type(result)
    local is_usable = kind == "report" or kind == "boolean" or i > 1 and (kind == "string" or kind == "number")
    if result ~= nil and not (has_verdict and is_usable) then
      local given = (i > 1 and core.describe((...)) .. " and then " or "") .. core.describe(result)
      return { status = "error", message = "check must return nothing, booleans or reports, but it returned " .. given }
    elseif result == false then
      worsen(outcome, "fail", type(remark) == "string" and remark or "check returned false")
    elseif kind == "report" then
      local worst = outcome.comparison
      local is_comparison = report.field(result, "max_abs") and report.field(result, "max_ulps")
      local share = is_comparison and report.field(result, "max_share")
      if share and (not worst or share > worst.max_share) then outcome.comparison = result end
      if not result.ok then worsen(outcome, result.verdict, tostring(result)) end
    end
  end
  return outcome
end

---@param definition vernier.Sweep
---@param ok boolean
---@param ... any the arguments, or an error
---@return vernier.Outcome
local function check(definition, ok, ...)
  if not ok then return raised((...), "error") end
  return judge(core.try(definition.check, ...))
end

---A report that the case made and nothing read counts as if `check` had returned it.
---@param definition vernier.Sweep
---@param from vernier.Source
---@return vernier.Outcome
function case.run(definition, from)
  local scope <close> = watch.open()
  local outcome = check(definition, core.try(definition.generate, generators.new(from)))
  local complaint, verdict = scope:take_unread()
  if complaint and outcome.status ~= "error" then worsen(outcome, verdict --[[@as "fail"]], complaint) end
  outcome.choices, outcome.tensors = from.choices, from.tensors
  return outcome
end

---What a summarised print would hide: the few elements of a large tensor that differ from the rest.
---@param choice vernier.Data
---@return string?
local function list_entries(choice)
  if not choice.entries or #choice.entries > MOST_LISTED or data.size(choice.shape) <= MOST_PRINTED then return nil end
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
  local _ <close> = watch.open() -- the case has been judged already
  from.origins = {}
  local made = table.pack(core.try(definition.generate, generators.new(from)))
  if not made[1] then return {}, "(generate failed this time)" end
  local lines = {}
  for i = 2, made.n do
    lines[i - 1] = ("%d: %s"):format(i - 1, show(made[i], from.origins, MOST_TABLE_DEPTH):gsub("\n", "\n   "))
  end
  return table.move(made, 2, made.n, 1, {}), #lines > 0 and table.concat(lines, "\n") or "(no arguments)"
end

return case
