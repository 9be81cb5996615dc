local support = require "support"
local vn = require "vernier"

local raises = support.raises

---The message of the failure, which must be one of luassert's and not an error of vernier's.
local function failure(assertion, ...)
  local ok, problem = pcall(assertion, ...)
  assert.is_false(ok)
  assert.is_not.matches(": %a+ error: ", tostring(problem))
  return tostring(problem)
end

describe("the assertion", function()
  local x = vn.tensor({ 1, 2 }, "float32")
  local near = x + 2 ^ -22
  local wrong = vn.custom_vjp(vn.square, function(upstream) return upstream end)

  for name, cases in pairs {
    all_equal = {
      good = { { x, x:copy() }, { { 1, 2 }, x }, { 0 / 0, 0 / 0 }, { {}, vn.zeros { 0 } } },
      bad = { { x, near }, { 1, 2 } },
      misfits = { { x, x:astype "float64" }, { 1, x }, { x, x:reshape { 1, 2 } }, { {}, x } },
    },
    all_close = {
      good = { { x, near }, { x, x + 1, { atol = 1 } }, { { 1, 2 }, near, "jax" } },
      bad = { { x, x + 1e-3 }, { x, near, "exact" }, { x, x * (0 / 0), { atol = 1e9 } }, { x * 1e-20, x * 0 } },
      misfits = { { x, x:astype "float64" }, { x, x:reshape { 2, 1 } } },
    },
    shape_equal = {
      good = { { x, vn.zeros { 2 } }, { { 2 }, x }, { {}, x[1] }, { { 2, -1 }, vn.placeholder("bool", { 2, -1 }) } },
      bad = { { x, vn.zeros { 2, 1 } }, { { 3 }, x }, { {}, x }, { {}, vn.placeholder "bool" } },
    },
    passes = { good = { { vn.compare(x, x) } }, bad = { { vn.compare(x, -x) } }, misfits = { { vn.compare(x, 1) } } },
    gradients_close = { good = { { vn.square, { x } } }, bad = { { wrong, { x } } } },
  } do
    it(name .. " passes and fails when it should, and the other way when negated", function()
      for _, case in ipairs(cases.good) do
        assert[name](table.unpack(case))
        assert.matches("should not hold", failure(function() assert.is_not[name](table.unpack(case)) end))
      end
      for _, case in ipairs(cases.bad) do
        failure(function() assert[name](table.unpack(case)) end)
        assert.is_not[name](table.unpack(case))
      end
      for _, case in ipairs(cases.misfits or {}) do
        failure(function() assert[name](table.unpack(case)) end)
        assert.error_matches(function() assert.is_not[name](table.unpack(case)) end, "no value was compared")
      end
    end)

    it(name .. " refuses missing arguments, negated too", function()
      for _, given in ipairs { {}, { x }, { "x", "x" }, { { ok = true } } } do
        raises("type", name, function() assert[name](table.unpack(given)) end)
        raises("type", name, function() assert.is_not[name](table.unpack(given)) end)
      end
    end)
  end

  it("all_equal takes no tolerance", function()
    raises("type", "too many", function() assert.all_equal(x, near, { atol = 1 }) end)
  end)

  it("fails with the report, at the line of the spec", function()
    local line = debug.getinfo(1, "l").currentline + 1
    local message = failure(function() assert.message "at 100% load".all_close({ 1, 3 }, x) end)
    assert.matches("assertions_spec.lua:" .. line .. ":", message, 1, true)
    assert.matches("at 100% load", message, 1, true)
    assert.matches("expected 3.0, actual 2.0", message, 1, true)
  end)
end)

describe("an assertion that cannot fail", function()
  for name, value in pairs { tensor = vn.tensor(false), report = vn.compare(1, 2) } do
    for _, form in ipairs {
      "assert(value)", "assert(value, 'why')", "assert.truthy(value)", "assert.is_truthy(value)",
      "assert.is.truthy(value)", "assert.is_not.falsy(value)", "assert.is_not_false(value)", "assert.not_true(value)",
      "_G.assert(value)", "require 'luassert'(value)",
    } do
      it(("is an error: %s of a %s"):format(form, name), function()
        local globals = { assert = assert, value = value, require = require, _G = _G }
        raises("type", "cannot fail", assert(load(form, "=form", "t", globals)))
      end)
    end
  end

  it("is an error: a tensor that is not equal to a number", function()
    raises("type", "cannot fail", function() assert.are_not.equal(3, vn.tensor(3)) end)
    raises("type", "cannot fail", function() assert.are_not.same({ 3 }, vn.tensor { 3 }) end)
  end)
end)

describe("luassert's own assertions", function()
  it("still work on ordinary values", function()
    assert.same({ 1, 2 }, { assert(1, 2) })
    assert.matches("why", failure(assert, false, "why"))
    failure(function() assert.truthy(nil) end)
  end)

  it("tell tensors apart", function()
    local x = vn.tensor { 1, 2 }
    assert.equal(x, x:copy())
    assert.same({ x }, { x:copy() })
    assert.matches("tensor({2, 3}", failure(function() assert.equal(x, x + 1) end), 1, true)
    failure(function() assert.same({ x }, { x + 1 }) end)
    failure(function() assert.same({ 1, 2 }, x) end)
  end)

  it("never pass near for tensors that are far apart", function()
    assert.is_false(pcall(function() assert.near(vn.tensor(1.0), vn.tensor(9.0), 0.1) end))
  end)
end)
