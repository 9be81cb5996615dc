/* Going through a stack of matrices, and the QR factorisation. linalg.h explains the bounds. */
#include "reference/linalg.h"

#include <string.h>

#include "tensor/pool.h"

static size_t bytes_of(vn_matrix x) { return (size_t)(x.rows * x.columns) * sizeof(vn_wide); }

vn_matrix vn_matrix_new(vn_matrix_job *j, int64_t rows, int64_t columns) {
    vn_matrix x = {NULL, rows, columns, columns, 1};
    void *block = NULL;
    if (j->status == VN_OK) j->status = vn_pool_allocate(bytes_of(x), &block, j->err);
    if (j->status != VN_OK) return x;
    x.elements = memset(block, 0, bytes_of(x));
    return j->held[j->count++] = x;
}

void vn_matrix_load(const vn_matrix_job *j, int input, vn_matrix values, vn_matrix radii) {
    const vn_tensor *x = j->task->inputs[input];
    int64_t index[VN_MAX_RANK] = {0};
    vn_index_of(j->index * values.rows * values.columns, &x->shape, index);
    for (int64_t at = 0; at < values.rows * values.columns; at++, vn_next_index(index, &x->shape)) {
        const vn_cell cell = vn_cell_rounded(vn_cell_at(x, index, x->shape.rank), x->dtype);
        values.elements[at] = cell.value;
        radii.elements[at] = vn_cell_radius(cell);
    }
}

void vn_matrix_store(const vn_matrix_job *j, int output, int64_t at, vn_wide value,
                     long double radius) {
    const vn_tensor *out = j->task->outputs[output];
    if (!vn_dtype_is_complex(out->dtype)) value = creall(value);
    vn_cell cell = {value};
    if (vn_dtype_is_floating(out->dtype)) {
        const vn_precision p = vn_precision_of(out->dtype);
        if (vn_wide_is_finite(value)) radius += 4 * p.unit * vn_wide_size(value) + p.tiny;
        cell = (vn_cell){value, radius, radius, true, true};
    }
    if (!isfinite(radius) || vn_wide_has_nan(value) || j->may_overflow)
        cell = vn_cell_unconstrained(value);
    vn_cell_store(out, j->index * (out->size / vn_matrix_count(j->task->inputs[0])) + at, cell);
}

static vn_status do_matrix(vn_matrix_job *j, vn_status (*work)(vn_matrix_job *)) {
    const vn_tensor *x = j->task->inputs[0];
    const int64_t m = vn_rows(x), n = vn_columns(x);
    j->a = vn_matrix_new(j, m, n);
    j->radii = vn_matrix_new(j, m, n);
    VN_TRY(j->status);
    vn_matrix_load(j, 0, j->a, j->radii);
    const vn_precision p = vn_precision_of(x->dtype);
    /* In norm, the error grows about as the side does. Complex products lose twice as much. */
    j->share = (2.0L * vn_max(m, n) + 16) * p.unit * (vn_dtype_is_complex(x->dtype) ? 2 : 1);
    j->floor = 4 * ldexpl(1, vn_dtypes[x->dtype].min_exponent);
    j->is_exact = true;
    for (int64_t at = 0; at < m * n; at++) {
        j->is_exact &= j->radii.elements[at] == 0;
        j->may_overflow |= vn_wide_size(j->a.elements[at]) > p.largest / (4.0L * m * n);
    }
    enum { NANOSECONDS_A_STEP = 40 };
    vn_reference_count_work(NANOSECONDS_A_STEP * m * n * vn_min(m, n));
    return work(j);
}

vn_status vn_for_each_matrix(const vn_task *task, vn_status (*work)(vn_matrix_job *),
                             vn_error *err) {
    for (int64_t index = 0; index < vn_matrix_count(task->inputs[0]); index++) {
        vn_matrix_job j = {task, index, .err = err};
        const vn_status status = do_matrix(&j, work);
        while (j.count-- > 0) vn_pool_release(j.held[j.count].elements, bytes_of(j.held[j.count]));
        VN_TRY(status);
    }
    return VN_OK;
}

/* Multiplies the columns of x from `first` on by I - tau v v^H, where v is 1 in row k and column k
 * of `a` below that. */
static void reflect(vn_matrix x, int64_t first, vn_matrix a, int64_t k, vn_wide tau) {
    for (int64_t column = first; column < x.columns; column++) {
        vn_wide dot = AT(x, k, column);
        for (int64_t i = k + 1; i < a.rows; i++) dot += conjl(AT(a, i, k)) * AT(x, i, column);
        AT(x, k, column) -= tau * dot;
        for (int64_t i = k + 1; i < a.rows; i++) AT(x, i, column) -= tau * dot * AT(a, i, k);
    }
}

