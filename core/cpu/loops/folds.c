/* The loops of folds.h. They give the bits of the elementwise loops that they stand for. */
#include "cpu/loops/folds.h"

#include <math.h>
#include <string.h>

#include "cpu/loops/bits.h"

#define VN_FORMULA static inline __attribute__((unused))
#include "formulas/product.h"
#include "formulas/sum.h"

#ifdef VN_USE_INTRINSICS
#include <immintrin.h>
#endif

#define FN(name) VN_JOIN(name, T)
#define FOLD(name) VN_JOIN(VN_JOIN(name, NAME), T)

#if defined(VN_USE_INTRINSICS) && defined(__AVX512F__)
enum { DOUBLES = 8 };
#define LANES_FROM(i) (i), (i) + 1, (i) + 2, (i) + 3, (i) + 4, (i) + 5, (i) + 6, (i) + 7
#define LESSER _mm512_min_pd
#define WIDEN(from) _mm512_cvtps_pd(_mm256_loadu_ps(from))
#elif defined(VN_USE_INTRINSICS) && defined(__AVX2__)
enum { DOUBLES = 4 };
#define LANES_FROM(i) (i), (i) + 1, (i) + 2, (i) + 3
#define LESSER _mm256_min_pd
#define WIDEN(from) _mm256_cvtps_pd(_mm_loadu_ps(from))
#else
enum { DOUBLES = 2 };
#define LANES_FROM(i) (i), (i) + 1
#define LESSER(x, y)                                                                               \
    ((doubles){(x)[0] < (y)[0] ? (x)[0] : (y)[0], (x)[1] < (y)[1] ? (x)[1] : (y)[1]})
#define WIDEN(from) ((doubles){(from)[0], (from)[1]})
#endif

typedef double doubles __attribute__((vector_size(DOUBLES * sizeof(double))));
typedef int64_t wholes __attribute__((vector_size(sizeof(doubles))));

VN_INLINE doubles load_float(const float *from) { return WIDEN(from); }

VN_INLINE doubles load_double(const double *from) {
    doubles vector;
    memcpy(&vector, from, sizeof vector);
    return vector;
}

/* Each product is rounded to the type of its factors. */
VN_INLINE doubles load_products_float(const float *x, const float *y) {
    float __attribute__((vector_size(DOUBLES * sizeof(float)))) a, b;
    memcpy(&a, x, sizeof a);
    memcpy(&b, y, sizeof b);
    a *= b;
    return load_float((const float *)&a);
}

VN_INLINE doubles load_products_double(const double *x, const double *y) {
    return load_double(x) * load_double(y);
}

/* How many reals make a term, and a leaf. */
VN_INLINE int parts_of(vn_term_kind kind) { return kind == VN_COMPLEX_TERMS ? 2 : 1; }
VN_INLINE int64_t leaf_length(vn_term_kind kind) { return parts_of(kind) * (int64_t)VN_FOLD_LEAF; }

/* Of a line that is longer than a leaf. */
VN_INLINE int64_t left_part(int64_t length) {
    return INT64_C(1) << (63 - __builtin_clzll((uint64_t)length - 1));
}

#include "cpu/loops/factors.inc"
#include "cpu/loops/running.inc"

/* clang-format off */
#define T float
#define SIGNED int32_t
#define BITS uint32_t
#include "cpu/loops/folds.inc"
#define T double
#define SIGNED int64_t
#define BITS uint64_t
#include "cpu/loops/folds.inc"

#define ONE(name) {rows_##name, blank_##name, lines_##name}
#define BOTH(name) {ONE(name##_float), ONE(name##_double)}
/* clang-format on */

const vn_fold_loops VN_FOR_ISA(vn_folds) = {
    .sum = BOTH(sum),
    .least = BOTH(least),
    .greatest = BOTH(greatest),
    .sum_line = {sum_line_float, sum_line_double},
    .multiply = {multiply_float, multiply_double},
    .multiply_strands = multiply_strands,
    .running_line = {running_floats, running_doubles},
    .running_row = running_row,
    .find = {find_float, find_double},
    .subtract = {subtract_float, subtract_double},
    .divide = {divide_float, divide_double},
    .normalize = {normalize_float, normalize_double},
};
