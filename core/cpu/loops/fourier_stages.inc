/* The forward transform of a vector of lines, for parts of type T. */
#define V FN(vector)
#define POINT FN(point)

typedef T V __attribute__((vector_size(WIDTH), may_alias));

/* The same point of each line. */
typedef struct POINT {
    V re, im;
} POINT;

VN_INLINE POINT FN(plus)(POINT a, POINT b) { return (POINT){a.re + b.re, a.im + b.im}; }
VN_INLINE POINT FN(minus)(POINT a, POINT b) { return (POINT){a.re - b.re, a.im - b.im}; }

/* a - ib and a + ib */
VN_INLINE POINT FN(minus_i)(POINT a, POINT b) { return (POINT){a.re + b.im, a.im - b.re}; }
VN_INLINE POINT FN(plus_i)(POINT a, POINT b) { return (POINT){a.re - b.im, a.im + b.re}; }

VN_INLINE POINT FN(times)(POINT a, const T *w) {
    return (POINT){a.re * w[0] - a.im * w[1], a.re * w[1] + a.im * w[0]};
}

/* With the parts exchanged before and after it, a forward transform is an inverse one. */
VN_INLINE POINT FN(exchanged)(POINT a) { return (POINT){a.im, a.re}; }

VN_INLINE void FN(four)(POINT a, POINT b, POINT c, POINT d, POINT *out, int64_t step) {
    const POINT even_sum = FN(plus)(a, c), even_gap = FN(minus)(a, c);
    const POINT odd_sum = FN(plus)(b, d), odd_gap = FN(minus)(b, d);
    out[0] = FN(plus)(even_sum, odd_sum);
    out[step] = FN(minus_i)(even_gap, odd_gap);
    out[2 * step] = FN(minus)(even_sum, odd_sum);
    out[3 * step] = FN(plus_i)(even_gap, odd_gap);
}

VN_INLINE void FN(eight)(const POINT *in, POINT *out, int64_t step) {
    POINT even[4], odd[4];
    FN(four)(in[0], in[2], in[4], in[6], even, 1);
    FN(four)(in[1], in[3], in[5], in[7], odd, 1);
    for (int i = 1; i < 4; i += 2) { /* an eighth of a turn */
        odd[i] =
            (POINT){(odd[i].re + odd[i].im) * (T)M_SQRT1_2, (odd[i].im - odd[i].re) * (T)M_SQRT1_2};
    }
    for (int i = 0; i < 2; i++) {
        out[i * step] = FN(plus)(even[i], odd[i]);
        out[(i + 4) * step] = FN(minus)(even[i], odd[i]);
        out[(i + 2) * step] = FN(minus_i)(even[i + 2], odd[i + 2]);
        out[(i + 6) * step] = FN(plus_i)(even[i + 2], odd[i + 2]);
    }
}

/* By the definition, with points j and radix - j taken together. */
VN_INLINE void FN(odd)(POINT *in, int radix, const T *roots, POINT *out, int64_t step) {
    POINT total = in[0];
    UNROLLED for (int j = 1; j <= radix / 2; j++) {
        const POINT sum = FN(plus)(in[j], in[radix - j]);
        in[radix - j] = FN(minus)(in[j], in[radix - j]);
        in[j] = sum;
        total = FN(plus)(total, sum);
    }
    out[0] = total;
    UNROLLED for (int64_t k = 1; k <= radix / 2; k++) {
        const T *w = roots + 2 * k;
        POINT cosines = {in[0].re + in[1].re * w[0], in[0].im + in[1].im * w[0]};
        POINT sines = {in[radix - 1].re * w[1], in[radix - 1].im * w[1]};
        int64_t turn = k;
        UNROLLED for (int j = 2; j <= radix / 2; j++) {
            turn += turn + k >= radix ? k - radix : k;
            w = roots + 2 * turn;
            cosines = FN(plus)(cosines, (POINT){in[j].re * w[0], in[j].im * w[0]});
            sines = FN(plus)(sines, (POINT){in[radix - j].re * w[1], in[radix - j].im * w[1]});
        }
        out[k * step] = FN(plus_i)(cosines, sines);
        out[(radix - k) * step] = FN(minus_i)(cosines, sines);
    }
}

