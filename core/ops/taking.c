/* Picking elements by their indices. */
#include "ops/scope.h"
#include "tensor/transfer.h"

/* Checks the caller's indices against a side, and gives them as int64 from 0. */
static vn_tensor *resolve_indices(vn_scope *s, vn_tensor *indices, int64_t side, int origin) {
    if (indices->size == 0) return vn_scope_convert(s, indices, VN_INT64);
    vn_scalar ends[2], has_zero = {0};
    vn_tensor *zero = vn_scope_integer(s, 0);
    if (!vn_scope_item(s, OP(min, indices), &ends[0]) ||
        !vn_scope_item(s, OP(max, indices), &ends[1]))
        return NULL;
    if (origin == 1 && !vn_scope_item(s, OP(any, OP(equal, indices, zero)), &has_zero)) return NULL;
    for (int i = 0; i < 2; i++) {
        const bool past_int64 = ends[i].kind == VN_KIND_UNSIGNED && ends[i].integer < 0;
        const int64_t index = has_zero.integer ? 0 : past_int64 ? INT64_MAX : ends[i].integer;
        int64_t resolved = 0;
        if (!vn_scope_check(s, vn_index_resolve(index, side, origin, &resolved, s->err)))
            return NULL;
    }
    vn_tensor *wide = vn_scope_convert(s, indices, VN_INT64);
    return OP(
        add, wide,
        OP(where, OP(less, wide, zero), vn_scope_integer(s, side), vn_scope_integer(s, -origin)));
}

static vn_status check_indices(const vn_tensor *indices, vn_error *err) {
    if (vn_dtype_is_integer(indices->dtype) || indices->size == 0) return VN_OK;
    return VN_FAIL(err, VN_ERROR_TYPE, "indices are integers, not %s",
                   vn_dtype_name(indices->dtype));
}

/* x and the resolved indices, of one rank, broadcast against each other on every axis but `axis`.
 */
static vn_tensor *gather(vn_scope *s, vn_tensor *x, vn_tensor *resolved, int axis, vn_shape shape) {
    resolved = CALL(broadcast_to, TENSOR(resolved), SHAPE(shape));
    if (!x) return NULL;
    shape.sides[axis] = x->shape.sides[axis];
    x = CALL(broadcast_to, TENSOR(x), SHAPE(shape));
    return CALL(gather, TENSOR(x), TENSOR(resolved), INTEGER(axis));
}

static vn_status infer_take(vn_call *call, vn_error *err) {
    const vn_shape *from = &call->task.inputs[0]->shape, *picks = &call->task.inputs[1]->shape;
    VN_TRY(check_indices(call->task.inputs[1], err));
    if (!vn_call_has(call, 2)) {
        call->shape = *picks;
        return VN_OK;
    }
    VN_TRY(vn_axis_resolve(call->arguments[2].integer, from->rank, call->origin,
                           &call->task.cut.axis, err));
    if (from->rank == VN_UNKNOWN || picks->rank == VN_UNKNOWN) {
        call->shape.rank = VN_UNKNOWN;
        return VN_OK;
    }
    VN_TRY(vn_rank_check(from->rank - 1 + picks->rank, err));
    call->shape.rank = call->task.cut.axis;
    for (int i = 0; i < picks->rank; i++) call->shape.sides[call->shape.rank++] = picks->sides[i];
    for (int i = call->task.cut.axis + 1; i < from->rank; i++)
        call->shape.sides[call->shape.rank++] = from->sides[i];
    return vn_shape_check(&call->shape, true, err);
}

static vn_tensor *rewrite_take(vn_call *call, vn_scope *s) {
    if (!vn_scope_check(s, infer_take(call, s->err)) || call->has_placeholder) return NULL;
    vn_tensor *x = call->task.inputs[0], *indices = call->task.inputs[1];
    if (!vn_call_has(call, 2)) x = CALL(reshape, TENSOR(x), INTEGER(x->size));
    if (!x) return NULL;
    const int axis = call->task.cut.axis;
    vn_shape line = x->shape, shape = x->shape;
    for (int i = 0; i < line.rank; i++) line.sides[i] = 1;
    line.sides[axis] = shape.sides[axis] = indices->size;
    vn_tensor *resolved = resolve_indices(s, indices, x->shape.sides[axis], call->origin);
    vn_tensor *taken = gather(s, x, CALL(reshape, TENSOR(resolved), SHAPE(line)), axis, shape);
    return CALL(reshape, TENSOR(taken), SHAPE(call->shape));
}

