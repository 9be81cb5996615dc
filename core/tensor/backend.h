/* The interface between the op layer and the code that touches elements. */
#ifndef VN_TENSOR_BACKEND_H
#define VN_TENSOR_BACKEND_H

#include "tensor/threads.h"
#include "vernier/reference.h"
#include "vernier/runtime.h"
#include "vernier/tensor.h"

typedef struct vn_backend vn_backend;
typedef struct vn_task vn_task;                 /* tensor/task.h */
typedef struct vn_compare_task vn_compare_task; /* compare/task.h */

/* There is one of these for each device, so they compare by address. */
typedef struct vn_device {
    const vn_backend *backend;
    int index;
    const char *name;
} vn_device;

typedef enum vn_kernel_id {
#define VN_REQUIRED_KERNEL(name, ...) VN_KERNEL_##name,
#include "tensor/kernels.def"
    VN_KERNEL_COUNT,
} vn_kernel_id;

typedef vn_status vn_kernel(const vn_task *task, vn_error *err);

struct vn_backend {
    bool in_host_memory;

    /* A backend chooses how it stores an element. Strides count in these. */
    size_t (*element_size)(vn_dtype dtype);

    /* `bytes` is not 0. The block is aligned for any element. */
    vn_status (*allocate)(const vn_device *device, size_t bytes, void **out, vn_error *err);
    void (*release)(const vn_device *device, void *block, size_t bytes);

    /* Between a dense tensor that is not empty and ordinary elements in main memory, which need
     * not be aligned. */
    vn_status (*upload)(const vn_tensor *to, const void *from, vn_error *err);
    vn_status (*download)(const vn_tensor *from, void *to, vn_error *err);

    vn_kernel *kernels[VN_KERNEL_COUNT]; /* NULL for a fused one that it lacks */

    /* Both are NULL in the reference backend, whose tensors are rounded before a comparison. */
    vn_status (*compare)(vn_compare_task *task, vn_error *err);
    vn_status (*mean_magnitude)(const vn_tensor *x, double *out, vn_error *err);
};

extern const vn_device vn_cpu_device;
extern const vn_device vn_reference_device;

/* Where a new tensor that asks for `name` goes; NULL asks for the CPU.
 * Inside a reference scope every valid name gives the reference device. */
VN_CHECKED vn_status vn_device_find(const char *name, const vn_device **out, vn_error *err);

/* `bits` is a bitcast of x, and both are wide. Leaves unconstrained each of its elements that has a
 * bit on which sound implementations may differ. */
void vn_reference_carry_doubt(const vn_tensor *x, const vn_tensor *bits);

#endif
