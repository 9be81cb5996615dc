/* Eigenvalues and singular values, by Jacobi's rotations. E moves each value by at most its own
 * norm (Weyl), and turns each vector by that over the gap to the nearest other value (Davis and
 * Kahan). */
#include "reference/linalg.h"

enum { MOST_SWEEPS = 60 };

#define NEGLIGIBLE 0x1p-63L

/* The unitary matrix {{c, -s}, {conj(s), c}}. */
typedef struct rotation {
    long double c;
    vn_wide s;
} rotation;

/* The one that diagonalises {{first, between}, {conj(between), second}} from both sides. */
static rotation rotation_for(long double first, long double second, vn_wide between) {
    const long double cotangent = (second - first) / (2 * vn_wide_size(between));
    const long double tangent = copysignl(1, cotangent) / (fabsl(cotangent) + hypotl(1, cotangent));
    const long double c = 1 / hypotl(1, tangent);
    return (rotation){c, c * tangent * vn_wide_phase(between)};
}

static void rotate_rows(vn_matrix x, int64_t p, int64_t q, rotation r) {
    for (int64_t k = 0; k < x.columns; k++) {
        const vn_wide first = AT(x, p, k), second = AT(x, q, k);
        AT(x, p, k) = r.c * first - r.s * second;
        AT(x, q, k) = conjl(r.s) * first + r.c * second;
    }
}

static vn_wide row_product(vn_matrix x, int64_t p, int64_t q) {
    vn_wide sum = 0;
    for (int64_t k = 0; k < x.columns; k++) sum += AT(x, p, k) * conjl(AT(x, q, k));
    return sum;
}

/* Rotates `a` until it is diagonal, or if it is not Hermitian until its rows are orthogonal.
 * `turns` gets the product of the rotations, and `values` the diagonal or the lengths of the rows.
 */
static void iterate(vn_matrix a, bool is_hermitian, vn_matrix turns, vn_matrix values) {
    for (int64_t i = 0; i < a.rows; i++) AT(turns, i, i) = 1;
    bool has_turned = true;
    for (int sweep = 0; has_turned && sweep < MOST_SWEEPS; sweep++) {
        has_turned = false;
        for (int64_t p = 0; p < a.rows; p++) {
            for (int64_t q = p + 1; q < a.rows; q++) {
                const long double first = creall(is_hermitian ? AT(a, p, p) : row_product(a, p, p));
                const long double second =
                    creall(is_hermitian ? AT(a, q, q) : row_product(a, q, q));
                const vn_wide between = is_hermitian ? AT(a, p, q) : row_product(a, p, q);
                if (vn_wide_size(between) <= NEGLIGIBLE * sqrtl(fabsl(first * second) * a.columns))
                    continue;
                const rotation r = rotation_for(first, second, between);
                rotate_rows(a, p, q, r);
                rotate_rows(turns, p, q, r);
                has_turned = true;
                if (!is_hermitian) continue;
                rotate_rows(vn_matrix_transposed(a), p, q, (rotation){r.c, conjl(r.s)});
                AT(a, p, q) = AT(a, q, p) = 0;
            }
        }
    }
    for (int64_t i = 0; i < a.rows; i++) {
        REAL_AT(values, i) =
            is_hermitian ? creall(AT(a, i, i)) : sqrtl(creall(row_product(a, i, i)));
    }
}

/* Fills `order` with the indices of the values, rising or falling. */
static void rank_values(vn_matrix values, bool falling, vn_matrix order) {
    for (int64_t i = 0; i < values.rows; i++) {
        int64_t rank = 0;
        for (int64_t k = 0; k < values.rows; k++) {
            const long double own = REAL_AT(values, i), other = REAL_AT(values, k);
            rank += other == own ? k < i : (other > own) == falling;
        }
        REAL_AT(order, rank) = i;
    }
}

/* The norm of E. Methods that scale the matrix lose nothing to underflow but the input's own. */
static long double backward_error(const vn_matrix_job *j) {
    long double squares = 0, radii = 0;
    for (int64_t i = 0; i < j->a.rows; i++) {
        squares += creall(row_product(j->a, i, i));
        radii += creall(row_product(j->radii, i, i));
    }
    return j->share * (sqrtl(squares) + j->floor) + sqrtl(radii);
}

