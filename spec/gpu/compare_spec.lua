local gpu = require "gpu"
local model = require "core.model"
local support = require "support"
local vn = require "vernier"

local data = support.data

local POLICIES = {
  "default", "exact", { rtol = 1e-2 }, { atol = 0.5, strict = true }, { ulps = 3 }, { rtol = 1e-3, ulps = 1 },
  { atol = 0, signed_zero = true, nan_equal = false }, { atol = math.huge },
}

---The CPU's report is held to the rule by its own specs.
local function assert_same_report(expected, actual, policy, layout)
  local function moved(x) return support.in_layout(x:to "cuda", layout or "contiguous") end
  local due, found = vn.compare(expected, actual, policy), vn.compare(moved(expected), moved(actual), policy)
  for _, field in ipairs { "ok", "verdict", "judged", "mismatches", "unconstrained", "worst", "max_ulps" } do
    assert.message(field .. ": " .. tostring(due)).same(due[field], found[field])
  end
  for _, field in ipairs { "max_abs", "max_rel" } do -- the modulus of a complex error may come from hypot
    assert.all_close(vn.tensor(due[field]), vn.tensor(found[field]), { ulps = 4 })
  end
  if due.verdict == "inconclusive" then return found end
  gpu.assert_matches(vn.isclose(expected, actual, policy), vn.isclose(moved(expected), moved(actual), policy))
  return found
end

local function disturbed(x)
  if not x.dtype:find "float" and not x.dtype:find "complex" then
    return vn.where(data(x.shape, "float32", 5):gt(2.5), data(x.shape, x.dtype, 6), x)
  end
  return x + x * data(x.shape, x.dtype, 5) * (2 * vn.finfo(x.dtype).eps)
end

gpu.describe("on the GPU,", function()
  for _, dtype in ipairs(support.DTYPES) do
    it("comparisons of " .. dtype .. " give the CPU's report", function()
      local x = data({ 3001 }, dtype)
      local expected, actual = model.special_pairs(dtype)
      for _, policy in ipairs(POLICIES) do
        assert_same_report(x, disturbed(x), policy)
        assert_same_report(expected, actual, policy)
      end
    end)
  end

  for _, dtype in ipairs(gpu.BYTE_FLOATS) do
    it("comparisons of " .. dtype .. " give the CPU's report", function()
      local x = gpu.every_value(dtype)
      for _, policy in ipairs(support.join(POLICIES, { { atol = 1, scale_atol = true } })) do
        assert_same_report(x, x:roll(1, 1), policy)
      end
    end)
  end

  for _, dtype in ipairs(support.FLOATING) do
    it("the screen for " .. dtype .. " lets no late fault through", function()
      local x = data({ 20003 }, dtype)
      local policy = { rtol = 32 * vn.finfo(dtype).eps, atol = 1e-6, signed_zero = true }
      x[19000] = 0
      local near = disturbed(x)
      near[19000] = 0
      assert.is_true(assert_same_report(x, near, policy).ok)
      for index, value in pairs { [18000] = 0 / 0, [19000] = -0.0, [20003] = 100, [17001] = x[17001] * 1.5 } do
        local spoiled = near:copy()
        spoiled[index] = value
        local report = vn.compare(x:to "cuda", spoiled:to "cuda", policy)
        assert.same({ 1, { index } }, { report.mismatches, report.worst })
      end
    end)
  end

  it("comparisons take any layout, two dtypes and a tensor of tolerances", function()
    local x = data({ 40, 70 }, "float32")
    for _, layout in ipairs(support.LAYOUTS) do
      assert_same_report(x, disturbed(x), "default", layout)
      assert_same_report(x:astype "float64", x:astype "float16", { rtol = 3e-4, check_dtype = false }, layout)
    end
    local atol = data({ 70 }, "float32"):abs() * 1e-7
    atol[3] = math.huge
    assert.equal(40, assert_same_report(x, disturbed(x), { atol = atol }).unconstrained)
  end)

  it("the default tolerance shrinks with the mean magnitude", function()
    local x = data({ 7001 }, "float64") * 1e-9
    x[5] = math.huge
    local scale = x:slice(1, 6, 7001):abs():mean():item()
    local function passes(share)
      local y = x:copy()
      x[9], y[9] = 0, share * scale * 16 * 2 ^ -52
      return vn.allclose(x:to "cuda", y:to "cuda")
    end
    assert.same({ true, false }, { passes(0.99), passes(1.01) })
  end)
end)
