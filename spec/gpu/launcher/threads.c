/* Each thread is a fiber. swapcontext makes a system call on every switch, so it only starts one,
 * and the compiler's own jumps do the rest. This file is built without sanitizers. */
#include "threads.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { STACK_BYTES = 256 << 10, GUARD_BYTES = 4096, FINISHED = 0 };

launcher_index launcher_thread, launcher_block, launcher_grid;

typedef struct fiber {
    void *resume[5];
    bool made;
    int stopped_at; /* the line of a barrier, or FINISHED */
} fiber;

static fiber fibers[LAUNCHER_MAX_THREADS], *running;
static void *scheduler[5];
static launcher_kernel current_kernel;
static const void *current_arguments;

static _Noreturn void fail(const char *problem) {
    fprintf(stderr, "launcher: %s (block %u, thread %u)\n", problem, launcher_block.x,
            launcher_thread.x);
    abort();
}

static __attribute__((noinline)) void jump(void **to) { __builtin_longjmp(to, 1); }

static __attribute__((noinline)) void pause_at(int line) {
    running->stopped_at = line;
    if (!__builtin_setjmp(running->resume)) jump(scheduler);
}

void launcher_barrier(int line) {
    if (!running) fail("a barrier that another thread never reached");
    pause_at(line);
}

static void serve(void) {
    for (;;) {
        current_kernel(current_arguments);
        pause_at(FINISHED);
    }
}

static __attribute__((noinline)) void start_fiber(void) {
    static ucontext_t context;
    char *stack =
        mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (stack == MAP_FAILED || mprotect(stack, GUARD_BYTES, PROT_NONE) != 0) fail("no stack");
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES};
    makecontext(&context, serve, 0);
    running->made = true;
    setcontext(&context);
}

static __attribute__((noinline)) void enter_fiber(void) {
    if (__builtin_setjmp(scheduler)) return;
    if (running->made) jump(running->resume);
    start_fiber();
}

static int take_turn(unsigned thread) {
    launcher_thread.x = thread;
    running = &fibers[thread];
    enter_fiber();
    running = NULL;
    return fibers[thread].stopped_at;
}

void launcher_run_block(launcher_kernel kernel, const void *arguments, unsigned threads,
                        bool falling) {
    current_kernel = kernel;
    current_arguments = arguments;
    for (bool is_first_round = true;; is_first_round = false) {
        const int stop = take_turn(falling ? threads - 1 : 0);
        for (unsigned turn = 1; turn < threads; turn++) {
            launcher_thread.x = falling ? threads - 1 - turn : turn;
            if (is_first_round && stop == FINISHED) { /* no barriers, so no need for fibers */
                kernel(arguments);
            } else if (take_turn(launcher_thread.x) != stop) {
                fail("threads of one block stopped at different barriers");
            }
        }
        if (stop == FINISHED) return;
    }
}
