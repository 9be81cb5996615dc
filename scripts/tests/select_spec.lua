-- select and where: values, shapes and gradients.
local suite = require "suite"
local vn = require "vernier"

local SMALL, BATCH = { 1, 3, 2 }, { 16, 2, 8 }
local MASK = { { { true, false }, { false, false }, { true, true } } }

-- float16 cannot resolve a small step near 100, so its differences are taken in float64.
local GRADIENT_CASES = {
  { dtype = "float16", limit = 1e-3, wider = "float64" },
  { dtype = "float32", limit = 1e-3 },
  { dtype = "float64", limit = 1e-5 },
}

-- The definition: each slice along the first axis comes whole from x or from y.
local function pick_slices(flags, x, y)
  return vn.reference(function()
    local picked = vn.zeros_like(x)
    for i, flag in ipairs(flags) do
      picked[i] = flag and x[i] or y[i]
    end
    return picked
  end)
end

suite.on_each_device("select and where", function(device)
  local rng, mask, rows
  before_each(function()
    rng = vn.random(4)
    mask, rows = vn.tensor(MASK, "bool", device), suite.uniform(rng, { 16 }, "bool", device)
  end)

  local function branches(shape, dtype)
    return suite.uniform(rng, shape, dtype, device, 0, 100), suite.uniform(rng, shape, dtype, device, 0, 100)
  end

  local function check_gradients(op, condition, shape)
    for _, case in ipairs(GRADIENT_CASES) do
      for _, delta in ipairs { 1 / 1024, 1 } do
        suite.assert_jacobians(function(x, y) return op(condition, x, y) end, { branches(shape, case.dtype) },
          case.limit, { delta = delta, dtype = case.wider })
      end
    end
  end

  for _, name in ipairs { "select", "where" } do
    local op = vn[name]

    describe(name, function()
      it("gives one whole branch for a scalar condition", function()
        for _, dtype in ipairs(suite.ALL) do
          local x, y = branches(SMALL, dtype)
          assert.all_equal(x, op(true, x, y))
          assert.all_equal(y, op(vn.tensor(false, "bool", device), x, y))
        end
      end)

      it("picks element by element for a condition of the same shape", function()
        local counting = vn.arange(1, 7):reshape(SMALL):to(device)
        assert.all_equal({ { { 1, -2 }, { -3, -4 }, { 5, 6 } } }, op(mask, counting, -counting))
        for _, dtype in ipairs(suite.ALL) do
          local x, y = branches(SMALL, dtype)
          assert.all_equal(vn.reference(vn.where, mask, x, y), op(mask, x, y))
        end
      end)

      it("sends each gradient to the branch that was picked", function()
        check_gradients(op, mask, SMALL)
      end)

      it("gives an empty result for empty operands", function()
        local empty = vn.zeros({ 1, 3, 0 }, "float32", device)
        assert.all_equal(vn.zeros({ 1, 3, 0 }, "float32"), op(empty:astype "bool", empty, empty))
      end)

      it("passes a NaN on only when it is picked", function()
        for _, x in ipairs { 7.0, 0 / 0 } do
          for _, y in ipairs { 5.0, 0 / 0 } do
            assert.all_equal(x, op(vn.tensor(true, "bool", device), x, y))
            assert.all_equal(y, op(vn.tensor(false, "bool", device), x, y))
          end
        end
      end)

      it("refuses branches whose shapes clash", function()
        for _, dtype in ipairs(suite.ALL) do
          local x, y = vn.ones(SMALL, dtype, device), vn.ones({ 2, 5, 3 }, dtype, device)
          suite.assert_refuses("shape", "Dimensions must be equal", op, mask, x, y)
        end
      end)
    end)
  end

  describe("select with a vector condition", function()
    it("picks whole slices along the first axis", function()
      for _, dtype in ipairs(suite.ALL) do
        local x, y = branches(BATCH, dtype)
        assert.all_equal(pick_slices(rows:totable(), x, y), vn.select(rows, x, y))
      end
    end)

    it("picks rows of a square matrix, where `where` picks columns", function()
      local flags = vn.tensor({ true, false }, "bool", device)
      local x = vn.tensor({ { 1, 2 }, { 3, 4 } }, "int32", device)
      assert.all_equal({ { 1, 2 }, { -3, -4 } }, vn.select(flags, x, -x))
      assert.all_equal({ { 1, -2 }, { 3, -4 } }, vn.where(flags, x, -x))
    end)

    it("sends each gradient to the slice that was picked", function()
      check_gradients(vn.select, rows, BATCH)
    end)

    it("refuses a vector that is not as long as the first axis", function()
      for _, dtype in ipairs(suite.ALL) do
        local x, y = branches({ 16, 3, 2 }, dtype)
        suite.assert_refuses("shape", "Dimensions must be equal", vn.select, rows:slice(1, 1, 8), x, y)
      end
    end)
  end)
end)
