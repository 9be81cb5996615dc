-- Builds C, C++ and assembly into a library that a worker can call. A source is compiled as it stands, with a few
-- generated lines after it if it has the function.
local Project = require "vernier.kernel.native.project"
local agreement = require "vernier.kernel.native.agreement"
local arguments = require "vernier.arguments"
local elf = require "vernier.elf"
local entries = require "vernier.kernel.native.entries"
local join = require "vernier.support.join"
local path = require "pl.path"
local process = require "vernier.support.process"
local recipe_of = require "vernier.kernel.native.recipe"
local symbols = require "vernier.kernel.native.symbols"
local tablex = require "pl.tablex"
local targets_of = require "vernier.kernel.native.targets"
local types = require "vernier.kernel.native.types"
local utils = require "pl.utils"

local native = {}

---@class vernier.Build
---@field project vernier.Project
---@field name string as it was asked for, perhaps with *
---@field is_pattern boolean a function that does not fit the signature is left out, and is no error
---@field targets vernier.Target[]
---@field units vernier.Unit[]
---@field setup_unit? vernier.Unit
---@field built string[] the objects and libraries that are not compiled from units
---@field exported table<string, {file: string, is_data: boolean}> by those
---@field loaded string[] the libraries among those
---@field objects table<vernier.Unit, string>
---@field left_out string[] functions that have the pattern's name, but another prototype
---@field misfit? string why the first function that was left out did not fit

---The C library's cache of small blocks would hand them out without their poison.
local NO_BLOCK_CACHE = "GLIBC_TUNABLES=glibc.malloc.tcache_count=0"

---@param build vernier.Build
---@param target vernier.Target
---@param reason string
local function leave_out(build, target, reason)
  if not build.is_pattern then arguments.raise("type", "%s", reason) end
  table.remove(build.targets, tablex.find(build.targets, target))
  build.misfit = build.misfit or reason
end

---@param build vernier.Build
---@param unit vernier.Unit?
---@return vernier.Target[]
local function targets_in(build, unit)
  return tablex.filter(build.targets, function(target) return target.unit == unit and not target.skipped end)
end

---@param build vernier.Build
---@param targets vernier.Target[]
---@param file string with debugging information
---@param is_counted boolean
local function check_prototypes(build, targets, file, is_counted)
  local wanted, found = {}, {}
  for _, target in ipairs(targets) do
    wanted[target.signature.name:match "^[^<]*"], wanted["vernier_declared_" .. target.number] = true, true
  end
  for _, entry in ipairs(elf.entries(file, wanted) or {}) do
    local is_sure = entry.tag == "function" and (is_counted or not entry.is_declaration) or entry.name:find "^vernier_"
    if is_sure and (targets[1].unit or entry.is_external) then
      found[entry.full_name] = join(found[entry.full_name] or {}, { types.of(entry) })
    end
  end
  for _, target in ipairs(build.project.definition.call and {} or targets) do
    local signature, declared = target.signature, found["vernier_declared_" .. target.number]
    local defined = found[signature.name:match "^[^<]*"] -- it has the parameters' names, but clang's may lack them all
    local difference = agreement.difference(signature, declared or defined or {}, is_counted)
    target.is_loose = not agreement.is_exact(signature, declared or defined or {})
    if difference then
      difference = agreement.difference(signature, defined or {}, is_counted) or difference
      if not difference:find "is data" then table.insert(build.left_out, signature.name) end
      leave_out(build, target, ("the signature does not fit %s: %s"):format(build.project.origin, difference))
    end
  end
end

---Deals with the targets whose generated code the compiler refused.
---@param build vernier.Build
---@param unit vernier.Unit
---@param problem string
---@return boolean changed
local function handle_refusals(build, unit, problem)
  local project, changed = build.project, false
  for _, target in ipairs(targets_in(build, unit)) do
    local name, label = target.signature.name, utils.escape(entries.label(target))
    local first_error = problem:match(label .. ":%d+:[%d:]* error: [^\n]*")
    local is_undeclared = not project.definition.call and name:find "^[%w_]+$"
      and problem:find(label .. ":%d+:[%d:]* error: [^\n]*declared")
    if is_undeclared and not target.call and (build.exported[name] or not build.is_pattern) then
      target.is_undeclared = entries.has_struct_by_value(target.signature) and not target.is_undeclared
      target.unit, changed = target.is_undeclared and unit or nil, true
    elseif first_error and build.is_pattern then
      if unit:defines(name) then table.insert(build.left_out, name) end
      leave_out(build, target, ("the signature does not fit %s:\n%s"):format(name, first_error))
      changed = true
    end
  end
  return changed
end

