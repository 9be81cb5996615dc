/* Reading GGUF, versions 2 and 3: magic, version, two counts, typed metadata, a record for each
 * tensor, and from the next multiple of the alignment the tensors. A type that is not read is
 * refused when its tensor is asked for, so it does not bar the others. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "io/file.h"
#include "io/ggml_types.h"

/* The least that an entry of the metadata and a tensor's record can take. */
enum { LEAST_METADATA_BYTES = 13, LEAST_RECORD_BYTES = 24 };
enum { MOST_ENTRIES = 1 << 20, LONGEST_TEXT = 100000000, DEEPEST_ARRAY = 8, USUAL_ALIGNMENT = 32 };

enum { VALUE_UINT32 = 4, VALUE_STRING = 8, VALUE_ARRAY = 9, VALUE_TYPES = 13 };
static const vn_dtype value_dtypes[VALUE_TYPES] = {
    VN_UINT8,   VN_INT8, VN_UINT16,        VN_INT16, VN_UINT32, VN_INT32,
    VN_FLOAT32, VN_BOOL, [10] = VN_UINT64, VN_INT64, VN_FLOAT64};

/* The header is many small fields, so it is read through a buffer. */
typedef struct cursor {
    const vn_file *file;
    int64_t at, buffered_from, buffered_to;
    char buffer[16384];
} cursor;

static vn_status check_left(const cursor *c, uint64_t count, uint64_t each, vn_error *err) {
    if (count <= (uint64_t)(c->file->size - c->at) / each) return VN_OK;
    return VN_BAD_FILE(
        err, "it is truncated or damaged: at byte %" PRId64 " the header claims more than is left",
        c->at);
}

static vn_status take(cursor *c, void *out, int64_t size, vn_error *err) {
    VN_TRY(check_left(c, (uint64_t)size, 1, err));
    const int64_t from = c->at;
    c->at += size;
    if (size > (int64_t)sizeof c->buffer) return vn_file_bytes(c->file, from, out, size, err);
    if (c->at > c->buffered_to) {
        c->buffered_from = from;
        c->buffered_to = vn_min(from + (int64_t)sizeof c->buffer, c->file->size);
        VN_TRY(vn_file_bytes(c->file, from, c->buffer, c->buffered_to - from, err));
    }
    memcpy(out, c->buffer + (from - c->buffered_from), (size_t)size);
    return VN_OK;
}

static vn_status skip(cursor *c, uint64_t count, uint64_t each, vn_error *err) {
    VN_TRY(check_left(c, count, each, err));
    c->at += (int64_t)(count * each);
    return VN_OK;
}

/* The caller frees `*out` in any case. */
static vn_status take_text(cursor *c, char **out, uint64_t *length, vn_error *err) {
    VN_TRY(take(c, length, sizeof *length, err));
    VN_TRY(check_left(c, *length, 1, err));
    if (*length > LONGEST_TEXT) {
        return VN_BAD_FILE(err, "a string claims %" PRIu64 " bytes, past the limit of %d", *length,
                           LONGEST_TEXT);
    }
    *out = calloc(*length + 1, 1);
    return *out ? take(c, *out, (int64_t)*length, err) : VN_NO_MEMORY(err);
}

static vn_status take_value_type(cursor *c, uint32_t *type, vn_error *err) {
    VN_TRY(take(c, type, sizeof *type, err));
    if (*type < VALUE_TYPES) return VN_OK;
    return VN_BAD_FILE(err, "its metadata has a value of the unknown type %" PRIu32, *type);
}

static vn_status skip_array(cursor *c, int depth, vn_error *err) {
    if (depth > DEEPEST_ARRAY) {
        return VN_BAD_FILE(err, "its metadata nests arrays more than %d deep", DEEPEST_ARRAY);
    }
    uint32_t type = 0;
    uint64_t count = 0, length = 0;
    VN_TRY(take_value_type(c, &type, err));
    VN_TRY(take(c, &count, sizeof count, err));
    if (type != VALUE_STRING && type != VALUE_ARRAY) {
        return skip(c, count, vn_dtype_size(value_dtypes[type]), err);
    }
    VN_TRY(check_left(c, count, sizeof length, err));
    if (count > 16 * (uint64_t)MOST_ENTRIES) {
        return VN_BAD_FILE(err, "an array claims %" PRIu64 " items, past the limit of %d", count,
                           16 * MOST_ENTRIES);
    }
    for (uint64_t i = 0; i < count; i++) {
        if (type == VALUE_ARRAY) {
            VN_TRY(skip_array(c, depth + 1, err));
        } else {
            VN_TRY(take(c, &length, sizeof length, err));
            VN_TRY(skip(c, length, 1, err));
        }
    }
    return VN_OK;
}

