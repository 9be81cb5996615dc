-- The `values` option of g:tensor, and the classes of g:dtype.
local arguments = require "vernier.arguments"
local domain = require "vernier.cases.domain"
local dtypes = require "vernier.dtypes"

local values = {}

-- The numbers of vn_pattern_kind. In a list of patterns, one that stands twice is twice as likely.
local SMALL, UNIFORM, BELL, SCALES, SPECIAL, BITS, THRESHOLDS, MIXED, TIES, OFFSET, SPARSE, SPIKED, RAMP =
  0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12
values.PATTERNS = {
  small = SMALL, uniform = UNIFORM, bell = BELL, scales = SCALES, special = SPECIAL, bits = BITS,
  thresholds = THRESHOLDS, mixed = MIXED, ties = TIES, offset = OFFSET, sparse = SPARSE, spiked = SPIKED, ramp = RAMP,
}

local EVERY = {
  SMALL, SMALL, UNIFORM, UNIFORM, BELL, SCALES, SPECIAL, SPECIAL, BITS, THRESHOLDS, MIXED, MIXED, TIES, OFFSET, SPARSE,
  SPIKED, RAMP,
}
values.SCALAR_PATTERNS = { SMALL, UNIFORM, UNIFORM, SCALES, SPECIAL, SPECIAL, BITS, THRESHOLDS }

local INFINITY = math.huge
local NAMED = {
  any = { low = -INFINITY, high = INFINITY, nan = true, patterns = EVERY },
  finite = { patterns = EVERY },
  special = { low = -INFINITY, high = INFINITY, nan = true, patterns = { SPECIAL } },
  bits = { low = -INFINITY, high = INFINITY, nan = true, patterns = { BITS } },
  small = { low = -8, high = 8, whole = true, patterns = { SMALL, UNIFORM, UNIFORM, SPARSE, TIES } },
  normal = { low = -64, high = 64, patterns = { BELL } },
  uniform = { low = 0, high = 1, patterns = { UNIFORM } },
}
for _, named in pairs(NAMED) do
  named.domains = {}
end

---@param low any
---@param high any
function values.check_ends(low, high)
  for _, bound in pairs { low, high } do
    if type(bound) ~= "number" or bound ~= bound then arguments.refuse(bound, "an end of the range", "a number") end
  end
end

local RANGE = { low = "number", high = "number", nan = "boolean", whole = "boolean" }

---@param given any a name, `{low, high}` or `{low=, high=}`; a table may add `nan` and `whole`
---@param dtype vernier.Dtype
---@return vernier.Domain allowed
---@return integer[] patterns
function values.resolve(given, dtype)
  local named = NAMED[given == nil and "any" or given]
  if named then
    named.domains[dtype] = named.domains[dtype] or domain.of_dtype(dtype, named)
    return named.domains[dtype], named.patterns
  elseif type(given) ~= "table" or #given ~= 0 and #given ~= 2 then
    arguments.refuse(given, "values", "{low, high} or one of " .. arguments.names(NAMED))
  end
  local range = {}
  for key, value in pairs(given) do
    range[key == 1 and "low" or key == 2 and "high" or key] = value
  end
  values.check_ends(range.low, range.high)
  return domain.of_dtype(dtype, arguments.options(range, RANGE)), EVERY
end

-- The dtypes of the classes, simplest first. Stored replay strings count in this order, so it never changes, and
-- other dtypes are drawn only by name.
local DTYPES = {
  "float32", "float64", "int32", "int64", "int16", "int8", "uint8", "uint16", "uint32", "uint64", "float16", "bfloat16",
  "complex64", "complex128", "bool",
}

local CLASSES = {}
for class, kinds in pairs {
  all = "bool signed unsigned real complex",
  numeric = "signed unsigned real complex",
  real = "signed unsigned real",
  floating = "real complex",
  float = "real",
  complex = "complex",
  integer = "signed unsigned",
  signed = "signed",
  unsigned = "unsigned",
} do
  CLASSES[class] = {}
  for _, dtype in ipairs(DTYPES) do
    if kinds:find("%f[%a]" .. dtypes.by_name[dtype].kind) then table.insert(CLASSES[class], dtype) end
  end
end

---@param given any a class, a dtype, or a list of them; nil for all
---@return vernier.Dtype[]
function values.dtypes(given)
  if type(given) ~= "table" then
    local found = CLASSES[given == nil and "all" or given] or dtypes.by_name[given] and { given }
    if not found then arguments.refuse(given, "the class", "a dtype or one of " .. arguments.names(CLASSES)) end
    return found
  end
  arguments.check_list(given, "the dtypes")
  local list = {}
  for _, item in ipairs(given) do
    local found = values.dtypes(item)
    table.move(found, 1, #found, #list + 1, list)
  end
  return list
end

return values
