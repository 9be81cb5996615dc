/* Stands in for cuFFT and cuBLAS, by the definitions in their manuals. It checks how the plugin
 * calls them, and says nothing about the libraries themselves. */
#include <complex.h>
#include <cublas_v2.h>
#include <cufft.h>
#include <fftw3.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "launcher.h"

#define VN_FORMULA static inline __attribute__((unused))
#include "formulas/half.h"

static size_t size_of(cudaDataType type) {
    if (type == CUDA_R_16F || type == CUDA_R_16BF) return 2;
    return type == CUDA_R_32F ? 4 : type == CUDA_C_64F ? 16 : 8;
}

static double complex load(cudaDataType type, const void *data, int64_t i) {
    switch (type) {
    case CUDA_R_16F: return float_of_float16(((const uint16_t *)data)[i]);
    case CUDA_R_16BF: return float_of_bfloat16(((const uint16_t *)data)[i]);
    case CUDA_R_32F: return ((const float *)data)[i];
    case CUDA_R_64F: return ((const double *)data)[i];
    case CUDA_C_32F: return ((const float complex *)data)[i];
    default: return ((const double complex *)data)[i];
    }
}

static void store(cudaDataType type, void *data, int64_t i, double complex x) {
    switch (type) {
    case CUDA_R_16F: ((uint16_t *)data)[i] = float16_of_float((float)creal(x)); break;
    case CUDA_R_16BF: ((uint16_t *)data)[i] = bfloat16_of_float((float)creal(x)); break;
    case CUDA_R_32F: ((float *)data)[i] = (float)creal(x); break;
    case CUDA_R_64F: ((double *)data)[i] = creal(x); break;
    case CUDA_C_32F: ((float complex *)data)[i] = (float complex)x; break;
    default: ((double complex *)data)[i] = x;
    }
}

enum { MOST_PLANS = 256 };

typedef struct plan {
    bool is_live, allocates;
    cufftType type;
    int rank, sides[3];
    int64_t points, batch;
    void *work;
} plan;

static plan plans[MOST_PLANS];

cufftResult cufftCreate(cufftHandle *handle) {
    if (launcher.fault) return CUFFT_INTERNAL_ERROR;
    for (*handle = 0; *handle < MOST_PLANS && plans[*handle].is_live;) ++*handle;
    launcher_require(*handle < MOST_PLANS, "plans are destroyed");
    plans[*handle] = (plan){.is_live = true, .allocates = true};
    launcher.plans++;
    launcher.live_plans++;
    return CUFFT_SUCCESS;
}

static plan *live(cufftHandle handle) {
    launcher_require(handle >= 0 && handle < MOST_PLANS && plans[handle].is_live, "a plan is live");
    return &plans[handle];
}

cufftResult cufftDestroy(cufftHandle handle) {
    live(handle)->is_live = false;
    launcher.live_plans--;
    return CUFFT_SUCCESS;
}

cufftResult cufftSetAutoAllocation(cufftHandle handle, int allocates) {
    live(handle)->allocates = allocates;
    return CUFFT_SUCCESS;
}

cufftResult cufftSetWorkArea(cufftHandle handle, void *work) {
    live(handle)->work = work;
    return CUFFT_SUCCESS;
}

cufftResult cufftMakePlanMany64(cufftHandle handle, int rank, long long *sides, long long *in,
                                long long in_stride, long long in_gap, long long *out,
                                long long out_stride, long long out_gap, cufftType type,
                                long long batch, size_t *work_bytes) {
    (void)in_stride, (void)in_gap, (void)out_stride, (void)out_gap;
    launcher_require(rank >= 1 && rank <= 3 && batch >= 1 && !in && !out, "a plan is dense");
    plan *p = live(handle);
    *p = (plan){true, p->allocates, type, rank, .points = 1, .batch = batch};
    for (int i = 0; i < rank; i++) p->points *= p->sides[i] = (int)sides[i];
    *work_bytes = (size_t)p->points;
    return CUFFT_SUCCESS;
}

static cufftResult execute(const plan *p, cudaDataType type, void *from, void *to, int direction) {
    if (launcher.fault) return CUFFT_EXEC_FAILED;
    const int64_t count = p->points * p->batch;
    launcher_require(p->type == (type == CUDA_C_32F ? CUFFT_C2C : CUFFT_Z2Z), "the types agree");
    launcher_require_device(from, (size_t)count * size_of(type), size_of(type));
    launcher_require_device(to, (size_t)count * size_of(type), size_of(type));
    if (!p->allocates) launcher_require_device(p->work, (size_t)p->points, 256);
    double complex *values = fftw_alloc_complex((size_t)count);
    fftw_plan wide = fftw_plan_many_dft(p->rank, p->sides, (int)p->batch, values, NULL, 1,
                                        (int)p->points, values, NULL, 1, (int)p->points,
                                        direction == CUFFT_FORWARD ? -1 : 1, FFTW_ESTIMATE);
    for (int64_t i = 0; i < count; i++) values[i] = load(type, from, i);
    fftw_execute(wide);
    for (int64_t i = 0; i < count; i++) store(type, to, i, values[i]);
    fftw_destroy_plan(wide);
    fftw_free(values);
    return CUFFT_SUCCESS;
}

