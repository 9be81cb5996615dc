/* The kernels that combine many elements into one: reductions, running totals and scatters. */
#include "reference/reductions.h"

#include <stdlib.h>

#include "tensor/pool.h"

enum { PIECE = 16 * VN_LANES };

static bool is_floating_sum(const vn_accumulator *a) {
    return a->map == VN_MAP_add && vn_dtype_is_floating(a->dtype);
}

static bool is_floating_product(const vn_accumulator *a) {
    return a->map == VN_MAP_multiply && vn_dtype_is_floating(a->dtype);
}

void vn_accumulator_start(vn_accumulator *a, vn_map_id map, vn_dtype dtype, bool averages) {
    *a = (vn_accumulator){map, dtype};
    if (is_floating_product(a)) a->factors = vn_factors_new(dtype);
    if (!is_floating_sum(a)) return;
    a->terms = vn_terms_new(dtype);
    a->terms.averages = averages;
}

void vn_accumulate(vn_accumulator *a, vn_cell term) {
    if (is_floating_sum(a)) {
        vn_terms_add(&a->terms, vn_cell_rounded(term, a->dtype));
    } else if (is_floating_product(a)) {
        vn_factors_add(&a->factors, vn_cell_rounded(term, a->dtype));
    } else if (a->started) {
        vn_cell_apply(a->map, a->dtype, a->value, term, &a->value);
    } else {
        a->value = term;
    }
    a->started = true;
}

vn_cell vn_accumulated(const vn_accumulator *a) {
    if (is_floating_product(a)) return vn_factors_product(&a->factors);
    if (!is_floating_sum(a)) return a->value;
    return a->terms.averages ? vn_terms_mean(&a->terms) : vn_terms_sum(&a->terms);
}

vn_walk vn_walk_lines(const vn_tensor *x, uint32_t axes, int64_t *length) {
    vn_shape shape = {0};
    int64_t strides[VN_MAX_RANK];
    *length = 1;
    for (unsigned last = 0; last < 2; last++) {
        for (int axis = 0; axis < x->shape.rank; axis++) {
            if ((axes >> axis & 1) != last) continue;
            strides[shape.rank] = x->strides[axis];
            shape.sides[shape.rank++] = x->shape.sides[axis];
            if (last) *length *= x->shape.sides[axis];
        }
    }
    return vn_walk_new(&shape, strides);
}

/* The task's `operand_dtype` is what the fast backends add in. A bound is for the output's dtype.
 */
typedef struct reduction {
    const vn_tensor *x, *out;
    vn_map_id map;
    bool averages, has_lanes;
    int64_t length;
    vn_walk walk;
    vn_walk running; /* over the output, when it gets the total so far at every term */
    vn_planes input, output;
} reduction;

static vn_cell term_at(const reduction *r, int64_t position) {
    int64_t run = 0;
    const vn_cell x = vn_planes_load(&r->input, vn_walk_offset(&r->walk, position, &run));
    return r->x->dtype == r->out->dtype ? x : vn_cell_convert(x, r->x->dtype, r->out->dtype, false);
}

/* A block may hold a part of one line, or several lines. */
VN_FLAT static int64_t reduce_lines(const void *context, int64_t first_line, int64_t end_line) {
    const reduction *r = context;
    const vn_dtype dtype = r->out->dtype;
    const bool is_peak =
        (r->map == VN_MAP_maximum || r->map == VN_MAP_minimum) && vn_dtype_is_floating(dtype);
    vn_lane_reader reader;
    if (r->has_lanes)
        vn_lane_reader_open(&reader, r->x, &r->walk, dtype,
                            r->map == VN_MAP_add ? VN_ROUNDED : VN_AS_STORED);
    reader.takes_overflows = r->map == VN_MAP_add;
    vn_accumulator total;
    vn_accumulator_start(&total, r->map, dtype, r->averages);
    const int64_t block = r->length < VN_LANES ? VN_LANES / r->length * r->length : VN_LANES;
    int64_t wide = 0, line = first_line, at = line * r->length, block_start = at, block_end = at;
    vn_span span = {0};
    while (line < end_line) {
        const int64_t line_end = (line + 1) * r->length;
        if (at == block_end) {
            block_start = at;
            block_end = vn_min(at + block, r->length < VN_LANES ? end_line * r->length : line_end);
            if (r->has_lanes) span = vn_lane_reader_read(&reader, at, block_end - at);
        }
        const int64_t count = vn_min(block_end, line_end) - at;
        if (!r->has_lanes || !vn_accumulate_span(&total, &span, at - block_start, count)) {
            for (int64_t i = 0; i < count; i++) vn_accumulate(&total, term_at(r, at + i));
            wide += count;
        }
        at += count;
        if (at < line_end) continue;
        vn_cell result = vn_accumulated(&total);
        if (is_peak) result.notes |= VN_NOTE_PEAK;
        vn_planes_store(&r->output, line++, result, dtype);
        vn_accumulator_start(&total, r->map, dtype, r->averages);
    }
    return wide;
}

