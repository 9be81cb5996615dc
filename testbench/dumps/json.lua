-- The comparison of two files, as one JSON object.
local core = require "vernier.core"
local json = require "dkjson"
local valid_text = require("vernier.support.text").valid_utf8

local JSON_VERSION = 1
local KEY_ORDER = {
  "version", "name", "verdict", "ok", "error", "index", "expected", "actual", "missing", "extra", "skipped", "tensors",
  "dtype", "shape", "size", "judged", "mismatches", "unconstrained", "max_abs", "max_rel", "max_ulps", "max_share",
  "worst", "hint", "tolerance", "rtol", "atol", "ulps", "scale_atol", "strict", "nan_equal", "signed_zero",
  "check_dtype", "relative_l2", "cosine", "first_jump",
}

local EXACT_NUMBER = { __tojson = function(self) return core.format(self[1], "float64") end }

---dkjson would keep 14 digits, and write null for what JSON has no number for.
---@param value any
---@return any
local function for_json(value)
  if type(value) == "string" then return valid_text(value) end
  if math.type(value) == "float" then
    return math.abs(value) < math.huge and setmetatable({ value }, EXACT_NUMBER) or core.format(value, "float64")
  end
  if type(value) ~= "table" then return value end
  local copy = {}
  for key, item in pairs(value) do
    copy[key] = for_json(item)
  end
  return copy
end

---@param tensor vernier.TensorOutcome
---@return table
local function record_of(tensor)
  local figures, details = tensor.figures, tensor.details
  ---@type table<string, any>
  local record = { name = tensor.name, ok = figures.ok, verdict = details.verdict, hint = figures.hint }
  local worst = { index = figures.worst } ---@type table<string, any>
  for _, side in ipairs { "expected", "actual" } do
    local operand = details[side]
    record[side] = { dtype = operand.dtype, shape = operand.shape }
    worst[side] = figures.worst and core.format(operand.value, operand.dtype)
  end
  if details.verdict == "shapes" or details.verdict == "dtypes" then return record end
  for name, value in pairs(figures) do
    record[name] = value
  end
  record.worst, record.relative_l2, record.cosine = figures.worst and worst, tensor.relative_l2, tensor.cosine
  return record
end

---@param outcome vernier.FileOutcome
---@param options table
local function print_json(outcome, options)
  local record = {
    version = JSON_VERSION, verdict = outcome.verdict, ok = outcome.verdict == "pass", error = outcome.error,
    expected = options.expected, actual = options.actual,
    missing = outcome.missing, extra = outcome.extra, skipped = outcome.skipped, tensors = {},
    first_jump = outcome.jumps[1] and outcome.jumps[1].tensor.name,
  }
  for i, tensor in ipairs(outcome.tensors) do
    record.tensors[i] = record_of(tensor)
  end
  print(json.encode(for_json(record), { keyorder = KEY_ORDER }))
end

return print_json