/* Gives a string or a number as text, and leaves `*out` NULL for an array. */
static vn_status take_value(cursor *c, uint32_t type, char **out, vn_error *err) {
    if (type == VALUE_ARRAY) return skip_array(c, 1, err);
    if (type == VALUE_STRING) return take_text(c, out, &(uint64_t){0}, err);
    const vn_dtype dtype = value_dtypes[type];
    uint64_t element = 0;
    VN_TRY(take(c, &element, (int64_t)vn_dtype_size(dtype), err));
    if (dtype == VN_BOOL) element = element != 0;
    *out = malloc(VN_SCALAR_TEXT_SIZE);
    if (!*out) return VN_NO_MEMORY(err);
    vn_scalar_format(vn_scalar_load(dtype, &element), dtype, *out);
    return VN_OK;
}

/* `file->state` is the list of the metadata's strings, which ends with NULL. */
static vn_status read_metadata(cursor *c, vn_file *file, uint64_t count, int64_t *alignment,
                               vn_error *err) {
    char **next = file->state = calloc(2 * count + 1, sizeof *next);
    file->metadata = calloc(count + 1, sizeof *file->metadata);
    if (!next || !file->metadata) return VN_NO_MEMORY(err);
    for (uint64_t i = 0; i < count; i++) {
        uint32_t type = 0;
        VN_TRY(take_text(c, next, &(uint64_t){0}, err));
        const char *key = *next++;
        VN_TRY(take_value_type(c, &type, err));
        VN_TRY(take_value(c, type, next, err));
        const char *value = *next ? *next++ : NULL;
        if (value) file->metadata[file->metadata_count++] = (vn_file_metadata){key, value};
        if (strcmp(key, "general.alignment") != 0) continue;
        *alignment = value && type == VALUE_UINT32 ? strtoll(value, NULL, 10) : 0;
        if (*alignment == 0) return VN_BAD_FILE(err, "general.alignment is not a positive uint32");
    }
    return VN_OK;
}

/* Sides are stored innermost first. Until the header ends, `offset` counts from the first tensor.
 */
static vn_status read_record(cursor *c, vn_entry *entry, vn_error *err) {
    vn_stored *stored = &entry->stored;
    uint32_t rank = 0, number = 0;
    VN_TRY(take(c, &rank, sizeof rank, err));
    if (rank > VN_MAX_RANK) {
        return VN_BAD_FILE(err, "%s has too many axes: rank is at most %d",
                           vn_quote(entry->name).text, VN_MAX_RANK);
    }
    stored->shape.rank = (int)rank;
    while (rank-- > 0) VN_TRY(take(c, &stored->shape.sides[rank], sizeof(int64_t), err));
    VN_TRY(take(c, &number, sizeof number, err));
    VN_TRY(take(c, &stored->offset, sizeof stored->offset, err));
    const vn_ggml_type *type = vn_ggml_type_find(number);
    entry->member = number;
    entry->encoding = !type ? "unknown" : type->block_elements == 1 ? NULL : type->name;
    stored->dtype = type && type->block_elements ? type->dtype : VN_FLOAT32;
    return vn_stored_measure(stored, err);
}

/* Makes `offset` and `bytes` those of the tensor in the file. */
static vn_status place_tensor(const vn_file *file, vn_entry *entry, int64_t start,
                              int64_t alignment, vn_error *err) {
    vn_stored *stored = &entry->stored;
    const vn_ggml_type *type = vn_ggml_type_find((uint32_t)entry->member);
    const vn_shape *shape = &stored->shape;
    const int block = type ? type->block_elements : 0;
    if (block && (shape->rank ? shape->sides[shape->rank - 1] : 1) % block != 0) {
        return VN_BAD_FILE(err, "the rows of %s %s are not whole %s blocks of %d",
                           vn_quote(entry->name).text, vn_shape_text(shape).text, type->name,
                           block);
    }
    stored->bytes = block ? vn_shape_size(shape) / block * type->block_bytes : 0;
    if (stored->offset < 0 || stored->offset % alignment != 0) {
        return VN_BAD_FILE(err, "the offset of %s is not a multiple of the alignment, %" PRId64,
                           vn_quote(entry->name).text, alignment);
    }
    if (stored->offset > file->size ||
        stored->bytes > vn_max(file->size - start - stored->offset, 0)) {
        return VN_BAD_FILE(err, "it is truncated: the data of %s goes past its end",
                           vn_quote(entry->name).text);
    }
    stored->offset += start;
    return VN_OK;
}

