local model = require "model"
local support = require "support"
local vn = require "vernier"

local holds, raises = model.assert_holds, support.raises

describe("vn.tensor", function()
  it("infers the dtype from all of the data", function()
    holds("int64", { { 1, 2 }, { 3, 4 } }, vn.tensor { { 1, 2 }, { 3, 4 } })
    holds("float64", { 1, 2.5 }, vn.tensor { 1, 2.5 })
    holds("float64", { 1, 2 }, vn.tensor { 1, 2.0 })
    holds("float64", {}, vn.tensor {})
    holds("bool", { true, false }, vn.tensor { true, false })
    holds("int64", { 1, 5 }, vn.tensor { true, 5 })
    holds("complex128", { vn.complex(3, 0), vn.complex(1, 2) }, vn.tensor { 3, vn.complex(1, 2) })
    holds("int64", 7, vn.tensor(7))
    assert.same({ 2, 0 }, vn.tensor { {}, {} }.shape)
  end)

  it("keeps 64-bit integers exact", function()
    local values = { math.mininteger, (1 << 53) + 1, math.maxinteger }
    holds("int64", values, vn.tensor(values))
  end)

  it("refuses values that the dtype cannot hold", function()
    raises("value", "128 does not fit int8", vn.tensor, { 127, 128 }, "int8")
    raises("value", "-1 does not fit uint32", vn.tensor, -1, "uint32")
    raises("value", "does not fit int32", vn.tensor, { 0 / 0 }, "int32")
    raises("type", "complex", vn.tensor, { vn.complex(1, 2) }, "float32")
  end)

  it("copies a tensor", function()
    local x = vn.tensor { 1, 2 }
    vn.tensor(x)[1] = 9
    holds("int64", { 1, 2 }, x)
    holds("float32", { 1, 2 }, vn.tensor(x, "float32"))
  end)

  it("takes back the wrapped form of a large uint64", function()
    local top = vn.frombytes(("\255"):rep(8), "uint64", {})
    assert.equal(-1, top:item())
    assert.equal(2.0 ^ 64, top:astype "float64":item())
    assert.is_true(top == vn.tensor(-1, "uint64"))
    assert.is_true(top == vn.full({}, -1, "uint64"))
    assert.is_true(top == vn.full_like(top, -1))
  end)

  for _, dtype in ipairs(support.DTYPES) do
    it("round-trips " .. dtype .. " through tables and bytes", function()
      for _, x in ipairs { vn.tensor(model.specials(dtype), dtype), support.data({ 2, 3, 4 }, dtype) } do
        for layout, view in support.layouts(x) do
          assert.equal(x.size * support.bytes_of(dtype), #view:tobytes())
          model.assert_identical(x, vn.tensor(view:totable(), dtype), layout)
          model.assert_identical(x, vn.frombytes(view:tobytes(), dtype, x.shape), layout)
        end
      end
    end)
  end
end)

describe("the constructors", function()
  it("fill every dtype", function()
    for _, dtype in ipairs(support.DTYPES) do
      local like = support.data({ 2 }, dtype)
      for _, x in ipairs { vn.zeros({ 2 }, dtype), vn.zeros_like(like), vn.full({ 2 }, 0, dtype) } do
        assert.same({ dtype, ("\0"):rep(2 * support.bytes_of(dtype)) }, { x.dtype, x:tobytes() })
      end
      for _, x in ipairs { vn.ones({ 2 }, dtype), vn.ones_like(like), vn.full_like(like, 1) } do
        model.assert_identical(vn.tensor({ 1, 1 }, dtype), x)
      end
    end
  end)

  it("default to float64, or to the kind of the value", function()
    holds("float64", { 0, 0 }, vn.zeros { 2 })
    holds("float64", 1, vn.ones {})
    holds("int64", { 3 }, vn.full({ 1 }, 3))
    holds("bool", { true }, vn.full({ 1 }, true))
    holds("complex128", { vn.complex(1, 2) }, vn.full({ 1 }, vn.complex(1, 2)))
    assert.equal(-math.huge, 1 / vn.full({ 1 }, -0.0):item())
  end)

  it("clear memory that an earlier tensor used", function()
    for _, size in ipairs { 100, 1 << 16, 1 << 20 } do
      vn.ones { size }:free()
      assert.is_true(vn.zeros { size }:tobytes() == ("\0"):rep(8 * size))
    end
  end)

  it("make identity matrices", function()
    holds("float64", { { 1, 0 }, { 0, 1 } }, vn.eye(2))
    holds("int8", { { 1, 0, 0 }, { 0, 1, 0 } }, vn.eye(2, 3, "int8"))
    holds("bool", { { true }, { false } }, vn.eye(2, 1, "bool"))
    assert.same({ 0, 0 }, vn.eye(0).shape)
  end)

  it("make half-open ranges", function()
    holds("int64", { 0, 1, 2 }, vn.arange(3))
    holds("float64", { 0, 1, 2 }, vn.arange(3.0))
    holds("int64", { 5, 3, 1 }, vn.arange(5, 0, -2))
    holds("float64", { 1, 1.25, 1.5, 1.75 }, vn.arange(1, 2, 0.25))
    holds("float16", { 0, 1 }, vn.arange(2, nil, nil, "float16"))
    holds("int64", {}, vn.arange(3, 1))
    local top = math.maxinteger
    holds("int64", { top - 2, top - 1 }, vn.arange(top - 2, top))
    holds("int64", { -top - 1, -1, top - 1 }, vn.arange(-top - 1, top, top))
    raises("value", "step", vn.arange, 0, 1, 0)
    raises("value", "finite", vn.arange, math.huge)
    raises("value", "does not fit int8", vn.arange, 0, 300, 100, "int8")
  end)

  it("space points evenly, and hit both ends", function()
    holds("float64", { 0, 0.25, 0.5, 0.75, 1 }, vn.linspace(0, 1, 5))
    holds("float64", { 2 }, vn.linspace(2, 3, 1))
    holds("float32", {}, vn.linspace(2, 3, 0, "float32"))
    holds("float64", { -1e308, 0, 1e308 }, vn.linspace(-1e308, 1e308, 3))
    holds("int32", { -1, -1, 0, 1 }, vn.linspace(-1, 1, 4, "int32"))
    for count = 2, 60 do
      assert.equal(0.7, vn.linspace(0.1, 0.7, count):item(-1))
    end
  end)

  it("read little-endian bytes", function()
    holds("int16", { { 0x0201 }, { -2 } }, vn.frombytes("\1\2\254\255", "int16", { 2, 1 }))
    holds("complex64", vn.complex(1.5, -2), vn.frombytes(string.pack("<ff", 1.5, -2), "complex64", {}))
    assert.equal("\1\0", vn.frombytes("\2\0", "bool", { 2 }):tobytes())
    raises("value", "4 bytes, not 3", vn.frombytes, "abc", "int16", { 2 })
  end)
end)

describe("a tensor", function()
  local x = vn.arange(24):reshape { 2, 3, 4 }

  it("has its fields", function()
    assert.same({ { 2, 3, 4 }, 3, 24, "int64", "cpu", { 12, 4, 1 }, 2 },
      { x.shape, x.ndim, x.size, x.dtype, x.device, x.strides, #x })
    x.shape[1] = 99
    assert.equal(2, x.shape[1])
    raises("type", "'shape'", function() x.shape = { 24 } end)
    raises("type", "'shpae'", function() return x.shpae end)
    raises("shape", "rank 0", function() return #vn.tensor(1) end)
  end)

  it("reads elements counting from 1, or back from -1", function()
    assert.same({ 0, 23, 14, 7 }, { x:item(1, 1, 1), x:item(-1, -1, -1), x:item(2, 1, 3), vn.full({ 1, 1 }, 7):item() })
    raises("value", "start at 1", x.item, x, 0, 1, 1)
    raises("value", "5 is out of range", x.item, x, 1, 1, 5)
    raises("shape", "[2, 3, 4]", x.item, x)
    raises("shape", "[2, 3, 4]", x.item, x, 1, 1)
  end)

  it("gives Lua values of the matching type", function()
    assert.equal("integer", math.type(vn.tensor(1, "uint8"):item()))
    assert.equal("float", math.type(vn.tensor(1, "float16"):item()))
    assert.is_false(vn.tensor(false):item())
    local z = vn.tensor(vn.complex(1.5, -2), "complex64"):item()
    assert.same({ 1.5, -2 }, { z.re, z.im })
  end)

  it("is walked by ipairs along its first axis", function()
    local seen = {}
    for i, element in ipairs(vn.tensor { false, true, false }) do
      seen[i] = element:item()
    end
    assert.same({ false, true, false }, seen)
    assert.is_nil(x[3])
    assert.is_nil(vn.zeros { 0 }[1])
    raises("value", "start at 1", function() return x[0] end)
    raises("value", "4 is out of range", function() return x[4] end)
  end)
end)

describe("printing", function()
  local function digits(value, dtype)
    return tostring(vn.tensor(value, dtype)):match "^tensor%((.-),"
  end

  it("shows values, dtype and rows", function()
    assert.equal('tensor({{ 1,  2},\n        {30, -4}}, "int8")', tostring(vn.tensor({ { 1, 2 }, { 30, -4 } }, "int8")))
    assert.equal("18446744073709551615", digits(-1, "uint64"))
    assert.equal("0.1-0.2i", digits(vn.complex(0.1, -0.2), "complex64"))
    assert.same({ "-0.0", "inf", "-inf", "nan" }, { digits(-0.0), digits(1 / 0), digits(-1 / 0), digits(0 / 0) })
    assert.matches("[0, 3]", tostring(vn.zeros { 0, 3 }), 1, true)
  end)

  it("summarises a large tensor, however it is shaped", function()
    assert.matches("2, ..., 1997", tostring(vn.arange(2000)), 1, true)
    local many = {}
    for axis = 1, 16 do
      many[axis] = 4
    end
    assert.is_true(#tostring(vn.tensor(1):broadcast_to(many)) < 100000)
  end)

  ---Whether a decimal of `count` digits rounds to `value`. Only the two around it can.
  local function has_form(value, dtype, count)
    local mantissa, exponent = ("%." .. count - 1 .. "e"):format(value):gsub("%.", ""):match "(%d+)e(.*)"
    for step = -1, 1 do
      local text = ("%de%d"):format(tonumber(mantissa) + step, tonumber(exponent) - count + 1)
      if model.round(tonumber(text), dtype) == value then return true end
    end
    return false
  end

  for _, dtype in ipairs(support.REALS) do
    it("uses the shortest digits that round-trip in " .. dtype, function()
      local whole = "int" .. 8 * support.bytes_of(dtype)
      local values = support.data({ 1500 }, whole):bitcast(dtype):abs():totable()
      local precision, lowest, highest = table.unpack(model.FORMATS[dtype])
      for exponent = lowest - precision + 1, highest do -- the gap below a power of two is the smaller one
        values[#values + 1] = 2.0 ^ exponent
      end
      for _, value in ipairs(values) do
        if value > 0 and value < math.huge then
          local text = digits(value, dtype)
          local count = #text:gsub("e.*", ""):gsub("%.", ""):match "^0*(.-)0*$"
          if model.round(tonumber(text), dtype) ~= value then error(("%s is not %a"):format(text, value)) end
          if count > 1 and has_form(value, dtype, count - 1) then error(text .. " has a shorter form") end
        end
      end
    end)
  end
end)

describe("the facts", function()
  it("give the limits of dtypes", function()
    assert.same({ eps = 2 ^ -10, tiny = 2 ^ -14, smallest_normal = 2 ^ -14, min = -65504, max = 65504, bits = 16,
      resolution = 0x1.064p-10, dtype = "float16" }, vn.finfo "float16")
    assert.same({ 2 ^ -7, 2 ^ -126, 0x1.fep127 }, { vn.finfo "bfloat16".eps, vn.finfo "bfloat16".tiny,
      vn.finfo "bfloat16".max })
    assert.equal(0x1.fffffep127, vn.finfo "float32".max)
    assert.same({ 0x1.fffffffffffffp1023, 1e-15 }, { vn.finfo "float64".max, vn.finfo "float64".resolution })
    assert.same(vn.finfo "float32", vn.finfo "complex64")
    assert.same({ min = -128, max = 127, bits = 8, dtype = "int8" }, vn.iinfo "int8")
    assert.same({ min = 0, max = -1, bits = 64, dtype = "uint64" }, vn.iinfo "uint64")
    raises("type", "int8", vn.finfo, "int8")
    raises("type", "float32", vn.iinfo, "float32")
  end)

  it("describe the process", function()
    assert.equal("cpu", vn.devices()[1])
    assert.is_boolean(vn.is_built_with_cuda())
    assert.matches("^%d+%.%d+%.%d+", vn.version)
    assert.is_true(vn.clock() <= vn.clock())
    raises("value", "not 0", vn.set_threads, 0)
  end)

  it("count memory", function()
    collectgarbage()
    collectgarbage()
    local before = vn.memory()
    local x = vn.zeros { 1000 }
    assert.equal(before.tensors + 1, vn.memory().tensors)
    assert.is_true(vn.memory().host >= before.host + 8000)
    x:free()
    assert.same({ before.tensors, before.host }, { vn.memory().tensors, vn.memory().host })
  end)
end)
