/* The screens for one width of real, and for complex numbers of such parts. Needs WIDTH, T (its
 * arithmetic type), BITS and SIGNED (integers of that width) and NEAR (a number of steps within
 * which a difference is exact in T), and undefines them.
 *
 * Every test is written so that NaN and infinity fail it. */

typedef BITS FN(bits) __attribute__((may_alias));

static inline BITS FN(capped)(uint64_t steps, BITS most) {
    return steps < most ? (BITS)steps : most;
}

/* A T that stays under x even when a product with it is rounded up. */
static inline T FN(under)(double x) {
    const double least = sizeof(T) == 4 ? FLT_MIN : DBL_MIN,
                 most = sizeof(T) == 4 ? FLT_MAX : DBL_MAX;
    return x < least ? 0 : (T)((x < most ? x : most) * (1 - 0x1p-22));
}

static inline T FN(at_most)(double x) { return (T)x == x ? (T)x : FN(under)(x); }

/* Whether no element is of interest, judged in T and on the safe side. It is sure only of elements
 * that are NEAR, and takes a third of the time of the full screen. */
VN_INLINE bool FN(is_quiet)(bool by_ulps, const vn_screen *s, const void *const *bits,
                            const void *const *values, int64_t count) {
    const T rel = FN(under)(s->rel), rtol = FN(under)(s->rtol),
            atol = FN(under)(s->share * s->atol);
    const T abs = FN(at_most)(s->abs), tied_abs = FN(at_most)(s->tied_abs);
    const SIGNED ulps = (SIGNED)FN(capped)(s->ulps, NEAR);
    const SIGNED clear = (SIGNED)FN(capped)(s->clear_ulps, NEAR);
    const SIGNED tied = (SIGNED)FN(capped)(s->tied_ulps, NEAR);
    const FN(bits) *e_bits = bits[0], *a_bits = bits[1];
    const T *e = values[0], *a = values[1];
    const BITS sign = (BITS)1 << (WIDTH - 1);
    BITS loud = 0; /* only its top bit counts */
    for (int64_t i = 0; i < count; i++) {
        const BITS gap = (BITS)(e_bits[i] - a_bits[i]); /* huge where the signs differ */
        const SIGNED steps = (SIGNED)(gap & sign ? 0 - gap : gap);
        const T size = MAGNITUDE(e[i]), error = MAGNITUDE(a[i] - e[i]);
        const T record = rel * size, allowed = atol + rtol * size;
        const int excused = by_ulps & ((steps < clear) | ((steps == tied) & (error <= tied_abs)));
        const T limit = excused ? record : allowed < record ? allowed : record;
        loud |= (BITS)steps | (BITS)((BITS)ulps - (BITS)steps);
        loud |= (BITS)(0 - (BITS) !((error <= abs) & ((error < limit) | (error == 0))));
    }
    return !(loud & sign);
}

static inline BITS FN(opposed)(BITS x, BITS y) { return (x ^ y) >> (WIDTH - 1); }

static inline BITS FN(steps)(BITS x, BITS y) {
    const BITS size_mask = (BITS)-1 >> 1, e = x & size_mask, a = y & size_mask;
    return (BITS)(FN(opposed)(x, y) ? e + a : e > a ? e - a : a - e);
}

/* The error and the size are formed as the judge forms them. */
VN_INLINE bool FN(screen)(int parts, const vn_screen *screen, const void *const *bits,
                          const void *const *values, int64_t count, uint8_t *restrict flags) {
    const vn_screen s = *screen;
    const BITS zeros = s.signed_zero;
    const BITS ulps = FN(capped)(s.ulps, (BITS)-1), clear = FN(capped)(s.clear_ulps, (BITS)-1),
               tied = FN(capped)(s.tied_ulps, (BITS)-1);
    const FN(bits) *e_bits = bits[0], *a_bits = bits[1];
    const T *e = values[0], *a = values[1];
    uint8_t any = 0;
    for (int64_t i = 0; i < count; i++) {
        const int64_t re = parts * i, im = re + parts - 1;
        const BITS re_steps = FN(steps)(e_bits[re], a_bits[re]);
        const BITS im_steps = FN(steps)(e_bits[im], a_bits[im]);
        const BITS steps = re_steps > im_steps ? re_steps : im_steps;
        const BITS opposed =
            FN(opposed)(e_bits[re], a_bits[re]) | FN(opposed)(e_bits[im], a_bits[im]);
        const double re_gap = (double)a[re] - e[re], im_gap = (double)a[im] - e[im];
        const double size = parts == 1 ? fabs((double)e[re]) : modulus(e[re], e[im]);
        const double error = parts == 1 ? fabs(re_gap) : modulus(re_gap, im_gap);
        const double atol = s.atols[i] * s.atol;
        /* Strictly less, since a subnormal product may have been rounded up to the error. */
        const int no_record =
            (error <= s.abs) & ((error < s.rel * size) | (error == 0)) & (steps <= ulps);
        const double allowed = s.share * atol + s.rtol * size;
        const int ties = (error <= s.tied_abs) & ((error < allowed) | (steps == tied));
        const int within = (error < allowed * (1 - 0x1p-48)) | (steps < clear) | ties;
        const int is_dull = no_record & within & (atol < 0x1p1023);
        flags[i] = (uint8_t)((is_dull ^ 1) | (opposed & zeros));
        any |= flags[i];
    }
    return any;
}

static bool FN(screen_real)(const vn_screen *screen, const void *const *bits,
                            const void *const *values, int64_t count, uint8_t *flags) {
    if (screen->has_one_atol &&
        (screen->clear_ulps ? FN(is_quiet)(true, screen, bits, values, count)
                            : FN(is_quiet)(false, screen, bits, values, count))) {
        return false;
    }
    return FN(screen)(1, screen, bits, values, count, flags);
}

#if WIDTH > 16
static bool FN(screen_complex)(const vn_screen *screen, const void *const *bits,
                               const void *const *values, int64_t count, uint8_t *flags) {
    return FN(screen)(2, screen, bits, values, count, flags);
}
#endif

#undef WIDTH
#undef T
#undef BITS
#undef SIGNED
#undef NEAR
