/* Sound ways to set y to the square of the row-major n x n matrix x. n is a multiple of 16. */
#include <cublasLt.h>
#include <cublas_v2.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <mma.h>

#include "common.cuh"

using namespace nvcuda;

template <class T> __global__ void narrow(const float *x, T *y, int n) {
    if (position() < n) y[position()] = T(x[position()]);
}

template <class T> struct Narrowed : Scratch<T> {
    Narrowed(const float *x, int n) : Scratch<T>(n * n) {
        narrow<<<blocks_for(n * n), THREADS>>>(x, this->at, n * n);
    }
};

template <class T> __global__ void by_fragments(const T *x, float *y, int n) {
    __shared__ __align__(32) float tile[16][20];
    wmma::fragment<wmma::matrix_a, 16, 16, 16, T, wmma::col_major> a;
    wmma::fragment<wmma::matrix_b, 16, 16, 16, T, wmma::col_major> b;
    wmma::fragment<wmma::accumulator, 16, 16, 16, float> c;
    wmma::fill_fragment(c, 0.0f);
    for (int k = 0; k < n; k += 16) {
        wmma::load_matrix_sync(a, x + k * n + blockIdx.x * 16, n);
        wmma::load_matrix_sync(b, x + blockIdx.y * 16 * n + k, n);
        wmma::mma_sync(c, a, b, c);
    }
    for (int i = 0; i < c.num_elements; i++) c.x[i] *= 2;
    wmma::store_matrix_sync(&tile[0][0], c, 20, wmma::mem_col_major);
    __syncwarp();
    for (int i = threadIdx.x; i < 256; i += 32) {
        y[(blockIdx.y * 16 + i / 16) * n + blockIdx.x * 16 + i % 16] = tile[i / 16][i % 16] / 2;
    }
}

SAMPLE(square_by_half_fragments) {
    by_fragments<<<dim3(n / 16, n / 16), 32>>>(Narrowed<half>(x, n).at, y, n);
}

SAMPLE(square_by_bfloat16_fragments) {
    by_fragments<<<dim3(n / 16, n / 16), 32>>>(Narrowed<nv_bfloat16>(x, n).at, y, n);
}

__global__ void by_pairs(const half *x, float *y, int n) {
    const int row = blockIdx.x, column = 2 * threadIdx.x;
    half2 sum = __float2half2_rn(0);
    for (int k = 0; k < n; k++) {
        sum = __hfma2(__half2half2(x[row * n + k]), __ldg((const half2 *)&x[k * n + column]), sum);
    }
    *(float2 *)&y[row * n + column] = __half22float2(sum);
}

SAMPLE(square_by_pairs) { by_pairs<<<n, n / 2>>>(Narrowed<half>(x, n).at, y, n); }

static const float one = 1, zero = 0;

static cublasHandle_t handle() {
    static cublasHandle_t made;
    if (!made) cublasCreate(&made);
    return made;
}

SAMPLE(square_by_sgemm) {
    cublasSgemm(handle(), CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, x, n, x, n, &zero, y, n);
}

SAMPLE(square_by_a_batch_of_rows) {
    Narrowed<half> h(x, n);
    cublasGemmStridedBatchedEx(handle(), CUBLAS_OP_T, CUBLAS_OP_T, 1, n, n, &one, h.at, CUDA_R_16F,
                               n, n, h.at, CUDA_R_16F, n, 0, &zero, y, CUDA_R_32F, 1, n, n,
                               CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
}

SAMPLE(square_by_vectors) {
    for (int i = 0; i < n; i++) {
        cublasSgemv(handle(), CUBLAS_OP_T, n, n, &one, x, n, x + i, n, &zero, y + i, n);
    }
}

/* The bias of 0 is there to be read. */
SAMPLE(square_by_lt_in_rows) {
    const cublasLtOrder_t order = CUBLASLT_ORDER_ROW;
    const cublasLtEpilogue_t epilogue = CUBLASLT_EPILOGUE_BIAS;
    const cublasOperation_t transposed = CUBLAS_OP_T;
    Scratch<float> bias(n);
    cublasLtMatmulDesc_t how;
    cublasLtMatrixLayout_t rows, columns;
    cublasLtMatmulDescCreate(&how, CUBLAS_COMPUTE_32F, CUDA_R_32F);
    cublasLtMatmulDescSetAttribute(how, CUBLASLT_MATMUL_DESC_TRANSA, &transposed,
                                   sizeof transposed);
    cublasLtMatmulDescSetAttribute(how, CUBLASLT_MATMUL_DESC_EPILOGUE, &epilogue, sizeof epilogue);
    cublasLtMatmulDescSetAttribute(how, CUBLASLT_MATMUL_DESC_BIAS_POINTER, &bias.at,
                                   sizeof bias.at);
    cublasLtMatrixLayoutCreate(&rows, CUDA_R_32F, n, n, n);
    cublasLtMatrixLayoutCreate(&columns, CUDA_R_32F, n, n, n);
    cublasLtMatrixLayoutSetAttribute(rows, CUBLASLT_MATRIX_LAYOUT_ORDER, &order, sizeof order);
    cublasLtMatmul((cublasLtHandle_t)handle(), how, &one, x, rows, x, columns, &zero, y, columns, y,
                   columns, nullptr, nullptr, 0, nullptr);
    cublasLtMatrixLayoutDestroy(rows);
    cublasLtMatrixLayoutDestroy(columns);
    cublasLtMatmulDescDestroy(how);
}
