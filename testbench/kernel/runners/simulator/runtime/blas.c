/* cuBLAS's products of real matrices. Each is one operation of its handle's stream, whose accesses
 * are checked as a kernel's are. Sums run in the precision that the call asks for. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "blas.h"

#ifdef __FLT16_MAX__
__extension__ typedef _Float16 half;
#else
typedef __fp16 half; /* clang before 15 */
#endif

static size_t size_of(cudaDataType type, uintptr_t place) {
    switch (type) {
    case CUDA_R_8I: return 1;
    case CUDA_R_16F:
    case CUDA_R_16BF: return 2;
    case CUDA_R_32I:
    case CUDA_R_32F: return 4;
    case CUDA_R_64F: return 8;
    default: vns_fault(NULL, "%s: cuBLAS's data type %d is not simulated", vns_line(place), type);
    }
}

/* To the nearest value with so many bits, and with `least` as the exponent of its subnormals. */
static double rounded(double x, int bits, int least) {
    if (!isfinite(x) || x == 0) return x;
    const int exponent = ilogb(x) - bits + 1 < least ? least : ilogb(x) - bits + 1;
    return ldexp(nearbyint(ldexp(x, -exponent)), exponent);
}

static double load(const void *start, int64_t at, cudaDataType type) {
    float wide = 0;
    switch (type) {
    case CUDA_R_8I: return ((const int8_t *)start)[at];
    case CUDA_R_32I: return ((const int32_t *)start)[at];
    case CUDA_R_16F: return (double)((const half *)start)[at];
    case CUDA_R_16BF: memcpy((char *)&wide + 2, (const uint16_t *)start + at, 2); return wide;
    case CUDA_R_32F: return ((const float *)start)[at];
    default: return ((const double *)start)[at];
    }
}

static void store(void *start, int64_t at, cudaDataType type, double x) {
    float wide = 0;
    switch (type) {
    case CUDA_R_32I: ((int32_t *)start)[at] = (int32_t)(int64_t)x; break;
    case CUDA_R_16F: ((half *)start)[at] = (half)x; break;
    case CUDA_R_16BF:
        wide = isnan(x) ? NAN : (float)rounded(x, 8, -133);
        memcpy((uint16_t *)start + at, (char *)&wide + 2, 2);
        break;
    case CUDA_R_32F: ((float *)start)[at] = (float)x; break;
    default: ((double *)start)[at] = x;
    }
}

cudaDataType vns_type_of_sums(cublasComputeType_t compute) {
    switch (compute) {
    case CUBLAS_COMPUTE_16F:
    case CUBLAS_COMPUTE_16F_PEDANTIC: return CUDA_R_16F;
    case CUBLAS_COMPUTE_64F:
    case CUBLAS_COMPUTE_64F_PEDANTIC: return CUDA_R_64F;
    case CUBLAS_COMPUTE_32I:
    case CUBLAS_COMPUTE_32I_PEDANTIC: return CUDA_R_32I;
    default: return CUDA_R_32F;
    }
}

/* The fast modes round their operands first. */
static double operand(double x, cublasComputeType_t compute) {
    if (compute == CUBLAS_COMPUTE_32F_FAST_TF32) return rounded(x, 11, -136);
    if (compute == CUBLAS_COMPUTE_32F_FAST_16BF) return rounded(x, 8, -133);
    return compute == CUBLAS_COMPUTE_32F_FAST_16F ? (double)(half)x : x;
}

/* Checks the accesses to one matrix of a batch, which is rows x columns as stored. */
static void *use(const matrix *x, int index, int64_t rows, int64_t columns, bool writes,
                 uintptr_t place) {
    const int64_t size = (int64_t)size_of(x->type, place);
    const char *start = (const char *)x->start + index * x->stride * size;
    if (x->is_list) {
        vns_operation_access((void *const *)x->start + index, sizeof start, false, place);
        start = ((void *const *)x->start)[index];
    }
    vns_require_alignment((uintptr_t)start, (size_t)size, place);
    for (int64_t column = 0; column < columns; column++) {
        vns_operation_access(start + column * x->leading * size, (size_t)(rows * size), writes,
                             place);
    }
    return (void *)start;
}

