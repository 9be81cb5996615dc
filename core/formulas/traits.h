/* The traits of dtypes.def for typed code. With a constant dtype the compiler folds every question
 * away. The includer defines VN_FORMULA (the function qualifiers) and provides vn_dtype. Valid as
 * both C11 and CUDA C++. */
#ifndef VN_FORMULAS_TRAITS_H
#define VN_FORMULAS_TRAITS_H

/* A floating dtype with no zero has no sign and no subnormals either: it holds powers of two. One
 * with a zero but no -0 uses the bits of -0 for its only NaN. */
enum {
    VN_HAS_ZERO = 1,
    VN_HAS_NEGATIVE_ZERO = 2,
    VN_HAS_NAN = 4,
    VN_HAS_INFINITY = 8,
    VN_IEEE = VN_HAS_ZERO | VN_HAS_NEGATIVE_ZERO | VN_HAS_NAN | VN_HAS_INFINITY,
};

typedef struct vn_traits {
    vn_kind kind;
    int bits, precision, min_exponent;
    double largest;
    int features;
    int is_narrow; /* a float that is stored in fewer bits than it is computed in */
} vn_traits;

#ifdef __cplusplus
#define VN_CONSTANT_FORMULA static __device__ constexpr
#else
#define VN_CONSTANT_FORMULA VN_FORMULA
#endif

VN_CONSTANT_FORMULA vn_traits traits_of(vn_dtype dtype) {
    switch (dtype) {
    default:
#define VN_DTYPE(ID, name, KIND, Stored, Value, PART, bits, precision, least, most, features, ...) \
    case VN_##ID: {                                                                                \
        const vn_traits traits = {VN_KIND_##KIND,                                                  \
                                  bits,                                                            \
                                  precision,                                                       \
                                  least,                                                           \
                                  most,                                                            \
                                  features,                                                        \
                                  sizeof(Stored) != sizeof(Value)};                                \
        return traits;                                                                             \
    }
#include "formulas/dtypes.def"
    }
}

VN_CONSTANT_FORMULA int dtype_is_complex(vn_dtype dtype) {
    return traits_of(dtype).kind == VN_KIND_COMPLEX;
}

/* Real or complex. */
VN_CONSTANT_FORMULA int dtype_is_floating(vn_dtype dtype) {
    return traits_of(dtype).kind == VN_KIND_REAL || dtype_is_complex(dtype);
}

#endif
