/* The simulator's state, and what its files share. docs/internals/simulator.md explains the method.
 * Everything runs on one thread of the host. */
#ifndef VNS_STATE_H
#define VNS_STATE_H

#include "simulator.h"

#define VNS_CALLER ((uintptr_t)__builtin_return_address(0))
#define VNS_EACH_LANE(lane, mask)                                                                  \
    for (unsigned lane##_left = (mask), lane;                                                      \
         lane##_left && (lane = __builtin_ctz(lane##_left), 1); lane##_left &= lane##_left - 1)

/* The limits are those of compute capability 8.0. Few multiprocessors keep the grids small that
 * launchers size by them. */
enum {
    VNS_WARP = 32,
    VNS_MOST_THREADS = 1024,
    VNS_RANK_BITS = 10,
    VNS_USUAL_SHARED = 48 << 10,
    VNS_MOST_SHARED = 163 << 10,
    VNS_MULTIPROCESSORS = 4,
    VNS_BLOCKS_PER_MULTIPROCESSOR = 32,
    VNS_THREADS_PER_MULTIPROCESSOR = 2048,
    VNS_PAGE = 4096,
    VNS_WINDOWS = 256,
};

/* Time. It advances whenever another thread, or another operation of a stream, starts to run, so a
 * stamp also says who was running. 0 is "never", and 1 is "before anything that can still race". */
typedef uint32_t vns_stamp;
#define VNS_IN_FLIGHT UINT32_MAX /* the stamp of an asynchronous copy that nobody has awaited */

typedef enum vns_access {
    VNS_READ,
    VNS_WRITE,
    VNS_ATOMIC_READ,
    VNS_ATOMIC_WRITE,
    VNS_BLOCK_ATOMIC_WRITE,
} vns_access;

enum { VNS_ACCESS_BITS = 3 };
typedef struct vns_record {
    vns_stamp at;
    uint32_t what; /* the place in the program's code, then VNS_ACCESS_BITS of vns_access */
} vns_record;

/* The history of 1 to 16 bytes: the last plain write, and two of the other accesses since. */
typedef struct vns_cell {
    vns_record write, newest, farthest;
} vns_cell;

typedef enum vns_space {
    VNS_GLOBAL,
    VNS_VARIABLE, /* __device__ or __constant__ */
    VNS_SHARED,
    VNS_MANAGED,
    VNS_PINNED,
    VNS_PAGEABLE,
    VNS_LITERALS, /* the program's constants, which host and device both have */
    VNS_FREED,
    VNS_UNWATCHED, /* has bounds but no history, as the flag that a variable is constructed */
} vns_space;

typedef struct vns_page {
    vns_cell *cells; /* NULL until the page is used */
    unsigned shift;  /* a cell covers 1 << shift bytes */
} vns_page;

typedef struct vns_region {
    uintptr_t start;
    size_t size, readable_after;
    size_t element_size; /* 0 if unknown */
    vns_space space;
    bool is_read_only, starts_unwritten, is_allocated, is_mangled; /* the last is of the name */
    bool
        is_symbol; /* a __device__ or __constant__ variable, whose name means nothing to the host */
    bool is_table; /* that variable has values in the source */
    bool is_exported; /* the host has asked for that variable's address */
    int array;
    const char *name;
    uintptr_t allocated_at;
    uint64_t counted_in; /* the last launch that counted it as static shared memory */
    vns_page *pages;
} vns_region;

/* The part of a region that lies in one page. */
typedef struct vns_window {
    uintptr_t start, end, origin; /* the first cell is at the origin */
    vns_cell *cells;              /* NULL if the region is read-only */
    unsigned shift;
    bool is_shared;
    vns_region *region;
} vns_window;

typedef struct vns_fact vns_fact;
typedef struct vns_copy vns_copy;
typedef struct vns_fiber vns_fiber;

typedef enum vns_meeting { VNS_SYNC, VNS_SHUFFLE, VNS_VOTE, VNS_COMBINE } vns_meeting;

typedef struct vns_thread {
    struct vns_thread *next; /* in the queue of threads that can run */
    vns_fiber *fiber;        /* NULL until it starts */
    uint3 index;
    unsigned rank;
    bool has_exited, has_reached_end, is_at_barrier, has_fresh_fence;

    /* Where it waits, what it brought and what it gets. */
    uintptr_t place;
    const char *name;
    vns_meeting meeting;
    unsigned mask, needed, source;
    uint64_t value, result;
    vns_combiner combine;
    void *item;

    vns_fact *fence, *known, *seen; /* `seen` by volatile reads, and known after a fence */
    vns_copy *copies;
    uint32_t batches, idle_reads;
    uintptr_t last_polled;
} vns_thread;

/* What the lanes of a warp know of each other: everything before `floor`, and lane j's accesses
 * before before[i][j] for lane i. */
typedef struct vns_warp_clock {
    vns_stamp floor;
    bool has_rows;
    vns_stamp before[VNS_WARP][VNS_WARP];
} vns_warp_clock;

typedef struct vns_warp {
    unsigned live, waiting, asking; /* `asking` for the active mask */
    vns_warp_clock memory;          /* __syncwarp orders all accesses */
    vns_warp_clock reads;           /* any meeting of lanes comes after their earlier reads */
} vns_warp;

typedef struct vns_block {
    struct vns_block *next; /* in the ring of resident blocks, or among the spare ones */
    uint32_t number;        /* in the order of starting */
    uint3 index;
    vns_stamp born, floor;
    unsigned live, arrived, votes, polls, copies_in_flight;
    int barrier;
    vns_thread *first_arrival, *ready, *last_ready, *past_end;
    bool has_facts, has_swaps, is_at_grid_barrier; /* swaps are calls of atomicCAS */
    struct vns_saved_page *saved;
    struct vns_tile *tiles; /* the barriers of its tiles of several warps, or NULL */
    vns_warp *warps;
    vns_thread *threads;
} vns_block;

typedef struct vns_state {
    uintptr_t stack, stack_size; /* accesses here are the running thread's own */
    vns_stamp now;
    vns_stamp floor;    /* all before it is ordered before the running launch or operation */
    vns_stamp launch;   /* its first stamp */
    vns_thread *thread; /* NULL on the host */
    vns_block *block;
    uintptr_t code;   /* where the program is loaded */
    uint32_t *owners; /* for each stamp of the launch: block number << VNS_RANK_BITS | rank */
    size_t owners_capacity;
    bool has_doubt; /* see vns_settle_doubt */
    bool has_begun; /* the constructors of the program have run */
    bool is_cooperative;
    const char *kernel;
    unsigned threads; /* in a block */
    uint64_t random;
    uint64_t accesses, switches; /* since vns_take_work */
    vns_window windows[VNS_WINDOWS];
} vns_state;

#pragma GCC visibility push(hidden)
extern vns_state vns;

static inline uint32_t vns_random(void) {
    vns.random = vns.random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t)(vns.random >> 33);
}

