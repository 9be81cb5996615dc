/* The runtime's calls that allocate, copy and fill memory. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "state.h"

enum { GAP = 1 << 20, ALIGNMENT = 256, PITCH = 512, QUARANTINE = 32 };
#define CAPACITY ((size_t)40 << 30)

/* Freed memory keeps its addresses for a while, so that a use of it can be named. */
static vns_region *quarantine[QUARANTINE];
static unsigned freed;
static size_t allocated;

/* Small blocks have mappings of one size, which are used again: system calls would cost more than
 * most kernels do. */
static char *spare_mappings[QUARANTINE];
static unsigned spare_count;

static size_t mapped_bytes(size_t size) { return (size < GAP ? GAP : size) + 2 * GAP; }

static char *take_mapping(size_t size) {
    if (size < GAP && spare_count > 0) return spare_mappings[--spare_count];
    char *mapping = mmap(NULL, mapped_bytes(size), PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED) return NULL;
    madvise(mapping, mapped_bytes(size), MADV_NOHUGEPAGE);
    return mapping;
}

static void give_back_mapping(char *mapping, size_t size) {
    if (size < GAP && spare_count < QUARANTINE) {
        spare_mappings[spare_count++] = mapping;
    } else {
        munmap(mapping, mapped_bytes(size));
    }
}

static cudaError_t allocate(void **pointer, size_t size, vns_space space, uintptr_t place) {
    *pointer = NULL;
    if (size == 0) return cudaSuccess;
    char *mapping = size > CAPACITY - allocated ? NULL : take_mapping(size);
    if (!mapping) return vns_error(cudaErrorMemoryAllocation);
    allocated += size;
    *pointer = mapping + GAP + ALIGNMENT;
    if (space != VNS_GLOBAL && size < GAP) memset(*pointer, 0, size); /* or a replay would differ */
    vns_add_region((vns_region){.start = (uintptr_t)*pointer,
                                .size = size,
                                .space = space,
                                .starts_unwritten = space == VNS_GLOBAL,
                                .is_allocated = true,
                                .array = VNS_NO_ARRAY,
                                .allocated_at = place});
    return cudaSuccess;
}

static void *mapping_of(const vns_region *region) {
    return (void *)(region->start - ALIGNMENT - GAP);
}

static cudaError_t release(void *pointer, bool is_pinned, uintptr_t place) {
    if (!pointer) return cudaSuccess;
    vns_region *region = vns_region_at((uintptr_t)pointer);
    if (!region || !region->is_allocated || region->start != (uintptr_t)pointer ||
        region->space == VNS_FREED || (region->space == VNS_PINNED) != is_pinned) {
        vns_fault("crash", "%s frees %s", vns_line(place),
                  region && region->space == VNS_FREED ? "the same memory again"
                                                       : "a pointer that it did not allocate so");
    }
    vns_drop_history(region);
    region->space = VNS_FREED;
    allocated -= region->size;
    if (region->size >= GAP) madvise(mapping_of(region), region->size + 2 * GAP, MADV_DONTNEED);
    vns_region **slot = &quarantine[freed++ % QUARANTINE];
    if (*slot) {
        give_back_mapping(mapping_of(*slot), (*slot)->size);
        vns_remove_region(*slot);
    }
    *slot = region;
    return cudaSuccess;
}

cudaError_t cudaMalloc(void **pointer, size_t size) {
    return allocate(pointer, size, VNS_GLOBAL, VNS_CALLER);
}

cudaError_t cudaMallocAsync(void **pointer, size_t size, cudaStream_t stream) {
    (void)stream;
    return allocate(pointer, size, VNS_GLOBAL, VNS_CALLER);
}

cudaError_t cudaMallocPitch(void **pointer, size_t *pitch, size_t width, size_t height) {
    *pitch = (width + PITCH - 1) / PITCH * PITCH;
    return allocate(pointer, *pitch * height, VNS_GLOBAL, VNS_CALLER);
}

cudaError_t cudaMallocManaged(void **pointer, size_t size, unsigned flags) {
    (void)flags;
    return allocate(pointer, size, VNS_MANAGED, VNS_CALLER);
}

cudaError_t cudaMallocHost(void **pointer, size_t size) {
    return allocate(pointer, size, VNS_PINNED, VNS_CALLER);
}

cudaError_t cudaHostAlloc(void **pointer, size_t size, unsigned flags) {
    (void)flags;
    return allocate(pointer, size, VNS_PINNED, VNS_CALLER);
}

