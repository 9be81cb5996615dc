/* What the ops that combine elements along axes share. */
#ifndef VN_OPS_REDUCING_H
#define VN_OPS_REDUCING_H

#include "ops/scope.h"

/* `from` without the axes whose bits are set, or with sides of 1 for them. */
vn_shape vn_reduced_shape(const vn_shape *from, uint32_t axes, bool keep);

/* For a call of the form (x, axis, keepdims), whose terms are combined in `operand_dtype`. */
VN_CHECKED vn_status vn_infer_reduction(vn_call *call, vn_dtype operand_dtype, vn_error *err);

/* The dtype of a sum or a product. */
static inline vn_dtype vn_total_dtype(vn_dtype dtype) {
    if (dtype == VN_BOOL) return VN_INT64;
    return vn_dtype_is_integer(dtype) ? vn_dtype_widest(dtype) : dtype;
}

/* Reads the one axis that a parameter names, by default the last. Rank 0 counts as a vector. */
static inline VN_CHECKED vn_status vn_call_line_axis(const vn_call *call, int parameter, int *out,
                                                     vn_error *err) {
    const int rank = call->shape.rank == 0 ? 1 : call->shape.rank;
    return vn_axis_resolve(vn_call_integer(call, parameter, -1), rank, call->origin, out, err);
}

#endif
