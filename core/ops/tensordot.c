/* Sums of products over any axes of two tensors, as one matrix product. */
#include <inttypes.h>
#include <math.h>

#include "ops/scope.h"

/* Axis `axes[0][i]` of a meets axis `axes[1][i]` of b. */
typedef struct pairing {
    int count;
    int64_t named[2][VN_MAX_RANK]; /* as the caller counts */
    int axes[2][VN_MAX_RANK];
    uint32_t summed[2];
} pairing;

static vn_status read_count(const vn_call *call, int64_t count, pairing *p, vn_error *err) {
    if (count < 0 || count > VN_MAX_RANK)
        return VN_FAIL(err, VN_ERROR_VALUE, "cannot sum over %" PRId64 " axes", count);
    for (int side = 0; side < 2; side++) {
        const vn_shape *shape = &call->task.inputs[side]->shape;
        if (shape->rank == VN_UNKNOWN || count <= shape->rank) continue;
        return VN_FAIL(err, VN_ERROR_SHAPE, "cannot sum over %" PRId64 " axes of shape %s", count,
                       vn_shape_text(shape).text);
    }
    p->count = (int)count;
    for (int i = 0; i < p->count; i++) {
        p->named[0][i] = i - count;
        p->named[1][i] = i + call->origin;
    }
    return VN_OK;
}

static vn_status read_whole(vn_tensor *axes, const int64_t *index, int64_t *out, vn_error *err) {
    vn_scalar entry;
    VN_TRY(vn_tensor_item(axes, index, axes->shape.rank, 0, &entry, err));
    if (entry.kind == VN_KIND_BOOL || (entry.kind == VN_KIND_REAL && entry.re != floor(entry.re)))
        return VN_FAIL(err, VN_ERROR_TYPE, "axes are integers, not %s", vn_dtype_name(axes->dtype));
    return vn_scalar_store(entry, VN_INT64, out, err);
}

/* A count, two axes, or two rows of axes. */
static vn_status read_named(const vn_call *call, pairing *p, vn_error *err) {
    const vn_argument *given = &call->arguments[2];
    if (given->type == VN_TYPE_NONE || given->type == VN_TYPE_INTEGER)
        return read_count(call, vn_call_integer(call, 2, 2), p, err);
    const bool is_list = given->type == VN_TYPE_INTEGERS;
    const vn_shape shape = is_list ? (vn_shape){1, {given->count}} : given->tensor->shape;
    if (!is_list) VN_TRY(vn_tensor_check_data(given->tensor, err));
    if (shape.rank == 0) {
        int64_t count = 0;
        VN_TRY(read_whole(given->tensor, NULL, &count, err));
        return read_count(call, count, p, err);
    }
    const int64_t count = shape.rank == 2 ? shape.sides[1] : 1;
    if (shape.rank > 2 || shape.sides[0] != 2 || count > VN_MAX_RANK) {
        return VN_FAIL(err, VN_ERROR_VALUE,
                       "the axes are a count, or those of a and those of b, but have shape %s",
                       vn_shape_text(&shape).text);
    }
    p->count = (int)count;
    for (int side = 0; side < 2; side++) {
        if (is_list) p->named[side][0] = given->integers[side];
        for (int i = 0; !is_list && i < p->count; i++)
            VN_TRY(read_whole(given->tensor, (int64_t[]){side, i}, &p->named[side][i], err));
    }
    return VN_OK;
}

static vn_status read_pairing(const vn_call *call, pairing *p, vn_error *err) {
    VN_TRY(read_named(call, p, err));
    for (int side = 0; side < 2; side++) {
        const int rank = call->task.inputs[side]->shape.rank;
        for (int i = 0; i < p->count; i++) {
            int *axis = &p->axes[side][i];
            VN_TRY(vn_axis_resolve(p->named[side][i], rank, call->origin, axis, err));
            if (rank != VN_UNKNOWN && p->summed[side] >> *axis & 1) {
                return VN_FAIL(err, VN_ERROR_VALUE, "axis %" PRId64 " is named twice",
                               p->named[side][i]);
            }
            p->summed[side] |= UINT32_C(1) << *axis;
        }
    }
    return VN_OK;
}

