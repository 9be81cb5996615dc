/* Allocating main memory, and keeping large blocks for reuse. */
#include "tensor/pool.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "tensor/error.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(block, bytes) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(block, bytes) ((void)0)
#endif

#define SMALLEST_POOLED ((size_t)64 << 10) /* below this malloc reuses memory by itself */
#define HUGE_PAGE ((size_t)2 << 20)
#define PAGE ((size_t)64 << 10) /* a multiple of the page size of every processor */

enum { MAX_BLOCKS = 512, MAX_LOANS = 64, MOST_OVERSIZE = 4, ALIGNMENT = 64 };

typedef struct block {
    void *data;
    size_t capacity;
} block;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static block free_blocks[MAX_BLOCKS]; /* oldest first */
static int free_count;
static size_t free_bytes;
static block loans[MAX_LOANS]; /* in use, and larger than what was asked for */
static int loan_count;

static size_t round_up(size_t bytes, size_t step) { return (bytes + step - 1) / step * step; }

/* Eight sizes for each power of two, so that similar requests share blocks. */
static size_t capacity_for(size_t bytes) {
    const size_t eighth = ((size_t)1 << (63 - __builtin_clzll(bytes))) / 8;
    return round_up(round_up(bytes, eighth), PAGE);
}

static block remove_block(int at) {
    const block removed = free_blocks[at];
    memmove(&free_blocks[at], &free_blocks[at + 1], (size_t)(--free_count - at) * sizeof(block));
    free_bytes -= removed.capacity;
    return removed;
}

static void unmap(block unused) {
    ASAN_UNPOISON_MEMORY_REGION(unused.data, unused.capacity);
    munmap(unused.data, unused.capacity);
}

/* The newest block that fits is the likeliest to be in cache. Failing that, the least of the larger
 * ones is lent: work on ever new sizes would otherwise fill the pool with blocks of each size, and
 * spend its time in page faults. */
static void *reuse(size_t capacity) {
    pthread_mutex_lock(&lock);
    int best = -1;
    size_t least = loan_count < MAX_LOANS ? MOST_OVERSIZE * capacity : capacity + 1;
    for (int at = free_count - 1; at >= 0 && least > capacity; at--) {
        if (free_blocks[at].capacity < capacity || free_blocks[at].capacity >= least) continue;
        best = at;
        least = free_blocks[at].capacity;
    }
    const block taken = best < 0 ? (block){0} : remove_block(best);
    if (taken.capacity > capacity) loans[loan_count++] = taken;
    pthread_mutex_unlock(&lock);
    return taken.data;
}

static block as_allocated(void *data, size_t bytes) {
    block whole = {data, capacity_for(bytes)};
    pthread_mutex_lock(&lock);
    for (int at = 0; at < loan_count; at++) {
        if (loans[at].data != data) continue;
        whole = loans[at];
        loans[at] = loans[--loan_count];
    }
    pthread_mutex_unlock(&lock);
    return whole;
}

void vn_pool_drain(void) {
    pthread_mutex_lock(&lock);
    while (free_count > 0) unmap(remove_block(free_count - 1));
    pthread_mutex_unlock(&lock);
}

static void *map(size_t bytes, size_t capacity) {
    if (!vn_memory_can_hold(bytes)) return NULL;
    const size_t slack = capacity >= HUGE_PAGE ? HUGE_PAGE : 0;
    char *mapped =
        mmap(NULL, capacity + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) return NULL;
    if (!slack) return mapped;
    const size_t before = -(uintptr_t)mapped % HUGE_PAGE;
    if (before) munmap(mapped, before);
    munmap(mapped + before + capacity, slack - before);
    madvise(mapped + before, capacity, MADV_HUGEPAGE);
    return mapped + before;
}

static void *allocate_large(size_t bytes) {
    if (bytes > SIZE_MAX / 4) return NULL;
    const size_t capacity = capacity_for(bytes);
    void *data = reuse(capacity);
    if (!data) data = map(bytes, capacity);
    if (!data) {
        vn_pool_drain();
        data = map(bytes, capacity);
    }
    if (!data) return NULL;
    ASAN_POISON_MEMORY_REGION(data, capacity);
    ASAN_UNPOISON_MEMORY_REGION(data, bytes);
    return data;
}

/* posix_memalign cannot reuse a block that it gave for the same size, so a loop of small ops would
 * keep faulting in fresh pages. The byte before the block tells where its allocation starts. */
static void *allocate_small(size_t bytes) {
    unsigned char *whole = malloc(bytes + ALIGNMENT);
    if (!whole) return NULL;
    const size_t before = ALIGNMENT - (uintptr_t)whole % ALIGNMENT;
    whole[before - 1] = (unsigned char)before;
    ASAN_POISON_MEMORY_REGION(whole, bytes + ALIGNMENT);
    ASAN_UNPOISON_MEMORY_REGION(whole + before, bytes);
    return whole + before;
}

static void release_small(unsigned char *data) {
    ASAN_UNPOISON_MEMORY_REGION(data - 1, 1);
    free(data - data[-1]);
}

vn_status vn_pool_allocate(size_t bytes, void **out, vn_error *err) {
    *out = bytes >= SMALLEST_POOLED ? allocate_large(bytes) : allocate_small(bytes);
    if (*out) return VN_OK;
    return VN_FAIL(err, VN_ERROR_MEMORY, "%zu bytes are more memory than is available", bytes);
}

void vn_pool_release(void *data, size_t bytes) {
    if (!data) return;
    if (bytes < SMALLEST_POOLED) {
        release_small(data);
        return;
    }
    const block released = as_allocated(data, bytes);
    if (released.capacity > VN_POOL_CAP) {
        unmap(released);
        return;
    }
    ASAN_POISON_MEMORY_REGION(data, released.capacity);
    pthread_mutex_lock(&lock);
    while (free_count == MAX_BLOCKS || free_bytes + released.capacity > VN_POOL_CAP) {
        unmap(remove_block(0));
    }
    free_blocks[free_count++] = released;
    free_bytes += released.capacity;
    pthread_mutex_unlock(&lock);
}

size_t vn_pool_free_bytes(void) { return __atomic_load_n(&free_bytes, __ATOMIC_RELAXED); }

vn_status vn_pool_allocate_for(const vn_device *device, size_t bytes, void **out, vn_error *err) {
    (void)device;
    return vn_pool_allocate(bytes, out, err);
}

void vn_pool_release_for(const vn_device *device, void *data, size_t bytes) {
    (void)device;
    vn_pool_release(data, bytes);
}
