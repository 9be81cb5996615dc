/* What every kernel starts from. A kernel is a struct with `arguments`, `resident` (the blocks that
 * must fit one multiprocessor) and `run`; VN_KERNEL gives one an entry point. Every kernel loops
 * over its work, so any grid is enough. */
#ifndef VN_GPU_KERNELS_BASE_CUH
#define VN_GPU_KERNELS_BASE_CUH

#ifdef __CUDACC_RTC__
#pragma nv_diag_suppress 1097 /* the public headers' visibility attribute */
#define INFINITY __int_as_float(0x7f800000)
#define NAN __int_as_float(0x7fc00000)
#endif

#include "vernier/dtype.h"

#define VN_FORMULA static __device__ inline
#include "formulas/narrow.h"

#include "compare/judge.h"

#include "kernels/arguments.h"

#define VN_KERNEL(name, ...)                                                                       \
    extern "C" __global__ void __launch_bounds__(VN_THREADS, __VA_ARGS__::resident)                \
        name(const __grid_constant__ __VA_ARGS__::arguments a) {                                   \
        __VA_ARGS__::run(a);                                                                       \
    }

/* Declares a kernel for each dtype that meets a condition, which variants.c evaluates. The last
 * argument is its type, in terms of the dtype D and its SIZE. The build lists these declarations,
 * which must start their lines, and the host launches each as VN_FAMILY_<ID>. */
#define VN_FAMILY(ID, name, condition, ...)                                                        \
    template <vn_dtype D, int SIZE> using name##_family = __VA_ARGS__

/* N elements that one instruction loads or stores. */
template <class T, int N> struct alignas(N * sizeof(T)) pack { T at[N]; };

/* An element as bits, for kernels that only move it. */
template <int SIZE> struct word_of;
/* clang-format off */
template <> struct word_of<1> { using type = uint8_t; };
template <> struct word_of<2> { using type = uint16_t; };
template <> struct word_of<4> { using type = uint32_t; };
template <> struct word_of<8> { using type = uint64_t; };
template <> struct word_of<16> { using type = pack<uint64_t, 2>; };
/* clang-format on */
template <int SIZE> using word = typename word_of<SIZE>::type;

/* A pack waits for its turn as one word. Split into narrow elements, it would take more registers,
 * and the split would wait for the load. */
template <class T, int N> using packed = word<N * sizeof(T)>;

template <class To, class From> VN_FORMULA To same_bits(const From &from) {
    static_assert(sizeof(To) == sizeof(From), "every bit is kept");
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}

template <class T> VN_FORMULA T flipped(T x, const vn_flip &flip) {
    if constexpr (sizeof(T) == 8) x ^= flip.low;
    if constexpr (sizeof(T) == 16) x = {{x.at[0] ^ flip.low, x.at[1] ^ flip.high}};
    return x;
}

VN_FORMULA int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }

/* Division by an invariant (Granlund and Montgomery). The sum cannot overflow below 2^63. */
VN_FORMULA int64_t quotient(int64_t position, const vn_walk_axis &axis) {
    return (int64_t)((__umul64hi((uint64_t)position, axis.magic) + position) >> axis.shift);
}

template <int COUNT> struct offsets { int64_t of[COUNT]; };

template <int COUNT> VN_FORMULA offsets<COUNT> locate(const vn_walk &walk, int64_t position) {
    offsets<COUNT> found = {};
#pragma unroll 1
    for (int i = 0; i < walk.rank - 1; i++) {
        const vn_walk_axis &axis = walk.axes[i];
        const int64_t above = quotient(position, axis), index = position - above * axis.side;
#pragma unroll
        for (int j = 0; j < COUNT; j++) found.of[j] += index * axis.strides[j];
        position = above;
    }
#pragma unroll
    for (int j = 0; j < COUNT; j++) found.of[j] += position * walk.axes[walk.rank - 1].strides[j];
    return found;
}

#endif
