/* Opening a file of any format, and finding its tensors by name. */
#include "io/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tensor/pool.h"

static const vn_file_reader raw_reader = {.fill = vn_file_fill};

static const vn_file_reader *const readers[] = {
    [VN_FILE_NPY] = &vn_npy_reader,
    [VN_FILE_NPZ] = &vn_npz_reader,
    [VN_FILE_SAFETENSORS] = &vn_safetensors_reader,
    [VN_FILE_SHARDS] = &vn_shards_reader,
    [VN_FILE_GGUF] = &vn_gguf_reader,
    [VN_FILE_RAW] = &raw_reader,
};

/* strcasecmp would follow the locale, and in Turkish I is not the capital of i. */
bool vn_has_extension(const char *path, const char *extension) {
    const size_t length = strlen(path), wanted = strlen(extension);
    if (length <= wanted || path[length - wanted - 1] != '.') return false;
    for (size_t i = 0; i < wanted; i++) {
        if ((path[length - wanted + i] | ('a' - 'A')) != extension[i]) return false;
    }
    return true;
}

vn_status vn_file_format_find(const char *path, vn_file_format *out, vn_error *err) {
    static const char *const extensions[] = {[VN_FILE_NPY] = "npy",
                                             [VN_FILE_NPZ] = "npz",
                                             [VN_FILE_SAFETENSORS] = "safetensors",
                                             [VN_FILE_SHARDS] = "json",
                                             [VN_FILE_GGUF] = "gguf"};
    if (!path) return VN_FAIL(err, VN_ERROR_VALUE, "the path is NULL");
    for (*out = VN_FILE_NPY; (size_t)*out < sizeof extensions / sizeof *extensions; ++*out) {
        if (vn_has_extension(path, extensions[*out])) return VN_OK;
    }
    const bool is_torch = vn_has_extension(path, "pt") || vn_has_extension(path, "pth");
    vn_error_set(err, VN_ERROR_FILE,
                 "unknown extension: it must be .npy, .npz, .safetensors, .index.json or .gguf%s",
                 is_torch ? ". PyTorch reads and writes .safetensors with safetensors.torch"
                          : ". Raw bytes are read with a dtype and a shape");
    vn_blame(VN_ERROR_FILE, path, NULL, err);
    return VN_ERROR_FILE;
}

