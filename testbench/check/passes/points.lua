-- Turns the points of an exploration into cases of a contract.
local Plan = require "vernier.check.plan"
local Trial = require "vernier.check.trial"
local copy = require "vernier.cases.copy"
local dtypes = require "vernier.dtypes"
local ranges = require "vernier.check.ranges"
local recipes = require "vernier.check.recipes"
local sizes = require "vernier.check.sizes"
local sources = require "vernier.cases.source"
local tablex = require "pl.tablex"

local points = {}

-- A comparison may ask for more than the contract's reach, up to so many elements in an operand.
local MOST_ELEMENTS = 4100 * 4100
-- A term of a product costs less than an element.
local TERMS_FOR_AN_ELEMENT = 2
local COSTLY, MODERATE = 8, 2.0 ^ 20

---The same contract for another build, whose values nothing judges.
---@param contract vernier.Contract
---@param kernel vernier.Kernel
---@param more? table other fields
---@return vernier.Contract
function points.unjudged(contract, kernel, more)
  local own = copy({ kernel = kernel, reference = false, against = false, holds = false }, more)
  return setmetatable(own, { __index = contract })
end

---As in drawn cases, a real parameter is moderate unless the user says otherwise, and exact in the narrowest dtype of
---the inputs, since the reference takes it as a weak scalar.
---@param contract vernier.Contract
---@param input vernier.KernelArgument
---@param drawn vernier.Sizes
---@return vernier.Allowed?
function points.domain(contract, input, drawn)
  local is_open = #input.sides == 0 and contract.asked[input.name] == nil and not contract.is_of_scalars
  if not (is_open and dtypes.is_floating(input.dtype)) then return contract:domain(input, drawn) end
  local narrowest = dtypes.by_name[input.dtype]
  for _, other in ipairs(contract.signature.inputs) do
    local info = dtypes.by_name[other.dtype]
    if #other.sides > 0 and dtypes.is_floating(other.dtype) and info.precision < narrowest.precision then
      narrowest = info
    end
  end
  local all, most = ranges.of_values(nil, narrowest.part), math.min(MODERATE, narrowest.largest)
  return copy(all, { low = math.max(all.low, -most), high = most, nan = false })
end

---@param contract vernier.Contract
---@param point vernier.Point
---@return vernier.Hints?
local function hints_of(contract, point)
  if point.is_drawn then return nil end
  local source, parameters, drawn = sources.random(~contract.seed, point.number), {}, copy(point.sizes or {})
  for name, size in pairs(drawn) do
    drawn[name] = ranges.fit_size(contract.ranges[name], size)
  end
  for _, input in ipairs(contract.signature.inputs) do
    local parts = #input.sides == 0 and (point.parameters or {})[input.name]
    local is_sized = input.is_index or type(contract.asked[input.name]) == "function"
    -- A range that follows the sizes is known only when they all are.
    local allowed = parts and (not is_sized or not point.is_partial) and points.domain(contract, input, drawn)
    parameters[input.name] = parts and allowed and { ranges.fit_value(allowed, parts[1]), parts[2] } or nil
    if input.is_chooser and allowed then drawn[input.name] = parameters[input.name][1] end
  end
  for _, chooser in ipairs(contract.signature.choosers) do
    drawn[chooser.name] = nil
  end
  return {
    sizes = drawn, parameters = parameters, fillings = point.fillings, values = point.values,
    fill = point.style and function(info, shape) return recipes[point.style](source, info, shape) end,
  }
end

---@param contract vernier.Contract
---@param point vernier.Point
---@return vernier.Trial? trial
---@return vernier.Discard? discard
function points.trial(contract, point)
  return Trial.draw(contract, point.number, hints_of(contract, point))
end

---@param point vernier.Point
---@return table<string, number>
local function first_parts(point)
  return tablex.map(function(parts) return parts[1] end, point.parameters or {})
end

---Whether it is far larger than any drawn case.
---@param contract vernier.Contract
---@param point vernier.Point
---@return boolean
function points.is_costly(contract, point)
  local drawn = point.sizes
  return drawn ~= nil and sizes.measure(contract, copy(drawn, first_parts(point))) > COSTLY * contract.reach
end

---The ways in which the scalars that are not pinned give way, where the contract or the cost forbids a point.
---@type (fun(size: integer, pinned: integer): integer?)[]
local CONCESSIONS = {
  function(size) return size end,
  function(size) return math.min(size, 2) end,
  function() return 1 end,
  function() return nil end,
  function(_, pinned) return pinned end,
}

---@param point vernier.Point
---@param attempt integer
---@return vernier.Point
local function conceding(point, attempt)
  if attempt == 1 then return point end
  local pinned, largest, other = point.pinned or {}, 1, copy(point, { sizes = {}, parameters = {} })
  for name, size in pairs(point.sizes) do
    if pinned[name] then largest = math.max(largest, size) end
  end
  for name, size in pairs(point.sizes) do
    other.sizes[name] = pinned[name] and size or CONCESSIONS[attempt](size, largest)
    other.is_partial = other.is_partial or not other.sizes[name]
  end
  for name, parts in pairs(point.parameters or {}) do
    other.parameters[name] = (pinned[name] or not other.is_partial) and parts or nil
  end
  return other
end

---@param contract vernier.Contract
---@param point vernier.Point
---@param most number
---@param is_firm? boolean no scalar gives way
---@return vernier.Point? settled with all its scalars
---@return number? cost
function points.settle(contract, point, most, is_firm)
  for name, size in pairs(point.sizes or {}) do -- a stride takes no work, but its gaps take memory
    if size > MOST_ELEMENTS and not contract.ranges[name].is_given then return nil end
  end
  for attempt = 1, (point.is_drawn or is_firm) and 1 or #CONCESSIONS do
    local plan = Plan.new(contract, point.number, hints_of(contract, conceding(point, attempt)))
    local elements, product = 0, 0
    if plan then elements, product = sizes.measure(contract, plan.sizes) end
    local cost = math.max(elements, product / TERMS_FOR_AN_ELEMENT)
    if plan and cost <= most and elements <= MOST_ELEMENTS then
      local drawn = {}
      for _, size in ipairs(contract.signature.sizes) do
        drawn[size.name] = plan.sizes[size.name]
      end
      return copy(point, { sizes = drawn, parameters = plan.parameters }), cost
    end
  end
end

return points
