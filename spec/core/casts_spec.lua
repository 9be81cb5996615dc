local model = require "model"
local support = require "support"
local vn = require "vernier"

local holds, identical = model.assert_holds, model.assert_identical
local inf, nan = math.huge, 0 / 0

local function decode(bits, dtype)
  local precision, lowest, highest = table.unpack(model.FORMATS[dtype])
  local unit = 1 << precision - 1
  local exponent, fraction = (bits & 0x7fff) // unit, bits % unit
  local size = exponent > 2 * highest and (fraction == 0 and inf or nan)
    or exponent == 0 and fraction / unit * 2.0 ^ lowest
    or (1 + fraction / unit) * 2.0 ^ (exponent - highest)
  return bits >= 0x8000 and -size or size
end

-- Each case runs on both backends, which share no conversion code.
for backend, astype in pairs {
  cpu = vn.astype,
  reference = function(x, dtype) return (vn.reference(vn.astype, x, dtype)) end,
} do
  describe("astype on the " .. backend .. " backend", function()
    for _, dtype in ipairs { "float16", "bfloat16" } do
      local patterns = vn.arange(65536):astype "uint16":bitcast(dtype)

      it("widens and narrows every " .. dtype, function()
        local expected = model.build({ 65536 }, "float64", function(index) return decode(index[1] - 1, dtype) end)
        identical(expected, astype(patterns, "float64"))
        identical(expected, astype(patterns, "float32"):astype "float64")
        identical(patterns, astype(expected, dtype))
        identical(patterns, astype(expected:astype "float32", dtype))
      end)

      for _, source in ipairs { "float32", "float64" } do
        it(("rounds %s once, at and around every tie of %s"):format(source, dtype), function()
          local values, expected = {}, {}
          for bits = 0, dtype == "float16" and 0x7bff or 0x7f7f do
            local low = decode(bits, dtype)
            local tie = low + model.gap(low, dtype) / 2
            local gap, at = model.gap(tie, source), 3 * bits
            values[at + 1], values[at + 2], values[at + 3] = tie - gap, tie, tie + gap
            expected[at + 1], expected[at + 2], expected[at + 3] = bits, bits + bits % 2, bits + 1
          end
          local x, bits = vn.tensor(values, source), vn.tensor(expected, "uint16")
          identical(bits, astype(x, dtype):bitcast "uint16")
          identical(bits | 0x8000, astype(-x, dtype):bitcast "uint16")
        end)
      end
    end

    it("rounds a long integer once", function()
      for dtype, precision in pairs { bfloat16 = 8, float32 = 24, float64 = 53 } do
        local base, half = 1 << 62, 1 << 62 - precision
        local x = vn.tensor { base + half - 1, base + half, base + half + 1, base + 3 * half - 1, base + 3 * half }
        local expected = vn.tensor { base, base, base + 2 * half, base + 2 * half, base + 4 * half }:astype "float64"
        identical(expected, astype(x, dtype):astype "float64", dtype)
        identical(-expected, astype(-x, dtype):astype "float64", dtype)
        identical(2 * expected, astype(x:bitcast "uint64" * 2, dtype):astype "float64", dtype)
      end
      holds("bfloat16", 0x1.02p30, astype(vn.tensor((1 << 30) + (1 << 22) + 1, "int32"), "bfloat16"))
      holds("float16", { 65504, inf }, astype(vn.tensor { 65519, 65520 }, "float16"))
    end)

    it("rounds once from every integer dtype, at every size", function()
      for _, source in ipairs(support.INTEGERS) do
        for dtype, precision in pairs { bfloat16 = 8, float32 = 24 } do
          local values, expected = {}, {}
          for power = precision + 1, vn.iinfo(source).bits - 2 do
            local base, half = 1 << power, 1 << power - precision
            table.move({ base + half + 1, base + 3 * half - 1 }, 1, 2, #values + 1, values)
            table.move({ base + 2.0 * half, base + 2.0 * half }, 1, 2, #expected + 1, expected)
          end
          holds("float64", expected, astype(vn.tensor(values, source), dtype):astype "float64")
        end
      end
    end)

    it("truncates and saturates floats, and turns NaN into 0", function()
      for _, source in ipairs(support.REALS) do
        for _, dtype in ipairs(support.INTEGERS) do
          local info, signed = vn.iinfo(dtype), dtype:find "^i"
          local x = vn.tensor({ 1.75, -0.75, -1.75, nan, inf, -inf }, source)
          holds(dtype, { 1, 0, signed and -1 or 0, 0, info.max, info.min }, astype(x, dtype))
          local limit = 2.0 ^ (info.bits - (signed and 1 or 0))
          if limit < vn.finfo(source).max then
            local gap = math.max(model.gap(limit / 2, source), 1)
            holds(dtype, { info.max, info.max - math.tointeger(gap) + 1, info.min },
              astype(vn.tensor({ limit, limit - gap, -limit }, source), dtype))
          end
        end
      end
    end)

    it("wraps integers", function()
      for _, source in ipairs(support.INTEGERS) do
        for _, dtype in ipairs(support.INTEGERS) do
          local values, expected = model.specials(source), {}
          for i, value in ipairs(values) do
            expected[i] = model.wrap(value, dtype)
          end
          holds(dtype, expected, astype(vn.tensor(values, source), dtype))
        end
      end
    end)

    it("makes true of anything but zero, and drops imaginary parts", function()
      holds("bool", { false, true, true, true }, astype(vn.tensor { -0.0, 5e-324, nan, 256 }, "bool"))
      holds("bool", { true, false }, astype(vn.tensor { 1 << 32, 0 }, "bool"))
      holds("bool", { true, false }, astype(vn.complex({ 0, 0 }, { 2, 0 }), "bool"))
      holds("float32", { 1 }, astype(vn.complex({ 1 }, 2), "float32"))
    end)
  end)
end

describe("astype", function()
  for _, source in ipairs(support.DTYPES) do
    it("agrees with the reference from " .. source .. " to every dtype", function()
      local size = support.bytes_of(source)
      local noise = vn.frombytes(support.data({ 4200 * size }, "uint8"):tobytes(), source, { 42, 100 })
      for _, x in ipairs { vn.tensor(model.specials(source), source), noise, support.in_layout(noise, "transposed") } do
        for _, dtype in ipairs(support.DTYPES) do
          identical(vn.reference(vn.astype, x, dtype), x:astype(dtype), dtype)
        end
      end
    end)
  end

  it("always copies, unlike to and contiguous", function()
    local x = vn.tensor { 1, 2 }
    local cast, copy = x:astype "int64", x:copy()
    cast[1], copy[1] = 5, 5
    holds("int64", { 1, 2 }, x)
    assert.is_true(rawequal(x, x:to "cpu") and rawequal(x, x:contiguous()))
    assert.same({ 1 }, x:flip():contiguous().strides)
  end)
end)

describe("bitcast", function()
  it("keeps the bytes, and rescales the last axis", function()
    holds("int32", { 0x3f800000 }, vn.ones({ 1 }, "float32"):bitcast "int32")
    holds("uint8", { { 2, 1 }, { 4, 3 } }, vn.tensor({ { 0x0102 }, { 0x0304 } }, "int16"):bitcast "uint8")
    for layout, x in support.layouts(support.data({ 3, 4 }, "int64")) do
      for _, dtype in ipairs(support.NUMERIC) do
        assert.is_true(x:tobytes() == x:bitcast(dtype):tobytes(), layout .. " as " .. dtype)
      end
    end
    support.raises("shape", "[3]", vn.bitcast, vn.zeros({ 3 }, "int8"), "int16")
  end)

  it("gives aligned elements from a view at an odd offset", function()
    local x = vn.arange(17):astype "uint8":slice(1, 2, 17):bitcast "int64"
    holds("int64", { 0x0807060504030202, 0x100f0e0d0c0b0a0a }, x + 1)
  end)
end)
