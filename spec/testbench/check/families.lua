-- Kernels of several families. Each has a sound text, other sound texts made by `variants`, and faulty
-- ones made by `faults`. An edit is a list of pairs: the text to find, then what replaces it.
-- A fault is a wrong value unless it gives its `kind`.
local vn = require "vernier"

local families = {}

families.layer_norm = {
  signature = [[void f(const float x[rows][cols], const float gain[cols], const float bias[cols], float y[rows][cols],
                       int64_t rows, int64_t cols, float eps)]],
  reference = function(x, gain, bias, eps)
    local centred = x - x:mean(2, { keepdims = true })
    return centred / vn.sqrt((centred * centred):mean(2, { keepdims = true }) + eps) * gain + bias
  end,
  code = [[
    void f(const float *x, const float *gain, const float *bias, float *y, int64_t rows, int64_t cols, float eps) {
      for (int64_t r = 0; r < rows; r++, x += cols, y += cols) {
        REAL mean = 0, var = 0;
        for (int64_t c = 0; c < cols; c++) mean += x[c];
        mean /= cols;
        for (int64_t c = 0; c < cols; c++) var += (x[c] - mean) * (x[c] - mean);
        var /= cols;
        REAL spread = sqrt(var + eps);
        for (int64_t c = 0; c < cols; c++) y[c] = (x[c] - mean) / spread * gain[c] + bias[c];
      }
    }]],
  variants = {
    ["in double"] = { "REAL mean", "double mean", "REAL spread", "double spread" },
    ["by a reciprocal"] = { "= sqrt(var + eps)", "= 1 / sqrtf(var + eps)", "/ spread", "* spread" },
  },
  faults = {
    ["takes the variance in one pass"] = {
      "(x[c] - mean) * (x[c] - mean)", "x[c] * x[c]", "var /= cols", "var = fmaxf(var / cols - mean * mean, 0)",
      is_slow = true,
    },
    ["adds eps outside the root"] = { "sqrt(var + eps)", "sqrt(var) + eps" },
    ["divides by cols - 1 in long rows"] = {
      "var /= cols", "var /= cols > 256 ? cols - 1 : cols", kind = "approximate",
    },
    ["drops the tail of the mean"] = { "c < cols; c++) mean", "c < (cols > 32 ? cols / 4 * 4 : cols); c++) mean" },
  },
}

families.variance = {
  signature = "float f(const float x[n], long n)",
  reference = function(x) return x:var() end,
  sizes = { n = { 1, 300 } },
  code = [[
    float f(const float *x, long n) {
      float mean = 0, squares = 0;
      for (long i = 0; i < n; i++) {
        float gap = x[i] - mean;
        mean += gap / (i + 1);
        squares += gap * (x[i] - mean);
      }
      return squares / n;
    }]],
  faults = {
    ["subtracts the squared mean from the mean square"] = {
      "gap * (x[i] - mean)", "x[i] * x[i]", "squares / n", "fmaxf(squares / n - mean * mean, 0)",
    },
  },
}

families.prefix_sum = {
  signature = "void f(const float x[n], float y[n], size_t n)",
  reference = function(x) return x:cumulative_sum() end,
  code = [[
    void f(const float *x, float *y, size_t n) {
      float carry = 0;
      for (size_t start = 0; start < n; start += 1024) {
        float s = 0;
        for (size_t i = start; i < n && i < start + 1024; i++) y[i] = carry + (s += x[i]);
        carry += s;
      }
    }]],
  faults = {
    ["carries only one block"] = { "carry += s", "carry = s" },
    ["leaves the last element out of a long sum"] = { "(s += x[i])", "(s += n > 4096 && i == n - 1 ? 0 : x[i])" },
    ["keeps its carry for the next call"] = { "float carry", "static float carry", kind = "leftover state" },
  },
}

families.argmax = {
  signature = "void f(const float x[rows][cols], index int32_t at[rows], int rows, int cols)",
  reference = function(x) return x:argmax(2) end,
  code = [[
    void f(const float *x, int32_t *at, int rows, int cols) {
      for (int r = 0; r < rows; r++, x += cols) {
        int best = 0;
        float top = -INFINITY;
        for (int c = 0; c < cols && !isnan(top); c++)
          if (x[c] > top || isnan(x[c])) top = x[c], best = c;
        at[r] = best;
      }
    }]],
  faults = {
    ["takes the last of a tie"] = { "x[c] > top", "x[c] >= top", kind = "ties" },
    ["starts from -FLT_MAX"] = { "-INFINITY", "-FLT_MAX", kind = "inf", is_slow = true },
    ["passes over NaN"] = { " || isnan(x[c])", "", kind = "nan" },
    ["keeps the index in 16 bits"] = { "int best", "uint16_t best", is_slow = true },
  },
}

