/* Convolutions: the windows of the input become the columns of a matrix, a block at a time, and the
 * weights multiply it. A transposed convolution is a plain one of the input spread out with zeros.
 */
#include "ops/composed/windows.h"
#include "ops/fused.h"

enum { INPUT, WEIGHT, BIAS, STRIDE, PADDING, DILATION, GROUPS, OUTPUT_PADDING };

/* The axes of the input and of the result that come before those which the windows slide over. */
enum { BATCH_AXIS, CHANNEL_AXIS, LEADING_AXES };

typedef struct product {
    vn_tensor *weights; /* [groups, outputs of a group, terms] */
    vn_tensor *columns; /* [batch, channels, kernel..., output...] */
    vn_tensor *present; /* NULL, or which elements of a sample's columns are not padding */
    int rank;           /* of the kernel */
} product;

static vn_tensor *multiply_rows(vn_scope *s, const void *context, int64_t start, int64_t count) {
    const product *p = context;
    const int rows_axis = LEADING_AXES + p->rank;
    vn_tensor *columns = vn_scope_part(s, p->columns, rows_axis, start, count), *sums = NULL;
    if (!columns) return NULL;
    const int64_t *sides = p->weights->shape.sides, groups = sides[0], terms = sides[2];
    vn_shape shape = {LEADING_AXES, {columns->shape.sides[BATCH_AXIS], groups * sides[1]}};
    int64_t points = 1;
    for (int axis = rows_axis; axis < columns->shape.rank; axis++)
        points *= shape.sides[shape.rank++] = columns->shape.sides[axis];
    columns = RESHAPE(OP(contiguous, columns), shape.sides[BATCH_AXIS], groups, terms, points);
    if (p->present) {
        vn_tensor *present = vn_scope_part(s, p->present, rows_axis, start, count);
        vn_tensor *products = OP(multiply, CALL(expand_dims, TENSOR(p->weights), INTEGER(-1)),
                                 CALL(expand_dims, TENSOR(columns), INTEGER(2)));
        products = OP(where, RESHAPE(present, groups, 1, terms, points), products, K(0));
        sums = CALL(sum, TENSOR(products), INTEGER(-2));
    } else {
        sums = OP(matmul, p->weights, columns);
    }
    return CALL(reshape, TENSOR(sums), SHAPE(shape));
}

/* How many slices of the columns along an axis make a block. */
static int64_t block_of(const product *p, int axis) {
    const int64_t slice = p->columns->size / vn_max(p->columns->shape.sides[axis], 1);
    const int64_t copies = p->present ? p->weights->shape.sides[1] : 1;
    return VN_BLOCK_ELEMENTS / vn_max(slice, 1) / vn_max(copies, 1);
}

static vn_tensor *multiply_samples(vn_scope *s, const void *context, int64_t start, int64_t count) {
    product p = *(const product *)context;
    p.columns = vn_scope_part(s, p.columns, BATCH_AXIS, start, count);
    if (!p.columns) return NULL;
    const int rows_axis = LEADING_AXES + p.rank;
    return vn_scope_in_blocks(s, multiply_rows, &p, LEADING_AXES, p.columns->shape.sides[rows_axis],
                              block_of(&p, rows_axis));
}

static vn_tensor *multiply_all(vn_scope *s, const product *p) {
    if (s->status != VN_OK) return NULL;
    return vn_scope_in_blocks(s, multiply_samples, p, BATCH_AXIS,
                              p->columns->shape.sides[BATCH_AXIS], block_of(p, BATCH_AXIS));
}

static vn_tensor *columns_of(vn_scope *s, vn_tensor *x, const vn_windows *w) {
    vn_tensor *windows = vn_scope_windows(s, x, w, vn_scope_filled(s, x, (vn_shape){0}, 0));
    const uint32_t outputs = ((UINT32_C(1) << w->rank) - 1) << LEADING_AXES;
    return vn_scope_axes_last(s, windows, outputs);
}

/* Correlates x, [batch, channels, ...], with [groups, outputs of a group, terms]. Padding times a
 * weight that is not finite is NaN, unless `skips_padding`. The reference admits both. */
