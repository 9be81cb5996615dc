/* The reference backend: its arithmetic in long double, and its kernels. It shares no arithmetic,
 * conversion or indexing with the fast backends, so that a fault in one of them cannot agree with
 * itself. */
#ifndef VN_REFERENCE_REFERENCE_H
#define VN_REFERENCE_REFERENCE_H

#include <complex.h>
#include <float.h>
#include <math.h>

/* <complex.h> defines `complex`, which is also the name of an op. */
#undef complex

#include "tensor/task.h"

_Static_assert(LDBL_MANT_DIG >= 64 && LDBL_MAX_EXP >= 4 * DBL_MAX_EXP,
               "the reference needs a long double that holds every int64 and every product");

/* Every value, integers included, is carried exactly in this. A tensor that is not complex stores
 * only the real part. */
typedef long double _Complex vn_wide;

static inline vn_wide vn_wide_of(long double re, long double im) {
    vn_wide value;
    __real__ value = re;
    __imag__ value = im;
    return value;
}

/* Counts through a shape in row-major order, from all zeros. False after the last index. */
static inline bool vn_next_index(int64_t *index, const vn_shape *shape) {
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        if (++index[axis] < shape->sides[axis]) return true;
        index[axis] = 0;
    }
    return false;
}

/* The index of the element at a position in row-major order. */
static inline void vn_index_of(int64_t position, const vn_shape *shape, int64_t *index) {
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        index[axis] = position % shape->sides[axis];
        position /= shape->sides[axis];
    }
}

/* A loop over elements with all that it calls inlined. Passing long doubles through memory from one
 * function to the next stalls x86 processors for longer than the arithmetic takes. */
#define VN_FLAT __attribute__((flatten))

/* A function that is compiled for each width of vector. One is chosen at start-up. It must be
 * static, since gcc would export it whatever its visibility. */
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_ADDRESS__)
#define VN_FOR_EACH_WIDTH                                                                          \
    __attribute__((flatten, target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define VN_FOR_EACH_WIDTH VN_FLAT
#endif

/* The same without the passes that would turn a loop's selections into branches. */
#ifdef __clang__
#define VN_VECTORISED VN_FOR_EACH_WIDTH
#else
#define VN_VECTORISED VN_FOR_EACH_WIDTH __attribute__((optimize("no-thread-jumps", "no-tree-pre")))
#endif

/* Where x has the element for an index of `rank` entries, under broadcasting. */
static inline int64_t vn_offset_of(const vn_tensor *x, const int64_t *index, int rank) {
    int64_t offset = 0;
    for (int axis = 0; axis < x->shape.rank; axis++) {
        if (x->shape.sides[axis] > 1)
            offset += index[rank - x->shape.rank + axis] * x->strides[axis];
    }
    return offset;
}

static inline bool vn_wide_is_finite(vn_wide z) {
    return isfinite(creall(z)) && isfinite(cimagl(z));
}

static inline bool vn_wide_has_nan(vn_wide z) { return isnan(creall(z)) || isnan(cimagl(z)); }
static inline bool vn_wide_has_infinity(vn_wide z) { return isinf(creall(z)) || isinf(cimagl(z)); }

/* The gap between the values of a floating dtype around a finite x. */
long double vn_wide_ulp(long double x, vn_dtype dtype);

/* The nearest value of `dtype`. For an integer dtype, truncated and saturated. */
vn_wide vn_wide_round(vn_wide value, vn_dtype dtype);

/* A whole number, wrapped into an integer dtype. */
long double vn_wide_wrap(__uint128_t value, vn_dtype dtype);

/* A value of dtype `from` as one of `to`. A floating value stays wide unless `rounds` is set. */
vn_wide vn_wide_convert(vn_wide value, vn_dtype from, vn_dtype to, bool rounds);

/* Between a value and a stored element of a dtype that is not complex. Encoding rounds. */
long double vn_wide_decode(const char *element, vn_dtype dtype);
void vn_wide_encode(long double x, vn_dtype dtype, char *element);

/* One elementwise op on values of `dtype`. False when it has no reference. */
bool vn_wide_apply(vn_map_id map, vn_dtype dtype, vn_wide x, vn_wide y, vn_wide *out);

bool vn_wide_apply_complex(vn_map_id map, vn_wide x, vn_wide y, vn_wide *out);

/* nextafter among the values of `dtype`, to which x and y are rounded first. */
long double vn_wide_next(long double x, long double y, vn_dtype dtype);

long double vn_wide_log_add_exp(long double x, long double y);
long double vn_wide_log_gamma(long double x);

/* The derivative of lgamma of order `order + 1`. */
long double vn_wide_polygamma(long double x, long double order);

/* Sums and products that remember, in their last bit, whether they were exact. */
long double vn_wide_add(long double x, long double y);
long double vn_wide_multiply(long double x, long double y);
long double vn_wide_divide(long double x, long double y);
long double vn_wide_sqrt(long double x);

/* A running sum with the rounding error of each step carried beside it. Start it at zero. */
typedef struct vn_wide_sum {
    long double total, lost;
    bool started;
} vn_wide_sum;

void vn_wide_sum_add(vn_wide_sum *sum, long double term);
long double vn_wide_sum_value(const vn_wide_sum *sum);

vn_status vn_reference_missing(vn_map_id map, vn_dtype dtype, vn_error *err);

vn_status vn_reference_upload(const vn_tensor *to, const void *from, vn_error *err);
vn_status vn_reference_download(const vn_tensor *from, void *to, vn_error *err);

/* A cast that changes values. */
vn_kernel vn_reference_convert;
vn_kernel vn_reference_pick;

/* sampling.c: turns the outputs of a kernel that has run into those of the model's `sample`. */
vn_status vn_reference_sample(vn_kernel_id kernel, const vn_task *task, vn_error *err);

#define VN_FUSED_KERNEL(name, ...)
#define VN_REQUIRED_KERNEL(name, ...) vn_kernel vn_reference_##name;
#include "tensor/kernels.def"

#endif
