/* What the linear algebra of every backend shares: the sides of a stack of matrices, and the words
 * for one that cannot be factorised. */
#ifndef VN_TENSOR_MATRICES_H
#define VN_TENSOR_MATRICES_H

#include <inttypes.h>
#include <math.h>

#include "tensor/task.h"

static inline int64_t vn_rows(const vn_tensor *x) { return x->shape.sides[x->shape.rank - 2]; }
static inline int64_t vn_columns(const vn_tensor *x) { return x->shape.sides[x->shape.rank - 1]; }

/* x is not empty. */
static inline int64_t vn_matrix_count(const vn_tensor *x) {
    return x->size / vn_rows(x) / vn_columns(x);
}

/* A header, which owns nothing, with the last two axes of x swapped. */
static inline vn_tensor vn_transposed(const vn_tensor *x) {
    const int last = x->shape.rank - 1;
    vn_tensor view = {.storage = x->storage,
                      .data = x->data,
                      .size = x->size,
                      .dtype = x->dtype,
                      .shape = x->shape};
    for (int axis = 0; axis <= last; axis++) {
        const int from = axis < last - 1 ? axis : 2 * last - 1 - axis;
        view.shape.sides[axis] = x->shape.sides[from];
        view.strides[axis] = x->strides[from];
    }
    return view;
}

#define VN_SINGULAR "is singular to working precision"
#define VN_INDEFINITE "is not positive definite"
#define VN_NOT_CONVERGING "makes the iteration fail to converge"

/* Says what is wrong with matrix `index`, from 0, of the stack x. */
static inline vn_status vn_refuse_matrix(const vn_tensor *x, int64_t index, const char *why,
                                         vn_error *err) {
    if (x->shape.rank == 2) return VN_FAIL(err, VN_ERROR_VALUE, "the matrix %s", why);
    return VN_FAIL(err, VN_ERROR_VALUE, "matrix %" PRId64 " of %" PRId64 " %s", index + 1,
                   vn_matrix_count(x), why);
}

/* A pivot counts as zero when it is at most this many eps of the products that cancelled in it. The
 * test does not depend on the scale of any row or column. */
enum { VN_LEAST_PIVOT_EPS = 2 };

/* |re| + |im| of element `at` of an array of float32, float64 or their complex dtypes. */
static inline double vn_size_at(const void *elements, vn_dtype dtype, int64_t at) {
    const float *singles = elements;
    const double *doubles = elements;
    switch (dtype) {
    case VN_FLOAT32: return fabsf(singles[at]);
    case VN_FLOAT64: return fabs(doubles[at]);
    case VN_COMPLEX64: return (double)fabsf(singles[2 * at]) + fabsf(singles[2 * at + 1]);
    default: return fabs(doubles[2 * at]) + fabs(doubles[2 * at + 1]);
    }
}

/* For the column-major result of LAPACK's or cuSOLVER's getrf, in main memory. */
static inline bool vn_lu_is_singular(const void *lu, vn_dtype dtype, int64_t n) {
    const double least = ldexp(VN_LEAST_PIVOT_EPS, 1 - vn_dtypes[dtype].precision);
    for (int64_t k = 0; k < n; k++) {
        const double pivot = vn_size_at(lu, dtype, k * n + k),
                     large = pivot / least / 2 / (double)n;
        /* No multiplier is above 2, so a column of small elements clears the pivot at once. */
        bool is_in_doubt = pivot == 0;
        for (int64_t j = 0; j < k; j++) is_in_doubt |= vn_size_at(lu, dtype, k * n + j) >= large;
        double cancelled = 0;
        for (int64_t j = 0; is_in_doubt && j < k; j++) {
            cancelled +=
                least * vn_size_at(lu, dtype, j * n + k) * vn_size_at(lu, dtype, k * n + j);
        }
        if (pivot <= cancelled && isfinite(pivot)) return true;
    }
    return false;
}

#endif