static vn_status open_gguf(vn_file *file, vn_error *err) {
    cursor c = {file};
    struct {
        uint32_t magic, version;
        uint64_t tensors, metadata;
    } head;
    VN_TRY(take(&c, &head, sizeof head, err));
    if (head.version != 2 && head.version != 3) {
        const bool is_swapped = head.version && head.version % 256 == 0;
        return is_swapped
                   ? VN_BAD_FILE(err, "it is big-endian, and only little-endian GGUF is read")
                   : VN_BAD_FILE(err, "unknown version %" PRIu32 " of GGUF: 2 and 3 are read",
                                 head.version);
    }
    VN_TRY(check_left(&c, head.tensors, LEAST_RECORD_BYTES, err));
    VN_TRY(check_left(&c, head.metadata, LEAST_METADATA_BYTES, err));
    if (head.tensors > MOST_ENTRIES || head.metadata > MOST_ENTRIES) {
        return VN_BAD_FILE(err, "the header claims more than the limit of %d tensors or keys",
                           MOST_ENTRIES);
    }
    int64_t alignment = USUAL_ALIGNMENT;
    VN_TRY(read_metadata(&c, file, head.metadata, &alignment, err));
    VN_TRY(vn_file_reserve(file, head.tensors, err));
    for (uint64_t i = 0; i < head.tensors; i++) {
        char *name = NULL;
        uint64_t length = 0;
        vn_status status = take_text(&c, &name, &length, err);
        if (status == VN_OK && strlen(name) != length) {
            status = VN_BAD_FILE(err, "a name holds a zero byte");
        }
        if (status == VN_OK) status = vn_file_add(file, name, length, 0, err);
        free(name);
        VN_TRY(status);
        VN_TRY(read_record(&c, &file->entries[i], err));
    }
    const int64_t start = vn_pieces(c.at, alignment) * alignment;
    for (int64_t i = 0; i < file->count; i++) {
        VN_TRY(place_tensor(file, &file->entries[i], start, alignment, err));
    }
    vn_file_sort_by_offset(file);
    int64_t end = start;
    for (int64_t i = 0; i < file->count; i++) {
        const vn_entry *entry = &file->entries[i];
        if (entry->stored.bytes == 0) continue;
        if (entry->stored.offset < end) {
            return VN_BAD_FILE(err, "the data of %s overlaps another's",
                               vn_quote(entry->name).text);
        }
        end = entry->stored.offset + entry->stored.bytes;
    }
    return VN_OK;
}

static vn_status describe(vn_file *file, vn_entry *entry, vn_error *err) {
    (void)file;
    const vn_ggml_type *type = vn_ggml_type_find((uint32_t)entry->member);
    if (!type)
        return VN_BAD_FILE(err, "its GGUF type, number %" PRIu64 ", is unknown", entry->member);
    if (type->block_elements) return VN_OK;
    return VN_BAD_FILE(err,
                       "its type %s is not read: of the quantised types, Q8_0, Q4_0, Q4_1, Q5_0, "
                       "Q5_1, Q4_K, Q5_K and Q6_K are",
                       type->name);
}

/* The blocks are read into the end of the tensor. Weights are larger than their blocks, so as they
 * are written from the start they reach only blocks that are done with. */
static vn_status fill(vn_file *file, const vn_entry *entry, char *elements, vn_error *err) {
    const vn_ggml_type *type = vn_ggml_type_find((uint32_t)entry->member);
    if (!type->dequantize) return vn_file_fill(file, entry, elements, err);
    const int64_t size = vn_shape_size(&entry->stored.shape);
    char *next = elements + size * (int64_t)sizeof(float) - entry->stored.bytes;
    VN_TRY(vn_file_fill(file, entry, next, err));
    uint8_t block[256];
    for (int64_t at = 0; at < size; at += type->block_elements, next += type->block_bytes) {
        memcpy(block, next, (size_t)type->block_bytes);
        type->dequantize(block, (float *)elements + at);
    }
    return VN_OK;
}

static void close_strings(void *state) {
    for (char **text = state; *text; text++) free(*text);
    free(state);
}

const vn_file_reader vn_gguf_reader = {open_gguf, describe, fill, close_strings};
