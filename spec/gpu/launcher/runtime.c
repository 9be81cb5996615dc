/* Stands in for the CUDA runtime, so that specs can count its calls and make them fail. The
 * simulator holds the memory and runs each launch, from the kernel's own source. */
#include <dlfcn.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "launcher.h"
#include "simulator.h"

/* A block from this size up is mapped here, so only the pages that a spec touches exist. */
enum { SPARSE_BYTES = 1 << 30, MULTIPROCESSORS = 2 };

/* The simulator's functions of the same names as ours. */
static __typeof__(cudaMalloc) *simulated_malloc;
static __typeof__(cudaFree) *simulated_free;

__attribute__((constructor)) static void find_simulated(void) {
    simulated_malloc = (__typeof__(simulated_malloc))dlsym(RTLD_NEXT, "cudaMalloc");
    simulated_free = (__typeof__(simulated_free))dlsym(RTLD_NEXT, "cudaFree");
}

launcher_state launcher = {.devices = 1, .most_blocks = INT32_MAX, .capacity = INT64_C(1) << 40};

typedef struct block {
    char *start;
    size_t bytes;
    int64_t device;
} block;

struct CUkern_st {
    char name[128];
    void (*stage)(const void *arguments);
};

struct CUlib_st {
    struct CUkern_st kernel;
    char *source;
};

static void *blocks; /* a search tree */

void launcher_require(bool condition, const char *rule) {
    if (condition) return;
    fprintf(stderr, "launcher: a rule of CUDA is broken: %s\n", rule);
    abort();
}

static int compare_blocks(const void *left, const void *right) {
    const block *a = left, *b = right;
    const uintptr_t a_start = (uintptr_t)a->start, b_start = (uintptr_t)b->start;
    return a_start + a->bytes <= b_start ? -1 : b_start + b->bytes <= a_start;
}

static block *block_at(const void *address) {
    block **found = tfind(&(block){(char *)address, 1}, &blocks, compare_blocks);
    return found ? *found : NULL;
}

void launcher_require_device(const void *start, size_t bytes, size_t alignment) {
    const block *b = block_at(start);
    launcher_require(b && (size_t)((const char *)start - b->start) + bytes <= b->bytes,
                     "device memory is used within one live block");
    launcher_require(b->device == launcher.current_device, "a block's device is current");
    launcher_require((uintptr_t)start % alignment == 0, "elements are aligned");
    vns_library_access(start, bytes, true); /* a write, so that nothing there counts as unwritten */
}

static cudaError_t fault(void) { return (cudaError_t)launcher.fault; }

cudaError_t cudaGetLastError(void) { return fault(); }
cudaError_t cudaDeviceSynchronize(void) { return fault(); }

const char *cudaGetErrorName(cudaError_t error) {
    return error == cudaErrorIllegalAddress ? "cudaErrorIllegalAddress" : "cudaErrorOther";
}

const char *cudaGetErrorString(cudaError_t error) {
    if (error == cudaErrorIllegalAddress) return "an illegal memory access was encountered";
    return error == cudaErrorMemoryAllocation ? "out of memory" : "the launcher refused";
}

cudaError_t cudaGetDeviceCount(int *count) {
    if (launcher.devices < 0) return cudaErrorInsufficientDriver;
    *count = (int)launcher.devices;
    return *count > 0 ? cudaSuccess : cudaErrorNoDevice;
}

cudaError_t cudaSetDevice(int device) {
    launcher_require(device >= 0 && device < launcher.devices, "the device exists");
    launcher.current_device = device;
    return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attribute, int device) {
    (void)device;
    switch (attribute) {
    case cudaDevAttrComputeCapabilityMajor: *value = 9; return cudaSuccess;
    case cudaDevAttrComputeCapabilityMinor: *value = 0; return cudaSuccess;
    case cudaDevAttrMaxGridDimX: *value = (int)launcher.most_blocks; return cudaSuccess;
    case cudaDevAttrMultiProcessorCount: *value = MULTIPROCESSORS; return cudaSuccess;
    default: return cudaErrorInvalidValue;
    }
}

cudaError_t cudaMemGetInfo(size_t *free_bytes, size_t *total) {
    *free_bytes = (size_t)(launcher.capacity - launcher.bytes);
    *total = (size_t)launcher.capacity;
    return fault();
}

