/* layer_norm and rms_norm of one line of type T, in double. Sums are kept in LANES parts, whatever
 * the width of the vectors, so every instruction set gives the same bits. */
#define LANES 16

/* The means of x * factor - centre, and of its square. */
VN_INLINE void FN(moments)(const T *x, int64_t length, double factor, double centre,
                           double means[2]) {
    double sums[LANES] = {0}, squares[LANES] = {0};
    int64_t at = 0;
    for (; at + LANES <= length; at += LANES) {
        vn_prefetch((const char *)(x + at), length * (int64_t)sizeof(T),
                    LANES * sizeof(T)); /* the next line */
        for (int i = 0; i < LANES; i++) {
            const double gap = x[at + i] * factor - centre;
            sums[i] += gap;
            squares[i] += gap * gap;
        }
    }
    for (int i = 0; at + i < length; i++) {
        const double gap = x[at + i] * factor - centre;
        sums[i] += gap;
        squares[i] += gap * gap;
    }
#pragma GCC unroll 4
    for (int half = LANES / 2; half > 0; half /= 2) {
        for (int i = 0; i < half; i++) {
            sums[i] += sums[i + half];
            squares[i] += squares[i + half];
        }
    }
    means[0] = sums[0] / (double)length;
    means[1] = squares[0] / (double)length;
}

/* Works on the line times `factor`. Gives the variance and eps together. */
VN_INLINE double FN(normalize_scaled)(T *restrict out, const T *x, const vn_normalization *n,
                                      double factor) {
    const T *weight = n->weight, *bias = n->bias;
    const int64_t length = n->length;
    /* Around an element of the line, the squares cancel by at most the length. Double can spare
     * that for floats, and doubles take a second pass around their mean. */
    double means[2], mean = n->centred ? x[0] * factor : 0;
    FN(moments)(x, length, factor, mean, means);
    if (n->centred && (sizeof(T) == sizeof(double) || length > 1 << 20))
        FN(moments)(x, length, factor, mean += means[0], means);
    const double shift = n->centred ? means[0] : 0;
    const double spread = (means[1] - shift * shift) + n->eps * factor * factor;
    mean += shift;
    const double scale = 1 / sqrt(spread);
    /* Far from the ends of the range, T itself will do, once the mean is split in two. */
    const bool is_tame = spread > 0x1p-100 && spread < 0x1p100 && factor == 1;
    const T lead = (T)mean, rest = (T)(mean - lead), gain = (T)scale;
    if (n->repeats > 1) {
        for (int64_t first = 0, k = 0; first < length; first += n->repeats, k++) {
            const T times = weight ? weight[k] : 1, plus = bias ? bias[k] : (T)-0.0;
            for (int64_t i = first; is_tame && i < first + n->repeats; i++)
                out[i] = (x[i] - lead - rest) * gain * times + plus;
            for (int64_t i = first; !is_tame && i < first + n->repeats; i++)
                out[i] = (T)((x[i] * factor - mean) * scale) * times + plus;
        }
    } else if (is_tame && weight && bias) {
        for (int64_t i = 0; i < length; i++)
            out[i] = (x[i] - lead - rest) * gain * weight[i] + bias[i];
    } else if (is_tame && weight) {
        for (int64_t i = 0; i < length; i++) out[i] = (x[i] - lead - rest) * gain * weight[i];
    } else {
        for (int64_t i = 0; i < length; i++) out[i] = (T)((x[i] * factor - mean) * scale);
        for (int64_t i = 0; weight && i < length; i++) out[i] *= weight[i];
        for (int64_t i = 0; bias && i < length; i++) out[i] += bias[i];
    }
    return spread;
}

/* The squares of doubles may leave the range, and the line is then done again. */
static void FN(normalize)(void *out, const void *in, const vn_normalization *n) {
    const double spread = FN(normalize_scaled)(out, in, n, 1);
    if ((spread > 0x1p-900 && spread < INFINITY) || sizeof(T) < sizeof(double)) return;
    FN(normalize_scaled)(out, in, n, spread <= 1 ? 0x1p600 : 0x1p-600);
}

#undef LANES
