/* Runs a kernel on a GPU, with each array between zones of poison. A write there is seen
 * afterwards, and a read spoils the result. An error of the device ends the process, sticky or not.
 */
#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "worker.h"

enum { ZONE = 1 << 14, DEVICE_ALIGNMENT = 256 };

/* One array's block on the device, and its copy on the host. A `host` array has only the copy. */
typedef struct block {
    char *device;
    vnw_region host;
    size_t capacity;
} block;

static block blocks[VNW_MOST_ARGUMENTS];

__attribute__((visibility("default"))) const int64_t *vnw_launch_numbers(void) {
    return vnw_current()->request.launch;
}

static void require(cudaError_t error) {
    if (error == cudaSuccess) return;
    vnw_give_up(VNW_NO_DEVICE, "%s (%s)", cudaGetErrorString(error), cudaGetErrorName(error));
}

static const char *kind_of(cudaError_t error) {
    switch (error) {
    case cudaErrorInvalidConfiguration:
    case cudaErrorInvalidValue:
    case cudaErrorLaunchOutOfResources:
    case cudaErrorCooperativeLaunchTooLarge: return "invalid launch";
    case cudaErrorMisalignedAddress: return "misaligned access";
    default: return "crash";
    }
}

/* An error that the launcher has not taken counts too. */
static void finish(void) {
    cudaError_t error = cudaDeviceSynchronize();
    if (error == cudaSuccess) error = cudaGetLastError();
    if (error == cudaErrorNoKernelImageForDevice || error == cudaErrorUnsupportedPtxVersion) {
        require(error);
    }
    if (error == cudaSuccess) return;
    vnw_fault(kind_of(error), "the device reports: %s (%s)", cudaGetErrorString(error),
              cudaGetErrorName(error));
}

static _Noreturn void print_architecture(void) {
    int major = 0, minor = 0;
    const bool is_known =
        cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0) == cudaSuccess &&
        cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, 0) == cudaSuccess;
    if (is_known) printf("%d%d\n", major, minor);
    exit(is_known ? EXIT_SUCCESS : EXIT_FAILURE);
}

/* The words are "architecture", or those of vnw_load. */
const char *vnw_open(int count, char **words) {
    if (count == 2 && strcmp(words[1], "architecture") == 0) print_architecture();
    int devices = 0;
    const cudaError_t error = cudaGetDeviceCount(&devices);
    if (error != cudaSuccess || devices == 0) {
        vnw_give_up(VNW_NO_DEVICE, "the kernel compiles, but there is no usable GPU to run it: %s",
                    cudaGetErrorString(error != cudaSuccess ? error : cudaErrorNoDevice));
    }
    require(cudaSetDevice(0));
    return vnw_load(count - 1, words + 1);
}

static void upload(size_t from, size_t to, void *context) {
    const block *b = context;
    require(cudaMemcpy(b->device + from, b->host.bytes + from, to - from, cudaMemcpyHostToDevice));
}

static void download(size_t from, size_t to, void *context) {
    const block *b = context;
    require(cudaMemcpy(b->host.bytes + from, b->device + from, to - from, cudaMemcpyDeviceToHost));
}

static char *place(vnw_call *call, int index) {
    const bool is_host = call->arguments[index].flags & VNW_ON_HOST;
    vnw_placement *placement = &call->placements[index];
    placement->offset = ZONE + (placement->offset == VNW_AT_END ? 0 : placement->offset);
    placement->padding += ZONE;
    block *b = &blocks[index];
    char *host = b->host.bytes;
    b->host = vnw_measure(call, index, DEVICE_ALIGNMENT);
    if (b->host.size > b->capacity) {
        if (b->device) require(cudaFree(b->device));
        free(host);
        b->capacity = b->host.size;
        if (!is_host) require(cudaMalloc((void **)&b->device, b->capacity));
        host = aligned_alloc(DEVICE_ALIGNMENT, b->capacity);
        if (!host) vnw_give_up(VNW_REFUSED, "no memory for %zu bytes", b->capacity);
    }
    b->host.bytes = host;
    vnw_lay_out(call, index, b->host);
    if (!is_host) vnw_each_part(call, index, b->host, upload, b);
    return (is_host ? host : b->device) + b->host.start;
}

void vnw_run(vnw_call *call) {
    const int count = (int)call->request.count;
    for (int i = 0; i < count; i++) {
        const bool is_array = call->arguments[i].flags & VNW_ARRAY;
        call->pointers[i] = is_array && call->placements[i].owner == i ? place(call, i) : NULL;
    }
    for (int i = 0; i < count; i++) call->pointers[i] = call->pointers[call->placements[i].owner];
    vnw_prepare(call);
    require(cudaDeviceSynchronize()); /* a non-blocking stream would not wait for the uploads */
    vnw_repeat(call, 1);
    for (int i = 0; i < count; i++) {
        block *b = &blocks[i];
        if (call->placements[i].owner == i && b->device)
            vnw_each_part(call, i, b->host, download, b);
    }
    for (int i = 0; i < count; i++) {
        if (call->pointers[i]) vnw_inspect(call, i, blocks[call->placements[i].owner].host);
    }
}

void vnw_repeat(vnw_call *call, int64_t times) {
    for (int64_t i = 0; i < times; i++) vnw_invoke(call);
    finish();
}
