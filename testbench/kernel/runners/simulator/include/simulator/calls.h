/* The calls that the simulator's C++ headers make into its runtime. Each takes its source line from
 * its return address. */
#ifndef VNS_CALLS_H
#define VNS_CALLS_H

#include <cuda_runtime_api.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define VNS_CALL extern "C" __attribute__((visibility("default"), nothrow))
#else
#define VNS_CALL __attribute__((visibility("default")))
#endif

/* Launches. A call of a __global__ function stages its body with a copy of its parameters, and the
 * launch that follows runs what was staged. `most_threads` is from __launch_bounds__, or 0. */
VNS_CALL void vns_stage(const char *name, void (*run)(const void *), const void *parameters,
                        size_t size, int most_threads);
VNS_CALL void vns_launch(dim3 grid, dim3 block, size_t shared, cudaStream_t stream,
                         bool is_cooperative);

/* For a program that was compiled with --ftz=true. */
VNS_CALL void vns_flush_subnormals(void);

/* Passes a kernel, as a function of no known type, the arguments that an array points to. */
typedef void (*vns_caller)(const void *kernel, void **arguments);
VNS_CALL void vns_register_kernel(const void *kernel, vns_caller caller);

VNS_CALL bool vns_is_in_kernel(void);
VNS_CALL bool vns_is_shared(const void *address);
VNS_CALL bool vns_is_local(const void *address);

/* Tells a thread that ran to the end of its kernel from one that returned early. */
VNS_CALL void vns_reach_end(void);

VNS_CALL __attribute__((noreturn)) void vns_raise(const char *kind, const char *what);
VNS_CALL __attribute__((noreturn)) void vns_refuse(const char *what);

/* Barriers. Those with the same `id` are one, and the result counts the votes. `combine`, if not
 * null, runs once when all have arrived, and gets each thread's `item` by its rank. An item is null
 * where a thread took no part. */
typedef void (*vns_combiner)(void **items, unsigned count);
VNS_CALL unsigned vns_barrier(int id, bool vote, vns_combiner combine, void *item);
VNS_CALL void vns_grid_barrier(void);
/* For a tile of several warps: `size` threads that start at a multiple of that. */
VNS_CALL void vns_tile_barrier(unsigned size, vns_combiner combine, void *item);

/* Warps. `name` is the intrinsic's, on which the lanes must agree. */
VNS_CALL void vns_sync_warp(unsigned mask);
VNS_CALL uint64_t vns_shuffle(const char *name, unsigned mask, uint64_t bits, unsigned source);
VNS_CALL uint64_t vns_vote(const char *name, unsigned mask, bool vote); /* members << 32 | votes */
/* A lane of `needed` that has exited is a fault. */
VNS_CALL void vns_combine_warp(const char *name, unsigned mask, unsigned needed,
                               vns_combiner combine, void *item);
VNS_CALL unsigned vns_active_lanes(void);

/* Warp matrix functions. A lane holds consecutive elements of each row-major tile. */
enum { VNS_MOST_IN_FRAGMENT = 16 };
typedef struct vns_fragments {
    double a[VNS_MOST_IN_FRAGMENT], b[VNS_MOST_IN_FRAGMENT], c[VNS_MOST_IN_FRAGMENT];
} vns_fragments;
VNS_CALL void vns_meet_for_tile(const char *name, const void *tile, size_t stride,
                                size_t alignment);
VNS_CALL void vns_multiply_tiles(vns_fragments *own, int m, int n, int k); /* c += a b */

/* Atomics. No other thread runs between a begin and its end. A load has no end. */
enum { VNS_LOADS = 1, VNS_STORES = 2, VNS_COMPARES = 4, VNS_IN_BLOCK = 8 };
VNS_CALL uint64_t vns_atomic_begin(const void *address, size_t size, unsigned flags);
VNS_CALL void vns_atomic_end(void *address, size_t size, uint64_t bits);
VNS_CALL void vns_fence(bool is_in_block);
VNS_CALL void vns_yield(void);
VNS_CALL uint64_t vns_clock(void);

/* A barrier in shared memory at which arriving and waiting are separate steps. */
typedef struct vns_split_barrier {
    uint32_t mark, phase;
    int32_t expected, missing;
    struct vns_fact *arriving, *arrived;
    struct vns_copy *copies;
} vns_split_barrier;
VNS_CALL void vns_split_init(vns_split_barrier *barrier, int expected);
VNS_CALL uint32_t vns_split_arrive(vns_split_barrier *barrier, int count, bool leaves);
VNS_CALL void vns_split_wait(vns_split_barrier *barrier, bool parity);
VNS_CALL bool vns_split_test(vns_split_barrier *barrier,
                             bool parity); /* whether that phase is over */

/* Asynchronous copies, which end with the phase of `barrier` or, if that is null, when the thread
 * awaits their batch. The last `zeros` bytes are zeroed, not copied. */
VNS_CALL void vns_copy_async(void *to, const void *from, size_t size, size_t zeros,
                             size_t alignment, vns_split_barrier *barrier);
VNS_CALL void vns_commit_copies(void);
VNS_CALL void vns_await_copies(size_t newest_batches_left);
VNS_CALL void vns_hand_copies_to(vns_split_barrier *barrier);

/* Accesses that a library makes to its own storage. A write leaves the bytes undefined. */
VNS_CALL void vns_use_storage(void *storage, size_t size, bool writes);

VNS_CALL void *vns_memmove(void *to, const void *from, size_t size);
VNS_CALL void *vns_memset(void *to, int byte, size_t size);

#endif
