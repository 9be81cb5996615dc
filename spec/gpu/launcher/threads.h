/* Runs the threads of a block on the host, one at a time, from barrier to barrier. */
#ifndef LAUNCHER_THREADS_H
#define LAUNCHER_THREADS_H

#include <stdbool.h>
#include <stdint.h>

enum { LAUNCHER_MAX_THREADS = 1024 };

typedef struct launcher_index {
    unsigned x;
} launcher_index;

extern launcher_index launcher_thread, launcher_block, launcher_grid;

typedef void (*launcher_kernel)(const void *arguments);

/* Threads take their turns in rising or in falling order, so a missing barrier shows in either
 * direction. Aborts when they do not all reach the same barriers. */
void launcher_run_block(launcher_kernel kernel, const void *arguments, unsigned threads,
                        bool falling);

void launcher_barrier(int line);

#endif
