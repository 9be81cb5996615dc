/* Factorisations and solvers, by LAPACK. It is column-major, so it sees our matrices transposed.
 * Where the problem allows, it is asked about the transposes; otherwise they are copied. Threads
 * take the matrices of a stack, or the panels of a large one. */
#include <limits.h>
#include <string.h>

#include "cpu/blas.h"
#include "cpu/lapack.h"
#include "cpu/panels.h"
#include "tensor/matrices.h"
#include "tensor/pool.h"
#include "tensor/transfer.h"

enum {
    LONGEST_FOR_ONE_THREAD = 1024, /* of the routines that have no panels */
    LONGEST_SPECTRUM = 20000,      /* beyond it, LAPACK's 32-bit workspace sizes overflow */
};

typedef struct job job;

/* One worker's scratch arrays. A `size` of -1 asks the routine what size it wants. */
typedef struct room {
    void *work, *reals;
    int *integers;
    int size;
} room;

/* Does one matrix of the stack. False if that cannot be done. */
typedef bool step(const job *j, int64_t index, const room *r);

struct job {
    const vn_task *task;
    step *run;
    vn_dtype dtype;
    bool is_complex, is_double, has_panels;
    int panel_workers;
    int m, n, k;      /* the rows and columns of inputs[0], and the lesser */
    vn_tensor *a, *b; /* dense copies for LAPACK to overwrite; the job owns them */
    int64_t work_size, real_count, integer_count, room_bytes;
    char *rooms;
    int64_t *failures; /* for each worker, the first matrix that it could not do */
};

/* Where a dense tensor holds its part for one matrix of the stack. */
static void *part_of(const job *j, const vn_tensor *x, int64_t index) {
    return x->data + index * (x->size / vn_matrix_count(j->task->inputs[0])) *
                         (int64_t)vn_dtype_size(x->dtype);
}

static void *output_of(const job *j, int which, int64_t index) {
    const vn_tensor *out = j->task->outputs[which];
    return out ? part_of(j, out, index) : NULL;
}

static vn_status open_job(job *j, const vn_task *task, step *run, vn_error *err) {
    const vn_tensor *x = task->inputs[0];
    *j = (job){task, run, x->dtype, vn_dtype_is_complex(x->dtype),
               vn_dtypes[x->dtype].part == VN_FLOAT64};
    for (int i = 0; i < VN_MAX_OUTPUTS + 1; i++) {
        const vn_tensor *t = i == 0 ? x : task->outputs[i - 1];
        if (!t || t->size / vn_matrix_count(x) <= INT_MAX) continue;
        return VN_FAIL(err, VN_ERROR_SHAPE,
                       "shape %s is past the limit of 2^31 - 1 elements in a matrix",
                       vn_shape_text(&t->shape).text);
    }
    j->m = (int)vn_rows(x);
    j->n = (int)vn_columns(x);
    j->k = (int)vn_min(j->m, j->n);
    return VN_OK;
}

static vn_status copy_by_columns(const vn_tensor *x, vn_tensor **out, vn_error *err) {
    vn_tensor view = vn_transposed(x);
    return vn_tensor_cast(&view, x->dtype, out, err);
}

static void store_by_rows(const vn_tensor *out, const vn_tensor *columns) {
    const vn_tensor view = vn_transposed(columns);
    vn_cpu_copy(out, &view);
}

/* Dense like x, with a spare line after it. Where LAPACK gives OpenBLAS's complex gemv a row of a
 * matrix as its vector, that reads one step past the last element. */
static vn_status new_padded(const job *j, const vn_tensor *x, vn_tensor **out, vn_error *err) {
    const vn_shape flat = {1, {x->size + vn_max(j->m, j->n)}};
    VN_TRY(vn_tensor_new(&vn_cpu_device, x->dtype, &flat, out, err));
    (*out)->shape = x->shape;
    (*out)->size = x->size;
    vn_dense_strides(&x->shape, (*out)->strides);
    return VN_OK;
}

