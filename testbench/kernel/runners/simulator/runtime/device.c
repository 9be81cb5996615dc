/* What the runtime says about the simulated device, its errors, and the hints that it ignores. */
#include <stdio.h>

#include "state.h"

enum { REGISTERS = 64 << 10, CONSTANT_BYTES = 64 << 10, SHARED_PER_MULTIPROCESSOR = 164 << 10 };

static cudaError_t last_error;

cudaError_t vns_error(cudaError_t error) { return last_error = error; }
cudaError_t cudaPeekAtLastError(void) { return last_error; }

cudaError_t cudaGetLastError(void) {
    const cudaError_t error = last_error;
    last_error = cudaSuccess;
    return error;
}

#define NAMED(error)                                                                               \
    case error: return #error

const char *cudaGetErrorName(cudaError_t error) {
    switch (error) {
        NAMED(cudaSuccess);
        NAMED(cudaErrorInvalidValue);
        NAMED(cudaErrorMemoryAllocation);
        NAMED(cudaErrorInvalidConfiguration);
        NAMED(cudaErrorInvalidPitchValue);
        NAMED(cudaErrorInvalidSymbol);
        NAMED(cudaErrorInvalidMemcpyDirection);
        NAMED(cudaErrorInvalidDevice);
        NAMED(cudaErrorInvalidResourceHandle);
        NAMED(cudaErrorIllegalAddress);
        NAMED(cudaErrorHostMemoryAlreadyRegistered);
        NAMED(cudaErrorHostMemoryNotRegistered);
    default: return "cudaErrorUnknown";
    }
}

const char *cudaGetErrorString(cudaError_t error) {
    return error == cudaSuccess ? "no error" : cudaGetErrorName(error);
}

static cudaError_t require_device(int device) {
    return device == 0 ? cudaSuccess : vns_error(cudaErrorInvalidDevice);
}

static cudaError_t give(int *out, int value) {
    *out = value;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count) { return give(count, 1); }
cudaError_t cudaGetDevice(int *device) { return give(device, 0); }
cudaError_t cudaSetDevice(int device) { return require_device(device); }
cudaError_t cudaDriverGetVersion(int *version) { return give(version, CUDART_VERSION); }
cudaError_t cudaRuntimeGetVersion(int *version) { return give(version, CUDART_VERSION); }
cudaError_t cudaDeviceReset(void) { return cudaDeviceSynchronize(); }

cudaError_t cudaDeviceGetStreamPriorityRange(int *least, int *greatest) {
    if (least) *least = 0;
    if (greatest) *greatest = -1;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *properties, int device) {
    *properties = (struct cudaDeviceProp){
        .name = "vernier simulator",
        .major = 8,
        .multiProcessorCount = VNS_MULTIPROCESSORS,
        .warpSize = VNS_WARP,
        .maxThreadsPerBlock = VNS_MOST_THREADS,
        .maxThreadsDim = {VNS_MOST_THREADS, VNS_MOST_THREADS, 64},
        .maxGridSize = {INT32_MAX, UINT16_MAX, UINT16_MAX},
        .maxThreadsPerMultiProcessor = VNS_THREADS_PER_MULTIPROCESSOR,
        .maxBlocksPerMultiProcessor = VNS_BLOCKS_PER_MULTIPROCESSOR,
        .sharedMemPerBlock = VNS_USUAL_SHARED,
        .sharedMemPerBlockOptin = VNS_MOST_SHARED,
        .sharedMemPerMultiprocessor = SHARED_PER_MULTIPROCESSOR,
        .regsPerBlock = REGISTERS,
        .regsPerMultiprocessor = REGISTERS,
        .totalConstMem = CONSTANT_BYTES,
        .l2CacheSize = 4 << 20,
        .memoryBusWidth = 512,
        .memPitch = INT32_MAX,
        .asyncEngineCount = 2,
        .concurrentKernels = 1,
        .canMapHostMemory = 1,
        .unifiedAddressing = 1,
        .managedMemory = 1,
        .concurrentManagedAccess = 1,
        .cooperativeLaunch = 1,
        .memoryPoolsSupported = 1,
    };
    size_t available = 0;
    cudaMemGetInfo(&available, &properties->totalGlobalMem);
    return require_device(device);
}

