/* Running sums and products, and `prod`, which is the end of a running product. No gradient here
 * divides, so all of them hold at zeros, to any order. */
#include "ops/reducing.h"
#include "ops/views.h"

static vn_status infer_scan(vn_call *call, vn_error *err) {
    if (!vn_call_has(call, 1) && call->shape.rank > 1) {
        return VN_FAIL(err, VN_ERROR_VALUE, "shape %s has several axes, so one must be named",
                       vn_shape_text(&call->shape).text);
    }
    int axis = 0;
    VN_TRY(vn_call_line_axis(call, 1, &axis, err));
    call->dtype = vn_total_dtype(call->dtype);
    call->task.scan = (vn_scan_task){call->op->map, vn_dtype_widest(call->dtype), axis};
    if (call->op == &vn_op_line_product) call->shape.sides[axis] = 1;
    return VN_OK;
}

/* The running totals after the total of no elements. */
static vn_tensor *with_initial(vn_call *call, vn_scope *s) {
    vn_tensor *totals = NULL;
    const vn_argument arguments[] = {TENSOR(call->task.inputs[0]), call->arguments[1]};
    vn_scope_check(s, vn_op_call(call->op, arguments, 2, call->origin, &totals, s->err));
    totals = vn_scope_hold(s, totals);
    int axis = 0;
    if (!totals || totals->shape.rank == VN_UNKNOWN) return totals;
    vn_scope_check(s, vn_call_line_axis(call, 1, &axis, s->err));
    vn_shape shape = totals->shape;
    shape.sides[axis] = 1;
    vn_tensor *parts[] = {NULL, totals};
    if (call->has_placeholder) {
        vn_scope_check(s, vn_tensor_placeholder(totals->dtype, &shape, &parts[0], s->err));
        parts[0] = vn_scope_hold(s, parts[0]);
    } else {
        parts[0] = CALL(full, SHAPE(shape), WHOLE(call->op->map == VN_MAP_multiply),
                        DTYPE(totals->dtype), TEXT(vn_tensor_device(totals)));
    }
    return CALL(concat, TENSORS(parts, 2), INTEGER(axis));
}

static vn_tensor *rewrite_scan(vn_call *call, vn_scope *s) {
    if (vn_call_has(call, 3)) return vn_scope_total_in(s, call, 3);
    if (vn_call_flag(call, 2)) return with_initial(call, s);
    if (call->shape.rank != 0) return NULL;
    int axis = 0;
    vn_scope_check(s, vn_call_line_axis(call, 1, &axis, s->err));
    vn_tensor *vector = CALL(expand_dims, TENSOR(call->task.inputs[0]), INTEGER(0));
    return vn_scope_apply(s, call->op, &vector, 1);
}

static vn_tensor *flipped(vn_scope *s, vn_tensor *x, int axis) {
    return CALL(flip, TENSOR(x), INTEGER(axis));
}

static vn_tensor *running_sum_vjp(vn_scope *s, const vn_task *task, vn_tensor *g, int64_t input) {
    (void)input;
    const int axis = task->scan.axis;
    return flipped(s, CALL(cumulative_sum, TENSOR(flipped(s, g, axis)), INTEGER(axis)), axis);
}

/* The factors of a gradient: conjugated, and in double except where a bound is being derived. */
static vn_tensor *factors_of(vn_scope *s, vn_tensor *x) {
    return OP(conj,
              vn_reference_is_active() ? x : vn_scope_convert(s, x, vn_dtype_widest(x->dtype)));
}

/* At each index, the product of the elements before it. */
static vn_tensor *products_before(vn_scope *s, vn_tensor *x, int axis) {
    if (!x) return NULL;
    vn_tensor *parts[] = {OP(ones_like, vn_scope_part(s, x, axis, 0, 1)),
                          vn_scope_part(s, x, axis, 0, x->shape.sides[axis] - 1)};
    vn_tensor *moved = CALL(concat, TENSORS(parts, 2), INTEGER(axis));
    return CALL(cumulative_prod, TENSOR(moved), INTEGER(axis));
}

/* t[i] = g[i] + x[i + 1] t[i + 1]. Folding each odd index into the even one before it gives the
 * same problem at half the length, and the odd indices follow from its answer. */
