-- vernier accuracy [OP...]
local kernel_options = require "vernier.cli.kernel_options"
local markdown = require "vernier.accuracy.markdown"
local path = require "pl.path"
local progress = require "vernier.support.progress"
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

local DTYPES = { "float16", "bfloat16", "float32", "float64" }
local MOST_SAMPLES = 1 << 40
local INTERRUPTED = 130 -- as a shell reports SIGINT

---@return table parser
local function make_parser()
  local parser = usage.parser("accuracy", "Surveys the error of ops, or of your kernel, in ULP against MPFR.", EXAMPLE)
  parser:argument("op", "by default, every elementwise op that rounds"):args "*"
  parser:option("--dtype", "some of float16,bfloat16,float32,float64 (all four)"):count "*":argname "LIST"
  parser:option("--device", "as in cpu,cuda (every usable one)"):count "*":argname "LIST"
  parser:flag("--exhaustive", "try every float32 on a unary op")
  parser:option("--samples", "how many inputs to draw (4194304 for a unary op in float32, else 131072)"):argname "N"
  parser:option("--seed", "picks other samples (1)"):argname "S"
  parser:option("--range", "only these inputs, as in -10:10; a second is for the second operand"):count "0-2"
    :argname "LOW:HIGH"
  parser:option("--ulps", "the limit, in place of the op's own"):argname "N"
  parser:option("--kernel", "survey this C source, CUDA source (.cu) or shared library (.so) as the op"):argname "FILE"
  parser:option("--signature", "as in 'float f(float)' or 'void f(const float x[n], float y[n], int64_t n)'")
    :argname "SIG"
  parser:option("--flags", "for the compiler, as in --flags='-O3 -march=native'"):count "*":argname "FLAGS"
  parser:option("--launch", "for CUDA: the grid and block ('(n + 255) // 256, 256')"):argname "EXPR"
  parser:option("--timeout", "processor time that the kernel may take for one batch (5)"):argname "SECONDS"
  parser:mutex(parser:flag("--json", "print JSON"), parser:flag("--markdown", "print a Markdown table"))
  parser:option("--plot", "write an SVG plot of error against input"):argname "FILE"
  parser:option("--update", "replace the Markdown table between the markers in this file"):argname "FILE"
  return parser
end

---@param given? string
---@param option string
---@param wanted string
---@param read fun(number: number): number|false|nil
---@return any
local function read_number(given, option, wanted, read)
  return given and (tonumber(given) and read(tonumber(given) --[[@as number]])
    or error(("%s takes %s, not '%s'"):format(option, wanted, given), 0))
end

---@param given string
---@return number[]
local function read_range(given)
  local low, high = given:match "^([^:]+):([^:]+)$"
  low, high = low and kernel_options.read_number(low), high and kernel_options.read_number(high)
  if low and high and low <= high then return { low + 0.0, high + 0.0 } end
  error(("--range takes LOW:HIGH with LOW at most HIGH, as in -10:10 or 0:inf, not '%s'"):format(given), 0)
end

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

---@param given table
---@return vernier.AccuracyOptions
local function read_options(given)
  return {
    samples = read_number(given.samples, "--samples", "a whole number from 1 to 2^40",
      function(n) return n >= 1 and n <= MOST_SAMPLES and math.tointeger(n) end),
    seed = read_number(given.seed, "--seed", "an integer", math.tointeger) or 1,
    ulps = read_number(given.ulps, "--ulps", "a finite number from 0 up",
      function(n) return n >= 0 and n < math.huge and n end),
    ranges = tablex.imap(read_range, given.range),
    exhaustive = given.exhaustive,
  }
end

