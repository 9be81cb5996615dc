/* Reading the lists of axes that several ops take. */
#include <inttypes.h>
#include <math.h>

#include "ops/op.h"

vn_integers vn_call_integers(const vn_call *call, int parameter) {
    const vn_argument *argument = &call->arguments[parameter];
    if (argument->type == VN_TYPE_INTEGER) return (vn_integers){&argument->integer, 1};
    if (argument->type == VN_TYPE_INTEGERS)
        return (vn_integers){argument->integers, argument->count};
    return (vn_integers){NULL, 0};
}

vn_status vn_call_axes(const vn_call *call, int parameter, int rank, uint32_t *out, vn_error *err) {
    *out = vn_call_has(call, parameter) || rank == VN_UNKNOWN ? 0 : (UINT32_C(1) << rank) - 1;
    const vn_integers axes = vn_call_integers(call, parameter);
    for (int64_t i = 0; i < axes.count; i++) {
        int axis = 0;
        VN_TRY(vn_axis_resolve(axes.items[i], rank, call->origin, &axis, err));
        if (*out >> axis & 1) {
            return VN_FAIL(err, VN_ERROR_VALUE, "axis %" PRId64 " is named twice", axes.items[i]);
        }
        *out |= UINT32_C(1) << axis;
    }
    return VN_OK;
}

static vn_status check_permutation_tensor(const vn_tensor *perm, vn_error *err) {
    if (perm->shape.rank != 1 && perm->shape.rank != VN_UNKNOWN) {
        return VN_FAIL(err, VN_ERROR_VALUE, "the permutation must be rank 1, but has shape %s",
                       vn_shape_text(&perm->shape).text);
    }
    if (perm->dtype == VN_INT32 || perm->dtype == VN_INT64) return VN_OK;
    if (perm->weak && perm->dtype == VN_FLOAT64) return VN_OK; /* a list that holds 2^1, say */
    return VN_FAIL(err, VN_ERROR_TYPE, "a permutation is int32 or int64, not %s",
                   vn_dtype_name(perm->dtype));
}

static vn_status permutation_entry(const vn_argument *perm, int64_t at, int64_t *out,
                                   vn_error *err) {
    if (perm->type == VN_TYPE_INTEGERS) {
        *out = perm->integers[at];
        return VN_OK;
    }
    vn_scalar entry;
    VN_TRY(vn_tensor_item(perm->tensor, &at, 1, 0, &entry, err));
    if (entry.kind == VN_KIND_REAL && entry.re != floor(entry.re)) {
        return VN_FAIL(err, VN_ERROR_TYPE, "a permutation holds integers, not %g", entry.re);
    }
    return vn_scalar_store(entry, VN_INT64, out, err);
}

static vn_status read_permutation(vn_call *call, const vn_argument *perm, int rank, vn_error *err) {
    uint32_t seen = 0;
    for (int i = 0; i < rank; i++) {
        int64_t entry = 0;
        VN_TRY(permutation_entry(perm, i, &entry, err));
        VN_TRY(
            vn_axis_resolve(entry, rank, call->origin, &call->task.transpose.permutation[i], err));
        seen |= UINT32_C(1) << call->task.transpose.permutation[i];
    }
    for (int axis = 0; axis < rank; axis++) {
        if (seen >> axis & 1) continue;
        return VN_FAIL(err, VN_ERROR_VALUE, "axis %d is missing from the permutation",
                       axis + call->origin);
    }
    return VN_OK;
}

vn_status vn_call_permutation(vn_call *call, int parameter, vn_error *err) {
    const vn_shape *from = &call->task.inputs[0]->shape;
    const vn_argument *perm = &call->arguments[parameter];
    bool entries_known = true;
    int64_t length = perm->type == VN_TYPE_INTEGERS ? perm->count : VN_UNKNOWN;
    if (perm->type == VN_TYPE_TENSOR) {
        VN_TRY(check_permutation_tensor(perm->tensor, err));
        length = perm->tensor->size;
        entries_known = perm->tensor->storage != NULL;
        call->has_placeholder |= !entries_known;
    }
    if (!vn_side_unify(&length, from->rank)) {
        return VN_FAIL(err, VN_ERROR_VALUE,
                       "the permutation has %" PRId64 " entries, but shape %s has %d axes", length,
                       vn_shape_text(from).text, from->rank);
    }
    if (length == VN_UNKNOWN) return VN_OK;
    VN_TRY(vn_rank_check(length, err));
    const int rank = (int)length;
    for (int i = 0; i < rank; i++) call->task.transpose.permutation[i] = rank - 1 - i;
    if (perm->type != VN_TYPE_NONE && entries_known)
        VN_TRY(read_permutation(call, perm, rank, err));
    call->shape.rank = rank;
    for (int i = 0; i < rank; i++) {
        const bool known = entries_known && from->rank != VN_UNKNOWN;
        call->shape.sides[i] =
            known ? from->sides[call->task.transpose.permutation[i]] : VN_UNKNOWN;
    }
    return VN_OK;
}
