/* Copies whose source and destination each lie consecutively along an axis, but not the same one.
 */
#ifndef VN_CPU_TRANSPOSE_H
#define VN_CPU_TRANSPOSE_H

#include "cpu/cpu.h"

/* Called for each row of a tile, this fetches the source of the one `ahead` bytes on. */
VN_INLINE void vn_tile_prefetch(const vn_tile *tile, int64_t size, int64_t row, int64_t ahead) {
    const int each = (int)(tile->width + tile->height - 1) / (int)tile->height;
    for (int64_t i = row * each; i < vn_min((row + 1) * each, tile->width); i++) {
        vn_prefetch(tile->from + tile->columns[i], ahead, tile->height * size);
    }
}

/* The layouts are a pair, over elements of `size` bytes. Returns false, with nothing done, if the
 * copy is of another kind. */
bool vn_cpu_try_transpose(const vn_tensor *to, const vn_layout *to_layout, const char *from,
                          const vn_layout *from_layout, int64_t size);

#endif
