/* How much main memory is left. Linux grants more than it has and kills the process that then uses
 * it, so a request that cannot be backed has to be refused beforehand. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "vernier/runtime.h"

#define WORTH_ASKING (UINT64_C(32) << 20) /* asking costs as much as filling 100 kB */
#define WORTH_TRYING (UINT64_C(256) << 10)

/* The number after `key` at the start of a line of the file, or `otherwise`. */
static uint64_t read_number(const char *path, const char *key, uint64_t otherwise) {
    FILE *file = fopen(path, "re");
    if (!file) return otherwise;
    const size_t length = strlen(key);
    uint64_t number = otherwise;
    char line[128];
    while (fgets(line, sizeof line, file)) {
        if (strncmp(line, key, length) != 0) continue;
        char *end = NULL;
        const uint64_t found = strtoull(line + length, &end, 10);
        if (end != line + length) number = found;
        break;
    }
    fclose(file);
    return number;
}

static uint64_t machine_headroom(void) {
    return read_number("/proc/meminfo", "MemAvailable:", UINT64_MAX / 1024) * 1024;
}

static uint64_t container_headroom(void) {
    const uint64_t limit = read_number("/sys/fs/cgroup/memory.max", "", UINT64_MAX);
    const uint64_t used = read_number("/sys/fs/cgroup/memory.stat", "anon ", 0);
    return limit > used ? limit - used : 0;
}

/* Under `ulimit -v` and the like, a library that aborts when malloc fails must not be started. */
static bool can_map(uint64_t bytes) {
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    void *mapped = mmap(NULL, bytes, PROT_READ | PROT_WRITE, flags, -1, 0);
    return mapped != MAP_FAILED && munmap(mapped, bytes) == 0;
}

bool vn_memory_can_hold(uint64_t bytes) {
    if (bytes >= WORTH_TRYING && !can_map(bytes)) return false;
    return bytes < WORTH_ASKING || (bytes <= machine_headroom() && bytes <= container_headroom());
}