static int64_t aligned(int64_t count, size_t size) {
    return vn_pieces(count * (int64_t)size, VN_CACHE_LINE) * VN_CACHE_LINE;
}

static void run_matrices(const void *context, int64_t begin, int64_t end, int worker) {
    const job *j = context;
    char *work = j->rooms + worker * j->room_bytes;
    char *reals = work + aligned(j->work_size, vn_dtype_size(j->task->inputs[0]->dtype));
    const room r = {work, reals, (int *)(reals + aligned(j->real_count, sizeof(double))),
                    (int)j->work_size};
    int64_t index = begin;
    while (index < end && j->run(j, index, &r)) index++;
    if (index < end) j->failures[worker] = vn_min(j->failures[worker], index);
}

/* Has the routine say how large its main scratch array should be. */
static void ask_work_size(job *j) {
    vn_element answer = {0}, reals;
    int integer = 0;
    j->run(j, 0, &(room){&answer, &reals, &integer, -1});
    const double wanted = vn_scalar_load(j->task->inputs[0]->dtype, &answer).re;
    j->work_size =
        (int64_t)fmin(wanted * (1 + 0x1p-20) + 1, INT_MAX); /* a float may have rounded it down */
}

static vn_status run_job(job *j, const char *why_it_fails, vn_error *err) {
    const vn_tensor *x = j->task->inputs[0];
    const int64_t matrices = vn_matrix_count(x);
    const int threads = vn_blas_workers(INT64_MAX, x->size * (64 + j->k));
    const int workers = j->has_panels && matrices < threads ? 1 : (int)vn_min(matrices, threads);
    j->panel_workers = workers == 1 ? threads : 1;
    j->room_bytes = aligned(j->work_size, vn_dtype_size(x->dtype)) +
                    aligned(j->real_count, sizeof(double)) +
                    aligned(j->integer_count + 1, sizeof(int)) +
                    aligned(vn_max(j->m, j->n), vn_dtype_size(x->dtype)); /* as in new_padded */
    const size_t bytes = (size_t)workers * ((size_t)j->room_bytes + sizeof *j->failures);
    void *rooms = NULL;
    VN_TRY(vn_pool_allocate(bytes, &rooms, err));
    j->rooms = rooms;
    j->failures = (int64_t *)(j->rooms + workers * j->room_bytes);
    for (int worker = 0; worker < workers; worker++) j->failures[worker] = matrices;
    if (j->has_panels || j->k <= LONGEST_FOR_ONE_THREAD || matrices >= threads ||
        vn_host_is_crowded()) {
        vn_blas_parallel(workers, matrices, run_matrices, j);
    } else {
        run_matrices(j, 0, matrices, 0); /* on LAPACK's own threads */
    }
    int64_t failure = matrices;
    for (int worker = 0; worker < workers; worker++) failure = vn_min(failure, j->failures[worker]);
    vn_pool_release(rooms, bytes);
    return failure == matrices ? VN_OK : vn_refuse_matrix(x, failure, why_it_fails, err);
}

static vn_status close_job(job *j, vn_status status) {
    vn_tensor_release(j->a);
    vn_tensor_release(j->b);
    return status;
}

static vn_status run_in_panels(job *j, const char *why_it_fails, vn_error *err) {
    j->has_panels = true;
    return run_job(j, why_it_fails, err);
}

static vn_panels panels_of(const job *j, void *a, int *pivots) {
    return (vn_panels){j->dtype, j->panel_workers, a, j->m, j->n, pivots};
}

static bool factor_cholesky(const job *j, int64_t index, const room *r) {
    (void)r;
    const vn_panels p = panels_of(j, output_of(j, 0, index), NULL);
    return vn_panels_cholesky(&p);
}

vn_status vn_cpu_cholesky(const vn_task *task, vn_error *err) {
    job j;
    VN_TRY(open_job(&j, task, factor_cholesky, err));
    vn_cpu_copy(task->output, task->inputs[0]);
    return run_in_panels(&j, VN_INDEFINITE, err);
}

