local model = require "model"
local support = require "support"
local vn = require "vernier"

local holds, raises = model.assert_holds, support.raises

local NAMES = {
  b = "bool", i1 = "int8", i2 = "int16", i4 = "int32", i8 = "int64", u1 = "uint8", u2 = "uint16", u4 = "uint32",
  u8 = "uint64", f2 = "float16", bf = "bfloat16", f4 = "float32", f8 = "float64", c8 = "complex64", cc = "complex128",
}

-- Rows and columns go in the order of support.DTYPES. The last three columns are a weak integer, float and complex.
local TABLE = [[
b  i1 i2 i4 i8 u1 u2 u4 u8 f2 bf f4 f8 c8 cc   i8 f8 cc
i1 i1 i2 i4 i8 i2 i4 i8 f8 f2 bf f4 f8 c8 cc   i1 f8 cc
i2 i2 i2 i4 i8 i2 i4 i8 f8 f4 f4 f4 f8 c8 cc   i2 f8 cc
i4 i4 i4 i4 i8 i4 i4 i8 f8 f8 f8 f8 f8 cc cc   i4 f8 cc
i8 i8 i8 i8 i8 i8 i8 i8 f8 f8 f8 f8 f8 cc cc   i8 f8 cc
u1 i2 i2 i4 i8 u1 u2 u4 u8 f2 bf f4 f8 c8 cc   u1 f8 cc
u2 i4 i4 i4 i8 u2 u2 u4 u8 f4 f4 f4 f8 c8 cc   u2 f8 cc
u4 i8 i8 i8 i8 u4 u4 u4 u8 f8 f8 f8 f8 cc cc   u4 f8 cc
u8 f8 f8 f8 f8 u8 u8 u8 u8 f8 f8 f8 f8 cc cc   u8 f8 cc
f2 f2 f4 f8 f8 f2 f4 f8 f8 f2 f4 f4 f8 c8 cc   f2 f2 c8
bf bf f4 f8 f8 bf f4 f8 f8 f4 bf f4 f8 c8 cc   bf bf c8
f4 f4 f4 f8 f8 f4 f4 f8 f8 f4 f4 f4 f8 c8 cc   f4 f4 c8
f8 f8 f8 f8 f8 f8 f8 f8 f8 f8 f8 f8 f8 cc cc   f8 f8 cc
c8 c8 c8 cc cc c8 c8 cc cc c8 c8 c8 cc c8 cc   c8 c8 c8
cc cc cc cc cc cc cc cc cc cc cc cc cc cc cc   cc cc cc
]]

describe("promotion", function()
  local cells = TABLE:gmatch "%w+"
  for _, left in ipairs(support.DTYPES) do
    local row = {}
    for column = 1, #support.DTYPES + 3 do
      row[column] = NAMES[cells()]
    end

    it("takes " .. left .. " with every dtype", function()
      for column, right in ipairs(support.DTYPES) do
        local x, y, wanted = support.data({ 9 }, left, 1), support.data({ 9 }, right, 2), row[column]
        assert.equal(wanted, vn.result_type(left, right), right)
        model.assert_identical(x:astype(wanted) + y:astype(wanted), x + y, right)
        assert.equal(wanted, (x * y[1]).dtype, "rank 0 is not weak")
        assert.equal(wanted, vn.where(true, x, y).dtype, right)
        assert.equal(wanted, vn.matmul(x, y).dtype, right)
      end
    end)

    it("takes " .. left .. " with weak scalars and tables", function()
      local x = vn.ones({ 1 }, left)
      assert.equal(left, (x * true).dtype)
      for i, weak in ipairs { 2, 2.0, vn.complex(2, 0) } do
        local wanted = row[#support.DTYPES + i]
        for _, product in ipairs { x * weak, weak * x, x * { weak }, { weak } * x, vn.where(false, x, weak) } do
          model.assert_identical(vn.tensor({ 2 }, wanted), product)
        end
        assert.equal(wanted, vn.result_type(x, weak))
      end
    end)
  end

  it("rounds a weak float to the tensor's dtype first", function()
    holds("bool", { true }, vn.tensor({ 0.1 }, "float32"):eq(0.1))
    holds("float16", { 2048 }, vn.tensor({ 2048 }, "float16") + 1.0000001)
  end)

  it("refuses a weak integer that does not fit", function()
    raises("value", "128 does not fit int8", vn.add, vn.ones({ 1 }, "int8"), 128)
    raises("value", "-1 does not fit uint8", vn.multiply, { 1, -1 }, vn.ones({ 2 }, "uint8"))
    raises("value", "-1 does not fit uint64", vn.add, vn.ones({ 1 }, "uint64"), -1)
    raises("value", "300 does not fit uint8", vn.where, true, vn.ones({ 1 }, "uint8"), 300)
  end)

  it("compares with any weak integer exactly", function()
    local x = vn.tensor({ 0, 44, 255 }, "uint8")
    holds("bool", { false, false, false }, x:eq(300))
    holds("bool", { true, true, true }, x:gt(-1))
    holds("bool", { true, false, false }, vn.less({ -1, 300, 255 }, x))
    holds("bool", { true }, vn.tensor({ -1 }, "uint64"):gt(-1))
  end)

  it("compares int64 with uint64 exactly", function()
    local signed, unsigned = model.special_pairs("int64", "uint64")
    local function order(index)
      local a, b = signed:item(index[1]), unsigned:item(index[1])
      return (a < 0 or math.ult(a, b)) and -1 or a == b and 0 or 1
    end
    local expected = model.build(signed.shape, "int8", order)
    for name, mirrored in pairs { eq = "eq", ne = "ne", lt = "gt", le = "ge", gt = "lt", ge = "le" } do
      model.assert_identical(expected[name](expected, 0), signed[name](signed, unsigned), name)
      model.assert_identical(expected[name](expected, 0), unsigned[mirrored](unsigned, signed), name)
    end
  end)

  it("gives NumPy's result types for ops that change the kind", function()
    local function result(name, dtype)
      local x = vn.ones({ 1, 1 }, dtype)
      return vn[name](x, (name == "divide" or name == "complex") and x or nil).dtype
    end
    for _, case in ipairs {
      { "divide", "int8", "float64" }, { "divide", "bool", "float64" }, { "divide", "float16", "float16" },
      { "sqrt", "int8", "float16" }, { "sqrt", "int16", "float32" }, { "sqrt", "int32", "float64" },
      { "floor", "int16", "int16" }, { "abs", "complex64", "float32" }, { "angle", "complex128", "float64" },
      { "sum", "int8", "int64" }, { "sum", "uint8", "uint64" }, { "sum", "bool", "int64" },
      { "sum", "float16", "float16" }, { "mean", "int8", "float64" }, { "mean", "bfloat16", "bfloat16" },
      { "max", "uint8", "uint8" }, { "complex", "float32", "complex64" }, { "complex", "float64", "complex128" },
      { "fft2d", "float32", "complex64" }, { "fft2d", "int32", "complex128" },
    } do
      assert.equal(case[3], result(case[1], case[2]), case[1] .. " of " .. case[2])
    end
  end)
end)
