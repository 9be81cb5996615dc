-- vernier compare EXPECTED ACTUAL
local core = require "vernier.core"
local dtypes = require "vernier.dtypes"
local hint = require "vernier.hint"
local json = require "dkjson"
local message = require "vernier.message"
local tablex = require "pl.tablex"
local tolerance = require "vernier.tolerance"
local usage = require "vernier.support.usage"
local valid_text = require("vernier.support.text").valid_utf8

local JSON_VERSION = 1
local MOST_HINTED = 1 << 22 -- elements; looking for a hint takes several float64 copies
local NUMBERS = { "rtol", "atol", "ulps" }
local SWITCHES = {
  { "nan_equal", "NaN matches NaN (the default)", "NaN matches nothing" },
  { "signed_zero", "-0 does not match +0" },
  { "check_dtype", "the dtypes must match (the default)", "compare values across dtypes" },
  { "strict", "use < for <=" },
  { "scale_atol", "multiply atol by min(1, mean finite |expected|)" },
}
local STATUS = { pass = usage.PASSED, fail = usage.FAILED, inconclusive = usage.UNUSABLE, error = usage.UNUSABLE }
local KEY_ORDER = {
  "version", "name", "verdict", "ok", "error", "index", "expected", "actual", "missing", "extra", "skipped", "tensors",
  "dtype", "shape", "size", "judged", "mismatches", "unconstrained", "max_abs", "max_rel", "max_ulps", "max_share",
  "worst", "hint", "tolerance", "rtol", "atol", "ulps", "scale_atol", "strict", "nan_equal", "signed_zero",
  "check_dtype",
}

---@class vernier.FileSide
---@field path string
---@field file vernier.File
---@field names? string[] nil for .npy

---@class vernier.TensorOutcome
---@field name string
---@field figures vernier.Comparison
---@field details vernier.ComparisonDetails

---@class vernier.FileOutcome
---@field verdict "pass"|"fail"|"inconclusive"|"error"
---@field error? string
---@field tensors vernier.TensorOutcome[]
---@field missing string[] names that only the expected file has
---@field extra string[] names that only the actual file has
---@field skipped string[] names that the options left out

---@return table parser
local function make_parser()
  local parser = usage.parser("compare",
    "Compares two .npy, .npz or .safetensors files, tensor by tensor. A missing or an extra name fails.",
    "vernier compare golden.npz output.safetensors --rtol 1e-4 --atol 1e-6")
  parser:argument("expected", "the file to trust"):argname "EXPECTED"
  parser:argument("actual", "the file to judge"):argname "ACTUAL"
  parser:option("--policy --preset", "a preset such as pytorch, or a table such as '{float16 = {ulps = 2}}'")
  parser:option("--rtol", "the allowance relative to the expected value; integers stay exact"):argname "X"
  parser:option("--atol", "the absolute allowance; for integers too, if no tensor is floating"):argname "X"
  parser:option("--ulps", "also pass a floating element that is at most N values of its dtype away"):argname "N"
  for _, switch in ipairs(SWITCHES) do
    local word = switch[1]:gsub("_", "-")
    parser:flag("--" .. word, switch[2]):target(switch[1])
    parser:flag("--no-" .. word, switch[3]):target(switch[1]):action "store_false":hidden(not switch[3])
  end
  parser:option("--only", "compare only this tensor; may be repeated"):count "*":argname "NAME"
  parser:option("--skip", "leave this tensor out; may be repeated"):count "*":argname "NAME"
  parser:flag("--allow-extra", "let ACTUAL have names that EXPECTED lacks")
  parser:flag("--json", "print the result as one JSON object")
  return parser
end

---@param text string?
---@return vernier.Policy?
local function read_base_policy(text)
  if not text or not text:find "^%s*{" then return text end
  local chunk, problem = load("return " .. text, "=--policy", "t", setmetatable({}, {
    __index = function(_, name) error(("'%s' is not a value; a preset's name needs quotes"):format(name), 2) end,
  }))
  if not chunk then error(problem, 0) end
  return chunk()
end

---@alias vernier.FilePolicy fun(dtype: vernier.Dtype, has_floats: boolean): vernier.Tolerance

