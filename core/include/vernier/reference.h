/* The reference backend: exact results, and bounds on the error of any sound implementation.
 * docs/tolerances.md says what a bound allows. */
#ifndef VERNIER_REFERENCE_H
#define VERNIER_REFERENCE_H

#include "vernier/tensor.h"

/* Between these two, every op on this thread runs on the reference backend and its results stay
 * wide. They nest. A wide tensor is rounded to its dtype when it is read, or used outside. */
VN_API void vn_reference_enter(void);
VN_API void vn_reference_leave(void);
VN_API bool vn_reference_is_active(void);

/* Inside a reference scope, a wide form of x. Outside, x rounded once to its dtype, on the CPU.
 * Gives x itself when it already has that form. */
VN_API VN_CHECKED vn_status vn_reference_adapt(vn_tensor *x, vn_tensor **out, vn_error *err);

/* For each element of a wide tensor, how far from its rounded value a sound implementation in its
 * dtype may be, as float64 on the CPU. Infinity allows anything. DBL_MAX, where the value holds a
 * NaN, allows anything that is not wholly finite. Where the value is zero, +0 also fixes its sign,
 * and -0 leaves that open. A tensor that is not wide has zeros. */
VN_API VN_CHECKED vn_status vn_reference_bound(vn_tensor *x, vn_tensor **out, vn_error *err);

/* For each element, the size of the terms behind it, as float64 on the CPU. That is its own size
 * unless terms have cancelled. It is a scale for errors, and no bound. */
VN_API VN_CHECKED vn_status vn_reference_terms(vn_tensor *x, vn_tensor **out, vn_error *err);

/* A bound is the same on both sides, but some elements are known better: those behind a jump,
 * functions of exact operands, and those with an infinite bound that cannot be NaN. Gives true, as
 * bool on the CPU, where `actual` lies outside what is known of such an element. `actual` has the
 * dtype and the size of the wide tensor x. `*out` is NULL when there is no such element, or none is
 * outside. */
VN_API VN_CHECKED vn_status vn_reference_strays(vn_tensor *x, vn_tensor *actual, vn_tensor **out,
                                                vn_error *err);

/* False when no element of a wide tensor lies behind a jump, a pole or an overflow. */
VN_API bool vn_reference_has_jumps(const vn_tensor *x);

/* Hardware that is less exact than IEEE 754 asks. */
enum {
    VN_ARITHMETIC_FLUSH_TO_ZERO = 1,
    VN_ARITHMETIC_FAST_MATH = 2,          /* CUDA's intrinsics; they flush to zero too */
    VN_ARITHMETIC_TENSOR_CORE = 4,        /* sums truncate */
    VN_ARITHMETIC_TENSOR_CORE_FLOAT8 = 8, /* and keep only 13 bits of fraction */
    VN_ARITHMETIC_TF32 = 16,              /* tensor cores, on 11 bits of each float32 factor */
};

/* Corners in which bounds admit every error that the corner can explain. */
enum {
    VN_EXCUSE_NAN = 1,      /* whatever depends on a NaN in an input is unconstrained */
    VN_EXCUSE_INFINITY = 2, /* the same for an infinity */
    VN_EXCUSE_SUBNORMAL = 4,
    VN_EXCUSE_EXTREME = 8, /* outside the square roots of the least and greatest normal values */
    VN_EXCUSE_TIES = 16,   /* an exact half, or equal candidates for an index */
};

/* What bounds are derived for. Start from vn_reference_model(), and change what you need. */
typedef struct vn_error_model {
    double ulps;          /* the error allowed to an elementary function; 2 at first */
    uint32_t arithmetic;  /* VN_ARITHMETIC_ bits */
    uint32_t excuses;     /* VN_EXCUSE_ bits */
    vn_dtype accumulator; /* a real dtype that sums may be kept in; VN_BOOL for none */

    /* Computes in long double for every dtype. Otherwise double serves float32 and narrower. */
    bool long_double;

    /* Unless this is 0, values are not exact, and have no bounds: they are those of one sound
     * evaluation in the nominal dtype, with orders of summation and roundings drawn from it. */
    uint64_t sample;
} vn_error_model;

/* The model of this thread. A bound must be read under the model that it was derived under. */
VN_API vn_error_model vn_reference_model(void);
VN_API void vn_reference_set_model(vn_error_model model);

/* Sets the model's `ulps`, and returns the figure that it replaces. A negative value or NaN changes
 * nothing. */
VN_API double vn_reference_allow_ulps(double ulps);

/* The work that this thread has asked of the reference, in units of about a nanosecond. The same
 * calls always give the same count. */
VN_API int64_t vn_reference_work(void);

#endif
