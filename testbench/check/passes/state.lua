-- Calls that differ from the call before them in one size or parameter, or only in their arrays, all in one process.
-- That shows a plan or a table which is kept under too short a key, and the call before is then all that it takes.
local Trial = require "vernier.check.trial"
local copy = require "vernier.cases.copy"
local dtypes = require "vernier.dtypes"
local points = require "vernier.check.passes.points"
local tablex = require "pl.tablex"

-- Even, so that a factor can move from one size to another.
local SMALL_SIZES, LONG_SIZE = { 6, 4, 10, 8, 12 }, 4100
-- A key of 8 or of 16 bits loses these steps.
local BYTE, TWO_BYTES = 1 << 8, 1 << 16
-- In elements: what one call may cost, what it costs at least, and what all may.
local MOST_COST, CALL_COST, MOST_IN_ALL = 2e5, 2e3, 3e6
local FIRST_NUMBER, BLOCK = 1 << 42, 256

---@alias vernier.Change table<string, number> new values of some sizes and parameters

---A key may also be the product or the sum of two sizes.
---@param contract vernier.Contract
---@param sizes vernier.Sizes
---@param steps integer[]
---@param changes vernier.Change[] gains them
local function change_sizes(contract, sizes, steps, changes)
  for _, size in ipairs(contract.signature.sizes) do
    for _, step in ipairs { contract.ranges[size.name].multiple_of, sizes[size.name], table.unpack(steps) } do
      changes[#changes + 1] = { [size.name] = sizes[size.name] + step }
    end
  end
  for i, first in ipairs(contract.sizes) do
    for _, second in ipairs(tablex.sub(contract.sizes, i + 1)) do
      local a, b = sizes[first.name], sizes[second.name]
      changes[#changes + 1] = { [first.name] = b, [second.name] = a }
      changes[#changes + 1] = { [first.name] = 2 * a, [second.name] = math.max(1, b // 2) }
    end
  end
end

---A real key may be rounded, or lose its sign. Each value of a list comes in turn.
---@param contract vernier.Contract
---@param base vernier.Point
---@param steps integer[]
---@param changes vernier.Change[] gains them
local function change_parameters(contract, base, steps, changes)
  for _, input in ipairs(contract.signature.inputs) do
    local allowed = #input.sides == 0 and contract:domain(input, assert(base.sizes))
    if allowed then
      local value = base.parameters[input.name][1]
      local values = allowed.alternatives and tablex.imap(function(one) return one.low end, allowed.alternatives) or {}
      tablex.insertvalues(values, { value + 1, value - 1, -value })
      for _, step in ipairs(dtypes.is_floating(input.dtype) and { value, -value / 2, value / 128 } or steps) do
        values[#values + 1] = value + step
      end
      for _, other in ipairs(values) do
        changes[#changes + 1] = { [input.name] = other }
      end
    end
  end
end

---@param base vernier.Point
---@param change vernier.Change
---@return vernier.Point
local function changed(base, change)
  local point = copy(base, { sizes = copy(base.sizes), parameters = copy(base.parameters) })
  for name, value in pairs(change) do
    if point.sizes[name] then point.sizes[name] = value --[[@as integer]] else point.parameters[name] = { value, 0 } end
  end
  return point
end

---Small sizes come first. Then come the calls that took a path of their own, and each size long on its own.
---@param contract vernier.Contract
---@param exploration? vernier.Exploration
---@return {point: vernier.Point, steps: integer[]}[]
local function list_bases(contract, exploration)
  local steps = { BYTE, table.unpack(exploration and exploration.moduli or {}) }
  local function with_sizes(size_of)
    local sizes = {}
    for i, size in ipairs(contract.sizes) do
      sizes[size.name] = size_of(i)
    end
    return { sizes = sizes }
  end
  local small = with_sizes(function(i) return SMALL_SIZES[(i - 1) % #SMALL_SIZES + 1] end)
  local tiny = with_sizes(function() return 2 end)
  local bases = { { point = small, steps = steps }, { point = tiny, steps = { TWO_BYTES } } }
  for _, point in ipairs(exploration and exploration.special or {}) do
    bases[#bases + 1] = { point = point, steps = {} }
  end
  for long in ipairs(contract.sizes) do
    bases[#bases + 1] = { point = with_sizes(function(i) return i == long and LONG_SIZE or 2 end), steps = {} }
  end
  return bases
end

---@param contract vernier.Contract
---@param exploration? vernier.Exploration
---@return vernier.Point[] calls a base and a change of it in turn
local function list_calls(contract, exploration)
  local calls, left = {}, MOST_IN_ALL / contract.kernel.facts.call_cost
  local function settle(point, is_firm)
    local numbered = { number = FIRST_NUMBER + #calls, sizes = point.sizes, parameters = point.parameters }
    numbered.style = "usual"
    return points.settle(contract, numbered, math.min(MOST_COST, left), is_firm)
  end
  for _, each in ipairs(list_bases(contract, exploration)) do
    local base, base_cost = settle(each.point)
    local changes, seen = { {} }, {}
    if base then
      change_parameters(contract, base, each.steps, changes)
      change_sizes(contract, assert(base.sizes), each.steps, changes)
      for _, change in ipairs(changes) do
        local other, cost = settle(changed(base, change), true)
        local scalars = other and { other.sizes, other.parameters }
        if other and not tablex.find_if(seen, tablex.deepcompare, scalars) then
          seen[#seen + 1], left = scalars, left - base_cost - cost - 2 * CALL_COST
          tablex.insertvalues(calls, { copy(base, { number = other.number + 1 }), other })
        end
      end
    end
  end
  return calls
end

---@param search vernier.CheckSearch
return function(search)
  if search.is_over then return end
  local contract, job = search.contract, search.instrumented.exploration
  local exploration = job and job:result()
  local calls = exploration and exploration.is_stateless and {} or list_calls(contract, exploration)
  if not calls[1] then return end
  search:run {
    last = math.min(#calls, contract.cases or #calls), block = BLOCK, runs = { Trial.FIRST_RUN }, is_uncounted = true,
    trial = function(number) return (points.trial(contract, calls[number])) end,
  }
end