cufftResult cufftExecC2C(cufftHandle handle, cufftComplex *from, cufftComplex *to, int direction) {
    return execute(live(handle), CUDA_C_32F, from, to, direction);
}

cufftResult cufftExecZ2Z(cufftHandle handle, cufftDoubleComplex *from, cufftDoubleComplex *to,
                         int direction) {
    return execute(live(handle), CUDA_C_64F, from, to, direction);
}

struct cublasContext {
    cublasMath_t mode;
};

cublasStatus_t cublasCreate(cublasHandle_t *handle) {
    *handle = calloc(1, sizeof **handle);
    return *handle ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_ALLOC_FAILED;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
    free(handle);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode) {
    handle->mode = mode;
    return CUBLAS_STATUS_SUCCESS;
}

const char *cublasGetStatusString(cublasStatus_t status) {
    (void)status;
    return "the launcher refused";
}

/* A column-major operand, as it stands in the product. */
typedef struct matrix {
    const void *data;
    int64_t down, across;
} matrix;

static matrix operand(const void *data, cudaDataType type, cublasOperation_t operation, int rows,
                      int columns, int leading) {
    const bool is_plain = operation == CUBLAS_OP_N;
    launcher_require(is_plain || operation == CUBLAS_OP_T, "nothing is conjugated");
    launcher_require(leading >= (is_plain ? rows : columns), "a leading dimension spans a column");
    const matrix m = {data, is_plain ? 1 : leading, is_plain ? leading : 1};
    const int64_t span = (rows - 1) * m.down + (columns - 1) * m.across + 1;
    launcher_require_device(data, (size_t)span * size_of(type), size_of(type));
    return m;
}

cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t on_a, cublasOperation_t on_b,
                            int m, int n, int k, const void *alpha, const void *a_data,
                            cudaDataType type, int lda, const void *b_data, cudaDataType b_type,
                            int ldb, const void *beta, void *c, cudaDataType c_type, int ldc,
                            cublasComputeType_t compute, cublasGemmAlgo_t algorithm) {
    (void)algorithm;
    if (launcher.fault) return CUBLAS_STATUS_EXECUTION_FAILED;
    const bool is_half = size_of(type) == 2, is_complex = type == CUDA_C_32F || type == CUDA_C_64F;
    const bool is_double = type == CUDA_R_64F || type == CUDA_C_64F;
    launcher_require(type == b_type && type == c_type, "the types agree");
    launcher_require(handle->mode == CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION &&
                         compute == (is_double ? CUBLAS_COMPUTE_64F_PEDANTIC
                                     : is_half ? CUBLAS_COMPUTE_32F
                                               : CUBLAS_COMPUTE_32F_PEDANTIC),
                     "TF32 and half-precision sums are off");
    const cudaDataType scale = is_half ? CUDA_R_32F : type;
    launcher_require(load(scale, alpha, 0) == 1 && load(scale, beta, 0) == 0, "C = A B");
    const matrix a = operand(a_data, type, on_a, m, k, lda),
                 b = operand(b_data, type, on_b, k, n, ldb);
    operand(c, type, CUBLAS_OP_N, m, n, ldc);
    for (int64_t at = 0; at < (int64_t)m * n; at++) {
        double complex sum = 0;
        for (int64_t inner = 0; inner < k; inner++) {
            const double complex x = load(type, a.data, at % m * a.down + inner * a.across);
            const double complex y = load(type, b.data, inner * b.down + at / m * b.across);
            sum += is_complex ? x * y : creal(x) * creal(y);
        }
        store(type, c, at % m + at / m * ldc, sum);
    }
    launcher.products++;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGemmStridedBatchedEx(
    cublasHandle_t handle, cublasOperation_t on_a, cublasOperation_t on_b, int m, int n, int k,
    const void *alpha, const void *a, cudaDataType type, int lda, long long a_gap, const void *b,
    cudaDataType b_type, int ldb, long long b_gap, const void *beta, void *c, cudaDataType c_type,
    int ldc, long long c_gap, int count, cublasComputeType_t compute, cublasGemmAlgo_t algorithm) {
    launcher_require(a_gap >= 0 && b_gap >= 0 && c_gap >= (long long)ldc * n, "results lie apart");
    const int64_t size = (int64_t)size_of(type), calls = launcher.products;
    for (int64_t i = 0; i < count; i++) {
        const cublasStatus_t status =
            cublasGemmEx(handle, on_a, on_b, m, n, k, alpha, (const char *)a + i * a_gap * size,
                         type, lda, (const char *)b + i * b_gap * size, b_type, ldb, beta,
                         (char *)c + i * c_gap * size, c_type, ldc, compute, algorithm);
        if (status != CUBLAS_STATUS_SUCCESS) return status;
    }
    launcher.products = calls + 1;
    return CUBLAS_STATUS_SUCCESS;
}
