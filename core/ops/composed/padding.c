/* NumPy's pad. */
#include "ops/composed/composed.h"
#include "tensor/transfer.h"
#include "vernier/autograd.h"

enum { PAD_WIDTH = 1, MODE, CONSTANT_VALUES };
typedef enum mode { CONSTANT, EDGE, REFLECT, SYMMETRIC, WRAP, MAXIMUM, MINIMUM, MEAN, MEDIAN } mode;
static const char *const MODES[] = {"constant", "edge",    "reflect", "symmetric", "wrap",
                                    "maximum",  "minimum", "mean",    "median",    NULL};

/* The index that a mode reads for `at`, which may lie outside the side. */
static int64_t source_of(mode m, int64_t at, int64_t side) {
    if (m == EDGE || side == 1) return vn_min(vn_max(at, 0), side - 1);
    const int64_t period = m == WRAP ? side : m == SYMMETRIC ? 2 * side : 2 * side - 2;
    const int64_t phase = (at % period + period) % period;
    return phase < side ? phase : period - phase - (m == SYMMETRIC);
}

static vn_tensor *pad_from_inside(vn_scope *s, vn_tensor *x, int axis, mode m,
                                  const int64_t widths[2]) {
    const int64_t side = x->shape.sides[axis];
    vn_tensor *parts[] = {NULL, x, NULL};
    for (int end = 0; end < 2; end++) {
        vn_tensor *sources = vn_scope_table(s, VN_INT64, (vn_shape){1, {widths[end]}});
        for (int64_t i = 0; sources && i < widths[end]; i++)
            ((int64_t *)sources->data)[i] = source_of(m, end ? side + i : i - widths[0], side);
        parts[2 * end] =
            CALL(take, TENSOR(x), TENSOR(vn_scope_beside(s, sources, x)), INTEGER(axis));
    }
    return CALL(concat, TENSORS(parts, 3), INTEGER(axis));
}

static vn_tensor *statistic_of(vn_scope *s, vn_tensor *x, int axis, mode m) {
    static const vn_op *const ops[] = {&vn_op_max, &vn_op_min, &vn_op_mean, &vn_op_median};
    const vn_argument arguments[] = {TENSOR(x), INTEGER(axis), BOOLEAN(true)};
    vn_tensor *value = vn_scope_call(s, ops[m - MAXIMUM], arguments, 3);
    if (!value || value->dtype == x->dtype) return value;
    return CALL(astype, TENSOR(OP(rint, value)), DTYPE(x->dtype));
}

/* The two values that pad one axis, as a row of `constants`, or zeros. */
static vn_tensor *pad_with_constants(vn_scope *s, vn_tensor *x, int axis, vn_tensor *constants,
                                     const int64_t widths[2]) {
    if (!constants)
        return vn_scope_pad(s, x, axis, widths[0], widths[1],
                            vn_scope_filled(s, x, (vn_shape){0}, 0));
    vn_tensor *row = CALL(index, TENSOR(constants), INTEGER(axis));
    x = vn_scope_pad(s, x, axis, widths[0], 0, CALL(index, TENSOR(row), INTEGER(0)));
    return vn_scope_pad(s, x, axis, 0, widths[1], CALL(index, TENSOR(row), INTEGER(1)));
}

static void write_part(vn_scope *s, vn_tensor *part, vn_tensor *values) {
    if (part && values && part->size > 0) vn_scope_check(s, vn_tensor_write(part, values, s->err));
}

/* The same for all axes, with each element written once. No gradient passes. The last axis has the
 * corners. */
static vn_tensor *frame(vn_scope *s, vn_tensor *x, vn_shape shape, vn_tensor *constants,
                        int64_t widths[][2]) {
    vn_tensor *out = vn_scope_table(s, x->dtype, shape), *inside = out;
    vn_tensor *zero = vn_scope_filled(s, x, (vn_shape){0}, 0);
    for (int axis = shape.rank - 1; axis >= 0; axis--) {
        for (int end = 0; end < 2; end++) {
            const int64_t start = end ? shape.sides[axis] - widths[axis][end] : 0;
            write_part(s, vn_scope_part(s, inside, axis, start, widths[axis][end]),
                       constants
                           ? CALL(index, TENSOR(CALL(index, TENSOR(constants), INTEGER(axis))),
                                  INTEGER(end))
                           : zero);
        }
        inside = vn_scope_part(s, inside, axis, widths[axis][0], x->shape.sides[axis]);
    }
    write_part(s, inside, x);
    return out;
}

