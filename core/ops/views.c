/* Views that rearrange a whole tensor. */
#include "ops/views.h"

#include <inttypes.h>

#include "tensor/transfer.h"

vn_status vn_view_new(const vn_call *call, vn_tensor **out, vn_error *err) {
    VN_TRY(vn_tensor_alias(call->task.inputs[0], out, err));
    (*out)->shape = call->shape;
    (*out)->size = vn_shape_size(&call->shape);
    return VN_OK;
}

vn_argument vn_inverse_permutation(const vn_task *task, int64_t room[VN_MAX_RANK]) {
    const int rank = task->output->shape.rank;
    for (int axis = 0; axis < rank; axis++) room[task->transpose.permutation[axis]] = axis;
    return INTEGERS(room, rank);
}

static vn_status infer_permute(vn_call *call, vn_error *err) {
    return vn_call_permutation(call, 1, err);
}

static vn_status run_permute(vn_call *call, vn_tensor **out, vn_error *err) {
    VN_TRY(vn_view_new(call, out, err));
    for (int axis = 0; axis < call->shape.rank; axis++) {
        (*out)->strides[axis] =
            call->task.inputs[0]->strides[call->task.transpose.permutation[axis]];
    }
    return VN_OK;
}

static vn_tensor *permute_vjp(vn_scope *s, const vn_task *task, vn_tensor *g, int64_t input) {
    (void)input;
    int64_t room[VN_MAX_RANK];
    return CALL(permute_dims, TENSOR(g), vn_inverse_permutation(task, room));
}

const vn_op vn_op_permute_dims = {
    {"permute_dims", "views", "A view whose axis i is axis `perm[i]` of x.",
     "vn.permute_dims({{1, 2, 3}}, {2, 1})",
     .parameters = {{"x", VN_TYPE_TENSOR}, {"perm", VN_TYPE_INTEGERS, VN_OR_TENSOR}}},
    .infer = infer_permute,
    .run = run_permute,
    .vjp = permute_vjp,
    .is_view = true,
};

static vn_status infer_broadcast(vn_call *call, vn_error *err) {
    const vn_integers sides = vn_call_integers(call, 1);
    VN_TRY(vn_shape_from_list(sides.items, sides.count, call->has_placeholder, &call->shape, err));
    return vn_shape_check_stretch(&call->task.inputs[0]->shape, &call->shape, err);
}

static vn_status run_broadcast(vn_call *call, vn_tensor **out, vn_error *err) {
    VN_TRY(vn_view_new(call, out, err));
    vn_tensor_broadcast_strides(call->task.inputs[0], &call->shape, (*out)->strides);
    (*out)->read_only = true;
    return VN_OK;
}

static vn_tensor *broadcast_vjp(vn_scope *s, const vn_task *task, vn_tensor *g, int64_t input) {
    (void)s, (void)task, (void)input;
    return g; /* the tape sums over the broadcast axes */
}

const vn_op vn_op_broadcast_to = {
    {"broadcast_to", "views", "A read-only view that repeats x to fill `shape`.",
     "vn.broadcast_to({1, 2}, {2, 2})",
     .parameters = {{"x", VN_TYPE_TENSOR}, {"shape", VN_TYPE_INTEGERS, VN_OR_INTEGER}}},
    .infer = infer_broadcast,
    .run = run_broadcast,
    .vjp = broadcast_vjp,
    .is_view = true,
};

/* Strides that read x, which is not empty, as `shape`. They exist when no new axis straddles a
 * place where the old strides jump. Works from the last axis, through one even run at a time. */
static bool reshaped_strides(const vn_tensor *x, const vn_shape *shape, int64_t *strides) {
    int old = x->shape.rank - 1;
    int64_t left = 1, stride = 1; /* what remains of the current run, and its step */
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        const int64_t side = shape->sides[axis];
        for (; left % side != 0; old--) {
            if (x->shape.sides[old] == 1) continue;
            if (left == 1) stride = x->strides[old];
            if (x->strides[old] != stride * left) return false;
            left *= x->shape.sides[old];
        }
        strides[axis] = stride;
        stride *= side;
        left /= side;
    }
    return true;
}

static vn_status run_reshape(vn_call *call, vn_tensor **out, vn_error *err) {
    vn_tensor *x = call->task.inputs[0];
    VN_TRY(vn_view_new(call, out, err));
    if (x->size > 0 && reshaped_strides(x, &call->shape, (*out)->strides)) return VN_OK;
    if (x->size > 0) {
        vn_tensor_release(*out);
        VN_TRY(vn_tensor_cast(x, x->dtype, out, err));
        (*out)->shape = call->shape;
        (*out)->read_only = true; /* a write would not reach x, as it does when there is no copy */
    }
    vn_dense_strides(&call->shape, (*out)->strides);
    return VN_OK;
}

static vn_tensor *reshape_vjp(vn_scope *s, const vn_task *task, vn_tensor *g, int64_t input) {
    return CALL(reshape, TENSOR(g), SHAPE(task->inputs[input]->shape));
}

static vn_status infer_reshape(vn_call *call, vn_error *err) {
    const vn_tensor *x = call->task.inputs[0];
    const vn_integers sides = vn_call_integers(call, 1);
    VN_TRY(vn_shape_from_list(sides.items, sides.count, true, &call->shape, err));
    int64_t *open = NULL, product = 1;
    for (int axis = 0; axis < call->shape.rank; axis++) {
        int64_t *side = &call->shape.sides[axis];
        if (*side == -1 && open) return VN_FAIL(err, VN_ERROR_SHAPE, "only one side may be -1");
        if (*side == -1) open = side;
        product *= *side == -1 ? 1 : *side;
    }
    if (x->size == VN_UNKNOWN) return VN_OK;
    if (open ? product == 0 || x->size % product != 0 : product != x->size) {
        return VN_FAIL(err, VN_ERROR_SHAPE, "cannot reshape %s, with %" PRId64 " elements, to %s",
                       vn_shape_text(&x->shape).text, x->size, vn_shape_text(&call->shape).text);
    }
    if (open) *open = x->size / product;
    return VN_OK;
}

