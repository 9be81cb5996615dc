/* Reads any strided operand as consecutive elements of one dtype, a chunk at a time. Loops then
 * exist only for that one case, and a result cannot depend on its operands' layout. */
#ifndef VN_CPU_READER_H
#define VN_CPU_READER_H

#include "cpu/cpu.h"

typedef struct vn_reader {
    const char *data;
    int64_t stored_size, size; /* of an element in the tensor, and as it is read */
    vn_cast_loop cast;         /* NULL when the dtype stays */
    vn_layout layout;
} vn_reader;

/* Reads x, broadcast to `shape`, over the axes whose bits are set. */
void vn_reader_open(vn_reader *reader, const vn_tensor *x, const vn_shape *shape, uint32_t axes,
                    vn_dtype dtype);

/* Elements `start` to `start + count - 1` in row-major order, with the whole layout moved by
 * `offset` bytes. They are in `buffer`, or in the tensor itself when they are fit as they lie. */
const void *vn_reader_read(const vn_reader *reader, int64_t offset, int64_t start, int64_t count,
                           void *buffer);

/* Fetches what a later read will need, if the operand is one run with short steps. */
VN_INLINE void vn_reader_prefetch(const vn_reader *reader, int64_t start, int64_t count) {
    enum { LONGEST_STEP = 16 };
    const int64_t step = reader->layout.strides[0];
    if (reader->layout.rank > 1 || step <= 0 || step > LONGEST_STEP) return;
    vn_prefetch_run(reader->data, start * step, count * step);
}

/* Whether a read of any length needs no buffer. */
static inline bool vn_reader_is_plain(const vn_reader *reader) {
    return reader->layout.rank == 1 && reader->layout.strides[0] == reader->size && !reader->cast;
}

/* Whether every element is the same one. */
static inline bool vn_reader_is_constant(const vn_reader *reader) {
    return reader->layout.rank == 1 && reader->layout.strides[0] == 0;
}

#endif
