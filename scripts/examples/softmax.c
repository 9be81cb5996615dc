/* The softmax of each row. docs/kernels.md checks it. */
#include <math.h>
#include <stdint.h>

void softmax(const float *x, float *y, int64_t rows, int64_t cols) {
    for (int64_t r = 0; r < rows; r++, x += cols, y += cols) {
        float top = -INFINITY, total = 0;
        for (int64_t c = 0; c < cols; c++) top = fmaxf(top, x[c]);
        for (int64_t c = 0; c < cols; c++) total += y[c] = expf(x[c] - top);
        for (int64_t c = 0; c < cols; c++) y[c] /= total;
    }
}
