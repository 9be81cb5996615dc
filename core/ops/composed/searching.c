/* Finding elements: those that are not zero, and where values belong in a sorted vector. */
#include <math.h>

#include "ops/composed/composed.h"

vn_tensor *vn_scope_true_positions(vn_scope *s, vn_tensor *x) {
    vn_tensor *is_zero = OP(logical_not, vn_scope_flatten(s, x));
    if (!is_zero) return NULL;
    const int64_t count = is_zero->size - vn_scope_read(s, OP(sum, is_zero));
    if (vn_tensor_home(is_zero) != &vn_cpu_device || is_zero->weak)
        return OP(copy, vn_scope_part(s, OP(argsort, is_zero), 0, 0, count));
    vn_tensor *positions = vn_scope_table(s, VN_INT64, (vn_shape){1, {count}});
    for (int64_t at = 0, found = 0; positions && found < count; found += !is_zero->data[at++])
        ((int64_t *)positions->data)[found] = at;
    return positions;
}

static bool nonzero(vn_call *call, vn_scope *s, vn_tensor_list *out) {
    vn_tensor *x = call->task.inputs[0], *indices[VN_MAX_RANK];
    const int rank = x->shape.rank;
    REQUIRE(rank > 0, VN_ERROR_SHAPE, "it gives a result for each axis, but the shape is %s",
            SHAPE_TEXT(x));
    vn_tensor *rest = call->has_placeholder
                          ? vn_scope_placeholder(s, VN_INT64, (vn_shape){1, {VN_UNKNOWN}})
                          : vn_scope_true_positions(s, x);
    for (int axis = rank - 1; axis > 0; axis--) {
        vn_tensor *side = N(x->shape.sides[axis]);
        indices[axis] = OP(add, OP(remainder, rest, side), N(call->origin));
        rest = OP(floor_divide, rest, side);
    }
    indices[0] = OP(add, rest, N(call->origin));
    return vn_scope_results(s, out, indices, rank);
}

LIST_ROW(nonzero, "nonzero", "searching", nonzero,
         "For each axis, the indices of the elements that are not zero, in row-major order.",
         "vn.nonzero{{0, 5}, {7, 0}}", OPERAND("x"));

static vn_tensor *count_nonzero(vn_call *call, vn_scope *s) {
    vn_tensor *flags = vn_scope_convert(s, call->task.inputs[0], VN_BOOL);
    const vn_argument arguments[] = {TENSOR(flags), call->arguments[1], call->arguments[2]};
    return vn_scope_forward(s, call, &vn_op_sum, arguments, 3);
}

ROW(count_nonzero, "count_nonzero", "searching", count_nonzero,
    "How many elements are not zero along the named axes, or in all.", "vn.count_nonzero{0, 5, 7}",
    OPERAND("x"), ONE_OR_MORE("axis", VN_OPTIONAL), OPTION("keepdims", BOOLEAN));

static vn_tensor *masked_select(vn_call *call, vn_scope *s) {
    vn_tensor *x = call->task.inputs[0], *mask = call->task.inputs[1];
    vn_shape shape;
    REQUIRE(mask->dtype == VN_BOOL, VN_ERROR_TYPE, "the mask must be bool, not %s",
            vn_dtype_name(mask->dtype));
    call->shape = (vn_shape){1, {VN_UNKNOWN}};
    if (!vn_scope_check(s, vn_shape_broadcast(&x->shape, &mask->shape, &shape, s->err)) ||
        call->has_placeholder)
        return NULL;
    vn_tensor *positions =
        vn_scope_true_positions(s, CALL(broadcast_to, TENSOR(mask), SHAPE(shape)));
    return OP(take, CALL(broadcast_to, TENSOR(x), SHAPE(shape)), positions);
}

ROW(masked_select, "masked_select", "searching", masked_select,
    "The elements where the mask is true, as a vector in row-major order. The two broadcast.",
    "vn.masked_select({1, 2, 3}, {true, false, true})", OPERAND("x"), UNPROMOTED("mask"));

/* One step of a binary search for every value at once: `counts` grows by `step` where the element
 * that many further on still comes before the value. NaN comes after every number. */
