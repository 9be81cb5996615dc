/* Eigenvalues of Hermitian matrices, and singular values. A kernel may give each vector any sign or
 * phase; the public ops then fix it, so that every device and the reference agree. That also makes
 * what reaches a hidden op's gradient independent of the phase, as its formula needs. */
#include "ops/linalg/linalg.h"

/* As a row, the phase of the largest element in each column. Earlier elements weigh up to a
 * sixteenth more, or the many vectors whose elements tie would leave the choice to rounding. */
static vn_tensor *phases(vn_scope *s, vn_tensor *vectors) {
    if (!vectors) return NULL;
    const int64_t length = vn_rows(vectors);
    vn_tensor *rank =
        vn_scope_convert(s, vn_scope_positions(s, vectors, length), vn_dtypes[vectors->dtype].part);
    vn_tensor *weights = AS_COLUMN(OP(subtract, K(16.0 * (double)length), rank));
    vn_tensor *sizes = OP(multiply, OP(abs, OP(stop_gradient, vectors)), weights);
    vn_tensor *largest = CALL(argmax, TENSOR(sizes), INTEGER(-2), BOOLEAN(true));
    return OP(sign, CALL(take_along_axis, TENSOR(vectors), TENSOR(largest), INTEGER(-2)));
}

/* x - x^H. */
static vn_tensor *skew(vn_scope *s, vn_tensor *x) { return OP(subtract, x, ADJOINT(x)); }

/* Element (i, j) of x over values[j] - values[i], and 0 on the diagonal. */
static vn_tensor *over_gaps(vn_scope *s, vn_tensor *x, vn_tensor *values) {
    vn_tensor *diagonal = vn_scope_identity(s, x);
    vn_tensor *gaps = OP(where, diagonal, K(1), OP(subtract, AS_ROW(values), AS_COLUMN(values)));
    return OP(chain_divide, OP(where, diagonal, K(0), x), gaps);
}

/* left (middle + diag(g)) right, where either of the inner two may be NULL. */
static vn_tensor *between(vn_scope *s, vn_tensor *left, vn_tensor *middle, vn_tensor *g,
                          vn_tensor *right) {
    if (!middle) return OP(matmul, OP(multiply, left, AS_ROW(g)), right);
    if (g) middle = OP(add, middle, OP(where, vn_scope_identity(s, middle), AS_ROW(g), K(0)));
    return OP(matmul, OP(matmul, left, middle), right);
}

static vn_status infer_eigh(vn_call *call, vn_error *err) {
    (void)err;
    const vn_tensor *x = call->task.inputs[0];
    if (vn_call_flag(call, 1)) call->results[call->result_count++] = call->results[0];
    call->results[0] = (vn_result){
        vn_dtypes[x->dtype].part, vn_stack_shape(x, vn_max(vn_rows(x), vn_columns(x)), VN_NO_AXIS)};
    return VN_OK;
}

static vn_tensor *eigh_vjp(vn_scope *s, const vn_task *task, vn_tensor *const *g, int64_t input) {
    vn_tensor *f[VN_MAX_OUTPUTS] = {task->outputs[0], task->outputs[1]};
    if (!f[1]) CALL_INTO(f, raw_eigh, TENSOR(task->inputs[input]), BOOLEAN(true));
    vn_tensor *turns =
        g[1] ? over_gaps(s, OP(multiply, skew(s, OP(matmul, f[1], ADJOINT(g[1]))), K(0.5)), f[0])
             : NULL;
    return between(s, ADJOINT(f[1]), turns, g[0], f[1]);
}

const vn_op vn_op_raw_eigh = {
    {"eigh", .returns_list = true, .parameters = {OPERAND("x"), REQUIRED("vectors", BOOLEAN)}},
    .infer = infer_eigh,
    .kernel = VN_KERNEL_eigh,
    .list_vjp = eigh_vjp};

