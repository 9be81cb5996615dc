/* Kernels that work along one axis, a line at a time: running sums and products, and scatters. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cpu/loops/folds.h"
#include "cpu/reader.h"

#define VN_FORMULA static inline __attribute__((unused))
#include "formulas/product.h"

/* A tensor as lines along the task's axis. */
typedef struct lines {
    char *data;
    int64_t length, step; /* the step is in bytes */
    vn_layout starts;
} lines;

typedef struct job {
    const vn_task *task;
    lines in, indices, out;
} job;

static lines lines_of(const vn_tensor *x, int axis) {
    lines result = {x->data, x->shape.sides[axis],
                    x->strides[axis] * (int64_t)vn_dtype_size(x->dtype)};
    vn_layout_of(x, &x->shape, ~(UINT32_C(1) << axis), &result.starts);
    return result;
}

static char *line_at(const lines *x, int64_t line) {
    return x->data + vn_layout_offset(&x->starts, line);
}

static void run_lines(const vn_task *task, int axis, vn_work work) {
    job j = {task, lines_of(task->inputs[0], axis), .out = lines_of(task->output, axis)};
    if (task->input_count > 1) j.indices = lines_of(task->inputs[1], axis);
    const int64_t count = vn_layout_size(&j.out.starts);
    const int64_t bytes = vn_max(task->inputs[0]->size, task->output->size) * 16;
    /* Lines may lie side by side, and small pieces would then share their cache lines. */
    vn_cpu_in_parts(vn_cpu_workers(count, bytes), count, work, &j);
}

enum { CHUNK = VN_CHUNK_BYTES / sizeof(vn_element) };

/* What a running sum or product carries from one chunk of its line to the next. */
typedef struct carry {
    double totals[2], lost[2];
    uint64_t whole;
    vn_scaled product;
} carry;

/* Real sums have loops of their own. */
static inline void run_sums(carry *restrict c, vn_dtype lane, const void *terms, int64_t begin,
                            int64_t end, void *restrict out) {
    const double *parts = terms;
    if (lane == VN_COMPLEX128) {
        for (int64_t i = 2 * begin; i < 2 * end; i += 2) {
            ((double *)out)[i] = real_running_sum(&c->totals[0], &c->lost[0], parts[i]);
            ((double *)out)[i + 1] = real_running_sum(&c->totals[1], &c->lost[1], parts[i + 1]);
        }
    } else {
        for (int64_t i = begin; i < end; i++)
            ((uint64_t *)out)[i] = c->whole += ((const uint64_t *)terms)[i];
    }
}

/* Moving an exponent changes no bit, so it is not needed while every product is tame. False, with
 * `p` as it was, if one is not. */
static bool plain_products(vn_scaled *p, const double *factors, int64_t begin, int64_t end,
                           double *restrict out) {
    if (p->exponent != 0 || !product_is_tame(p->value.re)) return false;
    double value = p->value.re;
    for (int64_t i = begin; i < end; i++) {
        out[i] = value *= factors[i];
        if (!product_is_tame(value)) return false;
    }
    p->value.re = value;
    return true;
}

/* Floating results before `first_kept` are not worked out. */
static inline void run_products(carry *restrict c, vn_dtype lane, const void *factors,
                                int64_t begin, int64_t end, int64_t first_kept,
                                void *restrict out) {
    if (lane == VN_FLOAT64) {
        if (end - begin > 1 && plain_products(&c->product, factors, begin, end, out)) return;
        for (int64_t i = begin; i < end; i++) {
            real_take_factor(&c->product, ((const double *)factors)[i]);
            if (i >= first_kept) ((double *)out)[i] = real_product(&c->product);
        }
    } else if (lane == VN_COMPLEX128) {
        for (int64_t i = begin; i < end; i++) {
            complex_take_factor(&c->product, ((const vn_complex *)factors)[i]);
            if (i >= first_kept) ((vn_complex *)out)[i] = complex_product(&c->product);
        }
    } else {
        for (int64_t i = begin; i < end; i++)
            ((uint64_t *)out)[i] = c->whole *= ((const uint64_t *)factors)[i];
    }
}

