/* Reading elements straight into the tensor that will hold them. */
#include <errno.h>
#include <stdatomic.h>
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

typedef struct filling {
    const vn_file *file;
    const vn_stored *stored;
    char *elements;
    atomic_int *code; /* of a read that failed */
} filling;

static void fill_steps(const void *context, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const filling *f = context;
    for (int64_t at = begin * VN_READ_STEP; at < end * VN_READ_STEP && !*f->code;
         at += VN_READ_STEP) {
        const int64_t size = vn_min(VN_READ_STEP, f->stored->bytes - at);
        const int code =
            read_fully(f->file->descriptor, f->stored->offset + at, f->elements + at, size);
        if (code) *f->code = code;
        vn_stored_decode(f->stored, f->elements + at, size);
    }
}

/* From the page cache, the time goes into faults and copies, which threads can share. */
vn_status vn_file_fill(vn_file *file, const vn_entry *entry, char *elements, vn_error *err) {
    enum { STEPS_PER_THREAD = 4, MOST_THREADS = 8 };
    const int64_t steps = vn_pieces(entry->stored.bytes, VN_READ_STEP);
    const int64_t wanted = vn_min(steps / STEPS_PER_THREAD, MOST_THREADS);
    atomic_int code = 0;
    vn_host_parallel((int)vn_min(wanted, vn_host_threads()), steps, fill_steps,
                     &(filling){file, &entry->stored, elements, &code});
    return explain(code, err);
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
