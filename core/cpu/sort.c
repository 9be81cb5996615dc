/* `sort` orders keys and turns them back into elements. `argsort` orders words that hold a key
 * above its index, which makes it stable. Short lines go a batch at a time, threads taking batches;
 * a few long ones go in turn, each shared by all threads. */
#include <string.h>

#include "cpu/keys.h"
#include "tensor/pool.h"

enum { BATCH = 2048, SHARED_LENGTH = 1 << 17 };

typedef struct job {
    const vn_task *task;
    vn_order order;
    int64_t size, key_size; /* of an element, and of its key */
    int64_t lines, length, batch_lines;
    int index_bits;
    vn_key_sorter sorter; /* for the first batch worker */
    char *scratch;
    int64_t keys_bytes, spare_bytes, worker_bytes;
} job;

/* Some consecutive lines. */
typedef struct batch {
    const job *job;
    vn_key_sorter sorter;
    const char *in;
    char *out, *keys, *spare;
    int64_t lines;
    atomic_bool lost; /* a key does not tell its element */
    int64_t least;
    int low_bits; /* of a key less `least`, which do not fit its word */
} batch;

static void in_parts(batch *b, vn_work work) {
    vn_host_parallel(b->sorter.workers, b->lines * b->job->length, work, b);
}

static bool encode(const job *j, void *keys, const char *elements, int64_t count) {
    return vn_cpu_loops.order->encode[vn_size_class(j->size)](keys, elements, count, j->order);
}

static void encode_part(const void *context, int64_t begin, int64_t end, int worker) {
    (void)worker;
    batch *b = (batch *)context;
    const job *j = b->job;
    if (encode(j, b->keys + begin * j->key_size, b->in + begin * j->size, end - begin))
        b->lost = true;
}

static void decode_part(const void *context, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const batch *b = context;
    const job *j = b->job;
    vn_cpu_loops.order->decode[vn_size_class(j->size)](
        b->out + begin * j->size, b->keys + begin * j->key_size, end - begin, j->order);
}

