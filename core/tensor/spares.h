/* Small blocks of one size, kept for reuse. A collector frees tensors by the thousand, which
 * overflows malloc's own fast lists and then costs more than a small op. */
#ifndef VN_TENSOR_SPARES_H
#define VN_TENSOR_SPARES_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#ifdef __SANITIZE_ADDRESS__
enum { VN_MAX_SPARES = 0 }; /* ASan should see every block's life */
#else
enum { VN_MAX_SPARES = 8192 };
#endif

/* Starts as zeros. A thread that finds it busy goes to malloc, so none ever waits. */
typedef struct vn_spares {
    atomic_bool busy;
    int count;
    void *first; /* each block starts with the address of the next */
} vn_spares;

static inline void *vn_spares_take(vn_spares *spares, size_t bytes) {
    if (atomic_exchange_explicit(&spares->busy, true, memory_order_acquire)) return malloc(bytes);
    void *block = spares->first;
    if (block) {
        memcpy(&spares->first, block, sizeof block);
        spares->count--;
    }
    atomic_store_explicit(&spares->busy, false, memory_order_release);
    return block ? block : malloc(bytes);
}

static inline void vn_spares_give(vn_spares *spares, void *block) {
    if (!atomic_exchange_explicit(&spares->busy, true, memory_order_acquire)) {
        if (spares->count < VN_MAX_SPARES) {
            memcpy(block, &spares->first, sizeof block);
            spares->first = block;
            spares->count++;
            block = NULL;
        }
        atomic_store_explicit(&spares->busy, false, memory_order_release);
    }
    if (block) free(block);
}

#endif
