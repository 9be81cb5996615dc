/* The inner loop of the reference's matrix product. It is not a BLAS, since users check those. */

/* The caller's bound holds for any order, fused or not, and only then do these sums vectorise. */
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC optimize("O3", "associative-math", "no-signed-zeros", "no-trapping-math",              \
                     "fp-contract=fast")
#endif

#include "reference/lanes.h"

enum { TILE = 4 };

/* `rows` and `columns` are constants, so the sums stay in registers. */
static inline void add_tile(const double *a, int rows, const double *b, int columns, int64_t length,
                            double *c, int64_t c_step) {
#ifdef __clang__
#pragma clang fp reassociate(on)
#endif
    double sums[TILE][TILE] = {{0}};
    for (int64_t k = 0; k < length; k++) {
#pragma GCC unroll 4
        for (int i = 0; i < rows; i++) {
#pragma GCC unroll 4
            for (int j = 0; j < columns; j++) sums[i][j] += a[i * length + k] * b[j * length + k];
        }
    }
    for (int i = 0; i < rows; i++) {
        for (int j = 0; j < columns; j++) c[i * c_step + j] += sums[i][j];
    }
}

static inline void add_rows(const double *a, int rows, const double *b, int64_t b_lines,
                            int64_t length, double *c, int64_t c_step) {
    int64_t j = 0;
    for (; j + TILE <= b_lines; j += TILE)
        add_tile(a, rows, b + j * length, TILE, length, c + j, c_step);
    for (; j < b_lines; j++) add_tile(a, rows, b + j * length, 1, length, c + j, c_step);
}

VN_FOR_EACH_WIDTH static void add_dots(const double *a, int64_t a_lines, const double *b,
                                       int64_t b_lines, int64_t length, double *c, int64_t c_step) {
    int64_t i = 0;
    for (; i + TILE <= a_lines; i += TILE)
        add_rows(a + i * length, TILE, b, b_lines, length, c + i * c_step, c_step);
    for (; i < a_lines; i++)
        add_rows(a + i * length, 1, b, b_lines, length, c + i * c_step, c_step);
}

void vn_add_dots(const double *a, int64_t a_lines, const double *b, int64_t b_lines, int64_t length,
                 double *c, int64_t c_step) {
    add_dots(a, a_lines, b, b_lines, length, c, c_step);
}
