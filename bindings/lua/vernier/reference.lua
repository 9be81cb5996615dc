-- Running a function of ops on the reference backend.
local arguments = require "vernier.arguments"
local core = require "vernier.core"

local vn = core.public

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

---Rounds a tensor, or each in a table of them. Any other value is returned as it is.
---@param value any
---@return any
local function round(value)
  if vn.is_tensor(value) then return core.adapt(value) end
  if type(value) ~= "table" or getmetatable(value) then return value end
  local rounded = {}
  for key, item in pairs(value) do
    rounded[key] = vn.is_tensor(item) and core.adapt(item) or item
  end
  return rounded
end

---Runs `f` in wide arithmetic, and rounds its result once. The result is on the CPU.
---@param f function any function of vernier ops; tensors that it captures join in
---@param ... any its arguments
---@return any expected a tensor, or a list of them, as `f` returns
return function(f, ...)
  arguments.check_callable(f, "f")
  local result = core.on_reference(call_wide, f, ...)
  if result == nil then arguments.raise("type", "f returned nothing") end
  return round(result)
end