/* clang-format off */
#define PICKING {{"x", VN_TYPE_TENSOR}, {"indices", VN_TYPE_TENSOR, VN_UNPROMOTED}, {"axis", VN_TYPE_INTEGER, VN_OPTIONAL}}
/* clang-format on */

const vn_op vn_op_take = {
    {"take", "moving",
     "The slices at `indices` along an axis, whose place their shape takes. With no axis they "
     "count "
     "through x in row-major order. A negative index counts from the back.",
     "vn.take({10, 20, 30}, {3, 1, -1})", .parameters = PICKING},
    .rewrite = rewrite_take,
};

static vn_status infer_take_along(vn_call *call, vn_error *err) {
    vn_shape from = call->task.inputs[0]->shape;
    const vn_shape *picks = &call->task.inputs[1]->shape;
    VN_TRY(check_indices(call->task.inputs[1], err));
    VN_TRY(vn_axis_resolve(vn_call_integer(call, 2, -1), from.rank, call->origin,
                           &call->task.cut.axis, err));
    if (from.rank != picks->rank && from.rank != VN_UNKNOWN && picks->rank != VN_UNKNOWN) {
        return VN_FAIL(err, VN_ERROR_SHAPE, "indices of shape %s must have the rank of %s",
                       vn_shape_text(picks).text, vn_shape_text(&from).text);
    }
    from.sides[call->task.cut.axis] = 1;
    return vn_shape_broadcast(&from, picks, &call->shape, err);
}

static vn_tensor *rewrite_take_along(vn_call *call, vn_scope *s) {
    if (!vn_scope_check(s, infer_take_along(call, s->err)) || call->has_placeholder) return NULL;
    vn_tensor *x = call->task.inputs[0];
    const int axis = call->task.cut.axis;
    return gather(s, x,
                  resolve_indices(s, call->task.inputs[1], x->shape.sides[axis], call->origin),
                  axis, call->shape);
}

const vn_op vn_op_take_along_axis = {
    {"take_along_axis", "moving",
     "From each line along an axis, the last by default, the elements at that line's own indices. "
     "The "
     "other axes broadcast.",
     "vn.take_along_axis({{10, 20}, {30, 40}}, {{2}, {1}})", .parameters = PICKING},
    .rewrite = rewrite_take_along,
};

static vn_status infer_gather(vn_call *call, vn_error *err) {
    (void)err;
    call->task.gather.axis = (int)call->arguments[2].integer;
    call->shape = call->task.inputs[1]->shape;
    return VN_OK;
}

static vn_tensor *gather_vjp(vn_scope *s, const vn_task *task, vn_tensor *g, int64_t input) {
    const int axis = task->gather.axis;
    vn_tensor *wide = vn_scope_convert(s, g, vn_dtype_widest(g->dtype));
    return CALL(scatter, TENSOR(wide), TENSOR(task->inputs[1]), INTEGER(axis),
                INTEGER(task->inputs[input]->shape.sides[axis]));
}

const vn_op vn_op_gather = {
    {"gather", .parameters = PICKING},
    .infer = infer_gather,
    .kernel = VN_KERNEL_gather,
    .vjp = gather_vjp,
};

static vn_status run_scatter(vn_call *call, vn_tensor **out, vn_error *err) {
    const vn_device *device = vn_tensor_home(call->task.inputs[0]);
    const int64_t axis = call->arguments[2].integer;
    call->task.scatter.axis = (int)axis;
    call->shape.sides[axis] = call->arguments[3].integer;
    VN_TRY(vn_tensor_full(device, call->dtype, &call->shape, (vn_scalar){0}, out, err));
    call->task.output = *out;
    return call->task.inputs[0]->size == 0
               ? VN_OK
               : device->backend->kernels[VN_KERNEL_scatter](&call->task, err);
}

static vn_tensor *scatter_vjp(vn_scope *s, const vn_task *task, vn_tensor *g, int64_t input) {
    (void)input;
    return CALL(gather, TENSOR(g), TENSOR(task->inputs[1]), INTEGER(task->scatter.axis));
}

const vn_op vn_op_scatter = {
    {"scatter", .parameters = {{"x", VN_TYPE_TENSOR},
                               {"indices", VN_TYPE_TENSOR},
                               {"axis", VN_TYPE_INTEGER},
                               {"side", VN_TYPE_INTEGER}}},
    .run = run_scatter,
    .vjp = scatter_vjp,
};
