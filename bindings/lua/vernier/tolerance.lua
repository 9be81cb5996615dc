-- Policies, presets, and resolving them to the tolerance for one dtype.
local arguments = require "vernier.arguments"
local core = require "vernier.core"
local dtypes = require "vernier.dtypes"

local tolerance = {}

---@class vernier.Tolerance
---@field rtol? number allowance relative to the expected value
---@field atol? number|vernier.Tensor absolute allowance; an infinite one leaves an element unjudged
---@field ulps? number also passes an element that is at most this many values of the dtype away
---@field scale_atol? boolean multiply atol by min(1, mean finite |expected|)
---@field strict? boolean use < for <=
---@field nan_equal? boolean NaN matches NaN (default true)
---@field signed_zero? boolean -0 does not match +0 (default false)
---@field check_dtype? boolean the dtypes must match (default true)

---@class vernier.PolicyContext
---@field expected? vernier.TensorLike
---@field actual? vernier.TensorLike
---@field shape? integer[]
---@field device? string

---@alias vernier.PolicyFunction fun(dtype: vernier.Dtype, context: vernier.PolicyContext): vernier.Policy
---A preset's name, a tolerance, a table of policies by dtype, or a function.
---@alias vernier.Policy string|table|vernier.PolicyFunction

local FIELDS = {
  rtol = "number", atol = "any", ulps = "number", scale_atol = "boolean",
  strict = "boolean", nan_equal = "boolean", signed_zero = "boolean", check_dtype = "boolean",
}
local DEEPEST_POLICY = 32

---@param value number
---@return vernier.Tolerance
local function both(value)
  return { rtol = value, atol = value }
end

---@param rtol number
---@return vernier.Tolerance
local function scaled(rtol)
  return { rtol = rtol, atol = rtol, scale_atol = true }
end

---@param rtol number
---@param atol number
---@return vernier.Tolerance
local function without_nan(rtol, atol)
  return { rtol = rtol, atol = atol, nan_equal = false }
end

local EXACT, NUMPY = both(0), { rtol = 1e-7 }

---Each has an entry for the real dtypes that it covers; `whole` is for integers and bool, and `byte` for floats of
---one byte, whose neighbouring values are so far apart that any allowance would hide a fault.
---@type table<string, table<string, vernier.Tolerance>>
local PRESETS = {
  default = {
    float16 = scaled(2 * 2 ^ -10), bfloat16 = scaled(2 * 2 ^ -7),
    float32 = scaled(16 * 2 ^ -23), float64 = scaled(16 * 2 ^ -52), whole = EXACT, byte = EXACT,
  },
  exact = { float16 = EXACT, bfloat16 = EXACT, float32 = EXACT, float64 = EXACT, whole = EXACT, byte = EXACT },
  tensorflow = {
    float16 = both(1e-3), bfloat16 = both(1e-2), float32 = both(1e-6), float64 = both(1e-6),
    whole = EXACT, byte = EXACT,
  },
  tensorflow_cwise = { float16 = both(5e-3), float32 = both(1e-3), float64 = both(1e-5) },
  numpy = { float16 = NUMPY, bfloat16 = NUMPY, float32 = NUMPY, float64 = NUMPY, whole = EXACT, byte = EXACT },
  pytorch = {
    float16 = without_nan(1e-3, 1e-5), bfloat16 = without_nan(1.6e-2, 1e-5),
    float32 = without_nan(1.3e-6, 1e-5), float64 = without_nan(1e-7, 1e-7),
    whole = without_nan(0, 0), byte = without_nan(0, 0),
  },
  jax = {
    float16 = both(1e-3), bfloat16 = both(1e-2), float32 = both(1e-6), float64 = both(1e-15),
    whole = EXACT, byte = EXACT,
  },
}

tolerance.PRESETS = PRESETS

---@param name string
---@param info vernier.DtypeInfo
---@return vernier.Tolerance
local function from_preset(name, info)
  local preset = PRESETS[name]
  if not preset then
    arguments.raise("value", 'unknown preset "%s": the presets are %s', name, arguments.names(PRESETS))
  end
  local found = preset[not dtypes.is_floating(info.name) and "whole" or info.size == 1 and "byte" or info.part]
  if not found then arguments.raise("type", 'the preset "%s" has no tolerance for %s', name, info.name) end
  return found
