-- What says that a result is right: another function, a property, and Lua in options that lets no slip through.
local checking = require "checking"
local support = require "support"
local vn = require "vernier"

local check, kernel, kinds, unary = checking.check, checking.kernel, checking.kinds, checking.unary

local DOTS = [[
  float dot_plain(const float *x, const float *y, long n) { float s = 0; EACH s += x[i] * y[i]; return s; }
  float dot_same(const float *x, const float *y, long n) { return dot_plain(x, y, n); }
  float dot_back(const float *x, const float *y, long n) { float s = 0; while (n--) s += x[n] * y[n]; return s; }
  float dot_short(const float *x, const float *y, long n) { return dot_plain(x, y, n > 8 ? n & ~1 : n); }
]]
local function dot(name) return kernel(("float %s(const float x[n], const float y[n], long n)"):format(name), DOTS) end

describe("against", function()
  it("asks for equal outputs, and tells another order of a sum from a lost term", function()
    local options = { against = "dot_plain", values = { -4, 4 } }
    local report = check(dot "dot_*", options)
    local found = {}
    for _, each in ipairs(report.functions) do
      found[each.name] = each.findings[1] and each.findings[1].kind or each.verdict
    end
    assert.same({ dot_same = "pass", dot_back = "approximate", dot_short = "wrong value" }, found)
    assert.passes(check(dot "dot_back", checking.accepting(check(dot "dot_back", options), options)))
    support.raises("value", "would always agree", check, dot "dot_plain", options)
  end)

  it("lists apart what the other function shares, if there is a reference", function()
    local pair = kernel(checking.UNARY, [[
      void g(const float *x, float *y, long n) { EACH y[i] = fmaxf(x[i], 1); }
      void f(const float *x, float *y, long n) { g(x, y, n); if (n == 0) abort(); }]])
    local report = check(pair, { reference = "maximum(x, 1)", against = "g" })
    assert.equal("empty, nan", kinds(report))
    assert.same({ nil, "g" }, { report.findings[1].shared_with, report.findings[2].shared_with })
  end)
end)

describe("holds", function()
  local function solve(last)
    return kernel("int f(const float a[n][n], inout float b[n], long n)", ([[
      int f(const float *a, float *b, long n) {
        EACH { for (long j = 0; j < %s; j++) b[i] -= a[i * n + j] * b[j]; b[i] /= a[i * n + i]; }
        return 0;
      }]]):format(last))
  end
  local function options(holds) return { holds = holds, given = "a = a + (n + 1) * eye(n)", values = { -1, 1 } } end

  it("judges a solve by its residual", function()
    local residual = options "result == 0 and near(matmul(tril(a), b), old.b)"
    assert.passes(check(solve "i", residual))
    assert.matches("^near%[%d%] is .*outputs:", check(solve "(i > 2 ? i - 1 : i)", residual).message)
    assert.passes(check(solve "i", options(function(v, near) return near(v.a:tril():matmul(v.b), v.old.b) end)))
  end)

  it("loses no near, and takes a boolean or a report", function()
    assert.equal("wrong value", check(solve "0", options "near(matmul(tril(a), b), old.b) or true").kind)
    local negate = unary "y[i] = -x[i];"
    assert.passes(check(negate, { holds = "all(equal(y, -x))", values = "finite" }))
    assert.matches("^holds is false", check(negate, { holds = "all(equal(y, x))", values = "finite" }).message)
    assert.matches("^holds gives", check(negate, { holds = "compare(x, y)", values = "finite" }).message)
  end)

  it("is refused if it judges nothing", function()
    support.raises("value", "whatever the kernel writes", check, solve "i", options "near(old.b, old.b)")
    support.raises("type", "true, false or a report", check, solve "i", options "sum(b)")
  end)
end)

