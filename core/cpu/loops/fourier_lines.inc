/* Moving lines into the lanes of vectors and back, for parts of type T. "Columns" are lines that
 * lie side by side, and "rows" are lines of consecutive points. */
#include "cpu/loops/fourier_stages.inc"

#define LANES ((int64_t)(WIDTH / sizeof(T)))
#define PER_PART ((int)(16 / sizeof(T)))
#define ELEMENT ((int64_t)(2 * sizeof(T)))

/* The lanes come out in the order that FN(line_of) gives. */
VN_INLINE POINT FN(load_columns)(const char *from) {
    V a, b;
    memcpy(&a, from, WIDTH);
    memcpy(&b, from + WIDTH, WIDTH);
    return (POINT){EVENS(a, b), ODDS(a, b)};
}

VN_INLINE int64_t FN(line_of)(int lane, int part) {
    const int64_t half = PER_PART / 2;
    return lane / half * half * PARTS + part * half + lane % half;
}

VN_INLINE void FN(transpose)(V *v) {
#if SINGLE
    const V a = LOWS(v[0], v[2]), b = HIGHS(v[0], v[2]), c = LOWS(v[1], v[3]),
            d = HIGHS(v[1], v[3]);
    v[0] = LOWS(a, c), v[1] = HIGHS(a, c), v[2] = LOWS(b, d), v[3] = HIGHS(b, d);
#else
    const V a = v[0], b = v[1];
    v[0] = LOWS(a, b), v[1] = HIGHS(a, b);
#endif
}

/* A point is read and written as two vectors, the other way round in an inverse. */
VN_INLINE void FN(put)(POINT *at, V re, V im, bool inverse) {
    ((V *)at)[inverse] = re;
    ((V *)at)[!inverse] = im;
}

VN_INLINE POINT FN(take)(const POINT *at, bool inverse) {
    return (POINT){((const V *)at)[inverse], ((const V *)at)[!inverse]};
}

/* Blocks of x lie `pitch` points apart, one for each vector of lines. */
VN_INLINE void FN(gather_columns)(const vn_fft_recipe *recipe, const vn_fft_group *g, int64_t count,
                                  POINT *x, int64_t pitch) {
    const int64_t step = g->from_steps.point, length = recipe->length;
    const int32_t *offsets = recipe->offsets;
    const bool inverse = g->inverse;
    const char *from = g->from;
    for (int64_t j = 0; j < length; j++, from += step) {
        POINT *to = x + offsets[j];
        int64_t line = 0;
        for (; line + LANES <= count; line += LANES, to += pitch) {
            const POINT point = FN(load_columns)(from + line * ELEMENT);
            FN(put)(to, point.re, point.im, inverse);
        }
        if (line == count) continue;
        char rest[2 * WIDTH] = {0};
        for (int64_t i = 0; i < LANES - 1; i++) {
            if (line + i < count) memcpy(rest + i * ELEMENT, from + (line + i) * ELEMENT, ELEMENT);
        }
        const POINT point = FN(load_columns)(rest);
        FN(put)(to, point.re, point.im, inverse);
    }
}

VN_INLINE void FN(scatter_columns)(int64_t length, const vn_fft_group *g, int64_t count,
                                   const POINT *x, int64_t pitch) {
    const int64_t step = g->to_steps.point;
    const bool inverse = g->inverse;
    char *to = g->to;
    for (int64_t k = 0; k < length; k++, to += step) {
        const POINT *from = x + k;
        for (int64_t line = 0; line < count; line += LANES, from += pitch) {
            const POINT point = FN(take)(from, inverse);
            const V low = LOWS(point.re, point.im), high = HIGHS(point.re, point.im);
            char *at = to + line * ELEMENT;
            if (line + LANES <= count) {
                memcpy(at, &low, WIDTH);
                memcpy(at + WIDTH, &high, WIDTH);
            } else {
                const V both[] = {low, high};
                for (int64_t i = 0; i < LANES - 1; i++) {
                    if (line + i < count)
                        memcpy(at + i * ELEMENT, (const char *)both + i * ELEMENT, ELEMENT);
                }
            }
        }
    }
}

