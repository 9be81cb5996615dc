/* Single values: storing, loading and printing. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tensor/dtype.h"
#include "tensor/error.h"

#define VN_FORMULA static inline __attribute__((unused))
#include "formulas/narrow.h"

/* Integers and narrow floats are the low bytes of a word, which come first in memory. */
static void store_bits(uint64_t bits, vn_dtype dtype, void *element) {
    memcpy(element, &bits, vn_dtype_size(dtype));
}

static uint64_t load_bits(vn_dtype dtype, const void *element) {
    uint64_t bits = 0;
    memcpy(&bits, element, vn_dtype_size(dtype));
    return bits;
}

static void store_part(double value, vn_dtype part, void *element) {
    if (part == VN_FLOAT64) {
        memcpy(element, &value, sizeof value);
    } else if (part == VN_FLOAT32) {
        store_bits(bits_of_float((float)value), part, element);
    } else {
        store_bits(narrow_of_float(odd_float_of_double(value), part), part, element);
    }
}

static double load_part(vn_dtype part, const void *element) {
    if (part == VN_FLOAT64) {
        double value = 0;
        memcpy(&value, element, sizeof value);
        return value;
    }
    const uint32_t bits = (uint32_t)load_bits(part, element);
    return part == VN_FLOAT32 ? float_of_bits(bits) : float_of_narrow(bits, part);
}

static void store_floating(double re, double im, vn_dtype dtype, void *element) {
    const vn_dtype part = vn_dtypes[dtype].part;
    store_part(re, part, element);
    if (part != dtype) store_part(im, part, (char *)element + vn_dtype_size(part));
}

static vn_status refuse(vn_scalar value, vn_dtype dtype, vn_error *err) {
    char text[VN_SCALAR_TEXT_SIZE];
    vn_scalar_format(value, VN_FLOAT64, text);
    return VN_FAIL(err, VN_ERROR_VALUE, "%s does not fit %s", text, vn_dtype_name(dtype));
}

static vn_status store_real(vn_scalar value, vn_dtype dtype, void *element, vn_error *err) {
    if (vn_dtype_is_floating(dtype)) {
        if (isnan(value.re) && !vn_dtypes[dtype].has_nan) return refuse(value, dtype, err);
        store_floating(value.re, 0, dtype, element);
        return VN_OK;
    }
    const double whole = dtype == VN_BOOL ? value.re != 0 : trunc(value.re);
    if (!(whole >= (double)vn_dtype_lowest(dtype) &&
          whole < ldexp(1, vn_dtypes[dtype].precision))) {
        return refuse(value, dtype, err);
    }
    store_bits(whole < 0 ? (uint64_t)(int64_t)whole : (uint64_t)whole, dtype, element);
    return VN_OK;
}

/* A double that rounds to `part` as the integer itself would. */
static double real_of_integer(vn_scalar value, vn_dtype part) {
    const uint64_t bits = (uint64_t)value.integer;
    const bool is_unsigned = value.kind == VN_KIND_UNSIGNED;
    if (part == VN_FLOAT64) return is_unsigned ? (double)bits : (double)value.integer;
    return is_unsigned ? odd_double_of_unsigned(bits) : odd_double_of_signed(value.integer);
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
        store_floating(value.re, value.im, dtype, element);
    } else if (value.kind == VN_KIND_REAL) {
        return store_real(value, dtype, element, err);
    } else if (vn_dtype_is_floating(dtype)) {
        store_floating(real_of_integer(value, vn_dtypes[dtype].part), 0, dtype, element);
    } else if (integer_fits(value, dtype)) {
        store_bits(dtype == VN_BOOL ? value.integer != 0 : (uint64_t)value.integer, dtype, element);
    } else {
        return refuse(value, dtype, err);
    }
    return VN_OK;
}

vn_scalar vn_scalar_load(vn_dtype dtype, const void *element) {
    const vn_dtype_info *info = &vn_dtypes[dtype];
    vn_scalar value = {.kind = info->kind};
    if (vn_dtype_is_floating(dtype)) {
        value.re = load_part(info->part, element);
        if (info->part != dtype)
            value.im = load_part(info->part, (const char *)element + info->size / 2);
    } else {
        const uint64_t sign = info->kind == VN_KIND_SIGNED ? UINT64_C(1) << info->precision : 0;
        value.integer = (int64_t)((load_bits(dtype, element) ^ sign) - sign);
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
    store_part(read, dtype, &rounded);
    return load_part(dtype, &rounded) == magnitude;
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
    /* The shortest digits of a byte float would mislead: 448 would show as 450. */
    if (vn_dtype_is_byte_float(dtype)) dtype = VN_FLOAT32;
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
