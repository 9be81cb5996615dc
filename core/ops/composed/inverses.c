/* The ops of vn.linalg that are built on the inverse or on the singular value decomposition. */
#include <math.h>

#include "ops/composed/composed.h"

/* A sound decomposition is exact for a matrix that is off by at most this many roundings of its
 * norm for each element of its longest side, with room for the perturbation theorem's constant. */
static const double BACKWARD_ROUNDINGS = 16;

static vn_tensor *adjoint(vn_scope *s, vn_tensor *x) {
    return OP(conj, vn_scope_move_axis(s, x, -1, -2));
}

static double longest_side(const vn_tensor *x) {
    return (double)vn_max(vn_last_side(x, 1), vn_last_side(x, 2));
}

static vn_tensor *matrix_power(vn_call *call, vn_scope *s) {
    vn_tensor *x = call->task.inputs[0], *power = NULL;
    const int64_t n = call->arguments[1].integer;
    if (n < 0) x = OP(inv, x);
    if (!x) return NULL;
    call->dtype = x->dtype;
    if (!vn_scope_require_matrices(s, call)) return NULL;
    REQUIRE(vn_side_fits(vn_last_side(x, 1), vn_last_side(x, 2)), VN_ERROR_SHAPE,
            "shape %s is not a square matrix, or a stack of them", SHAPE_TEXT(x));
    if (call->has_placeholder) return NULL;
    if (n == 0) {
        vn_tensor *identity = CALL(eye, INTEGER(vn_last_side(x, 1)), ABSENT, DTYPE(x->dtype),
                                   TEXT(vn_tensor_device(x)));
        return OP(copy, CALL(broadcast_to, TENSOR(identity), SHAPE(call->shape)));
    }
    x = vn_scope_widen(s, x, call->dtype);
    for (uint64_t left = n < 0 ? -(uint64_t)n : (uint64_t)n; left > 0; left /= 2) {
        if (left % 2) power = power ? OP(matmul, power, x) : x;
        if (left > 1) x = OP(matmul, x, x);
    }
    return n == 1 ? OP(copy, call->task.inputs[0]) : vn_scope_convert(s, power, call->dtype);
}

ROW(matrix_power, "linalg.matrix_power", "linalg", matrix_power,
    "Each square matrix to the whole power n, by repeated squaring. A negative n takes the "
    "inverse.",
    "vn.linalg.matrix_power({{1, 1}, {1, 0}}, 5)", OPERAND("x"), REQUIRED("n", INTEGER));

/* The size at or below which a singular value counts as 0, with an axis of side 1 for theirs. */
static vn_tensor *cutoff(vn_scope *s, const vn_tensor *x, vn_tensor *values, vn_tensor *rtol) {
    if (!values) return NULL;
    if (!rtol)
        rtol = K(longest_side(x) * 2 * vn_unit_roundoff(vn_dtype_arithmetic(values->dtype)));
    else
        rtol = CALL(expand_dims, TENSOR(vn_scope_convert(s, rtol, values->dtype)), INTEGER(-1));
    return OP(multiply, vn_scope_part(s, values, values->shape.rank - 1, 0, 1), rtol);
}

/* Checks the matrices and their tolerances, and sets a floating dtype. */
static bool check_tolerance(vn_scope *s, vn_call *call, int parameter) {
    const vn_tensor *rtol = vn_call_tensor(call, parameter);
    vn_call_use_floating(call);
    if (rtol) vn_scope_require_ordered(s, rtol->dtype);
    if (!vn_scope_require_matrices(s, call)) return false;
    vn_shape stack = call->shape;
    stack.rank -= 2;
    return !rtol || vn_scope_check(s, vn_shape_check_stretch(&rtol->shape, &stack, s->err));
}

