/* Reading sharded safetensors by their index, a JSON object whose weight_map gives the file of each
 * tensor. A shard is opened when one of its tensors is first asked for. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "io/safetensors.h"

/* A model can have more shards than a process has descriptors. */
enum { MOST_OPEN = 16 };

typedef struct shards {
    json_t *index;
    struct {
        const char *name;
        vn_file *file;
    } open[MOST_OPEN];
    int oldest;
} shards;

static json_t *weight_map(const shards *s) { return json_object_get(s->index, "weight_map"); }

static vn_status open_index(vn_file *file, vn_error *err) {
    shards *s = file->state = calloc(1, sizeof *s);
    if (!s) return VN_NO_MEMORY(err);
    char first[3] = {0};
    VN_TRY(vn_file_bytes(file, 0, first, vn_min(file->size, sizeof first), err));
    const int64_t start = memcmp(first, VN_UTF8_MARK, sizeof first) == 0 ? sizeof first : 0;
    VN_TRY(vn_json_read(file, start, file->size - start, &s->index, err));
    if (!json_is_object(weight_map(s))) {
        return VN_BAD_FILE(err, "it has no weight_map, so it is no index of .safetensors shards");
    }
    VN_TRY(vn_file_reserve(file, json_object_size(weight_map(s)), err));
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(weight_map(s), name, value) {
        const char *shard = json_string_value(value);
        if (!shard || strchr(shard, '/') || !vn_has_extension(shard, "safetensors")) {
            return VN_BAD_FILE(err, "the shard of %s, %s, is not a .safetensors file beside it",
                               vn_quote(name).text, shard ? vn_quote(shard).text : "no string");
        }
        VN_TRY(vn_file_add(file, name, strlen(name), 0, err));
    }
    return VN_OK;
}

/* The path is not resolved: in a model hub's cache the index is a link into a folder of blobs, and
 * the shards are links beside it. */
static vn_status find_shard(vn_file *file, const vn_entry *entry, vn_file **out, vn_error *err) {
    shards *s = file->state;
    const char *name = json_string_value(json_object_get(weight_map(s), entry->name));
    for (int i = 0; i < MOST_OPEN; i++) {
        *out = s->open[i].file;
        if (*out && strcmp(s->open[i].name, name) == 0) return VN_OK;
    }
    const char *slash = strrchr(file->path, '/');
    const size_t folder = slash ? (size_t)(slash + 1 - file->path) : 0;
    const size_t size = folder + strlen(name) + 1;
    char *path = malloc(size);
    if (!path) return VN_NO_MEMORY(err);
    snprintf(path, size, "%.*s%s", (int)folder, file->path, name);
    const vn_status status = vn_file_open(path, out, err);
    free(path);
    VN_TRY(status);
    vn_file_close(s->open[s->oldest].file);
    s->open[s->oldest].name = name;
    s->open[s->oldest].file = *out;
    s->oldest = (s->oldest + 1) % MOST_OPEN;
    return VN_OK;
}

static vn_status describe(vn_file *file, vn_entry *entry, vn_error *err) {
    vn_file *shard = NULL;
    vn_entry *within = NULL;
    VN_TRY(find_shard(file, entry, &shard, err));
    VN_TRY(vn_file_find_entry(shard, entry->name, &within, err));
    entry->stored = within->stored;
    return VN_OK;
}

static vn_status fill(vn_file *file, const vn_entry *entry, char *elements, vn_error *err) {
    vn_file *shard = NULL;
    VN_TRY(find_shard(file, entry, &shard, err));
    return vn_file_fill(shard, entry, elements, err);
}

static void close_shards(void *state) {
    shards *s = state;
    for (int i = 0; i < MOST_OPEN; i++) vn_file_close(s->open[i].file);
    json_decref(s->index);
    free(s);
}

const vn_file_reader vn_shards_reader = {open_index, describe, fill, close_shards};
