/* What the CPU backend does for the layers above it, apart from its kernels. */
#ifndef VN_CPU_HOST_H
#define VN_CPU_HOST_H

#include "tensor/backend.h"
#include "vernier/random.h"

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

/* Whether the loops in use have fused multiply-add, which the kernels attention and convolve need.
 */
bool vn_host_fuses_products(void);

/* Fills in the instruction sets and the libraries. */
VN_CHECKED vn_status vn_host_describe(vn_runtime_info *info, vn_error *err);

/* Tells BLAS, which may keep a count of its own. */
void vn_host_set_library_threads(int count);

#endif
