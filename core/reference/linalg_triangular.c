/* Elimination: Cholesky and LU factors, solutions and determinants. Its backward error follows the
 * scale of each row and each column: E = diag(rows) F diag(columns), for some F of norm at most 1.
 */
#include "reference/linalg.h"

/* Past this share of the way to a singular matrix, first order says nothing. */
#define MOST_SENSITIVITY 0.5L

typedef struct scales {
    vn_matrix rows, columns;
} scales;

long double vn_inverse_row_length(vn_matrix t, bool has_unit_diagonal, int64_t i, vn_matrix weights,
                                  vn_matrix room) {
    const int64_t width = vn_min(t.rows, t.columns), last = vn_min(i, width - 1);
    long double squares = i < width ? 0 : vn_wide_square(AT(weights, i, 0));
    for (int64_t k = last; k >= 0; k--) {
        vn_wide sum = i < width ? k == i : -AT(t, i, k);
        for (int64_t later = k + 1; later <= last; later++)
            sum -= AT(room, later, 0) * AT(t, later, k);
        AT(room, k, 0) = has_unit_diagonal ? sum : sum / AT(t, k, k);
        squares += vn_wide_square(AT(room, k, 0) * REAL_AT(weights, k));
    }
    return isnan(squares) ? INFINITY : sqrtl(squares);
}

/* The sum of |t[i][k]| lengths[k] for k from `first` to i. Elements that `t` does not store count
 * as the identity's. */
static long double weighted_row(vn_matrix t, bool has_unit_diagonal, int64_t i, int64_t first,
                                vn_matrix lengths) {
    const int64_t width = vn_min(t.rows, t.columns);
    long double sum =
        first > i ? 0
                  : REAL_AT(lengths, i) * (has_unit_diagonal || i >= width ? 1 : SIZE_AT(t, i, i));
    for (int64_t k = first; k < vn_min(i, width); k++)
        sum += SIZE_AT(t, i, k) * REAL_AT(lengths, k);
    return sum;
}

static vn_status cholesky(vn_matrix_job *j) {
    const vn_matrix a = j->a;
    const int64_t n = a.rows;
    const vn_matrix weights = vn_matrix_new(j, n, 1), lengths = vn_matrix_new(j, n, 1),
                    room = vn_matrix_new(j, n, 1);
    VN_TRY(j->status);
    long double share = j->share, squares = 0;
    for (int64_t i = 0; i < n; i++) {
        REAL_AT(weights, i) = sqrtl(creall(AT(a, i, i)) + j->floor / j->share);
        for (int64_t k = 0; k <= i; k++) {
            share = fmaxl(share, j->share + n * SIZE_AT(j->radii, i, k) /
                                                (REAL_AT(weights, i) * REAL_AT(weights, k)));
            vn_wide sum = AT(a, i, k);
            for (int64_t l = 0; l < k; l++) sum -= AT(a, i, l) * conjl(AT(a, k, l));
            if (k == i && !(creall(sum) > 0))
                return vn_refuse_matrix(j->task->inputs[0], j->index, VN_INDEFINITE, j->err);
            AT(a, i, k) = k == i ? sqrtl(creall(sum)) : sum / creall(AT(a, k, k));
        }
    }
    for (int64_t i = 0; i < n; i++) {
        REAL_AT(lengths, i) = sqrtl(share) * vn_inverse_row_length(a, false, i, weights, room);
        squares += vn_wide_square(AT(lengths, i, 0));
        const long double factor = squares < MOST_SENSITIVITY ? 1 / (1 - squares) : INFINITY;
        for (int64_t k = 0; k < n; k++) {
            const long double radius =
                k > i ? 0 : factor * REAL_AT(lengths, k) * weighted_row(a, false, i, k, lengths);
            vn_matrix_store(j, 0, i * n + k, k > i ? 0 : AT(a, i, k), radius);
        }
    }
    return VN_OK;
}

/* The size by which LAPACK chooses a pivot. */
static long double pivot_size(vn_wide z) { return fabsl(creall(z)) + fabsl(cimagl(z)); }

