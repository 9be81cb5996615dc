/* Questions about dtypes that are known to be valid. */
#ifndef VN_TENSOR_DTYPE_H
#define VN_TENSOR_DTYPE_H

#include "vernier/dtype.h"

extern const vn_dtype_info vn_dtypes[VN_DTYPE_COUNT];

/* Room for one ordinary element of any dtype. */
typedef struct vn_element {
    _Alignas(8) unsigned char bytes[16];
} vn_element;

static inline const char *vn_dtype_name(vn_dtype dtype) { return vn_dtypes[dtype].name; }
static inline size_t vn_dtype_size(vn_dtype dtype) { return vn_dtypes[dtype].size; }
static inline vn_kind vn_dtype_kind(vn_dtype dtype) { return vn_dtypes[dtype].kind; }

static inline bool vn_dtype_is_integer(vn_dtype dtype) {
    return vn_dtype_kind(dtype) == VN_KIND_SIGNED || vn_dtype_kind(dtype) == VN_KIND_UNSIGNED;
}

/* Real or complex. */
static inline bool vn_dtype_is_floating(vn_dtype dtype) {
    return vn_dtype_kind(dtype) == VN_KIND_REAL || vn_dtype_kind(dtype) == VN_KIND_COMPLEX;
}

static inline bool vn_dtype_is_complex(vn_dtype dtype) {
    return vn_dtype_kind(dtype) == VN_KIND_COMPLEX;
}

/* The dtype that arithmetic is done in: float32 for a narrower float, else the dtype itself. */
static inline vn_dtype vn_dtype_arithmetic(vn_dtype dtype) { return vn_dtypes[dtype].arithmetic; }

/* float8 and float4. Kernels that work on bits take these through float32. */
static inline bool vn_dtype_is_byte_float(vn_dtype dtype) {
    return vn_dtype_kind(dtype) == VN_KIND_REAL && vn_dtype_size(dtype) == 1;
}

/* The bits of +infinity in a real dtype of IEEE's kind. Anything greater, the sign apart, is NaN.
 */
static inline uint64_t vn_dtype_infinity_bits(vn_dtype dtype) {
    const vn_dtype_info *info = &vn_dtypes[dtype];
    return ((UINT64_C(1) << (info->bits - info->precision)) - 1) << (info->precision - 1);
}

/* The dtype of a kind with elements of `size` bytes: an integer one, or float32 and wider. */
vn_dtype vn_dtype_of(vn_kind kind, size_t size);

/* The widest dtype of the same kind. */
vn_dtype vn_dtype_widest(vn_dtype dtype);

/* The dtype of a tensor of `strong` beside a weak one of `weak`. */
vn_dtype vn_dtype_promote_weak(vn_dtype strong, vn_dtype weak);

/* The ends of an integer dtype or of bool. */
int64_t vn_dtype_lowest(vn_dtype dtype);
uint64_t vn_dtype_highest(vn_dtype dtype);

/* Whether an integer is in the range of `dtype`, or stays finite in it. */
bool vn_dtype_holds(vn_dtype dtype, int64_t value);

/* Whether a floating dtype has x, or a finite value that a finite x rounds to. */
bool vn_dtype_holds_real(vn_dtype dtype, double x);

VN_CHECKED vn_status vn_dtype_check(vn_dtype dtype, vn_error *err);

#endif
