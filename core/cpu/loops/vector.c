/* The vector kernels. Which way an element goes depends on its value alone, a tail is padded, and
 * SLEEF's functions are of its family without fused multiply-add, which agrees across widths. So
 * neither position nor instruction set changes a result. */
#include "cpu/loops/vector.h"

#include <sleef.h>
#include <string.h>

#include "cpu/loops/float32.h"

#ifndef VN_USE_INTRINSICS
typedef double doubles;
#define SLEEF(name, bound) Sleef_cinz_##name##d1_##bound##purec
#elif defined(__AVX512F__)
typedef __m512d doubles;
#define SLEEF(name, bound) Sleef_cinz_##name##d8_##bound##avx512fnofma
#elif defined(__AVX2__)
typedef __m256d doubles;
#define SLEEF(name, bound) Sleef_cinz_##name##d4_##bound##avx
#else
typedef __m128d doubles;
#define SLEEF(name, bound) Sleef_cinz_##name##d2_##bound##sse2
#endif

enum { WIDTH = sizeof(doubles) / sizeof(double), BLOCK = 512 };

/* Counts the elements outside a kernel's domain. */
typedef int (*stray_count)(const void *const *in, int count);

typedef struct kernel {
    vn_map_loop loop;
    stray_count strays;
    int arity;
    int64_t size; /* of an element */
} kernel;

/* For a block with strays in it. The result is staged, since `out` may be an operand. */
static void mend(const kernel *k, vn_map_loop formula, char *out, const char *x, const char *y,
                 int count) {
    _Alignas(64) char staged[BLOCK * sizeof(double)];
    k->loop(staged, (const void *[]){x, y}, count);
    for (int64_t at = 0; at < count * k->size; at += k->size) {
        const void *one[] = {x + at, y + at};
        if (k->strays(one, 1)) formula(staged + at, one, 1);
    }
    memcpy(out, staged, (size_t)(count * k->size));
}

static void run(const kernel *k, vn_map_loop formula, char *out, const void *const *in,
                int64_t count) {
    for (int64_t start = 0; start < count; start += BLOCK) {
        const int length = (int)vn_min(BLOCK, count - start);
        const int64_t at = start * k->size;
        const void *block[] = {(const char *)in[0] + at, (const char *)in[k->arity - 1] + at};
        const int strays = k->strays(block, length);
        if (strays == 0) {
            k->loop(out + at, block, length);
        } else if (strays == length) {
            formula(out + at, block, length);
        } else {
            mend(k, formula, out + at, block[0], block[1], length);
        }
    }
}

VN_INLINE doubles load(const void *in, int64_t at, int64_t count, bool single) {
    double lanes[WIDTH] = {0};
    for (int i = 0; i < count; i++) {
        lanes[i] = single ? ((const float *)in)[at + i] : ((const double *)in)[at + i];
    }
    doubles vector;
    memcpy(&vector, lanes, sizeof vector);
    return vector;
}

VN_INLINE void store(void *out, int64_t at, int64_t count, bool single, doubles vector) {
    double lanes[WIDTH];
    memcpy(lanes, &vector, sizeof lanes);
    for (int i = 0; i < count && single; i++) ((float *)out)[at + i] = (float)lanes[i];
    for (int i = 0; i < count && !single; i++) ((double *)out)[at + i] = lanes[i];
}

VN_INLINE void apply(doubles (*f)(doubles, doubles), bool single, void *out, const void *const *in,
                     int64_t count) {
    const void *x = in[0], *y = in[1];
    int64_t at = 0;
    for (; at + WIDTH <= count; at += WIDTH) {
        store(out, at, WIDTH, single, f(load(x, at, WIDTH, single), load(y, at, WIDTH, single)));
    }
    const int64_t rest = count % WIDTH;
    if (rest) store(out, at, rest, single, f(load(x, at, rest, single), load(y, at, rest, single)));
}

/* clang-format off */
#define OPERANDS_1 (x)
#define OPERANDS_2 (x, y)
#define CALL(f, operands) f operands

#define KERNEL(lane, T, name, arity, domain)                                                       \
    static int strays_##lane##_##name(const void *const *in, int count) {                          \
        int found = 0;                                                                             \
        for (int i = 0; i < count; i++) {                                                          \
            __attribute__((unused)) const T x = ((const T *)in[0])[i], y = ((const T *)in[1])[i];  \
            found += !(domain);                                                                    \
        }                                                                                          \
        return found;                                                                              \
    }                                                                                              \
    void VN_VECTOR(lane, name)(void *out, const void *const *in, int64_t n, vn_map_loop formula) { \
        run(&(kernel){loop_##lane##_##name, strays_##lane##_##name, arity, sizeof(T)}, formula,    \
            out, in, n);                                                                           \
    }

#define BY_SLEEF(lane, T, name, arity, bound, domain)                                              \
    VN_INLINE doubles call_##lane##_##name(doubles x, __attribute__((unused)) doubles y) {            \
        return CALL(SLEEF(name, bound), OPERANDS_##arity);                                         \
    }                                                                                              \
    static void loop_##lane##_##name(void *out, const void *const *in, int64_t count) {            \
        apply(call_##lane##_##name, sizeof(T) == 4, out, in, count);                               \
    }                                                                                              \
    KERNEL(lane, T, name, arity, domain)

#define VN_OWN32(name, arity, domain)                                                              \
    static void loop_float32_##name(void *out, const void *const *in, int64_t count) {             \
        const float *xs = in[0], *ys = in[1];                                                      \
        VN_INDEPENDENT for (int64_t i = 0; i < count; i++) {                                       \
            __attribute__((unused)) const float x = xs[i], y = ys[i];                              \
            ((float *)out)[i] = CALL(float_##name, OPERANDS_##arity);                              \
        }                                                                                          \
    }                                                                                              \
    KERNEL(float32, float, name, arity, domain)
#define VN_SLEEF32(name, arity, bound, domain) BY_SLEEF(float32, float, name, arity, bound, domain)
#define VN_SLEEF64(name, arity, bound, domain) BY_SLEEF(float64, double, name, arity, bound, domain)
#include "cpu/loops/vector.def"
