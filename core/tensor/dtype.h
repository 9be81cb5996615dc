/* Questions about dtypes that are known to be valid. */
#ifndef VN_TENSOR_DTYPE_H
#define VN_TENSOR_DTYPE_H

#include "vernier/dtype.h"

extern const vn_dtype_info vn_dtypes[VN_DTYPE_COUNT];

static inline const char *vn_dtype_name(vn_dtype dtype) { return vn_dtypes[dtype].name; }
static inline size_t vn_dtype_size(vn_dtype dtype) { return vn_dtypes[dtype].size; }
static inline vn_kind vn_dtype_kind(vn_dtype dtype) { return vn_dtypes[dtype].kind; }

static inline bool vn_dtype_is_integer(vn_dtype dtype) {
    return vn_dtype_kind(dtype) == VN_KIND_SIGNED || vn_dtype_kind(dtype) == VN_KIND_UNSIGNED;
}

/* Real or complex. */
static inline bool vn_dtype_is_floating(vn_dtype dtype) {
    return vn_dtype_kind(dtype) >= VN_KIND_REAL;
}

static inline bool vn_dtype_is_complex(vn_dtype dtype) {
    return vn_dtype_kind(dtype) == VN_KIND_COMPLEX;
}

/* The dtype that arithmetic is done in: float32 for the half types, else the dtype itself. */
static inline vn_dtype vn_dtype_arithmetic(vn_dtype dtype) {
    return dtype == VN_FLOAT16 || dtype == VN_BFLOAT16 ? VN_FLOAT32 : dtype;
}

/* The widest dtype of the same kind. */
vn_dtype vn_dtype_widest(vn_dtype dtype);

/* The dtype of a tensor of `strong` beside a weak one of `weak`. */
vn_dtype vn_dtype_promote_weak(vn_dtype strong, vn_dtype weak);

/* The ends of an integer dtype or of bool. */
int64_t vn_dtype_lowest(vn_dtype dtype);
uint64_t vn_dtype_highest(vn_dtype dtype);

/* Whether an integer is in the range of `dtype`, or stays finite in it. */
bool vn_dtype_holds(vn_dtype dtype, int64_t value);

VN_CHECKED vn_status vn_dtype_check(vn_dtype dtype, vn_error *err);

#endif