static bool factor_lu(const job *j, int64_t index, const room *r) {
    (void)r;
    const vn_panels p = panels_of(j, part_of(j, j->a, index), output_of(j, 1, index));
    vn_panels_lu(&p);
    return true; /* a singular matrix has its factors too */
}

vn_status vn_cpu_lu(const vn_task *task, vn_error *err) {
    job j;
    VN_TRY(open_job(&j, task, factor_lu, err));
    VN_TRY(copy_by_columns(task->inputs[0], &j.a, err));
    const vn_status status = run_in_panels(&j, "", err);
    if (status == VN_OK) store_by_rows(task->output, j.a);
    return close_job(&j, status);
}

static bool solve_general(const job *j, int64_t index, const room *r) {
    const vn_panels p = panels_of(j, part_of(j, j->a, index), r->integers);
    if (!vn_panels_lu(&p) || vn_lu_is_singular(p.a, j->dtype, j->n)) return false;
    vn_panels_solve(&p, part_of(j, j->b, index), (int)vn_rows(j->b));
    return true;
}

vn_status vn_cpu_solve(const vn_task *task, vn_error *err) {
    job j;
    VN_TRY(open_job(&j, task, solve_general, err));
    j.integer_count = j.n;
    vn_status status = copy_by_columns(task->inputs[0], &j.a, err);
    if (status == VN_OK) status = copy_by_columns(task->inputs[1], &j.b, err);
    if (status == VN_OK) status = run_in_panels(&j, VN_SINGULAR, err);
    if (status == VN_OK) store_by_rows(task->output, j.b);
    return close_job(&j, status);
}

/* The transposed problem has the triangle on the right, and the other way up. */
static bool substitute(const job *j, int64_t index, const room *r) {
    (void)r;
    const vn_panels p = panels_of(j, part_of(j, j->a, index), NULL);
    vn_panels_substitute(&p, j->task->substitute.upper ? "L" : "U", output_of(j, 0, index),
                         (int)vn_columns(j->task->output));
    return true;
}

vn_status vn_cpu_substitute(const vn_task *task, vn_error *err) {
    job j;
    VN_TRY(open_job(&j, task, substitute, err));
    VN_TRY(vn_tensor_dense(task->inputs[0], task->output->dtype, &j.a, err));
    vn_cpu_copy(task->output, task->inputs[1]);
    return close_job(&j, run_in_panels(&j, "", err));
}

static bool factor_qr(const job *j, int64_t index, const room *r) {
    const int width = (int)vn_rows(j->b);
    void *a = part_of(j, j->a, index), *q = part_of(j, j->b, index), *tau = r->reals;
    int info = 0;
    ROUTINE(j->dtype, geqrf)(&j->m, &j->n, a, &j->m, tau, r->work, &r->size, &info);
    memcpy(q, a, (size_t)j->m * (size_t)j->k * vn_dtype_size(j->a->dtype));
    BY_DTYPE(j->dtype, sorgqr_, dorgqr_, cungqr_, zungqr_)
    (&j->m, &width, &j->k, q, &j->m, tau, r->work, &r->size, &info);
    return true;
}

vn_status vn_cpu_qr(const vn_task *task, vn_error *err) {
    enum { BLOCK = 64 }; /* twice the columns that both routines take at a time */
    job j;
    VN_TRY(open_job(&j, task, factor_qr, err));
    const vn_tensor q = vn_transposed(task->outputs[0]);
    j.work_size = vn_min(BLOCK * vn_max(j.n, vn_rows(&q)), INT_MAX);
    j.real_count = 2 * (int64_t)j.k;
    vn_status status = copy_by_columns(task->inputs[0], &j.a, err);
    if (status == VN_OK) status = vn_tensor_new(&vn_cpu_device, q.dtype, &q.shape, &j.b, err);
    if (status == VN_OK) status = run_job(&j, "", err);
    if (status == VN_OK) store_by_rows(task->outputs[0], j.b);
    if (status == VN_OK) store_by_rows(task->outputs[1], j.a);
    return close_job(&j, status);
}

