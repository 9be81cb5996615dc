/* How much main memory is left. Linux grants more than it has and kills the process that then uses
 * it, so a request that cannot be backed has to be refused beforehand. The limits are the
 * machine's, and those of the process's control group and of every group above it. */
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "vernier/runtime.h"

#define WORTH_ASKING (UINT64_C(32) << 20) /* asking costs as much as filling a few hundred kB */
#define WORTH_TRYING (UINT64_C(256) << 10)

/* One version of control groups. Memory that the kernel can reclaim does not count as used. */
typedef struct hierarchy {
    const char *file_system, *controller; /* version 2 names no controller */
    const char *limit_file, *private_key, *shared_key;
    char folder[PATH_MAX]; /* of this process's group; empty if it has none */
    size_t mount_length;   /* of the part of `folder` above which nothing can be seen */
} hierarchy;

static hierarchy hierarchies[] = {
    {"cgroup2", "", "memory.max", "anon ", "shmem "},
    {"cgroup", "memory", "memory.limit_in_bytes", "total_rss ", "total_shmem "},
};

/* The number after `key` at the start of a line of a file, or `otherwise`. */
static uint64_t read_number(const char *folder, const char *name, const char *key,
                            uint64_t otherwise) {
    char path[PATH_MAX + NAME_MAX], line[128];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file) return otherwise;
    const size_t length = strlen(key);
    uint64_t number = otherwise;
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

/* Whether a list with commas has the word. It is cut up on the way. */
static bool lists(char *list, const char *word) {
    while (list) {
        if (strcmp(strsep(&list, ","), word) == 0) return true;
    }
    return false;
}

/* Lines are "number:controllers:path". */
static bool find_group(const hierarchy *h, char group[PATH_MAX]) {
    FILE *file = fopen("/proc/self/cgroup", "re");
    if (!file) return false;
    bool found = false;
    for (char line[PATH_MAX]; !found && fgets(line, sizeof line, file);) {
        char *rest = line;
        strsep(&rest, ":");
        found = lists(strsep(&rest, ":"), h->controller) && rest;
        if (found) snprintf(group, PATH_MAX, "%s", strsep(&rest, "\n"));
    }
    fclose(file);
    return found;
}

/* mountinfo writes a space or a backslash in a path as a backslash and three octal digits. */
static char *unescaped(char *path) {
    char *to = path;
    for (const char *from = path; *from; to++) {
        const bool is_escape = *from == '\\' && strspn(from + 1, "01234567") >= 3;
        *to = (char)(is_escape ? (from[1] - '0') * 64 + (from[2] - '0') * 8 + (from[3] - '0')
                               : *from);
        from += is_escape ? 4 : 1;
    }
    *to = '\0';
    return path;
}

/* A line is "id parent device root mount-point ... - type source options". In a container the
 * mount's root is often the container's own group. */
static bool take_mount(hierarchy *h, char *line, const char *group) {
    char *tail = strstr(line, " - "), *fields[5];
    if (!tail) return false;
    tail += strlen(" - ");
    if (strcmp(strsep(&tail, " "), h->file_system) != 0) return false;
    strsep(&tail, " ");
    if (*h->controller && !lists(strsep(&tail, "\n"), h->controller)) return false;
    for (int i = 0; i < 5; i++) fields[i] = strsep(&line, " ");
    if (!fields[4]) return false;
    const char *root = unescaped(fields[3]), *mount = unescaped(fields[4]);
    const size_t shared = strcmp(root, "/") == 0 ? 0 : strlen(root);
    const bool is_inside =
        strncmp(group, root, shared) == 0 && (!group[shared] || group[shared] == '/');
    h->mount_length = strlen(mount);
    snprintf(h->folder, sizeof h->folder, "%s%s", mount, is_inside ? group + shared : "");
    return is_inside;
}

static void find_folders(void) {
    for (size_t i = 0; i < sizeof hierarchies / sizeof *hierarchies; i++) {
        char group[PATH_MAX], line[2 * PATH_MAX];
        FILE *file =
            find_group(&hierarchies[i], group) ? fopen("/proc/self/mountinfo", "re") : NULL;
        if (!file) continue;
        while (fgets(line, sizeof line, file) && !take_mount(&hierarchies[i], line, group))
            continue;
        fclose(file);
    }
}

static bool fits_groups(const hierarchy *h, uint64_t bytes) {
    const uint64_t unlimited = UINT64_C(1) << 62; /* version 1 writes a huge number for it */
    char folder[PATH_MAX];
    memcpy(folder, h->folder, sizeof folder);
    while (*folder && strlen(folder) >= h->mount_length) {
        const uint64_t limit = read_number(folder, h->limit_file, "", unlimited);
        if (limit < unlimited) {
            const uint64_t used = read_number(folder, "memory.stat", h->private_key, 0) +
                                  read_number(folder, "memory.stat", h->shared_key, 0);
            if (used > limit || bytes > limit - used) return false;
        }
        char *slash = strrchr(folder, '/');
        *(slash ? slash : folder) = '\0';
    }
    return true;
}

/* Under `ulimit -v` and the like, a library that aborts when malloc fails must not be started. */
static bool can_map(uint64_t bytes) {
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    void *mapped = mmap(NULL, bytes, PROT_READ | PROT_WRITE, flags, -1, 0);
    return mapped != MAP_FAILED && munmap(mapped, bytes) == 0;
}

bool vn_memory_can_hold(uint64_t bytes) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (bytes >= WORTH_TRYING && !can_map(bytes)) return false;
    if (bytes < WORTH_ASKING) return true;
    pthread_once(&once, find_folders);
    return bytes / 1024 <= read_number("/proc", "meminfo", "MemAvailable:", UINT64_MAX) &&
           fits_groups(&hierarchies[0], bytes) && fits_groups(&hierarchies[1], bytes);
}
