/* The integer functions and intrinsics. */
#pragma once

#define VNS_EXTREMES(R, A, B)                                                                      \
    inline R min(A a, B b) { return (R)a < (R)b ? (R)a : (R)b; }                                   \
    inline R max(A a, B b) { return (R)a > (R)b ? (R)a : (R)b; }
#define VNS_MIXED_EXTREMES(T)                                                                      \
    VNS_EXTREMES(T, T, T)                                                                          \
    VNS_EXTREMES(unsigned T, unsigned T, unsigned T)                                               \
    VNS_EXTREMES(unsigned T, T, unsigned T)                                                        \
    VNS_EXTREMES(unsigned T, unsigned T, T)
VNS_MIXED_EXTREMES(int)
VNS_MIXED_EXTREMES(long)
VNS_MIXED_EXTREMES(long long)

inline unsigned umin(unsigned a, unsigned b) { return min(a, b); }
inline unsigned umax(unsigned a, unsigned b) { return max(a, b); }
inline long long llmin(long long a, long long b) { return min(a, b); }
inline long long llmax(long long a, long long b) { return max(a, b); }
inline unsigned long long ullmin(unsigned long long a, unsigned long long b) { return min(a, b); }
inline unsigned long long ullmax(unsigned long long a, unsigned long long b) { return max(a, b); }

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
inline int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }

inline unsigned __brev(unsigned x) {
    x = (x & 0x55555555) << 1 | (x >> 1 & 0x55555555);
    x = (x & 0x33333333) << 2 | (x >> 2 & 0x33333333);
    return __builtin_bswap32((x & 0x0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f));
}
inline unsigned long long __brevll(unsigned long long x) {
    return (unsigned long long)__brev((unsigned)x) << 32 | __brev((unsigned)(x >> 32));
}

/* The position of the `offset`th set bit, counting up or down from `base`. */
inline unsigned __fns(unsigned mask, unsigned base, int offset) {
    if (offset == 0) return mask >> base & 1 ? base : ~0u;
    for (unsigned at = base, left = abs(offset); at<32; at += offset> 0 ? 1 : -1) {
        if (mask >> at & 1 && --left == 0) return at;
    }
    return ~0u;
}

inline int __mulhi(int a, int b) { return (int)((int64_t)a * b >> 32); }
inline unsigned __umulhi(unsigned a, unsigned b) { return (unsigned)((uint64_t)a * b >> 32); }
inline long long __mul64hi(long long a, long long b) { return (long long)((__int128)a * b >> 64); }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
    return (unsigned long long)((unsigned __int128)a * b >> 64);
}
inline unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
inline int __mul24(int a, int b) {
    return (int)((int64_t)((int)((unsigned)a << 8) >> 8) * ((int)((unsigned)b << 8) >> 8));
}
inline int __hadd(int a, int b) { return (int)(((int64_t)a + b) >> 1); }
inline int __rhadd(int a, int b) { return (int)(((int64_t)a + b + 1) >> 1); }
inline unsigned __uhadd(unsigned a, unsigned b) { return (unsigned)(((uint64_t)a + b) >> 1); }
inline unsigned __urhadd(unsigned a, unsigned b) { return (unsigned)(((uint64_t)a + b + 1) >> 1); }
inline unsigned __sad(int a, int b, unsigned c) { return (unsigned)llabs((int64_t)a - b) + c; }
inline unsigned __usad(unsigned a, unsigned b, unsigned c) { return max(a, b) - min(a, b) + c; }

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned choices) {
    const uint64_t bytes = (uint64_t)high << 32 | low;
    unsigned result = 0;
    for (int i = 0; i < 4; i++) result |= (bytes >> 8 * (choices >> 4 * i & 7) & 0xff) << 8 * i;
    return result;
}

inline unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
    return (unsigned)(((uint64_t)high << 32 | low) << min(shift, 32u) >> 32);
}
inline unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
    return (unsigned)(((uint64_t)high << 32 | low) >> min(shift, 32u));
}
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
    return __funnelshift_lc(low, high, shift % 32);
}
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
    return __funnelshift_rc(low, high, shift % 32);
}

/* Words that hold four bytes or two halves. */
namespace vns {
template <class Part> int64_t part(unsigned word, int i) {
    return (Part)(word >> 8 * sizeof(Part) * i);
}

template <class A, class B> unsigned dot(unsigned a, unsigned b, unsigned sum) {
    for (int i = 0; i < (int)(4 / sizeof(A)); i++) sum += part<A>(a, i) * part<B>(b, i);
    return sum;
}

template <class Part> int64_t saturated(int64_t x) {
    const int64_t span = 1 << 8 * sizeof(Part), low = (Part)-1 < 0 ? -span / 2 : 0;
    return x < low ? low : x >= low + span ? low + span - 1 : x;
}

template <class Part, class Op> unsigned each_part(unsigned a, unsigned b, Op op) {
    constexpr int bits = 8 * sizeof(Part);
    unsigned result = 0;
    for (int i = 0; i < 32 / bits; i++) {
        result |= (unsigned)(op(part<Part>(a, i), part<Part>(b, i)) & ((1 << bits) - 1))
                  << bits * i;
    }
    return result;
}
} // namespace vns

