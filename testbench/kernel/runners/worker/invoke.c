/* Finds a function in a shared library, and calls it through libffi. */
#include <dlfcn.h>
#include <ffi.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

#include "worker.h"

typedef void function(void);

static void *library, *symbol;
static bool is_getter, is_pointer;

/* The last call, as libffi takes it. */
static ffi_cif plan;
static ffi_type *types[VNW_MOST_ARGUMENTS];
static void *values[VNW_MOST_ARGUMENTS];
static uint64_t widened[VNW_MOST_ARGUMENTS];

/* Asked anew for each call, because a dispatching library moves its pointers. */
static void *find_address(void) {
    void *address = is_getter ? ((void *(*)(void))symbol)() : symbol;
    return is_pointer ? *(void **)address : address;
}

static int holds_code_at(struct dl_phdr_info *file, size_t size, void *address) {
    (void)size;
    for (int i = 0; i < file->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &file->dlpi_phdr[i];
        const uintptr_t offset = (uintptr_t)address - file->dlpi_addr - segment->p_vaddr;
        if (segment->p_flags & PF_X && offset < segment->p_memsz) return 1;
    }
    return 0;
}

/* What lies in no file is taken for code that was made at run time. */
static bool is_data(void *address) {
    Dl_info info;
    return dladdr(address, &info) && !dl_iterate_phdr(holds_code_at, address);
}

static bool has_size_of_pointer(void *address) {
    Dl_info info;
    const ElfW(Sym) *entry = NULL;
    return dladdr1(address, &info, (void **)&entry, RTLD_DL_SYMENT) && entry &&
           info.dli_saddr == address && entry->st_size == sizeof address;
}

const char *vnw_load(int count, char **words) {
    if (count < 3) vnw_give_up(VNW_REFUSED, "the worker takes a kind, a symbol and libraries");
    is_getter = strcmp(words[0], "getter") == 0;
    /* The user's libraries come before the worker's, or the C library's ldexp would be checked in
     * place of theirs. What is preloaded, such as a sanitizer, has to come first of all. */
    const int order = getenv("LD_PRELOAD") ? 0 : RTLD_DEEPBIND;
    for (int i = 2; i < count; i++) {
        library = dlopen(words[i], order | (i + 1 < count ? RTLD_LAZY | RTLD_GLOBAL : RTLD_NOW));
        if (!library) vnw_give_up(VNW_REFUSED, "%s", dlerror());
    }
    symbol = dlsym(library, words[1]);
    if (!symbol) vnw_give_up(VNW_NOT_CALLABLE, "is not exported");
    function *setup = (function *)dlsym(library, "vernier_setup");
    if (setup) setup();
    is_pointer = is_data(find_address()) && has_size_of_pointer(find_address());
    void *address = find_address();
    if (!address) vnw_give_up(VNW_NOT_CALLABLE, "is a null pointer, which --setup may set");
    if (is_pointer ? !dl_iterate_phdr(holds_code_at, address) : is_data(address)) {
        vnw_give_up(VNW_NOT_CALLABLE, "is data, not a function");
    }
    Dl_info info;
    return dladdr(address, &info) ? info.dli_fname : "";
}

const void *vnw_fetch(const char *name, size_t *size) {
    const void *(*give)(size_t *) = (const void *(*)(size_t *))dlsym(library, name);
    if (!give) vnw_give_up(VNW_REFUSED, "the kernel's library has no %s", name);
    return give(size);
}

static ffi_type *type_of(int64_t kind, int64_t size) {
    const bool is_signed = kind == VNW_SIGNED;
    if (kind == VNW_REAL) return size == sizeof(float) ? &ffi_type_float : &ffi_type_double;
    if (kind == VNW_COMPLEX) {
        return size == 2 * sizeof(float) ? &ffi_type_complex_float : &ffi_type_complex_double;
    }
    switch (size) {
    case 0: return &ffi_type_void;
    case 1: return is_signed ? &ffi_type_sint8 : &ffi_type_uint8;
    case 2: return is_signed ? &ffi_type_sint16 : &ffi_type_uint16;
    case 4: return is_signed ? &ffi_type_sint32 : &ffi_type_uint32;
    default: return is_signed ? &ffi_type_sint64 : &ffi_type_uint64;
    }
}

/* A signature may say int where the code has long, which on the stack would read half garbage. */
static void widen(const vnw_argument *argument, int index) {
    const uint64_t sign =
        argument->kind == VNW_SIGNED ? UINT64_C(1) << ((8 * argument->element_size - 1) & 63) : 0;
    uint64_t bits = 0;
    memcpy(&bits, values[index], (size_t)argument->element_size);
    widened[index] = (bits ^ sign) - sign;
    types[index] = &ffi_type_uint64;
    values[index] = &widened[index];
}

void vnw_prepare(vnw_call *call) {
    const vnw_request *request = &call->request;
    const int count = (int)request->count - (request->mapped ? 2 : 0);
    for (int i = 0; i < count; i++) {
        const vnw_argument *argument = &call->arguments[i];
        const bool is_array = argument->flags & VNW_ARRAY && !(request->mapped >> i & 1);
        types[i] = is_array ? &ffi_type_pointer : type_of(argument->kind, argument->element_size);
        values[i] = is_array ? (void *)&call->pointers[i] : call->data[i];
        if (!(argument->flags & VNW_ARRAY) && argument->kind <= VNW_SIGNED) widen(argument, i);
    }
    const vnw_argument *results = &call->arguments[request->mapped ? count : 0];
    ffi_type *result = request->mapped ? type_of(results->kind, results->element_size)
                                       : type_of(request->result_kind, request->result_size);
    if (ffi_prep_cif(&plan, FFI_DEFAULT_ABI, (unsigned)count, result, types) != FFI_OK) {
        vnw_give_up(VNW_REFUSED, "libffi cannot make this call");
    }
}

void vnw_invoke(vnw_call *call) {
    const uint64_t mapped = call->request.mapped;
    const vnw_argument *results = &call->arguments[mapped ? plan.nargs : 0];
    for (int64_t at = 0; at < (mapped ? results->sides[0] : 1); at++) {
        for (unsigned i = 0; mapped && i < plan.nargs; i++) {
            if (mapped >> i & 1) values[i] = call->pointers[i] + at * (int64_t)types[i]->size;
        }
        ffi_call(&plan, (function *)find_address(), call->result, values);
        if (!mapped) return;
        memcpy(call->pointers[plan.nargs] + at * results->element_size, call->result,
               (size_t)results->element_size);
    }
}
