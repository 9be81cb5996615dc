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

static void magnitude(const double *values, int64_t count, double *restrict sums, int64_t *finite) {
    int64_t found = 0;
    for (int64_t i = 0; i < count; i++) {
        const double size = fabs(values[i]), capped = size < 0x1p64 ? size : 0x1p64;
        sums[i] += size < INFINITY ? capped : 0;
        found += size < INFINITY;
    }
    *finite += found;
}

const vn_compare_loops VN_FOR_ISA(vn_screens) = {
    .screen = {[VN_FLOAT16] = screen_16,
               [VN_BFLOAT16] = screen_16,
               [VN_FLOAT32] = screen_32,
               [VN_FLOAT64] = screen_64},
    .magnitude = magnitude,
};
