/* The matrix product by the rules in long double. Ordinary lines are summed in lane_products.c. */
#include "reference/reductions.h"
#include "tensor/pool.h"

enum { MOST_ROWS = 32 }; /* that are kept while the columns go by */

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

/* A row or a column, in the forms that have been asked for so far. */
typedef struct factors {
    int side;
    int64_t start; /* in the side's walk */
    vn_line line;
    vn_cell *cells;
    bool has_cells;
} factors;

static size_t factors_size(const vn_product *p) {
    return (size_t)p->length * (sizeof(vn_cell) + VN_LINE_ARRAYS * sizeof(double));
}

static bool has_lines(const vn_product *p) {
    const vn_dtype dtype = p->task->output->dtype;
    return vn_dtype_is_floating(dtype) && !vn_model.long_double &&
           vn_sum_precision(dtype).flushed == 0;
}

static factors open_factors(const vn_product *p, int side, int64_t number, char *room) {
    factors f = {side, number * p->length, .cells = (vn_cell *)room};
    if (!has_lines(p)) return f;
    vn_line_open(&f.line, (double *)(f.cells + p->length), p->length);
    const vn_planes *x = &p->inputs[side];
    const vn_dtype dtype = p->task->output->dtype;
    const bool is_exact =
        x->only_values && p->task->inputs[side]->dtype == dtype && vn_factor_truncation(dtype) == 0;
    for (int64_t i = 0, run = 0; i < p->length; i++) {
        if (is_exact) {
            const int64_t at = vn_walk_offset(&p->walks[side], f.start + i, &run);
            vn_line_set_exact(&f.line, i, x->value[at], x->imag ? x->imag[at] : 0);
        } else {
            vn_line_set(&f.line, i, f.cells[i] = factor_at(p, side, f.start + i));
        }
    }
    f.has_cells = !is_exact;
    return f;
}

static const vn_cell *cells_of(const vn_product *p, factors *f) {
    for (int64_t i = 0; !f->has_cells && i < p->length; i++)
        f->cells[i] = factor_at(p, f->side, f->start + i);
    f->has_cells = true;
    return f->cells;
}

/* The rows belong to one batch. Returns the number of terms that went through the wide rules. */
static int64_t multiply_rows(const vn_product *p, int64_t first, int64_t count, char *room) {
    const int64_t n = p->lines[1], k = p->length, batch = first / p->lines[0];
    factors rows[MOST_ROWS];
    int64_t wide = 0;
    for (int64_t i = 0; i < count; i++, room += factors_size(p))
        rows[i] = open_factors(p, 0, first + i, room);
    for (int64_t j = 0; j < n; j++) {
        factors column = open_factors(p, 1, batch * n + j, room);
        for (int64_t i = 0; i < count; i++) {
            vn_accumulator total;
            vn_accumulator_start(&total, VN_MAP_add, p->task->output->dtype, false);
            if (rows[i].line.is_ordinary && column.line.is_ordinary) {
                vn_terms_add_lines(&total.terms, &rows[i].line, &column.line, k);
            } else {
                add_products(&total, cells_of(p, &rows[i]), cells_of(p, &column), k);
                wide += k;
            }
            vn_planes_store(&p->output, (first + i) * n + j, vn_accumulated(&total), total.dtype);
        }
    }
    return wide;
}

static int64_t multiply_range(const void *context, int64_t begin, int64_t end) {
    const vn_product *p = context;
    const size_t bytes = (size_t)(end - begin + 1) * factors_size(p);
    void *room = NULL;
    vn_error ignored;
    if (vn_pool_allocate(bytes, &room, &ignored) != VN_OK) atomic_store(p->lacks_memory, true);
    int64_t wide = 0;
    for (int64_t row = begin, count = 0; room && row < end; row += count) {
        count = vn_min(end - row, p->lines[0] - row % p->lines[0]);
        wide += multiply_rows(p, row, count, room);
    }
    vn_pool_release(room, bytes);
    return wide / 2; /* a term costs half of what an element does */
}

vn_status vn_reference_matmul(const vn_task *task, vn_error *err) {
    const vn_dtype dtype = task->output->dtype;
    atomic_bool lacks_memory = false;
    vn_product p = vn_product_of(task);
    p.lacks_memory = &lacks_memory;
    if (vn_has_lanes(dtype) && dtype != VN_BOOL) {
        vn_product_in_lanes(&p);
    } else {
        const int64_t row_work = p.lines[1] * (VN_WIDE_WORK + p.length * VN_LANE_WORK);
        vn_reference_parallel(p.batches * p.lines[0], MOST_ROWS, row_work, multiply_range, &p);
    }
    if (!lacks_memory) return VN_OK;
    return VN_FAIL(err, VN_ERROR_MEMORY, "no memory for the lines of a matrix product");
}
