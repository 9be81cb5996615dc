/* A comparison in one pass. A vectorised screen drops the elements that plainly pass and set no
 * record, which is nearly all of them, and the rest are judged one by one. The operands are cut
 * into segments by size alone, so the report does not depend on the thread count. */
#include <float.h>
#include <string.h>

#include "compare/task.h"
#include "cpu/reader.h"

enum { CHUNK = 512, FIRST_CHUNK = 16, MAX_SEGMENTS = 64, SHORTEST_SEGMENT = 128 * CHUNK };

static const double ones[CHUNK] = {[0 ... CHUNK - 1] = 1};

typedef struct segments {
    int64_t size, length, count;
} segments;

static segments cut(int64_t size) {
    const int64_t length =
        vn_max(SHORTEST_SEGMENT, vn_pieces(size, (int64_t)MAX_SEGMENTS * CHUNK) * CHUNK);
    return (segments){size, length, vn_pieces(size, length)};
}

typedef struct job {
    const vn_compare_task *task;
    vn_reader operands[2], atol;
    vn_dtype dtypes[2];
    vn_screen_loop screen; /* NULL where every element has to be judged */
    bool skips_identical;
    segments segments;
    vn_tally *tallies; /* one for each segment */
} job;

/* A share or a ratio that has been seen is raised by a few roundings, so that repeating it does not
 * count as a record. A share that would fail is never let through. */
static vn_screen screen_for(const vn_limits *limits, const vn_tally *tally) {
    const double slack = 1 + 0x1p-50;
    const double share = fmin(tally->max_share * slack, 1);
    const double excused = share == 0 ? 0 : fmin(share * limits->ulps, 0x1p53);
    return (vn_screen){
        .abs = fmin(tally->max_abs, DBL_MAX),
        .rel = fmin(tally->max_rel * slack, DBL_MAX),
        .share = share,
        .atol = limits->atol,
        .rtol = share * limits->rtol,
        .ulps = tally->max_ulps < 0x1p53 ? (uint64_t)tally->max_ulps : UINT64_C(1) << 53,
        .clear_ulps = (uint64_t)ceil(excused * (1 - 0x1p-48)),
        .tied_ulps = (uint64_t)excused,
        .tied_abs = tally->mismatches > 0 ? DBL_MAX : tally->worst_abs,
        .signed_zero = limits->signed_zero,
    };
}

static bool screen_chunk(const job *j, const vn_tally *tally, const void *const *bits,
                         const double *atols, int64_t count, uint8_t *flags) {
    if (j->skips_identical &&
        memcmp(bits[0], bits[1], (size_t)(count * j->operands[0].size)) == 0) {
        return false;
    }
    if (!j->screen) {
        memset(flags, 1, (size_t)count);
        return true;
    }
    _Alignas(64) float widened[2][CHUNK];
    const void *values[] = {bits[0], bits[1]};
    for (int i = 0; i < 2 && j->operands[i].size == 2; i++) {
        vn_host_cast(widened[i], VN_FLOAT32, bits[i], j->dtypes[i], count);
        values[i] = widened[i];
    }
    vn_screen screen = screen_for(&j->task->limits, tally);
    screen.has_one_atol = !atols;
    screen.atols = atols ? atols : ones;
    if (atols) screen.atol = j->task->atol_scale;
    return j->screen(&screen, bits, values, count, flags);
}

static void compare_chunk(const job *j, vn_tally *tally, int64_t start, int64_t count) {
    const vn_compare_task *task = j->task;
    _Alignas(64) vn_element buffers[2][CHUNK];
    const void *bits[] = {vn_reader_read(&j->operands[0], 0, start, count, buffers[0]),
                          vn_reader_read(&j->operands[1], 0, start, count, buffers[1])};
    uint8_t *passed = task->passed ? (uint8_t *)task->passed->data + start : NULL;
    if (passed) memset(passed, 1, (size_t)count);
    uint8_t flags[CHUNK];
    double atol_buffer[CHUNK];
    const double *atols =
        task->atol ? vn_reader_read(&j->atol, 0, start, count, atol_buffer) : NULL;
    if (!screen_chunk(j, tally, bits, atols, count, flags)) return;

    vn_limits limits = task->limits;
    for (const uint8_t *flag = flags; (flag = memchr(flag, 1, (size_t)(flags + count - flag)));
         flag++) {
        const int64_t i = flag - flags;
        if (atols) limits.atol = atols[i] * task->atol_scale;
        const vn_judgement judgement =
            judge_elements(&limits, j->dtypes[0], (const char *)bits[0] + i * j->operands[0].size,
                           j->dtypes[1], (const char *)bits[1] + i * j->operands[1].size);
        tally_add(tally, &judgement, start + i);
        if (passed) passed[i] = (uint8_t)judgement.passes;
    }
}

