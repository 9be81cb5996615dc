/* Where threads meet: the barriers of a block and of a grid, and the intrinsics of a warp. A thread
 * that has returned is not waited for, as CUDA documents. */
#include <string.h>

#include "state.h"

enum { CALLS_PER_SPLIT_WARP = 8 };

extern dim3 gridDim;

static vns_thread *running(uintptr_t place) {
    if (!vns.thread) vns_fault(NULL, "%s: host code calls a device function", vns_line(place));
    return vns.thread;
}

static void combine(vns_combiner combiner, void **items, unsigned count) {
    vns_open_all_stacks(true);
    combiner(items, count);
    vns_open_all_stacks(false);
}

/* Blocks */

static void require_no_thread_past_end(void) {
    const vns_block *block = vns.block;
    if (!block->past_end || !block->arrived) return;
    vns_fault("divergent barrier",
              "in %s, thread %s waits at the barrier at %s, which thread %s of its block passes by "
              "on its way to the end of the kernel",
              vns.kernel, vns_thread_name(block->first_arrival->rank),
              vns_line(block->first_arrival->place), vns_thread_name(block->past_end->rank));
}

static void open_barrier(void) {
    static void *items[VNS_MOST_THREADS];
    vns_block *block = vns.block;
    const vns_combiner combiner = block->first_arrival->combine;
    for (unsigned rank = 0; rank < vns.threads; rank++) {
        vns_thread *thread = &block->threads[rank];
        items[rank] = thread->is_at_barrier ? thread->item : NULL;
        thread->is_at_barrier = false;
        thread->result = block->votes;
    }
    if (combiner) combine(combiner, items, vns.threads);
    block->arrived = block->votes = 0;
    vns_order_block();
    vns_wake_block();
}

static unsigned wait_at_barrier(int id, bool vote, vns_combiner combiner, void *item,
                                uintptr_t place) {
    vns_thread *thread = running(place);
    vns_block *block = vns.block;
    thread->place = place, thread->combine = combiner, thread->item = item;
    thread->is_at_barrier = true;
    if (block->arrived++ == 0) {
        block->barrier = id;
        block->first_arrival = thread;
        require_no_thread_past_end();
    } else if (id != block->barrier || combiner != block->first_arrival->combine) {
        vns_fault("divergent barrier",
                  "%s waits at the barrier at %s, but thread %s waits at another, at %s", vns_who(),
                  vns_line(place), vns_thread_name(block->first_arrival->rank),
                  vns_line(block->first_arrival->place));
    }
    block->votes += vote;
    if (block->arrived == block->live) open_barrier();
    vns_wait();
    return (unsigned)thread->result;
}

unsigned vns_barrier(int id, bool vote, vns_combiner combiner, void *item) {
    return wait_at_barrier(id, vote, combiner, item, VNS_CALLER);
}

void vns_reach_end(void) { vns.thread->has_reached_end = true; }

void vns_grid_barrier(void) {
    enum { GRID_BARRIER = -1 };
    static uint64_t arrived, generation;
    const uintptr_t place = VNS_CALLER;
    if (!vns.is_cooperative) {
        vns_fault("invalid launch",
                  "%s synchronises the grid at %s, which needs "
                  "cudaLaunchCooperativeKernel",
                  vns.kernel, vns_line(place));
    }
    wait_at_barrier(GRID_BARRIER, false, NULL, NULL, place);
    if (vns.block->arrived == 0 && !vns.block->is_at_grid_barrier) {
        /* The first thread to go on stands for its block. */
        const uint64_t awaited = generation + 1;
        vns.block->is_at_grid_barrier = true;
        vns_note_progress();
        if (++arrived == (uint64_t)gridDim.x * gridDim.y * gridDim.z) {
            arrived = 0;
            generation++;
            vns.floor = vns.now + 1;
        }
        /* NOLINTNEXTLINE(bugprone-infinite-loop): other fibers run during the poll */
        while (generation != awaited) vns_poll(place, true);
        vns_let_others_run();
        vns.block->is_at_grid_barrier = false;
    }
    wait_at_barrier(GRID_BARRIER, false, NULL, NULL, place);
}

/* Tiles of several warps */

typedef struct vns_tile {
    unsigned arrived, phase;
    vns_fact *arriving, *known;
} vns_tile;