#define FROM(attribute, field)                                                                     \
    case cudaDevAttr##attribute: return give(value, (int)p.field)

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attribute, int device) {
    enum { KILOHERTZ = 1000 * 1000 };
    struct cudaDeviceProp p;
    if (cudaGetDeviceProperties(&p, device) != cudaSuccess) return cudaErrorInvalidDevice;
    switch (attribute) {
        FROM(ComputeCapabilityMajor, major);
        FROM(ComputeCapabilityMinor, minor);
        FROM(MultiProcessorCount, multiProcessorCount);
        FROM(WarpSize, warpSize);
        FROM(MaxThreadsPerBlock, maxThreadsPerBlock);
        FROM(MaxBlockDimX, maxThreadsDim[0]);
        FROM(MaxBlockDimY, maxThreadsDim[1]);
        FROM(MaxBlockDimZ, maxThreadsDim[2]);
        FROM(MaxGridDimX, maxGridSize[0]);
        FROM(MaxGridDimY, maxGridSize[1]);
        FROM(MaxGridDimZ, maxGridSize[2]);
        FROM(MaxThreadsPerMultiProcessor, maxThreadsPerMultiProcessor);
        FROM(MaxBlocksPerMultiprocessor, maxBlocksPerMultiProcessor);
        FROM(MaxSharedMemoryPerBlock, sharedMemPerBlock);
        FROM(MaxSharedMemoryPerBlockOptin, sharedMemPerBlockOptin);
        FROM(MaxSharedMemoryPerMultiprocessor, sharedMemPerMultiprocessor);
        FROM(MaxRegistersPerBlock, regsPerBlock);
        FROM(MaxRegistersPerMultiprocessor, regsPerMultiprocessor);
        FROM(TotalConstantMemory, totalConstMem);
        FROM(L2CacheSize, l2CacheSize);
        FROM(GlobalMemoryBusWidth, memoryBusWidth);
        FROM(AsyncEngineCount, asyncEngineCount);
        FROM(ConcurrentKernels, concurrentKernels);
        FROM(CanMapHostMemory, canMapHostMemory);
        FROM(UnifiedAddressing, unifiedAddressing);
        FROM(ManagedMemory, managedMemory);
        FROM(ConcurrentManagedAccess, concurrentManagedAccess);
        FROM(CooperativeLaunch, cooperativeLaunch);
        FROM(MemoryPoolsSupported, memoryPoolsSupported);
        FROM(PageableMemoryAccess, pageableMemoryAccess);
        FROM(Integrated, integrated);
        FROM(ClusterLaunch, clusterLaunch);
    case cudaDevAttrComputeMode: return give(value, cudaComputeModeDefault);
    case cudaDevAttrClockRate:
    case cudaDevAttrMemoryClockRate: return give(value, KILOHERTZ);
    default:
        vns_fault(NULL, "%s: attribute %d of the device is not simulated", vns_line(VNS_CALLER),
                  (int)attribute);
    }
}

/* Hints change no result, so they have nothing to do. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, const void *kernel,
                                                                   int threads, size_t shared,
                                                                   unsigned flags) {
    return give(blocks, (int)vns_blocks_per_multiprocessor((unsigned)threads, shared));
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *kernel,
                                                          int threads, size_t shared) {
    return give(blocks, (int)vns_blocks_per_multiprocessor((unsigned)threads, shared));
}

cudaError_t cudaFuncSetCacheConfig(const void *kernel, enum cudaFuncCache c) { return cudaSuccess; }
cudaError_t cudaDeviceSetCacheConfig(enum cudaFuncCache cache) { return cudaSuccess; }
cudaError_t cudaDeviceSetLimit(enum cudaLimit limit, size_t value) { return cudaSuccess; }
cudaError_t cudaSetDeviceFlags(unsigned flags) { return cudaSuccess; }
VNS_CALL cudaError_t cudaProfilerStart(void) { return cudaSuccess; }
VNS_CALL cudaError_t cudaProfilerStop(void) { return cudaSuccess; }

#if CUDART_VERSION < 13000
#define LOCATION int device
#define LOCATION_AND_FLAGS int device
#else
#define LOCATION struct cudaMemLocation location
#define LOCATION_AND_FLAGS LOCATION, unsigned flags
#endif

cudaError_t cudaMemPrefetchAsync(const void *start, size_t size, LOCATION_AND_FLAGS,
                                 cudaStream_t stream) {
    return cudaSuccess;
}

cudaError_t cudaMemAdvise(const void *start, size_t size, enum cudaMemoryAdvise advice, LOCATION) {
    return cudaSuccess;
}

cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void *start, size_t size,
                                     unsigned flags) {
    return cudaSuccess;
}

cudaError_t cudaStreamSetAttribute(cudaStream_t stream, cudaStreamAttrID attribute,
                                   const cudaStreamAttrValue *value) {
    return cudaSuccess;
}

cudaError_t cudaCtxResetPersistingL2Cache(void) { return cudaSuccess; }
cudaError_t cudaDeviceSetSharedMemConfig(enum cudaSharedMemConfig banks) { return cudaSuccess; }

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t *pool, int device) {
    *pool = NULL;
    return require_device(device);
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, enum cudaMemPoolAttr attribute,
                                    void *value) {
    return cudaSuccess;
}
