/* Reading .safetensors. Offsets are checked on opening. A dtype or a shape is checked when its
 * tensor is asked for, so one that vernier lacks does not bar the others. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "io/safetensors.h"

/* Leaves the header in `file->state`, and sets where it ends. */
static vn_status read_header(vn_file *file, int64_t *end, vn_error *err) {
    uint64_t length = 0;
    VN_TRY(vn_file_bytes(file, 0, &length, VN_LENGTH_SIZE, err));
    const int64_t left = file->size - VN_LENGTH_SIZE;
    if (length > (uint64_t)left) {
        return VN_BAD_FILE(
            err, "it is truncated: the header claims %" PRIu64 " bytes, but %" PRId64 " are left",
            length, left);
    }
    *end = VN_LENGTH_SIZE + (int64_t)length;
    json_t *header = NULL;
    const vn_status status = vn_json_read(file, VN_LENGTH_SIZE, (int64_t)length, &header, err);
    file->state = header;
    return status;
}

static vn_status read_metadata(vn_file *file, json_t *metadata, vn_error *err) {
    if (json_is_null(metadata)) return VN_OK;
    if (!json_is_object(metadata)) return VN_BAD_FILE(err, "the metadata is not a JSON object");
    file->metadata = calloc(json_object_size(metadata) + 1, sizeof *file->metadata);
    if (!file->metadata) return VN_NO_MEMORY(err);
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(metadata, key, value) {
        if (!json_is_string(value)) {
            return VN_BAD_FILE(err, "the metadata's %s is not a string", vn_quote(key).text);
        }
        file->metadata[file->metadata_count++] = (vn_file_metadata){key, json_string_value(value)};
    }
    return VN_OK;
}

/* -1 unless the list has a whole number from 0 up at that index. */
static int64_t count_at(const json_t *list, size_t index) {
    const json_t *item = json_array_get(list, index);
    return json_is_integer(item) ? vn_max(json_integer_value(item), -1) : -1;
}

static vn_status add_tensor(vn_file *file, const char *name, const json_t *fields, int64_t start,
                            vn_error *err) {
    const json_t *offsets = json_object_get(fields, "data_offsets");
    const int64_t begin = count_at(offsets, 0), end = count_at(offsets, 1);
    if (json_array_size(offsets) != 2 || begin < 0 || end < begin) {
        return VN_BAD_FILE(err, "the data_offsets of %s are not two whole numbers in order",
                           vn_quote(name).text);
    }
    if (end > file->size - start) {
        return VN_BAD_FILE(err,
                           "it is truncated: the header claims data for %s up to byte %" PRId64
                           ", but %" PRId64 " follow",
                           vn_quote(name).text, end, file->size - start);
    }
    VN_TRY(vn_file_add(file, name, strlen(name), 0, err));
    file->entries[file->count - 1].stored =
        (vn_stored){.offset = start + begin, .bytes = end - begin};
    return VN_OK;
}

/* The format wants every byte after the header in exactly one tensor. */
static vn_status check_offsets(vn_file *file, int64_t start, vn_error *err) {
    vn_file_sort_by_offset(file);
    int64_t at = start;
    for (int64_t i = 0; i < file->count; i++) {
        const vn_entry *entry = &file->entries[i];
        if (entry->stored.offset > at) {
            return VN_BAD_FILE(err, "the offsets leave a gap of %" PRId64 " bytes before %s",
                               entry->stored.offset - at, vn_quote(entry->name).text);
        }
        if (entry->stored.offset < at) {
            return VN_BAD_FILE(err, "the offsets of %s and %s overlap",
                               vn_quote(entry[-1].name).text, vn_quote(entry->name).text);
        }
        at += entry->stored.bytes;
    }
    if (at == file->size) return VN_OK;
    return VN_BAD_FILE(err, "it has %" PRId64 " trailing bytes that belong to no tensor",
                       file->size - at);
}

static vn_status open_safetensors(vn_file *file, vn_error *err) {
    int64_t start = 0;
    VN_TRY(read_header(file, &start, err));
    VN_TRY(vn_file_reserve(file, json_object_size(file->state), err));
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(file->state, name, value) {
        VN_TRY(strcmp(name, VN_METADATA_KEY) == 0 ? read_metadata(file, value, err)
                                                  : add_tensor(file, name, value, start, err));
    }
    return check_offsets(file, start, err);
}

static vn_status read_dtype(const char *name, vn_dtype *out, vn_error *err) {
    if (!name) return VN_BAD_FILE(err, "the header gives it no dtype");
    for (*out = 0; *out < VN_DTYPE_COUNT; ++*out) {
        const char *known = vn_safetensors_dtypes[*out].name;
        if (known && strcmp(known, name) == 0) return VN_OK;
    }
    const bool is_tiny = name[0] == 'F' && name[1] && strchr("46", name[1]);
    return VN_BAD_FILE(
        err, "unsupported dtype %s: %s", vn_quote(name).text,
        is_tiny ? "its elements are packed into less than a byte. Convert it to float32 first"
                : "the dtype is unknown");
}

static vn_status read_shape(const json_t *sides, vn_shape *out, vn_error *err) {
    if (!json_is_array(sides)) return VN_BAD_FILE(err, "the header gives it no shape");
    if (json_array_size(sides) > VN_MAX_RANK) {
        return VN_BAD_FILE(err, "it has too many axes: rank is at most %d", VN_MAX_RANK);
    }
    for (out->rank = 0; (size_t)out->rank < json_array_size(sides); out->rank++) {
        out->sides[out->rank] = count_at(sides, (size_t)out->rank);
        if (out->sides[out->rank] >= 0) continue;
        return VN_BAD_FILE(err, "its shape has a side that is negative or not a whole number");
    }
    return VN_OK;
}

static vn_status describe(vn_file *file, vn_entry *entry, vn_error *err) {
    const json_t *fields = json_object_get(file->state, entry->name);
    vn_stored stored = entry->stored;
    VN_TRY(read_dtype(json_string_value(json_object_get(fields, "dtype")), &stored.dtype, err));
    VN_TRY(read_shape(json_object_get(fields, "shape"), &stored.shape, err));
    VN_TRY(vn_stored_measure(&stored, err));
    if (stored.bytes != entry->stored.bytes) {
        return VN_BAD_FILE(
            err, "the header claims %s %s, %" PRId64 " bytes, but its offsets hold %" PRId64,
            vn_dtype_name(stored.dtype), vn_shape_text(&stored.shape).text, stored.bytes,
            entry->stored.bytes);
    }
    entry->stored = stored;
    return VN_OK;
}

static void close_header(void *header) { json_decref(header); }

const vn_file_reader vn_safetensors_reader = {open_safetensors, describe, vn_file_fill,
                                              close_header};
