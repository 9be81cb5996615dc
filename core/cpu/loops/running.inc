/* The loops of a running sum of doubles, with the bits of real_running_sum. */

/* What rounding took from `sum`, which is x + y. */
VN_INLINE double error_of(double x, double y, double sum) {
    const double added = sum - x;
    return (x - (sum - added)) + (y - added);
}

/* x moved up by a constant number of lanes, with the lowest taken from `fill`. */
#define SHIFTED(x, fill, by) __builtin_shufflevector(fill, x, LANES_FROM(DOUBLES - (by) % DOUBLES))

/* Each sum waits for the last, unless none of them rounds: then their order does not matter. Gives
 * how many terms it has done so, which is 0 if a sum did round. */
static int64_t exact_sums(float *out, const float *terms, int64_t count, double *total,
                          double lost) {
    const doubles nothing = -(doubles){0};
    doubles before = nothing + *total;
    wholes rounds = {0};
    int64_t at = 0;
    for (; at + DOUBLES <= count; at += DOUBLES) {
        const doubles x = load_float(terms + at);
        doubles within = x + SHIFTED(x, nothing, 1);
        if (DOUBLES > 2) within += SHIFTED(within, nothing, 2);
        if (DOUBLES > 4) within += SHIFTED(within, nothing, 4);
        const doubles sums = before + within, last = SHIFTED(sums, before, 1);
        rounds |= (last + x != sums) | (sums - last != x) | (sums - x != last);
        before += within[DOUBLES - 1];
        typedef float floats __attribute__((vector_size(DOUBLES * sizeof(float))));
        const floats results = __builtin_convertvector(sums - (0 - lost), floats);
        memcpy(out + at, &results, sizeof results);
    }
    for (int i = 0; i < DOUBLES; i++) {
        if (rounds[i]) return 0;
    }
    *total = before[0];
    return at;
}

/* Taking away +0 keeps the sign of a zero sum. */
VN_INLINE double next_sum(double *total, double *lost, double term) {
    const double error = error_of(*total, term, *total + term);
    *lost += fabs(error) < INFINITY ? error : 0;
    *total += term;
    return *total - (0 - *lost);
}

/* Sums of floats seldom round in double. */
static void running_floats(void *restrict out, const void *terms, int64_t count,
                           double *restrict total, double *restrict lost) {
    for (int64_t i = exact_sums(out, terms, count, total, *lost); i < count; i++)
        ((float *)out)[i] = (float)next_sum(total, lost, ((const float *)terms)[i]);
}

/* An error that is not finite stays in `missing`, so it need be looked for only at the end. */
static void running_doubles(void *restrict out, const void *terms, int64_t count,
                            double *restrict total, double *restrict lost) {
    const double *x = terms;
    double sum = *total, missing = 0 - *lost;
    for (int64_t i = 0; i < count; i++) {
        missing -= error_of(sum, x[i], sum + x[i]);
        sum += x[i];
        ((double *)out)[i] = sum - missing;
    }
    if (!isfinite(missing)) {
        for (int64_t i = 0; i < count; i++) ((double *)out)[i] = next_sum(total, lost, x[i]);
        return;
    }
    *total = sum;
    *lost = 0 - missing;
}

static void running_row(double *restrict out, const double *terms, int64_t count,
                        double *restrict totals, double *restrict lost) {
    for (int64_t i = 0; i < count; i++) out[i] = next_sum(&totals[i], &lost[i], terms[i]);
}
