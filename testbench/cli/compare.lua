-- vernier compare EXPECTED ACTUAL
local compare_files = require "vernier.dumps.compare"
local core = require "vernier.core"
local dtypes = require "vernier.dtypes"
local files = require "vernier.support.files"
local growth = require "vernier.dumps.growth"
local open = require "vernier.dumps.open"
local plot = require "vernier.dumps.plot"
local print_json = require "vernier.dumps.json"
local print_text = require "vernier.dumps.text"
local tablex = require "pl.tablex"
local tolerance = require "vernier.tolerance"
local usage = require "vernier.support.usage"

local NUMBERS = { "rtol", "atol", "ulps" }
local SWITCHES = {
  { "nan_equal", "NaN matches NaN (the default)", "NaN matches nothing" },
  { "signed_zero", "-0 does not match +0" },
  { "check_dtype", "the dtypes must match (the default)", "compare values across dtypes" },
  { "strict", "use < for <=" },
  { "scale_atol", "multiply atol by min(1, mean finite |expected|)" },
}
local STATUS = { pass = usage.PASSED, fail = usage.FAILED, inconclusive = usage.UNUSABLE, error = usage.UNUSABLE }

---@return table parser
local function make_parser()
  local parser = usage.parser("compare",
    "Compares two tensor files, and names the tensor at which the error jumps. A missing or an extra name fails.",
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
  parser:option("--only", "compare only the tensor of this name, or else those of this glob, which must match; may be "
    .. "repeated"):count "*":argname "GLOB"
  parser:option("--skip", "leave these tensors out; may be repeated"):count "*":argname "GLOB"
  open.add_options(parser)
  parser:flag("--allow-extra", "let ACTUAL have names that EXPECTED lacks")
  parser:flag("--json", "print the result as one JSON object")
  parser:option("--svg", "plot the error of each tensor to this file"):argname "FILE"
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
  local _ = tolerance.resolve(numbers, "float64") -- refuses a bad number even if no tensor is floating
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

---@param words string[]
---@return integer status
return function(words)
  local options = usage.parse(make_parser(), words)
  local outcome, policy = { tensors = {}, missing = {}, extra = {}, skipped = {}, jumps = {} }, nil
  local ok, problem = pcall(core.entry("compare", function()
    local resolve
    if options.svg then files.discard(options.svg) end
    resolve, policy = read_policy(options)
    compare_files(options, resolve, outcome)
    outcome.layers = growth.layers(outcome.tensors)
    outcome.jumps = outcome.verdict == "fail" and growth.jumps(outcome.layers) or {}
    local unwritten = options.svg and files.write(options.svg, plot.svg(outcome))
    if unwritten then error(unwritten, 0) end
  end))
  if not ok then
    outcome.verdict, outcome.error = "error", tostring(problem):gsub("^compare: ", "")
    usage.refuse(outcome.error)
  end
  if options.json then
    print_json(outcome, options)
  elseif ok then
    print_text(outcome, options, policy)
  end
  return STATUS[outcome.verdict]
end
