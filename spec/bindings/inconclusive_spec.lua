local core = require "vernier.core"
local vn = require "vernier"

local inf, nan = math.huge, 0 / 0

---Asserts that no route takes the comparison for a pass, or for a failure.
local function assert_inconclusive(...)
  local report = vn.compare(...)
  assert.same({ "inconclusive", false, 0 }, { report.verdict, report.ok, report.mismatches })
  for _, route in ipairs {
    vn.allclose, vn.isclose,
    function(...) assert.all_close(...) end,
    function(...) assert.not_all_close(...) end,
    function(...) assert.is_not.all_close(...) end,
    function() assert.passes(report) end,
    function() assert.is_not.passes(report) end,
  } do
    local ok, problem = pcall(route, ...)
    assert.same({ false, "inconclusive" }, { ok, core.error_kind(problem) })
  end
  return report
end

describe("a comparison under an infinite atol", function()
  it("is inconclusive when it covers every element", function()
    local x = vn.tensor({ 3e38, 3e38, -3e38 }, "float32")
    local expected, bound = vn.reference(vn.sum, x)
    assert.equal(0, assert_inconclusive(expected, vn.tensor(7, "float32"), { atol = bound }).judged)
    assert_inconclusive(x, x, { atol = inf })
    assert_inconclusive(x, x, { atol = { inf, inf, inf } })
  end)

  it("is inconclusive when nearly all elements differ under it", function()
    local atol, actual = vn.full({ 100 }, inf), vn.zeros { 100 }
    atol[1], actual[1] = 0, 1
    assert.equal(1, assert_inconclusive(vn.ones { 100 }, actual, { atol = atol }).judged)
    assert.all_close(vn.ones { 100 }, vn.ones { 100 }, { atol = atol })
  end)

  it("passes where it is a mask, and for empty tensors", function()
    assert.all_close({ 1.0, 2, 3, 4 }, { 1.0, nan, 0, 0 }, { atol = vn.tensor { 0, inf, inf, inf } })
    assert.all_close(vn.zeros { 0 }, vn.zeros { 0 }, { atol = inf })
  end)
end)

