/* Reductions, over a tree that depends on the number of terms alone.
 *
 * More than LEAF terms split at the largest power of two below their number. Within a leaf, term i
 * is combined with term i + h, for h = LEAF/2, ..., 2, 1. The tree is walked in one of two ways
 * that give the same bits: one output at a time with vectors along the terms, or many outputs at a
 * time with vectors across them. Threads take outputs, or subtrees when there are few outputs. */
#include <stdlib.h>
#include <string.h>

#include "cpu/reader.h"
#include "tensor/pool.h"

enum { LEAF = 1024, WIDE_BYTES = 8192, MAX_SUBTREES = 64, SHORT = 16 };

typedef struct job {
    const vn_task *task;
    vn_reader terms, outputs; /* the same elements, along the reduced and along the other axes */
    vn_map_loop combine;
    vn_dtype lane;
    int64_t term_count;
    int64_t width;                   /* outputs at a time; 1 walks along the terms */
    int64_t subtree_terms, subtrees; /* for each group of outputs */
    char *partials;                  /* their results, when there are several */
} job;

/* The outputs from `first` that are reduced together. */
typedef struct group {
    const job *job;
    int64_t first, count;
} group;

static void combine(const job *j, void *out, const void *x, const void *y, int64_t count) {
    j->combine(out, (const void *[]){x, y}, count);
}

static void leaf_along(const group *g, int64_t start, int64_t count, char *out) {
    const job *j = g->job;
    const int64_t size = j->terms.size, offset = vn_layout_offset(&j->outputs.layout, g->first);
    _Alignas(64) char buffer[LEAF * sizeof(vn_element)];
    const char *values = vn_reader_read(&j->terms, offset, start, count, buffer);
    for (int64_t half = LEAF / 2; half > 0; half /= 2) {
        if (count <= half) continue;
        const int64_t pairs = count - half;
        combine(j, buffer, values, values + half * size, pairs);
        if (values != buffer) {
            memcpy(buffer + pairs * size, values + pairs * size, (size_t)((half - pairs) * size));
        }
        values = buffer;
        count = half;
    }
    memcpy(out, values, (size_t)size);
}

/* Terms `start`, `start + step` and so on below `end`. The result is in `buffer` or in the input.
 */
static const void *leaf_across(const group *g, int64_t start, int64_t step, int64_t end,
                               char *buffer) {
    const job *j = g->job;
    if (start + step >= end) {
        const int64_t offset = vn_layout_offset(&j->terms.layout, start);
        return vn_reader_read(&j->outputs, offset, g->first, g->count, buffer);
    }
    _Alignas(64) char other[WIDE_BYTES];
    const void *even = leaf_across(g, start, 2 * step, end, buffer);
    combine(j, buffer, even, leaf_across(g, start + step, 2 * step, end, other), g->count);
    return buffer;
}

static void reduce_range(const group *g, int64_t start, int64_t count, char *out) {
    const job *j = g->job;
    if (count > LEAF) {
        const int64_t left = INT64_C(1) << (63 - __builtin_clzll((uint64_t)count - 1));
        _Alignas(64) char right[WIDE_BYTES];
        reduce_range(g, start, left, out);
        reduce_range(g, start + left, count - left, right);
        combine(j, out, out, right, g->count);
    } else if (j->width == 1) {
        leaf_along(g, start, count, out);
    } else {
        const void *values = leaf_across(g, start, 1, start + count, out);
        if (values != out) memcpy(out, values, (size_t)(g->count * j->terms.size));
    }
}

static group group_at(const job *j, int64_t index) {
    const int64_t first = index * j->width;
    return (group){j, first, vn_min(j->width, j->task->output->size - first)};
}

static void finish(const group *g, void *totals) {
    const job *j = g->job;
    const vn_tensor *out = j->task->output;
    if (j->task->average) { /* the lane is then float64 or complex128 */
        const int64_t parts = g->count * j->terms.size / (int64_t)sizeof(double);
        for (int64_t i = 0; i < parts; i++) ((double *)totals)[i] /= (double)j->term_count;
    }
    vn_host_cast(out->data + g->first * (int64_t)vn_dtype_size(out->dtype), out->dtype, totals,
                 j->lane, g->count);
}

static char *partial(const job *j, int64_t item) {
    return j->partials + item * j->width * j->terms.size;
}

static void run_items(const void *context, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const job *j = context;
    _Alignas(64) char totals[WIDE_BYTES];
    for (int64_t item = begin; item < end; item++) {
        const group g = group_at(j, item / j->subtrees);
        const int64_t start = item % j->subtrees * j->subtree_terms;
        const int64_t count = vn_min(j->subtree_terms, j->term_count - start);
        reduce_range(&g, start, count, j->partials ? partial(j, item) : totals);
        if (!j->partials) finish(&g, totals);
    }
}

/* Joining neighbours, then pairs of them, and so on builds the top of the same tree. */
static void join_subtrees(const job *j, int64_t index) {
    const group g = group_at(j, index);
    const int64_t base = index * j->subtrees;
    for (int64_t gap = 1; gap < j->subtrees; gap *= 2) {
        for (int64_t i = base; i + gap < base + j->subtrees; i += 2 * gap) {
            combine(j, partial(j, i), partial(j, i), partial(j, i + gap), g.count);
        }
    }
    finish(&g, partial(j, base));
}

static bool walks_across(const job *j) {
    const int64_t outputs = j->task->output->size;
    if (j->term_count < 4 * (int64_t)SHORT || outputs < SHORT) return outputs > j->term_count;
    const vn_layout *terms = &j->terms.layout, *others = &j->outputs.layout;
    return llabs(others->strides[others->rank - 1]) < llabs(terms->strides[terms->rank - 1]);
}

vn_status vn_cpu_reduce(const vn_task *task, vn_error *err) {
    const vn_tensor *x = task->inputs[0];
    job j = {.task = task, .lane = vn_dtype_arithmetic(task->operand_dtype)};
    j.combine = vn_cpu_loops.map[j.lane][task->map];
    vn_reader_open(&j.terms, x, &x->shape, task->axes, j.lane);
    vn_reader_open(&j.outputs, x, &x->shape, ~task->axes, j.lane);
    j.term_count = vn_layout_size(&j.terms.layout);
    j.width = walks_across(&j) ? vn_min(task->output->size, WIDE_BYTES / j.terms.size) : 1;

    const int64_t groups = vn_pieces(task->output->size, j.width);
    const int64_t bytes = x->size * j.terms.size;
    j.subtree_terms = j.term_count;
    if (groups < MAX_SUBTREES && j.term_count > LEAF) {
        j.subtree_terms = LEAF;
        while (vn_pieces(j.term_count, j.subtree_terms) > MAX_SUBTREES) j.subtree_terms *= 2;
    }
    j.subtrees = vn_pieces(j.term_count, j.subtree_terms);

    const int64_t items = groups * j.subtrees;
    const size_t scratch = (size_t)(items * j.width * j.terms.size);
    void *partials = NULL;
    if (j.subtrees > 1) VN_TRY(vn_pool_allocate(scratch, &partials, err));
    j.partials = partials;
    vn_cpu_parallel(vn_cpu_workers(items, bytes), items, run_items, &j);
    for (int64_t index = 0; partials && index < groups; index++) join_subtrees(&j, index);
    vn_pool_release(partials, scratch);
    return VN_OK;
}
