-- Faults that drawn cases do not reach: behind one size or value, in undefined behaviour, and in kept state.
local support = require "support"
local vn = require "vernier"

local UNARY = "void f(const float x[n], float y[n], int n)"
local MATRIX = "void f(const float x[m][n], float y[m][n], int m, int n)"
local SCALED = "void f(const float x[n], float y[n], int n, float by)"
local INTEGERS = "void f(const int32_t x[n], int32_t y[n], int n)"
local PRELUDE = [[
#include <stdint.h>
#include <stdlib.h>
#define EACH for (int i = 0; i < n; i++)
#define ALL for (int i = 0; i < m * n; i++)
typedef float floats __attribute__((vector_size(16), aligned(4)));
typedef int ints __attribute__((vector_size(16), aligned(4)));
]]
local BODY_LINE = 8

local function check(signature, body, options)
  local head = signature:gsub("(%w+)%[[][%w]*%]", "*%1")
  local definition = { reference = "-x", seed = 1, cases = 16, jobs = 1 }
  definition.kernel = vn.kernel { signature = signature, code = ("%s%s {\n%s\n}"):format(PRELUDE, head, body) }
  for name, value in pairs(options or {}) do
    definition[name] = value
  end
  return vn.check(definition), definition
end

local NEGATE, NEGATE_ALL = "EACH y[i] = -x[i]; ", "ALL y[i] = -x[i]; "

describe("guided search", function()
  ---Each condition guards a line of its own in sound code.
  local function assert_reaches(signature, start, conditions, options)
    local body = "volatile int v; " .. start
    for _, condition in ipairs(conditions) do
      body = ("%s\n%s\n v = 1;"):format(body, condition)
    end
    local report = check(signature, body, options)
    assert.passes(report)
    assert.same({}, report.coverage.missed)
  end

  it("reaches code behind sizes", function()
    assert_reaches(MATRIX, NEGATE_ALL, {
      "switch (n) case 11008:", "if (n % 1536 == 777 && n > 2000 && n < 3000)", "if ((m == 12) & (n == 197))",
      "if (m * n == 10201 && m > 1 && n > 1)", "if (m == n && m > 200 && (m & (m - 1)) == 0)",
      "if ((m + 5) / 6 * ((n + 15) / 16) == 97)",
    })
  end)

  it("reaches code behind values that are not written in it", function()
    assert_reaches(SCALED, "EACH y[i] = -x[i];", {
      "EACH if (x[i] * x[i] >= 5.3f && x[i] * x[i] < 5.30001f)", "if (by + by == 7.7f)",
      "if (n >= 4) for (floats t = *(const floats *)x * 1.44f; ((t >= 37.41f) & (t < 37.4101f))[0]; t -= t)",
    })
  end)

  it("judges on both sides of a threshold, and on it", function()
    local report = check(UNARY, "EACH y[i] = x[i] * 3 < 0.23f || !(x[i] * 3 <= 0.23f) ? -x[i] : 7;")
    assert.equal("wrong value", report.kind)
    assert.near(0.23 / 3, report.counterexample[1]:item(1), 1e-7)
  end)

  it("tries each entry of a table that a size picks", function()
    local entries = ("-1,"):rep(171) .. "1," .. ("-1,"):rep(28)
    local report = check(UNARY, "static float T[] = {" .. entries .. "}; EACH y[i] = x[i] * (n < 200 ? T[n] : -1);")
    assert.same({ "wrong value", 171 }, { report.kind, report.sizes.n })
  end)

  it("keeps a real parameter exact in the dtype of the arrays", function()
    assert.passes((check("void f(const _Float16 x[n], _Float16 y[n], int n, float by)",
      "EACH y[i] = by > 70000.5f ? (double)x[i] * by : (float)x[i] * by;", { reference = "x * by" })))
  end)

  it("keeps to the sizes that were given, and names the lines that they rule out", function()
    local report = check(UNARY, NEGATE .. "if (n == 11008)\n y[0] = 7;", { sizes = { n = { 0, 100 } } })
    assert.passes(report)
    local counts = report.coverage
    assert.same({ { "code:" .. BODY_LINE + 1 }, 1, 4, 3 },
      { counts.missed, counts.lines - counts.lines_reached, counts.branches, counts.branches_reached })
    assert.matches("3 of 4 branches; missed code:9; only one way at code:8", tostring(report), 1, true)
  end)

  it("gives the same cases for any number of jobs", function()
    local body = "if (n == 3072) { EACH y[i] = x[i] > 0.23f ? 0 - x[i] : -x[i]; } else " .. NEGATE
    local one, definition = check(UNARY, body, { sizes = { n = { 0, 4000 } } })
    definition.jobs = 3
    assert.passes(one)
    local three = vn.check(definition)
    assert.same({ tostring(one), one.coverage }, { tostring(three), three.coverage })
  end)

  it("is left out on request, and the report says so", function()
    local report = check(UNARY, NEGATE .. "if (n == 11008) y[0] = 7;", { instrument = false })
    assert.same({ "pass" }, { report.verdict, report.coverage })
    assert.matches("sanitizers were left out: they were turned off", tostring(report), 1, true)
  end)
end)

