-- The floats of one byte. The codes and values written here are those of ml_dtypes.
local model = require "model"
local support = require "support"
local vn = require "vernier"

local holds, raises = model.assert_holds, support.raises
local inf, nan = math.huge, 0 / 0

-- The codes of the values in EDGES, and the number of finite values.
local EDGES = { 1, 1.5, -3, 0.0, -0.0, 1e30, inf, -inf, math.abs(nan) }
local FORMATS = {
  float8_e4m3fn = { max = 448, least = 2 ^ -9, finite = 254, 0x38, 0x3c, 0xc4, 0, 0x80, 0x7f, 0x7f, 0xff, 0x7f },
  float8_e5m2 = { max = 57344, least = 2 ^ -16, finite = 248, 0x3c, 0x3e, 0xc2, 0, 0x80, 0x7c, 0x7c, 0xfc, 0x7e },
  float8_e4m3fnuz = { max = 240, least = 2 ^ -10, finite = 255, 0x40, 0x44, 0xcc, 0, 0, 0x80, 0x80, 0x80, 0x80 },
  float8_e5m2fnuz = { max = 57344, least = 2 ^ -17, finite = 255, 0x40, 0x42, 0xc6, 0, 0, 0x80, 0x80, 0x80, 0x80 },
  float8_e8m0fnu = { max = 2 ^ 127, least = 2 ^ -127, finite = 255, 127, 128, 255, 255, 255, 227, 255, 255, 255 },
  float4_e2m1fn = { max = 6, least = 0.5, finite = 16, 2, 3, 0xd, 0, 8, 7, 7, 0xf, 8 },
}

local function codes(x) return x:bitcast "uint8":totable() end

for dtype, format in pairs(FORMATS) do
  describe(dtype, function()
    local all = vn.arange(0, 1 << vn.finfo(dtype).bits, 1, "uint8"):bitcast(dtype)
    local finite = all:take((~all:isfinite()):argsort()):slice(1, 1, all:isfinite():sum():item())

    it("has its limits and its codes", function()
      local sizes = finite:astype "float64":abs()
      assert.same({ format.finite, format.max, format.max, format.least },
        { #finite, vn.finfo(dtype).max, sizes:max():item(), vn.where(sizes:gt(0), sizes, inf):min():item() })
      for _, wide in ipairs { "float32", "float64", "complex64" } do
        assert.same({ table.unpack(format) }, codes(vn.tensor(EDGES, wide):astype(dtype)))
        assert.same(codes(finite), codes(finite:astype(wide):astype(dtype)))
      end
      assert.same(codes(finite), codes(vn.tensor(finite:totable(), dtype)))
    end)

    it("rounds as the reference does, at ties and beside them, from every dtype", function()
      local grid = finite:astype "float64":sort()
      local ties = (grid + grid:roll(1)) / 2
      local x = vn.concat { ties, vn.nextafter(ties, inf), vn.nextafter(ties, -inf), grid * 1.07, vn.tensor(EDGES) }
      for _, from in ipairs(support.DTYPES) do
        local source = x:astype(from)
        assert.same(codes((vn.reference(vn.astype, source, dtype))), codes(source:astype(dtype)), from)
        model.assert_identical(vn.reference(vn.astype, all, from), all:astype(from), from)
      end
    end)

    it("saturates on request", function()
      local expected = { format.max, format.max, 1 }
      holds(dtype, expected, vn.tensor { inf, 1e300, 1 }:astype(dtype, { saturate = true }))
      local low = dtype == "float8_e8m0fnu" and 0 or -inf
      assert.equal(vn.finfo(dtype).min, vn.tensor(low, "float16"):astype(dtype, { saturate = true }):item())
    end)

    it("computes in float32 and rounds once", function()
      local x, y = finite:expand_dims(2), finite
      for _, name in ipairs { "add", "multiply", "divide", "maximum", "less" } do
        local wide = vn[name](x:astype "float32", y:astype "float32")
        model.assert_identical(name == "less" and wide or wide:astype(dtype), vn[name](x, y), name)
      end
      local sorted = finite:sort()
      assert.same(finite:astype "float32":sort():totable(), sorted:totable())
      assert.equal(format.max, finite:item(finite:argmax():item()))
      local distinct = sorted:slice(1, sorted:le(0):sum():item() + 1, -1)
      assert.same(distinct:slice(1, 2, -1):totable(), vn.nextafter(distinct:slice(1, 1, -2), sorted[-1]):totable())
      holds(dtype, { { 4 } }, vn.ones({ 1, 4 }, dtype):matmul(vn.ones({ 4, 1 }, dtype)))
      assert.is_true(vn.all(finite:lt(1e300) & finite:gt(-inf)))
    end)

    it("is compared in its own steps", function()
      local one, two = vn.tensor(1, dtype), vn.tensor(2, dtype)
      local report = vn.compare(one, two, "exact")
      assert.same({ false, 1 / vn.finfo(dtype).eps }, { report.ok, report.max_ulps })
    end)
  end)
end

describe("a float of one byte", function()
  it("promotes to the first dtype that holds both", function()
    for _, row in ipairs {
      { "float4_e2m1fn", "float8_e4m3fn", "float8_e4m3fn" }, { "float8_e4m3fn", "float8_e5m2", "float16" },
      { "float8_e4m3fn", "float8_e4m3fnuz", "float16" }, { "float8_e5m2fnuz", "float16", "float16" },
      { "float8_e8m0fnu", "float16", "float32" }, { "float8_e8m0fnu", "bfloat16", "bfloat16" },
      { "float8_e5m2", "int8", "float16" }, { "float8_e5m2", "int32", "float64" },
      { "float4_e2m1fn", "bool", "float4_e2m1fn" }, { "float8_e4m3fn", "complex64", "complex64" },
    } do
      assert.same({ row[3], row[3] }, { vn.result_type(row[1], row[2]), vn.result_type(row[2], row[1]) })
    end
  end)

  it("prints its exact value", function()
    assert.equal('tensor({448.0,   nan}, "float8_e4m3fn")', tostring(vn.tensor({ 448, 500 }, "float8_e4m3fn")))
  end)

  it("refuses a number that it cannot stand for", function()
    raises("value", "nan does not fit float4_e2m1fn", vn.tensor, nan, "float4_e2m1fn")
    raises("value", "1000 does not fit", vn.add, vn.ones({}, "float8_e4m3fn"), 1000)
  end)
end)

describe("astype with saturate", function()
  it("clips integers and wider floats too", function()
    local saturate = { saturate = true }
    holds("int8", { 127, -128, 5 }, vn.tensor { 300, -300, 5 }:astype("int8", saturate))
    holds("uint8", { 0, 127 }, vn.tensor({ -1, 127 }, "int8"):astype("uint8", saturate))
    holds("int64", { math.maxinteger }, vn.tensor({ -1 }, "uint64"):astype("int64", saturate))
    holds("float16", { 65504, -65504 }, vn.tensor { 70000, -70000 }:astype("float16", saturate))
    assert.is_true(vn.all(vn.tensor(nan):astype("float8_e4m3fn", saturate):isnan()))
  end)
end)
