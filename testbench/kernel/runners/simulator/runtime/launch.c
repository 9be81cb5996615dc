/* Launches, and the limits on them. A launch that a GPU would refuse is a fault at once, whether or
 * not the launcher would have looked at the error. */
#include <string.h>
#include <xmmintrin.h>

#include "state.h"

enum {
    MOST_PARAMETER_BYTES = 32764,
    MOST_PARAMETERS = 1024,
    MOST_GRID_SIDE = 65535,
    MOST_BLOCK_DEPTH = 64,
    SHARED_GAP = 1 << 20, /* as in the assembly below */
    SHARED_PER_MULTIPROCESSOR = 164 << 10,
    RESERVED_SHARED = 1 << 10,
    COOPERATIVE_MULTIPROCESSORS = 108, /* an A100's, for grids of a fixed size */
    FLUSH_SUBNORMALS = 0x8040,
};

extern dim3 blockDim, gridDim;

/* Every `extern __shared__` array starts here. The gaps around it catch stray accesses. */
extern char vns_dynamic_shared[];
__asm__(".pushsection .bss\n"
        "  .balign 4096\n"
        "  .skip 1 << 20\n"
        "  .globl vns_dynamic_shared\n"
        "vns_dynamic_shared: .skip 1 << 20\n"
        ".popsection\n");

static bool flushes_subnormals;
void vns_flush_subnormals(void) { flushes_subnormals = true; }

typedef struct kernel {
    const void *function;
    vns_caller caller;
    int most_dynamic_shared; /* 0 until it opts in */
} kernel;

static kernel *kernels;
static size_t kernel_count, kernel_capacity;

static struct {
    const char *name;
    void (*run)(const void *);
    uintptr_t inside; /* a place in the __global__ function */
    int most_threads;
    size_t size;
    _Alignas(VNS_PAGE) char parameters[MOST_PARAMETER_BYTES];
} staged;

static struct {
    uint64_t number;
    uintptr_t place;
    size_t static_shared, dynamic_shared;
} current;

bool vns_is_near_dynamic_shared(uintptr_t address) {
    return address - (uintptr_t)vns_dynamic_shared + SHARED_GAP < 2 * SHARED_GAP;
}

static kernel *kernel_of(const void *function) {
    for (size_t i = 0; i < kernel_count; i++) {
        if (kernels[i].function == function) return &kernels[i];
    }
    kernels = vns_grow(kernels, kernel_count, &kernel_capacity, sizeof *kernels);
    kernels[kernel_count] = (kernel){function};
    return &kernels[kernel_count++];
}

void vns_register_kernel(const void *function, vns_caller caller) {
    kernel_of(function)->caller = caller;
}

void vns_require_nothing_staged(void) {
    if (!staged.run) return;
    vns_fault(NULL,
              "%s is a __global__ function, so it needs a launch, which gives its grid and "
              "block for the sizes",
              staged.name);
}

void vns_stage(const char *name, void (*run)(const void *), const void *parameters, size_t size,
               int most_threads) {
    if (vns.thread) {
        vns_fault(NULL, "%s: a launch from a kernel is not simulated", vns_line(VNS_CALLER));
    }
    vns_require_nothing_staged();
    if (size > MOST_PARAMETER_BYTES) {
        vns_fault("invalid launch", "%s has %zu bytes of parameters, and the limit is %d", name,
                  size, MOST_PARAMETER_BYTES);
    }
    staged.name = name, staged.run = run, staged.most_threads = most_threads;
    staged.inside = VNS_CALLER, staged.size = size;
    memcpy(staged.parameters, parameters, size);
}

static _Noreturn void refuse_launch(const char *reason) {
    vns_fault("invalid launch", "%s<<<(%u, %u, %u), (%u, %u, %u), %zu>>> at %s is refused: %s",
              staged.name, gridDim.x, gridDim.y, gridDim.z, blockDim.x, blockDim.y, blockDim.z,
              current.dynamic_shared, vns_line(current.place), reason);
}

