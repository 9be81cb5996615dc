/* The table of dtypes, and their promotion. */
#include "tensor/dtype.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "tensor/error.h"

#define VN_FORMULA static inline __attribute__((unused))
#include "formulas/traits.h"

/* The exponents that have a field of their own: all but the subnormals', and infinity's. */
#define NORMAL_EXPONENTS(bits, precision, features)                                                \
    ((1 << ((bits) - (precision))) * ((features)&VN_HAS_ZERO ? 1 : 2) - 1 -                        \
     ((features)&VN_HAS_INFINITY ? 1 : 0))

const vn_dtype_info vn_dtypes[VN_DTYPE_COUNT] = {
/* clang-format off */
#define VN_DTYPE(ID, name, KIND, Stored, Value, PART, bits, precision, least, largest, has, ...)   \
    [VN_##ID] = {#name, VN_KIND_##KIND, sizeof(Stored) * (VN_##ID == VN_##PART ? 1 : 2),           \
                 VN_##PART, precision,                                                             \
                 (int)((largest) > 0) * ((least) + NORMAL_EXPONENTS(bits, precision, has)),        \
                 least, largest, bits, sizeof(Stored) == sizeof(Value) ? VN_##ID : VN_FLOAT32,     \
                 ((has) & VN_HAS_ZERO) != 0, ((has) & VN_HAS_NEGATIVE_ZERO) != 0,                  \
                 ((has) & VN_HAS_NAN) != 0, ((has) & VN_HAS_INFINITY) != 0},
/* clang-format on */
#include "formulas/dtypes.def"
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
    char known[VN_DTYPE_COUNT * 20];
    for (size_t i = 0, used = 0; i < VN_DTYPE_COUNT; i++) {
        const char *joint = i == 0 ? "" : i == VN_DTYPE_COUNT - 1 ? " and " : ", ";
        used +=
            (size_t)snprintf(known + used, sizeof known - used, "%s%s", joint, vn_dtypes[i].name);
    }
    return VN_FAIL(err, VN_ERROR_TYPE, "unknown dtype \"%.64s\"; the dtypes are %s", name, known);
}

vn_dtype vn_dtype_of(vn_kind kind, size_t size) {
    vn_dtype dtype = 0;
    while (vn_dtype_kind(dtype) != kind || vn_dtype_size(dtype) != size) dtype++;
    return dtype;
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
    if (vn_dtype_kind(a) != VN_KIND_SIGNED) return promote_integers(b, a);
    return b == VN_UINT64 ? VN_FLOAT64
                          : larger(a, vn_dtype_of(VN_KIND_SIGNED, 2 * vn_dtype_size(b)));
}

/* Whether every value of a dtype that is not complex is a value of the real dtype `wide`. */
static bool fits_in(vn_dtype dtype, vn_dtype wide) {
    const vn_dtype_info *a = &vn_dtypes[dtype], *b = &vn_dtypes[wide];
    if (a->precision > b->precision || a->has_zero > b->has_zero) return false;
    return a->kind != VN_KIND_REAL ||
           (a->largest <= b->largest &&
            a->min_exponent - a->precision >= b->min_exponent - b->precision &&
            a->has_negative_zero <= b->has_negative_zero && a->has_nan <= b->has_nan &&
            a->has_infinity <= b->has_infinity);
}

/* One of the two if it holds the other, and otherwise the first IEEE dtype that holds both. */
static vn_dtype promote_reals(vn_dtype a, vn_dtype b) {
    const vn_dtype candidates[] = {a, b, VN_FLOAT16, VN_FLOAT32};
    for (size_t i = 0; i < sizeof candidates / sizeof *candidates; i++) {
        const vn_dtype wide = candidates[i];
        if (vn_dtype_is_floating(wide) && fits_in(a, wide) && fits_in(b, wide)) return wide;
    }
    return VN_FLOAT64;
}

vn_dtype vn_dtype_promote(vn_dtype a, vn_dtype b) {
    if (a == b || b == VN_BOOL) return a;
    if (a == VN_BOOL) return b;
    if (!vn_dtype_is_floating(a) && !vn_dtype_is_floating(b)) return promote_integers(a, b);
    const vn_dtype real = promote_reals(vn_dtypes[a].part, vn_dtypes[b].part);
    if (!vn_dtype_is_complex(a) && !vn_dtype_is_complex(b)) return real;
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

bool vn_dtype_holds_real(vn_dtype dtype, double x) {
    const vn_dtype_info *info = &vn_dtypes[dtype];
    if (isnan(x)) return info->has_nan;
    if (x <= 0 && !info->has_zero) return false;
    if (isinf(x)) return info->has_infinity;
    if (fabs(x) <= info->largest) return true;
    /* Half a step past the largest value, a tie goes to the even neighbour. */
    const int last_place = info->max_exponent - info->precision;
    return ldexp(nearbyint(ldexp(fabs(x), -last_place)), last_place) <= info->largest;
}

bool vn_dtype_holds(vn_dtype dtype, int64_t value) {
    if (vn_dtype_is_floating(dtype)) return vn_dtype_holds_real(dtype, (double)value);
    return value < 0 ? value >= vn_dtype_lowest(dtype) : (uint64_t)value <= vn_dtype_highest(dtype);
}
