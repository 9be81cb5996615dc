/* What the ops that combine elements along axes share. */
#ifndef VN_OPS_REDUCING_H
#define VN_OPS_REDUCING_H

#include "ops/scope.h"

/* `from` without the axes whose bits are set, or with sides of 1 for them. */
vn_shape vn_reduced_shape(const vn_shape *from, uint32_t axes, bool keep);

/* For a call of the form (x, axis, keepdims), whose terms are combined in `operand_dtype`. */
VN_CHECKED vn_status vn_infer_reduction(vn_call *call, vn_dtype operand_dtype, vn_error *err);

/* clang-format off */
#define VN_TOTAL_PARAMETERS                                                                        \
    {{"x", VN_TYPE_TENSOR}, {"axis", VN_TYPE_INTEGERS, VN_OPTIONAL | VN_OR_INTEGER},               \
     {"keepdims", VN_TYPE_BOOLEAN, VN_NAMED}, {"dtype", VN_TYPE_DTYPE, VN_NAMED}}
/* clang-format on */

/* A sum or a product in the dtype that a parameter names, or NULL if it names none. The op is
 * called again with its first three arguments. */
vn_tensor *vn_scope_total_in(vn_scope *s, const vn_call *call, int dtype_parameter);

/* Whether every element of a float64 or complex128 x is finite, and no smaller than `least_size`.
 */
bool vn_scope_all_between(vn_scope *s, vn_tensor *x, double least_size);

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
