/* The loops of reductions, over the tree of cpu/reduce.c, for float32 and float64 terms. */
#ifndef VN_CPU_LOOPS_FOLDS_H
#define VN_CPU_LOOPS_FOLDS_H

#include "cpu/loops/loops.h"

enum { VN_FOLD_LEAF = 1024, VN_FACTOR_ROWS = 6 };

/* Sums give float64, and extremes the dtype of their terms. */
typedef struct vn_fold {
    /* Combines eight rows of `count` terms: row i with row i + 4, then i + 2, then i + 1. */
    void (*rows)(void *out, const void *const rows[8], int64_t count);

    /* Fills a row with the term that changes nothing. */
    void (*blank)(void *row, int64_t count);

    /* The result of each of `count` lines of `length` terms, which lie one after another. */
    void (*lines)(void *out, const void *terms, int64_t count, int64_t length);
} vn_fold;

/* What a sum takes as its terms: the elements of x, real or complex; their squares in double; or
 * their products with those of y. */
typedef enum vn_term_kind { VN_REAL_TERMS, VN_COMPLEX_TERMS, VN_SQUARES, VN_PRODUCTS } vn_term_kind;

/* Multiplies each `values[i] * 2^exponents[i]` by element i of each row in turn. The values are
 * from 1 up to 2 in magnitude, before and after, unless they are 0 or not finite. Both arrays start
 * on a cache line. */
typedef void (*vn_factor_loop)(double *values, int64_t *exponents,
                               const void *const rows[VN_FACTOR_ROWS], int64_t count);

/* The weight and the bias are NULL, or have an element for each `repeats` of a line. */
typedef struct vn_normalization {
    int64_t length, repeats;
    double eps;
    bool centred;
    const void *weight, *bias;
} vn_normalization;

typedef struct vn_fold_loops {
    vn_fold sum[2], least[2], greatest[2]; /* of float32 and of float64 */

    /* The sum of one line, in the panels of formulas/sum.h. Its terms are made as they are read. y
     * is x if it is not needed. */
    void (*sum_line[2])(double *out, const void *x, const void *y, int64_t count,
                        vn_term_kind kind);

    vn_factor_loop multiply[2];

    /* `multiply` on each of some blocks of consecutive floats, whose rows are VN_STRANDS long.
     * Of the exponents, only the sum is right. Several segments may be done side by side. */
    void (*multiply_strands)(double *values, int64_t *exponents, const float *factors,
                             int64_t blocks, int64_t segments);

    /* real_running_sum of some terms of one line, or of one term of each of many. */
    void (*running_line[2])(void *out, const void *terms, int64_t count, double *total,
                            double *lost);
    void (*running_row)(double *out, const double *terms, int64_t count, double *totals,
                        double *lost);

    /* The index of the first term that equals `*value`. There is one. */
    int64_t (*find[2])(const void *terms, int64_t count, const void *value);

    /* Takes one value from each of `count` lines of `length` elements, or divides it by one. */
    void (*subtract[2])(void *out, const void *in, const void *values, int64_t count,
                        int64_t length);
    void (*divide[2])(void *out, const void *in, const void *values, int64_t count, int64_t length);

    /* layer_norm or rms_norm of one line. `out` is not `in`. */
    void (*normalize[2])(void *out, const void *in, const vn_normalization *n);
} vn_fold_loops;

/* `map` is add, minimum or maximum. */
static inline const vn_fold *vn_fold_for(vn_map_id map, vn_dtype terms) {
    const vn_fold_loops *loops = vn_cpu_loops.fold;
    const vn_fold *pair = map == VN_MAP_add       ? loops->sum
                          : map == VN_MAP_minimum ? loops->least
                                                  : loops->greatest;
    return &pair[terms == VN_FLOAT64];
}

#endif
