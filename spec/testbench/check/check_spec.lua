-- The options and verdicts of vn.check, and the command.
local support = require "support"
local vn = require "vernier"

local function kernel(signature, code)
  return vn.kernel { signature = signature, code = "#include <math.h>\n#include <stdlib.h>\n" .. code }
end

local UNARY = "void f(const float x[n], float y[n], long n)"

local function unary(body)
  return kernel(UNARY, "void f(const float *x, float *y, long n) { for (long i = 0; i < n; i++) " .. body .. " }")
end

local function check(k, reference, options)
  options = options or {}
  options.kernel, options.reference, options.seed, options.cases = k, reference, options.seed or 1, options.cases or 47
  options.instrument = false
  return vn.check(options)
end

describe("vn.check", function()
  local copy = unary "y[i] = x[i];"

  it("passes a sound kernel, reaches past 2^16 elements, and repeats from its seed", function()
    local exp = unary "y[i] = expf(x[i]);"
    local report = check(exp, function(x) return x:exp() end)
    assert.passes(report)
    assert.is_true(report.largest > 1 << 16 and report.judged > report.largest)
    assert.is_true(report.max_share <= 1)
    assert.equal(tostring(report), tostring(check(exp, vn.exp)))
  end)

  it("fails a complex kernel that swallows a NaN", function()
    local function exp_or(at_nan)
      return kernel("void f(const float complex x[n], float complex y[n], long n)", ([[
        #include <complex.h>
        void f(const float complex *x, float complex *y, long n) { while (n--) y[n] = x[n] == x[n] ? cexpf(x[n]) : %s; }
      ]]):format(at_nan))
    end
    assert.passes(check(exp_or "cexpf(x[n])", vn.exp, { sizes = { n = { 0, 2000 } } }))
    assert.matches("is 0.0+0.0i, expected nan", tostring(check(exp_or "0", vn.exp)), 1, true)
  end)

  it("says how to discard sizes that do not go together, and an index past the end", function()
    local head = kernel("void f(const float x[n], float y[k], long n, long k)",
      "void f(const float *x, float *y, long n, long k) { while (k--) y[k] = x[k]; }")
    local function first(x, sizes) return x:slice(1, 1, sizes.k) end
    support.raises("shape", "at n = 2, k = 3. If those sizes", check, head, first, { sizes = { n = 2, k = 3 } })
    assert.passes(check(head, function(x, sizes) return first(x, sizes):reshape { sizes.k } end))
    support.raises("type", "gives nil for an output", check, copy, function(x) return x[#x + 1] end)
  end)

  it("is inconclusive when too little is judged", function()
    local refused = check(copy, function(x, sizes) return x:reshape { 3 }:reshape { sizes.n } end)
    assert.same({ "inconclusive", false }, { refused.verdict, refused.ok })
    assert.matches("the reference refused cases such as n = .*reshape", tostring(refused))
    assert.equal("inconclusive", check(copy, vn.copy, { sizes = { n = 0 } }).verdict)
    local total = kernel("float f(const float x[n], long n)", "float f(const float *x, long n) { return 7; }")
    local open = check(total, function(x) return x:sum() - x:sum() end,
      { sizes = { n = { 2, 9 } }, values = { 3e38, 3.1e38 } })
    assert.same({ "inconclusive", 0, 47 }, { open.verdict, open.judged, open.unconstrained })
  end)

  it("raises any other error of the reference, and one that does not fit the outputs", function()
    assert.error_matches(function() check(copy, function() error "my bug" end) end, "my bug")
    support.raises("shape", "for y[n]", check, copy, function(x) return x:sum() end)
    support.raises("type", "2 values, but the kernel has 1 (y)", check, copy, function(x) return x, x end)
    support.raises("type", "0 values", check, copy, function() end)
    support.raises("type", "complex64 for y[n]", check, copy, function(x) return vn.complex(x, x) end)
  end)

  it("keeps to the sizes, values and parameters that it is given", function()
    local signature = "void f(const float x[n][m], const int k[n], float y[n][m], long n, long m, int a, float b)"
    local picky = kernel(signature, [[
      void f(const float *x, const int *k, float *y, long n, long m, int a, float b) {
        if (n < 8 || n > 200 || n % 4 || m & (m - 1) || m < 2 || a < 1 || a > n || b != 0.1f) abort();
        for (long i = 0; i < n * m; i++) if (!((y[i] = x[i]) >= 1 && x[i] <= 2) || k[i / m] != 3) abort();
      }]])
    assert.passes(check(picky, function(x) return x end, {
      sizes = { n = { 5, 200, multiple_of = 4 }, m = { 2, 64, power_of_two = true } },
      values = { x = { 1, 2 }, k = 3 },
      parameters = { a = function(sizes) return { 1, sizes.n } end, b = 0.1 },
      cases = 100,
    }))
  end)

  it("takes another allowance, or a policy", function()
    local rough, options = unary "y[i] = exp(x[i]) * (1 + 5e-7);", { values = { -10, 10 }, cases = 15 }
    assert.equal("approximate", check(rough, vn.exp, options).kind)
    options.ulps = 12
    assert.passes(check(rough, vn.exp, options))
    options.ulps, options.policy = nil, { rtol = 1e-6 }
    assert.passes(check(rough, vn.exp, options))
    options.policy = { rtol = 1e-7 }
    assert.equal("wrong value", check(rough, vn.exp, options).kind)
  end)

  it("judges a return value, an inout array and a half output, each in its place", function()
    local signature = "double f(const double x[n], inout double z[n], bfloat16 y[n], unsigned n, double a)"
    local code = [[
      double f(const double *x, double *z, unsigned short *y, unsigned n, double a) {
        double s = 0;
        for (unsigned i = 0; i < n; i++) s += x[i], z[i] += a * x[i], y[i] = x[i] > 0 ? 0x3f80 : 0;
        return s;
      }]]
    local function reference(x, z, a) return { x:sum(), z + a * x, x:gt(0) } end
    assert.passes(check(kernel(signature, code), reference))
    for wrong, words in pairs { ["s +="] = "the return value is", ["z[i] +="] = "z[0] is" } do
      local edited = code:gsub(wrong:gsub("%p", "%%%0"), wrong:sub(1, -3) .. "-=")
      assert.matches(words, check(kernel(signature, edited), reference).message, 1, true)
    end
  end)

  it("lets a signalling NaN give NaN, but not vanish", function()
    assert.passes(check(unary "{ volatile float zero = 0; y[i] = powf(x[i], zero); }", function(x) return x ^ 0 end,
      { values = "bits" }))
    local cut = kernel("void f(const float x[n], float y[n], long n)", [[
      void f(const unsigned *x, unsigned *y, long n) {
        while (n--) y[n] = (x[n] & 0x7fff0000) == 0x7f800000 ? x[n] & 0xffff0000 : x[n];
      }]])
    assert.matches("is %-?inf, expected nan.*nan%(0x", check(cut, vn.copy, { values = "bits" }).message)
  end)

  local SCALED = "void f(const float x[n], float y[n], long n, float b)"
  local function scaled(formula)
    return kernel(SCALED, "void f(const float *x, float *y, long n, float b) { while (n--) y[n] = " .. formula .. "; }")
  end

  it("allows for the rounding of arithmetic on a parameter, and no more", function()
    local function reference(x, b) return x / (1 - b * b) end
    local options = { parameters = { b = { 0.9, 0.999 } } }
    assert.passes(check(scaled "x[n] / (1 - b * b)", reference, options))
    assert.equal("approximate", check(scaled "x[n] / (1.00001f - b * b)", reference, options).kind)
  end)

  it("makes ties at multiples of a parameter", function()
    local report = check(scaled "roundf(x[n] / b)", function(x, b) return (x / b):rint() end,
      { parameters = { b = 0.125 }, values = { -0.4, 0.4 } })
    assert.equal("ties", report.kind)
  end)

  it("says on a pass which cases were never run", function()
    local report = check(copy, function(x, sizes) return x:reshape { -1, 2 }:reshape { sizes.n } end)
    assert.passes(report)
    assert.matches("never run, .* cases such as n = %d", tostring(report))
  end)

  it("sizes its cases for a reference whose work is square", function()
    local ranks = kernel("void f(const int x[n], long y[n], long n)", [[
      void f(const int *x, long *y, long n) {
        for (long i = 0; i < n; i++) { y[i] = 0; for (long j = 0; j < n; j++) y[i] += x[j] < x[i]; }
      }]])
    local report = check(ranks, function(x) return x:expand_dims(2):gt(x):sum(2) end)
    assert.passes(report)
    assert.is_true(report.largest > 256 and report.largest < 1024)
  end)

  it("refuses options that make no sense", function()
    support.raises("type", "what vn.kernel returns", vn.check, { kernel = print, reference = print })
    support.raises("type", "give a reference, against or holds", vn.check, { kernel = copy })
    support.raises("value", "no size named m: it has n", check, copy, vn.copy, { sizes = { m = 1 } })
    support.raises("value", "no input array named y", check, copy, vn.copy, { values = { y = "finite" } })
    support.raises("value", "no parameter named a", check, copy, vn.copy, { parameters = { a = 1 } })
    support.raises("value", "no value of the size", check, copy, vn.copy, { sizes = { n = { 5, 7, multiple_of = 4 } } })
    support.raises("value", "cases must be positive", check, copy, vn.copy, { cases = 0 })
    support.raises("value", "damaged", check, copy, vn.copy, { replay = "v1:s7:00000000" })
  end)

  it("opens a replay string of version 1", function()
    local options = { replay = "v1:s1:p0:ffloat32,0.0:ffloat32,0.0:efloat32,1,0.0,0=257.0:p0:029ef2aa" }
    assert.all_equal({ 257 }, check(copy, vn.negative, options).counterexample[1])
    assert.passes(check(copy, vn.copy, options))
    options.sizes = { n = 2 }
    support.raises("value", "does not fit", check, copy, vn.copy, options)
  end)
end)

describe("vernier check", function()
  local SOURCE = "void f(const float *x, float *y, long n) { for (long i = 0; i < n; i++) y[i] = x[i] * FACTOR; }"

  local function run(reference, ...)
    local folder <close> = support.folder { ["a b.c"] = SOURCE }
    return support.vernier({ "check", "a b.c", "--signature", UNARY, "--reference", reference, "--cases=15",
      "--no-instrument", ... }, { cwd = folder.path })
  end

  it("exits 0 for a pass, 1 for a fault and 2 when nothing is judged", function()
    assert.equal(0, run("multiply(x, 2):reshape{n}", "--flags=-O1 -DFACTOR=2", "--values", "x=-4:4").status)
    assert.equal(0, run("-x", "--flags", "-DFACTOR=-1", "--values", "-4:4").status)
    assert.equal(1, run("x * 2", "--flags=-DFACTOR=3").status)
    local empty = run("x * 2", "--flags=-DFACTOR=3", "--size", "n=0")
    assert.equal(2, empty.status)
    assert.matches("^INCONCLUSIVE f: only 0 of 15 cases", empty.stdout)
  end)

  it("exits 2 with the reason for what it cannot use", function()
    for words, result in pairs {
      ["FACTOR"] = run "x",
      ["'sofmax' is neither an input"] = run("sofmax(x)", "--flags=-DFACTOR=1"),
      ["--reference:1:"] = run("x +", "--flags=-DFACTOR=1"),
      ["is not a range"] = run("x", "--flags=-DFACTOR=1", "--size", "n=a:b"),
      ["--signature"] = support.vernier { "check", "a.c" },
    } do
      assert.equal(2, result.status, words)
      assert.matches(words, result.stderr, 1, true)
    end
  end)

  it("uses $CC", function()
    local folder <close> = support.folder { ["a.c"] = SOURCE }
    assert.equal(0, support.vernier({ "check", "a.c", "--signature", UNARY, "--reference", "x * 5", "--cases=15" },
      { cwd = folder.path, env = { CC = "cc -DFACTOR=5" } }).status)
  end)

  it("finds the fault of the worked example, prints a command that replays it, and passes the fix", function()
    local root = support.ROOT
    local function example(file, ...)
      return support.vernier({
        "check", "scripts/examples/" .. file, "--reference", "softmax(x, 2)", "--seed", "1", "--cases=96",
        "--signature",
        "void softmax(const float x[rows][cols], float y[rows][cols], int64_t rows, int64_t cols)", ...,
      }, { cwd = root })
    end
    local found = example "softmax_faulty.c"
    assert.matches("^FAIL softmax: wrong value.*rows = 1, cols = 1\n    x = {{%-104.0}}", found.stdout)
    local shell <close> = assert(io.popen(("cd %q && %q %s"):format(root, arg[-1],
      found.stdout:match "replay: vernier ([^\n]*)")))
    local first = found.stdout:match "^.-replay: [^\n]*":gsub("smallest input", "input")
    assert.equal(first, shell:read "a":sub(1, #first))
    assert.is_nil(found.stdout:find "extreme", found.stdout)
    local mended = example "softmax.c"
    assert.equal(0, mended.status)
    assert.is_true(tonumber(mended.stdout:match "used (%d+)%%") < 90, mended.stdout)
  end)
end)
