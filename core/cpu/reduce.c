/* Reductions, over a tree that depends on the number of terms alone.
 *
 * More than LEAF terms split at the largest power of two below their number. Within a leaf, term i
 * is combined with term i + h, for h = LEAF/2, ..., 2, 1. The tree is walked in one of three ways
 * that give the same bits. Threads take outputs, or subtrees when there are few outputs. */
#include <stdlib.h>
#include <string.h>

#include "cpu/loops/folds.h"
#include "cpu/reader.h"
#include "tensor/pool.h"

enum { LEAF = VN_FOLD_LEAF, WIDE_BYTES = 16384, MAX_SUBTREES = 64, SHORT = 16 };

typedef enum walk {
    ALONG,  /* one output at a time, with vectors along its terms */
    ACROSS, /* many outputs at a time, with vectors across them */
    LINES,  /* like ALONG, for several outputs whose terms follow one another */
} walk;

typedef struct job {
    const vn_task *task;
    uint32_t axes;
    bool average;
    vn_reader terms, outputs; /* the same elements, along the reduced and along the other axes */
    vn_dtype source, lane;    /* terms are read in the first, and combined in the second */
    int64_t size;             /* of a lane's element */
    vn_map_loop combine;
    const vn_fold *fold; /* NULL but for real lanes */
    vn_map_loop shape;   /* of a term less its output's centre; NULL for the plain terms */
    walk walk;
    bool lies_ready; /* the fold can take any number of terms where they are */
    int64_t term_count;
    int64_t width;                   /* outputs at a time */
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

/* `values` has `each` consecutive terms of every output in the group. */
static const void *shaped(const group *g, const void *values, int64_t each, void *buffer) {
    const job *j = g->job;
    if (!j->shape) return values;
    const void *centres = j->task->inputs[1]->data + g->first * j->terms.size;
    if (each == 1) {
        vn_cpu_loops.map[j->source][VN_MAP_subtract](buffer, (const void *[]){values, centres},
                                                     g->count);
    } else {
        vn_cpu_loops.fold->subtract[j->source == VN_FLOAT64](buffer, values, centres, g->count,
                                                             each);
    }
    j->shape(buffer, (const void *[]){buffer}, g->count * each);
    return buffer;
}

static void leaf_along(const group *g, int64_t start, int64_t count, char *out) {
    const job *j = g->job;
    const int64_t size = j->size, offset = vn_layout_offset(&j->outputs.layout, g->first);
    _Alignas(64) char buffer[LEAF * sizeof(vn_element)];
    const char *values =
        j->walk == LINES ? vn_reader_read(&j->terms, 0, g->first * count, g->count * count, buffer)
                         : vn_reader_read(&j->terms, offset, start, count, buffer);
    if (j->fold) {
        j->fold->lines(out, shaped(g, values, count, buffer), g->count, count);
        return;
    }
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

/* One term of every output in the group. */
static const void *read_row(const group *g, int64_t term, void *buffer) {
    const job *j = g->job;
    const int64_t offset = vn_layout_offset(&j->terms.layout, term);
    return shaped(g, vn_reader_read(&j->outputs, offset, g->first, g->count, buffer), 1, buffer);
}

/* Not inlined, so that the recursion does not carry its buffers. Rows that must be converted go a
 * piece at a time, which keeps those in the cache. */
__attribute__((noinline)) static void fold_rows(const group *g, int64_t start, int64_t step,
                                                char *out) {
    const job *j = g->job;
    _Alignas(64) char buffers[8][VN_CHUNK_BYTES / 2];
    const int64_t piece = (int64_t)sizeof buffers[0] / j->terms.size;
    for (int64_t done = 0; done < g->count; done += piece) {
        const group part = {j, g->first + done, vn_min(piece, g->count - done)};
        const void *rows[8];
        for (int k = 0; k < 8; k++) rows[k] = read_row(&part, start + k * step, buffers[k]);
        j->fold->rows(out + done * j->size, rows, part.count);
    }
}

/* Terms `start`, `start + step` and so on below `end`. The result is in `buffer` or in the input.
 */
static const void *leaf_across(const group *g, int64_t start, int64_t step, int64_t end,
                               char *buffer) {
    const job *j = g->job;
    _Alignas(64) char other[WIDE_BYTES];
    if (start + step >= end) {
        if (j->source == j->lane) return read_row(g, start, buffer);
        vn_host_cast(buffer, j->lane, read_row(g, start, other), j->source, g->count);
    } else if (j->fold && start + 7 * step < end && start + 8 * step >= end) {
        fold_rows(g, start, step, buffer);
    } else {
        const void *even = leaf_across(g, start, 2 * step, end, buffer);
        combine(j, buffer, even, leaf_across(g, start + step, 2 * step, end, other), g->count);
    }
    return buffer;
}

static void reduce_range(const group *g, int64_t start, int64_t count, char *out) {
    const job *j = g->job;
    if (count > LEAF && !j->lies_ready) {
        const int64_t left = INT64_C(1) << (63 - __builtin_clzll((uint64_t)count - 1));
        _Alignas(64) char right[WIDE_BYTES];
        reduce_range(g, start, left, out);
        reduce_range(g, start + left, count - left, right);
        combine(j, out, out, right, g->count);
    } else if (j->walk != ACROSS) {
        leaf_along(g, start, count, out);
    } else {
        const void *values = leaf_across(g, start, 1, start + count, out);
        if (values != out) memcpy(out, values, (size_t)(g->count * j->size));
    }
}

static group group_at(const job *j, int64_t index) {
    const int64_t first = index * j->width;
    return (group){j, first, vn_min(j->width, j->task->output->size - first)};
}

static void finish(const group *g, void *totals) {
    const job *j = g->job;
    const vn_tensor *out = j->task->output;
    if (j->average) { /* the lane is then float64 or complex128 */
        const int64_t parts = g->count * j->size / (int64_t)sizeof(double);
        for (int64_t i = 0; i < parts; i++) ((double *)totals)[i] /= (double)j->term_count;
    }
    vn_host_cast(out->data + g->first * (int64_t)vn_dtype_size(out->dtype), out->dtype, totals,
                 j->lane, g->count);
}

static char *partial(const job *j, int64_t item) { return j->partials + item * j->width * j->size; }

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

bool vn_cpu_walks_across(const vn_layout *terms, const vn_layout *outputs) {
    const int64_t term_count = vn_layout_size(terms), output_count = vn_layout_size(outputs);
    if (term_count < 4 * (int64_t)SHORT || output_count < SHORT) return output_count > term_count;
    return llabs(outputs->strides[outputs->rank - 1]) < llabs(terms->strides[terms->rank - 1]);
}

/* For LINES the terms' reader runs through those of each output in turn. */
static void choose_walk(job *j) {
    vn_layout *terms = &j->terms.layout;
    const vn_layout *others = &j->outputs.layout;
    const int64_t outputs = j->task->output->size;
    j->walk = vn_cpu_walks_across(terms, others) ? ACROSS : ALONG;
    j->width = 1;
    const int64_t together = vn_reader_is_plain(&j->terms) && !j->shape ? 16 * LEAF : LEAF;
    if (j->fold && j->term_count >= SHORT && j->term_count <= together && terms->rank == 1 &&
        others->rank == 1 && others->strides[0] == j->term_count * terms->strides[0]) {
        j->walk = LINES;
        j->width = together / j->term_count;
        terms->sides[0] *= outputs;
    } else if (j->walk == ACROSS) {
        const int64_t most = WIDE_BYTES / vn_max(j->size, 8) / (j->term_count < 4 * SHORT ? 4 : 1);
        j->width =
            vn_min(vn_pieces(vn_pieces(outputs, vn_pieces(outputs, most)), 16) * 16, outputs);
    }
}

static vn_status run(job *j, vn_map_id map, vn_error *err) {
    const vn_task *task = j->task;
    const vn_tensor *x = task->inputs[0];
    j->size = (int64_t)vn_dtype_size(j->lane);
    j->combine = vn_cpu_loops.map[j->lane][map];
    if (vn_dtype_kind(j->lane) == VN_KIND_REAL) j->fold = vn_fold_for(map, j->source);
    vn_reader_open(&j->terms, x, &x->shape, j->axes, j->source);
    vn_reader_open(&j->outputs, x, &x->shape, ~j->axes, j->source);
    j->term_count = vn_layout_size(&j->terms.layout);
    choose_walk(j);
    j->lies_ready = j->fold && j->walk != ACROSS && !j->shape && vn_reader_is_plain(&j->terms);

    const int64_t groups = vn_pieces(task->output->size, j->width);
    j->subtree_terms = j->term_count;
    if (groups < MAX_SUBTREES && j->term_count > LEAF && j->walk != LINES) {
        j->subtree_terms = j->walk == ACROSS ? LEAF : 8 * LEAF;
        while (vn_pieces(j->term_count, j->subtree_terms) > MAX_SUBTREES) j->subtree_terms *= 2;
    }
    j->subtrees = vn_pieces(j->term_count, j->subtree_terms);

    const int64_t items = groups * j->subtrees;
    const size_t scratch = (size_t)(items * j->width * j->size);
    void *partials = NULL;
    if (j->subtrees > 1) VN_TRY(vn_pool_allocate(scratch, &partials, err));
    j->partials = partials;
    vn_host_parallel(vn_cpu_workers(items, x->size * j->size), items, run_items, j);
    for (int64_t index = 0; partials && index < groups; index++) join_subtrees(j, index);
    vn_pool_release(partials, scratch);
    return VN_OK;
}

vn_status vn_cpu_reduce(const vn_task *task, vn_error *err) {
    job j = {task, task->reduce.axes, task->reduce.average,
             .lane = vn_dtype_arithmetic(task->reduce.operand_dtype)};
    const bool is_single = vn_dtype_arithmetic(task->inputs[0]->dtype) == VN_FLOAT32;
    j.source = is_single && task->reduce.map == VN_MAP_add ? VN_FLOAT32 : j.lane;
    return run(&j, task->reduce.map, err);
}

vn_status vn_cpu_sum_around(const vn_task *task, vn_error *err) {
    job j = {task, task->sum_around.axes, .source = task->inputs[1]->dtype, .lane = VN_FLOAT64};
    j.shape = vn_cpu_loops.map[j.source][task->sum_around.map];
    return run(&j, VN_MAP_add, err);
}