static bool diagonalise(vn_call *call, vn_scope *s, bool with_vectors, vn_stack *a, vn_tensor **f) {
    if (!vn_stack_read(s, call, true, a)) return false;
    a->x = TRIL(a->x, 0);
    vn_stack_screen(s, a);
    return CALL_INTO(f, raw_eigh, TENSOR(vn_scope_mirror(s, a->x)), BOOLEAN(with_vectors));
}

static bool eigh(vn_call *call, vn_scope *s, vn_tensor_list *out) {
    vn_stack a;
    vn_tensor *f[VN_MAX_OUTPUTS];
    if (!diagonalise(call, s, true, &a, f)) return vn_stack_unknown_results(s, call, "rm", out);
    vn_tensor *vectors = ADJOINT(f[1]);
    if (f[1]->storage && f[1]->size > 0)
        vectors = OP(multiply, vectors, OP(conj, phases(s, vectors)));
    return RESULTS(vn_stack_result(s, &a, f[0]), vn_stack_result(s, &a, vectors));
}

LIST_ROW(eigh, "linalg.eigh", "linalg", eigh,
         "The eigenvalues of a Hermitian matrix, rising, and its eigenvectors as columns. It reads "
         "only the lower triangle. The largest element of each vector is real and positive; in a "
         "near tie, the earlier one.",
         "vn.linalg.eigh{{2, 0}, {0, 1}}", OPERAND("x"));

static vn_tensor *eigvalsh(vn_call *call, vn_scope *s) {
    vn_stack a;
    vn_tensor *f[VN_MAX_OUTPUTS];
    if (diagonalise(call, s, false, &a, f)) return vn_stack_result(s, &a, f[0]);
    call->dtype = vn_dtypes[call->dtype].part;
    return NULL;
}

ROW(eigvalsh, "linalg.eigvalsh", "linalg", eigvalsh, "The eigenvalues of `eigh` alone.",
    "vn.linalg.eigvalsh{{2, 0}, {0, 1}}", OPERAND("x"));

enum { VALUES_ALONE, REDUCED, FULL };

static vn_status infer_svd(vn_call *call, vn_error *err) {
    const vn_tensor *x = call->task.inputs[0];
    const int64_t m = vn_rows(x), n = vn_columns(x), k = vn_stack_rank(x),
                  form = call->arguments[1].integer;
    call->results[0] = (vn_result){vn_dtypes[x->dtype].part, vn_stack_shape(x, k, VN_NO_AXIS)};
    call->results[1] = (vn_result){x->dtype, vn_stack_shape(x, m, form == FULL ? m : k)};
    call->results[2] = (vn_result){x->dtype, vn_stack_shape(x, form == FULL ? n : k, n)};
    call->result_count = form == VALUES_ALONE ? 1 : 3;
    return vn_shape_check(&call->results[2].shape, true, err);
}

/* Townsend's formula, with each difference of squares split so that it cannot overflow. */
static vn_tensor *svd_vjp(vn_scope *s, const vn_task *task, vn_tensor *const *g, int64_t input) {
    vn_tensor *x = task->inputs[input],
              *f[VN_MAX_OUTPUTS] = {task->outputs[0], task->outputs[1], task->outputs[2]};
    if (!f[1]) CALL_INTO(f, raw_svd, TENSOR(x), INTEGER(REDUCED));
    vn_tensor *values = f[0], *u = f[1], *vh = vn_scope_first(s, f[2], 2, vn_rows(x));
    if (!g[1] && !g[2]) return between(s, u, NULL, g[0], vh);
    vn_tensor *gu = g[1] ? g[1] : OP(zeros_like, u),
              *gvh = vn_scope_leading_upstream(s, g[2], f[2], 2, vn_rows(x));
    vn_tensor *inside = OP(matmul, gvh, ADJOINT(vh));
    vn_tensor *left = skew(s, OP(matmul, ADJOINT(u), gu)), *right = skew(s, ADJOINT(inside));
    vn_tensor *together = over_gaps(s, OP(add, left, right), values);
    vn_tensor *apart =
        OP(chain_divide, OP(subtract, left, right), OP(add, AS_ROW(values), AS_COLUMN(values)));
    vn_tensor *gradient = between(s, u, OP(multiply, OP(add, together, apart), K(0.5)), g[0], vh);
    if (vn_rows(x) == vn_columns(x)) return gradient;
    vn_tensor *outside = OP(subtract, gvh, OP(matmul, inside, vh));
    return OP(add, gradient, OP(matmul, u, OP(chain_divide, outside, AS_COLUMN(values))));
}