/* The lines of an operand, each of `k` consecutive doubles. */
static double *gather(const product *p, const matrix *x, int index, int lines, bool is_along,
                      uintptr_t place) {
    const void *start =
        use(x, index, is_along ? p->k : lines, is_along ? lines : p->k, false, place);
    double *values = vns_allocate((size_t)lines * (size_t)p->k * sizeof *values);
    for (int64_t i = 0; i < lines; i++) {
        for (int64_t j = 0; j < p->k; j++) {
            const int64_t at = is_along ? i * x->leading + j : j * x->leading + i;
            values[i * p->k + j] = operand(load(start, at, x->type), p->compute);
        }
    }
    return values;
}

static double dot(const double *a, const double *b, int count, cudaDataType type) {
    double sum = 0;
    for (int i = 0; i < count; i++) {
        sum += a[i] * b[i];
        sum = type == CUDA_R_32F ? (float)sum : type == CUDA_R_16F ? (double)(half)sum : sum;
    }
    return sum;
}

static int64_t position(const matrix *x, int64_t row, int64_t column) {
    return x->is_transposed ? row * x->leading + column : column * x->leading + row;
}

static void *use_whole(const product *p, const matrix *x, int index, bool writes, uintptr_t place) {
    return use(x, index, x->is_transposed ? p->n : p->m, x->is_transposed ? p->m : p->n, writes,
               place);
}

/* cuBLASLt documents the approximation by tanh. */
static double gelu(double x) {
    return x / 2 * (1 + tanh(M_2_SQRTPI * M_SQRT1_2 * (x + 0.044715 * x * x * x)));
}

static void multiply_one(const product *p, int index, double alpha, double beta, uintptr_t place) {
    const bool has_terms = alpha != 0 && p->k > 0;
    double *a = has_terms ? gather(p, &p->a, index, p->m, p->a.is_transposed, place) : NULL;
    double *b = has_terms ? gather(p, &p->b, index, p->n, !p->b.is_transposed, place) : NULL;
    const void *c = beta != 0 ? use_whole(p, &p->c, index, false, place) : NULL;
    const void *bias = p->bias.start ? use(&p->bias, 0, p->m, 1, false, place) : NULL;
    void *d = use_whole(p, &p->d, index, true, place);
    for (int64_t column = 0; column < p->n; column++) {
        for (int64_t row = 0; row < p->m; row++) {
            double sum = c ? beta * load(c, position(&p->c, row, column), p->c.type) : 0;
            if (has_terms) {
                sum += alpha *
                       dot(a + row * p->k, b + column * p->k, p->k, vns_type_of_sums(p->compute));
            }
            if (bias) sum += load(bias, row, p->bias.type);
            sum = p->has_gelu ? gelu(sum) : p->has_relu && sum < 0 ? 0 : sum;
            store(d, position(&p->d, row, column), p->d.type, sum);
        }
    }
    free(a), free(b);
}

static double scalar(cublasHandle_t handle, const void *value, cudaDataType type, uintptr_t place) {
    const vns_region *region = vns_region_at((uintptr_t)value);
    if (handle->pointers == CUBLAS_POINTER_MODE_DEVICE) {
        vns_operation_access(value, size_of(type, place), false, place);
    } else if (region && region->space == VNS_GLOBAL) {
        vns_fault("host pointer",
                  "the call at %s takes a scalar in the device's memory for the "
                  "host's",
                  vns_line(place));
    }
    return load(value, 0, type);
}

static void require_leading(const char *name, int64_t leading, int rows, uintptr_t place) {
    if (leading >= (rows > 1 ? rows : 1)) return;
    vns_fault("invalid launch",
              "cuBLAS refuses the call at %s: %s is %lld, for a matrix of %d rows", vns_line(place),
              name, (long long)leading, rows);
}