static vn_tensor *correlate_windows(vn_scope *s, vn_tensor *x, vn_tensor *weights,
                                    const vn_windows *w, bool skips_padding) {
    product p = {.weights = weights, .columns = columns_of(s, x, w), .rank = w->rank};
    const bool in_reference = vn_reference_is_active();
    vn_tensor *padded = multiply_all(s, &p);
    if (!padded || !(skips_padding || in_reference) ||
        vn_scope_read(s, OP(all, OP(isfinite, weights))))
        return padded;
    vn_shape sample = x->shape;
    sample.sides[BATCH_AXIS] = 1;
    p.present = columns_of(s, vn_scope_filled(s, x, sample, 1), w);
    vn_tensor *skipping = multiply_all(s, &p);
    if (!in_reference) return skipping;
    return skips_padding ? OP(either, skipping, padded) : OP(either, padded, skipping);
}

static bool plan_convolution(vn_call *call, vn_scope *s, vn_windows *w, const int64_t *sides) {
    const bool by_word = call->arguments[PADDING].type == VN_TYPE_TEXT;
    const bool same = vn_scope_word(s, call, PADDING, (const char *[]){"valid", "same", NULL});
    if (!by_word) vn_windows_read(s, call, PADDING, w->rank, 0, w->before);
    vn_windows_read(s, call, STRIDE, w->rank, 1, w->stride);
    for (int i = 0; i < w->rank; i++) {
        REQUIRE(!same || w->stride[i] == 1, VN_ERROR_VALUE, "padding \"same\" needs a stride of 1");
        const int64_t total = same ? vn_windows_span(w, i) - 1 : 2 * w->before[i];
        w->before[i] = total / 2;
        vn_windows_count(s, w, i, sides[i], total - w->before[i], false);
    }
    return s->status == VN_OK;
}

static bool plan_transposed(vn_call *call, vn_scope *s, vn_windows *w, const int64_t *sides) {
    int64_t padding[VN_MAX_WINDOW_RANK] = {0}, extra[VN_MAX_WINDOW_RANK] = {0};
    vn_windows_read(s, call, STRIDE, w->rank, 1, w->spread);
    vn_windows_read(s, call, PADDING, w->rank, 0, padding);
    vn_windows_read(s, call, OUTPUT_PADDING, w->rank, 0, extra);
    for (int i = 0; i < w->rank; i++) {
        REQUIRE(extra[i] < vn_max(w->spread[i], w->dilation[i]), VN_ERROR_VALUE,
                "output_padding must be less than the stride or the dilation");
        w->output[i] = VN_UNKNOWN;
        if (sides[i] == VN_UNKNOWN || w->kernel[i] == VN_UNKNOWN) continue;
        REQUIRE(sides[i] <= VN_MAX_WINDOW_STEP, VN_ERROR_SHAPE, "a side of %" PRId64 " is too long",
                sides[i]);
        const int64_t span = vn_windows_span(w, i);
        w->before[i] = span - 1 - padding[i];
        w->output[i] = (sides[i] - 1) * w->spread[i] - 2 * padding[i] + span + extra[i];
        REQUIRE(sides[i] > 0 && w->output[i] > 0, VN_ERROR_SHAPE,
                "a side of %" PRId64 " with a padding of %" PRId64 " leaves no output", sides[i],
                padding[i]);
    }
    return true;
}

/* Checks the channels, and sets those of the result. */
static bool plan_channels(vn_call *call, vn_scope *s, int axis, bool transposed) {
    const vn_tensor *x = call->task.inputs[INPUT], *weight = call->task.inputs[WEIGHT];
    const int64_t groups = vn_call_integer(call, GROUPS, 1), *sides = weight->shape.sides;
    REQUIRE(groups > 0 && groups <= VN_MAX_WINDOW_STEP, VN_ERROR_VALUE,
            "groups must be from 1 to %d, not %" PRId64, VN_MAX_WINDOW_STEP, groups);
    REQUIRE(sides[0] == VN_UNKNOWN || sides[0] % groups == 0, VN_ERROR_SHAPE,
            "the first side of the weight, %s, does not divide into %" PRId64 " groups",
            SHAPE_TEXT(weight), groups);
    int64_t of_all_groups = VN_UNKNOWN;
    if (sides[1] != VN_UNKNOWN && __builtin_mul_overflow(sides[1], groups, &of_all_groups))
        of_all_groups = INT64_MAX;
    const int64_t taken = transposed ? sides[0] : of_all_groups;
    REQUIRE(vn_side_fits(x->shape.sides[axis], taken), VN_ERROR_SHAPE,
            "a weight of shape %s with groups = %" PRId64 " takes %" PRId64
            " channels, but x, of shape %s, has %" PRId64,
            SHAPE_TEXT(weight), groups, taken, SHAPE_TEXT(x), x->shape.sides[axis]);
    call->shape.sides[axis] = transposed ? of_all_groups : sides[0];
    return vn_scope_require_shape(s, vn_call_tensor(call, BIAS), "the bias",
                                  (vn_shape){1, {call->shape.sides[axis]}});
}