/* The first index in a sorted line whose key is at least `key`. */
static int64_t lower_bound(const job *j, const char *line, int64_t key) {
    int64_t low = 0, high = j->length, found = 0;
    while (low < high) {
        const int64_t middle = low + (high - low) / 2;
        encode(j, &found, line + middle * j->size, 1);
        int32_t narrow;
        memcpy(&narrow, &found, sizeof narrow);
        if ((j->key_size == 8 ? found : narrow) < key) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* Writes the zeros and the NaNs of a line again, with their own bits and in their own order. */
static void restore_line(const job *j, char *out, const char *in) {
    enum { CHUNK = VN_CHUNK_BYTES / 8 };
    const int64_t nan = (int64_t)(UINT64_MAX >> (65 - 8 * j->size));
    int64_t next_zero = lower_bound(j, out, 0), next_nan = lower_bound(j, out, nan);
    _Alignas(64) char keys[VN_CHUNK_BYTES];
    for (int64_t at = 0; at < j->length; at += CHUNK) {
        const int64_t count = vn_min(CHUNK, j->length - at);
        encode(j, keys, in + at * j->size, count);
        for (int64_t i = 0; i < count; i++) {
            const int64_t key = vn_key_at(keys, j->key_size, i);
            if (key != 0 && key != nan) continue;
            const int64_t to = key == 0 ? next_zero++ : next_nan++;
            memcpy(out + to * j->size, in + (at + i) * j->size, (size_t)j->size);
        }
    }
}

static void sort_values(batch *b) {
    const job *j = b->job;
    if (j->size == j->key_size) b->keys = b->out;
    in_parts(b, encode_part);
    vn_sort_keys(&b->sorter, b->keys, b->spare, b->lines, j->length);
    in_parts(b, decode_part);
    for (int64_t line = 0; b->lost && line < b->lines; line++) {
        const int64_t start = line * j->length * j->size;
        restore_line(j, b->out + start, b->in + start);
    }
}

/* Words are signed, so their highest bit is inverted. */
static int64_t word_of(const job *j, uint64_t digits, int64_t index) {
    return (int64_t)((digits << j->index_bits | (uint64_t)index) ^ UINT64_C(1) << 63);
}

static uint64_t digits_at(const batch *b, int64_t at) {
    return (uint64_t)vn_key_at(b->keys, b->job->key_size, at) - (uint64_t)b->least;
}

static void pack_part(const void *context, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const batch *b = context;
    const job *j = b->job;
    int64_t *restrict words = (int64_t *)b->out;
    for (int64_t at = begin, index = begin % j->length; at < end; at++) {
        words[at] = word_of(j, digits_at(b, at) >> b->low_bits, index);
        if (++index == j->length) index = 0;
    }
}

static void unpack_part(const void *context, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const batch *b = context;
    const int64_t mask = (INT64_C(1) << b->job->index_bits) - 1, origin = b->job->task->sort.origin;
    int64_t *words = (int64_t *)b->out;
    for (int64_t at = begin; at < end; at++) words[at] = (words[at] & mask) + origin;
}

/* Orders each run of sorted words that agree, by the `low_bits` of their keys that were left out.
 */
static void break_ties(const batch *b, int64_t line_start, int64_t *words, int64_t count,
                       int low_bits) {
    const job *j = b->job;
    const int64_t mask = (INT64_C(1) << j->index_bits) - 1;
    const int rest = (int)vn_max(low_bits - (64 - j->index_bits), 0);
    for (int64_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && (words[end] ^ words[first]) >> j->index_bits == 0) end++;
        if (end - first == 1) continue;
        bool in_order = true;
        for (int64_t i = first; i < end; i++) {
            const uint64_t digits = digits_at(b, line_start + (words[i] & mask));
            words[i] =
                word_of(j, (digits & ((UINT64_C(1) << low_bits) - 1)) >> rest, words[i] & mask);
            in_order = in_order && (i == first || words[i - 1] < words[i]);
        }
        vn_key_sorter sorter = b->sorter;
        if (end - first < SHARED_LENGTH) sorter.workers = 1;
        if (!in_order) vn_sort_keys(&sorter, words + first, b->spare, 1, end - first);
        if (rest > 0) break_ties(b, line_start, words + first, end - first, rest);
    }
}

static void sort_indices(batch *b) {
    const job *j = b->job;
    in_parts(b, encode_part);
    int64_t ends[] = {INT32_MIN, INT32_MAX};
    if (j->key_size == 8) {
        ends[0] = INT64_MAX;
        ends[1] = INT64_MIN;
        vn_key_loops_for(8)->span(b->keys, b->lines * j->length, ends);
    }
    b->least = ends[0];
    const int free_bits = __builtin_clzll(((uint64_t)ends[1] - (uint64_t)ends[0]) | 1);
    b->low_bits = (int)vn_max(j->index_bits - free_bits, 0);
    in_parts(b, pack_part);
    vn_sort_keys(&b->sorter, b->out, b->spare, b->lines, j->length);
    for (int64_t line = 0; b->low_bits > 0 && line < b->lines; line++) {
        const int64_t start = line * j->length;
        break_ties(b, start, (int64_t *)b->out + start, j->length, b->low_bits);
    }
    in_parts(b, unpack_part);
}

static void run_batches(const void *context, int64_t begin, int64_t end, int worker) {
    const job *j = context;
    const vn_tensor *out = j->task->output;
    char *scratch = j->scratch + worker * j->worker_bytes;
    for (int64_t item = begin; item < end; item++) {
        const int64_t first = item * j->batch_lines;
        batch b = {
            .job = j,
            .sorter = j->sorter,
            .in = j->task->inputs[0]->data + first * j->length * j->size,
            .out = out->data + first * j->length * (int64_t)vn_dtype_size(out->dtype),
            .keys = scratch,
            .spare = scratch + j->keys_bytes,
            .lines = vn_min(j->batch_lines, j->lines - first),
        };
        b.sorter.rooms = b.spare + j->spare_bytes;
        (j->task->sort.gives_indices ? sort_indices : sort_values)(&b);
    }
}

vn_status vn_cpu_sort(const vn_task *task, vn_error *err) {
    const vn_tensor *x = task->inputs[0];
    job j = {task,
             {x->dtype, task->sort.descending},
             (int64_t)vn_dtype_size(x->dtype),
             vn_key_size(x->dtype)};
    j.length = x->shape.sides[x->shape.rank - 1];
    j.lines = x->size / j.length;
    j.batch_lines = vn_min(vn_max(BATCH / j.length / 8 * 8, 1), j.lines);
    j.index_bits = 64 - __builtin_clzll((uint64_t)(j.length - 1) | 1);

    const int64_t batches = vn_pieces(j.lines, j.batch_lines);
    const int threads = vn_cpu_workers(x->size, x->size * 16);
    const bool shares_lines = j.length >= SHARED_LENGTH && j.lines < 4 * (int64_t)threads;
    const int workers = shares_lines ? 1 : (int)vn_min(threads, batches);
    const int64_t word_size = task->sort.gives_indices ? 8 : j.key_size;
    j.sorter = (vn_key_sorter){word_size, shares_lines ? threads : 1, NULL,
                               vn_key_room(j.length, word_size)};
    if (task->sort.gives_indices || j.size != j.key_size)
        j.keys_bytes = vn_pieces(j.batch_lines * j.length * j.key_size, 64) * 64;
    j.spare_bytes = vn_pieces(j.length * word_size, 64) * 64;
    j.worker_bytes = j.keys_bytes + j.spare_bytes + j.sorter.workers * j.sorter.room_bytes;

    const size_t bytes = (size_t)(workers * j.worker_bytes);
    void *scratch = NULL;
    VN_TRY(vn_pool_allocate(bytes, &scratch, err));
    j.scratch = scratch;
    vn_host_parallel(workers, batches, run_batches, &j);
    vn_pool_release(scratch, bytes);
    return VN_OK;
}
