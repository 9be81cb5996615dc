-- vernier accuracy [OP...]: surveys each subject, and prints or writes the results. Problems are raised as plain text.
local declared = require "vernier.support.options"
local files = require "vernier.support.files"
local kernel_options = require "vernier.cli.kernel_options"
local markdown = require "vernier.accuracy.markdown"
local path = require "pl.path"
local process = require "vernier.support.process"
local progress = require "vernier.support.progress"
local readers = require "vernier.support.readers"
local subjects = require "vernier.accuracy.subjects"
local survey = require "vernier.accuracy.survey"
local tablex = require "pl.tablex"
local text = require "vernier.accuracy.text"
local usage = require "vernier.support.usage"
local utils = require "pl.utils"
local uv = require "luv"
local vn = require "vernier"

local EXAMPLE = [[vernier accuracy exp log --dtype float32 --exhaustive
  vernier accuracy exp --kernel my_exp.c --signature 'float my_exp(float)' --plot exp.svg]]

local MOST_SAMPLES, SIGNAL_STATUS <const> = 1 << 40, 128

---@param given string
---@return number[]
local function read_range(given)
  local low, high = given:match "^([^:]+):([^:]+)$"
  low, high = low and kernel_options.read_number(low), high and kernel_options.read_number(high)
  if low and high and low <= high then return { low + 0.0, high + 0.0 } end
  error(("--range takes LOW:HIGH with LOW at most HIGH, as in -10:10 or 0:inf, not '%s'"):format(given), 0)
end

local OWN_OPTIONS = {
  { field = "dtype", type = "strings", option = "--dtype", value = "LIST", is_repeated = true,
    help = ("some of %s (all)"):format(table.concat(subjects.DTYPES, ",")) },
  { field = "device", type = "strings", option = "--device", value = "LIST", is_repeated = true,
    help = "as in cpu,cuda (every usable one)" },
  { field = "exhaustive", type = "boolean", option = "--exhaustive",
    help = "try every float32 on a unary op that is not a special function" },
  { field = "samples", type = "number", option = "--samples", value = "N",
    read = readers.integer("--samples", 1, MOST_SAMPLES),
    help = "how many inputs to draw (4194304 for a unary op in float32, else 131072)" },
  { field = "seed", type = "number", option = "--seed", value = "S", read = readers.integer "--seed",
    help = "picks other samples (1)" },
  { field = "ranges", type = "table", option = "--range", value = "LOW:HIGH", is_repeated = true,
    read = function(given) return tablex.imap(read_range, given) end,
    help = "only these inputs, as in -10:10; a second is for the second operand" },
  { field = "ulps", type = "number", option = "--ulps", value = "N", read = readers.number("--ulps", 0),
    help = "the limit, in place of the op's own" },
  { field = "kernel", type = "string", option = "--kernel", value = "FILE",
    help = "survey this C source, CUDA source (.cu) or shared library (.so) as the op" },
  { field = "signature", type = "string", option = "--signature", value = "SIG",
    help = "as in 'float f(float)' or 'void f(const float x[n], float y[n], int64_t n)'" },
  { field = "timeout", type = "number", option = "--timeout", value = "SECONDS", read = readers.duration "--timeout",
    help = "how long the kernel may take for one batch (5)" },
  { field = "json", type = "boolean", option = "--json", help = "print JSON" },
  { field = "markdown", type = "boolean", option = "--markdown", help = "print a Markdown table" },
  { field = "plot", type = "string", option = "--plot", value = "FILE", read = readers.path "--plot",
    help = "write an SVG plot of error against input" },
  { field = "update", type = "string", option = "--update", value = "FILE",
    help = "put the results into this file's table between <!-- vernier accuracy --> and "
      .. "<!-- end of vernier accuracy -->, and keep its other figures" },
}
local OPTIONS = declared.join(OWN_OPTIONS, kernel_options.OPTIONS)

