/* Asynchronous copies, and the split barriers that can await them. The bytes are copied at once,
 * but any use of them is a race until the copy has been awaited. */
#include <string.h>

#include "state.h"

enum { INITIALISED = 0x5b1a77e2 };

struct vns_copy {
    vns_copy *next;
    uintptr_t to;
    size_t size;
    uint32_t batch; /* of the thread, or the phase of the barrier */
    vns_stamp started;
};

static void require_initialised(vns_split_barrier *barrier, uintptr_t place) {
    vns_check_access((uintptr_t)barrier, sizeof barrier->mark, VNS_READ, place, 0);
    if (barrier->mark == INITIALISED) return;
    vns_fault("uninitialised memory", "%s uses a barrier at %s that was never initialised",
              vns_who(), vns_line(place));
}

void vns_copy_async(void *to, const void *from, size_t size, size_t zeros, size_t alignment,
                    vns_split_barrier *barrier) {
    const uintptr_t place = VNS_CALLER;
    if (size == 0) return;
    if (barrier) require_initialised(barrier, place);
    vns_require_alignment((uintptr_t)to, alignment, place);
    if (zeros < size) vns_require_alignment((uintptr_t)from, alignment, place);
    /* Only a copy to shared memory is asynchronous. */
    const bool is_async = vns_is_near_shared((uintptr_t)to);
    vns_check_access((uintptr_t)from, size - zeros, VNS_READ, place, 0);
    vns_check_access((uintptr_t)to, size, VNS_WRITE, place, is_async ? VNS_STARTS_COPY : 0);
    memmove(to, from, size - zeros);
    memset((char *)to + size - zeros, 0, zeros);
    if (!is_async) return;
    vns_copy **list = barrier ? &barrier->copies : &vns.thread->copies;
    vns_copy *copy = vns_allocate_for_launch(sizeof *copy);
    *copy = (vns_copy){*list, (uintptr_t)to, size, barrier ? barrier->phase : vns.thread->batches,
                       vns.now};
    *list = copy;
    vns.block->copies_in_flight++;
}

/* A copy that a barrier awaits counts as a write from before its thread arrived there. */
static void land(vns_copy **list, uint32_t first_batch_left, bool is_own) {
    while (*list && (*list)->batch >= first_batch_left) list = &(*list)->next;
    for (const vns_copy *copy = *list; copy; copy = copy->next) {
        vns_land_copy(copy->to, copy->size, is_own ? vns.now : copy->started);
        vns.block->copies_in_flight--;
    }
    *list = NULL;
}

void vns_commit_copies(void) { vns.thread->batches++; }

void vns_await_copies(size_t newest_batches_left) {
    vns_thread *thread = vns.thread;
    if (newest_batches_left >= thread->batches) return;
    land(&thread->copies, thread->batches - (uint32_t)newest_batches_left, true);
}

void vns_hand_copies_to(vns_split_barrier *barrier) {
    require_initialised(barrier, VNS_CALLER);
    for (vns_copy *copy; (copy = vns.thread->copies);) {
        vns.thread->copies = copy->next;
        copy->next = barrier->copies, copy->batch = barrier->phase;
        barrier->copies = copy;
    }
}

void vns_split_init(vns_split_barrier *barrier, int expected) {
    if (!vns_is_near_shared((uintptr_t)barrier)) {
        vns_fault(NULL, "%s: a barrier outside shared memory is not simulated",
                  vns_line(VNS_CALLER));
    }
    vns_check_access((uintptr_t)barrier, sizeof *barrier, VNS_WRITE, VNS_CALLER, 0);
    *barrier = (vns_split_barrier){.mark = INITIALISED, .expected = expected, .missing = expected};
}

uint32_t vns_split_arrive(vns_split_barrier *barrier, int count, bool leaves) {
    require_initialised(barrier, VNS_CALLER);
    const uint32_t phase = barrier->phase;
    vns_arrive(&barrier->arriving);
    vns_note_progress();
    barrier->expected -= leaves;
    if ((barrier->missing -= count) <= 0) {
        barrier->phase++;
        barrier->missing = barrier->expected;
        barrier->arrived = barrier->arriving;
        barrier->arriving = NULL;
    }
    return phase;
}

static bool test(vns_split_barrier *barrier, bool parity, uintptr_t place) {
    require_initialised(barrier, place);
    if (barrier->phase % 2 == parity) return vns_poll(place, true), false;
    land(&barrier->copies, barrier->phase, false);
    vns_learn(barrier->arrived);
    return true;
}

bool vns_split_test(vns_split_barrier *barrier, bool parity) {
    return test(barrier, parity, VNS_CALLER);
}

void vns_split_wait(vns_split_barrier *barrier, bool parity) {
    while (!test(barrier, parity, VNS_CALLER)) continue;
}