const vn_op vn_op_reshape = {
    {"reshape", "views",
     "The same elements in row-major order under another shape, of which one side may be -1. It "
     "is a view where the strides allow, and otherwise a read-only copy.",
     "vn.arange(6):reshape{2, -1}",
     .parameters = {{"x", VN_TYPE_TENSOR}, {"shape", VN_TYPE_INTEGERS, VN_OR_INTEGER}}},
    .infer = infer_reshape,
    .run = run_reshape,
    .vjp = reshape_vjp,
    .is_view = true,
};

static vn_status infer_squeeze(vn_call *call, vn_error *err) {
    const vn_shape *from = &call->task.inputs[0]->shape;
    const bool named = vn_call_has(call, 1);
    uint32_t axes = 0;
    VN_TRY(vn_call_axes(call, 1, from->rank, &axes, err));
    if (from->rank == VN_UNKNOWN) return VN_OK;
    call->shape.rank = 0;
    for (int axis = 0; axis < from->rank; axis++) {
        const int64_t side = from->sides[axis];
        if (side == VN_UNKNOWN && !named) {
            call->shape.rank = VN_UNKNOWN;
            return VN_OK;
        }
        if (axes >> axis & 1 && (side == 1 || side == VN_UNKNOWN)) continue;
        if (axes >> axis & 1 && named) {
            return VN_FAIL(err, VN_ERROR_SHAPE, "axis %d of shape %s is not of side 1",
                           axis + call->origin, vn_shape_text(from).text);
        }
        call->shape.sides[call->shape.rank++] = side;
    }
    return VN_OK;
}

const vn_op vn_op_squeeze = {
    {"squeeze", "views", "A view without the named axes of side 1, or without all of them.",
     "vn.squeeze{{1, 2}}",
     .parameters = {{"x", VN_TYPE_TENSOR},
                    {"axis", VN_TYPE_INTEGERS, VN_OPTIONAL | VN_OR_INTEGER}}},
    .infer = infer_squeeze,
    .run = run_reshape,
    .vjp = reshape_vjp,
    .is_view = true,
};

static vn_status infer_expand(vn_call *call, vn_error *err) {
    const vn_shape *from = &call->task.inputs[0]->shape;
    if (from->rank != VN_UNKNOWN) VN_TRY(vn_rank_check(++call->shape.rank, err));
    int added = 0;
    VN_TRY(
        vn_axis_resolve(call->arguments[1].integer, call->shape.rank, call->origin, &added, err));
    for (int axis = added; axis < call->shape.rank; axis++) {
        call->shape.sides[axis] = axis == added ? 1 : from->sides[axis - 1];
    }
    return VN_OK;
}

const vn_op vn_op_expand_dims = {
    {"expand_dims", "views", "A view with a new axis of side 1, which is `axis` of the result.",
     "vn.expand_dims({1, 2}, -1)",
     .parameters = {{"x", VN_TYPE_TENSOR}, {"axis", VN_TYPE_INTEGER}}},
    .infer = infer_expand,
    .run = run_reshape,
    .vjp = reshape_vjp,
    .is_view = true,
};

static vn_status infer_flip(vn_call *call, vn_error *err) {
    return vn_call_axes(call, 1, call->shape.rank, &call->task.flipped_axes, err);
}

static vn_status run_flip(vn_call *call, vn_tensor **out, vn_error *err) {
    VN_TRY(vn_view_new(call, out, err));
    vn_tensor *view = *out;
    for (int axis = 0; axis < view->shape.rank && view->size > 0; axis++) {
        if (!(call->task.flipped_axes >> axis & 1)) continue;
        const int64_t last = (view->shape.sides[axis] - 1) * view->strides[axis];
        view->data += last * vn_tensor_element_size(view);
        view->strides[axis] = -view->strides[axis];
    }
    return VN_OK;
}

static vn_tensor *flip_vjp(vn_scope *s, const vn_task *task, vn_tensor *g, int64_t input) {
    (void)input;
    int64_t room[VN_MAX_RANK];
    return CALL(flip, TENSOR(g), vn_axes_argument(task->flipped_axes, room));
}

const vn_op vn_op_flip = {
    {"flip", "views", "A view that runs backwards along the named axes, or along all.",
     "vn.flip{1, 2, 3}",
     .parameters = {{"x", VN_TYPE_TENSOR},
                    {"axis", VN_TYPE_INTEGERS, VN_OPTIONAL | VN_OR_INTEGER}}},
    .infer = infer_flip,
    .run = run_flip,
    .vjp = flip_vjp,
    .is_view = true,
};

vn_tensor *vn_scope_axes_last(vn_scope *s, vn_tensor *x, uint32_t axes) {
    if (!x) return NULL;
    int64_t perm[VN_MAX_RANK];
    int count = 0;
    for (uint32_t moved = 0; moved < 2; moved++) {
        for (int axis = 0; axis < x->shape.rank; axis++) {
            if ((axes >> axis & 1) == moved) perm[count++] = axis;
        }
    }
    return CALL(permute_dims, TENSOR(x), INTEGERS(perm, count));
}
