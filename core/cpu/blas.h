/* OpenBLAS, run on our own threads: its barriers wait long on a busy machine. */
#ifndef VN_CPU_BLAS_H
#define VN_CPU_BLAS_H

#include "cpu/cpu.h"

/* vn_cpu_workers for work that calls BLAS. It gives 1 unless the library is built with OpenMP: the
 * other builds cannot be held to one thread for a call, and share out their own work. */
int vn_blas_workers(int64_t count, int64_t bytes);

/* vn_host_parallel, with BLAS held to the thread that calls it. */
void vn_blas_parallel(int workers, int64_t count, vn_work work, const void *context);

void vn_blas_describe(vn_runtime_info *info);

#endif
