/* The half types as bit patterns, and the steps that let a value reach a narrow type in one
 * rounding. The includer defines VN_FORMULA (the function qualifiers) and provides memcpy, libm and
 * the fixed-width integers. Valid as both C11 and CUDA C++, and free of branches that would keep a
 * loop from being vectorised. */
#ifndef VN_FORMULAS_HALF_H
#define VN_FORMULAS_HALF_H

VN_FORMULA uint32_t bits_of_float(float x) {
    uint32_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

VN_FORMULA float float_of_bits(uint32_t bits) {
    float x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

VN_FORMULA float float_of_bfloat16(uint16_t bits) { return float_of_bits((uint32_t)bits << 16); }

VN_FORMULA uint16_t bfloat16_of_float(float x) {
    const uint32_t bits = bits_of_float(x);
    const uint32_t nearest_even = bits + 0x7fff + (bits >> 16 & 1);
    return (uint16_t)((x != x ? bits | 0x400000 : nearest_even) >> 16);
}

VN_FORMULA float float_of_float16(uint16_t bits) {
    const uint32_t size = bits & 0x7fffU;
    const uint32_t subnormal = bits_of_float((float)(int32_t)size * 0x1p-24F);
    const uint32_t normal = (size << 13) + ((127 - 15) << 23);
    const uint32_t special = size << 13 | (size > 0x7c00 ? 0x7fc00000 : 0x7f800000);
    const uint32_t magnitude = size < 0x400 ? subnormal : size < 0x7c00 ? normal : special;
    return float_of_bits(magnitude | (bits & 0x8000U) << 16);
}

VN_FORMULA uint16_t float16_of_float(float x) {
    const uint32_t size = bits_of_float(x) & 0x7fffffff;
    /* Beside 0.5 a float's last place is 2^-24, so the addition does the rounding. */
    const uint32_t subnormal = bits_of_float(fabsf(x) + 0.5F) - bits_of_float(0.5F);
    const uint32_t normal = (size - ((127 - 15) << 23) + 0xfff + (size >> 13 & 1)) >> 13;
    const uint32_t special = x != x ? 0x7e00 | (size >> 13 & 0x3ff) : 0x7c00;
    const uint32_t magnitude = fabsf(x) < 0x1p-14F  ? subnormal
                               : fabsf(x) < 0x1p16F ? normal
                                                    : special;
    return (uint16_t)(magnitude | (bits_of_float(x) >> 16 & 0x8000));
}

/* Rounding to odd: an inexact result gets a last bit of 1, so a later rounding to two or more bits
 * fewer gives what rounding the original would have (Boldo and Melquiond). */
VN_FORMULA float odd_float_of_double(double x) {
    const float nearest = (float)x;
    const uint32_t toward_zero = bits_of_float(nearest) - (fabs((double)nearest) > fabs(x));
    return float_of_bits(toward_zero | (((double)nearest < x) | ((double)nearest > x)));
}

VN_FORMULA double odd_double_of_unsigned(uint64_t x) {
    const uint64_t sticky = (x & 0x7ff) != 0;
    return (double)(x >> 53 ? (x & ~(uint64_t)0x7ff) | sticky << 11 : x);
}

VN_FORMULA double odd_double_of_signed(int64_t x) {
    const double size = odd_double_of_unsigned(x < 0 ? 0 - (uint64_t)x : (uint64_t)x);
    return x < 0 ? -size : size;
}

#endif
