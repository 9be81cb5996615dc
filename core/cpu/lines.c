/* Kernels that work along one axis, a line at a time: running sums, gathers and scatters. */
#include <math.h>
#include <string.h>

#include "cpu/reader.h"

#define VN_FORMULA static inline __attribute__((unused))
#include "ops/formulas/double.h"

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
    vn_cpu_parallel(vn_cpu_workers(count, task->output->size * 16), count, work, &j);
}

static void scan_lines(const void *context, int64_t begin, int64_t end, int worker) {
    (void)worker;
    enum { CHUNK = VN_CHUNK_BYTES / sizeof(vn_element) };
    const job *j = context;
    const vn_tensor *x = j->task->inputs[0];
    const vn_dtype lane = j->task->operand_dtype, dtype = j->task->output->dtype;
    const int64_t parts = vn_dtype_is_complex(lane) ? 2 : 1, size = (int64_t)vn_dtype_size(dtype);
    vn_reader reader;
    vn_reader_open(&reader, x, &x->shape, j->task->axes, lane);
    vn_element buffer[CHUNK], narrow[CHUNK];
    double sums[2 * CHUNK];
    uint64_t wholes[CHUNK];
    for (int64_t line = begin; line < end; line++) {
        double totals[] = {-0.0, -0.0}, lost[] = {0, 0};
        uint64_t whole = 0;
        for (int64_t at = 0; at < j->in.length; at += CHUNK) {
            const int64_t count = vn_min(CHUNK, j->in.length - at);
            const void *terms =
                vn_reader_read(&reader, line_at(&j->in, line) - x->data, at, count, buffer);
            if (vn_dtype_is_floating(lane)) {
                for (int64_t i = 0; i < count * parts; i++) {
                    sums[i] = real_running_sum(&totals[i & (parts - 1)], &lost[i & (parts - 1)],
                                               ((const double *)terms)[i]);
                }
                vn_host_cast(narrow, dtype, sums, lane, count);
            } else {
                for (int64_t i = 0; i < count; i++)
                    wholes[i] = whole += ((const uint64_t *)terms)[i];
                vn_host_cast(narrow, dtype, wholes, lane, count);
            }
            vn_cpu_loops.move->copy[vn_size_class(size)](
                &(vn_block){line_at(&j->out, line) + at * j->out.step, (const char *)narrow, 1,
                            count, 0, j->out.step, 0, size});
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