---@param build vernier.Build
---@param unit vernier.Unit
---@param problem string
local function refuse_entries(build, unit, problem)
  local project = build.project
  local alone, own_problem = unit:compile("")
  if not alone then project:refuse(own_problem --[[@as string]]) end
  local option = problem:match "(%-%-%l+):%d+:[%d:]* error"
  if not option then check_prototypes(build, targets_in(build, unit), alone --[[@as string]], false) end
  local may_lack_variable = problem:find "declared" or problem:find "not constant" or problem:find "time constant"
  local hint = problem:find "implicit%-function%-decl" and "\ndeclare it there with extern, or --include its header"
    or project.definition.setup and may_lack_variable
    and "\nto share a variable with --call, open --setup as in 'static plan *p; p = make_plan();'"
    or problem:find "return%-type" and "\nit must return the signature's result, as in 'return f(x, n);'" or ""
  arguments.raise("value", "%s does not compile:\n%s%s",
    option or ("a call of %s with this signature"):format(build.name), project.compiler:tidy(problem), hint)
end

---@param build vernier.Build
---@param unit vernier.Unit
local function compile_unit(build, unit)
  local setup = unit == build.setup_unit and build.project.definition.setup or nil
  local object, problem
  repeat
    local targets = targets_in(build, unit)
    object, problem = unit:compile((#targets > 0 or setup) and entries.write(unit, targets, setup) or "")
  until object or not handle_refusals(build, unit, problem --[[@as string]])
  if not object then refuse_entries(build, unit, problem --[[@as string]]) end
  build.objects[unit] = object
  local count = #build.targets
  check_prototypes(build, targets_in(build, unit), object --[[@as string]], unit.language == "c++")
  if #build.targets < count then compile_unit(build, unit) end -- what was left out may not link
end

---@param build vernier.Build
---@return string[] files every object and library
local function compiled_files(build)
  return join(tablex.imap(function(unit) return build.objects[unit] end, build.units), build.built)
end

---@param build vernier.Build
local function check_symbol_targets(build)
  local by_file = {}
  for _, target in ipairs(targets_in(build, nil)) do
    local name = target.signature.name
    local file = build.exported[name] and build.exported[name].file
    if not name:find "^[%w_]+$" or not file and build.project:is_prebuilt() then
      symbols.refuse(build.project, name, compiled_files(build))
    end
    if entries.has_struct_by_value(target.signature) then
      arguments.raise("type", "%s passes a struct or a vector by value, so --include its header", name)
    end
    for _, scalar in ipairs(join({ target.signature.result }, target.signature.arguments)) do
      if #scalar.sides == 0 and scalar.dtype:find "float16" then
        arguments.raise("type", "%s cannot be a %s by value without a prototype, since compilers pass it in different "
          .. "ways; --include the function's header", scalar.name, scalar.dtype)
      end
    end
    if file then by_file[file] = join(by_file[file] or {}, { target }) end
  end
  for _, file in ipairs(build.built) do
    if by_file[file] then check_prototypes(build, by_file[file], file, false) end
  end
end

---Where some functions of a pattern have the signature's very types, those for other types are not meant.
---@param build vernier.Build
local function leave_out_loose(build)
  local exact = tablex.filter(build.targets, function(target) return not target.is_loose end)
  for _, target in ipairs(#exact > 0 and build.targets or {}) do
    if target.is_loose then table.insert(build.left_out, target.signature.name) end
  end
  if #exact > 0 and #exact < #build.targets then
    build.targets = exact
    for _, unit in ipairs(build.units) do
      compile_unit(build, unit)
    end
  end
  table.sort(build.left_out)
end

---A function of a pattern that is declared but defined nowhere is skipped, and the rest are linked again without it.
---@param build vernier.Build
---@return string library
local function link(build)
  local project, language, files = build.project, "c", compiled_files(build)
  for _, unit in ipairs(build.units) do
    if unit.language == "c++" then language = "c++" end
  end
  local by_symbol, compiler = targets_in(build, nil), project.compiler
  if #by_symbol > 0 then
    local object, problem = compiler:compile("c", { compiler:file("symbols", entries.write(nil, by_symbol)) }, true)
    table.insert(files, 1, object or project:refuse(problem --[[@as string]]))
  end
  local library, output = compiler:link(language, files)
  if not library then arguments.raise("value", "%s does not link:\n%s", project.origin, compiler:tidy(output)) end
  if compiler.toolchain.linked then compiler.toolchain.linked(output) end
  local stale = {}
  for _, target in ipairs(project.definition.call and not build.is_pattern and {} or build.targets) do
    local warning = "undefined [%l ]+[: ]+[`']?" .. utils.escape(target.signature.name) .. "['(\n]"
    if not target.skipped and output:find(warning) then
      if not build.is_pattern then symbols.refuse(project, build.name, files, target.unit ~= nil) end
      target.skipped, stale[target.unit or "symbols"] = "it is declared, but no file or library defines it", true
    end
  end
  for _, unit in ipairs(build.units) do
    if stale[unit] then compile_unit(build, unit) end
  end
  return next(stale) and link(build) or library --[[@as string]]
end

---A user who gives their own code does not mean the C library's function of that name, unless as a sibling to compare.
---@param build vernier.Build
---@param target vernier.Target
---@param file string in which the function lies
local function verify(build, target, file)
  local inputs, name = build.project.inputs, target.signature.name
  local is_sibling = build.project.definition.name ~= nil
  if not path.basename(file):find "^lib[cm][.-]" or build.exported[name] or is_sibling then return end
  local has_own_code = #inputs.sources + #build.built > 0
  local is_asked = tablex.find(inputs.links, "m") or tablex.find(inputs.links, "c")
    or #inputs.links + #inputs.headers == 0
  local is_users_alias = target.unit and (target.unit:macro(name) or target.unit:defines(name))
  if is_asked and not has_own_code or is_users_alias then return end
  symbols.refuse(build.project, name, compiled_files(build))
end

---@param project vernier.Project
---@return string[] files
local function compile_others(project)
  local files = {}
  for i, other in ipairs(project.inputs.others) do
    local object, problem = project.compiler:compile(other.language, { "-Wa,--noexecstack", other.path })
    if object and not path.isfile(object) then
      arguments.raise("type", "%s is not a source, a header, an object or a library, to judge by its name", other.path)
    end
    files[i] = object or project:refuse(problem --[[@as string]])
  end
  return join(files, project.inputs.objects, project.inputs.libraries)
end

---The worker loads the given libraries by their paths, so that no other with the same soname stands in for one.
---@param project vernier.Project
---@return string[] libraries those given later first, since the earlier ones may need them
local function libraries_to_load(project)
  local libraries = {}
  for _, library in ipairs(project.inputs.libraries) do
    local _, problem = elf.symbols(library) -- a linker's script may have such a name too
    if not problem then table.insert(libraries, 1, library) end
    if problem and project:is_prebuilt() then arguments.raise("file", "cannot load %s: %s", project.origin, problem) end
  end
  return libraries
end

---@param build vernier.Build
---@param target vernier.Target
---@param library? string nil when the user's own is called
---@return vernier.KernelProgram
local function new_program(build, target, library)
  local project, name = build.project, target.signature.name
  local given = join(project.inputs.sources, project.inputs.headers)
  local words = {
    project.compiler.toolchain.worker or path.join(process.MODULE_FOLDER, "host-worker"),
    library and "getter" or "symbol", library and "vernier_function_" .. target.number or name,
  }
  local main = library or build.exported[name].file
  words = join(words, tablex.filter(build.loaded, function(other) return other ~= main end), { main })
  return {
    signature = target.signature, origin = project.origin, words = words, skipped = target.skipped,
    left_out = build.left_out, sources = tablex.imap(function(file) return file.path end, given),
    environment = join(project.compiler.instrument.environment or {},
      { not os.getenv "GLIBC_TUNABLES" and NO_BLOCK_CACHE or nil }),
    constant = function(constant) return project:meaning("constant", constant) end,
    verify = function(file) verify(build, target, file) end,
    folder = project.compiler.folder,
    recipe = not next(project.compiler.toolchain) and function() return recipe_of(build, target) end or nil,
  }
end

---@param definition vernier.KernelDefinition
---@param toolchain? vernier.Toolchain
---@return vernier.KernelProgram[]
function native.build(definition, toolchain)
  local project = Project.new(definition, toolchain or {})
  if project:is_prebuilt() and #project.inputs.flags > 0 then
    arguments.raise("value", "%s is for a compiler, but the library is built", project.inputs.flags[1])
  end
  local signature = project:signature()
  local name, built = definition.name or signature.name, compile_others(project)
  local build = {
    project = project, name = name, is_pattern = name:find "%*" ~= nil, built = built,
    exported = symbols.exported(built), objects = {}, left_out = {}, loaded = libraries_to_load(project),
  }
  build.targets, build.units, build.setup_unit = targets_of(build, signature)
  for _, unit in ipairs(build.units) do
    compile_unit(build, unit)
  end
  check_symbol_targets(build)
  leave_out_loose(build)
  if #build.targets == 0 then
    if build.misfit then arguments.raise("type", "no function %s fits: %s", name, build.misfit) end
    symbols.refuse(project, name, compiled_files(build))
  end
  local library = not project:is_prebuilt() and link(build) or nil
  return tablex.imap(function(target) return new_program(build, target, library) end, build.targets)
end

return native
