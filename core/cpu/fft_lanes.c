/* Passes through loops/fourier.h, a group of lines at a time. */
#include <string.h>

#include "cpu/fft.h"
#include "tensor/pool.h"

typedef struct job {
    const vn_fft_pass *pass;
    const vn_fft_recipe *recipe;
    const vn_fft_twists *twists; /* unless NULL, the columns are twisted and leave as rows */
    int64_t size;                /* of an element */
    int64_t lines, group;        /* in each block, and at a time */
    char *scratch;
    int64_t room; /* bytes of it for each worker */
} job;

static void store(char *to, int64_t size, int64_t index, double re, double im) {
    if (size == 8) {
        ((float *)to)[2 * index] = (float)re;
        ((float *)to)[2 * index + 1] = (float)im;
    } else {
        ((double *)to)[2 * index] = re;
        ((double *)to)[2 * index + 1] = im;
    }
}

static void run_groups(const void *context, int64_t begin, int64_t end, int worker) {
    const job *j = context;
    const vn_fft_pass *pass = j->pass;
    const int64_t size = j->size, most = j->group;
    const int64_t per_block = vn_pieces(j->lines, most), block = pass->length * j->lines * size;
    const vn_fft_steps rows = {pass->length * size, size}, columns = {size, pass->inner * size};
    char *scratch = j->scratch + worker * j->room,
         *coarse = scratch + vn_fft_scratch_bytes(j->recipe);
    vn_fft_group g = {
        .from_steps = pass->inner == 1 ? rows : columns,
        .to_steps = pass->inner == 1 || j->twists ? rows : columns,
        .inverse = pass->inverse,
        .divisor = pass->divisor,
        .coarse = coarse,
        .fine = j->twists ? j->twists->fine : NULL,
        .scratch = scratch,
    };
    for (int64_t item = begin; item < end; item++) {
        const int64_t offset = item / per_block * block, line = item % per_block * most;
        g.from = pass->from + offset + line * g.from_steps.line;
        g.to = pass->to + offset + line * g.to_steps.line;
        g.count = vn_min(most, j->lines - line);
        for (int64_t k = 0; j->twists && k < pass->length; k++) {
            double root[2];
            vn_fft_twist(j->twists, 2 * k * line, root);
            store(coarse, size, k, root[0], root[1]);
        }
        vn_cpu_loops.fourier->transform[size == 16](j->recipe, &g);
    }
}

static vn_status run_pass(const vn_fft_pass *pass, const vn_fft_twists *twists, vn_error *err) {
    vn_fft_plan *plan = NULL;
    VN_TRY(vn_fft_plan_acquire(VN_FFT_RECIPE, pass->dtype, pass->length, NULL, NULL, &plan, err));
    job j = {pass, &plan->recipe, twists, (int64_t)vn_dtype_size(pass->dtype),
             pass->inner == 1 ? pass->outer : pass->inner};
    /* Rows gain nothing from a wide group, and share out better in narrow ones. */
    j.group = VN_FFT_GROUP_BYTES / j.size / (pass->inner == 1 ? 4 : 1);
    const int64_t line = pass->length * j.size, all = pass->outer * pass->inner;
    j.room = vn_fft_scratch_bytes(j.recipe) + vn_pieces(line, 64) * 64;
    const int64_t groups = all / j.lines * vn_pieces(j.lines, j.group);
    /* The next pass reads what every worker wrote, which is slow if their cores share no cache. */
    const int workers = vn_cpu_workers(groups, all * j.recipe->points * j.size / 2);
    const size_t bytes = (size_t)(j.room * workers);
    void *scratch = NULL;
    const vn_status status = vn_pool_allocate(bytes, &scratch, err);
    j.scratch = scratch;
    if (status == VN_OK) vn_host_parallel(workers, groups, run_groups, &j);
    vn_pool_release(scratch, bytes);
    vn_fft_plan_release(plan);
    return status;
}

vn_status vn_fft_by_lanes(const vn_fft_pass *pass, vn_error *err) {
    return run_pass(pass, NULL, err);
}

/* The four-step method: the columns of the matrix, then a twist and a transposition, then the
 * columns again. `to` is not `from`. */
