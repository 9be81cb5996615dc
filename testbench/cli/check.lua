-- vernier check FILE --signature SIG --reference EXPR
local kernel_options = require "vernier.cli.kernel_options"
local message = require "vernier.check.message"
local usage = require "vernier.support.usage"
local utils = require "pl.utils"
local vn = require "vernier"

local compile, read_number = kernel_options.compile, kernel_options.read_number

local EXAMPLE = [[vernier check softmax.c --reference 'softmax(x, 2)' \
    --signature 'void softmax(const float x[rows][cols], float y[rows][cols], int64_t rows, int64_t cols)']]

---@return table parser
local function make_parser()
  local parser = usage.parser("check", "Tests a kernel against a reference, with no tolerance to tune.", EXAMPLE)
  parser:argument("file", "C source, CUDA source (.cu) or a shared library (.so)")
  parser:option("--signature", "the prototype, with the sides of each array"):count(1):argname "SIG"
  parser:option("--reference", "Lua over the signature's names and vernier's ops"):count(1):argname "EXPR"
  parser:option("--flags", "for the compiler, as in --flags='-O3 -march=native'"):count "*":argname "FLAGS"
  parser:option("--launch", "for CUDA: the grid, block and shared bytes, as in '(n + 255) // 256, 256'"):argname "EXPR"
  parser:option("--size", "a size's range, as in cols=1:4096, k=3, n=0:4096:8 (multiples) or n=1:4096:pow2")
    :count "*":argname "NAME=RANGE"
  parser:option("--values", "what inputs hold, as in finite, -10:10 or x=0:1"):count "*":argname "[NAME=]RANGE"
  parser:option("--parameter", "a parameter's value or range, as in eps=1e-5"):count "*":argname "NAME=RANGE"
  parser:option("--ulps", "the allowance of an elementary function (2)"):convert(tonumber):argname "N"
  parser:option("--policy", "a preset, or a tolerance such as '{rtol = 1e-3}', in place of the derived bounds")
  parser:flag("--allow-variation", "let sound results differ from run to run")
  parser:option("--cases", "how many cases to try"):convert(tonumber):argname "N"
  parser:option("--seed", "makes the run repeat"):convert(tonumber):argname "S"
  parser:option("--timeout", "processor time that one call may take (2)"):convert(tonumber):argname "SECONDS"
  parser:option("--replay", "run only the case that a failure printed"):argname "STRING"
  return parser
end

---@param text string
---@param option string
---@return number|string|table
local function read_range(text, option)
  local low, high, step = text:match "^([^:]+):([^:]+):?([^:]*)$"
  if not low then return read_number(text) or text end
  local range = { read_number(low), read_number(high) }
  range.multiple_of, range.power_of_two = tonumber(step), step == "pow2" or nil
  if not range[1] or not range[2] or step ~= "" and not range.multiple_of and not range.power_of_two then
    error(("%s: '%s' is not a range such as 1:4096"):format(option, text), 0)
  end
  return range
end

---@param items string[]
---@param option string
---@param unnamed? string[] the names that an item with none is for
---@return table<string, any>
local function read_ranges(items, option, unnamed)
  local ranges = {}
  for _, item in ipairs(items) do
    local name, text = item:match "^([%w_]+)=(.+)$"
    if not name and not unnamed then error(("%s takes NAME=RANGE, not '%s'"):format(option, item), 0) end
    for _, each in ipairs(name and { name } or unnamed or {}) do
      if name or ranges[each] == nil then ranges[each] = read_range(text or item, option) end
    end
  end
  return ranges
end

---@param options table
---@return vernier.CheckReport
local function check(options)
  local evaluate = compile(options.reference, "--reference")
  local kernel = vn.kernel(kernel_options.definition(options.file, options))
  local inputs, arrays = kernel.signature.inputs, {}
  for _, input in ipairs(inputs) do
    if #input.sides > 0 and not input.is_index then arrays[#arrays + 1] = input.name end
  end
  return vn.check {
    kernel = kernel,
    reference = function(...)
      local names = select(#inputs + 1, ...)
      for i, input in ipairs(inputs) do
        names[input.name] = select(i, ...)
      end
      return evaluate(names)
    end,
    sizes = read_ranges(options.size, "--size"),
    values = read_ranges(options.values, "--values", arrays),
    parameters = read_ranges(options.parameter, "--parameter"),
    policy = (options.policy or ""):find "^%s*{" and compile(options.policy, "--policy") {} or options.policy,
    repeatable = not options.allow_variation,
    ulps = options.ulps, cases = options.cases, seed = options.seed, timeout = options.timeout, replay = options.replay,
  }
end

---@param words string[] as they were given
---@param report vernier.CheckReport
---@return string
local function replay_command(words, report)
  local kept, is_skipping = { "vernier", "check" }, false
  for _, word in ipairs(words) do
    local is_dropped = word:match "^[^=]*" == "--replay" or word:match "^[^=]*" == "--seed"
    if not is_dropped and not is_skipping then kept[#kept + 1] = utils.quote_arg(word) end
    is_skipping = is_dropped and not word:find "="
  end
  kept[#kept + 1] = report.replay and "--replay " .. report.replay or "--seed=" .. report.seed
  return table.concat(kept, " ")
end

---@param words string[]
---@return integer status
return function(words)
  local joined = kernel_options.attach_values(words, { "--reference", "--flags", "--values", "--seed" })
  local ok, report = pcall(check, usage.parse(make_parser(), joined))
  if not ok then return usage.refuse(tostring(report)) end
  print(message.verdict(report))
  if report.verdict == "fail" then print("  replay: " .. replay_command(words, report)) end
  return report.ok and usage.PASSED or report.verdict == "fail" and usage.FAILED or usage.UNUSABLE
end
