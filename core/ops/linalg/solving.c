/* Linear systems, inverses and determinants. */
#include "ops/linalg/linalg.h"
#include "reference/linalg.h"

static vn_status infer_solution(vn_call *call, vn_error *err) {
    (void)err;
    call->shape = call->task.inputs[1]->shape;
    call->task.substitute.upper = vn_call_flag(call, 2);
    return VN_OK;
}

/* What the upstream of the solution x, divided by the adjoint matrix, gives to each input. */
static vn_tensor *share_of(vn_scope *s, const vn_task *task, vn_tensor *divided, int64_t input) {
    return input == 1 ? divided : OP(negative, OP(matmul, divided, ADJOINT(task->output)));
}

static vn_tensor *solve_vjp(vn_scope *s, const vn_task *task, vn_tensor *g, int64_t input) {
    return share_of(s, task, OP(solve, ADJOINT(task->inputs[0]), g), input);
}

static vn_tensor *substitute_vjp(vn_scope *s, const vn_task *task, vn_tensor *g, int64_t input) {
    return share_of(s, task, vn_scope_divide_left(s, task->inputs[0], task->substitute.upper, g),
                    input);
}

/* clang-format off */
#define SYSTEM {OPERAND("a"), OPERAND("b"), OPTIONAL("upper", BOOLEAN)}
const vn_op vn_op_raw_solve = {{"solve", .parameters = SYSTEM},
    .infer = infer_solution, .kernel = VN_KERNEL_solve, .vjp = solve_vjp};
const vn_op vn_op_raw_substitute = {{"solve_triangular", .parameters = SYSTEM},
    .infer = infer_solution, .kernel = VN_KERNEL_substitute, .vjp = substitute_vjp};
/* clang-format on */

/* Checks b against the matrices, and sets the call's shape. A vector comes back as a column. */
static vn_tensor *read_right_sides(vn_scope *s, vn_call *call, const vn_stack *a) {
    vn_tensor *given = call->task.inputs[1];
    REQUIRE(given->shape.rank > 0, VN_ERROR_SHAPE, "b is a vector or a matrix, not a scalar");
    vn_tensor *b =
        vn_scope_convert(s, given->shape.rank == 1 ? AS_COLUMN(given) : given, a->x->dtype);
    if (!b) return NULL;
    int64_t n = vn_max(vn_rows(a->x), vn_columns(a->x));
    REQUIRE(vn_side_unify(&n, vn_rows(b)), VN_ERROR_SHAPE,
            "b of shape %s must have as many rows as a of shape %s", SHAPE_TEXT(given),
            SHAPE_TEXT(a->x));
    const vn_shape of_a = vn_stack_shape(a->x, n, 1), of_b = vn_stack_shape(b, n, vn_columns(b));
    return vn_scope_check(s, vn_shape_broadcast(&of_a, &of_b, &call->shape, s->err)) ? b : NULL;
}

static vn_tensor *solve_with(vn_scope *s, vn_call *call, const vn_op *op, vn_stack *a, vn_tensor *b,
                             bool upper) {
    vn_tensor *x = NULL;
    if (call->has_placeholder) {
        x = vn_scope_placeholder(s, call->dtype, call->shape);
    } else {
        b = CALL(broadcast_to, TENSOR(b), SHAPE(call->shape));
        if (!b) return NULL;
        a->x = CALL(broadcast_to, TENSOR(a->x), SHAPE(vn_stack_shape(b, vn_rows(b), vn_rows(b))));
        vn_stack_screen(s, a);
        x = vn_stack_result(
            s, a,
            vn_scope_call(s, op, (vn_argument[]){TENSOR(a->x), TENSOR(b), BOOLEAN(upper)}, 3));
    }
    return call->task.inputs[1]->shape.rank == 1 ? CALL(squeeze, TENSOR(x), INTEGER(-1)) : x;
}

static vn_tensor *solve(vn_call *call, vn_scope *s) {
    vn_stack a;
    vn_tensor *b = vn_stack_read(s, call, true, &a) ? read_right_sides(s, call, &a) : NULL;
    return b ? solve_with(s, call, &vn_op_raw_solve, &a, b, false) : NULL;
}

ROW(solve, "linalg.solve", "linalg", solve,
    "The x with `a:matmul(x) == b`, by elimination with partial pivoting. b is a vector, or "
    "matrices whose leading axes broadcast with a's. A matrix that is singular to working "
    "precision is an error.",
    "vn.linalg.solve({{2, 0}, {1, 4}}, {2, 9})", OPERAND("a"), OPERAND("b"));

