/* Views of sliding windows. windows.h has the contracts. */
#include "ops/composed/windows.h"

#include <string.h>

/* The op `slide` cuts one axis into windows, whose elements lie along a new last axis. Its task
 * keeps the stride in `cut.step`, and the dilation in `cut.start`. */
static vn_status infer_slide(vn_call *call, vn_error *err) {
    const int axis = call->task.cut.axis = (int)call->arguments[1].integer;
    const int64_t size = call->arguments[2].integer;
    const int64_t stride = call->task.cut.step = call->arguments[3].integer;
    const int64_t dilation = call->task.cut.start = call->arguments[4].integer;
    VN_TRY(vn_rank_check(call->shape.rank + 1, err));
    int64_t *side = &call->shape.sides[axis];
    if (*side != VN_UNKNOWN) *side = (*side - (size - 1) * dilation - 1) / stride + 1;
    call->shape.sides[call->shape.rank++] = size;
    return vn_shape_check(&call->shape, true, err);
}

static vn_status run_slide(vn_call *call, vn_tensor **out, vn_error *err) {
    VN_TRY(vn_view_new(call, out, err));
    const int axis = call->task.cut.axis, last = call->shape.rank - 1;
    int64_t *strides = (*out)->strides;
    /* A step that is never taken may be large enough to overflow. */
    strides[last] = strides[axis] * (call->shape.sides[last] > 1 ? call->task.cut.start : 1);
    strides[axis] *= call->shape.sides[axis] > 1 ? call->task.cut.step : 1;
    (*out)->read_only = true;
    return VN_OK;
}

/* Each element gets the sum over the windows that hold it. */
static vn_tensor *slide_vjp(vn_scope *s, const vn_task *task, vn_tensor *g, int64_t input) {
    const int axis = task->cut.axis;
    vn_shape shape = task->inputs[input]->shape;
    const int64_t side = shape.sides[axis], size = vn_last_side(g, 1);
    if (g->size == 0) return NULL;
    vn_tensor *sources = CALL(slide, TENSOR(vn_scope_positions(s, g, side)), INTEGER(0),
                              INTEGER(size), INTEGER(task->cut.step), INTEGER(task->cut.start));
    sources = vn_scope_along(s, vn_scope_flatten(s, sources), axis, shape.rank);
    shape.sides[axis] = g->shape.sides[axis] * size;
    vn_tensor *terms = CALL(reshape, TENSOR(vn_scope_move_axis(s, g, -1, axis + 1)), SHAPE(shape));
    return vn_scope_scatter_sum(s, terms, sources, axis, side);
}

const vn_op vn_op_slide = {
    {"slide", .parameters = {OPERAND("x"), REQUIRED("axis", INTEGER), REQUIRED("size", INTEGER),
                             REQUIRED("stride", INTEGER), REQUIRED("dilation", INTEGER)}},
    .infer = infer_slide,
    .run = run_slide,
    .vjp = slide_vjp,
    .is_view = true,
};

static vn_tensor *sliding_window_view(vn_call *call, vn_scope *s) {
    vn_tensor *x = call->task.inputs[0];
    const vn_integers sizes = vn_call_integers(call, 1), axes = vn_call_integers(call, 2);
    if (vn_call_lacks_rank(call)) return NULL;
    const int rank = x->shape.rank;
    const int64_t count = vn_call_has(call, 2) ? axes.count : rank;
    REQUIRE(sizes.count == count, VN_ERROR_VALUE,
            "window_shape has %" PRId64 " sides, for %" PRId64 " axes", sizes.count, count);
    for (int i = 0; i < count && x; i++) {
        int axis = i;
        if (vn_call_has(call, 2))
            vn_scope_check(s, vn_axis_resolve(axes.items[i], rank, call->origin, &axis, s->err));
        const int64_t size = sizes.items[i], side = s->status == VN_OK ? x->shape.sides[axis] : 0;
        REQUIRE(size >= 0, VN_ERROR_VALUE, "a window cannot have a side of %" PRId64, size);
        REQUIRE(size <= side || side == VN_UNKNOWN, VN_ERROR_SHAPE,
                "a window of %" PRId64 " does not fit a side of %" PRId64, size, side);
        x = CALL(slide, TENSOR(x), INTEGER(axis), INTEGER(size), INTEGER(1), INTEGER(1));
    }
    return x;
}