static void check_shared(void) {
    const size_t total = current.static_shared + current.dynamic_shared;
    if (total <= VNS_USUAL_SHARED) return;
    if (current.static_shared > VNS_USUAL_SHARED) {
        refuse_launch("its static shared memory passes 48 KiB");
    }
    if (total > VNS_MOST_SHARED) refuse_launch("its shared memory passes 163 KiB");
    const int most = kernel_of((void *)vns_function_at(staged.inside))->most_dynamic_shared;
    if (current.dynamic_shared > (size_t)most) {
        refuse_launch(vns_text("%zu bytes of shared memory need cudaFuncSetAttribute to raise "
                               "cudaFuncAttributeMaxDynamicSharedMemorySize",
                               total));
    }
}

/* Which variables a kernel has is known only as it uses them. */
void vns_use_static_shared(vns_region *region) {
    if (vns_is_near_dynamic_shared(region->start) || region->counted_in == current.number) return;
    region->counted_in = current.number;
    current.static_shared += region->size;
    check_shared();
}

static void check_geometry(void) {
    const dim3 g = gridDim, b = blockDim;
    if (!g.x || !g.y || !g.z) refuse_launch("the grid is empty");
    if (!b.x || !b.y || !b.z) refuse_launch("the block is empty");
    if (g.x > INT32_MAX) refuse_launch("gridDim.x passes 2^31 - 1");
    if (g.y > MOST_GRID_SIDE || g.z > MOST_GRID_SIDE) {
        refuse_launch("gridDim.y and gridDim.z may be 65535 at most");
    }
    if (b.z > MOST_BLOCK_DEPTH) refuse_launch("blockDim.z may be 64 at most");
    if ((double)b.x * b.y * b.z > VNS_MOST_THREADS) {
        refuse_launch("a block may have 1024 threads at most");
    }
    if (staged.most_threads > 0 && b.x * b.y * b.z > (unsigned)staged.most_threads) {
        refuse_launch(vns_text("its __launch_bounds__ allow %d threads", staged.most_threads));
    }
}

static void check_parameters(void) {
    for (uintptr_t at = 0, word; at + sizeof word <= staged.size; at += sizeof word) {
        memcpy(&word, staged.parameters + at, sizeof word);
        vns_refuse_symbol(word, "gives a kernel", current.place);
    }
}

unsigned vns_blocks_per_multiprocessor(unsigned threads, size_t shared) {
    const size_t warps = (threads + VNS_WARP - 1) / VNS_WARP;
    const size_t by_threads = VNS_THREADS_PER_MULTIPROCESSOR / VNS_WARP / (warps ? warps : 1);
    const size_t by_shared = SHARED_PER_MULTIPROCESSOR / (shared + RESERVED_SHARED);
    const size_t least = by_threads < by_shared ? by_threads : by_shared;
    return least < VNS_BLOCKS_PER_MULTIPROCESSOR ? (unsigned)least : VNS_BLOCKS_PER_MULTIPROCESSOR;
}

static void run_staged(unsigned most_resident) {
    static vns_region *parameters;
    if (!parameters) {
        parameters = vns_add_region((vns_region){.start = (uintptr_t)staged.parameters,
                                                 .size = sizeof staged.parameters,
                                                 .space = VNS_LITERALS,
                                                 .is_read_only = true,
                                                 .array = VNS_NO_ARRAY,
                                                 .name = "the kernel's parameters"});
    }
    vns_region *shared = vns_add_region((vns_region){.start = (uintptr_t)vns_dynamic_shared,
                                                     .size = current.dynamic_shared,
                                                     .space = VNS_SHARED,
                                                     .starts_unwritten = true,
                                                     .array = VNS_NO_ARRAY,
                                                     .name = "the dynamic shared memory"});
    const unsigned mode = _mm_getcsr();
    if (flushes_subnormals) _mm_setcsr(mode | FLUSH_SUBNORMALS);
    vns.kernel = staged.name;
    vns_run_grid(staged.run, staged.parameters, most_resident);
    _mm_setcsr(mode);
    vns_settle_seeds();
    vns.kernel = NULL;
    vns_drop_shared();
    vns_remove_region(shared);
    vns_forget_facts();
    staged.run = NULL;
}

