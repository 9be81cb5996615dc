/* Element types, their promotion, and single values. */
#ifndef VERNIER_DTYPE_H
#define VERNIER_DTYPE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "vernier/status.h"

/* The values never change, and their order means nothing: ask vn_dtype_describe. */
typedef enum vn_dtype {
    VN_BOOL,
    VN_INT8,
    VN_INT16,
    VN_INT32,
    VN_INT64,
    VN_UINT8,
    VN_UINT16,
    VN_UINT32,
    VN_UINT64,
    VN_FLOAT16,
    VN_BFLOAT16,
    VN_FLOAT32,
    VN_FLOAT64,
    VN_COMPLEX64,
    VN_COMPLEX128,
    VN_FLOAT8_E4M3FN,
    VN_FLOAT8_E5M2,
    VN_FLOAT8_E4M3FNUZ,
    VN_FLOAT8_E5M2FNUZ,
    VN_FLOAT8_E8M0FNU,
    VN_FLOAT4_E2M1FN,
    VN_DTYPE_COUNT,
} vn_dtype;

typedef enum vn_kind {
    VN_KIND_BOOL,
    VN_KIND_SIGNED,
    VN_KIND_UNSIGNED,
    VN_KIND_REAL,
    VN_KIND_COMPLEX,
} vn_kind;

/* The library owns these, and may add fields at the end. */
typedef struct vn_dtype_info {
    const char *name;
    vn_kind kind;
    size_t size;         /* bytes per element */
    vn_dtype part;       /* the real type of a complex one; otherwise the type itself */
    int precision;       /* significant bits of one part */
    int max_exponent;    /* floating types: every finite part is below 2^max_exponent */
    int min_exponent;    /* floating types: the smallest normal part is 2^min_exponent */
    double largest;      /* floating types: the largest finite part */
    int bits;            /* that one part uses */
    vn_dtype arithmetic; /* float32 for a narrower float; otherwise the type itself */
    bool has_zero;       /* a float without it has no negative values either */
    bool has_negative_zero, has_nan, has_infinity;
} vn_dtype_info;

/* NULL when `dtype` is not one of the enumerators. */
VN_API const vn_dtype_info *vn_dtype_describe(vn_dtype dtype);
VN_API VN_CHECKED vn_status vn_dtype_find(const char *name, vn_dtype *out, vn_error *err);

/* The dtype in which two valid dtypes meet, by NumPy 2's rules. */
VN_API vn_dtype vn_dtype_promote(vn_dtype a, vn_dtype b);

/* One value. Booleans and integers use `integer` (an unsigned one holds its bits there);
 * the other kinds use `re` and `im`. */
typedef struct vn_scalar {
    vn_kind kind;
    int64_t integer;
    double re, im;
} vn_scalar;

/* Writes `value` as one element of a valid `dtype`, rounding once. A fraction is truncated for an
 * integer dtype. A number outside an integer dtype's range is an error, and so is a complex value
 * for any dtype that is not complex. uint64 takes a negative integer as its wrapped form. */
VN_API VN_CHECKED vn_status vn_scalar_store(vn_scalar value, vn_dtype dtype, void *element,
                                            vn_error *err);
VN_API vn_scalar vn_scalar_load(vn_dtype dtype, const void *element);

#define VN_SCALAR_TEXT_SIZE 64

/* The shortest digits that give `value` back when read as `dtype`, in any locale. */
VN_API void vn_scalar_format(vn_scalar value, vn_dtype dtype, char text[VN_SCALAR_TEXT_SIZE]);

#endif
