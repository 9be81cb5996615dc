/* What CUDA C++ has built in, for compiling the kernels' own source on the host. */
#ifndef LAUNCHER_DEVICE_HPP
#define LAUNCHER_DEVICE_HPP

#include <math.h>
#include <string.h>

extern "C" {
#include "threads.h"
}

#define __device__
#define __global__ __attribute__((visibility("hidden")))
#define __grid_constant__
#define __launch_bounds__(...)
#define __shared__ static /* blocks run one after another */
#define __syncthreads() launcher_barrier(__LINE__)

/* CUDA's are within 1 ULP, and glibc's in double are not. */
#define cbrt(x) ((double)cbrtl(x))
#define cosh(x) ((double)coshl(x))
#define log10(x) ((double)log10l(x))
#define tanh(x) ((double)tanhl(x))

#define threadIdx launcher_thread
#define blockIdx launcher_block
#define gridDim launcher_grid

static inline uint64_t __umul64hi(uint64_t a, uint64_t b) {
    return (uint64_t)((unsigned __int128)a * b >> 64);
}

static inline int __ffs(int x) { return __builtin_ffs(x); }

static inline unsigned __brev(unsigned x) {
    x = (x & 0x55555555) << 1 | (x >> 1 & 0x55555555);
    x = (x & 0x33333333) << 2 | (x >> 2 & 0x33333333);
    return __builtin_bswap32((x & 0x0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f));
}

template <class Arguments> static void launch(void (*kernel)(Arguments), const void *arguments) {
    static_assert(sizeof(Arguments) <= 4096, "the limit on a kernel's parameters");
    kernel(*(const Arguments *)arguments);
}

#define LAUNCHABLE(name)                                                                           \
    extern "C" __attribute__((visibility("default"))) void launch_##name(const void *arguments) {  \
        launch(name, arguments);                                                                   \
    }

#endif
