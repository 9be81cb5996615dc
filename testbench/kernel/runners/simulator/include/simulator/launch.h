/* Launches. The translation makes the body of a __global__ function a lambda that it passes to
 * `stage`, and `kernel<<<grid, block>>>(arguments)` into `kernel(arguments), launch(grid, block)`.
 * So C++ itself resolves overloads, deduces templates and converts the arguments. */
#pragma once

#include <bits/utility.h>

namespace vns {

/* gcc does not instrument a struct that a call returns straight into memory, or takes from it.
 * Inlining every call leaves none. Each thread gets the parameters bit for bit, as on a GPU. */
template <class Body> __attribute__((flatten)) void run(const void *parameters) {
    struct alignas(Body) bytes {
        char of[sizeof(Body)];
    } own = *(const bytes *)parameters;
    (*(Body *)&own)();
}

template <class Body>
inline __attribute__((always_inline)) void stage(const char *name, const Body &body,
                                                 int most_threads = 0, int = 0, int = 0) {
    vns_stage(name, run<Body>, &body, sizeof body, most_threads);
}

inline __attribute__((always_inline)) void launch(dim3 grid, dim3 block, size_t shared = 0,
                                                  cudaStream_t stream = nullptr) {
    vns_launch(grid, block, shared, stream, false);
}

template <class... P, size_t... I>
void call_with(void (*kernel)(P...), void **arguments, std::index_sequence<I...>) {
    kernel(*(P *)arguments[I]...);
}

/* A kernel whose parameters the runtime remembers after a cast has erased them. */
struct kernel {
    void *function;
    kernel(const void *erased) : function((void *)erased) {}
    template <class... P> kernel(void (*typed)(P...)) : function((void *)typed) {
        vns_register_kernel(function, [](const void *erased, void **arguments) {
            call_with((void (*)(P...))erased, arguments, std::index_sequence_for<P...>());
        });
    }
    operator void *() const { return function; }
};

template <class... P, class... A>
cudaError_t launch_ex(const cudaLaunchConfig_t *how, void (*kernel)(P...), A &&...arguments) {
    bool is_cooperative = false;
    for (unsigned i = 0; i < how->numAttrs; i++) {
        if (how->attrs[i].id == cudaLaunchAttributeCooperative) {
            is_cooperative = how->attrs[i].val.cooperative;
        } else if (how->attrs[i].id != cudaLaunchAttributePriority) {
            vns_refuse("this attribute of a launch");
        }
    }
    kernel(arguments...);
    vns_launch(how->gridDim, how->blockDim, how->dynamicSmemBytes, how->stream, is_cooperative);
    return cudaSuccess;
}

inline cudaError_t launch_kernel(kernel k, dim3 grid, dim3 block, void **arguments,
                                 size_t shared = 0, cudaStream_t stream = nullptr) {
    return cudaLaunchKernel((const void *)k.function, grid, block, arguments, shared, stream);
}

inline cudaError_t launch_cooperative(kernel k, dim3 grid, dim3 block, void **arguments,
                                      size_t shared = 0, cudaStream_t stream = nullptr) {
    return cudaLaunchCooperativeKernel((const void *)k.function, grid, block, arguments, shared,
                                       stream);
}

} // namespace vns

#define cudaLaunchKernel ::vns::launch_kernel
#define cudaLaunchKernelEx ::vns::launch_ex
#define cudaLaunchCooperativeKernel ::vns::launch_cooperative

/* The toolkit shows the overloads that take a variable or a kernel only to its own compiler. */

template <class Symbol>
cudaError_t cudaMemcpyToSymbol(const Symbol &symbol, const void *from, size_t size, size_t at = 0,
                               cudaMemcpyKind kind = cudaMemcpyHostToDevice) {
    return cudaMemcpyToSymbol((const void *)&symbol, from, size, at, kind);
}

template <class Symbol>
cudaError_t cudaMemcpyToSymbolAsync(const Symbol &symbol, const void *from, size_t size,
                                    size_t at = 0, cudaMemcpyKind kind = cudaMemcpyHostToDevice,
                                    cudaStream_t on = nullptr) {
    return cudaMemcpyToSymbolAsync((const void *)&symbol, from, size, at, kind, on);
}

template <class Symbol>
cudaError_t cudaMemcpyFromSymbol(void *to, const Symbol &symbol, size_t size, size_t at = 0,
                                 cudaMemcpyKind kind = cudaMemcpyDeviceToHost) {
    return cudaMemcpyFromSymbol(to, (const void *)&symbol, size, at, kind);
}

template <class Symbol>
cudaError_t cudaMemcpyFromSymbolAsync(void *to, const Symbol &symbol, size_t size, size_t at = 0,
                                      cudaMemcpyKind kind = cudaMemcpyDeviceToHost,
                                      cudaStream_t on = nullptr) {
    return cudaMemcpyFromSymbolAsync(to, (const void *)&symbol, size, at, kind, on);
}

template <class Symbol> cudaError_t cudaGetSymbolAddress(void **address, const Symbol &symbol) {
    return cudaGetSymbolAddress(address, (const void *)&symbol);
}

template <class Symbol> cudaError_t cudaGetSymbolSize(size_t *size, const Symbol &symbol) {
    *size = sizeof symbol;
    return cudaSuccess;
}

template <class... P>
cudaError_t cudaFuncSetCacheConfig(void (*kernel)(P...), cudaFuncCache cache) {
    return cudaFuncSetCacheConfig((const void *)kernel, cache);
}

template <class... P>
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *attributes, void (*kernel)(P...)) {
    return cudaFuncGetAttributes(attributes, (const void *)vns::kernel(kernel).function);
}
