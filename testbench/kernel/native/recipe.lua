-- How to reach a function from a program of one's own: the top of its file, and the command that builds it.
local Compiler = require "vernier.kernel.native.compiler"
local entries = require "vernier.kernel.native.entries"
local join = require "vernier.support.join"
local path = require "pl.path"
local tablex = require "pl.tablex"

---@class vernier.BuildRecipe
---@field language "c"|"c++"
---@field text? string nil if a file cannot be included by its name
---@field callee string takes scalars in the types of `entries.passed_type`, and arrays as void pointers
---@field command fun(file: string): string[] makes ./failure

---@param inputs vernier.Inputs
---@param unit vernier.Unit?
---@return string?
local function include_lines(inputs, unit)
  local lines = { "#define main main_of_the_source" }
  for _, file in ipairs(unit and unit.included or {}) do
    local code = inputs.sources[1] and inputs.sources[1].path == file and inputs.sources[1].text
    if not code and file:find '["<>%c]' then return nil end
    lines[#lines + 1] = code or (path.isfile(file) and '#include "%s"' or "#include <%s>"):format(file)
  end
  return table.concat(lines, "\n") .. "\n#undef main\n"
end

---@param build vernier.Build
---@param target vernier.Target
---@param language string
---@return string
local function declaration_of(build, target, language)
  local signature, types = target.signature, {}
  for i, argument in ipairs(signature.arguments) do
    types[i] = #argument.sides > 0 and "void *" or entries.passed_type(argument, language)
  end
  local is_pointer = build.exported[signature.name] and build.exported[signature.name].is_data
  return ('extern %s (%sthe_function)(%s) __asm__("%s");\n'):format(
    signature.result and entries.passed_type(signature.result, language) or "void", is_pointer and "*" or "",
    #types > 0 and table.concat(types, ", ") or "void", signature.name)
end

---@param build vernier.Build
---@param target vernier.Target
---@return vernier.BuildRecipe
return function(build, target)
  local project, setup = build.project, build.project.definition.setup
  local inputs, unit = project.inputs, target.unit or build.setup_unit
  local language, text = unit and unit.language or "c", include_lines(inputs, unit)
  local is_wrapped = target.unit and (entries.needs_wrapper(target) or target.unit:is_inline(target.signature.name))
  local callee = not target.unit and "the_function"
    or entries.needs_wrapper(target) and "vernier_entry_" .. target.number or target.signature.name
  if text and not target.unit then text = text .. declaration_of(build, target, language) end
  if text and (is_wrapped or setup) then
    text = text .. entries.write(unit, { is_wrapped and target or nil }, setup):gsub("#line 1 [^\n]*\n", "")
      :gsub("#pragma GCC diagnostic [^\n]*\n", "")
  end
  local function command(file)
    local files, has_cpp = {}, language == "c++"
    for _, source in ipairs(join(inputs.sources, inputs.others)) do
      has_cpp = has_cpp or source.language == "c++"
      files[#files + 1] = not (unit and tablex.find(unit.sources, source)) and source.path or nil
    end
    return join(Compiler.program "c", { "-O2", "-g", "-iquote.", "-ffunction-sections", "-Wl,--gc-sections" },
      inputs.flags, { "-o", "failure", "-x", language, file, "-x", "none" }, files, inputs.objects, inputs.libraries,
      inputs.link_flags, { "-lm", has_cpp and "-lstdc++" or nil })
  end
  return { language = language, text = text, callee = callee, command = command }
end
