/* The discrete Fourier transform: by its definition for short lines, and for long ones as a
 * convolution with a chirp (Bluestein) through a plain radix-2 transform. */
#include "reference/cell.h"
#include "tensor/pool.h"
#include "tensor/transfer.h"

enum { LONGEST_BY_DEFINITION = 256 };

/* exp(sign 2 pi i k / n), exact at the quarter turns. */
static vn_wide root_of_unity(int64_t k, int64_t n, int sign) {
    const int64_t quarters = 4 * k / n;
    const long double angle = M_PI_2l * (long double)(4 * k - quarters * n) / (long double)n;
    vn_wide root = vn_wide_of(cosl(angle), sinl(angle));
    for (int64_t i = 0; i < quarters; i++) root = vn_wide_of(-cimagl(root), creall(root));
    return sign > 0 ? root : conjl(root);
}

static vn_wide times(vn_wide x, vn_wide y) {
    const long double a = creall(x), b = cimagl(x), c = creall(y), d = cimagl(y);
    return vn_wide_of(a * c - b * d, a * d + b * c);
}

/* Transforms lines of n points in `line`. Each array has m points; m is n, or a power of two that
 * is at least 2n - 1. */
typedef struct transform {
    int64_t n, m;
    vn_wide *line, *work, *roots, *chirp, *filter;
} transform;

enum { ARRAYS = 5 };

static void by_definition(const transform *t) {
    for (int64_t k = 0; k < t->n; k++) {
        t->work[k] = t->line[0];
        for (int64_t j = 1; j < t->n; j++) t->work[k] += times(t->line[j], t->roots[j * k % t->n]);
    }
    for (int64_t k = 0; k < t->n; k++) t->line[k] = t->work[k];
}

/* The forward transform of m / step points that lie `step` apart. */
static void radix_2(const transform *t, const vn_wide *in, int64_t step, vn_wide *out) {
    const int64_t half = t->m / step / 2;
    if (half == 0) {
        *out = *in;
        return;
    }
    radix_2(t, in, 2 * step, out);
    radix_2(t, in + step, 2 * step, out + half);
    for (int64_t k = 0; k < half; k++) {
        const vn_wide even = out[k], odd = times(out[half + k], t->roots[k * step]);
        out[k] = even + odd;
        out[half + k] = even - odd;
    }
}

static void by_convolution(const transform *t) {
    for (int64_t j = 0; j < t->m; j++) t->line[j] = j < t->n ? times(t->line[j], t->chirp[j]) : 0;
    radix_2(t, t->line, 1, t->work);
    for (int64_t j = 0; j < t->m; j++) t->line[j] = conjl(times(t->work[j], t->filter[j]));
    radix_2(t, t->line, 1, t->work);
    for (int64_t k = 0; k < t->n; k++) {
        t->line[k] = times(conjl(t->work[k]), t->chirp[k]) / (long double)t->m;
    }
}

static void prepare(const transform *t, int sign) {
    for (int64_t k = 0; k < t->m; k++)
        t->roots[k] = root_of_unity(k, t->m, t->m == t->n ? sign : -1);
    if (t->m == t->n) return;
    for (int64_t j = 0; j < t->m; j++) t->work[j] = 0;
    for (int64_t j = 0; j < t->n; j++) {
        const int64_t turn = 2 * t->n;
        t->chirp[j] = root_of_unity((int64_t)((__int128_t)j * j % turn), turn, sign);
        t->work[j] = t->work[(t->m - j) % t->m] = conjl(t->chirp[j]);
    }
    radix_2(t, t->work, 1, t->filter);
}

/* Puts one line of x into t->line, and gives the radius that every point of its transform has. That
 * covers a sum by definition in any order, and the stages of a fast transform: three of them, of
 * twice the length, where the length is a prime. */
static long double load_line(const transform *t, const vn_tensor *x, int64_t start, int64_t step) {
    long double sizes = 0, radii = 0, live = 0;
    for (int64_t j = 0; j < t->n; j++) {
        const vn_cell point = vn_cell_rounded(vn_cell_load(x, start + j * step), x->dtype);
        t->line[j] = point.value;
        sizes += fabsl(creall(point.value)) + fabsl(cimagl(point.value));
        radii += point.above;
        live += point.value != 0;
    }
    if ((t->n == 1 && isfinite(sizes)) || sizes + radii == 0) return radii;
    const vn_precision p = vn_precision_of(x->dtype);
    const long double n = (long double)t->n, roundings = live + 8 * log2l(2 * n);
    if (!(4 * n * (sizes + radii) <= p.largest)) return INFINITY;
    return radii + vn_roundings(roundings, x->dtype) * (sizes + radii) + 8 * n * p.tiny;
}

