-- Running a function of ops on the reference backend.
local arguments = require "vernier.arguments"
local core = require "vernier.core"

local vn = core.public
local reference = {}

---@param f function
---@param ... any
---@return any ...
local function call_wide(f, ...)
  local inputs = table.pack(...)
  for i = 1, inputs.n do
    if vn.is_tensor(inputs[i]) then inputs[i] = core.adapt(inputs[i]) end
  end
  local ok, result, surplus = core.try(f, table.unpack(inputs, 1, inputs.n))
  if not ok then error(result, 0) end
  if surplus ~= nil then arguments.raise("type", "f must return one value; return several as a list") end
  return result
end

---Rounds a tensor, or each in a table of them. Any other value is returned as it is, with no bound.
---@param value any
---@return any expected
---@return any bound
local function round(value)
  if vn.is_tensor(value) then return core.adapt(value), core.bound(value) end
  if type(value) ~= "table" or getmetatable(value) then return value, nil end
  local rounded, bounds = {}, {}
  for key, item in pairs(value) do
    rounded[key] = item
    if vn.is_tensor(item) then rounded[key], bounds[key] = round(item) end
  end
  return rounded, bounds
end

---Runs `f` in wide arithmetic, and rounds its result once. The results are on the CPU.
---@param f function any function of vernier ops; tensors that it captures join in
---@param ... any its arguments
---@return any expected a tensor, or a list of them, as `f` returns
---@return any bound for each element, the error that a sound implementation may have, as float64
function reference.reference(f, ...)
  arguments.check_callable(f, "f")
  local result = core.on_reference(call_wide, f, ...)
  if result == nil then arguments.raise("type", "f returned nothing") end
  return round(result)
end

---The same, with another allowance than 2 ULP for elementary functions.
---@param options {ulps?: number}
---@param f function
---@param ... any
---@return any expected
---@return any bound
function reference.run(options, f, ...)
  local previous = core.allow_ulps(options.ulps or -1)
  local ok, expected, bound = pcall(reference.reference, f, ...)
  core.allow_ulps(previous)
  if not ok then error(expected, 0) end
  return expected, bound
end

return reference
