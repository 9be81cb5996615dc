/* topk, without sorting the line. A heap holds the k least keys so far, with the worst on top. Few
 * keys beat that one, so whole groups of them are dismissed by one vector test. */
#include "cpu/loops/orders.h"
#include "cpu/reader.h"
#include "tensor/pool.h"

enum { CHUNK = 1024, GROUP = 16 };

typedef struct entry {
    int64_t key, index;
} entry;

typedef struct job {
    const vn_task *task;
    vn_reader reader;
    vn_order order;
    int64_t length, k, key_size;
    entry *heaps;
} job;

static inline bool is_worse(entry a, entry b) {
    return (a.key > b.key) | ((a.key == b.key) & (a.index > b.index));
}

/* Puts `item` in the place of the top. */
static void sink(entry *heap, int64_t count, entry item) {
    int64_t at = 0;
    for (int64_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && is_worse(heap[child + 1], heap[child]);
        if (!is_worse(heap[child], item)) break;
        heap[at] = heap[child];
    }
    heap[at] = item;
}

/* No key above this can be among the k least of the chunk: k of its lanes each have one as small.
 */
VN_INLINE int64_t ceiling_of(const void *keys, int64_t count, int64_t k, int64_t key_size) {
    enum { LANES = 32 };
    if (k > LANES || count < 2 * (int64_t)LANES) return INT64_MAX;
    _Alignas(64) char least[LANES * sizeof(int64_t)], room[LANES * 32];
    for (int i = 0; i < LANES; i++) {
        if (key_size == 4) ((int32_t *)least)[i] = INT32_MAX;
        if (key_size == 8) ((int64_t *)least)[i] = INT64_MAX;
    }
    _Alignas(64) char unused[sizeof least];
    const vn_key_loops *loops = vn_key_loops_for(key_size);
    for (int64_t at = 0; at + LANES <= count; at += LANES) {
        loops->keep_least(least, unused, (const char *)keys + at * key_size, LANES, 0);
    }
    loops->network(least, least, 1, LANES, room);
    return vn_key_at(least, key_size, k - 1);
}

VN_INLINE void offer(const job *j, entry *heap, const void *keys, int64_t start, int64_t count,
                     int64_t key_size) {
    const int64_t ceiling = start == 0 ? ceiling_of(keys, count, j->k, key_size) : INT64_MAX;
    for (int64_t first = 0; first < count; first += GROUP) {
        const int64_t limit = vn_min(heap[0].key, ceiling), end = vn_min(first + GROUP, count);
        if (key_size == 4 && first + GROUP <= count) {
            const int32_t *group = (const int32_t *)keys + first,
                          most = (int32_t)vn_min(limit, INT32_MAX);
            int all_above = -1;
#pragma omp simd reduction(& : all_above)
            for (int i = 0; i < GROUP; i++) all_above &= -(group[i] > most);
            if (all_above) continue;
        }
        for (int64_t i = first; i < end; i++) {
            const entry item = {vn_key_at(keys, key_size, i), start + i};
            if (item.key <= limit && is_worse(heap[0], item)) sink(heap, j->k, item);
        }
    }
}

static void run_lines(const void *context, int64_t begin, int64_t end, int worker) {
    const job *j = context;
    entry *heap = j->heaps + worker * j->k;
    _Alignas(64) char buffer[CHUNK * sizeof(int64_t)], keys[sizeof buffer];
    for (int64_t line = begin; line < end; line++) {
        for (int64_t i = 0; i < j->k; i++) heap[i] = (entry){INT64_MAX, INT64_MAX};
        for (int64_t start = 0; start < j->length; start += CHUNK) {
            const int64_t count = vn_min(CHUNK, j->length - start);
            const void *elements =
                vn_reader_read(&j->reader, 0, line * j->length + start, count, buffer);
            vn_cpu_loops.order->encode[vn_size_class(j->reader.size)](keys, elements, count,
                                                                      j->order);
            if (j->key_size == 4) {
                offer(j, heap, keys, start, count, 4);
            } else {
                offer(j, heap, keys, start, count, 8);
            }
        }
        int64_t *out = (int64_t *)j->task->output->data + line * j->k;
        for (int64_t left = j->k - 1; left >= 0; left--) {
            out[left] = heap[0].index;
            sink(heap, left, heap[left]);
        }
    }
}

vn_status vn_cpu_top(const vn_task *task, vn_error *err) {
    const vn_tensor *x = task->inputs[0];
    const int last = x->shape.rank - 1;
    const vn_dtype dtype = vn_dtype_is_byte_float(x->dtype) ? VN_FLOAT32 : x->dtype;
    job j = {task, .order = {dtype, task->top.greatest, .nan_first = task->top.greatest},
             x->shape.sides[last], task->output->shape.sides[last], vn_key_size(dtype)};
    vn_reader_open(&j.reader, x, &x->shape, VN_ALL_AXES, dtype);
    const int64_t lines = x->size / j.length;
    const int workers = vn_cpu_workers(lines, x->size * j.key_size);
    const size_t bytes = (size_t)(workers * j.k) * sizeof(entry);
    void *heaps = NULL;
    VN_TRY(vn_pool_allocate(bytes, &heaps, err));
    j.heaps = heaps;
    vn_host_parallel(workers, lines, run_lines, &j);
    vn_pool_release(heaps, bytes);
    return VN_OK;
}