static void swap_rows(vn_matrix x, int64_t first, int64_t second) {
    for (int64_t k = 0; k < x.columns; k++) {
        const vn_wide kept = AT(x, first, k);
        AT(x, first, k) = AT(x, second, k);
        AT(x, second, k) = kept;
    }
}

/* Overwrites the job's matrix with L and U. Its radii follow the exchanges of rows. */
static void eliminate(vn_matrix_job *j, vn_matrix pivots) {
    const vn_matrix a = j->a;
    for (int64_t k = 0; k < pivots.rows; k++) {
        int64_t best = k;
        for (int64_t i = k + 1; i < a.rows; i++) {
            if (pivot_size(AT(a, i, k)) > pivot_size(AT(a, best, k))) best = i;
        }
        REAL_AT(pivots, k) = best;
        swap_rows(a, k, best);
        swap_rows(j->radii, k, best);
        for (int64_t i = k + 1; i < a.rows && AT(a, k, k) != 0; i++) {
            AT(a, i, k) /= AT(a, k, k);
            for (int64_t l = k + 1; l < a.columns; l++) AT(a, i, l) -= AT(a, i, k) * AT(a, k, l);
        }
    }
}

/* The least scales that cover the rounding errors, which go by |L| |U| once the matrix is factored,
 * and the radii. It overwrites the radii. */
static scales find_scales(vn_matrix_job *j, bool is_factored) {
    const vn_matrix a = j->a;
    const scales e = {vn_matrix_new(j, a.rows, 1), vn_matrix_new(j, a.columns, 1)};
    for (int64_t i = 0; i < a.rows && j->status == VN_OK; i++) {
        for (int64_t k = 0; k < a.columns; k++) {
            long double size = is_factored && k < i ? 0 : SIZE_AT(a, i, k);
            for (int64_t l = 0; is_factored && l < i && l <= k; l++)
                size += (SIZE_AT(a, i, l) + j->floor) * SIZE_AT(a, l, k);
            AT(j->radii, i, k) =
                j->share * size + j->floor + vn_max(a.rows, a.columns) * SIZE_AT(j->radii, i, k);
            REAL_AT(e.rows, i) = fmaxl(REAL_AT(e.rows, i), SIZE_AT(j->radii, i, k));
        }
        for (int64_t k = 0; k < a.columns; k++) {
            REAL_AT(e.columns, k) =
                fmaxl(REAL_AT(e.columns, k), SIZE_AT(j->radii, i, k) / REAL_AT(e.rows, i));
        }
    }
    return e;
}

/* With G = L^-1 E U^-1, whose elements are at most down[i] across[k], L changes by L times the part
 * of G below the diagonal, and U by the rest of G times U. From a step whose pivot another row
 * could win, nothing is constrained. */
static vn_status lu(vn_matrix_job *j) {
    const vn_matrix a = j->a, u = vn_matrix_transposed(a);
    const int64_t m = a.rows, n = a.columns, steps = vn_min(m, n);
    const vn_matrix pivots = vn_matrix_new(j, steps, 1), room = vn_matrix_new(j, steps, 1);
    const vn_matrix down = vn_matrix_new(j, m, 1), across = vn_matrix_new(j, n, 1);
    VN_TRY(j->status);
    eliminate(j, pivots);
    const scales e = find_scales(j, true);
    VN_TRY(j->status);
    for (int64_t i = 0; i < m; i++)
        REAL_AT(down, i) = 2 * vn_inverse_row_length(a, true, i, e.rows, room);
    for (int64_t k = 0; k < n; k++)
        REAL_AT(across, k) = vn_inverse_row_length(u, false, k, e.columns, room);
    int64_t sure = 0;
    for (bool is_sure = true; is_sure && sure < steps; sure += is_sure) {
        const long double lead = pivot_size(AT(a, sure, sure));
        const bool is_given = sure == 0 && j->is_exact &&
                              !vn_dtype_is_complex(j->task->output->dtype) && lead > j->floor;
        for (int64_t i = sure + 1; i < m && !is_given; i++) {
            const long double doubt =
                2 * REAL_AT(across, sure) * weighted_row(a, true, i, sure, down);
            is_sure &= pivot_size(AT(a, i, sure) * AT(a, sure, sure)) + doubt * lead < lead;
        }
    }
    for (int64_t i = 0; i < m; i++) {
        for (int64_t k = 0; k < n; k++) {
            const long double radius =
                k < i ? REAL_AT(across, k) * weighted_row(a, true, i, k + 1, down)
                      : REAL_AT(down, i) * weighted_row(u, false, k, i, across);
            vn_matrix_store(j, 0, i * n + k, AT(a, i, k),
                            i < sure || sure == steps ? radius : INFINITY);
        }
        if (i < steps) vn_matrix_store(j, 1, i, REAL_AT(pivots, i) + 1, i < sure ? 0 : INFINITY);
    }
    return VN_OK;
}