cublasStatus_t vns_multiply(cublasHandle_t handle, product p, uintptr_t place) {
    if (!handle) vns_fault("crash", "the call at %s has no cuBLAS handle", vns_line(place));
    if (p.m < 0 || p.n < 0 || p.k < 0 || p.batch < 0) {
        vns_fault("invalid launch", "cuBLAS refuses a negative size at %s", vns_line(place));
    }
    require_leading("lda", p.a.leading, p.a.is_transposed ? p.k : p.m, place);
    require_leading("ldb", p.b.leading, p.b.is_transposed ? p.n : p.k, place);
    require_leading("ldc", p.c.leading, p.c.is_transposed ? p.n : p.m, place);
    if (!p.d.start) p.d = p.c;
    if (p.compute == CUBLAS_COMPUTE_32F && handle->math == CUBLAS_TF32_TENSOR_OP_MATH) {
        p.compute = CUBLAS_COMPUTE_32F_FAST_TF32;
    }
    vns_begin_operation(handle->stream, place);
    const double alpha = scalar(handle, p.alpha, vns_type_of_sums(p.compute), place);
    const double beta = scalar(handle, p.beta, vns_type_of_sums(p.compute), place);
    for (int i = 0; p.m > 0 && p.n > 0 && i < p.batch; i++) multiply_one(&p, i, alpha, beta, place);
    vns_end_operation();
    return CUBLAS_STATUS_SUCCESS;
}

/* A vector is a matrix of one row, whose leading dimension is the increment. */
static cublasStatus_t multiply_vector(cublasHandle_t handle, product p, uintptr_t place) {
    if (p.b.leading < 0 || p.c.leading < 0) {
        vns_fault(NULL, "%s: a negative increment is not simulated", vns_line(place));
    }
    const matrix a = p.a;
    const int rows = a.is_transposed ? p.n : p.m, columns = a.is_transposed ? p.m : p.n;
    p.m = columns > 0, p.n = rows, p.k = columns;
    p.a = p.b, p.b = a, p.b.is_transposed = !a.is_transposed;
    return vns_multiply(handle, p, place);
}

#define HEAD cublasHandle_t handle, cublasOperation_t ta, cublasOperation_t tb, int m, int n, int k
#define MULTIPLY(batch, compute, type_a, type_b, type_c, sa, sb, sc, is_list)                      \
    return vns_multiply(handle,                                                                    \
                        (product){m,                                                               \
                                  n,                                                               \
                                  k,                                                               \
                                  batch,                                                           \
                                  alpha,                                                           \
                                  beta,                                                            \
                                  {a, type_a, lda, sa, ta != CUBLAS_OP_N, is_list},                \
                                  {b, type_b, ldb, sb, tb != CUBLAS_OP_N, is_list},                \
                                  {c, type_c, ldc, sc, false, is_list},                            \
                                  compute},                                                        \
                        VNS_CALLER)

#define TYPED(T, gemm, batched, strided, type, compute)                                            \
    VNS_CALL cublasStatus_t gemm(HEAD, const T *alpha, const T *a, int lda, const T *b, int ldb,   \
                                 const T *beta, T *c, int ldc) {                                   \
        MULTIPLY(1, compute, type, type, type, 0, 0, 0, false);                                    \
    }                                                                                              \
    VNS_CALL cublasStatus_t batched(HEAD, const T *alpha, const T *const a[], int lda,             \
                                    const T *const b[], int ldb, const T *beta, T *const c[],      \
                                    int ldc, int batch) {                                          \
        MULTIPLY(batch, compute, type, type, type, 0, 0, 0, true);                                 \
    }                                                                                              \
    VNS_CALL cublasStatus_t strided(HEAD, const T *alpha, const T *a, int lda, long long sa,       \
                                    const T *b, int ldb, long long sb, const T *beta, T *c,        \
                                    int ldc, long long sc, int batch) {                            \
        MULTIPLY(batch, compute, type, type, type, sa, sb, sc, false);                             \
    }
TYPED(half, cublasHgemm, cublasHgemmBatched, cublasHgemmStridedBatched, CUDA_R_16F,
      CUBLAS_COMPUTE_16F)
TYPED(float, cublasSgemm, cublasSgemmBatched, cublasSgemmStridedBatched, CUDA_R_32F,
      CUBLAS_COMPUTE_32F)
TYPED(double, cublasDgemm, cublasDgemmBatched, cublasDgemmStridedBatched, CUDA_R_64F,
      CUBLAS_COMPUTE_64F)

