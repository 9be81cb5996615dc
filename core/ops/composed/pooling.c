/* The greatest element and the mean of each sliding window. */
#include <math.h>

#include "ops/composed/windows.h"
#include "vernier/autograd.h"

enum { KERNEL_SIZE = 1, STRIDE, PADDING, CEIL_MODE };
enum { DILATION = CEIL_MODE + 1, RETURN_INDICES };
enum { COUNT_INCLUDE_PAD = CEIL_MODE + 1, DIVISOR_OVERRIDE };

/* Completes the windows, whose dilation is set, and the shape of the result. */
static bool plan_pooling(vn_call *call, vn_scope *s, vn_windows *w) {
    REQUIRE(vn_call_integers(call, KERNEL_SIZE).count > 0, VN_ERROR_VALUE, "kernel_size is empty");
    vn_windows_read(s, call, KERNEL_SIZE, w->rank, 1, w->kernel);
    for (int i = 0; i < w->rank; i++) w->stride[i] = w->kernel[i];
    vn_windows_read(s, call, STRIDE, w->rank, 1, w->stride);
    vn_windows_read(s, call, PADDING, w->rank, 0, w->before);
    if (vn_call_lacks_rank(call)) return s->status == VN_OK;
    const int first = call->shape.rank - w->rank;
    REQUIRE(first == 1 || first == 2, VN_ERROR_SHAPE,
            "x must have rank %d, or one less with no batch, but has shape %s", w->rank + 2,
            vn_shape_text(&call->shape).text);
    for (int i = 0; i < w->rank; i++) {
        REQUIRE(w->before[i] < vn_windows_span(w, i), VN_ERROR_VALUE,
                "a padding of %" PRId64 " would fill a whole window of %" PRId64, w->before[i],
                vn_windows_span(w, i));
        int64_t *side = &call->shape.sides[first + i];
        vn_windows_count(s, w, i, *side, w->before[i], vn_call_flag(call, CEIL_MODE));
        *side = w->output[i];
    }
    return s->status == VN_OK;
}

/* The axes of a window, which come last, as an argument. */
static vn_argument window_axes(const vn_windows *w) {
    static const int64_t from_back[VN_MAX_WINDOW_RANK] = {-1, -2, -3};
    return INTEGERS(from_back, w->rank);
}

static vn_tensor *lowest_value(vn_scope *s, vn_tensor *x) {
    const vn_argument value =
        vn_dtype_is_floating(x->dtype) ? REAL(-INFINITY) : WHOLE(vn_dtype_lowest(x->dtype));
    return CALL(full, INTEGERS(NULL, 0), value, DTYPE(x->dtype), TEXT(vn_tensor_device(x)));
}

/* The windows of each element's position in its channel, with INT64_MAX in the padding. */
static vn_tensor *position_windows(vn_scope *s, vn_tensor *x, const vn_windows *w) {
    vn_shape plane = {w->rank};
    for (int i = 0; i < w->rank; i++) plane.sides[i] = vn_last_side(x, w->rank - i);
    vn_tensor *positions = vn_scope_positions(s, x, vn_shape_size(&plane));
    return vn_scope_windows(s, CALL(reshape, TENSOR(positions), SHAPE(plane)), w,
                            vn_scope_filled(s, positions, (vn_shape){0}, INT64_MAX));
}

static bool max_pool(vn_call *call, vn_scope *s, vn_tensor_list *out) {
    vn_tensor *x = call->task.inputs[0];
    const bool gives_indices = vn_call_flag(call, RETURN_INDICES);
    vn_windows w = vn_windows_of(call);
    vn_scope_require_ordered(s, x->dtype);
    vn_windows_read(s, call, DILATION, w.rank, 1, w.dilation);
    if (!plan_pooling(call, s, &w)) return false;
    if (call->has_placeholder) {
        return RESULTS(vn_scope_placeholder(s, call->dtype, call->shape),
                       gives_indices ? vn_scope_placeholder(s, VN_INT64, call->shape) : NULL);
    }

    const vn_argument axes = window_axes(&w);
    vn_tensor *lowest = lowest_value(s, x), *windows = vn_scope_windows(s, x, &w, lowest);
    const bool is_traced = vn_tensor_is_traced(x);
    if (!gives_indices && !is_traced) return RESULTS(CALL(max, TENSOR(windows), axes));

    vn_tensor *top = CALL(max, TENSOR(OP(stop_gradient, windows)), axes, BOOLEAN(true));
    vn_tensor *is_top = OP(logical_or, OP(equal, windows, top), OP(isnan, windows));
    vn_tensor *positions = position_windows(s, x, &w);
    vn_tensor *first =
        CALL(min, TENSOR(OP(where, is_top, positions, N(INT64_MAX))), axes, BOOLEAN(true));
    /* The whole gradient goes to the first of equal elements. */
    if (is_traced) windows = OP(where, OP(equal, positions, first), windows, lowest);
    first = OP(add, OP(where, OP(equal, first, N(INT64_MAX)), N(0), first), N(call->origin));
    return RESULTS(CALL(max, TENSOR(windows), axes),
                   gives_indices ? CALL(reshape, TENSOR(first), SHAPE(call->shape)) : NULL);
}

