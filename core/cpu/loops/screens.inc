/* The screen for one width of real. Needs WIDTH, T (its arithmetic type) and BITS (an unsigned
 * integer of that width), and undefines them. */

typedef BITS FN(bits) __attribute__((may_alias));

/* Every test is written so that NaN and infinity fail it. */
static inline BITS FN(stands_out)(const vn_screen *s, BITS ulps, BITS excused, BITS zeros,
                                  T expected, T actual, BITS expected_bits, BITS actual_bits) {
    const BITS sign = (BITS)1 << (WIDTH - 1);
    const BITS e = expected_bits & (BITS)~sign, a = actual_bits & (BITS)~sign;
    const BITS opposed = (expected_bits ^ actual_bits) >> (WIDTH - 1);
    const BITS steps = (BITS)(opposed ? e + a : e > a ? e - a : a - e);
    const double size = fabs((double)expected), error = fabs((double)actual - (double)expected);
    const int no_record = (error <= s->abs) & (error <= s->rel * size) & (steps <= ulps);
    const int within = (error < s->atol + s->rtol * size) | (steps <= excused);
    return (BITS)((BITS) !(no_record & within) | (opposed & zeros));
}

static bool FN(screen)(const vn_screen *screen, const void *const *bits, const void *const *values,
                       int64_t count, uint8_t *flags) {
    const vn_screen s = *screen;
    const BITS most = (BITS)-1, zeros = s.signed_zero;
    const BITS ulps = s.ulps < most ? (BITS)s.ulps : most;
    const BITS excused = s.excused_ulps < most ? (BITS)s.excused_ulps : most;
    const FN(bits) *e_bits = bits[0], *a_bits = bits[1];
    const T *e = values[0], *a = values[1];
    BITS any = 0;
    for (int64_t i = 0; i < count; i++) {
        any |= FN(stands_out)(&s, ulps, excused, zeros, e[i], a[i], e_bits[i], a_bits[i]);
    }
    if (!any) return false;
    VN_INDEPENDENT for (int64_t i = 0; i < count; i++) {
        flags[i] =
            (uint8_t)FN(stands_out)(&s, ulps, excused, zeros, e[i], a[i], e_bits[i], a_bits[i]);
    }
    return true;
}

#undef WIDTH
#undef T
#undef BITS
