local model = require "model"
local support = require "support"
local vn = require "vernier"

local holds, raises = model.assert_holds, support.raises

local function grid()
  return vn.tensor { { 1, 2, 3 }, { 4, 5, 6 } }
end

describe("views", function()
  it("slice with both ends included", function()
    local x = vn.arange(1, 7)
    for _, case in ipairs {
      { { 2, 4 }, { 2, 3, 4 } }, { { 1, 0 }, {} }, { { -2, -1 }, { 5, 6 } }, { { 1, 6, 2 }, { 1, 3, 5 } },
      { { 6, 1, -2 }, { 6, 4, 2 } }, { { 4, 3 }, {} }, { { 7, 6 }, {} }, { { 5, 99 }, { 5, 6 } },
      { { 2, 6, math.maxinteger }, { 2 } }, { { 5, 1, math.mininteger }, { 5 } },
    } do
      holds("int64", case[2], x:slice(1, table.unpack(case[1])))
    end
    raises("value", "start at 1", vn.slice, x, 1, 0, 2)
    raises("value", "step", vn.slice, x, 1, 1, 2, 0)
  end)

  it("rearrange", function()
    local x = grid()
    holds("int64", { { 1, 4 }, { 2, 5 }, { 3, 6 } }, x:permute_dims { 2, 1 })
    holds("int64", { { 6, 5, 4 }, { 3, 2, 1 } }, x:flip())
    holds("int64", { { 3, 2, 1 }, { 6, 5, 4 } }, x:flip(-1))
    holds("int64", { { 1, 2 }, { 3, 4 }, { 5, 6 } }, x:reshape { -1, 2 })
    holds("int64", { { 1, 2, 3 }, { 1, 2, 3 } }, x[1]:broadcast_to { 2, 3 })
    assert.same({ { 1, 2, 3 }, { 2, 3, 1 } }, { x:expand_dims(1).shape, x:expand_dims(-1).shape })
    assert.same({ { 2 }, { 1, 2 } }, { vn.zeros { 1, 2, 1 }:squeeze().shape, vn.zeros { 1, 2, 1 }:squeeze(3).shape })
    assert.same({ { 1, 3 }, { 3, -1 }, { 0, 1 } },
      { x:permute_dims { 2, 1 }.strides, x:flip(2).strides, x[1]:broadcast_to { 2, 3 }.strides })
  end)

  it("refuse shapes that do not fit", function()
    local x = grid()
    raises("shape", "[2, 3]", vn.reshape, x, { 4 })
    raises("shape", "-1", vn.reshape, x, { -1, -1 })
    raises("shape", "[0]", vn.reshape, vn.zeros { 0 }, { 0, -1 })
    raises("shape", "[2, 3]", vn.squeeze, x, 1)
    raises("shape", "Dimensions must be equal", vn.broadcast_to, x, { 1, 3 })
    raises("shape", "[2, 3]", vn.broadcast_to, x, { 3 })
  end)

  it("name the fault in a permutation", function()
    local x = vn.zeros { 2, 2, 2 }
    for _, op in ipairs { vn.permute_dims, vn.transpose } do
      raises("value", "must be rank 1", op, x, { { 1, 2, 3 } })
      raises("value", "4 is out of range", op, x, { 1, 2, 4 })
      raises("value", "3 is missing", op, x, vn.tensor({ 1, 2, 2 }, "int32"))
      raises("value", "start at 1", op, x, vn.tensor { 0, 1, 2 })
      raises("type", "float64", op, x, vn.tensor { 1.0, 2, 3 })
    end
  end)

  it("share storage with their source", function()
    for name, view in pairs {
      index = function(x) return x[2] end,
      slice = function(x) return x:slice(2, 1, 3, 2) end,
      permute_dims = function(x) return x:permute_dims { 2, 1 } end,
      flip = vn.flip,
      squeeze = vn.squeeze,
      expand_dims = function(x) return x:expand_dims(2) end,
      reshape = function(x) return x:reshape { 3, 2 } end,
    } do
      local x = grid()
      view(x):assign(0)
      assert.equal(0, x:item(2, 3), name)
    end
  end)

  it("reshape any layout in row-major order", function()
    local shapes = { { 24 }, { 4, 6 }, { 6, 4 }, { 2, 12 }, { 2, 3, 4 }, { 2, 1, 3, 2, 2 }, { 3, 8, 1 } }
    for _, from in ipairs(shapes) do
      for layout, x in support.layouts(vn.arange(24):reshape(from)) do
        for _, to in ipairs(shapes) do
          assert.same(vn.arange(24):reshape(to):totable(), x:reshape(to):totable(), layout)
        end
      end
    end
  end)

  it("outlive the tensor that they came from", function()
    local x = grid()
    local row = x[2]
    x:free()
    collectgarbage()
    holds("int64", { 4, 5, 6 }, row)
  end)
end)

