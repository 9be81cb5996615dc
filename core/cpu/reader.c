/* Reading strided operands in chunks. */
#include "cpu/reader.h"

void vn_reader_open(vn_reader *reader, const vn_tensor *x, const vn_shape *shape, uint32_t axes,
                    vn_dtype dtype) {
    reader->data = x->data;
    reader->stored_size = (int64_t)vn_dtype_size(x->dtype);
    reader->size = (int64_t)vn_dtype_size(dtype);
    reader->cast = dtype == x->dtype ? NULL : vn_cpu_loops.cast[x->dtype][dtype];
    vn_layout_of(x, shape, axes, &reader->layout);
}

/* Takes as many whole rows at once as it can, so that short rows cost no call each. */
static void gather(const vn_reader *reader, const char *base, vn_cursor *cursor, int64_t count,
                   char *to) {
    const vn_layout *layout = &reader->layout;
    const int last = layout->rank - 1;
    const int64_t size = reader->stored_size, width = layout->sides[last];
    while (count > 0) {
        vn_block block = {
            .to = to,
            .from = base + cursor->offset,
            .rows = 1,
            .columns = vn_min(count, width - cursor->index[last]),
            .to_row = width * size,
            .to_column = size,
            .from_column = layout->strides[last],
        };
        if (last > 0 && block.columns == width) {
            block.rows = vn_min(count / width, layout->sides[last - 1] - cursor->index[last - 1]);
            block.from_row = layout->strides[last - 1];
            vn_cursor_advance(cursor, layout, last - 1, block.rows);
        } else {
            vn_cursor_advance(cursor, layout, last, block.columns);
        }
        vn_cpu_loops.move->copy[vn_size_class(size)](&block);
        to += block.rows * block.columns * size;
        count -= block.rows * block.columns;
    }
}

const void *vn_reader_read(const vn_reader *reader, int64_t offset, int64_t start, int64_t count,
                           void *buffer) {
    const vn_layout *layout = &reader->layout;
    const int last = layout->rank - 1;
    const char *base = reader->data + offset;
    if (vn_reader_is_plain(reader)) return base + start * reader->size;
    vn_cursor cursor;
    vn_cursor_seek(&cursor, layout, start);
    if (layout->strides[last] == reader->stored_size &&
        cursor.index[last] + count <= layout->sides[last]) {
        if (!reader->cast) return base + cursor.offset;
        reader->cast(buffer, base + cursor.offset, count);
    } else if (!reader->cast) {
        gather(reader, base, &cursor, count, buffer);
    } else {
        _Alignas(64) char stored[VN_CHUNK_BYTES];
        const int64_t piece = VN_CHUNK_BYTES / reader->stored_size;
        for (int64_t done = 0; done < count; done += piece) {
            gather(reader, base, &cursor, vn_min(piece, count - done), stored);
            reader->cast((char *)buffer + done * reader->size, stored, vn_min(piece, count - done));
        }
    }
    return buffer;
}