static vn_status check_spectrum(const job *j, vn_error *err) {
    if (j->k <= LONGEST_SPECTRUM) return VN_OK;
    return VN_FAIL(err, VN_ERROR_SHAPE, "%d values are past the limit of %d", j->k,
                   LONGEST_SPECTRUM);
}

static bool diagonalise(const job *j, int64_t index, const room *r) {
    const char *what = j->task->outputs[1] ? "V" : "N";
    const int reals = (int)j->real_count, integers = (int)j->integer_count;
    void *a = part_of(j, j->a, index), *values = output_of(j, 0, index);
    int info = 0;
    if (j->is_complex) {
        (j->is_double ? zheevd_ : cheevd_)(what, "U", &j->n, a, &j->n, values, r->work, &r->size,
                                           r->reals, &reals, r->integers, &integers, &info, 1, 1);
    } else {
        (j->is_double ? dsyevd_ : ssyevd_)(what, "U", &j->n, a, &j->n, values, r->work, &r->size,
                                           r->integers, &integers, &info, 1, 1);
    }
    return info == 0;
}

vn_status vn_cpu_eigh(const vn_task *task, vn_error *err) {
    job j;
    VN_TRY(open_job(&j, task, diagonalise, err));
    VN_TRY(check_spectrum(&j, err));
    const int64_t n = j.n;
    VN_TRY(new_padded(&j, task->inputs[0], &j.a, err));
    vn_cpu_copy(j.a, task->inputs[0]);
    j.real_count = j.is_complex ? 1 + 5 * n + (task->outputs[1] ? 2 * n * n : 0) : 0;
    j.integer_count = 3 + 5 * n;
    ask_work_size(&j);
    const vn_status status = run_job(&j, VN_NOT_CONVERGING, err);
    if (status == VN_OK && task->outputs[1]) vn_cpu_copy(task->outputs[1], j.a);
    return close_job(&j, status);
}

/* The left vectors of the transpose are our right ones, and they land in row-major order. */
static bool decompose(const job *j, int64_t index, const room *r) {
    const vn_tensor *right = j->task->outputs[2];
    const char *what = !right ? "N" : vn_rows(right) == j->m ? "S" : "A";
    void *a = part_of(j, j->a, index), *values = output_of(j, 0, index);
    void *u = output_of(j, 2, index), *vt = j->b ? part_of(j, j->b, index) : NULL;
    int info = 0;
    if (j->is_complex) {
        (j->is_double ? zgesdd_ : cgesdd_)(what, &j->n, &j->m, a, &j->n, values, u, &j->n, vt,
                                           &j->m, r->work, &r->size, r->reals, r->integers, &info,
                                           1);
    } else {
        (j->is_double ? dgesdd_ : sgesdd_)(what, &j->n, &j->m, a, &j->n, values, u, &j->n, vt,
                                           &j->m, r->work, &r->size, r->integers, &info, 1);
    }
    return info == 0;
}

vn_status vn_cpu_svd(const vn_task *task, vn_error *err) {
    job j;
    VN_TRY(open_job(&j, task, decompose, err));
    VN_TRY(check_spectrum(&j, err));
    VN_TRY(new_padded(&j, task->inputs[0], &j.a, err));
    vn_cpu_copy(j.a, task->inputs[0]);
    vn_status status = task->outputs[1] ? new_padded(&j, task->outputs[1], &j.b, err) : VN_OK;
    if (status != VN_OK) return close_job(&j, status);
    const int64_t m = j.m, n = j.n;
    j.real_count = j.is_complex ? 7 * m + (task->outputs[1] ? m * (5 * m + 2 * n) : 0) : 0;
    j.integer_count = 8 * m;
    ask_work_size(&j);
    status = run_job(&j, VN_NOT_CONVERGING, err);
    if (status == VN_OK && j.b) vn_cpu_copy(task->outputs[1], j.b);
    return close_job(&j, status);
}
