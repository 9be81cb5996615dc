/* The calls that the backend makes into cuSOLVER. The library is large and most programs never need
 * it, so it is loaded on first use. */
#ifndef VN_GPU_SOLVER_H
#define VN_GPU_SOLVER_H

#include <cusolverDn.h>

#include "gpu.h"

/* clang-format off */
#define VN_SOLVER_CALLS(X)                                                                         \
    X(Create) X(CreateParams) X(Xgetrs) X(Xgetrf) X(Xgetrf_bufferSize) X(Xpotrf)                   \
    X(Xpotrf_bufferSize) X(Xgeqrf) X(Xgeqrf_bufferSize) X(Xsyevd) X(Xsyevd_bufferSize) X(Xgesvd)   \
    X(Xgesvd_bufferSize)
/* clang-format on */

/* Forming Q has a routine for each dtype, and no generic one. */
typedef cusolverStatus_t vn_solver_orgqr_size(cusolverDnHandle_t handle, int m, int n, int k,
                                              const void *a, int lda, const void *tau, int *count);
typedef cusolverStatus_t vn_solver_orgqr(cusolverDnHandle_t handle, int m, int n, int k, void *a,
                                         int lda, const void *tau, void *work, int count,
                                         int *info);

typedef struct vn_solver {
#define VN_SOLVER_FIELD(name) __typeof__(cusolverDn##name) *(name);
    VN_SOLVER_CALLS(VN_SOLVER_FIELD)
    vn_solver_orgqr_size *orgqr_bufferSize[2][2]; /* by whether it is complex, and double */
    vn_solver_orgqr *orgqr[2][2];
    cusolverDnHandle_t handle;
    cusolverDnParams_t params;
} vn_solver;

/* The calls, with the handle of the current GPU. */
VN_CHECKED vn_status vn_solver_open(vn_gpu *gpu, const vn_solver **out, vn_error *err);

VN_CHECKED vn_status vn_solver_check(cusolverStatus_t result, const char *call, vn_error *err);

#endif