describe("writing", function()
  it("broadcasts and casts the value", function()
    local x = grid()
    x[1] = 0
    x[-1][2] = vn.tensor(7.9, "float32")
    holds("int64", { { 0, 0, 0 }, { 4, 7, 6 } }, x)
    x:assign { 7, 8, 9 }
    holds("int64", { { 7, 8, 9 }, { 7, 8, 9 } }, x)
  end)

  it("takes back what item gave", function()
    for _, dtype in ipairs(support.DTYPES) do
      local x = vn.tensor(model.specials(dtype), dtype)
      local y = vn.zeros_like(x)
      for i = 1, #x do
        y[i] = x:item(i)
      end
      model.assert_identical(x, y, dtype)
    end
  end)

  it("changes nothing when it is refused", function()
    local x = vn.tensor({ 1, 2, 3 }, "int8")
    raises("value", "300 does not fit int8", x.assign, x, { 0, 0, 300 })
    raises("shape", "Dimensions must be equal", x.assign, x, { 1, 2 })
    raises("type", "complex", x.assign, x, vn.complex(1, 1))
    raises("value", "4 is out of range", function() x[4] = 0 end)
    holds("int8", { 1, 2, 3 }, x)
  end)

  it("touches nothing outside the view", function()
    for _, dtype in ipairs { "int8", "int16", "float32", "float64", "complex128" } do
      local x = vn.zeros({ 40, 70 }, dtype)
      x:slice(1, 2, 39):slice(2, 68, 3, -5):permute_dims { 2, 1 }:assign(vn.ones({ 14, 38 }, dtype))
      model.assert_identical(model.build(x.shape, dtype, function(at)
        return at[1] > 1 and at[1] < 40 and at[2] % 5 == 3 and 1 or 0
      end), x)
    end
  end)

  for _, side in ipairs { 3, 70, 600 } do
    it("is safe when the source overlaps, at side " .. side, function()
      for name, sides in pairs {
        same = function(x) return x, x end,
        transposed = function(x) return x, x:permute_dims { 2, 1 } end,
        flipped = function(x) return x, x:flip() end,
        forward = function(x) return x:slice(1, 2, -1), x:slice(1, 1, -2) end,
        backward = function(x) return x:slice(2, 1, -2), x:slice(2, 2, -1) end,
        column = function(x) return x, x:permute_dims { 2, 1 }[2] end,
        corner = function(x) return x[1], x:permute_dims { 2, 1 }[-1] end,
      } do
        local x, expected = support.data({ side, side }, "int32"), support.data({ side, side }, "int32")
        local to, from = sides(x)
        sides(expected):assign(from:copy())
        to:assign(from)
        model.assert_identical(expected, x, name)
      end
    end)
  end

  it("is refused by a broadcast view, a reshape that copied, and their views", function()
    for _, x in ipairs { grid():broadcast_to { 2, 2, 3 }, grid():permute_dims { 2, 1 }:reshape { 2, 3 } } do
      for _, view in ipairs { x, x[1], x:flip(), x:slice(1, 1, 1), x:expand_dims(1), x:split(2, 1)[1] } do
        raises("value", "read-only", view.assign, view, 0)
        raises("value", "read-only", function() view[1] = 0 end)
      end
      x:copy():assign(0)
    end
  end)

  it("never reaches an op's input through its result", function()
    for name, op in pairs {
      transpose = function(x) return x:transpose { 1, 2 } end,
      roll = function(x) return x:roll(0) end,
      sum = function(x) return x:sum {} end,
      accumulate_n = function(x) return vn.accumulate_n { x } end,
      polyval = function(x) return vn.polyval({ x }, x) end,
      select = function(x) return vn.select(true, x, x) end,
      floor = vn.floor,
    } do
      local x = grid()
      local result = op(x)
      result:assign(0)
      assert.same(grid():totable(), x:totable(), name)
    end
  end)
end)

describe("freeing", function()
  it("makes later use a value error, and may be repeated", function()
    local x = grid()
    x:free()
    x:free()
    raises("value", "freed", vn.sum, x)
    raises("value", "freed", function() return x.shape end)
    raises("value", "freed", function() x[1] = 0 end)
    assert.matches("freed", tostring(x))
  end)

  it("happens when a <close> variable leaves scope, even by an error", function()
    local x = grid()
    assert.has_error(function()
      local _ <close> = x
      error "stop"
    end, "stop")
    raises("value", "freed", vn.sum, x)
  end)
end)