static bool plan_layer(vn_call *call, vn_scope *s, vn_windows *w, bool transposed) {
    const vn_tensor *x = call->task.inputs[INPUT], *weight = call->task.inputs[WEIGHT];
    const int first = x->shape.rank - w->rank;
    REQUIRE((first == 1 || first == LEADING_AXES) && weight->shape.rank == LEADING_AXES + w->rank,
            VN_ERROR_SHAPE,
            "x and the weight must have rank %d, or x one less with no batch, but are %s and %s",
            LEADING_AXES + w->rank, SHAPE_TEXT(x), SHAPE_TEXT(weight));
    for (int i = 0; i < w->rank; i++) {
        w->kernel[i] = weight->shape.sides[LEADING_AXES + i];
        REQUIRE(w->kernel[i] != 0 && w->kernel[i] <= VN_MAX_WINDOW_STEP, VN_ERROR_SHAPE,
                "a kernel cannot have a side of %" PRId64, w->kernel[i]);
    }
    if (!plan_channels(call, s, first - 1, transposed) ||
        !vn_windows_read(s, call, DILATION, w->rank, 1, w->dilation) ||
        !(transposed ? plan_transposed : plan_convolution)(call, s, w, x->shape.sides + first))
        return false;
    for (int i = 0; i < w->rank; i++) call->shape.sides[first + i] = w->output[i];
    return vn_scope_check(s, vn_shape_check(&call->shape, true, s->err));
}

/* The weight as [groups, outputs of a group, terms]. */
static vn_tensor *weight_matrices(vn_scope *s, const vn_call *call, const vn_windows *w,
                                  bool transposed) {
    const int64_t *sides = call->task.inputs[WEIGHT]->shape.sides;
    const int64_t groups = vn_call_integer(call, GROUPS, 1), each = sides[0] / groups;
    int64_t taps = 1;
    for (int i = 0; i < w->rank; i++) taps *= w->kernel[i];
    vn_tensor *weight = vn_scope_widen(s, call->task.inputs[WEIGHT], call->dtype);
    if (!transposed) return RESHAPE(weight, groups, each, sides[1] * taps);
    weight = CALL(flip, TENSOR(RESHAPE(weight, groups, each, sides[1], taps)), INTEGER(-1));
    return RESHAPE(vn_scope_move_axis(s, weight, 1, 2), groups, sides[1], each * taps);
}

static vn_tensor *convolution_layer(vn_call *call, vn_scope *s, bool transposed) {
    vn_windows w = vn_windows_of(call);
    call->dtype = vn_call_common_dtype(call);
    if (vn_call_lacks_rank(call) || !plan_layer(call, s, &w, transposed) || call->has_placeholder)
        return NULL;
    vn_tensor *x = vn_scope_widen(s, call->task.inputs[INPUT], call->dtype);
    if (call->shape.rank < LEADING_AXES + w.rank) x = CALL(expand_dims, TENSOR(x), INTEGER(0));
    vn_tensor *bias = vn_call_tensor(call, BIAS);
    vn_tensor *y =
        transposed
            ? NULL
            : vn_fused_convolve(s, x, vn_scope_widen(s, call->task.inputs[WEIGHT], call->dtype),
                                vn_scope_widen(s, bias, call->dtype), &w);
    if (!y) {
        y = correlate_windows(s, x, weight_matrices(s, call, &w, transposed), &w, transposed);
        if (bias) y = OP(add, y, vn_scope_along(s, bias, CHANNEL_AXIS, LEADING_AXES + w.rank));
    }
    return vn_scope_convert(s, CALL(reshape, TENSOR(y), SHAPE(call->shape)), call->dtype);
}

static vn_tensor *conv(vn_call *call, vn_scope *s) { return convolution_layer(call, s, false); }

static vn_tensor *conv_transpose(vn_call *call, vn_scope *s) {
    return convolution_layer(call, s, true);
}

