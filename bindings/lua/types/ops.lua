---@meta _
-- Generated from the op table by scripts/generate.lua.

---@class vernier
local vn = { fft = {}, linalg = {}, nn = {} }

---@class vernier.Tensor
local Tensor = {}

---`x + y`. Integers wrap; for bool it is `or`.
---```lua
---vn.add({1, 2}, 10) --> tensor({11, 12}, "int64")
---```
---@param x vernier.TensorLike
---@param y vernier.TensorLike
---@return vernier.Tensor
function vn.add(x, y) end
Tensor.add = vn.add

---`x - y`. Integers wrap.
---```lua
---vn.subtract({1, 2}, 10) --> tensor({-9, -8}, "int64")
---```
---@param x vernier.TensorLike
---@param y vernier.TensorLike
---@return vernier.Tensor
function vn.subtract(x, y) end
Tensor.subtract = vn.subtract

---`x * y`. Integers wrap; for bool it is `and`.
---```lua
---vn.multiply({1, 2}, 10) --> tensor({10, 20}, "int64")
---```
---@param x vernier.TensorLike
---@param y vernier.TensorLike
---@return vernier.Tensor
function vn.multiply(x, y) end
Tensor.multiply = vn.multiply

---`x / y`. Integers give float64.
---```lua
---vn.divide({1, 2}, 4) --> tensor({0.25, 0.5}, "float64")
---```
---@param x vernier.TensorLike
---@param y vernier.TensorLike
---@return vernier.Tensor
function vn.divide(x, y) end
Tensor.divide = vn.divide

---`x // y`, the quotient rounded down. An integer over 0 gives 0.
---```lua
---vn.floor_divide({7, -7}, 2) --> tensor({3, -4}, "int64")
---```
---@param x vernier.TensorLike
---@param y vernier.TensorLike
---@return vernier.Tensor
function vn.floor_divide(x, y) end
Tensor.floor_divide = vn.floor_divide

---`x % y`, with the sign of y. An integer modulo 0 gives 0.
---```lua
---vn.remainder({7, -7}, 3) --> tensor({1, 2}, "int64")
---```
---@param x vernier.TensorLike
---@param y vernier.TensorLike
---@return vernier.Tensor
function vn.remainder(x, y) end
Tensor.remainder = vn.remainder

---`x ^ y`. Integers wrap, and an integer to a negative power is an error.
---```lua
---vn.pow({2, 3}, 4) --> tensor({16, 81}, "int64")
---```
---@param x vernier.TensorLike
---@param y vernier.TensorLike
---@return vernier.Tensor
function vn.pow(x, y) end
Tensor.pow = vn.pow

