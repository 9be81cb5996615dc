-- vn.gradcheck. The backward pass is first compared with differences, both in wide arithmetic, and then with
-- itself in the inputs' own dtype.
local Check = require "vernier.gradcheck.check"
local Subject = require "vernier.gradcheck.subject"
local arguments = require "vernier.arguments"
local autograd = require "vernier.autograd"
local core = require "vernier.core"
local dtypes = require "vernier.dtypes"
local linearity = require "vernier.gradcheck.linearity"
local message = require "vernier.gradcheck.message"
local parts = require "vernier.gradcheck.parts"
local report = require "vernier.report"

local vn = core.public

local METHODS = { full = require "vernier.gradcheck.full", probes = require "vernier.gradcheck.probes" }
local FINAL = { kink = true, rounding = true } -- doubts that a wider arithmetic would share
local MOST_PARTS = 256 -- of the inputs together, and of the output, for a full Jacobian by default
local MOST_RETRIED = 2 ^ 16 -- parts for which noise is reason enough to try the slow reference
local MOST_ENTRIES = 2 ^ 20 -- of a full Jacobian on request

---@class vernier.GradcheckOptions
---@field delta? number the longest step; by default it follows the size of each element
---@field dtype? vernier.Dtype|"reference" the arithmetic of the differences; float64 or the reference by default
---@field rtol? number by default 1e-9 for float64, 1e-5 for float32, 4e-3 for float16 and 3e-2 for bfloat16
---@field atol? number 0 by default
---@field seed? integer 0 by default
---@field method? "full"|"probes" the Jacobian (up to 2^20 entries; the default up to 256 values), or random directions

---@class vernier.GradientReport: vernier.Report
---@field verdict "pass"|"fail"|"inconclusive"
---@field cause? "formula"|"upstream"|"dtype"|"rounding"|"kink"|"noise"|"stairs"|"domain"|"probe"|"empty"
---@field method "full"|"probes"
---@field dtype string the arithmetic of the differences
---@field seed integer
---@field judged integer derivatives that passed, or with probes, parts of the inputs
---@field resolution number the largest error among the differences that passed
---@field input? integer which of the inputs is at fault
---@field index? integer[] its element
---@field part? "real"|"imaginary"
---@field output? integer[] the element of the output; nil for a weighted sum of them
---@field output_part? "real"|"imaginary"
---@field analytic? number
---@field numerical? number
---@field error? number of `numerical`
---@field hint? string

---@param given any
---@return vernier.GradcheckOptions
local function read_options(given)
  local options = arguments.options(given, {
    delta = "number", dtype = "string", rtol = "number", atol = "number", seed = "number", method = "string",
  })
  for _, name in ipairs { "delta", "rtol", "atol" } do
    local value = options[name]
    if value and not (value < math.huge and (value > 0 or (value == 0 and name ~= "delta"))) then
      local bound = name == "delta" and "positive" or "0 or more"
      arguments.raise("value", "%s must be finite and %s, not %s", name, bound, value)
    end
  end
  if options.seed and not math.tointeger(options.seed) then arguments.refuse(options.seed, "seed", "an integer") end
  if options.method and not METHODS[options.method] then
    arguments.raise("value", 'unknown method "%s": the methods are %s', options.method, arguments.names(METHODS))
  end
  local dtype = options.dtype
  if dtype and dtype ~= "reference" and not dtypes.is_floating(dtypes.info(dtype).name) then
    arguments.raise("type", 'differences are taken in a floating dtype or in "reference", not %s', dtype)
  end
  return options
end

