/* A quick exp with two faults: its series is a term short, and it overflows early.
 *
 *   vernier accuracy exp --kernel fast_exp.c --signature 'float fast_exp(float)' --plot exp.svg
 */
#include <math.h>

float fast_exp(float x) {
    if (x != x) return x;
    if (x > 88) return INFINITY;
    if (x < -104) return 0;
    const float k = rintf(x * 1.44269504f);
    const float r = (x - k * 0.693359375f) + k * 2.12194440e-4f;
    const float tail = 1.f / 2 + r * (1.f / 6 + r * (1.f / 24 + r * (1.f / 120 + r * (1.f / 720))));
    return ldexpf(1 + (r + r * r * tail), (int)k);
}
