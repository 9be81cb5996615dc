local support = require "support"
local vn = require "vernier"

describe("vn.describe", function()
  it("gives the statistics of the finite elements, and counts the special ones", function()
    local d = vn.describe(vn.tensor({ { 3, -1, 0 / 0, -0.0 }, { -math.huge, 1e-40, 4, 0 } }, "float32"))
    assert.same({ 8, -1, 4, 1, 1, 2, 1 }, { d.size, d.min, d.max, d.nan, d.inf, d.zeros, d.subnormals })
    assert.all_close({ 1, math.sqrt(20 / 6) }, { d.mean, d.std })
    assert.equal("float32 [2, 4]\n  min -1.0, max 4.0, mean 1, std 1.82574\n  1 NaN, 1 infinite, 2 zero, 1 subnormal",
      tostring(d))
    support.raises("value", "no field 'nans'", function() return d.nans end)
  end)

  it("neither overflows nor rounds integers", function()
    local d = vn.describe { 1.5e308, 1.5e308, -1.5e308, -1.5e308 }
    assert.all_close({ 0, 1.5e308 }, { d.mean, d.std })
    assert.all_close(1e-300, vn.describe { 1e-300, -1e-300 }.std)
    assert.equal(math.maxinteger, vn.describe { 1, math.maxinteger }.max)
  end)

  it("takes every dtype, and a tensor with nothing finite", function()
    for _, dtype in ipairs(support.DTYPES) do
      local d = vn.describe(vn.tensor({ 0, 1, 1, 0 }):astype(dtype))
      assert.same({ 0, 1, 0.5, 0.5, 2 }, { d.min, d.max, d.mean, d.std, d.zeros })
      assert.matches("2 zero", tostring(d))
      assert.is_nil(vn.describe(vn.zeros({ 0 }, dtype)).mean)
    end
    assert.is_nil(vn.describe(0 / 0).min)
  end)
end)

describe("vn.set_printoptions", function()
  it("sets digits, the threshold, the edges and the width, and gives what puts them back", function()
    local x = vn.linspace(0, 1, 7)
    local before, previous = tostring(x), vn.set_printoptions { precision = 2, threshold = 4, edgeitems = 2 }
    finally(function() vn.set_printoptions(previous) end)
    assert.equal('tensor({ 0.0, 0.17, ..., 0.83,  1.0}, "float64") of shape [7]', tostring(x))
    vn.set_printoptions { threshold = math.huge, linewidth = 10000 }
    assert.is_not.matches("[\n.]", tostring(vn.arange(1200)))
    vn.set_printoptions(previous)
    assert.equal(before, tostring(x))
  end)

  it("refuses what it cannot use", function()
    support.raises("type", "unknown option", vn.set_printoptions, { digits = 3 })
    for _, options in ipairs { { precision = 0 }, { precision = 18 }, { threshold = 0 / 0 }, { edgeitems = 1.5 } } do
      support.raises("value", "whole number", vn.set_printoptions, options)
    end
  end)
end)