void vn_matrix_qr(vn_matrix a, vn_matrix q, bool is_complex, const vn_matrix *margins) {
    const int64_t steps = vn_min(a.rows, a.columns);
    for (int64_t k = 0; k < steps; k++) {
        const vn_wide head = AT(a, k, k);
        long double rest = cimagl(head) * cimagl(head);
        for (int64_t i = k + 1; i < a.rows; i++) rest += vn_wide_square(AT(a, i, k));
        const bool may_reflect = is_complex || k + 1 < a.rows;
        if (margins)
            REAL_AT(*margins, k) = may_reflect ? fminl(fabsl(creall(head)), sqrtl(rest)) : INFINITY;
        if (rest == 0) continue;
        const long double beta =
            -copysignl(sqrtl(creall(head) * creall(head) + rest), creall(head));
        for (int64_t i = k + 1; i < a.rows; i++) AT(a, i, k) /= head - beta;
        AT(a, k, k) = beta;
        AT(q, k, k) = (beta - head) / beta; /* tau waits here */
        reflect(a, k + 1, a, k, conjl(AT(q, k, k)));
    }
    for (int64_t k = q.columns - 1; k >= 0; k--) {
        const vn_wide tau = AT(q, k, k);
        AT(q, k, k) = 1;
        if (k < steps) reflect(q, k, a, k, tau);
        for (int64_t i = k + 1; k < steps && i < a.rows; i++) AT(a, i, k) = 0;
    }
}

/* E changes column k of A by at most errors[k]. Column k of Q then moves by at most twice the norm
 * of the first k + 1 columns of E R^-1, and R follows from R = Q^H A. */
static vn_status qr(vn_matrix_job *j) {
    const vn_matrix a = j->a;
    const int64_t m = a.rows, n = a.columns, steps = vn_min(m, n),
                  width = vn_columns(j->task->outputs[0]);
    const vn_matrix q = vn_matrix_new(j, m, width), margins = vn_matrix_new(j, steps, 1);
    const vn_matrix lengths = vn_matrix_new(j, n, 1), errors = vn_matrix_new(j, n, 1),
                    room = vn_matrix_new(j, n, 1);
    VN_TRY(j->status);
    for (int64_t k = 0; k < n; k++) {
        long double length = 0, radius = 0;
        for (int64_t i = 0; i < m; i++) {
            length += vn_wide_square(AT(a, i, k));
            radius += vn_wide_square(AT(j->radii, i, k));
        }
        REAL_AT(lengths, k) = sqrtl(length);
        REAL_AT(errors, k) = j->share * (sqrtl(length) + j->floor) + sqrtl(radius * steps);
    }
    vn_matrix_qr(a, q, vn_dtype_is_complex(j->task->inputs[0]->dtype), &margins);
    long double squares = 0, drift = 0;
    bool is_untouched = j->is_exact; /* no step before this one has rounded */
    for (int64_t k = 0; k < m; k++) {
        const bool is_last_of_real = k < steps && isinf(REAL_AT(margins, k));
        if (k < steps && !is_last_of_real) {
            const long double doubt =
                is_untouched ? -1 : REAL_AT(errors, k) + drift * REAL_AT(lengths, k);
            const long double reach =
                vn_inverse_row_length(vn_matrix_transposed(a), false, k, errors, room);
            squares += reach * reach;
            drift = REAL_AT(margins, k) > doubt && squares < 0.25L ? 2 * sqrtl(squares) + j->share
                                                                   : INFINITY;
            is_untouched &= REAL_AT(margins, k) == 0 && SIZE_AT(q, k, k) == 1;
        }
        if (k >= steps) drift = INFINITY; /* any basis of the rest will do */
        if (isinf(drift)) squares = INFINITY;
        for (int64_t i = 0; k < width && i < m; i++)
            vn_matrix_store(j, 0, i * width + k, AT(q, i, k), drift);
        for (int64_t i = 0; i < n; i++) {
            vn_matrix_store(j, 1, k * n + i, AT(a, k, i),
                            drift * REAL_AT(lengths, i) + REAL_AT(errors, i));
        }
    }
    return VN_OK;
}

vn_status vn_reference_qr(const vn_task *task, vn_error *err) {
    return vn_for_each_matrix(task, qr, err);
}
