---@meta _
-- The array API's constants and questions about dtypes, and selecting along several axes.

---@class vernier
---@field e number
---@field pi number
---@field inf number
---@field nan number
local vn = {}

---Whether promotion takes `from` to `to`, so that the cast is a safe one.
---```lua
---vn.can_cast("uint8", "int16") --> true
---```
---@param from vernier.Dtype|vernier.Tensor
---@param to vernier.Dtype
---@return boolean
function vn.can_cast(from, to) end

---Whether a dtype is of a kind: "bool", "signed integer", "unsigned integer", "integral", "real floating",
---"complex floating", "numeric", a dtype's name, or any in a list of those.
---```lua
---vn.isdtype("uint8", "integral") --> true
---```
---@param dtype vernier.Dtype|vernier.Tensor
---@param kind string|string[]
---@return boolean
function vn.isdtype(dtype, kind) end

---@alias vernier.Selector integer|integer[]|":"|vernier.Tensor

---@class vernier.Tensor
local Tensor = {}

---Selects along the first axes, with a selector for each: a number, which drops the axis; a range
---`{first, last, step?}`, as in `slice`; ":" for the whole axis; or a tensor of indices or booleans. Without
---tensors the result is a view. Tensors broadcast together and pick a copy, as in NumPy.
---```lua
---vn.tensor{{1, 2, 3}, {4, 5, 6}}:at(2, {2, 3}):totable()[1] --> 5
---```
---@param ... vernier.Selector
---@return vernier.Tensor
function Tensor:at(...) end

---Writes `value`, broadcast and cast, to the elements that `at` would select. Of equal indices the last wins.
---```lua
---vn.zeros{2, 2}:put(7, ":", 1):item(2, 1) --> 7.0
---```
---@param value vernier.TensorLike
---@param ... vernier.Selector
---@return vernier.Tensor self
function Tensor:put(value, ...) end
