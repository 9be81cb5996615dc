/* Compares each access with the history of its bytes, and reports two that conflict with no order
 * between them. The hooks for plain accesses are here too, since their speed is the simulator's. */
#include <string.h>

#include "state.h"

enum { LARGEST_SHIFT = 4, MOST_SEEDS = 64 };

typedef struct conflict {
    const vns_region *region;
    uintptr_t address;
    vns_record earlier, later;
} conflict;

/* Two threads may store the same value. A hook runs before its store, so the bytes are compared
 * once that has been made. */
static struct {
    conflict conflict;
    size_t size;
    char before[1 << LARGEST_SHIFT];
} doubt;

/* A plain read beside atomics is a race unless its line seeds an atomicCAS loop, which is known
 * only at the end of the launch. */
static conflict unproven[MOST_SEEDS];
static uintptr_t seeds[MOST_SEEDS];
static size_t unproven_count, seed_count;

static const char *verb(vns_record record) {
    static const char *const verbs[] = {"reads", "writes", "reads", "atomically updates",
                                        "atomically, for its own block only, updates"};
    return verbs[vns_access_of(record)];
}

static const char *missing_order(const conflict *c) {
    if (c->earlier.at < vns.launch) return "no event or synchronisation between them";
    const uint32_t a = vns_owner(c->earlier.at), b = vns_owner(c->later.at);
    if (a >> VNS_RANK_BITS != b >> VNS_RANK_BITS) return "nothing to order the two blocks";
    return a / VNS_WARP == b / VNS_WARP
               ? "no __syncwarp or barrier between them (lanes are not in lockstep)"
               : "no barrier between them";
}

static _Noreturn void report(const conflict *c) {
    const char *later =
        vns_text("%s %s %s at %s", vns_who_at(c->later.at), verb(c->later),
                 vns_byte_name(c->region, c->address), vns_line(vns_place_of(c->later)));
    const char *line = vns_line(vns_place_of(c->earlier));
    if (c->earlier.at == VNS_IN_FLIGHT) {
        vns_fault("race", "%s, but the asynchronous copy at %s was not awaited", later, line);
    }
    vns_fault("race", "%s, and %s %s it at %s, with %s", later, vns_who_at(c->earlier.at),
              verb(c->earlier), line, missing_order(c));
}

void vns_settle_doubt(void) {
    if (!vns.has_doubt) return;
    vns.has_doubt = false;
    if (memcmp(doubt.before, (void *)doubt.conflict.address, doubt.size) != 0)
        report(&doubt.conflict);
}

static uintptr_t place_of_read(const conflict *c) {
    return vns_place_of(vns_access_of(c->earlier) == VNS_READ ? c->earlier : c->later);
}

static void await_proof(const conflict *c) {
    for (size_t i = 0; i < unproven_count; i++) {
        if (place_of_read(&unproven[i]) == place_of_read(c)) return;
    }
    if (unproven_count < MOST_SEEDS) unproven[unproven_count++] = *c;
}

static void note_seed(vns_record read) {
    if (vns_access_of(read) != VNS_READ || read.at < vns.launch) return;
    if (vns_owner(read.at) != vns_owner(vns.now)) return;
    for (size_t i = 0; i < seed_count; i++) {
        if (seeds[i] == vns_place_of(read)) return;
    }
    if (seed_count < MOST_SEEDS) seeds[seed_count++] = vns_place_of(read);
}

void vns_settle_seeds(void) {
    for (size_t i = 0; i < unproven_count; i++) {
        size_t j = 0;
        while (j < seed_count && !vns_is_same_line(seeds[j], place_of_read(&unproven[i]))) j++;
        if (j == seed_count) report(&unproven[i]);
    }
    unproven_count = seed_count = 0;
}

/* 0 for one thread, then the same warp, the same block, the same launch, and anything else. */
static int distance_to(vns_record record) {
    if (record.at < vns.launch || !vns.thread) return 4;
    const uint32_t differing = vns_owner(record.at) ^ vns_owner(vns.now);
    return (differing > 0) + (differing >= VNS_WARP) + (differing >= VNS_MOST_THREADS);
}

static bool is_atomic_write(vns_record record) { return vns_access_of(record) >= VNS_ATOMIC_WRITE; }

