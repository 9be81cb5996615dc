local rule = require "rule"
local support = require "support"
local vn = require "vernier"

local raises = support.raises
local inf, nan, z = math.huge, 0 / 0, vn.complex

-- The C loop works in chunks of 512 elements and segments of 65536.
local EDGES = { 1, 2, 8, 9, 511, 512, 513, 1024, 1025, 65535, 65536, 65537, 131072, 131073 }

local function pick(list)
  return list[math.random(#list)]
end

local function random_limits(expected)
  local eps = vn.finfo(expected.dtype).eps
  local limits = {
    rtol = pick { 0, eps, 3 * eps, 50 * eps, 0.5 }, atol = pick { 0, 0, eps, 7 * eps, 0.25 },
    ulps = pick { 0, 0, 1, 3, 40 }, strict = math.random(4) == 1, nan_equal = math.random(4) > 1,
    signed_zero = math.random(4) == 1,
  }
  if math.random(6) == 1 then
    local atol = vn.random(math.random(99)):uniform(expected.shape)
    limits.atol = vn.where(atol:lt(0.01), inf, atol * 8 * eps)
  end
  return limits
end

---A pair with noise of a few steps, and special values and faults at the edges.
local function random_pair(size, dtype)
  local rng, whole, noise = vn.random(math.random(9999)), "int" .. vn.finfo(dtype).bits, pick { 0, 1, 3 }
  local expected = rng:normal({ size }, { std = pick { 1e-3, 1, 100 }, dtype = dtype })
  local actual = (expected:bitcast(whole) + rng:integers({ size }, { low = 0, high = noise, dtype = whole }))
    :bitcast(dtype)
  local info = vn.finfo(dtype)
  for _ = 1, math.random(0, 4) do
    local at = math.min(pick(EDGES), size)
    local value = pick { 0.0, -0.0, 1.0, -3.0, info.tiny * info.eps, info.max / 4, inf, -inf, nan }
    expected[at] = value
    actual[at] = pick { value, value, -value, value * (1 + 4 * info.eps), value * 1.5, value + 0.25, 0.0, nan, inf }
  end
  return expected, actual
end

describe("vn.compare", function()
  for _, dtype in ipairs(support.REALS) do
    it("follows the rule on random " .. dtype .. " data and tolerances", function()
      math.randomseed(31)
      local passed = 0
      for case = 1, 300 do
        local size = case % 50 == 0 and pick { 65537, 131073 } or pick { 1, 7, 64, 513, 1100 }
        local expected, actual = random_pair(size, dtype)
        local limits = random_limits(expected)
        local ok = rule.assert_followed(support.in_layout(expected, pick(support.LAYOUTS)), actual, limits, case)
        passed = passed + (ok and 1 or 0)
      end
      assert.is_true(passed > 30 and passed < 270)
    end)
  end

  for _, dtype in ipairs(support.DTYPES) do
    it("finds one wrong bit of " .. dtype .. " at every edge", function()
      local expected = support.data({ 3, 43691 }, dtype)
      local bytes = expected:reshape { -1, 1 }:bitcast "uint8":copy()
      local function toggle(at, byte)
        bytes[at][byte] = bytes:item(at, byte) ~ 1
        return bytes:bitcast(dtype):reshape(expected.shape)
      end
      for _, at in ipairs(EDGES) do
        for _, byte in ipairs { 1, support.bytes_of(dtype) // 2 + 1 } do
          assert.is_false(vn.allclose(expected, toggle(at, byte), "exact"))
          assert.is_true(vn.allclose(expected, toggle(at, byte), "exact"))
        end
      end
      local report = vn.compare(expected, toggle(65537, 1), "exact")
      assert.same({ false, expected.size, 1, { 2, 65537 - 43691 } },
        { report.ok, report.size, report.mismatches, report.worst })
    end)
  end

  it("passes on the line and fails one step past it, after a long run of near misses", function()
    for _, dtype in ipairs(support.FLOATING) do
      local expected, actual = vn.full({ 2000 }, 4, dtype), vn.full({ 2000 }, 5, dtype)
      for _, limits in ipairs { { atol = 1 }, { rtol = 0.25 }, { atol = 0.5, rtol = 0.125 } } do
        actual[1999] = 5
        assert.is_true(vn.allclose(expected, actual, limits))
        actual[1999] = 5 + 4 * vn.finfo(dtype).eps
        assert.same({ 1, { 1999 } }, { vn.compare(expected, actual, limits).mismatches,
          vn.compare(expected, actual, limits).worst })
        limits.strict = true
        assert.equal(2000, vn.compare(expected, actual, limits).mismatches)
      end
    end
  end)

  it("scales rtol by the expected value, not the actual one", function()
    assert.is_true(vn.allclose(2.0, 1.0, { rtol = 0.5 }))
    assert.is_false(vn.allclose(1.0, 2.0, { rtol = 0.5 }))
  end)

  it("is not fooled by overflow or underflow", function()
    local max = vn.finfo "float64".max
    assert.is_false(vn.allclose(max, -max, { rtol = 1.5 }))
    assert.is_true(vn.allclose(max, -max, { rtol = 2 }))
    assert.is_false(vn.allclose(max, inf, { rtol = 10, ulps = 10 }))
    assert.is_false(vn.allclose(inf, max, { rtol = 10, ulps = 10 }))
    assert.is_false(vn.allclose(z(max, max), z(max, -max), { rtol = 1 }))
    assert.is_false(vn.allclose(z(max, max), z(max, max / 2), { rtol = 0.1 }))
    assert.is_false(vn.allclose(z(max, max), z(max, max / 2)))
    assert.is_false(vn.allclose(z(0, 0), z(5e-324, 5e-324), "exact"))
    assert.is_false(vn.allclose({ 1e10 }, vn.tensor({ inf }, "float16")))
  end)

  it("measures complex errors by their modulus, and special parts one by one", function()
    assert.is_true(vn.allclose(z(0, 10), z(3, 14), { rtol = 0.5 }))
    assert.is_false(vn.allclose(z(0, 10), z(3, 14), { atol = 4.9 }))
    assert.is_false(vn.allclose(z(inf, 1), z(inf, 2)))
    assert.is_false(vn.allclose(z(nan, 1), z(1, nan)))
    assert.is_false(vn.allclose(z(1, 0.0), z(1, -0.0), { signed_zero = true }))
  end)

  it("compares 64-bit integers without rounding", function()
    local big = (1 << 62) + 1
    assert.same({ false, 1 }, { vn.allclose(big, big + 1), vn.compare(big, big + 1).max_abs })
    assert.is_true(vn.allclose(big, big + 1, { atol = 1 }))
    assert.is_false(vn.allclose(big, big + 2, { atol = 1 }))
    assert.is_false(vn.allclose(0, big, { atol = 2 ^ 62 }))
    assert.is_false(vn.allclose(0, (1 << 53) + 1, { ulps = 2 ^ 53 }))
    assert.is_false(vn.allclose(math.mininteger, math.maxinteger, { atol = 1 }))
    assert.is_false(vn.allclose(vn.tensor(-1, "uint64"), vn.tensor(0, "uint64"), { atol = 1 }))
    assert.is_false(vn.array_equal(vn.tensor(-1, "uint64"), vn.tensor(-1)))
    assert.is_false(vn.array_equal(vn.tensor(big), vn.tensor(2 ^ 62)))
  end)

  it("needs equal shapes and dtypes, even with nothing to compare", function()
    local x = vn.zeros { 2 }
    for _, case in ipairs {
      { "shape", x, vn.zeros { 1, 2 } }, { "shape", 0, x }, { "shape", vn.zeros { 0, 2 }, vn.zeros { 2, 0 } },
      { "type", x, x:astype "float32" }, { "type", vn.zeros { 0 }, vn.zeros({ 0 }, "int8") },
      { "type", { false, false }, x },
    } do
      local kind, expected, actual = table.unpack(case)
      local report = vn.compare(expected, actual, { atol = inf })
      assert.is_true(not report.ok and report.mismatches > 0 and report.max_abs > 0)
      assert.is_false(vn.allclose(expected, actual))
      raises(kind, "differ", vn.isclose, expected, actual)
    end
    assert.is_true(vn.allclose(x, x:astype "float32", { check_dtype = false }))
    assert.is_false(vn.allclose(vn.tensor(0.1), vn.tensor(0.1, "float32"), { check_dtype = false, atol = 0 }))
  end)

  it("takes Lua data as weak, without wrapping or truncating it", function()
    assert.is_true(vn.allclose({ 0.1 }, vn.tensor({ 0.1 }, "float16"), "exact"))
    assert.is_true(vn.allclose(vn.tensor({ 2 }, "bfloat16"), { 2 }, "exact"))
    assert.is_false(vn.allclose({ 300 }, vn.tensor({ 44 }, "int8")))
    assert.is_false(vn.allclose({ 1.5 }, vn.tensor { 1 }))
    assert.is_false(vn.allclose(z(1, 1), vn.ones {}))
  end)

  it("takes atol per element, and counts the unconstrained", function()
    local report = vn.compare({ 1.0, 1, 1 }, { 2.0, 2, nan }, { atol = vn.tensor { 1, 0.5, inf } })
    assert.same({ 1, 1, { 2 } }, { report.mismatches, report.unconstrained, report.worst })
    assert.equal(2, vn.compare({ 1.0, 2 }, { nan, 0 }, { atol = inf }).unconstrained)
    raises("value", "atol", vn.compare, { 1.0 }, { 1.0 }, { atol = vn.tensor { nan } })
    raises("value", "atol", vn.compare, { 1.0 }, { 1.0 }, { atol = vn.tensor { -1 } })
    raises("shape", "[2]", vn.compare, { 1.0 }, { 1.0 }, { atol = vn.ones { 2 } })
  end)
end)

describe("the text of a report", function()
  local function assert_says(report, ...)
    for _, text in ipairs { ... } do
      assert.matches(text, tostring(report), 1, true)
    end
  end

  it("gives the count, the worst element, its errors and the tolerance", function()
    local expected = vn.tensor({ { 1, 2 }, { 4, 8 } }, "float32")
    local actual = vn.tensor({ { 1, 2.1 }, { 5, 8 } }, "float32")
    assert_says(vn.compare(expected, actual, { rtol = 0.01, atol = 0.001 }), "2 of 4", "float32 [2, 2]", "[2, 1]",
      "expected 4.0, actual 5.0", "absolute 1,", "relative 0.25", "2097152 ULP", "rtol 0.01, atol 0.001")
    assert_says(vn.compare(expected, actual, "pytorch"), '"pytorch"', "rtol 1.3e-06")
  end)

  it("shows enough digits to tell the values apart", function()
    assert_says(vn.compare(0.3, 0.1 + 0.2, "exact"), "expected 0.3, actual 0.30000000000000004", "1 ULP")
    assert_says(vn.compare(vn.tensor(-1, "uint64"), vn.tensor(-2, "uint64")), "18446744073709551614")
    assert_says(vn.compare(0.0, -0.0, { signed_zero = true }), "actual -0.0", "signed zeros")
  end)

  it("names both shapes or both dtypes", function()
    assert_says(vn.compare(vn.zeros { 2, 3 }, vn.zeros { 3, 2 }), "shapes differ", "[2, 3]", "[3, 2]")
    assert_says(vn.compare(vn.zeros {}, vn.zeros({}, "int8")), "dtypes differ", "float64", "int8")
  end)

  it("outlives the tensors", function()
    local x = vn.tensor { 1, 2 }
    local report = vn.compare({ 1, 3 }, x)
    x:free()
    assert_says(report, "expected 3, actual 2")
  end)
end)
