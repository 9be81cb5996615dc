/* Factorisations and solvers, by cuSOLVER, one matrix of a stack after another. It is column-major,
 * so it is given transposes as LAPACK is in core/cpu/linalg.c. */
#include <limits.h>
#include <stdlib.h>

#include "solver.h"
#include "tensor/matrices.h"

typedef struct job {
    vn_scratch *scratch;
    const vn_task *task;
    const vn_solver *solver;
    int64_t count, m, n, k; /* the matrices of inputs[0], their rows and columns, and the lesser */
    cudaDataType type, real_type;
    int *infos; /* on the GPU: what the routine says of each matrix */
    void *work, *host_work;
    size_t work_bytes, host_bytes;
} job;

#define SOLVER(name, ...)                                                                          \
    vn_solver_check(j->solver->name(j->solver->handle, j->solver->params, __VA_ARGS__),            \
                    "cusolverDn" #name, err)

/* The last arguments of a routine that sizes the work arrays, and of the one that uses them. */
#define SIZES &j->work_bytes, &j->host_bytes
#define WORK(index) j->work, j->work_bytes, j->host_work, j->host_bytes, j->infos + (index)

static void *part_of(const job *j, const vn_tensor *x, int64_t index) {
    return x ? x->data + index * (x->size / j->count) * vn_gpu_size(x) : NULL;
}

static vn_status copy_by_columns(job *j, const vn_tensor *x, vn_tensor *out, vn_error *err) {
    const vn_tensor view = vn_transposed(x);
    VN_TRY(vn_scratch_tensor(j->scratch, x->dtype, &view.shape, out, err));
    return vn_gpu_write(j->scratch, out, &view, err);
}

static vn_status store_by_rows(job *j, const vn_tensor *out, const vn_tensor *columns,
                               vn_error *err) {
    const vn_tensor view = vn_transposed(columns);
    return vn_gpu_write(j->scratch, out, &view, err);
}

/* Replaces the array in main memory, once no queued routine can be using it. */
static vn_status take_host_bytes(job *j, size_t bytes, vn_error *err) {
    if (j->host_work) VN_TRY(vn_gpu_check(cudaDeviceSynchronize(), "cudaDeviceSynchronize", err));
    free(j->host_work);
    j->host_work = bytes ? malloc(bytes) : NULL;
    return j->host_work || !bytes ? VN_OK
                                  : VN_FAIL(err, VN_ERROR_MEMORY, "no memory for cuSOLVER's work");
}

static vn_status take_work(job *j, vn_error *err) {
    VN_TRY(vn_scratch_bytes(j->scratch, vn_max((int64_t)j->work_bytes, 1), &j->work, err));
    return take_host_bytes(j, j->host_bytes, err);
}

static vn_status download(job *j, const void *from, size_t bytes, vn_error *err) {
    VN_TRY(take_host_bytes(j, bytes, err));
    return VN_CUDA(cudaMemcpy, j->host_work, from, bytes, cudaMemcpyDeviceToHost);
}

static vn_status check_infos(job *j, const char *why, vn_error *err) {
    VN_TRY(download(j, j->infos, (size_t)j->count * sizeof(int), err));
    for (int64_t i = 0; i < j->count; i++) {
        if (((const int *)j->host_work)[i] != 0)
            return vn_refuse_matrix(j->task->inputs[0], i, why, err);
    }
    return VN_OK;
}

static vn_status run(vn_scratch *s, const vn_task *task, vn_status (*body)(job *, vn_error *),
                     vn_error *err) {
    const vn_tensor *x = task->inputs[0];
    const bool is_double = vn_dtypes[x->dtype].part == VN_FLOAT64;
    job j = {s,
             task,
             NULL,
             vn_matrix_count(x),
             vn_rows(x),
             vn_columns(x),
             vn_min(vn_rows(x), vn_columns(x))};
    j.real_type = is_double ? CUDA_R_64F : CUDA_R_32F;
    j.type = !vn_dtype_is_complex(x->dtype) ? j.real_type : is_double ? CUDA_C_64F : CUDA_C_32F;
    if (j.m * j.n > INT_MAX) {
        return VN_FAIL(err, VN_ERROR_SHAPE,
                       "a matrix of %lld x %lld is past the limit of 2^31 - 1 elements",
                       (long long)j.m, (long long)j.n);
    }
    VN_TRY(vn_solver_open(s->gpu, &j.solver, err));
    void *infos = NULL;
    VN_TRY(vn_scratch_bytes(s, j.count * (int64_t)sizeof(int), &infos, err));
    j.infos = infos;
    const vn_status status = body(&j, err);
    vn_error later;
    const vn_status waited = take_host_bytes(&j, 0, status == VN_OK ? err : &later);
    free(j.host_work);
    return status == VN_OK ? waited : status;
}

static vn_status cholesky(job *j, vn_error *err) {
    const vn_tensor *a = j->task->output;
    VN_TRY(vn_gpu_write(j->scratch, a, j->task->inputs[0], err));
    VN_TRY(SOLVER(Xpotrf_bufferSize, CUBLAS_FILL_MODE_UPPER, j->n, j->type, a->data, j->n, j->type,
                  SIZES));
    VN_TRY(take_work(j, err));
    for (int64_t i = 0; i < j->count; i++) {
        VN_TRY(SOLVER(Xpotrf, CUBLAS_FILL_MODE_UPPER, j->n, j->type, part_of(j, a, i), j->n,
                      j->type, WORK(i)));
    }
    return check_infos(j, VN_INDEFINITE, err);
}

/* Leaves the column-major factors in `lu`, and int64 pivots. */
static vn_status factor(job *j, vn_tensor *lu, vn_tensor *pivots, vn_error *err) {
    VN_TRY(copy_by_columns(j, j->task->inputs[0], lu, err));
    vn_shape shape = lu->shape;
    shape.sides[--shape.rank - 1] = j->k;
    VN_TRY(vn_scratch_tensor(j->scratch, VN_INT64, &shape, pivots, err));
    VN_TRY(SOLVER(Xgetrf_bufferSize, j->m, j->n, j->type, lu->data, j->m, j->type, SIZES));
    VN_TRY(take_work(j, err));
    for (int64_t i = 0; i < j->count; i++) {
        VN_TRY(SOLVER(Xgetrf, j->m, j->n, j->type, part_of(j, lu, i), j->m, part_of(j, pivots, i),
                      j->type, WORK(i)));
    }
    return VN_OK;
}

static vn_status lu(job *j, vn_error *err) {
    vn_tensor factors, pivots;
    VN_TRY(factor(j, &factors, &pivots, err));
    VN_TRY(store_by_rows(j, j->task->outputs[0], &factors, err));
    return vn_gpu_write(j->scratch, j->task->outputs[1], &pivots, err);
}

/* With a `pivot_step` of 0, every matrix has the same pivots. */
static vn_status solve_factored(job *j, cublasOperation_t operation, const vn_tensor *factors,
                                const int64_t *pivots, int64_t pivot_step, vn_error *err) {
    vn_tensor b;
    VN_TRY(copy_by_columns(j, j->task->inputs[1], &b, err));
    for (int64_t i = 0; i < j->count; i++) {
        VN_TRY(SOLVER(Xgetrs, operation, j->n, vn_rows(&b), j->type, part_of(j, factors, i), j->n,
                      pivots + i * pivot_step, j->type, part_of(j, &b, i), j->n, j->infos + i));
    }
    return store_by_rows(j, j->task->output, &b, err);
}

static vn_status solve(job *j, vn_error *err) {
    vn_tensor factors, pivots;
    VN_TRY(factor(j, &factors, &pivots, err));
    const int64_t bytes = j->n * j->n * vn_gpu_size(&factors);
    VN_TRY(download(j, factors.data, (size_t)(j->count * bytes), err));
    for (int64_t i = 0; i < j->count; i++) {
        if (!vn_lu_is_singular((char *)j->host_work + i * bytes, factors.dtype, j->n)) continue;
        return vn_refuse_matrix(j->task->inputs[0], i, VN_SINGULAR, err);
    }
    return solve_factored(j, CUBLAS_OP_N, &factors, (const int64_t *)pivots.data, j->n, err);
}

/* An upper triangle is its own LU factorisation, with no exchange of rows. */
static vn_status substitute(job *j, vn_error *err) {
    const size_t bytes = (size_t)j->n * sizeof(int64_t);
    void *pivots = NULL;
    VN_TRY(vn_scratch_bytes(j->scratch, (int64_t)bytes, &pivots, err));
    VN_TRY(take_host_bytes(j, bytes, err));
    for (int64_t i = 0; i < j->n; i++) ((int64_t *)j->host_work)[i] = i + 1;
    VN_TRY(VN_CUDA(cudaMemcpyAsync, pivots, j->host_work, bytes, cudaMemcpyHostToDevice, NULL));
    const vn_tensor *x = j->task->inputs[0];
    const bool upper = j->task->substitute.upper;
    vn_tensor triangle;
    VN_TRY(upper ? copy_by_columns(j, x, &triangle, err)
                 : vn_gpu_dense(j->scratch, x, x->dtype, &triangle, err));
    return solve_factored(j, upper ? CUBLAS_OP_N : CUBLAS_OP_T, &triangle, pivots, 0, err);
}

/* Turns the reflectors in the first k columns of each matrix of `q` into Q. */
static vn_status form_q(job *j, const vn_tensor *q, const vn_tensor *tau, vn_error *err) {
    const vn_solver *solver = j->solver;
    const bool is_complex = j->type != j->real_type, is_double = j->real_type == CUDA_R_64F;
    const int m = (int)j->m, width = (int)vn_rows(q), k = (int)j->k;
    int size = 0;
    VN_TRY(vn_solver_check(solver->orgqr_bufferSize[is_complex][is_double](
                               solver->handle, m, width, k, q->data, m, tau->data, &size),
                           "cusolverDnorgqr_bufferSize", err));
    VN_TRY(vn_scratch_bytes(j->scratch, vn_max(size, 1) * vn_gpu_size(q), &j->work, err));
    for (int64_t i = 0; i < j->count; i++) {
        VN_TRY(vn_solver_check(
            solver->orgqr[is_complex][is_double](solver->handle, m, width, k, part_of(j, q, i), m,
                                                 part_of(j, tau, i), j->work, size, j->infos + i),
            "cusolverDnorgqr", err));
    }
    return VN_OK;
}

static vn_status qr(job *j, vn_error *err) {
    vn_tensor a, tau, q = vn_transposed(j->task->outputs[0]);
    const vn_shape q_shape = q.shape;
    VN_TRY(copy_by_columns(j, j->task->inputs[0], &a, err));
    VN_TRY(vn_scratch_tensor(j->scratch, a.dtype, &(vn_shape){2, {j->count, j->k}}, &tau, err));
    VN_TRY(vn_scratch_tensor(j->scratch, a.dtype, &q_shape, &q, err));
    VN_TRY(SOLVER(Xgeqrf_bufferSize, j->m, j->n, j->type, a.data, j->m, j->type, tau.data, j->type,
                  SIZES));
    VN_TRY(take_work(j, err));
    for (int64_t i = 0; i < j->count; i++) {
        VN_TRY(SOLVER(Xgeqrf, j->m, j->n, j->type, part_of(j, &a, i), j->m, j->type,
                      part_of(j, &tau, i), j->type, WORK(i)));
        VN_TRY(VN_CUDA(cudaMemcpyAsync, part_of(j, &q, i), part_of(j, &a, i),
                       (size_t)(j->m * j->k * vn_gpu_size(&a)), cudaMemcpyDeviceToDevice, NULL));
    }
    VN_TRY(form_q(j, &q, &tau, err));
    VN_TRY(store_by_rows(j, j->task->outputs[0], &q, err));
    return store_by_rows(j, j->task->outputs[1], &a, err);
}

static vn_status eigh(job *j, vn_error *err) {
    const vn_tensor *x = j->task->inputs[0], *values = j->task->outputs[0],
                    *a = j->task->outputs[1];
    const cusolverEigMode_t what = a ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR;
    vn_tensor copy;
    if (!a) VN_TRY(vn_scratch_tensor(j->scratch, x->dtype, &x->shape, &copy, err));
    if (!a) a = &copy;
    VN_TRY(vn_gpu_write(j->scratch, a, x, err));
    VN_TRY(SOLVER(Xsyevd_bufferSize, what, CUBLAS_FILL_MODE_UPPER, j->n, j->type, a->data, j->n,
                  j->real_type, values->data, j->type, SIZES));
    VN_TRY(take_work(j, err));
    for (int64_t i = 0; i < j->count; i++) {
        VN_TRY(SOLVER(Xsyevd, what, CUBLAS_FILL_MODE_UPPER, j->n, j->type, part_of(j, a, i), j->n,
                      j->real_type, part_of(j, values, i), j->type, WORK(i)));
    }
    return check_infos(j, VN_NOT_CONVERGING, err);
}

/* The transpose is tall, as gesvd needs. Its left vectors are our right ones. */
static vn_status svd(job *j, vn_error *err) {
    const vn_tensor *x = j->task->inputs[0], *values = j->task->outputs[0];
    const vn_tensor *left = j->task->outputs[1], *right = j->task->outputs[2];
    const signed char what = (signed char)(!right ? 'N' : vn_rows(right) == j->m ? 'S' : 'A');
    vn_tensor a;
    VN_TRY(vn_scratch_tensor(j->scratch, x->dtype, &x->shape, &a, err));
    VN_TRY(vn_gpu_write(j->scratch, &a, x, err));
#define PROBLEM(i)                                                                                 \
    what, what, j->n, j->m, j->type, part_of(j, &a, i), j->n, j->real_type, part_of(j, values, i), \
        j->type, part_of(j, right, i), j->n, j->type, part_of(j, left, i), j->m, j->type
    VN_TRY(SOLVER(Xgesvd_bufferSize, PROBLEM(0), SIZES));
    VN_TRY(take_work(j, err));
    for (int64_t i = 0; i < j->count; i++) VN_TRY(SOLVER(Xgesvd, PROBLEM(i), WORK(i)));
    return check_infos(j, VN_NOT_CONVERGING, err);
}

#define KERNEL(name)                                                                               \
    vn_status vn_gpu_##name(vn_scratch *s, const vn_task *task, vn_error *err) {                   \
        return run(s, task, name, err);                                                            \
    }

KERNEL(cholesky)
KERNEL(lu)
KERNEL(solve)
KERNEL(substitute)
KERNEL(qr)
KERNEL(eigh)
KERNEL(svd)
