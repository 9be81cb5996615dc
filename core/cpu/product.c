/* prod of real lines, in double with the exponents apart. Moving an exponent is exact, so the bits
 * depend only on the order of the factors, which formulas/product.h gives. */
#include <math.h>
#include <string.h>

#include "cpu/loops/folds.h"
#include "cpu/reader.h"
#include "tensor/pool.h"

#define VN_FORMULA static inline __attribute__((unused))
#include "formulas/product.h"

enum { WIDEST = 512, ROWS = VN_FACTOR_ROWS };

/* Segments of a line that are read at once, since memory serves several runs faster than one. */
enum { MOST_ABREAST = 4 };

typedef struct job {
    const vn_tensor *out;
    vn_reader factors, lines; /* the same elements, along the axis and along the others */
    vn_factor_loop multiply;
    int64_t length, segments;
    int64_t width;       /* lines at a time; 1 walks along the line */
    vn_scaled *partials; /* for each line and segment, when there are several */
    _Alignas(64) char ones[WIDEST * sizeof(double)];
} job;

/* Products side by side. A strand's value is under 2, so no product of strands overflows. */
typedef struct products {
    _Alignas(64) double values[WIDEST];
    int64_t exponents[WIDEST];
} products;

static void start(products *p, int64_t count) {
    for (int64_t i = 0; i < count; i++) p->values[i] = 1, p->exponents[i] = 0;
}

/* Also the same part of the next `abreast - 1` segments, each into its own element of `total`. */
static void multiply_along(const job *j, int64_t line, int64_t begin, int64_t end, int64_t abreast,
                           products *total) {
    enum { BLOCK = ROWS * VN_STRANDS, CHUNK = 16 * BLOCK };
    const int64_t size = j->factors.size, offset = vn_layout_offset(&j->lines.layout, line);
    _Alignas(64) char buffer[CHUNK * sizeof(double)], last[BLOCK * sizeof(double)];
    products strands;
    start(&strands, abreast * VN_STRANDS);
    for (int64_t first = begin; first < end; first += CHUNK) {
        const int64_t count = vn_min(CHUNK, end - first);
        const char *chunk = vn_reader_read(&j->factors, offset, first, count, buffer);
        const int64_t blocks = size == sizeof(float) ? count / BLOCK : 0;
        vn_cpu_loops.fold->multiply_strands(strands.values, strands.exponents, (const float *)chunk,
                                            blocks, abreast);
        for (int64_t at = blocks * BLOCK; at < count; at += BLOCK) {
            for (int64_t i = 0; i < abreast; i++) {
                const char *block = chunk + (i * VN_SEGMENT + at) * size;
                if (at + BLOCK > count) {
                    memcpy(last, j->ones, (size_t)(BLOCK * size));
                    block = memcpy(last, block, (size_t)((count - at) * size));
                }
                const void *rows[ROWS];
                for (int64_t k = 0; k < ROWS; k++) rows[k] = block + k * VN_STRANDS * size;
                j->multiply(strands.values + i * VN_STRANDS, strands.exponents + i * VN_STRANDS,
                            rows, VN_STRANDS);
            }
        }
    }
    for (int64_t i = 0; i < abreast; i++) {
        double value = 1;
        int64_t exponent = 0;
        for (int64_t k = i * VN_STRANDS; k < (i + 1) * VN_STRANDS; k++)
            value *= strands.values[k], exponent += strands.exponents[k];
        total->values[i] = value;
        total->exponents[i] = exponent;
    }
}

static void multiply_across(const job *j, int64_t line, int64_t count, int64_t begin, int64_t end,
                            products *total) {
    const int64_t step = j->length < VN_SHORTEST_STRANDED ? 1 : VN_STRANDS;
    _Alignas(64) char buffers[ROWS][WIDEST * sizeof(double)];
    products strands;
    for (int64_t first = begin; first < vn_min(begin + step, end); first++) {
        start(&strands, count);
        for (int64_t at = first; at < end;) {
            const void *rows[ROWS];
            for (int k = 0; k < ROWS; k++, at += step) {
                rows[k] = at >= end
                              ? j->ones
                              : vn_reader_read(&j->lines, vn_layout_offset(&j->factors.layout, at),
                                               line, count, buffers[k]);
            }
            j->multiply(strands.values, strands.exponents, rows, count);
        }
        for (int64_t i = 0; i < count; i++) {
            total->values[i] *= strands.values[i];
            total->exponents[i] += strands.exponents[i];
        }
    }
}

