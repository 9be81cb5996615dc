/* Reductions, over a tree that depends on the number of terms alone.
 *
 * More than LEAF terms split at the largest power of two below their number. Within a leaf, term i
 * is combined with term i + h, for h = LEAF/2, ..., 2, 1. Long sums place their terms as
 * formulas/sum.h says. The tree is walked in one of four ways that give the same bits. Threads take
 * outputs, or subtrees when there are few outputs. */
#include <stdlib.h>
#include <string.h>

#include "cpu/loops/folds.h"
#include "cpu/reader.h"
#include "tensor/pool.h"

#define VN_FORMULA static inline
#include "formulas/sum.h"

enum { LEAF = VN_FOLD_LEAF, WIDE_BYTES = 32768, NARROWEST = 256, MAX_SUBTREES = 64, SHORT = 16 };

typedef enum walk {
    ALONG,     /* one output at a time, with vectors along its terms */
    ACROSS,    /* many outputs at a time, with vectors across them */
    AS_STORED, /* like ALONG, for a sum whose loop can read the terms where they lie */
    LINES,     /* like ALONG, for several outputs whose terms follow one another */
} walk;

typedef struct job {
    const vn_task *task;
    uint32_t axes;
    bool average;
    vn_reader terms, outputs; /* the same elements, along the reduced and along the other axes */
    vn_reader other_terms, other_outputs; /* likewise, of the second factors of a dot product */
    vn_dtype source, lane; /* terms are read in the first, and combined in the second */
    int64_t size;          /* of a lane's element */
    vn_map_loop combine;
    const vn_fold *fold; /* NULL but for real lanes */
    vn_map_loop shape;   /* makes the terms from both inputs; NULL for the plain terms */
    bool is_dot;         /* it takes two factors, rather than an element less its output's centre */
    walk walk;
    bool has_stored_rows;            /* a walk across can use the terms where they lie */
    bool takes_any_count;            /* of terms at a time, rather than a leaf at most */
    int64_t term_count, panelled;    /* all terms, and those in whole panels */
    int64_t width, row;              /* outputs at a time, which all lie in one row */
    int64_t subtree_terms, subtrees; /* for each group of outputs */
    char *partials;                  /* their results, when there are several */
} job;

/* The outputs from `first` that are reduced together. */
typedef struct group {
    const job *job;
    int64_t first, count;
    const char *stored; /* their first terms, with `has_stored_rows` */
} group;

static void combine(const job *j, void *out, const void *x, const void *y, int64_t count) {
    j->combine(out, (const void *[]){x, y}, count);
}

/* Elements of `inner` from `start` on, at one position of `outer`. */
static const void *read_at(const vn_reader *outer, int64_t position, const vn_reader *inner,
                           int64_t start, int64_t count, void *buffer) {
    return vn_reader_read(inner, vn_layout_offset(&outer->layout, position), start, count, buffer);
}

/* `each` consecutive terms of every output in the group. Across outputs, `position` is that of the
 * term and `start` that of the first output; along the terms it is the other way round. Not
 * inlined, so that the recursion does not carry its buffer. */
__attribute__((noinline)) static const void *read_terms(const group *g, int64_t position,
                                                        int64_t start, int64_t each, void *buffer) {
    const job *j = g->job;
    const int64_t count = g->count * each;
    const int along = j->walk != ACROSS;
    const vn_reader *own[] = {&j->terms, &j->outputs},
                    *other[] = {&j->other_terms, &j->other_outputs};
    const void *values = read_at(own[along], position, own[!along], start, count, buffer);
    if (!j->shape) return values;
    if (j->is_dot) {
        _Alignas(64) char room[WIDE_BYTES];
        const void *factors = read_at(other[along], position, other[!along], start, count, room);
        j->shape(buffer, (const void *[]){values, factors}, count);
        return buffer;
    }
    if (j->task->input_count == 1) {
        j->shape(buffer, (const void *[]){values}, count);
        return buffer;
    }
    const void *centres = j->task->inputs[1]->data + g->first * j->terms.size;
    if (each == 1) {
        vn_cpu_loops.map[j->source][VN_MAP_subtract](buffer, (const void *[]){values, centres},
                                                     g->count);
    } else {
        vn_cpu_loops.fold->subtract[j->source == VN_FLOAT64](buffer, values, centres, g->count,
                                                             each);
    }
    j->shape(buffer, (const void *[]){buffer}, count);
    return buffer;
}

static const char *stored_at(const vn_reader *outputs, int64_t output, int64_t term) {
    return outputs->data + vn_layout_offset(&outputs->layout, output) + term * outputs->stored_size;
}

static void sum_line(const group *g, int64_t start, int64_t count, char *out) {
    const job *j = g->job;
    const char *x = stored_at(&j->outputs, g->first, start);
    const char *y = j->is_dot ? stored_at(&j->other_outputs, g->first, start) : x;
    const vn_term_kind kind = j->is_dot                  ? VN_PRODUCTS
                              : j->shape                 ? VN_SQUARES
                              : j->lane == VN_COMPLEX128 ? VN_COMPLEX_TERMS
                                                         : VN_REAL_TERMS;
    const int64_t part = j->terms.stored_size / (kind == VN_COMPLEX_TERMS ? 2 : 1);
    vn_cpu_loops.fold->sum_line[part == sizeof(double)]((double *)out, x, y, count, kind);
}

