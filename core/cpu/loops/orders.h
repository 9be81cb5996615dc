/* The loops that put elements in order. They work on keys: signed words of 4 or 8 bytes that rise
 * as the elements do. -0 has the key of +0, and all NaNs have one key. */
#ifndef VN_CPU_LOOPS_ORDERS_H
#define VN_CPU_LOOPS_ORDERS_H

#include "cpu/loops/loops.h"

typedef struct vn_order {
    vn_dtype dtype; /* neither complex nor a byte float */
    bool descending, nan_first;
} vn_order;

/* The longest line that a network takes, and the room that it works in. */
enum { VN_NETWORK_BYTES = 128 << 10 };

typedef struct vn_key_loops {
    /* Sorts each of `lines` consecutive lines. `to` may be `from`. `room` is aligned to 64 bytes.
     */
    void (*network)(void *to, const void *from, int64_t lines, int64_t length, void *room);

    /* Widens `ends`, the least and the greatest key so far. */
    void (*span)(const void *keys, int64_t count, int64_t ends[2]);

    /* The first index of the least key, which replaces `*least`; or -1 if it is not below that. */
    int64_t (*first_least)(const void *keys, int64_t count, int64_t *least);

    /* Where a key is below its `least` so far, it takes over, and `index` goes to `indices`,
     * which are as wide as keys. */
    void (*keep_least)(void *least, void *indices, const void *keys, int64_t count, int32_t index);
} vn_key_loops;

typedef struct vn_order_loops {
    /* By the size class of the elements. `encode` says whether a key lost anything: the sign of a
     * zero, or a NaN's bits. Where the sizes agree, the output may be the input. */
    bool (*encode[4])(void *keys, const void *elements, int64_t count, vn_order order);
    void (*decode[4])(void *elements, const void *keys, int64_t count, vn_order order);
    vn_key_loops keys[2]; /* of 4 and of 8 bytes */
} vn_order_loops;

static inline int64_t vn_key_size(vn_dtype dtype) { return vn_dtype_size(dtype) == 8 ? 8 : 4; }

static inline const vn_key_loops *vn_key_loops_for(int64_t key_size) {
    return &vn_cpu_loops.order->keys[key_size == 8];
}

static inline int64_t vn_key_at(const void *keys, int64_t key_size, int64_t at) {
    return key_size == 8 ? ((const int64_t *)keys)[at] : ((const int32_t *)keys)[at];
}

#endif