describe("a comparison under a bound that exceeds the values", function()
  local x = vn.random(1):normal({ 4, 200000 }, { dtype = "float32" })
  local expected, bound = vn.reference(vn.sum, x, 2)

  it("is inconclusive for a wrong result, and points to vn.estimate", function()
    local right = x:sum(2)
    local one_dropped = right:copy()
    one_dropped[4] = 0
    for _, actual in ipairs { vn.zeros_like(right), -right, right * 1.01, one_dropped } do
      assert.matches("vn.estimate", tostring(assert_inconclusive(expected, actual, { atol = bound })), 1, true)
    end
    assert_inconclusive(expected, vn.zeros_like(right), { atol = 2 * bound })
    assert_inconclusive(expected[1], vn.zeros_like(right[1]), { atol = bound[1] })
  end)

  it("passes a result that is close anyway", function()
    assert.equal(4, vn.compare(expected, x:sum(2), { atol = bound }).judged)
    assert.all_close(expected, x:sum(2), { atol = bound })
  end)

  it("is not saved by exact zeros beside the useless part", function()
    local function padded(v) return vn.concat { v, vn.zeros({ 50 }, v.dtype) } end
    assert_inconclusive(padded(expected), vn.zeros({ 54 }, "float32"), { atol = padded(bound) })
  end)

  it("tells zeros from the right result of a deep chain", function()
    local rng = vn.random(1)
    local input, w = rng:normal({ 4, 64 }, { dtype = "float32" }), rng:normal({ 64, 64 }, { dtype = "float32" }) / 8
    local function net(v)
      for _ = 1, 8 do v = v:matmul(w):tanh() end
      return v
    end
    local wanted, wide = vn.reference(net, input)
    assert_inconclusive(wanted, vn.zeros_like(wanted), { atol = wide })
    assert.all_close(wanted, net(input), { atol = wide })
    local estimated, spread = vn.estimate(net, input)
    assert.all_close(estimated, net(input), { atol = spread })
    assert.matches("mismatch.*an estimate", tostring(vn.compare(estimated, vn.zeros_like(wanted), { atol = spread })))
  end)

  it("tells a residual from a useless bound at any scale", function()
    local small = x * 1e-9
    local tiny, wide = vn.reference(vn.mean, small, 2)
    assert_inconclusive(tiny, vn.zeros_like(tiny), { atol = wide })
    local rng = vn.random(3)
    local a, v = rng:normal({ 8, 50 }, { dtype = "float32" }) * 1e6, rng:normal({ 50, 1 }, { dtype = "float32" })
    local b = a:matmul(v)
    for _, residual in ipairs {
      function() return a:matmul(v) - b end, function() return (a:matmul(v) - b):abs():max() end,
    } do
      local noise, sharp = vn.reference(residual)
      assert.all_close(noise, residual(), { atol = sharp })
    end
  end)

  it("is inconclusive when overflow leaves most of a derived bound infinite", function()
    local rows = vn.tensor({ { 3e38, 3e38, -3e38 }, { 3e38, 3e38, -3e38 }, { 1, 2, 4 } }, "float32")
    local sums, open = vn.reference(vn.sum, rows, 2)
    assert_inconclusive(sums, vn.full({ 3 }, 7, "float32"), { atol = open })
  end)

  it("passes a residual, a sum that cancels in a few elements, and a tolerance that was typed in", function()
    local rows = vn.random(2):normal({ 8, 100 }, { dtype = "float32" })
    local function residual(v) return (v - v:mean(2, { keepdims = true })):sum(2) end
    local noise, sharp = vn.reference(residual, rows)
    assert.all_close(noise, residual(rows), { atol = sharp })
    assert.all_close(vn.tensor { 1e-3, 5, 6 }, vn.tensor { 0, 5, 6.0 }, { atol = vn.full({ 3 }, 0.01) })
    assert.all_close(vn.zeros { 3 }, vn.full({ 3 }, 0.01), { atol = vn.full({ 3 }, 0.1) })
    assert.all_close({ 1.0, 2 }, { 0.0, 0 }, { atol = 5 })
    assert.all_close({ 1.0, 2 }, { 0.0, 0 }, { atol = { 5, 5 } })
  end)
end)

describe("the largest float64 in a tensor of bounds", function()
  local any = { atol = vn.full({}, vn.finfo "float64".max) }

  it("takes any result that is not finite for a NaN, and no other", function()
    local expected = vn.tensor(vn.complex(nan, 1))
    for _, actual in ipairs { vn.complex(1, nan), vn.complex(inf, 0) } do
      assert.all_close(expected, vn.tensor(actual), any)
    end
    assert.not_all_close(expected, vn.tensor(vn.complex(0, 1)), any)
  end)

  it("is what the reference gives where a complex result depends on a NaN", function()
    local expected, bound = vn.reference(vn.fft.rfft, vn.tensor { nan, 1, 2, 3 })
    assert.not_all_close(expected, vn.zeros_like(expected), { atol = bound })
    assert.all_close(expected, vn.fft.rfft(vn.tensor { nan, 1, 2, 3 }), { atol = bound })
  end)

  it("takes no NaN for a number", function()
    assert.not_all_close(vn.tensor(1.0), vn.tensor(nan), any)
    assert_inconclusive(vn.tensor(1.0), vn.tensor(inf), any)
  end)
end)

describe("an inconclusive gradient check", function()
  it("passes neither the assertion nor its negation", function()
    for _, assertion in ipairs { function(...) assert.gradients_close(...) end,
      function(...) assert.is_not.gradients_close(...) end } do
      assert.equal("inconclusive", core.error_kind(select(2, pcall(assertion, vn.abs, { 0.0 }))))
    end
  end)
end)