/* How far vector i may turn. `gap` starts as the distance to any value that is not listed. */
static long double turn_of(const vn_matrix_job *j, vn_matrix values, int64_t i, long double error,
                           long double gap) {
    for (int64_t k = 0; k < values.rows; k++) {
        if (k != i) gap = fminl(gap, fabsl(REAL_AT(values, k) - REAL_AT(values, i)));
    }
    return 4 * error < gap ? 2 * error / gap + j->share : INFINITY;
}

static vn_status eigh(vn_matrix_job *j) {
    const int64_t n = j->a.rows;
    const vn_matrix turns = vn_matrix_new(j, n, n), values = vn_matrix_new(j, n, 1),
                    order = vn_matrix_new(j, n, 1);
    VN_TRY(j->status);
    for (int64_t i = 0; i < n; i++) {
        AT(j->a, i, i) = creall(AT(j->a, i, i));
        for (int64_t k = 0; k < i; k++) {
            AT(j->a, k, i) = conjl(AT(j->a, i, k));
            AT(j->radii, k, i) = AT(j->radii, i, k);
        }
    }
    const long double error = backward_error(j);
    iterate(j->a, true, turns, values);
    rank_values(values, false, order);
    for (int64_t rank = 0; rank < n; rank++) {
        const int64_t i = (int64_t)REAL_AT(order, rank);
        const long double turn = turn_of(j, values, i, error, INFINITY);
        vn_matrix_store(j, 0, rank, AT(values, i, 0), error);
        for (int64_t k = 0; j->task->outputs[1] && k < n; k++)
            vn_matrix_store(j, 1, rank * n + k, AT(turns, i, k), turn);
    }
    return VN_OK;
}

/* The orthogonal rows are the right vectors but for their lengths. A QR factorisation divides those
 * out, and supplies the vectors that rows of zeros, or a full basis, still need. */
static vn_status svd(vn_matrix_job *j) {
    const int64_t m = j->a.rows, n = j->a.columns;
    const vn_tensor *right = j->task->outputs[2];
    const vn_matrix turns = vn_matrix_new(j, m, m), values = vn_matrix_new(j, m, 1),
                    order = vn_matrix_new(j, m, 1);
    const vn_matrix sorted = vn_matrix_new(j, n, m),
                    basis = vn_matrix_new(j, n, right ? vn_rows(right) : 1);
    VN_TRY(j->status);
    const long double error = backward_error(j);
    iterate(j->a, false, turns, values);
    rank_values(values, true, order);
    for (int64_t rank = 0; rank < m; rank++) {
        const int64_t i = (int64_t)REAL_AT(order, rank);
        vn_matrix_store(j, 0, rank, AT(values, i, 0), error);
        for (int64_t k = 0; k < n; k++) AT(sorted, k, rank) = AT(j->a, i, k);
    }
    if (!right) return VN_OK;
    vn_matrix_qr(sorted, basis, true, NULL);
    for (int64_t rank = 0; rank < basis.columns; rank++) {
        const int64_t i = rank < m ? (int64_t)REAL_AT(order, rank) : 0;
        const long double turn =
            rank < m ? turn_of(j, values, i, error, REAL_AT(values, i)) : INFINITY;
        const vn_wide phase = rank < m ? vn_wide_phase(AT(sorted, rank, rank)) : 1;
        for (int64_t k = 0; rank < m && k < m; k++)
            vn_matrix_store(j, 1, k * m + rank, conjl(AT(turns, i, k)), turn);
        for (int64_t k = 0; k < n; k++)
            vn_matrix_store(j, 2, rank * n + k, AT(basis, k, rank) * phase, turn);
    }
    return VN_OK;
}

vn_status vn_reference_eigh(const vn_task *task, vn_error *err) {
    return vn_for_each_matrix(task, eigh, err);
}
vn_status vn_reference_svd(const vn_task *task, vn_error *err) {
    return vn_for_each_matrix(task, svd, err);
}
