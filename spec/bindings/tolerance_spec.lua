local support = require "support"
local vn = require "vernier"

local raises = support.raises

local function numbers(policy, dtype)
  local limits = vn.tolerance(policy, dtype)
  return { limits.rtol, limits.atol, limits.ulps }
end

describe("presets", function()
  -- rtol and atol for float16, bfloat16, float32 and float64; one number is both.
  for name, row in pairs {
    default = { { 2 ^ -9 }, { 2 ^ -6 }, { 2 ^ -19 }, { 2 ^ -48 } },
    exact = { { 0 }, { 0 }, { 0 }, { 0 } },
    tensorflow = { { 1e-3 }, { 1e-2 }, { 1e-6 }, { 1e-6 } },
    tensorflow_cwise = { { 5e-3 }, false, { 1e-3 }, { 1e-5 } },
    numpy = { { 1e-7, 0 }, { 1e-7, 0 }, { 1e-7, 0 }, { 1e-7, 0 } },
    pytorch = { { 1e-3, 1e-5 }, { 1.6e-2, 1e-5 }, { 1.3e-6, 1e-5 }, { 1e-7 } },
    jax = { { 1e-3 }, { 1e-2 }, { 1e-6 }, { 1e-15 } },
  } do
    it(name .. " has its figures", function()
      for i, dtype in ipairs(support.REALS) do
        if row[i] then
          assert.same({ row[i][1], row[i][2] or row[i][1], 0 }, numbers(name, dtype))
          assert.equal(name ~= "pytorch", vn.allclose(vn.tensor(0 / 0, dtype), 0 / 0, name))
        else
          raises("type", dtype, vn.tolerance, name, dtype)
        end
      end
      assert.same(numbers(name, "float32"), numbers(name, "complex64"))
      assert.same(numbers(name, "float64"), numbers(name, "complex128"))
      if name == "tensorflow_cwise" then
        raises("type", "int32", vn.tolerance, name, "int32")
      else
        assert.same({ 0, 0, 0 }, numbers(name, "int32"))
      end
    end)
  end

  it("scale the default atol by the mean finite size, up to 1", function()
    local rtol = 2 ^ -48
    assert.is_false(vn.allclose({ 1e-30, 2e-30 }, { 0.0, 0.0 }))
    assert.is_false(vn.allclose({ 0.0 }, { 5e-324 }))
    assert.is_true(vn.allclose({ 0, -0.5, 1 / 0, 0 / 0 }, { rtol / 4, -0.5, 1 / 0, 0 / 0 }))
    assert.is_false(vn.allclose({ 0, -0.5, 1 / 0, 0 / 0 }, { rtol / 3.9, -0.5, 1 / 0, 0 / 0 }))
    assert.is_true(vn.allclose({ 0, 1e308, 1e308 }, { rtol, 1e308, 1e308 }))
    assert.is_false(vn.allclose({ 0, 1e308, 1e308 }, { rtol * 1.1, 1e308, 1e308 }))
  end)
end)

describe("a policy", function()
  it("zeroes the other numbers once one is given, and otherwise keeps the default", function()
    assert.same({ 0.5, 0, 0 }, numbers({ rtol = 0.5 }, "float32"))
    assert.same({ 0, 0.5, 0 }, numbers({ atol = 0.5 }, "float32"))
    assert.same({ 0, 0, 2 }, numbers({ ulps = 2 }, "float32"))
    assert.same(vn.tolerance("default", "float32"), vn.tolerance({}, "float32"))
    assert.same(numbers(nil, "float32"), numbers({ nan_equal = false }, "float32"))
    local limits = vn.tolerance({}, "float32")
    assert.same({ true, false, true }, { limits.nan_equal, limits.signed_zero, limits.check_dtype })
  end)

  it("may go by dtype, with complex types as their parts and integers exact", function()
    local policy = { float32 = { rtol = 0.5 }, float16 = "numpy", complex128 = { ulps = 1 } }
    assert.same({ 0.5, 0, 0 }, numbers(policy, "complex64"))
    assert.same({ 1e-7, 0, 0 }, numbers(policy, "float16"))
    assert.same({ 0, 0, 1 }, numbers(policy, "complex128"))
    assert.same({ 0, 0, 0 }, numbers(policy, "int8"))
    raises("type", "float64", vn.tolerance, policy, "float64")
  end)

  it("may be a function of the dtype and the context", function()
    local x, seen = vn.ones({ 2 }, "float16"), nil
    assert.is_true(vn.allclose({ 2, 2 }, x, function(dtype, context)
      seen = { dtype, context.shape, context.device, rawequal(context.actual, x) }
      return { atol = 1 }
    end))
    assert.same({ "float16", { 2 }, "cpu", true }, seen)
  end)

  it("resolves to a new table that means the same", function()
    vn.tolerance("exact", "float32").atol = 9
    assert.same({ 0, 0, 0 }, numbers("exact", "float32"))
    local limits = vn.tolerance("default", "float64")
    assert.same(limits, vn.tolerance(limits, "float64"))
    assert.is_false(vn.allclose(1e-30, 0.0, limits))
  end)

  it("is refused when it is misspelt or makes no sense", function()
    local function loop() return loop end
    for _, case in ipairs {
      { "type", "rtoll", { rtoll = 1 } }, { "value", "torch", "torch" }, { "type", "0.001", 1e-3 },
      { "type", "false", false }, { "type", "rtol", { rtol = "1" } }, { "value", "rtol", { rtol = -1 } },
      { "value", "atol", { atol = 0 / 0 } }, { "value", "rtol", { rtol = 1 / 0 } }, { "value", "ulps", { ulps = -1 } },
      { "type", "nan_equal", { nan_equal = 0 } }, { "type", "rtol", { float64 = {}, rtol = 1 } },
      { "type", "nil", function() end }, { "value", "policy", loop }, { "type", "atol", { atol = true } },
    } do
      raises(case[1], case[2], vn.compare, 1.0, 1.0, case[3])
    end
  end)
end)

describe("a float of one byte", function()
  it("is compared exactly by default", function()
    for _, dtype in ipairs { "float8_e4m3fn", "float8_e5m2fnuz", "float8_e8m0fnu", "float4_e2m1fn" } do
      local x = vn.tensor({ 0.5, 1, 2, 4 }):astype(dtype)
      assert.all_close(x, x:copy())
      assert.equal(4, vn.compare(x, x:flip()).mismatches)
      assert.equal(0, vn.tolerance(nil, dtype).rtol)
    end
  end)
end)
