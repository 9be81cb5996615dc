/* The pool of device memory. cudaMalloc and cudaFree wait for the GPU, so free blocks are kept,
 * up to a share of the device that leaves room for other processes. Sizes are rounded up, to let
 * near sizes share blocks. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "gpu.h"

enum {
    FINEST_STEP = 512,
    COARSEST_STEP = 2 << 20,
    STEPS_PER_DOUBLING = 8,
    SHELVES = 64,
    DEVICE_TO_POOL = 8
};

typedef struct spare {
    void *block;
    size_t bytes;
} spare;

/* The free blocks whose sizes have one highest bit. The most recent is last. */
typedef struct shelf {
    spare *spares;
    size_t count, capacity;
} shelf;

struct vn_gpu_pool {
    bool is_off; /* every block has its exact size and life, which a memory checker needs */
    size_t held, most_held; /* bytes of free blocks */
    shelf shelves[SHELVES];
};

static int highest_bit(size_t bytes) { return 63 - __builtin_clzll(bytes); }

static size_t rounded(size_t bytes) {
    const int64_t share = (INT64_C(1) << highest_bit(bytes)) / STEPS_PER_DOUBLING;
    const int64_t step = vn_min(vn_max(share, FINEST_STEP), COARSEST_STEP);
    return (size_t)(vn_pieces((int64_t)bytes, step) * step);
}

static void *take(shelf *from, size_t bytes) {
    for (size_t i = from->count; i-- > 0;) {
        if (from->spares[i].bytes != bytes) continue;
        void *block = from->spares[i].block;
        from->spares[i] = from->spares[--from->count];
        return block;
    }
    return NULL;
}

static bool put(shelf *to, void *block, size_t bytes) {
    if (to->count == to->capacity) {
        const size_t capacity = 2 * to->capacity + 16;
        spare *larger = realloc(to->spares, capacity * sizeof *larger);
        if (!larger) return false;
        to->spares = larger;
        to->capacity = capacity;
    }
    to->spares[to->count++] = (spare){block, bytes};
    return true;
}

static vn_status open_pool(vn_gpu *gpu, vn_error *err) {
    size_t free_bytes = 0, total = 0;
    VN_TRY(VN_CUDA(cudaMemGetInfo, &free_bytes, &total));
    gpu->pool = calloc(1, sizeof *gpu->pool);
    if (!gpu->pool) return VN_FAIL(err, VN_ERROR_MEMORY, "no memory for the pool's records");
    gpu->pool->most_held = total / DEVICE_TO_POOL;
    const char *setting = getenv("VERNIER_CUDA_POOL");
    gpu->pool->is_off = setting && strcmp(setting, "0") == 0;
    return VN_OK;
}

static vn_status refuse(const vn_gpu *gpu, size_t bytes, vn_error *err) {
    size_t free_bytes = 0, total = 0;
    VN_TRY(VN_CUDA(cudaMemGetInfo, &free_bytes, &total));
    return VN_FAIL(err, VN_ERROR_MEMORY, "%s has %zu of its %zu bytes free, and %zu are needed",
                   gpu->name, free_bytes, total, bytes);
}

vn_status vn_gpu_allocate(vn_gpu *gpu, size_t bytes, void **out, vn_error *err) {
    if (bytes > INT64_MAX / 2) return refuse(gpu, bytes, err);
    if (!gpu->pool) VN_TRY(open_pool(gpu, err));
    if (!gpu->pool->is_off) bytes = rounded(bytes);
    *out = take(&gpu->pool->shelves[highest_bit(bytes)], bytes);
    if (*out) {
        gpu->pool->held -= bytes;
        return VN_OK;
    }
    const vn_status status = VN_CUDA(cudaMalloc, out, bytes);
    return status == VN_ERROR_MEMORY ? refuse(gpu, bytes, err) : status;
}

void vn_gpu_release(vn_gpu *gpu, void *block, size_t bytes) {
    bytes = rounded(bytes);
    struct vn_gpu_pool *pool = gpu->pool;
    if (!pool->is_off && pool->held + bytes <= pool->most_held &&
        put(&pool->shelves[highest_bit(bytes)], block, bytes)) {
        pool->held += bytes;
        return;
    }
    /* There is no caller to tell. A sticky error is remembered, and the next op reports it. */
    vn_error ignored, *err = &ignored;
    if (vn_gpu_check_alive(err) != VN_OK || VN_CUDA(cudaSetDevice, gpu->device.index) != VN_OK)
        return;
    if (VN_CUDA(cudaFree, block) != VN_OK) return;
}

vn_status vn_gpu_trim(vn_gpu *gpu, vn_error *err) {
    for (int i = 0; gpu->pool && i < SHELVES; i++) {
        shelf *from = &gpu->pool->shelves[i];
        while (from->count > 0) {
            const spare last = from->spares[--from->count];
            gpu->pool->held -= last.bytes;
            VN_TRY(VN_CUDA(cudaFree, last.block));
        }
    }
    return VN_OK;
}

vn_status vn_scratch_bytes(vn_scratch *s, int64_t bytes, void **out, vn_error *err) {
    assert(s->count < (int)(sizeof s->held / sizeof *s->held));
    VN_TRY(vn_gpu_allocate(s->gpu, (size_t)bytes, out, err));
    s->held[s->count].block = *out;
    s->held[s->count++].bytes = (size_t)bytes;
    return VN_OK;
}

vn_status vn_scratch_tensor(vn_scratch *s, vn_dtype dtype, const vn_shape *shape, vn_tensor *out,
                            vn_error *err) {
    vn_tensor x = {.dtype = dtype, .shape = *shape, .size = 1};
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        x.strides[axis] = x.size;
        x.size *= shape->sides[axis];
    }
    void *block = NULL;
    VN_TRY(vn_scratch_bytes(s, x.size * vn_gpu_size(&x), &block, err));
    x.data = block;
    *out = x;
    return VN_OK;
}

void vn_scratch_close(vn_scratch *s) {
    while (s->count > 0) {
        s->count--;
        vn_gpu_release(s->gpu, s->held[s->count].block, s->held[s->count].bytes);
    }
}
