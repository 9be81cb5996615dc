/* Matrix products: cuBLAS for floats, and kernels/product.cuh for integers. */
#include <cublas_v2.h>
#include <inttypes.h>
#include <limits.h>

#include "gpu.h"

enum { C, A, B, MOST_PER_CALL = 65535 };

/* An operand as cuBLAS can read it. */
typedef struct matrices {
    vn_tensor x;
    cublasOperation_t operation;
    int leading;
} matrices;

static vn_status check(cublasStatus_t result, const char *call, vn_error *err) {
    if (result == CUBLAS_STATUS_SUCCESS) return VN_OK;
    const vn_status kind = result == CUBLAS_STATUS_ALLOC_FAILED ? VN_ERROR_MEMORY : VN_ERROR_DEVICE;
    return vn_gpu_fail(kind, call, cublasGetStatusString(result), err);
}
#define BLAS(function, ...) check(function(__VA_ARGS__), #function, err)

static vn_status open_blas(vn_gpu *gpu, vn_error *err) {
    cublasHandle_t handle = NULL;
    const cublasStatus_t made = cublasCreate(&handle);
    /* This is how it reports that its workspace did not fit. */
    const bool may_lack_room = made == CUBLAS_STATUS_NOT_INITIALIZED;
    VN_TRY(check(may_lack_room ? CUBLAS_STATUS_ALLOC_FAILED : made, "cublasCreate", err));
    const vn_status status =
        BLAS(cublasSetMathMode, handle,
             CUBLAS_DEFAULT_MATH | CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION);
    if (status == VN_OK) {
        gpu->blas = handle;
    } else {
        VN_TRY(BLAS(cublasDestroy, handle));
    }
    return status;
}

static int64_t side_from_end(const vn_tensor *x, int back) {
    return x->shape.sides[x->shape.rank - back];
}

/* Whether lines of `length` consecutive elements, `gap` apart, suit cuBLAS. */
static bool suits_blas(int64_t step, int64_t gap, int64_t length) {
    return step == 1 && gap >= length && gap <= INT_MAX;
}

static vn_status prepare(vn_scratch *s, const vn_tensor *x, vn_dtype dtype, matrices *out,
                         vn_error *err) {
    const int rank = x->shape.rank;
    const int64_t down = x->strides[rank - 2], across = x->strides[rank - 1];
    bool usable = x->dtype == dtype;
    for (int axis = 0; axis < rank - 2; axis++) usable = usable && x->strides[axis] >= 0;
    const bool by_rows = usable && suits_blas(across, down, side_from_end(x, 1));
    const bool by_columns = usable && !by_rows && suits_blas(down, across, side_from_end(x, 2));
    out->operation = by_columns ? CUBLAS_OP_T : CUBLAS_OP_N;
    out->leading = (int)(by_rows ? down : by_columns ? across : side_from_end(x, 1));
    out->x = *x;
    return by_rows || by_columns ? VN_OK : vn_gpu_dense(s, x, dtype, &out->x, err);
}

static void walk_batch(vn_walk *walk, const vn_tensor *c, const vn_tensor *a, const vn_tensor *b) {
    const uint32_t leading_axes = (UINT32_C(1) << (c->shape.rank - 2)) - 1;
    vn_walk_over(walk, &c->shape, leading_axes, (const vn_tensor *[]){c, a, b}, 3);
}

/* Multiplies `count` matrices along the innermost axis of the batch, from `position`. cuBLAS is
 * column-major, so it is asked for the transpose: B' A'. */
