/* The state of the pretended machine, which specs read and set through controls.c. */
#ifndef LAUNCHER_LAUNCHER_H
#define LAUNCHER_LAUNCHER_H

#include <cuda_runtime_api.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct launcher_state {
    /* Settings. The first two are read once, when the plugin opens. */
    int64_t devices, most_blocks;
    int64_t capacity; /* bytes of device memory */
    int64_t sample;   /* above 0: only this many blocks at each end of a grid run; below: none do */
    int64_t fault;    /* a sticky cudaError_t, or 0 */
    int64_t refusals; /* this many of the next launches fail, with an error that does not stick */

    /* Counts. */
    int64_t bytes, allocations, launches, compiles, plans, live_plans, products, downloaded;
    int64_t last_grid, current_device;
    char last_kernel[128];
} launcher_state;

extern launcher_state launcher;

/* What the stand-in for NVRTC puts before the source to make an image. A zero byte ends it. */
#define LAUNCHER_IMAGE "launcher image\n"

/* Aborts, as a misuse of CUDA must fail the run even where the plugin would pass on a status. */
void launcher_require(bool condition, const char *rule);

/* Aborts unless the bytes lie in one block of the current device. */
void launcher_require_device(const void *start, size_t bytes, size_t alignment);

#endif
