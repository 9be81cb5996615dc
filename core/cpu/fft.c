/* Transforms, one axis at a time. A few neighbouring lines are gathered into the cache, transformed
 * there and written back. Every line of an axis goes through the same plan, so the bits do not
 * depend on the thread count. */
#include "cpu/cpu.h"
#include "cpu/fft_plans.h"
#include "tensor/pool.h"
#include "tensor/transfer.h"

enum { GROUP_BYTES = 256 << 10, MAX_GROUP = 32, LINE_PADDING = 64 };

/* One axis of a dense tensor: `blocks` runs of `lines` lines each. */
typedef struct pass {
    const char *from;
    char *to;
    int64_t size, length;
    int64_t blocks, lines, line_step, point_step; /* steps in bytes */
    int64_t group;                                /* lines at a time */
    int64_t pitch;                                /* bytes from line to line in the scratch */
    char *scratch;                                /* two groups for each worker */
    double divisor;
    vn_fft_plan *plan;
} pass;

static void divide(const pass *p, void *line) {
    const int64_t parts = 2 * p->length;
    if (p->size == 16) {
        for (int64_t i = 0; i < parts; i++) ((double *)line)[i] /= p->divisor;
        return;
    }
    const double factor = 1 / p->divisor;
    for (int64_t i = 0; i < parts; i++) ((float *)line)[i] = (float)(((float *)line)[i] * factor);
}

static void transform_line(const pass *p, const char *in, char *out) {
    vn_fft_plan_run(p->plan, in, out);
    if (p->divisor != 1) divide(p, out);
}

static void transform_group(const pass *p, int64_t offset, int64_t lines, char *in, char *out) {
    const bool along = p->point_step == p->size;
    const char *from = p->from + offset;
    char *to = p->to + offset;
    if (along && from != to &&
        ((uintptr_t)from | (uintptr_t)to | (uintptr_t)p->line_step) % 16 == 0) {
        for (int64_t i = 0; i < lines; i++)
            transform_line(p, from + i * p->line_step, to + i * p->line_step);
        return;
    }
    const vn_move_loops *move = vn_cpu_loops.move;
    const vn_block_loop loop = (along ? move->copy : move->transpose)[vn_size_class(p->size)];
    loop(&(vn_block){in, from, lines, p->length, p->pitch, p->size, p->line_step, p->point_step});
    for (int64_t i = 0; i < lines; i++) transform_line(p, in + i * p->pitch, out + i * p->pitch);
    if (along) {
        loop(&(vn_block){to, out, lines, p->length, p->line_step, p->size, p->pitch, p->size});
    } else { /* row by row, so that each cache line of the result is written in one go */
        move->copy[vn_size_class(p->size)](
            &(vn_block){to, out, p->length, lines, p->point_step, p->size, p->size, p->pitch});
    }
}

static void run_groups(const void *context, int64_t begin, int64_t end, int worker) {
    const pass *p = context;
    const int64_t per_block = vn_pieces(p->lines, p->group), room = p->group * p->pitch;
    char *in = p->scratch + 2 * room * worker;
    for (int64_t item = begin; item < end; item++) {
        const int64_t line = item % per_block * p->group;
        const int64_t offset =
            item / per_block * p->lines * p->length * p->size + line * p->line_step;
        transform_group(p, offset, vn_min(p->group, p->lines - line), in, in + room);
    }
}

static vn_status transform_axis(const vn_task *task, const char *from, int axis, double divisor,
                                vn_error *err) {
    const vn_tensor *out = task->output;
    pass p = {.from = from, .to = out->data, .divisor = divisor};
    p.size = (int64_t)vn_dtype_size(out->dtype);
    p.length = out->shape.sides[axis];
    const int64_t inner = out->strides[axis], outer = out->size / p.length / inner;
    p.point_step = inner * p.size;
    p.blocks = inner == 1 ? 1 : outer;
    p.lines = inner == 1 ? outer : inner;
    p.line_step = inner == 1 ? p.length * p.size : p.size;
    /* The padding keeps lines of a power-of-two length out of each other's cache sets. */
    p.pitch = (vn_pieces(p.length * p.size, LINE_PADDING) + 1) * LINE_PADDING;
    const int64_t fitting = vn_max(GROUP_BYTES / (p.length * p.size), inner == 1 ? 1 : 64 / p.size);
    p.group = vn_min(vn_min(fitting, MAX_GROUP), p.lines);

    const int64_t groups = p.blocks * vn_pieces(p.lines, p.group);
    const int workers = vn_cpu_workers(groups, 4 * out->size * p.size);
    const size_t bytes = (size_t)(2 * p.group * p.pitch * workers);
    void *scratch = NULL;
    VN_TRY(vn_pool_allocate(bytes, &scratch, err));
    p.scratch = scratch;
    const vn_status status = vn_fft_plan_acquire(out->dtype, p.length, task->inverse, p.scratch,
                                                 p.scratch + p.pitch, &p.plan, err);
    if (status == VN_OK) vn_cpu_parallel(workers, groups, run_groups, &p);
    vn_fft_plan_release(p.plan);
    vn_pool_release(scratch, bytes);
    return status;
}

vn_status vn_cpu_fft(const vn_task *task, vn_error *err) {
    vn_tensor *x = task->inputs[0], *out = task->output;
    const char *from = x->data;
    if (x->dtype != out->dtype || !vn_tensor_is_dense(x) || task->axes == 0) {
        VN_TRY(vn_tensor_write(out, x, err));
        from = out->data;
    }
    for (int axis = out->shape.rank - 1; axis >= 0; axis--) {
        if (!(task->axes >> axis & 1)) continue;
        const bool is_final = __builtin_ctz(task->axes) == axis;
        VN_TRY(transform_axis(task, from, axis, is_final ? task->divisor : 1, err));
        from = out->data;
    }
    return VN_OK;
}
