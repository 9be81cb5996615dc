-- The cases for real calls: strides, shared pointers, lists, constraints, structs, scalars and large sizes.
local checking = require "checking"
local support = require "support"

local check, kernel, kinds, unary = checking.check, checking.kernel, checking.kinds, checking.unary

describe("vn.check", function()
  it("draws leading dimensions from the least upward, and increments of either sign but not 0", function()
    local function gemv(row)
      return kernel("void f(const int a[m][k] strides(lda, 1), int lda, int y[m] strides(inc), int inc, int m, int k)",
        ([[void f(const unsigned *a, int lda, unsigned *y, int inc, int m, int k) {
          if (lda < k || lda < 1 || inc == 0) abort();
          if (inc < 0) y -= (m - 1) * inc;
          for (int i = 0; i < m; i++) { y[i * inc] = 0; for (int j = 0; j < k; j++) y[i * inc] += a[%s + j]; }
        }]]):format(row))
    end
    local options = { reference = "sum(a, 2)", sizes = { m = "0:9", k = "0:9", inc = "-3:3" }, values = "0:99" }
    assert.passes(check(gemv "i * lda", options))
    assert.same({ m = 2, k = 1, lda = 2, inc = 1 }, check(gemv "i * k", options).sizes)
  end)

  it("passes one pointer for aliases in some cases", function()
    local twice = unary "y[i] = 0; y[i] += x[i]; y[i] = x[i];"
    assert.passes(check(twice, { reference = "x" }))
    assert.matches("n = 1, y is x", check(twice, { reference = "x", alias = { y = "x" } }).message)
    assert.passes(check(unary "y[i] = x[i];", { reference = "x", alias = "y=x" }))
    local longer = kernel("void f(const float x[n], inout float y[n+1], long n)",
      "void f(const float *x, float *y, long n) { EACH y[i] = x[i]; y[n] = 1; }")
    assert.matches("no case could share a pointer",
      check(longer, { reference = "concat{x, ones({1}, 'float32')}", alias = "y=x" }).message)
  end)

  it("keeps to lists, constants and where, and lets a parameter choose a side", function()
    local picky = kernel("void f(enum way way, const int a[way == ACROSS ? m : n], long y[1], int m, int n, float b)",
      [[
      enum way { ALONG = 11, ACROSS = 12, NEVER };
      void f(enum way way, const int *a, long *y, int m, int n, float b) {
        if (way == NEVER || m >= n || n % 2 || !(b == 0 || b == 7 || b >= 1 && b <= 2)) abort();
        *y = 0;
        for (int i = 0; i < (way == ACROSS ? m : n); i++) *y += a[i];
        if (way == ACROSS && b == 7 && m > 2) ++*y;
      }]])
    local report = check(picky, {
      reference = "sum(a) + ((way == ACROSS and b == 7 and m > 2) and 1 or 0)", where = "m < n and n % 2 == 0",
      parameters = { way = "ALONG,ACROSS", b = { one_of = { 0, 7, { 1, 2 } } } },
    })
    assert.passes(report)
    assert.is_true(report.cases > 90)
    local found = check(picky, {
      reference = "sum(a)", where = function(v) return v.m < v.n and v.n % 2 == 0 end,
      parameters = { way = "ALONG,ACROSS", b = "0,7,1:2" },
    })
    assert.matches("m = 3, n = 4, way = 12, b = 7", found.message)
  end)

  it("takes a letter for a char, and a constant with a minus", function()
    local pick = kernel("float f(char uplo, float low)",
      "float f(char uplo, float low) { return uplo == 'U' ? low : 0; }")
    local parameters = { uplo = "U,L", low = "-M_PI:0" }
    assert.passes(check(pick, { reference = "uplo == 'U' and low or 0", parameters = parameters, cases = 32 }))
  end)

  it("takes a complex number from the reference of a function of scalars", function()
    local twice = kernel("double complex f(double complex a)", "double _Complex f(double _Complex a) { return a + a; }")
    assert.passes(check(twice, { reference = "a + a", values = { -9, 9 }, cases = 32 }))
  end)

  it("draws narrow integers whose sum outgrows a float", function()
    local dot = kernel("int f(const int8_t a[n], const int8_t b[n], long n)",
      "int f(const int8_t *a, const int8_t *b, long n) { float s = 0; EACH s += a[i] * b[i]; return s; }")
    local options = { reference = "sum(astype(a, 'int32') * b)", sizes = { n = "0:4096" }, cases = 128 }
    assert.equal("wrong value", check(dot, options).kind)
  end)

  it("reworks inputs with given, and refuses an assignment that would be lost", function()
    local sorted = unary "if (i && x[i] < x[i - 1]) abort(); y[i] = x[i];"
    assert.passes(check(sorted, { reference = "x", given = "x = sort(x)", values = "finite" }))
    assert.passes(check(sorted, { reference = "x", given = function(v) v.x = v.x:sort() end, values = "finite" }))
    support.raises("value", "given assigns to z", check, sorted, { reference = "x", given = "z = sort(x)" })
    support.raises("shape", "given makes x of shape", check, sorted, { reference = "x", given = "x = concat{x, x}" })
  end)

  it("draws and shrinks the fields of structs", function()
    local function decode(last)
      return kernel("void f(const block w[n], float y[n][4], long n)", ([[
        typedef struct { float d; int8_t q[4]; } block;
        void f(const block *w, float *y, long n) {
          EACH for (int j = 0; j < 4; j++) y[4 * i + j] = w[i].d * w[i].q[%s];
        }
      ]]):format(last))
    end
    local options = { reference = "expand_dims(w.d, 2) * astype(w.q, 'float32')", values = { ["w.d"] = { 1, 2 } } }
    assert.passes(check(decode "j", options))
    assert.same({ 1, 4 }, check(decode "j % 3", options).counterexample[1].q.shape)
    options.values = { 1, 2 } -- which is not for the integers in a struct
    assert.equal("wrong value", check(decode "w[i].q[j] < 0 ? 0 : j", options).kind)
  end)

  it("says when a range with no name limits an integer array beside floats", function()
    local scale = kernel("void f(const float x[n], const int8_t q[n], float y[n], long n)",
      "void f(const float *x, const int8_t *q, float *y, long n) { EACH y[i] = x[i] * q[i]; }")
    local function report_for(values) return tostring(check(scale, { reference = "x * q", values = values })) end
    assert.matches("limits these integers too: q", report_for { 1, 2 })
    assert.not_matches("limits these", report_for { x = { 1, 2 } })
  end)

  it("tries a function of scalars over its whole type, or over the values that it is given", function()
    local function magnitude(value)
      return kernel("float f(float x)", "float f(float x) { return " .. value .. "; }")
    end
    assert.passes(check(magnitude "fabsf(x)", { reference = "abs(x)" }))
    local narrow = check(magnitude "x > 700 && x < 701 ? 0 : fabsf(x)", { reference = "abs(x)" })
    assert.is_true(narrow.counterexample[1] > 700 and narrow.counterexample[1] < 701)
    assert.passes(check(magnitude "x >= 200 && x <= 300 ? x : -1", { reference = "abs(x)", values = { 200, 300 } }))
    assert.equal("crash", check(magnitude "x > 700 && x < 701 ? abort(), 0 : x", { reference = "x" }).kind)
  end)

  it("finds a table that is cached under too short a key, and shrinks to the two calls", function()
    local cached = kernel("void f(const int x[n], int y[n], long n, int by)", [[
      void f(const unsigned *x, unsigned *y, long n, int by) {
        static long planned = -1; static int step;
        if (n != planned || n < 30) planned = n, step = by;
        EACH y[i] = x[i] + step;
      }]])
    for seed = 1, 2 do
      local report = check(cached, { reference = "x + by", sizes = { n = "0:300" }, seed = seed, cases = 256 })
      assert.equal("leftover state", kinds(report))
      assert.matches("earlier call: n = 30, by = %d.*smallest input: n = 30, by = %d", report.message)
    end
  end)

  it("reaches offsets past 2^31 with large", function()
    local column = kernel("void f(const int a[n] strides(step), int step, int y[n], int n)",
      "void f(const int *a, int step, int *y, int n) { for (int i = 0; i < n; i++) y[i] = a[(int)(1u * i * step)]; }")
    assert.passes(check(column, { reference = "a", cases = 32 }))
    assert.matches("^out%-of%-bounds read", kinds(check(column, { reference = "a", cases = 32, large = true })))
    support.raises("value", "large has no effect", check, unary "y[i] = x[i];", { reference = "x", large = true })
  end)

  it("reaches counts past 2^24 with large #large", function()
    local counted = kernel("long f(const int8_t x[n], long n)", "long f(const int8_t *x, long n) { return (float)n; }")
    assert.passes(check(counted, { reference = "n", cases = 32, sizes = {} }))
    assert.equal("wrong value", check(counted, { reference = "n", cases = 32, sizes = {}, large = true }).kind)
  end)
end)