static vn_tensor *advance(vn_scope *outer, vn_tensor *sorted, vn_tensor *values, bool right,
                          vn_tensor *counts, int64_t step) {
    vn_scope scope, *s = &scope;
    vn_scope_open(s, outer->err);
    vn_tensor *rest = vn_scope_part(s, sorted, 0, step - 1, sorted->size - step + 1);
    vn_tensor *probes = CALL(gather, TENSOR(rest), TENSOR(counts), INTEGER(0));
    vn_tensor *before = right ? OP(less_equal, probes, values) : OP(less, probes, values);
    if (vn_dtype_is_floating(values->dtype)) {
        vn_tensor *passes = OP(isnan, values);
        if (!right) passes = OP(logical_and, passes, OP(equal, probes, probes));
        before = OP(logical_or, before, passes);
    }
    vn_tensor *grown = NULL;
    outer->status = vn_scope_close(s, OP(add, counts, OP(multiply, before, N(step))), &grown);
    vn_scope_drop(outer, counts);
    return vn_scope_hold(outer, grown);
}

vn_tensor *vn_scope_count_before(vn_scope *s, vn_tensor *sorted, vn_tensor *values, bool right) {
    vn_tensor *flat = OP(stop_gradient, vn_scope_flatten(s, values));
    vn_tensor *counts = CALL(zeros_like, TENSOR(flat), DTYPE(VN_INT64));
    sorted = OP(stop_gradient, sorted);
    for (int64_t left = sorted ? sorted->size : 0; left > 0 && s->status == VN_OK;) {
        const int64_t step = vn_max(left / 2, 1);
        counts = advance(s, sorted, flat, right, counts, step);
        left -= step;
    }
    return values ? CALL(reshape, TENSOR(counts), SHAPE(values->shape)) : NULL;
}

static vn_tensor *searchsorted(vn_call *call, vn_scope *s) {
    vn_tensor *sorted = call->task.inputs[0], *values = call->task.inputs[1];
    vn_tensor *sorter = vn_call_tensor(call, 3);
    const bool right = vn_scope_word(s, call, 2, (const char *[]){"left", "right", NULL});
    vn_scope_require_ordered(s, vn_call_common_dtype(call));
    vn_scope_require_shape(s, sorted, "the sorted tensor", (vn_shape){1, {VN_UNKNOWN}});
    vn_scope_require_shape(s, sorter, "the sorter", sorted->shape);
    call->dtype = VN_INT64;
    call->shape = values->shape;
    if (sorter)
        sorted = vn_scope_forward(s, call, &vn_op_take,
                                  (vn_argument[]){TENSOR(sorted), TENSOR(sorter)}, 2);
    if (call->has_placeholder) return NULL;
    return OP(add, vn_scope_count_before(s, sorted, values, right), N(call->origin));
}

const vn_op vn_op_searchsorted = {
    {"searchsorted", "searching",
     "The index at which each value would go in a sorted vector: before its equals, or after them "
     "if `side` is \"right\". `sorter` holds the indices that sort it, if it is not sorted.",
     "vn.searchsorted({10, 20, 30}, {20, 35})",
     .parameters = {OPERAND("sorted"), OPERAND("values"), OPTIONAL("side", TEXT),
                    OPTIONAL_UNPROMOTED("sorter")}},
    .rewrite = searchsorted,
    .compares = true,
};

enum { POINTS, KNOTS, HEIGHTS, LEFT, RIGHT, PERIOD };

/* Brings the points and the knots into one period, and adds a knot beyond each end of it. */
static void wrap_around(vn_scope *s, double period, vn_tensor **given) {
    vn_tensor *length = vn_scope_constant(s, fabs(period), given[KNOTS]);
    given[POINTS] = OP(remainder, given[POINTS], length);
    given[KNOTS] = OP(remainder, given[KNOTS], length);
    vn_tensor *order = OP(argsort, given[KNOTS]);
    for (int i = KNOTS; i <= HEIGHTS && order; i++) {
        vn_tensor *x = OP(take, given[i], order);
        vn_tensor *parts[] = {vn_scope_part(s, x, 0, order->size - 1, 1), x,
                              vn_scope_part(s, x, 0, 0, 1)};
        if (i == KNOTS) {
            parts[0] = OP(subtract, parts[0], length);
            parts[2] = OP(add, parts[2], length);
        }
        given[i] = CALL(concat, TENSORS(parts, 3));
    }
}