---@param given table
---@param watch function
---@return vernier.AccuracySubject
local function kernel_subject(given, watch)
  if #given.op ~= 1 then error("--kernel needs one OP, which says what the kernel should compute", 0) end
  if not given.signature then error("--kernel needs a --signature, such as 'float f(float)'", 0) end
  if #given.dtype + #given.device > 0 then error("a kernel's signature gives its dtype, and its file the device", 0) end
  local definition = kernel_options.definition(given.kernel, given) --[[@as vernier.AccuracyKernel]]
  definition.timeout = read_number(given.timeout, "--timeout", "a positive number", function(n) return n > 0 and n end)
  return subjects.kernel(given.op[1], definition, watch)
end

---@param given table
---@param watch function
---@return vernier.AccuracySubject[]
local function read_subjects(given, watch)
  if given.kernel then return { kernel_subject(given, watch) } end
  if given.signature or given.launch or given.timeout or #given.flags > 0 then
    error("--signature, --flags, --launch and --timeout are for a --kernel", 0)
  end
  local dtypes = read_names(given.dtype, DTYPES, "--dtype")
  local devices = read_names(given.device, vn.devices(), "--device")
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
  if given.exhaustive and not any(function(subject) return subject.arity == 1 and subject.dtype ~= "float64" end) then
    error("--exhaustive is for unary ops in float32; float64 and pairs of operands have too many inputs", 0)
  elseif #given.range == 2 and not any(function(subject) return subject.arity == 2 end) then
    error("a second --range is for an op with two operands", 0)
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
---@param options vernier.AccuracyOptions
local function publish(given, results, options)
  print(given.json and require "vernier.accuracy.record"(results, options)
    or given.markdown and markdown.table(results, options) or text.summary(results, options.seed))
  local function write(file, content)
    local stream, problem = io.open(file, "wb")
    if stream then problem = select(2, stream:write(content)) or select(2, stream:close()) end
    if problem then error(("cannot write %s: %s"):format(file, problem), 0) end
  end
  if given.plot then write(given.plot, require "vernier.accuracy.plot"(results)) end
  if given.update then
    local before, after = markdown.split(utils.readfile(given.update) or "")
    if not before then error(given.update .. " has lost its markers", 0) end
    write(given.update, ("%s\n\n%s\n\n%s"):format(before, markdown.table(results, options), after))
  end
end

---@param given table
---@param watch function raises after an interrupt
---@return integer status
local function run(given, watch)
  local options, list = read_options(given), read_subjects(given, watch)
  check_request(given, list)
  local results, status = {}, usage.PASSED
  for i, subject in ipairs(list) do
    local name = text.name(subject)
    function options.watch(share)
      watch()
      progress.show(share, #list > 1 and ("%s (%d of %d)"):format(name, i, #list) or name)
    end
    local result = survey(subject, options)
    progress.clear()
    results[#results + 1] = result
    if not result then
      io.stderr:write(("vernier: skipped %s: the range holds no %s\n"):format(name, subject.dtype))
    elseif not given.json and not given.markdown then
      io.stdout:write(#results == 1 and text.HEADING .. "\n" or "", text.result(result), "\n"):flush()
    end
    if result and not result.ok then status = usage.FAILED end
  end
  if #results == 0 then return usage.refuse "nothing was surveyed" end
  publish(given, results, options)
  return status
end

---@param words string[]
---@return integer status
return function(words)
  local joined = kernel_options.attach_values(words, { "--range", "--flags", "--seed", "--ulps" })
  local given = usage.parse(make_parser(), joined)
  -- An interrupt is taken between batches, so that temporary files are removed. A second one ends the process.
  local signal, is_interrupted = assert(uv.new_signal()), false
  uv.signal_start_oneshot(signal, "sigint", function() is_interrupted = true end)
  local function watch()
    uv.run "nowait"
    if is_interrupted then error("interrupted", 0) end
  end
  local ok, outcome = pcall(run, given, watch)
  signal:close()
  uv.run "nowait"
  if ok then return outcome end
  progress.clear()
  local status = usage.refuse(is_interrupted and "interrupted" or tostring(outcome))
  return is_interrupted and INTERRUPTED or status
end
