/* Compiled kernels on disk, one file each. An entry is a line "vernier-kernel VERSION KEY CHECKSUM"
 * and the cubin. It appears by rename, so a reader sees all of it or none, and the checksum catches
 * later damage. */
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "compile.h"

#define HEADING "vernier-kernel 1 %016" PRIx64 " %016" PRIx64 "\n"
enum { HEADING_SIZE = 51, LARGEST_ENTRY = 64 << 20 };

static bool find_entry(const char *name, uint64_t key, char path[PATH_MAX]) {
    static const char *const places[][2] = {
        {"VERNIER_CACHE", ""}, {"XDG_CACHE_HOME", "/vernier"}, {"HOME", "/.cache/vernier"}};
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        const char *base = getenv(places[i][0]);
        if (!base || !*base) continue;
        return snprintf(path, PATH_MAX, "%s%s/kernels/%s-%016" PRIx64, base, places[i][1], name,
                        key) < PATH_MAX;
    }
    return false;
}

static void write_heading(uint64_t key, const vn_image *image, char out[HEADING_SIZE + 1]) {
    snprintf(out, HEADING_SIZE + 1, HEADING, key,
             vn_digest(VN_DIGEST_START, image->bytes, image->size));
}

static bool read_entry(FILE *file, uint64_t key, vn_image *out) {
    struct stat facts;
    if (fstat(fileno(file), &facts) != 0) return false;
    if (facts.st_size <= HEADING_SIZE || facts.st_size > LARGEST_ENTRY) return false;
    out->size = (size_t)facts.st_size - HEADING_SIZE;
    out->bytes = malloc(out->size);
    char found[HEADING_SIZE], due[HEADING_SIZE + 1];
    if (!out->bytes || fread(found, HEADING_SIZE, 1, file) != 1 ||
        fread(out->bytes, out->size, 1, file) != 1) {
        return false;
    }
    write_heading(key, out, due);
    return memcmp(found, due, HEADING_SIZE) == 0;
}

static bool read_cache(const char *name, uint64_t key, vn_image *out) {
    *out = (vn_image){0};
    char path[PATH_MAX];
    FILE *file = find_entry(name, key, path) ? fopen(path, "rbe") : NULL;
    if (!file) return false;
    const bool sound = read_entry(file, key, out);
    fclose(file);
    if (sound) return true;
    free(out->bytes);
    *out = (vn_image){0};
    return false;
}

/* A folder that cannot be made shows when the file cannot be. */
static void make_parents(char *path) {
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
}

static void write_cache(const char *name, uint64_t key, const vn_image *image) {
    char path[PATH_MAX], draft[PATH_MAX + 8], heading[HEADING_SIZE + 1];
    if (!find_entry(name, key, path)) return;
    make_parents(path);
    snprintf(draft, sizeof draft, "%s.XXXXXX", path);
    const int file = mkstemp(draft);
    if (file < 0) return;
    write_heading(key, image, heading);
    const bool written = write(file, heading, HEADING_SIZE) == HEADING_SIZE &&
                         write(file, image->bytes, image->size) == (ssize_t)image->size;
    if (close(file) != 0 || !written || rename(draft, path) != 0) unlink(draft);
}

vn_status vn_cached_image(const vn_variant_text *text, int architecture, bool renews, vn_image *out,
                          vn_error *err) {
    char source[sizeof text->definition + 64];
    snprintf(source, sizeof source, "#include \"%s\"\n%s", text->header, text->definition);
    uint64_t key = 0;
    *out = (vn_image){0};
    VN_TRY(vn_compile_key(source, architecture, &key, err));
    if (!renews && read_cache(text->name, key, out)) return VN_OK;
    VN_TRY(vn_compile(source, architecture, out, err));
    write_cache(text->name, key, out);
    return VN_OK;
}