/* NumPy's convolve and correlate. */
static vn_tensor *of_vectors(vn_call *call, vn_scope *s) {
    const bool convolves = call->op == &vn_op_convolve;
    const char *const modes[] = {convolves ? "full" : "valid", "same", convolves ? "valid" : "full",
                                 NULL};
    const int mode = vn_scope_word(s, call, 2, modes);
    const bool is_same = mode == 1, is_full = mode == (convolves ? 0 : 2);
    vn_tensor *a = call->task.inputs[0], *b = call->task.inputs[1];
    call->dtype = vn_call_common_dtype(call);
    call->shape = (vn_shape){1, {VN_UNKNOWN}};
    REQUIRE(a->shape.rank <= 1 && b->shape.rank <= 1 && a->size != 0 && b->size != 0,
            VN_ERROR_SHAPE, "both must be vectors that are not empty, but have shapes %s and %s",
            SHAPE_TEXT(a), SHAPE_TEXT(b));
    if (a->size == VN_UNKNOWN || b->size == VN_UNKNOWN) return NULL;
    const bool swaps = b->size > a->size;
    const int64_t length = vn_max(a->size, b->size), taps = vn_min(a->size, b->size);
    call->shape.sides[0] = is_same ? length : is_full ? length + taps - 1 : length - taps + 1;
    if (call->has_placeholder) return NULL;

    /* A correlation is a convolution with b reversed and conjugated, and convolving commutes. */
    if (!convolves) b = OP(flip, OP(conj, b));
    vn_windows w = vn_windows_of(call);
    w.kernel[0] = taps;
    w.output[0] = call->shape.sides[0];
    w.before[0] = is_same ? (taps - (swaps && !convolves)) / 2 : is_full ? taps - 1 : 0;
    vn_tensor *signal = vn_scope_widen(s, swaps ? b : a, call->dtype);
    vn_tensor *kernel = OP(flip, vn_scope_widen(s, swaps ? a : b, call->dtype));
    vn_tensor *y =
        correlate_windows(s, RESHAPE(signal, 1, 1, length), RESHAPE(kernel, 1, 1, taps), &w, true);
    return vn_scope_convert(s, vn_scope_flatten(s, y), call->dtype);
}

ROW(convolve, "convolve", "products", of_vectors,
    "The convolution of two vectors. `mode` is \"full\", the default; \"same\", as long as the "
    "longer; or \"valid\", where they overlap wholly.",
    "vn.convolve({1, 2, 3}, {1, 10})", OPERAND("a"), OPERAND("v"), OPTIONAL("mode", TEXT));
ROW(correlate, "correlate", "products", of_vectors,
    "The sums of `a[i + lag] * conj(v[i])`. `mode` is as in `convolve`, but \"valid\" by default.",
    "vn.correlate({1, 2, 3}, {1, 10})", OPERAND("a"), OPERAND("v"), OPTIONAL("mode", TEXT));

/* clang-format off */
#define LAYER_PARAMETERS(padding_flags)                                                            \
    OPERAND("x"), OPERAND("weight"), OPTIONAL_OPERAND("bias"), ONE_OR_MORE("stride", VN_OPTIONAL), \
    ONE_OR_MORE("padding", VN_OPTIONAL | (padding_flags)), ONE_OR_MORE("dilation", VN_NAMED),      \
    OPTION("groups", INTEGER)
#define CONV(name, summary, operands)                                                              \
    ROW(name, "nn." #name, "convolving", conv, summary, "vn.nn." #name operands,                   \
        LAYER_PARAMETERS(VN_OR_TEXT))
#define TRANSPOSED(name, summary, operands)                                                        \
    ROW(name, "nn." #name, "convolving", conv_transpose, summary, "vn.nn." #name operands,         \
        LAYER_PARAMETERS(0), ONE_OR_MORE("output_padding", VN_NAMED))
/* clang-format on */

CONV(conv1d,
     "Slides a weight of [out, in / groups, kernel] over x, [batch, in, length], without reversing "
     "it. The batch may be left out. `padding` adds zeros at both ends, or is \"same\" or "
     "\"valid\".",
     "({{1, 2, 3}}, {{{1, 10}}})");
CONV(conv2d, "`conv1d` over two axes. An option is one integer, or one for each axis.",
     "({{{1, 2}, {3, 4}}}, {{{{1, 10}}}})");
CONV(conv3d, "`conv1d` over three axes.", "({{{{1, 2}}}}, {{{{{1, 10}}}}})");
TRANSPOSED(conv_transpose1d,
           "The adjoint of `conv1d`, with a weight of [in, out / groups, kernel]. `output_padding` "
           "lengthens the result at its end.",
           "({{1, 2}}, {{{1, 10}}}, {stride = 2})");
TRANSPOSED(conv_transpose2d, "`conv_transpose1d` over two axes.", "({{{1, 2}}}, {{{{1, 10}}}})");
TRANSPOSED(conv_transpose3d, "`conv_transpose1d` over three axes.",
           "({{{{1, 2}}}}, {{{{{1, 10}}}}})");