static vn_tensor *solve_triangular(vn_call *call, vn_scope *s) {
    vn_stack a;
    REQUIRE(vn_call_has(call, 2), VN_ERROR_TYPE,
            "say which triangle to use: {upper = true} or {upper = false}");
    const bool upper = vn_call_flag(call, 2), has_unit_diagonal = vn_call_flag(call, 4);
    if (vn_call_has(call, 3) && !vn_call_flag(call, 3)) { /* x a = b is the transposed problem */
        vn_tensor *x =
            CALL(solve_triangular, TENSOR(OP(linalg_matrix_transpose, call->task.inputs[0])),
                 TENSOR(OP(linalg_matrix_transpose, call->task.inputs[1])), BOOLEAN(!upper), ABSENT,
                 call->arguments[4]);
        return OP(contiguous, OP(linalg_matrix_transpose, x));
    }
    vn_tensor *b = vn_stack_read(s, call, true, &a) ? read_right_sides(s, call, &a) : NULL;
    if (b && !call->has_placeholder) {
        a.x = upper ? TRIU(a.x, 0) : TRIL(a.x, 0);
        if (has_unit_diagonal) a.x = OP(where, vn_scope_identity(s, a.x), K(1), a.x);
        REQUIRE(vn_scope_read(s, OP(all, OP(diagonal, a.x))), VN_ERROR_VALUE,
                "a triangular matrix is singular: it has a 0 on its diagonal");
    }
    return b ? solve_with(s, call, &vn_op_raw_substitute, &a, b, upper) : NULL;
}

ROW(solve_triangular, "linalg.solve_triangular", "linalg", solve_triangular,
    "`solve` for the `upper` or the lower triangle of a. With `unitriangular` its diagonal counts "
    "as ones, and with `left = false` the system is `x:matmul(a) == b`.",
    "vn.linalg.solve_triangular({{2, 7}, {1, 4}}, {2, 9}, {upper = false})", OPERAND("a"),
    OPERAND("b"), OPTION("upper", BOOLEAN), OPTION("left", BOOLEAN),
    OPTION("unitriangular", BOOLEAN));

static vn_tensor *inv(vn_call *call, vn_scope *s) {
    vn_stack a;
    if (!vn_stack_read(s, call, true, &a) || call->has_placeholder) return NULL;
    return vn_stack_result(s, &a, OP(solve, a.x, vn_scope_identity(s, a.x)));
}

ROW(inv, "linalg.inv", "linalg", inv,
    "The inverse of each matrix. One that is singular to working precision is an error.",
    "vn.linalg.inv{{2, 0}, {0, 4}}", OPERAND("x"));

static vn_status infer_determinant(vn_call *call, vn_error *err) {
    (void)err;
    call->shape.rank -= 2;
    call->result_count = call->op->info.returns_list ? 2 : 1;
    call->results[1] = (vn_result){vn_dtypes[call->dtype].part, call->shape};
    return VN_OK;
}

/* The product of the pivots, with a change of sign for each exchange of rows. The reference has a
 * kernel instead, since the determinant is sure even where the order of the pivots is not. */
static vn_status run_determinant(vn_call *call, vn_tensor **out, vn_error *err) {
    vn_tensor *x = call->task.inputs[0], *factors[VN_MAX_OUTPUTS];
    if (vn_reference_is_active() && x->size > 0) {
        for (int i = 0; i < call->result_count; i++) {
            VN_TRY(vn_tensor_new(&vn_reference_device, call->results[i].dtype, &call->shape,
                                 &out[i], err));
            call->task.outputs[i] = out[i];
        }
        return vn_reference_determinant(&call->task, err);
    }
    vn_scope scope, *s = &scope;
    vn_scope_open(s, err);
    CALL_INTO(factors, raw_lu, TENSOR(OP(stop_gradient, x)));
    vn_tensor *pivots = OP(diagonal, factors[0]);
    vn_tensor *stays =
        OP(equal, OP(subtract, factors[1], N(1)), vn_scope_positions(s, x, vn_rows(x)));
    pivots = OP(where, stays, pivots, OP(negative, pivots));
    if (call->result_count == 2) {
        vn_tensor *logarithms =
            OP(log, OP(abs, vn_scope_convert(s, pivots, vn_dtype_widest(x->dtype))));
        out[1] = vn_tensor_retain(vn_scope_convert(s, CALL(sum, TENSOR(logarithms), INTEGER(-1)),
                                                   call->results[1].dtype));
        pivots = OP(sign, pivots);
    }
    /* Adding 0 makes a zero positive. */
    return vn_scope_close(s, OP(add, CALL(prod, TENSOR(pivots), INTEGER(-1)), K(0)), out);
}