int vn_order_by_name(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static int order_by_offset(const void *left, const void *right) {
    const vn_stored *a = &((const vn_entry *)left)->stored, *b = &((const vn_entry *)right)->stored;
    const int64_t difference = a->offset != b->offset ? a->offset - b->offset : a->bytes - b->bytes;
    return (difference > 0) - (difference < 0);
}

void vn_file_sort_by_offset(vn_file *file) {
    qsort(file->entries, (size_t)file->count, sizeof *file->entries, order_by_offset);
}

vn_status vn_file_reserve(vn_file *file, size_t most_entries, vn_error *err) {
    file->entries = calloc(most_entries + 1, sizeof *file->entries);
    return file->entries ? VN_OK : VN_NO_MEMORY(err);
}

vn_status vn_file_add(vn_file *file, const char *name, size_t length, uint64_t member,
                      vn_error *err) {
    char *copy = malloc(length + 1);
    if (!copy) return VN_NO_MEMORY(err);
    memcpy(copy, name, length);
    copy[length] = '\0';
    file->entries[file->count] = (vn_entry){copy, member, file->count};
    file->count++;
    return VN_OK;
}

static bool is_nameless(const vn_file *file) {
    return file->format == VN_FILE_NPY || file->format == VN_FILE_RAW;
}

static vn_status add_raw(vn_file *file, vn_stored stored, vn_error *err) {
    VN_TRY(vn_shape_check(&stored.shape, false, err));
    VN_TRY(vn_stored_measure(&stored, err));
    if (stored.bytes != file->size) {
        return VN_BAD_FILE(err, "it has %" PRId64 " bytes, but %s %s takes %" PRId64, file->size,
                           vn_dtype_name(stored.dtype), vn_shape_text(&stored.shape).text,
                           stored.bytes);
    }
    VN_TRY(vn_file_reserve(file, 1, err));
    VN_TRY(vn_file_add(file, "", 0, 0, err));
    file->entries[0].stored = stored;
    file->entries[0].described = true;
    return VN_OK;
}

/* `raw` says what a file with no header holds. */
static vn_status read_names(vn_file *file, const vn_stored *raw, vn_error *err) {
    /* Without O_NONBLOCK, opening a named pipe would wait for a writer. */
    file->descriptor = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    struct stat facts;
    if (file->descriptor < 0 || fstat(file->descriptor, &facts) != 0) {
        return VN_SYSTEM_FAIL(err, "open it", errno);
    }
    if (S_ISDIR(facts.st_mode)) return VN_BAD_FILE(err, "it is a folder");
    if (!S_ISREG(facts.st_mode)) return VN_BAD_FILE(err, "it is a pipe or a device, not a file");
    file->size = facts.st_size;
    if (!raw) VN_TRY(vn_file_check_start(file, err));
    VN_TRY(raw ? add_raw(file, *raw, err) : readers[file->format]->open(file, err));

    file->listed = calloc((size_t)file->count + 1, sizeof *file->listed);
    if (!file->listed) return VN_NO_MEMORY(err);
    for (int64_t i = 0; i < file->count; i++) {
        file->listed[file->entries[i].position] = file->entries[i].name;
    }
    qsort(file->entries, (size_t)file->count, sizeof *file->entries, vn_order_by_name);
    for (int64_t i = 1; i < file->count; i++) {
        const char *name = file->entries[i].name;
        if (strcmp(file->entries[i - 1].name, name) != 0) continue;
        return VN_BAD_FILE(err, "duplicate name: it has two tensors named %s", vn_quote(name).text);
    }
    if (file->metadata) {
        qsort(file->metadata, (size_t)file->metadata_count, sizeof *file->metadata,
              vn_order_by_name);
    }
    return VN_OK;
}

static vn_status open_as(const char *path, vn_file_format format, const vn_stored *raw,
                         vn_file **out, vn_error *err) {
    const size_t path_size = strlen(path) + 1;
    vn_file *file = calloc(1, sizeof *file + path_size);
    if (!file) return VN_NO_MEMORY(err);
    file->format = format;
    memcpy(file->path, path, path_size);
    const vn_status status = read_names(file, raw, err);
    if (status != VN_OK) {
        vn_file_close(file);
        vn_blame(status, path, NULL, err);
        return status;
    }
    *out = file;
    return VN_OK;
}

vn_status vn_file_open(const char *path, vn_file **out, vn_error *err) {
    *out = NULL;
    vn_file_format format = VN_FILE_NPY;
    struct stat facts;
    const bool is_folder = path && stat(path, &facts) == 0 && S_ISDIR(facts.st_mode);
    if (!is_folder) VN_TRY(vn_file_format_find(path, &format, err));
    return open_as(path, format, NULL, out, err);
}

vn_status vn_file_open_raw(const char *path, vn_dtype dtype, const vn_shape *shape, vn_file **out,
                           vn_error *err) {
    *out = NULL;
    if (!path || !shape) return VN_FAIL(err, VN_ERROR_VALUE, "the path or the shape is NULL");
    if (!vn_dtype_describe(dtype))
        return VN_FAIL(err, VN_ERROR_TYPE, "%d is not a dtype", (int)dtype);
    return open_as(path, VN_FILE_RAW, &(vn_stored){dtype, *shape}, out, err);
}

void vn_file_close(vn_file *file) {
    if (!file) return;
    if (file->state) readers[file->format]->close(file->state);
    if (file->descriptor >= 0) close(file->descriptor);
    for (int64_t i = 0; i < file->count; i++) free(file->entries[i].name);
    free(file->entries);
    free(file->listed);
    free(file->metadata);
    free(file);
}

const char *vn_file_name_at(const vn_file *file, int64_t index) {
    return index >= 0 && index < file->count ? file->entries[index].name : NULL;
}

const char *vn_file_listed_name_at(const vn_file *file, int64_t index) {
    return index >= 0 && index < file->count ? file->listed[index] : NULL;
}

const char *vn_file_encoding(const vn_file *file, const char *name, vn_shape *shape) {
    const vn_entry *entry =
        name ? bsearch(&name, file->entries, (size_t)file->count, sizeof *entry, vn_order_by_name)
             : NULL;
    if (!entry || !entry->encoding) return NULL;
    *shape = entry->stored.shape;
    return entry->encoding;
}

const vn_file_metadata *vn_file_metadata_at(const vn_file *file, int64_t index) {
    return index >= 0 && index < file->metadata_count ? &file->metadata[index] : NULL;
}

static void set_absent(const vn_file *file, const char *name, vn_error *err) {
    enum { MOST_LISTED = 4 };
    char names[MOST_LISTED * (sizeof(vn_quoted) + 2) + 32] = "none";
    size_t used = 0;
    for (int64_t i = 0; i < vn_min(file->count, MOST_LISTED); i++) {
        used += (size_t)snprintf(names + used, sizeof names - used, "%s%s", i ? ", " : "",
                                 vn_quote(file->entries[i].name).text);
    }
    if (file->count > MOST_LISTED) {
        snprintf(names + used, sizeof names - used, " and %" PRId64 " more",
                 file->count - MOST_LISTED);
    }
    vn_error_set(err, VN_ERROR_FILE, "no tensor is named %s: it has %s", vn_quote(name).text,
                 is_nameless(file) ? "one tensor, with no name" : names);
    vn_blame(VN_ERROR_FILE, file->path, NULL, err);
}

static vn_status blame_entry(vn_status status, const vn_file *file, const vn_entry *entry,
                             vn_error *err) {
    return vn_blame(status, file->path, is_nameless(file) ? NULL : entry->name, err);
}

vn_status vn_file_find_entry(vn_file *file, const char *name, vn_entry **out, vn_error *err) {
    if (!name) name = "";
    vn_entry *entry =
        bsearch(&name, file->entries, (size_t)file->count, sizeof *entry, vn_order_by_name);
    if (!entry) {
        set_absent(file, name, err);
        return VN_ERROR_FILE;
    }
    *out = entry;
    if (entry->described) return VN_OK;
    const vn_status status = readers[file->format]->describe(file, entry, err);
    entry->described = status == VN_OK;
    return blame_entry(status, file, entry, err);
}

vn_status vn_file_describe(vn_file *file, const char *name, vn_dtype *dtype, vn_shape *shape,
                           vn_error *err) {
    vn_entry *entry = NULL;
    VN_TRY(vn_file_find_entry(file, name, &entry, err));
    *dtype = entry->stored.dtype;
    *shape = entry->stored.shape;
    return VN_OK;
}

typedef struct reading {
    vn_file *file;
    const vn_entry *entry;
} reading;

static vn_status fill_entry(void *context, void *elements, vn_error *err) {
    const reading *r = context;
    return readers[r->file->format]->fill(r->file, r->entry, elements, err);
}

/* A file's tensors differ in size, so reading one at a time would fill the pool with blocks that
 * none of the others fits. */
static void trim_pool(int64_t bytes) {
    enum { LARGE = 1 << 20, MOST_KEPT = 64 << 20 };
    if (bytes >= LARGE && vn_pool_free_bytes() > MOST_KEPT) vn_pool_drain();
}

vn_status vn_file_read(vn_file *file, const char *name, const char *device, vn_tensor **out,
                       vn_error *err) {
    *out = NULL;
    vn_entry *entry = NULL;
    VN_TRY(vn_file_find_entry(file, name, &entry, err));
    const vn_stored *stored = &entry->stored;
    trim_pool(stored->bytes);
    const vn_status status = vn_tensor_from_filler(stored->dtype, &stored->shape, fill_entry,
                                                   &(reading){file, entry}, device, out, err);
    if (status != VN_OK) return blame_entry(status, file, entry, err);
    int64_t stride = 1;
    for (int axis = 0; stored->fortran_order && axis < stored->shape.rank; axis++) {
        (*out)->strides[axis] = stride;
        stride *= vn_max(stored->shape.sides[axis], 1);
    }
    return VN_OK;
}

vn_status vn_load(const char *path, const char *name, const char *device, vn_tensor **out,
                  vn_error *err) {
    *out = NULL;
    vn_file *file = NULL;
    VN_TRY(vn_file_open(path, &file, err));
    const vn_status status = vn_file_read(file, name, device, out, err);
    vn_file_close(file);
    return status;
}
