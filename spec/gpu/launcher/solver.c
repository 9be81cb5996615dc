/* Stands in for cuSOLVER, with the LAPACK routines that its manual says it follows. It checks how
 * the plugin calls it, and says nothing about the library itself. */
#include <cusolverDn.h>
#include <stdlib.h>

#include "cpu/lapack.h"
#include "launcher.h"

/* What every routine asks for, so that a plugin which ignores the answer is caught. */
enum { DEVICE_BYTES = 48, HOST_BYTES = 24, WORK_ELEMENTS = 3 };

#define BY_TYPE(s, d, c, z)                                                                        \
    (type == CUDA_R_32F ? (s) : type == CUDA_R_64F ? (d) : type == CUDA_C_32F ? (c) : (z))
#define OF_TYPE(name) BY_TYPE(s##name##_, d##name##_, c##name##_, z##name##_)
#define INT(value) (&(int){(int)(value)})

#define HEAD cusolverDnHandle_t handle, cusolverDnParams_t params
#define SIZES size_t *device_bytes, size_t *host_bytes
#define WORK void *work, size_t device_bytes, void *host_work, size_t host_bytes, int *info
#define REQUIRE_WORK() require_work(work, device_bytes, host_work, host_bytes, info)

#pragma GCC diagnostic ignored "-Wunused-parameter"

static bool is_real(cudaDataType type) { return type == CUDA_R_32F || type == CUDA_R_64F; }
static cudaDataType part_of(cudaDataType type) {
    return BY_TYPE(CUDA_R_32F, CUDA_R_64F, CUDA_R_32F, CUDA_R_64F);
}
static int64_t lesser(int64_t a, int64_t b) { return a < b ? a : b; }

static void require_matrix(cudaDataType type, const void *a, int64_t rows, int64_t columns,
                           int64_t leading) {
    const size_t size = BY_TYPE(4, 8, 8, 16);
    launcher_require(rows > 0 && columns > 0 && leading >= rows, "a matrix has elements and room");
    launcher_require_device(a, (size_t)((columns - 1) * leading + rows) * size, size);
}

static void require_work(WORK) {
    launcher_require(device_bytes >= DEVICE_BYTES && host_bytes >= HOST_BYTES && host_work,
                     "cuSOLVER gets the work arrays that it asked for");
    launcher_require_device(work, device_bytes, 16);
    launcher_require_device(info, sizeof *info, sizeof *info);
}

static cusolverStatus_t give_sizes(SIZES) {
    *device_bytes = DEVICE_BYTES, *host_bytes = HOST_BYTES;
    return CUSOLVER_STATUS_SUCCESS;
}

static cusolverStatus_t done(void) {
    return launcher.fault ? CUSOLVER_STATUS_EXECUTION_FAILED : CUSOLVER_STATUS_SUCCESS;
}

/* Enough of every kind of LAPACK's own scratch for a matrix of these sides. */
typedef struct room {
    int size;
    void *work, *reals, *integers;
} room;

static room take_room(int64_t m, int64_t n) {
    const size_t size = (size_t)(8 * (m + n + 8) * (m + n + 8)), bytes = 16 * size;
    char *start = malloc(3 * bytes);
    launcher_require(start, "the host has room");
    return (room){(int)size, start, start + bytes, start + 2 * bytes};
}

cusolverStatus_t cusolverDnCreate(cusolverDnHandle_t *handle) {
    *handle = (cusolverDnHandle_t)&launcher;
    return done();
}

cusolverStatus_t cusolverDnCreateParams(cusolverDnParams_t *params) {
    *params = (cusolverDnParams_t)&launcher;
    return done();
}

cusolverStatus_t cusolverDnXpotrf_bufferSize(HEAD, cublasFillMode_t fill, int64_t n,
                                             cudaDataType type, const void *a, int64_t lda,
                                             cudaDataType compute, SIZES) {
    return give_sizes(device_bytes, host_bytes);
}

cusolverStatus_t cusolverDnXpotrf(HEAD, cublasFillMode_t fill, int64_t n, cudaDataType type,
                                  void *a, int64_t lda, cudaDataType compute, WORK) {
    launcher_require(compute == type, "the types agree");
    require_matrix(type, a, n, n, lda), REQUIRE_WORK();
    OF_TYPE(potrf)(fill == CUBLAS_FILL_MODE_UPPER ? "U" : "L", INT(n), a, INT(lda), info, 1);
    return done();
}