end

---@param policy table
---@return boolean
local function is_by_dtype(policy)
  for key in pairs(policy) do
    if dtypes.by_name[key] then return true end
  end
  return false
end

---@param policy table<string, vernier.Policy>
---@param info vernier.DtypeInfo
---@return vernier.Policy
local function from_table(policy, info)
  for key in pairs(policy) do
    if not dtypes.by_name[key] then
      arguments.raise("type", "a policy by dtype has only dtypes as keys, but has '%s'", tostring(key))
    end
  end
  local found = policy[info.name] or policy[info.part]
  if not found and dtypes.is_floating(info.name) then
    arguments.raise("type", "the policy has no tolerance for %s", info.name)
  end
  return found or EXACT
end

---@param name string
---@param value any
local function check_number(name, value)
  if type(value) ~= "number" then arguments.refuse(value, name, "a number or a tensor") end
  if value < 0 or value ~= value or (value == math.huge and name ~= "atol") then
    arguments.raise("value", "%s must be %s0 or more, not %s", name, name == "atol" and "" or "finite and ", value)
  end
end

---@param given vernier.Tolerance
---@param info vernier.DtypeInfo
---@return vernier.Tolerance
local function complete(given, info)
  arguments.options(given, FIELDS)
  local has_numbers = given.rtol ~= nil or given.atol ~= nil or given.ulps ~= nil
  local numbers = has_numbers and given or from_preset("default", info)
  local atol = numbers.atol == nil and 0 or numbers.atol
  if not core.public.is_tensor(atol) and type(atol) ~= "table" then check_number("atol", atol) end
  check_number("rtol", numbers.rtol or 0)
  check_number("ulps", numbers.ulps or 0)
  return {
    rtol = numbers.rtol or 0,
    atol = atol,
    ulps = numbers.ulps or 0,
    scale_atol = given.scale_atol or (given.scale_atol == nil and numbers.scale_atol == true),
    strict = given.strict == true,
    nan_equal = given.nan_equal ~= false,
    signed_zero = given.signed_zero == true,
    check_dtype = given.check_dtype ~= false,
  }
end

---Resolves a policy to a new tolerance with every field set.
---@param policy vernier.Policy? "default" when nil
---@param dtype vernier.Dtype
---@param context? vernier.PolicyContext what a policy function is told
---@return vernier.Tolerance
---@nodiscard
function tolerance.resolve(policy, dtype, context)
  local info = dtypes.info(dtype)
  local current = policy == nil and "default" or policy ---@type any
  for depth = 1, math.huge do
    if depth > DEEPEST_POLICY then
      arguments.raise("value", "the policy leads to another policy %d times over", DEEPEST_POLICY)
    end
    if type(current) == "string" then
      current = from_preset(current, info)
    elseif type(current) == "function" then
      current = current(info.name, context or {})
    elseif type(current) ~= "table" then
      arguments.refuse(current, "a policy", "a tolerance, a table by dtype, a function or a preset's name")
    elseif is_by_dtype(current) then
      current = from_table(current, info)
    else
      break
    end
  end
  return complete(current, info)
end

---For one policy that covers several tensors, such as logits and token ids. A plain tolerance is meant for the floating
---ones: a relative error or a few ULP would let one id pass for another. So integers are exact, unless the policy names
---their dtype or is a function. Where no tensor is floating, `atol` applies.
---@param policy vernier.Policy?
---@param dtype vernier.Dtype
---@param has_floats boolean some tensor under this policy is floating
---@param context? vernier.PolicyContext
---@return vernier.Tolerance
---@nodiscard
function tolerance.resolve_shared(policy, dtype, has_floats, context)
  local limits = tolerance.resolve(policy, dtype, context)
  if type(policy) == "table" and not is_by_dtype(policy) and not dtypes.is_floating(dtype) then
    limits.rtol, limits.ulps = 0, 0
    if has_floats then limits.atol = 0 end
  end
  return limits
end

return tolerance
