---@meta _
-- The public functions and types that the C module defines, apart from the ops.
-- The REPL's help reads these comments, and its spec runs the examples.

---bool, int8|16|32|64, uint8|16|32|64, float16, bfloat16, float32, float64, complex64, complex128,
---float8_e4m3fn, float8_e5m2, float8_e4m3fnuz, float8_e5m2fnuz, float8_e8m0fnu or float4_e2m1fn.
---@alias vernier.Dtype string

---A weak complex scalar.
---@class vernier.Complex
---@field re number
---@field im number

---@alias vernier.Scalar number|boolean|vernier.Complex
---@alias vernier.TensorLike vernier.Tensor|vernier.Scalar|table

---@class vernier.Tensor
---@field shape integer[] a new list; nil for a placeholder of unknown rank
---@field ndim integer
---@field size integer
---@field dtype vernier.Dtype
---@field device string
---@field strides integer[] in elements
---@field T vernier.Tensor the transpose of a matrix
---@field mT vernier.Tensor with the last two axes swapped
---@field [integer] any a view of one slice; it can be assigned a tensor, a number or a table
---@operator add(any): vernier.Tensor
---@operator sub(any): vernier.Tensor
---@operator mul(any): vernier.Tensor
---@operator div(any): vernier.Tensor
---@operator idiv(any): vernier.Tensor
---@operator mod(any): vernier.Tensor
---@operator pow(any): vernier.Tensor
---@operator band(any): vernier.Tensor
---@operator bor(any): vernier.Tensor
---@operator bxor(any): vernier.Tensor
---@operator shl(any): vernier.Tensor
---@operator shr(any): vernier.Tensor
---@operator unm: vernier.Tensor
---@operator bnot: vernier.Tensor
---@operator len: integer
local Tensor = {}

---One element. A tensor of one element needs no index.
---```lua
---vn.eye(2):item(2, 2) --> 1.0
---```
---@param ... integer
---@return any
function Tensor:item(...) end

---Nested lists; for rank 0, the element.
---```lua
---vn.arange(3):totable() --> { 0, 1, 2 }
---```
---@return any
function Tensor:totable() end

---The elements as a string, row-major and little-endian.
---```lua
---vn.tensor({72, 105}, "uint8"):tobytes() --> Hi
---```
---@return string
function Tensor:tobytes() end

---Writes `value`, broadcast and cast. It may overlap this tensor.
---```lua
---vn.zeros{2}:assign(7) --> tensor({7.0, 7.0}, "float64")
---```
---@param value vernier.TensorLike
---@return vernier.Tensor self
function Tensor:assign(value) end

---Drops the data now. Later use is a value error.
---```lua
---vn.zeros{1000, 1000}:free()
---```
function Tensor:free() end

---@class vernier
---@field version string
local vn = {}

Tensor.eq = vn.equal
Tensor.ne = vn.not_equal
Tensor.lt = vn.less
Tensor.le = vn.less_equal
Tensor.gt = vn.greater
Tensor.ge = vn.greater_equal

---A tensor from Lua data. All integers give int64; any float, or no element, float64. A tensor is copied.
---```lua
---vn.tensor({1, 2}, "float32") --> tensor({1.0, 2.0}, "float32")
---```
---@param data vernier.TensorLike
---@param dtype? vernier.Dtype
---@param device? string
---@return vernier.Tensor
function vn.tensor(data, dtype, device) end

---A tensor from the bytes of its elements.
---```lua
---vn.frombytes("Hi", "uint8", {2}) --> tensor({ 72, 105}, "uint8")
---```
---@param bytes string row-major and little-endian
---@param dtype vernier.Dtype
---@param shape integer|integer[]
---@param device? string
---@return vernier.Tensor
function vn.frombytes(bytes, dtype, shape, device) end

---A tensor with no data. A side of -1 is unknown, and with no shape so is the rank.
---```lua
---vn.placeholder("float32", {-1, 3}):sum(1).shape --> { 3 }
---```
---@param dtype vernier.Dtype
---@param shape? integer|integer[]
---@return vernier.Tensor
function vn.placeholder(dtype, shape) end

