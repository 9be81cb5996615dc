-- vn.set_printoptions: how tensors print. Failure messages always give every digit of the element at fault.
local arguments = require "vernier.arguments"
local core = require "vernier.core"

---@class vernier.PrintOptions
---@field precision? integer|false significant digits, from 1 to 17; by default false, the fewest that read back
---@field threshold? number a tensor of more elements shows only its edges; 1000 by default, math.huge for none
---@field edgeitems? integer how many show at each end of an axis; 3 by default
---@field linewidth? integer in characters; 80 by default

local TYPES = { precision = "any", threshold = "number", edgeitems = "number", linewidth = "number" }
local MOST = { precision = 17, threshold = 1 << 31, edgeitems = 1 << 20, linewidth = 1 << 20 }

-- The core's table outlasts busted's reloading of modules.
core.print_options = core.print_options or { precision = false, threshold = 1000, edgeitems = 3, linewidth = 80 }

---@param name string
---@param value any
---@return integer|false
local function checked(name, value)
  if name == "precision" and value == false then return false end
  if type(value) ~= "number" then arguments.refuse(value, name, "an integer or false") end
  local whole = math.tointeger(name == "precision" and value or math.min(value, MOST[name]))
  if not whole or whole < 1 or whole > MOST[name] then
    arguments.raise("value", "%s must be a whole number from 1%s, not %s", name,
      name == "precision" and " to " .. MOST[name] or " up", value)
  end
  return whole --[[@as integer]]
end

---@param given? vernier.PrintOptions
---@return vernier.PrintOptions previous
return function(given)
  local previous, options = core.print_options, {}
  given = arguments.options(given, TYPES)
  for name in pairs(TYPES) do
    options[name] = given[name] == nil and previous[name] or given[name] ~= nil and checked(name, given[name])
  end
  core.set_format(options.precision or 0, options.threshold, options.edgeitems, options.linewidth)
  core.print_options = options
  return previous
end