/* For two accesses that are not plain writes. */
static void compare(const conflict *c) {
    const vns_access a = vns_access_of(c->earlier), b = vns_access_of(c->later);
    const bool mixes = (a == VNS_READ && is_atomic_write(c->later)) ||
                       (b == VNS_READ && is_atomic_write(c->earlier));
    const bool is_out_of_scope = (a == VNS_BLOCK_ATOMIC_WRITE || b == VNS_BLOCK_ATOMIC_WRITE) &&
                                 c->earlier.at >= vns.floor && distance_to(c->earlier) > 2;
    if (!(mixes || is_out_of_scope) || vns_is_ordered(c->earlier)) return;
    if (!mixes || c->earlier.at < vns.launch) report(c);
    await_proof(c);
}

/* Of the accesses that nothing orders, the newest and the farthest from it are kept. Whichever
 * thread writes next, a barrier that orders both of them before it orders the rest too. */
static void keep(vns_cell *cell, vns_record record, vns_stamp floor) {
    const vns_record newest = cell->newest;
    cell->newest = record;
    if (newest.at < floor || vns_is_ordered(newest)) return;
    if (cell->farthest.at < floor || distance_to(newest) >= distance_to(cell->farthest) ||
        vns_is_ordered(cell->farthest)) {
        cell->farthest = newest;
    }
}

static void record_other(const vns_window *window, vns_cell *cell, uintptr_t address, size_t size,
                         vns_record record, unsigned flags) {
    const vns_stamp born = window->is_shared ? vns.block->born : 1;
    const vns_stamp floor = window->is_shared ? vns.block->floor : vns.floor;
    conflict c = {window->region, address, cell->write, record};
    if (cell->write.at < born && window->region->starts_unwritten) {
        if (!(flags & VNS_OVERWRITES)) {
            vns_read_unwritten(window->region, address, size, vns_place_of(record));
        }
        if (is_atomic_write(record)) cell->write = (vns_record){born, VNS_WRITE};
    } else if (cell->write.at >= floor && !vns_is_ordered(cell->write)) {
        report(&c);
    }
    if (flags & VNS_ENDS_SEED) note_seed(cell->newest), note_seed(cell->farthest);
    if ((c.earlier = cell->newest).at >= floor) compare(&c);
    if ((c.earlier = cell->farthest).at >= floor) compare(&c);
    keep(cell, record, floor);
}

/* Returns the flags for the rest of the access. */
static unsigned record_write(const vns_window *window, vns_cell *cell, uintptr_t address,
                             size_t size, vns_record record, unsigned flags) {
    const vns_stamp floor = window->is_shared ? vns.block->floor : vns.floor;
    conflict c = {window->region, address, cell->write, record};
    if (cell->write.at >= floor && !vns_is_ordered(cell->write)) {
        if (!(flags & VNS_MAY_REPEAT) || c.earlier.at == VNS_IN_FLIGHT || !vns.thread) report(&c);
        if (!(flags & VNS_IS_DOUBTED)) {
            vns_settle_doubt();
            doubt.conflict = c, doubt.size = size;
            memcpy(doubt.before, (void *)address, size);
            vns.has_doubt = true;
        }
        flags |= VNS_IS_DOUBTED;
    } else {
        if ((c.earlier = cell->newest).at >= floor && !vns_is_ordered(c.earlier)) report(&c);
        /* Atomics on one address have one order, so what follows the last follows them all. */
        const bool follows = is_atomic_write(cell->newest) && is_atomic_write(cell->farthest);
        if ((c.earlier = cell->farthest).at >= floor && !follows && !vns_is_ordered(c.earlier)) {
            report(&c);
        }
    }
    if (flags & VNS_STARTS_COPY) record.at = VNS_IN_FLIGHT;
    *cell = (vns_cell){.write = record};
    return flags;
}

/* The window of the first `*size` bytes, which it cuts to those that lie in one page. */
static const vns_window *window_for(vns_region *region, uintptr_t address, size_t *size) {
    const size_t rest = VNS_PAGE - address % VNS_PAGE;
    if (*size > rest) *size = rest;
    const unsigned shift = (unsigned)__builtin_ctzl(address | *size | 1 << LARGEST_SHIFT);
    const vns_window *window = vns_window_slot(address);
    const bool fits = address >= window->start && address < window->end && window->shift <= shift;
    return fits ? window : vns_open_window(region, address, shift);
}

void vns_record_range(vns_region *region, uintptr_t address, size_t size, vns_record record,
                      unsigned flags) {
    for (size_t part; size > 0; address += part, size -= part) {
        part = size;
        const vns_window *window = window_for(region, address, &part);
        if (!window->cells) return;
        const size_t step = (size_t)1 << window->shift;
        vns_cell *cell = &window->cells[(address - window->origin) >> window->shift];
        for (uintptr_t at = address; at < address + part; at += step, cell++) {
            if (vns_access_of(record) == VNS_WRITE) {
                flags = record_write(window, cell, at, step, record, flags);
            } else {
                record_other(window, cell, at, step, record, flags);
            }
        }
    }
}

