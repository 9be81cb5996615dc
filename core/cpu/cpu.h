/* What the files of the CPU backend share. */
#ifndef VN_CPU_CPU_H
#define VN_CPU_CPU_H

#include "cpu/host.h"
#include "cpu/loops/loops.h"
#include "tensor/layout.h"
#include "tensor/task.h"

#define VN_REQUIRED_KERNEL(name, ...) vn_kernel vn_cpu_##name;
#include "tensor/kernels.def"

vn_status vn_cpu_compare(vn_compare_task *task, vn_error *err);
vn_status vn_cpu_mean_magnitude(const vn_tensor *x, double *out, vn_error *err);

vn_status vn_cpu_describe_isa(vn_runtime_info *info, vn_error *err);

/* The scan that keeps only the last of a running product of real floats. */
vn_kernel vn_cpu_real_product;

/* Copies `from`, broadcast, into `to`, of the same dtype. */
void vn_cpu_copy(const vn_tensor *to, const vn_tensor *from);

/* Whether to take many outputs of a reduction at a time, rather than many terms of one. */
bool vn_cpu_walks_across(const vn_layout *terms, const vn_layout *outputs);

/* Bytes that the elementwise work moves at a time, which keeps its buffers in the L1 cache. */
enum { VN_CHUNK_BYTES = 4096 };

/* An output this large would push its own inputs out of the cache, so it is written past it. */
static inline bool vn_cpu_streams(const vn_tensor *out) {
    return out->size * (int64_t)vn_dtype_size(out->dtype) >= 16 << 20;
}

/* How many threads are worth waking for `count` items that move `bytes` in all. */
int vn_cpu_workers(int64_t count, int64_t bytes);

/* Cuts `count` items into exactly `parts` ranges, in order. Each is done once, with its number in
 * the place of the worker's. */
void vn_cpu_in_parts(int parts, int64_t count, vn_work work, const void *context);

#endif
