/* Views of part of one axis. */
#include <inttypes.h>

#include "ops/views.h"
#include "tensor/transfer.h"

/* Narrows a view, which already has the shape of the part, to the part that `task` cuts out. */
static void apply_cut(vn_tensor *view, const vn_task *task) {
    int64_t *stride = &view->strides[task->cut.axis];
    if (view->size > 0) view->data += task->cut.start * *stride * vn_tensor_element_size(view);
    *stride *= task->cut.step;
}

/* The gradient of a cut: zeros, with the upstream where the part was. */
static vn_tensor *embed(vn_scope *s, const vn_task *task, vn_tensor *g) {
    const int axis = task->cut.axis;
    return CALL(embed, TENSOR(g), INTEGER(axis), INTEGER(task->cut.start), INTEGER(task->cut.step),
                INTEGER(task->inputs[0]->shape.sides[axis]));
}

static vn_status infer_index(vn_call *call, vn_error *err) {
    const vn_shape *from = &call->task.inputs[0]->shape;
    if (from->rank == 0) {
        return VN_FAIL(err, VN_ERROR_SHAPE, "a tensor of rank 0 has no axis to index; use item()");
    }
    const int64_t side = from->rank == VN_UNKNOWN ? VN_UNKNOWN : from->sides[0];
    VN_TRY(vn_index_resolve(call->arguments[1].integer, side, call->origin, &call->task.cut.start,
                            err));
    call->task.cut.step = 1;
    if (from->rank == VN_UNKNOWN) return VN_OK;
    return vn_shape_from_list(from->sides + 1, from->rank - 1, true, &call->shape, err);
}

static vn_status run_index(vn_call *call, vn_tensor **out, vn_error *err) {
    VN_TRY(vn_view_new(call, out, err));
    apply_cut(*out, &call->task);
    for (int axis = 0; axis < call->shape.rank; axis++) {
        (*out)->strides[axis] = (*out)->strides[axis + 1];
    }
    return VN_OK;
}

static vn_tensor *index_vjp(vn_scope *s, const vn_task *task, vn_tensor *g, int64_t input) {
    (void)input;
    return embed(s, task, CALL(expand_dims, TENSOR(g), INTEGER(0)));
}

const vn_op vn_op_index = {
    {"index", "views", "`x[i]`: a view of one slice along the first axis.",
     "vn.index({{1, 2}, {3, 4}}, -1)",
     .parameters = {{"x", VN_TYPE_TENSOR}, {"i", VN_TYPE_INTEGER}}},
    .infer = infer_index,
    .run = run_index,
    .vjp = index_vjp,
    .is_view = true,
};

/* An end of a slice counted from 0, and brought to at most one place outside the side. */
static int64_t slice_end(int64_t end, int64_t side, int origin) {
    return vn_min(vn_max(end < 0 ? end + side : end - origin, -1), side);
}

static vn_status infer_slice(vn_call *call, vn_error *err) {
    vn_task *task = &call->task;
    const int64_t first = call->arguments[2].integer, last = call->arguments[3].integer;
    const int64_t step = vn_call_integer(call, 4, 1);
    VN_TRY(vn_axis_resolve(call->arguments[1].integer, call->shape.rank, call->origin,
                           &task->cut.axis, err));
    if (step == 0) return VN_FAIL(err, VN_ERROR_VALUE, "the step must not be 0");
    if (call->origin == 1 && (first == 0 || (last == 0 && (first != 1 || step < 0)))) {
        return VN_FAIL(err, VN_ERROR_VALUE, "index 0 is out of range: indices and axes start at 1");
    }
    if (call->shape.rank == VN_UNKNOWN) return VN_OK;
    int64_t *side = &call->shape.sides[task->cut.axis];
    if (*side == VN_UNKNOWN) return VN_OK;
    const int64_t from = slice_end(first, *side, call->origin);
    const int64_t to = slice_end(last, *side, call->origin);
    const int64_t start = step > 0 ? vn_max(from, 0) : vn_min(from, *side - 1);
    const int64_t reach = step > 0 ? vn_min(to, *side - 1) - start : start - vn_max(to, 0);
    *side = reach < 0 ? 0 : (step > 0 ? reach : -reach) / step + 1;
    task->cut.start = *side > 0 ? start : 0;
    task->cut.step = *side > 1 ? step : 1; /* a huge step would overflow the stride */
    return VN_OK;
}

static vn_status run_slice(vn_call *call, vn_tensor **out, vn_error *err) {
    VN_TRY(vn_view_new(call, out, err));
    apply_cut(*out, &call->task);
    return VN_OK;
}

static vn_tensor *slice_vjp(vn_scope *s, const vn_task *task, vn_tensor *g, int64_t input) {
    (void)input;
    return embed(s, task, g);
}

const vn_op vn_op_slice = {
    {"slice", "views",
     "A view from `first` to `last`, both included, along one axis. A negative end counts from the "
     "back, and an end outside the side is brought to it.",
     "vn.arange(6):slice(1, 2, -1, 2)",
     .parameters = {{"x", VN_TYPE_TENSOR},
                    {"axis", VN_TYPE_INTEGER},
                    {"first", VN_TYPE_INTEGER},
                    {"last", VN_TYPE_INTEGER},
                    {"step", VN_TYPE_INTEGER, VN_OPTIONAL}}},
    .infer = infer_slice,
    .run = run_slice,
    .vjp = slice_vjp,
    .is_view = true,
};

static vn_status infer_embed(vn_call *call, vn_error *err) {
    (void)err;
    call->task.cut.axis = (int)call->arguments[1].integer;
    call->task.cut.start = call->arguments[2].integer;
    call->task.cut.step = call->arguments[3].integer;
    call->shape.sides[call->task.cut.axis] = call->arguments[4].integer;
    return VN_OK;
}