/* x becomes t^-1 x, for one triangle of t. */
static void substitute(vn_matrix t, bool upper, bool has_unit_diagonal, vn_matrix x) {
    for (int64_t step = 0; step < t.rows; step++) {
        const int64_t i = upper ? t.rows - 1 - step : step, first = upper ? i + 1 : 0;
        for (int64_t k = 0; k < x.columns; k++) {
            for (int64_t l = first; l < first + step; l++) AT(x, i, k) -= AT(t, i, l) * AT(x, l, k);
            if (!has_unit_diagonal) AT(x, i, k) /= AT(t, i, i);
        }
    }
}

static void divide_by_matrix(const vn_matrix_job *j, bool is_factored, vn_matrix x) {
    if (is_factored) substitute(j->a, false, true, x);
    substitute(j->a, is_factored || j->task->substitute.upper, false, x);
}

/* Fills `inverse`, and `lengths` with those of the rows of inverse diag(e.rows). Gives the norm of
 * diag(e.columns) inverse diag(e.rows): the share of the way to a singular matrix that E may go. */
static long double invert(const vn_matrix_job *j, bool is_factored, scales e, vn_matrix inverse,
                          vn_matrix lengths) {
    long double total = 0;
    for (int64_t i = 0; i < inverse.rows; i++) AT(inverse, i, i) = 1;
    divide_by_matrix(j, is_factored, inverse);
    for (int64_t i = 0; i < inverse.rows; i++) {
        long double squares = 0;
        for (int64_t k = 0; k < inverse.rows; k++)
            squares += vn_wide_square(AT(inverse, i, k) * REAL_AT(e.rows, k));
        REAL_AT(lengths, i) = sqrtl(squares);
        total += squares * vn_wide_square(AT(e.columns, i, 0));
    }
    return isnan(total) ? INFINITY : sqrtl(total);
}

static bool has_lost_a_pivot(const vn_matrix_job *j) {
    const long double least = 2 * vn_precision_of(j->task->output->dtype).unit * VN_LEAST_PIVOT_EPS;
    for (int64_t k = 0; k < j->a.rows; k++) {
        long double cancelled = 0;
        for (int64_t l = 0; l < k; l++)
            cancelled += pivot_size(AT(j->a, k, l)) * pivot_size(AT(j->a, l, k));
        if (pivot_size(AT(j->a, k, k)) <= least * cancelled) return true;
    }
    return false;
}

