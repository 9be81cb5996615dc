-- minimum and maximum: values, broadcasting and gradients.
local suite = require "suite"
local vn = require "vernier"

local SHAPE = { 1, 3, 2 }

suite.on_each_device("minimum and maximum", function(device)
  local rng
  before_each(function() rng = vn.random(5) end)

  local function draw(shape, dtype) return suite.uniform(rng, shape, dtype, device, 0, 100) end

  for _, name in ipairs { "minimum", "maximum" } do
    local op = vn[name]

    describe(name, function()
      it("matches the reference for equal shapes, a row and a scalar", function()
        for _, dtype in ipairs(suite.ORDERED) do
          for _, other in ipairs { SHAPE, { 2 }, {} } do
            suite.assert_as_reference(op, { draw(SHAPE, dtype), draw(other, dtype) })
          end
        end
      end)

      it("keeps the tensor's dtype beside a Lua number", function()
        for _, dtype in ipairs(suite.ORDERED) do
          local number = suite.is_floating(dtype) and 47.3 or 47
          assert.equal(dtype, suite.assert_as_reference(op, { draw(SHAPE, dtype), number }).dtype)
        end
      end)

      it("propagates NaN from either side", function()
        for _, dtype in ipairs(suite.REAL) do
          local x, y = vn.tensor({ 0 / 0, 1 }, dtype, device), vn.tensor({ 1, 0 / 0 }, dtype, device)
          assert.all_equal({ 0 / 0, 0 / 0 }, op(x, y))
        end
      end)

      it("has the gradient of the operand that it took", function()
        for dtype, limit in pairs { float16 = 1e-3, float32 = 1e-3, float64 = 1e-5 } do
          local x = draw(SHAPE, dtype)
          local y = x + { { { 1, -1 }, { -1, -1 }, { 1, 1 } } }
          suite.assert_jacobians(op, { x, y }, limit, { dtype = dtype == "float16" and "float64" or nil })
        end
      end)

      it("gives half of the gradient to each side of a tie", function()
        local x = vn.tensor({ 2, -3 }, "float32", device)
        local to_x, to_y = vn.grad(function(a, b) return op(a, b):sum() end)(x, x:copy())
        assert.all_equal({ 0.5, 0.5 }, to_x)
        assert.all_equal({ 0.5, 0.5 }, to_y)
      end)
    end)
  end

  it("order numbers as usual, with -0 below +0", function()
    for _, dtype in ipairs(suite.REAL) do
      local x, y = vn.tensor({ 1, 5, -0.0, 0.0 }, dtype, device), vn.tensor({ 3, -2, 0.0, -0.0 }, dtype, device)
      assert.all_close({ 1, -2, -0.0, -0.0 }, vn.minimum(x, y), suite.EXACT)
      assert.all_close({ 3, 5, 0.0, 0.0 }, vn.maximum(x, y), suite.EXACT)
    end
  end)
end)
