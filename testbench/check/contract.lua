-- What a kernel is held to: the options of vn.check, checked and completed.
local arguments = require "vernier.arguments"
local domain = require "vernier.cases.domain"
local dtypes = require "vernier.dtypes"
local tolerance = require "vernier.tolerance"
local values = require "vernier.cases.values"

local contract = {}

---@class vernier.CheckDefinition
---@field kernel vernier.Kernel
---@field reference function of the inputs, then a table of the sizes; it returns the outputs
---@field sizes? table<string, integer|table> `{low, high}`, which may add `multiple_of` or `power_of_two`
---@field values? string|table what `g:tensor` takes: for all input arrays, or by name
---@field parameters? table<string, any> a value, `{low, high}`, or a function of the sizes that gives one
---@field ulps? number the allowance of an elementary function; 2 by default
---@field policy? vernier.Policy takes the place of the derived bounds
---@field repeatable? boolean false lets sound results differ from run to run
---@field cases? integer
---@field seed? integer
---@field timeout? number seconds of processor time that one call may take
---@field replay? string

---@class vernier.SizeRange: vernier.Domain
---@field low integer
---@field high integer
---@field multiple_of integer
---@field power_of_two boolean

---@class vernier.Contract: vernier.CheckDefinition
---@field signature vernier.Signature
---@field ranges vernier.SizeRange[] one for each size
---@field allowed table<string, any> by input: what the user asked for
---@field reach integer the most elements of an operand
---@field cases integer
---@field seed integer
---@field timeout number
---@field index_limits table<string, vernier.Side[]> an index is at most the least of these

local OPTIONS = {
  kernel = "any", reference = "any", sizes = "table", values = "any", parameters = "table", ulps = "number",
  policy = "any", repeatable = "boolean", cases = "number", seed = "number", timeout = "number", replay = "string",
}
local CASES, TIMEOUT, REACH, LONGEST_SIDE = 1024, 2, 135000, 1 << 26

---@param given table?
---@param list vernier.KernelArgument[]
---@param what string
local function check_names(given, list, what)
  local known = {}
  for _, argument in ipairs(list) do
    known[argument.name] = true
  end
  for name in pairs(given or {}) do
    if not known[name] then
      arguments.raise("value", "the signature has no %s named %s%s", what, tostring(name),
        next(known) and ": it has " .. arguments.names(known) or "")
    end
  end
end

---The value of a range that is nearest below, or its first.
---@param range vernier.SizeRange
---@param size integer
---@return integer
function contract.fit_size(range, size)
  size = domain.fit(range, size) --[[@as integer]]
  while range.power_of_two and size & size - 1 ~= 0 do
    size = size & size - 1
  end
  return math.max(range.low, size - size % range.multiple_of)
end

---@param size vernier.KernelArgument
---@param given any
---@return vernier.SizeRange
local function size_range(size, given)
  local name, most = "the size " .. size.name, (1 << math.min(62, dtypes.by_name[size.dtype].precision)) - 1
  local range = domain.integers(given or { 0, math.min(most, REACH) }, name) --[[@as vernier.SizeRange]]
  local extras = {}
  for key, value in pairs(type(given) == "table" and given or {}) do
    if type(key) ~= "number" then extras[key] = value end
  end
  arguments.options(extras, { multiple_of = "number", power_of_two = "boolean" })
  range.multiple_of = domain.check_integer(extras.multiple_of or 1, "multiple_of")
  range.power_of_two = extras.power_of_two == true
  most = math.min(most, LONGEST_SIDE)
  if range.low < 0 or range.high > most then arguments.raise("value", "%s must be from 0 to %d", name, most) end
  if range.multiple_of < 1 then arguments.raise("value", "multiple_of must be positive") end
  local first = range.power_of_two and 1 or range.low + -range.low % range.multiple_of
  while first <= range.high and (first < range.low or first % range.multiple_of ~= 0) do
    first = 2 * first
  end
  if first > range.high then arguments.raise("value", "no value of %s fits its range", name) end
  range.low = first
  return range
end

