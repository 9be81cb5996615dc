/* The loops over keys of one width. Needs BITS, T and HIGHEST, and undefines them.
 *
 * The network is Batcher's bitonic one, in the form whose every exchange puts the lesser key first:
 * a merge starts by folding its second half back on its first. Keys past the end would then never
 * move, so they need not exist. The keys lie in blocks of rows, a row being a vector, and count
 * down a block's first lane, then its second, and so on. Most exchanges are thus between whole
 * rows. */

#define LANES (VECTOR_BYTES * 8 / BITS)
#define ROW FN(row)
typedef T ROW __attribute__((vector_size(VECTOR_BYTES), may_alias));

/* clang-format off */
#if LANES == 8
#define EACH_LANE(f, k) f(0, k), f(1, k), f(2, k), f(3, k), f(4, k), f(5, k), f(6, k), f(7, k)
#elif LANES == 4
#define EACH_LANE(f, k) f(0, k), f(1, k), f(2, k), f(3, k)
#else
#define EACH_LANE(f, k) f(0, k), f(1, k)
#endif
#define PARTNER(lane, k) (((lane) ^ (k)) % LANES)
#define SOURCE(lane, k) ((lane) + ((lane) & (k) ? LANES : 0))
#define SWAPPED(v, k) __builtin_shufflevector(v, v, EACH_LANE(PARTNER, k))
#define BLENDED(clear, set, k) __builtin_shufflevector(clear, set, EACH_LANE(SOURCE, k))
/* clang-format on */

VN_INLINE void FN(exchange)(ROW *a, ROW *b) {
    const ROW x = *a, y = *b;
#if VECTOR_BYTES == 32 && BITS == 32
    *a = (ROW)_mm256_min_epi32((__m256i)x, (__m256i)y);
    *b = (ROW)_mm256_max_epi32((__m256i)x, (__m256i)y);
#else
    const ROW change = (x ^ y) & (x > y);
    *a = x ^ change;
    *b = y ^ change;
#endif
}

/* Each lane trades places with lane ^ mask. The mask is a power of two, or one less. */
VN_INLINE ROW FN(swapped)(ROW v, int mask) {
    if (mask <= 2) return mask == 1 ? SWAPPED(v, 1) : SWAPPED(v, 2);
    return mask == 3 ? SWAPPED(v, 3) : mask == 4 ? SWAPPED(v, 4) : SWAPPED(v, 7);
}

VN_INLINE ROW FN(blended)(ROW clear, ROW set, int bit) {
    return bit == 1   ? BLENDED(clear, set, 1)
           : bit == 2 ? BLENDED(clear, set, 2)
                      : BLENDED(clear, set, 4);
}

/* The exchanges between lanes `gap` apart, then half that, and so on. */
VN_INLINE ROW FN(merge_lanes)(ROW v, int gap) {
#pragma GCC unroll 3
    for (; gap > 0; gap /= 2) {
        ROW other = FN(swapped)(v, gap);
        FN(exchange)(&v, &other);
        v = FN(blended)(v, other, gap);
    }
    return v;
}

/* The exchanges of `size` rows, `gap` apart and then ever closer. */
VN_INLINE void FN(merge_held)(ROW *v, int size, int gap) {
#pragma GCC unroll 3
    for (; gap > 0; gap /= 2) {
#pragma GCC unroll 8
        for (int i = 0; i < size; i++) {
            if (!(i & gap)) FN(exchange)(&v[i], &v[i + gap]);
        }
    }
}

/* Up to three steps of merges of `width` rows, in registers. With `mirror` the first step is the
 * fold, which reverses the lanes too if `mirror` is 2. */
VN_INLINE void FN(steps)(ROW *rows, int64_t count, int64_t width, int size, int mirror) {
    const int64_t gap = width / size;
    for (ROW *first = rows; first < rows + count; first += width) {
        for (int64_t j = 0; j < gap; j++) {
            ROW *lower = first + j, *upper = first + (mirror ? gap - 1 - j : j), v[8];
#pragma GCC unroll 8
            for (int i = 0; i < size; i++) {
                v[i] = (i < size / 2 ? lower : upper)[i * gap];
                if (mirror == 2 && i >= size / 2) v[i] = FN(swapped)(v[i], LANES - 1);
            }
#pragma GCC unroll 4
            for (int i = 0; i < size / 2; i++)
                FN(exchange)(&v[i], &v[mirror ? size - 1 - i : i + size / 2]);
            FN(merge_held)(v, size, size / 4);
#pragma GCC unroll 8
            for (int i = 0; i < size; i++) {
                if (mirror == 2 && i >= size / 2) v[i] = FN(swapped)(v[i], LANES - 1);
                (i < size / 2 ? lower : upper)[i * gap] = v[i];
            }
        }
    }
}

