/* Sorting cells. The k-th smallest of a line rises with each of its elements, so it lies between
 * the k-th smallest of their lower ends and the k-th smallest of their upper ends. An element's
 * place is known unless its interval meets another's. */
#include <stdlib.h>

#include "reference/cell.h"
#include "tensor/pool.h"

/* Values as ranks, which rise in the order of the sort. */
typedef struct entry {
    long double rank, low, high;
    int64_t place;
} entry;

typedef struct line {
    const vn_task *task;
    int64_t start, length;
    entry *entries, *ends;
} line;

/* Infinities become the largest finite numbers, which leaves room above them for NaN. */
static long double rank_of(const line *l, long double value) {
    if (isnan(value)) return INFINITY;
    return fminl(fmaxl(l->task->sort.descending ? -value : value, -LDBL_MAX), LDBL_MAX);
}

static long double value_of(const line *l, long double rank) {
    if (isinf(rank)) return NAN;
    if (fabsl(rank) == LDBL_MAX) rank *= INFINITY;
    return l->task->sort.descending ? -rank : rank;
}

/* Places come from comparing, which finds its operands rounded. Values only move. */
static entry entry_at(const line *l, int64_t place) {
    const vn_tensor *x = l->task->inputs[0];
    const bool rounds = l->task->sort.gives_indices && vn_dtype_is_floating(x->dtype);
    vn_cell cell = vn_cell_load(x, l->start + place);
    if (rounds) cell = vn_cell_rounded(cell, x->dtype);
    long double ranks[] = {creall(cell.value), vn_cell_low(cell), vn_cell_high(cell)};
    for (int i = 0; i < 3; i++)
        ranks[i] = rank_of(l, rounds ? creall(vn_wide_round(ranks[i], x->dtype)) : ranks[i]);
    if (vn_cell_is_free(cell)) return (entry){ranks[0], -LDBL_MAX, INFINITY, place};
    return (entry){ranks[0], fminl(ranks[1], ranks[2]), fmaxl(ranks[1], ranks[2]), place};
}

static int by_rank(const void *left, const void *right) {
    const entry *a = left, *b = right;
    if (a->rank != b->rank) return a->rank < b->rank ? -1 : 1;
    return (a->place > b->place) - (a->place < b->place);
}

/* Leaves the k-th smallest of the lower or the upper ends in that field of entry k. */
static void sort_ends(const line *l, bool upper) {
    for (int64_t k = 0; k < l->length; k++)
        l->ends[k] = (entry){upper ? l->entries[k].high : l->entries[k].low};
    qsort(l->ends, (size_t)l->length, sizeof(entry), by_rank);
    for (int64_t k = 0; k < l->length; k++)
        *(upper ? &l->entries[k].high : &l->entries[k].low) = l->ends[k].rank;
}

static void store_values(const line *l) {
    const vn_tensor *x = l->task->inputs[0];
    bool uncertain = false, computed = false, has_zero[2] = {false, false};
    for (int64_t k = 0; k < l->length; k++) {
        const vn_cell cell = vn_cell_load(x, l->start + k);
        uncertain |= !vn_cell_is_point(cell);
        computed |= cell.computed;
        if (cell.value != 0) continue;
        has_zero[!signbit(creall(cell.value))] = true;
        if (cell.open_zero) has_zero[0] = has_zero[1] = true;
    }
    for (int upper = 0; uncertain && upper < 2; upper++) sort_ends(l, upper);
    for (int64_t k = 0; k < l->length; k++) {
        const entry *e = &l->entries[k];
        vn_cell cell = vn_cell_load(x, l->start + e->place);
        if (uncertain) {
            const long double first = value_of(l, e->low), last = value_of(l, e->high);
            const bool falls = l->task->sort.descending;
            cell = vn_cell_between(creall(cell.value), falls ? last : first, falls ? first : last);
            if (!vn_dtype_is_floating(x->dtype) && !vn_cell_is_point(cell))
                cell = vn_cell_free(cell.value);
        }
        cell.computed |= uncertain && computed;
        /* A sound sort need not be stable, which shows only in the signs of its zeros. */
        cell.open_zero = cell.value == 0 && (uncertain || (has_zero[0] && has_zero[1]));
        vn_cell_store(l->task->output, l->start + k, cell);
    }
}

/* Walks the line from one end, and frees each place that an entry before it can reach. Two points
 * that meet are a tie, which their places settle. */
static void free_contested_places(const line *l, bool backwards) {
    long double any_reach = -INFINITY, interval_reach = -INFINITY;
    bool any_seen = false, interval_seen = false;
    for (int64_t i = 0; i < l->length; i++) {
        const int64_t k = backwards ? l->length - 1 - i : i;
        const entry *e = &l->entries[k];
        const long double near = backwards ? -e->high : e->low, far = backwards ? -e->low : e->high;
        const bool is_point = near == far;
        if (is_point ? interval_seen && interval_reach >= near : any_seen && any_reach >= near)
            vn_cell_store(l->task->output, l->start + k,
                          vn_cell_free(e->place + l->task->sort.origin));
        any_reach = fmaxl(any_reach, far);
        any_seen = true;
        if (!is_point) interval_reach = fmaxl(interval_reach, far);
        interval_seen |= !is_point;
    }
}

static void store_places(const line *l) {
    for (int64_t k = 0; k < l->length; k++) {
        vn_cell_store(l->task->output, l->start + k,
                      (vn_cell){l->entries[k].place + l->task->sort.origin});
    }
    free_contested_places(l, false);
    free_contested_places(l, true);
}

vn_status vn_reference_sort(const vn_task *task, vn_error *err) {
    const vn_tensor *x = task->inputs[0];
    line l = {task, .length = x->shape.sides[x->shape.rank - 1]};
    const size_t bytes = 2 * (size_t)l.length * sizeof(entry);
    void *block = NULL;
    VN_TRY(vn_pool_allocate(bytes, &block, err));
    l.entries = block;
    l.ends = l.entries + l.length;
    for (; l.start < x->size; l.start += l.length) {
        for (int64_t place = 0; place < l.length; place++) l.entries[place] = entry_at(&l, place);
        qsort(l.entries, (size_t)l.length, sizeof(entry), by_rank);
        (task->sort.gives_indices ? store_places : store_values)(&l);
    }
    vn_pool_release(block, bytes);
    return VN_OK;
}
