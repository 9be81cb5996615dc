/* Fibers: a stack each, and a switch that saves only what the x86-64 calling convention preserves.
 * swapcontext would make a system call every time. */
#include <sys/mman.h>

#include "state.h"

enum {
    STACK_BYTES = 1 << 20, /* twice CUDA's limit on a thread's local memory */
    STACKS_PER_MAPPING = 256,
    MOST_MAPPINGS = 1024,
    MOST_GUARDS = 4096, /* each splits a mapping, and Linux allows a process 65,530 */
    SAVED_REGISTERS = 6,
    STAGGER = 17 * 64, /* so that the stacks' tops fall in different sets of the cache */
};

/* It lies at the top of its stack. */
struct vns_fiber {
    void *pointer;
    uintptr_t bottom;
    vns_fiber *next_spare;
};

static vns_fiber *spare;
static char *mappings[MOST_MAPPINGS];
static size_t made;
static void *host;

__attribute__((visibility("hidden"))) void vns_switch_stacks(void **save, void *resume);
__asm__(".pushsection .text\n"
        ".type vns_switch_stacks, @function\n"
        "vns_switch_stacks:\n"
        "  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "  mov %rsp, (%rdi)\n"
        "  mov %rsi, %rsp\n"
        "  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
        "  ret\n"
        ".popsection\n");

static char *new_stack(void) {
    const size_t mapping = made / STACKS_PER_MAPPING;
    if (made % STACKS_PER_MAPPING == 0) {
        void *start =
            mapping == MOST_MAPPINGS
                ? MAP_FAILED
                : mmap(NULL, (size_t)STACK_BYTES * STACKS_PER_MAPPING, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (start == MAP_FAILED) vns_fault(NULL, "no memory for %zu threads at once", made + 1);
        madvise(start, (size_t)STACK_BYTES * STACKS_PER_MAPPING, MADV_NOHUGEPAGE);
        mappings[mapping] = start;
    }
    char *stack = mappings[mapping] + made % STACKS_PER_MAPPING * STACK_BYTES;
    if (made++ < MOST_GUARDS) mprotect(stack, VNS_PAGE, PROT_NONE);
    return stack;
}

vns_fiber *vns_take_fiber(void (*serve)(void)) {
    vns_fiber *fiber = spare;
    if (fiber) {
        spare = fiber->next_spare;
        return fiber;
    }
    char *stack = new_stack();
    fiber = (vns_fiber *)(stack + STACK_BYTES - 32 - made % 64 * STAGGER);
    /* The first switch pops zeros and returns into `serve`, with the stack as after a call. */
    uintptr_t *entry = (uintptr_t *)fiber - 2;
    *entry = (uintptr_t)serve;
    *fiber = (vns_fiber){entry - SAVED_REGISTERS, (uintptr_t)stack};
    return fiber;
}

void vns_give_back_fiber(vns_fiber *fiber) {
    fiber->next_spare = spare;
    spare = fiber;
}

void vns_switch(vns_fiber *from, vns_fiber *to) {
    if (from == to) return;
    vns.stack = to ? to->bottom : 0;
    vns.stack_size = to ? STACK_BYTES : 0;
    vns_switch_stacks(from ? &from->pointer : &host, to ? to->pointer : host);
}

/* A combiner reads and writes every thread's variables, and nothing else. */
void vns_open_all_stacks(bool is_open) {
    vns.stack = is_open ? 0 : vns.thread->fiber->bottom;
    vns.stack_size = is_open ? UINTPTR_MAX : STACK_BYTES;
}

bool vns_is_in_a_stack(uintptr_t address) {
    for (size_t i = 0; i * STACKS_PER_MAPPING < made; i++) {
        if (address - (uintptr_t)mappings[i] < (size_t)STACK_BYTES * STACKS_PER_MAPPING)
            return true;
    }
    return false;
}
