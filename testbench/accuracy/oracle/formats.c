/* The floating formats: reading them, listing their values, and their hardest angles. */
#include <math.h>
#include <string.h>

#include "oracle.h"

static const vno_format formats[] = {
    {"float16", 2, 11, 16},
    {"bfloat16", 2, 8, 128},
    {"float32", 4, 24, 128},
    {"float64", 8, 53, 1024},
};

const vno_format *vno_format_find(const char *name) {
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
        if (strcmp(formats[i].name, name) == 0) return &formats[i];
    }
    return NULL;
}

static double decode_half(const vno_format *format, unsigned bits) {
    const int width = format->precision - 1, field = (int)(bits & 0x7fff) >> width;
    const unsigned fraction = bits & ((1U << width) - 1);
    const int scale = (field ? field : 1) - (format->max_exponent - 1) - width;
    double magnitude = ldexp(field ? fraction + (1U << width) : fraction, scale);
    if (field == 2 * format->max_exponent - 1) magnitude = fraction ? NAN : INFINITY;
    return bits >> 15 ? -magnitude : magnitude;
}

double vno_format_load(const vno_format *format, const char *elements, size_t index) {
    union {
        uint16_t half;
        float single;
        double wide;
    } element = {0};
    memcpy(&element, elements + index * (size_t)format->size, (size_t)format->size);
    if (format->size == 2) return decode_half(format, element.half);
    return format->size == 4 ? element.single : element.wide;
}

size_t vno_format_enumerate(const vno_format *format, int64_t first, int64_t count, int64_t low,
                            int64_t high, char *out) {
    const size_t size = (size_t)format->size;
    const uint64_t sign = UINT64_C(1) << (8 * size - 1);
    const int64_t last = first + (count - 1);
    if (size == 4 && first >= low && last <= high && ~last >= low && ~first <= high) {
        for (int64_t i = 0; i < count; i++) { /* the same, in a form that vectorises */
            const uint64_t pair = (uint64_t)(first + i) * ((UINT64_C(1) << 32) + 1) | sign << 32;
            memcpy(out + 8 * i, &pair, sizeof pair);
        }
        return 2 * (size_t)count;
    }
    size_t written = 0;
    for (int64_t i = 0; i < count; i++) {
        const int64_t magnitude = first + i;
        const uint64_t negative = (uint64_t)magnitude | sign;
        if (magnitude >= low && magnitude <= high) memcpy(out + size * written++, &magnitude, size);
        if (~magnitude >= low && ~magnitude <= high)
            memcpy(out + size * written++, &negative, size);
    }
    return written;
}

/* m is the last denominator that fits in the continued fraction of 2^exponent / (pi/2): no smaller
 * multiple of that number is nearer to an integer. */
double vno_format_near_quadrant(const vno_format *format, int exponent) {
    MPFR_DECL_INIT(turns, 1400);
    MPFR_DECL_INIT(rest, 320);
    mpfr_const_pi(turns, MPFR_RNDN);
    mpfr_ui_div(turns, 2, turns, MPFR_RNDN);
    mpfr_mul_2si(turns, turns, exponent, MPFR_RNDN);
    mpfr_frac(rest, turns, MPFR_RNDN);
    double before = 0, denominator = 1;
    for (;;) {
        mpfr_ui_div(rest, 1, rest, MPFR_RNDN);
        const double next = floor(mpfr_get_d(rest, MPFR_RNDZ)) * denominator + before;
        if (!(next < ldexp(1, format->precision))) return ldexp(denominator, exponent);
        before = denominator;
        denominator = next;
        mpfr_frac(rest, rest, MPFR_RNDN);
    }
}