static vn_status multiply_run(vn_gpu *gpu, const vn_tensor *c, const matrices *a, const matrices *b,
                              const vn_walk *batch, int64_t position, int count, vn_error *err) {
    static const cudaDataType types[VN_DTYPE_COUNT] = {
        [VN_FLOAT16] = CUDA_R_16F, [VN_BFLOAT16] = CUDA_R_16BF, [VN_FLOAT32] = CUDA_R_32F,
        [VN_FLOAT64] = CUDA_R_64F, [VN_COMPLEX64] = CUDA_C_32F, [VN_COMPLEX128] = CUDA_C_64F};
    static const _Alignas(16) float one_32[] = {1, 0};
    static const _Alignas(16) double one_64[] = {1, 0}, zero[] = {0, 0};
    char *data[] = {c->data, a->x.data, b->x.data};
    for (int i = 0; i < batch->rank; i++) {
        const vn_walk_axis *axis = &batch->axes[i];
        for (int j = C; j <= B; j++) data[j] += position % axis->side * axis->strides[j];
        position /= axis->side;
    }
    /* Pedantic rules out TF32 and emulation, whatever the environment asks for. */
    const vn_dtype part = vn_dtypes[c->dtype].part;
    const cublasComputeType_t compute = part == VN_FLOAT64   ? CUBLAS_COMPUTE_64F_PEDANTIC
                                        : part == VN_FLOAT32 ? CUBLAS_COMPUTE_32F_PEDANTIC
                                                             : CUBLAS_COMPUTE_32F;
    const void *one = part == VN_FLOAT64 ? (const void *)one_64 : one_32;
    const int m = (int)side_from_end(c, 2), n = (int)side_from_end(c, 1);
    const int k = (int)side_from_end(&a->x, 1);
    const cudaDataType type = types[c->dtype];
    if (count == 1) {
        return BLAS(cublasGemmEx, gpu->blas, b->operation, a->operation, n, m, k, one, data[B],
                    type, b->leading, data[A], type, a->leading, zero, data[C], type, n, compute,
                    CUBLAS_GEMM_DEFAULT);
    }
    const int64_t *strides = batch->axes[0].strides, size = vn_gpu_size(c);
    return BLAS(cublasGemmStridedBatchedEx, gpu->blas, b->operation, a->operation, n, m, k, one,
                data[B], type, b->leading, strides[B] / size, data[A], type, a->leading,
                strides[A] / size, zero, data[C], type, n, strides[C] / size, count, compute,
                CUBLAS_GEMM_DEFAULT);
}

static vn_status multiply_floats(vn_scratch *s, const vn_task *task, vn_error *err) {
    const vn_tensor *c = task->output;
    const int64_t longest =
        vn_max(vn_max(side_from_end(c, 1), side_from_end(c, 2)), side_from_end(task->inputs[0], 1));
    if (longest > INT_MAX) {
        return VN_FAIL(err, VN_ERROR_SHAPE, "a side of %" PRId64 " is past the limit of 2^31 - 1",
                       longest);
    }
    if (!s->gpu->blas) VN_TRY(open_blas(s->gpu, err));
    matrices a, b;
    VN_TRY(prepare(s, task->inputs[0], c->dtype, &a, err));
    VN_TRY(prepare(s, task->inputs[1], c->dtype, &b, err));
    vn_walk batch;
    walk_batch(&batch, c, &a.x, &b.x);
    const int64_t run = batch.axes[0].side;
    for (int64_t position = 0, count = 0; position < batch.count; position += count) {
        count = vn_min(run - position % run, MOST_PER_CALL);
        VN_TRY(multiply_run(s->gpu, c, &a, &b, &batch, position, (int)count, err));
    }
    return VN_OK;
}

static vn_status multiply_integers(vn_scratch *s, const vn_task *task, vn_error *err) {
    const vn_tensor *out = task->output;
    const vn_dtype lane = out->dtype == VN_UINT64 ? VN_UINT64 : VN_INT64;
    vn_tensor a, b, c = *out;
    VN_TRY(vn_gpu_dense(s, task->inputs[0], lane, &a, err));
    VN_TRY(vn_gpu_dense(s, task->inputs[1], lane, &b, err));
    if (lane != out->dtype) VN_TRY(vn_scratch_tensor(s, lane, &out->shape, &c, err));
    vn_product_arguments p = {
        c.data, a.data, b.data, side_from_end(&a, 2), side_from_end(&a, 1), side_from_end(&b, 1)};
    walk_batch(&p.batch, &c, &a, &b);
    const int64_t tiles = vn_pieces(p.m, VN_PRODUCT_SIDE) * vn_pieces(p.n, VN_PRODUCT_SIDE);
    VN_TRY(vn_gpu_launch(s->gpu, (vn_variant){VN_FAMILY_PRODUCT, .from = VN_UINT64},
                         p.batch.count * tiles, &p, err));
    return lane == out->dtype ? VN_OK : vn_gpu_write(s, out, &c, err);
}

static vn_status multiply_byte_floats(vn_scratch *s, const vn_task *task, vn_error *err) {
    vn_tensor product;
    VN_TRY(vn_scratch_tensor(s, VN_FLOAT32, &task->output->shape, &product, err));
    VN_TRY(multiply_floats(s, &(vn_task){task->inputs, 2, .output = &product}, err));
    return vn_gpu_write(s, task->output, &product, err);
}

vn_status vn_gpu_matmul(vn_scratch *s, const vn_task *task, vn_error *err) {
    if (vn_dtype_is_byte_float(task->output->dtype)) return multiply_byte_floats(s, task, err);
    const bool is_floating = vn_dtype_is_floating(task->output->dtype);
    return (is_floating ? multiply_floats : multiply_integers)(s, task, err);
}
