/* The reference kernels that combine many elements into one. */
#include <string.h>

#include "reference/cell.h"
#include "tensor/pool.h"

/* Combines cells in order, except that a floating sum or product is bounded for any order. */
typedef struct accumulator {
    vn_map_id map;
    vn_dtype dtype;
    bool started;
    vn_cell value;
    vn_terms terms;
    vn_factors factors;
} accumulator;

static bool is_floating_sum(const accumulator *a) {
    return a->map == VN_MAP_add && vn_dtype_is_floating(a->dtype);
}

static bool is_floating_product(const accumulator *a) {
    return a->map == VN_MAP_multiply && vn_dtype_is_floating(a->dtype);
}

/* The task's `operand_dtype` is what the fast backends add in. A bound is for the output's dtype.
 */
static accumulator accumulator_for(const vn_task *task, vn_map_id map) {
    const vn_dtype dtype = task->output->dtype;
    return (accumulator){
        .map = map, .dtype = dtype, .terms = vn_terms_new(dtype), .factors = vn_factors_new(dtype)};
}

static vn_cell term_at(const vn_tensor *x, const int64_t *index, int rank, vn_dtype dtype,
                       bool rounded) {
    vn_cell cell = vn_cell_at(x, index, rank);
    if (x->dtype != dtype) cell = vn_cell_convert(cell, x->dtype, dtype, false);
    return rounded ? vn_cell_rounded(cell, dtype) : cell;
}

static vn_status accumulate(accumulator *a, vn_cell term, vn_error *err) {
    if (is_floating_sum(a)) {
        vn_terms_add(&a->terms, vn_cell_rounded(term, a->dtype));
    } else if (is_floating_product(a)) {
        vn_factors_add(&a->factors, vn_cell_rounded(term, a->dtype));
    } else if (!a->started) {
        a->value = term;
    } else if (!vn_cell_apply(a->map, a->dtype, a->value, term, &a->value)) {
        return vn_reference_missing(a->map, a->dtype, err);
    }
    a->started = true;
    return VN_OK;
}

static vn_cell accumulated(const accumulator *a, bool average) {
    if (is_floating_product(a)) return vn_factors_product(&a->factors);
    if (!is_floating_sum(a)) return a->value;
    return average ? vn_terms_mean(&a->terms) : vn_terms_sum(&a->terms);
}

/* With `running`, stores the result so far at every term; otherwise once for each output. */
VN_FLAT static vn_status combine_along(const vn_task *task, vn_reduce_task how, bool running,
                                       vn_error *err) {
    const vn_tensor *x = task->inputs[0], *out = task->output;
    const int rank = x->shape.rank;
    vn_shape kept = x->shape, reduced = x->shape;
    for (int axis = 0; axis < rank; axis++)
        (how.axes >> axis & 1 ? &kept : &reduced)->sides[axis] = 1;
    int64_t outer[VN_MAX_RANK] = {0}, inner[VN_MAX_RANK] = {0}, index[VN_MAX_RANK] = {0}, at = 0;
    do {
        accumulator total = accumulator_for(task, how.map);
        do {
            for (int axis = 0; axis < rank; axis++) index[axis] = outer[axis] + inner[axis];
            VN_TRY(accumulate(&total, term_at(x, index, rank, total.dtype, false), err));
            if (running)
                vn_cell_store(out, vn_offset_of(out, index, rank), accumulated(&total, false));
        } while (vn_next_index(inner, &reduced));
        if (!running) vn_cell_store(out, at++, accumulated(&total, how.average));
    } while (vn_next_index(outer, &kept));
    return VN_OK;
}

vn_status vn_reference_reduce(const vn_task *task, vn_error *err) {
    return combine_along(task, task->reduce, false, err);
}
vn_status vn_reference_scan(const vn_task *task, vn_error *err) {
    const vn_reduce_task how = {task->scan.map, .axes = UINT32_C(1) << task->scan.axis};
    return combine_along(task, how, true, err);
}

vn_status vn_reference_scatter(const vn_task *task, vn_error *err) {
    const vn_tensor *x = task->inputs[0], *out = task->output;
    const int rank = out->shape.rank, axis = task->scatter.axis;
    int64_t index[VN_MAX_RANK] = {0}, target[VN_MAX_RANK];
    for (int64_t i = 0; i < x->size; i++, vn_next_index(index, &x->shape)) {
        memcpy(target, index, sizeof target);
        target[axis] = (int64_t)creall(vn_cell_at(task->inputs[1], index, rank).value);
        const int64_t at = vn_offset_of(out, target, rank);
        vn_cell sum;
        if (!vn_cell_apply(VN_MAP_add, out->dtype, vn_cell_load(out, at),
                           vn_cell_at(x, index, rank), &sum)) {
            return vn_reference_missing(VN_MAP_add, out->dtype, err);
        }
        vn_cell_store(out, at, sum);
    }
    return VN_OK;
}

/* The rows of one matrix of x, or its columns, each with its elements side by side. */
static void load_lines(const vn_tensor *x, const int64_t *batch, const vn_tensor *out, bool columns,
                       vn_cell *lines) {
    const int rank = out->shape.rank, across = rank - 2 + columns, along = rank - 1 - columns;
    const int missing = rank - x->shape.rank;
    int64_t index[VN_MAX_RANK];
    memcpy(index, batch, sizeof index);
    for (index[across] = 0; index[across] < x->shape.sides[across - missing]; index[across]++) {
        for (index[along] = 0; index[along] < x->shape.sides[along - missing]; index[along]++) {
            *lines++ = term_at(x, index, rank, out->dtype, true);
        }
    }
}

static vn_status dot(const vn_task *task, const vn_cell *row, const vn_cell *column, int64_t count,
                     vn_cell *out, vn_error *err) {
    accumulator total = accumulator_for(task, VN_MAP_add);
    if (is_floating_sum(&total)) vn_terms_add_products(&total.terms, row, column, count);
    for (int64_t k = 0; k < count && !is_floating_sum(&total); k++) {
        vn_cell term;
        if (!vn_cell_apply(VN_MAP_multiply, total.dtype, row[k], column[k], &term)) {
            return vn_reference_missing(VN_MAP_multiply, total.dtype, err);
        }
        VN_TRY(accumulate(&total, term, err));
    }
    *out = accumulated(&total, false);
    return VN_OK;
}

vn_status vn_reference_matmul(const vn_task *task, vn_error *err) {
    const vn_tensor *a = task->inputs[0], *b = task->inputs[1], *out = task->output;
    vn_shape batches = out->shape;
    batches.rank -= 2;
    const int64_t m = out->shape.sides[batches.rank], n = out->shape.sides[batches.rank + 1];
    const int64_t k = a->shape.sides[a->shape.rank - 1];
    size_t bytes = 0;
    if (__builtin_mul_overflow(m * k + n * k, sizeof(vn_cell), &bytes)) bytes = SIZE_MAX;
    void *block = NULL;
    VN_TRY(vn_pool_allocate(bytes, &block, err));
    vn_cell *rows = block, *columns = rows + m * k;
    vn_status status = VN_OK;
    int64_t batch[VN_MAX_RANK] = {0}, at = 0;
    do {
        load_lines(a, batch, out, false, rows);
        load_lines(b, batch, out, true, columns);
        for (int64_t i = 0; i < m * n && status == VN_OK; i++) {
            vn_cell product = {0};
            status = dot(task, rows + i / n * k, columns + i % n * k, k, &product, err);
            vn_cell_store(out, at++, product);
        }
    } while (status == VN_OK && vn_next_index(batch, &batches));
    vn_pool_release(block, bytes);
    return status;
}
