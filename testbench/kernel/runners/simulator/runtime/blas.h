/* A matrix product, as cuBLAS and cuBLASLt both describe one. */
#ifndef VNS_BLAS_H
#define VNS_BLAS_H

#include "state.h"

#pragma GCC visibility push(default)
#include <cublasLt.h>
#include <cublas_v2.h>
#pragma GCC visibility pop

struct cublasContext {
    cudaStream_t stream;
    cublasMath_t math;
    cublasPointerMode_t pointers;
};

/* Column-major. With `is_list`, the matrices of a batch are where that array of pointers says. */
typedef struct matrix {
    const void *start;
    cudaDataType type;
    int64_t leading, stride;
    bool is_transposed, is_list;
} matrix;

typedef struct product {
    int m, n, k, batch;
    const void *alpha, *beta;
    matrix a, b, c;
    cublasComputeType_t compute;
    matrix d;    /* the result, where it does not replace c */
    matrix bias; /* one for each row, or none */
    bool has_relu, has_gelu;
} product;

cudaDataType vns_type_of_sums(cublasComputeType_t compute);
cublasStatus_t vns_multiply(cublasHandle_t handle, product p, uintptr_t place);

#endif
