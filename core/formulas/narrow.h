/* Between float and the bits of any narrower floating dtype. Those of a byte or less follow from
 * their traits alone, and agree with ml_dtypes. The includer provides what half.h and traits.h
 * need. Free of branches once the dtype is constant, so that loops are vectorised. */
#ifndef VN_FORMULAS_NARROW_H
#define VN_FORMULAS_NARROW_H

#include "formulas/half.h"
#include "formulas/traits.h"

enum { VN_FLOAT_FRACTION_BITS = 23, VN_FLOAT_BIAS = 127 };

#define VN_FLOAT_NAN_BITS 0x7fc00000U
#define VN_FLOAT_INFINITY_BITS 0x7f800000U

VN_FORMULA float narrow_power_of_two(int exponent) {
    return float_of_bits((uint32_t)(exponent + VN_FLOAT_BIAS) << VN_FLOAT_FRACTION_BITS);
}

/* What the exponent field of a float has more than that of the format. */
VN_FORMULA uint32_t narrow_rebias(vn_traits t) {
    return (uint32_t)(VN_FLOAT_BIAS + t.min_exponent - 1) << VN_FLOAT_FRACTION_BITS;
}

/* The code of the magnitude nearest to `size`, in a format of a byte or less whose exponent went on
 * for ever. Ties go to even, and between powers of two alone they go up. */
VN_FORMULA uint32_t narrow_unbounded_code(float size, vn_traits t) {
    const uint32_t bits = bits_of_float(size);
    const int dropped = VN_FLOAT_FRACTION_BITS + 1 - t.precision;
    /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): the format is narrow */
    const uint32_t half = 1U << (dropped - 1);
    if (!(t.features & VN_HAS_ZERO)) /* its least value is a subnormal float, `half` */
        return bits < half + half / 2 ? 0 : (bits + half) >> dropped;
    /* Beside this number a float's last place is the format's least, so adding it rounds. */
    const float rounder = narrow_power_of_two(t.min_exponent + dropped);
    const uint32_t subnormal = bits_of_float(size + rounder) - bits_of_float(rounder);
    const uint32_t normal = (bits - narrow_rebias(t) + half - 1 + (bits >> dropped & 1)) >> dropped;
    return size < narrow_power_of_two(t.min_exponent) ? subnormal : normal;
}

VN_FORMULA uint32_t narrow_largest_code(vn_traits t) {
    return narrow_unbounded_code((float)t.largest, t);
}

/* Past the largest value comes infinity if the format has it, else NaN, else that value again. */
VN_FORMULA uint32_t small_float_of_float(float x, vn_traits t) {
    const uint32_t top = narrow_largest_code(t), code = narrow_unbounded_code(fabsf(x), t);
    const uint32_t most = t.features & VN_HAS_NAN ? top + 1 : top;
    const uint32_t magnitude = code < most ? code : most, sign_bit = 1U << (t.bits - 1);
    if (!(t.features & VN_HAS_ZERO)) return x > 0 ? magnitude : most;
    const uint32_t sign = bits_of_float(x) >> 31 ? sign_bit : 0;
    if (!(t.features & VN_HAS_NEGATIVE_ZERO)) return magnitude == 0 ? 0 : magnitude | sign;
    if (!(t.features & VN_HAS_NAN)) return x != x ? sign ^ sign_bit : magnitude | sign;
    const uint32_t quiet = t.features & VN_HAS_INFINITY ? 1U << (t.precision - 2) : 0;
    return (x != x ? most | quiet : magnitude) | sign;
}

VN_FORMULA float float_of_small_float(uint32_t bits, vn_traits t) {
    const int dropped = VN_FLOAT_FRACTION_BITS + 1 - t.precision;
    const uint32_t top = narrow_largest_code(t), sign_bit = 1U << (t.bits - 1);
    if (!(t.features & VN_HAS_ZERO)) {
        const uint32_t power = bits == 0 ? 1U << (dropped - 1) : bits << dropped;
        return float_of_bits(bits > top ? VN_FLOAT_NAN_BITS : power);
    }
    const uint32_t code = bits & (sign_bit - 1);
    const float least = narrow_power_of_two(t.min_exponent + 1 - t.precision);
    const uint32_t subnormal = bits_of_float((float)(int32_t)code * least);
    const uint32_t normal = (code << dropped) + narrow_rebias(t);
    uint32_t magnitude = code < 1U << (t.precision - 1) ? subnormal : normal;
    const int is_nan = t.features & VN_HAS_NEGATIVE_ZERO ? code > top : bits == sign_bit;
    magnitude = is_nan ? VN_FLOAT_NAN_BITS : magnitude;
    if (t.features & VN_HAS_INFINITY)
        magnitude = code == top + 1 ? VN_FLOAT_INFINITY_BITS : magnitude;
    return float_of_bits(magnitude | (bits >= sign_bit ? 1U << 31 : 0));
}

VN_FORMULA uint32_t narrow_of_float(float x, vn_dtype dtype) {
    if (dtype == VN_FLOAT16) return float16_of_float(x);
    if (dtype == VN_BFLOAT16) return bfloat16_of_float(x);
    return small_float_of_float(x, traits_of(dtype));
}

VN_FORMULA float float_of_narrow(uint32_t bits, vn_dtype dtype) {
    if (dtype == VN_FLOAT16) return float_of_float16((uint16_t)bits);
    if (dtype == VN_BFLOAT16) return float_of_bfloat16((uint16_t)bits);
    return float_of_small_float(bits, traits_of(dtype));
}

/* How many steps of the dtype lead from its least magnitude to the one nearest to `size`. All that
 * overflows is one step past the largest. */
VN_FORMULA uint32_t narrow_ordinal(float size, vn_dtype dtype) {
    const vn_traits t = traits_of(dtype);
    if (t.bits > 8) return narrow_of_float(size, dtype);
    const uint32_t code = narrow_unbounded_code(size, t), past = narrow_largest_code(t) + 1;
    return code < past ? code : past;
}

/* nextafter among the values of a narrow dtype, of which x is one. */
VN_FORMULA float narrow_after(float x, float y, vn_dtype dtype) {
    if (!(x < y || x > y)) return x == y ? y : x + y;
    const uint32_t code = narrow_ordinal(fabsf(x), dtype);
    const int outward = x == 0 || (y > x) == (x > 0);
    const float size = float_of_narrow(outward ? code + 1 : code - 1, dtype);
    return copysignf(size, x == 0 ? y : x);
}

#endif
