/* The discrete Fourier transform and its bound, one axis at a time. */
#include "reference/reductions.h"
#include "reference/transforms.h"
#include "tensor/pool.h"
#include "tensor/transfer.h"

enum { MOST_WIDTH = 8, MOST_NANS = 8 }; /* lines transformed at once; NaNs of a line looked at */

/* The transform of every line of `x` along one axis. Both tensors are dense. */
typedef struct pass {
    const vn_tensor *x, *out;
    vn_planes input, output;
    int64_t n, step;
    double divisor;
    bool is_first;
    vn_lane_transform in_lanes; /* one of these two is planned */
    vn_wide_transform wide;
    atomic_bool *lacks_memory;
} pass;

/* What the bound of a line's transform depends on. */
typedef struct line {
    int64_t start;
    long double sizes, radii, live;
    double terms;
    int nan_count; /* the first points that hold a NaN. Each spreads to every point. */
    int64_t nan_indices[MOST_NANS];
    vn_cell nans[MOST_NANS];
} line;

static void start_line(const pass *p, int64_t number, line *l) {
    l->start = number / p->step * p->step * p->n + number % p->step;
    l->sizes = l->radii = l->live = l->terms = l->nan_count = 0;
}

__attribute__((noinline)) static vn_wide take_point(const pass *p, line *l, int64_t j) {
    const vn_dtype dtype = p->x->dtype;
    vn_cell point = vn_planes_load(&p->input, l->start + j * p->step);
    /* What must not be finite may come from another transform, as in a convolution. A kernel that
     * does without the two need not spread a NaN as far as they do. */
    if (p->is_first && vn_cell_must_be_nonfinite(point)) point = vn_cell_unconstrained(point.value);
    if (l->nan_count < MOST_NANS && vn_cell_spreads_nan(point, dtype)) {
        l->nan_indices[l->nan_count] = j;
        l->nans[l->nan_count++] = point;
    }
    point = vn_cell_rounded(point, dtype);
    l->sizes += fabsl(creall(point.value)) + fabsl(cimagl(point.value));
    l->radii += point.above;
    l->live += point.value != 0;
    l->terms += vn_cell_terms(point);
    return point.value;
}

/* take_point for a whole line in double. False if any point needs the wide rules. */
static inline bool take_line(const pass *p, line *l, const vn_precision *precision, int64_t step) {
    const vn_planes x = vn_complex_planes_from(p->input, l->start);
    const double share = 2 * precision->unit, tiny = 2 * precision->tiny;
    double sizes = 0, radii = 0, live = 0, terms = 0;
    uint64_t any = 0;
#pragma omp simd reduction(+ : sizes, live)
    for (int64_t j = 0; j < p->n; j++) {
        const double size = fabs(x.value[j * step]) + fabs(x.imag[j * step]);
        sizes += size;
        live += size != 0 ? 1 : 0;
    }
    for (int64_t at = 0; !x.only_values && at < p->n * step; at += step) {
        const double re = x.value[at], im = x.imag[at], radius = x.above[at];
        const double size = sqrt(re * re + im * im);
        const bool is_inexact = radius > 0 || (float)re != re || (float)im != im;
        radii +=
            radius +
            (x.notes[at] & VN_NOTE_COMPUTED && is_inexact ? share * (size + radius) + tiny : 0);
        terms += vn_lane_terms(x.notes[at], size);
        any |= x.notes[at];
    }
    if (any & VN_NOTE_WIDE_ONLY || !(sizes + radii < precision->largest) || precision->flushed > 0)
        return false;
    l->sizes = sizes;
    l->radii = radii;
    l->live = live;
    l->terms = x.only_values ? sizes : terms;
    return true;
}

/* The radius that every point of the transform has. It covers a sum by definition in any order,
 * and the stages of a fast transform: three of them, of twice the length, for a prime length. */
static long double radius_of(const pass *p, const line *l) {
    const long double n = (long double)p->n, reach = l->sizes + l->radii;
    if ((p->n == 1 && isfinite(l->sizes)) || reach == 0) return l->radii / p->divisor;
    const vn_precision precision = vn_precision_of(p->x->dtype);
    if (!(4 * n * reach <= precision.largest)) return INFINITY;
    const long double roundings = l->live + 8 * log2(2 * (double)p->n);
    const long double own_error = p->in_lanes.n ? VN_LANE_ERROR * n : 0;
    const long double share = vn_roundings(roundings, p->x->dtype) + own_error;
    return (l->radii + share * reach + 8 * n * precision.tiny) / p->divisor;
}

