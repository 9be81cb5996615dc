-- What one function is held to: the options of a check, read, checked against each other and completed.
local Worker = require "vernier.kernel.worker"
local arguments = require "vernier.arguments"
local copy = require "vernier.cases.copy"
local domain = require "vernier.cases.domain"
local dtypes = require "vernier.dtypes"
local kinds = require "vernier.check.kinds"
local ranges = require "vernier.check.ranges"
local reference = require "vernier.reference"
local script = require "vernier.check.script"
local stringx = require "pl.stringx"
local tablex = require "pl.tablex"
local tolerance = require "vernier.tolerance"
local within = require "vernier.check.within"

---@class vernier.Contract
---@field definition vernier.CheckDefinition
---@field kernel vernier.Kernel
---@field signature vernier.Signature
---@field reference? function
---@field is_reference_text boolean the reference takes one table of names, and not the inputs in order
---@field against? vernier.Kernel
---@field other_worker? vernier.Worker calls that function
---@field holds? function
---@field classify? function takes the place of classify.lua, for a build whose values are not judged
---@field where? function
---@field given? function
---@field sizes vernier.KernelArgument[] those that are not strides
---@field ranges table<string, vernier.SizeRange> by size or stride
---@field asked table<string, any> by input: the values that the user asked for
---@field notes string[] what a reader of the report should know of the options
---@field aliases table<string, string>[] each way of sharing pointers
---@field allow table<string, true>
---@field within? vernier.Within
---@field ulps? number
---@field arithmetic? string|string[]
---@field bound? string
---@field policy? vernier.Policy
---@field reach integer the most elements of an operand in an everyday case
---@field is_of_scalars boolean it has neither sizes nor input arrays, so its parameters range over their whole types
---@field large? boolean
---@field cases? integer
---@field time? number
---@field jobs? integer
---@field seed integer
---@field timeout number
---@field replay? string
---@field index_limits table<string, vernier.Side[]> an index is at most the least of these
---@field costs vernier.Costs
---@field permutes table<integer, true> the outputs that hold an input's elements in another order
---@field package domains table<string, vernier.Allowed>
local Contract = {}
Contract.__index = Contract

local TIMEOUT = 2

---Options that have no effect without another, and options that another leaves without effect.
local NEEDS = { ulps = "reference", arithmetic = "reference", bound = "reference" }
local EXCLUDED_BY_POLICY = { "ulps", "within", "arithmetic", "bound" }

---@param definition vernier.CheckDefinition
local function check_combination(definition)
  if not (definition.reference or definition.against or definition.holds) then
    arguments.raise("type", "nothing says what is right: give a reference, against or holds")
  end
  for field, needed in tablex.sort(NEEDS) do
    if definition[field] and not definition[needed] then
      arguments.raise("value", "%s is for the bounds of a %s, and there is none; use within", field, needed)
    end
  end
  if definition.policy ~= nil and not (definition.reference or definition.against) then
    arguments.raise("value", "a policy needs a reference or against to compare with; for holds, use within")
  end
  for _, field in ipairs(definition.policy ~= nil and EXCLUDED_BY_POLICY or {}) do
    if definition[field] then
      arguments.raise("value", "a policy takes the place of the derived bounds, so %s would have no effect", field)
    end
  end
  for _, field in ipairs { "cases", "time", "jobs", "timeout", "ulps" } do
    local value = definition[field]
    if value and not (value > 0 and value < math.huge) then
      arguments.raise("value", "%s must be positive and finite, got %s", field, value)
    end
  end
end

