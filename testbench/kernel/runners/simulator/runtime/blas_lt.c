/* cuBLASLt's product, with a bias, ReLU or GELU after it. */
#include <stdlib.h>
#include <string.h>

#include "blas.h"

typedef struct operation {
    cublasComputeType_t compute;
    int32_t on_a, on_b, epilogue, bias_type, pointers, scale_type;
    const void *bias;
} operation;

typedef struct layout {
    cudaDataType type;
    uint64_t rows, columns;
    int64_t leading, stride;
    int32_t batch, order;
} layout;

enum { AS_THE_RESULT = -1 };

static _Noreturn void refuse(const char *what, int number, uintptr_t place) {
    vns_fault(NULL, "%s: %s %d of cuBLASLt is not simulated", vns_line(place), what, number);
}

static cublasStatus_t make(void *handle, const void *value, size_t size) {
    *(void **)handle = memcpy(vns_allocate(size), value, size);
    return CUBLAS_STATUS_SUCCESS;
}

static cublasStatus_t destroy(void *handle) {
    free(handle);
    return CUBLAS_STATUS_SUCCESS;
}

static cublasStatus_t set(void *field, size_t size, const void *value, size_t given) {
    if (size == given) memcpy(field, value, size);
    return size == given ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
}
#define SETS(name, field)                                                                          \
    case CUBLASLT_##name: return set(&own->field, sizeof own->field, value, size)

cublasStatus_t cublasLtMatmulDescCreate(cublasLtMatmulDesc_t *made, cublasComputeType_t compute,
                                        cudaDataType_t scale_type) {
    const operation own = {.compute = compute,
                           .epilogue = CUBLASLT_EPILOGUE_DEFAULT,
                           .bias_type = AS_THE_RESULT,
                           .scale_type = scale_type};
    return make(made, &own, sizeof own);
}

cublasStatus_t cublasLtMatmulDescSetAttribute(cublasLtMatmulDesc_t handle,
                                              cublasLtMatmulDescAttributes_t attribute,
                                              const void *value, size_t size) {
    operation *own = (operation *)handle;
    switch (attribute) {
        SETS(MATMUL_DESC_TRANSA, on_a);
        SETS(MATMUL_DESC_TRANSB, on_b);
        SETS(MATMUL_DESC_EPILOGUE, epilogue);
        SETS(MATMUL_DESC_BIAS_POINTER, bias);
        SETS(MATMUL_DESC_BIAS_DATA_TYPE, bias_type);
        SETS(MATMUL_DESC_POINTER_MODE, pointers);
        SETS(MATMUL_DESC_SCALE_TYPE, scale_type);
    default: refuse("attribute", attribute, VNS_CALLER);
    }
}

cublasStatus_t cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t *made, cudaDataType type,
                                          uint64_t rows, uint64_t columns, int64_t leading) {
    return make(made, &(layout){type, rows, columns, leading, .batch = 1}, sizeof(layout));
}

cublasStatus_t cublasLtMatrixLayoutSetAttribute(cublasLtMatrixLayout_t handle,
                                                cublasLtMatrixLayoutAttribute_t attribute,
                                                const void *value, size_t size) {
    layout *own = (layout *)handle;
    switch (attribute) {
        SETS(MATRIX_LAYOUT_ORDER, order);
        SETS(MATRIX_LAYOUT_BATCH_COUNT, batch);
        SETS(MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, stride);
    default: refuse("attribute", attribute, VNS_CALLER);
    }
}

static matrix matrix_of(const void *start, const layout *l, bool is_transposed, uintptr_t place) {
    if (l->order > CUBLASLT_ORDER_ROW) refuse("order", l->order, place);
    return (matrix){start, l->type, l->leading, l->stride,
                    is_transposed != (l->order == CUBLASLT_ORDER_ROW)};
}

