-- Estimating the error of sound code from sample evaluations. docs/internals/reference.md has the method.
local core = require "vernier.core"
local dtypes = require "vernier.dtypes"

local vn = core.public
local estimate = {}

local SAMPLES = 24
local DEVIATIONS = 6 -- the spread, in root mean squares of the samples' errors

---The bounds that hold estimates.
---@type table<vernier.Tensor, boolean>
local estimates = setmetatable({}, { __mode = "k" })

---@param bound any
---@return boolean
function estimate.is_estimate(bound)
  return estimates[bound] == true
end

---Calls `visit` for each tensor of `expected`, with what stands in its place in `other`.
---@param expected any
---@param other any
---@param visit fun(expected: vernier.Tensor, other: vernier.Tensor)
---@param seen? table<table, boolean>
local function each_pair(expected, other, visit, seen)
  seen = seen or {}
  if vn.is_tensor(expected) then
    if vn.is_tensor(other) and not core.is_placeholder(expected) then visit(expected, other) end
  elseif type(expected) == "table" and not getmetatable(expected) and type(other) == "table" and not seen[expected] then
    seen[expected] = true
    for key, item in pairs(expected) do
      each_pair(item, other[key], visit, seen)
    end
  end
end

---@param x vernier.Tensor
---@return vernier.Tensor
local function size_of(x)
  return x:astype(vn.result_type(x.dtype, "float64")):abs()
end

---Errors are measured in this, so that their squares stay in range whatever the size of the element.
---@param expected vernier.Tensor
---@param bound vernier.Tensor
---@return vernier.Tensor
local function scale_of(expected, bound)
  local size = size_of(expected)
  return vn.where(size:gt(0), size, vn.where(bound:gt(0) & bound:lt(1), bound, 1))
end

---Lowers each derived bound, in place, to the spread of the samples' errors. It stays as it is where that is less,
---and where a value is not finite.
---@param expected any
---@param bounds any
---@param evaluate fun(sample: integer): any
function estimate.narrow(expected, bounds, evaluate)
  if core.is_on_reference() then core.raise("value", "an estimate cannot be made inside a reference") end
  local scales, squares = {}, {}
  each_pair(expected, bounds, function(value, bound)
    scales[value], squares[value] = scale_of(value, bound), vn.zeros(value.shape)
  end)
  for sample = 1, SAMPLES do
    each_pair(expected, evaluate(sample), function(value, got)
      -- A shape that depends on a rounding leaves nothing to measure.
      local is_comparable = table.concat(got.shape, " ") == table.concat(value.shape, " ")
      local gap = is_comparable and (got:astype(vn.result_type(got.dtype, "float64")) - value):abs() or math.huge
      squares[value] = squares[value] + (gap / scales[value]):square()
    end)
  end
  each_pair(expected, bounds, function(value, bound)
    local eps = dtypes.is_floating(value.dtype) and dtypes.finfo(value.dtype).eps or 0
    local spread = DEVIATIONS * (squares[value] / SAMPLES):sqrt() * scales[value] + eps * size_of(value)
    bound:assign(vn.where(spread:lt(bound), vn.where(spread:gt(0), spread, -0.0), bound))
    estimates[bound] = true
  end)
end

return estimate
