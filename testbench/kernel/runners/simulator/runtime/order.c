/* Happens-before within a launch. Barriers raise the floor of a block, and __syncwarp that of a
 * warp or the rows of its lanes. What fences and atomics pass on is kept as a graph of facts. */
#include <stdlib.h>
#include <string.h>

#include "state.h"

/* "These accesses of one block have happened", together with all that the parents say. It covers
 * the block before `floor`, and thread first + i before before[i]. A fact that only joins two
 * others has no floor and no threads. */
struct vns_fact {
    vns_fact *parents[2];
    vns_stamp made, floor;
    uint32_t block, visit;
    uint16_t first, count;
    bool is_in_block; /* from a block's fence, so of no use to other blocks */
    vns_stamp before[];
};

enum { CHUNK_BYTES = 1 << 20, FIRST_SLOTS = 1024 };

typedef struct chunk {
    struct chunk *next;
    size_t used;
    _Alignas(16) char bytes[CHUNK_BYTES];
} chunk;

/* What has been released at each address: a table with open addressing. */
typedef struct slot {
    uintptr_t address;
    vns_fact *fact;
} slot;

static chunk *chunks;
static slot *slots;
static size_t slot_count, slots_used;
static uint32_t visits;

void *vns_allocate_for_launch(size_t size) {
    size = (size + 15) / 16 * 16;
    if (!chunks || chunks->used + size > CHUNK_BYTES) {
        chunk *fresh = vns_allocate(sizeof *fresh);
        fresh->next = chunks;
        chunks = fresh;
    }
    chunks->used += size;
    return memset(chunks->bytes + chunks->used - size, 0, size);
}

void vns_forget_facts(void) {
    while (chunks && chunks->next) {
        chunk *next = chunks->next;
        free(chunks);
        chunks = next;
    }
    if (chunks) chunks->used = 0;
    free(slots);
    slots = NULL;
    slot_count = slots_used = visits = 0;
}

static vns_stamp later(vns_stamp a, vns_stamp b) { return a > b ? a : b; }

static vns_fact *new_fact(unsigned first, unsigned count) {
    vns_fact *fact = vns_allocate_for_launch(sizeof *fact + count * sizeof(vns_stamp));
    fact->made = vns.now;
    fact->block = vns.block->number;
    fact->first = (uint16_t)first, fact->count = (uint16_t)count;
    vns.block->has_facts = true;
    return fact;
}

static vns_fact *join(vns_fact *newer, vns_fact *older) {
    if (!newer || !older) return newer ? newer : older;
    if (newer == older || newer->parents[0] == older || newer->parents[1] == older) return newer;
    if (older->parents[0] == newer || older->parents[1] == newer) return older;
    vns_fact *fact = new_fact(0, 0);
    fact->parents[0] = newer, fact->parents[1] = older;
    return fact;
}

static bool covers(const vns_fact *fact, vns_stamp at, uint32_t block, unsigned rank) {
    if (fact->block != block || (fact->is_in_block && block != vns.block->number)) return false;
    return at < fact->floor ||
           (rank - fact->first < fact->count && at < fact->before[rank - fact->first]);
}

static bool is_known(vns_fact *root, vns_stamp at, uint32_t block, unsigned rank) {
    static vns_fact **pending;
    static size_t capacity;
    size_t count = 0;
    visits++;
    for (vns_fact *fact = root; fact || count > 0;) {
        if (!fact) fact = pending[--count];
        if (fact->visit == visits || fact->made < at) {
            fact = NULL;
            continue;
        }
        if (covers(fact, at, block, rank)) return true;
        fact->visit = visits;
        if (fact->parents[1]) {
            pending = vns_grow(pending, count, &capacity, sizeof *pending);
            pending[count++] = fact->parents[1];
        }
        fact = fact->parents[0];
    }
    return false;
}

static vns_stamp known_of_lane(const vns_warp_clock *clock, unsigned own, unsigned lane) {
    return later(clock->floor, clock->has_rows ? clock->before[own][lane] : 0);
}

bool vns_is_ordered(vns_record record) {
    const vns_stamp at = record.at;
    if (at == VNS_IN_FLIGHT) return false;
    if (at < vns.launch) return at < vns.floor || vns_is_earlier_operation_ordered(at);
    if (at < vns.floor || !vns.thread) return true;
    const uint32_t block = vns_owner(at) >> VNS_RANK_BITS;
    const unsigned rank = vns_owner(at) % VNS_MOST_THREADS, own = vns.thread->rank;
    if (block == vns.block->number) {
        if (rank == own || at < vns.block->floor) return true;
        if (rank / VNS_WARP == own / VNS_WARP) {
            const vns_warp *warp = vns_warp_of(own);
            const vns_warp_clock *clock =
                vns_access_of(record) == VNS_READ ? &warp->reads : &warp->memory;
            if (at < known_of_lane(clock, own % VNS_WARP, rank % VNS_WARP)) return true;
        }
    }
    return vns.thread->known && is_known(vns.thread->known, at, block, rank);
}

/* Adds what the running thread has done, and knows of its block. */
static void add_own_knowledge(vns_fact *fact) {
    const unsigned own = vns.thread->rank, first = own / VNS_WARP * VNS_WARP;
    const vns_warp_clock *clock = &vns_warp_of(own)->memory;
    for (unsigned lane = 0; lane < VNS_WARP && first + lane - fact->first < fact->count; lane++) {
        vns_stamp *before = &fact->before[first + lane - fact->first];
        *before = later(*before, known_of_lane(clock, own % VNS_WARP, lane));
    }
    fact->before[own - fact->first] = vns.now + 1;
    fact->floor = later(fact->floor, vns.block->floor);
    fact->made = vns.now;
    vns_tick(); /* what the thread does next is not covered */
}