cusolverStatus_t cusolverDnXgetrf_bufferSize(HEAD, int64_t m, int64_t n, cudaDataType type,
                                             const void *a, int64_t lda, cudaDataType compute,
                                             SIZES) {
    return give_sizes(device_bytes, host_bytes);
}

cusolverStatus_t cusolverDnXgetrf(HEAD, int64_t m, int64_t n, cudaDataType type, void *a,
                                  int64_t lda, int64_t *pivots, cudaDataType compute, WORK) {
    launcher_require(compute == type, "the types agree");
    require_matrix(type, a, m, n, lda), REQUIRE_WORK();
    launcher_require_device(pivots, (size_t)lesser(m, n) * sizeof *pivots, sizeof *pivots);
    const room r = take_room(m, n);
    OF_TYPE(getrf)(INT(m), INT(n), a, INT(lda), r.integers, info);
    for (int64_t i = 0; i < lesser(m, n); i++) pivots[i] = ((int *)r.integers)[i];
    free(r.work);
    return done();
}

cusolverStatus_t cusolverDnXgetrs(HEAD, cublasOperation_t operation, int64_t n, int64_t count,
                                  cudaDataType type, const void *a, int64_t lda,
                                  const int64_t *pivots, cudaDataType b_type, void *b, int64_t ldb,
                                  int *info) {
    launcher_require(b_type == type, "the types agree");
    require_matrix(type, a, n, n, lda), require_matrix(type, b, n, count, ldb);
    launcher_require_device(pivots, (size_t)n * sizeof *pivots, sizeof *pivots);
    launcher_require_device(info, sizeof *info, sizeof *info);
    const room r = take_room(n, 0);
    for (int64_t i = 0; i < n; i++) ((int *)r.integers)[i] = (int)pivots[i];
    OF_TYPE(getrs)
    (&"NTC"[operation], INT(n), INT(count), a, INT(lda), r.integers, b, INT(ldb), info, 1);
    free(r.work);
    return done();
}

cusolverStatus_t cusolverDnXgeqrf_bufferSize(HEAD, int64_t m, int64_t n, cudaDataType type,
                                             const void *a, int64_t lda, cudaDataType tau_type,
                                             const void *tau, cudaDataType compute, SIZES) {
    return give_sizes(device_bytes, host_bytes);
}

cusolverStatus_t cusolverDnXgeqrf(HEAD, int64_t m, int64_t n, cudaDataType type, void *a,
                                  int64_t lda, cudaDataType tau_type, void *tau,
                                  cudaDataType compute, WORK) {
    launcher_require(compute == type && tau_type == type, "the types agree");
    require_matrix(type, a, m, n, lda), require_matrix(type, tau, 1, lesser(m, n), 1);
    REQUIRE_WORK();
    const room r = take_room(m, n);
    OF_TYPE(geqrf)(INT(m), INT(n), a, INT(lda), tau, r.work, &r.size, info);
    free(r.work);
    return done();
}

static cusolverStatus_t form_q(cudaDataType type, int m, int n, int k, void *a, int lda,
                               const void *tau, void *work, int count, int *info) {
    launcher_require(m >= n && n >= k && count >= WORK_ELEMENTS, "orgqr's sizes go together");
    require_matrix(type, a, m, n, lda), require_matrix(type, tau, 1, k, 1);
    require_matrix(type, work, 1, count, 1);
    launcher_require_device(info, sizeof *info, sizeof *info);
    const room r = take_room(m, n);
    BY_TYPE(sorgqr_, dorgqr_, cungqr_, zungqr_)(&m, &n, &k, a, &lda, tau, r.work, &r.size, info);
    free(r.work);
    return done();
}

#define FORM_Q(name, T, type)                                                                      \
    cusolverStatus_t name##_bufferSize(cusolverDnHandle_t handle, int m, int n, int k, const T *a, \
                                       int lda, const T *tau, int *count) {                        \
        return *count = WORK_ELEMENTS, CUSOLVER_STATUS_SUCCESS;                                    \
    }                                                                                              \
    cusolverStatus_t name(cusolverDnHandle_t handle, int m, int n, int k, T *a, int lda,           \
                          const T *tau, T *work, int count, int *info) {                           \
        return form_q(type, m, n, k, a, lda, tau, work, count, info);                              \
    }