static vn_status run_matrix(vn_fft_pass pass, const vn_fft_twists *twists, vn_error *err) {
    const int64_t rows = vn_fft_split(pass.length), columns = pass.length / rows;
    const double divisor = pass.divisor;
    pass.length = rows, pass.inner = columns, pass.divisor = 1;
    VN_TRY(run_pass(&pass, twists, err));
    pass.from = pass.to, pass.length = columns, pass.inner = rows, pass.divisor = divisor;
    return run_pass(&pass, NULL, err);
}

/* A real signal is transformed as half as many complex points. */
typedef struct pairing {
    const char *from;
    char *to;
    int64_t size, half;
    bool inverse;
    const vn_fft_twists *twists;
} pairing;

static double part(const pairing *p, int64_t index) {
    return p->size == 8 ? ((const float *)p->from)[index] : ((const double *)p->from)[index];
}

/* Between the transform of those points and the half spectrum, by points k and half - k. */
static void combine_pairs(const void *context, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const pairing *p = context;
    if (begin == 0) {
        const double a = part(p, 0), b = part(p, p->inverse ? 2 * p->half : 1);
        store(p->to, p->size, 0, a + b, p->inverse ? a - b : 0);
        if (!p->inverse) store(p->to, p->size, p->half, a - b, 0);
    }
    const double scale = p->inverse ? 1 : 0.5, sign = p->inverse ? -1 : 1;
    for (int64_t k = vn_max(begin, 1); k < end; k++) {
        const int64_t m = p->half - k;
        const double ar = scale * part(p, 2 * k), ai = scale * part(p, 2 * k + 1);
        const double br = scale * part(p, 2 * m), bi = scale * part(p, 2 * m + 1);
        double w[2];
        vn_fft_twist(p->twists, k, w);
        const double gap_re = ar - br, gap_im = ai + bi, cosine = sign * w[0];
        const double re = gap_im * cosine + gap_re * w[1], im = gap_im * w[1] - gap_re * cosine;
        store(p->to, p->size, k, ar + br + re, ai - bi + im);
        store(p->to, p->size, m, ar + br - re, bi - ai + im);
    }
}

static void combine(const pairing *p) {
    const int64_t pairs = p->half / 2 + 1;
    vn_host_parallel(vn_cpu_workers(pairs, 2 * p->half * p->size), pairs, combine_pairs, p);
}

/* `spare` holds one line, for a pass that is in place or gives a real signal. */
static vn_status run_long_line(const vn_fft_pass *pass, int64_t index, const vn_fft_twists *twists,
                               char *spare, vn_error *err) {
    const int64_t size = (int64_t)vn_dtype_size(pass->dtype);
    const int64_t points = pass->real ? pass->length / 2 : pass->length;
    vn_fft_pass line = *pass;
    line.from += index * (points + (pass->real && pass->inverse)) * size;
    line.to += index * (points + (pass->real && !pass->inverse)) * size;
    line.outer = 1, line.length = points;
    if (pass->real && pass->inverse) {
        combine(&(pairing){line.from, spare, size, points, true, twists});
        line.from = spare;
    } else if (spare) {
        line.from = memcpy(spare, line.from, (size_t)(points * size));
    }
    VN_TRY(run_matrix(line, twists, err));
    if (pass->real && !pass->inverse)
        combine(&(pairing){line.to, line.to, size, points, false, twists});
    return VN_OK;
}

vn_status vn_fft_by_splitting(const vn_fft_pass *pass, vn_error *err) {
    const int64_t points = pass->real ? pass->length / 2 : pass->length;
    vn_fft_plan *plan = NULL;
    VN_TRY(vn_fft_plan_acquire(VN_FFT_TWISTS, pass->dtype, points, NULL, NULL, &plan, err));
    const size_t bytes = (size_t)points * vn_dtype_size(pass->dtype);
    const bool needs_spare = pass->from == pass->to || (pass->real && pass->inverse);
    void *spare = NULL;
    vn_status status = needs_spare ? vn_pool_allocate(bytes, &spare, err) : VN_OK;
    for (int64_t index = 0; index < pass->outer && status == VN_OK; index++) {
        status = run_long_line(pass, index, &plan->twists, spare, err);
    }
    vn_pool_release(spare, bytes);
    vn_fft_plan_release(plan);
    return status;
}