/* `in` is room for `radix` points. `twiddles` is NULL where all are 1. */
VN_INLINE void FN(butterfly)(POINT *x, int radix, int64_t span, const T *twiddles, const T *roots,
                             POINT *in) {
    in[0] = x[0];
    UNROLLED for (int64_t j = 1; j < radix; j++) {
        in[j] = twiddles ? FN(times)(x[j * span], twiddles + 2 * (j - 1)) : x[j * span];
    }
    if (radix == 2) {
        x[0] = FN(plus)(in[0], in[1]);
        x[span] = FN(minus)(in[0], in[1]);
    } else if (radix == 4) {
        FN(four)(in[0], in[1], in[2], in[3], x, span);
    } else if (radix == 8) {
        FN(eight)(in, x, span);
    } else {
        FN(odd)(in, radix, roots, x, span);
    }
}

VN_INLINE void FN(join)(const vn_fft_stage *stage, int radix, POINT *x, int64_t count,
                        POINT *room) {
    const int64_t span = stage->span;
    const T *twiddles = stage->twiddles, *roots = stage->rotations;
    if (!twiddles) __builtin_unreachable();
    for (const POINT *end = x + count; x < end; x += radix * span) {
        FN(butterfly)(x, radix, span, NULL, roots, room);
        for (int64_t k = 1; k < span; k++) {
            FN(butterfly)(x + k, radix, span, twiddles + 2 * k * (radix - 1), roots, room);
        }
    }
}

/* Runs one stage over `count` points. A constant radix lets its points live in registers. */
static void FN(run_stage)(const vn_fft_stage *stage, POINT *x, int64_t count) {
#define FIXED(radix)                                                                               \
    case radix: {                                                                                  \
        POINT few[radix];                                                                          \
        FN(join)(stage, radix, x, count, few);                                                     \
    } break
    switch (stage->radix) {
        FIXED(2);
        FIXED(3);
        FIXED(4);
        FIXED(5);
        FIXED(7);
        FIXED(8);
    default: {
        POINT many[VN_FFT_LARGEST_RADIX];
        if (stage->radix < 9) __builtin_unreachable();
        FN(join)(stage, (int)stage->radix, x, count, many);
    }
    }
#undef FIXED
}

/* Runs the stages up to `last` on one block, depth first until a block fits in the cache. */
static void FN(run_stages)(const vn_fft_recipe *recipe, int last, POINT *x) {
    const vn_fft_stage *stage = &recipe->stages[last];
    const int64_t count = stage->radix * stage->span;
    if (last == 0 || count * (int64_t)sizeof *x <= CACHED_BYTES) {
        for (int i = 0; i < last; i++) FN(run_stage)(&recipe->stages[i], x, count);
    } else {
        for (int64_t j = 0; j < stage->radix; j++)
            FN(run_stages)(recipe, last - 1, x + j * stage->span);
    }
    FN(run_stage)(stage, x, count);
}

/* The points of x come at the recipe's offsets, and leave in order. */
static void FN(transform)(const vn_fft_recipe *recipe, POINT *x, POINT *spare) {
    const int last = recipe->stage_count - 1;
    const T *chirp = recipe->chirp, *filter = recipe->filter;
    for (int64_t j = 0; chirp && j < recipe->points; j++) {
        POINT *at = &x[recipe->offsets[j]];
        *at = j < recipe->length ? FN(times)(*at, chirp + 2 * j) : (POINT){{0}};
    }
    FN(run_stages)(recipe, last, x);
    if (!chirp) return;
    for (int64_t k = 0; k < recipe->points; k++) {
        spare[recipe->offsets[k]] = FN(exchanged)(FN(times)(x[k], filter + 2 * k));
    }
    FN(run_stages)(recipe, last, spare);
    for (int64_t k = 0; k < recipe->length; k++) {
        x[k] = FN(times)(FN(exchanged)(spare[k]), chirp + 2 * k);
    }
}
