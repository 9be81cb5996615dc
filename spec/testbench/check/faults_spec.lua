-- Each kind of finding about memory and state is named, shrunk and replayed.
local checking = require "checking"
local vn = require "vernier"

local SIGNATURE = "void f(const float x[n], float y[n], long n)"
local TEMPLATE = [[
#include <assert.h>
#include <fenv.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
#define EACH for (int64_t i = 0; i < n; i++)
void f(float *x, float *y, int64_t n) { %s }]]

local function check(body, options)
  options = options or {}
  options.kernel = vn.kernel { code = TEMPLATE:format(body), signature = SIGNATURE }
  options.reference, options.seed, options.cases = options.reference or vn.negative, 1, options.cases or 64
  options.instrument = false
  return vn.check(options), options
end

local SOUND = "EACH y[i] = -x[i];"

describe("vn.check", function()
  for _, fault in ipairs {
    { "a wrong tail", SOUND .. "if (n % 4 == 3) y[n - 1] = 1;", "wrong value", 3, "y[2] is 1.0, expected -0.0" },
    { "the sign of zero", "EACH y[i] = 0 - x[i];", "zero-sign", 1, "the sign of zero" },
    { "an element left out", "EACH if (i != 40) y[i] = -x[i];", "unwritten output", 41, "y[40] is never written" },
    { "an output that is read first", "EACH y[i] = y[i] * 0 - x[i];", "uninitialised memory", 1, "held before" },
    { "a heap block that is read first", "volatile int *p = malloc(4); EACH y[i] = *p ? 1 : -x[i]; free((void *)p);",
      "uninitialised memory", 1, "heap block" },
    { "a read just past the end", SOUND .. "if (n > 2) *(volatile float *)(x + n + 15);", "overread", 3, "x[18]" },
    { "a read far past it", SOUND .. "if (n > 2) *(volatile float *)(x + n + 16);", "out-of-bounds read", 3, "x[19]" },
    { "a read past it that counts", "EACH y[i] = -x[i] * (1 + 0 * (x[n] != x[n] ? NAN : 1));", "out-of-bounds read", 1,
      "the result depends on what is there" },
    { "a read before it", SOUND .. "if (n) *(volatile float *)(x - 1);", "out-of-bounds read", 1, "reads x[-1]" },
    { "a write past the end", SOUND .. "if (n & 1) y[n] = 0;", "out-of-bounds write", 1, "writes y[1]" },
    { "a write that no guard page can stop", SOUND .. "if (n && (uintptr_t)(y + n) % 4096) y[n] = 0;",
      "out-of-bounds write", 1, "writes y[1]" },
    { "a changed input", SOUND .. "if (n > 1) x[1] = 5;", "changed input", 2, "writes x[1]" },
    { "an input that is changed and put back", "EACH { volatile float *p = x + i; y[i] = *p = -*p; *p = -*p; }",
      "changed input", 1, "writes x[0]" },
    { "assumed alignment", SOUND .. "assert(n < 4 || (uintptr_t)x % 16 == 0);", "alignment", 4, "Assertion" },
    { "results that vary", SOUND .. "struct timespec t; clock_gettime(CLOCK_REALTIME, &t); if (n) y[0] = t.tv_nsec;",
      "varying results", 1, "in one call and" },
    { "a cache that goes stale", "static int64_t top; " .. SOUND .. "if (n && n < top) y[0] = 9; if (n > top) top = n;",
      "leftover state", 1, "earlier call: n = 2" },
    { "a second call that differs", "static int calls; " .. SOUND .. "if (n && calls++) y[0] = 9;",
      "leftover state", 1, "when the call is repeated" },
    { "a changed rounding mode", SOUND .. "if (n > 5) fesetround(FE_UPWARD);", "leftover state", 6, "rounding mode" },
    { "a crash", SOUND .. "if (n > 100) abort();", "crash", 101, "SIGABRT" },
    { "an exit", SOUND .. "if (n == 2) { puts(\"no\"); exit(0); }", "crash", 2, "status 0\n  it printed: no" },
    { "a loop that never ends", SOUND .. "while (n == 1) __asm__(\"\");", "hang", 1, "within 0.3 s", 0.3 },
  } do
    local label, body, kind, smallest, words, timeout = table.unpack(fault)
    it("names " .. label, function()
      local report, options = check(body, { timeout = timeout })
      assert.same({ "fail", false, kind, smallest }, { report.verdict, report.ok, report.kind, report.sizes.n },
        tostring(report))
      assert.matches(words, tostring(report), 1, true)
      assert.same({ smallest }, report.counterexample[1].shape)
      options.replay = report.replay
      assert.equal(kind, vn.check(options).kind)
    end)
  end

  it("shrinks what a sanitizer reports after another fault", function()
    local body = "EACH y[i] = x[i]; volatile int top = 2147483640; top += (int)(n & 15);"
    local kernel = vn.kernel { code = TEMPLATE:format(body), signature = SIGNATURE }
    local report = vn.check { kernel = kernel, reference = vn.negative, seed = 1, cases = 32 }
    assert.same({ "undefined behaviour", 8 }, { report.findings[2].kind, report.findings[2].sizes.n })
  end)

  it("names a call that waits for ever", function()
    assert.equal("hang", check("pause();", { timeout = 0.01, sizes = { n = 1 } }).kind)
  end)

  it("goes on after a hang", function()
    local body = SOUND .. "while (n == 3) __asm__(\"\"); if (n == 21) y[20] = 9;"
    local report = check(body, { timeout = 1, sizes = { n = { 1, 24 } } })
    assert.equal("hang, wrong value", checking.kinds(report))
  end)

  it("gives the seed when a fault needs many earlier calls", function()
    local report = check("static int calls; " .. SOUND .. "if (++calls > 100 && n) y[0] = 9;")
    assert.same({ "leftover state" }, { report.kind, report.replay })
    assert.matches("give vn.check seed = 1\n", tostring(report))
  end)

  it("finds state that is wrong only in a first call", function()
    local report = check("static int ready; " .. SOUND .. "if (!ready++ && n > 4) y[0] = 9;")
    assert.same({ "fail", 5 }, { report.verdict, report.sizes.n })
  end)

  it("lets sound results vary only when asked to", function()
    local body = "static int calls; calls++; EACH { y[i] = exp(x[i]); if (calls & 1 && y[i] > 1 && y[i] < 9) "
      .. "y[i] = nextafterf(y[i], 9); }"
    assert.equal("variation", check(body, { reference = vn.exp, cases = 15 }).kind)
    assert.passes((check(body, { reference = vn.exp, cases = 15, repeatable = false })))
  end)
end)