static bool is_plain(const vn_tensor *x) {
    return !x || (vn_tensor_home(x) == &vn_cpu_device && !vn_tensor_is_traced(x));
}

/* Reads the two widths of each axis, and sets the shape of the result. */
static bool plan_padding(vn_call *call, vn_scope *s, mode m, int64_t widths[][2]) {
    const vn_tensor *given = vn_scope_numbers(s, call, PAD_WIDTH, VN_INT64);
    const vn_shape pairs = {2, {call->shape.rank, 2}};
    vn_error ignored;
    if (!given) return false;
    REQUIRE(vn_shape_check_stretch(&given->shape, &pairs, &ignored) == VN_OK, VN_ERROR_SHAPE,
            "pad_width is a number, a pair, or a pair for each of %d axes, but has shape %s",
            call->shape.rank, SHAPE_TEXT(given));
    int64_t strides[VN_MAX_RANK];
    vn_tensor_broadcast_strides(given, &pairs, strides);
    for (int axis = 0; axis < call->shape.rank; axis++) {
        int64_t *side = &call->shape.sides[axis];
        const bool is_empty = *side == 0;
        for (int end = 0; end < 2; end++) {
            const int64_t width =
                ((const int64_t *)given->data)[axis * strides[0] + end * strides[1]];
            REQUIRE(width >= 0, VN_ERROR_VALUE, "a width of %" PRId64 " is negative", width);
            REQUIRE(width == 0 || !is_empty || m == CONSTANT, VN_ERROR_VALUE,
                    "axis %d is empty, so only mode \"constant\" can pad it", axis + call->origin);
            widths[axis][end] = width;
            if (*side != VN_UNKNOWN && __builtin_add_overflow(*side, width, side))
                *side = INT64_MAX;
        }
    }
    return vn_scope_check(s, vn_shape_check(&call->shape, true, s->err));
}

static vn_tensor *pad(vn_call *call, vn_scope *s) {
    const mode m = (mode)vn_scope_word(s, call, MODE, MODES);
    vn_tensor *input = call->task.inputs[0], *constants = vn_call_tensor(call, CONSTANT_VALUES);
    int64_t widths[VN_MAX_RANK][2] = {0};
    REQUIRE(!constants || m == CONSTANT, VN_ERROR_VALUE,
            "constant_values goes with mode \"constant\", not \"%s\"", MODES[m]);
    if (constants) constants = vn_scope_values_for(s, constants, input);
    if (vn_call_lacks_rank(call) || !plan_padding(call, s, m, widths) || call->has_placeholder)
        return NULL;
    const vn_shape pairs = {2, {call->shape.rank, 2}};
    if (constants) constants = CALL(broadcast_to, TENSOR(constants), SHAPE(pairs));
    if (m == CONSTANT && !vn_reference_is_active() && is_plain(input) && is_plain(constants))
        return frame(s, input, call->shape, constants, widths);
    vn_tensor *x = input;
    for (int axis = 0; axis < call->shape.rank && x; axis++) {
        const int64_t *pair = widths[axis];
        if (pair[0] == 0 && pair[1] == 0) continue;
        x = m == CONSTANT ? pad_with_constants(s, x, axis, constants, pair)
            : m < MAXIMUM ? pad_from_inside(s, x, axis, m, pair)
                          : vn_scope_pad(s, x, axis, pair[0], pair[1], statistic_of(s, x, axis, m));
    }
    return x == input ? OP(copy, x) : x;
}

ROW(pad, "pad", "moving", pad,
    "Adds elements at both ends of each axis. `pad_width` is a number, `{before, after}`, or such "
    "a "
    "pair for each axis, and so is `constant_values`, 0 by default. `mode` is \"constant\", "
    "\"edge\", \"reflect\", \"symmetric\", \"wrap\", \"maximum\", \"minimum\", \"mean\" or "
    "\"median\".",
    "vn.pad({1, 2, 3}, {2, 1}, \"reflect\")", OPERAND("x"), ONE_OR_MORE("pad_width", VN_OR_TENSOR),
    OPTIONAL("mode", TEXT), OPTION("constant_values", TENSOR));
