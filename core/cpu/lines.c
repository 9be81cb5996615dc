/* Kernels that work along one axis, a line at a time: running sums and products, gathers and
 * scatters. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cpu/reader.h"

#define VN_FORMULA static inline __attribute__((unused))
#include "ops/formulas/product.h"

/* A tensor as lines along the task's axis. */
typedef struct lines {
    char *data;
    int64_t length, step; /* the step is in bytes */
    vn_layout starts;
} lines;

typedef struct job {
    const vn_task *task;
    lines in, places, out;
} job;

static lines lines_of(const vn_tensor *x, uint32_t axes) {
    const int axis = __builtin_ctz(axes);
    lines result = {x->data, x->shape.sides[axis],
                    x->strides[axis] * (int64_t)vn_dtype_size(x->dtype)};
    vn_layout_of(x, &x->shape, ~axes, &result.starts);
    return result;
}

static char *line_at(const lines *x, int64_t line) {
    return x->data + vn_layout_offset(&x->starts, line);
}

static void run_lines(const vn_task *task, vn_work work) {
    job j = {task, lines_of(task->inputs[0], task->axes),
             .out = lines_of(task->output, task->axes)};
    if (task->input_count > 1) j.places = lines_of(task->inputs[1], task->axes);
    const int64_t count = vn_layout_size(&j.out.starts);
    vn_cpu_parallel(vn_cpu_workers(count, vn_max(task->inputs[0]->size, task->output->size) * 16),
                    count, work, &j);
}

/* What a running sum or product carries from one chunk of its line to the next. */
typedef struct carry {
    double totals[2], lost[2];
    uint64_t whole;
    vn_scaled product;
} carry;

static void run_sums(carry *c, vn_dtype lane, const void *terms, int64_t count, void *out) {
    carry now = *c;
    const double *parts = terms;
    if (lane == VN_FLOAT64) {
        for (int64_t i = 0; i < count; i++)
            ((double *)out)[i] = real_running_sum(&now.totals[0], &now.lost[0], parts[i]);
    } else if (lane == VN_COMPLEX128) {
        for (int64_t i = 0; i < 2 * count; i += 2) {
            ((double *)out)[i] = real_running_sum(&now.totals[0], &now.lost[0], parts[i]);
            ((double *)out)[i + 1] = real_running_sum(&now.totals[1], &now.lost[1], parts[i + 1]);
        }
    } else {
        for (int64_t i = 0; i < count; i++)
            ((uint64_t *)out)[i] = now.whole += ((const uint64_t *)terms)[i];
    }
    *c = now;
}

static void run_products(carry *c, vn_dtype lane, const void *factors, int64_t count, void *out) {
    carry now = *c;
    if (lane == VN_FLOAT64) {
        for (int64_t i = 0; i < count; i++)
            ((double *)out)[i] = real_running_product(&now.product, ((const double *)factors)[i]);
    } else if (lane == VN_COMPLEX128) {
        for (int64_t i = 0; i < count; i++) {
            ((vn_complex *)out)[i] =
                complex_running_product(&now.product, ((const vn_complex *)factors)[i]);
        }
    } else {
        for (int64_t i = 0; i < count; i++)
            ((uint64_t *)out)[i] = now.whole *= ((const uint64_t *)factors)[i];
    }
    *c = now;
}

/* Lines that lie side by side take turns, a short piece each, so that they share cache lines. */
static void scan_lines(const void *context, int64_t begin, int64_t end, int worker) {
    (void)worker;
    enum { CHUNK = VN_CHUNK_BYTES / sizeof(vn_element), ABREAST = 64, PIECE = 32 };
    const job *j = context;
    const vn_tensor *x = j->task->inputs[0];
    const vn_dtype lane = j->task->operand_dtype, dtype = j->task->output->dtype;
    const int64_t size = (int64_t)vn_dtype_size(dtype), skipped = j->in.length - j->out.length;
    const bool multiplies = j->task->map == VN_MAP_multiply;
    const bool abreast = llabs(j->in.step) > llabs(j->in.starts.strides[j->in.starts.rank - 1]);
    const int64_t width = abreast ? ABREAST : 1, piece = abreast ? PIECE : CHUNK;
    vn_reader reader;
    vn_reader_open(&reader, x, &x->shape, j->task->axes, lane);
    vn_element buffer[CHUNK], results[CHUNK], narrow[CHUNK];
    carry carries[ABREAST];
    for (int64_t first = begin; first < end; first += width) {
        for (int64_t at = 0; at < j->in.length; at += piece) {
            const int64_t count = vn_min(piece, j->in.length - at);
            const int64_t kept = vn_min(count, at + count - skipped);
            for (int64_t line = first; line < vn_min(first + width, end); line++) {
                carry *c = &carries[line - first];
                if (at == 0) *c = (carry){{-0.0, -0.0}, {0}, multiplies, empty_product()};
                const void *terms =
                    vn_reader_read(&reader, line_at(&j->in, line) - x->data, at, count, buffer);
                (multiplies ? run_products : run_sums)(c, lane, terms, count, results);
                if (kept <= 0) continue;
                vn_host_cast(narrow, dtype, (char *)results + (count - kept) * reader.size, lane,
                             kept);
                char *to = line_at(&j->out, line) + (at + count - kept - skipped) * j->out.step;
                vn_cpu_loops.move->copy[vn_size_class(size)](
                    &(vn_block){to, (const char *)narrow, 1, kept, 0, j->out.step, 0, size});
            }
        }
    }
}

static int64_t place_at(const job *j, const char *places, int64_t i) {
    return *(const int64_t *)(places + i * j->places.step);
}

static void gather_lines(const void *context, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const job *j = context;
    const size_t size = vn_dtype_size(j->task->output->dtype);
    for (int64_t line = begin; line < end; line++) {
        const char *in = line_at(&j->in, line), *places = line_at(&j->places, line);
        char *out = line_at(&j->out, line);
        for (int64_t i = 0; i < j->out.length; i++) {
            memcpy(out + i * j->out.step, in + place_at(j, places, i) * j->in.step, size);
        }
    }
}

static void scatter_lines(const void *context, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const job *j = context;
    const int parts = vn_dtype_is_complex(j->task->output->dtype) ? 2 : 1;
    for (int64_t line = begin; line < end; line++) {
        const char *in = line_at(&j->in, line), *places = line_at(&j->places, line);
        char *out = line_at(&j->out, line);
        for (int64_t i = 0; i < j->in.length; i++) {
            double *sum = (double *)(out + place_at(j, places, i) * j->out.step);
            for (int part = 0; part < parts; part++)
                sum[part] += ((const double *)(in + i * j->in.step))[part];
        }
    }
}

vn_status vn_cpu_scan(const vn_task *task, vn_error *err) {
    (void)err;
    run_lines(task, scan_lines);
    return VN_OK;
}

vn_status vn_cpu_gather(const vn_task *task, vn_error *err) {
    (void)err;
    run_lines(task, gather_lines);
    return VN_OK;
}

vn_status vn_cpu_scatter(const vn_task *task, vn_error *err) {
    (void)err;
    run_lines(task, scatter_lines);
    return VN_OK;
}