---The options alone are a tolerance. Beside --policy they replace its fields one by one. Their numbers reach integers
---only as `tolerance.resolve_shared` allows.
---@param options table
---@return vernier.FilePolicy
---@return vernier.Policy? shown what messages name
local function read_policy(options)
  local base, numbers, switches = read_base_policy(options.policy), {}, {}
  for _, name in ipairs(NUMBERS) do
    local text = options[name]
    numbers[name] = text and (text == "inf" and math.huge or tonumber(text))
    if text and not numbers[name] then error(("--%s takes a number, not '%s'"):format(name, text), 0) end
  end
  for _, switch in ipairs(SWITCHES) do
    switches[switch[1]] = options[switch[1]]
  end
  tolerance.resolve(numbers, "float64") -- refuses a bad number even if no tensor is floating
  return function(dtype, has_floats)
    local limits = (base or not next(numbers)) and tolerance.resolve_shared(base, dtype, has_floats) or {}
    local is_floating = dtypes.is_floating(dtype)
    for name, value in pairs(numbers) do
      if is_floating or name == "atol" and not has_floats then limits[name] = value end
    end
    if numbers.atol then limits.scale_atol = false end
    if next(numbers) then limits.rtol = limits.rtol or 0 end
    return tolerance.resolve(tablex.update(limits, switches), dtype)
  end, (next(numbers) or next(switches)) and {} or base
end

---@param list string[]
---@return table<string, true>
local function set_of(list)
  local set = {}
  for _, item in ipairs(list) do
    set[item] = true
  end
  return set
end