#define GEMV(T, name, type, compute)                                                               \
    cublasStatus_t name(cublasHandle_t handle, cublasOperation_t ta, int m, int n, const T *alpha, \
                        const T *a, int lda, const T *x, int incx, const T *beta, T *y,            \
                        int incy) {                                                                \
        const product p = {m,                                                                      \
                           n,                                                                      \
                           0,                                                                      \
                           1,                                                                      \
                           alpha,                                                                  \
                           beta,                                                                   \
                           {a, type, lda, 0, ta != CUBLAS_OP_N},                                   \
                           {x, type, incx},                                                        \
                           {y, type, incy},                                                        \
                           compute};                                                               \
        return multiply_vector(handle, p, VNS_CALLER);                                             \
    }
GEMV(float, cublasSgemv, CUDA_R_32F, CUBLAS_COMPUTE_32F_PEDANTIC)
GEMV(double, cublasDgemv, CUDA_R_64F, CUBLAS_COMPUTE_64F)

#pragma GCC diagnostic ignored "-Wunused-parameter"

cublasStatus_t cublasSgemmEx(HEAD, const float *alpha, const void *a, cudaDataType type_a, int lda,
                             const void *b, cudaDataType type_b, int ldb, const float *beta,
                             void *c, cudaDataType type_c, int ldc) {
    MULTIPLY(1, CUBLAS_COMPUTE_32F, type_a, type_b, type_c, 0, 0, 0, false);
}

cublasStatus_t cublasGemmEx(HEAD, const void *alpha, const void *a, cudaDataType type_a, int lda,
                            const void *b, cudaDataType type_b, int ldb, const void *beta, void *c,
                            cudaDataType type_c, int ldc, cublasComputeType_t compute,
                            cublasGemmAlgo_t algorithm) {
    MULTIPLY(1, compute, type_a, type_b, type_c, 0, 0, 0, false);
}

cublasStatus_t cublasGemmBatchedEx(HEAD, const void *alpha, const void *const a[],
                                   cudaDataType type_a, int lda, const void *const b[],
                                   cudaDataType type_b, int ldb, const void *beta, void *const c[],
                                   cudaDataType type_c, int ldc, int batch,
                                   cublasComputeType_t compute, cublasGemmAlgo_t algorithm) {
    MULTIPLY(batch, compute, type_a, type_b, type_c, 0, 0, 0, true);
}

cublasStatus_t cublasGemmStridedBatchedEx(HEAD, const void *alpha, const void *a,
                                          cudaDataType type_a, int lda, long long sa, const void *b,
                                          cudaDataType type_b, int ldb, long long sb,
                                          const void *beta, void *c, cudaDataType type_c, int ldc,
                                          long long sc, int batch, cublasComputeType_t compute,
                                          cublasGemmAlgo_t algorithm) {
    MULTIPLY(batch, compute, type_a, type_b, type_c, sa, sb, sc, false);
}

cublasStatus_t cublasCreate(cublasHandle_t *handle) {
    *handle = vns_allocate(sizeof **handle);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
    vns_wait_for_device();
    free(handle);
    return CUBLAS_STATUS_SUCCESS;
}

#define SETTING(setter, getter, T, field)                                                          \
    cublasStatus_t setter(cublasHandle_t handle, T value) {                                        \
        if (handle) handle->field = value;                                                         \
        return handle ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_INITIALIZED;                     \
    }                                                                                              \
    cublasStatus_t getter(cublasHandle_t handle, T *value) {                                       \
        if (handle) *value = handle->field;                                                        \
        return handle ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_INITIALIZED;                     \
    }
SETTING(cublasSetStream, cublasGetStream, cudaStream_t, stream)
SETTING(cublasSetMathMode, cublasGetMathMode, cublasMath_t, math)
SETTING(cublasSetPointerMode, cublasGetPointerMode, cublasPointerMode_t, pointers)

cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void *workspace, size_t size) {
    return CUBLAS_STATUS_SUCCESS;
}

const char *cublasGetStatusName(cublasStatus_t status) {
    return status == CUBLAS_STATUS_SUCCESS ? "CUBLAS_STATUS_SUCCESS"
                                           : "CUBLAS_STATUS_NOT_INITIALIZED";
}

const char *cublasGetStatusString(cublasStatus_t status) { return cublasGetStatusName(status); }
