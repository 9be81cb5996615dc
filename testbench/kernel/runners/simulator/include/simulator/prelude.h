/* What CUDA C++ has built in. It comes before every file that is compiled for the simulator. Types
 * and the runtime's declarations are the toolkit's own, as a host compiler sees them. */
#pragma once

#include <simulator/hide_names.h>

/* glibc's are less accurate in double than CUDA's. */
extern "C" double cbrt(double) noexcept __asm__("vns_cbrt");
extern "C" double cosh(double) noexcept __asm__("vns_cosh");
extern "C" double log10(double) noexcept __asm__("vns_log10");
extern "C" double tanh(double) noexcept __asm__("vns_tanh");

#include <assert.h>
#include <limits.h>
#include <math.h>
#include <new>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <cuda_runtime.h>

#include <simulator/version.h>

#include "calls.h"

static_assert(CUDART_VERSION / 1000 == VNS_BUILT_FOR,
              "the simulator was built for another major version of CUDA; set CUDA_HOME");

/* The runtime sets these at each switch, so a thread never sees them change. As constants they are
 * not instrumented; a dim3 would be, since it has a constructor. */
extern "C" {
extern const uint3 threadIdx, blockIdx, blockDim, gridDim;
extern const unsigned vns_rank;
extern char vns_dynamic_shared[];
}
constexpr int warpSize = 32;

/* gcc would expand these after it has instrumented the code. Copies of a register's size become
 * plain assignments before that. */
extern "C" {
#define VNS_REPLACES extern inline __attribute__((gnu_inline, always_inline, artificial))
VNS_REPLACES void *memcpy(void *to, const void *from, size_t size) noexcept {
    if (__builtin_constant_p(size) && size <= 8 && (size & (size - 1)) == 0) {
        return __builtin_memcpy(to, from, size);
    }
    return vns_memmove(to, from, size);
}
VNS_REPLACES void *memmove(void *to, const void *from, size_t size) noexcept {
    return vns_memmove(to, from, size);
}
VNS_REPLACES void *memset(void *to, int byte, size_t size) noexcept {
    return vns_memset(to, byte, size);
}
#undef VNS_REPLACES
}

namespace vns {
template <class T> struct identity { using type = T; };
template <class T> using same = typename identity<T>::type; /* not deduced */

template <size_t SIZE> struct word_of;
template <> struct word_of<1> : identity<uint8_t> {};
template <> struct word_of<2> : identity<uint16_t> {};
template <> struct word_of<4> : identity<uint32_t> {};
template <> struct word_of<8> : identity<uint64_t> {};

template <class T> uint64_t bits_of(T value) {
    typename word_of<sizeof(T)>::type bits;
    __builtin_memcpy(&bits, &value, sizeof bits);
    return bits;
}

template <class T> T from_bits(uint64_t wide) {
    const typename word_of<sizeof(T)>::type bits = wide;
    T value;
    __builtin_memcpy((void *)&value, &bits, sizeof bits);
    return value;
}

/* It has no definition, so the link fails if the program can reach it. The translation keeps what
 * each number stands for. */
template <int> void not_simulated();
} // namespace vns

#include "atomics.h"
#include "integers.h"
#include "launch.h"
#include "reals.h"
#include "threads.h"

#ifdef VNS_FLUSHES_SUBNORMALS
__attribute__((constructor)) static void vns_on_load() { vns_flush_subnormals(); }
#endif

#define __CUDACC__ 1
#define __CUDA_ARCH__ 800
#define __CUDA_ARCH_LIST__ 800
#define __CUDACC_VER_MAJOR__ (CUDART_VERSION / 1000)
#define __CUDACC_VER_MINOR__ (CUDART_VERSION % 1000 / 10)
#define __CUDACC_EXTENDED_LAMBDA__ 1

/* These stay in the preprocessor's output, for the translation to rewrite. */
#undef __global__
#undef __shared__
#undef __device__
#undef __constant__
#undef __managed__
#undef __launch_bounds__
#define __global__ __global__
#define __shared__ __shared__
#define __device__ __device__
#define __constant__ __constant__
#define __managed__ __managed__

/* A kernel has all its calls inlined anyway. */
#undef __forceinline__
#undef __inline_hint__
#undef __maxnreg__
#define __forceinline__ inline
#define __inline_hint__
#define __noinline__
#define __maxnreg__(count)
#define __builtin_assume(condition) ((void)0)

#include <simulator/show_names.h>
