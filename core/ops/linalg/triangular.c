/* The factorisations with a triangular factor: Cholesky, LU and QR. The gradients are those of
 * Murray (2016), and of Walter and Lehmann (2018). */
#include "ops/linalg/linalg.h"
#include "tensor/transfer.h"

/* The Hermitian matrix that has the lower triangle of x, and the real part of its diagonal. */
static vn_tensor *hermitian_from(vn_scope *s, vn_tensor *x) {
    vn_tensor *below = TRIL(x, -1);
    return OP(where, vn_scope_identity(s, x), OP(real, x), OP(add, below, ADJOINT(below)));
}

static vn_tensor *cholesky_vjp(vn_scope *s, const vn_task *task, vn_tensor *g, int64_t input) {
    (void)input;
    vn_tensor *l = TRIL(task->output, 0);
    vn_tensor *middle = OP(multiply, hermitian_from(s, OP(matmul, ADJOINT(l), TRIL(g, 0))), K(0.5));
    return vn_scope_divide_right(s, vn_scope_divide_left(s, l, false, middle), ADJOINT(l), true);
}

const vn_op vn_op_raw_cholesky = {
    {"cholesky", .parameters = {OPERAND("x")}}, .kernel = VN_KERNEL_cholesky, .vjp = cholesky_vjp};

static vn_tensor *cholesky(vn_call *call, vn_scope *s) {
    vn_stack a;
    if (!vn_stack_read(s, call, true, &a) || call->has_placeholder) return NULL;
    const bool upper = vn_call_flag(call, 1);
    a.x = TRIL(upper ? ADJOINT(a.x) : a.x, 0);
    vn_stack_screen(s, &a);
    vn_tensor *l = TRIL(OP(raw_cholesky, vn_scope_mirror(s, a.x)), 0);
    return vn_stack_result(s, &a, upper ? ADJOINT(l) : l);
}

ROW(cholesky, "linalg.cholesky", "linalg", cholesky,
    "The lower triangular L whose product with its conjugate transpose is x, or with `upper` that "
    "transpose. It reads only that triangle of x. A matrix that is not positive definite is an "
    "error.",
    "vn.linalg.cholesky{{4, 2}, {2, 10}}", OPERAND("x"), OPTION("upper", BOOLEAN));

static vn_status infer_lu(vn_call *call, vn_error *err) {
    (void)err;
    const vn_tensor *x = call->task.inputs[0];
    call->results[call->result_count++] =
        (vn_result){VN_INT32, vn_stack_shape(x, vn_stack_rank(x), VN_NO_AXIS)};
    return VN_OK;
}

/* For each row of the input, as a column of indices from 0, the row that the exchanges took it to.
 */
static vn_tensor *destinations(vn_scope *s, const vn_task *task) {
    const vn_tensor *x = task->inputs[0];
    const int64_t m = vn_rows(x), steps = vn_stack_rank(x);
    vn_tensor *table = vn_scope_table(s, VN_INT64, vn_stack_shape(x, m, 1)), *pivots = NULL;
    if (!table ||
        !vn_scope_check(s, vn_tensor_move(task->outputs[1], &vn_cpu_device, &pivots, s->err)))
        return NULL;
    for (int64_t matrix = 0; matrix < vn_matrix_count(x); matrix++) {
        int64_t *rows = (int64_t *)table->data + matrix * m;
        for (int64_t i = 0; i < m; i++) rows[i] = i;
        for (int64_t i = steps - 1; i >= 0; i--) {
            const int64_t other = ((const int32_t *)pivots->data)[matrix * steps + i] - 1,
                          kept = rows[i];
            if (other < i || other >= m) continue; /* the caller has written into the pivots */
            rows[i] = rows[other];
            rows[other] = kept;
        }
    }
    vn_tensor_release(pivots);
    return vn_scope_beside(s, table, x);
}

/* Both factors are made square with parts of the identity, which changes no product. */
static vn_tensor *lu_vjp(vn_scope *s, const vn_task *task, vn_tensor *const *g, int64_t input) {
    vn_tensor *x = task->inputs[input];
    if (x->size == 0) return NULL;
    const int last = x->shape.rank - 1;
    vn_tensor *l = vn_scope_resize(s, TRIL(task->output, -1), last, vn_rows(x));
    l = OP(add, l, vn_scope_identity(s, l));
    vn_tensor *u = vn_scope_resize(s, TRIU(task->output, 0), last - 1, vn_columns(x));
    u = OP(add, u,
           OP(logical_and, vn_scope_identity(s, u),
              OP(greater_equal, vn_scope_positions(s, x, vn_columns(x)), N(vn_rows(x)))));
    vn_tensor *middle = OP(add, TRIL(OP(matmul, ADJOINT(l), TRIL(g[0], -1)), -1),
                           TRIU(OP(matmul, TRIU(g[0], 0), ADJOINT(u)), 0));
    vn_tensor *exchanged =
        vn_scope_divide_right(s, vn_scope_divide_left(s, l, false, middle), u, true);
    return CALL(take_along_axis, TENSOR(exchanged), TENSOR(destinations(s, task)), INTEGER(-2));
}

