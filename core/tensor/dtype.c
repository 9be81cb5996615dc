#include "tensor/dtype.h"

#include <string.h>

#include "tensor/error.h"

const vn_dtype_info vn_dtypes[VN_DTYPE_COUNT] = {
    [VN_BOOL] = {"bool", VN_KIND_BOOL, 1, VN_BOOL, 1, 0},
    [VN_INT8] = {"int8", VN_KIND_SIGNED, 1, VN_INT8, 7, 0},
    [VN_INT16] = {"int16", VN_KIND_SIGNED, 2, VN_INT16, 15, 0},
    [VN_INT32] = {"int32", VN_KIND_SIGNED, 4, VN_INT32, 31, 0},
    [VN_INT64] = {"int64", VN_KIND_SIGNED, 8, VN_INT64, 63, 0},
    [VN_UINT8] = {"uint8", VN_KIND_UNSIGNED, 1, VN_UINT8, 8, 0},
    [VN_UINT16] = {"uint16", VN_KIND_UNSIGNED, 2, VN_UINT16, 16, 0},
    [VN_UINT32] = {"uint32", VN_KIND_UNSIGNED, 4, VN_UINT32, 32, 0},
    [VN_UINT64] = {"uint64", VN_KIND_UNSIGNED, 8, VN_UINT64, 64, 0},
    [VN_FLOAT16] = {"float16", VN_KIND_REAL, 2, VN_FLOAT16, 11, 16},
    [VN_BFLOAT16] = {"bfloat16", VN_KIND_REAL, 2, VN_BFLOAT16, 8, 128},
    [VN_FLOAT32] = {"float32", VN_KIND_REAL, 4, VN_FLOAT32, 24, 128},
    [VN_FLOAT64] = {"float64", VN_KIND_REAL, 8, VN_FLOAT64, 53, 1024},
    [VN_COMPLEX64] = {"complex64", VN_KIND_COMPLEX, 8, VN_FLOAT32, 24, 128},
    [VN_COMPLEX128] = {"complex128", VN_KIND_COMPLEX, 16, VN_FLOAT64, 53, 1024},
};

const vn_dtype_info *vn_dtype_describe(vn_dtype dtype) {
    return (unsigned)dtype < VN_DTYPE_COUNT ? &vn_dtypes[dtype] : NULL;
}

vn_status vn_dtype_check(vn_dtype dtype, vn_error *err) {
    if (vn_dtype_describe(dtype)) return VN_OK;
    return VN_FAIL(err, VN_ERROR_TYPE, "%d is not a dtype", (int)dtype);
}

vn_status vn_dtype_find(const char *name, vn_dtype *out, vn_error *err) {
    for (vn_dtype dtype = 0; dtype < VN_DTYPE_COUNT; dtype++) {
        if (strcmp(name, vn_dtype_name(dtype)) != 0) continue;
        *out = dtype;
        return VN_OK;
    }
    return VN_FAIL(err, VN_ERROR_TYPE,
                   "unknown dtype \"%.64s\"; the dtypes are bool, int8|16|32|64, uint8|16|32|64, "
                   "float16, bfloat16, float32, float64, complex64 and complex128",
                   name);
}

vn_dtype vn_dtype_widest(vn_dtype dtype) {
    static const vn_dtype widest[] = {VN_BOOL, VN_INT64, VN_UINT64, VN_FLOAT64, VN_COMPLEX128};
    return widest[vn_dtype_kind(dtype)];
}

static vn_dtype larger(vn_dtype a, vn_dtype b) {
    return vn_dtype_size(a) >= vn_dtype_size(b) ? a : b;
}

static vn_dtype promote_integers(vn_dtype a, vn_dtype b) {
    if (vn_dtype_kind(a) == vn_dtype_kind(b)) return larger(a, b);
    const vn_dtype is_signed = a < b ? a : b, is_unsigned = a < b ? b : a;
    if (is_unsigned == VN_UINT64) return VN_FLOAT64;
    return larger(is_signed, VN_INT16 + (is_unsigned - VN_UINT8));
}

/* The real type that `dtype` asks for when it meets the real type `other`. */
static vn_dtype real_type_for(vn_dtype dtype, vn_dtype other) {
    if (vn_dtype_is_floating(dtype)) return vn_dtypes[dtype].part;
    if (vn_dtype_size(dtype) == 1) return other;
    return vn_dtype_size(dtype) == 2 ? VN_FLOAT32 : VN_FLOAT64;
}

vn_dtype vn_dtype_promote(vn_dtype a, vn_dtype b) {
    if (a == b) return a;
    const vn_dtype low = a < b ? a : b, high = a < b ? b : a;
    if (low == VN_BOOL) return high;
    if (!vn_dtype_is_floating(high)) return promote_integers(low, high);
    if (low == VN_FLOAT16 && high == VN_BFLOAT16) return VN_FLOAT32;
    const vn_dtype part = vn_dtypes[high].part;
    const vn_dtype real = larger(part, real_type_for(low, part));
    if (!vn_dtype_is_complex(high)) return real;
    return real == VN_FLOAT64 ? VN_COMPLEX128 : VN_COMPLEX64;
}

vn_dtype vn_dtype_promote_weak(vn_dtype strong, vn_dtype weak) {
    if (vn_dtype_is_complex(weak)) {
        return vn_dtype_is_floating(strong) ? vn_dtype_promote(strong, VN_COMPLEX64) : weak;
    }
    if (vn_dtype_is_floating(weak)) return vn_dtype_is_floating(strong) ? strong : weak;
    return strong == VN_BOOL ? weak : strong;
}

uint64_t vn_dtype_highest(vn_dtype dtype) {
    return UINT64_MAX >> (64 - vn_dtypes[dtype].precision);
}

int64_t vn_dtype_lowest(vn_dtype dtype) {
    return vn_dtype_kind(dtype) == VN_KIND_SIGNED ? -(int64_t)vn_dtype_highest(dtype) - 1 : 0;
}

bool vn_dtype_holds(vn_dtype dtype, int64_t value) {
    enum { FLOAT16_OVERFLOW = 65520 }; /* halfway from the largest float16 to 2^16 */
    if (dtype == VN_FLOAT16) return value > -FLOAT16_OVERFLOW && value < FLOAT16_OVERFLOW;
    if (vn_dtype_is_floating(dtype)) return true;
    return value < 0 ? value >= vn_dtype_lowest(dtype) : (uint64_t)value <= vn_dtype_highest(dtype);
}