static void *reserve(size_t bytes) {
    void *start = NULL;
    if (bytes < SPARSE_BYTES) return simulated_malloc(&start, bytes) == cudaSuccess ? start : NULL;
    start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE,
                 -1, 0);
    if (start == MAP_FAILED) return NULL;
    vns_add_array(&(vns_array){.id = VNS_NO_ARRAY,
                               .name = "a huge block",
                               .start = start,
                               .size = bytes,
                               .is_unwatched = true});
    return start;
}

cudaError_t cudaMalloc(void **out, size_t bytes) {
    if (fault()) return fault();
    if (launcher.bytes > launcher.capacity ||
        bytes > (size_t)(launcher.capacity - launcher.bytes)) {
        return cudaErrorMemoryAllocation;
    }
    block *b = malloc(sizeof *b);
    *out = reserve(bytes);
    launcher_require(b && *out && bytes > 0, "the host has room for the block");
    *b = (block){*out, bytes, launcher.current_device};
    tsearch(b, &blocks, compare_blocks);
    launcher.bytes += (int64_t)bytes;
    launcher.allocations++;
    return cudaSuccess;
}

cudaError_t cudaFree(void *start) {
    if (fault()) return fault();
    block *b = block_at(start);
    launcher_require(b && b->start == start, "only a live block is freed");
    tdelete(b, &blocks, compare_blocks);
    launcher.bytes -= (int64_t)b->bytes;
    if (b->bytes >= SPARSE_BYTES) {
        vns_remove_array(start);
        munmap(start, b->bytes);
    } else {
        simulated_free(start);
    }
    free(b);
    return cudaSuccess;
}

cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind) {
    if (fault()) return fault();
    if (kind != cudaMemcpyDeviceToHost) launcher_require_device(to, bytes, 1);
    if (kind != cudaMemcpyHostToDevice) launcher_require_device(from, bytes, 1);
    if (kind == cudaMemcpyDeviceToHost) launcher.downloaded += (int64_t)bytes;
    memcpy(to, from, bytes);
    return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind,
                            cudaStream_t stream) {
    launcher_require(!stream && kind != cudaMemcpyDeviceToHost, "the host waits for what it reads");
    return cudaMemcpy(to, from, bytes, kind);
}

cudaError_t cudaLibraryLoadData(cudaLibrary_t *library, const void *image, enum cudaJitOption *jit,
                                void **jit_values, unsigned jit_count,
                                enum cudaLibraryOption *options, void **values, unsigned count) {
    (void)jit, (void)jit_values, (void)jit_count, (void)options, (void)values, (void)count;
    if (fault()) return fault();
    if (*(const char *)image != *LAUNCHER_IMAGE) return cudaErrorInvalidKernelImage;
    *library = calloc(1, sizeof **library);
    launcher_require(*library && ((*library)->source = strdup(image)), "the host has room");
    return cudaSuccess;
}

cudaError_t cudaLibraryUnload(cudaLibrary_t library) {
    free(library->source);
    free(library);
    return cudaSuccess;
}

cudaError_t cudaLibraryGetKernel(cudaKernel_t *kernel, cudaLibrary_t library, const char *name) {
    char text[160];
    snprintf(text, sizeof text, "VN_KERNEL(%s,", name);
    if (!strstr(library->source, text)) return cudaErrorSymbolNotFound;
    snprintf(text, sizeof text, "stage_%s", name);
    *kernel = &library->kernel;
    static void *kernels;
    if (!kernels) kernels = dlopen(LAUNCHER_KERNELS, RTLD_NOW);
    launcher_require(kernels, "the kernels can be loaded");
    (*kernel)->stage = (void (*)(const void *))dlsym(kernels, text);
    launcher_require((*kernel)->stage, "the kernel is in the catalogue");
    snprintf((*kernel)->name, sizeof(*kernel)->name, "%s", name);
    return cudaSuccess;
}

cudaError_t cudaLaunchKernel(const void *function, dim3 grid, dim3 threads, void **arguments,
                             size_t shared_bytes, cudaStream_t stream) {
    const struct CUkern_st *kernel = function;
    if (fault()) return fault();
    if (launcher.refusals > 0 && launcher.refusals--) return cudaErrorLaunchOutOfResources;
    launcher_require(grid.x >= 1 && grid.x <= launcher.most_blocks, "the grid is within its limit");
    snprintf(launcher.last_kernel, sizeof launcher.last_kernel, "%s", kernel->name);
    launcher.last_grid = grid.x;
    vns_begin((uint64_t)++launcher.launches);
    vns_sample_blocks(launcher.sample);
    kernel->stage(arguments[0]);
    vns_launch(grid, threads, shared_bytes, stream, false);
    return cudaSuccess;
}
