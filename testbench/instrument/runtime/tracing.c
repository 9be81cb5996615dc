/* Linked into the traced build of a kernel. It gathers the marks that assembly.lua's stores set and
 * the operands that -fsanitize-coverage=trace-cmp reports, and hands both to traced.lua. */
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define HIDDEN __attribute__((visibility("hidden")))

/* assembly.lua has the first limit too. Half of the slots stay free, so a search always ends. */
enum { MOST_MARKS = 1 << 20, SLOTS = 1 << 12, MOST_SITES = SLOTS / 2, MOST_CASES = 255 };

enum { BELOW = 1, EQUAL = 2, ABOVE = 4, JUST_BELOW = 8, JUST_ABOVE = 16 };
enum { IS_CONSTANT = 1, IS_REAL = 2, IS_LANE = 4 };

typedef union operand {
    int64_t integer;
    double real;
} operand;

/* What one comparison, or one case of a switch, has seen. A constant is the second operand. */
typedef struct site {
    uint64_t id;
    uint8_t outcomes, flags, bytes, padding[5];
    operand first[2], nearest[2]; /* the nearest pair is an unequal one, if there was any */
    double distance;
} site;

HIDDEN unsigned char vernier_marks[MOST_MARKS];

static site slots[SLOTS];
static site *used[MOST_SITES];
static size_t used_count, mark_count;
static uint64_t steps;

/* Other threads would race for the slots, and make a search depend on their order. */
static __thread __attribute__((tls_model("initial-exec"))) bool is_caller;

__attribute__((constructor)) static void start(void) {
    const char *count = getenv("VERNIER_MARKS");
    mark_count = count ? strtoul(count, NULL, 10) : 0;
    if (mark_count > MOST_MARKS) mark_count = MOST_MARKS;
    is_caller = true;
}

/* An id is an offset in the library, so it is the same in every process. */
static uint64_t id_of(const void *caller, uint64_t index) {
    return ((uintptr_t)caller - (uintptr_t)vernier_marks) * (MOST_CASES + 1) + index;
}

static inline void record(uint64_t id, int flags, int bytes, const operand pair[2], int outcomes,
                          double distance) {
    if (!is_caller) return;
    steps++;
    size_t at = (id * UINT64_C(0x9e3779b97f4a7c15) >> 32) % SLOTS;
    while (slots[at].id != id && slots[at].id != 0) at = (at + 1) % SLOTS;
    site *s = &slots[at];
    if (s->id == 0) {
        if (used_count == MOST_SITES) return;
        *s = (site){.id = id, .flags = (uint8_t)flags, .bytes = (uint8_t)bytes};
        memcpy(s->first, pair, sizeof s->first);
        used[used_count++] = s;
    }
    s->outcomes |= (uint8_t)outcomes;
    if (s->distance == 0 || (distance > 0 && distance < s->distance)) {
        memcpy(s->nearest, pair, sizeof s->nearest);
        s->distance = distance;
    }
}

/* Addresses differ from run to run, and no input can steer them. */
static bool is_address(int64_t x) { return x >> 46 == 1; }

/* The hooks do not say whether a comparison is signed. It is taken to be. */
static inline void compare_integers(uint64_t id, int flags, int bytes, int64_t a, int64_t b) {
    if (is_address(a) && is_address(b) && !(flags & IS_CONSTANT)) return;
    const uint64_t gap = a < b ? (uint64_t)b - (uint64_t)a : (uint64_t)a - (uint64_t)b;
    const int near = gap == 1 ? JUST_BELOW | JUST_ABOVE : 0;
    const int outcomes = a == b  ? EQUAL
                         : a < b ? BELOW | (near & JUST_BELOW)
                                 : ABOVE | (near & JUST_ABOVE);
    record(id, flags, bytes, (operand[]){{.integer = a}, {.integer = b}}, outcomes, (double)gap);
}

static inline void compare_reals(uint64_t id, int bytes, double a, double b) {
    if (__builtin_isunordered(a, b)) return;
    const int outcome = a == b ? EQUAL : a < b ? BELOW : ABOVE;
    record(id, IS_REAL | IS_LANE, bytes, (operand[]){{.real = a}, {.real = b}}, outcome,
           a == b ? 0 : __builtin_fabs(a - b));
}