static inline vns_record vns_record_now(uintptr_t place, vns_access access) {
    return (vns_record){vns.now, (uint32_t)(place - vns.code) << VNS_ACCESS_BITS | access};
}
static inline vns_access vns_access_of(vns_record r) { return r.what % (1 << VNS_ACCESS_BITS); }
static inline uintptr_t vns_place_of(vns_record r) {
    return vns.code + (r.what >> VNS_ACCESS_BITS);
}
static inline vns_warp *vns_warp_of(unsigned rank) { return &vns.block->warps[rank / VNS_WARP]; }
static inline uint32_t vns_owner(vns_stamp at) { return vns.owners[at - vns.launch]; }
static inline vns_window *vns_window_slot(uintptr_t address) {
    return &vns.windows[(address / VNS_PAGE + address / VNS_PAGE / 13) % VNS_WINDOWS];
}

/* report.c. Texts last until the next few calls. */
_Noreturn void vns_fault(const char *kind, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
_Noreturn void vns_send(const vns_report *report);
const char *vns_text(const char *format, ...) __attribute__((format(printf, 1, 2)));
const char *vns_who(void);
const char *vns_who_at(vns_stamp at);
const char *vns_thread_name(unsigned rank);
const char *vns_byte_name(const vns_region *region, uintptr_t address);
void *vns_allocate(size_t size); /* zeroed; never NULL */
void *vns_grow(void *items, size_t count, size_t *capacity, size_t item_size); /* for one more */

/* program.c */
const char *vns_line(uintptr_t place);
bool vns_is_same_line(uintptr_t a, uintptr_t b);
uintptr_t vns_function_at(uintptr_t place);
const char *vns_variable_name(const char *symbol);
bool vns_is_near_shared(uintptr_t address);

/* fibers.c */
vns_fiber *vns_take_fiber(void (*serve)(void));
void vns_give_back_fiber(vns_fiber *fiber);
void vns_switch(vns_fiber *from, vns_fiber *to); /* NULL is the host */
void vns_open_all_stacks(bool is_open);
bool vns_is_in_a_stack(uintptr_t address);

/* schedule.c */
void vns_run_grid(void (*run)(const void *), const void *parameters, unsigned most_resident);
uint3 vns_block_index(uint32_t number);
void vns_tick(void);
void vns_wait(void); /* until another thread wakes this one */
void vns_wake_block(void);
void vns_wake_lanes(unsigned first_rank, unsigned mask);
void vns_let_others_run(void);
void vns_maybe_let_others_run(bool other_blocks_too);
void vns_poll(uintptr_t place, bool counts_towards_hang);
void vns_note_progress(void);

/* launch.c */
bool vns_is_near_dynamic_shared(uintptr_t address);
void vns_use_static_shared(vns_region *region);
void vns_require_nothing_staged(void);
unsigned vns_blocks_per_multiprocessor(unsigned threads, size_t shared);

/* barriers.c */
void vns_combine_at(const char *name, unsigned mask, unsigned needed, vns_combiner combiner,
                    void *item, uintptr_t place);
void vns_leave_barriers(void); /* the running thread has exited */
_Noreturn void vns_report_deadlock(void);

/* order.c */
bool vns_is_ordered(vns_record record);
void vns_order_block(void);
void vns_order_lanes(unsigned first_rank, unsigned members, bool is_whole, bool orders_writes);
void vns_release(uintptr_t address);
void vns_acquire(uintptr_t address, bool needs_fence);
void vns_arrive(vns_fact **phase);
void vns_learn(vns_fact *phase);
void *vns_allocate_for_launch(size_t size);
void vns_forget_facts(void);

/* regions.c */
vns_region *vns_add_region(vns_region region);
void vns_remove_region(vns_region *region);
vns_region *vns_region_at(uintptr_t address);
const vns_region *vns_nearest_region(uintptr_t address, bool is_shared, size_t *distance);
void vns_each_region(void (*visit)(vns_region *));

/* shadow.c */
vns_window *vns_open_window(vns_region *region, uintptr_t address, unsigned shift);
void vns_drop_history(vns_region *region);
void vns_restart_time(void);
void vns_poison_shared(void);
void vns_save_shared(vns_block *block);
void vns_restore_shared(vns_block *block);
void vns_drop_shared(void);

/* races.c. The range must lie in the region. */
enum {
    VNS_MAY_REPEAT = 1,  /* no race if it stores what another thread has stored */
    VNS_IS_DOUBTED = 2,  /* an earlier cell of the same access is to be compared */
    VNS_STARTS_COPY = 4, /* asynchronous */
    VNS_ENDS_SEED = 8,   /* an atomicCAS */
    VNS_OVERWRITES = 16, /* an atomic that does not read */
};
void vns_record_range(vns_region *region, uintptr_t address, size_t size, vns_record record,
                      unsigned flags);
void vns_land_copy(uintptr_t address, size_t size, vns_stamp at);
void vns_settle_doubt(void);
void vns_settle_seeds(void);

/* accesses.c. The region is NULL for the thread's own memory, and for the host's on the host. */
vns_region *vns_check_access(uintptr_t address, size_t size, vns_access access, uintptr_t place,
                             unsigned flags);
vns_region *vns_require_region(uintptr_t address, size_t size, bool writes, uintptr_t place);
void vns_require_alignment(uintptr_t address, size_t alignment, uintptr_t place);

/* undefined.c */
uint8_t vns_poison(void);
void vns_read_unwritten(const vns_region *region, uintptr_t address, size_t size, uintptr_t place);
uint64_t vns_shuffle_undefined(const vns_thread *thread);
const char *vns_suspect_note(void);

/* streams.c. An operation is a launch, a copy or a library's call. */
void vns_begin_operation(cudaStream_t stream, uintptr_t place);
void vns_end_operation(void);
void vns_wait_for_stream(cudaStream_t stream);
void vns_wait_for_device(void);
bool vns_is_earlier_operation_ordered(vns_stamp at);
const char *vns_operation_name(vns_stamp at);
void vns_restart_streams(void);

/* memory.c */
void vns_refuse_symbol(uintptr_t address, const char *use, uintptr_t place);
void vns_operation_access(const void *start, size_t size, bool writes, uintptr_t place);

/* device.c */
cudaError_t vns_error(cudaError_t error); /* keeps it for cudaGetLastError */
#pragma GCC visibility pop

#endif
