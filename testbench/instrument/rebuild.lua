-- What all instrumented builds share: which kernels can have one, and reading the user's code on its way to a compiler.
local copy = require "vernier.cases.copy"
local source = require "vernier.instrument.source"
local tablex = require "pl.tablex"
local without_unused_intrinsics = require "vernier.instrument.intrinsics"

local rebuild = {}

---@class vernier.Rebuilt
---@field kernel vernier.Kernel
---@field library string its file, which lasts until this is closed
---@field files string[] the user's
---@field tokens vernier.SourceToken[] of each unit in turn

rebuild.NO_SOURCE = "there is no C or C++ source of the kernel"

---@param kernel vernier.Kernel
---@return string? reason why it cannot be traced or sanitized
function rebuild.obstacle(kernel)
  local device = kernel.facts.device
  if device == "cuda" or device == "simulator" then return "they are not available for CUDA" end
  return not source.may_exist(kernel) and rebuild.NO_SOURCE or nil
end

---@param problem any
---@return string line the one that says most
local function gist(problem)
  local text = tostring(problem)
  if text:find "interrupted$" then error(problem, 0) end
  return text:match "\n[^\n]-error: ([^\n]*)" or text:match "\n([^\n]+)" or text
end

---The kernel's own rewriting comes first, so that a mutant can be traced and sanitized too.
---@param kernel vernier.Kernel
---@param instrument vernier.Instrument
---@param rebuilt? table gains `files` and `tokens` unit by unit, before the unit is compiled
---@return vernier.Rebuilt?
---@return string? problem
function rebuild.again(kernel, instrument, rebuilt)
  local earlier, later = (kernel.definition.instrument or {}).translate, instrument.translate
  rebuilt = tablex.update(rebuilt or {}, { files = {}, tokens = {} })
  local function translate(text)
    text = earlier and earlier(text) or text
    local parts = source.parts(text, kernel.definition)
    for _, part in ipairs(parts) do
      if not tablex.find(rebuilt.files, part.file) then table.insert(rebuilt.files, part.file) end
    end
    tablex.insertvalues(rebuilt.tokens, source.tokens(text, parts))
    return without_unused_intrinsics(later and later(text) or text)
  end
  local ok, result = pcall(kernel.rebuild, kernel, copy(instrument, { translate = translate }))
  if not ok then return nil, gist(result) end
  local program = result.program
  if not rebuilt.files[1] then return nil, rebuild.NO_SOURCE end
  rebuilt.kernel, rebuilt.library = result, program.words[#program.words]
  return (setmetatable(rebuilt, { __close = function() local _ <close> = program.folder end }))
end

---@generic T
---@param levels string[] of optimisation
---@param make fun(level: string): T?, string?
---@return T? built at the first that works
---@return string? problem of the last
function rebuild.at_first_level(levels, make)
  local built, problem
  for _, level in ipairs(levels) do
    built, problem = make(level)
    if built or problem == rebuild.NO_SOURCE then break end
  end
  return built, problem
end

return rebuild
