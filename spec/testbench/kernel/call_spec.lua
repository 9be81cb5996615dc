local support = require "support"
local utils = require "pl.utils"
local vn = require "vernier"

local SCALE = "void scale(const float *x, float *y, long n, float by) { while (n--) y[n] = by * x[n]; }"
local SIGNATURE = "void scale(const float x[n], float y[n], long n, float by)"

local function kernel(signature, code)
  return vn.kernel { signature = signature, code = code }
end

describe("vn.kernel", function()
  it("compiles a file with the user's flags, wherever it lies", function()
    local folder <close> = support.folder()
    local source = folder:write("it's $(é) -x/a b.c", "int f(void) { return sizeof(TEXT); }")
    assert.equal(8, vn.kernel { source = source, signature = "int f(void)", flags = { '-DTEXT="a; \'b\' "' } }():item())
  end)

  it("loads a library that is already built, and keeps its fast math out of this process", function()
    local folder <close> = support.folder { ["a.c"] = SCALE }
    assert(os.execute("cd " .. utils.quote_arg(folder.path) .. " && cc -ffast-math -shared -fPIC a.c -o a.so"))
    assert.all_equal({ 3, 6 }, vn.kernel { library = folder.path .. "/a.so", signature = SIGNATURE }({ 1, 2 }, 3))
    assert.is_true(tonumber "1e-310" / 2 > 0)
    support.raises("file", "cannot load", vn.kernel, { library = folder.path .. "/a.c", signature = SIGNATURE })
  end)

  it("shows the compiler's words", function()
    assert.matches("code:1:", support.raises("value", "undeclared", kernel, "int f()", "int f() { return missing; }"))
  end)

  it("lists the functions that exist, and does not take the C library's", function()
    support.raises("value", "has no function tanh: it has two, one", kernel, "double tanh(double x)",
      "#include <math.h>\ndouble one(double x) { return tanh(x); } void two(void) {}")
    support.raises("file", "undefined symbol: g", kernel, "int f()", "int g(void); int f() { return g(); }")
  end)

  it("refuses a definition that makes no sense", function()
    support.raises("type", "say where the code is", vn.kernel, { signature = SIGNATURE })
    support.raises("type", "signature must be a string", vn.kernel, { code = SCALE })
    support.raises("type", "unknown option 'flag'", vn.kernel, { code = SCALE, signature = SIGNATURE, flag = "-O3" })
    support.raises("file", "there is no file no.c", vn.kernel, { source = "no.c", signature = SIGNATURE })
    support.raises("type", "by value", kernel, "int f(bfloat16 x)", "")
  end)
end)

describe("a direct call", function()
  local scale = kernel(SIGNATURE, SCALE)

  it("takes tables, tensors in any layout, empty ones and placeholders", function()
    local x = support.data({ 70000 }, "float32")
    for _, view in support.layouts(x) do
      assert.all_equal(x * 2, scale(view, 2))
    end
    assert.all_equal(vn.zeros({ 0 }, "float32"), scale({}, 2))
    assert.same({ 5 }, scale(vn.placeholder("float32", { 5 }), 2).shape)
  end)

  it("passes and returns every kind of scalar", function()
    local sum = kernel("double complex f(int8_t a, uint16_t b, bool c, double d, float complex e, uint64_t g)", [[
      double _Complex f(signed char a, unsigned short b, _Bool c, double d, float _Complex e, unsigned long g) {
        return a + b + c + d + e + (g >> 63);
      }]])
    assert.all_equal(vn.complex(65536.5, 2), sum(-2, 65535, true, 0.5, vn.complex(1, 2), -1))
    assert.all_equal(vn.tensor(-3, "int8"), kernel("int8_t f()", "signed char f() { return -3; }")())
  end)

  it("returns the return value, then each output, and leaves an inout tensor as it was", function()
    local step = kernel("index long f(inout int z[n], const index int at[1], bfloat16 y[1], int n)", [[
      long f(int *z, const int *at, unsigned short *y, int n) { z[*at]++; *y = 0x3f80; return n - 1; }]])
    local z = vn.tensor({ 5, 6, 7 }, "int32")
    local last, changed, y = step(z, { 1 })
    assert.same({ 3, { 6, 6, 7 }, { 5, 6, 7 } }, { last:item(), changed:totable(), z:totable() })
    assert.all_equal(vn.ones({ 1 }, "bfloat16"), y)
    support.raises("value", "below 1", step, z, { 0 })
  end)

  it("solves a side for its size, or asks for it", function()
    local code = "long f(const float *x, long n) { return n; }"
    assert.equal(2, kernel("long f(const float x[2*n+1], long n)", code) { 1, 2, 3, 4, 5 }:item())
    local halved = kernel("long f(const float x[n/2+1], long n)", code)
    support.raises("shape", "give {sizes = {n = ...}}", halved, { 1, 2, 3 })
    assert.equal(5, halved({ 1, 2, 3 }, { sizes = { n = 5 } }):item())
    support.raises("shape", "x[n/2+1] must have shape [4] (n = 6), got [3]", halved, { 1, 2, 3 }, { sizes = { n = 6 } })
  end)

  it("names a wrong argument", function()
    support.raises("type", "x must be float32, got float64", scale, vn.ones { 2 }, 1)
    support.raises("shape", "x[n] must have rank 1", scale, { { 1 } }, 1)
    support.raises("type", "it takes 2 arguments (x, by), but got 1", scale, { 1 })
    support.raises("type", "by must be a number", scale, { 1 }, "2")
    support.raises("type", "got a fraction", kernel("int f(int a)", "int f(int a) { return a; }"), 1.5)
  end)

  it("turns a crash or a hang into an error, and goes on working", function()
    local risky = kernel("int f(int a)", [[
      int f(int a) { while (a == 7) __asm__(""); return a ? a : *(volatile int *)0; }]])
    support.raises("value", "crash: it dies of SIGSEGV", risky, 0)
    support.raises("value", "hang", risky, 7, { timeout = 0.05 })
    assert.equal(3, risky(3):item())
  end)

  it("takes a gradient from custom_vjp, and has none without", function()
    local x = vn.tensor({ 1, 2 }, "float32")
    local triple = vn.custom_vjp(function(a) return scale(a, 3) end, function(upstream) return scale(upstream, 3) end)
    assert.all_equal({ 3, 3 }, vn.grad(function(a) return triple(a):sum() end)(x))
    support.raises("value", "custom_vjp", vn.grad(function(a) return scale(a, 3):sum() end), x)
  end)

  it("works in a sweep", function()
    assert.passes(vn.sweep {
      name = "scale doubles", cases = 50, seed = 1,
      generate = function(g) return g:tensor(g:shape { rank = 1 }, "float32") end,
      check = function(x) return vn.compare(x * 2, scale(x, 2), "exact") end,
    })
  end)
end)