VN_FLAT static int64_t scan_lines(const void *context, int64_t first_line, int64_t end_line) {
    const reduction *r = context;
    for (int64_t line = first_line; line < end_line; line++) {
        vn_accumulator total;
        vn_accumulator_start(&total, r->map, r->out->dtype, false);
        for (int64_t at = line * r->length, run = 0; at < (line + 1) * r->length; at++) {
            vn_accumulate(&total, term_at(r, at));
            vn_planes_store(&r->output, vn_walk_offset(&r->running, at, &run),
                            vn_accumulated(&total), r->out->dtype);
        }
    }
    return 0;
}

static reduction reduction_of(const vn_task *task, vn_map_id map, uint32_t axes) {
    reduction r = {task->inputs[0], task->output, map};
    r.walk = vn_walk_lines(r.x, axes, &r.length);
    r.input = vn_planes_of(r.x, 0);
    r.output = vn_planes_of(r.out, 0);
    return r;
}

vn_status vn_reference_reduce(const vn_task *task, vn_error *err) {
    (void)err;
    reduction r = reduction_of(task, task->reduce.map, task->reduce.axes);
    r.averages = task->reduce.average;
    r.has_lanes = vn_has_lanes(r.out->dtype) && !vn_dtype_is_complex(r.x->dtype);
    vn_reference_parallel(r.out->size, vn_max(PIECE / r.length, 1),
                          VN_WIDE_WORK + r.length * VN_LANE_WORK, reduce_lines, &r);
    return VN_OK;
}

vn_status vn_reference_scan(const vn_task *task, vn_error *err) {
    (void)err;
    const uint32_t axes = UINT32_C(1) << task->scan.axis;
    reduction r = reduction_of(task, task->scan.map, axes);
    /* An output whose side is 1 gets every total in turn, and keeps the last. */
    vn_tensor stretched = {.shape = r.x->shape};
    for (int axis = 0; axis < r.x->shape.rank; axis++)
        stretched.strides[axis] = r.out->shape.sides[axis] > 1 ? r.out->strides[axis] : 0;
    r.running = vn_walk_lines(&stretched, axes, &r.length);
    vn_reference_parallel(r.x->size / r.length, vn_max(PIECE / r.length, 1),
                          r.length * VN_WIDE_WORK, scan_lines, &r);
    return VN_OK;
}

/* One line of a scatter: each element of the output is a sum in any order, as atomics make it. An
 * index that is not certain leaves unconstrained every element that it may name. */
static void scatter_line(const vn_task *task, int64_t *index, int64_t *next, int64_t *first) {
    const vn_tensor *x = task->inputs[0], *out = task->output;
    const int rank = out->shape.rank, axis = task->scatter.axis;
    const int64_t side = out->shape.sides[axis];
    index[axis] = 0;
    const int64_t start = vn_offset_of(out, index, rank), step = out->strides[axis];
    for (int64_t target = 0; target < side; target++) first[target] = -1;
    for (index[axis] = x->shape.sides[axis] - 1; index[axis] >= 0; index[axis]--) {
        const int64_t target = (int64_t)creall(vn_cell_at(task->inputs[1], index, rank).value);
        next[index[axis]] = first[target];
        first[target] = index[axis];
    }
    for (int64_t target = 0; target < side; target++) {
        if (first[target] < 0) continue;
        vn_accumulator total;
        vn_accumulator_start(&total, VN_MAP_add, out->dtype, false);
        for (index[axis] = first[target]; index[axis] >= 0; index[axis] = next[index[axis]])
            vn_accumulate(&total, vn_cell_at(x, index, rank));
        vn_cell_store(out, start + target * step, vn_accumulated(&total));
    }
    /* From here on, `first` holds the last element that a doubt which starts at each one reaches.
     */
    for (int64_t target = 0; target < side; target++) first[target] = -1;
    for (index[axis] = 0; index[axis] < x->shape.sides[axis]; index[axis]++) {
        const vn_cell target = vn_cell_at(task->inputs[1], index, rank);
        if (vn_cell_is_point(target)) continue;
        const int64_t low = (int64_t)fmaxl(vn_cell_low(target), 0);
        first[low] = vn_max(first[low], (int64_t)fminl(vn_cell_high(target), (long double)side));
    }
    for (int64_t target = 0, reach = -1; target < side; target++) {
        const int64_t at = start + target * step;
        reach = vn_max(reach, first[target]);
        if (target <= reach)
            vn_cell_store(out, at, vn_cell_unconstrained(vn_cell_load(out, at).value));
    }
    index[axis] = 0;
}

vn_status vn_reference_scatter(const vn_task *task, vn_error *err) {
    const vn_tensor *x = task->inputs[0];
    const int axis = task->scatter.axis;
    const int64_t length = x->shape.sides[axis];
    const size_t bytes = (size_t)(length + task->output->shape.sides[axis]) * sizeof(int64_t);
    void *links = NULL;
    VN_TRY(vn_pool_allocate(bytes, &links, err));
    vn_shape lines = x->shape;
    lines.sides[axis] = 1;
    int64_t index[VN_MAX_RANK] = {0};
    do {
        scatter_line(task, index, links, (int64_t *)links + length);
    } while (vn_next_index(index, &lines));
    vn_pool_release(links, bytes);
    vn_reference_count_work(x->size * VN_WIDE_WORK);
    return VN_OK;
}