/* The compilers fix these names. NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*) */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#define HERE(index) id_of(__builtin_return_address(0), index)
#define INTEGER_HOOKS(bytes, bits)                                                                 \
    HIDDEN void __sanitizer_cov_trace_cmp##bytes(uint##bits##_t a, uint##bits##_t b) {             \
        compare_integers(HERE(0), 0, bytes, (int##bits##_t)a, (int##bits##_t)b);                   \
    }                                                                                              \
    HIDDEN void __sanitizer_cov_trace_const_cmp##bytes(uint##bits##_t c, uint##bits##_t a) {       \
        compare_integers(HERE(0), IS_CONSTANT, bytes, (int##bits##_t)a, (int##bits##_t)c);         \
    }

INTEGER_HOOKS(1, 8)
INTEGER_HOOKS(2, 16)
INTEGER_HOOKS(4, 32)
INTEGER_HOOKS(8, 64)

/* Calls of these are taken out, except for some that a compiler makes as jumps. */
HIDDEN void __sanitizer_cov_trace_cmpf(void) {}
HIDDEN void __sanitizer_cov_trace_cmpd(void) {}

/* `cases` holds their number, their width in bits, and then each value. */
HIDDEN void __sanitizer_cov_trace_switch(uint64_t value, void *table) {
    const uint64_t *cases = table, unused = 64 - cases[1];
    for (uint64_t i = 0; i < cases[0] && i < MOST_CASES; i++) {
        compare_integers(HERE(i), IS_CONSTANT, (int)cases[1] / 8,
                         (int64_t)(value << unused) >> unused,
                         (int64_t)(cases[2 + i] << unused) >> unused);
    }
}

/* clang traces comparisons only together with blocks. */
HIDDEN void __sanitizer_cov_trace_pc(void) {}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*) */

typedef union __attribute__((packed, may_alias)) lane {
    int8_t int8;
    int16_t int16;
    int32_t int32;
    int64_t int64;
    float float32;
    double float64;
} lane;

static inline int64_t integer_in(const lane *x, int bytes) {
    return bytes == 1 ? x->int8 : bytes == 2 ? x->int16 : bytes == 4 ? x->int32 : x->int64;
}

/* The bytes of `form` are the size of a lane, whether it is real, and the number of lanes. This
 * must call no library and use no AVX, since only the low halves of the vectors are saved. */
__attribute__((used)) static void compare_lanes(const char *first, int form, const char *second,
                                                const void *caller) {
    const int bytes = form & 0xff;
    const uint64_t id = id_of(caller, 0);
    for (int left = form >> 16; left > 0; left--, first += bytes, second += bytes) {
        const lane *a = (const lane *)second, *b = (const lane *)first;
        if (!(form & 0x100)) {
            compare_integers(id, IS_LANE, bytes, integer_in(a, bytes), integer_in(b, bytes));
        } else if (bytes == 4) {
            compare_reals(id, bytes, a->float32, b->float32);
        } else {
            compare_reals(id, bytes, a->float64, b->float64);
        }
    }
}

#ifdef __x86_64__
/* What lanes.lua calls. The second operand lies 64 bytes above the return address. */
#define EACH_VECTOR(line) ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n" line "\n.endr\n"
/* clang-format off */
__asm__(".pushsection .text\n"
        ".globl vernier_compare_lanes\n"
        ".hidden vernier_compare_lanes\n"
        "vernier_compare_lanes:\n"
        "pushfq\n"
        ".irp r,rax,rbx,rcx,rdx,r8,r9,r10,r11\n push %\\r\n.endr\n"
        "mov %rsp, %rbx\n"
        "mov 72(%rsp), %rcx\n"
        "lea 144(%rsp), %rdx\n"
        "and $-16, %rsp\n"
        "sub $256, %rsp\n"
        EACH_VECTOR("movaps %xmm\\n, 16*\\n(%rsp)")
        "call compare_lanes\n"
        EACH_VECTOR("movaps 16*\\n(%rsp), %xmm\\n")
        "mov %rbx, %rsp\n"
        ".irp r,r11,r10,r9,r8,rdx,rcx,rbx,rax\n pop %\\r\n.endr\n"
        "popfq\n"
        "ret\n"
        ".popsection\n");
/* clang-format on */
#endif

static int by_id(const void *a, const void *b) {
    const uint64_t first = ((const site *)a)->id, second = ((const site *)b)->id;
    return (first > second) - (first < second);
}

/* What the calls since the last fetch did: how many comparisons they made, how many marks they set
 * and each of those, all in four bytes; then the sites, in the order of their ids. */
__attribute__((visibility("default"))) const void *vernier_trace(size_t *size) {
    static uint32_t words[2 + MOST_MARKS + MOST_SITES * sizeof(site) / sizeof(uint32_t)];
    static site sites[MOST_SITES];
    uint32_t count = 0;
    unsigned char *const end = vernier_marks + mark_count;
    for (unsigned char *at = vernier_marks; (at = memchr(at, 1, (size_t)(end - at))); *at++ = 0) {
        words[2 + count++] = (uint32_t)(at - vernier_marks);
    }
    words[0] = steps < UINT32_MAX ? (uint32_t)steps : UINT32_MAX;
    words[1] = count;
    for (size_t i = 0; i < used_count; i++) {
        sites[i] = *used[i];
        used[i]->id = 0;
    }
    qsort(sites, used_count, sizeof *sites, by_id);
    memcpy(words + 2 + count, sites, used_count * sizeof *sites);
    *size = (2 + count) * sizeof *words + used_count * sizeof *sites;
    used_count = steps = 0;
    return words;
}
