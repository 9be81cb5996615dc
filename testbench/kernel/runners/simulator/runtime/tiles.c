/* The work of the warp matrix functions. A product is summed in double, so it is at least as
 * accurate as a tensor core's. */
#include <string.h>

#include "state.h"

enum { STRIDE_ALIGNMENT = 16, MOST_IN_TILE = VNS_MOST_IN_FRAGMENT * VNS_WARP };

typedef struct tile {
    const void *start;
    size_t stride;
    bool differs;
} tile;

typedef struct product {
    vns_fragments *own;
    int m, n, k;
} product;

static void compare_tiles(void **items, unsigned count) {
    const tile *first = items[0];
    for (unsigned lane = 1; lane < count; lane++) {
        tile *t = items[lane];
        t->differs = t->start != first->start || t->stride != first->stride;
    }
}

void vns_meet_for_tile(const char *name, const void *start, size_t stride, size_t alignment) {
    const uintptr_t place = VNS_CALLER;
    tile own = {start, stride, false};
    vns_combine_at(name, ~0U, ~0U, compare_tiles, &own, place);
    if (own.differs) {
        vns_fault("warp mask", "%s gives %s at %s another pointer or stride than lane 0 does",
                  vns_who(), name, vns_line(place));
    }
    vns_require_alignment((uintptr_t)start, alignment, place);
    if (stride % STRIDE_ALIGNMENT) {
        vns_fault("misaligned access",
                  "%s gives %s at %s a stride of %zu bytes, which is no "
                  "multiple of %d",
                  vns_who(), name, vns_line(place), stride, STRIDE_ALIGNMENT);
    }
}

static void multiply(void **items, unsigned count) {
    const product *p = items[0];
    const size_t m = (size_t)p->m, n = (size_t)p->n, k = (size_t)p->k;
    const size_t in_a = m * k / VNS_WARP, in_b = k * n / VNS_WARP, in_c = m * n / VNS_WARP;
    double a[MOST_IN_TILE] = {0}, b[MOST_IN_TILE] = {0};
    for (unsigned lane = 0; lane < count; lane++) {
        const vns_fragments *own = ((product *)items[lane])->own;
        memcpy(a + lane * in_a, own->a, in_a * sizeof *a);
        memcpy(b + lane * in_b, own->b, in_b * sizeof *b);
    }
    for (unsigned lane = 0; lane < count; lane++) {
        double *c = ((product *)items[lane])->own->c;
        const size_t row = lane * in_c / n, column = lane * in_c % n; /* a lane's lie in one row */
        for (size_t j = 0; j < k; j++) {
            for (size_t i = 0; i < in_c; i++) c[i] += a[row * k + j] * b[j * n + column + i];
        }
    }
}

void vns_multiply_tiles(vns_fragments *own, int m, int n, int k) {
    vns_combine_at("mma_sync", ~0U, ~0U, multiply, &(product){own, m, n, k}, VNS_CALLER);
}
