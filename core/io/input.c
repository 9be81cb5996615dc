/* Reading elements straight into the tensor that will hold them. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "io/file.h"

enum { ENDED_EARLY = -1 };

/* Gives 0, a value of errno, or ENDED_EARLY. */
static int read_fully(int descriptor, int64_t offset, char *bytes, int64_t size) {
    for (int64_t done = 0; done < size;) {
        const ssize_t got = pread(descriptor, bytes + done, (size_t)(size - done), offset + done);
        if (got == 0) return ENDED_EARLY;
        if (got < 0 && errno != EINTR) return errno;
        if (got > 0) done += got;
    }
    return 0;
}

static vn_status explain(int code, vn_error *err) {
    if (code == ENDED_EARLY) return VN_BAD_FILE(err, "it was truncated while it was being read");
    return code ? VN_SYSTEM_FAIL(err, "read it", code) : VN_OK;
}

vn_status vn_file_bytes(const vn_file *file, int64_t offset, void *bytes, int64_t size,
                        vn_error *err) {
    return explain(read_fully(file->descriptor, offset, bytes, size), err);
}

/* From the page cache, the time goes into faults and copies, which threads can share. */
vn_status vn_file_fill(vn_file *file, const vn_entry *entry, char *elements, vn_error *err) {
    enum { STEPS_PER_THREAD = 4, MOST_THREADS = 8 };
    const vn_stored *stored = &entry->stored;
    const int64_t wanted = vn_min(stored->bytes / VN_READ_STEP / STEPS_PER_THREAD, MOST_THREADS);
    const int parts = (int)vn_max(vn_min(wanted, vn_host_threads()), 1);
    const int64_t part_bytes = vn_pieces(stored->bytes, parts * VN_READ_STEP) * VN_READ_STEP;
    int codes[MOST_THREADS] = {0};
#pragma omp parallel for num_threads(parts) if (parts > 1)
    for (int part = 0; part < parts; part++) {
        const int64_t end = vn_min((part + 1) * part_bytes, stored->bytes);
        for (int64_t at = part * part_bytes; at < end && !codes[part]; at += VN_READ_STEP) {
            const int64_t size = vn_min(VN_READ_STEP, end - at);
            codes[part] = read_fully(file->descriptor, stored->offset + at, elements + at, size);
            vn_stored_decode(stored, elements + at, size);
        }
    }
    for (int part = 0; part < parts; part++) VN_TRY(explain(codes[part], err));
    return VN_OK;
}

vn_status vn_stored_measure(vn_stored *stored, vn_error *err) {
    if (vn_shape_check(&stored->shape, false, err) != VN_OK) {
        return VN_BAD_FILE(err, "the header claims the shape %s, which no file can hold",
                           vn_shape_text(&stored->shape).text);
    }
    stored->bytes = vn_shape_size(&stored->shape) * (int64_t)vn_dtype_size(stored->dtype);
    return VN_OK;
}

#define SWAP_EACH(bits)                                                                            \
    for (int64_t at = 0; at < bytes; at += (bits) / 8) {                                           \
        uint##bits##_t word;                                                                       \
        memcpy(&word, elements + at, sizeof word);                                                 \
        word = __builtin_bswap##bits(word);                                                        \
        memcpy(elements + at, &word, sizeof word);                                                 \
    }

void vn_stored_decode(const vn_stored *stored, char *elements, int64_t bytes) {
    if (stored->dtype == VN_BOOL) {
        for (int64_t at = 0; at < bytes; at++) elements[at] = (char)(elements[at] != 0);
    }
    if (!stored->big_endian) return;
    switch (vn_dtype_size(vn_dtypes[stored->dtype].part)) {
    case 2: SWAP_EACH(16) break;
    case 4: SWAP_EACH(32) break;
    case 8: SWAP_EACH(64) break;
    default: break;
    }
}
