/* What a program that embeds the simulator calls, besides CUDA's own functions. */
#ifndef VNS_SIMULATOR_H
#define VNS_SIMULATOR_H

#pragma GCC visibility push(default)
#include <cuda_runtime_api.h>
#pragma GCC visibility pop

#include "simulator/calls.h"

enum { VNS_NO_ARRAY = -1, VNS_TEXT_BYTES = 1024 };

typedef struct vns_report {
    const char *kind; /* of the fault, or NULL for something that is not simulated */
    const char *text;
    int array; /* for an access outside an array, or a write to a read-only one; or VNS_NO_ARRAY */
    int64_t offset; /* of that access, in bytes */
} vns_report;

/* The handler must end the process. Without one, the report is printed and the process aborts. */
VNS_CALL void vns_set_handler(void (*handler)(const vns_report *));

typedef struct vns_array {
    int id;
    const char *name; /* borrowed */
    void *start;
    size_t size, element_size, readable_after;
    bool is_read_only, is_host;
    bool is_unwatched; /* too large for a history, so only its bounds are checked */
} vns_array;

/* Makes the caller's memory known, until it is removed or until vns_end. */
VNS_CALL void vns_add_array(const vns_array *array);
VNS_CALL void vns_remove_array(const void *start);

/* The seed decides the order of blocks and threads. vns_end waits for the device. */
VNS_CALL void vns_begin(uint64_t seed);
VNS_CALL void vns_end(void);

/* Reading unwritten memory, or shuffling from an absent lane, is no fault unless the value matters.
 * Such a read gives poison, and its place becomes a suspect. The embedder then runs the call again
 * with another poison, for all suspects or for one, and compares the results. */
enum { VNS_POISONS = 3, VNS_EVERY_SUSPECT = -1 };
VNS_CALL void vns_choose_poison(int poison, int suspect);
VNS_CALL void vns_forget_suspects(void);
VNS_CALL int vns_count_suspects(void);
VNS_CALL __attribute__((noreturn)) void vns_blame(int suspect);

/* The cost of what has run since this was last called, in units of about a nanosecond. It is
 * counted, not timed, so it repeats. */
VNS_CALL int64_t vns_take_work(void);

/* A grid of over a million threads ends in the fault "too large" if its first blocks show that it
 * would take more work than this. */
VNS_CALL void vns_limit_work(int64_t most);

/* Runs only so many blocks at each end of a grid. 0 runs all, and less than 0 none. */
VNS_CALL void vns_sample_blocks(int64_t count);

/* Checks and records an access that a library call makes to device memory on the default stream. */
VNS_CALL void vns_library_access(const void *start, size_t size, bool writes);

#endif
