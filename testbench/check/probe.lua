-- What a signature does not say, learnt by trying the reference on a few small inputs: how far an index may go, what a
-- case costs, and whether an output reorders an input. Costs are counted, not timed, so that runs repeat.
local Trial = require "vernier.check.trial"
local arguments = require "vernier.arguments"
local core = require "vernier.core"
local dtypes = require "vernier.dtypes"
local expect = require "vernier.check.expect"
local holds = require "vernier.check.holds"
local ranges = require "vernier.check.ranges"
local sides = require "vernier.kernel.sides"
local sizes_of = require "vernier.check.sizes"
local strides = require "vernier.check.strides"

local vn = core.public

---@class vernier.Costs
---@field is_squared table<string, true> the sizes with which the reference's work grows faster than any operand
---@field full_size_period integer where a case is costly, only one large case in this many has its full size

local MOST_PROBED_ELEMENTS, TYPICAL_ELEMENTS = 1 << 20, 4096
-- Work is squared in a size if doubling that multiplies it by so much, and by so much more than the elements.
local SQUARED_GROWTH, GROWTH_PAST_ELEMENTS, PROBED_LENGTH = 2.5, 1.4, 96
-- In the reference's units of about a nanosecond: what the calls on one element take on the host, and the work on one
-- element that leaves all large cases at their full size.
local CALL_WORK, USUAL_WORK, MOST_PERIOD = 8, 60, 8
local CASES_FOR_HOLDS = 24

---@param contract vernier.Contract
---@param size_of fun(i: integer): integer
---@return vernier.Sizes
local function sizes_near(contract, size_of)
  local sizes = {}
  for i, size in ipairs(contract.sizes) do
    sizes[size.name] = ranges.fit_size(contract.ranges[size.name], size_of(i))
  end
  for _, chooser in ipairs(contract.signature.choosers) do
    local allowed = contract:domain(chooser, sizes)
    sizes[chooser.name] = allowed and ranges.fit_value(allowed, 1) --[[@as integer]] or 1
  end
  for _, stride in ipairs(contract.signature.strides) do
    sizes[stride.name] = strides.fit(contract, stride.name, sizes, 1) or 1
  end
  return sizes
end

---Every element is 1, or as near as the contract allows.
---@param contract vernier.Contract
---@param sizes vernier.Sizes
---@param indices? table<string, integer> other values for some of them
---@return any[]? inputs
local function plain_inputs(contract, sizes, indices)
  local inputs = {}
  for _, array in ipairs(contract.signature.arrays) do
    local shape, count = sides.shape(array, sizes)
    if not shape or count > MOST_PROBED_ELEMENTS then return nil end
  end
  for i, input in ipairs(contract.signature.inputs) do
    local allowed = contract.asked[input.name] ~= nil and contract:domain(input, sizes)
    local value = indices and indices[input.name] or allowed and ranges.fit_value(allowed, 1) or 1
    local x = vn.full(sides.shape(input, sizes) --[=[@as integer[]]=], value, contract.dtype(input))
    if #input.sides > 0 then inputs[i] = x else inputs[i] = x:item() end
  end
  return inputs
end

---These sizes need not go together, so any error only counts as a refusal. A real one comes again in the search.
---@param contract vernier.Contract
---@param inputs? any[]
---@param sizes vernier.Sizes
---@return vernier.Expectation[]?
local function try_reference(contract, inputs, sizes)
  if not (inputs and contract.reference) then return nil end
  local ok, expectations = pcall(expect, contract, inputs, sizes)
  return ok and expectations or nil
end

