-- roll, along one axis and several.
local suite = require "suite"
local vn = require "vernier"

local CASES = {
  { shape = { 5 }, shift = 3, axis = 1 },
  { shape = { 5 }, shift = 2, axis = 1 },
  { shape = { 4, 4 }, shift = 2, axis = 1 },
  { shape = { 3, 4 }, shift = { 1, 2 }, axis = { 2, 1 } },
  { shape = { 2, 5 }, shift = { 1, 2 }, axis = { 2, 1 } },
  { shape = { 1, 3, 4 }, shift = { 1, 0, -3 }, axis = { 1, 2, 3 } },
  { shape = { 4, 4, 3 }, shift = { 1, -6, 6 }, axis = { 1, 2, 3 } },
  { shape = { 4, 2, 1, 3 }, shift = { 0, 1, -2 }, axis = { 2, 3, 4 } },
  { shape = { 3, 2, 1, 1 }, shift = { 2, 1, 1, 0 }, axis = { 1, 4, 2, 3 } },
}

suite.on_each_device("roll", function(device)
  for _, dtype in ipairs(suite.ALL) do
    it("matches the reference in " .. dtype .. " along one axis or several", function()
      local rng = vn.random(7)
      for _, case in ipairs(CASES) do
        local x = suite.uniform(rng, case.shape, dtype, device, dtype:find "^u" and 0 or -100, 100)
        suite.assert_as_reference(vn.roll, { x, case.shift, case.axis })
        assert.shape_equal(case.shape, vn.placeholder(dtype, case.shape):roll(case.shift, case.axis))
      end
    end)
  end

  describe("of a 2 x 3 matrix", function()
    local x = vn.tensor({ { 1, 2, 3 }, { 4, 5, 6 } }, "int32", device)

    it("moves elements towards the end, or back for a negative shift", function()
      assert.all_equal({ { 3, 1, 2 }, { 6, 4, 5 } }, x:roll(1, 2))
      assert.all_equal({ { 2, 3, 1 }, { 5, 6, 4 } }, x:roll(-7, -1))
    end)

    it("pairs each shift with its axis, and adds up those of a repeated one", function()
      assert.all_equal({ { 5, 6, 4 }, { 2, 3, 1 } }, x:roll({ 2, 1 }, { 2, 1 }))
      assert.all_equal({ { 2, 3, 1 }, { 5, 6, 4 } }, x:roll({ 1, 1 }, { 2, 2 }))
    end)

    it("goes in row-major order when no axis is given", function()
      assert.all_equal({ { 6, 1, 2 }, { 3, 4, 5 } }, x:roll(1))
    end)

    it("rolls its gradient back", function()
      suite.assert_jacobians(function(y) return y:roll({ 1, 1 }, { 1, 2 }) end, { x:astype "float64" }, 1e-6)
    end)
  end)
end)