/* How many elements each window holds. What ceil_mode adds past the padding never counts. */
static vn_tensor *window_sizes(vn_scope *s, const vn_tensor *x, const vn_windows *w,
                               bool counts_padding) {
    vn_tensor *sizes = N(1);
    for (int i = 0; i < w->rank; i++) {
        vn_tensor *table = vn_scope_table(s, VN_INT64, (vn_shape){1, {w->output[i]}});
        const int64_t margin = counts_padding ? w->before[i] : 0;
        const int64_t end = vn_last_side(x, w->rank - i) + margin;
        for (int64_t at = 0; table && at < table->size; at++) {
            const int64_t start = at * w->stride[i] - w->before[i];
            ((int64_t *)table->data)[at] =
                vn_min(start + w->kernel[i], end) - vn_max(start, -margin);
        }
        sizes = OP(multiply, sizes, vn_scope_along(s, vn_scope_beside(s, table, x), i, w->rank));
    }
    return sizes;
}

static vn_tensor *avg_pool(vn_call *call, vn_scope *s) {
    vn_windows w = vn_windows_of(call);
    vn_call_use_floating(call);
    const int64_t divisor = vn_call_integer(call, DIVISOR_OVERRIDE, 1);
    REQUIRE(divisor != 0, VN_ERROR_VALUE, "divisor_override must not be 0");
    if (!plan_pooling(call, s, &w) || call->has_placeholder) return NULL;
    vn_tensor *x = vn_scope_widen(s, call->task.inputs[0], call->dtype);
    vn_tensor *windows = vn_scope_windows(s, x, &w, vn_scope_filled(s, x, (vn_shape){0}, 0));
    vn_tensor *sums = CALL(sum, TENSOR(windows), window_axes(&w));
    if (!sums) return NULL;
    const bool counts_padding =
        !vn_call_has(call, COUNT_INCLUDE_PAD) || vn_call_flag(call, COUNT_INCLUDE_PAD);
    vn_tensor *sizes = vn_call_has(call, DIVISOR_OVERRIDE)
                           ? vn_scope_constant(s, divisor, sums)
                           : vn_scope_convert(s, window_sizes(s, x, &w, counts_padding),
                                              vn_dtypes[sums->dtype].part);
    vn_tensor *means = OP(divide, sums, sizes);
    if (vn_reference_is_active()) { /* a kernel may scale each term before it adds them */
        vn_tensor *terms = CALL(sum, TENSOR(OP(abs, windows)), window_axes(&w));
        means = vn_scope_allow(s, means, OP(divide, terms, sizes), vn_unit_roundoff(call->dtype));
    }
    return vn_scope_convert(s, means, call->dtype);
}

/* clang-format off */
#define POOL_PARAMETERS                                                                            \
    OPERAND("x"), ONE_OR_MORE("kernel_size", 0), ONE_OR_MORE("stride", VN_OPTIONAL),               \
    ONE_OR_MORE("padding", VN_OPTIONAL), OPTION("ceil_mode", BOOLEAN)
#define MAX_POOL(name, summary, operands)                                                          \
    LIST_ROW(name, "nn." #name, "resampling", max_pool, summary, "vn.nn." #name operands,          \
             POOL_PARAMETERS, ONE_OR_MORE("dilation", VN_NAMED), OPTION("return_indices", BOOLEAN))
#define AVG_POOL(name, summary, operands)                                                          \
    ROW(name, "nn." #name, "resampling", avg_pool, summary, "vn.nn." #name operands,               \
        POOL_PARAMETERS, OPTION("count_include_pad", BOOLEAN), OPTION("divisor_override", INTEGER))
/* clang-format on */

MAX_POOL(
    max_pool1d,
    "The greatest element of each window of x, [batch, channels, length]. The batch may be "
    "left out, and the stride is the kernel's size by default. `ceil_mode` keeps a last window "
    "that overhangs. `return_indices` adds a second result: where in its channel each lies.",
    "({{1, 3, 4, 2}}, 2, {return_indices = true})");
MAX_POOL(max_pool2d,
         "`max_pool1d` over two axes. Indices count through a channel in row-major order.",
         "({{{1, 3}, {4, 2}}}, 2)");
MAX_POOL(max_pool3d, "`max_pool1d` over three axes.", "({{{{1, 3}}}}, {1, 1, 2})");
AVG_POOL(avg_pool1d,
         "The mean of each window, laid out as in `max_pool1d`. The zeros of the padding count "
         "unless `count_include_pad` is false. `divisor_override` replaces the count.",
         "({{1, 3, 4, 2}}, 2)");
AVG_POOL(avg_pool2d, "`avg_pool1d` over two axes.", "({{{1, 3}, {4, 2}}}, 2)");
AVG_POOL(avg_pool3d, "`avg_pool1d` over three axes.", "({{{{1, 3}}}}, {1, 1, 2})");