describe("Lua in an option", function()
  local copy = unary "y[i] = x[i];"

  it("cannot compare a tensor with ==, take one for a condition, or read a name that does not exist", function()
    for text, words in pairs {
      ["where(x == 0, 1, x)"] = "write equal(a, b)", ["where(0 ~= x * 2, x, 1)"] = "write equal(a, b)",
      ["greater(x, 0) and x or 0 * x"] = "always true", ["if less(x, 0) then return -x end return x"] = "always true",
      ["astype(x, float32)"] = "float32", ["local y = x; y = y * 1"] = "must end in a return",
    } do
      assert.error_matches(function() check(copy, { reference = text }) end, words, 1, true)
    end
    assert.error_matches(function() check(copy, { holds = "y == x" }) end, "write equal(a, b)", 1, true)
    assert.error_matches(function() check(copy, { reference = "x", where = "m > 0" }) end, "'m' is neither", 1, true)
    assert.error_matches(function() check(copy, { reference = "x", where = function(v) return v.m end }) end, "no 'm'")
    assert.error_matches(function() check(copy, { reference = "x", where = "n % 2" }) end, "true or false")
  end)

  it("keeps the meaning of == on anything else", function()
    assert.passes(check(copy, {
      reference = [[local t = {a = n | 0 == n, ["=="] = "a == b"} -- x == 0
        if t.a == (1 < 2) and #t["=="] ~= 5 | 0 and not nil == true then return x end]],
    }))
  end)

  it("names a parameter that is a keyword", function()
    local negate = kernel("void f(const float in[n], float out[n], long n)",
      "void f(const float *in, float *out, long n) { EACH out[i] = -in[i]; }")
    assert.passes(check(negate, { reference = "n == 0 and in or -in" }))
  end)
end)

describe("a check", function()
  local copy = unary "y[i] = x[i];"

  it("refuses options that would have no effect", function()
    for _, options in ipairs {
      { reference = "x", policy = "exact", ulps = 1 }, { reference = "x", policy = "exact", within = "ulps=1" },
      { holds = "near(y, x)", ulps = 1 }, { holds = "near(y, x)", policy = "exact" },
    } do
      support.raises("value", "", check, copy, options)
    end
  end)

  it("is inconclusive when the reference refuses the longer cases", function()
    local report = check(copy, { reference = "x * ones({24}, 'float32'):slice(1, 1, n)", sizes = { n = "0:999" } })
    assert.equal("inconclusive", report.verdict)
    assert.matches("no case with n above %d+ was run", report.message)
  end)

  it("is inconclusive when only the width of the bounds lets the results pass", function()
    local deep = "for _ = 1, 9 do x = sin(37 * x) end return x"
    local report = check(unary "y[i] = 0;", { reference = deep, values = { 0.25, 0.5 }, cases = 32 })
    assert.equal("inconclusive", report.verdict)
    assert.matches("too wide", report.message)
  end)

  it("holds a jump to one of its sides, and to a policy", function()
    local function bucket(value)
      return unary("float t = x[i] * 0.1f; y[i] = t == floorf(t) ? " .. value .. " : floorf(t);")
    end
    local options = { reference = "floor(x * 0.1)", values = { 1, 1000 }, sizes = { n = "0:400" } }
    assert.passes(check(bucket "t", options))
    assert.equal("wrong value", check(bucket "NAN", options).kind)
    options.within = "terms=1e-6"
    assert.equal("wrong value", check(bucket "NAN", options).kind)
    options.within, options.policy = nil, { atol = 1 }
    assert.equal("wrong value", check(bucket "1e30f", options).kind)
  end)

  it("derives its bounds for another arithmetic", function()
    local flush = unary "y[i] = fabsf(x[i] * 3) < 0x1p-126f ? x[i] * 0 : x[i] * 3;"
    assert.equal("subnormal", kinds(check(flush, { reference = "x * 3" })))
    assert.passes(check(flush, { reference = "x * 3", arithmetic = "ftz" }))
    assert.matches("estimates", tostring(check(copy, { reference = vn.copy, bound = "estimated", cases = 8 })))
  end)
end)
