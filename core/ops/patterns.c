/* Repeating a tensor, and keeping a triangle of it. */
#include <inttypes.h>

#include "ops/views.h"

/* Gives the sides of x and the repeats one rank, with ones in front of the shorter list. */
static vn_status infer_tile(vn_call *call, vn_shape *sides, int64_t *repeats, vn_error *err) {
    const vn_integers reps = vn_call_integers(call, 1);
    const vn_shape *from = &call->task.inputs[0]->shape;
    VN_TRY(vn_rank_check(reps.count, err));
    for (int64_t i = 0; i < reps.count; i++) {
        if (reps.items[i] >= 0) continue;
        return VN_FAIL(err, VN_ERROR_VALUE, "cannot repeat %" PRId64 " times", reps.items[i]);
    }
    if (from->rank == VN_UNKNOWN) return VN_OK;
    const int rank = sides->rank = call->shape.rank = (int)vn_max(from->rank, reps.count);
    for (int axis = 0; axis < rank; axis++) {
        const int back = rank - axis;
        const int64_t side = back > from->rank ? 1 : from->sides[from->rank - back];
        int64_t *total = &call->shape.sides[axis];
        sides->sides[axis] = side;
        repeats[axis] = back > reps.count ? 1 : reps.items[reps.count - back];
        if (side == VN_UNKNOWN) {
            *total = repeats[axis] == 0 ? 0 : VN_UNKNOWN;
        } else if (__builtin_mul_overflow(side, repeats[axis], total)) {
            *total = INT64_MAX;
        }
    }
    return vn_shape_check(&call->shape, true, err);
}

/* An axis at a time from the last, so that each copy moves longer runs than the one before. */
static vn_tensor *rewrite_tile(vn_call *call, vn_scope *s) {
    vn_shape sides = {0};
    int64_t repeats[VN_MAX_RANK] = {0};
    if (!vn_scope_check(s, infer_tile(call, &sides, repeats, s->err)) || call->has_placeholder)
        return NULL;
    vn_tensor *given = call->task.inputs[0], *x = given;
    if (vn_shape_size(&call->shape) == 0)
        return CALL(zeros, SHAPE(call->shape), DTYPE(x->dtype), TEXT(vn_tensor_device(x)));
    int64_t inner = 1;
    for (int axis = sides.rank - 1; axis >= 0; inner *= repeats[axis--]) {
        sides.rank = axis;
        const int64_t outer = vn_shape_size(&sides);
        inner *= sides.sides[axis];
        if (repeats[axis] == 1) continue;
        const int64_t once[] = {outer, 1, inner}, repeated[] = {outer, repeats[axis], inner};
        x = CALL(reshape, TENSOR(x), INTEGERS(once, 3));
        x = OP(copy, CALL(broadcast_to, TENSOR(x), INTEGERS(repeated, 3)));
    }
    return CALL(reshape, TENSOR(x == given ? OP(copy, x) : x), SHAPE(call->shape));
}

const vn_op vn_op_tile = {
    {"tile", "moving",
     "x repeated `reps[i]` times along axis i. The shorter of the shape and `reps` gains ones in "
     "front.",
     "vn.tile({1, 2}, {2, 2})",
     .parameters = {{"x", VN_TYPE_TENSOR}, {"reps", VN_TYPE_INTEGERS, VN_OR_INTEGER}}},
    .rewrite = rewrite_tile,
};

static vn_tensor *rewrite_triangle(vn_call *call, vn_scope *s) {
    vn_tensor *x = call->task.inputs[0];
    vn_shape *shape = &call->shape;
    if (shape->rank == 0) return FAIL(VN_ERROR_SHAPE, "a tensor of rank 0 has no diagonal");
    if (shape->rank == 1) *shape = (vn_shape){2, {shape->sides[0], shape->sides[0]}};
    if (!vn_scope_check(s, vn_shape_check(shape, true, s->err)) || call->has_placeholder)
        return NULL;
    if (x->size == 0) return OP(copy, CALL(broadcast_to, TENSOR(x), SHAPE(*shape)));

    /* An element's diagonal is its column less its row, so one flag for each diagonal is enough:
     * the view `kept` reads them a place further back on each row. */
    const int64_t rows = shape->sides[shape->rank - 2], columns = shape->sides[shape->rank - 1];
    const vn_argument device = TEXT(vn_tensor_device(x)), none = {VN_TYPE_NONE};
    vn_tensor *diagonals = CALL(arange, WHOLE(1 - rows), WHOLE(columns), none, none, device);
    vn_tensor *k = vn_scope_integer(s, vn_call_integer(call, 1, 0));
    vn_tensor *flags =
        call->op == &vn_op_tril ? OP(less_equal, diagonals, k) : OP(greater_equal, diagonals, k);
    vn_tensor *kept = NULL;
    if (!flags || !vn_scope_check(s, vn_tensor_alias(flags, &kept, s->err))) return NULL;
    kept->shape = (vn_shape){2, {rows, columns}};
    kept->size = rows * columns;
    kept->strides[0] = -1;
    kept->strides[1] = 1;
    kept->data += (rows - 1) * vn_tensor_element_size(kept);
    kept = vn_scope_hold(s, kept);
    return OP(where, kept, x, CALL(zeros, INTEGERS(NULL, 0), DTYPE(x->dtype), device));
}

const vn_op vn_op_tril = {
    {"tril", "moving",
     "Each matrix with zeros above diagonal `k`: 0, the default, is the main one, and 1 the one "
     "above it. A vector stands for every row of a square matrix.",
     "vn.tril{{1, 2}, {3, 4}}",
     .parameters = {{"x", VN_TYPE_TENSOR}, {"k", VN_TYPE_INTEGER, VN_OPTIONAL}}},
    .rewrite = rewrite_triangle,
};

const vn_op vn_op_triu = {
    {"triu", "moving", "Each matrix with zeros below diagonal `k`, which counts as in `tril`.",
     "vn.triu({{1, 2}, {3, 4}}, 1)",
     .parameters = {{"x", VN_TYPE_TENSOR}, {"k", VN_TYPE_INTEGER, VN_OPTIONAL}}},
    .rewrite = rewrite_triangle,
};
