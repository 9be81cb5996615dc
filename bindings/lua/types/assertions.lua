---@meta _
-- What `require "vernier.busted"` adds to luassert. `vernier test` and the REPL have loaded it.

---@class luassert
local assert = {}

---Fails unless shape, dtype and every value are equal. NaN matches NaN.
---```lua
---assert.all_equal({0, 1, 2}, vn.arange(3))
---```
---@param expected vernier.TensorLike
---@param actual vernier.TensorLike
function assert.all_equal(expected, actual) end

---Fails unless `vn.compare` passes.
---```lua
---assert.all_close({1.0, 1.414}, vn.sqrt{1.0, 2.0}, {atol = 1e-3})
---```
---@param expected vernier.TensorLike
---@param actual vernier.TensorLike
---@param policy? vernier.Policy
function assert.all_close(expected, actual, policy) end

---Fails unless the shapes are equal. A flat list of integers is a shape itself.
---```lua
---assert.shape_equal({2, 2}, vn.eye(2))
---```
---@param expected vernier.TensorLike
---@param actual vernier.TensorLike
function assert.shape_equal(expected, actual) end

---Fails unless `vn.gradcheck` passes.
---```lua
---assert.gradients_close(vn.tanh, {vn.tensor{0.5, -1.0}})
---```
---@param f function
---@param inputs any[]
---@param options? vernier.GradcheckOptions
function assert.gradients_close(f, inputs, options) end

---Fails with the report's text unless it is ok.
---```lua
---assert.passes(vn.compare(1.0, 1.0))
---```
---@param report vernier.Report
function assert.passes(report) end