---`-x`. Integers wrap.
---```lua
---vn.negative{1, -2} --> tensor({-1, 2}, "int64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.negative(x) end
Tensor.negative = vn.negative

---The magnitude, real for a complex x. Its gradient at 0 is 0.
---```lua
---vn.abs{1, -2} --> tensor({1, 2}, "int64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.abs(x) end
Tensor.abs = vn.abs

----1, 0 or 1; `x / abs(x)` for a complex x. NaN stays NaN.
---```lua
---vn.sign{-3, 0, 2} --> tensor({-1, 0, 1}, "int64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.sign(x) end
Tensor.sign = vn.sign

---Each element times itself.
---```lua
---vn.square{3, -4} --> tensor({9, 16}, "int64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.square(x) end
Tensor.square = vn.square

---The square root. The complex one is cut along the negative real axis.
---```lua
---vn.sqrt{4, 9} --> tensor({2.0, 3.0}, "float64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.sqrt(x) end
Tensor.sqrt = vn.sqrt

---A copy of x, which is not bool.
---```lua
---vn.positive{1, -2} --> tensor({1, -2}, "int64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.positive(x) end
Tensor.positive = vn.positive

---`1 / x`. Integers give float64.
---```lua
---vn.reciprocal{2, 4} --> tensor({0.5, 0.25}, "float64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.reciprocal(x) end
Tensor.reciprocal = vn.reciprocal

---`1 / sqrt(x)`.
---```lua
---vn.rsqrt{4, 16} --> tensor({0.5, 0.25}, "float64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.rsqrt(x) end
Tensor.rsqrt = vn.rsqrt

---The real cube root.
---```lua
---vn.cbrt{8, -27} --> tensor({2.0, -3.0}, "float64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.cbrt(x) end
Tensor.cbrt = vn.cbrt

---The magnitude of x with the sign of y.
---```lua
---vn.copysign({1, -2}, -0.0) --> tensor({-1.0, -2.0}, "float64")
---```
---@param x vernier.TensorLike
---@param y vernier.TensorLike
---@return vernier.Tensor
function vn.copysign(x, y) end
Tensor.copysign = vn.copysign

---`sqrt(x^2 + y^2)`, without overflow. Its gradient at the origin is 0.
---```lua
---vn.hypot({3, 5}, {4, 12}) --> tensor({5.0, 13.0}, "float64")
---```
---@param x vernier.TensorLike
---@param y vernier.TensorLike
---@return vernier.Tensor
function vn.hypot(x, y) end
Tensor.hypot = vn.hypot

---`log(exp(x) + exp(y))`, without overflow, and accurate where it is near 0.
---```lua
---vn.logaddexp({1000, 0}, -math.huge) --> tensor({1000.0, 0.0}, "float64")
---```
---@param x vernier.TensorLike
---@param y vernier.TensorLike
---@return vernier.Tensor
function vn.logaddexp(x, y) end
Tensor.logaddexp = vn.logaddexp

---The value of the dtype next to x on the way to y, or y if they are equal. Its gradient is that of x.
---```lua
---vn.nextafter({0, 1}, 2) --> tensor({5e-324, 1.0000000000000002}, "float64")
---```
---@param x vernier.TensorLike
---@param y vernier.TensorLike
---@return vernier.Tensor
function vn.nextafter(x, y) end
Tensor.nextafter = vn.nextafter

---The smaller of x and y. NaN propagates, and -0 is below +0.
---```lua
---vn.minimum({1, 5}, 3) --> tensor({1, 3}, "int64")
---```
---@param x vernier.TensorLike
---@param y vernier.TensorLike
---@return vernier.Tensor
function vn.minimum(x, y) end
Tensor.minimum = vn.minimum

---The larger of x and y. NaN propagates, and +0 is above -0.
---```lua
---vn.maximum({1, 5}, 3) --> tensor({3, 5}, "int64")
---```
---@param x vernier.TensorLike
---@param y vernier.TensorLike
---@return vernier.Tensor
function vn.maximum(x, y) end
Tensor.maximum = vn.maximum

---`minimum`, but a NaN gives way to a number.
---```lua
---vn.fmin({1, 0 / 0}, 3) --> tensor({1.0, 3.0}, "float64")
---```
---@param x vernier.TensorLike
---@param y vernier.TensorLike
---@return vernier.Tensor
function vn.fmin(x, y) end
Tensor.fmin = vn.fmin

---`maximum`, but a NaN gives way to a number.
---```lua
---vn.fmax({5, 0 / 0}, 3) --> tensor({5.0, 3.0}, "float64")
---```
---@param x vernier.TensorLike
---@param y vernier.TensorLike
---@return vernier.Tensor
function vn.fmax(x, y) end
Tensor.fmax = vn.fmax

---The remainder with the sign of x, as in C. An integer modulo 0 gives 0.
---```lua
---vn.fmod({7, -7}, 3) --> tensor({1, -1}, "int64")
---```
---@param x vernier.TensorLike
---@param y vernier.TensorLike
---@return vernier.Tensor
function vn.fmod(x, y) end
Tensor.fmod = vn.fmod

---`x * y + z`, rounded once.
---```lua
---vn.fma({1, 2}, 3, 0.5) --> tensor({3.5, 6.5}, "float64")
---```
---@param x vernier.TensorLike
---@param y vernier.TensorLike
---@param z vernier.TensorLike
---@return vernier.Tensor
function vn.fma(x, y, z) end
Tensor.fma = vn.fma

---Rounds down to a whole number.
---```lua
---vn.floor{-1.5, 1.5} --> tensor({-2.0, 1.0}, "float64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.floor(x) end
Tensor.floor = vn.floor

---Rounds up to a whole number.
---```lua
---vn.ceil{-1.5, 1.5} --> tensor({-1.0, 2.0}, "float64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.ceil(x) end
Tensor.ceil = vn.ceil

---Rounds toward zero.
---```lua
---vn.trunc{-1.5, 1.5} --> tensor({-1.0, 1.0}, "float64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.trunc(x) end
Tensor.trunc = vn.trunc

---Rounds to the nearest whole number, ties to even, in the same dtype.
---```lua
---vn.round{0.5, 1.5, 2.5} --> tensor({0.0, 2.0, 2.0}, "float64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.round(x) end
Tensor.round = vn.round

---Rounds to the nearest whole number, ties to even, in a floating dtype.
---```lua
---vn.rint{0.5, 1.5, 2.5} --> tensor({0.0, 2.0, 2.0}, "float64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.rint(x) end
Tensor.rint = vn.rint

---True where no part is infinite or NaN.
---```lua
---vn.isfinite{1, math.huge} --> tensor({true, false}, "bool")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.isfinite(x) end
Tensor.isfinite = vn.isfinite

---True where the sign bit is set, as it is in -0.
---```lua
---vn.signbit{0.0, -0.0} --> tensor({false, true}, "bool")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.signbit(x) end
Tensor.signbit = vn.signbit

---True where a part is infinite.
---```lua
---vn.isinf{1, math.huge} --> tensor({false, true}, "bool")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.isinf(x) end
Tensor.isinf = vn.isinf

---True where a part is NaN.
---```lua
---vn.isnan{1, 0 / 0} --> tensor({false, true}, "bool")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.isnan(x) end
Tensor.isnan = vn.isnan

---`x + yi`. Two Lua numbers give a weak complex scalar with `.re` and `.im`.
---```lua
---vn.complex({1, 2}, 0.5) --> tensor({1.0+0.5i, 2.0+0.5i}, "complex128")
---```
---@param x vernier.TensorLike
---@param y vernier.TensorLike
---@return any
function vn.complex(x, y) end
Tensor.complex = vn.complex

---The real part. A tensor that is not complex is returned itself.
---```lua
---vn.real{vn.complex(1, 2)} --> tensor({1.0}, "float64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.real(x) end
Tensor.real = vn.real

---The imaginary part: zeros for a tensor that is not complex.
---```lua
---vn.imag{vn.complex(1, 2)} --> tensor({2.0}, "float64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.imag(x) end
Tensor.imag = vn.imag

---The complex conjugate. A tensor that is not complex is returned itself.
---```lua
---vn.conj{vn.complex(1, 2)} --> tensor({1.0-2.0i}, "complex128")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.conj(x) end
Tensor.conj = vn.conj

---The argument, from -pi to pi. Its gradient at 0 is 0.
---```lua
---vn.angle{vn.complex(0, 1)} --> tensor({1.5707963267948966}, "float64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.angle(x) end
Tensor.angle = vn.angle

---e to the power x.
---```lua
---vn.exp{0, 1} --> tensor({1.0, 2.7182818284590455}, "float64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.exp(x) end
Tensor.exp = vn.exp

---The natural logarithm. The complex one is cut along the negative real axis.
---```lua
---vn.log{1, 2} --> tensor({0.0, 0.6931471805599453}, "float64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.log(x) end
Tensor.log = vn.log

---2 to the power x.
---```lua
---vn.exp2{0, 3} --> tensor({1.0, 8.0}, "float64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.exp2(x) end
Tensor.exp2 = vn.exp2

---`exp(x) - 1`, accurate near 0.
---```lua
---vn.expm1{0, 1e-20} --> tensor({0.0, 1e-20}, "float64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.expm1(x) end
Tensor.expm1 = vn.expm1

---The logarithm to base 2.
---```lua
---vn.log2{1, 8} --> tensor({0.0, 3.0}, "float64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.log2(x) end
Tensor.log2 = vn.log2

---The logarithm to base 10.
---```lua
---vn.log10{1, 100} --> tensor({0.0, 2.0}, "float64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.log10(x) end
Tensor.log10 = vn.log10

---`log(1 + x)`, accurate near 0. The complex one is cut along the real axis below -1.
---```lua
---vn.log1p{0, 1e-20} --> tensor({0.0, 1e-20}, "float64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.log1p(x) end
Tensor.log1p = vn.log1p

---The sine, of radians.
---```lua
---vn.sin{0} --> tensor({0.0}, "float64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.sin(x) end
Tensor.sin = vn.sin

---The cosine, of radians.
---```lua
---vn.cos{0} --> tensor({1.0}, "float64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.cos(x) end
Tensor.cos = vn.cos

---The tangent, of radians.
---```lua
---vn.tan{0} --> tensor({0.0}, "float64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.tan(x) end
Tensor.tan = vn.tan

---The inverse sine. The complex one is cut along the real axis beyond -1 and 1.
---```lua
---vn.asin{0, 1} --> tensor({0.0, 1.5707963267948966}, "float64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.asin(x) end
Tensor.asin = vn.asin

---The inverse cosine. The complex one is cut along the real axis beyond -1 and 1.
---```lua
---vn.acos{0, 1} --> tensor({1.5707963267948966, 0.0}, "float64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.acos(x) end
Tensor.acos = vn.acos

---The inverse tangent. The complex one is cut along the imaginary axis beyond -i and i.
---```lua
---vn.atan{0, 1} --> tensor({0.0, 0.7853981633974483}, "float64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.atan(x) end
Tensor.atan = vn.atan

---The hyperbolic sine.
---```lua
---vn.sinh{0} --> tensor({0.0}, "float64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.sinh(x) end
Tensor.sinh = vn.sinh

---The hyperbolic cosine.
---```lua
---vn.cosh{0} --> tensor({1.0}, "float64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.cosh(x) end
Tensor.cosh = vn.cosh

---The hyperbolic tangent.
---```lua
---vn.tanh{0, 100} --> tensor({0.0, 1.0}, "float64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.tanh(x) end
Tensor.tanh = vn.tanh

---The inverse hyperbolic sine. The complex one is cut along the imaginary axis beyond -i and i.
---```lua
---vn.asinh{0} --> tensor({0.0}, "float64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.asinh(x) end
Tensor.asinh = vn.asinh

---The inverse hyperbolic cosine. The complex one is cut along the real axis below 1.
---```lua
---vn.acosh{1} --> tensor({0.0}, "float64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.acosh(x) end
Tensor.acosh = vn.acosh

---The inverse hyperbolic tangent. The complex one is cut along the real axis beyond -1 and 1.
---```lua
---vn.atanh{0, 1} --> tensor({0.0, inf}, "float64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.atanh(x) end
Tensor.atanh = vn.atanh

---The error function.
---```lua
---vn.erf{0, 10} --> tensor({0.0, 1.0}, "float64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.erf(x) end
Tensor.erf = vn.erf

---`1 - erf(x)`, accurate for large x.
---```lua
---vn.erfc{0, -10} --> tensor({1.0, 2.0}, "float64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.erfc(x) end
Tensor.erfc = vn.erfc

---The logarithm of the gamma function's magnitude: infinite at 0, -1, -2 and so on.
---```lua
---vn.lgamma{1, 2, 0} --> tensor({0.0, 0.0, inf}, "float64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.lgamma(x) end
Tensor.lgamma = vn.lgamma

---The angle of the point whose ordinate is x and whose abscissa is y.
---```lua
---vn.atan2({0, 1}, -1) --> tensor({3.141592653589793, 2.356194490192345}, "float64")
---```
---@param x vernier.TensorLike
---@param y vernier.TensorLike
---@return vernier.Tensor
function vn.atan2(x, y) end
Tensor.atan2 = vn.atan2

---`1 / (1 + exp(-x))`, without overflow.
---```lua
---vn.sigmoid{0, 100} --> tensor({0.5, 1.0}, "float64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.sigmoid(x) end
Tensor.sigmoid = vn.sigmoid

---True where x equals y. NaN equals nothing. Also `x:eq(y)`.
---```lua
---vn.equal({1, 2, 3}, 2) --> tensor({false, true, false}, "bool")
---```
---@param x vernier.TensorLike
---@param y vernier.TensorLike
---@return vernier.Tensor
function vn.equal(x, y) end
Tensor.equal = vn.equal

---True where x differs from y. NaN differs from everything. Also `x:ne(y)`.
---```lua
---vn.not_equal({1, 2, 3}, 2) --> tensor({true, false, true}, "bool")
---```
---@param x vernier.TensorLike
---@param y vernier.TensorLike
---@return vernier.Tensor
function vn.not_equal(x, y) end
Tensor.not_equal = vn.not_equal

---True where x is below y. Also `x:lt(y)`.
---```lua
---vn.less({1, 2, 3}, 2) --> tensor({true, false, false}, "bool")
---```
---@param x vernier.TensorLike
---@param y vernier.TensorLike
---@return vernier.Tensor
function vn.less(x, y) end
Tensor.less = vn.less

---True where x is at most y. Also `x:le(y)`.
---```lua
---vn.less_equal({1, 2, 3}, 2) --> tensor({true, true, false}, "bool")
---```
---@param x vernier.TensorLike
---@param y vernier.TensorLike
---@return vernier.Tensor
function vn.less_equal(x, y) end
Tensor.less_equal = vn.less_equal

---True where x is above y. Also `x:gt(y)`.
---```lua
---vn.greater({1, 2, 3}, 2) --> tensor({false, false, true}, "bool")
---```
---@param x vernier.TensorLike
---@param y vernier.TensorLike
---@return vernier.Tensor
function vn.greater(x, y) end
Tensor.greater = vn.greater

---True where x is at least y. Also `x:ge(y)`.
---```lua
---vn.greater_equal({1, 2, 3}, 2) --> tensor({false, true, true}, "bool")
---```
---@param x vernier.TensorLike
---@param y vernier.TensorLike
---@return vernier.Tensor
function vn.greater_equal(x, y) end
Tensor.greater_equal = vn.greater_equal

---True where both are nonzero.
---```lua
---vn.logical_and({true, false}, true) --> tensor({true, false}, "bool")
---```
---@param x vernier.TensorLike
---@param y vernier.TensorLike
---@return vernier.Tensor
function vn.logical_and(x, y) end
Tensor.logical_and = vn.logical_and

---True where either is nonzero.
---```lua
---vn.logical_or({true, false}, true) --> tensor({true, true}, "bool")
---```
---@param x vernier.TensorLike
---@param y vernier.TensorLike
---@return vernier.Tensor
function vn.logical_or(x, y) end
Tensor.logical_or = vn.logical_or

---True where exactly one is nonzero.
---```lua
---vn.logical_xor({true, false}, true) --> tensor({false, true}, "bool")
---```
---@param x vernier.TensorLike
---@param y vernier.TensorLike
---@return vernier.Tensor
function vn.logical_xor(x, y) end
Tensor.logical_xor = vn.logical_xor

---True where x is zero.
---```lua
---vn.logical_not{true, false} --> tensor({false, true}, "bool")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.logical_not(x) end
Tensor.logical_not = vn.logical_not

---`x & y`, of integers or bool.
---```lua
---vn.bitwise_and({12, 10}, 6) --> tensor({4, 2}, "int64")
---```
---@param x vernier.TensorLike
---@param y vernier.TensorLike
---@return vernier.Tensor
function vn.bitwise_and(x, y) end
Tensor.bitwise_and = vn.bitwise_and

---`x | y`, of integers or bool.
---```lua
---vn.bitwise_or({12, 10}, 6) --> tensor({14, 14}, "int64")
---```
---@param x vernier.TensorLike
---@param y vernier.TensorLike
---@return vernier.Tensor
function vn.bitwise_or(x, y) end
Tensor.bitwise_or = vn.bitwise_or

---`x ~ y`, of integers or bool.
---```lua
---vn.bitwise_xor({12, 10}, 6) --> tensor({10, 12}, "int64")
---```
---@param x vernier.TensorLike
---@param y vernier.TensorLike
---@return vernier.Tensor
function vn.bitwise_xor(x, y) end
Tensor.bitwise_xor = vn.bitwise_xor

---`~x`, of integers or bool.
---```lua
---vn.bitwise_invert{0, 5} --> tensor({-1, -6}, "int64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.bitwise_invert(x) end
Tensor.bitwise_invert = vn.bitwise_invert

---`x << y`. A negative shift, or one by the width or more, gives 0.
---```lua
---vn.bitwise_left_shift({1, 3}, 4) --> tensor({16, 48}, "int64")
---```
---@param x vernier.TensorLike
---@param y vernier.TensorLike
---@return vernier.Tensor
function vn.bitwise_left_shift(x, y) end
Tensor.bitwise_left_shift = vn.bitwise_left_shift

---`x >> y`, keeping the sign. A negative shift, or one by the width or more, gives 0 or -1.
---```lua
---vn.bitwise_right_shift({16, -16}, 2) --> tensor({4, -4}, "int64")
---```
---@param x vernier.TensorLike
---@param y vernier.TensorLike
---@return vernier.Tensor
function vn.bitwise_right_shift(x, y) end
Tensor.bitwise_right_shift = vn.bitwise_right_shift

---The gamma function: `(x - 1)!` for a whole x, and NaN at -1, -2 and so on.
---```lua
---vn.gamma{1, 5, 0.5} --> tensor({1.0, 24.0, 1.772453850905516}, "float64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.gamma(x) end
Tensor.gamma = vn.gamma

---The derivative of `lgamma`.
---```lua
---vn.digamma{1, 0.5} --> tensor({-0.577215664901533, -1.9635100260214233}, "float64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.digamma(x) end
Tensor.digamma = vn.digamma

---The regularised lower incomplete gamma function of shape x, from 0 to y.
---```lua
---vn.gammainc(1, {0, 1, 50}) --> tensor({0.0, 0.6321205588285577, 1.0}, "float64")
---```
---@param x vernier.TensorLike
---@param y vernier.TensorLike
---@return vernier.Tensor
function vn.gammainc(x, y) end
Tensor.gammainc = vn.gammainc

---`1 - gammainc(x, y)`, accurate for large y.
---```lua
---vn.gammaincc(1, {0, 1, 50}) --> tensor({1.0, 0.36787944117144233, 1.9287498479639185e-22}, "float64")
---```
---@param x vernier.TensorLike
---@param y vernier.TensorLike
---@return vernier.Tensor
function vn.gammaincc(x, y) end
Tensor.gammaincc = vn.gammaincc

---The regularised incomplete beta function of shapes x and y, from 0 to z.
---```lua
---vn.betainc(2, 2, {0, 0.25, 1}) --> tensor({0.0, 0.15624999999999997, 1.0}, "float64")
---```
---@param x vernier.TensorLike
---@param y vernier.TensorLike
---@param z vernier.TensorLike
---@return vernier.Tensor
function vn.betainc(x, y, z) end
Tensor.betainc = vn.betainc

---The inverse of `erf`.
---```lua
---vn.erfinv{0, 0.5, 1} --> tensor({0.0, 0.4769362762044699, inf}, "float64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.erfinv(x) end
Tensor.erfinv = vn.erfinv

---`exp(x^2) * erfc(x)`, without overflow for large x.
---```lua
---vn.erfcx{0, 100} --> tensor({1.0, 0.005641613782989433}, "float64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.erfcx(x) end
Tensor.erfcx = vn.erfcx

---The standard normal distribution function, accurate in the lower tail.
---```lua
---vn.ndtr{0, -10} --> tensor({0.5, 7.619853024160525e-24}, "float64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.ndtr(x) end
Tensor.ndtr = vn.ndtr

---The inverse of `ndtr`.
---```lua
---vn.ndtri{0.5, 0.975} --> tensor({0.0, 1.9599639845400538}, "float64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.ndtri(x) end
Tensor.ndtri = vn.ndtri

---The modified Bessel function of the first kind, of order 0.
---```lua
---vn.i0{0, 1} --> tensor({1.0, 1.2660658777520084}, "float64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.i0(x) end
Tensor.i0 = vn.i0

---`exp(-abs(x)) * i0(x)`, without overflow.
---```lua
---vn.i0e{0, 1000} --> tensor({1.0, 0.012617240455891259}, "float64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.i0e(x) end
Tensor.i0e = vn.i0e

---The modified Bessel function of the first kind, of order 1.
---```lua
---vn.i1{0, 1} --> tensor({0.0, 0.565159103992485}, "float64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.i1(x) end
Tensor.i1 = vn.i1

---`exp(-abs(x)) * i1(x)`, without overflow.
---```lua
---vn.i1e{0, 1000} --> tensor({0.0, 0.01261093025692863}, "float64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.i1e(x) end
Tensor.i1e = vn.i1e

---`x * log(y)`, but 0 where x is 0 and y is not NaN.
---```lua
---vn.xlogy({0, 2}, {0, 1}) --> tensor({0.0, 0.0}, "float64")
---```
---@param x vernier.TensorLike
---@param y vernier.TensorLike
---@return vernier.Tensor
function vn.xlogy(x, y) end
Tensor.xlogy = vn.xlogy

---`x * log1p(y)`, but 0 where x is 0 and y is not NaN.
---```lua
---vn.xlog1py({0, 2}, {-1, 0}) --> tensor({0.0, 0.0}, "float64")
---```
---@param x vernier.TensorLike
---@param y vernier.TensorLike
---@return vernier.Tensor
function vn.xlog1py(x, y) end
Tensor.xlog1py = vn.xlog1py

---All zeros, float64 by default.
---```lua
---vn.zeros({2, 3}, "int8") --> tensor({{0, 0, 0}, {0, 0, 0}}, "int8")
---```
---@param shape integer|integer[]
---@param dtype? vernier.Dtype|{dtype?: vernier.Dtype, device?: string}
---@param device? string|{dtype?: vernier.Dtype, device?: string}
---@return vernier.Tensor
function vn.zeros(shape, dtype, device) end

---All ones, float64 by default.
---```lua
---vn.ones{3} --> tensor({1.0, 1.0, 1.0}, "float64")
---```
---@param shape integer|integer[]
---@param dtype? vernier.Dtype|{dtype?: vernier.Dtype, device?: string}
---@param device? string|{dtype?: vernier.Dtype, device?: string}
---@return vernier.Tensor
function vn.ones(shape, dtype, device) end

---One value everywhere, by default in the dtype that `vn.tensor` gives it.
---```lua
---vn.full({3}, 2.5) --> tensor({2.5, 2.5, 2.5}, "float64")
---```
---@param shape integer|integer[]
---@param value vernier.Scalar
---@param dtype? vernier.Dtype|{dtype?: vernier.Dtype, device?: string}
---@param device? string|{dtype?: vernier.Dtype, device?: string}
---@return vernier.Tensor
function vn.full(shape, value, dtype, device) end

---Zeros with the shape of x, and by default its dtype and device.
---```lua
---vn.zeros_like{1, 2} --> tensor({0, 0}, "int64")
---```
---@param x vernier.TensorLike
---@param dtype? vernier.Dtype|{dtype?: vernier.Dtype, device?: string}
---@param device? string|{dtype?: vernier.Dtype, device?: string}
---@return vernier.Tensor
function vn.zeros_like(x, dtype, device) end
Tensor.zeros_like = vn.zeros_like

---Ones with the shape of x, and by default its dtype and device.
---```lua
---vn.ones_like{1, 2} --> tensor({1, 1}, "int64")
---```
---@param x vernier.TensorLike
---@param dtype? vernier.Dtype|{dtype?: vernier.Dtype, device?: string}
---@param device? string|{dtype?: vernier.Dtype, device?: string}
---@return vernier.Tensor
function vn.ones_like(x, dtype, device) end
Tensor.ones_like = vn.ones_like

---One value with the shape of x, and by default its dtype and device.
---```lua
---vn.full_like({1, 2}, 7) --> tensor({7, 7}, "int64")
---```
---@param x vernier.TensorLike
---@param value vernier.Scalar
---@param dtype? vernier.Dtype|{dtype?: vernier.Dtype, device?: string}
---@param device? string|{dtype?: vernier.Dtype, device?: string}
---@return vernier.Tensor
function vn.full_like(x, value, dtype, device) end
Tensor.full_like = vn.full_like

---An n by m matrix with ones on its diagonal, or on the one `k` places above it; float64 by default.
---```lua
---vn.eye(2) --> tensor({{1.0, 0.0}, {0.0, 1.0}}, "float64")
---```
---@param n integer
---@param m? integer|{m?: integer, dtype?: vernier.Dtype, device?: string, k?: integer}
---@param dtype? vernier.Dtype|{m?: integer, dtype?: vernier.Dtype, device?: string, k?: integer}
---@param device? string|{m?: integer, dtype?: vernier.Dtype, device?: string, k?: integer}
---@param options? {m?: integer, dtype?: vernier.Dtype, device?: string, k?: integer}
---@return vernier.Tensor
function vn.eye(n, m, dtype, device, options) end

---From `start` up to but not including `stop`. With one number, from 0 up to it.
---```lua
---vn.arange(1, 10, 3) --> tensor({1, 4, 7}, "int64")
---```
---@param start vernier.Scalar
---@param stop? vernier.Scalar|{stop?: vernier.Scalar, step?: vernier.Scalar, dtype?: vernier.Dtype, device?: string}
---@param step? vernier.Scalar|{stop?: vernier.Scalar, step?: vernier.Scalar, dtype?: vernier.Dtype, device?: string}
---@param dtype? vernier.Dtype|{stop?: vernier.Scalar, step?: vernier.Scalar, dtype?: vernier.Dtype, device?: string}
---@param device? string|{stop?: vernier.Scalar, step?: vernier.Scalar, dtype?: vernier.Dtype, device?: string}
---@return vernier.Tensor
function vn.arange(start, stop, step, dtype, device) end

---`count` evenly spaced values from `first` to `last`, which `endpoint = false` leaves out. An integer dtype rounds them down.
---```lua
---vn.linspace(0, 1, 5) --> tensor({0.0, 0.25, 0.5, 0.75, 1.0}, "float64")
---```
---@param first vernier.Scalar
---@param last vernier.Scalar
---@param count integer
---@param dtype? vernier.Dtype|{dtype?: vernier.Dtype, device?: string, endpoint?: boolean}
---@param device? string|{dtype?: vernier.Dtype, device?: string, endpoint?: boolean}
---@param options? {dtype?: vernier.Dtype, device?: string, endpoint?: boolean}
---@return vernier.Tensor
function vn.linspace(first, last, count, dtype, device, options) end

---A copy in another dtype, rounded once to nearest even. Float to integer truncates and saturates, and NaN gives 0. Integers wrap. Complex to real keeps the real part. With `saturate`, what is out of range, infinities included, gives the nearest finite value.
---```lua
---vn.astype({1.9, 300}, "int8") --> tensor({1, 127}, "int8")
---```
---@param x vernier.TensorLike
---@param dtype vernier.Dtype
---@param options? {saturate?: boolean}
---@return vernier.Tensor
function vn.astype(x, dtype, options) end
Tensor.astype = vn.astype

---A copy with the same bytes read as another dtype. If the sizes differ, so does the last side. It has no gradient.
---```lua
---vn.bitcast(vn.ones({1}, "float32"), "uint32") --> tensor({1065353216}, "uint32")
---```
---@param x vernier.TensorLike
---@param dtype vernier.Dtype
---@return vernier.Tensor
function vn.bitcast(x, dtype) end
Tensor.bitcast = vn.bitcast

---x itself when it is on that device, else a copy there.
---```lua
---vn.to({1, 2}, "cpu") --> tensor({1, 2}, "int64")
---```
---@param x vernier.TensorLike
---@param device string
---@return vernier.Tensor
function vn.to(x, device) end
Tensor.to = vn.to

---A dense, writable copy.
---```lua
---vn.copy{1, 2} --> tensor({1, 2}, "int64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.copy(x) end
Tensor.copy = vn.copy

---x itself when it is row-major with no gaps, else such a copy.
---```lua
---vn.flip{1, 2}:contiguous() --> tensor({2, 1}, "int64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.contiguous(x) end
Tensor.contiguous = vn.contiguous

---A view of x through which no gradient passes.
---```lua
---vn.stop_gradient{1.5} --> tensor({1.5}, "float64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.stop_gradient(x) end
Tensor.stop_gradient = vn.stop_gradient

---A view whose axis i is axis `perm[i]` of x.
---```lua
---vn.permute_dims({{1, 2, 3}}, {2, 1}) --> tensor({{1}, {2}, {3}}, "int64")
---```
---@param x vernier.TensorLike
---@param perm integer[]|vernier.Tensor
---@return vernier.Tensor
function vn.permute_dims(x, perm) end
Tensor.permute_dims = vn.permute_dims

---A read-only view that repeats x to fill `shape`.
---```lua
---vn.broadcast_to({1, 2}, {2, 2}) --> tensor({{1, 2}, {1, 2}}, "int64")
---```
---@param x vernier.TensorLike
---@param shape integer|integer[]
---@return vernier.Tensor
function vn.broadcast_to(x, shape) end
Tensor.broadcast_to = vn.broadcast_to

---A view without the named axes of side 1, or without all of them.
---```lua
---vn.squeeze{{1, 2}} --> tensor({1, 2}, "int64")
---```
---@param x vernier.TensorLike
---@param axis? integer|integer[]|{axis?: integer|integer[]}
---@return vernier.Tensor
function vn.squeeze(x, axis) end
Tensor.squeeze = vn.squeeze

---A view with a new axis of side 1, which is `axis` of the result.
---```lua
---vn.expand_dims({1, 2}, -1) --> tensor({{1}, {2}}, "int64")
---```
---@param x vernier.TensorLike
---@param axis integer
---@return vernier.Tensor
function vn.expand_dims(x, axis) end
Tensor.expand_dims = vn.expand_dims

---A view that runs backwards along the named axes, or along all.
---```lua
---vn.flip{1, 2, 3} --> tensor({3, 2, 1}, "int64")
---```
---@param x vernier.TensorLike
---@param axis? integer|integer[]|{axis?: integer|integer[]}
---@return vernier.Tensor
function vn.flip(x, axis) end
Tensor.flip = vn.flip

---The same elements in row-major order under another shape, of which one side may be -1. It is a view where the strides allow, and otherwise a read-only copy.
---```lua
---vn.arange(6):reshape{2, -1} --> tensor({{0, 1, 2}, {3, 4, 5}}, "int64")
---```
---@param x vernier.TensorLike
---@param shape integer|integer[]
---@return vernier.Tensor
function vn.reshape(x, shape) end
Tensor.reshape = vn.reshape

---`x[i]`: a view of one slice along the first axis.
---```lua
---vn.index({{1, 2}, {3, 4}}, -1) --> tensor({3, 4}, "int64")
---```
---@param x vernier.TensorLike
---@param i integer
---@return vernier.Tensor
function vn.index(x, i) end
Tensor.index = vn.index

---A view from `first` to `last`, both included, along one axis. A negative end counts from the back, and an end outside the side is brought to it.
---```lua
---vn.arange(6):slice(1, 2, -1, 2) --> tensor({1, 3, 5}, "int64")
---```
---@param x vernier.TensorLike
---@param axis integer
---@param first integer
---@param last integer
---@param step? integer|{step?: integer}
---@return vernier.Tensor
function vn.slice(x, axis, first, last, step) end
Tensor.slice = vn.slice

---A list of views along one axis, the first by default. `parts` is how many equal ones, or a list of their sizes.
---```lua
---vn.split({1, 2, 3, 4}, {1, 3})[2] --> tensor({2, 3, 4}, "int64")
---```
---@param x vernier.TensorLike
---@param parts integer|integer[]
---@param axis? integer|{axis?: integer}
---@return vernier.Tensor[]
function vn.split(x, parts, axis) end
Tensor.split = vn.split

---x where the condition is nonzero and y elsewhere. All three broadcast.
---```lua
---vn.where({true, false}, {1, 2}, 0) --> tensor({1, 0}, "int64")
---```
---@param condition vernier.TensorLike
---@param x vernier.TensorLike
---@param y vernier.TensorLike
---@return vernier.Tensor
function vn.where(condition, x, y) end
Tensor.where = vn.where

---A strict `where`. x and y have one shape. The bool condition is a scalar, has that shape, or is a vector that picks whole slices along the first axis.
---```lua
---vn.select({true, false}, {{1, 2}, {3, 4}}, {{5, 6}, {7, 8}}) --> tensor({{1, 2}, {7, 8}}, "int64")
---```
---@param condition vernier.TensorLike
---@param x vernier.TensorLike
---@param y vernier.TensorLike
---@return vernier.Tensor
function vn.select(condition, x, y) end
Tensor.select = vn.select

---`minimum(maximum(x, low), high)`. Either end may be left out.
---```lua
---vn.clip({1, 5, 9}, 2, 6) --> tensor({2, 5, 6}, "int64")
---```
---@param x vernier.TensorLike
---@param low? vernier.TensorLike|{low?: vernier.TensorLike, high?: vernier.TensorLike}
---@param high? vernier.TensorLike|{low?: vernier.TensorLike, high?: vernier.TensorLike}
---@return vernier.Tensor
function vn.clip(x, low, high) end
Tensor.clip = vn.clip

---A new dense tensor whose axis i is axis `perm[i]` of x. By default the axes reverse.
---```lua
---vn.transpose{{1, 2, 3}, {4, 5, 6}} --> tensor({{1, 4}, {2, 5}, {3, 6}}, "int64")
---```
---@param x vernier.TensorLike
---@param perm? integer[]|vernier.Tensor|{perm?: integer[]|vernier.Tensor, conjugate?: boolean}
---@param options? {perm?: integer[]|vernier.Tensor, conjugate?: boolean}
---@return vernier.Tensor
function vn.transpose(x, perm, options) end
Tensor.transpose = vn.transpose

---Moves elements along axes, wrapping around. Shifts of a repeated axis add up. With no axis the elements roll in row-major order.
---```lua
---vn.roll({1, 2, 3, 4}, 1) --> tensor({4, 1, 2, 3}, "int64")
---```
---@param x vernier.TensorLike
---@param shift integer|integer[]
---@param axis? integer|integer[]|{axis?: integer|integer[]}
---@return vernier.Tensor
function vn.roll(x, shift, axis) end
Tensor.roll = vn.roll

---x repeated `reps[i]` times along axis i. The shorter of the shape and `reps` gains ones in front.
---```lua
---vn.tile({1, 2}, {2, 2}) --> tensor({{1, 2, 1, 2}, {1, 2, 1, 2}}, "int64")
---```
---@param x vernier.TensorLike
---@param reps integer|integer[]
---@return vernier.Tensor
function vn.tile(x, reps) end
Tensor.tile = vn.tile

---Each matrix with zeros above diagonal `k`: 0, the default, is the main one, and 1 the one above it. A vector stands for every row of a square matrix.
---```lua
---vn.tril{{1, 2}, {3, 4}} --> tensor({{1, 0}, {3, 4}}, "int64")
---```
---@param x vernier.TensorLike
---@param k? integer|{k?: integer}
---@return vernier.Tensor
function vn.tril(x, k) end
Tensor.tril = vn.tril

---Each matrix with zeros below diagonal `k`, which counts as in `tril`.
---```lua
---vn.triu({{1, 2}, {3, 4}}, 1) --> tensor({{0, 2}, {0, 0}}, "int64")
---```
---@param x vernier.TensorLike
---@param k? integer|{k?: integer}
---@return vernier.Tensor
function vn.triu(x, k) end
Tensor.triu = vn.triu

---The tensors end to end along an axis, the first by default.
---```lua
---vn.concat{{1, 2}, {3}} --> tensor({1, 2, 3}, "int64")
---```
---@param list vernier.TensorLike[]|vernier.Tensor
---@param axis? integer|{axis?: integer}
---@return vernier.Tensor
function vn.concat(list, axis) end

---Tensors of one shape side by side along a new axis, the first by default.
---```lua
---vn.stack({{1, 2}, {3, 4}}, 2) --> tensor({{1, 3}, {2, 4}}, "int64")
---```
---@param list vernier.TensorLike[]|vernier.Tensor
---@param axis? integer|{axis?: integer}
---@return vernier.Tensor
function vn.stack(list, axis) end

---The slices at `indices` along an axis, whose place their shape takes. With no axis they count through x in row-major order. A negative index counts from the back.
---```lua
---vn.take({10, 20, 30}, {3, 1, -1}) --> tensor({30, 10, 30}, "int64")
---```
---@param x vernier.TensorLike
---@param indices vernier.TensorLike
---@param axis? integer|{axis?: integer}
---@return vernier.Tensor
function vn.take(x, indices, axis) end
Tensor.take = vn.take

---From each line along an axis, the last by default, the elements at that line's own indices. The other axes broadcast.
---```lua
---vn.take_along_axis({{10, 20}, {30, 40}}, {{2}, {1}}) --> tensor({{20}, {30}}, "int64")
---```
---@param x vernier.TensorLike
---@param indices vernier.TensorLike
---@param axis? integer|{axis?: integer}
---@return vernier.Tensor
function vn.take_along_axis(x, indices, axis) end
Tensor.take_along_axis = vn.take_along_axis

---The sum over the named axes, or over all, after a cast to `dtype` if one is given. Otherwise integers give int64 or uint64. Floats are added pairwise in double precision and rounded once.
---```lua
---vn.sum({{1, 2}, {3, 4}}, 2) --> tensor({3, 7}, "int64")
---```
---@param x vernier.TensorLike
---@param axis? integer|integer[]|{axis?: integer|integer[], keepdims?: boolean, dtype?: vernier.Dtype}
---@param options? {axis?: integer|integer[], keepdims?: boolean, dtype?: vernier.Dtype}
---@return vernier.Tensor
function vn.sum(x, axis, options) end
Tensor.sum = vn.sum

---The mean over the named axes, or over all. Integers give float64, and no element NaN.
---```lua
---vn.mean({{1, 2}, {3, 4}}, 1) --> tensor({2.0, 3.0}, "float64")
---```
---@param x vernier.TensorLike
---@param axis? integer|integer[]|{axis?: integer|integer[], keepdims?: boolean}
---@param options? {axis?: integer|integer[], keepdims?: boolean}
---@return vernier.Tensor
function vn.mean(x, axis, options) end
Tensor.mean = vn.mean

---The smallest element along the named axes, or of all. NaN propagates.
---```lua
---vn.min{3, 1, 2} --> tensor(1, "int64")
---```
---@param x vernier.TensorLike
---@param axis? integer|integer[]|{axis?: integer|integer[], keepdims?: boolean}
---@param options? {axis?: integer|integer[], keepdims?: boolean}
---@return vernier.Tensor
function vn.min(x, axis, options) end
Tensor.min = vn.min

---The largest element along the named axes, or of all. NaN propagates.
---```lua
---vn.max{3, 1, 2} --> tensor(3, "int64")
---```
---@param x vernier.TensorLike
---@param axis? integer|integer[]|{axis?: integer|integer[], keepdims?: boolean}
---@param options? {axis?: integer|integer[], keepdims?: boolean}
---@return vernier.Tensor
function vn.max(x, axis, options) end
Tensor.max = vn.max

---Whether every element is nonzero. With no argument but x it gives a Lua boolean.
---```lua
---vn.all({{1, 0}, {1, 1}}, 2) --> tensor({false, true}, "bool")
---```
---@param x vernier.TensorLike
---@param axis? integer|integer[]|{axis?: integer|integer[], keepdims?: boolean}
---@param options? {axis?: integer|integer[], keepdims?: boolean}
---@return any
function vn.all(x, axis, options) end
Tensor.all = vn.all

---Whether some element is nonzero. With no argument but x it gives a Lua boolean.
---```lua
---vn.any({{1, 0}, {0, 0}}, 2) --> tensor({true, false}, "bool")
---```
---@param x vernier.TensorLike
---@param axis? integer|integer[]|{axis?: integer|integer[], keepdims?: boolean}
---@param options? {axis?: integer|integer[], keepdims?: boolean}
---@return any
function vn.any(x, axis, options) end
Tensor.any = vn.any

---The running sum along an axis, which a vector need not name. Each element is as accurate as a `sum`. `include_initial` puts a 0 first.
---```lua
---vn.cumulative_sum{1, 2, 3} --> tensor({1, 3, 6}, "int64")
---```
---@param x vernier.TensorLike
---@param axis? integer|{axis?: integer, include_initial?: boolean, dtype?: vernier.Dtype}
---@param options? {axis?: integer, include_initial?: boolean, dtype?: vernier.Dtype}
---@return vernier.Tensor
function vn.cumulative_sum(x, axis, options) end
Tensor.cumulative_sum = vn.cumulative_sum

---The running product along an axis, which a vector need not name. Each element is as accurate as a `prod`. `include_initial` puts a 1 first.
---```lua
---vn.cumulative_prod{1, 2, 3, 4} --> tensor({1, 2, 6, 24}, "int64")
---```
---@param x vernier.TensorLike
---@param axis? integer|{axis?: integer, include_initial?: boolean, dtype?: vernier.Dtype}
---@param options? {axis?: integer, include_initial?: boolean, dtype?: vernier.Dtype}
---@return vernier.Tensor
function vn.cumulative_prod(x, axis, options) end
Tensor.cumulative_prod = vn.cumulative_prod

---The product over the named axes, or over all. Integers give int64 or uint64. Floats are multiplied in double precision, and no step before the result overflows or underflows.
---```lua
---vn.prod({{1, 2}, {3, 4}}, 2) --> tensor({2, 12}, "int64")
---```
---@param x vernier.TensorLike
---@param axis? integer|integer[]|{axis?: integer|integer[], keepdims?: boolean, dtype?: vernier.Dtype}
---@param options? {axis?: integer|integer[], keepdims?: boolean, dtype?: vernier.Dtype}
---@return vernier.Tensor
function vn.prod(x, axis, options) end
Tensor.prod = vn.prod

---Each line along an axis, the last by default, in order. NaN goes last, also when descending. -0 and +0 are equal, and keep their order: it is stable whatever `stable` says.
---```lua
---vn.sort({3, 1, 2}, {descending = true}) --> tensor({3, 2, 1}, "int64")
---```
---@param x vernier.TensorLike
---@param axis? integer|{axis?: integer, descending?: boolean, stable?: boolean}
---@param options? {axis?: integer, descending?: boolean, stable?: boolean}
---@return vernier.Tensor
function vn.sort(x, axis, options) end
Tensor.sort = vn.sort

---The indices at which `take_along_axis` gives `sort`. Equal elements keep their order, also when descending.
---```lua
---vn.argsort{30, 10, 30, 20} --> tensor({2, 4, 1, 3}, "int64")
---```
---@param x vernier.TensorLike
---@param axis? integer|{axis?: integer, descending?: boolean, stable?: boolean}
---@param options? {axis?: integer, descending?: boolean, stable?: boolean}
---@return vernier.Tensor
function vn.argsort(x, axis, options) end
Tensor.argsort = vn.argsort

---The variance: the sum of squared distances from the mean, over the count less `correction`.
---```lua
---vn.var({1, 2, 3}, {correction = 1}) --> tensor(1.0, "float64")
---```
---@param x vernier.TensorLike
---@param axis? integer|integer[]|{axis?: integer|integer[], keepdims?: boolean, correction?: vernier.Scalar}
---@param options? {axis?: integer|integer[], keepdims?: boolean, correction?: vernier.Scalar}
---@return vernier.Tensor
function vn.var(x, axis, options) end
Tensor.var = vn.var

---The square root of `var`.
---```lua
---vn.std{1, 5} --> tensor(2.0, "float64")
---```
---@param x vernier.TensorLike
---@param axis? integer|integer[]|{axis?: integer|integer[], keepdims?: boolean, correction?: vernier.Scalar}
---@param options? {axis?: integer|integer[], keepdims?: boolean, correction?: vernier.Scalar}
---@return vernier.Tensor
function vn.std(x, axis, options) end
Tensor.std = vn.std

---The first index of the smallest element, or of a NaN. With no axis it counts in row-major order.
---```lua
---vn.argmin{3, 1, 1} --> tensor(2, "int64")
---```
---@param x vernier.TensorLike
---@param axis? integer|{axis?: integer, keepdims?: boolean}
---@param options? {axis?: integer, keepdims?: boolean}
---@return vernier.Tensor
function vn.argmin(x, axis, options) end
Tensor.argmin = vn.argmin

---The first index of the largest element, or of a NaN. With no axis it counts in row-major order.
---```lua
---vn.argmax{1, 3, 3} --> tensor(2, "int64")
---```
---@param x vernier.TensorLike
---@param axis? integer|{axis?: integer, keepdims?: boolean}
---@param options? {axis?: integer, keepdims?: boolean}
---@return vernier.Tensor
function vn.argmax(x, axis, options) end
Tensor.argmax = vn.argmax

---`log(sum(exp(x)))`, without overflow.
---```lua
---vn.logsumexp{1000, -math.huge} --> tensor(1000.0, "float64")
---```
---@param x vernier.TensorLike
---@param axis? integer|integer[]|{axis?: integer|integer[], keepdims?: boolean}
---@param options? {axis?: integer|integer[], keepdims?: boolean}
---@return vernier.Tensor
function vn.logsumexp(x, axis, options) end
Tensor.logsumexp = vn.logsumexp

---`exp(x) / sum(exp(x))` along an axis, the last by default, without overflow. -inf masks an entry.
---```lua
---vn.softmax{1000, 1000, -math.huge} --> tensor({0.5, 0.5, 0.0}, "float64")
---```
---@param x vernier.TensorLike
---@param axis? integer|{axis?: integer}
---@return vernier.Tensor
function vn.softmax(x, axis) end
Tensor.softmax = vn.softmax

---The logarithm of `softmax`, without underflow.
---```lua
---vn.log_softmax{0, -1000} --> tensor({0.0, -1000.0}, "float64")
---```
---@param x vernier.TensorLike
---@param axis? integer|{axis?: integer}
---@return vernier.Tensor
function vn.log_softmax(x, axis) end
Tensor.log_softmax = vn.log_softmax

---The sum of `(q + k)^-x` over k = 0, 1, 2 and so on, for x > 1. Without q it is Riemann's function, for any x.
---```lua
---vn.zeta{2, -1} --> tensor({1.6449340668482264, -0.08333333333333334}, "float64")
---```
---@param x vernier.TensorLike
---@param q? vernier.TensorLike|{q?: vernier.TensorLike}
---@return vernier.Tensor
function vn.zeta(x, q) end
Tensor.zeta = vn.zeta

---`x * 2^exponent` for an integer exponent, rounded once.
---```lua
---vn.ldexp(1.5, {1, -1}) --> tensor({3.0, 0.75}, "float64")
---```
---@param x vernier.TensorLike
---@param exponent vernier.TensorLike
---@return vernier.Tensor
function vn.ldexp(x, exponent) end
Tensor.ldexp = vn.ldexp

---A fraction, of magnitude from 0.5 up to 1, and the int32 exponent with which `ldexp` gives x. Zeros, infinities and NaN give themselves and 0.
---```lua
---vn.frexp{8, -0.75} --> tensor({0.5, -0.75}, "float64"), tensor({4, 0}, "int32")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor ...
function vn.frexp(x) end
Tensor.frexp = vn.frexp

---The sum of tensors of one shape and dtype, added pairwise. The options state what those must be.
---```lua
---vn.accumulate_n{{1, 2}, {10, 20}, {100, 200}} --> tensor({111, 222}, "int64")
---```
---@param list vernier.TensorLike[]|vernier.Tensor
---@param options? {shape?: integer[], dtype?: vernier.Dtype}
---@return vernier.Tensor
function vn.accumulate_n(list, options) end

---A polynomial at x by Horner's rule, highest power first. Coefficients broadcast with x, and none gives zeros.
---```lua
---vn.polyval({1, 0, -1}, {2, 3}) --> tensor({3, 8}, "int64")
---```
---@param coefficients vernier.TensorLike[]|vernier.Tensor
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.polyval(coefficients, x) end

---The matrix product over the last two axes; the others broadcast. A vector is a row on the left and a column on the right. Half types accumulate in float32.
---```lua
---vn.matmul({{1, 2}, {3, 4}}, {1, 10}) --> tensor({21, 43}, "int64")
---```
---@param a vernier.TensorLike
---@param b vernier.TensorLike
---@return vernier.Tensor
function vn.matmul(a, b) end
Tensor.matmul = vn.matmul

---The sum of `conj(a) * b` along one axis of each, the last by default. The others broadcast.
---```lua
---vn.vecdot({1, 2, 3}, {4, 5, 6}) --> tensor(32, "int64")
---```
---@param a vernier.TensorLike
---@param b vernier.TensorLike
---@param axis? integer|{axis?: integer}
---@return vernier.Tensor
function vn.vecdot(a, b, axis) end
Tensor.vecdot = vn.vecdot

---The x with `a:matmul(x) == b`, by elimination with partial pivoting. b is a vector, or matrices whose leading axes broadcast with a's. A matrix that is singular to working precision is an error.
---```lua
---vn.linalg.solve({{2, 0}, {1, 4}}, {2, 9}) --> tensor({1.0, 2.0}, "float64")
---```
---@param a vernier.TensorLike
---@param b vernier.TensorLike
---@return vernier.Tensor
function vn.linalg.solve(a, b) end
Tensor.solve = vn.linalg.solve

---`solve` for the `upper` or the lower triangle of a. With `unitriangular` its diagonal counts as ones, and with `left = false` the system is `x:matmul(a) == b`.
---```lua
---vn.linalg.solve_triangular({{2, 7}, {1, 4}}, {2, 9}, {upper = false}) --> tensor({1.0, 2.0}, "float64")
---```
---@param a vernier.TensorLike
---@param b vernier.TensorLike
---@param options? {upper?: boolean, left?: boolean, unitriangular?: boolean}
---@return vernier.Tensor
function vn.linalg.solve_triangular(a, b, options) end
Tensor.solve_triangular = vn.linalg.solve_triangular

---The inverse of each matrix. One that is singular to working precision is an error.
---```lua
---vn.linalg.inv{{2, 0}, {0, 4}} --> tensor({{0.5, 0.0}, {0.0, 0.25}}, "float64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.linalg.inv(x) end
Tensor.inv = vn.linalg.inv

---The determinant of each matrix. No step before the result overflows or underflows in the product of the pivots.
---```lua
---vn.linalg.det{{2, 1}, {4, 4}} --> tensor(4.0, "float64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.linalg.det(x) end
Tensor.det = vn.linalg.det

---The `sign` of the determinant, and the logarithm of its magnitude: 0 and -inf for a determinant of 0.
---```lua
---vn.linalg.slogdet{{0, 1}, {1, 0}} --> tensor(-1.0, "float64"), tensor(0.0, "float64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor ...
function vn.linalg.slogdet(x) end
Tensor.slogdet = vn.linalg.slogdet

---The lower triangular L whose product with its conjugate transpose is x, or with `upper` that transpose. It reads only that triangle of x. A matrix that is not positive definite is an error.
---```lua
---vn.linalg.cholesky{{4, 2}, {2, 10}} --> tensor({{2.0, 0.0}, {1.0, 3.0}}, "float64")
---```
---@param x vernier.TensorLike
---@param options? {upper?: boolean}
---@return vernier.Tensor
function vn.linalg.cholesky(x, options) end
Tensor.cholesky = vn.linalg.cholesky

---The factors L, without its diagonal of ones, and U in one matrix, and the int32 pivots: step i exchanged row i with row `pivots[i]`. A singular matrix gives a 0 on U's diagonal.
---```lua
---vn.linalg.lu_factor{{1, 2}, {4, 4}} --> tensor({{4.0, 4.0}, {0.25, 1.0}}, "float64"), tensor({2, 2}, "int32")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor ...
function vn.linalg.lu_factor(x) end
Tensor.lu_factor = vn.linalg.lu_factor

---Q, with orthonormal columns, and the upper triangular R whose product is x. The signs are LAPACK's. `mode = "complete"` makes Q square.
---```lua
---vn.linalg.qr{{0, 1}, {2, 3}} --> tensor({{0.0, -1.0}, {-1.0, 0.0}}, "float64"), tensor({{-2.0, -3.0}, {0.0, -1.0}}, "float64")
---```
---@param x vernier.TensorLike
---@param options? {mode?: string}
---@return vernier.Tensor ...
function vn.linalg.qr(x, options) end
Tensor.qr = vn.linalg.qr

---The eigenvalues of a Hermitian matrix, rising, and its eigenvectors as columns. It reads only the lower triangle. The largest element of each vector is real and positive; in a near tie, the earlier one.
---```lua
---vn.linalg.eigh{{2, 0}, {0, 1}} --> tensor({1.0, 2.0}, "float64"), tensor({{0.0, 1.0}, {1.0, 0.0}}, "float64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor ...
function vn.linalg.eigh(x) end
Tensor.eigh = vn.linalg.eigh

---The eigenvalues of `eigh` alone.
---```lua
---vn.linalg.eigvalsh{{2, 0}, {0, 1}} --> tensor({1.0, 2.0}, "float64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.linalg.eigvalsh(x) end
Tensor.eigvalsh = vn.linalg.eigvalsh

---U, the singular values S, falling, and Vh, whose product is x. U and Vh are square unless `full_matrices = false`. The columns of U have their signs as those of `eigh` do.
---```lua
---vn.linalg.svd{{0, 2}, {3, 0}} --> tensor({{0.0, 1.0}, {1.0, 0.0}}, "float64"), tensor({3.0, 2.0}, "float64"), tensor({{1.0, -0.0}, {-0.0, 1.0}}, "float64")
---```
---@param x vernier.TensorLike
---@param options? {full_matrices?: boolean}
---@return vernier.Tensor ...
function vn.linalg.svd(x, options) end
Tensor.svd = vn.linalg.svd

---The singular values of `svd` alone.
---```lua
---vn.linalg.svdvals{{0, 2}, {3, 0}} --> tensor({2.9999999999999996, 2.0000000000000004}, "float64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.linalg.svdvals(x) end
Tensor.svdvals = vn.linalg.svdvals

---The sum of products over the last `axes` axes of a and the first of b, by default 2. `{{1, 3}, {2, 1}}` names those of a and those of b instead. The result has a's other axes, then b's. Nothing is conjugated.
---```lua
---vn.tensordot({{1, 2}, {3, 4}}, {1, 10}, {{1}, {1}}) --> tensor({31, 42}, "int64")
---```
---@param a vernier.TensorLike
---@param b vernier.TensorLike
---@param axes? integer|integer[]|{axes?: integer|integer[]}
---@return vernier.Tensor
function vn.tensordot(a, b, axes) end
Tensor.tensordot = vn.tensordot

---The 2-D transform of a matrix, unscaled. Single precision and below give complex64; float64 and integers give complex128.
---```lua
---vn.fft2d{{1, 2}, {3, 4}} --> tensor({{10.0+0.0i, -2.0+0.0i}, {-4.0+0.0i, 0.0+0.0i}}, "complex128")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.fft2d(x) end
Tensor.fft2d = vn.fft2d

---The inverse of `fft2d`, divided by the number of elements.
---```lua
---vn.ifft2d{{4, 0}, {0, 0}} --> tensor({{1.0+0.0i, 1.0+0.0i}, {1.0+0.0i, 1.0+0.0i}}, "complex128")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.ifft2d(x) end
Tensor.ifft2d = vn.ifft2d

---The transform along an axis, the last by default, cut or padded with zeros to `n` points. `norm` is "backward", "ortho" or "forward".
---```lua
---vn.fft.fft{1, 2} --> tensor({3.0+0.0i, -1.0+0.0i}, "complex128")
---```
---@param x vernier.TensorLike
---@param n? integer|{n?: integer, axis?: integer, norm?: string}
---@param axis? integer|{n?: integer, axis?: integer, norm?: string}
---@param options? {n?: integer, axis?: integer, norm?: string}
---@return vernier.Tensor
function vn.fft.fft(x, n, axis, options) end
Tensor.fft = vn.fft.fft

---The inverse of `fft.fft`.
---```lua
---vn.fft.ifft{3, -1} --> tensor({1.0+0.0i, 2.0+0.0i}, "complex128")
---```
---@param x vernier.TensorLike
---@param n? integer|{n?: integer, axis?: integer, norm?: string}
---@param axis? integer|{n?: integer, axis?: integer, norm?: string}
---@param options? {n?: integer, axis?: integer, norm?: string}
---@return vernier.Tensor
function vn.fft.ifft(x, n, axis, options) end
Tensor.ifft = vn.fft.ifft

---The first n/2 + 1 points of the transform of a real x.
---```lua
---vn.fft.rfft{1, 2} --> tensor({3.0+0.0i, -1.0+0.0i}, "complex128")
---```
---@param x vernier.TensorLike
---@param n? integer|{n?: integer, axis?: integer, norm?: string}
---@param axis? integer|{n?: integer, axis?: integer, norm?: string}
---@param options? {n?: integer, axis?: integer, norm?: string}
---@return vernier.Tensor
function vn.fft.rfft(x, n, axis, options) end
Tensor.rfft = vn.fft.rfft

---The real signal of `n` points with that half spectrum. By default n is even.
---```lua
---vn.fft.irfft{3, -1} --> tensor({1.0, 2.0}, "float64")
---```
---@param x vernier.TensorLike
---@param n? integer|{n?: integer, axis?: integer, norm?: string}
---@param axis? integer|{n?: integer, axis?: integer, norm?: string}
---@param options? {n?: integer, axis?: integer, norm?: string}
---@return vernier.Tensor
function vn.fft.irfft(x, n, axis, options) end
Tensor.irfft = vn.fft.irfft

---`fft.fftn`, over the last two axes by default.
---```lua
---vn.fft.fft2{{1, 2}} --> tensor({{3.0+0.0i, -1.0+0.0i}}, "complex128")
---```
---@param x vernier.TensorLike
---@param s? integer[]|{s?: integer[], axes?: integer[], norm?: string}
---@param axes? integer[]|{s?: integer[], axes?: integer[], norm?: string}
---@param options? {s?: integer[], axes?: integer[], norm?: string}
---@return vernier.Tensor
function vn.fft.fft2(x, s, axes, options) end
Tensor.fft2 = vn.fft.fft2

---`fft.ifftn`, over the last two axes by default.
---```lua
---vn.fft.ifft2{{3, -1}} --> tensor({{1.0+0.0i, 2.0+0.0i}}, "complex128")
---```
---@param x vernier.TensorLike
---@param s? integer[]|{s?: integer[], axes?: integer[], norm?: string}
---@param axes? integer[]|{s?: integer[], axes?: integer[], norm?: string}
---@param options? {s?: integer[], axes?: integer[], norm?: string}
---@return vernier.Tensor
function vn.fft.ifft2(x, s, axes, options) end
Tensor.ifft2 = vn.fft.ifft2

---`fft.rfftn`, over the last two axes by default.
---```lua
---vn.fft.rfft2{{1, 2}} --> tensor({{3.0+0.0i, -1.0+0.0i}}, "complex128")
---```
---@param x vernier.TensorLike
---@param s? integer[]|{s?: integer[], axes?: integer[], norm?: string}
---@param axes? integer[]|{s?: integer[], axes?: integer[], norm?: string}
---@param options? {s?: integer[], axes?: integer[], norm?: string}
---@return vernier.Tensor
function vn.fft.rfft2(x, s, axes, options) end
Tensor.rfft2 = vn.fft.rfft2

---`fft.irfftn`, over the last two axes by default.
---```lua
---vn.fft.irfft2{{3, -1}} --> tensor({{1.0, 2.0}}, "float64")
---```
---@param x vernier.TensorLike
---@param s? integer[]|{s?: integer[], axes?: integer[], norm?: string}
---@param axes? integer[]|{s?: integer[], axes?: integer[], norm?: string}
---@param options? {s?: integer[], axes?: integer[], norm?: string}
---@return vernier.Tensor
function vn.fft.irfft2(x, s, axes, options) end
Tensor.irfft2 = vn.fft.irfft2

---The transform over several axes, all by default, cut or padded to the lengths `s`.
---```lua
---vn.fft.fftn{{1, 2}} --> tensor({{3.0+0.0i, -1.0+0.0i}}, "complex128")
---```
---@param x vernier.TensorLike
---@param s? integer[]|{s?: integer[], axes?: integer[], norm?: string}
---@param axes? integer[]|{s?: integer[], axes?: integer[], norm?: string}
---@param options? {s?: integer[], axes?: integer[], norm?: string}
---@return vernier.Tensor
function vn.fft.fftn(x, s, axes, options) end
Tensor.fftn = vn.fft.fftn

---The inverse of `fft.fftn`.
---```lua
---vn.fft.ifftn{{3, -1}} --> tensor({{1.0+0.0i, 2.0+0.0i}}, "complex128")
---```
---@param x vernier.TensorLike
---@param s? integer[]|{s?: integer[], axes?: integer[], norm?: string}
---@param axes? integer[]|{s?: integer[], axes?: integer[], norm?: string}
---@param options? {s?: integer[], axes?: integer[], norm?: string}
---@return vernier.Tensor
function vn.fft.ifftn(x, s, axes, options) end
Tensor.ifftn = vn.fft.ifftn

---`fft.fftn` of a real x, with half of the last axis named.
---```lua
---vn.fft.rfftn{{1, 2}} --> tensor({{3.0+0.0i, -1.0+0.0i}}, "complex128")
---```
---@param x vernier.TensorLike
---@param s? integer[]|{s?: integer[], axes?: integer[], norm?: string}
---@param axes? integer[]|{s?: integer[], axes?: integer[], norm?: string}
---@param options? {s?: integer[], axes?: integer[], norm?: string}
---@return vernier.Tensor
function vn.fft.rfftn(x, s, axes, options) end
Tensor.rfftn = vn.fft.rfftn

---The inverse of `fft.rfftn`.
---```lua
---vn.fft.irfftn{{3, -1}} --> tensor({{1.0, 2.0}}, "float64")
---```
---@param x vernier.TensorLike
---@param s? integer[]|{s?: integer[], axes?: integer[], norm?: string}
---@param axes? integer[]|{s?: integer[], axes?: integer[], norm?: string}
---@param options? {s?: integer[], axes?: integer[], norm?: string}
---@return vernier.Tensor
function vn.fft.irfftn(x, s, axes, options) end
Tensor.irfftn = vn.fft.irfftn

---Rolls the named axes, or all, so that frequency zero is in the middle.
---```lua
---vn.fft.fftshift{0, 1, 2, -2, -1} --> tensor({-2, -1, 0, 1, 2}, "int64")
---```
---@param x vernier.TensorLike
---@param axes? integer|integer[]|{axes?: integer|integer[]}
---@return vernier.Tensor
function vn.fft.fftshift(x, axes) end
Tensor.fftshift = vn.fft.fftshift

---The inverse of `fft.fftshift`. They differ on odd sides.
---```lua
---vn.fft.ifftshift{-2, -1, 0, 1, 2} --> tensor({0, 1, 2, -2, -1}, "int64")
---```
---@param x vernier.TensorLike
---@param axes? integer|integer[]|{axes?: integer|integer[]}
---@return vernier.Tensor
function vn.fft.ifftshift(x, axes) end
Tensor.ifftshift = vn.fft.ifftshift

---The frequency of each point of `fft.fft`, for n samples `d` apart, by default 1.
---```lua
---vn.fft.fftfreq(4, 0.5) --> tensor({0.0, 0.5, -1.0, -0.5}, "float64")
---```
---@param n integer
---@param d? vernier.Scalar|{d?: vernier.Scalar, dtype?: vernier.Dtype, device?: string}
---@param dtype? vernier.Dtype|{d?: vernier.Scalar, dtype?: vernier.Dtype, device?: string}
---@param device? string|{d?: vernier.Scalar, dtype?: vernier.Dtype, device?: string}
---@return vernier.Tensor
function vn.fft.fftfreq(n, d, dtype, device) end

---The same for the n/2 + 1 points of `fft.rfft`.
---```lua
---vn.fft.rfftfreq(4, 0.5) --> tensor({0.0, 0.5, 1.0}, "float64")
---```
---@param n integer
---@param d? vernier.Scalar|{d?: vernier.Scalar, dtype?: vernier.Dtype, device?: string}
---@param dtype? vernier.Dtype|{d?: vernier.Scalar, dtype?: vernier.Dtype, device?: string}
---@param device? string|{d?: vernier.Scalar, dtype?: vernier.Dtype, device?: string}
---@return vernier.Tensor
function vn.fft.rfftfreq(n, d, dtype, device) end

---`maximum(x, 0)`. Its gradient at 0 is 0.
---```lua
---vn.nn.relu{-1, 2} --> tensor({0, 2}, "int64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.nn.relu(x) end
Tensor.relu = vn.nn.relu

---x above 0, and `negative_slope * x` elsewhere. The slope is 0.01 by default.
---```lua
---vn.nn.leaky_relu({-1, 2}, 0.25) --> tensor({-0.25, 2.0}, "float64")
---```
---@param x vernier.TensorLike
---@param negative_slope? vernier.Scalar|{negative_slope?: vernier.Scalar}
---@return vernier.Tensor
function vn.nn.leaky_relu(x, negative_slope) end
Tensor.leaky_relu = vn.nn.leaky_relu

---x above 0, and `alpha * expm1(x)` elsewhere. `alpha` is 1 by default.
---```lua
---vn.nn.elu{-50, 2} --> tensor({-1.0, 2.0}, "float64")
---```
---@param x vernier.TensorLike
---@param alpha? vernier.Scalar|{alpha?: vernier.Scalar}
---@return vernier.Tensor
function vn.nn.elu(x, alpha) end
Tensor.elu = vn.nn.elu

---x times the normal distribution function at x. `approximate = "tanh"` gives GPT-2's form.
---```lua
---vn.nn.gelu{0, 10} --> tensor({0.0, 10.0}, "float64")
---```
---@param x vernier.TensorLike
---@param options? {approximate?: string}
---@return vernier.Tensor
function vn.nn.gelu(x, options) end
Tensor.gelu = vn.nn.gelu

---`x * sigmoid(x)`.
---```lua
---vn.nn.silu{0, 50} --> tensor({0.0, 50.0}, "float64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.nn.silu(x) end
Tensor.silu = vn.nn.silu

---`log1p(exp(beta * x)) / beta`, or x where `beta * x` is above `threshold`. They are 1 and 20 by default.
---```lua
---vn.nn.softplus{-math.huge, 30} --> tensor({0.0, 30.0}, "float64")
---```
---@param x vernier.TensorLike
---@param options? {beta?: vernier.Scalar, threshold?: vernier.Scalar}
---@return vernier.Tensor
function vn.nn.softplus(x, options) end
Tensor.softplus = vn.nn.softplus

---`x * tanh(softplus(x))`.
---```lua
---vn.nn.mish{0, 50} --> tensor({0.0, 50.0}, "float64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.nn.mish(x) end
Tensor.mish = vn.nn.mish

---`clip((x + 3) / 6, 0, 1)`.
---```lua
---vn.nn.hardsigmoid{-4, 0, 4} --> tensor({0.0, 0.5, 1.0}, "float64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.nn.hardsigmoid(x) end
Tensor.hardsigmoid = vn.nn.hardsigmoid

---`x * hardsigmoid(x)`.
---```lua
---vn.nn.hardswish{1.5, 4} --> tensor({1.125, 4.0}, "float64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.nn.hardswish(x) end
Tensor.hardswish = vn.nn.hardswish

---`x` times the transpose of `weight`, plus `bias`: [..., in] and [out, in] give [..., out].
---```lua
---vn.nn.linear({1, 2}, {{1, 10}, {0, 1}}, {100, 0}) --> tensor({121, 2}, "int64")
---```
---@param x vernier.TensorLike
---@param weight vernier.TensorLike
---@param bias? vernier.TensorLike|{bias?: vernier.TensorLike}
---@return vernier.Tensor
function vn.nn.linear(x, weight, bias) end
Tensor.linear = vn.nn.linear

---The rows of `weight` at `indices`, which never count from the back. Row `padding_idx` gets no gradient. A row whose `norm_type` norm is above `max_norm` is scaled down in the result.
---```lua
---vn.nn.embedding({2, 1}, {{1, 2}, {3, 4}}) --> tensor({{3, 4}, {1, 2}}, "int64")
---```
---@param indices vernier.TensorLike
---@param weight vernier.TensorLike
---@param options? {padding_idx?: integer, max_norm?: vernier.Scalar, norm_type?: vernier.Scalar}
---@return vernier.Tensor
function vn.nn.embedding(indices, weight, options) end
Tensor.embedding = vn.nn.embedding

---A new last axis of int64, with 1 at each label and 0 elsewhere. By default it ends at the largest label.
---```lua
---vn.nn.one_hot({1, 3}) --> tensor({{1, 0, 0}, {0, 0, 1}}, "int64")
---```
---@param labels vernier.TensorLike
---@param num_classes? integer|{num_classes?: integer}
---@return vernier.Tensor
function vn.nn.one_hot(labels, num_classes) end
Tensor.one_hot = vn.nn.one_hot

---Rotary position embedding: turns pairs along the last axis by the angles of `cos` and `sin`, which have half its side. Each element of the first half pairs with one of the second, or with `interleaved` neighbours pair. With `rotary_embedding_dim`, only that many elements turn.
---```lua
---vn.nn.rope({1, 2}, {0}, {1}) --> tensor({-2.0, 1.0}, "float64")
---```
---@param x vernier.TensorLike
---@param cos vernier.TensorLike
---@param sin vernier.TensorLike
---@param options? {interleaved?: boolean, rotary_embedding_dim?: integer}
---@return vernier.Tensor
function vn.nn.rope(x, cos, sin, options) end
Tensor.rope = vn.nn.rope

---`softmax(query key' * scale + attn_mask) value`: [..., L, E], [..., S, E] and [..., S, V] give [..., L, V]. `scale` is `1 / sqrt(E)` by default. A bool mask is true where a query sees a key, and with `is_causal` query i sees keys 1 to i. A query that sees none gives zeros. With `enable_gqa`, neighbouring heads of the query share a head of the key and value.
---```lua
---vn.nn.scaled_dot_product_attention({{1}, {1}}, {{1}, {1}}, {{2}, {4}}, {is_causal = true}) --> tensor({{2.0}, {3.0}}, "float64")
---```
---@param query vernier.TensorLike
---@param key vernier.TensorLike
---@param value vernier.TensorLike
---@param attn_mask? vernier.TensorLike|{attn_mask?: vernier.TensorLike, dropout_p?: vernier.Scalar, is_causal?: boolean, scale?: vernier.Scalar, enable_gqa?: boolean}
---@param options? {attn_mask?: vernier.TensorLike, dropout_p?: vernier.Scalar, is_causal?: boolean, scale?: vernier.Scalar, enable_gqa?: boolean}
---@return vernier.Tensor
function vn.nn.scaled_dot_product_attention(query, key, value, attn_mask, options) end
Tensor.scaled_dot_product_attention = vn.nn.scaled_dot_product_attention

---`(x - mean) / sqrt(var + eps) * weight + bias`, measured over the last axes, whose sides are `normalized_shape`. `eps` is 1e-5 by default.
---```lua
---vn.nn.layer_norm({1, 3}, {2}, {eps = 0}) --> tensor({-1.0, 1.0}, "float64")
---```
---@param x vernier.TensorLike
---@param normalized_shape integer|integer[]
---@param weight? vernier.TensorLike|{weight?: vernier.TensorLike, bias?: vernier.TensorLike, eps?: vernier.Scalar}
---@param bias? vernier.TensorLike|{weight?: vernier.TensorLike, bias?: vernier.TensorLike, eps?: vernier.Scalar}
---@param options? {weight?: vernier.TensorLike, bias?: vernier.TensorLike, eps?: vernier.Scalar}
---@return vernier.Tensor
function vn.nn.layer_norm(x, normalized_shape, weight, bias, options) end
Tensor.layer_norm = vn.nn.layer_norm

---`x / sqrt(mean(x^2) + eps) * weight`, measured over the last axes. `eps` is by default that of the dtype, or of float32 for a narrower one.
---```lua
---vn.nn.rms_norm({2, -2}, {2}, {eps = 0}) --> tensor({1.0, -1.0}, "float64")
---```
---@param x vernier.TensorLike
---@param normalized_shape integer|integer[]
---@param weight? vernier.TensorLike|{weight?: vernier.TensorLike, eps?: vernier.Scalar}
---@param options? {weight?: vernier.TensorLike, eps?: vernier.Scalar}
---@return vernier.Tensor
function vn.nn.rms_norm(x, normalized_shape, weight, options) end
Tensor.rms_norm = vn.nn.rms_norm

---`layer_norm` of each group of channels in each sample of x, which is [batch, channels, ...]. The weight and the bias have an element for each channel.
---```lua
---vn.nn.group_norm({{1, 3, 0, 8}}, 2, {eps = 0}) --> tensor({{-1.0, 1.0, -1.0, 1.0}}, "float64")
---```
---@param x vernier.TensorLike
---@param num_groups integer
---@param weight? vernier.TensorLike|{weight?: vernier.TensorLike, bias?: vernier.TensorLike, eps?: vernier.Scalar}
---@param bias? vernier.TensorLike|{weight?: vernier.TensorLike, bias?: vernier.TensorLike, eps?: vernier.Scalar}
---@param options? {weight?: vernier.TensorLike, bias?: vernier.TensorLike, eps?: vernier.Scalar}
---@return vernier.Tensor
function vn.nn.group_norm(x, num_groups, weight, bias, options) end
Tensor.group_norm = vn.nn.group_norm

---Normalises each channel of [batch, channels, ...] by the running mean and variance, or with `training` by its own. It changes no operand: given `momentum` in training, it also returns the new running mean and variance.
---```lua
---vn.nn.batch_norm({{5}}, {1}, {4}, {eps = 0}) --> tensor({{2.0}}, "float64")
---```
---@param x vernier.TensorLike
---@param running_mean? vernier.TensorLike|{running_mean?: vernier.TensorLike, running_var?: vernier.TensorLike, weight?: vernier.TensorLike, bias?: vernier.TensorLike, training?: boolean, momentum?: vernier.Scalar, eps?: vernier.Scalar}
---@param running_var? vernier.TensorLike|{running_mean?: vernier.TensorLike, running_var?: vernier.TensorLike, weight?: vernier.TensorLike, bias?: vernier.TensorLike, training?: boolean, momentum?: vernier.Scalar, eps?: vernier.Scalar}
---@param weight? vernier.TensorLike|{running_mean?: vernier.TensorLike, running_var?: vernier.TensorLike, weight?: vernier.TensorLike, bias?: vernier.TensorLike, training?: boolean, momentum?: vernier.Scalar, eps?: vernier.Scalar}
---@param bias? vernier.TensorLike|{running_mean?: vernier.TensorLike, running_var?: vernier.TensorLike, weight?: vernier.TensorLike, bias?: vernier.TensorLike, training?: boolean, momentum?: vernier.Scalar, eps?: vernier.Scalar}
---@param options? {running_mean?: vernier.TensorLike, running_var?: vernier.TensorLike, weight?: vernier.TensorLike, bias?: vernier.TensorLike, training?: boolean, momentum?: vernier.Scalar, eps?: vernier.Scalar}
---@return vernier.Tensor ...
function vn.nn.batch_norm(x, running_mean, running_var, weight, bias, options) end
Tensor.batch_norm = vn.nn.batch_norm

---Minus the element of [batch, classes, ...] at each label of [batch, ...], times the weight of its class. A label equal to `ignore_index`, -100 by default, counts for nothing. `reduction` is "mean", which divides by the weights that count, "sum" or "none".
---```lua
---vn.nn.nll_loss({{-1, -2}, {-3, -4}}, {2, 1}) --> tensor(2.5, "float64")
---```
---@param x vernier.TensorLike
---@param target vernier.TensorLike
---@param weight? vernier.TensorLike|{weight?: vernier.TensorLike, ignore_index?: integer, reduction?: string}
---@param options? {weight?: vernier.TensorLike, ignore_index?: integer, reduction?: string}
---@return vernier.Tensor
function vn.nn.nll_loss(x, target, weight, options) end
Tensor.nll_loss = vn.nn.nll_loss

---`nll_loss` of the `log_softmax` over the classes. A floating target has the shape of x, and holds probabilities. `label_smoothing` spreads that share of the target over all classes.
---```lua
---vn.nn.cross_entropy({0, -1000}, 2) --> tensor(1000.0, "float64")
---```
---@param x vernier.TensorLike
---@param target vernier.TensorLike
---@param weight? vernier.TensorLike|{weight?: vernier.TensorLike, ignore_index?: integer, reduction?: string, label_smoothing?: vernier.Scalar}
---@param options? {weight?: vernier.TensorLike, ignore_index?: integer, reduction?: string, label_smoothing?: vernier.Scalar}
---@return vernier.Tensor
function vn.nn.cross_entropy(x, target, weight, options) end
Tensor.cross_entropy = vn.nn.cross_entropy

---A read-only view of every window of `window_shape` along the named axes, or along all. The axes of the window come last.
---```lua
---vn.sliding_window_view({1, 2, 3}, 2) --> tensor({{1, 2}, {2, 3}}, "int64")
---```
---@param x vernier.TensorLike
---@param window_shape integer|integer[]
---@param axis? integer|integer[]|{axis?: integer|integer[]}
---@return vernier.Tensor
function vn.sliding_window_view(x, window_shape, axis) end
Tensor.sliding_window_view = vn.sliding_window_view

---The convolution of two vectors. `mode` is "full", the default; "same", as long as the longer; or "valid", where they overlap wholly.
---```lua
---vn.convolve({1, 2, 3}, {1, 10}) --> tensor({1, 12, 23, 30}, "int64")
---```
---@param a vernier.TensorLike
---@param v vernier.TensorLike
---@param mode? string|{mode?: string}
---@return vernier.Tensor
function vn.convolve(a, v, mode) end
Tensor.convolve = vn.convolve

---The sums of `a[i + lag] * conj(v[i])`. `mode` is as in `convolve`, but "valid" by default.
---```lua
---vn.correlate({1, 2, 3}, {1, 10}) --> tensor({21, 32}, "int64")
---```
---@param a vernier.TensorLike
---@param v vernier.TensorLike
---@param mode? string|{mode?: string}
---@return vernier.Tensor
function vn.correlate(a, v, mode) end
Tensor.correlate = vn.correlate

---Slides a weight of [out, in / groups, kernel] over x, [batch, in, length], without reversing it. The batch may be left out. `padding` adds zeros at both ends, or is "same" or "valid".
---```lua
---vn.nn.conv1d({{1, 2, 3}}, {{{1, 10}}}) --> tensor({{21, 32}}, "int64")
---```
---@param x vernier.TensorLike
---@param weight vernier.TensorLike
---@param bias? vernier.TensorLike|{bias?: vernier.TensorLike, stride?: integer|integer[], padding?: integer|integer[]|string, dilation?: integer|integer[], groups?: integer}
---@param stride? integer|integer[]|{bias?: vernier.TensorLike, stride?: integer|integer[], padding?: integer|integer[]|string, dilation?: integer|integer[], groups?: integer}
---@param padding? integer|integer[]|string|{bias?: vernier.TensorLike, stride?: integer|integer[], padding?: integer|integer[]|string, dilation?: integer|integer[], groups?: integer}
---@param options? {bias?: vernier.TensorLike, stride?: integer|integer[], padding?: integer|integer[]|string, dilation?: integer|integer[], groups?: integer}
---@return vernier.Tensor
function vn.nn.conv1d(x, weight, bias, stride, padding, options) end
Tensor.conv1d = vn.nn.conv1d

---`conv1d` over two axes. An option is one integer, or one for each axis.
---```lua
---vn.nn.conv2d({{{1, 2}, {3, 4}}}, {{{{1, 10}}}}) --> tensor({{{21}, {43}}}, "int64")
---```
---@param x vernier.TensorLike
---@param weight vernier.TensorLike
---@param bias? vernier.TensorLike|{bias?: vernier.TensorLike, stride?: integer|integer[], padding?: integer|integer[]|string, dilation?: integer|integer[], groups?: integer}
---@param stride? integer|integer[]|{bias?: vernier.TensorLike, stride?: integer|integer[], padding?: integer|integer[]|string, dilation?: integer|integer[], groups?: integer}
---@param padding? integer|integer[]|string|{bias?: vernier.TensorLike, stride?: integer|integer[], padding?: integer|integer[]|string, dilation?: integer|integer[], groups?: integer}
---@param options? {bias?: vernier.TensorLike, stride?: integer|integer[], padding?: integer|integer[]|string, dilation?: integer|integer[], groups?: integer}
---@return vernier.Tensor
function vn.nn.conv2d(x, weight, bias, stride, padding, options) end
Tensor.conv2d = vn.nn.conv2d

---`conv1d` over three axes.
---```lua
---vn.nn.conv3d({{{{1, 2}}}}, {{{{{1, 10}}}}}) --> tensor({{{{21}}}}, "int64")
---```
---@param x vernier.TensorLike
---@param weight vernier.TensorLike
---@param bias? vernier.TensorLike|{bias?: vernier.TensorLike, stride?: integer|integer[], padding?: integer|integer[]|string, dilation?: integer|integer[], groups?: integer}
---@param stride? integer|integer[]|{bias?: vernier.TensorLike, stride?: integer|integer[], padding?: integer|integer[]|string, dilation?: integer|integer[], groups?: integer}
---@param padding? integer|integer[]|string|{bias?: vernier.TensorLike, stride?: integer|integer[], padding?: integer|integer[]|string, dilation?: integer|integer[], groups?: integer}
---@param options? {bias?: vernier.TensorLike, stride?: integer|integer[], padding?: integer|integer[]|string, dilation?: integer|integer[], groups?: integer}
---@return vernier.Tensor
function vn.nn.conv3d(x, weight, bias, stride, padding, options) end
Tensor.conv3d = vn.nn.conv3d

---The adjoint of `conv1d`, with a weight of [in, out / groups, kernel]. `output_padding` lengthens the result at its end.
---```lua
---vn.nn.conv_transpose1d({{1, 2}}, {{{1, 10}}}, {stride = 2}) --> tensor({{1, 10, 2, 20}}, "int64")
---```
---@param x vernier.TensorLike
---@param weight vernier.TensorLike
---@param bias? vernier.TensorLike|{bias?: vernier.TensorLike, stride?: integer|integer[], padding?: integer|integer[], dilation?: integer|integer[], groups?: integer, output_padding?: integer|integer[]}
---@param stride? integer|integer[]|{bias?: vernier.TensorLike, stride?: integer|integer[], padding?: integer|integer[], dilation?: integer|integer[], groups?: integer, output_padding?: integer|integer[]}
---@param padding? integer|integer[]|{bias?: vernier.TensorLike, stride?: integer|integer[], padding?: integer|integer[], dilation?: integer|integer[], groups?: integer, output_padding?: integer|integer[]}
---@param options? {bias?: vernier.TensorLike, stride?: integer|integer[], padding?: integer|integer[], dilation?: integer|integer[], groups?: integer, output_padding?: integer|integer[]}
---@return vernier.Tensor
function vn.nn.conv_transpose1d(x, weight, bias, stride, padding, options) end
Tensor.conv_transpose1d = vn.nn.conv_transpose1d

---`conv_transpose1d` over two axes.
---```lua
---vn.nn.conv_transpose2d({{{1, 2}}}, {{{{1, 10}}}}) --> tensor({{{1, 12, 20}}}, "int64")
---```
---@param x vernier.TensorLike
---@param weight vernier.TensorLike
---@param bias? vernier.TensorLike|{bias?: vernier.TensorLike, stride?: integer|integer[], padding?: integer|integer[], dilation?: integer|integer[], groups?: integer, output_padding?: integer|integer[]}
---@param stride? integer|integer[]|{bias?: vernier.TensorLike, stride?: integer|integer[], padding?: integer|integer[], dilation?: integer|integer[], groups?: integer, output_padding?: integer|integer[]}
---@param padding? integer|integer[]|{bias?: vernier.TensorLike, stride?: integer|integer[], padding?: integer|integer[], dilation?: integer|integer[], groups?: integer, output_padding?: integer|integer[]}
---@param options? {bias?: vernier.TensorLike, stride?: integer|integer[], padding?: integer|integer[], dilation?: integer|integer[], groups?: integer, output_padding?: integer|integer[]}
---@return vernier.Tensor
function vn.nn.conv_transpose2d(x, weight, bias, stride, padding, options) end
Tensor.conv_transpose2d = vn.nn.conv_transpose2d

---`conv_transpose1d` over three axes.
---```lua
---vn.nn.conv_transpose3d({{{{1, 2}}}}, {{{{{1, 10}}}}}) --> tensor({{{{1, 12, 20}}}}, "int64")
---```
---@param x vernier.TensorLike
---@param weight vernier.TensorLike
---@param bias? vernier.TensorLike|{bias?: vernier.TensorLike, stride?: integer|integer[], padding?: integer|integer[], dilation?: integer|integer[], groups?: integer, output_padding?: integer|integer[]}
---@param stride? integer|integer[]|{bias?: vernier.TensorLike, stride?: integer|integer[], padding?: integer|integer[], dilation?: integer|integer[], groups?: integer, output_padding?: integer|integer[]}
---@param padding? integer|integer[]|{bias?: vernier.TensorLike, stride?: integer|integer[], padding?: integer|integer[], dilation?: integer|integer[], groups?: integer, output_padding?: integer|integer[]}
---@param options? {bias?: vernier.TensorLike, stride?: integer|integer[], padding?: integer|integer[], dilation?: integer|integer[], groups?: integer, output_padding?: integer|integer[]}
---@return vernier.Tensor
function vn.nn.conv_transpose3d(x, weight, bias, stride, padding, options) end
Tensor.conv_transpose3d = vn.nn.conv_transpose3d

---The greatest element of each window of x, [batch, channels, length]. The batch may be left out, and the stride is the kernel's size by default. `ceil_mode` keeps a last window that overhangs. `return_indices` adds a second result: where in its channel each lies.
---```lua
---vn.nn.max_pool1d({{1, 3, 4, 2}}, 2, {return_indices = true}) --> tensor({{3, 4}}, "int64"), tensor({{2, 3}}, "int64")
---```
---@param x vernier.TensorLike
---@param kernel_size integer|integer[]
---@param stride? integer|integer[]|{stride?: integer|integer[], padding?: integer|integer[], ceil_mode?: boolean, dilation?: integer|integer[], return_indices?: boolean}
---@param padding? integer|integer[]|{stride?: integer|integer[], padding?: integer|integer[], ceil_mode?: boolean, dilation?: integer|integer[], return_indices?: boolean}
---@param options? {stride?: integer|integer[], padding?: integer|integer[], ceil_mode?: boolean, dilation?: integer|integer[], return_indices?: boolean}
---@return vernier.Tensor ...
function vn.nn.max_pool1d(x, kernel_size, stride, padding, options) end
Tensor.max_pool1d = vn.nn.max_pool1d

---`max_pool1d` over two axes. Indices count through a channel in row-major order.
---```lua
---vn.nn.max_pool2d({{{1, 3}, {4, 2}}}, 2) --> tensor({{{4}}}, "int64")
---```
---@param x vernier.TensorLike
---@param kernel_size integer|integer[]
---@param stride? integer|integer[]|{stride?: integer|integer[], padding?: integer|integer[], ceil_mode?: boolean, dilation?: integer|integer[], return_indices?: boolean}
---@param padding? integer|integer[]|{stride?: integer|integer[], padding?: integer|integer[], ceil_mode?: boolean, dilation?: integer|integer[], return_indices?: boolean}
---@param options? {stride?: integer|integer[], padding?: integer|integer[], ceil_mode?: boolean, dilation?: integer|integer[], return_indices?: boolean}
---@return vernier.Tensor ...
function vn.nn.max_pool2d(x, kernel_size, stride, padding, options) end
Tensor.max_pool2d = vn.nn.max_pool2d

---`max_pool1d` over three axes.
---```lua
---vn.nn.max_pool3d({{{{1, 3}}}}, {1, 1, 2}) --> tensor({{{{3}}}}, "int64")
---```
---@param x vernier.TensorLike
---@param kernel_size integer|integer[]
---@param stride? integer|integer[]|{stride?: integer|integer[], padding?: integer|integer[], ceil_mode?: boolean, dilation?: integer|integer[], return_indices?: boolean}
---@param padding? integer|integer[]|{stride?: integer|integer[], padding?: integer|integer[], ceil_mode?: boolean, dilation?: integer|integer[], return_indices?: boolean}
---@param options? {stride?: integer|integer[], padding?: integer|integer[], ceil_mode?: boolean, dilation?: integer|integer[], return_indices?: boolean}
---@return vernier.Tensor ...
function vn.nn.max_pool3d(x, kernel_size, stride, padding, options) end
Tensor.max_pool3d = vn.nn.max_pool3d

---The mean of each window, laid out as in `max_pool1d`. The zeros of the padding count unless `count_include_pad` is false. `divisor_override` replaces the count.
---```lua
---vn.nn.avg_pool1d({{1, 3, 4, 2}}, 2) --> tensor({{2.0, 3.0}}, "float64")
---```
---@param x vernier.TensorLike
---@param kernel_size integer|integer[]
---@param stride? integer|integer[]|{stride?: integer|integer[], padding?: integer|integer[], ceil_mode?: boolean, count_include_pad?: boolean, divisor_override?: integer}
---@param padding? integer|integer[]|{stride?: integer|integer[], padding?: integer|integer[], ceil_mode?: boolean, count_include_pad?: boolean, divisor_override?: integer}
---@param options? {stride?: integer|integer[], padding?: integer|integer[], ceil_mode?: boolean, count_include_pad?: boolean, divisor_override?: integer}
---@return vernier.Tensor
function vn.nn.avg_pool1d(x, kernel_size, stride, padding, options) end
Tensor.avg_pool1d = vn.nn.avg_pool1d

---`avg_pool1d` over two axes.
---```lua
---vn.nn.avg_pool2d({{{1, 3}, {4, 2}}}, 2) --> tensor({{{2.5}}}, "float64")
---```
---@param x vernier.TensorLike
---@param kernel_size integer|integer[]
---@param stride? integer|integer[]|{stride?: integer|integer[], padding?: integer|integer[], ceil_mode?: boolean, count_include_pad?: boolean, divisor_override?: integer}
---@param padding? integer|integer[]|{stride?: integer|integer[], padding?: integer|integer[], ceil_mode?: boolean, count_include_pad?: boolean, divisor_override?: integer}
---@param options? {stride?: integer|integer[], padding?: integer|integer[], ceil_mode?: boolean, count_include_pad?: boolean, divisor_override?: integer}
---@return vernier.Tensor
function vn.nn.avg_pool2d(x, kernel_size, stride, padding, options) end
Tensor.avg_pool2d = vn.nn.avg_pool2d

---`avg_pool1d` over three axes.
---```lua
---vn.nn.avg_pool3d({{{{1, 3}}}}, {1, 1, 2}) --> tensor({{{{2.0}}}}, "float64")
---```
---@param x vernier.TensorLike
---@param kernel_size integer|integer[]
---@param stride? integer|integer[]|{stride?: integer|integer[], padding?: integer|integer[], ceil_mode?: boolean, count_include_pad?: boolean, divisor_override?: integer}
---@param padding? integer|integer[]|{stride?: integer|integer[], padding?: integer|integer[], ceil_mode?: boolean, count_include_pad?: boolean, divisor_override?: integer}
---@param options? {stride?: integer|integer[], padding?: integer|integer[], ceil_mode?: boolean, count_include_pad?: boolean, divisor_override?: integer}
---@return vernier.Tensor
function vn.nn.avg_pool3d(x, kernel_size, stride, padding, options) end
Tensor.avg_pool3d = vn.nn.avg_pool3d

---Resamples [batch, channels, ...] to `size`, or by `scale_factor`. `mode` is "nearest", the default, "nearest-exact", "area", "linear", "bilinear", "trilinear" or "bicubic". With `align_corners` the first and last elements keep their places.
---```lua
---vn.nn.interpolate({{{0, 4}}}, 4, {mode = "linear"}) --> tensor({{{0.0, 1.0, 3.0, 4.0}}}, "float64")
---```
---@param x vernier.TensorLike
---@param size? integer|integer[]|{size?: integer|integer[], scale_factor?: number|number[]|vernier.Tensor, mode?: string, align_corners?: boolean, recompute_scale_factor?: boolean, antialias?: boolean}
---@param options? {size?: integer|integer[], scale_factor?: number|number[]|vernier.Tensor, mode?: string, align_corners?: boolean, recompute_scale_factor?: boolean, antialias?: boolean}
---@return vernier.Tensor
function vn.nn.interpolate(x, size, options) end
Tensor.interpolate = vn.nn.interpolate

---x itself if it is a tensor of that dtype and device, and otherwise a new one. `copy` asks for a copy, or forbids one.
---```lua
---vn.asarray({1, 2}, "int8") --> tensor({1, 2}, "int8")
---```
---@param x vernier.TensorLike
---@param dtype? vernier.Dtype|{dtype?: vernier.Dtype, device?: string, copy?: boolean}
---@param device? string|{dtype?: vernier.Dtype, device?: string, copy?: boolean}
---@param options? {dtype?: vernier.Dtype, device?: string, copy?: boolean}
---@return vernier.Tensor
function vn.asarray(x, dtype, device, options) end
Tensor.asarray = vn.asarray

---The same as `zeros`: no tensor is ever left unwritten.
---```lua
---vn.empty{2} --> tensor({0.0, 0.0}, "float64")
---```
---@param shape integer|integer[]
---@param dtype? vernier.Dtype|{dtype?: vernier.Dtype, device?: string}
---@param device? string|{dtype?: vernier.Dtype, device?: string}
---@return vernier.Tensor
function vn.empty(shape, dtype, device) end

---The same as `zeros_like`.
---```lua
---vn.empty_like{1, 2} --> tensor({0, 0}, "int64")
---```
---@param x vernier.TensorLike
---@param dtype? vernier.Dtype|{dtype?: vernier.Dtype, device?: string}
---@param device? string|{dtype?: vernier.Dtype, device?: string}
---@return vernier.Tensor
function vn.empty_like(x, dtype, device) end
Tensor.empty_like = vn.empty_like

---For each vector, its values over the grid of them all. `indexing` is "xy", the default, which swaps the first two axes, or "ij".
---```lua
---vn.meshgrid({1, 2}, {10}) --> tensor({{1, 2}}, "int64"), tensor({{10, 10}}, "int64")
---```
---@param ... vernier.TensorLike|{indexing?: string}
---@return vernier.Tensor ...
function vn.meshgrid(...) end

---A read-only view of each tensor, all of the shape that they broadcast to.
---```lua
---vn.broadcast_arrays({1, 2}, 7) --> tensor({1, 2}, "int64"), tensor({7, 7}, "int64")
---```
---@param ... vernier.TensorLike
---@return vernier.Tensor ...
function vn.broadcast_arrays(...) end

---A view with the `source` axes at their `destination`. The others keep their order.
---```lua
---vn.moveaxis({{1, 2}}, 1, -1) --> tensor({{1}, {2}}, "int64")
---```
---@param x vernier.TensorLike
---@param source integer|integer[]
---@param destination integer|integer[]
---@return vernier.Tensor
function vn.moveaxis(x, source, destination) end
Tensor.moveaxis = vn.moveaxis

---A view of each slice along an axis, the first by default.
---```lua
---vn.unstack({{1, 2}, {3, 4}}, 2) --> tensor({1, 3}, "int64"), tensor({2, 4}, "int64")
---```
---@param x vernier.TensorLike
---@param axis? integer|{axis?: integer}
---@return vernier.Tensor ...
function vn.unstack(x, axis) end
Tensor.unstack = vn.unstack

---Each slice along an axis `repeats` times over, or each its own number of times. With no axis, each element. Lua reserves the word, so write `vn["repeat"]`.
---```lua
---vn["repeat"]({1, 2}, {2, 1}) --> tensor({1, 1, 2}, "int64")
---```
---@param x vernier.TensorLike
---@param repeats integer|integer[]
---@param axis? integer|{axis?: integer}
---@return vernier.Tensor
vn["repeat"] = function(x, repeats, axis) end
Tensor["repeat"] = vn["repeat"]

---Each element less the one before it along an axis, the last by default, `n` times over. `prepend` and `append` are joined to x first. For bool it says where they differ.
---```lua
---vn.diff{1, 4, 9} --> tensor({3, 5}, "int64")
---```
---@param x vernier.TensorLike
---@param n? integer|{n?: integer, axis?: integer, prepend?: vernier.TensorLike, append?: vernier.TensorLike}
---@param axis? integer|{n?: integer, axis?: integer, prepend?: vernier.TensorLike, append?: vernier.TensorLike}
---@param prepend? vernier.TensorLike|{n?: integer, axis?: integer, prepend?: vernier.TensorLike, append?: vernier.TensorLike}
---@param append? vernier.TensorLike|{n?: integer, axis?: integer, prepend?: vernier.TensorLike, append?: vernier.TensorLike}
---@return vernier.Tensor
function vn.diff(x, n, axis, prepend, append) end
Tensor.diff = vn.diff

---x with NaN replaced by `nan`, 0 by default, and the infinities by `posinf` and `neginf`, by default the largest and the least finite values.
---```lua
---vn.nan_to_num({0 / 0, math.huge}, {posinf = 9}) --> tensor({0.0, 9.0}, "float64")
---```
---@param x vernier.TensorLike
---@param options? {nan?: vernier.Scalar, posinf?: vernier.Scalar, neginf?: vernier.Scalar}
---@return vernier.Tensor
function vn.nan_to_num(x, options) end
Tensor.nan_to_num = vn.nan_to_num

---Adds elements at both ends of each axis. `pad_width` is a number, `{before, after}`, or such a pair for each axis, and so is `constant_values`, 0 by default. `mode` is "constant", "edge", "reflect", "symmetric", "wrap", "maximum", "minimum", "mean" or "median".
---```lua
---vn.pad({1, 2, 3}, {2, 1}, "reflect") --> tensor({3, 2, 1, 2, 3, 2}, "int64")
---```
---@param x vernier.TensorLike
---@param pad_width integer|integer[]
---@param mode? string|{mode?: string, constant_values?: vernier.TensorLike}
---@param options? {mode?: string, constant_values?: vernier.TensorLike}
---@return vernier.Tensor
function vn.pad(x, pad_width, mode, options) end
Tensor.pad = vn.pad

---For each axis, the indices of the elements that are not zero, in row-major order.
---```lua
---vn.nonzero{{0, 5}, {7, 0}} --> tensor({1, 2}, "int64"), tensor({2, 1}, "int64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor ...
function vn.nonzero(x) end
Tensor.nonzero = vn.nonzero

---How many elements are not zero along the named axes, or in all.
---```lua
---vn.count_nonzero{0, 5, 7} --> tensor(2, "int64")
---```
---@param x vernier.TensorLike
---@param axis? integer|integer[]|{axis?: integer|integer[], keepdims?: boolean}
---@param options? {axis?: integer|integer[], keepdims?: boolean}
---@return vernier.Tensor
function vn.count_nonzero(x, axis, options) end
Tensor.count_nonzero = vn.count_nonzero

---The elements where the mask is true, as a vector in row-major order. The two broadcast.
---```lua
---vn.masked_select({1, 2, 3}, {true, false, true}) --> tensor({1, 3}, "int64")
---```
---@param x vernier.TensorLike
---@param mask vernier.TensorLike
---@return vernier.Tensor
function vn.masked_select(x, mask) end
Tensor.masked_select = vn.masked_select

---The index at which each value would go in a sorted vector: before its equals, or after them if `side` is "right". `sorter` holds the indices that sort it, if it is not sorted.
---```lua
---vn.searchsorted({10, 20, 30}, {20, 35}) --> tensor({2, 4}, "int64")
---```
---@param sorted vernier.TensorLike
---@param values vernier.TensorLike
---@param side? string|{side?: string, sorter?: vernier.TensorLike}
---@param sorter? vernier.TensorLike|{side?: string, sorter?: vernier.TensorLike}
---@return vernier.Tensor
function vn.searchsorted(sorted, values, side, sorter) end
Tensor.searchsorted = vn.searchsorted

---The broken line through the points `(xp, fp)`, at x. `xp` must not fall. Beyond its ends the result is `left` and `right`, by default the first and last of `fp`. With `period`, x and `xp` are angles, in any order.
---```lua
---vn.interp({0.5, 9}, {0, 1}, {10, 20}) --> tensor({15.0, 20.0}, "float64")
---```
---@param x vernier.TensorLike
---@param xp vernier.TensorLike
---@param fp vernier.TensorLike
---@param left? vernier.TensorLike|{left?: vernier.TensorLike, right?: vernier.TensorLike, period?: vernier.Scalar}
---@param right? vernier.TensorLike|{left?: vernier.TensorLike, right?: vernier.TensorLike, period?: vernier.Scalar}
---@param options? {left?: vernier.TensorLike, right?: vernier.TensorLike, period?: vernier.Scalar}
---@return vernier.Tensor
function vn.interp(x, xp, fp, left, right, options) end
Tensor.interp = vn.interp

---The distinct elements, in order. Each NaN is distinct, and -0 equals +0.
---```lua
---vn.unique_values{3, 1, 3} --> tensor({1, 3}, "int64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.unique_values(x) end
Tensor.unique_values = vn.unique_values

---`unique_values`, and how often each occurs.
---```lua
---vn.unique_counts{3, 1, 3} --> tensor({1, 3}, "int64"), tensor({1, 2}, "int64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor ...
function vn.unique_counts(x) end
Tensor.unique_counts = vn.unique_counts

---`unique_values`, and the index among them of each element of x.
---```lua
---vn.unique_inverse{3, 1, 3} --> tensor({1, 3}, "int64"), tensor({2, 1, 2}, "int64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor ...
function vn.unique_inverse(x) end
Tensor.unique_inverse = vn.unique_inverse

---`unique_values`, where each first occurs in row-major order, the inverse, and the counts.
---```lua
---vn.unique_all{3, 1, 3} --> tensor({1, 3}, "int64"), tensor({2, 1}, "int64"), tensor({2, 1, 2}, "int64"), tensor({1, 2}, "int64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor ...
function vn.unique_all(x) end
Tensor.unique_all = vn.unique_all

---The k greatest elements along an axis, the last by default, in order, and their indices; the least if `largest` is false. NaN is the greatest, and equal elements keep their order. They are in order whatever `sorted` says.
---```lua
---vn.topk({1, 5, 3}, 2) --> tensor({5, 3}, "int64"), tensor({2, 3}, "int64")
---```
---@param x vernier.TensorLike
---@param k integer
---@param axis? integer|{axis?: integer, largest?: boolean, sorted?: boolean}
---@param options? {axis?: integer, largest?: boolean, sorted?: boolean}
---@return vernier.Tensor ...
function vn.topk(x, k, axis, options) end
Tensor.topk = vn.topk

---The running maximum along an axis, the last by default, and the last index so far that holds it. NaN propagates.
---```lua
---vn.cummax{1, 3, 2} --> tensor({1, 3, 3}, "int64"), tensor({1, 2, 2}, "int64")
---```
---@param x vernier.TensorLike
---@param axis? integer|{axis?: integer}
---@return vernier.Tensor ...
function vn.cummax(x, axis) end
Tensor.cummax = vn.cummax

---The same for the running minimum.
---```lua
---vn.cummin{3, 1, 2} --> tensor({3, 1, 1}, "int64"), tensor({1, 2, 2}, "int64")
---```
---@param x vernier.TensorLike
---@param axis? integer|{axis?: integer}
---@return vernier.Tensor ...
function vn.cummin(x, axis) end
Tensor.cummin = vn.cummin

---The middle element along the named axes, or of all, or the mean of the middle two. NaN propagates, and no element gives NaN.
---```lua
---vn.median{1, 9, 2, 4} --> tensor(3.0, "float64")
---```
---@param x vernier.TensorLike
---@param axis? integer|integer[]|{axis?: integer|integer[], keepdims?: boolean}
---@param options? {axis?: integer|integer[], keepdims?: boolean}
---@return vernier.Tensor
function vn.median(x, axis, options) end
Tensor.median = vn.median

---The value below which the share `q` of the elements lie. A list of shares makes a new first axis. `method` is any of NumPy's: "linear", the default, "lower", "higher", "nearest", "midpoint", "hazen" and so on.
---```lua
---vn.quantile({1, 2, 3}, {0.25, 1}) --> tensor({1.5, 3.0}, "float64")
---```
---@param x vernier.TensorLike
---@param q number|number[]|vernier.Tensor
---@param axis? integer|integer[]|{axis?: integer|integer[], keepdims?: boolean, method?: string}
---@param options? {axis?: integer|integer[], keepdims?: boolean, method?: string}
---@return vernier.Tensor
function vn.quantile(x, q, axis, options) end
Tensor.quantile = vn.quantile

---Element i counts the labels equal to i, or adds up their `weights`. Labels start at 1, as indices do. It ends at the largest label, or at `minlength`.
---```lua
---vn.bincount{1, 3, 3} --> tensor({1, 0, 2}, "int64")
---```
---@param labels vernier.TensorLike
---@param weights? vernier.TensorLike|{weights?: vernier.TensorLike, minlength?: integer}
---@param options? {weights?: vernier.TensorLike, minlength?: integer}
---@return vernier.Tensor
function vn.bincount(labels, weights, options) end
Tensor.bincount = vn.bincount

---The count in each bin, or the sum of `weights` there, and the edges. `bins` is a list of edges, or how many equal bins divide `range`: by default 10, over the data's own. A bin holds its lower edge, and the last both. `density` scales the result to an area of 1.
---```lua
---vn.histogram({0, 1, 4}, 2) --> tensor({2, 1}, "int64"), tensor({0.0, 2.0, 4.0}, "float64")
---```
---@param x vernier.TensorLike
---@param bins? vernier.TensorLike|{bins?: vernier.TensorLike, weights?: vernier.TensorLike, range?: number|number[]|vernier.Tensor, density?: boolean}
---@param weights? vernier.TensorLike|{bins?: vernier.TensorLike, weights?: vernier.TensorLike, range?: number|number[]|vernier.Tensor, density?: boolean}
---@param options? {bins?: vernier.TensorLike, weights?: vernier.TensorLike, range?: number|number[]|vernier.Tensor, density?: boolean}
---@return vernier.Tensor ...
function vn.histogram(x, bins, weights, options) end
Tensor.histogram = vn.histogram

---A copy of x, to which each element of `source` is added at its `index` along an axis. The indices have the rank of x, and may be smaller than the source. Floats are added in double precision.
---```lua
---vn.scatter_add({0, 0}, 1, {1, 2, 1}, {1, 2, 4}) --> tensor({5, 2}, "int64")
---```
---@param x vernier.TensorLike
---@param axis integer
---@param index vernier.TensorLike
---@param source vernier.TensorLike
---@return vernier.Tensor
function vn.scatter_add(x, axis, index, source) end
Tensor.scatter_add = vn.scatter_add

---A copy of x with `values` where `take_along_axis` would read. Both they and the indices broadcast. Of equal indices the last wins.
---```lua
---vn.put_along_axis({1, 2, 3}, {3, 1}, {30, 10}) --> tensor({10, 2, 30}, "int64")
---```
---@param x vernier.TensorLike
---@param indices vernier.TensorLike
---@param values vernier.TensorLike
---@param axis? integer|{axis?: integer}
---@return vernier.Tensor
function vn.put_along_axis(x, indices, values, axis) end
Tensor.put_along_axis = vn.put_along_axis

---`rint(x / scale) + zero_point`, saturated to `dtype`: by default that of the zero point, or uint8. For a floating dtype the cast rounds, and saturates unless `saturate` is false. The scale and the zero point are scalars, or vectors along `axis`, 2 by default. Or they have the rank of x and broadcast, or with `block_size` have an element for each block along the axis.
---```lua
---vn.quantize({0.3, 100}, 0.25, {dtype = "int8"}) --> tensor({1, 127}, "int8")
---```
---@param x vernier.TensorLike
---@param scale vernier.TensorLike
---@param zero_point? vernier.TensorLike|{zero_point?: vernier.TensorLike, dtype?: vernier.Dtype, axis?: integer, block_size?: integer, saturate?: boolean}
---@param options? {zero_point?: vernier.TensorLike, dtype?: vernier.Dtype, axis?: integer, block_size?: integer, saturate?: boolean}
---@return vernier.Tensor
function vn.quantize(x, scale, zero_point, options) end
Tensor.quantize = vn.quantize

---`(q - zero_point) * scale`, laid out as in `quantize`. `dtype` is by default that of the scale.
---```lua
---vn.dequantize({1, 127}, 0.25) --> tensor({0.25, 31.75}, "float64")
---```
---@param q vernier.TensorLike
---@param scale vernier.TensorLike
---@param zero_point? vernier.TensorLike|{zero_point?: vernier.TensorLike, dtype?: vernier.Dtype, axis?: integer, block_size?: integer}
---@param options? {zero_point?: vernier.TensorLike, dtype?: vernier.Dtype, axis?: integer, block_size?: integer}
---@return vernier.Tensor
function vn.dequantize(q, scale, zero_point, options) end
Tensor.dequantize = vn.dequantize

---Packs `bits` bits of each element into uint8 along the last axis, low bits first, and fills the last byte with zeros. A value that fits neither as signed nor as unsigned is an error.
---```lua
---vn.pack({1, 2, -1}, 4) --> tensor({33, 15}, "uint8")
---```
---@param x vernier.TensorLike
---@param bits integer
---@return vernier.Tensor
function vn.pack(x, bits) end
Tensor.pack = vn.pack

---The inverse of `pack`, as `dtype`: uint8 by default. A signed dtype extends the sign, and a float of one byte takes the bits as its code.
---```lua
---vn.unpack({33, 15}, 4, "int8") --> tensor({1, 2, -1, 0}, "int8")
---```
---@param bytes vernier.TensorLike
---@param bits integer
---@param dtype? vernier.Dtype|{dtype?: vernier.Dtype}
---@return vernier.Tensor
function vn.unpack(bytes, bits, dtype) end
Tensor.unpack = vn.unpack

---The real spectrum, of `n` points, of the Hermitian signal whose first half is x.
---```lua
---vn.fft.hfft{1, 2} --> tensor({3.0, -1.0}, "float64")
---```
---@param x vernier.TensorLike
---@param n? integer|{n?: integer, axis?: integer, norm?: string}
---@param axis? integer|{n?: integer, axis?: integer, norm?: string}
---@param options? {n?: integer, axis?: integer, norm?: string}
---@return vernier.Tensor
function vn.fft.hfft(x, n, axis, options) end
Tensor.hfft = vn.fft.hfft

---The inverse of `fft.hfft`.
---```lua
---vn.fft.ihfft{3, -1} --> tensor({1.0-0.0i, 2.0-0.0i}, "complex128")
---```
---@param x vernier.TensorLike
---@param n? integer|{n?: integer, axis?: integer, norm?: string}
---@param axis? integer|{n?: integer, axis?: integer, norm?: string}
---@param options? {n?: integer, axis?: integer, norm?: string}
---@return vernier.Tensor
function vn.fft.ihfft(x, n, axis, options) end
Tensor.ihfft = vn.fft.ihfft

---The cosine transform of `type` 1 to 4, by default 2, scaled as SciPy's. `n` and `norm` are as in `fft.fft`. `orthogonalize`, the default under "ortho", weighs the end points so that the matrix is orthogonal.
---```lua
---vn.fft.dct{3} --> tensor({6.0}, "float64")
---```
---@param x vernier.TensorLike
---@param n? integer|{n?: integer, axis?: integer, norm?: string, type?: integer, orthogonalize?: boolean}
---@param axis? integer|{n?: integer, axis?: integer, norm?: string, type?: integer, orthogonalize?: boolean}
---@param options? {n?: integer, axis?: integer, norm?: string, type?: integer, orthogonalize?: boolean}
---@return vernier.Tensor
function vn.fft.dct(x, n, axis, options) end
Tensor.dct = vn.fft.dct

---The inverse of `fft.dct` of the same type.
---```lua
---vn.fft.idct{6} --> tensor({3.0}, "float64")
---```
---@param x vernier.TensorLike
---@param n? integer|{n?: integer, axis?: integer, norm?: string, type?: integer, orthogonalize?: boolean}
---@param axis? integer|{n?: integer, axis?: integer, norm?: string, type?: integer, orthogonalize?: boolean}
---@param options? {n?: integer, axis?: integer, norm?: string, type?: integer, orthogonalize?: boolean}
---@return vernier.Tensor
function vn.fft.idct(x, n, axis, options) end
Tensor.idct = vn.fft.idct

---Sums of products, by an equation that gives each axis a letter. Letters that the result lacks are summed over, and `...` stands for axes that broadcast. With no `->` the result has the letters that stand once, in order. One that only permutes axes gives a view.
---```lua
---vn.einsum("ij,j->i", {{1, 2}, {3, 4}}, {1, 10}) --> tensor({21, 43}, "int64")
---```
---@param equation string
---@param ... vernier.TensorLike
---@return vernier.Tensor
function vn.einsum(equation, ...) end

---A view with the last two axes swapped.
---```lua
---vn.matrix_transpose{{1, 2}} --> tensor({{1}, {2}}, "int64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.matrix_transpose(x) end
Tensor.matrix_transpose = vn.matrix_transpose

---The same as `vn.matrix_transpose`.
---```lua
---vn.linalg.matrix_transpose{{1, 2}} --> tensor({{1}, {2}}, "int64")
---```
---@param x vernier.TensorLike
---@return vernier.Tensor
function vn.linalg.matrix_transpose(x) end

---The same as `vn.matmul`.
---```lua
---vn.linalg.matmul({{1, 2}}, {1, 10}) --> tensor({21}, "int64")
---```
---@param a vernier.TensorLike
---@param b vernier.TensorLike
---@return vernier.Tensor
function vn.linalg.matmul(a, b) end

---The same as `vn.vecdot`.
---```lua
---vn.linalg.vecdot({1, 2}, {1, 10}) --> tensor(21, "int64")
---```
---@param a vernier.TensorLike
---@param b vernier.TensorLike
---@param axis? integer|{axis?: integer}
---@return vernier.Tensor
function vn.linalg.vecdot(a, b, axis) end

---The same as `vn.tensordot`.
---```lua
---vn.linalg.tensordot({1, 2}, {1, 10}, 1) --> tensor(21, "int64")
---```
---@param a vernier.TensorLike
---@param b vernier.TensorLike
---@param axes? integer|integer[]|{axes?: integer|integer[]}
---@return vernier.Tensor
function vn.linalg.tensordot(a, b, axes) end

---A copy of one diagonal of each matrix: `offset` 0, the default, is the main one, and 1 the one above it.
---```lua
---vn.linalg.diagonal{{1, 2}, {3, 4}} --> tensor({1, 4}, "int64")
---```
---@param x vernier.TensorLike
---@param offset? integer|{offset?: integer}
---@return vernier.Tensor
function vn.linalg.diagonal(x, offset) end
Tensor.diagonal = vn.linalg.diagonal

---The `sum` of that diagonal, cast first to `dtype` if given.
---```lua
---vn.linalg.trace{{1, 2}, {3, 4}} --> tensor(5, "int64")
---```
---@param x vernier.TensorLike
---@param offset? integer|{offset?: integer, dtype?: vernier.Dtype}
---@param options? {offset?: integer, dtype?: vernier.Dtype}
---@return vernier.Tensor
function vn.linalg.trace(x, offset, options) end
Tensor.trace = vn.linalg.trace

---The matrix of `a[i] * b[j]`, for two vectors.
---```lua
---vn.linalg.outer({1, 2}, {1, 10}) --> tensor({{1, 10}, {2, 20}}, "int64")
---```
---@param a vernier.TensorLike
---@param b vernier.TensorLike
---@return vernier.Tensor
function vn.linalg.outer(a, b) end
Tensor.outer = vn.linalg.outer

---The cross product of the vectors of 3 elements along an axis, the last by default. The others broadcast.
---```lua
---vn.linalg.cross({1, 0, 0}, {0, 1, 0}) --> tensor({0, 0, 1}, "int64")
---```
---@param a vernier.TensorLike
---@param b vernier.TensorLike
---@param axis? integer|{axis?: integer}
---@return vernier.Tensor
function vn.linalg.cross(a, b, axis) end
Tensor.cross = vn.linalg.cross

---The `ord`-norm over the named axes, or over all, without overflow. `ord` is 2 by default; 0 counts the nonzero elements, and an infinity gives the largest or the least magnitude.
---```lua
---vn.linalg.vector_norm{3, 4} --> tensor(5.0, "float64")
---```
---@param x vernier.TensorLike
---@param axis? integer|integer[]|{axis?: integer|integer[], keepdims?: boolean, ord?: vernier.Scalar}
---@param options? {axis?: integer|integer[], keepdims?: boolean, ord?: vernier.Scalar}
---@return vernier.Tensor
function vn.linalg.vector_norm(x, axis, options) end
Tensor.vector_norm = vn.linalg.vector_norm

---The norm of each matrix. `ord` is "fro", the default; "nuc", the sum of the singular values; 2, the largest of them; 1, the largest sum of a column's magnitudes; or infinity, of a row's. A negative one takes the least.
---```lua
---vn.linalg.matrix_norm({{1, 2}, {3, 4}}, {ord = 1}) --> tensor(6.0, "float64")
---```
---@param x vernier.TensorLike
---@param options? {keepdims?: boolean, ord?: number|string}
---@return vernier.Tensor
function vn.linalg.matrix_norm(x, options) end
Tensor.matrix_norm = vn.linalg.matrix_norm

---Each square matrix to the whole power n, by repeated squaring. A negative n takes the inverse.
---```lua
---vn.linalg.matrix_power({{1, 1}, {1, 0}}, 5) --> tensor({{8, 5}, {5, 3}}, "int64")
---```
---@param x vernier.TensorLike
---@param n integer
---@return vernier.Tensor
function vn.linalg.matrix_power(x, n) end
Tensor.matrix_power = vn.linalg.matrix_power

---How many singular values are above `rtol` times the largest. By default that is eps times the longer side.
---```lua
---vn.linalg.matrix_rank{{1, 2}, {2, 4}} --> tensor(1, "int64")
---```
---@param x vernier.TensorLike
---@param rtol? vernier.TensorLike|{rtol?: vernier.TensorLike}
---@return vernier.Tensor
function vn.linalg.matrix_rank(x, rtol) end
Tensor.matrix_rank = vn.linalg.matrix_rank

---The Moore-Penrose pseudoinverse, in which the singular values that `matrix_rank` does not count are 0.
---```lua
---vn.linalg.pinv{{2, 0}} --> tensor({{0.5}, {0.0}}, "float64")
---```
---@param x vernier.TensorLike
---@param rtol? vernier.TensorLike|{rtol?: vernier.TensorLike}
---@return vernier.Tensor
function vn.linalg.pinv(x, rtol) end
Tensor.pinv = vn.linalg.pinv

---The x of least norm among those that bring `a x` closest to b, a vector or matrices. `rcond` is the `rtol` of `pinv`.
---```lua
---vn.linalg.lstsq({{1}, {0}}, {3, 5}) --> tensor({3.0}, "float64")
---```
---@param a vernier.TensorLike
---@param b vernier.TensorLike
---@param rcond? vernier.TensorLike|{rcond?: vernier.TensorLike}
---@return vernier.Tensor
function vn.linalg.lstsq(a, b, rcond) end
Tensor.lstsq = vn.linalg.lstsq