cudaError_t cudaFree(void *pointer) {
    if (pointer) vns_wait_for_device();
    return release(pointer, false, VNS_CALLER);
}

cudaError_t cudaFreeAsync(void *pointer, cudaStream_t stream) {
    (void)stream;
    return release(pointer, false, VNS_CALLER);
}

cudaError_t cudaFreeHost(void *pointer) {
    if (pointer) vns_wait_for_device();
    return release(pointer, true, VNS_CALLER);
}

cudaError_t cudaHostRegister(void *pointer, size_t size, unsigned flags) {
    (void)flags;
    vns_region *region = vns_region_at((uintptr_t)pointer);
    if (region && region->space != VNS_PAGEABLE)
        return vns_error(cudaErrorHostMemoryAlreadyRegistered);
    if (!region) {
        region = vns_add_region((vns_region){.start = (uintptr_t)pointer,
                                             .size = size,
                                             .array = VNS_NO_ARRAY,
                                             .name = "registered memory"});
    }
    region->space = VNS_PINNED;
    return cudaSuccess;
}

cudaError_t cudaHostUnregister(void *pointer) {
    vns_region *region = vns_region_at((uintptr_t)pointer);
    if (!region || region->space != VNS_PINNED || region->is_allocated) {
        return vns_error(cudaErrorHostMemoryNotRegistered);
    }
    vns_drop_history(region);
    region->space = VNS_PAGEABLE;
    if (region->array == VNS_NO_ARRAY) vns_remove_region(region);
    return cudaSuccess;
}

static vns_space space_of(const void *pointer) {
    const vns_region *region = vns_region_at((uintptr_t)pointer);
    return region && region->space != VNS_LITERALS ? region->space : VNS_PAGEABLE;
}

cudaError_t cudaHostGetDevicePointer(void **device, void *host, unsigned flags) {
    (void)flags;
    *device = host;
    return space_of(host) == VNS_PINNED ? cudaSuccess : vns_error(cudaErrorInvalidValue);
}

cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes *attributes,
                                     const void *pointer) {
    const vns_space space = space_of(pointer);
    *attributes = (struct cudaPointerAttributes){
        .type = space == VNS_MANAGED    ? cudaMemoryTypeManaged
                : space == VNS_PINNED   ? cudaMemoryTypeHost
                : space <= VNS_VARIABLE ? cudaMemoryTypeDevice
                                        : cudaMemoryTypeUnregistered,
        .devicePointer = space == VNS_PAGEABLE ? NULL : (void *)pointer,
        .hostPointer = space <= VNS_VARIABLE ? NULL : (void *)pointer};
    return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t *available, size_t *total) {
    *available = CAPACITY - allocated, *total = CAPACITY;
    return cudaSuccess;
}

void vns_refuse_symbol(uintptr_t address, const char *use, uintptr_t place) {
    const vns_region *region = vns_region_at(address);
    if (!region || !region->is_symbol || region->is_exported) return;
    vns_fault(
        "host pointer",
        "host code %s the address of %s at %s, but only cudaGetSymbolAddress gives it the device's",
        use, vns_variable_name(region->name), vns_line(place));
}

void vns_operation_access(const void *start, size_t size, bool writes, uintptr_t place) {
    const uintptr_t address = (uintptr_t)start;
    vns_region *region = size ? vns_require_region(address, size, writes, place) : NULL;
    if (!region) return;
    const size_t inside = region->start + region->size - address;
    vns_record_range(region, address, size < inside ? size : inside,
                     vns_record_now(place, writes ? VNS_WRITE : VNS_READ), 0);
}

void vns_library_access(const void *start, size_t size, bool writes) {
    vns_begin_operation(NULL, VNS_CALLER);
    vns_operation_access(start, size, writes, VNS_CALLER);
    vns_end_operation();
}

typedef struct rectangle {
    size_t width, height, to_pitch, from_pitch;
} rectangle;

/* Returns whether that end of a copy is pageable. A `static` buffer may be either side's. */
static bool check_end(const void *pointer, size_t size, bool should_be_host, bool is_inferred,
                      bool writes, uintptr_t place) {
    const vns_space space = space_of(pointer);
    if (space == VNS_GLOBAL && should_be_host && !is_inferred) {
        vns_fault("host pointer",
                  "the direction of the copy at %s takes its %s for the host's "
                  "memory, but it is the device's",
                  vns_line(place), writes ? "target" : "source");
    }
    const bool is_pageable = (space == VNS_PAGEABLE && (should_be_host || is_inferred)) ||
                             (space == VNS_VARIABLE && should_be_host);
    if (!is_pageable) vns_operation_access(pointer, size, writes, place);
    return is_pageable;
}

