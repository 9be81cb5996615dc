/* Sorting cells. The k-th smallest of a line rises with each of its elements, so it lies between
 * the k-th smallest of their lower ends and the k-th smallest of their upper ends. An element's
 * index is known unless its interval meets another's. */
#include <stdlib.h>

#include "reference/cell.h"
#include "tensor/pool.h"

/* Values as ranks, which rise in the order of the sort. */
typedef struct entry {
    long double rank, low, high;
    int64_t index;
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

/* Indices come from comparing, which finds its operands rounded. Values only move. */
static entry entry_at(const line *l, int64_t index) {
    const vn_tensor *x = l->task->inputs[0];
    const bool rounds = l->task->sort.gives_indices && vn_dtype_is_floating(x->dtype);
    vn_cell cell = vn_cell_load(x, l->start + index);
    if (rounds) cell = vn_cell_rounded(cell, x->dtype);
    long double ranks[] = {creall(cell.value), vn_cell_low(cell), vn_cell_high(cell)};
    for (int i = 0; i < 3; i++)
        ranks[i] = rank_of(l, rounds ? creall(vn_wide_round(ranks[i], x->dtype)) : ranks[i]);
    if (vn_cell_is_unconstrained(cell)) return (entry){ranks[0], -LDBL_MAX, INFINITY, index};
    return (entry){ranks[0], fminl(ranks[1], ranks[2]), fmaxl(ranks[1], ranks[2]), index};
}

static int by_rank(const void *left, const void *right) {
    const entry *a = left, *b = right;
    if (a->rank != b->rank) return a->rank < b->rank ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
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
        vn_cell cell = vn_cell_load(x, l->start + e->index);
        if (uncertain) {
            const long double first = value_of(l, e->low), last = value_of(l, e->high);
            const double terms = cell.terms;
            const bool falls = l->task->sort.descending;
            cell = vn_cell_between(creall(cell.value), falls ? last : first, falls ? first : last);
            if (!vn_dtype_is_floating(x->dtype) && isinf(vn_cell_radius(cell)))
                cell = vn_cell_unconstrained(cell.value);
            cell.terms = terms;
        }
        cell.computed |= uncertain && computed;
        /* A sound sort need not be stable, which shows only in the signs of its zeros. */
        cell.open_zero = cell.value == 0 && (uncertain || (has_zero[0] && has_zero[1]));
        vn_cell_store(l->task->output, l->start + k, cell);
    }
}

/* Entries whose intervals are chained together may come in any order, so each of their positions
 * may hold any index from their least to their greatest. Points that only meet each other are a
 * tie, which their indices settle unless the model excuses ties. */
static void store_indices(const line *l) {
    const int origin = l->task->sort.origin;
    for (int64_t k = l->length - 1; k >= 0; k--) {
        const long double later = k + 1 < l->length ? l->ends[k + 1].rank : INFINITY;
        l->ends[k].rank = fminl(l->entries[k].low, later); /* the lowest end from here on */
    }
    for (int64_t first = 0, end = 0; first < l->length; first = end) {
        long double reach = -INFINITY;
        int64_t least = l->length, greatest = 0;
        bool is_open = vn_model.excuses & VN_EXCUSE_TIES, is_unconstrained = false;
        do {
            const entry *e = &l->entries[end++];
            reach = fmaxl(reach, e->high);
            least = vn_min(least, e->index);
            greatest = vn_max(greatest, e->index);
            is_open |= e->low < e->high;
            is_unconstrained |= e->low == -LDBL_MAX && e->high == INFINITY;
        } while (end < l->length && l->ends[end].rank <= reach);
        for (int64_t k = first; k < end; k++) {
            vn_cell cell = {l->entries[k].index + origin};
            if (is_open)
                cell = vn_cell_stepping(creall(cell.value), least + origin, greatest + origin);
            if (is_unconstrained) cell = vn_cell_unconstrained(cell.value);
            vn_cell_store(l->task->output, l->start + k, cell);
        }
    }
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
        for (int64_t index = 0; index < l.length; index++) l.entries[index] = entry_at(&l, index);
        qsort(l.entries, (size_t)l.length, sizeof(entry), by_rank);
        (task->sort.gives_indices ? store_indices : store_values)(&l);
    }
    vn_pool_release(block, bytes);
    vn_reference_count_work(x->size * 2 * VN_WIDE_WORK);
    return VN_OK;
}
