---@meta _
-- The public functions and types that the C module defines, apart from the ops.

---bool, int8|16|32|64, uint8|16|32|64, float16, bfloat16, float32, float64, complex64 or complex128.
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
---@param ... integer
---@return any
function Tensor:item(...) end

---Nested lists; for rank 0, the element.
---@return any
function Tensor:totable() end

---Row-major and little-endian.
---@return string
function Tensor:tobytes() end

---Writes `value`, broadcast and cast. It may overlap this tensor.
---@param value vernier.TensorLike
---@return vernier.Tensor self
function Tensor:assign(value) end

---Drops the data now. Later use is a value error.
function Tensor:free() end

---@class vernier
---@field version string
local vn = {}

Tensor.eq, Tensor.ne = vn.equal, vn.not_equal
Tensor.lt, Tensor.le, Tensor.gt, Tensor.ge = vn.less, vn.less_equal, vn.greater, vn.greater_equal

---All integers give int64; any float, or no element, float64. A tensor is copied.
---@param data vernier.TensorLike
---@param dtype? vernier.Dtype
---@param device? string
---@return vernier.Tensor
function vn.tensor(data, dtype, device) end

---@param bytes string row-major and little-endian
---@param dtype vernier.Dtype
---@param shape integer|integer[]
---@param device? string
---@return vernier.Tensor
function vn.frombytes(bytes, dtype, shape, device) end

---A tensor with no data. A side of -1 is unknown, and with no shape so is the rank.
---@param dtype vernier.Dtype
---@param shape? integer|integer[]
---@return vernier.Tensor
function vn.placeholder(dtype, shape) end

---@param value any
---@return boolean
function vn.is_tensor(value) end

---@param ... vernier.Dtype|vernier.TensorLike
---@return vernier.Dtype
function vn.result_type(...) end

---@class vernier.Random
local Random = {}

---@param shape integer|integer[]
---@param options? {low?: number, high?: number, dtype?: vernier.Dtype, device?: string}
---@return vernier.Tensor
function Random:uniform(shape, options) end

---@param shape integer|integer[]
---@param options? {mean?: number, std?: number, dtype?: vernier.Dtype, device?: string}
---@return vernier.Tensor
function Random:normal(shape, options) end

---Both ends are included.
---@param shape integer|integer[]
---@param options? {low?: integer, high?: integer, dtype?: vernier.Dtype, device?: string}
---@return vernier.Tensor
function Random:integers(shape, options) end

---1 to n, shuffled.
---@param n integer
---@return vernier.Tensor
function Random:permutation(n) end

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
---@field parameters vernier.Parameter[]

---@return vernier.Op[]
function vn.ops() end

---The usable ones, "cpu" first.
---@return string[]
function vn.devices() end

---@return boolean
function vn.is_built_with_cuda() end

---Waits for the work that is queued on every device.
function vn.synchronize() end

---@param count integer
---@return integer previous
function vn.set_threads(count) end

---Bytes held by live tensors and kept for reuse, and the number of live tensors.
---@return {host: integer, device: integer, pooled: integer, tensors: integer}
function vn.memory() end

---Monotonic seconds.
---@return number
function vn.clock() end
