/* Runs a kernel on this processor, with each array between guard pages. */
#include <fenv.h>
#include <malloc.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include "worker.h"

/* Guards are wide, so that an index that is far out is still blamed on the right array. Around an
 * array that is long enough for a 32-bit offset to wrap, they reach as far as such an offset. */
static const size_t GUARD = (size_t)16 << 20, WRAPPING_SPAN = (size_t)1 << 30;
static const size_t WRAPPING_GUARD = (size_t)1 << 36;

enum { FILLED_STACK_BYTES = 1 << 16, SIGNAL_STACK_BYTES = 1 << 16 };

/* Address space for one array: a guard, `capacity` bytes and a guard. Only the region, which begins
 * at the lower guard, can be touched, and of a sparse one only its parts. */
typedef struct arena {
    vnw_region region;
    size_t capacity, guard;
    bool is_sparse;
} arena;

static arena arenas[VNW_MOST_ARGUMENTS];
static size_t page;
static const vnw_call *volatile running;

static bool has_own_memory(const vnw_call *call, int index) {
    return call->arguments[index].flags & VNW_ARRAY && call->placements[index].owner == index;
}

static vnw_outcome kind_of_access(const ucontext_t *context) {
#ifdef __x86_64__
    enum { WAS_WRITE = 2 };
    return context->uc_mcontext.gregs[REG_ERR] & WAS_WRITE ? VNW_BAD_WRITE : VNW_BAD_READ;
#else
    (void)context;
    return VNW_BAD_ACCESS;
#endif
}

/* Compilers put ud2 or ud1 where behaviour is undefined. Any other illegal instruction belongs to
 * an instruction set that this processor lacks. */
static bool is_trap(const unsigned char *code) {
#ifdef __x86_64__
    enum { ADDRESS_PREFIX = 0x67, ESCAPE = 0x0f, UD2 = 0x0b, UD1 = 0xb9 };
    if (code[0] == ADDRESS_PREFIX) code++;
    return code[0] == ESCAPE && (code[1] == UD2 || code[1] == UD1);
#else
    (void)code;
    return false;
#endif
}

static void on_signal(int number, siginfo_t *info, void *context) {
    const vnw_call *call = running;
    for (int i = 0; number == SIGSEGV && call && i < call->request.count; i++) {
        const arena *a = &arenas[i];
        const uintptr_t at = (uintptr_t)info->si_addr - (uintptr_t)a->region.bytes;
        if (!has_own_memory(call, i) || at + a->guard >= a->capacity + 2 * a->guard) continue;
        vnw_report(kind_of_access(context), i, (int64_t)(at - a->region.start), 0);
    }
    vnw_cause cause = VNW_ANY_CAUSE;
    if (number == SIGSEGV && info->si_code == SI_KERNEL) cause = VNW_PROTECTION;
    if (number == SIGILL && info->si_code > 0 && !is_trap(info->si_addr)) {
        cause = VNW_UNKNOWN_INSTRUCTION;
    }
    vnw_report(VNW_SIGNAL, 0, cause, number);
}

static void catch_signals(void) {
    static char stack[SIGNAL_STACK_BYTES]; /* the kernel may have used up its own */
    static const int numbers[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP};
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        sigaction(numbers[i], &action, NULL);
    }
}

const char *vnw_open(int count, char **words) {
    page = (size_t)sysconf(_SC_PAGESIZE);
    catch_signals();
    return vnw_load(count - 1, words + 1);
}

typedef struct permission {
    char *bytes;
    int access;
} permission;

static void permit(size_t from, size_t to, void *context) {
    const permission *p = context;
    from -= from % page;
    if (from < to && mprotect(p->bytes + from, to - from, p->access) != 0) {
        vnw_give_up(VNW_REFUSED, "no memory for an array of %zu bytes", to);
    }
}

static void notice_gap(size_t from, size_t to, void *has_gap) {
    (void)to;
    if (from > 0) *(bool *)has_gap = true;
}

