/* What a user's kernel needs of CUDA C++ to compile for the stand-in. */
#include <math.h>
#include <stdint.h>

#include <utility>

extern "C" {
#include "../../../gpu/launcher/threads.h"
extern launcher_index stand_in_threads;
}

#define __device__
#define __global__
#define __shared__ static
#define __syncthreads() launcher_barrier(__LINE__)
#define threadIdx launcher_thread
#define blockIdx launcher_block
#define blockDim stand_in_threads
#define gridDim launcher_grid

template <class... Types, size_t... places>
static void unpack(void (*kernel)(Types...), void **values, std::index_sequence<places...>) {
    kernel(*(Types *)values[places]...);
}

template <class... Types> static void apply(void (*kernel)(Types...), void **values) {
    unpack(kernel, values, std::index_sequence_for<Types...>());
}

#define LAUNCHABLE(name)                                                                           \
    extern "C" void launch(void **values) { apply(name, values); }