/* The terms of a leaf that lies in a panel. */
static const char *read_strip(const group *g, int64_t start, char *buffer) {
    const job *j = g->job;
    for (int64_t at = 0; at < LEAF; at += VN_PANEL_STRIP) {
        char *to = buffer + at * j->terms.size;
        const void *piece =
            read_terms(g, g->first, sum_term_at(start + at, j->panelled), VN_PANEL_STRIP, to);
        if (piece != to) memcpy(to, piece, (size_t)(VN_PANEL_STRIP * j->terms.size));
    }
    return buffer;
}

/* Integers combine alike in any order, so whole leaves of them are combined term by term. */
static const char *overlay_leaves(const group *g, int64_t start, int64_t count, char *buffer) {
    _Alignas(64) char other[LEAF * sizeof(int64_t)];
    const void *first = read_terms(g, g->first, start, LEAF, other);
    memcpy(buffer, first, (size_t)(LEAF * g->job->size));
    for (int64_t at = LEAF; at < count; at += LEAF) {
        const int64_t length = vn_min(LEAF, count - at);
        combine(g->job, buffer, buffer, read_terms(g, g->first, start + at, length, other), length);
    }
    return buffer;
}

static void leaf_along(const group *g, int64_t start, int64_t count, char *out) {
    const job *j = g->job;
    const int64_t size = j->size;
    _Alignas(64) char buffer[LEAF * sizeof(vn_element)];
    const char *values = j->walk == LINES      ? read_terms(g, 0, g->first * count, count, buffer)
                         : start < j->panelled ? read_strip(g, start, buffer)
                         : !j->fold && count > LEAF ? overlay_leaves(g, start, count, buffer)
                                                    : read_terms(g, g->first, start, count, buffer);
    if (j->fold) {
        j->fold->lines(out, values, g->count, count);
        return;
    }
    count = vn_min(count, LEAF);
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
    const int64_t at = sum_term_at(term, g->job->panelled);
    if (g->stored) return g->stored + vn_layout_offset(&g->job->terms.layout, at);
    return read_terms(g, at, g->first, 1, buffer);
}

/* Up to eight rows. Not inlined, so that the recursion does not carry its buffers. Rows that must
 * be converted go a piece at a time, which keeps those in the cache. */
__attribute__((noinline)) static void fold_rows(const group *g, int64_t start, int64_t step,
                                                int64_t end, char *out) {
    const job *j = g->job;
    _Alignas(64) char room[WIDE_BYTES];
    const int64_t each = g->stored ? 0 : VN_CHUNK_BYTES / 2;
    const int64_t piece = each ? each / j->terms.size : g->count;
    char *blank = room + 7 * each;
    if (start + 7 * step >= end) j->fold->blank(blank, vn_min(piece, g->count));
    for (int64_t done = 0; done < g->count; done += piece) {
        const group part = {j, g->first + done, vn_min(piece, g->count - done), g->stored};
        const void *rows[8];
        for (int k = 0; k < 8; k++)
            rows[k] =
                start + k * step < end ? read_row(&part, start + k * step, room + k * each) : blank;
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
    } else if (j->fold && start + 3 * step < end && start + 8 * step >= end) {
        fold_rows(g, start, step, end, buffer);
    } else {
        const void *even = leaf_across(g, start, 2 * step, end, buffer);
        combine(j, buffer, even, leaf_across(g, start + step, 2 * step, end, other), g->count);
    }
    return buffer;
}

static void reduce_range(const group *g, int64_t start, int64_t count, char *out) {
    const job *j = g->job;
    if (count > LEAF && !j->takes_any_count) {
        const int64_t left = INT64_C(1) << (63 - __builtin_clzll((uint64_t)count - 1));
        _Alignas(64) char right[WIDE_BYTES];
        reduce_range(g, start, left, out);
        reduce_range(g, start + left, count - left, right);
        combine(j, out, out, right, g->count);
    } else if (j->walk == AS_STORED) {
        sum_line(g, start, count, out);
    } else if (j->walk != ACROSS) {
        leaf_along(g, start, count, out);
    } else {
        const void *values = leaf_across(g, start, 1, start + count, out);
        if (values != out) memcpy(out, values, (size_t)(g->count * j->size));
    }
}

