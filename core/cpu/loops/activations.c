/* The loops of the kernel `activate`. Those of float32 stay in float, as the compositions that they
 * stand for do between their steps, and like them they do not cancel in the tails. */
#include "cpu/loops/float32.h"

/* x times the normal distribution function. Its tail at a is exp(-a^2 / 2) (1 - u) s(u), with
 * u = a / (a + 3) and s fitted to 7e-8 by least squares. From 14.5 on, the tail rounds to 0. */
VN_INLINE float float_gelu(float x) {
    const float a = at_most(fabsf(x), 14.5f), t = 3 / (a + 3), u = 1 - t, v = u * u;
    const float low = (-0.69682801f + 0.356376889f * u) + v * (0.0688148766f - 0.0864733756f * u);
    const float high =
        (-0.0356885772f - 0.00438664991f * u) + v * (0.0544172842f - 0.0232781372f * u);
    const float tail = t * (0.5f + u * (low + v * v * high)) * float_exp(a * a * -0.5f);
    return x * (x > 0 ? 1 - tail : tail);
}

/* x * sigmoid(z). Far below 0, where exp(-z) would overflow, the sigmoid is exp(z). */
VN_INLINE float gated(float x, float z) {
    const float e = float_exp(z < -20 ? z : -z);
    return z < -20 ? x * e : x / (1 + e);
}

VN_INLINE float float_silu(float x) { return gated(x, x); }

VN_INLINE float float_gelu_by_tanh(float x) {
    return gated(x, (x + x * x * x * 0.044715f) * 1.59576912f);
}

VN_INLINE float float_hardsigmoid(float x) { return x <= -3 ? 0 : x >= 3 ? 1 : (x + 3) / 6; }
VN_INLINE float float_hardswish(float x) { return x * float_hardsigmoid(x); }

static void leaky_relu(void *out, const void *const *in, int64_t count) {
    const float *x = in[0], slope = *(const float *)in[1];
    VN_INDEPENDENT for (int64_t i = 0; i < count; i++)((float *)out)[i] =
        x[i] > 0 ? x[i] : x[i] * slope;
}

/* clang-format off */
#define UNARY(name)                                                                                \
    static void name(void *out, const void *const *in, int64_t count) {                            \
        const float *x = in[0];                                                                    \
        VN_INDEPENDENT for (int64_t i = 0; i < count; i++) ((float *)out)[i] = float_##name(x[i]); \
    }
UNARY(gelu)
UNARY(gelu_by_tanh)
UNARY(silu)
UNARY(hardsigmoid)
UNARY(hardswish)

/* As maximum and then minimum, a NaN stays and a NaN end takes over. Equal numbers differ only if
 * they are zeros, and those are ordered through their sign bits. Most ends win every tie, which
 * takes half the time. */
#define CLIP(T, Word)                                                                              \
    static void clip_##T(void *out, const void *const *in, int64_t count) {                        \
        typedef union { T value; Word bits; } number;                                              \
        const number low = {*(const T *)in[1]}, high = {*(const T *)in[2]};                        \
        const T *terms = in[0];                                                                    \
        if (!isnan(low.value) && (low.value != 0 || !signbit(low.value)) &&                        \
            !isnan(high.value) && (high.value != 0 || signbit(high.value))) {                      \
            VN_INDEPENDENT for (int64_t i = 0; i < count; i++) {                                   \
                const T raised = terms[i] <= low.value ? low.value : terms[i];                     \
                ((T *)out)[i] = raised >= high.value ? high.value : raised;                        \
            }                                                                                      \
            return;                                                                                \
        }                                                                                          \
        VN_INDEPENDENT for (int64_t i = 0; i < count; i++) {                                       \
            number x = {terms[i]};                                                                 \
            Word keeps = -(Word)((x.value >= low.value) | (x.value != x.value));                   \
            x.bits = (x.bits & keeps & (low.bits | -(Word)(x.value != low.value))) | (low.bits & ~keeps); \
            keeps = -(Word)((x.value < high.value) | (x.value != x.value));                        \
            x.bits = (x.bits & (keeps | -(Word)(x.value == high.value))) | (high.bits & ~keeps);   \
            ((T *)out)[i] = x.value;                                                               \
        }                                                                                          \
    }
CLIP(float, uint32_t)
CLIP(double, uint64_t)
/* clang-format on */

vn_activation_loops VN_FOR_ISA(vn_activations) = {
    [VN_CLIP] = {clip_float, clip_double}, [VN_GELU] = {gelu},
    [VN_GELU_BY_TANH] = {gelu_by_tanh},    [VN_SILU] = {silu},
    [VN_LEAKY_RELU] = {leaky_relu},        [VN_HARDSIGMOID] = {hardsigmoid},
    [VN_HARDSWISH] = {hardswish},
};
