/* Runs a grid. One block runs at a time, and one thread of it, until that thread must wait. Other
 * blocks become resident beside it only at atomics and where it polls. The seed orders them all. */
#include <stdlib.h>

#include "state.h"

enum {
    ATOMICS_PER_THREAD_SWITCH = 4,
    ATOMICS_PER_BLOCK_SWITCH = 16,
    MOST_INTERLEAVED_BLOCKS = 3,
    POLLS_BEFORE_HANG = 1 << 21,
    MOST_STAMPS_IN_A_LAUNCH = 1 << 30,
};

vns_state vns = {.now = 2, .floor = 2, .launch = 2};

VNS_CALL uint3 threadIdx, blockIdx;
VNS_CALL dim3 blockDim, gridDim;
VNS_CALL unsigned vns_rank;

static struct {
    void (*run)(const void *);
    const void *parameters;
    uint64_t blocks, skipped, started, step, offset, idle_polls, retired, work_before;
    unsigned resident, most_resident, switches_left;
    vns_block *spare;
} grid;

static int64_t sample;
void vns_sample_blocks(int64_t count) { sample = count; }

static uint64_t work_so_far(void) {
    enum { OF_AN_ACCESS = 5, OF_A_SWITCH = 30 };
    return OF_AN_ACCESS * vns.accesses + OF_A_SWITCH * vns.switches;
}

int64_t vns_take_work(void) {
    const uint64_t work = work_so_far();
    vns.accesses = vns.switches = 0;
    return (int64_t)work;
}

static int64_t most_work = INT64_MAX;
void vns_limit_work(int64_t most) { most_work = most; }

static void refuse_if_too_large(void) {
    enum { SAMPLED_BLOCKS = 64, FEWEST_THREADS = 1 << 20 };
    if (++grid.retired != SAMPLED_BLOCKS || grid.blocks * vns.threads <= FEWEST_THREADS) return;
    const double each = (double)(work_so_far() - grid.work_before) / SAMPLED_BLOCKS;
    if (each * (double)grid.blocks <= (double)most_work) return;
    vns_fault("too large", "the simulator cannot run %llu blocks of %u threads within the timeout",
              (unsigned long long)grid.blocks, vns.threads);
}

/* Steps of this size visit each of `count` things once. Rising and falling order come often. */
static uint64_t random_step(uint64_t count) {
    uint64_t step = vns_random() % 2 ? vns_random() : vns_random() % 2 ? 1 : count - 1;
    for (;; step++) {
        uint64_t a = step, b = count;
        while (b) {
            const uint64_t rest = a % b;
            a = b, b = rest;
        }
        if (a == 1) return step;
    }
}

uint3 vns_block_index(uint32_t number) {
    uint64_t at = (uint64_t)(((unsigned __int128)number * grid.step + grid.offset) % grid.blocks);
    if (at >= grid.blocks / 2) at += grid.skipped;
    return (uint3){(unsigned)(at % gridDim.x), (unsigned)(at / gridDim.x % gridDim.y),
                   (unsigned)(at / gridDim.x / gridDim.y)};
}

void vns_tick(void) {
    if (vns.has_doubt) vns_settle_doubt();
    const size_t count = ++vns.now - vns.launch;
    if (count >= vns.owners_capacity) {
        if (count >= MOST_STAMPS_IN_A_LAUNCH) {
            vns_fault(NULL,
                      "%s is too large for the simulator: its threads start or wait more "
                      "than 2^30 times",
                      vns.kernel);
        }
        vns.owners = vns_grow(vns.owners, count, &vns.owners_capacity, sizeof *vns.owners);
    }
    vns.owners[count] = vns.block->number << VNS_RANK_BITS | (vns.thread ? vns.thread->rank : 0);
}

static void append(vns_block *block, vns_thread *thread) {
    thread->next = NULL;
    *(block->ready ? &block->last_ready->next : &block->ready) = thread;
    block->last_ready = thread;
}