---@param contract vernier.Contract
---@return vernier.Sizes sizes small, and all different
local function distinct_sizes(contract)
  return sizes_near(contract, function(i) return 7 + 3 * (#contract.sizes - i) end)
end

---The sides past which the reference refuses an index. If it refuses none, the sides of the other arrays.
---@param contract vernier.Contract
---@param input vernier.KernelArgument
---@return vernier.Side[]
local function find_index_limits(contract, input)
  local sizes, is_own, limits, others, own = distinct_sizes(contract), {}, {}, {}, {}
  local function accepts(index)
    return try_reference(contract, plain_inputs(contract, sizes, { [input.name] = index }), sizes) ~= nil
  end
  for _, side in ipairs(input.sides) do
    is_own[side.text] = true
  end
  for _, array in ipairs(contract.signature.arrays) do
    for _, side in ipairs(array.sides) do
      local length = side.value(sizes) or 0
      local is_limit = length > 0 and accepts(length) and not accepts(length + 1)
      table.insert(is_limit and limits or is_own[side.text] and own or others, side)
    end
  end
  return limits[1] and limits or others[1] and others or own
end

---@param contract vernier.Contract
---@param size_of fun(i: integer): integer
---@return number work of the reference; 0 when it refuses
---@return number elements in the largest operand
local function weigh(contract, size_of)
  local sizes = sizes_near(contract, size_of)
  local inputs, before = plain_inputs(contract, sizes), core.reference_work()
  local is_accepted = try_reference(contract, inputs, sizes)
  return is_accepted and core.reference_work() - before or 0, (sizes_of.measure(contract, sizes))
end

---@param contract vernier.Contract gains its `costs`
local function find_costs(contract)
  local is_squared = {}
  contract.costs = { is_squared = {}, full_size_period = 1 }
  for i, size in ipairs(contract.sizes) do
    local work, elements = weigh(contract, function(k) return k == i and PROBED_LENGTH or 2 end)
    local more_work, more_elements = weigh(contract, function(k) return k == i and 2 * PROBED_LENGTH or 2 end)
    local growth = work > 0 and more_work / work or 0
    is_squared[size.name] = growth > math.max(SQUARED_GROWTH, GROWTH_PAST_ELEMENTS * more_elements / elements) or nil
  end
  contract.costs.is_squared = is_squared
  local side = math.floor(TYPICAL_ELEMENTS ^ (1 / math.min(2, math.max(1, #contract.sizes))) + 0.5)
  local work, elements = weigh(contract, function(i) return i <= 2 and side or 2 end)
  local each = work / math.max(1, elements) + CALL_WORK * contract.kernel.facts.call_cost
  contract.costs.full_size_period = math.max(1, math.min(MOST_PERIOD, math.floor(each / USUAL_WORK)))
end

---The outputs that hold the elements of an input in an order that depends on their values, as a sort's does.
---@param contract vernier.Contract gains its `permutes`
local function find_permutations(contract)
  local sizes, random = distinct_sizes(contract), vn.random(1)
  local inputs = plain_inputs(contract, sizes)
  local function is_real(x) return vn.is_tensor(x) and dtypes.by_name[x.dtype].kind == "real" and x.size > 1 end
  for i, x in ipairs(inputs or {}) do
    if is_real(x) then inputs[i] = random:normal(x.shape):astype(x.dtype) end
  end
  for index, expected in ipairs(try_reference(contract, inputs, sizes) or {}) do
    local y = expected.value:reshape { -1 }
    for _, x in ipairs(is_real(y) and inputs or {}) do
      x = is_real(x) and x.dtype == y.dtype and x:reshape { -1 }
      if x and x ~= y and x:sort() == y:sort() then contract.permutes[index] = true end
    end
  end
end

---@param contract vernier.Contract
local function check_holds(contract)
  local tried = 0
  for number = 1, CASES_FOR_HOLDS do
    local trial = Trial.draw(contract, number, {})
    if trial and not trial.case.is_empty then
      if holds.rejects_nonsense(trial) then return end
      tried = tried + 1
    end
  end
  if tried > 0 then arguments.raise("value", "holds is true whatever the kernel writes, so it would judge nothing") end
end

---@param contract vernier.Contract gains what is learnt
return function(contract)
  for _, input in ipairs(contract.signature.inputs) do
    if input.is_index and contract.asked[input.name] == nil then
      contract.index_limits[input.name] = find_index_limits(contract, input)
    end
  end
  find_costs(contract)
  find_permutations(contract)
  if contract.holds then check_holds(contract) end
end
