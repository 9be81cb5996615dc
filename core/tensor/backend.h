/* The interface between the op layer and the code that touches elements. */
#ifndef VN_TENSOR_BACKEND_H
#define VN_TENSOR_BACKEND_H

#include "vernier/random.h"
#include "vernier/runtime.h"
#include "vernier/tensor.h"

typedef struct vn_backend vn_backend;
typedef struct vn_task vn_task;                 /* ops/task.h */
typedef struct vn_compare_task vn_compare_task; /* compare/task.h */

/* There is one of these for each device, so they compare by address. */
typedef struct vn_device {
    const vn_backend *backend;
    int index;
    const char *name;
} vn_device;

/* ops/task.h says what each one computes. */
typedef enum vn_kernel_id {
    VN_KERNEL_CAST,
    VN_KERNEL_MAP,
    VN_KERNEL_WHERE,
    VN_KERNEL_TRANSPOSE,
    VN_KERNEL_ROLL,
    VN_KERNEL_REDUCE,
    VN_KERNEL_MATMUL,
    VN_KERNEL_FFT,
    VN_KERNEL_SCAN,
    VN_KERNEL_GATHER,
    VN_KERNEL_SCATTER,
    VN_KERNEL_SORT,
    /* A backend may leave the rest out, and their ops are then composed of others. */
    VN_KERNEL_FIRST_FUSED,
    VN_KERNEL_SUM_AROUND = VN_KERNEL_FIRST_FUSED,
    VN_KERNEL_SOFTMAX,
    VN_KERNEL_PICK,
    VN_KERNEL_COUNT,
} vn_kernel_id;

typedef vn_status (*vn_kernel)(const vn_task *task, vn_error *err);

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

    vn_kernel kernels[VN_KERNEL_COUNT];

    /* Both are NULL in the reference backend, whose tensors are rounded before a comparison. */
    vn_status (*compare)(vn_compare_task *task, vn_error *err);
    vn_status (*mean_magnitude)(const vn_tensor *x, double *out, vn_error *err);
};

extern const vn_device vn_cpu_device;
extern const vn_device vn_reference_device;

/* Where a new tensor that asks for `name` goes; NULL asks for the CPU.
 * Inside a reference scope every valid name gives the reference device. */
VN_CHECKED vn_status vn_device_find(const char *name, const vn_device **out, vn_error *err);

bool vn_reference_is_active(void);

/* What the bounds on this thread allow an elementary function. */
double vn_reference_ulps(void);

/* What the CPU backend also does for the rest of the core. */

/* Room for one ordinary element of any dtype. */
typedef struct vn_element {
    _Alignas(8) unsigned char bytes[16];
} vn_element;

/* Converts consecutive elements as `astype` does. */
void vn_host_cast(void *to, vn_dtype to_dtype, const void *from, vn_dtype from_dtype,
                  int64_t count);

/* Writes the values of elements `start` to `start + count - 1`. Runs on several threads. */
typedef void (*vn_generator)(const void *context, int64_t start, int64_t count, void *values);

/* Fills a dense CPU tensor with values that `generate` gives in `value_dtype`. */
void vn_host_generate(const vn_tensor *x, vn_dtype value_dtype, vn_generator generate,
                      const void *context);

/* Standard normal values, or uniform ones in [0, 1): `parts` for each position from `start`. */
void vn_host_draw(bool normal, vn_random random, int64_t start, int64_t count, int parts,
                  double *values);

/* Fills in the instruction sets, the libraries and the threads. */
VN_CHECKED vn_status vn_host_describe(vn_runtime_info *info, vn_error *err);
void vn_host_set_threads(int count);
int vn_host_threads(void);

#endif
