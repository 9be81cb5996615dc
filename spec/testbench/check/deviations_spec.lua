-- Deviations are told from each other and from faults, and the options that accept them hide no fault.
local checking = require "checking"
local support = require "support"
local vn = require "vernier"

local check, kernel, kinds, unary = checking.check, checking.kernel, checking.kinds, checking.unary

local ARGMAX = "index int f(const float x[n], long n)"
local function argmax(better)
  return kernel(ARGMAX, ([[int f(const float *x, long n) {
    int best = 0;
    EACH if (x[best] == x[best] && (x[i] != x[i] || x[i] > x[best] || x[i] == x[best] && %s)) best = i;
    return best < n || best == 0 ? best : 0;
  }]]):format(better))
end

describe("vn.check", function()
  for _, row in ipairs {
    { "nan", "y[i] = fmaxf(x[i], 1);", "maximum(x, 1)" },
    { "inf", "y[i] = x[i] + x[i] - x[i] * 0 - x[i] * (fabsf(x[i]) < 1e38); if (isfinite(x[i])) y[i] = x[i];", "x" },
    { "subnormal", "y[i] = fabsf(x[i]) < 0x1p-126f ? x[i] * 0 : x[i];", "x" },
    { "extreme", "y[i] = fabsf(x[i]) < 1e25f || isinf(x[i]) ? x[i] : x[i] / 2;", "x" },
    { "zero-sign", "y[i] = x[i] + 0.0f;", "x" },
    { "ties", "y[i] = roundf(x[i]);", "rint(x)" },
    { "approximate", "y[i] = x[i] * (fabsf(x[i]) > 1e-9f && fabsf(x[i]) < 1e9f ? 1.0001f : 1);", "x" },
    { "empty", "y[i] = x[i]; } if (n == 0) { abort();", "x" },
    { "overread", "y[i] = x[i]; *(volatile float *)(x + (i | 3));", "x" },
    { "alignment", "y[i] = (uintptr_t)y % 32 ? 0 : x[i];", "x" },
  } do
    local kind, body, reference = table.unpack(row)
    it(("names the deviation %s alone, accepts it on another seed, and still finds a fault"):format(kind), function()
      local options = { reference = reference, cases = 160 }
      local report = check(unary(body), options)
      assert.equal(kind, kinds(report), tostring(report))
      assert.same({ "fail", "deviation" }, { report.verdict, report.findings[1].class })
      assert.passes(check(unary(body), checking.accepting(report, options)))
      local faulty = check(unary("if (i == 6 && n > 8) { y[i] = x[i] + 3; continue; } " .. body),
        checking.accepting(report, options))
      assert.same({ "wrong value", "fault", 9 }, { faulty.kind, faulty.findings[1].class, faulty.sizes.n })
    end)
  end

  it("goes on past deviations, reports each finding once and the fault first, and replays each", function()
    local mixed = unary "y[i] = x[i] != x[i] ? 0 : i == 20 ? 2 * x[i] : x[i] + 0.0f; } if (n == 0) { abort();"
    local report = check(mixed, { reference = "x", cases = 160 })
    assert.equal("wrong value, empty, nan, zero-sign", kinds(report))
    assert.same({ "--allow", "empty,nan,zero-sign" }, report.accept)
    for _, finding in ipairs(report.findings) do
      assert.equal(finding.kind, check(mixed, { reference = "x", replay = finding.replay }).kind)
    end
  end)

  it("finds the same with any number of jobs", function()
    local mixed = unary "y[i] = x[i] != x[i] ? 0 : i == 33 ? 2 * x[i] : x[i] * 1.00001f;"
    assert.equal(tostring(check(mixed, { reference = "x", cases = 128 })),
      tostring(check(mixed, { reference = "x", cases = 128, jobs = 3 })))
  end)

  it("lets no corner excuse what it cannot explain", function()
    local report = check(unary "y[i] = x[i] < -90 && x[i] > -1e4f ? NAN : expf(x[i]);", { reference = "exp(x)" })
    assert.equal("wrong value", report.kind)
    local stray = unary "y[i] = x[i]; if (x[i] != x[i]) y[n] = 0;"
    assert.equal("out-of-bounds write", check(stray, { reference = "x", allow = "nan" }).kind)
  end)

  it("suggests at most four times the worst error, in ULP where nothing cancels", function()
    local report = check(unary "y[i] = exp(x[i]) * (1 + 6e-7);", { reference = "exp(x)", values = { -9, 9 } })
    local ulps = tonumber(report.accept[2]:match "^ulps=(.*)")
    assert.is_true(ulps >= 20 and ulps <= 4 * 11, tostring(report))
  end)

  it("takes another of equal candidates for a tie, and any other index for a fault", function()
    local options = { reference = "argmax(x)", sizes = { n = { 1, 40 } } }
    assert.equal("ties", kinds(check(argmax "i % 3 == 0", options)))
    local between = kernel(ARGMAX, [[int f(const float *x, long n) {
      int first = 0, last = 0;
      EACH if (x[i] > x[first]) first = last = i; else if (x[i] == x[first]) last = i;
      return (first + last) / 2;
    }]])
    assert.equal("wrong value", check(between, options).kind)
  end)

  it("holds a sort to as many zeros of each sign as it was given", function()
    local function sort(keep)
      return kernel(checking.UNARY, ([[void f(const float *x, float *y, long n) {
        EACH { long j = i; for (; j > 0 && y[j - 1] >= x[i]; j--) y[j] = y[j - 1]; y[j] = %s; }
      }]]):format(keep))
    end
    local options = { reference = vn.sort, values = "finite", cases = 160 }
    assert.passes(check(sort "x[i]", options))
    assert.equal("zero-sign", kinds(check(sort "j < i && y[j + 1] == x[i] ? y[j + 1] : x[i]", options)))
  end)

  it("finds on every seed a deviation that takes a corner and a parameter's value at once", function()
    local scale = kernel("void f(const float x[n], float y[n], long n, float a)",
      "void f(const float *x, float *y, long n, float a) { EACH y[i] = a == 1 && x[i] != x[i] ? 0 : a * x[i]; }")
    for seed = 1, 3 do
      local options = { reference = "a * x", parameters = { a = "-9:9" }, cases = 256, seed = seed }
      assert.equal("nan", kinds(check(scale, options)))
    end
  end)

  it("takes squares that overflow just inside the ordinary range for extreme", function()
    local naive = kernel("void f(const float x[n], const float z[n], float y[n], long n)",
      [[void f(const float *x, const float *z, float *y, long n) {
        EACH y[i] = 1e-9f * sqrtf(x[i] * x[i] + z[i] * z[i]);
      }]])
    assert.equal("extreme", kinds(check(naive, { reference = "hypot(1e-9 * x, 1e-9 * z)", values = { 1, 1.8e19 } })))
  end)

  it("does not list a fault again as the deviations that it also causes", function()
    local dropping = kernel("float f(const float x[n], long n)",
      "float f(const float *x, long n) { float s = 0; EACH s += x[i] > 0 && x[i] < 1e-4f ? 0 : x[i]; return s; }")
    assert.equal("wrong value", kinds(check(dropping, { reference = "sum(x)", values = { -1, 1 }, cases = 160 })))
    assert.equal("wrong value", kinds(check(unary "y[i] = x[i] > 99 ? 0 : x[i] * x[i] * x[i];",
      { reference = "x * x * x", cases = 160 })))
  end)

  it("takes a NaN that is refused for a deviation, but only with a status and nothing written", function()
    local function copying(on_nan)
      return kernel("int f(const float x[n], float y[n], long n)",
        "int f(const float *x, float *y, long n) { " .. on_nan .. " EACH y[i] = x[i]; return 0; }")
    end
    local options = { holds = "near(y, x)", sizes = { n = { 1, 9 } } }
    local refusing = copying "EACH if (x[i] != x[i]) return -1;"
    local report = check(refusing, options)
    assert.equal("nan", kinds(report))
    assert.passes(check(refusing, checking.accepting(report, options)))
    assert.equal("unwritten output", check(copying "EACH if (x[i] != x[i]) return 0;", options).kind)
    assert.equal("unwritten output", check(copying "EACH if (x[i] != x[i]) return -1; else y[i] = x[i];", options).kind)
  end)

  it("judges the norm of a residual by the terms that cancelled in it", function()
    local function third(factor)
      return kernel(checking.UNARY, "void f(const float *x, float *y, long n) { EACH y[i] = x[i] / " .. factor .. "; }")
    end
    local sound, faulty = third "3", third "2.9f"
    for _, order in ipairs { 2, 3 } do
      local options = { holds = ("near(linalg.vector_norm(3 * y - x, {ord = %d}), 0)"):format(order),
        values = { 1, 2 }, sizes = { n = { 1, 9 } }, cases = 32 }
      assert.passes(check(sound, options))
      assert.equal("wrong value", check(faulty, options).kind)
    end
  end)

  it("leaves open the sign of a zero that several steps make of parameters", function()
    local negated = kernel("float f(float a, float b)", "float f(float a, float b) { return -(2 * b - 2 * a); }")
    assert.passes(check(negated, { reference = "2 * (a - b)", parameters = { a = 1, b = 1 }, cases = 16 }))
  end)

  it("leaves open the sign of a sum of no terms", function()
    local total = kernel("float f(const float x[n], long n, float b)",
      "float f(const float *x, long n, float b) { EACH b += x[i]; return b; }")
    assert.passes(check(total, { reference = "sum(x) + b", sizes = { n = 0 }, parameters = { b = -0.0 }, cases = 16 }))
  end)

  it("refuses to allow what is no deviation", function()
    for allow, words in pairs { crash = "which is a fault", approximate = "accepted by --within", nans = "no kind" } do
      support.raises("value", words, check, unary "y[i] = x[i];", { reference = "x", allow = allow })
    end
  end)
end)
