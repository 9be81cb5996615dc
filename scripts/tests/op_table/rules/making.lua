-- Rules for the ops that make or convert tensors. Most share their code with the reference, so their
-- elements are predicted in plain Lua. rules.lua explains the fields.
local shapes = require "op_table.shapes"
local suite = require "suite"
local vn = require "vernier"

local rules = {}

local PACKING = {
  bool = "B", int8 = "i1", int16 = "i2", int32 = "i4", int64 = "i8", uint8 = "I1", uint16 = "I2", uint32 = "I4",
  uint64 = "i8", float16 = "I2", bfloat16 = "I2", float32 = "f", float64 = "d", complex64 = "ff", complex128 = "dd",
}

---A number as an element of a dtype reads, by the reference's rounding.
local function as_element(number, dtype)
  return vn.reference(vn.astype, vn.tensor(number), dtype):item()
end

local function filled(shape, value, dtype)
  return shape, function() return value end, dtype
end

for name, value in pairs { zeros = 0, ones = 1 } do
  rules[name] = {
    draw = function(d) return d:shape(), d:unless_default "float64", d.device end,
    predict = function(shape, dtype)
      return filled(shape, as_element(value, dtype or "float64"), dtype or "float64")
    end,
  }
  rules[name .. "_like"] = {
    draw = function(d) return d:tensor(d:shape()), d:maybe(d:other_dtype()) end,
    predict = function(x, dtype) return filled(x.shape, as_element(value, dtype or x.dtype), dtype or x.dtype) end,
  }
end

rules.full = {
  draw = function(d) return d:shape(), d:tensor({}):item(), d.dtype, d.device end,
  predict = filled,
}

rules.full_like = {
  draw = function(d) return d:tensor(d:shape()), d:tensor({}):item() end,
  predict = function(x, value) return filled(x.shape, value, x.dtype) end,
}

rules.eye = {
  draw = function(d) return d.g:integer(0, 40), d:maybe(d.g:integer(0, 40)), d:unless_default "float64", d.device end,
  predict = function(n, m, dtype)
    local zero, one = as_element(0, dtype or "float64"), as_element(1, dtype or "float64")
    return { n, m or n }, function(index)
      if index[1] == index[2] then return one end
      return zero
    end, dtype or "float64"
  end,
}

---An end of a progression that the dtype can hold. Eighths keep every step exact in Lua.
local function draw_end(d)
  if d.dtype == "bool" then return d.g:integer(0, 1) end
  local whole = d.g:integer(d.dtype:find "^u" and 0 or -100, 100)
  return suite.is_floating(d.dtype) and whole / 8 or whole
end

rules.arange = {
  draw = function(d)
    local step = suite.is_floating(d.dtype) and d:position(20) / 8 or d:position(20)
    return draw_end(d), draw_end(d), d:maybe(step), d.dtype, d.device
  end,
  predict = function(start, stop, step, dtype)
    local values = {}
    for value = start, stop, step or 1 do
      if value ~= stop then values[#values + 1] = value end
    end
    return { #values }, function(index) return as_element(values[index[1]], dtype) end, dtype
  end,
}

rules.linspace = {
  draw = function(d) return draw_end(d), draw_end(d), d.g:choice { 0, 1, 2, 3, 5, 9, 33, 257 }, d.dtype, d.device end,
  predict = function(first, last, count, dtype)
    return { count }, function(index)
      local value = first + (last - first) * (index[1] - 1) / math.max(count - 1, 1)
      return as_element(dtype:find "int" and math.floor(value) or value, dtype)
    end, dtype
  end,
}

rules.astype = {
  draw = function(d)
    return d:tensor(d:shape()), d.g:choice(d.smooth and { "float64", "complex128" } or suite.ALL)
  end,
  predict = function(x, dtype) return x.shape, nil, dtype end,
}

local function width(dtype) return string.packsize("<" .. PACKING[dtype]) end

local function unpack_element(dtype, bytes, position)
  local value, imaginary = string.unpack("<" .. PACKING[dtype], bytes, position * width(dtype) + 1)
  if dtype == "bool" then return value ~= 0 end
  if dtype == "bfloat16" then return (string.unpack("<f", string.pack("<I4", value << 16))) end
  if dtype ~= "float16" then return suite.is_complex(dtype) and vn.complex(value, imaginary) or value end
  local sign, exponent, fraction = value >> 15 == 1 and -1.0 or 1.0, value >> 10 & 31, value & 1023
  if exponent == 31 then return fraction == 0 and sign * math.huge or 0 / 0 end
  return sign * (exponent == 0 and fraction * 2.0 ^ -24 or (1024 + fraction) * 2.0 ^ (exponent - 25))
end

rules.bitcast = {
  draw = function(d)
    local dtype, shape = d.g:choice(suite.ALL), d:shape()
    if width(dtype) ~= width(d.dtype) then
      local ratio = math.max(width(dtype) // width(d.dtype), 1)
      shape[math.max(#shape, 1)] = ((shape[#shape] or 1) + ratio - 1) // ratio * ratio
    end
    return d:tensor(shape), dtype
  end,
  -- The reference keeps values rather than bits, so only the prediction can follow a NaN's payload.
  allow = function(_, x) return vn.any(vn.isnan(x)) and { atol = math.huge } or suite.EXACT end,
  predict = function(x, dtype)
    local shape, bytes = x.shape, x:tobytes()
    if #shape > 0 then shape[#shape] = shape[#shape] * width(x.dtype) // width(dtype) end
    return shape, function(index) return unpack_element(dtype, bytes, shapes.position(index, shape)) end, dtype
  end,
  gradient = "refused",
}

return rules
