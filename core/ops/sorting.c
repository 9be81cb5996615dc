/* Putting the lines along an axis in order. */
#include "ops/elementwise.h"
#include "ops/reducing.h"
#include "ops/views.h"

/* The kernels take dense lines along the last axis. */
static vn_tensor *rewrite_sort(vn_call *call, vn_scope *s) {
    vn_tensor *x = call->task.inputs[0];
    const int rank = x->shape.rank;
    int axis = 0;
    if (!vn_scope_check(s, vn_map_check_dtype(VN_MAP_maximum, x->dtype, s->err)) ||
        !vn_scope_check(s, vn_call_line_axis(call, 1, &axis, s->err)))
        return NULL;
    const bool widens = vn_dtype_is_byte_float(x->dtype) && !vn_reference_is_active();
    if (call->has_placeholder || (axis == rank - 1 && vn_tensor_is_dense(x) && !widens))
        return NULL;

    vn_tensor *lines = rank == 0 ? CALL(expand_dims, TENSOR(x), INTEGER(0))
                                 : vn_scope_axes_last(s, x, UINT32_C(1) << axis);
    lines = CALL(convert, TENSOR(lines), DTYPE(widens ? VN_FLOAT32 : x->dtype));
    const vn_argument arguments[] = {TENSOR(lines), INTEGER(-1), call->arguments[2]};
    vn_tensor *sorted = NULL;
    if (!lines ||
        !vn_scope_check(s, vn_op_call(call->op, arguments, 3, call->origin, &sorted, s->err)))
        return NULL;
    sorted = vn_scope_hold(s, sorted);
    vn_scope_drop(s, lines);
    if (call->op == &vn_op_sort) sorted = vn_scope_convert(s, sorted, x->dtype);
    if (rank == 0) return CALL(reshape, TENSOR(sorted), SHAPE(x->shape));
    int64_t back[VN_MAX_RANK];
    for (int i = 0; i < rank; i++) back[i] = i == axis ? rank - 1 : i - (i > axis);
    return axis == rank - 1 ? sorted : CALL(transpose, TENSOR(sorted), INTEGERS(back, rank));
}

static vn_status infer_sort(vn_call *call, vn_error *err) {
    (void)err;
    call->task.sort.descending = vn_call_flag(call, 2);
    call->task.sort.gives_indices = call->op == &vn_op_argsort;
    call->task.sort.origin = call->origin;
    if (call->task.sort.gives_indices) call->dtype = VN_INT64;
    return VN_OK;
}

/* Each element takes the upstream of the index that it went to. */
static vn_tensor *sort_vjp(vn_scope *s, const vn_task *task, vn_tensor *g, int64_t input) {
    vn_tensor *x = task->inputs[input];
    vn_tensor *sources = CALL(argsort, TENSOR(x), INTEGER(-1), BOOLEAN(task->sort.descending));
    return CALL(gather, TENSOR(g), TENSOR(OP(argsort, sources)), INTEGER(x->shape.rank - 1));
}

/* clang-format off */
#define SORTING {{"x", VN_TYPE_TENSOR}, {"axis", VN_TYPE_INTEGER, VN_OPTIONAL}, {"descending", VN_TYPE_BOOLEAN, VN_NAMED}, \
                 {"stable", VN_TYPE_BOOLEAN, VN_NAMED}}
/* clang-format on */

const vn_op vn_op_sort = {
    {"sort", "reducing",
     "Each line along an axis, the last by default, in order. NaN goes last, also when descending. "
     "-0 and +0 are equal, and keep their order: it is stable whatever `stable` says.",
     "vn.sort({3, 1, 2}, {descending = true})", .parameters = SORTING},
    .rewrite = rewrite_sort,
    .infer = infer_sort,
    .kernel = VN_KERNEL_sort,
    .vjp = sort_vjp,
};

const vn_op vn_op_argsort = {
    {"argsort", "reducing",
     "The indices at which `take_along_axis` gives `sort`. Equal elements keep their order, also "
     "when descending.",
     "vn.argsort{30, 10, 30, 20}", .parameters = SORTING},
    .rewrite = rewrite_sort,
    .infer = infer_sort,
    .kernel = VN_KERNEL_sort,
    .is_constant = true,
};