static cudaError_t copy(void *to, const void *from, rectangle shape, enum cudaMemcpyKind kind,
                        cudaStream_t stream, bool is_async, uintptr_t place) {
    if ((unsigned)kind > cudaMemcpyDefault) return vns_error(cudaErrorInvalidMemcpyDirection);
    if (shape.width > shape.to_pitch || shape.width > shape.from_pitch) {
        return vns_error(cudaErrorInvalidPitchValue);
    }
    if (shape.width == 0 || shape.height == 0) return cudaSuccess;
    const bool is_inferred = kind == cudaMemcpyDefault;
    const bool from_host = kind == cudaMemcpyHostToHost || kind == cudaMemcpyHostToDevice;
    const bool to_host = kind == cudaMemcpyHostToHost || kind == cudaMemcpyDeviceToHost;
    bool is_to_pageable = false;
    vns_begin_operation(stream, place);
    for (size_t row = 0; row < shape.height; row++) {
        const char *source = (const char *)from + row * shape.from_pitch;
        char *target = (char *)to + row * shape.to_pitch;
        check_end(source, shape.width, from_host, is_inferred, false, place);
        is_to_pageable = check_end(target, shape.width, to_host, is_inferred, true, place);
        memmove(target, source, shape.width);
    }
    vns_end_operation();
    /* The host waits for a copy into pageable memory, and never for one within the device. */
    if (is_to_pageable || (!is_async && kind != cudaMemcpyDeviceToDevice))
        vns_wait_for_stream(stream);
    return cudaSuccess;
}

static rectangle one_row(size_t size) { return (rectangle){size, 1, size, size}; }

static cudaError_t copy_by_address(void *to, const void *from, size_t size,
                                   enum cudaMemcpyKind kind, cudaStream_t stream, bool is_async,
                                   uintptr_t place) {
    vns_refuse_symbol((uintptr_t)to, "copies to", place);
    vns_refuse_symbol((uintptr_t)from, "copies from", place);
    return copy(to, from, one_row(size), kind, stream, is_async, place);
}

cudaError_t cudaMemcpy(void *to, const void *from, size_t size, enum cudaMemcpyKind kind) {
    return copy_by_address(to, from, size, kind, NULL, false, VNS_CALLER);
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t size, enum cudaMemcpyKind kind,
                            cudaStream_t stream) {
    return copy_by_address(to, from, size, kind, stream, true, VNS_CALLER);
}

cudaError_t cudaMemcpy2D(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                         size_t width, size_t height, enum cudaMemcpyKind kind) {
    return copy(to, from, (rectangle){width, height, to_pitch, from_pitch}, kind, NULL, false,
                VNS_CALLER);
}

cudaError_t cudaMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                              size_t width, size_t height, enum cudaMemcpyKind kind,
                              cudaStream_t stream) {
    return copy(to, from, (rectangle){width, height, to_pitch, from_pitch}, kind, stream, true,
                VNS_CALLER);
}

/* cuBLAS's own copies, of a matrix by columns. A vector is a matrix of one row. */
#define BLAS_COPIES(matrix, vector, kind)                                                          \
    VNS_CALL int matrix(int rows, int columns, int size, const void *from, int from_leading,       \
                        void *to, int to_leading) {                                                \
        const size_t each = (size_t)size;                                                          \
        const rectangle shape = {each * rows, columns, each * to_leading, each * from_leading};    \
        return copy(to, from, shape, kind, NULL, false, VNS_CALLER);                               \
    }                                                                                              \
    VNS_CALL int vector(int count, int size, const void *from, int from_step, void *to,            \
                        int to_step) {                                                             \
        const size_t each = (size_t)size;                                                          \
        const rectangle shape = {each, count, each * to_step, each * from_step};                   \
        return copy(to, from, shape, kind, NULL, false, VNS_CALLER);                               \
    }
BLAS_COPIES(cublasSetMatrix, cublasSetVector, cudaMemcpyHostToDevice)
BLAS_COPIES(cublasGetMatrix, cublasGetVector, cudaMemcpyDeviceToHost)

static bool is_variable(const vns_region *region) {
    return region && (region->is_mangled || region->space == VNS_LITERALS);
}