---@param name any
---@param list vernier.KernelArgument[]
---@param what string
---@return vernier.KernelArgument[] named one, or each field of a struct
local function find(name, list, what)
  local named, known = {}, {}
  for _, argument in ipairs(list) do
    known[argument.name] = true
    if argument.name == name or argument.owner and argument.owner.name == name then named[#named + 1] = argument end
  end
  if not named[1] then
    arguments.raise("value", "the signature has no %s named %s%s", what, tostring(name),
      next(known) and ": it has " .. arguments.names(known) or "")
  end
  return named
end

---Tells `{x = ...}` from `{low = 0}`.
---@param given any
---@param inputs vernier.KernelArgument[]
---@return boolean
local function is_by_name(given, inputs)
  if type(given) ~= "table" or given[1] ~= nil then return false end
  local is_range = { low = true, high = true, nan = true, whole = true, one_of = true }
  for _, input in ipairs(inputs) do
    is_range[input.name] = nil
  end
  for key in pairs(given) do
    if not is_range[key] then return true end
  end
  return next(given) == nil
end

---A range with no name is meant for the floats, if there are any. Integers in a struct are then codes or packed bits,
---whose whole range matters.
---@param inputs vernier.KernelArgument[]
---@return vernier.KernelArgument[] limited
---@return string[] integers the names of the integer arrays among them, where there are floats too
local function under_unnamed_range(inputs)
  local function is_floating(input) return dtypes.is_floating(input.dtype) end
  if not tablex.find_if(inputs, is_floating) then return inputs, {} end
  local limited, integers = tablex.filter(inputs, function(input) return is_floating(input) or not input.owner end), {}
  for _, input in ipairs(limited) do
    integers[#integers + 1] = not is_floating(input) and input.name or nil
  end
  return limited, integers
end

---A name outranks "*", and a struct's field outranks the struct, since both sort after it.
---@param self vernier.Contract
---@param definition vernier.CheckDefinition
local function gather_values(self, definition)
  local arrays, parameters = {}, {}
  for _, input in ipairs(self.signature.inputs) do
    table.insert(#input.sides > 0 and arrays or parameters, input)
    if input.enumerators and #input.sides == 0 then
      self.asked[input.name] = { one_of = tablex.imap(function(named) return named.value end, input.enumerators) }
    elseif input.enumerators then
      local values = tablex.imap(function(named) return named.value end, input.enumerators)
      self.asked[input.name] = { math.min(table.unpack(values)), math.max(table.unpack(values)) }
    elseif input.is_chooser then
      self.asked[input.name] = { 0, 1 }
    end
  end
  self.is_of_scalars = #arrays == 0 and #self.signature.sizes == 0
  local valued = self.is_of_scalars and parameters or arrays
  local everyday = tablex.filter(valued, function(input) return not input.is_index and not input.enumerators end)
  local values = is_by_name(definition.values, valued) and definition.values or { ["*"] = definition.values }
  local limited, integers = under_unnamed_range(everyday)
  integers = tablex.filter(integers, function(name) return type(values["*"]) == "table" and not values[name] end)
  self.notes = { integers[1] and "the range of values limits these integers too: " .. table.concat(integers, ", ") }
  for name, given in tablex.sort(values, function(a, b) return tostring(a) < tostring(b) end) do
    if name == "*" and #everyday == 0 then arguments.raise("value", "values are given, but there is no input array") end
    given = ranges.read(given, "values", self.kernel)
    if type(given) == "table" and given.one_of and not self.is_of_scalars then
      arguments.raise("value", "the values of an array are one range or family, not a list; rework them with given")
    end
    for _, input in ipairs(name == "*" and limited or find(name, valued, "input array")) do
      self.asked[input.name] = given
    end
  end
  for name, given in pairs(definition.parameters or {}) do
    local parameter = find(name, parameters, "parameter")[1]
    self.asked[parameter.name] = ranges.read(given, "the parameter " .. name, self.kernel, parameter.element_size == 1)
  end
end

---@param self vernier.Contract
---@param given table<string, any>
local function gather_sizes(self, given)
  for name in pairs(given) do
    find(name, self.signature.sizes, "size")
  end
  for _, size in ipairs(self.signature.sizes) do
    local range = ranges.of_size(size, ranges.read(given[size.name], "the size " .. size.name, self.kernel))
    self.ranges[size.name] = range
    if not size.is_stride then
      table.insert(self.sizes, size)
      self.reach = math.max(self.reach, range.reach)
    end
  end
end

---Each pair on its own, and all together if no array is named twice.
---@param given? string|table
---@param signature vernier.Signature
---@return table<string, string>[]
local function read_aliases(given, signature)
  local items = type(given) == "string" and stringx.split(given, ",") or {}
  for name, others in tablex.sort(type(given) == "table" and given or {}) do
    for _, other in ipairs(type(others) == "table" and others or { others }) do
      items[#items + 1] = ("%s=%s"):format(name, other)
    end
  end
  local aliases, together, named = {}, {}, {}
  for i, item in ipairs(items) do
    local name, other = item:match "^%s*([%w_]+)%s*=%s*([%w_]+)%s*$"
    if not name or name == other then arguments.raise("value", "alias takes two arrays, as in y=x, not '%s'", item) end
    local first, second = find(name, signature.arrays, "array")[1], find(other, signature.arrays, "array")[1]
    if first.role ~= "input" and second.role ~= "input" then
      arguments.raise("value", "%s and %s are both written, so they cannot share a pointer", name, other)
    end
    if second.role ~= "input" then name, other = other, name end
    aliases[i], together[name], named[name], named[other] = { [name] = other }, other, true, true
  end
  if #items > 1 and tablex.size(named) == 2 * #items then aliases[#aliases + 1] = together end
  return aliases
end

---@param self vernier.Contract
---@param definition vernier.CheckDefinition
local function compile_scripts(self, definition)
  for _, field in ipairs { "reference", "holds", "where", "given" } do
    local text = definition[field]
    if type(text) == "string" then self[field] = script.compile(text, "--" .. field, self.kernel, field ~= "given") end
  end
  self.is_reference_text = type(definition.reference) == "string"
  local policy = definition.policy
  if type(policy) == "string" and policy:find "^%s*{" then
    self.policy = script.compile(policy, "--policy", self.kernel, true) {}
  end
  if self.policy ~= nil and type(self.policy) ~= "function" then
    local _ = tolerance.resolve(self.policy, self.signature.outputs[1].dtype)
  end
end

---@param value any
---@param name string
function Contract.check_kernel(value, name)
  local metatable = getmetatable(value)
  if type(metatable) ~= "table" or metatable.__name ~= "vernier.Kernel" then
    arguments.refuse(value, name, "what vn.kernel returns")
  end
end

---@param given? string|vernier.Kernel
---@param kernel vernier.Kernel
---@return vernier.Kernel?
local function find_other(given, kernel)
  if given == kernel or given == kernel.name then
    arguments.raise("value", "against names %s itself, which would always agree", kernel.name)
  end
  if type(given) ~= "table" then return given and kernel:sibling(given --[[@as string]]) end
  Contract.check_kernel(given, "against")
  local function parameters(each) return (each.signature.text:gsub("[%w_*]+%s*%(", "(", 1):gsub("%s", "")) end
  if parameters(given) ~= parameters(kernel) then arguments.raise("value", "against has another signature") end
  return given
end

---@param definition vernier.CheckDefinition whose fields have their declared types, and which has a seed
---@param kernel vernier.Kernel
---@return vernier.Contract
function Contract.new(definition, kernel)
  check_combination(definition)
  local self = setmetatable(copy(definition, {
    definition = definition, kernel = kernel, signature = kernel.signature, timeout = definition.timeout or TIMEOUT,
    reach = ranges.REACH, sizes = {}, ranges = {}, asked = {}, domains = {}, index_limits = {}, permutes = {},
  }) --[[@as table]], Contract) --[[@as vernier.Contract]]
  for _, field in ipairs { "cases", "seed", "jobs" } do
    self[field] = self[field] and domain.check_integer(self[field], field)
  end
  self.allow, self.within = kinds.read_allowed(definition.allow), within.read(definition.within)
  self.ulps = self.ulps or kernel.facts.ulps
  if self.arithmetic then reference.check_arithmetic(self.arithmetic) end
  if definition.repeatable == false then self.allow.variation = true end
  self.against = find_other(definition.against, kernel)
  self.other_worker = self.against and Worker.new(self.against --[[@as vernier.Kernel]], true)
  self.aliases = read_aliases(definition.alias, self.signature)
  compile_scripts(self, definition)
  gather_sizes(self, definition.sizes or {})
  gather_values(self, definition)
  return self
end

---An index has this dtype in Lua.
---@param input vernier.KernelArgument
---@return vernier.Dtype
function Contract.dtype(input)
  return input.is_index and "int64" or input.dtype
end

---The values that an input may take at these sizes.
---@param input vernier.KernelArgument
---@param sizes vernier.Sizes
---@return vernier.Allowed? allowed nil when there is none
function Contract:domain(input, sizes)
  local name, given = input.name, self.asked[input.name]
  if type(given) == "function" then
    given = given(script.strict(copy(sizes)))
    if type(given) == "table" and #given == 2 and given[1] > given[2] then return nil end
    return ranges.of_values(ranges.read(given, name, self.kernel), Contract.dtype(input))
  elseif input.is_index and given == nil then
    local high = 1 << math.min(62, dtypes.by_name[input.dtype].precision)
    for _, side in ipairs(self.index_limits[name] or {}) do
      high = math.min(high, side.value(sizes) or 0)
    end
    return high >= 1 and { low = 1, high = high } or nil
  end
  self.domains[name] = self.domains[name] or ranges.of_values(given, Contract.dtype(input))
  return self.domains[name]
end

return Contract
