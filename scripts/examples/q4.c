/* A dot product with weights in 4-bit blocks, for the cookbook. */
#include <stdint.h>

/* 32 weights: each is scale * (its 4 bits - 8), and a byte holds the earlier one in its low bits.
 */
typedef struct {
    float scale;
    uint8_t bits[16];
} block_q4;

float dot_q4(int n, const block_q4 *w, const float *x) {
    float total = 0;
    for (int b = 0; b < n / 32; b++, x += 32) {
        float sum = 0;
        for (int i = 0; i < 32; i++)
            sum += (float)((w[b].bits[i / 2] >> i % 2 * 4 & 15) - 8) * x[i];
        total += w[b].scale * sum;
    }
    return total;
}
