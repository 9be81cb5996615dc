-- Decides which functions a name stands for, and after which sources the code that reaches them is compiled.
local Unit = require "vernier.kernel.native.unit"
local arguments = require "vernier.arguments"
local entries = require "vernier.kernel.native.entries"
local join = require "vernier.support.join"
local symbols = require "vernier.kernel.native.symbols"
local tablex = require "pl.tablex"
local utils = require "pl.utils"

local MOST_FUNCTIONS = 1000

---Every word of the code that fits is a candidate. The compiler then refuses those that are no such function.
---@param build vernier.Build
---@return string[] names in order
local function expand(build)
  local project, found = build.project, {}
  local word = Unit.last_word(build.name)
  local scope, template = build.name:match("^(.-)" .. utils.escape(word) .. "(<?.*)$")
  local pattern = word:gsub("%*", "[%%w_]*")
  for _, unit in ipairs(project:is_prebuilt() and {} or project:units()) do
    for _, match in ipairs(unit:words(pattern)) do
      found[scope .. match .. template] = true
    end
  end
  if not next(found) then
    build.exported = tablex.update(symbols.exported(symbols.linked_files(project)), build.exported)
  end
  for name, symbol in pairs(scope .. template == "" and build.exported or {}) do
    if not symbol.is_data and name:find("^" .. pattern .. "$") and not name:find "^_Z" then found[name] = true end
  end
  local names = tablex.keys(found)
  if #names > MOST_FUNCTIONS then
    arguments.raise("value", "%s stands for more than %d names; write more of it", build.name, MOST_FUNCTIONS)
  end
  table.sort(names)
  return names
end

---The unit for --call and --setup. It holds the source of each function that they call and that no header declares.
---@param project vernier.Project
---@param statements string
---@param units vernier.Unit[] sources that are joined give way to the joined unit
---@return vernier.Unit? unit nil if they call nothing that the code has
local function unit_for(project, statements, units)
  local chosen
  for _, name in ipairs(entries.called_names(statements)) do
    local unit = project:unit_of(name)
    local is_own = unit and unit:defines(name) and not (chosen and chosen:mentions(name))
    if unit and is_own and chosen and unit.language == chosen.language then
      local joined = project:new_unit(unit.language, join(chosen.sources, unit.sources))
      table.remove(units, tablex.find(units, unit))
      units[tablex.find(units, chosen)], chosen = joined, joined
    elseif is_own then
      chosen = chosen or unit
    end
  end
  for _, name in ipairs(chosen and {} or entries.called_names(statements)) do
    chosen = chosen or project:unit_of(name)
  end
  return chosen
end

---Two C files may each have a static function of one name. To check either would be to guess.
---@param name string
---@param units vernier.Unit[]
local function check_unique(name, units)
  local first, first_body
  for _, unit in ipairs(#units > 1 and units or {}) do
    local body = unit.language == "c" and unit.sources[1] and unit:body(name)
    if body and first and body ~= first_body then
      arguments.raise("value", "both %s and %s define %s; give only one", first.path, unit.sources[1].path, name)
    end
    if body then first, first_body = unit.sources[1], body end
  end
end

---@param unit vernier.Unit?
---@param units vernier.Unit[]
---@return vernier.Unit? unit itself, or the one that its source was joined into
local function current(unit, units)
  for _, other in ipairs(units) do
    if unit and (other == unit or unit.sources[1] and tablex.find(other.sources, unit.sources[1])) then return other end
  end
end

---@param build vernier.Build
---@param signature vernier.Signature
---@return vernier.Target[] targets
---@return vernier.Unit[] units to compile
---@return vernier.Unit? setup_unit
return function(build, signature)
  local project, targets = build.project, {}
  local definition, toolchain = project.definition, project.compiler.toolchain
  local units = project:is_prebuilt() and {} or tablex.copy(project:units())
  local written = "%f[%w_:*]" .. utils.escape(signature.name) .. "%f[^%w_*]"
  local is_named_in_call = definition.call and signature.name:find "%*" and definition.call:find(written)
  if build.is_pattern and definition.call and not is_named_in_call then
    arguments.raise("value", "with * in the name, --call must call the function by it, as in %s(...)", build.name)
  end
  local shared = unit_for(project, (definition.call or "") .. "\n" .. (definition.setup or ""), units)
  for i, name in ipairs(build.is_pattern and expand(build) or { build.name }) do
    local own = tablex.update(tablex.copy(signature), { name = name, pattern = build.is_pattern and build.name or nil })
    local target = { number = i, signature = own }
    if definition.call and not is_named_in_call then
      target.call, target.unit = definition.call, shared or units[#units]
    elseif #units > 0 then
      target.call = definition.call and definition.call:gsub(written, name) or toolchain.call and toolchain.call(own)
      check_unique(name, units)
      target.unit = current(project:unit_of(name), units)
      if not target.unit and not target.call and entries.has_struct_by_value(own) then
        target.unit, target.is_undeclared = units[#units], true
      end
      if target.call and not target.unit and not build.is_pattern then symbols.refuse(project, name, build.built) end
    end
    targets[i] = target
  end
  local first = targets[1] and targets[1].unit
  return targets, units, definition.setup and (definition.call and first or shared or first or units[#units])
end