/* The line through the two knots around each point. Beyond the knots it is their last height. */
static vn_tensor *between_knots(vn_scope *s, vn_tensor *x, vn_tensor *knots, vn_tensor *heights) {
    vn_tensor *passed = vn_scope_count_before(s, knots, x, true);
    if (!passed) return NULL;
    vn_tensor *low = OP(maximum, OP(subtract, passed, N(1)), N(0));
    vn_tensor *high = OP(minimum, passed, N(knots->size - 1));
    vn_tensor *x0 = OP(take, knots, low), *x1 = OP(take, knots, high);
    vn_tensor *y0 = OP(take, heights, low), *y1 = OP(take, heights, high);
    vn_tensor *outside = OP(equal, low, high);
    vn_tensor *share = OP(divide, OP(where, outside, K(0), OP(subtract, x, x0)),
                          OP(where, outside, K(1), OP(subtract, x1, x0)));
    /* Unlike y0 + share * (y1 - y0), this cannot overflow, and keeps an infinite height. */
    vn_tensor *y = OP(add, OP(multiply, y0, OP(subtract, K(1), share)), OP(chain, share, y1));
    if (vn_reference_is_active()) {
        vn_tensor *rise = OP(multiply, share, OP(add, OP(abs, y0), OP(abs, y1)));
        y = vn_scope_allow(s, y, rise, 2 * vn_unit_roundoff(heights->dtype));
    }
    return OP(where, OP(isnan, x), x, y);
}

static vn_tensor *interp(vn_call *call, vn_scope *s) {
    vn_tensor *const *inputs = call->task.inputs, *given[3];
    const double period = vn_scope_real(s, call, PERIOD, 1);
    vn_scope_use_real(s, call);
    vn_scope_require_shape(s, inputs[KNOTS], "xp", (vn_shape){1, {VN_UNKNOWN}});
    vn_scope_require_shape(s, inputs[HEIGHTS], "fp", inputs[KNOTS]->shape);
    REQUIRE(inputs[KNOTS]->size != 0, VN_ERROR_SHAPE, "xp is empty");
    REQUIRE(period != 0 && isfinite(period), VN_ERROR_VALUE, "the period must be finite and not 0");
    for (int end = LEFT; end <= RIGHT; end++)
        vn_scope_require_shape(s, vn_call_tensor(call, end), end == LEFT ? "left" : "right",
                               (vn_shape){0});
    if (call->has_placeholder) return NULL;

    for (int i = POINTS; i <= HEIGHTS; i++) given[i] = vn_scope_widen(s, inputs[i], call->dtype);
    if (vn_call_has(call, PERIOD)) {
        wrap_around(s, period, given);
    } else {
        vn_scope_require_rising(s, given[KNOTS], "xp");
    }
    vn_tensor *x = given[POINTS], *knots = given[KNOTS];
    vn_tensor *y = between_knots(s, x, knots, given[HEIGHTS]);
    if (vn_call_has(call, LEFT))
        y = OP(where, OP(less, x, CALL(index, TENSOR(knots), INTEGER(0))),
               vn_call_tensor(call, LEFT), y);
    if (vn_call_has(call, RIGHT))
        y = OP(where, OP(greater, x, CALL(index, TENSOR(knots), INTEGER(-1))),
               vn_call_tensor(call, RIGHT), y);
    return vn_scope_convert(s, y, call->dtype);
}

ROW(interp, "interp", "searching", interp,
    "The broken line through the points `(xp, fp)`, at x. `xp` must not fall. Beyond its ends the "
    "result is `left` and `right`, by default the first and last of `fp`. With `period`, x and "
    "`xp` "
    "are angles, in any order.",
    "vn.interp({0.5, 9}, {0, 1}, {10, 20})", OPERAND("x"), OPERAND("xp"), OPERAND("fp"),
    OPTIONAL_OPERAND("left"), OPTIONAL_OPERAND("right"), OPTION("period", SCALAR));