/* The first step of a merge of `width` rows, of which only `count` exist. */
static void FN(ragged_step)(ROW *rows, int64_t count, int64_t width, int mirror) {
    for (int64_t i = width / 2; i < count; i++) {
        ROW high = mirror == 2 ? FN(swapped)(rows[i], LANES - 1) : rows[i];
        FN(exchange)(&rows[mirror ? width - 1 - i : i - width / 2], &high);
        rows[i] = mirror == 2 ? FN(swapped)(high, LANES - 1) : high;
    }
}

VN_INLINE void FN(first_steps)(ROW *rows, int64_t count, int64_t width, int steps, int mirror) {
    if (steps == 1) FN(steps)(rows, count, width, 2, mirror);
    if (steps == 2) FN(steps)(rows, count, width, 4, mirror);
    if (steps == 3) FN(steps)(rows, count, width, 8, mirror);
}

/* The steps of merges of `width` rows, until rows `least` apart have met. */
static void FN(merge)(ROW *rows, int64_t count, int64_t width, int64_t least, int mirror) {
    if (width == least) return;
    const int64_t rest = count & (width - 1);
    count -= rest;
    if (rest > (mirror ? width / 2 : 0)) {
        FN(ragged_step)(rows + count, rest, width, mirror);
        FN(merge)(rows + count, rest, width / 2, least, 0);
    }
    for (; count > 0 && width > least; mirror = 0) {
        const int steps =
            (__builtin_ctzll((uint64_t)width) - __builtin_ctzll((uint64_t)least) - 1) % 3 + 1;
        if (mirror == 2) {
            FN(first_steps)(rows, count, width, steps, 2);
        } else if (mirror == 1) {
            FN(first_steps)(rows, count, width, steps, 1);
        } else if (width == 8 && steps == 3) {
            FN(steps)(rows, count, 8, 8, 0);
        } else {
            FN(first_steps)(rows, count, width, steps, 0);
        }
        width >>= steps;
    }
}

/* Sorts each lane of each `height` rows, a power of two from 8. */
static void FN(sort_columns)(ROW *rows, int64_t count, int64_t height) {
    static const int PAIRS[19][2] = {{0, 1}, {2, 3}, {4, 5}, {6, 7}, {0, 2}, {1, 3}, {4, 6},
                                     {5, 7}, {1, 2}, {5, 6}, {0, 4}, {1, 5}, {2, 6}, {3, 7},
                                     {2, 4}, {3, 5}, {1, 2}, {3, 4}, {5, 6}};
    enum { CACHED = (16 << 10) / VECTOR_BYTES };
    for (int64_t start = 0; start < count; start += CACHED) {
        const int64_t part = vn_min(CACHED, count - start);
        for (ROW *eight = rows + start; eight < rows + start + part; eight += 8) {
            ROW v[8];
#pragma GCC unroll 8
            for (int i = 0; i < 8; i++) v[i] = eight[i];
#pragma GCC unroll 19
            for (int i = 0; i < 19; i++) FN(exchange)(&v[PAIRS[i][0]], &v[PAIRS[i][1]]);
#pragma GCC unroll 8
            for (int i = 0; i < 8; i++) eight[i] = v[i];
        }
        for (int64_t width = 16; width <= vn_min(height, CACHED); width *= 2)
            FN(merge)(rows + start, part, width, 1, 1);
    }
    for (int64_t width = 2 * CACHED; width <= height; width *= 2)
        FN(merge)(rows, count, width, 1, 1);
}

/* Merges each `lanes` sorted lanes of each block, whose two halves are in order. */
VN_INLINE void FN(join_lanes)(ROW *rows, int64_t count, int64_t height, int lanes) {
    for (ROW *block = rows; block < rows + count; block += height) {
        for (ROW *top = block, *bottom = block + height - 1; top < bottom; top++, bottom--) {
            ROW low = *top, high = FN(swapped)(*bottom, lanes - 1);
            FN(exchange)(&low, &high);
            *top = FN(merge_lanes)(FN(blended)(low, high, lanes / 2), lanes / 4);
            const ROW rest = FN(swapped)(FN(blended)(high, low, lanes / 2), lanes - 1);
            *bottom = FN(merge_lanes)(rest, lanes / 4);
        }
        FN(merge)(block, height, height, 1, 0);
    }
}

/* The tallest block with which little is padding. */
static int64_t FN(block_height)(int64_t length) {
    const int64_t rows = vn_pieces(length, LANES);
    int64_t height = 8;
    while (height < rows) height *= 2;
    while (height > 8 && vn_pieces(rows, height) * height > rows + rows / 4) height /= 2;
    return height;
}

