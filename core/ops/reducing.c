/* Ops that combine the elements along some axes. */
#include <math.h>

#include "ops/elementwise.h"
#include "ops/reducing.h"
#include "tensor/transfer.h"

static bool has_terms(const vn_task *task) {
    const vn_shape *shape = &task->inputs[0]->shape;
    for (int axis = 0; axis < shape->rank; axis++) {
        if (task->reduce.axes >> axis & 1 && shape->sides[axis] == 0) return false;
    }
    return true;
}

vn_shape vn_reduced_shape(const vn_shape *from, uint32_t axes, bool keep) {
    vn_shape shape = {0};
    for (int axis = 0; axis < from->rank; axis++) {
        const bool reduced = axes >> axis & 1;
        if (keep || !reduced) shape.sides[shape.rank++] = reduced ? 1 : from->sides[axis];
    }
    return shape;
}

static vn_shape reduced_shape(const vn_task *task, bool keep) {
    return vn_reduced_shape(&task->inputs[0]->shape, task->reduce.axes, keep);
}

vn_status vn_infer_reduction(vn_call *call, vn_dtype operand_dtype, vn_error *err) {
    vn_task *task = &call->task;
    task->reduce.map = call->op->map;
    task->reduce.operand_dtype = operand_dtype;
    VN_TRY(vn_map_check_dtype(task->reduce.map, operand_dtype, err));
    VN_TRY(vn_call_axes(call, 1, call->shape.rank, &task->reduce.axes, err));
    const bool keep = vn_call_flag(call, 2);
    if (call->shape.rank != VN_UNKNOWN || (!keep && !vn_call_has(call, 1))) {
        call->shape = reduced_shape(task, keep);
    }
    return VN_OK;
}

static vn_status infer_sum(vn_call *call, vn_error *err) {
    call->dtype = vn_total_dtype(call->dtype);
    return vn_infer_reduction(call, vn_dtype_widest(call->dtype), err);
}

static vn_status infer_mean(vn_call *call, vn_error *err) {
    if (!vn_dtype_is_floating(call->dtype)) call->dtype = VN_FLOAT64;
    call->task.reduce.average = true;
    return vn_infer_reduction(call, vn_dtype_widest(call->dtype), err);
}

static vn_status infer_extreme(vn_call *call, vn_error *err) {
    VN_TRY(vn_infer_reduction(call, call->dtype, err));
    if (has_terms(&call->task)) return VN_OK;
    return VN_FAIL(err, VN_ERROR_VALUE,
                   "shape %s is empty along a reduced axis, so there is no element to choose",
                   vn_shape_text(&call->task.inputs[0]->shape).text);
}

static vn_status infer_truth(vn_call *call, vn_error *err) {
    call->dtype = VN_BOOL;
    return vn_infer_reduction(call, VN_BOOL, err);
}

static vn_status run_reduction(vn_call *call, vn_tensor **out, vn_error *err) {
    if (has_terms(&call->task)) return vn_call_kernel(call, out, err);
    vn_scalar identity = {.kind = VN_KIND_BOOL,
                          .integer = call->task.reduce.map == VN_MAP_logical_and};
    if (call->task.reduce.average) {
        identity = (vn_scalar){.kind = vn_dtype_kind(call->dtype), .re = NAN, .im = NAN};
    }
    const vn_device *device = vn_tensor_home(call->task.inputs[0]);
    return vn_tensor_full(device, call->dtype, &call->shape, identity, out, err);
}

/* A tensor of the result's shape, made ready to broadcast against the input. */
static vn_tensor *with_kept_axes(vn_scope *s, const vn_task *task, vn_tensor *x) {
    const vn_shape kept = reduced_shape(task, true);
    return CALL(reshape, TENSOR(x), SHAPE(kept));
}

static vn_tensor *sum_vjp(vn_scope *s, const vn_task *task, vn_tensor *g, int64_t input) {
    const vn_tensor *x = task->inputs[input];
    if (x->size == 0) return NULL;
    if (task->reduce.average) { /* in a type that can hold the count */
        const int64_t terms = x->size / task->output->size;
        g = OP(divide, vn_scope_convert(s, g, task->reduce.operand_dtype), K((double)terms));
        g = vn_scope_convert(s, g, x->dtype);
    }
    return CALL(broadcast_to, TENSOR(with_kept_axes(s, task, g)), SHAPE(x->shape));
}

/* The elements that tie share the upstream equally. */
static vn_tensor *extreme_vjp(vn_scope *s, const vn_task *task, vn_tensor *g, int64_t input) {
    vn_tensor *x = task->inputs[input];
    vn_tensor *chosen =
        OP(logical_or, OP(equal, x, with_kept_axes(s, task, task->output)), OP(isnan, x));
    int64_t room[VN_MAX_RANK];
    vn_tensor *ties =
        CALL(sum, TENSOR(chosen), vn_axes_argument(task->reduce.axes, room), BOOLEAN(true));
    vn_tensor *share = vn_scope_convert(s, OP(divide, with_kept_axes(s, task, g), ties), x->dtype);
    return OP(where, chosen, share, K(0));
}

/* clang-format off */
#define REDUCTION(name, combine, infer_function, vjp_function, summary, example)                   \
    const vn_op vn_op_##name = {                                                                   \
        {#name, "reducing", summary, example, false,                                               \
         {{"x", VN_TYPE_TENSOR}, {"axis", VN_TYPE_INTEGERS, VN_OPTIONAL | VN_OR_INTEGER},          \
          {"keepdims", VN_TYPE_BOOLEAN, VN_NAMED}}},                                               \
        .infer = (infer_function), .run = run_reduction, .kernel = VN_KERNEL_reduce,               \
        .vjp = (vjp_function), .map = VN_MAP_##combine,                                            \
    }
/* clang-format on */

REDUCTION(sum, add, infer_sum, sum_vjp,
          "The sum over the named axes, or over all. Integers give int64 or uint64. Floats are "
          "added pairwise in double precision and rounded once.",
          "vn.sum({{1, 2}, {3, 4}}, 2)");
REDUCTION(mean, add, infer_mean, sum_vjp,
          "The mean over the named axes, or over all. Integers give float64, and no element NaN.",
          "vn.mean({{1, 2}, {3, 4}}, 1)");
REDUCTION(min, minimum, infer_extreme, extreme_vjp,
          "The smallest element along the named axes, or of all. NaN propagates.",
          "vn.min{3, 1, 2}");
REDUCTION(max, maximum, infer_extreme, extreme_vjp,
          "The largest element along the named axes, or of all. NaN propagates.",
          "vn.max{3, 1, 2}");
REDUCTION(all, logical_and, infer_truth, NULL,
          "Whether every element is nonzero. With no argument but x it gives a Lua boolean.",
          "vn.all({{1, 0}, {1, 1}}, 2)");
REDUCTION(any, logical_or, infer_truth, NULL,
          "Whether some element is nonzero. With no argument but x it gives a Lua boolean.",
          "vn.any({{1, 0}, {0, 0}}, 2)");
