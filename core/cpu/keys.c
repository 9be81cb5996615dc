/* A line that fits the cache goes through a sorting network. A longer one is first dealt into
 * buckets: its keys are counted in bins of equal width, and neighbouring bins join to make buckets
 * of about equal size. A bucket has far fewer keys than its line, or a far narrower span. */
#include "cpu/keys.h"

#include <string.h>

enum { MOST_BIN_BITS = 16, FAN = 1024, MOST_BUCKETS = 2 * FAN + 1 };

/* What one worker needs for long lines. */
typedef struct room {
    char network[VN_NETWORK_BYTES];
    int64_t counts[1 << MOST_BIN_BITS];
    uint16_t buckets[1 << MOST_BIN_BITS]; /* of each bin; those of the first worker serve all */
} room;

typedef struct job {
    const vn_key_sorter *sorter;
    char *keys, *spare;
    bool ends_in_spare;
    int64_t count, least;
    int shift, bins, buckets;
    int64_t starts[MOST_BUCKETS + 1];
} job;

static int64_t network_limit(int64_t key_size) {
    return key_size == 4 ? VN_NETWORK_BYTES / 4 : 4096;
}

int64_t vn_key_room(int64_t length, int64_t key_size) {
    if (length > network_limit(key_size)) return sizeof(room);
    /* A short line takes a row of at most 32 bytes for each key, and rows come in eights. */
    return vn_min(VN_NETWORK_BYTES, vn_pieces(length, 8) * 8 * 32);
}

static room *room_of(const vn_key_sorter *sorter, int worker) {
    return (room *)(sorter->rooms + worker * sorter->room_bytes);
}

static void span_part(const void *context, int64_t begin, int64_t end, int worker) {
    const job *j = context;
    const int64_t size = j->sorter->key_size;
    int64_t *ends = room_of(j->sorter, worker)->counts;
    ends[0] = INT64_MAX;
    ends[1] = INT64_MIN;
    vn_key_loops_for(size)->span(j->keys + begin * size, end - begin, ends);
}

/* False when all keys are equal. */
static bool choose_bins(job *j) {
    vn_cpu_in_parts(j->sorter->workers, j->count, span_part, j);
    int64_t greatest = INT64_MIN;
    j->least = INT64_MAX;
    for (int worker = 0; worker < j->sorter->workers; worker++) {
        j->least = vn_min(j->least, room_of(j->sorter, worker)->counts[0]);
        greatest = vn_max(greatest, room_of(j->sorter, worker)->counts[1]);
    }
    const uint64_t span = (uint64_t)greatest - (uint64_t)j->least;
    if (span == 0) return false;
    const int64_t bits = vn_min(60 - __builtin_clzll((uint64_t)j->count), MOST_BIN_BITS);
    j->shift = (int)vn_max(64 - __builtin_clzll(span) - bits, 0);
    j->bins = (int)(span >> j->shift) + 1;
    return true;
}

static void count_part(const void *context, int64_t begin, int64_t end, int worker) {
    const job *j = context;
    const uint64_t least = (uint64_t)j->least;
    const int shift = j->shift;
    const char *keys = j->keys;
    int64_t *counts = room_of(j->sorter, worker)->counts;
    memset(counts, 0, (size_t)j->bins * sizeof *counts);
    if (j->sorter->key_size == 4) {
        for (int64_t i = begin; i < end; i++)
            counts[((uint64_t)vn_key_at(keys, 4, i) - least) >> shift]++;
    } else {
        for (int64_t i = begin; i < end; i++)
            counts[((uint64_t)vn_key_at(keys, 8, i) - least) >> shift]++;
    }
}

/* Any two buckets in a row hold more than `most`, which limits their number. Afterwards a worker's
 * counts say where its next key of each bucket goes. */
static void plan_buckets(job *j) {
    const vn_key_sorter *sorter = j->sorter;
    int64_t most = sorter->key_size == 4 ? 1024 : 256, held = 0, at = 0;
    while (most * FAN < j->count) most *= 2;
    int bucket = 0;
    for (int bin = 0; bin < j->bins; bin++) {
        int64_t keys = 0;
        for (int w = 0; w < sorter->workers; w++) keys += room_of(sorter, w)->counts[bin];
        if (keys > 0 && held > 0 && held + keys > most) {
            bucket++;
            held = 0;
        }
        held += keys;
        room_of(sorter, 0)->buckets[bin] = (uint16_t)bucket;
        for (int w = 0; w < sorter->workers && bucket < bin; w++) {
            int64_t *counts = room_of(sorter, w)->counts;
            counts[bucket] += counts[bin];
            counts[bin] = 0;
        }
    }
    j->buckets = bucket + 1;
    for (bucket = 0; bucket < j->buckets; bucket++) {
        j->starts[bucket] = at;
        for (int w = 0; w < sorter->workers; w++) {
            int64_t *count = &room_of(sorter, w)->counts[bucket];
            at += *count;
            *count = at - *count;
        }
    }
    j->starts[j->buckets] = at;
}