static void FN(sort_line)(T *to, const T *from, int64_t length, ROW *rows) {
    const int64_t height = FN(block_height)(length), held = height * LANES;
    const int64_t count = vn_pieces(length, held) * height;
    T *keys = (T *)rows;
    memcpy(keys, from, (size_t)length * sizeof(T));
    for (int64_t i = length; i < count * LANES; i++) keys[i] = HIGHEST;
    FN(sort_columns)(rows, count, height);
    FN(join_lanes)(rows, count, height, 2);
    if (LANES > 2) FN(join_lanes)(rows, count, height, 4);
    if (LANES > 4) FN(join_lanes)(rows, count, height, 8);
    for (int64_t width = 2 * height; width < 2 * count; width *= 2) {
        FN(merge)(rows, count, width, height, 2);
        for (int64_t i = 0; i < count; i++) rows[i] = FN(merge_lanes)(rows[i], LANES / 2);
        FN(merge)(rows, count, height, 1, 0);
    }
    for (int64_t done = 0; done < length; done += held) {
        const int64_t left = vn_min(length - done, held), whole = left / height;
        const vn_block block = {(char *)(to + done),
                                (const char *)(keys + done),
                                whole,
                                height,
                                height * BITS / 8,
                                BITS / 8,
                                BITS / 8,
                                VECTOR_BYTES};
        vn_cpu_loops.move->transpose[vn_size_class(BITS / 8)](&block);
        for (int64_t i = 0; i < left % height; i++)
            to[done + whole * height + i] = keys[done + i * LANES + whole];
    }
}

/* Short lines take a lane each. */
static void FN(sort_abreast)(T *to, const T *from, int64_t length, ROW *rows) {
    const int64_t count = vn_pieces(length, 8) * 8;
    T *keys = (T *)rows;
    for (int64_t i = 0; i < length; i++) {
        ROW row;
#pragma GCC unroll 8
        for (int lane = 0; lane < LANES; lane++) row[lane] = from[lane * length + i];
        rows[i] = row;
    }
    for (int64_t i = length; i < count; i++) rows[i] = (ROW){0} + HIGHEST;
    FN(sort_columns)(rows, count, INT64_C(2) << (63 - __builtin_clzll((uint64_t)count - 1)));
    for (int64_t i = 0; i < length; i++) {
#pragma GCC unroll 8
        for (int lane = 0; lane < LANES; lane++) to[lane * length + i] = keys[i * LANES + lane];
    }
}

static void FN(network)(void *to, const void *from, int64_t lines, int64_t length, void *room) {
    enum { SHORT = 200 };
    int64_t line = 0;
    for (; length <= SHORT && line + LANES <= lines; line += LANES)
        FN(sort_abreast)((T *)to + line * length, (const T *)from + line * length, length, room);
    for (; line < lines; line++)
        FN(sort_line)((T *)to + line * length, (const T *)from + line * length, length, room);
}

static void FN(span)(const void *keys, int64_t count, int64_t ends[2]) {
    T least = HIGHEST, greatest = ~HIGHEST;
    for (int64_t i = 0; i < count; i++) {
        const T key = ((const T *)keys)[i];
        least = key < least ? key : least;
        greatest = key > greatest ? key : greatest;
    }
    ends[0] = vn_min(ends[0], least);
    ends[1] = vn_max(ends[1], greatest);
}

static int64_t FN(first_least)(const void *keys, int64_t count, int64_t *least) {
    enum { PIECE = 32 };
    const T *in = keys;
    T found = HIGHEST;
    for (int64_t i = 0; i < count; i++) found = in[i] < found ? in[i] : found;
    if (found >= *least) return -1;
    *least = found;
    int64_t at = 0;
    for (; at + PIECE <= count; at += PIECE) {
        T seen = 0;
#pragma GCC unroll 1
        for (int i = 0; i < PIECE; i++) seen |= -(T)(in[at + i] == found);
        if (seen) break;
    }
    while (in[at] != found) at++;
    return at;
}

static void FN(keep_least)(void *least, void *indices, const void *keys, int64_t count,
                           int32_t index) {
    T *restrict best = least, *restrict where = indices;
    for (int64_t i = 0; i < count; i++) {
        const T key = ((const T *)keys)[i], wins = -(T)(key < best[i]);
        where[i] ^= (where[i] ^ index) & wins;
        best[i] ^= (best[i] ^ key) & wins;
    }
}

#undef LANES
#undef ROW
#undef EACH_LANE
#undef BITS
#undef T
#undef HIGHEST