static vn_tensor *matrix_rank(vn_call *call, vn_scope *s) {
    vn_tensor *x = call->task.inputs[0];
    const bool is_known = check_tolerance(s, call, 1);
    call->dtype = VN_INT64;
    if (is_known) call->shape.rank -= 2;
    if (!is_known || call->has_placeholder) return NULL;
    vn_tensor *values = OP(svdvals, OP(stop_gradient, x));
    vn_tensor *kept = OP(greater, values, cutoff(s, x, values, vn_call_tensor(call, 1)));
    return CALL(sum, TENSOR(kept), INTEGER(-1));
}

ROW(matrix_rank, "linalg.matrix_rank", "linalg", matrix_rank,
    "How many singular values are above `rtol` times the largest. By default that is eps times the "
    "longer side.",
    "vn.linalg.matrix_rank{{1, 2}, {2, 4}}", OPERAND("x"), OPTIONAL_UNPROMOTED("rtol"));

/* The gradient of p, the pseudoinverse of a, for the upstream g (Golub and Pereyra, 1973). Unlike
 * the gradient of the decomposition, it holds where singular values repeat. */
static vn_tensor *pull_back(vn_scope *s, vn_tensor *a, vn_tensor *p, vn_tensor *g) {
    vn_tensor *p_adjoint = adjoint(s, p), *g_adjoint = adjoint(s, g);
    vn_tensor *left = OP(matmul, OP(matmul, g_adjoint, p), p_adjoint);
    vn_tensor *right = OP(matmul, OP(matmul, p_adjoint, p), g_adjoint);
    left = OP(subtract, left, OP(matmul, OP(matmul, a, p), left));
    right = OP(subtract, right, OP(matmul, right, OP(matmul, p, a)));
    return OP(subtract, OP(add, left, right), OP(matmul, OP(matmul, p_adjoint, g), p_adjoint));
}

/* Singular vectors are ill-determined where their values cluster, but the pseudoinverse is not. So
 * its bound is its own: Wedin's for the backward error, and twice the first-order effect of the
 * operand's bound. It is infinite where rounding may change which values are kept. */
static vn_tensor *with_own_bound(vn_scope *s, vn_tensor *a, vn_tensor *p, vn_tensor *values,
                                 vn_tensor *least) {
    if (!p) return NULL;
    const vn_argument last = INTEGER(-1), keep = BOOLEAN(true);
    values = vn_scope_convert(s, values, VN_FLOAT64);
    vn_tensor *largest = CALL(max, TENSOR(values), last, keep), *kept = OP(greater, values, least);
    vn_tensor *error = OP(multiply, largest, K(longest_side(a) * vn_unit_roundoff(a->dtype)));
    vn_tensor *smallest = CALL(min, TENSOR(OP(where, kept, values, K(INFINITY))), last, keep);
    vn_tensor *dropped = CALL(max, TENSOR(OP(where, kept, K(0), values)), last, keep);
    vn_tensor *radius = OP(divide, OP(divide, OP(multiply, error, K(BACKWARD_ROUNDINGS)), smallest),
                           OP(subtract, smallest, dropped));
    vn_tensor *is_close = OP(less, OP(abs, OP(subtract, values, least)), error);
    radius = OP(where, CALL(any, TENSOR(is_close), last, keep), K(INFINITY), radius);
    radius = vn_scope_convert(s, CALL(expand_dims, TENSOR(radius), last), a->dtype);

    vn_tensor *exact_a = OP(within, a, K(0));
    vn_tensor *moved = pull_back(s, adjoint(s, exact_a), adjoint(s, OP(within, p, K(0))),
                                 OP(subtract, a, exact_a));
    return OP(add, OP(within, p, radius), OP(add, moved, moved));
}

