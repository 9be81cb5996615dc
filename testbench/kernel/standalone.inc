/* Arrays lie between pages that cannot be touched, with poison around them and in their gaps. */
#include <malloc.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct repro_array {
    const char *name;
    long size, rank, sides[16], strides[16]; /* an element's bytes; strides are in elements */
    char *start, *region, *before;           /* `before` is a copy of the region */
    size_t length;
} repro_array;

static int repro_failures, repro_is_done;

static long repro_count(const repro_array *a) {
    long count = 1;
    for (long axis = 0; axis < a->rank; axis++) count *= a->sides[axis];
    return count;
}

/* Element `i` in row-major order. The pointer is to the lowest address, as in BLAS. */
static char *repro_element(const repro_array *a, long i) {
    long offset = 0;
    for (long axis = a->rank - 1; axis >= 0; i /= a->sides[axis--]) {
        const long at = i % a->sides[axis], stride = a->strides[axis];
        offset += stride * (stride < 0 ? at - (a->sides[axis] - 1) : at);
    }
    return a->start + offset * a->size;
}

/* An offset of -1 puts the array against the upper guard. One that spans gigabytes gets no poison.
 */
static void repro_place(repro_array *a, size_t span, long offset, size_t alignment, size_t padding,
                        uint64_t poison, const void *data, int is_read_only) {
    const size_t page = (size_t)sysconf(_SC_PAGESIZE), is_wide = span > 1 << 28;
    const size_t guard = (size_t)1 << (is_wide ? 36 : 24), skipped = offset < 0 ? 0 : offset;
    a->length = (skipped + span + padding + page - 1) / page * page;
    void *space = mmap(NULL, a->length + 2 * guard, PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    a->region = (char *)space + guard;
    if (space == MAP_FAILED || mprotect(a->region, a->length, PROT_READ | PROT_WRITE) != 0) abort();
    const size_t first =
        offset < 0 ? (a->length - span - padding) / alignment * alignment : skipped;
    a->start = a->region + first;
    for (size_t i = 0; !is_wide && i < a->length; i++) {
        a->region[i] = (char)(poison >> (i - first) % 8 * 8);
    }
    for (long i = 0; data && i < repro_count(a); i++) {
        memcpy(repro_element(a, i), (const char *)data + i * a->size, a->size);
    }
    if (!is_wide) a->before = (char *)memcpy(malloc(a->length + 1), a->region, a->length);
    if (is_read_only) mprotect(a->region, a->length, PROT_READ);
}

static inline void repro_alias(repro_array *a, const repro_array *of) {
    a->start = of->start, a->region = of->region, a->before = of->before;
}

static inline void repro_may_change(const repro_array *a) {
    for (long i = 0; a->before && i < repro_count(a); i++) {
        memcpy(a->before + (repro_element(a, i) - a->region), repro_element(a, i), a->size);
    }
}

static inline void repro_inspect(const repro_array *a) {
    for (size_t i = 0; a->before && i < a->length; i++) {
        if (a->before[i] == a->region[i]) continue;
        printf("byte %ld of %s was written, and must not be\n", a->region + i - a->start, a->name);
        repro_failures++;
        return;
    }
}

static double repro_real(const char *at, char kind) {
    double wide = 0;
    float single = 0;
    uint32_t bits = 0;
    memcpy(kind == 'd' ? (void *)&wide : (void *)&bits, at, kind == 'd' ? 8 : kind == 'f' ? 4 : 2);
    const int is_special = kind == 'h' && (bits & 0x7c00) == 0x7c00;
    if (kind == 'b') bits <<= 16;
    if (kind == 'h')
        bits = (bits & 0x8000) << 16 | (bits & 0x7fff) << 13 | (is_special ? 0x7f800000 : 0);
    memcpy(&single, &bits, 4);
    return kind == 'd'   ? wide
           : kind == 'h' ? single * 5192296858534827628530496329220096.0
                         : single;
}

static long long repro_integer(const char *at, char kind, long size) {
    unsigned long long bits = 0, sign = kind == 'i' ? 1ULL << (8 * size - 1) : 0;
    memcpy(&bits, at, size);
    return (long long)((bits ^ sign) - sign);
}

/* Each element has `count` values at `offsets`, and each value one part, or two if it is complex.
 * Reals are expected as doubles. The bits of a NaN are looked at, which -ffast-math cannot undo. */
static inline void repro_compare(const repro_array *a, const char *name, const int64_t *offsets,
                                 long count, char kind, long size, long parts, const void *expected,
                                 const double *bounds, int signed_zeros) {
    for (long i = 0; i < repro_count(a) * count * parts; i++) {
        const long value = i / parts;
        const char *at =
            repro_element(a, value / count) + offsets[value % count] + i % parts * size;
        const double bound = bounds[value];
        if (kind == 'i' || kind == 'u') {
            const long long got = repro_integer(at, kind, size);
            const long long want = repro_integer((const char *)expected + i * size, kind, size);
            if (got == want || (bound > 0 && __builtin_fabs((double)got - (double)want) <= bound))
                continue;
            if (repro_failures++ < 10)
                printf("%s[%ld] is %lld, expected %lld\n", name, value, got, want);
            continue;
        }
        const double got = repro_real(at, kind), want = ((const double *)expected)[i];
        uint64_t bits[3];
        memcpy(bits, &got, 8), memcpy(bits + 1, &want, 8), memcpy(bits + 2, &bound, 8);
        const uint64_t infinity = 0xffeULL << 52;
        const int got_nan = bits[0] << 1 > infinity, want_nan = bits[1] << 1 > infinity;
        const int is_close = got == want ? !signed_zeros || bound > 0 || bits[0] == bits[1]
                                         : __builtin_fabs(got - want) <= bound;
        if (bits[2] << 1 >= infinity || (got_nan || want_nan ? got_nan == want_nan : is_close))
            continue;
        if (repro_failures++ >= 10) continue;
        printf("%s[%ld] is %.*g, expected %.*g +- %.3g\n", name, value, size == 8 ? 17 : 9, got,
               size == 8 ? 17 : 9, want, bound);
    }
}

/* What the function forgets to set then holds this byte. */
__attribute__((noinline)) static void repro_fill_stack_and_heap(int byte) {
    char area[1 << 16];
    memset(area, byte, sizeof area);
    __asm__ volatile("" : : "r"(area) : "memory");
    mallopt(M_PERTURB, (byte ^ 0xff) | 0x100);
}

static void repro_notice_exit(void) {
    if (repro_is_done) return;
    puts("the function ended the process");
    fflush(stdout);
    _exit(1);
}

static void repro_start(void) {
    atexit(repro_notice_exit);
    alarm(20);
}

static int repro_finish(void) {
    repro_is_done = 1;
    if (!repro_failures) puts("all is well");
    return repro_failures > 0;
}