/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type. */
FORM_Q(cusolverDnSorgqr, float, CUDA_R_32F)
FORM_Q(cusolverDnDorgqr, double, CUDA_R_64F)
FORM_Q(cusolverDnCungqr, cuComplex, CUDA_C_32F)
FORM_Q(cusolverDnZungqr, cuDoubleComplex, CUDA_C_64F)
/* NOLINTEND(bugprone-macro-parentheses) */

cusolverStatus_t cusolverDnXsyevd_bufferSize(HEAD, cusolverEigMode_t what, cublasFillMode_t fill,
                                             int64_t n, cudaDataType type, const void *a,
                                             int64_t lda, cudaDataType real_type,
                                             const void *values, cudaDataType compute, SIZES) {
    return give_sizes(device_bytes, host_bytes);
}

cusolverStatus_t cusolverDnXsyevd(HEAD, cusolverEigMode_t what, cublasFillMode_t fill, int64_t n,
                                  cudaDataType type, void *a, int64_t lda, cudaDataType real_type,
                                  void *values, cudaDataType compute, WORK) {
    launcher_require(compute == type && real_type == part_of(type), "the types agree");
    require_matrix(type, a, n, n, lda), require_matrix(real_type, values, 1, n, 1), REQUIRE_WORK();
    const char *job = what == CUSOLVER_EIG_MODE_VECTOR ? "V" : "N";
    const char *half = fill == CUBLAS_FILL_MODE_UPPER ? "U" : "L";
    const room r = take_room(n, 0);
    if (is_real(type)) {
        (type == CUDA_R_32F ? ssyevd_ : dsyevd_)(job, half, INT(n), a, INT(lda), values, r.work,
                                                 &r.size, r.integers, &r.size, info, 1, 1);
    } else {
        (type == CUDA_C_32F ? cheevd_ : zheevd_)(job, half, INT(n), a, INT(lda), values, r.work,
                                                 &r.size, r.reals, &r.size, r.integers, &r.size,
                                                 info, 1, 1);
    }
    free(r.work);
    return done();
}

cusolverStatus_t cusolverDnXgesvd_bufferSize(HEAD, signed char of_u, signed char of_v, int64_t m,
                                             int64_t n, cudaDataType type, const void *a,
                                             int64_t lda, cudaDataType real_type,
                                             const void *values, cudaDataType u_type, const void *u,
                                             int64_t ldu, cudaDataType v_type, const void *v,
                                             int64_t ldv, cudaDataType compute, SIZES) {
    return give_sizes(device_bytes, host_bytes);
}

cusolverStatus_t cusolverDnXgesvd(HEAD, signed char of_u, signed char of_v, int64_t m, int64_t n,
                                  cudaDataType type, void *a, int64_t lda, cudaDataType real_type,
                                  void *values, cudaDataType u_type, void *u, int64_t ldu,
                                  cudaDataType v_type, void *v, int64_t ldv, cudaDataType compute,
                                  WORK) {
    launcher_require(compute == type && u_type == type && v_type == type &&
                         real_type == part_of(type),
                     "the types agree");
    launcher_require(m >= n && of_u == of_v, "gesvd takes no wide matrix");
    require_matrix(type, a, m, n, lda), require_matrix(real_type, values, 1, n, 1), REQUIRE_WORK();
    if (of_u != 'N') {
        require_matrix(type, u, m, of_u == 'A' ? m : n, ldu), require_matrix(type, v, n, n, ldv);
    }
    const char job = (char)of_u;
    const room r = take_room(m, n);
    if (is_real(type)) {
        (type == CUDA_R_32F ? sgesdd_ : dgesdd_)(&job, INT(m), INT(n), a, INT(lda), values, u,
                                                 INT(ldu), v, INT(ldv), r.work, &r.size, r.integers,
                                                 info, 1);
    } else {
        (type == CUDA_C_32F ? cgesdd_ : zgesdd_)(&job, INT(m), INT(n), a, INT(lda), values, u,
                                                 INT(ldu), v, INT(ldv), r.work, &r.size, r.reals,
                                                 r.integers, info, 1);
    }
    free(r.work);
    return done();
}
