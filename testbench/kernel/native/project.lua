-- The user's code as a whole: which source has a function, and what the headers say of types and constants.
local Compiler = require "vernier.kernel.native.compiler"
local Unit = require "vernier.kernel.native.unit"
local arguments = require "vernier.arguments"
local definitions = require "vernier.kernel.definition"
local elf = require "vernier.elf"
local join = require "vernier.support.join"
local parse = require "vernier.kernel.signature"
local sort_inputs = require "vernier.kernel.native.inputs"
local types = require "vernier.kernel.native.types"

---@class vernier.Project
---@field definition vernier.KernelDefinition
---@field origin string
---@field inputs vernier.Inputs
---@field compiler vernier.Compiler
---@field package made? vernier.Unit[]
---@field package home? vernier.Unit has the function, and so is the first to be asked about a name
---@field package known {type: table<string, vernier.CType|false>, constant: table<string, number|false>}
local Project = {}
Project.__index = Project

-- A constant is stored with these bits flipped. One that C++ computes only at run time reads as zeros, and so shows.
local MARK, REAL_CLASS = 0x5a17c3e9d2b4f681, 8
local PROBES = {
  type = "$NAME *vernier_type_$N; long long vernier_value_$N[] = {__alignof__($NAME)};\n",
  constant = [[
struct vernier_probe_$N { long long integer, class_of; double real; }
vernier_value_$N = {(long long)($NAME) ^ ]] .. MARK .. "LL, __builtin_classify_type($NAME), (double)($NAME)};\n",
}

---@param problem string
function Project:refuse(problem)
  arguments.raise("value", "%s does not compile:\n%s", self.origin, self.compiler:tidy(problem))
end

---@param language "c"|"c++"
---@param sources vernier.InputFile[]
---@return vernier.Unit
function Project:new_unit(language, sources)
  local unit = Unit.new(self.compiler, self.inputs, language, sources)
  if unit.problem then self:refuse(unit.problem) end
  return unit
end

---The headers by themselves: C++ if any file or flag is, or if they are not C.
---@return vernier.Unit
function Project:header_unit()
  local inputs, language = self.inputs, self.compiler.toolchain.language or "c"
  for _, file in ipairs(join(inputs.sources, inputs.headers, inputs.includes)) do
    if file.language == "c++" then language = "c++" end
  end
  for _, flag in ipairs(inputs.flags) do
    if flag:find "^%-std=%a+%+%+" then language = "c++" end
  end
  local unit = Unit.new(self.compiler, inputs, language, {})
  if language == "c" and unit:looks_like_cpp() then
    local ok, other = pcall(Unit.new, self.compiler, inputs, "c++", {})
    if ok and not other.problem then return other end
  end
  if unit.problem then self:refuse(unit.problem) end
  return unit
end

---A unit for each source. Where none of them can take all the headers, a last one holds those.
---@return vernier.Unit[]
function Project:units()
  if self.made then return self.made end
  local units, languages = {}, {}
  for i, source in ipairs(self.inputs.sources) do
    units[i], languages[source.language] = self:new_unit(source.language, { source }), true
  end
  local needs_more = #units == 0
  for _, header in ipairs(join(self.inputs.headers, self.inputs.includes)) do
    needs_more = needs_more or header.language == "c++" and not languages["c++"]
  end
  units[#units + 1] = needs_more and self:header_unit() or nil
  self.made = units
  return units
end

---The unit that has a function's body, or else the first that names it.
---@param name string
---@return vernier.Unit?
function Project:unit_of(name)
  for _, test in ipairs { Unit.defines, Unit.mentions } do
    for _, unit in ipairs(self:units()) do
      if test(unit, name) then return unit end
    end
  end
end

---Whether the code is in shared libraries alone, which need no compiler.
---@return boolean
function Project:is_prebuilt()
  local inputs, definition = self.inputs, self.definition
  return #inputs.sources + #inputs.others + #inputs.headers + #inputs.includes + #inputs.objects + #inputs.links == 0
    and not definition.call and not definition.setup
end

---@param self vernier.Project
---@param unit vernier.Unit
---@param asked {kind: "type"|"constant", name: string}[]
---@return boolean compiled
local function probe(self, unit, asked)
  local text, variables = "", {}
  for i, each in ipairs(asked) do
    text, variables["vernier_type_" .. i] = text .. PROBES[each.kind]:gsub("%$(%u+)", { NAME = each.name, N = i }), true
  end
  local object = unit:compile(text, true)
  if not object then return false end
  local found = {}
  for _, symbol in ipairs(assert(elf.symbols(object, "vernier_value_"))) do
    found[symbol.name] = symbol.bytes
  end
  for _, entry in ipairs(assert(elf.entries(object, variables))) do
    found[entry.name] = entry
  end
  for i, each in ipairs(asked) do
    local bytes, entry, value = found["vernier_value_" .. i], found["vernier_type_" .. i], nil
    if each.kind == "type" and bytes and entry then
      value = types.of(entry)
      value.alignment = ("j"):unpack(bytes)
    elseif each.kind == "constant" and bytes then
      local integer, class, real = ("jjd"):unpack(bytes)
      value = class == REAL_CLASS and (integer ~= 0 or real ~= 0) and real or integer ~= 0 and integer ~ MARK
    end
    self.known[each.kind][each.name] = value or false
  end
  return true
end

---Asks the compiler about several names at once, and about each alone if that fails.
---@param self vernier.Project
---@param asked {kind: "type"|"constant", name: string}[]
local function look_up(self, asked)
  local units = self:is_prebuilt() and {} or join({ self.home }, self:units())
  for i, unit in ipairs(units) do
    local here = {}
    for _, each in ipairs(i > 1 and unit == self.home and {} or asked) do
      local is_open = self.known[each.kind][each.name] == nil
      if is_open and unit:mentions(each.name) then here[#here + 1] = each end
    end
    if #here > 0 and not probe(self, unit, here) then
      local object, problem = unit:compile("", true)
      if not object then self:refuse(problem --[[@as string]]) end
      for _, each in ipairs(#here > 1 and here or {}) do
        probe(self, unit, { each })
      end
    end
  end
  for _, each in ipairs(asked) do
    self.known[each.kind][each.name] = self.known[each.kind][each.name] or false
  end
end

---@param kind "type"|"constant"
---@param name string
---@return any
function Project:meaning(kind, name)
  if kind == "constant" and not name:find "^[%a_][%w_:]*$" then return nil end
  if self.known[kind][name] == nil then look_up(self, { { kind = kind, name = name } }) end
  return self.known[kind][name] or nil
end

---A first reading, in which every type is an int, gathers the names, so that one compile answers for all.
---@return vernier.Signature
function Project:signature()
  local asked, text = {}, self.definition.signature
  local function gather(kind, stand_in)
    return function(name)
      asked[#asked + 1] = { kind = kind, name = name }
      return stand_in
    end
  end
  local stand_ins = { type = gather("type", { dtype = "int32", size = 4 }), constant = gather("constant", 1) }
  local ok, draft = pcall(parse, text, stand_ins)
  if ok and not self:is_prebuilt() then self.home = self:unit_of(self.definition.name or draft.name) end
  if #asked > 0 then look_up(self, asked) end
  return parse(text, {
    type = function(name) return self:meaning("type", name) end,
    constant = function(name) return self:meaning("constant", name) end,
  })
end

---@param definition vernier.KernelDefinition
---@param toolchain vernier.Toolchain
---@return vernier.Project
function Project.new(definition, toolchain)
  local inputs = sort_inputs(definition)
  local compiler = Compiler.new(inputs.flags, inputs.link_flags, toolchain, definition.instrument)
  if definition.code then
    local file = compiler:file("code", '#line 1 "code"\n' .. definition.code:gsub("^\xef\xbb\xbf", "") .. "\n")
    table.insert(inputs.sources, 1, { path = file, language = toolchain.language or "c", text = definition.code })
  end
  return setmetatable({
    definition = definition, origin = definitions.origin(definition), inputs = inputs, compiler = compiler,
    known = { type = {}, constant = {} },
  }, Project)
end

return Project
