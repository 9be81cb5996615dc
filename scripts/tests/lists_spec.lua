-- accumulate_n and polyval, the ops that take a list of tensors.
local suite = require "suite"
local vn = require "vernier"

local function sum_in_order(terms)
  local total = terms[1]
  for i = 2, #terms do
    total = total + terms[i]
  end
  return total
end

-- The definition, term by term, rather than Horner's rule.
local function sum_of_powers(coefficients, x)
  local total, power = vn.zeros_like(x), vn.ones_like(x)
  for i = #coefficients, 1, -1 do
    total, power = total + coefficients[i] * power, power * x
  end
  return total
end

suite.on_each_device("ops on lists", function(device)
  local rng
  before_each(function() rng = vn.random(6) end)

  -- Integers come from a wide range, where fractions of 1 would all be 0.
  local function draw(count, shape, dtype)
    local list = {}
    for i = 1, count do
      list[i] = suite.uniform(rng, shape, dtype, device, 0, suite.is_floating(dtype) and 1 or 50)
    end
    return list
  end

  describe("accumulate_n", function()
    it("adds twenty tensors of 16 x 16 x 16 x 16", function()
      local terms = draw(20, { 16, 16, 16, 16 }, "float32")
      assert.all_close(vn.reference(sum_in_order, terms), vn.accumulate_n(terms), "tensorflow")
    end)

    it("adds any number of terms in any numeric dtype", function()
      for _, dtype in ipairs(suite.NUMERIC) do
        for count = 1, 7 do
          local terms = draw(count, { 2, 3 }, dtype)
          local actual = vn.accumulate_n(terms, { shape = { 2, 3 }, dtype = dtype })
          assert.all_close(vn.reference(sum_in_order, terms), actual)
        end
      end
    end)

    it("refuses an empty list", function()
      suite.assert_refuses("value", "empty", vn.accumulate_n, {})
    end)

    it("refuses a shape other than the stated one, or the first one's", function()
      suite.assert_refuses("shape", "[2, 2]", vn.accumulate_n, draw(2, {}, "float32"), { shape = { 2, 2 } })
      suite.assert_refuses("shape", "[3]", vn.accumulate_n, suite.join(draw(1, { 3 }, "int8"), draw(1, { 1 }, "int8")))
    end)

    it("refuses a dtype other than the stated one, even for a lone term", function()
      for count = 1, 2 do
        suite.assert_refuses("type", "int32", vn.accumulate_n, draw(count, {}, "float32"), { dtype = "int32" })
      end
    end)
  end)

  describe("polyval", function()
    local function check(coefficients, x)
      assert.all_close(vn.reference(sum_of_powers, coefficients, x), vn.polyval(coefficients, x), "tensorflow")
    end

    it("takes the highest power first", function()
      assert.all_equal({ 5, 4, 7, 14 }, vn.polyval({ 2, -3, 5 }, vn.arange(4):to(device)))
    end)

    it("evaluates degrees 0 to 4 in every numeric dtype", function()
      for _, dtype in ipairs(suite.NUMERIC) do
        for degree = 0, 4 do
          check(draw(degree + 1, { 2, 2 }, dtype), draw(1, { 2, 2 }, dtype)[1])
        end
      end
    end)

    it("broadcasts coefficients against x", function()
      local shapes = { { 1 }, { 2, 1 }, { 1, 2 }, { 2, 2 } }
      for _, of_x in ipairs(shapes) do
        for _, of_coefficients in ipairs(shapes) do
          check(draw(4, of_coefficients, "float32"), draw(1, of_x, "float32")[1])
        end
      end
    end)

    it("gives zeros when there is no coefficient", function()
      assert.all_equal(vn.zeros({ 2, 2 }, "float32"), vn.polyval({}, draw(1, { 2, 2 }, "float32")[1]))
    end)
  end)
end)
