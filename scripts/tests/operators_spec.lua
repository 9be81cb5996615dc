-- Lua's operators on tensors, each against the op that it stands for.
local suite = require "suite"
local vn = require "vernier"

local OPERATORS = {
  { "+", function(x, y) return x + y end, 10, 5, gives = 15, dtypes = suite.NUMERIC },
  { "-", function(x, y) return x - y end, 10, 5, gives = 5, dtypes = suite.NUMERIC },
  { "*", function(x, y) return x * y end, 10, 5, gives = 50, dtypes = suite.NUMERIC },
  { "/", function(x, y) return x / y end, 10, 5, gives = 2, dtypes = suite.NUMERIC, of_integers = "float64" },
  { "^", function(x, y) return x ^ y end, 10, 5, gives = 100000, dtypes = suite.NUMERIC },
  { "//", function(x, y) return x // y end, 10, 5, gives = 2, dtypes = suite.ORDERED },
  { "//", function(x, y) return x // y end, 10, 3, gives = 3, dtypes = suite.ORDERED },
  { "%", function(x, y) return x % y end, 10, 3, gives = 1, dtypes = suite.ORDERED },
  { "&", function(x, y) return x & y end, 10, 6, gives = 2, dtypes = suite.INTEGER },
  { "|", function(x, y) return x | y end, 10, 6, gives = 14, dtypes = suite.INTEGER },
  { "~", function(x, y) return x ~ y end, 10, 6, gives = 12, dtypes = suite.INTEGER },
  { "<<", function(x, y) return x << y end, 10, 2, gives = 40, dtypes = suite.INTEGER },
  { ">>", function(x, y) return x >> y end, 10, 2, gives = 2, dtypes = suite.INTEGER },
}

suite.on_each_device("operators", function(device)
  for _, operator in ipairs(OPERATORS) do
    local symbol, apply, x, y = table.unpack(operator)

    it(("%d %s %d is %d with a tensor on either side or both"):format(x, symbol, y, operator.gives), function()
      for _, dtype in ipairs(operator.dtypes) do
        -- The cast wraps 100000 in the narrow integers, and makes it infinite in float16.
        local result_dtype = not suite.is_floating(dtype) and operator.of_integers or dtype
        local expected = vn.reference(vn.astype, vn.tensor(operator.gives), result_dtype)
        local left, right = vn.tensor(x, dtype, device), vn.tensor(y, dtype, device)
        for _, result in ipairs { apply(left, y), apply(x, right), apply(left, right) } do
          assert.all_close(expected, result, symbol == "^" and "tensorflow" or "exact")
          assert.equal(device, result.device)
        end
      end
    end)
  end

  it("mix the parts of complex numbers by the usual rules", function()
    for _, dtype in ipairs(suite.COMPLEX) do
      local z, w = vn.tensor(vn.complex(7, 1), dtype, device), vn.complex(1, -2)
      assert.all_equal(vn.complex(8, -1), z + w)
      assert.all_equal(vn.complex(-6, -3), w - z)
      assert.all_equal(vn.complex(9, -13), z * w)
      assert.all_equal(vn.complex(-7, -1), -z)
      assert.all_close(vn.complex(1, 3), z / w)
      assert.all_close(vn.complex(48, 14), z ^ 2)
    end
  end)

  it("refuse // and % of complex numbers", function()
    for _, dtype in ipairs(suite.COMPLEX) do
      local z = vn.tensor(10, dtype, device)
      suite.assert_refuses("type", dtype, function() return z // 5 end)
      suite.assert_refuses("type", dtype, function() return z % 3 end)
    end
  end)

  it("round // down, give % the divisor's sign, and give 0 for an integer divisor of 0", function()
    for _, dtype in ipairs { "int8", "int16", "int32", "int64" } do
      local x, y = vn.tensor({ 7, -7, 7, -7, 7 }, dtype, device), { 2, 2, -2, -2, 0 }
      assert.all_equal({ 3, -4, -4, 3, 0 }, x // y)
      assert.all_equal({ 1, 1, -1, -1, 0 }, x % y)
    end
  end)

  it("shift every bit out at the width of the dtype, and not before", function()
    for _, dtype in ipairs(suite.INTEGER) do
      local limits, signed = vn.iinfo(dtype), dtype:find "^int"
      local shifts = vn.tensor({ limits.bits - 1, limits.bits, limits.bits + 1 }, dtype, device)
      local top_bit = signed and limits.min or 1 << (limits.bits - 1)
      assert.all_equal(vn.tensor({ top_bit, 0, 0 }, dtype), 1 << shifts)
      assert.all_equal(signed and { -1, -1, -1 } or { 1, 0, 0 }, vn.tensor(top_bit, dtype, device) >> shifts)
    end
  end)

  it("negate and invert, wrapping at the ends of an integer dtype", function()
    local x = vn.tensor({ 5, 0, -128 }, "int8", device)
    assert.all_equal({ -5, 0, -128 }, -x)
    assert.all_equal({ -6, -1, 127 }, ~x)
  end)
end)
