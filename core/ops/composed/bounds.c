/* How a composed op shapes its reference beyond what the composition gives. composed.h has the
 * contracts. */
#include <math.h>

#include "ops/composed/composed.h"

double vn_unit_roundoff(vn_dtype dtype) { return ldexp(1, -vn_dtypes[dtype].precision); }

static vn_tensor *as_float64(vn_scope *s, double value) {
    return CALL(full, INTEGERS(NULL, 0), REAL(value), DTYPE(VN_FLOAT64));
}

vn_tensor *vn_scope_constant(vn_scope *s, long double value, const vn_tensor *like) {
    if (!like) return NULL;
    const double leading = (double)value;
    if (!vn_reference_is_active()) return K(leading);
    vn_tensor *wide = as_float64(s, leading);
    if (isfinite(leading) && leading != value) wide = OP(add, wide, K((double)(value - leading)));
    return vn_scope_convert(s, wide, vn_dtypes[like->dtype].part);
}

vn_tensor *vn_scope_allow(vn_scope *s, vn_tensor *x, vn_tensor *size, double share) {
    if (!x) return NULL;
    /* A float64 factor would take the reference of float32 off its fast path. */
    const bool is_single = size && size->dtype == VN_FLOAT32;
    vn_tensor *factor = is_single ? K(share * (1 + 0x1p-23)) : as_float64(s, share);
    vn_tensor *error = OP(multiply, OP(abs, OP(stop_gradient, size)), factor);
    error = vn_scope_convert(s, OP(where, OP(isfinite, error), error, K(0)), x->dtype);
    return OP(either, x, OP(add, x, OP(within, K(0), error)));
}