---@param given string[] lists with commas
---@param known string[]
---@param option string
---@return string[]
local function read_names(given, known, option)
  local names = {}
  for name in (table.concat(given, ",") .. ","):gmatch "([^,]*)," do
    name = name == "cuda:0" and "cuda" or name
    if #given > 0 and not tablex.find(known, name) then
      error(("%s takes %s here, not '%s'"):format(option, table.concat(known, ", "), name), 0)
    end
    names[name] = true
  end
  return tablex.filter(known, function(name) return #given == 0 or names[name] end)
end

local function stop_if_interrupted()
  if process.interrupted() then error("interrupted", 0) end
end

---@param given table
---@return vernier.AccuracySubject
local function kernel_subject(given)
  if #given.op ~= 1 then error("--kernel needs one OP, which says what the kernel should compute", 0) end
  if not given.signature then error("--kernel needs a --signature, such as 'float f(float)'", 0) end
  if given.dtype then error("a kernel's signature gives its dtype, so it takes no --dtype", 0) end
  local definition = { source = given.kernel, timeout = given.timeout }
  for _, option in ipairs(kernel_options.OPTIONS) do
    definition[option.field] = definition[option.field] or given[option.field]
  end
  definition.device = given.device and table.concat(given.device, ",")
  return subjects.kernel(given.op[1], definition, stop_if_interrupted)
end

---@param given table
---@return vernier.AccuracySubject[]
local function read_subjects(given)
  if given.kernel then return { kernel_subject(given) } end
  for _, option in ipairs { { field = "timeout", option = "--timeout" }, table.unpack(kernel_options.OPTIONS) } do
    if given[option.field] and option.field ~= "device" then error(option.option .. " is for a --kernel", 0) end
  end
  local dtypes = read_names(given.dtype or {}, subjects.DTYPES, "--dtype")
  local devices = read_names(given.device or {}, vn.devices(), "--device")
  local list = {}
  for i, op in ipairs(#given.op > 0 and given.op or subjects.names()) do
    for _, device in ipairs((tablex.find(given.op, op) or i) == i and devices or {}) do
      tablex.insertvalues(list, tablex.imap(function(dtype) return subjects.op(op, dtype, device) end, dtypes))
    end
  end
  return list
end

---Refuses, before a long survey, what would make it useless.
---@param given table
---@param list vernier.AccuracySubject[]
local function check_request(given, list)
  local function any(test) return tablex.find_if(list, test) ~= nil end
  if given.exhaustive and not any(subjects.can_be_exhausted) then
    error("--exhaustive is for unary ops in float32; float64 and pairs of operands have too many inputs, "
      .. "and the special functions take too long", 0)
  elseif given.ranges and not any(function(subject) return subject.arity >= #given.ranges end) then
    error("there are more --range options than operands", 0)
  elseif given.json and given.markdown then
    error("--json and --markdown exclude each other", 0)
  end
  for _, file in pairs { given.plot, given.update } do
    local is_writable = uv.fs_access(path.exists(file) and file or path.dirname(path.abspath(file)) .. "/", "W")
    if path.isdir(file) or not is_writable then error(("cannot write %s"):format(file), 0) end
  end
  if given.update and not markdown.split(utils.readfile(given.update) or "") then
    error(("%s needs the lines %s and %s, for the table to go between")
      :format(given.update, markdown.START, markdown.END), 0)
  end
end

---@param given table
---@param results vernier.AccuracyResult[]
local function publish(given, results)
  print(given.json and require "vernier.accuracy.record"(results, given)
    or given.markdown and markdown.table(results, given) or text.summary(results, given.seed))
  local problem = given.plot and files.write(given.plot, require "vernier.accuracy.plot"(results))
  if given.update then
    local before, earlier, after = markdown.split(utils.readfile(given.update) or "")
    if not before then error(given.update .. " has lost its markers", 0) end
    local page = ("%s\n\n%s\n\n%s"):format(before, markdown.table(results, given, earlier), after)
    problem = files.write(given.update, page) or problem
  end
  if problem then error(problem, 0) end
end

---@param words string[]
---@return integer status
local function run(words)
  local parser = usage.parser("accuracy", "Surveys the error of ops, or of your kernel, in ULP against MPFR.", EXAMPLE)
  parser:argument("op", "by default, every elementwise op that rounds"):args "*"
  declared.add(parser, OPTIONS)
  local parsed = usage.parse(parser, declared.attach_values(words, OPTIONS))
  local given = declared.read(parsed, OPTIONS)
  given.op, given.seed = parsed.op, given.seed or 1
  if given.plot and given.plot == given.update then error("--plot and --update need two files", 0) end
  if given.plot then files.discard(given.plot) end
  local list, results, status = read_subjects(given), {}, usage.PASSED
  check_request(given, list)
  process.catch_signals()
  for i, subject in ipairs(list) do
    local name = text.name(subject)
    function given.watch(share)
      stop_if_interrupted()
      progress.show(share, #list > 1 and ("%s (%d of %d)"):format(name, i, #list) or name)
    end
    local result = survey(subject, given)
    progress.clear()
    results[#results + 1] = result
    if not result then
      io.stderr:write(("vernier: skipped %s: the range holds no %s\n"):format(name, subject.dtype))
    elseif not given.json and not given.markdown then
      io.stdout:write(#results == 1 and text.HEADING .. "\n" or "", text.result(result), "\n")
      io.stdout:flush()
    end
    if result and not result.ok then status = usage.FAILED end
  end
  if #results == 0 then return usage.refuse "nothing was surveyed" end
  publish(given, results)
  return status
end

---@param words string[]
---@return integer status
return function(words)
  local ok, outcome = pcall(run, words)
  if ok then return outcome end
  progress.clear()
  local signal = process.interrupted()
  local status = usage.refuse(signal and "interrupted" or tostring(outcome))
  return signal and SIGNAL_STATUS + signal or status
end
