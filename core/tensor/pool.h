/* Main memory for tensors and scratch space. Large blocks are kept for reuse, because faulting in
 * fresh pages costs more than most ops do. Thread-safe. */
#ifndef VN_TENSOR_POOL_H
#define VN_TENSOR_POOL_H

#include "tensor/backend.h"

/* The pool keeps at most this many free bytes, and gives the oldest back first. */
#define VN_POOL_CAP ((size_t)1 << 30)

/* Aligned to 64 bytes. `bytes` is not 0. */
VN_CHECKED vn_status vn_pool_allocate(size_t bytes, void **out, vn_error *err);

/* `bytes` is what was asked for. Accepts NULL. */
void vn_pool_release(void *block, size_t bytes);

size_t vn_pool_free_bytes(void);

/* Gives every free block back to the system. */
void vn_pool_drain(void);

/* The same two, in the form that a backend offers. */
VN_CHECKED vn_status vn_pool_allocate_for(const vn_device *device, size_t bytes, void **out,
                                          vn_error *err);
void vn_pool_release_for(const vn_device *device, void *block, size_t bytes);

#endif
