/* What the files of the CUDA backend share. backend.c holds one lock around every call into them
 * and makes the GPU current. All work goes to the default stream, in order, so a block may return
 * to the pool while queued kernels still use it. */
#ifndef VN_GPU_GPU_H
#define VN_GPU_GPU_H

#include <cuda_runtime_api.h>

#include "variants.h"

typedef struct vn_gpu {
    vn_device device;
    char name[24];
    int architecture, multiprocessors, most_blocks;
    bool is_used;
    cudaKernel_t *kernels; /* by variant number */
    struct vn_gpu_pool *pool;
    struct vn_gpu_plans *plans;
    struct cublasContext *blas;
} vn_gpu;

/* status.c */

/* Turns the status of `call` into an error: memory for lack of it, and otherwise device. */
VN_CHECKED vn_status vn_gpu_check(cudaError_t result, const char *call, vn_error *err);
#define VN_CUDA(function, ...) vn_gpu_check(function(__VA_ARGS__), #function, err)

/* The same for a failure that is already in words. */
VN_CHECKED vn_status vn_gpu_fail(vn_status kind, const char *call, const char *cause,
                                 vn_error *err);

/* Fails once CUDA has met an error that it cannot recover from. */
VN_CHECKED vn_status vn_gpu_check_alive(vn_error *err);

/* memory.c */

VN_CHECKED vn_status vn_gpu_allocate(vn_gpu *gpu, size_t bytes, void **out, vn_error *err);
void vn_gpu_release(vn_gpu *gpu, void *block, size_t bytes);

/* Gives the pool's free blocks back to the driver. */
VN_CHECKED vn_status vn_gpu_trim(vn_gpu *gpu, vn_error *err);

/* Temporary tensors, which have no storage of their own and go when the scratch is closed. */
typedef struct vn_scratch {
    vn_gpu *gpu;
    int count;
    struct {
        void *block;
        size_t bytes;
    } held[24];
} vn_scratch;

VN_CHECKED vn_status vn_scratch_bytes(vn_scratch *s, int64_t bytes, void **out, vn_error *err);
VN_CHECKED vn_status vn_scratch_tensor(vn_scratch *s, vn_dtype dtype, const vn_shape *shape,
                                       vn_tensor *out, vn_error *err);
void vn_scratch_close(vn_scratch *s);

/* launch.c */

/* Compiles the kernel if need be, and queues it. It loops where `blocks` are too many for a grid.
 */
VN_CHECKED vn_status vn_gpu_launch(vn_gpu *gpu, vn_variant variant, int64_t blocks, void *arguments,
                                   vn_error *err);

/* walk.c: a walk is built from its innermost axis outward, and then finished. */

static inline int64_t vn_gpu_size(const vn_tensor *x) { return (int64_t)vn_dtype_size(x->dtype); }

/* In bytes: the stride with which x, broadcast to `shape`, is read along `axis`. */
int64_t vn_gpu_stride(const vn_tensor *x, const vn_shape *shape, int axis);
bool vn_gpu_is_dense(const vn_tensor *x);

/* Drops a side of 1, and merges an axis into the last where every operand continues. */
void vn_walk_add(vn_walk *walk, int64_t side, const int64_t strides[VN_WALK_OPERANDS]);
void vn_walk_finish(vn_walk *walk);

/* Row-major order over the `axes` of `shape`, finished. An operand may be NULL. */
void vn_walk_over(vn_walk *walk, const vn_shape *shape, uint32_t axes,
                  const vn_tensor *const *operands, int count);

/* elementwise.c */

/* Runs a kernel of an elementwise family, in packs where the layout allows. `sizes` are those of
 * the elements of `a->data`, and 0 after the last. */
VN_CHECKED vn_status vn_gpu_launch_map(vn_gpu *gpu, vn_variant variant, vn_map_arguments *a,
                                       const int64_t sizes[VN_WALK_OPERANDS], vn_error *err);

/* Broadcasts and converts. */
VN_CHECKED vn_status vn_gpu_write(vn_scratch *s, const vn_tensor *to, const vn_tensor *from,
                                  vn_error *err);

/* x itself if it is dense and of that dtype, else a temporary that is. */
VN_CHECKED vn_status vn_gpu_dense(vn_scratch *s, const vn_tensor *x, vn_dtype dtype, vn_tensor *out,
                                  vn_error *err);

/* copy.c and tile.c */

/* Between tensors of one dtype, with any strides. */
VN_CHECKED vn_status vn_gpu_copy(vn_gpu *gpu, const vn_tensor *to, const vn_tensor *from,
                                 bool conjugate, vn_error *err);

/* A view whose axis i is axis permutation[i] of x. */
vn_tensor vn_gpu_permuted(const vn_tensor *x, const int *permutation);

/* The copy that `copy` describes, through shared memory. Its walk is in the destination's order,
 * and no stride is 0. */
VN_CHECKED vn_status vn_gpu_copy_tiles(vn_gpu *gpu, const vn_map_arguments *copy, int64_t size,
                                       vn_error *err);

/* The backend's kernels, as tensor/kernels.def and compare/task.h define them. One that fails for
 * lack of memory may be run again. */
typedef vn_status vn_gpu_kernel(vn_scratch *s, const vn_task *task, vn_error *err);
#define VN_FUSED_KERNEL(name, ...)
#define VN_REQUIRED_KERNEL(name, ...) vn_gpu_kernel vn_gpu_##name;
#include "tensor/kernels.def"

VN_CHECKED vn_status vn_gpu_compare(vn_scratch *s, vn_compare_task *task, vn_error *err);
VN_CHECKED vn_status vn_gpu_mean_magnitude(vn_scratch *s, const vn_tensor *x, double *out,
                                           vn_error *err);

/* Plans hold device memory of their own. */
VN_CHECKED vn_status vn_gpu_forget_plans(vn_gpu *gpu, vn_error *err);

#endif