static void launch(dim3 grid, dim3 block, size_t shared, cudaStream_t stream, bool is_cooperative,
                   uintptr_t place) {
    if (!staged.run)
        vns_fault(NULL, "%s: what is launched is no __global__ function", vns_line(place));
    gridDim = grid, blockDim = block;
    current.number++;
    current.place = place, current.static_shared = 0, current.dynamic_shared = shared;
    check_geometry();
    check_parameters();
    check_shared();
    vns.threads = block.x * block.y * block.z;
    vns.is_cooperative = is_cooperative;
    const unsigned most_resident =
        vns_blocks_per_multiprocessor(vns.threads, shared) *
        (is_cooperative ? COOPERATIVE_MULTIPROCESSORS : VNS_MULTIPROCESSORS);
    if (is_cooperative && (double)grid.x * grid.y * grid.z > most_resident) {
        refuse_launch("the blocks of a cooperative launch must all fit the device at once");
    }
    vns_begin_operation(stream, place);
    run_staged(most_resident);
    vns_end_operation();
}

void vns_launch(dim3 grid, dim3 block, size_t shared, cudaStream_t stream, bool is_cooperative) {
    launch(grid, block, shared, stream, is_cooperative, VNS_CALLER);
}

static void stage_with(const void *function, void **arguments, uintptr_t place) {
    const vns_caller caller = kernel_of(function)->caller;
    if (!caller) {
        vns_fault(NULL,
                  "%s: the simulator cannot tell the parameters of this kernel; name the "
                  "kernel in the call",
                  vns_line(place));
    }
    caller(function, arguments);
}

cudaError_t cudaLaunchKernel(const void *function, dim3 grid, dim3 block, void **arguments,
                             size_t shared, cudaStream_t stream) {
    stage_with(function, arguments, VNS_CALLER);
    launch(grid, block, shared, stream, false, VNS_CALLER);
    return cudaSuccess;
}

cudaError_t cudaLaunchCooperativeKernel(const void *function, dim3 grid, dim3 block,
                                        void **arguments, size_t shared, cudaStream_t stream) {
    stage_with(function, arguments, VNS_CALLER);
    launch(grid, block, shared, stream, true, VNS_CALLER);
    return cudaSuccess;
}

cudaError_t cudaFuncSetAttribute(const void *function, enum cudaFuncAttribute attribute,
                                 int value) {
    if (attribute == cudaFuncAttributePreferredSharedMemoryCarveout) return cudaSuccess;
    if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize) {
        vns_fault(NULL, "%s: this attribute of a kernel is not simulated", vns_line(VNS_CALLER));
    }
    if (value < 0 || value > VNS_MOST_SHARED) return vns_error(cudaErrorInvalidValue);
    kernel_of(function)->most_dynamic_shared = value;
    return cudaSuccess;
}

/* Staging a kernel, with any arguments, tells its __launch_bounds__. */
static int most_threads_of(const void *function, uintptr_t place) {
    static _Alignas(VNS_PAGE) char zeros[MOST_PARAMETER_BYTES];
    static void *arguments[MOST_PARAMETERS];
    if (!kernel_of(function)->caller) return VNS_MOST_THREADS;
    for (size_t i = 0; i < MOST_PARAMETERS; i++) arguments[i] = zeros;
    stage_with(function, arguments, place);
    staged.run = NULL;
    return staged.most_threads > 0 ? staged.most_threads : VNS_MOST_THREADS;
}

cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *attributes, const void *function) {
    const int most = kernel_of(function)->most_dynamic_shared;
    *attributes =
        (struct cudaFuncAttributes){.maxThreadsPerBlock = most_threads_of(function, VNS_CALLER),
                                    .numRegs = 32,
                                    .ptxVersion = 80,
                                    .binaryVersion = 80,
                                    .maxDynamicSharedSizeBytes = most ? most : VNS_USUAL_SHARED};
    return cudaSuccess;
}
