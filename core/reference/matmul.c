/* The matrix product by the rules in long double. */
#include "reference/reductions.h"
#include "tensor/pool.h"

enum { MOST_ROWS = 32 }; /* that are kept as cells while the columns go by */

vn_product vn_product_of(const vn_task *task) {
    const vn_tensor *out = task->output;
    const int rank = out->shape.rank;
    vn_product p = {task, .output = vn_planes_of(out, 0)};
    p.length = task->inputs[0]->shape.sides[task->inputs[0]->shape.rank - 1];
    for (int side = 0; side < 2; side++) {
        const vn_tensor *x = task->inputs[side];
        const int last = x->shape.rank - 1;
        vn_tensor lines = {.shape = x->shape};
        memcpy(lines.strides, x->strides, sizeof lines.strides);
        vn_shape shape = out->shape;
        p.lines[side] = out->shape.sides[rank - 2 + side];
        lines.shape.sides[last - 1] = shape.sides[rank - 2] = p.lines[side];
        lines.shape.sides[last] = shape.sides[rank - 1] = p.length;
        lines.strides[last - 1] = x->strides[last - 1 + side];
        lines.strides[last] = x->strides[last - side];
        p.walks[side] = vn_walk_over(&lines, &shape);
        p.inputs[side] = vn_planes_of(x, 0);
    }
    p.batches = out->size / (p.lines[0] * p.lines[1]);
    return p;
}

/* TF32 keeps the leading bits of a factor, and drops the rest. */
static vn_cell truncated(vn_cell x, double share, vn_dtype dtype) {
    if (!vn_wide_is_finite(x.value)) return x;
    const vn_precision p = vn_precision_of(dtype);
    const long double size = vn_wide_size(x.value),
                      gap = vn_wide_ulp(size, dtype) * share / (2 * p.unit);
    if (vn_cell_is_point(x) && cimagl(x.value) == 0 && size / gap == rintl(size / gap)) return x;
    const long double lost = share * (size + vn_cell_radius(x) + p.least_normal);
    x.below += lost;
    x.above += lost;
    return x;
}

static vn_cell factor_at(const vn_product *p, int side, int64_t position) {
    const vn_dtype own = p->task->inputs[side]->dtype, dtype = p->task->output->dtype;
    int64_t run = 0;
    vn_cell x = vn_planes_load(&p->inputs[side], vn_walk_offset(&p->walks[side], position, &run));
    x = vn_cell_rounded(own == dtype ? x : vn_cell_convert(x, own, dtype, false), dtype);
    const double share = vn_factor_truncation(dtype);
    return share > 0 ? truncated(x, share, dtype) : x;
}

static void add_products(vn_accumulator *total, const vn_cell *x, const vn_cell *y, int64_t count) {
    if (vn_dtype_is_floating(total->dtype)) {
        vn_terms_add_products(&total->terms, x, y, count);
        return;
    }
    for (int64_t k = 0; k < count; k++) {
        vn_cell term;
        vn_cell_apply(VN_MAP_multiply, total->dtype, x[k], y[k], &term);
        vn_accumulate(total, term);
    }
}

vn_cell vn_product_cell(const vn_product *p, int64_t row, int64_t column) {
    vn_accumulator total;
    vn_accumulator_start(&total, VN_MAP_add, p->task->output->dtype, false);
    for (int64_t k = 0; k < p->length; k++) {
        const vn_cell x = factor_at(p, 0, row * p->length + k),
                      y = factor_at(p, 1, column * p->length + k);
        add_products(&total, &x, &y, 1);
    }
    return vn_accumulated(&total);
}

/* The rows belong to one batch. */
static void multiply_rows(const vn_product *p, int64_t first, int64_t count, vn_cell *rows) {
    const int64_t n = p->lines[1], k = p->length, batch = first / p->lines[0];
    vn_cell *column = rows + count * k;
    for (int64_t i = 0; i < count * k; i++) rows[i] = factor_at(p, 0, first * k + i);
    for (int64_t j = 0; j < n; j++) {
        for (int64_t i = 0; i < k; i++) column[i] = factor_at(p, 1, (batch * n + j) * k + i);
        for (int64_t i = 0; i < count; i++) {
            vn_accumulator total;
            vn_accumulator_start(&total, VN_MAP_add, p->task->output->dtype, false);
            add_products(&total, rows + i * k, column, k);
            vn_planes_store(&p->output, (first + i) * n + j, vn_accumulated(&total), total.dtype);
        }
    }
}

static int64_t multiply_range(const void *context, int64_t begin, int64_t end) {
    const vn_product *p = context;
    const size_t bytes = (size_t)((end - begin + 1) * p->length) * sizeof(vn_cell);
    void *cells = NULL;
    vn_error ignored;
    if (vn_pool_allocate(bytes, &cells, &ignored) != VN_OK) atomic_store(p->lacks_memory, true);
    for (int64_t row = begin, count = 0; cells && row < end; row += count) {
        count = vn_min(end - row, p->lines[0] - row % p->lines[0]);
        multiply_rows(p, row, count, cells);
    }
    vn_pool_release(cells, bytes);
    return 0;
}

vn_status vn_reference_matmul(const vn_task *task, vn_error *err) {
    const vn_dtype dtype = task->output->dtype;
    atomic_bool lacks_memory = false;
    vn_product p = vn_product_of(task);
    p.lacks_memory = &lacks_memory;
    if (vn_has_lanes(dtype) && dtype != VN_BOOL) {
        vn_product_in_lanes(&p);
    } else {
        vn_reference_parallel(p.batches * p.lines[0], MOST_ROWS,
                              p.lines[1] * p.length * (VN_WIDE_WORK / 2), multiply_range, &p);
    }
    if (!lacks_memory) return VN_OK;
    return VN_FAIL(err, VN_ERROR_MEMORY, "no memory for the lines of a matrix product");
}
