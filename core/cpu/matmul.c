/* Matrix products: OpenBLAS for floats, unless the matrices are small, and a loop in wrapping
 * 64-bit arithmetic for integers. */
#include <cblas.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "cpu/cpu.h"
#include "cpu/loops/products.h"
#include "tensor/transfer.h"

/* In multiplications for one matrix. */
enum {
    MOST_FOR_OWN_LOOP = 64 * 64 * 64,
    MOST_FOR_ONE_THREAD = 256 * 256 * 256, /* of a batch: above it BLAS shares out each product */
};

/* With this many rows each, threads that never wait for one another beat BLAS's own by a tenth. */
enum { LEAST_ROWS_TO_CUT = 256 };

/* An operand as BLAS can read it. */
typedef struct matrices {
    vn_tensor *x;
    enum CBLAS_TRANSPOSE order;
    int leading;
    vn_layout batch;
} matrices;

typedef struct job {
    matrices a, b;
    vn_tensor *c;
    int64_t m, k, n;
} job;

/* Whether lines of `length` consecutive elements, `gap` apart, suit BLAS. */
static bool suits_blas(int64_t step, int64_t gap, int64_t length) {
    return step == 1 && gap >= length && gap <= INT_MAX;
}

static vn_status prepare(vn_tensor *x, const vn_tensor *c, matrices *out, vn_error *err) {
    const int rank = x->shape.rank;
    const int64_t rows = x->shape.sides[rank - 2], columns = x->shape.sides[rank - 1];
    const int64_t down = x->strides[rank - 2], across = x->strides[rank - 1];
    const bool usable = x->dtype == c->dtype && vn_dtype_is_floating(x->dtype);
    const bool by_rows = usable && suits_blas(across, down, columns);
    const bool by_columns = usable && !by_rows && suits_blas(down, across, rows);
    out->order = by_columns ? CblasTrans : CblasNoTrans;
    out->leading = (int)(by_rows ? down : by_columns ? across : columns);
    if (by_rows || by_columns) {
        out->x = vn_tensor_retain(x);
    } else {
        VN_TRY(vn_tensor_dense(x, c->dtype, &out->x, err));
    }
    vn_shape stretched = c->shape;
    stretched.sides[stretched.rank - 2] = rows;
    stretched.sides[stretched.rank - 1] = columns;
    vn_layout_of(out->x, &stretched, (UINT32_C(1) << (stretched.rank - 2)) - 1, &out->batch);
    return VN_OK;
}

static const void *matrix_at(const matrices *operand, int64_t index) {
    return operand->x->data + vn_layout_offset(&operand->batch, index);
}

static void multiply_floats(const job *j, int64_t index, int64_t first_row, int64_t rows) {
    const int64_t size = (int64_t)vn_dtype_size(j->c->dtype);
    const int64_t down = j->a.order == CblasNoTrans ? j->a.leading : 1;
    const void *a = (const char *)matrix_at(&j->a, index) + first_row * down * size,
               *b = matrix_at(&j->b, index);
    void *c = j->c->data + (index * j->m + first_row) * j->n * size;
    const int m = (int)rows, k = (int)j->k, n = (int)j->n, lda = j->a.leading, ldb = j->b.leading;
    const enum CBLAS_TRANSPOSE ta = j->a.order, tb = j->b.order;
    static const float one_32[] = {1, 0}, zero_32[] = {0, 0};
    static const double one_64[] = {1, 0}, zero_64[] = {0, 0};
    switch (j->c->dtype) {
    case VN_FLOAT32: cblas_sgemm(CblasRowMajor, ta, tb, m, n, k, 1, a, lda, b, ldb, 0, c, n); break;
    case VN_FLOAT64: cblas_dgemm(CblasRowMajor, ta, tb, m, n, k, 1, a, lda, b, ldb, 0, c, n); break;
    case VN_COMPLEX64:
        cblas_cgemm(CblasRowMajor, ta, tb, m, n, k, one_32, a, lda, b, ldb, zero_32, c, n);
        break;
    default: cblas_zgemm(CblasRowMajor, ta, tb, m, n, k, one_64, a, lda, b, ldb, zero_64, c, n);
    }
}

static bool is_small(const job *j) {
    return !vn_dtype_is_complex(j->c->dtype) && j->b.order == CblasNoTrans && j->k <= 128 &&
           (j->m >= 3 || j->n <= 32) && j->m * j->n <= MOST_FOR_OWN_LOOP / j->k;
}