const vn_op vn_op_sliding_window_view = {
    {"sliding_window_view", "views",
     "A read-only view of every window of `window_shape` along the named axes, or along all. The "
     "axes of the window come last.",
     "vn.sliding_window_view({1, 2, 3}, 2)",
     .parameters = {OPERAND("x"), ONE_OR_MORE("window_shape", 0),
                    ONE_OR_MORE("axis", VN_OPTIONAL)}},
    .rewrite = sliding_window_view,
    .is_view = true,
};

vn_windows vn_windows_of(const vn_call *call) {
    const char *digit = strpbrk(call->op->info.name, "123");
    return (vn_windows){digit ? *digit - '0' : 1, .stride = {1, 1, 1}, .dilation = {1, 1, 1},
                        .spread = {1, 1, 1}};
}

bool vn_windows_read(vn_scope *s, const vn_call *call, int parameter, int rank, int64_t least,
                     int64_t *values) {
    const char *name = call->op->info.parameters[parameter].name;
    const vn_integers given = vn_call_integers(call, parameter);
    if (given.count == 0) return s->status == VN_OK;
    REQUIRE(given.count == 1 || given.count == rank, VN_ERROR_VALUE,
            "%s has %" PRId64 " entries, for %d axes", name, given.count, rank);
    for (int axis = 0; axis < rank; axis++) {
        const int64_t value = given.items[given.count == 1 ? 0 : axis];
        REQUIRE(value >= least && value <= VN_MAX_WINDOW_STEP, VN_ERROR_VALUE,
                "%s must be from %" PRId64 " to %d, not %" PRId64, name, least, VN_MAX_WINDOW_STEP,
                value);
        values[axis] = value;
    }
    return true;
}

bool vn_windows_count(vn_scope *s, vn_windows *w, int axis, int64_t side, int64_t after,
                      bool ceiling) {
    w->output[axis] = VN_UNKNOWN;
    if (side == VN_UNKNOWN || w->kernel[axis] == VN_UNKNOWN) return s->status == VN_OK;
    const int64_t padded = w->before[axis] + side + after, stride = w->stride[axis];
    const int64_t room = padded - vn_windows_span(w, axis) + (ceiling ? stride - 1 : 0);
    REQUIRE(side > 0 && room >= 0, VN_ERROR_SHAPE,
            "a window that spans %" PRId64 " does not fit a side of %" PRId64
            ", padded to %" PRId64,
            vn_windows_span(w, axis), side, padded);
    w->output[axis] = room / stride + 1;
    if (ceiling && room / stride * stride >= w->before[axis] + side) w->output[axis]--;
    return true;
}

vn_tensor *vn_scope_windows(vn_scope *s, vn_tensor *x, const vn_windows *w, vn_tensor *fill) {
    if (!x) return NULL;
    const int first = x->shape.rank - w->rank;
    for (int i = 0; i < w->rank && x; i++) {
        const int axis = first + i;
        const int64_t side = (x->shape.sides[axis] - 1) * w->spread[i] + 1;
        const int64_t needed = (w->output[i] - 1) * w->stride[i] + vn_windows_span(w, i);
        if (w->spread[i] > 1) { /* only a fill of 0 is ever asked for here */
            x = CALL(embed, TENSOR(x), INTEGER(axis), INTEGER(0), INTEGER(w->spread[i]),
                     INTEGER(side));
        }
        x = vn_scope_pad(s, x, axis, w->before[i], needed - side - w->before[i], fill);
    }
    for (int i = 0; i < w->rank; i++) {
        x = CALL(slide, TENSOR(x), INTEGER(first + i), INTEGER(w->kernel[i]), INTEGER(w->stride[i]),
                 INTEGER(w->dilation[i]));
    }
    return x;
}
