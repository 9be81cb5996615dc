/* A matrix of a half type times a vector of floats. The matrix is widened in registers, a few rows
 * at a time. The last few repeat the last row, and the last columns are padded with zeros. */
enum { HALF_ROWS = 4, HALF_COLUMNS = 16 };

VN_INLINE __m256 widened(const uint16_t *from, bool is_bfloat16) {
    const __m128i bits = _mm_loadu_si128((const __m128i *)from);
    if (!is_bfloat16) return _mm256_cvtph_ps(bits);
    return _mm256_castsi256_ps(_mm256_slli_epi32(_mm256_cvtepu16_epi32(bits), 16));
}

VN_INLINE void add_columns(__m256 sums[2], const uint16_t *a, const float *x, bool is_bfloat16) {
    UNROLLED for (int64_t v = 0; v < 2; v++) {
        sums[v] =
            _mm256_fmadd_ps(widened(a + 8 * v, is_bfloat16), _mm256_loadu_ps(x + 8 * v), sums[v]);
    }
}

VN_INLINE void half_by_vector(float *y, const uint16_t *a, int64_t a_down, const float *x,
                              int64_t m, int64_t k, bool is_bfloat16) {
    const int64_t whole = k / HALF_COLUMNS * HALF_COLUMNS;
    float last_x[HALF_COLUMNS] = {0};
    uint16_t last_a[HALF_COLUMNS] = {0};
    memcpy(last_x, x + whole, (size_t)(k - whole) * sizeof *x);
    for (int64_t first = 0; first < m; first += HALF_ROWS) {
        const uint16_t *rows[HALF_ROWS];
        __m256 sums[HALF_ROWS][2] = {0};
        for (int i = 0; i < HALF_ROWS; i++) rows[i] = a + vn_min(first + i, m - 1) * a_down;
        for (int64_t at = 0; at < whole; at += HALF_COLUMNS) {
            UNROLLED for (int i = 0; i < HALF_ROWS; i++)
                add_columns(sums[i], rows[i] + at, x + at, is_bfloat16);
        }
        UNROLLED for (int i = 0; i < HALF_ROWS; i++) {
            if (whole < k) {
                memcpy(last_a, rows[i] + whole, (size_t)(k - whole) * sizeof *a);
                add_columns(sums[i], last_a, last_x, is_bfloat16);
            }
            const __m256 v = sums[i][0] + sums[i][1];
            y[vn_min(first + i, m - 1)] =
                ((v[0] + v[4]) + (v[2] + v[6])) + ((v[1] + v[5]) + (v[3] + v[7]));
        }
    }
}

static void float16_by_vector(float *y, const uint16_t *a, int64_t a_down, const float *x,
                              int64_t m, int64_t k) {
    half_by_vector(y, a, a_down, x, m, k, false);
}

static void bfloat16_by_vector(float *y, const uint16_t *a, int64_t a_down, const float *x,
                               int64_t m, int64_t k) {
    half_by_vector(y, a, a_down, x, m, k, true);
}