families.gather = {
  signature = "void f(const float table[n][d], const index int32_t at[m], float y[m][d], long n, long m, long d)",
  reference = function(table, at) return table:take(at, 1) end,
  code = [[
    void f(const float *table, const int32_t *at, float *y, long n, long m, long d) {
      for (long i = 0; i < m; i++) {
        long row = at[i];
        for (long j = 0; j < d; j++) y[i * d + j] = table[row * d + j];
      }
    }]],
  faults = {
    ["keeps the row in 16 bits"] = { "long row", "uint16_t row" },
    ["copies by adding to zero"] = { "= table[", "= 0.0f + table[", kind = "zero-sign" },
    ["reads the next index too early"] = {
      "long row", "volatile long next = at[i + 1]; long row", kind = "overread",
    },
  },
}

families.fft = {
  signature = "void f(const float complex x[n], float complex y[n], int64_t n)",
  reference = function(x) return vn.fft.fft(x) end,
  sizes = { n = { 1, 4096, power_of_two = true } },
  code = [[
    void f(const float complex *x, float complex *y, int64_t n) {
      int64_t length = n;
      for (int64_t i = 0; i < n; i++) {
        int64_t j = 0;
        for (int64_t bit = 1; bit < n; bit *= 2) j = 2 * j + (i & bit ? 1 : 0);
        y[j] = x[i];
      }
      for (int64_t half = 1, step = length / 2; half < n; half *= 2, step /= 2) {
        float complex w = 1;
        for (int64_t k = 0; k < half; k++) {
          w = cexp(-2 * M_PI * I * (k * step) / n);
          for (int64_t i = k; i < n; i += 2 * half) {
            float complex odd = w * y[i + half];
            y[i + half] = y[i] - odd;
            y[i] += odd;
          }
        }
      }
    }]],
  faults = {
    ["makes twiddles by a recurrence in float"] = {
      "w = cexp(-2 * M_PI * I * (k * step) / n)", "if (k) w *= (float complex)cexp(-M_PI * I / half)",
      kind = "approximate", is_slow = true,
    },
    ["has the wrong sign"] = { "cexp(-2", "cexp(2" },
    ["plans for its first length only"] = {
      "int64_t length = n", "static int64_t length; if (!length) length = n", kind = "leftover state",
    },
  },
}

families.attention = {
  signature = "void f(const float q[d], const float k[n][d], const float v[n][e], float y[e], int n, int d, int e)",
  reference = function(q, k, v, sizes)
    local scores = vn.matmul(k, q) / math.sqrt(sizes.d)
    local weights = vn.exp(scores - scores:max())
    return vn.matmul(weights / weights:sum(), v)
  end,
  sizes = { n = { 1, 100000 }, d = { 1, 100000 } },
  code = [[
    void f(const float *q, const float *k, const float *v, float *y, int n, int d, int e) {
      float *w = malloc(n * sizeof *w), top = -INFINITY, total = 0, root = sqrtf(d);
      for (int i = 0; i < n; i++) {
        float s = 0;
        for (int j = 0; j < d; j++) s += q[j] * k[i * d + j];
        top = fmaxf(top, w[i] = s / root);
      }
      for (int i = 0; i < n; i++) total += w[i] = expf(w[i] - top);
      for (int j = 0; j < e; j++) y[j] = 0;
      for (int i = 0; i < n; i++)
        for (int j = 0; j < e; j++) y[j] += w[i] / total * v[i * e + j];
      free(w);
    }]],
  faults = {
    ["does not subtract the maximum"] = { "w[i] - top", "w[i]" },
    ["forgets to rescale its first block"] = {
      "total = 0,", "total = 0, early = 0,", "s / root);", "s / root); if (i < 64) early = top;",
      "w[i] - top", "w[i] - (i < 64 ? early : top)",
    },
    ["caps the scale at 64 dimensions"] = { "sqrtf(d)", "sqrtf(d > 64 ? 64 : d)" },
  },
}

local PRELUDE = [[
#include <complex.h>
#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#define REAL float
]]

---The definition that vn.check takes.
local function define(family, edit, options)
  local code = family.code
  for i = 1, #edit, 2 do
    local first, last = code:find(edit[i], 1, true)
    code = code:sub(1, first - 1) .. edit[i + 1] .. code:sub(last + 1)
  end
  options.kernel = vn.kernel { code = PRELUDE .. code, signature = family.signature }
  options.reference, options.sizes = family.reference, family.sizes
  return options
end

return { all = families, define = define }