static void store(const job *j, int64_t line, const double *values, int64_t count) {
    const vn_dtype dtype = j->out->dtype;
    vn_host_cast(j->out->data + line * (int64_t)vn_dtype_size(dtype), dtype, values, VN_FLOAT64,
                 count);
}

static void run_items(const void *context, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const job *j = context;
    products total;
    for (int64_t item = begin, abreast = 1; item < end; item += abreast) {
        const int64_t line = item / j->segments * j->width, segment = item % j->segments;
        const int64_t count = vn_min(j->width, j->out->size - line);
        const int64_t first = segment * VN_SEGMENT, stop = vn_min(first + VN_SEGMENT, j->length);
        const int64_t whole = vn_min(j->length / VN_SEGMENT - segment, end - item);
        abreast = j->width == 1 && vn_reader_is_plain(&j->factors)
                      ? vn_max(vn_min(whole, MOST_ABREAST), 1)
                      : 1;
        if (count == 1 && j->length >= VN_SHORTEST_STRANDED) {
            multiply_along(j, line, first, stop, abreast, &total);
        } else {
            start(&total, count);
            multiply_across(j, line, count, first, stop, &total);
        }
        for (int64_t i = 0; i < count * abreast; i++) {
            const vn_scaled product = {{total.values[i]}, total.exponents[i]};
            if (j->partials)
                j->partials[line * j->segments + segment + i * (abreast > 1 ? 1 : j->segments)] =
                    product;
            total.values[i] = real_product(&product);
        }
        if (!j->partials) store(j, line, total.values, count);
    }
}

static void join_segments(const job *j, int64_t line) {
    vn_scaled total = empty_product();
    for (int64_t i = 0; i < j->segments; i++)
        real_take_product(&total, &j->partials[line * j->segments + i]);
    store(j, line, &(double){real_product(&total)}, 1);
}

vn_status vn_cpu_real_product(const vn_task *task, vn_error *err) {
    const vn_tensor *x = task->inputs[0];
    const uint32_t axes = UINT32_C(1) << task->scan.axis;
    const vn_dtype lane = vn_dtype_arithmetic(x->dtype) == VN_FLOAT32 ? VN_FLOAT32 : VN_FLOAT64;
    job j = {task->output, .multiply = vn_cpu_loops.fold->multiply[lane == VN_FLOAT64],
             x->shape.sides[task->scan.axis]};
    for (int i = 0; i < WIDEST && lane == VN_FLOAT32; i++) ((float *)j.ones)[i] = 1;
    for (int i = 0; i < WIDEST && lane == VN_FLOAT64; i++) ((double *)j.ones)[i] = 1;
    vn_reader_open(&j.factors, x, &x->shape, axes, lane);
    vn_reader_open(&j.lines, x, &x->shape, ~axes, lane);
    const int64_t lines = j.out->size;
    const bool across =
        j.length < VN_SHORTEST_STRANDED || vn_cpu_walks_across(&j.factors.layout, &j.lines.layout);
    j.width = across ? vn_min(lines, WIDEST) : 1;
    j.segments = vn_pieces(j.length, VN_SEGMENT);

    const int64_t items = vn_pieces(lines, j.width) * j.segments;
    const size_t bytes = (size_t)(lines * j.segments) * sizeof *j.partials;
    void *partials = NULL;
    if (j.segments > 1) VN_TRY(vn_pool_allocate(bytes, &partials, err));
    j.partials = partials;
    vn_host_parallel(vn_cpu_workers(items, x->size * (int64_t)sizeof(double)), items, run_items,
                     &j);
    for (int64_t line = 0; partials && line < lines; line++) join_segments(&j, line);
    vn_pool_release(partials, bytes);
    return VN_OK;
}
