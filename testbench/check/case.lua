-- From a record of choices to the calls that it stands for. The record is what shrinks, and what a
-- replay string holds, so its order never changes. Each call has: the sizes, as a shape; a pick for the
-- shifts; for an input array two ends and its data; for a parameter its parts; a pick for one more call.
local contract = require "vernier.check.contract"
local core = require "vernier.core"
local data = require "vernier.cases.data"
local domain = require "vernier.cases.domain"
local draw = require "vernier.cases.draw"
local dtypes = require "vernier.dtypes"
local sides = require "vernier.kernel.sides"
local slots = require "vernier.cases.shrink.slots"
local source = require "vernier.cases.source"

local case = { TURNS = 64 }

local MOST_ELEMENTS = 2 ^ 28

---@class vernier.KernelCase
---@field sizes vernier.Sizes
---@field inputs any[] tensors and parameters
---@field turn integer
---@field elements number in all arrays
---@field largest number in one
---@field choices vernier.Choice[] its own, without the last pick

---An index has this dtype in Lua.
---@param input vernier.KernelArgument
---@return vernier.Dtype
function case.dtype(input)
  return input.is_index and "int64" or input.dtype
end

---@param from vernier.Source
---@param dtype vernier.Dtype
---@param allowed vernier.Domain
---@return number
local function read_number(from, dtype, allowed)
  if not allowed.format then return draw.integer(from, allowed) end
  return draw.float(from, dtypes.by_name[dtype].part, allowed, {})
end

---Bulk data lies between the two ends, if they are in order. Its fill and any listed elements need not.
---@param from vernier.Source
---@param shape integer[]
---@param dtype vernier.Dtype
---@param allowed vernier.Domain
---@return vernier.Tensor
local function read_array(from, shape, dtype, allowed)
  local low, high = read_number(from, dtype, allowed), read_number(from, dtype, allowed)
  local is_narrow = low < high and not (allowed.unsigned and low < 0)
  local narrow = is_narrow and slots.copy(allowed, { low = low, high = high, nan = false }) or allowed
  local old = source.take(from, "data") --[[@as vernier.Data?]]
  local choice = data.adapt(old, shape, dtype, allowed)
  if old and old.pattern and not choice.pattern and is_narrow then
    local fill = choice.fill
    choice = data.adapt(old, shape, dtype, narrow)
    if old.hint == "list" then choice.fill = fill end
  end
  source.keep(from, choice)
  return data.tensor(choice, narrow)
end

---@param from vernier.Source
---@param dtype vernier.Dtype
---@param allowed vernier.Domain
---@return vernier.Scalar
local function read_parameter(from, dtype, allowed)
  local value = read_number(from, dtype, allowed)
  if dtype == "bool" then return value ~= 0 end
  return dtypes.by_name[dtype].kind == "complex" and core.public.complex(value, read_number(from, dtype, allowed))
    or value
end

---@param terms vernier.Contract
---@param list integer[] in the signature's order
---@return vernier.Sizes
function case.name_sizes(terms, list)
  local sizes = {}
  for i, size in ipairs(terms.signature.sizes) do
    sizes[size.name] = list[i]
  end
  return sizes
end

---@param terms vernier.Contract
---@param from vernier.Source
---@return vernier.KernelCase? case nil when the sizes allow no call
local function read_case(terms, from)
  local first, recorded, list = #from.choices + 1, source.take(from, "shape"), {}
  for i, range in ipairs(terms.ranges) do
    list[i] = contract.fit_size(range, recorded and recorded.value[i] or 1)
  end
  source.keep(from, { kind = "shape", value = list })
  local self = { sizes = case.name_sizes(terms, list), inputs = {}, elements = 0, largest = 0 }
  self.turn = draw.pick(from, case.TURNS) - 1
  for _, array in ipairs(terms.signature.arrays) do
    local shape, count = sides.shape(array, self.sizes)
    if not shape or count > MOST_ELEMENTS then return nil end
    self.elements, self.largest = self.elements + count, math.max(self.largest, count)
  end
  for i, input in ipairs(terms.signature.inputs) do
    local shape, count = sides.shape(input, self.sizes)
    local allowed = contract.domain(terms, input, self.sizes)
      or count == 0 and domain.of_dtype(case.dtype(input), { low = 1, high = 1 })
    if not shape or not allowed then return nil end
    if #shape > 0 then
      self.inputs[i] = read_array(from, shape, case.dtype(input), allowed)
    else
      self.inputs[i] = read_parameter(from, case.dtype(input), allowed)
    end
  end
  self.choices = table.move(from.choices, first, #from.choices, 1, {})
  return self
end

---@param terms vernier.Contract
---@param record vernier.Choice[]
---@return vernier.KernelCase[]? cases nil when one of them cannot be
---@return vernier.Choice[] choices those that were really made
function case.read(terms, record)
  local from, cases = source.recorded(record), {}
  repeat
    local next_case = read_case(terms, from)
    if not next_case then return nil, from.choices end
    cases[#cases + 1] = next_case
  until draw.pick(from, 2) == 1
  return cases, from.choices
end

---The record of several calls in a row.
---@param records vernier.Choice[][] each as in a case's `choices`
---@return vernier.Choice[]
function case.join(records)
  local joined = {}
  for i, record in ipairs(records) do
    table.move(record, 1, #record, #joined + 1, joined)
    joined[#joined + 1] = { kind = "pick", value = i < #records and 1 or 0 }
  end
  return joined
end

return case
