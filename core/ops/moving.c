/* Ops that copy elements to other places. */
#include <inttypes.h>

#include "ops/views.h"

static vn_status infer_transpose(vn_call *call, vn_error *err) {
    call->task.transpose.conjugate = vn_call_flag(call, 2) && vn_dtype_is_complex(call->dtype);
    return vn_call_permutation(call, 1, err);
}

static vn_tensor *transpose_vjp(vn_scope *s, const vn_task *task, vn_tensor *g, int64_t input) {
    (void)input;
    int64_t room[VN_MAX_RANK];
    return CALL(transpose, TENSOR(g), vn_inverse_permutation(task, room),
                BOOLEAN(task->transpose.conjugate));
}

const vn_op vn_op_transpose = {
    {"transpose", "moving",
     "A new dense tensor whose axis i is axis `perm[i]` of x. By default the axes reverse.",
     "vn.transpose{{1, 2, 3}, {4, 5, 6}}",
     .parameters = {{"x", VN_TYPE_TENSOR},
                    {"perm", VN_TYPE_INTEGERS, VN_OPTIONAL | VN_OR_TENSOR},
                    {"conjugate", VN_TYPE_BOOLEAN, VN_NAMED}}},
    .infer = infer_transpose,
    .kernel = VN_KERNEL_transpose,
    .vjp = transpose_vjp,
};

/* With no axis, the elements roll in row-major order. */
static vn_tensor *rewrite_roll(vn_call *call, vn_scope *s) {
    if (vn_call_has(call, 2) || call->has_placeholder) return NULL;
    vn_tensor *x = call->task.inputs[0];
    vn_tensor *flat = CALL(reshape, TENSOR(x), INTEGER(x->size));
    vn_tensor *rolled = CALL(roll, TENSOR(flat), call->arguments[1], INTEGER(0));
    return CALL(reshape, TENSOR(rolled), SHAPE(x->shape));
}

static vn_status infer_roll(vn_call *call, vn_error *err) {
    if (!vn_call_has(call, 2)) return VN_OK;
    const vn_integers shifts = vn_call_integers(call, 1), axes = vn_call_integers(call, 2);
    if (shifts.count != axes.count && shifts.count != 1 && axes.count != 1) {
        return VN_FAIL(err, VN_ERROR_VALUE, "%" PRId64 " shifts do not go with %" PRId64 " axes",
                       shifts.count, axes.count);
    }
    for (int64_t i = 0; i < axes.count; i++) {
        int axis = 0;
        VN_TRY(vn_axis_resolve(axes.items[i], call->shape.rank, call->origin, &axis, err));
        if (call->has_placeholder || call->shape.sides[axis] == 0) continue;
        const int64_t side = call->shape.sides[axis];
        const int64_t first = shifts.count == 1 ? 0 : i;
        const int64_t end = axes.count == 1 ? shifts.count : first + 1;
        int64_t *total = &call->task.roll.shifts[axis];
        for (int64_t j = first; j < end; j++)
            *total = (*total + shifts.items[j] % side + side) % side;
    }
    return VN_OK;
}

static vn_tensor *roll_vjp(vn_scope *s, const vn_task *task, vn_tensor *g, int64_t input) {
    const int rank = task->inputs[input]->shape.rank;
    int64_t back[VN_MAX_RANK], axes[VN_MAX_RANK];
    for (int axis = 0; axis < rank; axis++) {
        back[axis] = -task->roll.shifts[axis];
        axes[axis] = axis;
    }
    return CALL(roll, TENSOR(g), INTEGERS(back, rank), INTEGERS(axes, rank));
}

const vn_op vn_op_roll = {
    {"roll", "moving",
     "Moves elements along axes, wrapping around. Shifts of a repeated axis add up. With no axis "
     "the elements roll in row-major order.",
     "vn.roll({1, 2, 3, 4}, 1)",
     .parameters = {{"x", VN_TYPE_TENSOR},
                    {"shift", VN_TYPE_INTEGERS, VN_OR_INTEGER},
                    {"axis", VN_TYPE_INTEGERS, VN_OPTIONAL | VN_OR_INTEGER}}},
    .rewrite = rewrite_roll,
    .infer = infer_roll,
    .kernel = VN_KERNEL_roll,
    .vjp = roll_vjp,
};
