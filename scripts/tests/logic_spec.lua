-- The logical ops, and what happens where a tensor stands for a Lua boolean.
local suite = require "suite"
local vn = require "vernier"

local LEFT, RIGHT = { true, true, false, false }, { true, false, true, false }
local TRUTH_TABLES = {
  { "logical_and", vn.logical_and, { true, false, false, false } },
  { "logical_or", vn.logical_or, { true, true, true, false } },
  { "logical_xor", vn.logical_xor, { false, true, true, false } },
  { "equal", vn.equal, { true, false, false, true } },
  { "not_equal", vn.not_equal, { false, true, true, false } },
  { "x & y", function(x, y) return x & y end, { true, false, false, false } },
  { "x | y", function(x, y) return x | y end, { true, true, true, false } },
  { "x ~ y", function(x, y) return x ~ y end, { false, true, true, false } },
}
local NEGATIONS = { { "logical_not", vn.logical_not }, { "~x", function(x) return ~x end } }

suite.on_each_device("logic", function(device)
  local function bools(data) return vn.tensor(data, "bool", device) end

  for _, row in ipairs(TRUTH_TABLES) do
    local name, op, truths = table.unpack(row)

    describe(name, function()
      it("follows its truth table", function()
        assert.all_equal(vn.tensor(truths), op(bools(LEFT), bools(RIGHT)))
        for i, truth in ipairs(truths) do
          assert.all_equal(vn.tensor { truth }, op(bools { LEFT[i] }, bools { RIGHT[i] }))
        end
      end)

      it("takes a Lua boolean or table on either side", function()
        assert.all_equal(vn.tensor(truths), op(bools(LEFT), RIGHT))
        assert.all_equal(vn.tensor(truths), op(LEFT, bools(RIGHT)))
        for i, truth in ipairs(truths) do
          assert.all_equal(vn.tensor(truth), op(bools(LEFT[i]), RIGHT[i]))
          assert.all_equal(vn.tensor(truth), op(LEFT[i], bools(RIGHT[i])))
        end
      end)

      it("matches the reference on random operands that broadcast", function()
        local rng = vn.random(2)
        for _, shapes in ipairs(suite.BROADCAST_PAIRS) do
          local x, y = suite.uniform(rng, shapes[1], "bool", device), suite.uniform(rng, shapes[2], "bool", device)
          assert.equal("bool", suite.assert_as_reference(op, { x, y }).dtype)
          suite.assert_as_reference(op, { y, x })
        end
      end)

      it("refuses shapes that do not broadcast", function()
        local x, y = vn.ones({ 1, 3, 2 }, "bool", device), vn.ones({ 3, 2, 1 }, "bool", device)
        suite.assert_refuses("shape", "Dimensions must be equal", op, x, y)
      end)
    end)
  end

  for _, row in ipairs(NEGATIONS) do
    local name, op = table.unpack(row)
    it(name .. " turns each element over, at any rank", function()
      assert.all_equal(vn.tensor(false), op(bools(true)))
      assert.all_equal(vn.tensor(true), op(bools(false)))
      assert.all_equal(vn.tensor { false }, op(bools { true }))
      assert.all_equal(vn.tensor { true }, op(bools { false }))
      assert.all_equal(vn.tensor { false, true }, op(bools { true, false }))
      suite.assert_as_reference(op, { suite.uniform(vn.random(3), { 1, 3, 2 }, "bool", device) })
    end)
  end

  describe("a tensor in place of a Lua boolean", function()
    it("is refused by assert, which it would always satisfy", function()
      suite.assert_refuses("type", "always truthy", function() assert(bools(false)) end)
      suite.assert_refuses("type", "always truthy", function() assert.truthy(bools(false)) end)
    end)

    it("is refused by Lua's ordering operators, chained or not", function()
      local x, y, z = vn.tensor(3, "int32", device), vn.tensor(4, "int32", device), vn.tensor(7, "int32", device)
      for _, ordering in ipairs {
        function() return x < y end,
        function() return x <= 4 end,
        function() return x > y end,
        function() return 3 >= y end,
        function() return x < y and y < z end,
      } do
        suite.assert_refuses("type", "x:lt(y)", ordering)
      end
    end)

    it("becomes one through all and any", function()
      assert.is_false(vn.all(bools { true, false }))
      assert.is_true(vn.any(bools { true, false }))
    end)
  end)
end)
