---@meta _
-- The public functions that are written in Lua. The REPL's help reads these comments, and its spec runs the examples.

---@class vernier
local vn = {}

---The limits of a floating dtype, or of the parts of a complex one.
---```lua
---vn.finfo("float16").eps --> 0.0009765625
---```
---@param dtype vernier.Dtype|vernier.Tensor
---@return vernier.FloatInfo
function vn.finfo(dtype) end

---The limits of an integer dtype.
---```lua
---vn.iinfo("int8").min --> -128
---```
---@param dtype vernier.Dtype|vernier.Tensor
---@return {min: integer, max: integer, bits: integer}
function vn.iinfo(dtype) end

---What a policy allows for a dtype.
---```lua
---vn.tolerance("pytorch", "float16").rtol --> 0.001
---```
---@param policy vernier.Policy? a preset's name, a tolerance, a table of them by dtype, or a function
---@param dtype vernier.Dtype
---@param context? table what a policy function is told
---@return vernier.Tolerance
function vn.tolerance(policy, dtype, context) end

---Judges every element. Shapes and dtypes must match, and nothing broadcasts. The report's text is the failure
---message, and `vn.show` draws where the mismatches lie.
---```lua
---vn.compare({1.0, 2.0}, {1.0, 2.5}, {atol = 0.1}).mismatches --> 1
---```
---@param expected vernier.TensorLike
---@param actual vernier.TensorLike
---@param policy? vernier.Policy a tolerance such as `{rtol=, atol=, ulps=}`, or a preset such as "exact" or "pytorch"
---@return vernier.Comparison
---@nodiscard
function vn.compare(expected, actual, policy) end

---Each element's verdict, by the rule of `vn.compare`. Shapes or dtypes that differ are an error.
---```lua
---vn.isclose({1.0, 2.0}, {1.0, 2.5}) --> tensor({ true, false}, "bool")
---```
---@param expected vernier.TensorLike
---@param actual vernier.TensorLike
---@param policy? vernier.Policy
---@return vernier.Tensor
---@nodiscard
function vn.isclose(expected, actual, policy) end

---Whether `vn.compare` would pass.
---```lua
---vn.allclose(0.3, 0.1 + 0.2) --> true
---```
---@param expected vernier.TensorLike
---@param actual vernier.TensorLike
---@param policy? vernier.Policy
---@return boolean
---@nodiscard
function vn.allclose(expected, actual, policy) end

---Whether the shapes and all values are equal, whatever the dtypes. NaN equals nothing.
---```lua
---vn.array_equal(vn.arange(2), {0.0, 1.0}) --> true
---```
---@param x vernier.TensorLike
---@param y vernier.TensorLike
---@return boolean
---@nodiscard
function vn.array_equal(x, y) end

---Runs `f` in wide arithmetic, and rounds its result once.
---```lua
---local x = vn.linspace(0, 1, 100, "float32")
---local expected, bound = vn.reference(vn.sum, x)
---vn.allclose(expected, x:sum(), {atol = bound}) --> true
---```
---@param f function any function of vernier's ops; tensors that it captures join in
---@param ... any its arguments
---@return any expected: a tensor, or a list of them, as `f` returns
---@return any bound: for each element, the error that a sound implementation may have
function vn.reference(f, ...) end

---A function that gives the gradient of `f` for each floating argument, and false for the others.
---```lua
---vn.grad(function(x) return (x * x):sum() end){1.0, 2.0} --> tensor({2.0, 4.0}, "float64")
---```
---@param f function it returns a real scalar
---@return fun(...): ...
function vn.grad(f) end

---Calls `f`, and gives its result with a function from an upstream gradient to those of the arguments.
---```lua
---local y, pullback = vn.vjp(vn.square, {1.0, 2.0})
---pullback(vn.ones_like(y)) --> tensor({2.0, 4.0}, "float64")
---```
---@param f function
---@param ... any its arguments
---@return vernier.Tensor output
---@return fun(upstream: vernier.TensorLike): ... pullback
function vn.vjp(f, ...) end

---`f` with a gradient of one's own.
---```lua
---local rounded = vn.custom_vjp(vn.round, function(upstream) return upstream end)
---vn.grad(rounded)(0.3) --> tensor(1.0, "float64")
---```
---@param f function
---@param backward function of the upstream gradient, the output and the inputs; it returns a gradient for each input
---@return function
function vn.custom_vjp(f, backward) end

---Two lists with one real Jacobian for each input. Rows are outputs, and columns inputs.
---```lua
---local theoretical, numerical = vn.compute_gradient(vn.square, {vn.tensor{1.0, 2.0}})
---vn.allclose(theoretical[1], numerical[1]) --> true
---```
---@param f function
---@param inputs any[]
---@param options? {delta?: number, dtype?: vernier.Dtype} the step, and a wider type to take it in
---@return (vernier.Tensor|false)[] from the tape
---@return (vernier.Tensor|false)[] from central differences
function vn.compute_gradient(f, inputs, options) end

---Checks the gradient of `f` against finite differences. A kink, or noise above the signal, is inconclusive.
---```lua
---vn.gradcheck(vn.sin, {vn.tensor{0.5, 2.0}}).verdict --> pass
---```
---@param f function
---@param inputs any[]
---@param options? vernier.GradcheckOptions
---@return vernier.GradientReport
function vn.gradcheck(f, inputs, options) end

---Checks a property on generated cases, and shrinks the first that fails. `g` has the generators, such as `g:tensor`.
---```lua
---vn.sweep{
---  name = "flip undoes flip", cases = 20, seed = 7,
---  generate = function(g) return g:tensor(g:shape{max_size = 100}) end,
---  check = function(x) return vn.compare(x, x:flip():flip(), "exact") end,
---}.ok --> true
---```
---@param definition vernier.Sweep
---@return vernier.SweepReport
function vn.sweep(definition) end

---Makes a C or CUDA function callable on tensors. A `const` array is an input, and any other an output. Sizes are read
---off the inputs.
---```lua
---local twice = vn.kernel{
---  code = "void twice(const double *x, double *y, int n) { while (n--) y[n] = 2 * x[n]; }",
---  signature = "void twice(const double x[n], double y[n], int n)",
---}
---twice(vn.tensor{1.0, 2.0}) --> tensor({2.0, 4.0}, "float64")
---```
---@param definition vernier.KernelDefinition
---@return vernier.Kernel
function vn.kernel(definition) end

---Runs a kernel on generated cases, and holds each output to the bound that the reference derives for it.
---```lua
---local twice = vn.kernel{
---  code = "void twice(const double *x, double *y, int n) { while (n--) y[n] = 2 * x[n]; }",
---  signature = "void twice(const double x[n], double y[n], int n)",
---}
---vn.check{kernel = twice, reference = function(x) return 2 * x end, sizes = {n = {1, 64}}}.verdict --> pass
---```
---@param definition vernier.CheckDefinition
---@return vernier.CheckReport
function vn.check(definition) end

---@class vernier.ShowOptions
---@field svg? string a file to write instead
---@field title? string
---@field width? integer characters, or pixels for SVG
---@field height? integer
---@field color? boolean by default on in a terminal, unless NO_COLOR is set

---Draws a vector as a line, a higher rank as a heat map, and a comparison as a map of its mismatches.
---```lua
---vn.show(vn.linspace(0, 10, 200):sin())
---```
---@param value vernier.TensorLike|vernier.Report
---@param options? vernier.ShowOptions
function vn.show(value, options) end