/* The solution changes by A^-1 (the change of B, less E X). */
static vn_status solve_system(vn_matrix_job *j, bool factors) {
    const int64_t n = j->a.rows, sides = vn_columns(j->task->output);
    const vn_matrix x = vn_matrix_new(j, n, sides), radii = vn_matrix_new(j, n, sides),
                    pivots = vn_matrix_new(j, n, 1);
    const vn_matrix inverse = vn_matrix_new(j, n, n), lengths = vn_matrix_new(j, n, 1);
    VN_TRY(j->status);
    vn_matrix_load(j, 1, x, radii);
    if (factors) eliminate(j, pivots);
    if (factors && has_lost_a_pivot(j))
        return vn_refuse_matrix(j->task->inputs[0], j->index, VN_SINGULAR, j->err);
    for (int64_t k = 0; factors && k < n; k++) {
        swap_rows(x, k, (int64_t)REAL_AT(pivots, k));
        swap_rows(radii, k, (int64_t)REAL_AT(pivots, k));
    }
    const scales e = find_scales(j, factors);
    VN_TRY(j->status);
    const long double sensitivity = invert(j, factors, e, inverse, lengths);
    const vn_precision p = vn_precision_of(j->task->output->dtype);
    long double widest = 0;
    for (int64_t i = 0; i < n; i++) widest = fmaxl(widest, fmaxl(REAL_AT(e.rows, i) / j->share, 1));
    divide_by_matrix(j, factors, x);
    for (int64_t k = 0; k < sides; k++) {
        long double squares = 0, largest = 0;
        for (int64_t i = 0; i < n; i++) {
            squares += vn_wide_square((SIZE_AT(x, i, k) + j->floor) * REAL_AT(e.columns, i));
            largest = fmaxl(largest, SIZE_AT(x, i, k));
        }
        const bool is_sure = sensitivity < MOST_SENSITIVITY && 4 * n * widest * largest < p.largest;
        for (int64_t i = 0; i < n; i++) {
            long double radius = REAL_AT(lengths, i) * sqrtl(squares);
            for (int64_t l = 0; l < n; l++)
                radius += SIZE_AT(inverse, i, l) * (SIZE_AT(radii, l, k) + 2 * (double)n * p.tiny);
            vn_matrix_store(j, 0, i * sides + k, AT(x, i, k),
                            is_sure ? radius / (1 - sensitivity) : INFINITY);
        }
    }
    return VN_OK;
}

static vn_status solve_general(vn_matrix_job *j) { return solve_system(j, true); }
static vn_status solve_triangular(vn_matrix_job *j) { return solve_system(j, false); }

/* Its logarithm changes by the trace of A^-1 E. Near a singular matrix, Hadamard's inequality
 * bounds the change of the determinant itself. */
static vn_status determinant(vn_matrix_job *j) {
    const int64_t n = j->a.rows;
    const vn_matrix pivots = vn_matrix_new(j, n, 1), inverse = vn_matrix_new(j, n, n),
                    lengths = vn_matrix_new(j, n, 1);
    VN_TRY(j->status);
    long double log_volume = 0, log_size = 0, logs = 0;
    eliminate(j, pivots);
    const scales e = find_scales(j, true);
    VN_TRY(j->status);
    vn_wide sign = 1, product = 1;
    int64_t exponent = 0;
    for (int64_t k = 0; k < n; k++) {
        const vn_wide pivot = AT(j->a, k, k) * (REAL_AT(pivots, k) == k ? 1 : -1);
        int more = 0;
        frexpl(vn_wide_size(product *= pivot), &more);
        product *= ldexpl(1, -more);
        exponent += more;
        sign *= pivot == 0 ? 0 : vn_wide_phase(pivot);
        log_size += logl(vn_wide_size(pivot));
        logs += fabsl(logl(vn_wide_size(pivot)));
        log_volume += logl(REAL_AT(e.rows, k) / j->share * REAL_AT(e.columns, k) * sqrtl(n));
    }
    const long double sensitivity = invert(j, true, e, inverse, lengths);
    const long double drift =
        sensitivity < MOST_SENSITIVITY ? sqrtl(n) * sensitivity / (1 - sensitivity) : INFINITY;
    if (j->task->outputs[1]) {
        const bool is_real = !vn_dtype_is_complex(j->task->output->dtype);
        vn_matrix_store(j, 0, 0, sign, is_real && isfinite(drift) ? 0 : drift + j->share);
        vn_matrix_store(j, 1, 0, log_size, drift + j->share * logs);
        return VN_OK;
    }
    const int scale = (int)vn_max(vn_min(exponent, LDBL_MAX_EXP - 2), LDBL_MIN_EXP);
    const vn_wide value = product * ldexpl(1, scale);
    vn_matrix_store(
        j, 0, 0, value,
        fminl(vn_wide_size(value) * expm1l(drift), expl(log_volume) * expm1l(n * j->share)));
    return VN_OK;
}

#define KERNEL(name, work)                                                                         \
    vn_status vn_reference_##name(const vn_task *task, vn_error *err) {                            \
        return vn_for_each_matrix(task, work, err);                                                \
    }

KERNEL(cholesky, cholesky)
KERNEL(lu, lu)
KERNEL(solve, solve_general)
KERNEL(substitute, solve_triangular)
KERNEL(determinant, determinant)
