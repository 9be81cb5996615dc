/* What the toolkit offers only to its own compiler, for one half type and its pair. The including
 * header defines VNS_HALF, VNS_PAIR, VNS_FROM_DOUBLE and VNS_TO_INTEGER_NAME. */

#include <simulator/hide_names.h>

VNS_SHUFFLES(VNS_HALF)
VNS_SHUFFLES(VNS_PAIR)
VNS_SCOPED_ATOMIC(VNS_HALF, atomicAdd, 0, __hadd(old, v))
VNS_SCOPED_ATOMIC(VNS_PAIR, atomicAdd, 0, __hadd2(old, v))

/* The product is exact in a double. Rounding the sum to odd keeps the next rounding right. */
inline VNS_HALF __hfma(VNS_HALF a, VNS_HALF b, VNS_HALF c) {
    const double product = (double)(float)a * (float)b, addend = (float)c, sum = product + addend;
    const double part = sum - product, error = (product - (sum - part)) + (addend - part);
    const bool is_off = error != 0 && error == error && vns::bits_of(sum) % 2 == 0;
    return VNS_FROM_DOUBLE(is_off ? nextafter(sum, error * INFINITY) : sum);
}
inline VNS_HALF __hfma_sat(VNS_HALF a, VNS_HALF b, VNS_HALF c) {
    return VNS_HALF(__saturatef(__hfma(a, b, c)));
}
inline VNS_HALF __hfma_relu(VNS_HALF a, VNS_HALF b, VNS_HALF c) {
    const VNS_HALF sum = __hfma(a, b, c);
    return (float)sum <= 0 ? VNS_HALF(0.0f) : sum;
}

#define VNS_FUSED_PAIR(name, single)                                                               \
    inline VNS_PAIR name(VNS_PAIR a, VNS_PAIR b, VNS_PAIR c) {                                     \
        return VNS_PAIR(single(a.x, b.x, c.x), single(a.y, b.y, c.y));                             \
    }
VNS_FUSED_PAIR(__hfma2, __hfma)
VNS_FUSED_PAIR(__hfma2_sat, __hfma_sat)
VNS_FUSED_PAIR(__hfma2_relu, __hfma_relu)

inline VNS_PAIR __hcmadd(VNS_PAIR a, VNS_PAIR b, VNS_PAIR c) {
    return VNS_PAIR(__hfma(__hneg(a.y), b.y, __hfma(a.x, b.x, c.x)),
                    __hfma(a.y, b.x, __hfma(a.x, b.y, c.y)));
}

#define VNS_HALF_FUNCTION(name, formula)                                                           \
    inline VNS_HALF h##name(VNS_HALF h) {                                                          \
        const float x = h;                                                                         \
        return VNS_HALF(formula);                                                                  \
    }                                                                                              \
    inline VNS_PAIR h2##name(VNS_PAIR p) { return VNS_PAIR(h##name(p.x), h##name(p.y)); }
VNS_HALF_FUNCTION(ceil, ceilf(x))
VNS_HALF_FUNCTION(floor, floorf(x))
VNS_HALF_FUNCTION(rint, rintf(x))
VNS_HALF_FUNCTION(trunc, truncf(x))
VNS_HALF_FUNCTION(sin, sinf(x))
VNS_HALF_FUNCTION(cos, cosf(x))
VNS_HALF_FUNCTION(exp, expf(x))
VNS_HALF_FUNCTION(exp2, exp2f(x))
VNS_HALF_FUNCTION(exp10, exp10f(x))
VNS_HALF_FUNCTION(log, logf(x))
VNS_HALF_FUNCTION(log2, log2f(x))
VNS_HALF_FUNCTION(log10, log10f(x))
VNS_HALF_FUNCTION(rcp, 1 / x)
VNS_HALF_FUNCTION(sqrt, sqrtf(x))
VNS_HALF_FUNCTION(rsqrt, rsqrtf(x))
VNS_HALF_FUNCTION(tanh, tanhf(x))
VNS_HALF_FUNCTION(tanh_approx, tanhf(x))

#define VNS_HALF_TO_INTEGER(Integer, integer, mode)                                                \
    template <vns::rounding MODE = vns::mode>                                                      \
    Integer VNS_TO_INTEGER_NAME(integer, mode)(VNS_HALF h) {                                       \
        return vns::to_integer<Integer, MODE>((float)h);                                           \
    }
#define VNS_HALF_TO_INTEGERS(mode)                                                                 \
    VNS_HALF_TO_INTEGER(short, short, mode)                                                        \
    VNS_HALF_TO_INTEGER(unsigned short, ushort, mode)                                              \
    VNS_HALF_TO_INTEGER(int, int, mode)                                                            \
    VNS_HALF_TO_INTEGER(unsigned, uint, mode)                                                      \
    VNS_HALF_TO_INTEGER(long long, ll, mode)                                                       \
    VNS_HALF_TO_INTEGER(unsigned long long, ull, mode)
VNS_HALF_TO_INTEGERS(rn)
VNS_HALF_TO_INTEGERS(rd)
VNS_HALF_TO_INTEGERS(ru)

#undef VNS_HALF
#undef VNS_PAIR
#undef VNS_FROM_DOUBLE
#undef VNS_TO_INTEGER_NAME

#include <simulator/show_names.h>
