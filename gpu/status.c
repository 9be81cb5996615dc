/* CUDA's failures as vernier's errors. */
#include <stdio.h>

#include "gpu.h"

static char fatal_cause[256]; /* empty while CUDA is usable */

vn_status vn_gpu_check_alive(vn_error *err) {
    if (!*fatal_cause) return VN_OK;
    return VN_FAIL(err, VN_ERROR_DEVICE, "%s; CUDA cannot recover, so the process must restart",
                   fatal_cause);
}

/* An error is sticky when it is still there after being cleared. Asking is surer than a list of
 * codes, and also works when cuBLAS or cuFFT met it first. */
vn_status vn_gpu_fail(vn_status kind, const char *call, const char *cause, vn_error *err) {
    (void)cudaGetLastError();
    cudaError_t lasting = cudaDeviceSynchronize();
    if (lasting != cudaSuccess) {
        (void)cudaGetLastError();
        lasting = cudaDeviceSynchronize();
    }
    /* A context that there was no room to make can be made later. */
    if (lasting == cudaSuccess || lasting == cudaErrorMemoryAllocation ||
        lasting == cudaErrorDevicesUnavailable) {
        return VN_FAIL(err, kind, "%s failed: %s", call, cause);
    }
    snprintf(fatal_cause, sizeof fatal_cause, "%s (%s, seen by %s)", cudaGetErrorString(lasting),
             cudaGetErrorName(lasting), call);
    return vn_gpu_check_alive(err);
}

vn_status vn_gpu_check(cudaError_t result, const char *call, vn_error *err) {
    if (result == cudaSuccess) return VN_OK;
    const vn_status kind = result == cudaErrorMemoryAllocation ? VN_ERROR_MEMORY : VN_ERROR_DEVICE;
    return vn_gpu_fail(kind, call, cudaGetErrorString(result), err);
}
