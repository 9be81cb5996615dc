/* Sums of products in pairs of doubles, for float64 and complex matrix products. Each loop sums two
 * lines up, and hands that to the wide rules. */
#include "reference/reductions.h"

/* The rounding error of a product must not underflow either. */
static bool is_in_range(double size) {
    return size == 0 || (size >= 1 / VN_LANE_MOST && size <= VN_LANE_MOST);
}

void vn_line_open(vn_line *line, double *room, int64_t length) {
    *line = (vn_line){room,
                      room + length,
                      room + 2 * length,
                      room + 3 * length,
                      room + 4 * length,
                      room + 5 * length,
                      .is_ordinary = true};
}

void vn_line_set_exact(vn_line *line, int64_t at, double re, double im) {
    line->re[at] = re;
    line->im[at] = im;
    line->re_rest[at] = line->im_rest[at] = line->radius[at] = 0;
    line->size[at] = im == 0 ? fabs(re) : sqrt(re * re + im * im);
    line->is_ordinary &= is_in_range(fabs(re)) && is_in_range(fabs(im));
}

void vn_line_set(vn_line *line, int64_t at, vn_cell x) {
    vn_line_set_exact(line, at, (double)creall(x.value), (double)cimagl(x.value));
    line->re_rest[at] = (double)(creall(x.value) - line->re[at]);
    line->im_rest[at] = (double)(cimagl(x.value) - line->im[at]);
    line->radius[at] = vn_round_up(vn_cell_radius(x));
    line->is_ordinary &= is_in_range(line->radius[at]) && (line->size[at] > 0 || x.value == 0);
    line->has_jumps |= (x.notes & VN_NOTE_JUMPED) != 0;
}

/* Adds the sum of sign * a * b, where each factor has a head and a rest. Each product is cut at a
 * power of two so large that the upper parts add up exactly. */
static inline void add_dot(vn_wide_sum *sum, const double *const a[2], const double *const b[2],
                           double sign, int64_t count, double sizes) {
    const double cut = 6 * vn_double_of(vn_bits_of(sizes) & vn_bits_of(INFINITY));
    const double *x = a[0], *x_rest = a[1], *y = b[0], *y_rest = b[1];
    double upper = 0, lower = 0;
#pragma omp simd reduction(+ : upper, lower)
    for (int64_t i = 0; i < count; i++) {
        const double product = x[i] * y[i], part = (product + cut) - cut;
        upper += part;
        lower +=
            (product - part) + (fma(x[i], y[i], -product) + (x[i] * y_rest[i] + x_rest[i] * y[i]));
    }
    vn_wide_sum_add(sum, sign * upper);
    vn_wide_sum_add(sum, sign * lower);
}

static inline void add_lines(vn_terms *terms, const vn_line *first, const vn_line *second,
                             int64_t count, bool is_complex) {
    const vn_line x = *first, y = *second;
    const double tiny = terms->precision.tiny;
    double rising = 0, falling = 0, radii = 0, sizes = 0, live = 0, fractions = 0;
#pragma omp simd reduction(+ : rising, falling, radii, sizes, live, fractions)
    for (int64_t i = 0; i < count; i++) {
        const double plain = x.re[i] * y.re[i], re = is_complex ? plain - x.im[i] * y.im[i] : plain;
        const double size =
            is_complex ? fabs(re) + fabs(x.re[i] * y.im[i] + x.im[i] * y.re[i]) : fabs(re);
        const double radius = x.size[i] * y.radius[i] + (y.size[i] + y.radius[i]) * x.radius[i];
        const double reach = size + radius;
        const bool is_live = reach > VN_NEGLIGIBLE_UNDERFLOWS * tiny;
        rising += re < 0 ? 0 : reach;
        falling += re < 0 ? reach : 0;
        radii += (is_live | (reach == 0)) ? radius : radius + reach + tiny;
        sizes += size;
        live += is_live ? 1 : 0;
        fractions += fabs(fma(x.re[i], y.re[i], -nearbyint(plain))) + radius;
    }
    const double *const a[] = {x.re, x.re_rest}, *const b[] = {x.im, x.im_rest};
    const double *const c[] = {y.re, y.re_rest}, *const d[] = {y.im, y.im_rest};
    add_dot(&terms->re, a, c, 1, count, sizes);
    if (is_complex) {
        add_dot(&terms->re, b, d, -1, count, sizes);
        add_dot(&terms->im, a, d, 1, count, sizes);
        add_dot(&terms->im, b, c, 1, count, sizes);
    }
    /* A sum of whole numbers is exact in double, and must stay so. */
    const double margin = fractions > 0 ? 1 + (double)count * VN_LANE_ERROR : 1;
    terms->rising += rising * margin;
    terms->falling += falling * margin;
    terms->below += radii * margin;
    terms->above += radii * margin;
    terms->behind += sizes;
    terms->count += count;
    terms->live += (int64_t)live;
    terms->fractional |= fractions > 0;
    terms->jumped |= x.has_jumps || y.has_jumps;
    terms->products = terms->may_fall = terms->may_rise = true;
}

VN_VECTORISED static void add_products(vn_terms *terms, const vn_line *x, const vn_line *y,
                                       int64_t count) {
    if (vn_dtype_is_complex(terms->dtype)) {
        add_lines(terms, x, y, count, true);
    } else {
        add_lines(terms, x, y, count, false);
    }
}

void vn_terms_add_lines(vn_terms *terms, const vn_line *x, const vn_line *y, int64_t count) {
    add_products(terms, x, y, count);
}