static void multiply_matrices(const void *context, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const job *j = context;
    const bool by_rows = j->a.order == CblasNoTrans, small = is_small(j);
    vn_product p = {.m = j->m,
                    .k = j->k,
                    .n = j->n,
                    .b_down = j->b.leading,
                    .a_down = by_rows ? j->a.leading : 1,
                    .a_across = by_rows ? 1 : j->a.leading};
    const int64_t size = (int64_t)vn_dtype_size(j->c->dtype);
    for (int64_t index = begin; index < end; index++) {
        if (!small) {
            multiply_floats(j, index, 0, j->m);
            continue;
        }
        p.a = matrix_at(&j->a, index), p.b = matrix_at(&j->b, index);
        p.c = j->c->data + index * j->m * j->n * size;
        vn_cpu_loops.product->multiply[size == 8](&p);
    }
}

/* Rows are counted through the whole batch. */
static void multiply_float_rows(const void *context, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const job *j = context;
    for (int64_t row = begin, rows = 0; row < end; row += rows) {
        rows = vn_min(end - row, j->m - row % j->m);
        multiply_floats(j, row / j->m, row % j->m, rows);
    }
}

static void multiply_integer_rows(const void *context, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const job *j = context;
    const int64_t k = j->k, n = j->n;
    for (int64_t row = begin; row < end; row++) {
        const uint64_t *a = (const uint64_t *)matrix_at(&j->a, row / j->m) + row % j->m * k;
        const uint64_t *b = matrix_at(&j->b, row / j->m);
        uint64_t *restrict c = (uint64_t *)j->c->data + row * n;
        memset(c, 0, (size_t)n * sizeof *c);
        for (int64_t inner = 0; inner < k; inner++) {
            for (int64_t column = 0; column < n; column++)
                c[column] += a[inner] * b[inner * n + column];
        }
    }
}

static void multiply(const job *j) {
    const int64_t rows = j->c->size / j->n;
    if (vn_dtype_is_floating(j->c->dtype)) {
        /* Inside a parallel region, only the OpenMP build of BLAS keeps to one thread. */
        const bool nests = openblas_get_parallel() == OPENBLAS_OPENMP;
        const bool shares = is_small(j) || (nests && j->m * j->n <= MOST_FOR_ONE_THREAD / j->k);
        if (!shares && nests && rows >= LEAST_ROWS_TO_CUT * (int64_t)vn_host_threads()) {
            vn_cpu_parallel(vn_host_threads(), rows, multiply_float_rows, j);
            return;
        }
        const int64_t count = rows / j->m;
        const int workers = shares ? vn_cpu_workers(count, j->c->size * (8 + j->k / 4)) : 1;
        vn_cpu_parallel(workers, count, multiply_matrices, j);
    } else {
        const int workers = vn_cpu_workers(rows, j->c->size * vn_min(j->k, 1024) * 8);
        vn_cpu_parallel(workers, rows, multiply_integer_rows, j);
    }
}

vn_status vn_cpu_matmul(const vn_task *task, vn_error *err) {
    vn_tensor *a = task->inputs[0], *b = task->inputs[1], *out = task->output;
    job j = {
        .m = a->shape.sides[a->shape.rank - 2],
        .k = a->shape.sides[a->shape.rank - 1],
        .n = b->shape.sides[b->shape.rank - 1],
    };
    const int64_t longest = vn_max(j.m, vn_max(j.k, j.n));
    if (longest > INT_MAX) {
        return VN_FAIL(err, VN_ERROR_SHAPE, "a side of %" PRId64 " is past the limit of 2^31 - 1",
                       longest);
    }
    const vn_dtype lane =
        vn_dtype_is_floating(out->dtype) ? vn_dtype_arithmetic(out->dtype) : VN_INT64;
    if (lane == out->dtype) {
        j.c = vn_tensor_retain(out);
    } else {
        VN_TRY(vn_tensor_new(&vn_cpu_device, lane, &out->shape, &j.c, err));
    }
    vn_status status = prepare(a, j.c, &j.a, err);
    if (status == VN_OK) status = prepare(b, j.c, &j.b, err);
    if (status == VN_OK) multiply(&j);
    if (status == VN_OK && j.c != out) status = vn_tensor_write(out, j.c, err);
    vn_tensor_release(j.b.x);
    vn_tensor_release(j.a.x);
    vn_tensor_release(j.c);
    return status;
}