const vn_op vn_op_raw_svd = {
    {"svd", .returns_list = true, .parameters = {OPERAND("x"), REQUIRED("form", INTEGER)}},
    .infer = infer_svd,
    .run = vn_stack_run,
    .kernel = VN_KERNEL_svd,
    .list_vjp = svd_vjp};

/* Gives the values, U and Vh. The kernels take wide matrices, so a tall one goes in transposed. */
static bool decompose(vn_call *call, vn_scope *s, int form, vn_stack *a, vn_tensor **f) {
    if (!vn_stack_read(s, call, false, a)) return false;
    const bool is_tall = !call->has_placeholder && vn_rows(a->x) > vn_columns(a->x);
    vn_stack_screen(s, a);
    CALL_INTO(f, raw_svd, TENSOR(is_tall ? vn_scope_move_axis(s, a->x, -1, -2) : a->x),
              INTEGER(form));
    if (is_tall && form != VALUES_ALONE) {
        vn_tensor *u = vn_scope_move_axis(s, f[2], -1, -2);
        f[2] = vn_scope_move_axis(s, f[1], -1, -2);
        f[1] = u;
    }
    return s->status == VN_OK;
}

static bool svd(vn_call *call, vn_scope *s, vn_tensor_list *out) {
    vn_stack a;
    vn_tensor *f[VN_MAX_OUTPUTS];
    const int form = !vn_call_has(call, 1) || vn_call_flag(call, 1) ? FULL : REDUCED;
    if (!decompose(call, s, form, &a, f)) return vn_stack_unknown_results(s, call, "mrm", out);
    vn_tensor *u = f[1], *vh = f[2];
    if (u->storage && a.x->size > 0) {
        const int64_t k = vn_stack_rank(a.x);
        const int last = u->shape.rank - 1;
        vn_tensor *turns = phases(s, vn_scope_first(s, u, 1, k));
        vh = OP(
            multiply, vh,
            vn_scope_move_axis(s, vn_scope_pad(s, turns, last, 0, vn_rows(vh) - k, K(1)), -1, -2));
        u = OP(multiply, u, OP(conj, vn_scope_pad(s, turns, last, 0, vn_columns(u) - k, K(1))));
    }
    return RESULTS(vn_stack_result(s, &a, u), vn_stack_result(s, &a, f[0]),
                   vn_stack_result(s, &a, vh));
}

LIST_ROW(svd, "linalg.svd", "linalg", svd,
         "U, the singular values S, falling, and Vh, whose product is x. U and Vh are square "
         "unless `full_matrices = false`. The columns of U have their signs as those of `eigh` do.",
         "vn.linalg.svd{{0, 2}, {3, 0}}", OPERAND("x"), OPTION("full_matrices", BOOLEAN));

static vn_tensor *svdvals(vn_call *call, vn_scope *s) {
    vn_stack a;
    vn_tensor *f[VN_MAX_OUTPUTS];
    if (decompose(call, s, VALUES_ALONE, &a, f)) return vn_stack_result(s, &a, f[0]);
    call->dtype = vn_dtypes[call->dtype].part;
    return NULL;
}

ROW(svdvals, "linalg.svdvals", "linalg", svdvals, "The singular values of `svd` alone.",
    "vn.linalg.svdvals{{0, 2}, {3, 0}}", OPERAND("x"));
