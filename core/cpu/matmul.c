/* Matrix products: OpenBLAS for floats, unless the matrices are small, and a loop in wrapping
 * 64-bit arithmetic for integers. */
#include <cblas.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <string.h>

#include "cpu/blas.h"
#include "cpu/loops/products.h"
#include "tensor/transfer.h"

/* Of the products that are small: their inner side, and their multiplications. */
enum { MOST_TERMS = 256, MOST_FOR_OWN_LOOP = 128 * 128 * 128 };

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
    int64_t height, width, down, across; /* of a tile of c, and how many cover a matrix */
} job;

/* Whether lines of `length` consecutive elements, `gap` apart, suit BLAS. */
static bool suits_blas(int64_t step, int64_t gap, int64_t length) {
    return step == 1 && gap >= length && gap <= INT_MAX;
}

static vn_status prepare(vn_tensor *x, const vn_tensor *c, bool may_stay_narrow, matrices *out,
                         vn_error *err) {
    const int rank = x->shape.rank;
    const int64_t rows = x->shape.sides[rank - 2], columns = x->shape.sides[rank - 1];
    const int64_t down = x->strides[rank - 2], across = x->strides[rank - 1];
    const bool usable = vn_dtype_is_floating(x->dtype) &&
                        (x->dtype == c->dtype || (may_stay_narrow && c->dtype == VN_FLOAT32));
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

static int64_t size_of(const matrices *operand) {
    return (int64_t)vn_dtype_size(operand->x->dtype);
}

static const char *matrix_at(const matrices *operand, int64_t index) {
    return operand->x->data + vn_layout_offset(&operand->batch, index);
}

/* The rectangle of one product that starts at `row` and `column`, as BLAS takes it. */
typedef struct tile {
    const void *a, *b;
    void *c;
    int m, n;
} tile;

static tile tile_at(const job *j, int64_t item) {
    const int64_t size = (int64_t)vn_dtype_size(j->c->dtype), index = item / (j->down * j->across);
    const int64_t row = item / j->across % j->down * j->height,
                  column = item % j->across * j->width;
    return (tile){matrix_at(&j->a, index) +
                      row * (j->a.order == CblasNoTrans ? j->a.leading : 1) * size_of(&j->a),
                  matrix_at(&j->b, index) +
                      column * (j->b.order == CblasNoTrans ? 1 : j->b.leading) * size_of(&j->b),
                  j->c->data + ((index * j->m + row) * j->n + column) * size,
                  (int)vn_min(j->height, j->m - row), (int)vn_min(j->width, j->n - column)};
}

static void multiply_by_blas(const job *j, const tile *t) {
    const int m = t->m, k = (int)j->k, n = t->n;
    const int lda = j->a.leading, ldb = j->b.leading, ldc = (int)j->n;
    const enum CBLAS_TRANSPOSE ta = j->a.order, tb = j->b.order;
    const enum CBLAS_ORDER by = CblasRowMajor;
    const void *a = t->a, *b = t->b;
    static const float one_32[] = {1, 0}, zero_32[] = {0, 0};
    static const double one_64[] = {1, 0}, zero_64[] = {0, 0};
    switch (j->c->dtype) {
    case VN_FLOAT32: cblas_sgemm(by, ta, tb, m, n, k, 1, a, lda, b, ldb, 0, t->c, ldc); break;
    case VN_FLOAT64: cblas_dgemm(by, ta, tb, m, n, k, 1, a, lda, b, ldb, 0, t->c, ldc); break;
    case VN_COMPLEX64:
        cblas_cgemm(by, ta, tb, m, n, k, one_32, a, lda, b, ldb, zero_32, t->c, ldc);
        break;
    default: cblas_zgemm(by, ta, tb, m, n, k, one_64, a, lda, b, ldb, zero_64, t->c, ldc);
    }
}

/* Adds to y a matrix of narrow floats times x. Its lines are widened a few at a time, in the cache.
 */
static void add_narrow_product(const matrices *matrix, const char *a, enum CBLAS_ORDER by,
                               int count, int k, const float *x, int step, float *y) {
    enum { LINES = 8, LONGEST = 1024 };
    _Alignas(64) float wide[LINES][LONGEST];
    const bool by_rows = by == CblasRowMajor;
    const int64_t lines = by_rows ? count : k, length = by_rows ? k : count;
    for (int64_t first = 0; first < lines; first += LINES) {
        for (int64_t at = 0; at < length; at += LONGEST) {
            const int some = (int)vn_min(LINES, lines - first),
                      part = (int)vn_min(LONGEST, length - at);
            for (int i = 0; i < some; i++) {
                vn_host_cast(wide[i], VN_FLOAT32,
                             a + ((first + i) * matrix->leading + at) * size_of(matrix),
                             matrix->x->dtype, part);
            }
            cblas_sgemv(by, CblasNoTrans, by_rows ? some : part, by_rows ? part : some, 1, wide[0],
                        LONGEST, x + (by_rows ? at : first) * step, step, 1,
                        y + (by_rows ? first : at), 1);
        }
    }
}

/* gemm would copy the matrix to use each element once. */
static void multiply_by_vector(const job *j, const tile *t) {
    const bool is_left = j->n == 1; /* the matrix */
    const matrices *matrix = is_left ? &j->a : &j->b, *vector = is_left ? &j->b : &j->a;
    const void *a = is_left ? t->a : t->b, *x = is_left ? t->b : t->a;
    const int count = t->m * t->n, k = (int)j->k, lda = matrix->leading;
    const int step = (vector->order == CblasNoTrans) == is_left ? vector->leading : 1;
    const enum CBLAS_ORDER by =
        (matrix->order == CblasNoTrans) == is_left ? CblasRowMajor : CblasColMajor;
    memset(t->c, 0,
           (size_t)count * vn_dtype_size(j->c->dtype)); /* some versions multiply by beta */
    const vn_half_product own = vn_cpu_loops.product->by_vector[matrix->x->dtype == VN_BFLOAT16];
    if (own && size_of(matrix) == 2 && by == CblasRowMajor && step == 1) {
        own(t->c, a, lda, x, count, k);
    } else if (matrix->x->dtype != j->c->dtype) {
        add_narrow_product(matrix, a, by, count, k, x, step, t->c);
    } else if (j->c->dtype == VN_FLOAT32) {
        cblas_sgemv(by, CblasNoTrans, count, k, 1, a, lda, x, step, 1, t->c, 1);
    } else {
        cblas_dgemv(by, CblasNoTrans, count, k, 1, a, lda, x, step, 1, t->c, 1);
    }
}

static void run_blas_tiles(const void *context, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const job *j = context;
    const bool has_vector = (j->m == 1 || j->n == 1) && !vn_dtype_is_complex(j->c->dtype);
    for (int64_t item = begin; item < end; item++) {
        const tile t = tile_at(j, item);
        (has_vector ? multiply_by_vector : multiply_by_blas)(j, &t);
    }
}

/* Whether the loop with fused multiply-adds can take the product, and fill its vectors. */
static bool fuses(const job *j) {
    return vn_host_fuses_products() && j->a.order == CblasNoTrans &&
           j->n * (int64_t)vn_dtype_size(j->c->dtype) >= VN_CACHE_LINE;
}

static bool is_small(const job *j) {
    const int64_t most = fuses(j) ? MOST_FOR_OWN_LOOP : MOST_FOR_OWN_LOOP / 64;
    return !vn_dtype_is_complex(j->c->dtype) && j->a.x->dtype == j->b.x->dtype &&
           j->b.order == CblasNoTrans && j->k <= MOST_TERMS && (j->m >= 3 || j->n <= 32) &&
           j->m * j->n <= most / j->k;
}

/* These tiles are whole rows. */
static void run_small_tiles(const void *context, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const job *j = context;
    const bool by_rows = j->a.order == CblasNoTrans, is_double = j->c->dtype == VN_FLOAT64;
    const bool is_fused = fuses(j);
    int64_t b_rows[MOST_TERMS];
    for (int64_t i = 0; is_fused && i < j->k; i++) b_rows[i] = i * j->b.leading;
    for (int64_t item = begin; item < end; item++) {
        const tile t = tile_at(j, item);
        if (is_fused) {
            vn_cpu_loops.product->fused[is_double](
                &(vn_fused_product){t.c, t.a, t.b, b_rows, t.m, j->k, t.n, j->a.leading, j->n});
        } else {
            vn_cpu_loops.product->multiply[is_double](
                &(vn_product){t.c, t.a, t.b, t.m, j->k, t.n, by_rows ? j->a.leading : 1,
                              by_rows ? 1 : j->a.leading, j->b.leading});
        }
    }
}

/* Each tile has its parts of a and b copied, so there are as few as keep the workers busy, and they
 * are as near square as can be. */
static void cut_tiles(job *j, int64_t count, int workers, bool cuts_rows_only) {
    enum { GRAIN = 16, LONG_TILE = 1 << 30 /* multiplications */ };
    int64_t wanted = count >= 4 * (int64_t)workers || count % workers == 0 ? 1 : workers;
    /* Long tiles lose little by another cut, and a slow worker can then do fewer. */
    while (workers > 1 && count * wanted < 4 * (int64_t)workers &&
           j->m * j->n / wanted >= LONG_TILE / j->k)
        wanted *= 2;
    int64_t down = wanted;
    for (int64_t other = 1; other < wanted && !cuts_rows_only; other++) {
        if (wanted % other != 0) continue;
        if (j->m / other + j->n / (wanted / other) < j->m / down + j->n / (wanted / down))
            down = other;
    }
    j->height = vn_pieces(j->m, down * GRAIN) * GRAIN;
    j->width = vn_pieces(j->n, wanted / down * GRAIN) * GRAIN;
    j->down = vn_pieces(j->m, j->height);
    j->across = vn_pieces(j->n, j->width);
}

static void multiply_floats(job *j) {
    const int64_t size = (int64_t)vn_dtype_size(j->c->dtype);
    const vn_layout *a = &j->a.batch, *b = &j->b.batch;
    if (b->rank == 1 && b->strides[0] == 0 && a->rank == 1 && j->a.order == CblasNoTrans &&
        a->strides[0] == j->m * j->a.leading * size && j->a.x->dtype == j->c->dtype &&
        j->b.x->dtype == j->c->dtype && j->c->size / j->n <= INT_MAX) {
        j->m = j->c->size / j->n; /* a stack times one matrix is one product */
    }
    const int64_t count = j->c->size / (j->m * j->n);
    const double multiplications = (double)j->c->size * (double)j->k;
    const double elements = (double)(count * (j->m + j->n)) * (double)j->k + (double)j->c->size;
    const int64_t bytes = (int64_t)fmin(elements / 2 + multiplications / 32, 0x1p50) * size;
    const bool small = is_small(j);
    const int workers = (small ? vn_cpu_workers : vn_blas_workers)(INT64_MAX, bytes);
    cut_tiles(j, count, workers, small);
    if (small) {
        vn_host_parallel(workers, count * j->down, run_small_tiles, j);
    } else {
        vn_blas_parallel(workers, count * j->down * j->across, run_blas_tiles, j);
    }
}

static void multiply_integer_rows(const void *context, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const job *j = context;
    const int64_t k = j->k, n = j->n;
    for (int64_t row = begin; row < end; row++) {
        const uint64_t *a = (const uint64_t *)matrix_at(&j->a, row / j->m) + row % j->m * k;
        const uint64_t *b = (const uint64_t *)matrix_at(&j->b, row / j->m);
        uint64_t *restrict c = (uint64_t *)j->c->data + row * n;
        memset(c, 0, (size_t)n * sizeof *c);
        for (int64_t inner = 0; inner < k; inner++) {
            for (int64_t column = 0; column < n; column++)
                c[column] += a[inner] * b[inner * n + column];
        }
    }
}

static void multiply_integers(job *j) {
    const int64_t rows = j->c->size / j->n;
    const int workers = vn_cpu_workers(rows, j->c->size * vn_min(j->k, 1024) * 8);
    vn_host_parallel(workers, rows, multiply_integer_rows, j);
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
    const bool is_large = j.m * j.n > MOST_FOR_OWN_LOOP / 64 / j.k;
    vn_status status = prepare(a, j.c, is_large && j.n == 1, &j.a, err);
    if (status == VN_OK) status = prepare(b, j.c, is_large && j.m == 1 && j.n > 1, &j.b, err);
    if (status == VN_OK) (lane == VN_INT64 ? multiply_integers : multiply_floats)(&j);
    if (status == VN_OK && j.c != out) status = vn_tensor_write(out, j.c, err);
    vn_tensor_release(j.b.x);
    vn_tensor_release(j.a.x);
    vn_tensor_release(j.c);
    return status;
}
