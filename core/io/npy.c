/* .npy: magic, version, the length of a header, the header, and the elements. Version 1 gives the
 * length in two bytes, and 2 and 3 in four. */
#include "io/npy.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "io/output.h"

#define MAGIC "\x93NUMPY"

enum { MAGIC_SIZE = 6, VERSION_END = 8, LONGEST_HEADER = 1 << 20 };

/* Sets where the header starts and where it ends. */
static vn_status read_preamble(vn_byte_source next, void *context, int64_t size, int64_t *begin,
                               int64_t *end, vn_error *err) {
    unsigned char bytes[VERSION_END] = {0};
    const int64_t first = vn_min(size, VERSION_END);
    VN_TRY(next(context, bytes, first, err));
    if (memcmp(bytes, MAGIC, MAGIC_SIZE) != 0) {
        return VN_BAD_FILE(err, "it is not an .npy array; the others can be loaded by name");
    }
    const int major = bytes[MAGIC_SIZE], minor = bytes[MAGIC_SIZE + 1];
    if (first == VERSION_END && (major < 1 || major > 3 || minor != 0)) {
        return VN_BAD_FILE(err, "unknown version %d.%d of .npy: 1.0 to 3.0 are read", major, minor);
    }
    *begin = VERSION_END + (major == 1 ? 2 : 4);
    if (size < *begin) return VN_BAD_FILE(err, "it is truncated, too short for a header");
    uint32_t length = 0;
    VN_TRY(next(context, &length, *begin - VERSION_END, err));
    *end = *begin + length;
    if (*end > size) {
        return VN_BAD_FILE(
            err, "it is truncated: the header claims %" PRIu32 " bytes, but %" PRId64 " are left",
            length, size - *begin);
    }
    if (length <= LONGEST_HEADER) return VN_OK;
    return VN_BAD_FILE(err, "the header claims %" PRIu32 " bytes, past the limit of %d", length,
                       LONGEST_HEADER);
}

/* NumPy ignores what follows the elements. Here that would let a wrong header, or a second array in
 * the file, go unnoticed. */
static vn_status check_size(const vn_stored *stored, int64_t held, vn_error *err) {
    if (held == stored->bytes) return VN_OK;
    return VN_BAD_FILE(
        err, "%s: the header claims %s %s, %" PRId64 " bytes, but %" PRId64 " follow",
        held < stored->bytes ? "it is truncated" : "it has trailing bytes, perhaps a second array",
        vn_dtype_name(stored->dtype), vn_shape_text(&stored->shape).text, stored->bytes, held);
}

vn_status vn_npy_read_header(vn_byte_source next, void *context, int64_t size, vn_stored *out,
                             vn_error *err) {
    int64_t begin = 0;
    VN_TRY(read_preamble(next, context, size, &begin, &out->offset, err));
    const int64_t length = out->offset - begin;
    char *text = calloc((size_t)length + 1, 1);
    if (!text) return VN_NO_MEMORY(err);
    vn_status status = next(context, text, length, err);
    if (status == VN_OK) status = vn_npy_parse(text, (size_t)length, out, err);
    free(text);
    VN_TRY(status);
    VN_TRY(vn_stored_measure(out, err));
    return check_size(out, size - out->offset, err);
}

typedef struct position {
    const vn_file *file;
    int64_t offset;
} position;

static vn_status next_bytes(void *context, void *bytes, int64_t size, vn_error *err) {
    position *p = context;
    p->offset += size;
    return vn_file_bytes(p->file, p->offset - size, bytes, size, err);
}

static vn_status open_npy(vn_file *file, vn_error *err) {
    VN_TRY(vn_file_reserve(file, 1, err));
    return vn_file_add(file, "", 0, 0, err);
}

static vn_status describe(vn_file *file, vn_entry *entry, vn_error *err) {
    return vn_npy_read_header(next_bytes, &(position){file}, file->size, &entry->stored, err);
}

const vn_file_reader vn_npy_reader = {open_npy, describe, vn_file_fill};

vn_npy_header vn_npy_header_for(const vn_tensor *x) {
    /* NumPy leaves room for the first side to grow to 21 digits. */
    enum { BEGIN = VERSION_END + 2, ALIGNMENT = 64, GROWN_DIGITS = 21 };
    vn_npy_header header = {.bytes = MAGIC "\1"};
    const vn_shape *shape = &x->shape;
    const vn_text sides = vn_shape_text(shape);
    int used =
        BEGIN + snprintf(header.bytes + BEGIN, sizeof header.bytes - BEGIN,
                         "{'descr': '%c%s', 'fortran_order': False, 'shape': (%.*s%s), }",
                         vn_dtype_size(x->dtype) == 1 ? '|' : '<', vn_npy_code(x->dtype),
                         (int)strlen(sides.text) - 2, sides.text + 1, shape->rank == 1 ? "," : "");
    const int room = shape->rank ? GROWN_DIGITS - (int)strcspn(sides.text + 1, ",]") : 0;
    header.size = ((used + room + 1) / ALIGNMENT + 1) * ALIGNMENT;
    while (used < header.size - 1) header.bytes[used++] = ' ';
    header.bytes[used] = '\n';
    const uint16_t length = (uint16_t)(header.size - BEGIN);
    memcpy(header.bytes + VERSION_END, &length, sizeof length);
    return header;
}

static vn_status check_tensor(const vn_file_tensor *item, vn_error *err) {
    if (vn_npy_code(item->tensor->dtype)) return VN_OK;
    return VN_FAIL(err, VN_ERROR_TYPE,
                   "NumPy's formats cannot hold %s: use .safetensors, or astype \"float32\" first, "
                   "which loses nothing",
                   vn_dtype_name(item->tensor->dtype));
}

static vn_status write_npy(vn_output *output, const vn_saving *saving, vn_error *err) {
    vn_tensor *x = saving->tensors[0].tensor;
    const vn_npy_header header = vn_npy_header_for(x);
    VN_TRY(vn_output_write(output, header.bytes, header.size, err));
    return vn_output_tensor(output, x, err);
}

const vn_file_writer vn_npy_writer = {check_tensor, write_npy};