void vns_land_copy(uintptr_t address, size_t size, vns_stamp at) {
    vns_region *region = vns_region_at(address);
    for (size_t part; size > 0; address += part, size -= part) {
        part = size;
        const vns_window *window = window_for(region, address, &part);
        vns_cell *cells = &window->cells[(address - window->origin) >> window->shift];
        for (size_t i = 0; i < part >> window->shift; i++) cells[i].write.at = at;
    }
}

static __attribute__((noinline)) void hook_slowly(uintptr_t address, size_t size, vns_access access,
                                                  uintptr_t place) {
    const vns_window *window = vns_window_slot(address);
    if (vns.thread && window->cells && address % size == 0 && address >= window->start &&
        address + size <= window->end) {
        if (access == VNS_WRITE) vns.thread->has_fresh_fence = false;
        vns_record_range(window->region, address, size, vns_record_now(place, access),
                         VNS_MAY_REPEAT);
        return;
    }
    /* gcc also calls the 16-byte hooks for a pair of 8-byte fields. */
    if (vns.thread) vns_require_alignment(address, size < 8 ? size : 8, place);
    vns_check_access(address, size, access, place, VNS_MAY_REPEAT);
}

static inline bool is_own(vns_stamp at) {
    return at - vns.launch <= vns.now - vns.launch && vns_owner(at) == vns_owner(vns.now);
}

/* Whether any write that races with the running thread's read of shared memory also races with one
 * of the two reads that the cell has: they are of two warps, or of two lanes of its own. */
static inline bool has_enough_readers(const vns_cell *cell) {
    const vns_block *block = vns.block;
    if (cell->farthest.at < block->floor || block->has_facts || block->has_swaps ||
        vns_access_of(cell->newest) != VNS_READ || vns_access_of(cell->farthest) != VNS_READ) {
        return false;
    }
    const uint32_t newest = vns_owner(cell->newest.at);
    if ((newest ^ vns_owner(cell->farthest.at)) >= VNS_WARP) return true;
    const vns_warp_clock *clock = &vns_warp_of(vns.thread->rank)->reads;
    return (newest ^ vns_owner(vns.now)) < VNS_WARP && !clock->has_rows &&
           cell->farthest.at >= clock->floor;
}

/* Settles the usual cases: an input, and a cell that no other thread has touched since the last
 * barrier, or that others have only read. */
static inline __attribute__((always_inline)) bool
is_settled_quickly(uintptr_t address, size_t size, vns_access access, uintptr_t place) {
    const vns_window *window = vns_window_slot(address);
    if (!vns.thread || address < window->start || address + size > window->end || address % size)
        return false;
    if (!window->cells) return access == VNS_READ;
    if ((size_t)1 << window->shift != size) return false;
    vns_cell *cell = &window->cells[(address - window->origin) / size];
    const vns_stamp floor = window->is_shared ? vns.block->floor : vns.floor;
    const vns_stamp born = window->is_shared ? vns.block->born : window->region->starts_unwritten;
    if (cell->write.at >= floor && !is_own(cell->write.at)) return false;
    if (access == VNS_READ && cell->write.at < born) return false;
    if (cell->farthest.at >= floor)
        return access == VNS_READ && window->is_shared && has_enough_readers(cell);
    if (cell->newest.at >= floor && !is_own(cell->newest.at)) return false;
    if (access == VNS_WRITE) vns.thread->has_fresh_fence = false;
    *(access == VNS_WRITE ? &cell->write : &cell->newest) = vns_record_now(place, access);
    return true;
}

static inline __attribute__((always_inline)) void hook(void *pointer, size_t size,
                                                       vns_access access, uintptr_t place) {
    const uintptr_t address = (uintptr_t)pointer;
    vns.accesses++;
    if (address - vns.stack < vns.stack_size || is_settled_quickly(address, size, access, place))
        return;
    hook_slowly(address, size, access, place);
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the compiler names these. */
#define HOOKS(size)                                                                                \
    VNS_CALL void __tsan_read##size(void *p) { hook(p, size, VNS_READ, VNS_CALLER); }              \
    VNS_CALL void __tsan_write##size(void *p) { hook(p, size, VNS_WRITE, VNS_CALLER); }
HOOKS(1)
HOOKS(2)
HOOKS(4)
HOOKS(8)
HOOKS(16)
/* NOLINTEND(bugprone-reserved-identifier) */