static vn_status infer_tensordot(vn_call *call, pairing *p, vn_error *err) {
    const vn_shape *a = &call->task.inputs[0]->shape, *b = &call->task.inputs[1]->shape;
    VN_TRY(read_pairing(call, p, err));
    call->dtype = vn_result_type(call->task.inputs, 2);
    call->shape.rank = VN_UNKNOWN;
    if (a->rank == VN_UNKNOWN || b->rank == VN_UNKNOWN) return VN_OK;
    for (int i = 0; i < p->count; i++) {
        int64_t side = a->sides[p->axes[0][i]];
        if (vn_side_unify(&side, b->sides[p->axes[1][i]])) continue;
        return VN_FAIL(err, VN_ERROR_SHAPE,
                       "Dimensions must be equal along axis %d of %s and axis %d of %s",
                       p->axes[0][i] + call->origin, vn_shape_text(a).text,
                       p->axes[1][i] + call->origin, vn_shape_text(b).text);
    }
    VN_TRY(vn_rank_check(a->rank + b->rank - 2 * p->count, err));
    call->shape.rank = 0;
    for (int side = 0; side < 2; side++) {
        const vn_shape *from = side == 0 ? a : b;
        for (int axis = 0; axis < from->rank; axis++) {
            if (!(p->summed[side] >> axis & 1))
                call->shape.sides[call->shape.rank++] = from->sides[axis];
        }
    }
    return vn_shape_check(&call->shape, true, err);
}

/* The summed axes become the columns of a, and the rows of b. */
static vn_tensor *as_matrix(vn_scope *s, vn_tensor *x, const pairing *p, int side) {
    const int rank = x->shape.rank;
    int64_t perm[VN_MAX_RANK], sides[] = {1, 1};
    for (int i = 0; i < p->count; i++) {
        perm[i + (side == 0 ? rank - p->count : 0)] = p->axes[side][i];
        sides[1 - side] *= x->shape.sides[p->axes[side][i]];
    }
    for (int axis = 0, at = side == 0 ? 0 : p->count; axis < rank; axis++) {
        if (p->summed[side] >> axis & 1) continue;
        perm[at++] = axis;
        sides[side] *= x->shape.sides[axis];
    }
    return CALL(reshape, TENSOR(CALL(permute_dims, TENSOR(x), INTEGERS(perm, rank))),
                INTEGERS(sides, 2));
}

static vn_tensor *rewrite_tensordot(vn_call *call, vn_scope *s) {
    pairing p = {0};
    if (!vn_scope_check(s, infer_tensordot(call, &p, s->err)) || call->has_placeholder) return NULL;
    vn_tensor *a = as_matrix(s, call->task.inputs[0], &p, 0);
    vn_tensor *b = as_matrix(s, call->task.inputs[1], &p, 1);
    return CALL(reshape, TENSOR(OP(matmul, a, b)), SHAPE(call->shape));
}

const vn_op vn_op_tensordot = {
    {"tensordot", "products",
     "The sum of products over the last `axes` axes of a and the first of b, by default 2. "
     "`{{1, 3}, {2, 1}}` names those of a and those of b instead. The result has a's other axes, "
     "then b's. Nothing is conjugated.",
     "vn.tensordot({{1, 2}, {3, 4}}, {1, 10}, {{1}, {1}})",
     .parameters = {{"a", VN_TYPE_TENSOR},
                    {"b", VN_TYPE_TENSOR},
                    {"axes", VN_TYPE_INTEGERS, VN_OPTIONAL | VN_OR_INTEGER | VN_OR_TENSOR}}},
    .rewrite = rewrite_tensordot,
};
