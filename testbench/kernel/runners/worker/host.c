/* Calls a function of a shared library through libffi, with each array between guard pages. */
#include <dlfcn.h>
#include <fenv.h>
#include <ffi.h>
#include <link.h>
#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include "worker.h"

/* Wide, so that an index that is far out is still laid to the right array. */
#define GUARD ((size_t)16 << 20)

/* Address space for one argument: a guard, `capacity` bytes and a guard. Only the first `open` of
 * those bytes can be touched. */
typedef struct arena {
    char *base;
    size_t capacity, open, start;
} arena;

static arena arenas[VNW_MOST_ARGUMENTS];
static void (*kernel)(void);
static const vnw_call *volatile running;

/* The last call, as libffi takes it. */
static ffi_cif plan;
static ffi_type *types[VNW_MOST_ARGUMENTS];
static void *values[VNW_MOST_ARGUMENTS], *pointers[VNW_MOST_ARGUMENTS];

static vnw_outcome kind_of_access(const ucontext_t *context) {
#ifdef __x86_64__
    return context->uc_mcontext.gregs[REG_ERR] & 2 ? VNW_WROTE_OUTSIDE : VNW_READ_OUTSIDE;
#else
    (void)context;
    return VNW_WENT_OUTSIDE;
#endif
}

static void on_signal(int number, siginfo_t *info, void *context) {
    const vnw_call *call = running;
    for (int i = 0; number == SIGSEGV && call && i < call->request.count; i++) {
        const arena *a = &arenas[i];
        const uintptr_t at = (uintptr_t)info->si_addr - (uintptr_t)a->base;
        if (!a->base || at >= a->capacity + 2 * GUARD) continue;
        const int64_t offset = (int64_t)at - (int64_t)(GUARD + a->start);
        const bool is_inside = offset >= 0 && offset < call->arguments[i].size;
        vnw_report(is_inside ? VNW_WROTE_INPUT : kind_of_access(context), i, offset, 0);
    }
    vnw_report(VNW_SIGNAL, 0, 0, number);
}

static void catch_signals(void) {
    static char stack[1 << 16]; /* the kernel may have used up its own */
    static const int numbers[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP};
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        sigaction(numbers[i], &action, NULL);
    }
}

/* The C library's cache of small blocks would hand them out without the dirt. It can be turned off
 * only before a process starts. */
static void restart_without_cache(char **command) {
    if (getenv("GLIBC_TUNABLES")) return;
    if (setenv("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0", 1) == 0) execv(command[0], command);
}

/* After the program's own name come the library and the symbol. */
void vnw_open(int count, char **words) {
    if (count != 3) vnw_give_up(VNW_REFUSED, "the worker takes a library and a symbol");
    restart_without_cache(words);
    catch_signals();
    void *library = dlopen(words[1], RTLD_NOW | RTLD_LOCAL);
    if (!library) vnw_give_up(VNW_REFUSED, "%s", dlerror());
    /* dlsym also searches what the library links, and would take libm's tanh for the user's. */
    void *symbol = dlsym(library, words[2]), *own = NULL, *found = NULL;
    Dl_info info;
    if (!symbol || dlinfo(library, RTLD_DI_LINKMAP, &own) != 0 ||
        !dladdr1(symbol, &info, &found, RTLD_DL_LINKMAP) || found != own) {
        vnw_report(VNW_NO_SYMBOL, 0, 0, 0);
    }
    memcpy(&kernel, &symbol, sizeof kernel);
}

static void protect(const arena *a, size_t from, size_t to, int access) {
    if (from < to && mprotect(a->base + GUARD + from, to - from, access) != 0) {
        vnw_give_up(VNW_REFUSED, "no memory for an array of %zu bytes", to);
    }
}