/* The conjugate cofactors of x, which a singular matrix has too: its singular vectors, scaled by
 * the products of the other singular values. */
static vn_tensor *cofactors(vn_scope *s, vn_tensor *x) {
    vn_tensor *f[VN_MAX_OUTPUTS];
    CALL_INTO(f, svd, TENSOR(x));
    vn_tensor *others =
        CALL(prod, TENSOR(OP(where, vn_scope_identity(s, x), K(1), AS_ROW(f[1]))), INTEGER(-1));
    vn_tensor *phase = OP(conj, OP(multiply, OP(det, f[0]), OP(det, f[2])));
    return OP(matmul, OP(multiply, f[0], AS_ROW(OP(multiply, others, AS_COLUMN(phase)))), f[2]);
}

static vn_tensor *det_vjp(vn_scope *s, const vn_task *task, vn_tensor *g, int64_t input) {
    vn_tensor *x = task->inputs[input], *inverse = NULL;
    const vn_status status = vn_op_call(&vn_op_inv, &TENSOR(x), 1, 0, &inverse, s->err);
    if (status != VN_ERROR_VALUE) vn_scope_check(s, status);
    inverse = vn_scope_hold(s, inverse);
    vn_tensor *slope = inverse && vn_scope_read(s, OP(all, task->output))
                           ? ADJOINT(OP(multiply, inverse, AS_COLUMN(AS_COLUMN(task->output))))
                           : cofactors(s, x);
    return OP(chain, AS_COLUMN(AS_COLUMN(g)), slope);
}

/* The logarithm of the determinant has the size for its real part, and the angle for the other. */
static vn_tensor *slogdet_vjp(vn_scope *s, const vn_task *task, vn_tensor *const *g,
                              int64_t input) {
    vn_tensor *x = task->inputs[input], *weight = g[1];
    if (g[0] && vn_dtype_is_complex(x->dtype)) {
        vn_tensor *turn = OP(imag, OP(multiply, g[0], OP(conj, task->outputs[0])));
        weight = OP(complex, weight ? weight : K(0), turn);
    }
    return weight ? OP(chain, AS_COLUMN(AS_COLUMN(weight)), ADJOINT(OP(inv, x))) : NULL;
}

/* clang-format off */
const vn_op vn_op_raw_det = {{"det", .parameters = {OPERAND("x")}},
    .infer = infer_determinant, .run = run_determinant, .vjp = det_vjp};
const vn_op vn_op_raw_slogdet = {{"slogdet", .returns_list = true, .parameters = {OPERAND("x")}},
    .infer = infer_determinant, .run = run_determinant, .list_vjp = slogdet_vjp};
/* clang-format on */

static vn_tensor *det(vn_call *call, vn_scope *s) {
    vn_stack a;
    if (!vn_stack_read(s, call, true, &a)) return NULL;
    vn_stack_screen(s, &a);
    return vn_stack_result(s, &a, OP(raw_det, a.x));
}

ROW(det, "linalg.det", "linalg", det,
    "The determinant of each matrix. No step before the result overflows or underflows in the "
    "product of the pivots.",
    "vn.linalg.det{{2, 1}, {4, 4}}", OPERAND("x"));

static bool slogdet(vn_call *call, vn_scope *s, vn_tensor_list *out) {
    vn_stack a;
    vn_tensor *f[VN_MAX_OUTPUTS];
    if (!vn_stack_read(s, call, true, &a)) return vn_stack_unknown_results(s, call, "mr", out);
    vn_stack_screen(s, &a);
    CALL_INTO(f, raw_slogdet, TENSOR(a.x));
    return RESULTS(vn_stack_result(s, &a, f[0]), vn_stack_result(s, &a, f[1]));
}

LIST_ROW(slogdet, "linalg.slogdet", "linalg", slogdet,
         "The `sign` of the determinant, and the logarithm of its magnitude: 0 and -inf for a "
         "determinant of 0.",
         "vn.linalg.slogdet{{0, 1}, {1, 0}}", OPERAND("x"));
