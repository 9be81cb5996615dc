-- The rule that every other suite relies on, in its strict form and by presets.
local suite = require "suite"
local vn = require "vernier"

local function strictly(rtol, atol)
  return { strict = true, nan_equal = false, rtol = rtol, atol = atol }
end

suite.on_each_device("closeness", function(device)
  for _, dtype in ipairs { "float32", "float64", "complex64", "complex128" } do
    local function close(expected, actual, policy)
      return vn.allclose(vn.tensor(expected, dtype, device), vn.tensor(actual, dtype, device), policy)
    end

    describe("in " .. dtype, function()
      it("allows atol plus rtol times the expected value", function()
        assert.is_true(close({ 8, -8 }, { 10.25, -5.75 }, strictly(0.25, 0.5)))
        assert.is_false(close({ 8, -8 }, { 8, -10.75 }, strictly(0.25, 0.5)))
      end)

      it("scales rtol by the expected value, not the actual one", function()
        assert.is_true(close(8, 5, strictly(0.5, 0)))
        assert.is_false(close(5, 8, strictly(0.5, 0)))
      end)

      it("rejects an error of just the allowance only when strict", function()
        assert.is_false(close(8, 10.5, strictly(0.25, 0.5)))
        assert.is_true(close(8, 10.5, { rtol = 0.25, atol = 0.5 }))
      end)

      it("accepts equal values with no allowance at all, infinities among them", function()
        local values = { 0, 1.5, math.huge, -math.huge }
        assert.is_true(close(values, values, strictly(0, 0)))
      end)

      it("holds an infinity close to nothing else", function()
        assert.is_false(close(math.huge, -math.huge, strictly(1, 1)))
        assert.is_false(close(math.huge, vn.finfo(dtype).max, strictly(1, 1)))
        assert.is_false(close(1, math.huge, strictly(1, 1)))
      end)

      it("holds NaN close to NaN only when nan_equal allows it", function()
        assert.is_false(close(0 / 0, 0 / 0, strictly(1, 1)))
        assert.is_true(close(0 / 0, 0 / 0, { atol = 0 }))
        assert.is_false(close(1, 0 / 0, { atol = 1 }))
      end)

      it("counts every mismatch, and prints the worst with its allowance", function()
        local expected = vn.tensor({ { 1, 2 }, { 3, 4 } }, dtype, device)
        local report = vn.compare(expected, expected + { { 0, 2 }, { 14, 0 } }, strictly(0.125, 0.5))
        assert.is_false(report.ok)
        assert.equal(2, report.mismatches)
        assert.same({ 2, 1 }, report.worst)
        for _, text in ipairs { "[2, 1]", "17", "0.125", "0.5", "0.875" } do
          assert.matches(text, tostring(report), 1, true)
        end
      end)

      if suite.is_complex(dtype) then
        it("measures error and expected value by their moduli", function()
          local expected, actual = vn.complex(6, -8), vn.complex(9, -4) -- 10 long, and 5 apart
          assert.is_true(close(expected, actual, strictly(0.51, 0)))
          assert.is_false(close(expected, actual, strictly(0.5, 0)))
          assert.is_false(close(expected, vn.complex(6, 8), strictly(0.5, 0)))
        end)
      end
    end)
  end

  it("never accepts another shape or dtype", function()
    local x = vn.ones({ 2, 3 }, "float32", device)
    assert.is_false(vn.allclose(x, x:reshape { 3, 2 }, strictly(1, 1)))
    assert.is_false(vn.allclose(x, x[1], strictly(1, 1)))
    assert.is_false(vn.allclose(x, x:astype "float64", strictly(1, 1)))
  end)

  it("takes the tensorflow_cwise limits by dtype, and refuses a dtype that has none", function()
    for dtype, limit in pairs { float16 = 5e-3, float32 = 1e-3, complex64 = 1e-3, float64 = 1e-5, complex128 = 1e-5 } do
      local zero = vn.zeros({}, dtype, device)
      assert.is_true(vn.allclose(zero, zero + 0.9 * limit, "tensorflow_cwise"))
      assert.is_false(vn.allclose(zero, zero + 1.1 * limit, "tensorflow_cwise"))
    end
    for _, dtype in ipairs { "bool", "int32", "bfloat16" } do
      local one = vn.ones({}, dtype, device)
      suite.assert_refuses("type", dtype, vn.allclose, one, one, "tensorflow_cwise")
    end
  end)
end)
