/* The folds of one real type. Needs T, and BITS and SIGNED (integers of its size), and undefines
 * them. */

/* `maximum` or `minimum`, on bits: a tree of the plain formula would not be vectorised. Of two
 * equal operands only zeros can differ, in their signs. */
static inline T FN(extreme)(T x, T y, bool greatest) {
    BITS a, b;
    memcpy(&a, &x, sizeof a);
    memcpy(&b, &y, sizeof b);
    const BITS keeps = -(BITS)((greatest ? x >= y : x <= y) | (x != x)), ties = -(BITS)(x == y);
    const BITS chosen = (a & keeps) | (b & ~keeps);
    a = greatest ? chosen & (b | ~ties) : chosen | (b & ties);
    memcpy(&x, &a, sizeof x);
    return x;
}

/* clang-format off */
#define NAME sum
#define LONG_LINE "cpu/loops/sums.inc"
#define TOTAL double
#define COMBINE(x, y) ((x) + (y))
#define NEUTRAL (-0.0)
#include "cpu/loops/fold.inc"
#define NAME least
#define LONG_LINE "cpu/loops/extremes.inc"
#define TOTAL T
#define COMBINE(x, y) FN(extreme)(x, y, false)
#define NEUTRAL INFINITY
#include "cpu/loops/fold.inc"
#define NAME greatest
#define LONG_LINE "cpu/loops/extremes.inc"
#define TOTAL T
#define COMBINE(x, y) FN(extreme)(x, y, true)
#define NEUTRAL (-INFINITY)
#include "cpu/loops/fold.inc"
/* clang-format on */

static int64_t FN(find)(const void *terms, int64_t count, const void *value) {
    enum { GROUP = 64 };
    const T *x = terms, wanted = *(const T *)value;
    int64_t at = 0;
    for (; at + GROUP < count; at += GROUP) {
        SIGNED found = 0;
#pragma GCC unroll 1
        for (int i = 0; i < GROUP; i++) found |= -(SIGNED)(x[at + i] == wanted);
        if (found) break;
    }
    while (x[at] != wanted) at++;
    return at;
}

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

#include "cpu/loops/normalize.inc"

#undef T
#undef BITS
#undef SIGNED