/* Whether the real part of point k depends on a NaN. At a quarter turn it depends on one part of an
 * input alone, and a sound transform need not touch the other. */
static bool has_nan_in_real_part(const line *l, int64_t k, int64_t n) {
    for (int i = 0; i < l->nan_count; i++) {
        const vn_cell point = l->nans[i];
        const int64_t turn = (int64_t)((__int128_t)l->nan_indices[i] * k % n);
        const bool has_sine = 2 * turn % n != 0, has_cosine = !has_sine || 4 * turn % n != 0;
        if (vn_cell_must_be_nonfinite(point) ? point.notes & VN_NOTE_IN_REAL_PART && !has_sine
                                             : (has_cosine && isnan(creall(point.value))) ||
                                                   (has_sine && isnan(cimagl(point.value))))
            return true;
    }
    return false;
}

__attribute__((noinline)) static void store_point(const pass *p, const line *l, int64_t k,
                                                  vn_wide value, long double radius) {
    value = vn_wide_of(creall(value) / p->divisor, cimagl(value) / p->divisor);
    vn_cell point = {value, radius, radius, true, true, .terms = l->terms / p->divisor};
    if (l->nan_count > 0) point = vn_cell_nonfinite(value, has_nan_in_real_part(l, k, p->n));
    vn_planes_store(&p->output, l->start + k * p->step, point, p->out->dtype);
}

/* store_point for a whole line, whose values lie `width` apart. A part that is too small for the
 * loops is noise, far inside the radius. */
static inline void store_line(const pass *p, const line *l, vn_parts values, int64_t width,
                              int64_t step, double radius) {
    const vn_planes out = vn_complex_planes_from(p->output, l->start);
    const uint64_t notes =
        VN_NOTE_COMPUTED | VN_NOTE_OPEN_ZERO | vn_terms_note(l->terms / p->divisor);
    const double scale = 1 / p->divisor;
    const int64_t n = p->n;
    VN_EACH_LANE(k, n) {
        const double re = values.re[k * width] * scale, im = values.im[k * width] * scale;
        out.value[k * step] = fabs(re) < VN_LANE_LEAST ? 0 * re : re;
        out.imag[k * step] = fabs(im) < VN_LANE_LEAST ? 0 * im : im;
    }
    VN_EACH_LANE(k, n) {
        out.below[k * step] = out.above[k * step] = radius;
        out.notes[k * step] = notes;
    }
}

static inline int64_t transform_group(const pass *p, int64_t first, int64_t width, int64_t step,
                                      double *room) {
    const int64_t size = p->in_lanes.m * width + MOST_WIDTH; /* the gap spares the cache's sets */
    const vn_parts values = {room, room + size}, spare = {room + 2 * size, room + 3 * size};
    const vn_precision precision = vn_precision_of(p->x->dtype);
    line lines[MOST_WIDTH];
    int64_t wide = 0;
    for (int64_t i = 0; i < width; i++) {
        start_line(p, first + i, &lines[i]);
        const bool is_ordinary = take_line(p, &lines[i], &precision, step);
        const vn_planes x = vn_complex_planes_from(p->input, lines[i].start);
        for (int64_t j = 0; is_ordinary && j < p->n; j++) {
            values.re[j * width + i] = x.value[j * step];
            values.im[j * width + i] = x.imag[j * step];
        }
        for (int64_t j = 0; !is_ordinary && j < p->n; j++, wide++) {
            const vn_wide value = take_point(p, &lines[i], j);
            values.re[j * width + i] = (double)creall(value);
            values.im[j * width + i] = (double)cimagl(value);
        }
    }
    const vn_parts result = vn_lane_transform_run(&p->in_lanes, values, spare, width);
    for (int64_t i = 0; i < width; i++) {
        const long double radius = radius_of(p, &lines[i]);
        const vn_parts own = {result.re + i, result.im + i};
        if (radius > 0 && radius < INFINITY && lines[i].sizes < precision.excused) {
            store_line(p, &lines[i], own, width, step, vn_round_up(radius));
            continue;
        }
        for (int64_t k = 0; k < p->n; k++)
            store_point(p, &lines[i], k, vn_wide_of(own.re[k * width], own.im[k * width]), radius);
    }
    return wide;
}

