/* The vectorised part of a comparison. It only picks out elements: compare/judge.h decides. */
#include <math.h>

#include "cpu/loops/loops.h"

#define FN(name) VN_JOIN(name, WIDTH)

/* clang-format off */
#define WIDTH 16
#define T float
#define BITS uint16_t
#include "cpu/loops/screens.inc"
#define WIDTH 32
#define T float
#define BITS uint32_t
#include "cpu/loops/screens.inc"
#define WIDTH 64
#define T double
#define BITS uint64_t
#include "cpu/loops/screens.inc"
/* clang-format on */

static inline void add_magnitude(double value, double *sum, double *count) {
    const double size = fabs(value), capped = size < 0x1p64 ? size : 0x1p64;
    *sum += size < INFINITY ? capped : 0;
    *count += size < INFINITY ? 1 : 0;
}

static void magnitude(const double *values, int64_t count, double totals[2]) {
    enum { LANES = 32 };
    double sums[LANES] = {0}, counts[LANES] = {0};
    int64_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        for (int lane = 0; lane < LANES; lane++) {
            add_magnitude(values[i + lane], &sums[lane], &counts[lane]);
        }
    }
    for (; i < count; i++) add_magnitude(values[i], &totals[0], &totals[1]);
    for (int lane = 0; lane < LANES; lane++) {
        totals[0] += sums[lane];
        totals[1] += counts[lane];
    }
}

const vn_compare_loops VN_FOR_ISA(vn_screens) = {
    .screen = {[VN_FLOAT16] = screen_16,
               [VN_BFLOAT16] = screen_16,
               [VN_FLOAT32] = screen_32,
               [VN_FLOAT64] = screen_64},
    .magnitude = magnitude,
};
