-- The one generator of cases. It makes each choice in turn, taking it from a plan or from a record, and fits it to the
-- contract. The choices made are what shrinks and what a replay string holds, so their order never changes:
--
--   for each call   the sizes, as a shape; a pick for the alignment variant; with aliases, a pick among them; each
--                   parameter that chooses a side; for an input array two ends and its data, and for a parameter its
--                   parts; a pick for one more call
--   at the end      if any corners are taken out of the inputs, a list of them
local Plan = require "vernier.check.plan"
local copy = require "vernier.cases.copy"
local core = require "vernier.core"
local corners = require "vernier.check.corners"
local data = require "vernier.cases.data"
local domain = require "vernier.cases.domain"
local dtypes = require "vernier.dtypes"
local layout = require "vernier.kernel.layout"
local names = require "vernier.check.names"
local ranges = require "vernier.check.ranges"
local sides = require "vernier.kernel.sides"
local sources = require "vernier.cases.source"
local strides = require "vernier.check.strides"

local keep, take = sources.keep, sources.take
local case = {}

local MOST_ELEMENTS = 2 ^ 28

---@class vernier.KernelCase
---@field sizes vernier.Sizes with the strides, and the parameters that choose sides
---@field inputs any[] tensors and parameters
---@field alignment_variant integer
---@field alias? table<string, string> the arrays that have another's pointer
---@field elements number in all arrays
---@field largest number in one
---@field is_empty boolean some array has a side of 0
---@field choices vernier.Choice[] its own, without the last pick

---@class vernier.CaseGenerator
---@field contract vernier.Contract
---@field source vernier.Source holds the record, if there is one, and gains the choices
---@field plan? vernier.Plan
---@field most_elements? number in an array
---@field removed integer[] the corners to take out

---@param self vernier.CaseGenerator
---@param kind string
---@param planned any what the plan has for this choice
---@return any value nil when the record has run out
local function choose(self, kind, planned)
  if self.plan then return planned end
  local choice = take(self.source, kind)
  return choice and choice.value
end

---@param self vernier.CaseGenerator
---@param count integer
---@param planned? integer
---@return integer index from 0
local function pick(self, count, planned)
  local index = math.max(0, math.min(count - 1, choose(self, "pick", planned) or 0))
  keep(self.source, { kind = "pick", value = index })
  return index
end

---@param self vernier.CaseGenerator
---@param dtype vernier.Dtype
---@param allowed vernier.Allowed
---@param planned? number
---@return number
local function number(self, dtype, allowed, planned)
  local kind = allowed.format and "float" or "integer"
  local value = ranges.fit_value(allowed, choose(self, kind, planned) or 0)
  keep(self.source, { kind = kind, value = value, dtype = allowed.format and dtypes.by_name[dtype].part })
  return value
end

---Bulk data lies between the two ends, if they are in order. Its fill and any listed elements need not.
---@param self vernier.CaseGenerator
---@param input vernier.KernelArgument
---@param allowed vernier.Allowed
---@param shape integer[]
---@return vernier.Tensor
local function array(self, input, allowed, shape)
  local dtype, filling, wanted = self.contract.dtype(input), {}, nil
  if self.plan then
    local seed
    filling, seed = self.plan:filling(input, allowed, shape)
    wanted = {
      kind = "data", dtype = dtype, shape = shape, pattern = filling.pattern, seed = seed, strides = filling.strides,
      live = filling.live, fill = { filling.fill or 0 }, entries = filling.entries,
    }
  end
  local low, high = number(self, dtype, allowed, filling.low), number(self, dtype, allowed, filling.high)
  local is_narrow = low < high and not (allowed.unsigned and low < 0)
  local narrow = is_narrow and copy(allowed, { low = low, high = high, nan = false }) or allowed
  wanted = wanted or take(self.source, "data") --[[@as vernier.Data?]]
  local choice = data.adapt(wanted, shape, dtype, allowed)
  if wanted and wanted.pattern and not choice.pattern and is_narrow then
    local fill = choice.fill
    choice = data.adapt(wanted, shape, dtype, narrow)
    if wanted.hint == "list" then choice.fill = fill end
  end
  keep(self.source, choice)
  return data.tensor(choice, narrow)
end

---@param self vernier.CaseGenerator
---@param input vernier.KernelArgument
---@param sizes vernier.Sizes
---@return any value nil when none is allowed
local function generate_input(self, input, sizes)
  local dtype, shape, count = self.contract.dtype(input), sides.shape(input, sizes)
  local allowed = self.contract:domain(input, sizes) or count == 0 and domain.of_dtype(dtype, { low = 1, high = 1 })
  if not shape or not allowed then return nil end
  ---@cast allowed vernier.Allowed
  if #shape > 0 then return corners.remove(array(self, input, allowed, shape), dtype, allowed, self.removed) end
  local planned = self.plan and self.plan.parameters[input.name] or {}
  local value = number(self, dtype, allowed, planned[1]) ---@type any
  if dtype == "bool" then return value ~= 0 end
  if dtypes.by_name[dtype].kind == "complex" then
    value = core.public.complex(value, number(self, dtype, allowed, planned[2]))
  end
  return corners.remove(value, dtype, allowed, self.removed)
