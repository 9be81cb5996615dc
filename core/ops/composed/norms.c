/* The norms of vn.linalg. */
#include <math.h>

#include "ops/composed/composed.h"
#include "ops/fused.h"

/* (sum of sizes^p)^(1/p) with the axes kept. The sizes are divided by the largest, or for a
 * negative p by the least, so that no power overflows or underflows before the result does. */
static vn_tensor *power_norm(vn_scope *s, vn_tensor *sizes, vn_argument axes, double p) {
    const vn_argument kept[] = {TENSOR(OP(stop_gradient, sizes)), axes, BOOLEAN(true)};
    vn_tensor *extreme = vn_scope_call(s, p > 0 ? &vn_op_max : &vn_op_min, kept, 3);
    /* Any scale will do, so the reference takes it as exact: that of a residual could be 0. */
    vn_tensor *scale = vn_reference_is_active() ? OP(within, extreme, K(0)) : extreme;
    vn_tensor *usable = OP(logical_and, OP(isfinite, scale), OP(greater, scale, K(0)));
    scale = OP(where, usable, scale, K(1));
    vn_tensor *ratios = OP(divide, sizes, scale);
    vn_tensor *powers =
        p == 2 ? OP(square, ratios) : OP(pow, ratios, vn_scope_constant(s, p, sizes));
    vn_tensor *total = CALL(sum, TENSOR(powers), axes, BOOLEAN(true));
    /* The gradient at the origin is 0, as that of abs is. */
    total = OP(where, usable, total, OP(stop_gradient, total));
    vn_tensor *root =
        p == 2 ? OP(sqrt, total) : OP(pow, total, vn_scope_constant(s, 1.0L / p, sizes));
    vn_tensor *norm = OP(multiply, root, scale);
    if (p == 2 || p < 0 || !vn_reference_is_active()) return norm;
    /* `pow` forgets the terms that cancelled in the elements. The largest one brings them back. */
    return OP(either, norm, OP(maximum, norm, extreme));
}

/* The p-norm of sizes that are not negative, with the axes kept. */
static vn_tensor *norm_of_sizes(vn_scope *s, vn_tensor *sizes, uint32_t axes, double p) {
    if (!sizes) return NULL;
    int64_t room[VN_MAX_RANK];
    const vn_argument along = vn_axes_argument(axes, room), keep = BOOLEAN(true);
    if (p == 0) sizes = vn_scope_convert(s, OP(not_equal, sizes, K(0)), sizes->dtype);
    if (!sizes || p == 0 || p == 1 || (p > 0 && sizes->size == 0))
        return CALL(sum, TENSOR(sizes), along, keep);
    if (p == INFINITY) return CALL(max, TENSOR(sizes), along, keep);
    if (p == -INFINITY) return CALL(min, TENSOR(sizes), along, keep);
    return power_norm(s, sizes, along, p);
}

static vn_tensor *finish_norm(vn_scope *s, const vn_call *call, vn_tensor *norms) {
    return vn_scope_convert(s, CALL(reshape, TENSOR(norms), SHAPE(call->shape)), call->dtype);
}

static vn_tensor *vector_norm(vn_call *call, vn_scope *s) {
    const double p = vn_scope_real(s, call, 3, 2);
    uint32_t axes = 0;
    vn_call_use_floating(call);
    vn_tensor *x = vn_scope_widen(s, call->task.inputs[0], call->dtype);
    call->dtype = vn_dtypes[call->dtype].part;
    if (!x || !vn_scope_check(s, vn_call_axes(call, 1, x->shape.rank, &axes, s->err)) ||
        vn_call_lacks_rank(call))
        return NULL;
    call->shape = vn_reduced_shape(&x->shape, axes, vn_call_flag(call, 2));
    if (call->has_placeholder) return NULL;
    vn_tensor *squares = p == 2 ? vn_fused_squares(s, x, axes) : NULL;
    return finish_norm(s, call,
                       squares ? OP(sqrt, squares) : norm_of_sizes(s, OP(abs, x), axes, p));
}

ROW(vector_norm, "linalg.vector_norm", "norms", vector_norm,
    "The `ord`-norm over the named axes, or over all, without overflow. `ord` is 2 by default; 0 "
    "counts the nonzero elements, and an infinity gives the largest or the least magnitude.",
    "vn.linalg.vector_norm{3, 4}", OPERAND("x"), ONE_OR_MORE("axis", VN_OPTIONAL),
    OPTION("keepdims", BOOLEAN), OPTION("ord", SCALAR));

static vn_tensor *matrix_norm(vn_call *call, vn_scope *s) {
    enum { KEEPDIMS = 1, ORD };
    const bool by_number = call->arguments[ORD].type == VN_TYPE_SCALAR;
    const bool nuclear = vn_scope_word(s, call, ORD, (const char *[]){"fro", "nuc", NULL});
    const double p = by_number ? vn_scope_real(s, call, ORD, 0) : 0;
    REQUIRE(!by_number || fabs(p) == 1 || fabs(p) == 2 || isinf(p), VN_ERROR_VALUE,
            "ord is \"fro\", \"nuc\", or 1, 2 or infinity with either sign, not %g", p);
    vn_call_use_floating(call);
    vn_tensor *x = vn_scope_widen(s, call->task.inputs[0], call->dtype), *norms = NULL;
    call->dtype = vn_dtypes[call->dtype].part;
    if (!vn_scope_require_matrices(s, call)) return NULL;
    const uint32_t rows = UINT32_C(1) << (x->shape.rank - 2), columns = 2 * rows;
    call->shape = vn_reduced_shape(&x->shape, rows | columns, vn_call_flag(call, KEEPDIMS));
    if (call->has_placeholder) return NULL;

    const double extreme = copysign(INFINITY, p);
    if (nuclear || fabs(p) == 2) {
        norms = norm_of_sizes(s, OP(svdvals, x), rows, nuclear ? 1 : extreme);
    } else if (by_number) {
        vn_tensor *sums = norm_of_sizes(s, OP(abs, x), isinf(p) ? columns : rows, 1);
        norms = norm_of_sizes(s, sums, rows | columns, extreme);
    } else {
        norms = norm_of_sizes(s, OP(abs, x), rows | columns, 2);
    }
    return finish_norm(s, call, norms);
}

ROW(matrix_norm, "linalg.matrix_norm", "norms", matrix_norm,
    "The norm of each matrix. `ord` is \"fro\", the default; \"nuc\", the sum of the singular "
    "values; "
    "2, the largest of them; 1, the largest sum of a column's magnitudes; or infinity, of a row's. "
    "A negative one takes the least.",
    "vn.linalg.matrix_norm({{1, 2}, {3, 4}}, {ord = 1})", OPERAND("x"), OPTION("keepdims", BOOLEAN),
    {"ord", VN_TYPE_SCALAR, VN_NAMED | VN_OR_TEXT});
