---@meta _
-- The definition of vn.estimate, for editors and for help.

---@class vernier
local vn = {}

---`vn.reference` for deep expressions, whose derived bound is too wide to judge by. It measures the error of many sound
---evaluations in the inputs' dtype, so `spread` is an estimate and not a bound.
---```lua
---local x = vn.tensor({0.1, 0.2, 0.3}, "float32")
---local expected, spread = vn.estimate(vn.softmax, x)
---vn.allclose(expected, x:softmax(), {atol = spread}) --> true
---```
---@param f function any function of vernier ops. It is called many times
---@param ... any its arguments
---@return any expected as vn.reference gives it
---@return any spread for each element, an error that sound implementations are very unlikely to exceed
function vn.estimate(f, ...) end
