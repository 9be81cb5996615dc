/* Joining tensors along an axis. */
#include <inttypes.h>

#include "ops/views.h"
#include "tensor/transfer.h"

/* Sets the dtype, and the shape that the inputs share apart from `free_axis`, if that is not -1. */
static vn_status unify_inputs(vn_call *call, int free_axis, vn_error *err) {
    call->dtype = vn_result_type(call->task.inputs, call->task.input_count);
    call->shape.rank = VN_UNKNOWN;
    for (int64_t i = 0; i < call->task.input_count; i++) {
        vn_shape shape = call->task.inputs[i]->shape;
        if (free_axis >= 0) shape.sides[free_axis] = VN_UNKNOWN;
        if (vn_shape_unify(&call->shape, &shape)) continue;
        return VN_FAIL(err, VN_ERROR_SHAPE,
                       "Dimensions must be equal, but tensor %" PRId64 " has shape %s, not %s",
                       i + call->origin, vn_shape_text(&call->task.inputs[i]->shape).text,
                       vn_shape_text(&call->shape).text);
    }
    return VN_OK;
}

/* The axis is one of the result, which has `added` more than each input. */
static vn_status find_axis(vn_call *call, int added, vn_error *err) {
    if (call->task.input_count == 0) return VN_FAIL(err, VN_ERROR_VALUE, "the list is empty");
    int rank = VN_UNKNOWN;
    for (int64_t i = 0; i < call->task.input_count && rank == VN_UNKNOWN; i++)
        rank = call->task.inputs[i]->shape.rank;
    if (rank != VN_UNKNOWN) VN_TRY(vn_rank_check(rank += added, err));
    return vn_axis_resolve(vn_call_integer(call, 1, call->origin), rank, call->origin,
                           &call->task.cut.axis, err);
}

static vn_status infer_concat(vn_call *call, vn_error *err) {
    VN_TRY(find_axis(call, 0, err));
    const int axis = call->task.cut.axis;
    VN_TRY(unify_inputs(call, axis, err));
    int64_t total = 0;
    for (int64_t i = 0; i < call->task.input_count; i++) {
        const vn_shape *shape = &call->task.inputs[i]->shape;
        if (shape->rank == VN_UNKNOWN || shape->sides[axis] == VN_UNKNOWN) return VN_OK;
        if (__builtin_add_overflow(total, shape->sides[axis], &total)) total = INT64_MAX;
    }
    call->shape.sides[axis] = total;
    return vn_shape_check(&call->shape, true, err);
}

static vn_status infer_stack(vn_call *call, vn_error *err) {
    VN_TRY(find_axis(call, 1, err));
    VN_TRY(unify_inputs(call, -1, err));
    if (call->shape.rank == VN_UNKNOWN) return VN_OK;
    for (int axis = call->shape.rank++; axis > call->task.cut.axis; axis--) {
        call->shape.sides[axis] = call->shape.sides[axis - 1];
    }
    call->shape.sides[call->task.cut.axis] = call->task.input_count;
    return vn_shape_check(&call->shape, true, err);
}

static bool stacks(const vn_task *task) {
    return task->output->shape.rank > task->inputs[0]->shape.rank;
}

/* Writes x into the output from `start` along the task's axis. */
static vn_status write_part(const vn_task *task, vn_tensor *x, int64_t start, vn_error *err) {
    const vn_tensor *out = task->output;
    vn_tensor *part = NULL, *source = vn_tensor_retain(x);
    vn_status status = vn_tensor_alias(out, &part, err);
    if (status == VN_OK && x->dtype != out->dtype) {
        vn_tensor_release(source);
        status = vn_tensor_cast(x, out->dtype, &source, err);
    }
    if (status == VN_OK) {
        part->shape = x->shape;
        part->size = x->size;
        part->data += start * out->strides[task->cut.axis] * vn_tensor_element_size(out);
        for (int axis = task->cut.axis; stacks(task) && axis < x->shape.rank; axis++) {
            part->strides[axis] = out->strides[axis + 1];
        }
        status = vn_tensor_write(part, source, err);
    }
    vn_tensor_release(source);
    vn_tensor_release(part);
    return status;
}

static int64_t extent(const vn_task *task, int64_t input) {
    return stacks(task) ? 1 : task->inputs[input]->shape.sides[task->cut.axis];
}

static vn_status run_join(vn_call *call, vn_tensor **out, vn_error *err) {
    vn_task *task = &call->task;
    VN_TRY(vn_tensor_new(vn_tensor_home(task->inputs[0]), call->dtype, &call->shape, out, err));
    task->output = *out;
    for (int64_t i = 0, start = 0; i < task->input_count; start += extent(task, i++)) {
        if (task->inputs[i]->size > 0) VN_TRY(write_part(task, task->inputs[i], start, err));
    }
    return VN_OK;
}

static vn_tensor *join_vjp(vn_scope *s, const vn_task *task, vn_tensor *g, int64_t input) {
    int64_t start = stacks(task) ? input : 0;
    for (int64_t i = 0; !stacks(task) && i < input; i++) start += extent(task, i);
    vn_tensor *part = vn_scope_part(s, g, task->cut.axis, start, extent(task, input));
    return CALL(reshape, TENSOR(part), SHAPE(task->inputs[input]->shape));
}

const vn_op vn_op_concat = {
    {"concat", "moving", "The tensors end to end along an axis, the first by default.",
     "vn.concat{{1, 2}, {3}}",
     .parameters = {{"list", VN_TYPE_TENSORS}, {"axis", VN_TYPE_INTEGER, VN_OPTIONAL}}},
    .infer = infer_concat,
    .run = run_join,
    .vjp = join_vjp,
};

const vn_op vn_op_stack = {
    {"stack", "moving", "Tensors of one shape side by side along a new axis, the first by default.",
     "vn.stack({{1, 2}, {3, 4}}, 2)",
     .parameters = {{"list", VN_TYPE_TENSORS}, {"axis", VN_TYPE_INTEGER, VN_OPTIONAL}}},
    .infer = infer_stack,
    .run = run_join,
    .vjp = join_vjp,
};