end

---Makes every choice that the shapes depend on.
---@param self vernier.CaseGenerator
---@param made vernier.KernelCase
---@return boolean is_possible
local function generate_scalars(self, made)
  local contract, plan, sizes, list, wanted = self.contract, self.plan, made.sizes, {}, {}
  local signature, recorded = contract.signature, choose(self, "shape") or {}
  for i, size in ipairs(signature.sizes) do
    wanted[size.name] = plan and plan.sizes[size.name] or recorded[i] or 1
    list[i] = ranges.fit_size(contract.ranges[size.name], wanted[size.name])
    if not size.is_stride then sizes[size.name] = list[i] end
  end
  keep(self.source, { kind = "shape", value = list })
  made.alignment_variant = pick(self, Plan.ALIGNMENT_VARIANTS, plan and plan.alignment_variant)
  made.alias = contract.aliases[1] and contract.aliases[pick(self, #contract.aliases + 1, plan and plan.alias)]
  for i, input in ipairs(signature.inputs) do
    if input.is_chooser then
      local value = generate_input(self, input, sizes)
      if value == nil then return false end
      made.inputs[i], sizes[input.name] = value, value == true and 1 or value or 0
    end
  end
  for _, stride in ipairs(signature.strides) do
    sizes[stride.name] = strides.fit(contract, stride.name, sizes, wanted[stride.name])
    if not sizes[stride.name] then return false end
  end
  for i, size in ipairs(signature.sizes) do
    list[i] = sizes[size.name]
  end
  return true
end

---@param self vernier.CaseGenerator
---@return vernier.KernelCase? case nil when the choices allow no call
local function generate_call(self)
  local contract, first = self.contract, #self.source.choices + 1
  local made, parameters = { sizes = {}, inputs = {}, elements = 0, largest = 0, is_empty = false }, {}
  if not generate_scalars(self, made) then return nil end
  for _, each in ipairs(contract.signature.arrays) do
    local shape, count = sides.shape(each, made.sizes)
    if not shape or count > (self.most_elements or MOST_ELEMENTS) then return nil end
    made.elements, made.largest = made.elements + count, math.max(made.largest, count)
    made.is_empty = made.is_empty or count == 0 and each.role ~= "scratch"
  end
  for i, input in ipairs(contract.signature.inputs) do
    if not input.is_chooser then made.inputs[i] = generate_input(self, input, made.sizes) end
    if made.inputs[i] == nil then return nil end
    if #input.sides == 0 then parameters[input.name] = made.inputs[i] end
  end
  made.choices = table.move(self.source.choices, first, #self.source.choices, 1, {})
  if not self.plan and not Plan.is_possible(contract, made.sizes, parameters) then return nil end
  if contract.given and not names.rework(contract, made) then return nil end
  for i, input in ipairs(contract.signature.inputs) do
    if (input.owner or input).strides then made.inputs[i] = layout.as_seen(input, made.inputs[i], made.sizes) end
  end
  return made
end

---@param self vernier.CaseGenerator
---@return vernier.KernelCase[]? cases the calls in order; nil when one of them cannot be made
---@return vernier.Choice[] choices
local function generate(self)
  local cases, choices = {}, self.source.choices
  repeat
    local made = generate_call(self)
    if not made then return nil, choices end
    cases[#cases + 1] = made
  until pick(self, 2, 0) == 0
  if self.removed[1] then keep(self.source, { kind = "list", value = self.removed }) end
  return cases, choices
end

---@param plan vernier.Plan
---@return vernier.KernelCase[]? cases
---@return vernier.Choice[] choices
function case.draw(plan)
  return generate { contract = plan.contract, source = sources.recorded {}, plan = plan, removed = {} }
end

---@param contract vernier.Contract
---@param record vernier.Choice[]
---@param most_elements? number a call with a larger array cannot be made
---@return vernier.KernelCase[]? cases
---@return vernier.Choice[] choices those that were really made
function case.read(contract, record, most_elements)
  local _, removed = case.split(record)
  local source = sources.recorded(record)
  return generate { contract = contract, source = source, removed = removed, most_elements = most_elements }
end

---@param record vernier.Choice[]
---@return vernier.Choice[] calls the record without its list of removed corners
---@return integer[] removed
function case.split(record)
  local last = record[#record]
  if not last or last.kind ~= "list" then return record, {} end
  return table.move(record, 1, #record - 1, 1, {}), last.value
end

---The same calls, with just these corners taken out of their inputs.
---@param record vernier.Choice[]
---@param removed integer[]
---@return vernier.Choice[]
function case.removing(record, removed)
  local calls = copy((case.split(record)))
  calls[#calls + 1] = removed[1] and { kind = "list", value = removed }
  return calls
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
