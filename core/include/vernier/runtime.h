/* The process: versions, devices, threads and memory. */
#ifndef VERNIER_RUNTIME_H
#define VERNIER_RUNTIME_H

#include <stdbool.h>
#include <stdint.h>

#include "vernier/status.h"

#define VN_MAX_THREADS 1024

typedef struct vn_runtime_info {
    const char *version;
    const char *isa;         /* the instruction set whose loops run */
    const char *const *isas; /* those that this processor can run, best first; ends at NULL */
    const char *blas;
    const char *fftw;
    int threads;
    bool built_with_cuda;
    const char *blas_kernels; /* OpenBLAS's name for the processor whose kernels run */
    int64_t reserved[7];
} vn_runtime_info;

/* Fails when VERNIER_ISA names loops that cannot run here. Ops then use the best that can. */
VN_API VN_CHECKED vn_status vn_runtime_describe(vn_runtime_info *out, vn_error *err);

/* The name of a usable device, "cpu" at index 0, or NULL past the last. */
VN_API const char *vn_device_at(int index);

/* Waits for the work that is queued on every device. */
VN_API VN_CHECKED vn_status vn_synchronize(vn_error *err);

/* Gives the free memory that GPUs keep for reuse back to the driver, for another process. */
VN_API void vn_trim_devices(void);

VN_API VN_CHECKED vn_status vn_set_threads(int64_t count, vn_error *err);

typedef struct vn_memory_usage {
    int64_t host;    /* bytes that live tensors hold in main memory, their headers included */
    int64_t device;  /* bytes that they hold on other devices */
    int64_t pooled;  /* bytes of main memory that are free but kept for reuse */
    int64_t tensors; /* how many are alive, views included */
    int64_t reserved[4];
} vn_memory_usage;

VN_API vn_memory_usage vn_memory(void);

/* Whether `bytes` more of main memory can be had under the limits of the process, and filled
 * without the process being killed for it. */
VN_API bool vn_memory_can_hold(uint64_t bytes);

#endif