inline int __dp4a(int a, int b, int c) { return vns::dot<int8_t, int8_t>(a, b, c); }
inline unsigned __dp4a(unsigned a, unsigned b, unsigned c) {
    return vns::dot<uint8_t, uint8_t>(a, b, c);
}
inline int __dp4a(char4 a, char4 b, int c) {
    return __dp4a((int)vns::bits_of(a), (int)vns::bits_of(b), c);
}
inline unsigned __dp4a(uchar4 a, uchar4 b, unsigned c) {
    return __dp4a((unsigned)vns::bits_of(a), (unsigned)vns::bits_of(b), c);
}
inline int __dp2a_lo(int a, int b, int c) { return vns::dot<int16_t, int8_t>(a, b, c); }
inline int __dp2a_hi(int a, int b, int c) { return __dp2a_lo(a, b >> 16, c); }
inline unsigned __dp2a_lo(unsigned a, unsigned b, unsigned c) {
    return vns::dot<uint16_t, uint8_t>(a, b, c);
}
inline unsigned __dp2a_hi(unsigned a, unsigned b, unsigned c) { return __dp2a_lo(a, b >> 16, c); }

/* Templates, so that only those in use are compiled. */
#define VNS_PARTS(name, Type, formula)                                                             \
    template <class Part = Type> unsigned name(unsigned x, unsigned y = 0) {                       \
        return vns::each_part<Part>(x, y,                                                          \
                                    [](int64_t a, int64_t b) -> int64_t { return formula; });      \
    }
#define VNS_PACKED(name, sign, formula)                                                            \
    VNS_PARTS(__v##name##2, sign##16_t, formula) VNS_PARTS(__v##name##4, sign##8_t, formula)
#define VNS_BOTH_SIGNS(name, formula)                                                              \
    VNS_PACKED(name##s, int, formula) VNS_PACKED(name##u, uint, formula)
VNS_PACKED(add, uint, a + b)
VNS_PACKED(sub, uint, a - b)
VNS_PACKED(neg, int, -a)
VNS_PACKED(abs, int, labs(a))
VNS_PACKED(addss, int, vns::saturated<Part>(a + b))
VNS_PACKED(addus, uint, vns::saturated<Part>(a + b))
VNS_PACKED(subss, int, vns::saturated<Part>(a - b))
VNS_PACKED(subus, uint, vns::saturated<Part>(a - b))
VNS_PACKED(avgu, uint, (a + b + 1) / 2)
VNS_PACKED(cmpeq, uint, -(a == b))
VNS_PACKED(cmpne, uint, -(a != b))
VNS_BOTH_SIGNS(cmpgt, -(a > b))
VNS_BOTH_SIGNS(cmpge, -(a >= b))
VNS_BOTH_SIGNS(cmplt, -(a < b))
VNS_BOTH_SIGNS(cmple, -(a <= b))
VNS_BOTH_SIGNS(min, min(a, b))
VNS_BOTH_SIGNS(max, max(a, b))
VNS_BOTH_SIGNS(absdiff, labs(a - b))
VNS_PACKED(seteq, uint, a == b)
VNS_PACKED(setne, uint, a != b)
VNS_BOTH_SIGNS(setgt, a > b)
VNS_BOTH_SIGNS(setge, a >= b)
VNS_BOTH_SIGNS(setlt, a < b)
VNS_BOTH_SIGNS(setle, a <= b)
VNS_PACKED(haddu, uint, (a + b) / 2)
VNS_PACKED(absss, int, vns::saturated<Part>(labs(a)))
VNS_PACKED(negss, int, vns::saturated<Part>(-a))

inline unsigned __vsadu4(unsigned a, unsigned b) {
    return __dp4a(__vabsdiffu4(a, b), 0x01010101u, 0u);
}
inline unsigned __vsads4(unsigned a, unsigned b) {
    return __dp4a(__vabsdiffs4(a, b), 0x01010101u, 0u);
}
inline int __vimax3_s32(int a, int b, int c) { return max(max(a, b), c); }
inline int __vimin3_s32(int a, int b, int c) { return min(min(a, b), c); }
inline int __viaddmax_s32(int a, int b, int c) { return max(a + b, c); }
inline int __viaddmin_s32(int a, int b, int c) { return min(a + b, c); }