---Whether a value is a tensor, and not just data that could make one.
---```lua
---vn.is_tensor{1, 2} --> false
---```
---@param value any
---@return boolean
function vn.is_tensor(value) end

---The dtype to which these promote.
---```lua
---vn.result_type("int8", "uint8") --> int16
---```
---@param ... vernier.Dtype|vernier.TensorLike
---@return vernier.Dtype
function vn.result_type(...) end

---@class vernier.Random
local Random = {}

---Uniform values, by default from 0 up to 1.
---```lua
---vn.random(7):uniform({2, 3}, {low = -1, high = 1})
---```
---@param shape integer|integer[]
---@param options? {low?: number, high?: number, dtype?: vernier.Dtype, device?: string}
---@return vernier.Tensor
function Random:uniform(shape, options) end

---Normal values, by default with mean 0 and standard deviation 1.
---```lua
---vn.random(7):normal({2, 3}, {dtype = "float32"})
---```
---@param shape integer|integer[]
---@param options? {mean?: number, std?: number, dtype?: vernier.Dtype, device?: string}
---@return vernier.Tensor
function Random:normal(shape, options) end

---Uniform integers. Both ends are included.
---```lua
---vn.random(7):integers({10}, {low = 1, high = 6})
---```
---@param shape integer|integer[]
---@param options? {low?: integer, high?: integer, dtype?: vernier.Dtype, device?: string}
---@return vernier.Tensor
function Random:integers(shape, options) end

---1 to n, shuffled.
---```lua
---vn.random(7):permutation(5)
---```
---@param n integer
---@return vernier.Tensor
function Random:permutation(n) end

---A generator with `uniform`, `normal`, `integers` and `permutation`. One seed gives the same bits everywhere.
---```lua
---local rng = vn.random(7)
---rng:normal{2, 3}
---```
---@param seed integer
---@return vernier.Random
function vn.random(seed) end

---@class vernier.Parameter
---@field name string
---@field type string
---@field optional boolean
---@field named boolean given in the table of options

---@class vernier.Op
---@field name string
---@field family string
---@field summary string
---@field example string a Lua expression
---@field returns_list boolean
---@field spreads_list boolean its list comes as several Lua values
---@field parameters vernier.Parameter[]

---The op table.
---```lua
---vn.ops()[1].name --> add
---```
---@return vernier.Op[]
function vn.ops() end

---The usable devices, "cpu" first.
---```lua
---vn.devices()[1] --> cpu
---```
---@return string[]
function vn.devices() end

---Whether the CUDA backend was built. `vn.devices` says whether a GPU can be used.
---```lua
---vn.is_built_with_cuda()
---```
---@return boolean
function vn.is_built_with_cuda() end

---Waits for the work that is queued on every device.
---```lua
---vn.synchronize()
---```
function vn.synchronize() end

---Sets how many threads the CPU backend uses.
---```lua
---vn.set_threads(1)
---```
---@param count integer
---@return integer previous
function vn.set_threads(count) end

---Bytes held by live tensors and kept for reuse, and the number of live tensors.
---```lua
---vn.memory().host
---```
---@return {host: integer, device: integer, pooled: integer, tensors: integer}
function vn.memory() end

---Monotonic seconds.
---```lua
---local start = vn.clock()
---vn.ones{1000}:sum()
---vn.clock() - start
---```
---@return number
function vn.clock() end

---The range, mean and deviation of the finite elements, and counts of NaN, infinities, zeros and subnormals.
---```lua
---vn.describe{1, 0/0, 3}.mean --> 2.0
---```
---@param x vernier.TensorLike
---@return vernier.Description
---@nodiscard
function vn.describe(x) end

---Sets how tensors print. Options that are left out stay as they are.
---```lua
---local previous = vn.set_printoptions{precision = 3, threshold = 20}
---print(vn.linspace(0, 1, 100))
---vn.set_printoptions(previous)
---```
---@param options? vernier.PrintOptions
---@return vernier.PrintOptions previous
function vn.set_printoptions(options) end
