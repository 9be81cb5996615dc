/* The greatest and least elements of each line: topk, cummax and cummin. */
#include "ops/composed/composed.h"
#include "ops/fused.h"
#include "vernier/autograd.h"

static bool values_and_indices(vn_scope *s, const vn_call *call, vn_tensor_list *out) {
    return RESULTS(vn_scope_placeholder(s, call->dtype, call->shape),
                   vn_scope_placeholder(s, VN_INT64, call->shape));
}

/* On the reference an index is uncertain where two values may swap, although the value there is
 * not. So values come from `by_value`, unless a gradient must follow the indices. */
static bool bounds_by_value(const vn_tensor *x) {
    return vn_reference_is_active() && !vn_tensor_is_traced(x);
}

static vn_tensor *reversed(vn_scope *s, vn_tensor *x, int axis) {
    return CALL(flip, TENSOR(x), INTEGER(axis));
}

/* Sorts, or gives the indices that do. A rising sort puts NaN last, so that of the reversed line,
 * read backwards, puts NaN first and keeps equal elements in their order. */
static vn_tensor *first_in_order(vn_scope *s, const vn_op *sort, vn_tensor *x, int axis, int64_t k,
                                 bool largest) {
    const vn_argument arguments[] = {TENSOR(largest ? reversed(s, x, axis) : x), INTEGER(axis)};
    vn_tensor *sorted = vn_scope_call(s, sort, arguments, 2);
    vn_tensor *first = vn_scope_part(s, largest ? reversed(s, sorted, axis) : sorted, axis, 0, k);
    if (sort == &vn_op_argsort && largest) return OP(subtract, N(x->shape.sides[axis] - 1), first);
    return OP(copy, first);
}

static bool topk(vn_call *call, vn_scope *s, vn_tensor_list *out) {
    vn_tensor *x = call->task.inputs[0];
    const int64_t k = call->arguments[1].integer;
    const bool largest = !vn_call_has(call, 3) || vn_call_flag(call, 3);
    vn_scope_require_ordered(s, x->dtype);
    const int axis = vn_scope_axis(s, call, 2, -1, x->shape.rank);
    REQUIRE(k >= 0, VN_ERROR_VALUE, "k must not be negative, but is %" PRId64, k);
    const int64_t side = x->shape.rank == VN_UNKNOWN ? VN_UNKNOWN : x->shape.sides[axis];
    REQUIRE(k <= side || side == VN_UNKNOWN, VN_ERROR_VALUE,
            "k is %" PRId64 ", but the axis has %" PRId64 " elements", k, side);
    call->shape.sides[axis] = k;
    if (call->has_placeholder) return values_and_indices(s, call, out);
    vn_tensor *indices = vn_fused_top(s, x, axis, k, largest);
    if (!indices) indices = first_in_order(s, &vn_op_argsort, x, axis, k, largest);
    vn_tensor *values = bounds_by_value(x)
                            ? first_in_order(s, &vn_op_sort, x, axis, k, largest)
                            : CALL(gather, TENSOR(x), TENSOR(indices), INTEGER(axis));
    return RESULTS(values, OP(add, indices, N(call->origin)));
}

LIST_ROW(
    topk, "topk", "searching", topk,
    "The k greatest elements along an axis, the last by default, in order, and their indices; "
    "the least if `largest` is false. NaN is the greatest, and equal elements keep their order. "
    "They are in order whatever `sorted` says.",
    "vn.topk({1, 5, 3}, 2)", OPERAND("x"), REQUIRED("k", INTEGER), OPTIONAL("axis", INTEGER),
    OPTION("largest", BOOLEAN), OPTION("sorted", BOOLEAN));

/* The running maximum or minimum. Each round doubles the reach of every element. */
static vn_tensor *running(vn_scope *s, const vn_op *extreme, vn_tensor *given, int axis) {
    vn_tensor *x = OP(stop_gradient, given);
    for (int64_t reach = 1; x && reach < x->shape.sides[axis]; reach *= 2) {
        const int64_t rest = x->shape.sides[axis] - reach;
        vn_tensor *made[] = {vn_scope_part(s, x, axis, 0, rest),
                             vn_scope_part(s, x, axis, reach, rest),
                             vn_scope_part(s, x, axis, 0, reach), NULL, x};
        made[3] = vn_scope_apply(s, extreme, made, 2);
        x = vn_scope_join(s, made[2], made[3], axis);
        for (size_t i = 0; i < sizeof made / sizeof *made; i++) vn_scope_drop(s, made[i]);
    }
    return x;
}

static bool running_extreme(vn_call *call, vn_scope *s, vn_tensor_list *out) {
    vn_tensor *x = call->task.inputs[0];
    vn_scope_require_ordered(s, x->dtype);
    const int axis = vn_scope_axis(s, call, 1, -1, x->shape.rank);
    if (s->status != VN_OK) return false;
    if (call->has_placeholder) return values_and_indices(s, call, out);
    vn_tensor *values =
        running(s, call->op == &vn_op_cummax ? &vn_op_maximum : &vn_op_minimum, x, axis);
    vn_tensor *positions =
        vn_scope_along(s, vn_scope_positions(s, x, x->shape.sides[axis]), axis, x->shape.rank);
    vn_tensor *sets_it = OP(logical_or, OP(equal, x, values), OP(isnan, x));
    vn_tensor *indices = running(s, &vn_op_maximum, OP(where, sets_it, positions, N(0)), axis);
    values = vn_tensor_is_traced(x) ? CALL(gather, TENSOR(x), TENSOR(indices), INTEGER(axis))
                                    : OP(copy, values);
    return RESULTS(values, OP(add, indices, N(call->origin)));
}

LIST_ROW(cummax, "cummax", "reducing", running_extreme,
         "The running maximum along an axis, the last by default, and the last index so far that "
         "holds it. NaN propagates.",
         "vn.cummax{1, 3, 2}", OPERAND("x"), OPTIONAL("axis", INTEGER));
LIST_ROW(cummin, "cummin", "reducing", running_extreme, "The same for the running minimum.",
         "vn.cummin{3, 1, 2}", OPERAND("x"), OPTIONAL("axis", INTEGER));
