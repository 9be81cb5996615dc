-- The error that each op may have, in ULP of its true value.
local limits = {}

---Each is one IEEE 754 operation, or an exact step and then one.
local CORRECTLY_ROUNDED = {
  add = true, subtract = true, multiply = true, divide = true, sqrt = true, square = true, reciprocal = true,
  remainder = true,
}

---For float32 and float64, from the appendix on mathematical functions in the CUDA C++ Programming Guide.
---It counts from the correctly rounded result.
local CUDA = {
  rsqrt = { 2, 1 }, cbrt = { 1, 1 }, hypot = { 3, 2 }, pow = { 4, 2 },
  exp = { 2, 1 }, exp2 = { 2, 1 }, expm1 = { 1, 1 },
  log = { 1, 1 }, log2 = { 1, 1 }, log10 = { 2, 1 }, log1p = { 1, 1 },
  sin = { 2, 2 }, cos = { 2, 2 }, tan = { 4, 2 }, asin = { 2, 2 }, acos = { 2, 2 }, atan = { 2, 2 }, atan2 = { 3, 2 },
  sinh = { 3, 2 }, cosh = { 2, 1 }, tanh = { 2, 1 }, asinh = { 3, 3 }, acosh = { 4, 3 }, atanh = { 3, 2 },
  erf = { 2, 2 }, erfc = { 4, 5 }, lgamma = { 6, 4 },
  -- Not in the guide: these are formulas of ours over its functions.
  angle = { 3, 2 }, logaddexp = { 4, 4 }, sigmoid = { 4, 4 },
}

---For float64, in which the special functions are computed whatever the dtype. digamma far below 0, and zeta near
---0, are differences of terms up to 32 times their size.
local SPECIAL = {
  gamma = 10, digamma = 64, zeta = 64, ndtr = 4, ndtri = 6, erfcx = 6, erfinv = 6, i0 = 12, i0e = 12, i1 = 12, i1e = 12,
}

---What CUDA's erfc, pow and tgamma may add to those.
local SPECIAL_CUDA_FACTOR = 2

---Where the result of one of these is below 1 in magnitude, the unit is the ULP of 1.
---@type table<string, true>
limits.ABSOLUTE_NEAR_ZEROS = { lgamma = true, digamma = true }

---How many values of the dtype a result on the GPU may lie from the correctly rounded one.
---@param op string
---@param dtype string real or complex; the half types are computed in float32
---@return integer? steps none for an op that does not call CUDA's mathematical library
function limits.cuda_steps(op, dtype)
  return CUDA[op] and CUDA[op][(dtype == "float64" or dtype == "complex128") and 2 or 1]
end

---@param op string
---@param dtype string
---@param device string
---@return number
function limits.ulps(op, dtype, device)
  if CORRECTLY_ROUNDED[op] then return 0.5 end
  if SPECIAL[op] and dtype == "float64" then return SPECIAL[op] * (device == "cpu" and 1 or SPECIAL_CUDA_FACTOR) end
  local steps = device ~= "cpu" and not dtype:find "16" and limits.cuda_steps(op, dtype)
  return steps and steps + 0.5 or op == "lgamma" and 4 or 2
end

return limits
