/* argmin and argmax, in one pass: both look for the first least key. Threads take outputs, or
 * stretches of the terms when there are few outputs. */
#include <math.h>
#include <string.h>

#include "cpu/loops/folds.h"
#include "cpu/loops/orders.h"
#include "cpu/reader.h"
#include "tensor/pool.h"

enum { CHUNK = 1024, FEW_GROUPS = 16, SHORTEST_STRETCH = 1 << 12, LONGEST_STRETCH = 1 << 30 };

typedef struct candidate {
    int64_t key, index;
} candidate;

typedef struct job {
    const vn_task *task;
    vn_order order;
    vn_reader terms, outputs;
    int64_t key_size, term_count;
    int64_t width;                    /* outputs at a time; 1 walks along the terms */
    int64_t stretch_terms, stretches; /* for each group of outputs */
    candidate *partials;              /* their results, when there are several */
} job;

static void read_keys(const job *j, const vn_reader *reader, int64_t offset, int64_t start,
                      int64_t count, char *keys) {
    _Alignas(64) char buffer[CHUNK * sizeof(int64_t)];
    const void *elements = vn_reader_read(reader, offset, start, count, buffer);
    vn_cpu_loops.order->encode[vn_size_class(reader->size)](keys, elements, count, j->order);
}

/* Floats that lie ready need no keys but the winner's. False for others, and for a NaN. */
static bool pick_float(const job *j, int64_t offset, int64_t start, int64_t end, candidate *best) {
    enum { BLOCK = 4096 }; /* which is searched again while it is in the cache */
    const vn_dtype dtype = j->order.dtype;
    if ((dtype != VN_FLOAT32 && dtype != VN_FLOAT64) || !vn_reader_is_plain(&j->terms))
        return false;
    const vn_fold *fold =
        vn_fold_for(j->task->pick.greatest ? VN_MAP_maximum : VN_MAP_minimum, dtype);
    for (; start < end; start += BLOCK) {
        const int64_t count = vn_min(BLOCK, end - start);
        const void *terms = vn_reader_read(&j->terms, offset, start, count, NULL);
        _Alignas(64) char extreme[sizeof(double)], key[sizeof(int64_t)];
        fold->lines(extreme, terms, 1, count);
        if (isnan(vn_scalar_load(dtype, extreme).re)) return false;
        vn_cpu_loops.order->encode[vn_size_class(j->terms.size)](key, extreme, 1, j->order);
        if (vn_key_at(key, j->key_size, 0) >= best->key) continue;
        *best = (candidate){
            vn_key_at(key, j->key_size, 0),
            start + vn_cpu_loops.fold->find[dtype == VN_FLOAT64](terms, count, extreme)};
    }
    return true;
}

static candidate pick_along(const job *j, int64_t output, int64_t start, int64_t end) {
    const int64_t offset = vn_layout_offset(&j->outputs.layout, output);
    _Alignas(64) char keys[CHUNK * sizeof(int64_t)];
    candidate best = {INT64_MAX, start};
    if (pick_float(j, offset, start, end, &best)) return best;
    for (; start < end; start += CHUNK) {
        const int64_t count = vn_min(CHUNK, end - start);
        read_keys(j, &j->terms, offset, start, count, keys);
        const int64_t at = vn_key_loops_for(j->key_size)->first_least(keys, count, &best.key);
        if (at >= 0) best.index = start + at;
    }
    return best;
}

static void pick_across(const job *j, int64_t first, int64_t count, int64_t start, int64_t end,
                        candidate *best) {
    _Alignas(64) char keys[CHUNK * sizeof(int64_t)], least[sizeof keys], indices[sizeof keys];
    memset(indices, 0, (size_t)(count * j->key_size));
    read_keys(j, &j->outputs, vn_layout_offset(&j->terms.layout, start), first, count, least);
    for (int64_t term = start + 1; term < end; term++) {
        read_keys(j, &j->outputs, vn_layout_offset(&j->terms.layout, term), first, count, keys);
        vn_key_loops_for(j->key_size)
            ->keep_least(least, indices, keys, count, (int32_t)(term - start));
    }
    for (int64_t i = 0; i < count; i++)
        best[i] = (candidate){vn_key_at(least, j->key_size, i),
                              start + vn_key_at(indices, j->key_size, i)};
}

static void run_items(const void *context, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const job *j = context;
    const vn_tensor *out = j->task->output;
    candidate own[CHUNK];
    for (int64_t item = begin; item < end; item++) {
        const int64_t first = item / j->stretches * j->width,
                      count = vn_min(j->width, out->size - first);
        const int64_t start = item % j->stretches * j->stretch_terms;
        const int64_t stop = vn_min(start + j->stretch_terms, j->term_count);
        candidate *best = j->partials ? j->partials + item * j->width : own;
        if (count == 1) {
            *best = pick_along(j, first, start, stop);
        } else {
            pick_across(j, first, count, start, stop, best);
        }
        for (int64_t i = 0; !j->partials && i < count; i++)
            ((int64_t *)out->data)[first + i] = best[i].index + j->task->pick.origin;
    }
}

static void join_stretches(const job *j) {
    const vn_tensor *out = j->task->output;
    for (int64_t i = 0; i < out->size; i++) {
        const candidate *first =
            j->partials + i / j->width * j->stretches * j->width + i % j->width;
        const candidate *best = first;
        for (int64_t stretch = 1; stretch < j->stretches; stretch++) {
            if (first[stretch * j->width].key < best->key) best = first + stretch * j->width;
        }
        ((int64_t *)out->data)[i] = best->index + j->task->pick.origin;
    }
}

vn_status vn_cpu_pick(const vn_task *task, vn_error *err) {
    const vn_tensor *x = task->inputs[0];
    job j = {task,
             {x->dtype, task->pick.greatest, .nan_first = true},
             .key_size = vn_key_size(x->dtype)};
    vn_reader_open(&j.terms, x, &x->shape, task->pick.axes, x->dtype);
    vn_reader_open(&j.outputs, x, &x->shape, ~task->pick.axes, x->dtype);
    j.term_count = x->size / task->output->size;
    j.width = vn_cpu_walks_across(&j.terms.layout, &j.outputs.layout)
                  ? vn_min(task->output->size, CHUNK)
                  : 1;

    const int64_t groups = vn_pieces(task->output->size, j.width);
    const int64_t wanted = vn_pieces(j.term_count, groups < FEW_GROUPS ? FEW_GROUPS : 1);
    j.stretch_terms =
        vn_min(vn_max(wanted, vn_pieces(SHORTEST_STRETCH, j.width) + 64), LONGEST_STRETCH);
    j.stretches = vn_pieces(j.term_count, j.stretch_terms);

    const int64_t items = groups * j.stretches;
    const size_t bytes = (size_t)(items * j.width) * sizeof(candidate);
    void *partials = NULL;
    if (j.stretches > 1) VN_TRY(vn_pool_allocate(bytes, &partials, err));
    j.partials = partials;
    vn_host_parallel(vn_cpu_workers(items, x->size * j.key_size), items, run_items, &j);
    if (partials) join_stretches(&j);
    vn_pool_release(partials, bytes);
    return VN_OK;
}