static group group_at(const job *j, int64_t index) {
    const int64_t in_row = vn_pieces(j->row, j->width), column = index % in_row * j->width;
    const int64_t first = index / in_row * j->row + column;
    return (group){j, first, vn_min(j->width, j->row - column),
                   j->has_stored_rows ? stored_at(&j->outputs, first, 0) : NULL};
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

static bool lines_follow(const vn_layout *terms, const vn_layout *outputs) {
    return terms->rank == 1 && outputs->rank == 1 &&
           outputs->strides[0] == terms->sides[0] * terms->strides[0];
}

/* As wide as the buffers allow, unless that would leave threads idle. */
static int64_t width_across(const job *j) {
    const int64_t room = j->has_stored_rows ? WIDE_BYTES : WIDE_BYTES / 2;
    const int64_t most = (j->term_count < 4 * SHORT ? WIDE_BYTES / 8 : room) / vn_max(j->size, 8);
    const int64_t others = j->task->output->size / j->row * vn_max(j->term_count / LEAF, 1);
    const int64_t for_threads = vn_min(vn_pieces(vn_host_threads(), others), j->row / NARROWEST);
    const int64_t groups = vn_max(vn_pieces(j->row, most), for_threads);
    return vn_min(vn_pieces(vn_pieces(j->row, groups), 16) * 16, j->row);
}

/* For LINES the terms' reader runs through those of each output in turn. */
static void choose_walk(job *j) {
    vn_layout *terms = &j->terms.layout;
    const vn_layout *others = &j->outputs.layout;
    const int64_t outputs = j->task->output->size;
    j->walk = vn_cpu_walks_across(terms, others) ? ACROSS : ALONG;
    j->width = 1;
    j->row = outputs;
    const int64_t together = vn_reader_is_plain(&j->terms) && !j->shape ? 16 * LEAF : LEAF;
    if (j->fold && j->term_count >= SHORT && j->term_count <= together &&
        lines_follow(terms, others) &&
        (!j->is_dot || lines_follow(&j->other_terms.layout, &j->other_outputs.layout))) {
        j->walk = LINES;
        j->width = together / j->term_count;
        terms->sides[0] *= outputs;
        j->other_terms.layout.sides[0] *= outputs;
    } else if (j->walk == ACROSS) {
        const int last = others->rank - 1;
        if (others->sides[last] >= 4 * (int64_t)SHORT)
            j->row = others->sides[last]; /* no gathering */
        j->has_stored_rows = j->row == others->sides[last] && !j->shape && !j->outputs.cast &&
                             others->strides[last] == j->outputs.size;
        j->width = width_across(j);
    }
}

static bool is_consecutive(const vn_reader *terms) {
    return terms->layout.rank == 1 && terms->layout.strides[0] == terms->stored_size;
}

static bool is_own_arithmetic(vn_dtype dtype) {
    return vn_dtype_is_floating(dtype) && vn_dtype_arithmetic(dtype) == dtype;
}

/* This must not depend on the layout, since it decides the order. */
static bool has_panels(const job *j, vn_map_id map) {
    const vn_task *task = j->task;
    const vn_dtype dtype = task->inputs[0]->dtype;
    if (map != VN_MAP_add || !is_own_arithmetic(dtype)) return false;
    return (j->is_dot || task->input_count == 1) &&
           j->lane == (vn_dtype_is_complex(dtype) ? VN_COMPLEX128 : VN_FLOAT64);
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
    if (has_panels(j, map)) {
        j->panelled = j->term_count / VN_PANEL * VN_PANEL;
        if (j->walk == ALONG && is_consecutive(&j->terms) &&
            (!j->is_dot || is_consecutive(&j->other_terms)))
            j->walk = AS_STORED;
    }
    const bool lies_ready = j->fold && !j->shape && vn_reader_is_plain(&j->terms);
    const bool is_floating = j->fold || vn_dtype_kind(j->lane) == VN_KIND_COMPLEX;
    j->takes_any_count =
        j->walk == AS_STORED || (j->walk != ACROSS && (lies_ready || !is_floating));

    const int64_t groups = task->output->size / j->row * vn_pieces(j->row, j->width);
    j->subtree_terms = j->term_count;
    if (groups < MAX_SUBTREES && j->term_count > LEAF && j->walk != LINES) {
        j->subtree_terms = j->walk == ACROSS ? LEAF : j->walk == AS_STORED ? VN_PANEL : 8 * LEAF;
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

vn_status vn_cpu_dot(const vn_task *task, vn_error *err) {
    const vn_tensor *other = task->inputs[1];
    job j = {task, UINT32_C(1) << (other->shape.rank - 1), .is_dot = true,
             .source = vn_dtype_arithmetic(other->dtype), .lane = VN_FLOAT64};
    j.shape = vn_cpu_loops.map[j.source][VN_MAP_multiply];
    vn_reader_open(&j.other_terms, other, &other->shape, j.axes, j.source);
    vn_reader_open(&j.other_outputs, other, &other->shape, ~j.axes, j.source);
    return run(&j, VN_MAP_add, err);
}

vn_status vn_cpu_sum_around(const vn_task *task, vn_error *err) {
    job j = {task, task->sum_around.axes, .lane = VN_FLOAT64,
             .source = task->input_count > 1 ? task->inputs[1]->dtype : VN_FLOAT64};
    j.shape = vn_cpu_loops.map[j.source][task->sum_around.map];
    return run(&j, VN_MAP_add, err);
}