static char *place(const vnw_call *call, int index) {
    const vnw_argument *argument = &call->arguments[index];
    arena *a = &arenas[index];
    const bool at_end = argument->placement == VNW_AT_END;
    const size_t page = (size_t)sysconf(_SC_PAGESIZE), size = (size_t)argument->size;
    const size_t open =
        (size + (at_end ? 0 : (size_t)argument->placement) + page - 1) / page * page;
    if (!a->base || open > a->capacity) {
        if (a->base) munmap(a->base, a->capacity + 2 * GUARD);
        *a = (arena){.capacity = open + GUARD};
        a->base = mmap(NULL, a->capacity + 2 * GUARD, PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (a->base == MAP_FAILED) vnw_give_up(VNW_REFUSED, "no memory for %zu bytes", size);
    }
    protect(a, a->open, open, PROT_READ | PROT_WRITE);
    protect(a, open, a->open, PROT_NONE);
    a->open = open;
    a->start = at_end ? open - size : (size_t)argument->placement;
    vnw_lay_out(call, index, a->base + GUARD, open, a->start);
    return a->base + GUARD + a->start;
}

static void protect_inputs(const vnw_call *call, int access) {
    for (int i = 0; call->request.protect && i < call->request.count; i++) {
        if (call->arguments[i].role == VNW_INPUT) protect(&arenas[i], 0, arenas[i].open, access);
    }
}

static ffi_type *type_of(int64_t dtype) {
    switch (dtype) {
    case VNW_VOID: return &ffi_type_void;
    case VN_BOOL:
    case VN_UINT8: return &ffi_type_uint8;
    case VN_UINT16: return &ffi_type_uint16;
    case VN_UINT32: return &ffi_type_uint32;
    case VN_UINT64: return &ffi_type_uint64;
    case VN_INT8: return &ffi_type_sint8;
    case VN_INT16: return &ffi_type_sint16;
    case VN_INT32: return &ffi_type_sint32;
    case VN_INT64: return &ffi_type_sint64;
    case VN_FLOAT32: return &ffi_type_float;
    case VN_FLOAT64: return &ffi_type_double;
    case VN_COMPLEX64: return &ffi_type_complex_float;
    case VN_COMPLEX128: return &ffi_type_complex_double;
    default: vnw_give_up(VNW_REFUSED, "this dtype cannot be passed by value");
    }
}

/* Rounding, flushing of subnormals and traps; not the flags that arithmetic raises. */
static unsigned floating_mode(void) {
#ifdef __x86_64__
    return (__builtin_ia32_stmxcsr() & ~0x3fU) << 16 | (unsigned)fegetround();
#else
    return (unsigned)fegetround();
#endif
}

/* A variable that the kernel forgets to set then holds this byte, and not a lucky zero. */
__attribute__((noinline)) static void soil_stack(int byte) {
    char area[1 << 16];
    memset(area, byte, sizeof area);
    __asm__ volatile("" : : "r"(area) : "memory");
}

void vnw_run(vnw_call *call) {
    const int count = (int)call->request.count;
    for (int i = 0; i < count; i++) {
        const bool is_scalar = call->arguments[i].role == VNW_SCALAR;
        types[i] = is_scalar ? type_of(call->arguments[i].dtype) : &ffi_type_pointer;
        pointers[i] = is_scalar ? NULL : place(call, i);
        values[i] = is_scalar ? (void *)call->data[i] : &pointers[i];
    }
    ffi_type *result = type_of(call->request.result);
    if (ffi_prep_cif(&plan, FFI_DEFAULT_ABI, (unsigned)count, result, types) != FFI_OK) {
        vnw_give_up(VNW_REFUSED, "libffi cannot make this call");
    }
    protect_inputs(call, PROT_READ);
    const unsigned mode = floating_mode();
    mallopt(M_PERTURB, (int)(call->request.dirt ^ 0xff) | 0x100); /* it fills with the inverse */
    soil_stack((int)call->request.dirt);
    running = call;
    ffi_call(&plan, kernel, call->result, values);
    running = NULL;
    mallopt(M_PERTURB, 0);
    protect_inputs(call, PROT_READ | PROT_WRITE);
    for (int i = 0; i < count; i++) {
        const arena *a = &arenas[i];
        if (pointers[i]) vnw_inspect(call, i, a->base + GUARD, a->open, a->start);
    }
    if (floating_mode() != mode) vnw_report(VNW_CHANGED_MODE, 0, 0, 0);
}

void vnw_repeat(vnw_call *call, int64_t times) {
    running = call;
    for (int64_t i = 0; i < times; i++) ffi_call(&plan, kernel, call->result, values);
    running = NULL;
}