static inline void deal(const job *j, int64_t begin, int64_t end, int64_t *next, int64_t size) {
    const uint16_t *buckets = room_of(j->sorter, 0)->buckets;
    const uint64_t least = (uint64_t)j->least;
    const int shift = j->shift;
    const char *keys = j->keys;
    char *spare = j->spare;
    for (int64_t i = begin; i < end; i++) {
        const uint64_t bin = ((uint64_t)vn_key_at(keys, size, i) - least) >> shift;
        char *to = spare + next[buckets[bin]]++ * size;
        __builtin_prefetch(to + 64, 1);
        memcpy(to, keys + i * size, (size_t)size);
    }
}

static void deal_part(const void *context, int64_t begin, int64_t end, int worker) {
    const job *j = context;
    int64_t *next = room_of(j->sorter, worker)->counts;
    if (j->sorter->key_size == 4) {
        deal(j, begin, end, next, 4);
    } else {
        deal(j, begin, end, next, 8);
    }
}

static void sort_line(const vn_key_sorter *sorter, char *keys, char *spare, int64_t count,
                      bool ends_in_spare);

static void sort_bucket(const job *j, const vn_key_sorter *sorter, int bucket) {
    const int64_t start = j->starts[bucket] * sorter->key_size;
    sort_line(sorter, j->spare + start, j->keys + start, j->starts[bucket + 1] - j->starts[bucket],
              !j->ends_in_spare);
}

/* Such a bucket would keep one worker busy long after the others. */
static bool needs_all_workers(const job *j, int bucket) {
    const int64_t count = j->starts[bucket + 1] - j->starts[bucket];
    return j->sorter->workers > 1 && count > vn_max(j->count / j->sorter->workers / 4, 1 << 16);
}

/* The buckets that start within this part of the line. */
static void sort_buckets(const void *context, int64_t begin, int64_t end, int worker) {
    const job *j = context;
    vn_key_sorter alone = *j->sorter;
    alone.workers = 1;
    alone.rooms += worker * alone.room_bytes;
    for (int bucket = 0; j->starts[bucket] < end; bucket++) {
        if (j->starts[bucket] >= begin && !needs_all_workers(j, bucket))
            sort_bucket(j, &alone, bucket);
    }
}

static void sort_long_line(const vn_key_sorter *sorter, char *keys, char *spare, int64_t count,
                           bool ends_in_spare) {
    job j = {sorter, keys, spare, ends_in_spare, count};
    if (!choose_bins(&j)) {
        if (ends_in_spare) memcpy(spare, keys, (size_t)(count * sorter->key_size));
        return;
    }
    vn_cpu_in_parts(sorter->workers, count, count_part, &j);
    plan_buckets(&j);
    vn_cpu_in_parts(sorter->workers, count, deal_part, &j);
    vn_host_parallel(sorter->workers, count, sort_buckets, &j);
    for (int bucket = 0; bucket < j.buckets; bucket++) {
        if (needs_all_workers(&j, bucket)) sort_bucket(&j, sorter, bucket);
    }
}

static void sort_line(const vn_key_sorter *sorter, char *keys, char *spare, int64_t count,
                      bool ends_in_spare) {
    if (count > network_limit(sorter->key_size)) {
        sort_long_line(sorter, keys, spare, count, ends_in_spare);
    } else {
        vn_key_loops_for(sorter->key_size)
            ->network(ends_in_spare ? spare : keys, keys, 1, count, sorter->rooms);
    }
}

void vn_sort_keys(const vn_key_sorter *sorter, void *keys, void *spare, int64_t lines,
                  int64_t length) {
    if (length <= network_limit(sorter->key_size)) {
        vn_key_loops_for(sorter->key_size)->network(keys, keys, lines, length, sorter->rooms);
        return;
    }
    for (int64_t line = 0; line < lines; line++)
        sort_long_line(sorter, (char *)keys + line * length * sorter->key_size, spare, length,
                       false);
}