/* The first points of a line that hold a NaN. Each one spoils every point of the transform. */
enum { MOST_SPOILERS = 8 };

typedef struct spoilers {
    int count;
    int64_t places[MOST_SPOILERS];
    vn_cell points[MOST_SPOILERS];
} spoilers;

static spoilers find_spoilers(const vn_tensor *x, int64_t start, int64_t step, int64_t n) {
    spoilers found = {0};
    for (int64_t j = 0; j < n && found.count < MOST_SPOILERS; j++) {
        const vn_cell point = vn_cell_load(x, start + j * step);
        if (!vn_cell_spoils(point, x->dtype)) continue;
        found.places[found.count] = j;
        found.points[found.count++] = point;
    }
    return found;
}

/* Whether the real part of point k depends on a NaN. At a quarter turn it depends on one part of an
 * input alone, and a sound transform need not touch the other. */
static bool spoils_real_part(const spoilers *found, int64_t k, int64_t n) {
    for (int i = 0; i < found->count; i++) {
        const vn_cell point = found->points[i];
        const int64_t turn = (int64_t)((__int128_t)found->places[i] * k % n);
        const bool has_sine = 2 * turn % n != 0, has_cosine = !has_sine || 4 * turn % n != 0;
        if (vn_cell_is_spoilt(point) ? !point.open_zero && !has_sine
                                     : (has_cosine && isnan(creall(point.value))) ||
                                           (has_sine && isnan(cimagl(point.value))))
            return true;
    }
    return false;
}

static vn_status transform_axis(const vn_tensor *x, int axis, int sign, vn_error *err) {
    const int64_t n = x->shape.sides[axis], step = x->strides[axis];
    int64_t m = n;
    if (n > LONGEST_BY_DEFINITION) {
        for (m = 1; m < 2 * n - 1;) m *= 2;
    }
    const size_t bytes = (size_t)m * ARRAYS * sizeof(vn_wide);
    void *block = NULL;
    VN_TRY(vn_pool_allocate(bytes, &block, err));
    vn_wide *room = block;
    const transform t = {n, m, room, room + m, room + 2 * m, room + 3 * m, room + 4 * m};
    prepare(&t, sign);
    vn_shape lines = x->shape;
    lines.sides[axis] = 1;
    int64_t index[VN_MAX_RANK] = {0};
    do {
        const int64_t start = vn_offset_of(x, index, x->shape.rank);
        const long double radius = load_line(&t, x, start, step);
        const spoilers found = find_spoilers(x, start, step, isinf(radius) ? n : 0);
        (m == n ? by_definition : by_convolution)(&t);
        for (int64_t j = 0; j < n; j++) {
            vn_cell point = {t.line[j], radius, radius, true, true};
            if (found.count > 0) point = vn_cell_spoilt(t.line[j], spoils_real_part(&found, j, n));
            vn_cell_store(x, start + j * step, point);
        }
    } while (vn_next_index(index, &lines));
    vn_pool_release(block, bytes);
    return VN_OK;
}

vn_status vn_reference_fft(const vn_task *task, vn_error *err) {
    vn_tensor *out = task->output;
    VN_TRY(vn_tensor_write(out, task->inputs[0], err));
    /* What is spoilt already may come from another transform, as in a convolution. A kernel that
     * does without the two need not spread a NaN as far as they do. */
    for (int64_t i = 0; i < out->size; i++) {
        const vn_cell point = vn_cell_load(out, i);
        if (vn_cell_is_spoilt(point)) vn_cell_store(out, i, vn_cell_free(point.value));
    }
    for (int axis = 0; axis < out->shape.rank; axis++) {
        if (task->fft.axes >> axis & 1)
            VN_TRY(transform_axis(out, axis, task->fft.inverse ? 1 : -1, err));
    }
    for (int64_t i = 0; i < out->size; i++) {
        vn_cell point = vn_cell_load(out, i);
        point.value /= (long double)task->fft.divisor;
        point.below = point.above = point.above / (long double)task->fft.divisor;
        vn_cell_store(out, i, point);
    }
    return VN_OK;
}
