-- The traced build of a kernel, which tells of each call the lines and branches that it took and what it compared.
local assembly = require "vernier.instrument.assembly"
local rebuild = require "vernier.instrument.rebuild"
local elf = require "vernier.elf"
local process = require "vernier.support.process"
local sort_inputs = require "vernier.kernel.native.inputs"
local source = require "vernier.instrument.source"
local tablex = require "pl.tablex"
local uv = require "luv"

local traced = { BELOW = 1, EQUAL = 2, ABOVE = 4, JUST_BELOW = 8, JUST_ABOVE = 16 }

---@class vernier.Traced: vernier.Rebuilt
---@field marks table<integer, vernier.Mark> by byte; only those of functions that the kernel can call
---@field written vernier.Written in those functions, and in what they may use
---@field is_stateless boolean the code has no variable that outlasts a call, and links no library that may have

---@class vernier.TracedComparison
---@field id integer
---@field outcomes integer a set of traced.BELOW and the rest, for the first operand
---@field is_constant boolean the second operand is
---@field is_real boolean
---@field is_lane boolean it is of floats or of vectors
---@field bytes integer
---@field [integer] number the first pair of operands, then the nearest that were unequal

---@class vernier.CallTrace
---@field steps integer the comparisons that were made, as a measure of work
---@field marks integer[]
---@field comparisons vernier.TracedComparison[]
---@field path string the same for calls that set the same marks, and whose comparisons went the same ways

---Without optimisation each branch of the source is one of the code.
local FLAGS = {
  "-g", "-w", "-fno-lto", "-fno-jump-tables", "-fno-stack-protector", "-U_FORTIFY_SOURCE",
  "-fsanitize-coverage=trace-pc,trace-cmp",
}
---Some code needs the optimiser, for an intrinsic's immediate operand or for a C99 inline function.
local LEVELS = { "-O0", "-O1", "-O2" }
local IS_CONSTANT, IS_REAL, IS_LANE = 1, 2, 4
local SITE_HEAD, INTEGERS, REALS = "jBBBxxxxx", "jjjjd", "ddddd"
local WAYS = traced.BELOW | traced.EQUAL | traced.ABOVE

---Tells whether a function has any of some lines.
---@param lines table<string, any> by FILE:LINE
---@return fun(body: vernier.SourceBody): boolean
function traced.has_any(lines)
  local answers = {}
  return function(body)
    for line = body.first, answers[body] == nil and body.last or 0 do
      answers[body] = answers[body] or lines[body.file .. ":" .. line] ~= nil
    end
    return answers[body] == true
  end
end

---@param self vernier.Traced
---@param marks vernier.Mark[]
local function keep_linked(self, marks)
  local is_linked, lines = {}, {}
  for _, symbol in ipairs(elf.symbols(self.library) or {}) do
    is_linked[symbol.name] = true
  end
  self.marks = {}
  for i, mark in ipairs(marks) do
    if is_linked[mark.symbol] then self.marks[i - 1], lines[mark.line] = mark, true end
  end
  source.mark_dead(self.tokens, traced.has_any(lines))
  self.written = source.written(self.tokens)
end

---@param definition vernier.KernelDefinition
---@return boolean
local function is_all_source(definition)
  local inputs = sort_inputs(definition)
  return #inputs.others + #inputs.objects + #inputs.libraries + #inputs.link_flags == 0
end

---@param kernel vernier.Kernel
---@return vernier.Traced?
---@return string? problem
function traced.build(kernel)
  if uv.os_uname().machine ~= "x86_64" then return nil, "they need an x86-64 processor" end
  local marks
  local self, problem = rebuild.at_first_level(LEVELS, function(level)
    local own = { is_stateless = is_all_source(kernel.definition) }
    marks = {}
    local function rewrite(text)
      own.is_stateless = own.is_stateless and not assembly.has_variables(text)
      return assembly.add_marks(text, own.files, marks)
    end
    return rebuild.again(kernel, {
      flags = { level, table.unpack(FLAGS) }, objects = { process.MODULE_FOLDER .. "/tracing.o" },
      rewrite_assembly = rewrite,
    }, own)
  end)
  if problem == rebuild.NO_SOURCE then return nil, problem end
  if not self then return nil, ("the compiler could not trace the kernel (%s)"):format(problem) end
  ---@cast self vernier.Traced
  keep_linked(self, marks)
  tablex.insertvalues(self.kernel.program.environment,
    { "VERNIER_MARKS=" .. #marks, "OMP_NUM_THREADS=1", "OMP_THREAD_LIMIT=1" })
  if next(self.marks) then return self end
  local _ <close> = self
  return nil, rebuild.NO_SOURCE
end

---What the worker's calls did since it was last asked.
---@param worker vernier.Worker
---@return vernier.CallTrace
function traced.read(worker)
  local bytes, marks, comparisons = worker:fetch "vernier_trace", {}, {}
  local steps, count, start = ("I4I4"):unpack(bytes)
  local at = start
  for i = 1, count do
    marks[i], at = ("I4"):unpack(bytes, at)
  end
  local path = { bytes:sub(start, at - 1) }
  while at < #bytes do
    local id, outcomes, flags, width, operands = SITE_HEAD:unpack(bytes, at)
    local a, b, c, d, _, after = (flags & IS_REAL ~= 0 and REALS or INTEGERS):unpack(bytes, operands)
    comparisons[#comparisons + 1] = {
      a, b, c, d, id = id, outcomes = outcomes, is_constant = flags & IS_CONSTANT ~= 0, is_real = flags & IS_REAL ~= 0,
      is_lane = flags & IS_LANE ~= 0, bytes = width,
    }
    path[#path + 1], at = ("jB"):pack(id, outcomes & WAYS), after
  end
  return { steps = steps, marks = marks, comparisons = comparisons, path = table.concat(path) }
end

return traced