static vn_tensor *weighted_tails(vn_scope *s, vn_tensor *g, vn_tensor *next, int axis) {
    if (!g || !next || g->shape.sides[axis] == 1) return g;
    const int64_t length = g->shape.sides[axis], pairs = vn_pieces(length, 2);
    vn_tensor *terms[2], *weights[2];
    g = vn_scope_resize(s, g, axis, 2 * pairs);
    next = vn_scope_resize(s, next, axis, 2 * pairs);
    for (int odd = 0; odd < 2; odd++) {
        terms[odd] = CALL(slice, TENSOR(g), INTEGER(axis), INTEGER(odd), INTEGER(-1), INTEGER(2));
        weights[odd] =
            CALL(slice, TENSOR(next), INTEGER(axis), INTEGER(odd), INTEGER(-1), INTEGER(2));
    }
    vn_tensor *even = weighted_tails(s, OP(add, terms[0], OP(chain, terms[1], weights[0])),
                                     OP(multiply, weights[0], weights[1]), axis);
    vn_tensor *after = vn_scope_resize(s, vn_scope_part(s, even, axis, 1, pairs - 1), axis, pairs);
    vn_tensor *halves[] = {even, OP(add, terms[1], OP(chain, after, weights[1]))};
    for (int odd = 0; odd < 2; odd++) {
        halves[odd] = CALL(embed, TENSOR(halves[odd]), INTEGER(axis), INTEGER(odd), INTEGER(2),
                           INTEGER(2 * pairs));
    }
    return vn_scope_resize(s, OP(add, halves[0], halves[1]), axis, length);
}

static vn_tensor *running_product_vjp(vn_scope *s, const vn_task *task, vn_tensor *g,
                                      int64_t input) {
    if (task->output->size == 0) return NULL;
    const int axis = task->scan.axis;
    vn_tensor *x = factors_of(s, task->inputs[input]);
    vn_tensor *next = vn_scope_part(s, x, axis, 1, task->output->shape.sides[axis] - 1);
    return OP(chain, weighted_tails(s, g, next, axis), products_before(s, x, axis));
}

static vn_tensor *line_product_vjp(vn_scope *s, const vn_task *task, vn_tensor *g, int64_t input) {
    if (task->output->size == 0) return NULL;
    const int axis = task->scan.axis;
    vn_tensor *x = factors_of(s, task->inputs[input]);
    vn_tensor *after = flipped(s, products_before(s, flipped(s, x, axis), axis), axis);
    return OP(chain, g, OP(multiply, products_before(s, x, axis), after));
}

/* clang-format off */
#define RUNNING(name, family, combine, gradient, summary, example)                                 \
    const vn_op vn_op_##name = {                                                                   \
        {#name, family, summary, example, false,                                                   \
         {{"x", VN_TYPE_TENSOR}, {"axis", VN_TYPE_INTEGER, VN_OPTIONAL},                           \
          {"include_initial", VN_TYPE_BOOLEAN, VN_NAMED}, {"dtype", VN_TYPE_DTYPE, VN_NAMED}}},    \
        .rewrite = rewrite_scan, .infer = infer_scan, .kernel = VN_KERNEL_scan,                    \
        .vjp = (gradient), .map = VN_MAP_##combine,                                                \
    }
/* clang-format on */

RUNNING(cumulative_sum, "reducing", add, running_sum_vjp,
        "The running sum along an axis, which a vector need not name. Each element is as accurate "
        "as a `sum`. `include_initial` puts a 0 first.",
        "vn.cumulative_sum{1, 2, 3}");
RUNNING(cumulative_prod, "reducing", multiply, running_product_vjp,
        "The running product along an axis, which a vector need not name. Each element is as "
        "accurate as a `prod`. `include_initial` puts a 1 first.",
        "vn.cumulative_prod{1, 2, 3, 4}");
RUNNING(line_product, NULL, multiply, line_product_vjp, NULL, NULL);

static vn_tensor *rewrite_prod(vn_call *call, vn_scope *s) {
    if (vn_call_has(call, 3)) return vn_scope_total_in(s, call, 3);
    call->dtype = vn_total_dtype(call->dtype);
    if (!vn_scope_check(s, vn_infer_reduction(call, call->dtype, s->err)) || call->has_placeholder)
        return NULL;
    vn_tensor *x = call->task.inputs[0];
    if (x->size == 0)
        return CALL(ones, SHAPE(call->shape), DTYPE(call->dtype), TEXT(vn_tensor_device(x)));
    vn_shape lines = vn_reduced_shape(&x->shape, call->task.reduce.axes, false);
    const int64_t length = x->size / vn_shape_size(&lines);
    if (lines.rank == VN_MAX_RANK) lines = (vn_shape){1, {x->size}};
    lines.sides[lines.rank++] = length;
    x = CALL(reshape, TENSOR(vn_scope_axes_last(s, x, call->task.reduce.axes)), SHAPE(lines));
    return CALL(reshape, TENSOR(CALL(line_product, TENSOR(x), INTEGER(-1))), SHAPE(call->shape));
}

const vn_op vn_op_prod = {
    {"prod", "reducing",
     "The product over the named axes, or over all. Integers give int64 or uint64. Floats are "
     "multiplied in double precision, and no step before the result overflows or underflows.",
     "vn.prod({{1, 2}, {3, 4}}, 2)", .parameters = VN_TOTAL_PARAMETERS},
    .rewrite = rewrite_prod,
    .map = VN_MAP_multiply,
};