static void reserve(arena *a, size_t size) {
    if (a->region.bytes) munmap(a->region.bytes - a->guard, a->capacity + 2 * a->guard);
    *a = (arena){.capacity = size + GUARD, .guard = size < WRAPPING_SPAN ? GUARD : WRAPPING_GUARD};
    char *base = mmap(NULL, a->capacity + 2 * a->guard, PROT_NONE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (base == MAP_FAILED) vnw_give_up(VNW_REFUSED, "no address space for %zu bytes", size);
    a->region.bytes = base + a->guard;
}

static char *place(const vnw_call *call, int index) {
    arena *a = &arenas[index];
    vnw_region region = vnw_measure(call, index, page);
    bool is_sparse = false;
    vnw_each_part(call, index, region, notice_gap, &is_sparse);
    if (!a->region.bytes || region.size > a->capacity || is_sparse || a->is_sparse) {
        reserve(a, region.size);
    }
    region.bytes = a->region.bytes;
    permission open = {region.bytes, PROT_READ | PROT_WRITE}, closed = {region.bytes, PROT_NONE};
    if (is_sparse) {
        vnw_each_part(call, index, region, permit, &open);
    } else {
        permit(a->region.size, region.size, &open);
        permit(region.size, a->region.size, &closed);
    }
    a->region = region;
    a->is_sparse = is_sparse;
    vnw_lay_out(call, index, region);
    return region.bytes + region.start;
}

static void protect_inputs(const vnw_call *call, int access) {
    for (int i = 0; call->request.protect && i < call->request.count; i++) {
        if (!has_own_memory(call, i) || call->placements[i].may_change) continue;
        const vnw_region region = arenas[i].region;
        vnw_each_part(call, i, region, permit, &(permission){region.bytes, access});
    }
}

/* Rounding, flushing of subnormals and traps; not the flags that arithmetic raises. */
static unsigned floating_mode(void) {
#ifdef __x86_64__
    enum { RAISED_FLAGS = 0x3f, X87_ROUNDING = 0xc00 };
    unsigned short x87 = 0;
    __asm__ volatile("fnstcw %0" : "=m"(x87));
    return (__builtin_ia32_stmxcsr() & ~(unsigned)RAISED_FLAGS) << 16 | (x87 & X87_ROUNDING);
#else
    return (unsigned)fegetround();
#endif
}

/* A variable that the kernel forgets to set then holds this byte, and not a lucky zero. */
__attribute__((noinline)) static void fill_stack(int byte) {
    char area[FILLED_STACK_BYTES];
    memset(area, byte, sizeof area);
    __asm__ volatile("" : : "r"(area) : "memory");
}

void vnw_run(vnw_call *call) {
    const int count = (int)call->request.count;
    for (int i = 0; i < count; i++) {
        call->pointers[i] = has_own_memory(call, i) ? place(call, i) : NULL;
    }
    for (int i = 0; i < count; i++) call->pointers[i] = call->pointers[call->placements[i].owner];
    vnw_prepare(call);
    protect_inputs(call, PROT_READ);
    const unsigned mode = floating_mode();
    mallopt(M_PERTURB,
            (int)(call->request.fill_byte ^ 0xff) | 0x100); /* it fills with the inverse */
    fill_stack((int)call->request.fill_byte);
    running = call;
    vnw_invoke(call);
    running = NULL;
    mallopt(M_PERTURB, 0);
    protect_inputs(call, PROT_READ | PROT_WRITE);
    for (int i = 0; i < count; i++) {
        if (call->pointers[i]) vnw_inspect(call, i, arenas[call->placements[i].owner].region);
    }
    if (floating_mode() != mode) {
        vnw_fault("leftover state",
                  "it leaves the rounding mode or the flushing of subnormals changed");
    }
}

void vnw_repeat(vnw_call *call, int64_t times) {
    running = call;
    for (int64_t i = 0; i < times; i++) vnw_invoke(call);
    running = NULL;
}