static carry first_carry(const vn_task *task) {
    return (carry){{-0.0, -0.0}, {0, 0}, task->scan.map == VN_MAP_multiply, empty_product()};
}

/* Only the last value is kept where the output's side is 1. */
static void scan_lines(const void *context, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const job *j = context;
    const vn_tensor *x = j->task->inputs[0];
    const vn_dtype lane = j->task->scan.operand_dtype, dtype = j->task->output->dtype;
    const int64_t size = (int64_t)vn_dtype_size(dtype), skipped = j->in.length - j->out.length;
    vn_reader reader;
    vn_reader_open(&reader, x, &x->shape, UINT32_C(1) << j->task->scan.axis, lane);
    vn_element buffer[CHUNK], results[CHUNK];
    for (int64_t line = begin; line < end; line++) {
        carry c = first_carry(j->task);
        for (int64_t at = 0; at < j->in.length; at += CHUNK) {
            const int64_t count = vn_min(CHUNK, j->in.length - at);
            const void *terms =
                vn_reader_read(&reader, line_at(&j->in, line) - x->data, at, count, buffer);
            if (j->task->scan.map == VN_MAP_multiply) {
                run_products(&c, lane, terms, 0, count, skipped - at, results);
            } else if (lane == VN_FLOAT64) {
                vn_cpu_loops.fold->running_line[1](results, terms, count, c.totals, c.lost);
            } else {
                run_sums(&c, lane, terms, 0, count, results);
            }
            const int64_t kept = vn_min(count, at + count - skipped);
            if (kept <= 0) continue;
            char *to = line_at(&j->out, line) + (at + count - kept - skipped) * j->out.step;
            vn_host_cast(j->out.step == size ? to : (char *)buffer, dtype,
                         (char *)results + (count - kept) * reader.size, lane, kept);
            if (j->out.step == size) continue;
            vn_cpu_loops.move->copy[vn_size_class(size)](
                &(vn_block){to, (const char *)buffer, 1, kept, 0, j->out.step, 0, size});
        }
    }
}

/* Four floats cannot take a tame product out of the range of double, so it needs no exponent of
 * its own. Gives how many it has done. */
static int64_t tame_products(vn_scaled *p, const float *factors, int64_t count,
                             float *restrict out) {
    double value = p->value.re;
    int64_t i = 0;
    for (; p->exponent == 0 && i + 4 <= count && product_is_tame(value); i += 4) {
        for (int k = 0; k < 4; k++) out[i + k] = (float)(value *= factors[i + k]);
    }
    p->value.re = value;
    return i;
}

/* Running sums of float32 and float64, and products of float32, straight into the consecutive
 * elements of the output's lines. */
static void scan_real_lines(const void *context, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const job *j = context;
    const vn_tensor *x = j->task->inputs[0];
    vn_reader reader;
    vn_reader_open(&reader, x, &x->shape, UINT32_C(1) << j->task->scan.axis, x->dtype);
    const int64_t chunk = VN_CHUNK_BYTES / reader.size;
    _Alignas(64) char buffer[VN_CHUNK_BYTES];
    for (int64_t line = begin; line < end; line++) {
        carry c = first_carry(j->task);
        for (int64_t at = 0; at < j->in.length; at += chunk) {
            const int64_t count = vn_min(chunk, j->in.length - at);
            const void *terms =
                vn_reader_read(&reader, line_at(&j->in, line) - x->data, at, count, buffer);
            void *out = line_at(&j->out, line) + at * reader.size;
            if (j->task->scan.map == VN_MAP_add) {
                vn_cpu_loops.fold->running_line[x->dtype == VN_FLOAT64](out, terms, count, c.totals,
                                                                        c.lost);
                continue;
            }
            for (int64_t i = tame_products(&c.product, terms, count, out); i < count; i++) {
                real_take_factor(&c.product, ((const float *)terms)[i]);
                ((float *)out)[i] = (float)real_product(&c.product);
            }
        }
    }
}

