/* Two transformer blocks of width 8 that share their weights. */
#include <math.h>

enum { WIDTH = 8, MOST_TOKENS = 8 };
enum { QUERY, KEY, VALUE, OUT, UP, DOWN };

typedef float row[WIDTH];

static void add_product(const row x, const row *w, row y) {
    for (int k = WIDTH - 1; k >= 0; k--) {
        for (int j = 0; j < WIDTH; j++) y[j] += x[k] * w[k][j];
    }
}

static void normalise(const row x, row y) {
    float mean = 0, squares = 0;
    for (int j = 0; j < WIDTH; j++) mean += x[j] / WIDTH;
    for (int j = 0; j < WIDTH; j++) squares += (x[j] - mean) * (x[j] - mean);
    const float variance = squares / WIDTH;
    const float gain = 1 / sqrtf(variance + 1e-5f);
    for (int j = 0; j < WIDTH; j++) y[j] = (x[j] - mean) * gain;
}

static float gelu(float x) { return 0.5f * x * (1 + erff(x * 0.70710678f)); }

static void attend(const row query, const row *keys, const row *values, int t, row y) {
    float scores[MOST_TOKENS] = {0}, top = -INFINITY, total = 0;
    for (int i = 0; i < t; i++) {
        for (int j = 0; j < WIDTH; j++) scores[i] += query[j] * keys[i][j];
        top = fmaxf(top, scores[i]);
    }
    for (int i = 0; i < t; i++) total += scores[i] = expf(scores[i] - top);
    for (int i = 0; i < t * WIDTH; i++)
        y[i % WIDTH] += scores[i / WIDTH] / total * values[i / WIDTH][i % WIDTH];
}

static void block(row *x, const row (*w)[WIDTH], int t) {
    row projected[VALUE + 1][MOST_TOKENS] = {{{0}}}, normal;
    for (int i = 0; i < t; i++) {
        normalise(x[i], normal);
        for (int part = QUERY; part <= VALUE; part++)
            add_product(normal, w[part], projected[part][i]);
    }
    for (int i = 0; i < t; i++) {
        row mixed = {0}, hidden = {0};
        attend(projected[QUERY][i], projected[KEY], projected[VALUE], t, mixed);
        add_product(mixed, w[OUT], x[i]);
        normalise(x[i], normal);
        add_product(normal, w[UP], hidden);
        for (int j = 0; j < WIDTH; j++) hidden[j] = gelu(hidden[j]);
        add_product(hidden, w[DOWN], x[i]);
    }
}

void blocks(const float *x, const float *w, float *y, int t) {
    for (int i = 0; i < t * WIDTH; i++) y[i] = x[i];
    for (int i = 0; i < 2; i++) block((row *)y, (const row(*)[WIDTH])w, t);
}
