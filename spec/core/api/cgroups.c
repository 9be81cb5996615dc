/* Preloaded, it shows the files under $MOCK_ROOT in place of those that describe control groups. */
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

FILE *fopen(const char *path,
            const char *mode) { // NOLINT(readability-inconsistent-declaration-parameter-name)
    FILE *(*real)(const char *, const char *) =
        (FILE * (*)(const char *, const char *)) dlsym(RTLD_NEXT, "fopen");
    const char *root = getenv("MOCK_ROOT");
    if (!root ||
        (strcmp(path, "/proc/self/cgroup") != 0 && strcmp(path, "/proc/self/mountinfo") != 0))
        return real(path, mode);
    char moved[PATH_MAX];
    snprintf(moved, sizeof moved, "%s%s", root, strrchr(path, '/'));
    return real(moved, mode);
}
