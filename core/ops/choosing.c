/* Picking each element from one of two tensors. */
#include "ops/elementwise.h"
#include "ops/fused.h"

static vn_status infer_where(vn_call *call, vn_error *err) {
    vn_tensor *const *inputs = call->task.inputs;
    call->dtype = vn_result_type(inputs + 1, 2);
    VN_TRY(vn_shape_broadcast(&inputs[1]->shape, &inputs[2]->shape, &call->shape, err));
    return vn_shape_broadcast(&inputs[0]->shape, &call->shape, &call->shape, err);
}

static vn_tensor *where_vjp(vn_scope *s, const vn_task *task, vn_tensor *g, int64_t input) {
    if (input == 0) return NULL;
    return input == 1 ? OP(where, task->inputs[0], g, K(0)) : OP(where, task->inputs[0], K(0), g);
}

/* clang-format off */
#define CHOICE {{"condition", VN_TYPE_TENSOR, VN_UNPROMOTED}, {"x", VN_TYPE_TENSOR}, {"y", VN_TYPE_TENSOR}}
/* clang-format on */

const vn_op vn_op_where = {
    {"where", "choosing", "x where the condition is nonzero and y elsewhere. All three broadcast.",
     "vn.where({true, false}, {1, 2}, 0)", .parameters = CHOICE},
    .infer = infer_where,
    .kernel = VN_KERNEL_where,
    .vjp = where_vjp,
};

/* Checks the condition against the branches' shape, and fills in what it reveals of that shape. */
static bool condition_fits(const vn_shape *condition, vn_shape *shape) {
    if (condition->rank == 0 || condition->rank == VN_UNKNOWN) return true;
    if (condition->rank > 1) return vn_shape_unify(shape, condition);
    if (shape->rank == VN_UNKNOWN) return true;
    return shape->rank > 0 && vn_side_unify(&shape->sides[0], condition->sides[0]);
}

static vn_tensor *rewrite_select(vn_call *call, vn_scope *s) {
    vn_tensor *condition = call->task.inputs[0], *x = call->task.inputs[1],
              *y = call->task.inputs[2];
    if (condition->dtype != VN_BOOL) {
        return FAIL(VN_ERROR_TYPE, "the condition must be bool, not %s",
                    vn_dtype_name(condition->dtype));
    }
    call->dtype = vn_dtype_promote(x->dtype, y->dtype);
    call->shape = x->shape;
    if (!vn_shape_unify(&call->shape, &y->shape)) {
        return FAIL(VN_ERROR_SHAPE, "Dimensions must be equal, but x has shape %s and y has %s",
                    vn_shape_text(&x->shape).text, vn_shape_text(&y->shape).text);
    }
    if (!condition_fits(&condition->shape, &call->shape)) {
        return FAIL(
            VN_ERROR_SHAPE,
            "Dimensions must be equal: a condition of shape %s is not a scalar, of shape %s, "
            "or a vector along its first axis",
            vn_shape_text(&condition->shape).text, vn_shape_text(&call->shape).text);
    }
    if (call->has_placeholder) return NULL;
    vn_shape column = condition->shape;
    while (column.rank < x->shape.rank) column.sides[column.rank++] = 1;
    return OP(where, CALL(reshape, TENSOR(condition), SHAPE(column)), x, y);
}

const vn_op vn_op_select = {
    {"select", "choosing",
     "A strict `where`. x and y have one shape. The bool condition is a scalar, has that shape, or "
     "is a vector that picks whole slices along the first axis.",
     "vn.select({true, false}, {{1, 2}, {3, 4}}, {{5, 6}, {7, 8}})", .parameters = CHOICE},
    .rewrite = rewrite_select,
};

static vn_tensor *rewrite_clip(vn_call *call, vn_scope *s) {
    vn_tensor *const *next = call->task.inputs;
    vn_tensor *x = *next++;
    if (!vn_scope_check(s, vn_map_check_dtype(VN_MAP_maximum, x->dtype, s->err))) return NULL;
    if (call->task.input_count == 1) return OP(copy, x);
    vn_tensor *fused = vn_fused_activation(s, VN_CLIP, call->task.inputs, call->task.input_count);
    if (fused) return fused;
    vn_tensor *low = vn_call_has(call, 1) ? *next++ : NULL;
    if (low) x = OP(maximum, x, low);
    return vn_call_has(call, 2) ? OP(minimum, x, *next) : x;
}

const vn_op vn_op_clip = {
    {"clip", "arithmetic", "`minimum(maximum(x, low), high)`. Either end may be left out.",
     "vn.clip({1, 5, 9}, 2, 6)",
     .parameters = {{"x", VN_TYPE_TENSOR},
                    {"low", VN_TYPE_TENSOR, VN_OPTIONAL},
                    {"high", VN_TYPE_TENSOR, VN_OPTIONAL}}},
    .rewrite = rewrite_clip,
};