---A name from a file must not steer the terminal, or pass for a line of the report.
---@param name string
---@return string
local function shown(name)
  local function escape(bytes) return ("\\x%02X"):rep(#bytes):format(bytes:byte(1, -1)) end
  return name == "" and '""' or (name:gsub("[\0-\31\127]", escape):gsub("\xC2[\x80-\x9F]", escape))
end

---Sorts the names of two archives into those to compare, and the outcome's lists of the others.
---@param expected string[]
---@param actual string[]
---@param options table
---@param outcome vernier.FileOutcome
---@return string[] common
local function match_names(expected, actual, options, outcome)
  local in_expected, in_actual = set_of(expected), set_of(actual)
  for _, option in ipairs { "only", "skip" } do
    for _, name in ipairs(options[option]) do
      if not in_expected[name] and not in_actual[name] then
        error(("--%s: there is no tensor named %s"):format(option, shown(name)), 0)
      end
    end
  end
  local only, skip, common = set_of(options.only), set_of(options.skip), {}
  local function place(name, list)
    table.insert((skip[name] or next(only) and not only[name]) and outcome.skipped or list, name)
  end
  for _, name in ipairs(expected) do
    place(name, in_actual[name] and common or outcome.missing)
  end
  for _, name in ipairs(actual) do
    if not in_expected[name] then place(name, outcome.extra) end
  end
  return common
end

---The tensor of an .npy file has no name, so it goes with the only one of the other file.
---@param sides vernier.FileSide[]
---@param options table
---@param outcome vernier.FileOutcome
---@return string[] names
local function choose_names(sides, options, outcome)
  local expected, actual = sides[1].names, sides[2].names
  local listed = expected or actual or { "" }
  local names = match_names(expected or listed, actual or listed, options, outcome)
  if #names > 1 and not (expected and actual) then
    error(("%s has %d tensors and %s has one: choose with --only NAME"):format(
      sides[expected and 1 or 2].path, #names, sides[expected and 2 or 1].path), 0)
  end
  return names
end

---@param sides vernier.FileSide[]
---@param name string
---@param policy vernier.FilePolicy
---@param has_floats boolean
---@return vernier.TensorOutcome
local function compare_tensor(sides, name, policy, has_floats)
  local expected <close> = core.read_stored(sides[1].file, sides[1].names and name)
  local actual <close> = core.read_stored(sides[2].file, sides[2].names and name)
  local limits = policy(actual.dtype, has_floats)
  local figures, details = core.compare(expected, actual, limits, false, true)
  figures.tolerance = limits
  if not figures.ok and expected.size <= MOST_HINTED then figures.hint = hint(expected, actual, limits) end
  return { name = name, figures = figures, details = details }
end

---@param options table
---@param policy vernier.FilePolicy
---@param outcome vernier.FileOutcome is filled in
local function compare_files(options, policy, outcome)
  local sides = {}
  for i, path in ipairs { options.expected, options.actual } do
    local file, names = core.open_file(path)
    sides[i] = { path = path, file = file, names = names }
  end
  local names = choose_names(sides, options, outcome)
  local has_floats = false
  for _, name in ipairs(names) do
    for _, side in ipairs(sides) do
      has_floats = dtypes.is_floating(core.check_stored(side.file, side.names and name)) or has_floats
    end
  end
  local failed, judged = #outcome.missing > 0 or #outcome.extra > 0 and not options.allow_extra, 0
  local is_doubtful = false
  for i, name in ipairs(names) do
    local tensor = compare_tensor(sides, name, policy, has_floats)
    local is_inconclusive = tensor.details.verdict == "inconclusive"
    outcome.tensors[i], judged, is_doubtful = tensor, judged + tensor.figures.judged, is_doubtful or is_inconclusive
    failed = failed or not tensor.figures.ok and not is_inconclusive
  end
  outcome.verdict = failed and "fail" or judged > 0 and not is_doubtful and "pass" or "inconclusive"
end

---@param outcome vernier.FileOutcome
---@param options table
---@return string
local function summary(outcome, options)
  local matching = 0
  for _, tensor in ipairs(outcome.tensors) do
    if tensor.figures.ok then matching = matching + 1 end
  end
  local parts = { ("%d of %d tensors match"):format(matching, #outcome.tensors) }
  if #outcome.tensors == 0 then
    parts[1] = "no tensor was compared"
  elseif outcome.verdict == "inconclusive" then
    local is_partial = matching > 0 and matching < #outcome.tensors
    parts[1] = is_partial and parts[1] .. ", and the rest were not judged" or "no element was judged"
  end
  for _, list in ipairs { "missing", "extra", "skipped" } do
    local note = list == "extra" and options.allow_extra and " (allowed)" or ""
    if #outcome[list] > 0 then parts[#parts + 1] = ("%d %s%s"):format(#outcome[list], list, note) end
  end
  return ("%s: %s"):format(outcome.verdict, table.concat(parts, ", "))
end

---@param outcome vernier.FileOutcome
---@param options table
---@param policy vernier.Policy?
local function print_text(outcome, options, policy)
  local function line(status, name, text)
    print(("%-8s%s%s"):format(status, name and shown(name) .. ": " or "", text))
  end
  for _, tensor in ipairs(outcome.tensors) do
    local figures = tensor.figures
    local text = message.comparison(figures, tensor.details, policy):gsub("\n  ", "\n        ")
    if figures.ok then
      local size = ("largest error %.4g, %.4g ULP"):format(figures.max_abs, figures.max_ulps)
      text = ("%s, %s"):format(text:match "%((.-)%)", figures.worst and size or "equal")
    end
    local status = figures.ok and "ok" or "FAIL"
    if tensor.details.verdict == "inconclusive" then
      status, text = "UNSURE", ("%d unconstrained by an infinite atol"):format(figures.unconstrained)
    end
    line(status, tensor.name ~= "" and tensor.name or nil, text)
  end
  for _, name in ipairs(outcome.missing) do
    line("MISSING", name, "only in " .. shown(options.expected))
  end
  for _, name in ipairs(outcome.extra) do
    line(options.allow_extra and "extra" or "EXTRA", name, "only in " .. shown(options.actual))
  end
  print(summary(outcome, options))
end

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
  record.worst = figures.worst and worst
  return record
end

---@param outcome vernier.FileOutcome
---@param options table
local function print_json(outcome, options)
  local record = {
    version = JSON_VERSION, verdict = outcome.verdict, ok = outcome.verdict == "pass", error = outcome.error,
    expected = options.expected, actual = options.actual,
    missing = outcome.missing, extra = outcome.extra, skipped = outcome.skipped, tensors = {},
  }
  for i, tensor in ipairs(outcome.tensors) do
    record.tensors[i] = record_of(tensor)
  end
  print(json.encode(for_json(record), { keyorder = KEY_ORDER }))
end

---@param words string[]
---@return integer status
return function(words)
  local options = usage.parse(make_parser(), words)
  local outcome, policy = { verdict = "error", tensors = {}, missing = {}, extra = {}, skipped = {} }, nil
  local ok, problem = pcall(core.entry("compare", function()
    local resolve
    resolve, policy = read_policy(options)
    compare_files(options, resolve, outcome)
  end))
  if not ok then
    outcome.error = tostring(problem):gsub("^compare: ", "")
    usage.refuse(outcome.error)
  end
  if options.json then
    print_json(outcome, options)
  elseif ok then
    print_text(outcome, options, policy)
  end
  return STATUS[outcome.verdict]
end