void vns_tile_barrier(unsigned size, vns_combiner combiner, void *item) {
    enum { TILES = VNS_MOST_THREADS / VNS_WARP };
    static void *items[VNS_MOST_THREADS];
    vns_thread *thread = running(VNS_CALLER), *first = thread - thread->rank % size;
    vns_block *block = vns.block;
    if (!block->tiles) block->tiles = vns_allocate_for_launch(TILES * sizeof *block->tiles);
    vns_tile *tile = &block->tiles[(VNS_MOST_THREADS + thread->rank) / size]; /* as in a heap */
    const unsigned phase = tile->phase;
    thread->combine = combiner, thread->item = item;
    vns_arrive(&tile->arriving);
    vns_note_progress();
    if (++tile->arrived == size) {
        for (unsigned i = 0; i < size; i++) {
            items[i] = first[i].item;
            if (first[i].combine == combiner) continue;
            vns_fault("divergent barrier", "%s is at %s, but thread %s of its tile is elsewhere",
                      vns_who(), vns_line(VNS_CALLER), vns_thread_name(first[i].rank));
        }
        if (combiner) combine(combiner, items, size);
        *tile = (vns_tile){0, phase + 1, NULL, tile->arriving};
    }
    while (tile->phase == phase) vns_poll(VNS_CALLER, true);
    vns_learn(tile->known);
}

/* Warps */

static void shuffle(vns_thread *lanes, unsigned members) {
    VNS_EACH_LANE(lane, members) {
        vns_thread *t = &lanes[lane];
        t->result = members >> t->source & 1 ? lanes[t->source].value : vns_shuffle_undefined(t);
    }
}

static void vote(vns_thread *lanes, unsigned members) {
    uint64_t votes = (uint64_t)members << 32;
    VNS_EACH_LANE(lane, members) votes |= lanes[lane].value << lane;
    VNS_EACH_LANE(lane, members) lanes[lane].result = votes;
}

static bool is_same_meeting(const vns_thread *a, const vns_thread *b) {
    return a->mask == b->mask && (a->name == b->name || strcmp(a->name, b->name) == 0);
}

/* Lanes that wait with another mask may be on their way here, so they are no fault yet. */
static void open_meeting_if_complete(const vns_thread *thread) {
    const unsigned first = thread->rank / VNS_WARP * VNS_WARP;
    vns_warp *warp = vns_warp_of(first);
    vns_thread *lanes = &vns.block->threads[first];
    const unsigned members = thread->mask & warp->live;
    if (members & ~warp->waiting) return;
    VNS_EACH_LANE(lane, members) {
        if (!is_same_meeting(&lanes[lane], thread)) return;
    }
    if (thread->meeting == VNS_SHUFFLE) shuffle(lanes, members);
    if (thread->meeting == VNS_VOTE) vote(lanes, members);
    if (thread->meeting == VNS_COMBINE) {
        if (thread->needed & ~members) {
            vns_fault("warp mask",
                      "in %s, thread %s calls %s at %s, which needs lane %d, but that has exited "
                      "or does not exist",
                      vns.kernel, vns_thread_name(thread->rank), thread->name,
                      vns_line(thread->place), __builtin_ctz(thread->needed & ~members));
        }
        void *items[VNS_WARP] = {NULL};
        VNS_EACH_LANE(lane, members) items[lane] = lanes[lane].item;
        combine(thread->combine, items, VNS_WARP);
    }
    warp->waiting &= ~members;
    vns_order_lanes(first, thread->mask, thread->mask == ~0U, thread->meeting == VNS_SYNC);
    vns_wake_lanes(first, members);
}

static uint64_t meet(const char *name, vns_meeting meeting, unsigned mask, uintptr_t place) {
    vns_thread *thread = vns.thread;
    const unsigned lane = thread->rank % VNS_WARP;
    if (!(mask >> lane & 1)) {
        vns_fault("warp mask",
                  "%s calls %s at %s with the mask 0x%08x, which leaves out its own "
                  "lane, %u",
                  vns_who(), name, vns_line(place), mask, lane);
    }
    thread->name = name, thread->meeting = meeting, thread->mask = mask, thread->place = place;
    vns_warp_of(thread->rank)->waiting |= 1U << lane;
    open_meeting_if_complete(thread);
    vns_wait();
    return thread->result;
}