/* The op `pseudoinverse` takes floating matrices that are not empty, and optional tolerances. */
static vn_status run_pseudoinverse(vn_call *call, vn_tensor **out, vn_error *err) {
    vn_scope scope, *s = &scope;
    vn_scope_open(s, err);
    vn_tensor *a = OP(stop_gradient, call->task.inputs[0]), *factors[VN_MAX_OUTPUTS] = {0};
    vn_tensor *rtol = vn_call_has(call, 1) ? OP(stop_gradient, call->task.inputs[1]) : NULL;
    CALL_INTO(factors, svd, TENSOR(a), BOOLEAN(false));
    vn_tensor *u = factors[0], *values = factors[1], *least = cutoff(s, a, values, rtol);
    vn_tensor *inverses = OP(where, OP(less_equal, values, least), K(0), OP(reciprocal, values));
    vn_tensor *scaled =
        OP(multiply, adjoint(s, factors[2]), CALL(expand_dims, TENSOR(inverses), INTEGER(-2)));
    vn_tensor *p = OP(matmul, scaled, adjoint(s, u));
    if (vn_reference_is_active()) p = with_own_bound(s, a, p, values, least);
    return vn_scope_close(s, p, out);
}

static vn_tensor *pseudoinverse_vjp(vn_scope *s, const vn_task *task, vn_tensor *g, int64_t input) {
    return input == 0 ? pull_back(s, task->inputs[0], task->output, g) : NULL;
}

const vn_op vn_op_pseudoinverse = {
    {"pseudoinverse", .parameters = {OPERAND("x"), OPTIONAL_UNPROMOTED("rtol")}},
    .run = run_pseudoinverse,
    .vjp = pseudoinverse_vjp,
};

static vn_tensor *pinv(vn_call *call, vn_scope *s) {
    vn_tensor *x = call->task.inputs[0], *rtol = vn_call_tensor(call, 1);
    if (!check_tolerance(s, call, 1)) return NULL;
    x = vn_scope_convert(s, x, vn_dtype_arithmetic(call->dtype));
    if (call->has_placeholder || call->task.inputs[0]->size == 0)
        x = OP(copy, vn_scope_move_axis(s, x, -1, -2));
    else
        x = CALL(pseudoinverse, TENSOR(x), rtol ? TENSOR(rtol) : ABSENT);
    return vn_scope_convert(s, x, call->dtype);
}

ROW(pinv, "linalg.pinv", "linalg", pinv,
    "The Moore-Penrose pseudoinverse, in which the singular values that `matrix_rank` does not "
    "count are 0.",
    "vn.linalg.pinv{{2, 0}}", OPERAND("x"), OPTIONAL_UNPROMOTED("rtol"));

static vn_tensor *lstsq(vn_call *call, vn_scope *s) {
    vn_tensor *a = call->task.inputs[0], *b = call->task.inputs[1], *rtol = vn_call_tensor(call, 2);
    if (!check_tolerance(s, call, 2)) return NULL;
    const bool is_vector = b->shape.rank == 1;
    REQUIRE(b->shape.rank > 0 &&
                vn_side_fits(vn_last_side(a, 2), vn_last_side(b, is_vector ? 1 : 2)),
            VN_ERROR_SHAPE, "a and b must have as many rows, but have shapes %s and %s",
            SHAPE_TEXT(a), SHAPE_TEXT(b));
    a = vn_scope_convert(s, a, vn_dtype_arithmetic(call->dtype));
    if (is_vector) b = CALL(expand_dims, TENSOR(b), INTEGER(1));
    vn_tensor *p = CALL(pinv, TENSOR(a), rtol ? TENSOR(rtol) : ABSENT), *x = OP(matmul, p, b);
    /* A product with an inverse leaves a residual that grows with the condition. One step of
     * refinement removes it. */
    if (!vn_reference_is_active()) {
        vn_tensor *step = OP(matmul, p, OP(subtract, b, OP(matmul, a, x)));
        x = OP(add, x, OP(stop_gradient, OP(where, OP(isfinite, step), step, K(0))));
    }
    if (is_vector) x = CALL(squeeze, TENSOR(x), INTEGER(-1));
    return vn_scope_convert(s, x, call->dtype);
}

ROW(lstsq, "linalg.lstsq", "linalg", lstsq,
    "The x of least norm among those that bring `a x` closest to b, a vector or matrices. `rcond` "
    "is "
    "the `rtol` of `pinv`.",
    "vn.linalg.lstsq({{1}, {0}}, {3, 5})", OPERAND("a"), OPERAND("b"),
    OPTIONAL_UNPROMOTED("rcond"));
