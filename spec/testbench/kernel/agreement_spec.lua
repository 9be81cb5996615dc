-- A signature is held against the C function that it describes.
local support = require "support"
local vn = require "vernier"

local PRELUDE = "#include <complex.h>\n#include <stddef.h>\n#include <stdint.h>\n"
local COPY = "void f(const float x[n], float y[n], long n)"

local function kernel(signature, code, flags)
  return vn.kernel { signature = signature, code = PRELUDE .. code, flags = flags }
end

describe("a kernel's signature", function()
  it("is shown beside the code's when they differ", function()
    support.raises("type", [[
parameter 1, x, is an array of float64 in the signature, but const float * in the code
  signature: void f(const double x[n], double y[n], long n)
  code:      void f(const float *x, float *y, size_t n)]],
      kernel, "void f(const double x[n], double y[n], long n)",
      "void f(const float *x, float *restrict y, size_t n) {}")
  end)

  for _, row in ipairs {
    { "has 3 parameters, but the code has 2", COPY, "void f(const float *x, float *y) {}" },
    { "but int32_t * in the code", COPY, "void f(const float *x, int32_t *y, long n) {}" },
    { "but float ** in the code", COPY, "void f(const float *x, float **y, long n) {}" },
    { "array of float32 in the signature, but float in", COPY, "void f(float x, float *y, long n) {}" },
    { "scalar of int64 in the signature, but int32_t *", COPY, "void f(float *x, float *y, int32_t *n) {}" },
    { "array of int64", "void f(long y[n], long n)", "void f(int *y, long n) {}" },
    { "array of complex64", "void f(float complex y[1])", "void f(double *y) {}" },
    { "array of bfloat16", "void f(bfloat16 y[1])", "void f(float *y) {}" },
    { "scalar of float64", "float f(double a)", "float f(float a) { return a; }" },
    { "returns float64, but the code returns float", "double f(float a)", "float f(float a) { return a; }" },
    { "returns int32, but the code returns void", "int f(float a)", "void f(float a) {}" },
  } do
    it("is refused: " .. row[1], function() support.raises("type", row[1], kernel, row[2], row[3]) end)
  end

  it("lets an unsigned integer hold the bits of a float", function()
    local negate = kernel(COPY,
      "void f(const uint32_t *x, uint32_t *y, long n) { while (n--) y[n] = x[n] ^ 1U << 31; }")
    assert.all_equal({ -1.5 }, negate { 1.5 })
  end)

  it("fits each way of writing the same arguments", function()
    local signature = [[void f(int64_t n, const float a[n][n], float b[n][2], float c[n], float d[n], bfloat16 e[n],
      complex64 g[n], complex64 h[n], complex128 i[n], float j[n], int k[n], float l[n], bool m[n],
      long count, int kind)]]
    assert.equal("f", kernel(signature, [[
      typedef struct { float re, im; } pair;
      typedef int lanes __attribute__((vector_size(16)));
      enum kind { ONE };
      int f(size_t n, const float a[restrict n][n], float complex *b, void *c, unsigned char *d, uint16_t *e,
            float (*g)[2], pair *h, double *i, lanes *j, volatile unsigned k[], uintptr_t l, uint8_t *m, int count,
            enum kind kind) { return 0; }
      int main(void) { return 0; }]]).name)
  end)

  for _, row in ipairs {
    { "an old-style definition", "double f(a) float a; { return a; }" },
    { "a variable list", "double f(double a, ...) { return a; }" },
    { "little debugging information", "double f(double a) { return a; }", { "-g1" } },
    { "a stripped library", "double f(double a) { return a; }", { "-s" } },
    { "link-time optimisation", "double f(double a) { return a; }", { "-flto", "-Wall", "-Werror" } },
  } do
    it("is not misled by " .. row[1], function()
      assert.equal(1.5, kernel("double f(double a)", row[2], row[3])(1.5):item())
    end)
  end
end)
