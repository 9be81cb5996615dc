/* The distinct elements of a tensor. As the array API has it, each NaN is distinct and -0 is +0. */
#include "ops/composed/composed.h"

enum { INDICES = 1, INVERSE = 2, COUNTS = 4 };

/* Complex numbers go by their real parts, then by their imaginary parts. */
static vn_tensor *sorting_order(vn_scope *s, vn_tensor *x) {
    if (!x || !vn_dtype_is_complex(x->dtype)) return OP(argsort, x);
    vn_tensor *order = OP(argsort, OP(imag, x));
    return OP(take, order, OP(argsort, OP(take, OP(real, x), order)));
}

/* The values, then those of the other results that are `wanted`. */
static bool find_unique(vn_call *call, vn_scope *s, unsigned wanted, vn_tensor **results) {
    vn_tensor *x = call->task.inputs[0], **next = results;
    if (call->has_placeholder) {
        const vn_shape vector = {1, {VN_UNKNOWN}};
        *next++ = vn_scope_placeholder(s, x->dtype, vector);
        for (unsigned part = INDICES; part <= COUNTS; part *= 2) {
            if (wanted & part)
                *next++ = vn_scope_placeholder(s, VN_INT64, part == INVERSE ? x->shape : vector);
        }
        return s->status == VN_OK;
    }
    vn_tensor *flat = vn_scope_flatten(s, x), *order = sorting_order(s, flat);
    vn_tensor *sorted = OP(take, flat, order), *positions = vn_scope_positions(s, x, x->size);
    vn_tensor *differs = OP(not_equal, sorted, CALL(roll, TENSOR(sorted), INTEGER(1)));
    vn_tensor *starts_run = OP(logical_or, differs, OP(equal, positions, N(0)));
    vn_tensor *starts = vn_scope_true_positions(s, starts_run);
    *next++ = OP(take, sorted, starts);
    if (wanted & INDICES) *next++ = OP(add, OP(take, order, starts), N(call->origin));
    if (wanted & INVERSE) {
        vn_tensor *runs = OP(add, OP(cumulative_sum, starts_run), N(call->origin - 1));
        *next++ = CALL(reshape, TENSOR(OP(take, runs, OP(argsort, order))), SHAPE(x->shape));
    }
    if (wanted & COUNTS)
        *next++ = CALL(diff, TENSOR(starts), ABSENT, ABSENT, ABSENT, TENSOR(N(x->size)));
    return s->status == VN_OK;
}

static vn_tensor *unique_values(vn_call *call, vn_scope *s) {
    vn_tensor *values = NULL;
    return find_unique(call, s, 0, &values) ? values : NULL;
}

static bool unique_with_more(vn_call *call, vn_scope *s, vn_tensor_list *out) {
    const unsigned wanted = call->op == &vn_op_unique_counts    ? COUNTS
                            : call->op == &vn_op_unique_inverse ? INVERSE
                                                                : INDICES | INVERSE | COUNTS;
    vn_tensor *results[4] = {0};
    return find_unique(call, s, wanted, results) && vn_scope_results(s, out, results, 4);
}

ROW(unique_values, "unique_values", "searching", unique_values,
    "The distinct elements, in order. Each NaN is distinct, and -0 equals +0.",
    "vn.unique_values{3, 1, 3}", OPERAND("x"));
LIST_ROW(unique_counts, "unique_counts", "searching", unique_with_more,
         "`unique_values`, and how often each occurs.", "vn.unique_counts{3, 1, 3}", OPERAND("x"));
LIST_ROW(unique_inverse, "unique_inverse", "searching", unique_with_more,
         "`unique_values`, and the index among them of each element of x.",
         "vn.unique_inverse{3, 1, 3}", OPERAND("x"));
LIST_ROW(
    unique_all, "unique_all", "searching", unique_with_more,
    "`unique_values`, where each first occurs in row-major order, the inverse, and the counts.",
    "vn.unique_all{3, 1, 3}", OPERAND("x"));