---@param f function
---@param inputs any[]
---@return vernier.gradcheck.Subject
---@return integer parts of all floating inputs
local function read_inputs(f, inputs)
  local given, floating, count = {}, {}, 0
  for argument, input in ipairs(inputs) do
    local value, is_floating = autograd.as_argument(input)
    if core.is_placeholder(value) then arguments.raise("value", "input %d is a placeholder, with no data", argument) end
    given[argument] = is_floating and vn.stop_gradient(value) or value
    if is_floating then
      floating[#floating + 1], count = argument, count + value.size * (Subject.is_complex(value) and 2 or 1)
    end
  end
  return Subject.new(f, given, floating, "own"), count
end

---The arithmetics to try in turn. float64 is many times faster than the reference, which in return is wider, and
---also shows f the dtypes that it expects.
---@param own vernier.gradcheck.Subject
---@param method string
---@param dtype string?
---@return string[]
local function arithmetics(own, method, dtype)
  if dtype == "reference" then return { dtype } end
  local wanted, widens, has_double, is_usable = dtypes.info(dtype or "float64").part, false, false, false
  for _, argument in ipairs(own.floating) do
    local part = dtypes.info(own.inputs[argument].dtype).part
    widens, has_double = widens or vn.result_type(part, wanted) ~= part, has_double or part == "float64"
    is_usable = is_usable or part == wanted or widens
  end
  if not is_usable then arguments.raise("value", "differences cannot be taken in %s: the inputs are wider", dtype) end
  if dtype then return { widens and wanted or "own" } end
  if has_double and method == "full" then return { "reference", widens and wanted or "own" } end
  return { widens and wanted or "own", "reference" }
end

---Whether f computes the same thing in both. Code that reads its input's bytes as one dtype does not.
---@param own vernier.gradcheck.Subject
---@param wide vernier.gradcheck.Subject
---@return boolean
local function agree(own, wide)
  local finite = own.values:isfinite()
  local distance = vn.where(finite, parts.finite(wide.values) - own.values, 0):abs():max():item()
  return distance <= parts.finite(own.values):abs():max():item() / 4
end

---@param own vernier.gradcheck.Subject
---@param method string
---@param options vernier.GradcheckOptions
---@param arithmetic string
---@return vernier.gradcheck.Check
local function attempt(own, method, options, arithmetic)
  local wide = arithmetic == "own" and own or Subject.new(own.f, own.inputs, own.floating, arithmetic)
  if wide.values.size ~= own.values.size then
    arguments.raise("shape", "the result of f has another size in %s; give the inputs' own dtype as dtype", arithmetic)
  end
  local check = Check.new(own, wide, options)
  METHODS[method](check)
  local nonlinearity = not check.failure and not check.doubt and linearity(check)
  if nonlinearity then check:note(nonlinearity) end
  return check
end

---The first attempt that settles the matter, or else the best that ran. An error counts only if none ran.
---@param own vernier.gradcheck.Subject
---@param method string
---@param options vernier.GradcheckOptions
---@param size integer parts in the inputs or the output, whichever has more
---@return vernier.gradcheck.Check
local function settle(own, method, options, size)
  local kept, problem
  for _, arithmetic in ipairs(arithmetics(own, method, options.dtype)) do
    local ok, check = pcall(attempt, own, method, options, arithmetic)
    if not ok then
      problem = problem or check
    elseif check.failure then
      if agree(own, check.wide) then return check end
      kept = check -- it may come from showing f a dtype that it cannot take
    elseif not check.doubt then
      if not check.saw_nothing or arithmetic == "reference" then return check end
      kept = check -- a wider arithmetic may yet see a slope
    elseif arithmetic == "reference" or size > MOST_RETRIED or FINAL[check.doubt.cause] then
      return kept and (kept.failure or not kept.doubt) and kept or check
    else
      kept = kept or check
    end
  end
  if not kept then error(problem, 0) end
  return kept
end

local new_report = report.define {
  "method", "dtype", "seed", "judged", "resolution", "cause", "input", "index", "part", "output", "output_part",
  "analytic", "numerical", "error", "hint",
}

---@param x vernier.Tensor
---@param position integer? among its parts
---@return integer[]? index
---@return string? part
local function locate(x, position)
  if not position then return nil, nil end
  local rest, part, index, shape = position - 1, nil, {}, x.shape
  if Subject.is_complex(x) then rest, part = rest // 2, rest % 2 == 0 and "real" or "imaginary" end
  for axis = #shape, 1, -1 do
    index[axis], rest = rest % shape[axis] + 1, rest // shape[axis]
  end
  return index, part
end

---@param check vernier.gradcheck.Check
---@param method string
---@return vernier.GradientReport
local function conclude(check, method)
  local own, finding = check.own, check.failure or check.doubt
  local arithmetic = check.wide.arithmetic
  if arithmetic == "own" then arithmetic = dtypes.info((own.inputs[own.floating[1]] or own.output).dtype).part end
  local fields = {
    verdict = finding and finding.verdict or "pass", method = method, dtype = arithmetic,
    seed = math.tointeger(check.seed), judged = check.judged, resolution = check.resolution,
  }
  if finding then
    local x = own.inputs[finding.argument]
    fields.cause, fields.input = finding.cause, finding.argument
    fields.analytic, fields.numerical, fields.error = finding.analytic, finding.numerical, finding.error
    fields.index, fields.part = locate(x, finding.column)
    fields.output, fields.output_part = locate(own.output, finding.row)
    fields.hint = message.hint(finding, (fields.part or fields.output_part) ~= nil)
  end
  return new_report(fields, function(self) return message.describe(self, finding) end)
end

---Checks the gradient of `f` for each floating input.
---@param f function returns one floating tensor, of any shape
---@param inputs any[]
---@param options? vernier.GradcheckOptions
---@return vernier.GradientReport
return function(f, inputs, options)
  arguments.check_callable(f, "f")
  arguments.check_list(inputs, "inputs")
  options = read_options(options)
  local own, columns = read_inputs(f, inputs)
  local rows = own.values.size
  local method = options.method or (math.max(rows, columns) <= MOST_PARTS and "full" or "probes")
  if method == "full" and rows * math.max(rows, columns) > MOST_ENTRIES then
    arguments.raise("value", "a Jacobian of %d by %d is too large to check in full; use probes", rows, columns)
  end
  if rows == 0 or columns == 0 then
    local check = Check.new(own, own, options)
    local detail = rows == 0 and "the result of f is empty"
      or #own.floating == 0 and "no input is floating (write 2.0, not 2)" or "the floating inputs are empty"
    check:note { verdict = "inconclusive", cause = "empty", detail = detail }
    return conclude(check, method)
  end
  return conclude(settle(own, method, options, math.max(rows, columns)), method)
end
