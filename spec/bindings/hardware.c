/* Kernels with the arithmetic of a GPU, emulated. DOT picks the dot product of `product`.
 * Where DROP is 1, a sum of over 8 terms leaves out its last. */
#include <math.h>
#include <stdint.h>
#include <string.h>

#ifndef DOT
#define DOT tensor_core_dot
#endif
#ifndef DROP
#define DROP 0
#endif

static float to_tf32(float x) {
    uint32_t bits;
    memcpy(&bits, &x, sizeof bits);
    if (!isnan(x)) bits &= ~UINT32_C(0x1fff);
    memcpy(&x, &bits, sizeof x);
    return x;
}

static float as_is(float x) { return x; }
static float flushed(float x) { return fabsf(x) < 0x1p-126f ? copysignf(0, x) : x; }

/* Truncated to `bits` of fraction in the binade of `largest`. */
static double cut(double x, double largest, int bits) {
    if (largest == 0 || !isfinite(largest)) return x;
    const double step = ldexp(1, ilogb(largest) - bits);
    return trunc(x / step) * step;
}

static float truncating_dot(const float *a, const float *b, int k, float (*load)(float)) {
    enum { GROUP = 4, ALIGNED_BITS = 24, KEPT_BITS = 23 };
    float total = 0;
    for (int first = 0; first < k; first += GROUP) {
        double terms[GROUP + 1] = {total}, largest = fabsf(total), sum = 0;
        for (int i = 1; i <= GROUP && first + i <= k; i++) {
            terms[i] = (double)load(a[first + i - 1]) * load(b[first + i - 1]);
            largest = fmax(largest, fabs(terms[i]));
        }
        for (int i = 0; i <= GROUP; i++) sum += cut(terms[i], largest, ALIGNED_BITS);
        total = (float)cut(sum, fabs(sum), KEPT_BITS);
    }
    return total;
}

float tensor_core_dot(const float *a, const float *b, int k) {
    return truncating_dot(a, b, k, as_is);
}

float tf32_dot(const float *a, const float *b, int k) { return truncating_dot(a, b, k, to_tf32); }

static float to_half(float x) {
    enum { FRACTION_BITS = 10, LEAST_EXPONENT = -14, LARGEST = 65504 };
    if (x == 0 || !isfinite(x)) return x;
    const float step =
        ldexpf(1, (ilogbf(x) < LEAST_EXPONENT ? LEAST_EXPONENT : ilogbf(x)) - FRACTION_BITS);
    const float rounded = rintf(x / step) * step;
    return fabsf(rounded) > LARGEST ? copysignf(INFINITY, x) : rounded;
}

float half_dot(const float *a, const float *b, int k) {
    float total = 0;
    for (int i = 0; i < k; i++) total = to_half(total + a[i] * b[i]);
    return total;
}

float flushing_dot(const float *a, const float *b, int k) {
    float total = 0;
    for (int i = 0; i < k; i++) total = flushed(total + flushed(flushed(a[i]) * flushed(b[i])));
    return total;
}

void product(const float *a, const float *b, float *c, int m, int n, int k) {
    for (int i = 0; i < m * n; i++) c[i] = DOT(a + i / n * k, b + i % n * k, k - (DROP && k > 8));
}

static float fast_exp(float x) { return flushed(exp2f(flushed(x) * 1.442695041f)); }
static float fast_divide(float x, float y) { return flushed(flushed(x) * flushed(1 / flushed(y))); }

void softmax(const float *x, float *y, int n) {
    float top = -INFINITY, total = 0;
    for (int i = 0; i < n; i++) top = isnan(x[i]) || x[i] > top ? x[i] : top;
    for (int i = 0; i < n; i++) y[i] = fast_exp(x[i] - top);
    for (int i = 0; i < n - (DROP && n > 8); i++) total += y[i];
    for (int i = 0; i < n; i++) y[i] = fast_divide(y[i], total);
}
