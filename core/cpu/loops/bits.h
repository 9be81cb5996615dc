/* Floats as their bits, in forms that the compiler vectorises. */
#ifndef VN_CPU_LOOPS_BITS_H
#define VN_CPU_LOOPS_BITS_H

#include <math.h>

#include "cpu/loops/loops.h"

typedef union single_bits {
    float value;
    uint32_t bits;
} single_bits;

typedef union double_bits {
    double value;
    uint64_t bits;
} double_bits;

/* x = result * 2^*exponent, with the result in [sqrt(1/2), sqrt(2)), for a normal x > 0. */
VN_INLINE double mantissa_near_one(double x, double *exponent) {
    const uint64_t one = (double_bits){1}.bits, root = (double_bits){M_SQRT1_2}.bits;
    const uint64_t biased = ((double_bits){x}.bits + (one - root)) >> 52;
    *exponent = (double_bits){.bits = biased | (double_bits){0x1p52}.bits}.value - (0x1p52 + 1023);
    return (double_bits){.bits = (double_bits){x}.bits + one - (biased << 52)}.value;
}

#endif
