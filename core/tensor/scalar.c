/* Single values: storing, loading and printing. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tensor/backend.h"
#include "tensor/dtype.h"
#include "tensor/error.h"

static vn_status store_truncated(double value, vn_dtype dtype, void *element, vn_error *err) {
    const double whole = trunc(value);
    if (whole >= (double)vn_dtype_lowest(dtype) && whole < ldexp(1, vn_dtypes[dtype].precision)) {
        vn_host_cast(element, dtype, &whole, VN_FLOAT64, 1);
        return VN_OK;
    }
    char text[VN_SCALAR_TEXT_SIZE];
    vn_scalar_format((vn_scalar){.kind = VN_KIND_REAL, .re = value}, VN_FLOAT64, text);
    return VN_FAIL(err, VN_ERROR_VALUE, "%s does not fit %s", text, vn_dtype_name(dtype));
}

static bool integer_fits(vn_scalar value, vn_dtype dtype) {
    if (!vn_dtype_is_integer(dtype) || dtype == VN_UINT64) return true;
    if (value.kind == VN_KIND_UNSIGNED && value.integer < 0) return false;
    return vn_dtype_holds(dtype, value.integer);
}

vn_status vn_scalar_store(vn_scalar value, vn_dtype dtype, void *element, vn_error *err) {
    if (value.kind == VN_KIND_COMPLEX) {
        if (!vn_dtype_is_complex(dtype)) {
            return VN_FAIL(err, VN_ERROR_TYPE, "a complex number does not fit %s",
                           vn_dtype_name(dtype));
        }
        vn_host_cast(element, dtype, (double[]){value.re, value.im}, VN_COMPLEX128, 1);
    } else if (value.kind == VN_KIND_REAL) {
        if (vn_dtype_is_integer(dtype)) return store_truncated(value.re, dtype, element, err);
        vn_host_cast(element, dtype, &value.re, VN_FLOAT64, 1);
    } else {
        const vn_dtype from = value.kind == VN_KIND_UNSIGNED ? VN_UINT64 : VN_INT64;
        if (!integer_fits(value, dtype)) {
            char text[VN_SCALAR_TEXT_SIZE];
            vn_scalar_format(value, from, text);
            return VN_FAIL(err, VN_ERROR_VALUE, "%s does not fit %s", text, vn_dtype_name(dtype));
        }
        vn_host_cast(element, dtype, &value.integer, from, 1);
    }
    return VN_OK;
}

vn_scalar vn_scalar_load(vn_dtype dtype, const void *element) {
    vn_scalar value = {.kind = vn_dtype_kind(dtype)};
    if (vn_dtype_is_floating(dtype)) {
        double parts[2];
        vn_host_cast(parts, VN_COMPLEX128, element, dtype, 1);
        value.re = parts[0];
        value.im = parts[1];
    } else {
        vn_host_cast(&value.integer, VN_INT64, element, dtype, 1);
    }
    return value;
}

enum { MAX_DIGITS = 17, PART_TEXT_SIZE = 28 };

/* The number digits * 10^exponent. */
typedef struct decimal {
    uint64_t digits;
    int exponent;
} decimal;

static decimal nearest_decimal(double magnitude, int count) {
    char text[VN_SCALAR_TEXT_SIZE];
    snprintf(text, sizeof text, "%.*e", count - 1, magnitude);
    decimal result = {0};
    const char *at = text;
    for (; *at != 'e'; at++) { /* skips the point, whatever the locale made of it */
        if (*at >= '0' && *at <= '9') result.digits = result.digits * 10 + (uint64_t)(*at - '0');
    }
    result.exponent = (int)strtol(at + 1, NULL, 10) - (count - 1);
    return result;
}

static bool reads_back(decimal number, double magnitude, vn_dtype dtype) {
    char text[VN_SCALAR_TEXT_SIZE];
    snprintf(text, sizeof text, "%" PRIu64 "e%d", number.digits, number.exponent);
    const double read = strtod(text, NULL);
    vn_element rounded;
    vn_host_cast(&rounded, dtype, &read, VN_FLOAT64, 1);
    return vn_scalar_load(dtype, &rounded).re == magnitude;
}

static decimal shortest_decimal(double magnitude, vn_dtype dtype) {
    for (int count = 1; count < MAX_DIGITS; count++) {
        decimal number = nearest_decimal(magnitude, count);
        if (reads_back(number, magnitude, dtype)) return number;
        /* Above a power of two the gaps are twice as wide, so the next one up may still serve. */
        number.digits++;
        if (reads_back(number, magnitude, dtype)) return number;
    }
    return nearest_decimal(magnitude, MAX_DIGITS);
}

/* Plain digits from 1e-4 up to 1e16 and an exponent outside, always with the look of a float. */
static void format_magnitude(double magnitude, vn_dtype dtype, char text[PART_TEXT_SIZE]) {
    static const char zeros[] = "0000000000000000";
    if (!isfinite(magnitude)) {
        snprintf(text, PART_TEXT_SIZE, "%s", isnan(magnitude) ? "nan" : "inf");
        return;
    }
    decimal number = shortest_decimal(magnitude, dtype);
    for (; number.digits > 0 && number.digits % 10 == 0; number.digits /= 10) number.exponent++;
    char digits[MAX_DIGITS + 2];
    const int count = snprintf(digits, sizeof digits, "%" PRIu64, number.digits);
    const int point = count + number.exponent;
    if (point < -3 || point > 16) {
        snprintf(text, PART_TEXT_SIZE, "%c%s%.17se%+03hd", digits[0], count > 1 ? "." : "",
                 digits + 1, (short)(point - 1));
    } else if (point <= 0) {
        snprintf(text, PART_TEXT_SIZE, "0.%.*s%s", -point, zeros, digits);
    } else if (point >= count) {
        char padded[sizeof digits + sizeof zeros];
        snprintf(padded, sizeof padded, "%s%s", digits, zeros);
        snprintf(text, PART_TEXT_SIZE, "%.*s.0", point, padded);
    } else {
        snprintf(text, PART_TEXT_SIZE, "%.*s.%s", point, digits, digits + point);
    }
}

static bool shows_minus(double value) { return signbit(value) && !isnan(value); }

void vn_scalar_format(vn_scalar value, vn_dtype dtype, char text[VN_SCALAR_TEXT_SIZE]) {
    char re[PART_TEXT_SIZE], im[PART_TEXT_SIZE];
    switch (value.kind) {
    case VN_KIND_BOOL:
        snprintf(text, VN_SCALAR_TEXT_SIZE, "%s", value.integer ? "true" : "false");
        break;
    case VN_KIND_SIGNED: snprintf(text, VN_SCALAR_TEXT_SIZE, "%" PRId64, value.integer); break;
    case VN_KIND_UNSIGNED:
        snprintf(text, VN_SCALAR_TEXT_SIZE, "%" PRIu64, (uint64_t)value.integer);
        break;
    case VN_KIND_REAL:
        format_magnitude(fabs(value.re), vn_dtypes[dtype].part, re);
        snprintf(text, VN_SCALAR_TEXT_SIZE, "%s%s", shows_minus(value.re) ? "-" : "", re);
        break;
    case VN_KIND_COMPLEX:
        format_magnitude(fabs(value.re), vn_dtypes[dtype].part, re);
        format_magnitude(fabs(value.im), vn_dtypes[dtype].part, im);
        snprintf(text, VN_SCALAR_TEXT_SIZE, "%s%s%c%si", shows_minus(value.re) ? "-" : "", re,
                 shows_minus(value.im) ? '-' : '+', im);
        break;
    }
}
