/* The index of the least or the greatest element. Any element that may be the best is a sound
 * answer, so the result is the interval from the first of those to the last. */
#include "reference/reductions.h"

typedef struct picking {
    const vn_task *task;
    int64_t length;
    vn_walk walk;
    vn_planes input, output;
} picking;

/* An element as a comparison finds it, turned so that the greatest is the best. */
typedef struct candidate {
    long double value, low, high;
} candidate;

static candidate candidate_at(const picking *p, int64_t position) {
    const vn_dtype dtype = p->task->inputs[0]->dtype;
    int64_t run = 0;
    const vn_cell x =
        vn_cell_rounded(vn_planes_load(&p->input, vn_walk_offset(&p->walk, position, &run)), dtype);
    candidate c = {creall(x.value), creall(x.value), creall(x.value)};
    if (vn_cell_is_unconstrained(x)) {
        c = (candidate){c.value, -INFINITY, INFINITY};
    } else if (x.computed || !vn_cell_is_point(x)) {
        c = (candidate){creall(vn_wide_round(x.value, dtype)),
                        creall(vn_wide_round(vn_cell_low(x), dtype)),
                        creall(vn_wide_round(vn_cell_high(x), dtype))};
    }
    return p->task->pick.greatest ? c : (candidate){-c.value, -c.high, -c.low};
}

static vn_cell pick_line(const picking *p, int64_t start) {
    const int origin = p->task->pick.origin;
    int64_t best = 0, sure = 0; /* the best by value, and by the lower ends */
    candidate of_best = candidate_at(p, start), of_sure = of_best;
    bool is_unconstrained = false, is_exact = true;
    for (int64_t i = 0; i < p->length; i++) {
        const candidate c = candidate_at(p, start + i);
        is_unconstrained |= c.low == -INFINITY && c.high == INFINITY;
        is_exact &= !(c.low < c.high);
        if (!isnan(of_best.value) && !(c.value <= of_best.value)) best = i, of_best = c;
        if (c.low > of_sure.low) sure = i, of_sure = c;
    }
    const long double answer = (long double)best + origin;
    const bool opens_ties = vn_model.excuses & VN_EXCUSE_TIES;
    if (is_unconstrained) return vn_cell_unconstrained(answer);
    if (isnan(of_best.value) || (is_exact && !opens_ties)) return (vn_cell){answer};
    int64_t first = best, last = best;
    for (int64_t i = 0; i < p->length; i++) {
        const long double high = candidate_at(p, start + i).high;
        if (high < of_sure.low || (high == of_sure.low && i > sure && !opens_ties)) continue;
        first = vn_min(first, i);
        last = vn_max(last, i);
    }
    return vn_cell_stepping(answer, (long double)first + origin, (long double)last + origin);
}

VN_FLAT static int64_t pick_lines(const void *context, int64_t begin, int64_t end) {
    const picking *p = context;
    for (int64_t line = begin; line < end; line++)
        vn_planes_store(&p->output, line, pick_line(p, line * p->length), VN_INT64);
    return 0;
}

vn_status vn_reference_pick(const vn_task *task, vn_error *err) {
    (void)err;
    picking p = {task, .input = vn_planes_of(task->inputs[0], 0),
                 .output = vn_planes_of(task->output, 0)};
    p.walk = vn_walk_lines(task->inputs[0], task->pick.axes, &p.length);
    vn_reference_parallel(task->output->size, vn_max(VN_LANES / p.length, 1),
                          p.length * VN_WIDE_WORK / 2, pick_lines, &p);
    return VN_OK;
}