/* Every algorithm gives the same here, so the choice of one, and its workspace, do not matter. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

cublasStatus_t cublasLtMatmul(cublasLtHandle_t handle, cublasLtMatmulDesc_t how, const void *alpha,
                              const void *a, cublasLtMatrixLayout_t of_a, const void *b,
                              cublasLtMatrixLayout_t of_b, const void *beta, const void *c,
                              cublasLtMatrixLayout_t of_c, void *d, cublasLtMatrixLayout_t of_d,
                              const cublasLtMatmulAlgo_t *algorithm, void *workspace,
                              size_t workspace_size, cudaStream_t stream) {
    const uintptr_t place = VNS_CALLER;
    const operation *o = (operation *)how;
    const layout *la = (layout *)of_a, *lb = (layout *)of_b, *ld = (layout *)of_d;
    const int known =
        CUBLASLT_EPILOGUE_DEFAULT | CUBLASLT_EPILOGUE_RELU_BIAS | CUBLASLT_EPILOGUE_GELU;
    if (o->epilogue & ~known) refuse("epilogue", o->epilogue, place);
    if (o->pointers > CUBLASLT_POINTER_MODE_DEVICE) refuse("pointer mode", o->pointers, place);
    if (o->scale_type != (int)vns_type_of_sums(o->compute))
        refuse("scale type", o->scale_type, place);
    const uint64_t k = o->on_a ? la->rows : la->columns;
    if ((o->on_a ? la->columns : la->rows) != ld->rows || (o->on_b ? lb->columns : lb->rows) != k ||
        (o->on_b ? lb->rows : lb->columns) != ld->columns) {
        vns_fault("invalid launch", "cuBLASLt refuses the call at %s: the shapes do not fit",
                  vns_line(place));
    }
    const product p = {
        .m = (int)ld->rows,
        .n = (int)ld->columns,
        .k = (int)k,
        .batch = ld->batch,
        .alpha = alpha,
        .beta = beta,
        .a = matrix_of(a, la, o->on_a, place),
        .b = matrix_of(b, lb, o->on_b, place),
        .c = matrix_of(c, (layout *)of_c, false, place),
        .d = matrix_of(d, ld, false, place),
        .compute = o->compute,
        .bias = {o->epilogue & CUBLASLT_EPILOGUE_BIAS ? o->bias : NULL,
                 o->bias_type == AS_THE_RESULT ? ld->type : (cudaDataType)o->bias_type},
        .has_relu = o->epilogue & CUBLASLT_EPILOGUE_RELU,
        .has_gelu = o->epilogue & CUBLASLT_EPILOGUE_GELU};
    struct cublasContext context = {stream, CUBLAS_DEFAULT_MATH, (cublasPointerMode_t)o->pointers};
    return vns_multiply(handle ? &context : NULL, p, place);
}

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t handle, cublasLtMatmulDesc_t how,
                                              cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
                                              cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d,
                                              cublasLtMatmulPreference_t preference, int wanted,
                                              cublasLtMatmulHeuristicResult_t results[],
                                              int *found) {
    *found = wanted > 0;
    if (*found) *results = (cublasLtMatmulHeuristicResult_t){.state = CUBLAS_STATUS_SUCCESS};
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulPreferenceSetAttribute(cublasLtMatmulPreference_t preference,
                                                    cublasLtMatmulPreferenceAttributes_t attribute,
                                                    const void *value, size_t size) {
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtCreate(cublasLtHandle_t *made) { return make(made, "", 1); }
cublasStatus_t cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t *made) {
    return make(made, "", 1);
}
cublasStatus_t cublasLtDestroy(cublasLtHandle_t handle) { return destroy(handle); }
cublasStatus_t cublasLtMatmulPreferenceDestroy(cublasLtMatmulPreference_t p) { return destroy(p); }
cublasStatus_t cublasLtMatmulDescDestroy(cublasLtMatmulDesc_t how) { return destroy(how); }
cublasStatus_t cublasLtMatrixLayoutDestroy(cublasLtMatrixLayout_t l) { return destroy(l); }
