/* The loops of folds.h. They give the bits of the elementwise loops that they stand for. */
#include "cpu/loops/folds.h"

#include <math.h>
#include <string.h>

#define FN(name) VN_JOIN(name, T)
#define FOLD(name) VN_JOIN(VN_JOIN(name, NAME), T)

/* clang-format off */
#define T float
#define BITS uint32_t
#include "cpu/loops/folds.inc"
#define T double
#define BITS uint64_t
#include "cpu/loops/folds.inc"

#define BOTH(name) {{rows_##name##_float, leaves_##name##_float}, {rows_##name##_double, leaves_##name##_double}}
/* clang-format on */

const vn_fold_loops VN_FOR_ISA(vn_folds) = {
    .sum = BOTH(sum),
    .least = BOTH(least),
    .greatest = BOTH(greatest),
    .subtract = {subtract_float, subtract_double},
    .divide = {divide_float, divide_double},
    .normalize = {normalize_float, normalize_double},
};
