/* Atomic and volatile accesses: where threads pass knowledge on, and where they poll. */
#include <string.h>

#include "state.h"

enum { IDLE_READS_BEFORE_POLLING = 8 };

static uintptr_t place_of_atomic;

/* A thread that keeps reading, and changes nothing, may be waiting for another. */
static void note_idle_read(uintptr_t address, uintptr_t place) {
    vns_thread *thread = vns.thread;
    const bool repeats = thread->idle_reads > 0 && thread->last_polled == address;
    thread->last_polled = address;
    if (++thread->idle_reads % IDLE_READS_BEFORE_POLLING == 0 || repeats) vns_poll(place, repeats);
}

static uint64_t begin(uintptr_t address, size_t size, unsigned flags, uintptr_t place) {
    const bool stores = flags & VNS_STORES;
    if (vns.thread) {
        vns_require_alignment(address, size, place);
        if (!stores) note_idle_read(address, place);
        /* A swap's seed must still be in the cell, so a thread gives way only after a swap. */
        if (stores && !(flags & VNS_COMPARES))
            vns_maybe_let_others_run(!vns_is_near_shared(address));
        if (flags & VNS_COMPARES) vns.block->has_swaps = true;
    }
    const vns_access access = !stores                ? VNS_ATOMIC_READ
                              : flags & VNS_IN_BLOCK ? VNS_BLOCK_ATOMIC_WRITE
                                                     : VNS_ATOMIC_WRITE;
    const unsigned how =
        (flags & VNS_COMPARES ? VNS_ENDS_SEED : 0) | (flags & VNS_LOADS ? 0 : VNS_OVERWRITES);
    vns_check_access(address, size, access, place, how);
    if (vns.thread && flags & VNS_COMPARES) vns_maybe_let_others_run(!vns_is_near_shared(address));
    if (vns.thread && stores) vns_release(address);
    if (vns.thread && flags & VNS_LOADS) vns_acquire(address, false);
    place_of_atomic = place;
    uint64_t bits = 0;
    memcpy(&bits, (void *)address, size);
    return bits;
}

uint64_t vns_atomic_begin(const void *address, size_t size, unsigned flags) {
    return begin((uintptr_t)address, size, flags, VNS_CALLER);
}

void vns_atomic_end(void *address, size_t size, uint64_t bits) {
    const bool changes = memcmp(address, &bits, size) != 0;
    memcpy(address, &bits, size);
    if (!vns.thread) return;
    if (changes) {
        vns.thread->idle_reads = 0;
        vns_note_progress();
    } else {
        note_idle_read((uintptr_t)address, place_of_atomic);
    }
}

void vns_yield(void) {
    if (vns.thread) vns_poll(VNS_CALLER, false);
}

uint64_t vns_clock(void) {
    enum { CYCLES_PER_READING = 1000 };
    static uint64_t cycles;
    return cycles += CYCLES_PER_READING;
}

/* `volatile` does not synchronise. The one idiom that it serves is a flag in global memory, written
 * straight after a __threadfence and read before one. Then it acts as a relaxed atomic. */
static void volatile_read(uintptr_t address, size_t size, uintptr_t place) {
    if (address - vns.stack < vns.stack_size) return;
    if (vns.thread) note_idle_read(address, place);
    if (vns_check_access(address, size, VNS_ATOMIC_READ, place, 0) && vns.thread) {
        vns_acquire(address, true);
    }
}

static void volatile_write(uintptr_t address, size_t size, uintptr_t place) {
    if (address - vns.stack < vns.stack_size) return;
    const bool is_flag = vns.thread && vns.thread->has_fresh_fence && !vns_is_near_shared(address);
    vns_check_access(address, size, is_flag ? VNS_ATOMIC_WRITE : VNS_WRITE, place,
                     VNS_MAY_REPEAT | VNS_OVERWRITES);
    if (!vns.thread) return;
    if (is_flag) vns_release(address);
    vns.thread->has_fresh_fence = false;
    vns.thread->idle_reads = 0;
    vns_note_progress();
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the compiler names these. */
#define VOLATILE_HOOKS(size)                                                                       \
    VNS_CALL void __tsan_volatile_read##size(uintptr_t p) { volatile_read(p, size, VNS_CALLER); }  \
    VNS_CALL void __tsan_volatile_write##size(uintptr_t p) { volatile_write(p, size, VNS_CALLER); }
VOLATILE_HOOKS(1)
VOLATILE_HOOKS(2)
VOLATILE_HOOKS(4)
VOLATILE_HOOKS(8)
VOLATILE_HOOKS(16)

/* The compiler turns the atomics of host code, as in std::shared_ptr, into these calls. */
#define UPDATE(bits, name, builtin)                                                                \
    VNS_CALL uint##bits##_t __tsan_atomic##bits##_##name(uint##bits##_t *p, uint##bits##_t v) {    \
        return builtin(p, v, __ATOMIC_SEQ_CST);                                                    \
    }
#define SWAP(bits, name)                                                                           \
    VNS_CALL int __tsan_atomic##bits##_##name(uint##bits##_t *p, uint##bits##_t *expected,         \
                                              uint##bits##_t v) {                                  \
        return __atomic_compare_exchange_n(p, expected, v, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST); \
    }
#define HOST_ATOMICS(bits)                                                                         \
    VNS_CALL uint##bits##_t __tsan_atomic##bits##_load(uint##bits##_t *p) {                        \
        return __atomic_load_n(p, __ATOMIC_SEQ_CST);                                               \
    }                                                                                              \
    UPDATE(bits, store, __atomic_exchange_n)                                                       \
    UPDATE(bits, exchange, __atomic_exchange_n)                                                    \
    UPDATE(bits, fetch_add, __atomic_fetch_add)                                                    \
    UPDATE(bits, fetch_sub, __atomic_fetch_sub)                                                    \
    UPDATE(bits, fetch_and, __atomic_fetch_and)                                                    \
    UPDATE(bits, fetch_or, __atomic_fetch_or)                                                      \
    UPDATE(bits, fetch_xor, __atomic_fetch_xor)                                                    \
    SWAP(bits, compare_exchange_strong)                                                            \
    SWAP(bits, compare_exchange_weak)
HOST_ATOMICS(8)
HOST_ATOMICS(16)
HOST_ATOMICS(32)
HOST_ATOMICS(64)

VNS_CALL void __tsan_atomic_thread_fence(void) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
/* NOLINTEND(bugprone-reserved-identifier) */
