/* A pass through FFTW. A few neighbouring lines are gathered into the cache, transformed there and
 * written back. Every line goes through the same plan. */
#include "cpu/fft.h"
#include "tensor/pool.h"

enum { GROUP_BYTES = 256 << 10, MAX_GROUP = 32, LINE_PADDING = 64 };

/* The lines of the input or of the output. All but `points` are in bytes. */
typedef struct side {
    char *data;
    int64_t size, points, block_step, line_step, point_step;
} side;

typedef struct job {
    const vn_fft_pass *pass;
    side from, to;
    int64_t lines, group; /* in each block, and at a time */
    int64_t pitch;        /* bytes from line to line in the scratch */
    char *scratch;        /* two groups for each worker */
    vn_fft_plan *plan;
} job;

static side side_of(const vn_fft_pass *pass, const char *data, bool is_spectrum) {
    const bool is_real = pass->real && !is_spectrum;
    side s = {(char *)data, (int64_t)vn_dtype_size(pass->dtype) / (is_real ? 2 : 1),
              pass->real && is_spectrum ? pass->length / 2 + 1 : pass->length};
    s.point_step = pass->inner * s.size;
    s.block_step = s.points * s.point_step;
    s.line_step = pass->inner == 1 ? s.block_step : s.size;
    return s;
}

static void divide(const job *j, void *line) {
    const double divisor = j->pass->divisor, factor = 1 / divisor;
    const int64_t bytes = j->to.points * j->to.size;
    if (j->pass->dtype == VN_COMPLEX128) {
        for (int64_t i = 0; i < bytes / 8; i++) ((double *)line)[i] /= divisor;
    } else {
        for (int64_t i = 0; i < bytes / 4; i++)
            ((float *)line)[i] = (float)(((float *)line)[i] * factor);
    }
}

/* Whether FFTW can read or write every row where it lies. */
static bool is_aligned(const side *s) {
    return ((uintptr_t)s->data | (uintptr_t)s->line_step) % 16 == 0 && s->point_step == s->size;
}

static void transform_group(const job *j, char *from, char *to, int64_t lines, char *room) {
    const side *a = &j->from, *b = &j->to;
    const bool reads = is_aligned(a) && j->plan->kind != VN_FFT_TO_REAL;
    const bool writes = is_aligned(b) && !(reads && from == to);
    char *in = reads ? from : room, *out = writes ? to : room + j->group * j->pitch;
    const int64_t in_step = reads ? a->line_step : j->pitch;
    const int64_t out_step = writes ? b->line_step : j->pitch;
    const vn_move_loops *move = vn_cpu_loops.move;
    const bool along = j->pass->inner == 1;
    if (!reads) {
        (along ? move->copy : move->transpose)[vn_size_class(a->size)](&(vn_block){
            in, from, lines, a->points, j->pitch, a->size, a->line_step, a->point_step});
    }
    for (int64_t i = 0; i < lines; i++) {
        vn_fft_plan_run(j->plan, in + i * in_step, out + i * out_step);
        if (j->pass->divisor != 1) divide(j, out + i * out_step);
    }
    if (writes) return;
    /* Columns go row by row, so that each cache line of the result is written in one go. */
    const vn_block rows = {to, out, lines, b->points, b->line_step, b->size, j->pitch, b->size};
    const vn_block columns = {to, out, b->points, lines, b->point_step, b->size, b->size, j->pitch};
    move->copy[vn_size_class(b->size)](along ? &rows : &columns);
}

static void run_groups(const void *context, int64_t begin, int64_t end, int worker) {
    const job *j = context;
    const int64_t per_block = vn_pieces(j->lines, j->group);
    for (int64_t item = begin; item < end; item++) {
        const int64_t block = item / per_block, line = item % per_block * j->group;
        transform_group(j, j->from.data + block * j->from.block_step + line * j->from.line_step,
                        j->to.data + block * j->to.block_step + line * j->to.line_step,
                        vn_min(j->group, j->lines - line),
                        j->scratch + 2 * j->group * j->pitch * worker);
    }
}

vn_status vn_fft_by_lines(const vn_fft_pass *pass, vn_error *err) {
    job j = {pass, side_of(pass, pass->from, pass->inverse),
             side_of(pass, pass->to, !pass->inverse)};
    const bool along = pass->inner == 1;
    const int64_t line = vn_max(j.from.points * j.from.size, j.to.points * j.to.size);
    j.lines = along ? pass->outer : pass->inner;
    /* The padding keeps lines of a power-of-two length out of each other's cache sets. */
    j.pitch = (vn_pieces(line, LINE_PADDING) + 1) * LINE_PADDING;
    const int64_t fitting = along ? GROUP_BYTES / 16 / line : GROUP_BYTES / line;
    j.group = vn_min(vn_min(vn_max(fitting, along ? 1 : 64 / j.from.size), MAX_GROUP), j.lines);

    const int64_t groups = (along ? 1 : pass->outer) * vn_pieces(j.lines, j.group);
    const int workers = vn_cpu_workers(groups, 4 * line * pass->outer * pass->inner);
    const size_t bytes = (size_t)(2 * j.group * j.pitch * workers);
    void *scratch = NULL;
    VN_TRY(vn_pool_allocate(bytes, &scratch, err));
    j.scratch = scratch;
    const vn_fft_kind kind = pass->real      ? pass->inverse ? VN_FFT_TO_REAL : VN_FFT_FROM_REAL
                             : pass->inverse ? VN_FFT_INVERSE
                                             : VN_FFT_FORWARD;
    const vn_status status = vn_fft_plan_acquire(kind, pass->dtype, pass->length, j.scratch,
                                                 j.scratch + j.pitch, &j.plan, err);
    if (status == VN_OK) vn_host_parallel(workers, groups, run_groups, &j);
    vn_fft_plan_release(j.plan);
    vn_pool_release(scratch, bytes);
    return status;
}
