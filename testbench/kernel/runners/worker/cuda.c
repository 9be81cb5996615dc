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
    char *device;
    vnw_region host;
    size_t capacity;
} region;

static region regions[VNW_MOST_ARGUMENTS];
static cudaKernel_t kernel;
static void *values[VNW_MOST_ARGUMENTS]; /* of the last call */

static void require(cudaError_t error, vnw_outcome outcome) {
    if (error == cudaSuccess) return;
    if (outcome == VNW_FAULT) {
        vnw_fault("crash", "the device reports: %s (%s)", cudaGetErrorString(error),
                  cudaGetErrorName(error));
    }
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
const char *vnw_open(int count, char **words) {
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
    return "";
}

static char *place(vnw_call *call, int index) {
    enum { DEVICE_ALIGNMENT = 256 };
    vnw_placement *placement = &call->placements[index];
    placement->offset = ZONE + (placement->offset == VNW_AT_END ? 0 : placement->offset);
    placement->padding += ZONE;
    region *r = &regions[index];
    char *host = r->host.bytes;
    r->host = vnw_measure(call, index, DEVICE_ALIGNMENT);
    if (r->host.size > r->capacity) {
        if (r->device) require(cudaFree(r->device), VNW_NO_DEVICE);
        free(host);
        r->capacity = r->host.size;
        require(cudaMalloc((void **)&r->device, r->capacity), VNW_NO_DEVICE);
        host = malloc(r->capacity);
        if (!host) vnw_give_up(VNW_REFUSED, "no memory for %zu bytes", r->capacity);
    }
    r->host.bytes = host;
    vnw_lay_out(call, index, r->host);
    require(cudaMemcpy(r->device, host, r->host.size, cudaMemcpyHostToDevice), VNW_NO_DEVICE);
    return r->device + r->host.start;
}

/* A grid or a block with no threads is no launch, which is how a size of 0 is usually met. */
static void launch(const vnw_request *request, int64_t times) {
    const int64_t *g = request->launch, *b = g + 3, shared = g[6];
    if (!g[0] || !g[1] || !g[2] || !b[0] || !b[1] || !b[2]) return;
    const dim3 grid = {(unsigned)g[0], (unsigned)g[1], (unsigned)g[2]};
    const dim3 block = {(unsigned)b[0], (unsigned)b[1], (unsigned)b[2]};
    if (shared > USUAL_SHARED_LIMIT) {
        require(
            cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, (int)shared),
            VNW_FAULT);
    }
    for (int64_t i = 0; i < times; i++) {
        require(cudaLaunchKernel(kernel, grid, block, values, (size_t)shared, NULL), VNW_FAULT);
    }
    require(cudaDeviceSynchronize(), VNW_FAULT);
}

void vnw_run(vnw_call *call) {
    const int count = (int)call->request.count;
    for (int i = 0; i < count; i++) {
        const bool is_array = call->arguments[i].flags & VNW_ARRAY;
        call->pointers[i] = is_array && call->placements[i].owner == i ? place(call, i) : NULL;
        values[i] = is_array ? (void *)&call->pointers[call->placements[i].owner] : call->data[i];
    }
    launch(&call->request, 1);
    for (int i = 0; i < count; i++) {
        const region *r = &regions[call->placements[i].owner];
        if (!(call->arguments[i].flags & VNW_ARRAY)) continue;
        require(cudaMemcpy(r->host.bytes, r->device, r->host.size, cudaMemcpyDeviceToHost),
                VNW_FAULT);
        vnw_inspect(call, i, r->host);
    }
}

void vnw_repeat(vnw_call *call, int64_t times) { launch(&call->request, times); }