void vns_sync_warp(unsigned mask) {
    running(VNS_CALLER);
    meet("__syncwarp", VNS_SYNC, mask, VNS_CALLER);
}

uint64_t vns_shuffle(const char *name, unsigned mask, uint64_t bits, unsigned source) {
    vns_thread *thread = running(VNS_CALLER);
    thread->value = bits;
    thread->source = source % VNS_WARP;
    return meet(name, VNS_SHUFFLE, mask, VNS_CALLER);
}

uint64_t vns_vote(const char *name, unsigned mask, bool choice) {
    running(VNS_CALLER)->value = choice;
    return meet(name, VNS_VOTE, mask, VNS_CALLER);
}

void vns_combine_at(const char *name, unsigned mask, unsigned needed, vns_combiner combiner,
                    void *item, uintptr_t place) {
    vns_thread *thread = running(place);
    thread->combine = combiner, thread->item = item, thread->needed = needed;
    meet(name, VNS_COMBINE, mask, place);
}

void vns_combine_warp(const char *name, unsigned mask, unsigned needed, vns_combiner combiner,
                      void *item) {
    vns_combine_at(name, mask, needed, combiner, item, VNS_CALLER);
}

/* The lanes that get here while the first one waits its turn are active together. Lanes are not in
 * lockstep, so now and then only some of them are. */
unsigned vns_active_lanes(void) {
    vns_thread *thread = running(VNS_CALLER);
    vns_warp *warp = vns_warp_of(thread->rank);
    const unsigned own = 1U << thread->rank % VNS_WARP;
    vns_thread *lanes = thread - thread->rank % VNS_WARP;
    thread->place = VNS_CALLER;
    warp->asking |= own;
    vns_let_others_run();
    if (warp->asking & own) {
        unsigned active = 0;
        VNS_EACH_LANE(lane, warp->asking)
        active |= (unsigned)(lanes[lane].place == thread->place) << lane;
        if (vns_random() % CALLS_PER_SPLIT_WARP == 0) active &= own | vns_random();
        VNS_EACH_LANE(lane, active) lanes[lane].result = active;
        warp->asking &= ~active;
    }
    return (unsigned)thread->result;
}

/* Exits and deadlocks */

void vns_leave_barriers(void) {
    vns_thread *thread = vns.thread;
    vns_block *block = vns.block;
    vns_warp *warp = vns_warp_of(thread->rank);
    thread->has_exited = true;
    warp->live &= ~(1U << thread->rank % VNS_WARP);
    block->live--;
    if (thread->has_reached_end) block->past_end = thread;
    VNS_EACH_LANE(lane, warp->waiting) {
        if (warp->waiting >> lane & 1)
            open_meeting_if_complete(thread - thread->rank % VNS_WARP + lane);
    }
    if (block->arrived == 0) return;
    require_no_thread_past_end();
    if (block->arrived == block->live) open_barrier();
}

/* No thread can run. Had they all been at the barrier it would have opened, so some lane waits in
 * its warp for another that will never come. */
_Noreturn void vns_report_deadlock(void) {
    for (unsigned first = 0; first < vns.threads; first += VNS_WARP) {
        const vns_warp *warp = vns_warp_of(first);
        const vns_thread *lanes = &vns.block->threads[first];
        VNS_EACH_LANE(lane, warp->waiting) {
            const vns_thread *waiter = &lanes[lane];
            VNS_EACH_LANE(other_lane, waiter->mask & warp->live) {
                const vns_thread *other = &lanes[other_lane];
                if (!other->is_at_barrier && is_same_meeting(other, waiter)) continue;
                vns_fault("warp mask",
                          "in %s, thread %s calls %s at %s with the mask 0x%08x, but lane %u "
                          "never does: it waits at %s at %s",
                          vns.kernel, vns_thread_name(waiter->rank), waiter->name,
                          vns_line(waiter->place), waiter->mask, other_lane,
                          other->is_at_barrier
                              ? "the barrier"
                              : vns_text("%s with the mask 0x%08x", other->name, other->mask),
                          vns_line(other->place));
            }
        }
    }
    vns_fault("hang", "no thread of a block of %s can go on", vns.kernel);
}