cudaError_t cudaGetSymbolAddress(void **address, const void *symbol) {
    vns_region *region = vns_region_at((uintptr_t)symbol);
    if (!is_variable(region)) return vns_error(cudaErrorInvalidSymbol);
    region->is_exported = true;
    *address = (void *)symbol;
    return cudaSuccess;
}

static char *in_symbol(const void *symbol, size_t offset, uintptr_t place) {
    if (!is_variable(vns_region_at((uintptr_t)symbol))) {
        vns_fault("host pointer", "the symbol at %s is no __device__ or __constant__ variable",
                  vns_line(place));
    }
    return (char *)symbol + offset;
}

cudaError_t cudaMemcpyToSymbol(const void *symbol, const void *from, size_t size, size_t offset,
                               enum cudaMemcpyKind kind) {
    return copy(in_symbol(symbol, offset, VNS_CALLER), from, one_row(size), kind, NULL, false,
                VNS_CALLER);
}

cudaError_t cudaMemcpyToSymbolAsync(const void *symbol, const void *from, size_t size,
                                    size_t offset, enum cudaMemcpyKind kind, cudaStream_t stream) {
    return copy(in_symbol(symbol, offset, VNS_CALLER), from, one_row(size), kind, stream, true,
                VNS_CALLER);
}

cudaError_t cudaMemcpyFromSymbol(void *to, const void *symbol, size_t size, size_t offset,
                                 enum cudaMemcpyKind kind) {
    return copy(to, in_symbol(symbol, offset, VNS_CALLER), one_row(size), kind, NULL, false,
                VNS_CALLER);
}

cudaError_t cudaMemcpyFromSymbolAsync(void *to, const void *symbol, size_t size, size_t offset,
                                      enum cudaMemcpyKind kind, cudaStream_t stream) {
    return copy(to, in_symbol(symbol, offset, VNS_CALLER), one_row(size), kind, stream, true,
                VNS_CALLER);
}

static cudaError_t fill(void *to, int byte, rectangle shape, cudaStream_t stream, uintptr_t place) {
    vns_refuse_symbol((uintptr_t)to, "fills", place);
    vns_begin_operation(stream, place);
    for (size_t row = 0; shape.width > 0 && row < shape.height; row++) {
        char *target = (char *)to + row * shape.to_pitch;
        vns_operation_access(target, shape.width, true, place);
        memset(target, byte, shape.width);
    }
    vns_end_operation();
    return cudaSuccess;
}

cudaError_t cudaMemset(void *to, int byte, size_t size) {
    fill(to, byte, one_row(size), NULL, VNS_CALLER);
    if (space_of(to) == VNS_PINNED || space_of(to) == VNS_MANAGED) vns_wait_for_stream(NULL);
    return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void *to, int byte, size_t size, cudaStream_t stream) {
    return fill(to, byte, one_row(size), stream, VNS_CALLER);
}

cudaError_t cudaMemset2D(void *to, size_t pitch, int byte, size_t width, size_t height) {
    return fill(to, byte, (rectangle){width, height, pitch}, NULL, VNS_CALLER);
}

cudaError_t cudaMemset2DAsync(void *to, size_t pitch, int byte, size_t width, size_t height,
                              cudaStream_t stream) {
    return fill(to, byte, (rectangle){width, height, pitch}, stream, VNS_CALLER);
}

/* The program is linked so that its malloc, free, new and delete come here: in a kernel they deal
 * in device memory. NOLINTBEGIN(bugprone-reserved-identifier) */
VNS_CALL void *__wrap_malloc(size_t size) {
    void *pointer = NULL;
    if (!vns.thread) return malloc(size);
    allocate(&pointer, size, VNS_GLOBAL, VNS_CALLER);
    return pointer;
}

VNS_CALL void __wrap_free(void *pointer) {
    if (vns.thread) {
        vns_settle_doubt();
        release(pointer, false, VNS_CALLER);
    } else {
        free(pointer);
    }
}

#define SAME_AS(name) __attribute__((alias("__wrap_" #name), visibility("default")))
void *__wrap__Znwm(size_t size) SAME_AS(malloc);
void *__wrap__Znam(size_t size) SAME_AS(malloc);
void __wrap__ZdlPv(void *pointer) SAME_AS(free);
void __wrap__ZdaPv(void *pointer) SAME_AS(free);
void __wrap__ZdlPvm(void *pointer) SAME_AS(free);
void __wrap__ZdaPvm(void *pointer) SAME_AS(free);
/* NOLINTEND(bugprone-reserved-identifier) */