void vns_wake_block(void) {
    vns_block *block = vns.block;
    const unsigned warps = (vns.threads + VNS_WARP - 1) / VNS_WARP, bits = vns_random();
    const unsigned step = bits / VNS_WARP % 2 ? 1 : warps - 1, first = bits / VNS_WARP / 2;
    for (unsigned i = 0; i < warps; i++) {
        const unsigned warp = (first + i * step) % warps, live = block->warps[warp].live;
        for (unsigned j = 0; j < VNS_WARP; j++) {
            const unsigned lane = (j ^ bits) % VNS_WARP;
            if (live >> lane & 1) append(block, &block->threads[warp * VNS_WARP + lane]);
        }
    }
}

/* They go first, so that a warp runs as far as it can while its stacks are in the cache. */
void vns_wake_lanes(unsigned first_rank, unsigned mask) {
    vns_block *block = vns.block;
    const unsigned bits = vns_random();
    for (unsigned j = 0; j < VNS_WARP; j++) {
        const unsigned lane = (j ^ bits) % VNS_WARP;
        if (!(mask >> lane & 1)) continue;
        vns_thread *thread = &block->threads[first_rank + lane];
        if (!block->ready) block->last_ready = thread;
        thread->next = block->ready;
        block->ready = thread;
    }
}

static void make_threads(vns_block *block) {
    uint3 index = {0, 0, 0};
    for (unsigned rank = 0; rank < vns.threads; rank++) {
        vns_thread *t = &block->threads[rank];
        t->fiber = NULL, t->index = index, t->rank = rank;
        t->has_exited = t->has_reached_end = t->is_at_barrier = t->has_fresh_fence = false;
        t->fence = t->known = t->seen = NULL;
        t->copies = NULL;
        t->batches = t->idle_reads = 0;
        if (++index.x < blockDim.x) continue;
        index.x = 0;
        if (++index.y == blockDim.y) index.y = 0, index.z++;
    }
    for (unsigned rank = 0; rank < vns.threads; rank += VNS_WARP) {
        vns_warp *warp = &block->warps[rank / VNS_WARP];
        warp->live = vns.threads - rank >= VNS_WARP ? ~0U : (1U << (vns.threads - rank)) - 1;
        warp->waiting = warp->asking = warp->memory.floor = warp->reads.floor = 0;
        warp->memory.has_rows = warp->reads.has_rows = false;
    }
}

/* The new block joins the ring after `after`, and becomes the running one. */
static void start_block(vns_block *after) {
    vns_block *block = grid.spare;
    if (block) {
        grid.spare = block->next;
    } else {
        block = vns_allocate(sizeof *block);
        block->threads = vns_allocate(VNS_MOST_THREADS * sizeof *block->threads);
        block->warps = vns_allocate(VNS_MOST_THREADS / VNS_WARP * sizeof *block->warps);
    }
    const uint32_t number = (uint32_t)grid.started++;
    *block = (vns_block){.next = after ? after->next : block,
                         .number = number % (1U << (32 - VNS_RANK_BITS)),
                         .index = vns_block_index(number),
                         .live = vns.threads,
                         .threads = block->threads,
                         .warps = block->warps};
    if (after) after->next = block;
    make_threads(block);
    grid.resident++;
    grid.switches_left = MOST_INTERLEAVED_BLOCKS;
    vns.block = block;
    blockIdx = block->index;
    vns_tick();
    block->born = vns.now;
    block->floor = vns.now + 1;
    vns_poison_shared();
    vns_wake_block();
}

static void resume_block(vns_block *block) {
    vns.block = block;
    blockIdx = block->index;
    vns_restore_shared(block);
}

static void change_block(unsigned most_resident) {
    vns_block *block = vns.block;
    const bool starts = grid.started < grid.blocks && grid.resident < most_resident;
    if (!starts && block->next == block) return;
    vns_settle_doubt();
    vns_save_shared(block);
    if (starts) {
        start_block(block);
    } else {
        resume_block(block->next);
    }
}