static void compare_segments(const void *context, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const job *j = context;
    for (int64_t segment = begin; segment < end; segment++) {
        vn_tally tally = tally_new();
        const int64_t stop = vn_min(j->segments.size, (segment + 1) * j->segments.length);
        /* An empty tally screens nothing out, so the chunks start short and double. */
        for (int64_t first = segment * j->segments.length, at = first, count = 0; at < stop;
             at += count) {
            count = vn_min(vn_min(vn_max(at - first, FIRST_CHUNK), CHUNK), stop - at);
            compare_chunk(j, &tally, at, count);
        }
        j->tallies[segment] = tally;
    }
}

vn_status vn_cpu_compare(vn_compare_task *task, vn_error *err) {
    (void)err;
    const vn_tensor *expected = task->expected, *actual = task->actual;
    const vn_shape *shape = &expected->shape;
    vn_tally tallies[MAX_SEGMENTS];
    job j = {.task = task, .dtypes = {expected->dtype, actual->dtype}, .tallies = tallies};
    vn_reader_open(&j.operands[0], expected, shape, VN_ALL_AXES, expected->dtype);
    vn_reader_open(&j.operands[1], actual, shape, VN_ALL_AXES, actual->dtype);
    if (task->atol) vn_reader_open(&j.atol, task->atol, shape, VN_ALL_AXES, VN_FLOAT64);
    if (expected->dtype == actual->dtype && task->limits.atol < INFINITY) {
        j.screen = vn_cpu_loops.compare->screen[actual->dtype];
        j.skips_identical =
            !task->atol && (task->limits.nan_equal || !vn_dtype_is_floating(actual->dtype));
    }
    j.segments = cut(expected->size);
    const int workers = vn_cpu_workers(j.segments.count, expected->size * 8);
    vn_host_parallel(workers, j.segments.count, compare_segments, &j);
    for (int64_t i = 0; i < j.segments.count; i++) tally_merge(&task->tally, &tallies[i]);
    return VN_OK;
}

typedef struct magnitude_job {
    vn_reader reader;
    bool is_complex;
    segments segments;
    double (*totals)[2];
} magnitude_job;

static void add_magnitudes(const void *context, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const magnitude_job *j = context;
    _Alignas(64) double buffer[2 * CHUNK], sizes[CHUNK];
    for (int64_t segment = begin; segment < end; segment++) {
        _Alignas(64) double sums[CHUNK] = {0};
        int64_t finite = 0;
        const int64_t stop = vn_min(j->segments.size, (segment + 1) * j->segments.length);
        for (int64_t start = segment * j->segments.length; start < stop; start += CHUNK) {
            const int64_t count = vn_min(CHUNK, stop - start);
            const double *values = vn_reader_read(&j->reader, 0, start, count, buffer);
            for (int64_t i = 0; j->is_complex && i < count; i++) {
                sizes[i] = judge_modulus(values[2 * i], values[2 * i + 1]);
            }
            vn_cpu_loops.compare->magnitude(j->is_complex ? sizes : values, count, sums, &finite);
        }
        for (int i = 1; i < CHUNK; i++) sums[0] += sums[i];
        j->totals[segment][0] = sums[0];
        j->totals[segment][1] = (double)finite;
    }
}

vn_status vn_cpu_mean_magnitude(const vn_tensor *x, double *out, vn_error *err) {
    (void)err;
    double totals[MAX_SEGMENTS][2], sum = 0, count = 0;
    magnitude_job j = {
        .is_complex = vn_dtype_is_complex(x->dtype), .segments = cut(x->size), .totals = totals};
    vn_reader_open(&j.reader, x, &x->shape, VN_ALL_AXES, j.is_complex ? VN_COMPLEX128 : VN_FLOAT64);
    vn_host_parallel(vn_cpu_workers(j.segments.count, x->size * 8), j.segments.count,
                     add_magnitudes, &j);
    for (int64_t i = 0; i < j.segments.count; i++) {
        sum += totals[i][0];
        count += totals[i][1];
    }
    *out = count > 0 ? sum / count : 0;
    return VN_OK;
}
