-- NumPy's constants would be nil here, and nil skips an argument: vn.zeros({2}, vn.float32) would run a test in
-- float64 without a word. So reading one is an error that says what to write.
local arguments = require "vernier.arguments"
local dtypes = require "vernier.dtypes"

local INSTEAD = { pi = "math.pi", e = "math.exp(1)", inf = "math.huge", nan = "0/0", newaxis = "vn.expand_dims" }
for dtype in pairs(dtypes.by_name) do
  INSTEAD[dtype] = ('the string "%s"'):format(dtype)
end

---@param _ vernier
---@param name any
return function(_, name)
  if INSTEAD[name] then arguments.raise("value", "there is no vn.%s; use %s", name, INSTEAD[name]) end
end