const vn_op vn_op_raw_lu = {{"lu_factor", .returns_list = true, .parameters = {OPERAND("x")}},
                            .infer = infer_lu,
                            .kernel = VN_KERNEL_lu,
                            .list_vjp = lu_vjp};

static bool lu_factor(vn_call *call, vn_scope *s, vn_tensor_list *out) {
    vn_stack a;
    vn_tensor *f[VN_MAX_OUTPUTS];
    if (!vn_stack_read(s, call, false, &a)) return vn_stack_unknown_results(s, call, "mi", out);
    vn_stack_screen(s, &a);
    CALL_INTO(f, raw_lu, TENSOR(a.x));
    return RESULTS(vn_stack_result(s, &a, f[0]),
                   call->origin == 1 ? f[1] : OP(subtract, f[1], N(1)));
}

LIST_ROW(
    lu_factor, "linalg.lu_factor", "linalg", lu_factor,
    "The factors L, without its diagonal of ones, and U in one matrix, and the int32 pivots: step "
    "i exchanged row i with row `pivots[i]`. A singular matrix gives a 0 on U's diagonal.",
    "vn.linalg.lu_factor{{1, 2}, {4, 4}}", OPERAND("x"));

static vn_status infer_qr(vn_call *call, vn_error *err) {
    const vn_tensor *x = call->task.inputs[0];
    call->results[call->result_count++] = call->results[0];
    call->shape =
        vn_stack_shape(x, vn_rows(x), vn_call_flag(call, 1) ? vn_rows(x) : vn_stack_rank(x));
    return vn_shape_check(&call->shape, true, err);
}

/* The columns of a wide matrix after the first k are Q times the rest of R, and take no other part.
 */
static vn_tensor *qr_vjp(vn_scope *s, const vn_task *task, vn_tensor *const *g, int64_t input) {
    vn_tensor *x = task->inputs[input];
    if (x->size == 0) return NULL;
    const int64_t k = vn_stack_rank(x);
    vn_tensor *q = vn_scope_first(s, task->outputs[0], 1, k),
              *whole_r = TRIU(vn_scope_first(s, task->outputs[1], 2, k), 0);
    vn_tensor *whole_gr = g[1] ? TRIU(vn_scope_first(s, g[1], 2, k), 0) : OP(zeros_like, whole_r);
    vn_tensor *r = vn_scope_first(s, whole_r, 1, k), *gr = vn_scope_first(s, whole_gr, 1, k);
    vn_tensor *g_rest = vn_scope_rest(s, whole_gr, 1, k);
    vn_tensor *gq = OP(add, vn_scope_leading_upstream(s, g[0], task->outputs[0], 1, k),
                       OP(matmul, vn_scope_rest(s, x, 1, k), ADJOINT(g_rest)));
    vn_tensor *middle =
        hermitian_from(s, OP(subtract, OP(matmul, r, ADJOINT(gr)), OP(matmul, ADJOINT(gq), q)));
    vn_tensor *leading = vn_scope_divide_right(s, OP(add, gq, OP(matmul, q, middle)), r, true);
    return vn_scope_join(s, leading, OP(matmul, q, g_rest), -1);
}

const vn_op vn_op_raw_qr = {
    {"qr", .returns_list = true, .parameters = {OPERAND("x"), REQUIRED("complete", BOOLEAN)}},
    .infer = infer_qr,
    .run = vn_stack_run,
    .kernel = VN_KERNEL_qr,
    .list_vjp = qr_vjp};

static bool qr(vn_call *call, vn_scope *s, vn_tensor_list *out) {
    vn_stack a;
    vn_tensor *f[VN_MAX_OUTPUTS];
    const bool is_complete =
        vn_scope_word(s, call, 1, (const char *[]){"reduced", "complete", NULL});
    if (!vn_stack_read(s, call, false, &a)) return vn_stack_unknown_results(s, call, "mm", out);
    vn_stack_screen(s, &a);
    if (!CALL_INTO(f, raw_qr, TENSOR(a.x), BOOLEAN(is_complete))) return false;
    vn_tensor *r = call->has_placeholder
                       ? vn_scope_placeholder(
                             s, f[1]->dtype, vn_stack_shape(a.x, vn_columns(f[0]), vn_columns(a.x)))
                       : TRIU(vn_scope_first(s, f[1], 2, vn_columns(f[0])), 0);
    return RESULTS(vn_stack_result(s, &a, f[0]), vn_stack_result(s, &a, r));
}

LIST_ROW(qr, "linalg.qr", "linalg", qr,
         "Q, with orthonormal columns, and the upper triangular R whose product is x. The signs "
         "are LAPACK's. `mode = \"complete\"` makes Q square.",
         "vn.linalg.qr{{0, 1}, {2, 3}}", OPERAND("x"), OPTION("mode", TEXT));
