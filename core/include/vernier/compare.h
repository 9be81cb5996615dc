/* Judging one tensor against another. */
#ifndef VERNIER_COMPARE_H
#define VERNIER_COMPARE_H

#include <float.h>

#include "vernier/tensor.h"

/* As an element of `atol_tensor`, accepts anything but NaN. Where the expected element holds a NaN,
 * it accepts anything that is not finite. */
#define VN_ANY_OF_ITS_KIND DBL_MAX

/* An element passes when it equals the expected one, or when both are finite and either
 * |actual - expected| <= atol + rtol |expected| or they are at most `ulps` values of the dtype
 * apart. An infinite atol leaves an element unjudged. All zeros is the strictest tolerance. */
typedef struct vn_tolerance {
    double rtol, atol, ulps;
    vn_tensor *atol_tensor; /* when not NULL, stands for atol; broadcasts to the operands */
    bool scale_atol;        /* multiply atol by min(1, mean finite |expected|) */
    bool strict;            /* < in place of <= */
    bool nan_equal;         /* NaN matches NaN */
    bool signed_zero;       /* -0 does not match +0 */
    bool ignore_dtype;
    int64_t reserved[8]; /* for later versions; must be zero */
} vn_tolerance;

typedef enum vn_verdict {
    VN_MATCH,
    VN_VALUES_DIFFER,
    VN_SHAPES_DIFFER, /* for these two no element is looked at */
    VN_DTYPES_DIFFER,
    VN_INCONCLUSIVE, /* no element mismatches, but the tolerance is too wide to show anything */
} vn_verdict;

/* One element as it was judged. An error is infinite where only one side is NaN or infinite. */
typedef struct vn_element_report {
    int64_t index[VN_MAX_RANK];
    vn_scalar expected, actual;
    double abs, rel, ulps;
    double allowed; /* atol + rtol |expected| */
} vn_element_report;

typedef struct vn_comparison {
    vn_verdict verdict;
    vn_dtype expected_dtype, actual_dtype; /* after a weak operand has taken its dtype */
    vn_shape expected_shape, actual_shape;
    int64_t size, mismatches;
    int64_t unconstrained;             /* elements whose atol is infinite; in no maximum */
    double max_abs, max_rel, max_ulps; /* ULP are counted in the actual dtype */
    double max_share;                  /* the largest error as a share of what was allowed */
    double atol;                       /* after scaling */
    bool has_worst;                    /* false when no judged element differs */
    vn_element_report worst;           /* the mismatch, or else the element, of largest share */
    int64_t judged;                    /* elements that a useful tolerance applied to */
    int64_t reserved[15];
} vn_comparison;

/* Nothing broadcasts. The operands may be on different devices. A difference is reported in
 * `out->verdict`: the status fails only for a bad tolerance, a placeholder or lack of memory.
 * `passed` may be NULL; otherwise it receives a bool tensor, or NULL if no element was looked at.
 *
 * The verdict is VN_INCONCLUSIVE when atol is infinite for every element. It is too when
 * `atol_tensor` is infinite or exceeds |expected| for most elements, unless those agree in half of
 * their digits anyway.
 */
VN_API VN_CHECKED vn_status vn_compare(vn_tensor *expected, vn_tensor *actual,
                                       const vn_tolerance *tolerance, vn_comparison *out,
                                       vn_tensor **passed, vn_error *err);

/* The same, but never VN_INCONCLUSIVE. It is for a caller that adds up what many comparisons have
 * judged, and decides for itself whether that is enough. */
VN_API VN_CHECKED vn_status vn_compare_elements(vn_tensor *expected, vn_tensor *actual,
                                                const vn_tolerance *tolerance, vn_comparison *out,
                                                vn_tensor **passed, vn_error *err);

/* Says in words how a comparison came out. The text is cut to fit `size` bytes; 1024 hold any. */
VN_API void vn_comparison_format(const vn_comparison *comparison, char *text, size_t size);

#endif
