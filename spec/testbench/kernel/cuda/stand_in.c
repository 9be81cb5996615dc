/* Stands in for the CUDA runtime and NVRTC in the CUDA worker. It compiles a kernel with g++, and
 * runs its threads with the host launcher's scheduler. It knows one dimension and static shared
 * memory. */
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <nvrtc.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../../../gpu/launcher/threads.h"

static char name[128], command[512], *source, image[1 << 20];
static size_t image_size;
static cudaError_t fault;
static sigjmp_buf escape;

launcher_index stand_in_threads;

const char *nvrtcGetErrorString(nvrtcResult result) { return result ? "refused" : "none"; }

nvrtcResult nvrtcCreateProgram(nvrtcProgram *program, const char *text, const char *path, int count,
                               const char *const *texts, const char *const *names) {
    (void)program, (void)path, (void)count, (void)texts, (void)names;
    source = strdup(text);
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcAddNameExpression(nvrtcProgram program, const char *expression) {
    (void)program;
    snprintf(name, sizeof name, "%s", expression);
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetLoweredName(nvrtcProgram program, const char *expression, const char **out) {
    (void)program, (void)expression;
    *out = "launch";
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int count, const char *const *options) {
    (void)program, (void)count, (void)options;
    const int file = memfd_create("image", 0);
    snprintf(command, sizeof command,
             "g++ -O1 -shared -fPIC -include \"$STAND_IN_HEADER\" -x c++ - -o /proc/self/fd/%d",
             file);
    FILE *compiler = popen(command, "w");
    if (!compiler) return NVRTC_ERROR_COMPILATION;
    fprintf(compiler, "%s\nLAUNCHABLE(%s)\n", source, name);
    if (pclose(compiler) != 0) return NVRTC_ERROR_COMPILATION;
    image_size = (size_t)pread(file, image + sizeof image_size, sizeof image / 2, 0);
    memcpy(image, &image_size, sizeof image_size);
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, size_t *size) {
    (void)program;
    *size = sizeof image_size + image_size;
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char *out) {
    (void)program;
    memcpy(out, image, sizeof image_size + image_size);
    return NVRTC_SUCCESS;
}

const char *cudaGetErrorName(cudaError_t error) {
    return error == cudaErrorIllegalAddress ? "cudaErrorIllegalAddress" : "cudaErrorOther";
}

const char *cudaGetErrorString(cudaError_t error) {
    return error == cudaErrorIllegalAddress ? "an illegal memory access" : "a bad launch";
}

cudaError_t cudaGetDeviceCount(int *count) {
    *count = 1;
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) { return device == 0 ? fault : cudaErrorInvalidDevice; }
cudaError_t cudaDeviceSynchronize(void) { return fault; }

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attribute, int device) {
    (void)device;
    *value = attribute == cudaDevAttrComputeCapabilityMajor ? 9 : 0;
    return cudaSuccess;
}

cudaError_t cudaMalloc(void **out, size_t bytes) {
    return posix_memalign(out, 256, bytes) == 0 ? fault : cudaErrorMemoryAllocation;
}

cudaError_t cudaFree(void *start) {
    free(start);
    return fault;
}

cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind) {
    (void)kind;
    if (!fault) memcpy(to, from, bytes);
    return fault;
}

cudaError_t cudaLibraryLoadData(cudaLibrary_t *library, const void *data, enum cudaJitOption *jit,
                                void **jit_values, unsigned jit_count,
                                enum cudaLibraryOption *options, void **values, unsigned count) {
    (void)jit, (void)jit_values, (void)jit_count, (void)options, (void)values, (void)count;
    const int file = memfd_create("image", 0);
    memcpy(&image_size, data, sizeof image_size);
    if (write(file, (const char *)data + sizeof image_size, image_size) < 0) abort();
    snprintf(command, sizeof command, "/proc/self/fd/%d", file);
    *library = dlopen(command, RTLD_NOW);
    return *library ? cudaSuccess : cudaErrorInvalidKernelImage;
}

cudaError_t cudaLibraryGetKernel(cudaKernel_t *kernel, cudaLibrary_t library, const char *symbol) {
    *kernel = dlsym(library, symbol);
    return *kernel ? cudaSuccess : cudaErrorSymbolNotFound;
}

static void on_bad_address(int number) { siglongjmp(escape, number); }

/* A bad address is sticky, as on a GPU: every later call in the process fails. */
cudaError_t cudaLaunchKernel(const void *function, dim3 grid, dim3 threads, void **arguments,
                             size_t shared_bytes, cudaStream_t stream) {
    if (threads.x > LAUNCHER_MAX_THREADS || grid.y * grid.z * threads.y * threads.z != 1 ||
        grid.x == 0 || shared_bytes || stream) {
        return cudaErrorInvalidConfiguration;
    }
    signal(SIGSEGV, on_bad_address);
    if (sigsetjmp(escape, 1)) fault = cudaErrorIllegalAddress;
    stand_in_threads.x = threads.x;
    launcher_grid.x = grid.x;
    for (launcher_block.x = 0; !fault && launcher_block.x < grid.x; launcher_block.x++) {
        launcher_run_block((launcher_kernel)function, arguments, threads.x, false);
    }
    return cudaSuccess;
}
