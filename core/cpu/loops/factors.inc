/* The loops of `prod`. VN_FACTOR_ROWS floats cannot take a double out of its range, so its exponent
 * is moved only after so many. */

/* Moves the exponent of a normal x into `*exponent`, and leaves any other x as it is. */
VN_INLINE double fraction_of(double x, int64_t *exponent) {
    const double_bits whole = {x};
    const uint64_t field = whole.bits >> 52 & 0x7ff;
    const uint64_t excess = (int64_t)field > 0 && (int64_t)field < 0x7ff ? field - 1023 : 0;
    *exponent += (int64_t)excess;
    return (double_bits){.bits = whole.bits - (excess << 52)}.value;
}

/* Takes in the factors `at` so far along each row, and divides by a power of two. That is always
 * finite and not 0, so a value that is 0 or not finite stays so, whatever its exponent becomes. */
VN_INLINE void take_floats(doubles *value, wholes *exponent, const float *const *rows, int64_t at) {
    doubles x = *value;
#pragma GCC unroll 8
    for (int k = 0; k < VN_FACTOR_ROWS; k++) x *= load_float(rows[k] + at);
    const int64_t one = INT64_C(1023) << 52, field = INT64_C(0x7ff) << 52;
    const wholes power = (wholes)LESSER((doubles)((wholes)x & field), (doubles){0} + 0x1p1000);
    typedef uint64_t words __attribute__((vector_size(sizeof(doubles))));
    *exponent += (wholes)((words)power >> 52) - 1023;
    *value = x * (doubles)(2 * one - power);
}

static void multiply_float(double *values, int64_t *exponents,
                           const void *const rows[VN_FACTOR_ROWS], int64_t count) {
    const float *row[VN_FACTOR_ROWS];
    for (int k = 0; k < VN_FACTOR_ROWS; k++) row[k] = rows[k];
    int64_t i = 0;
    for (; i + DOUBLES <= count; i += DOUBLES)
        take_floats((doubles *)(values + i), (wholes *)(exponents + i), row, i);
    for (; i < count; i++) {
        for (int k = 0; k < VN_FACTOR_ROWS; k++) values[i] *= row[k][i];
        values[i] = fraction_of(values[i], &exponents[i]);
    }
}

enum { STRAND_VECTORS = VN_STRANDS / DOUBLES, STRAND_BLOCK = VN_FACTOR_ROWS * VN_STRANDS };

VN_INLINE void take_block(doubles *value, wholes *exponent, const float *factors) {
    const float *rows[VN_FACTOR_ROWS];
    for (int k = 0; k < VN_FACTOR_ROWS; k++) rows[k] = factors + k * VN_STRANDS;
#pragma GCC unroll 16
    for (int v = 0; v < STRAND_VECTORS; v++) take_floats(&value[v], exponent, rows, v * DOUBLES);
}

static void multiply_strands(double *values, int64_t *exponents, const float *factors,
                             int64_t blocks, int64_t segments) {
    for (; blocks > 0; blocks--, factors += STRAND_BLOCK) {
        for (int64_t i = 0; i < segments; i++) {
            wholes exponent = {0};
            take_block((doubles *)(values + i * VN_STRANDS), &exponent, factors + i * VN_SEGMENT);
            *(wholes *)(exponents + i * VN_STRANDS) += exponent;
        }
    }
}

/* Each double is scaled first. */
static void multiply_double(double *values, int64_t *exponents,
                            const void *const rows[VN_FACTOR_ROWS], int64_t count) {
    const double *row[VN_FACTOR_ROWS];
    for (int k = 0; k < VN_FACTOR_ROWS; k++) row[k] = rows[k];
    VN_INDEPENDENT for (int64_t i = 0; i < count; i++) {
        double value = values[i];
        int64_t exponent = exponents[i];
#pragma GCC unroll 8
        for (int k = 0; k < VN_FACTOR_ROWS; k++) {
            const bool is_tiny = fabs(row[k][i]) < 0x1p-1000;
            exponent -= is_tiny ? 100 : 0;
            value *= fraction_of(row[k][i] * (is_tiny ? 0x1p100 : 1), &exponent);
        }
        values[i] = fraction_of(value, &exponent);
        exponents[i] = exponent;
    }
}
