/* `skewed_tile` for AVX2, which cannot rotate a cache line in its registers, and elements of SIZE
 * bytes. A band one line high is transposed in the first cache and streamed from there. */

static void FN(skewed_tile)(const vn_tile *tile) {
    enum { SIDE = VN_CACHE_LINE / SIZE };
    const vn_tile t = *tile;
    const int64_t bytes = t.width * SIZE, width = t.width + SIDE;
    _Alignas(VN_CACHE_LINE) char room[SIDE * (BAND_BYTES + VN_CACHE_LINE)];
    vn_tile band = {room, NULL, t.columns, width * SIZE, SIDE, width};
    int64_t column = 0, ahead = t.ahead, owed = 0;
    for (int64_t top = 0; top < t.height; top += SIDE) {
        const int64_t first = vn_min(top, t.height - SIDE);
        band.from = t.from + first * SIZE;
#ifdef LOW
        FN(transpose_squares)(&band, 32 / SIZE);
#else
        FN(tile)(&band);
#endif
        for (int64_t row = top - first; row < SIDE; row++) {
            /* As much is fetched as was read: the next few lines of each column in turn. */
            for (owed += band.to_row; owed > 0; owed -= t.ahead) {
                vn_prefetch(t.from + t.columns[column], ahead, t.ahead);
                if (++column == width) column = 0, ahead += t.ahead;
            }
            char *to = t.to + (first + row) * t.to_row;
            const int64_t skew = (int64_t)(-(uintptr_t)to % VN_CACHE_LINE);
            for (int64_t at = skew; at < skew + bytes; at += VN_CACHE_LINE)
                stream_line(to + at, room + row * band.to_row + at);
        }
    }
}
