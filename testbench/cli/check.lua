-- vernier check FILES --signature SIG --reference EXPR
local OPTIONS = require "vernier.check.options"
local core = require "vernier.core"
local files = require "vernier.support.files"
local kernel_options = require "vernier.cli.kernel_options"
local options = require "vernier.support.options"
local progress = require "vernier.support.progress"
local quote = require("pl.utils").quote_arg
local run = require "vernier.check.run"
local text = require "vernier.check.text"
local usage = require "vernier.support.usage"
local vn = require "vernier"

local EXAMPLE = [[vernier check softmax.c --reference 'softmax(x, 2)' \
    --signature 'void softmax(const float x[rows][cols], float y[rows][cols], int64_t rows, int64_t cols)']]
local ALL_OPTIONS = options.join(kernel_options.OPTIONS, OPTIONS)
local STATUSES = { pass = usage.PASSED, fail = usage.FAILED, inconclusive = usage.UNUSABLE }

-- A replay command leaves out these options and their values.
local NOT_REPLAYED = { ["--replay"] = true, ["--seed"] = true, ["--junit"] = true, ["--reproducer"] = true }

---The first finding gets a whole command to paste, and the others only the words that differ.
---@param words string[] as they were given
---@return vernier.CheckWording
local function wording_for(words)
  local kept, is_skipping, whole_for = { "vernier", "check" }, false, nil
  for _, word in ipairs(words) do
    local is_dropped = NOT_REPLAYED[word:match "^[^=]*"]
    if not is_dropped and not is_skipping then kept[#kept + 1] = quote(word) end
    is_skipping = is_dropped and not word:find "="
  end
  return {
    again = function(finding, seed)
      whole_for = whole_for or finding.message
      return ("replay: %s %s"):format(whole_for == finding.message and table.concat(kept, " ") or "...",
        finding.replay and "--replay " .. finding.replay or "--seed=" .. seed)
    end,
    accept = function(accepted) return table.concat(accepted, " ") end,
  }
end

---With --json, standard output holds the object alone, and the first fault goes to standard error.
---@param parsed table
---@param words string[]
---@return vernier.Verdict
local function check(parsed, words)
  local definition, wording, shown = options.read(parsed, OPTIONS), wording_for(words), nil
  if definition.junit then files.discard(definition.junit) end -- before a build that may fail
  local function show(lines)
    progress.clear()
    local file = definition.json and io.stderr or io.stdout
    file:write(lines, "\n")
    file:flush()
  end
  local kernel <close> = vn.kernel(kernel_options.definition(parsed.files, parsed))
  definition.kernel = kernel
  local fields = core.entry("check", run)(definition, {
    wording = wording,
    on_fault = function(finding, seed)
      shown = finding.message
      show(text.finding(finding, seed, wording))
    end,
    on_function = not definition.json and function(each) show(text.one(each, wording, shown)) end or nil,
  })
  if fields.functions and not definition.json then show(text.overview(fields, wording)) end
  return fields.verdict
end

---@param words string[]
---@return integer status
return function(words)
  local parser = usage.parser("check", "Tests a function against a reference, with no tolerance to tune.", EXAMPLE)
  parser:argument("files",
    "C, C++, CUDA, assembly, headers, objects, archives, shared libraries or Python; none for a library's function")
    :args "*"
  options.add(parser, ALL_OPTIONS)
  local parsed = usage.parse(parser, kernel_options.with_compiler_flags(options.attach_values(words, ALL_OPTIONS)))
  local ok, verdict = pcall(check, parsed, words)
  return ok and STATUSES[verdict] or usage.refuse(tostring(verdict))
end
