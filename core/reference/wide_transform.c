/* The Fourier transform in long double: by its definition for short lines, by a plain radix-2
 * transform for powers of two, and otherwise as a convolution with a chirp (Bluestein). */
#include "reference/transforms.h"

enum { LONGEST_BY_DEFINITION = 64 };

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

static void by_definition(const vn_wide_transform *t, const vn_wide *in, vn_wide *out) {
    for (int64_t k = 0; k < t->n; k++) {
        out[k] = in[0];
        for (int64_t j = 1; j < t->n; j++) out[k] += times(in[j], t->roots[j * k % t->n]);
    }
}

/* The transform of m / step points that lie `step` apart. */
static void radix_2(const vn_wide_transform *t, const vn_wide *in, int64_t step, vn_wide *out) {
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

static void by_convolution(const vn_wide_transform *t, vn_wide *line, vn_wide *out) {
    for (int64_t j = 0; j < t->m; j++) line[j] = j < t->n ? times(line[j], t->chirp[j]) : 0;
    radix_2(t, line, 1, out);
    for (int64_t j = 0; j < t->m; j++) line[j] = conjl(times(out[j], t->filter[j]));
    radix_2(t, line, 1, out);
    for (int64_t k = 0; k < t->n; k++)
        out[k] = times(conjl(out[k]), t->chirp[k]) / (long double)t->m;
}

int64_t vn_wide_transform_length(int64_t n) {
    return n <= LONGEST_BY_DEFINITION || (n & (n - 1)) == 0 ? n : vn_convolution_length(n);
}

vn_wide_transform vn_wide_transform_plan(int64_t n, int sign, vn_wide *room) {
    const int64_t m = vn_wide_transform_length(n);
    const vn_wide_transform t = {n, m, room, room + m, room + 2 * m};
    const int64_t roots = n <= LONGEST_BY_DEFINITION ? m : m / 2;
    for (int64_t k = 0; k < roots; k++) t.roots[k] = root_of_unity(k, m, m == n ? sign : -1);
    if (m == n) return t;
    vn_wide *work = room + 3 * m;
    for (int64_t j = 0; j < m; j++) work[j] = 0;
    for (int64_t j = 0; j < n; j++) {
        const int64_t turn = 2 * n;
        t.chirp[j] = root_of_unity((int64_t)((__int128_t)j * j % turn), turn, sign);
        work[j] = work[(m - j) % m] = conjl(t.chirp[j]);
    }
    radix_2(&t, work, 1, t.filter);
    return t;
}

void vn_wide_transform_run(const vn_wide_transform *t, vn_wide *line) {
    vn_wide *out = line + t->m;
    if (t->n <= LONGEST_BY_DEFINITION) {
        by_definition(t, line, out);
    } else if (t->m == t->n) {
        radix_2(t, line, 1, out);
    } else {
        by_convolution(t, line, out);
    }
    memcpy(line, out, (size_t)t->n * sizeof *line);
}
