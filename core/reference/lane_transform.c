/* The Fourier transform in double: Stockham's radix-2 transform for powers of two, and otherwise a
 * convolution with a chirp (Bluestein). It is not FFTW, since users check that. */
#include "reference/transforms.h"

/* Stores exp(sign 2 pi i k / n), which is exact at the quarter turns. */
static void store_root(vn_parts to, int64_t at, int64_t k, int64_t n, int sign) {
    const int64_t quarters = 4 * k / n;
    const double angle = M_PI_2 * (double)(4 * k - quarters * n) / (double)n;
    const double cosine = cos(angle), sine = sin(angle);
    const double turned[] = {cosine, -sine, -cosine, sine};
    to.re[at] = turned[quarters];
    to.im[at] = sign * turned[(quarters + 3) % 4];
}

/* Each pass halves the length and doubles the width, from one array into the other. */
VN_VECTORISED static vn_parts radix_2(const vn_lane_transform *t, vn_parts x, vn_parts y,
                                      int64_t width) {
    for (int64_t half = t->m / 2, step = 1; half > 0; half /= 2, step *= 2, width *= 2) {
        for (int64_t p = 0; p < half; p++) {
            const double root_re = t->roots.re[p * step], root_im = t->roots.im[p * step];
            const int64_t a = p * width, b = a + half * width, sum = 2 * a, gap = sum + width;
            VN_EACH_LANE(q, width) {
                const double re = x.re[a + q] - x.re[b + q], im = x.im[a + q] - x.im[b + q];
                y.re[sum + q] = x.re[a + q] + x.re[b + q];
                y.im[sum + q] = x.im[a + q] + x.im[b + q];
                y.re[gap + q] = re * root_re - im * root_im;
                y.im[gap + q] = re * root_im + im * root_re;
            }
        }
        const vn_parts written = y;
        y = x;
        x = written;
    }
    return x;
}

/* Multiplies `count` points of each line by `factors`, after conjugating them if `sign` is -1. */
VN_VECTORISED static void modulate(vn_parts x, double sign, vn_parts factors, int64_t count,
                                   int64_t width) {
    for (int64_t j = 0; j < count; j++) {
        const double c = factors.re[j], d = factors.im[j];
        VN_EACH_LANE(q, width) {
            const double a = x.re[j * width + q], b = sign * x.im[j * width + q];
            x.re[j * width + q] = a * c - b * d;
            x.im[j * width + q] = a * d + b * c;
        }
    }
}

int64_t vn_lane_transform_length(int64_t n) {
    return (n & (n - 1)) == 0 ? n : vn_convolution_length(n);
}

vn_lane_transform vn_lane_transform_plan(int64_t n, int sign, double *room) {
    const int64_t m = vn_lane_transform_length(n);
    const vn_lane_transform t = {
        n, m, {room, room + m}, {room + 2 * m, room + 3 * m}, {room + 4 * m, room + 5 * m}};
    for (int64_t k = 0; k < m / 2; k++) store_root(t.roots, k, k, m, m == n ? sign : -1);
    if (m == n) return t;
    memset(t.filter.re, 0, 2 * (size_t)m * sizeof(double));
    for (int64_t j = 0; j < n; j++) {
        const int64_t turn = 2 * n;
        store_root(t.chirp, j, (int64_t)((__int128_t)j * j % turn), turn, sign);
        t.filter.re[j] = t.filter.re[(m - j) % m] = t.chirp.re[j];
        t.filter.im[j] = t.filter.im[(m - j) % m] = -t.chirp.im[j];
    }
    /* The inverse transform will be a forward one between two conjugations, so the filter is stored
     * conjugated, and with that transform's scale. */
    const vn_parts spectrum = radix_2(&t, t.filter, (vn_parts){room + 6 * m, room + 7 * m}, 1);
    for (int64_t j = 0; j < m; j++) {
        t.filter.re[j] = spectrum.re[j] / (double)m;
        t.filter.im[j] = -spectrum.im[j] / (double)m;
    }
    return t;
}

vn_parts vn_lane_transform_run(const vn_lane_transform *t, vn_parts lines, vn_parts spare,
                               int64_t width) {
    if (t->m == t->n) return radix_2(t, lines, spare, width);
    modulate(lines, 1, t->chirp, t->n, width);
    const size_t padding = (size_t)((t->m - t->n) * width) * sizeof(double);
    memset(lines.re + t->n * width, 0, padding);
    memset(lines.im + t->n * width, 0, padding);
    const vn_parts spectrum = radix_2(t, lines, spare, width);
    modulate(spectrum, -1, t->filter, t->m, width);
    const vn_parts result = radix_2(t, spectrum, spectrum.re == lines.re ? spare : lines, width);
    modulate(result, -1, t->chirp, t->n, width);
    return result;
}
