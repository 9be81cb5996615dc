/* Launches a CUDA kernel, with each array between zones of poison. A write there is seen
 * afterwards, and a read spoils the result. An error of the device ends the process, sticky or not.
 */
#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "compile.h"
#include "worker.h"

enum { ZONE = 1 << 14, USUAL_ARCHITECTURE = 90, USUAL_SHARED_LIMIT = 48 << 10 };

/* One argument's block on the device, and its copy on the host. */
typedef struct region {
    char *device, *host;
    size_t capacity, size, start;
} region;

static region regions[VNW_MOST_ARGUMENTS];
static cudaKernel_t kernel;
static void *values[VNW_MOST_ARGUMENTS], *pointers[VNW_MOST_ARGUMENTS]; /* of the last call */

static void require(cudaError_t error, vnw_outcome outcome) {
    if (error == cudaSuccess) return;
    vnw_give_up(outcome, "%s (%s)", cudaGetErrorString(error), cudaGetErrorName(error));
}

/* With no GPU a kernel is still compiled, so that its errors show. */
static int architecture(void) {
    int count = 0, major = 0, minor = 0;
    const bool is_known =
        cudaGetDeviceCount(&count) == cudaSuccess && count > 0 &&
        cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0) == cudaSuccess &&
        cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, 0) == cudaSuccess;
    return is_known ? 10 * major + minor : USUAL_ARCHITECTURE;
}

/* The words are "compile" and what vnw_compile takes, or "run", an image and a mangled name. */
void vnw_open(int count, char **words) {
    static char *image; /* the runtime may read it for as long as the kernel lives */
    if (count > 1 && strcmp(words[1], "compile") == 0) {
        exit(vnw_compile(count - 2, words + 2, architecture()));
    }
    if (count != 4) vnw_give_up(VNW_REFUSED, "the worker takes an image and a name");
    int devices = 0;
    const cudaError_t error = cudaGetDeviceCount(&devices);
    if (error != cudaSuccess || devices == 0) {
        vnw_give_up(VNW_NO_DEVICE, "the kernel compiles, but there is no usable GPU to run it: %s",
                    cudaGetErrorString(error != cudaSuccess ? error : cudaErrorNoDevice));
    }
    struct stat facts;
    FILE *file = fopen(words[2], "rb");
    if (!file || fstat(fileno(file), &facts) != 0 || !(image = calloc(facts.st_size + 1, 1)) ||
        fread(image, facts.st_size, 1, file) != 1) {
        vnw_give_up(VNW_REFUSED, "cannot read the compiled kernel");
    }
    fclose(file);
    cudaLibrary_t library = NULL;
    require(cudaSetDevice(0), VNW_NO_DEVICE);
    require(cudaLibraryLoadData(&library, image, NULL, NULL, 0, NULL, NULL, 0), VNW_NO_DEVICE);
    require(cudaLibraryGetKernel(&kernel, library, words[3]), VNW_NO_DEVICE);
}

static char *place(const vnw_call *call, int index) {
    const vnw_argument *argument = &call->arguments[index];
    region *r = &regions[index];
    r->start = ZONE + (argument->placement == VNW_AT_END ? 0 : (size_t)argument->placement);
    r->size = r->start + (size_t)argument->size + ZONE;
    if (r->size > r->capacity) {
        if (r->device) require(cudaFree(r->device), VNW_REFUSED);
        free(r->host);
        r->capacity = r->size;
        require(cudaMalloc((void **)&r->device, r->capacity), VNW_REFUSED);
        r->host = malloc(r->capacity);
        if (!r->host) vnw_give_up(VNW_REFUSED, "no memory for %zu bytes", r->capacity);
    }
    vnw_lay_out(call, index, r->host, r->size, r->start);
    require(cudaMemcpy(r->device, r->host, r->size, cudaMemcpyHostToDevice), VNW_REFUSED);
    return r->device + r->start;
}

/* A grid or a block with no threads is no launch, which is how a size of 0 is usually met. */
static void launch(const vnw_request *request, int64_t times) {
    const int64_t *g = request->grid, *b = request->block;
    if (!g[0] || !g[1] || !g[2] || !b[0] || !b[1] || !b[2]) return;
    const dim3 grid = {(unsigned)g[0], (unsigned)g[1], (unsigned)g[2]};
    const dim3 block = {(unsigned)b[0], (unsigned)b[1], (unsigned)b[2]};
    if (request->shared > USUAL_SHARED_LIMIT) {
        require(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                     (int)request->shared),
                VNW_DEVICE_FAULT);
    }
    for (int64_t i = 0; i < times; i++) {
        require(cudaLaunchKernel(kernel, grid, block, values, (size_t)request->shared, NULL),
                VNW_DEVICE_FAULT);
    }
    require(cudaDeviceSynchronize(), VNW_DEVICE_FAULT);
}

void vnw_run(vnw_call *call) {
    const int count = (int)call->request.count;
    for (int i = 0; i < count; i++) {
        pointers[i] = call->arguments[i].role == VNW_SCALAR ? NULL : place(call, i);
        values[i] = pointers[i] ? (void *)&pointers[i] : call->data[i];
    }
    launch(&call->request, 1);
    for (int i = 0; i < count; i++) {
        const region *r = &regions[i];
        if (!pointers[i]) continue;
        require(cudaMemcpy(r->host, r->device, r->size, cudaMemcpyDeviceToHost), VNW_DEVICE_FAULT);
        vnw_inspect(call, i, r->host, r->size, r->start);
    }
}

void vnw_repeat(vnw_call *call, int64_t times) { launch(&call->request, times); }
