/* The folds of one real type. Needs T and MATH, and undefines them. */

#include "ops/formulas/real.inc"

/* clang-format off */
#define NAME sum
#define TOTAL double
#define COMBINE(x, y) ((x) + (y))
#define NEUTRAL (-0.0)
#include "cpu/loops/fold.inc"
#define NAME least
#define TOTAL T
#define COMBINE(x, y) ((FN(is_below)(x, y) | ((x) != (x))) ? (x) : (y))
#define NEUTRAL INFINITY
#include "cpu/loops/fold.inc"
#define NAME greatest
#define TOTAL T
#define COMBINE(x, y) ((FN(is_below)(y, x) | ((x) != (x))) ? (x) : (y))
#define NEUTRAL (-INFINITY)
#include "cpu/loops/fold.inc"
/* clang-format on */

static void FN(subtract)(void *out, const void *in, const void *values, int64_t count,
                         int64_t length) {
    for (int64_t line = 0; line < count; line++) {
        const T value = ((const T *)values)[line];
        VN_INDEPENDENT for (int64_t i = line * length; i < (line + 1) * length; i++)((T *)out)[i] =
            ((const T *)in)[i] - value;
    }
}

static void FN(divide)(void *out, const void *in, const void *values, int64_t count,
                       int64_t length) {
    for (int64_t line = 0; line < count; line++) {
        const T value = ((const T *)values)[line];
        VN_INDEPENDENT for (int64_t i = line * length; i < (line + 1) * length; i++)((T *)out)[i] =
            ((const T *)in)[i] / value;
    }
}

#undef T
#undef MATH
