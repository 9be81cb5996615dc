-- What a signature does not say, learnt by trying the reference on a few small inputs: how far an index
-- may go, and what a case costs. Costs are counted in bytes of temporaries, so that runs repeat.
local case = require "vernier.check.case"
local contract = require "vernier.check.contract"
local core = require "vernier.core"
local domain = require "vernier.cases.domain"
local expect = require "vernier.check.expect"
local sides = require "vernier.kernel.sides"

local vn = core.public
local probe = {}

---@class vernier.Costs
---@field is_squared boolean[] by size: the reference's work grows faster with it than any operand
---@field has_squares boolean
---@field thrift integer for a long reference, only one large case in this many has its full size

---@param terms vernier.Contract
---@param size_of fun(i: integer): integer
---@return vernier.Sizes
local function sizes_near(terms, size_of)
  local list = {}
  for i, range in ipairs(terms.ranges) do
    list[i] = contract.fit_size(range, size_of(i))
  end
  return case.name_sizes(terms, list)
end

---Every element is 1, or as near as the contract allows.
---@param terms vernier.Contract
---@param sizes vernier.Sizes
---@param indices table<string, integer> other values for some of them
---@return any[]? inputs
---@return number elements in all arrays
local function plain_inputs(terms, sizes, indices)
  local inputs, elements = {}, 0
  for _, array in ipairs(terms.signature.arrays) do
    local shape, count = sides.shape(array, sizes)
    if not shape or count > 1 << 20 then return nil, 0 end
    elements = elements + count
  end
  for i, input in ipairs(terms.signature.inputs) do
    local allowed = terms.allowed[input.name] ~= nil and contract.domain(terms, input, sizes)
    local value = indices[input.name] or allowed and domain.fit(allowed, 1) or 1
    local x = vn.full(sides.shape(input, sizes) --[=[@as integer[]]=], value, case.dtype(input))
    if #input.sides > 0 then inputs[i] = x else inputs[i] = x:item() end
  end
  return inputs, elements
end

---@param terms vernier.Contract
---@param sizes vernier.Sizes
---@param name string
---@param index integer
---@return boolean
local function accepts(terms, sizes, name, index)
  local inputs = plain_inputs(terms, sizes, { [name] = index })
  return inputs ~= nil and expect(terms, inputs, sizes) ~= nil
end

---The sides past which the reference refuses an index. If it refuses none, the sides of the other arrays.
---@param terms vernier.Contract
---@param input vernier.KernelArgument
---@return vernier.Side[]
local function find_limits(terms, input)
  local sizes = sizes_near(terms, function(i) return 7 + 3 * (#terms.ranges - i) end)
  local own, limits, others, all = {}, {}, {}, {}
  for _, side in ipairs(input.sides) do
    own[side.text] = true
  end
  for _, array in ipairs(terms.signature.arrays) do
    for _, side in ipairs(array.sides) do
      local length = side.value(sizes) or 0
      local is_limit = length > 0 and accepts(terms, sizes, input.name, length)
        and not accepts(terms, sizes, input.name, length + 1)
      table.insert(is_limit and limits or own[side.text] and all or others, side)
    end
  end
  return limits[1] and limits or others[1] and others or all
end

---@param terms vernier.Contract gains its `index_limits`
function probe.indices(terms)
  for _, input in ipairs(terms.signature.inputs) do
    if input.is_index and terms.allowed[input.name] == nil then
      terms.index_limits[input.name] = find_limits(terms, input)
    end
  end
end

---@param terms vernier.Contract
---@param sizes vernier.Sizes
---@return number bytes that the reference allocates; 0 when it refuses
---@return number elements
local function weigh(terms, sizes)
  local inputs, elements = plain_inputs(terms, sizes, {})
  if not inputs then return 0, 1 end
  local was_running = collectgarbage "isrunning"
  local _ <close> = setmetatable({}, { __close = function() collectgarbage(was_running and "restart" or "stop") end })
  collectgarbage "stop"
  local before = vn.memory().host
  return expect(terms, inputs, sizes) and vn.memory().host - before or 0, math.max(1, elements)
end

local BYTES_OF_A_FEW_OPS = 36

---@param terms vernier.Contract
---@return vernier.Costs
function probe.costs(terms)
  collectgarbage() -- or a collection in the middle would be counted
  local costs = { is_squared = {}, has_squares = false, thrift = 1 }
  for i in ipairs(terms.ranges) do
    local bytes, elements = weigh(terms, sizes_near(terms, function(k) return k == i and 64 or 2 end))
    local more_bytes, more_elements = weigh(terms, sizes_near(terms, function(k) return k == i and 128 or 2 end))
    costs.is_squared[i] = bytes > 0 and more_bytes / bytes > 1.4 * more_elements / elements
      and more_bytes / bytes > 2.5
    costs.has_squares = costs.has_squares or costs.is_squared[i]
  end
  local side = math.floor(4096 ^ (1 / math.max(1, #terms.ranges)) + 0.5)
  local bytes, elements = weigh(terms, sizes_near(terms, function() return costs.has_squares and 8 or side end))
  costs.thrift = math.max(1, math.min(4, math.floor(bytes / elements / BYTES_OF_A_FEW_OPS)))
  return costs
end

return probe