/* scan_lines a row at a time, for lines that lie side by side in the input and in the output. */
static void scan_abreast(const void *context, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const job *j = context;
    const vn_tensor *x = j->task->inputs[0];
    const vn_dtype lane = j->task->scan.operand_dtype, dtype = j->task->output->dtype;
    const int64_t side = j->out.starts.sides[j->out.starts.rank - 1];
    const int64_t skipped = j->in.length - j->out.length;
    vn_reader reader;
    vn_reader_open(&reader, x, &x->shape, ~(UINT32_C(1) << j->task->scan.axis), lane);
    vn_element buffer[CHUNK], results[CHUNK];
    carry carries[CHUNK];
    double totals[CHUNK], lost[CHUNK];
    for (int64_t first = begin, count = 0; first < end; first += count) {
        count = vn_min(vn_min(CHUNK, end - first), side - first % side);
        for (int64_t i = 0; i < count; i++) {
            carries[i] = first_carry(j->task);
            totals[i] = carries[i].totals[0];
            lost[i] = carries[i].lost[0];
        }
        for (int64_t at = 0; at < j->in.length; at++) {
            const void *terms = vn_reader_read(&reader, at * j->in.step, first, count, buffer);
            if (j->task->scan.map == VN_MAP_multiply) {
                for (int64_t i = 0; i < count; i++)
                    run_products(&carries[i], lane, terms, i, i + 1, at < skipped ? count : 0,
                                 results);
            } else if (lane == VN_FLOAT64) {
                vn_cpu_loops.fold->running_row((double *)results, terms, count, totals, lost);
            } else {
                for (int64_t i = 0; i < count; i++)
                    run_sums(&carries[i], lane, terms, i, i + 1, results);
            }
            if (at < skipped) continue;
            vn_host_cast(line_at(&j->out, first) + (at - skipped) * j->out.step, dtype, results,
                         lane, count);
        }
    }
}

static int64_t index_at(const job *j, const char *indices, int64_t i) {
    return *(const int64_t *)(indices + i * j->indices.step);
}

static void scatter_lines(const void *context, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const job *j = context;
    const int parts = vn_dtype_is_complex(j->task->output->dtype) ? 2 : 1;
    for (int64_t line = begin; line < end; line++) {
        const char *in = line_at(&j->in, line), *indices = line_at(&j->indices, line);
        char *out = line_at(&j->out, line);
        for (int64_t i = 0; i < j->in.length; i++) {
            double *sum = (double *)(out + index_at(j, indices, i) * j->out.step);
            for (int part = 0; part < parts; part++)
                sum[part] += ((const double *)(in + i * j->in.step))[part];
        }
    }
}

vn_status vn_cpu_scan(const vn_task *task, vn_error *err) {
    if (task->scan.map == VN_MAP_multiply && task->scan.operand_dtype == VN_FLOAT64 &&
        task->output->size < task->inputs[0]->size) {
        return vn_cpu_real_product(task, err);
    }
    const lines in = lines_of(task->inputs[0], task->scan.axis),
                out = lines_of(task->output, task->scan.axis);
    const int last = out.starts.rank - 1;
    const bool abreast =
        out.starts.strides[last] == (int64_t)vn_dtype_size(task->output->dtype) &&
        out.starts.sides[last] >= 8 &&
        (in.length < 8 || llabs(in.starts.strides[in.starts.rank - 1]) < llabs(in.step));
    const vn_dtype dtype = task->output->dtype;
    const bool is_direct =
        (dtype == VN_FLOAT32 || (dtype == VN_FLOAT64 && task->scan.map == VN_MAP_add)) &&
        task->inputs[0]->dtype == dtype && out.length == in.length &&
        out.step == (int64_t)vn_dtype_size(dtype);
    run_lines(task, task->scan.axis,
              abreast     ? scan_abreast
              : is_direct ? scan_real_lines
                          : scan_lines);
    return VN_OK;
}

vn_status vn_cpu_scatter(const vn_task *task, vn_error *err) {
    (void)err;
    run_lines(task, task->scatter.axis, scatter_lines);
    return VN_OK;
}
