/* Ops that combine the elements along some axes. */
#include <float.h>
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

vn_tensor *vn_scope_total_in(vn_scope *s, const vn_call *call, int dtype_parameter) {
    if (!vn_call_has(call, dtype_parameter)) return NULL;
    const vn_dtype dtype = call->arguments[dtype_parameter].dtype;
    vn_tensor *x = call->task.inputs[0], *total = NULL;
    if (x->dtype != dtype) x = CALL(astype, TENSOR(x), DTYPE(dtype));
    const vn_argument arguments[] = {TENSOR(x), call->arguments[1], call->arguments[2]};
    if (x) vn_scope_check(s, vn_op_call(call->op, arguments, 3, call->origin, &total, s->err));
    return vn_scope_convert(s, vn_scope_hold(s, total), dtype);
}

static vn_tensor *rewrite_sum(vn_call *call, vn_scope *s) { return vn_scope_total_in(s, call, 3); }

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

bool vn_scope_all_between(vn_scope *s, vn_tensor *x, double least_size) {
    if (!x || x->size == 0) return true;
    if (vn_tensor_home(x) == &vn_cpu_device &&
        vn_tensor_is_dense(x)) { /* spares a small op three more */
        const double *parts = (const double *)x->data;
        bool all = true;
        for (int64_t i = 0; i < x->size * (vn_dtype_is_complex(x->dtype) ? 2 : 1); i++) {
            all &= (fabs(parts[i]) >= least_size) & (fabs(parts[i]) <= DBL_MAX);
        }
        return all;
    }
    vn_tensor *good = OP(isfinite, x);
    if (least_size > 0) good = OP(logical_and, good, OP(greater_equal, OP(abs, x), K(least_size)));
    vn_scalar all;
    return !vn_scope_item(s, OP(all, good), &all) || all.integer;
}

/* Where the sum or mean `first` of the float64 x is not finite, that of x scaled down. No sum of
 * scaled terms can overflow, so what is still not finite came from the terms themselves. */
static vn_tensor *redo_scaled(vn_scope *s, const vn_call *call, vn_tensor *x, vn_tensor *first) {
    vn_tensor *scaled = OP(multiply, x, K(0x1p-64)), *second = NULL;
    if (!scaled || !vn_scope_check(s, vn_tensor_new(vn_tensor_home(x), VN_FLOAT64, &call->shape,
                                                    &second, s->err)))
        return NULL;
    vn_task task = {&scaled, 1, .output = second, .reduce = call->task.reduce};
    task.reduce.operand_dtype = VN_FLOAT64;
    vn_scope_check(s, vn_tensor_home(x)->backend->kernels[VN_KERNEL_reduce](&task, s->err));
    return OP(where, OP(isfinite, first), first, OP(multiply, vn_scope_hold(s, second), K(0x1p64)));
}

/* Narrower floats are added in double, and the reference in more, so only doubles can overflow on
 * the way to a finite result. */
static vn_status run_double_sum(vn_call *call, vn_tensor **out, vn_error *err) {
    vn_scope scope, *s = &scope;
    vn_scope_open(s, err);
    vn_tensor *sum = NULL;
    vn_scope_check(s, vn_call_kernel(call, &sum, err));
    sum = vn_scope_hold(s, sum);
    if (vn_scope_all_between(s, sum, 0)) return vn_scope_close(s, sum, out);
    vn_tensor *x = OP(stop_gradient, call->task.inputs[0]);
    vn_tensor *re = redo_scaled(s, call, OP(real, x), OP(real, sum));
    if (!vn_dtype_is_complex(call->dtype)) return vn_scope_close(s, re, out);
    return vn_scope_close(s, OP(complex, re, redo_scaled(s, call, OP(imag, x), OP(imag, sum))),
                          out);
}

static vn_status run_reduction(vn_call *call, vn_tensor **out, vn_error *err) {
    const bool adds_doubles = call->op->map == VN_MAP_add &&
                              vn_dtypes[call->task.inputs[0]->dtype].part == VN_FLOAT64 &&
                              !vn_reference_is_active();
    if (has_terms(&call->task) && adds_doubles) return run_double_sum(call, out, err);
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

const vn_op vn_op_sum = {
    {"sum", "reducing",
     "The sum over the named axes, or over all, after a cast to `dtype` if one is given. Otherwise "
     "integers give int64 or uint64. Floats are added pairwise in double precision and rounded "
     "once.",
     "vn.sum({{1, 2}, {3, 4}}, 2)", .parameters = VN_TOTAL_PARAMETERS},
    .rewrite = rewrite_sum,
    .infer = infer_sum,
    .run = run_reduction,
    .kernel = VN_KERNEL_reduce,
    .vjp = sum_vjp,
    .map = VN_MAP_add,
};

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