/* Lanes past the last line repeat it. In single precision an odd length repeats a point. */
static void FN(gather_rows)(const vn_fft_recipe *recipe, const vn_fft_group *g, int64_t first,
                            POINT *x) {
    const char *lines[PER_PART][PARTS];
    for (int i = 0; i < PER_PART * PARTS; i++) {
        const int64_t line = vn_min(first + FN(line_of)(i / PARTS, i % PARTS), g->count - 1);
        lines[i / PARTS][i % PARTS] = g->from + line * g->from_steps.line;
    }
    const int64_t length = recipe->length;
    const int32_t *offsets = recipe->offsets;
    const bool inverse = g->inverse;
    for (int64_t next = 0; next < length; next += PER_PART / 2) {
        const int64_t j = vn_min(next, length - PER_PART / 2);
        V v[PER_PART];
        UNROLLED for (int i = 0; i < PER_PART; i++) v[i] = (V)load_parts(lines[i], j * ELEMENT);
        FN(transpose)(v);
        UNROLLED for (int i = 0; i < PER_PART; i += 2) {
            FN(put)(x + offsets[j + i / 2], v[i], v[i + 1], inverse);
        }
    }
}

/* Lanes past the last line go to `spare`. */
static void FN(scatter_rows)(int64_t length, const vn_fft_group *g, int64_t first, const POINT *x,
                             POINT *spare) {
    char *lines[PER_PART][PARTS];
    for (int i = 0; i < PER_PART * PARTS; i++) {
        const int64_t line = first + FN(line_of)(i / PARTS, i % PARTS);
        lines[i / PARTS][i % PARTS] =
            line < g->count ? g->to + line * g->to_steps.line : (char *)spare;
    }
    const bool inverse = g->inverse;
    for (int64_t next = 0; next < length; next += PER_PART / 2) {
        const int64_t k = vn_min(next, length - PER_PART / 2);
        V v[PER_PART];
        UNROLLED for (int i = 0; i < PER_PART; i += 2) {
            const POINT point = FN(take)(x + k + i / 2, inverse);
            v[i] = point.re, v[i + 1] = point.im;
        }
        FN(transpose)(v);
        UNROLLED for (int i = 0; i < PER_PART; i++) store_parts(lines[i], k * ELEMENT, (bits)v[i]);
    }
}

static void FN(finish)(int64_t length, const vn_fft_group *g, int64_t first, POINT *x) {
    const char *fine = g->fine;
    const T *coarse = g->coarse, divisor = (T)g->divisor;
    for (int64_t k = 0; fine && k < length; k++) {
        const POINT w = FN(load_columns)(fine + k * VN_FFT_GROUP_BYTES + first * ELEMENT);
        const POINT a = FN(times)(x[k], coarse + 2 * k);
        x[k] = (POINT){a.re * w.re - a.im * w.im, a.re * w.im + a.im * w.re};
    }
    for (int64_t k = 0; divisor != 1 && k < length; k++) {
        x[k] = (POINT){x[k].re / divisor, x[k].im / divisor};
    }
}

static void FN(transform_group)(const vn_fft_recipe *recipe, const vn_fft_group *g) {
    const bool from_columns = g->from_steps.point != ELEMENT;
    const bool to_columns = g->to_steps.point != ELEMENT;
    /* Columns move a whole group at a time. One more point keeps the blocks in other cache sets. */
    const int64_t pitch = from_columns || to_columns ? recipe->points + 1 : 0;
    POINT *blocks = g->scratch;
    POINT *spare = blocks + (recipe->points + 1) * (VN_FFT_GROUP_BYTES / (int64_t)sizeof *blocks);
    const int64_t full = VN_FFT_GROUP_BYTES / ELEMENT; /* a constant count unrolls the moves */
    if (from_columns && g->count == full) FN(gather_columns)(recipe, g, full, blocks, pitch);
    if (from_columns && g->count < full) FN(gather_columns)(recipe, g, g->count, blocks, pitch);
    for (int64_t first = 0; first < g->count; first += LANES) {
        POINT *x = blocks + first / LANES * pitch;
        if (!from_columns) FN(gather_rows)(recipe, g, first, x);
        FN(transform)(recipe, x, spare);
        FN(finish)(recipe->length, g, first, x);
        if (!to_columns) FN(scatter_rows)(recipe->length, g, first, x, spare);
    }
    if (to_columns && g->count == full) FN(scatter_columns)(recipe->length, g, full, blocks, pitch);
    if (to_columns && g->count < full)
        FN(scatter_columns)(recipe->length, g, g->count, blocks, pitch);
}

#undef T
#undef SINGLE
#undef V
#undef POINT
#undef LANES
#undef PER_PART
#undef ELEMENT
#undef EVENS
#undef ODDS
#undef LOWS
#undef HIGHS