void vns_fence(bool is_in_block) {
    vns_thread *thread = vns.thread;
    if (!thread) return;
    thread->known = join(thread->seen, thread->known);
    thread->seen = NULL;
    if (is_in_block && thread->fence && !thread->fence->is_in_block) {
        thread->known = join(thread->fence, thread->known);
    }
    thread->fence = new_fact(thread->rank / VNS_WARP * VNS_WARP, VNS_WARP);
    thread->fence->is_in_block = is_in_block;
    thread->has_fresh_fence = !is_in_block;
    add_own_knowledge(thread->fence);
}

void vns_arrive(vns_fact **phase) {
    if (!*phase) {
        *phase = new_fact(0, vns.threads);
        (*phase)->is_in_block = true;
    }
    vns_fact **inherited = &(*phase)->parents[0];
    *inherited = join(vns.thread->fence, join(vns.thread->known, *inherited));
    add_own_knowledge(*phase);
}

void vns_learn(vns_fact *phase) { vns.thread->known = join(phase, vns.thread->known); }

/* The threads' fences become one fact, so that a search passes one for each block. */
static void share_facts_in_block(void) {
    vns_thread *threads = vns.block->threads;
    vns_fact *fences = NULL, *known = NULL, *previous = NULL;
    for (unsigned rank = 0; rank < vns.threads; rank++) {
        const vns_fact *fence = threads[rank].fence;
        if (threads[rank].known != previous) known = join(previous = threads[rank].known, known);
        if (!fence || fence->is_in_block) continue;
        if (!fences) fences = new_fact(0, vns.threads + VNS_WARP);
        fences->floor = later(fences->floor, fence->floor);
        for (unsigned i = 0; i < fence->count; i++) {
            vns_stamp *before = &fences->before[fence->first + i];
            *before = later(*before, fence->before[i]);
        }
    }
    vns_fact *seen = NULL;
    for (unsigned rank = 0; rank < vns.threads; rank++) seen = join(threads[rank].seen, seen);
    known = join(fences, known);
    for (unsigned rank = 0; rank < vns.threads; rank++) {
        threads[rank].known = known, threads[rank].seen = seen, threads[rank].fence = NULL;
    }
}

void vns_order_block(void) {
    if (vns.block->has_facts) share_facts_in_block();
    vns.block->floor = vns.now + 1;
}

static void advance(vns_warp_clock *clock, unsigned members, bool is_whole) {
    if (is_whole) {
        clock->floor = vns.now + 1;
        clock->has_rows = false;
        return;
    }
    if (!clock->has_rows) memset(clock->before, 0, sizeof clock->before);
    clock->has_rows = true;
    vns_stamp row[VNS_WARP] = {0};
    VNS_EACH_LANE(lane, members) {
        for (unsigned i = 0; i < VNS_WARP; i++) row[i] = later(row[i], clock->before[lane][i]);
    }
    VNS_EACH_LANE(lane, members) row[lane] = vns.now + 1;
    VNS_EACH_LANE(lane, members) memcpy(clock->before[lane], row, sizeof row);
}

void vns_order_lanes(unsigned first_rank, unsigned members, bool is_whole, bool orders_writes) {
    vns_warp *warp = vns_warp_of(first_rank);
    advance(&warp->reads, members, is_whole);
    if (!orders_writes) return;
    advance(&warp->memory, members, is_whole);
    if (!vns.block->has_facts) return;
    vns_thread *lanes = &vns.block->threads[first_rank];
    vns_fact *known = NULL;
    VNS_EACH_LANE(lane, members & warp->live) {
        known = join(lanes[lane].fence, join(lanes[lane].known, known));
    }
    VNS_EACH_LANE(lane, members & warp->live) lanes[lane].known = known, lanes[lane].fence = NULL;
}

static slot *find_slot(uintptr_t address) {
    size_t at = (size_t)(address * UINT64_C(0x9e3779b97f4a7c15) >> 32);
    while (slots[at %= slot_count].address && slots[at].address != address) at++;
    return &slots[at];
}

static void grow_slots(void) {
    slot *old = slots;
    const size_t old_count = slot_count;
    slot_count = old_count ? 2 * old_count : FIRST_SLOTS;
    slots = vns_allocate(slot_count * sizeof *slots);
    for (size_t i = 0; i < old_count; i++) {
        if (old[i].address) *find_slot(old[i].address) = old[i];
    }
    free(old);
}

/* Every block has shared memory of its own at the same addresses. */
static uintptr_t key_of(uintptr_t address) {
    enum { ADDRESS_BITS = 48 };
    const bool is_shared = vns_is_near_shared(address);
    return is_shared ? address ^ (uintptr_t)vns.block->number << ADDRESS_BITS : address;
}

void vns_release(uintptr_t address) {
    vns_thread *thread = vns.thread;
    thread->known = join(thread->fence, thread->known);
    thread->fence = NULL;
    if (!thread->known) return;
    if (2 * slots_used >= slot_count) grow_slots();
    slot *found = find_slot(key_of(address));
    slots_used += !found->address;
    *found = (slot){key_of(address), join(thread->known, found->fact)};
}

void vns_acquire(uintptr_t address, bool needs_fence) {
    vns_fact *released = slots ? find_slot(key_of(address))->fact : NULL;
    if (!released) return;
    vns_fact **mine = needs_fence ? &vns.thread->seen : &vns.thread->known;
    *mine = join(released, *mine);
    vns.block->has_facts = true;
}