/* The loops vectorise where the width and the step are constants. */
VN_VECTORISED static int64_t transform_in_lanes(const pass *p, int64_t first, int64_t width,
                                                double *room) {
    if (width == MOST_WIDTH && p->step == 1) return transform_group(p, first, MOST_WIDTH, 1, room);
    return transform_group(p, first, width, p->step, room);
}

static void transform_wide(const pass *p, int64_t number, vn_wide *values) {
    line l;
    start_line(p, number, &l);
    for (int64_t j = 0; j < p->n; j++) values[j] = take_point(p, &l, j);
    vn_wide_transform_run(&p->wide, values);
    const long double radius = radius_of(p, &l);
    for (int64_t k = 0; k < p->n; k++) store_point(p, &l, k, values[k], radius);
}

static int64_t transform_lines(const void *context, int64_t begin, int64_t end) {
    const pass *p = context;
    const size_t bytes =
        p->in_lanes.n ? 4 * (size_t)(p->in_lanes.m * (end - begin) + MOST_WIDTH) * sizeof(double)
                      : 2 * (size_t)p->wide.m * sizeof(vn_wide);
    void *room = NULL;
    vn_error ignored;
    int64_t wide = 0;
    if (vn_pool_allocate(bytes, &room, &ignored) != VN_OK) {
        atomic_store(p->lacks_memory, true);
    } else if (p->in_lanes.n) {
        wide = transform_in_lanes(p, begin, end - begin, room);
    } else {
        for (int64_t number = begin; number < end; number++) transform_wide(p, number, room);
    }
    vn_pool_release(room, bytes);
    return wide;
}

static vn_status run_pass(pass p, int sign, vn_error *err) {
    const bool has_lanes = vn_has_lanes(vn_dtypes[p.x->dtype].part);
    const int64_t m = has_lanes ? vn_lane_transform_length(p.n) : vn_wide_transform_length(p.n);
    const size_t bytes = (size_t)m * (has_lanes ? 8 * sizeof(double) : 4 * sizeof(vn_wide));
    void *room = NULL;
    VN_TRY(vn_pool_allocate(bytes, &room, err));
    atomic_bool lacks_memory = false;
    p.lacks_memory = &lacks_memory;
    p.input = vn_planes_of(p.x, 0);
    p.output = vn_planes_of(p.out, 0);
    if (has_lanes) p.in_lanes = vn_lane_transform_plan(p.n, sign, room);
    if (!has_lanes) p.wide = vn_wide_transform_plan(p.n, sign, room);
    const int64_t work = m * (has_lanes ? 4 * VN_LANE_WORK : 2 * VN_WIDE_WORK);
    vn_reference_parallel(p.x->size / p.n, MOST_WIDTH, work, transform_lines, &p);
    vn_pool_release(room, bytes);
    return lacks_memory ? VN_FAIL(err, VN_ERROR_MEMORY, "no memory for the lines of a transform")
                        : VN_OK;
}

vn_status vn_reference_fft(const vn_task *task, vn_error *err) {
    vn_tensor *out = task->output, *x = NULL;
    VN_TRY(vn_tensor_dense(task->inputs[0], out->dtype, &x, err));
    vn_status status = task->fft.axes ? VN_OK : vn_tensor_write(out, x, err);
    for (uint32_t axes = task->fft.axes; axes && status == VN_OK; axes &= axes - 1) {
        const int axis = __builtin_ctz(axes);
        const bool is_last = axes >> axis == 1;
        vn_tensor *next = is_last ? vn_tensor_retain(out) : NULL;
        if (!is_last)
            status = vn_tensor_new(&vn_reference_device, out->dtype, &out->shape, &next, err);
        const pass p = {x,
                        next,
                        .n = out->shape.sides[axis],
                        .step = out->strides[axis],
                        .divisor = is_last ? task->fft.divisor : 1,
                        .is_first = axes == task->fft.axes};
        if (status == VN_OK) status = run_pass(p, task->fft.inverse ? 1 : -1, err);
        vn_tensor_release(x);
        x = next;
    }
    vn_tensor_release(x);
    return status;
}
