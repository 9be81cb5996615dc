/* The vectorised part of a comparison. It only picks out elements: compare/judge.h decides. */
#include <float.h>
#include <math.h>

#include "cpu/loops/loops.h"

#define FN(name) VN_JOIN(name, WIDTH)
#define MAGNITUDE(x) _Generic(x, float : fabsf, double : fabs)(x)

/* NaN where the squares would leave the range in which they are accurate. */
VN_INLINE double modulus(double re, double im) {
    const double square = re * re + im * im;
    const int is_sure = ((square > 0x1p-900) & (square < 0x1p900)) | ((re == 0) & (im == 0));
    return sqrt(is_sure ? square : -1);
}

/* clang-format off */
#define WIDTH 16
#define T float
#define BITS uint16_t
#define SIGNED int16_t
#define NEAR 64
#include "cpu/loops/screens.inc"
#define WIDTH 32
#define T float
#define BITS uint32_t
#define SIGNED int32_t
#define NEAR (1 << 22)
#include "cpu/loops/screens.inc"
#define WIDTH 64
#define T double
#define BITS uint64_t
#define SIGNED int64_t
#define NEAR (UINT64_C(1) << 51)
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
    .screen = {[VN_FLOAT16] = screen_real_16,
               [VN_BFLOAT16] = screen_real_16,
               [VN_FLOAT32] = screen_real_32,
               [VN_FLOAT64] = screen_real_64,
               [VN_COMPLEX64] = screen_complex_32,
               [VN_COMPLEX128] = screen_complex_64},
    .magnitude = magnitude,
};