static vn_status run_embed(vn_call *call, vn_tensor **out, vn_error *err) {
    vn_tensor *x = call->task.inputs[0], *part = NULL;
    VN_TRY(vn_tensor_full(vn_tensor_home(x), x->dtype, &call->shape, (vn_scalar){0}, out, err));
    VN_TRY(vn_tensor_alias(*out, &part, err));
    part->shape = x->shape;
    part->size = x->size;
    apply_cut(part, &call->task);
    const vn_status status = vn_tensor_write(part, x, err);
    vn_tensor_release(part);
    return status;
}

static vn_tensor *embed_vjp(vn_scope *s, const vn_task *task, vn_tensor *g, int64_t input) {
    const int64_t count = task->inputs[input]->shape.sides[task->cut.axis];
    if (count == 0) return NULL;
    const int64_t start = task->cut.start, step = task->cut.step;
    return CALL(slice, TENSOR(g), INTEGER(task->cut.axis), INTEGER(start),
                INTEGER(start + (count - 1) * step), INTEGER(step));
}

const vn_op vn_op_embed = {
    {"embed", .parameters = {{"x", VN_TYPE_TENSOR},
                             {"axis", VN_TYPE_INTEGER},
                             {"start", VN_TYPE_INTEGER},
                             {"step", VN_TYPE_INTEGER},
                             {"side", VN_TYPE_INTEGER}}},
    .infer = infer_embed,
    .run = run_embed,
    .vjp = embed_vjp,
};

vn_tensor *vn_scope_part(vn_scope *s, vn_tensor *x, int axis, int64_t start, int64_t count) {
    return CALL(slice, TENSOR(x), INTEGER(axis), INTEGER(count ? start : 1),
                INTEGER(count ? start + count - 1 : 0));
}

vn_tensor *vn_scope_resize(vn_scope *s, vn_tensor *x, int axis, int64_t side) {
    if (!x || x->shape.sides[axis] == side) return x;
    if (x->shape.sides[axis] > side) return vn_scope_part(s, x, axis, 0, side);
    return CALL(embed, TENSOR(x), INTEGER(axis), INTEGER(0), INTEGER(1), INTEGER(side));
}

static vn_status check_sizes(vn_integers sizes, int64_t side, vn_error *err) {
    int64_t total = 0;
    for (int64_t i = 0; i < sizes.count; i++) {
        if (sizes.items[i] < 0) {
            return VN_FAIL(err, VN_ERROR_VALUE, "size %" PRId64 " is negative", sizes.items[i]);
        }
        if (__builtin_add_overflow(total, sizes.items[i], &total)) total = INT64_MAX;
    }
    if (side == VN_UNKNOWN || total == side) return VN_OK;
    return VN_FAIL(err, VN_ERROR_SHAPE, "the sizes add up to %" PRId64 ", but the side is %" PRId64,
                   total, side);
}

static vn_status check_count(int64_t count, int64_t side, vn_error *err) {
    if (count < 1)
        return VN_FAIL(err, VN_ERROR_VALUE, "cannot split into %" PRId64 " parts", count);
    if (side == VN_UNKNOWN || side % count == 0) return VN_OK;
    return VN_FAIL(err, VN_ERROR_SHAPE,
                   "a side of %" PRId64 " does not split into %" PRId64 " equal parts", side,
                   count);
}

static vn_status split_part(vn_tensor *x, int axis, int64_t start, int64_t size, vn_tensor **out,
                            vn_error *err) {
    if (!x->storage) {
        vn_shape shape = x->shape;
        shape.sides[axis] = size;
        return vn_tensor_placeholder(x->dtype, &shape, out, err);
    }
    vn_scope s;
    vn_scope_open(&s, err);
    return vn_scope_close(&s, vn_scope_part(&s, x, axis, start, size), out);
}

static vn_status expand_split(vn_call *call, vn_tensor_list *out, vn_error *err) {
    vn_tensor *x = call->task.inputs[0];
    int axis = 0;
    VN_TRY(vn_axis_resolve(vn_call_integer(call, 2, call->origin), x->shape.rank, call->origin,
                           &axis, err));
    const int64_t side = x->shape.rank == VN_UNKNOWN ? VN_UNKNOWN : x->shape.sides[axis];
    const bool even = call->arguments[1].type == VN_TYPE_INTEGER;
    const vn_integers sizes = vn_call_integers(call, 1);
    const int64_t count = even ? sizes.items[0] : sizes.count;
    VN_TRY(even ? check_count(count, side, err) : check_sizes(sizes, side, err));
    VN_TRY(vn_tensor_list_new(count, out, err));
    for (int64_t i = 0, start = 0; i < count; i++) {
        const int64_t size = !even ? sizes.items[i] : side == VN_UNKNOWN ? side : side / count;
        VN_TRY(split_part(x, axis, start, size, &out->items[i], err));
        if (x->storage) start += size;
    }
    return VN_OK;
}

const vn_op vn_op_split = {
    {"split", "moving",
     "A list of views along one axis, the first by default. `parts` is how many equal ones, or a "
     "list of their sizes.",
     "vn.split({1, 2, 3, 4}, {1, 3})[2]", .returns_list = true,
     .parameters = {{"x", VN_TYPE_TENSOR},
                    {"parts", VN_TYPE_INTEGERS, VN_OR_INTEGER},
                    {"axis", VN_TYPE_INTEGER, VN_OPTIONAL}}},
    .expand = expand_split,
    .is_view = true,
};