---Tells `{x = ...}` from `{low = 0}`.
---@param given any
---@param arrays vernier.KernelArgument[]
---@return boolean
local function is_by_name(given, arrays)
  if type(given) ~= "table" or given[1] ~= nil then return false end
  local is_range = { low = true, high = true, nan = true, whole = true }
  for _, array in ipairs(arrays) do
    is_range[array.name] = nil
  end
  for key in pairs(given) do
    if not is_range[key] then return true end
  end
  return next(given) == nil
end

---@param self vernier.Contract
local function gather_allowed(self)
  local arrays, parameters = {}, {}
  for _, input in ipairs(self.signature.inputs) do
    table.insert(#input.sides > 0 and arrays or parameters, input)
  end
  local by_name = is_by_name(self.values, arrays) and self.values --[[@as table?]]
  check_names(by_name or nil, arrays, "input array")
  check_names(self.parameters, parameters, "parameter")
  for _, array in ipairs(arrays) do
    if by_name then
      self.allowed[array.name] = by_name[array.name]
    elseif not array.is_index then
      self.allowed[array.name] = self.values
    end
  end
  for name, given in pairs(self.parameters or {}) do
    self.allowed[name] = given
  end
end

---The values that an input may take at these sizes.
---@param self vernier.Contract
---@param input vernier.KernelArgument
---@param sizes vernier.Sizes
---@return vernier.Domain? allowed nil when there is none
---@return integer[]? patterns when the user named a family
function contract.domain(self, input, sizes)
  local given = self.allowed[input.name]
  local is_dependent = type(given) == "function"
  if is_dependent then given = given(setmetatable({}, { __index = sizes })) end
  if input.is_index and given == nil then
    local high = 1 << math.min(62, dtypes.by_name[input.dtype].precision)
    for _, side in ipairs(self.index_limits[input.name]) do
      high = math.min(high, side.value(sizes) or 0)
    end
    return high >= 1 and { low = 1, high = high } or nil
  end
  if type(given) == "boolean" then given = given and 1 or 0 end
  if type(given) == "number" then -- 0.1 stands for the float nearest to it
    local is_floating = dtypes.is_floating(input.dtype)
    given = is_floating and domain.fit(values.resolve("any", input.dtype), given) or given
    given = { given, given }
  end
  if is_dependent and type(given) == "table" and #given == 2 and given[1] > given[2] then return nil end
  local allowed, patterns = values.resolve(given, input.is_index and "int64" or input.dtype)
  return allowed, type(given) == "string" and given ~= "any" and given ~= "finite" and patterns or nil
end

---@param value number?
---@param name string
local function check_positive(value, name)
  if value and not (value > 0 and value < math.huge) then
    arguments.raise("value", "%s must be positive and finite, got %s", name, value)
  end
end

---@param definition vernier.CheckDefinition
---@return vernier.Contract
function contract.new(definition)
  if type(definition) ~= "table" then arguments.refuse(definition, "the definition", "a table") end
  local self = { ranges = {}, allowed = {}, index_limits = {}, reach = REACH }
  for name, value in pairs(arguments.options(definition, OPTIONS)) do
    self[name] = value
  end
  local metatable = getmetatable(self.kernel)
  if type(metatable) ~= "table" or metatable.__name ~= "vernier.Kernel" then
    arguments.refuse(self.kernel, "kernel", "what vn.kernel returns")
  end
  arguments.check_callable(self.reference, "reference")
  check_positive(self.cases, "cases")
  check_positive(self.timeout, "timeout")
  check_positive(self.ulps, "ulps")
  self.signature, self.timeout = self.kernel.signature, self.timeout or TIMEOUT
  self.cases = domain.check_integer(self.cases or CASES, "cases")
  self.seed = domain.check_integer(self.seed or math.random(1, 999999999), "seed")
  if self.policy ~= nil and type(self.policy) ~= "function" then
    local _ = tolerance.resolve(self.policy, self.signature.outputs[1].dtype)
  end
  check_names(self.sizes, self.signature.sizes, "size")
  for i, size in ipairs(self.signature.sizes) do
    self.ranges[i] = size_range(size, self.sizes and self.sizes[size.name])
    self.reach = math.max(self.reach, self.ranges[i].high)
  end
  gather_allowed(self)
  return self
end

return contract