describe("the sanitizer pass", function()
  local SMALL = { n = { 0, 40 } }
  for _, case in ipairs {
    { "an overrun of a local array", "int t[25], *p = t; EACH { p[i % 26] = x[i]; y[i] = 0u - p[i % 26]; }",
      "writes 4 bytes at byte 100 of t, which has 100 bytes" },
    { "an overrun of a heap block", "int *t = malloc(4 * n); EACH y[i] = 0u - x[i]; if (n) t[n] = 0; free(t);",
      "of a heap block" },
  } do
    it("names the line of " .. case[1], function()
      local report, definition = check(INTEGERS, case[2], { sizes = SMALL })
      assert.equal("undefined behaviour", report.kind)
      assert.matches("^code:" .. BODY_LINE .. ": ", report.message)
      assert.matches(case[3], report.message, 1, true)
      definition.replay = report.replay
      assert.equal("undefined behaviour", vn.check(definition).kind)
    end)
  end

  it("adds signed overflow to another fault", function()
    local report = check(INTEGERS, NEGATE .. "if (n == 2) y[0] = 7;", { sizes = SMALL })
    assert.same({ "wrong value", "undefined behaviour" }, { report.findings[1].kind, report.findings[2].kind })
    assert.matches("code:8: negation of -2147483648", report.findings[2].message, 1, true)
  end)

  it("takes a load that is misaligned only in a shifted array for the deviation", function()
    local report = check(UNARY, NEGATE .. "volatile int64_t v = n > 1 ? *(const int64_t *)x : 0;", { sizes = SMALL })
    assert.same({ "--allow", "alignment" }, report.accept)
    assert.equal(1, #report.findings)
  end)

  it("says so where a call fails only under them", function()
    local body = NEGATE .. [[if (n == 2 && getenv("VERNIER_SOURCES")) abort();]]
    assert.matches("the sanitizers missed some cases", tostring(check(UNARY, body, { sizes = SMALL })), 1, true)
  end)

  it("is left out where the compiler has no sanitizers, and the report says so", function()
    local folder <close> = support.folder {
      cc = '#!/bin/sh\ncase "$*" in *-fsanitize=*) echo "cc: error: no sanitizers" >&2; exit 1;; esac\nexec cc "$@"\n',
      ["f.c"] = "void f(const int *x, int *y, int n) { for (int i = 0; i < n; i++) y[i] = -x[i]; }",
    }
    local compiler = folder.path .. "/cc"
    require "luv".fs_chmod(compiler, tonumber("755", 8))
    local result = support.vernier({
      "check", folder.path .. "/f.c", "--signature", INTEGERS, "--reference", "-x", "--cases", "8", "--seed", "1",
    }, { env = { CC = compiler } })
    assert.equal(0, result.status)
    assert.matches("the sanitizers were left out: ", result.stdout, 1, true)
    assert.matches("reached 1 of 1 lines", result.stdout, 1, true)
  end)
end)

describe("the pass for state", function()
  for _, case in ipairs {
    { "the product of two sizes", MATRIX, "x / n",
      "static int key; static double s; if (key != m * n) key = m * n, s = n; ALL y[i] = x[i] / s;" },
    { "a size in one byte", UNARY, "x / n",
      "static uint8_t key; static double s; if (!s || key != (uint8_t)n) key = n, s = n; EACH y[i] = x[i] / s;" },
    { "the size, but not a parameter", SCALED, "x * by",
      "static int key = -1; static float s; if (key != n) key = n, s = by; EACH y[i] = x[i] * s;" },
  } do
    it("shows a plan that is kept by " .. case[1] .. ", in two calls", function()
      local report = check(case[2], case[4], { reference = case[3], cases = 32, instrument = false })
      assert.equal("leftover state", report.kind)
      assert.equal(1, select(2, report.message:gsub("earlier call: ", "")))
    end)
  end
end)

describe("mutants", function()
  it("lists what the check lets through, and leaves out those with the same code", function()
    local report = check("float f(float x)", "(void)(x + x);\nreturn x > 9 ? 9 : x;",
      { reference = "minimum(x, 9)", values = "-5:5", mutants = true, cases = 8, instrument = false })
    local mutants, changes = report.mutants, {}
    for i, survivor in ipairs(mutants.survivors) do
      changes[i] = survivor.line .. " " .. survivor.change
    end
    assert.same({ 5, 0 }, { mutants.total, mutants.caught })
    assert.equal("9 `return x > 9 ? 9 :` becomes `return x >= 9 ? 9 :`", changes[1])
  end)

  it("catches them where the values reach them", function()
    local report = check("int32_t f(int32_t x)", "return x ^ 4;",
      { reference = "bitwise_xor(x, 4)", mutants = true, cases = 8 })
    assert.same({ total = 3, caught = 3, survivors = {} }, report.mutants)
    assert.matches("caught 3 of 3 mutants", tostring(report), 1, true)
  end)

  it("are left out for a kernel with a fault", function()
    local report = check(UNARY, "EACH y[i] = x[i];", { mutants = true, cases = 8, instrument = false })
    assert.matches("mutants were left out: the kernel has a fault", tostring(report), 1, true)
  end)
end)