/* Returns whether any block is left. */
static bool retire_block(void) {
    vns_block *block = vns.block, *next = block->next, *before = block;
    vns_settle_doubt();
    refuse_if_too_large();
    if (block->copies_in_flight) vns_drop_shared();
    while (before->next != block) before = before->next;
    before->next = next;
    block->next = grid.spare;
    grid.spare = block;
    if (--grid.resident > 0) {
        resume_block(next);
    } else if (grid.started < grid.blocks) {
        start_block(NULL);
    }
    return grid.resident > 0;
}

/* Makes the next thread the running one, all but its stack. NULL when the grid is done. */
static vns_thread *choose_thread(void) {
    while (!vns.block->ready) {
        if (vns.block->live > 0) vns_report_deadlock();
        if (!retire_block()) return vns.thread = NULL;
    }
    vns_thread *thread = vns.block->ready;
    vns.block->ready = thread->next;
    vns.thread = thread;
    threadIdx = thread->index;
    vns_rank = thread->rank;
    vns.switches++;
    vns_tick();
    return thread;
}

/* A thread that never waits leaves its fiber to the next, so most kernels need no switch at all. */
static void serve(void) {
    for (;;) {
        grid.run(grid.parameters);
        vns_fiber *fiber = vns.thread->fiber;
        vns_leave_barriers();
        vns_note_progress();
        vns_thread *next = choose_thread();
        if (next && !next->fiber) {
            next->fiber = fiber;
        } else {
            vns_give_back_fiber(fiber);
            vns_switch(fiber, next ? next->fiber : NULL);
        }
    }
}

static void switch_to_next(vns_fiber *from) {
    vns_thread *next = choose_thread();
    if (!next->fiber) next->fiber = vns_take_fiber(serve);
    vns_switch(from, next->fiber);
}

void vns_wait(void) { switch_to_next(vns.thread->fiber); }

void vns_let_others_run(void) {
    append(vns.block, vns.thread);
    vns_wait();
}

void vns_maybe_let_others_run(bool other_blocks_too) {
    const uint32_t bits = vns_random();
    if (bits % ATOMICS_PER_THREAD_SWITCH) return;
    append(vns.block, vns.thread);
    if (other_blocks_too && bits % ATOMICS_PER_BLOCK_SWITCH == 0 && grid.switches_left > 0) {
        grid.switches_left--;
        change_block(MOST_INTERLEAVED_BLOCKS < grid.most_resident ? MOST_INTERLEAVED_BLOCKS
                                                                  : grid.most_resident);
    }
    vns_wait();
}

void vns_note_progress(void) { grid.idle_polls = 0; }

void vns_poll(uintptr_t place, bool counts_towards_hang) {
    if (counts_towards_hang && ++grid.idle_polls > POLLS_BEFORE_HANG) {
        vns_fault("hang", "%s waits for ever at %s%s", vns_who(), vns_line(place),
                  grid.started == grid.blocks
                      ? ""
                      : vns_text(". Blocks start in any order, and %u of the %llu fill the device",
                                 grid.resident, (unsigned long long)grid.blocks));
    }
    append(vns.block, vns.thread);
    if (++vns.block->polls > vns.block->live) {
        vns.block->polls = 0;
        change_block(grid.most_resident);
    }
    vns_wait();
}

void vns_run_grid(void (*run)(const void *), const void *parameters, unsigned most_resident) {
    if (sample < 0) return;
    const uint64_t blocks = (uint64_t)gridDim.x * gridDim.y * gridDim.z;
    grid.run = run;
    grid.parameters = parameters;
    grid.blocks = sample > 0 && blocks > 2 * (uint64_t)sample ? 2 * (uint64_t)sample : blocks;
    grid.skipped = blocks - grid.blocks;
    grid.step = random_step(grid.blocks);
    grid.offset = grid.step == 1 ? 0 : grid.step == grid.blocks - 1 ? grid.step : vns_random();
    grid.most_resident = most_resident;
    grid.started = grid.retired = grid.idle_polls = 0;
    grid.work_before = work_so_far();
    start_block(NULL);
    switch_to_next(NULL);
    vns.block = NULL;
}
