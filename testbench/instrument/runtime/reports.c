/* Part of the worker of a sanitized build, into which ASan and UBSan are preloaded. It turns their
 * reports into faults of the form "FILE:LINE: what the kernel does". */
#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <execinfo.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "worker.h"

#define EXPORTED __attribute__((visibility("default")))
#define FROM_SANITIZER __attribute__((weak, visibility("default")))

/* sanitized.lua reads these two kinds. */
static const char MEMORY[] = "sanitizer: memory", ARITHMETIC[] = "sanitizer: arithmetic";

enum { MOST_FRAMES = 64, LONGEST_NAME = 128, LONGEST_PLACE = 4096 };

/* The sanitizers fix these names. NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*) */
FROM_SANITIZER void __asan_set_error_report_callback(void (*callback)(const char *));
FROM_SANITIZER const char *__asan_get_report_description(void);
FROM_SANITIZER char *__asan_get_report_address(void);
FROM_SANITIZER int __asan_get_report_access_type(void);
FROM_SANITIZER size_t __asan_get_report_access_size(void);
FROM_SANITIZER const char *__asan_locate_address(void *address, char *name, size_t name_size,
                                                 char **start, size_t *size);
FROM_SANITIZER void __ubsan_get_current_report_data(const char **kind, const char **message,
                                                    const char **file, unsigned *line,
                                                    unsigned *column, char **address);
EXPORTED void __ubsan_on_report(void);
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*) */

static bool is_same_file(const char *first, const char *second) {
    char *paths[] = {realpath(first, NULL), realpath(second, NULL)};
    /* Text that was given as an option has a name, but no file. */
    const bool is_same = paths[0] && paths[1] ? strcmp(paths[0], paths[1]) == 0
                                              : strcmp(basename(first), second) == 0;
    free(paths[0]);
    free(paths[1]);
    return is_same;
}

/* Writes FILE:LINE if the file is one of the user's, which VERNIER_SOURCES lists, one a line. */
static bool name_place(const char *file, unsigned long line, char place[LONGEST_PLACE]) {
    for (const char *rest = getenv("VERNIER_SOURCES"); file && rest && *rest;) {
        const int length = (int)strcspn(rest, "\n");
        snprintf(place, LONGEST_PLACE, "%.*s", length, rest);
        if (is_same_file(file, place)) {
            snprintf(place, LONGEST_PLACE, "%.*s:%lu", length, rest, line);
            return true;
        }
        rest += length + (rest[length] != '\0');
    }
    return false;
}

static Dwarf_Word attribute_of(Dwarf_Die *entry, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    dwarf_formudata(dwarf_attr(entry, name, &attribute), &value);
    return value;
}

/* The address may lie in an intrinsic that was inlined, and then the call of that is the place. */
static bool name_address(Dwarf_Die *unit, Dwarf_Addr address, char place[LONGEST_PLACE]) {
    Dwarf_Line *row = dwarf_getsrc_die(unit, address);
    int line = 0;
    if (!row || dwarf_lineno(row, &line) != 0) return false;
    if (name_place(dwarf_linesrc(row, NULL, NULL), (unsigned long)line, place)) return true;
    Dwarf_Files *files = NULL;
    Dwarf_Die *inner = NULL, *scopes = NULL;
    const bool has_scopes =
        dwarf_getsrcfiles(unit, &files, NULL) == 0 && dwarf_getscopes(unit, address, &inner) > 0;
    const int count = has_scopes ? dwarf_getscopes_die(inner, &scopes) : 0;
    bool is_found = false;
    for (int i = 0; i < count && !is_found; i++) {
        if (dwarf_tag(&scopes[i]) != DW_TAG_inlined_subroutine) continue;
        const char *file =
            dwarf_filesrc(files, attribute_of(&scopes[i], DW_AT_call_file), NULL, NULL);
        is_found = name_place(file, attribute_of(&scopes[i], DW_AT_call_line), place);
    }
    free(inner);
    free(scopes);
    return is_found;
}

/* libdw's own search for separate debugging files may ask a server. */
static int find_nothing(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                        const char *file, const char *link, GElf_Word checksum, char **found) {
    (void)module, (void)data, (void)name, (void)base, (void)file, (void)link, (void)checksum;
    *found = NULL;
    return -1;
}

/* The innermost line of the user's on the stack. The sanitizers' own way to a line needs a program
 * that may be absent, and takes many times as long. */
static bool name_caller(char place[LONGEST_PLACE]) {
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = find_nothing};
    void *frames[MOST_FRAMES];
    Dwfl *session = NULL;
    bool is_found = false;
    for (int i = 0, count = backtrace(frames, MOST_FRAMES); i < count && !is_found; i++) {
        Dl_info info;
        const char *library = getenv("VERNIER_LIBRARY");
        if (!dladdr(frames[i], &info) || !library || strcmp(info.dli_fname, library) != 0) continue;
        session = dwfl_begin(&callbacks);
        Dwfl_Module *module = session ? dwfl_report_elf(session, "", library, -1, 0, true) : NULL;
        const Dwarf_Addr call = (uintptr_t)frames[i] - (uintptr_t)info.dli_fbase - 1;
        Dwarf_Addr bias = 0;
        for (Dwarf_Die *unit = NULL;
             module && !is_found && (unit = dwfl_module_nextcu(module, unit, &bias));) {
            is_found = dwarf_haspc(unit, call) == 1 && name_address(unit, call, place);
        }
        dwfl_end(session);
    }
    return is_found;
}

static void on_memory_error(const char *report) {
    (void)report;
    char place[LONGEST_PLACE], name[LONGEST_NAME] = "";
    if (!name_caller(place)) strcpy(place, "in a library");
    const char *error = __asan_get_report_description();
    char *address = __asan_get_report_address(), *start = NULL;
    const size_t bytes = __asan_get_report_access_size();
    if (bytes == 0) vnw_fault(MEMORY, "%s: it misuses memory (%s)", place, error);
    size_t size = 0;
    const char *region = __asan_locate_address(address, name, sizeof name, &start, &size);
    const char *verb = __asan_get_report_access_type() ? "writes" : "reads";
    if (size == 0)
        vnw_fault(MEMORY, "%s: it %s %zu bytes out of bounds (%s)", place, verb, bytes, error);
    vnw_fault(MEMORY, "%s: it %s %zu bytes at byte %td of %s, which has %zu bytes (%s)", place,
              verb, bytes, address - start,
              *name && strcmp(region, "heap") != 0 ? name : "a heap block", size, error);
}

/* What a system header does is its own affair: intrinsics load unaligned integers on purpose. */
void __ubsan_on_report(void) { /* NOLINT(bugprone-reserved-identifier,cert-dcl*) */
    const char *kind = NULL, *message = NULL, *file = NULL;
    unsigned line = 0, column = 0;
    char *address = NULL, place[LONGEST_PLACE];
    __ubsan_get_current_report_data(&kind, &message, &file, &line, &column, &address);
    if (!name_place(file, line, place)) return;
    const bool is_access = strstr(kind, "pointer") || strstr(kind, "bounds");
    vnw_fault(is_access ? MEMORY : ARITHMETIC, "%s: %s", place, message);
}

/* ASan refuses a size that is no multiple of the alignment, which C allows since C17. */
EXPORTED void *aligned_alloc(size_t alignment, size_t size) { return memalign(alignment, size); }

__attribute__((constructor)) static void listen_to_asan(void) {
    if (__asan_set_error_report_callback) __asan_set_error_report_callback(on_memory_error);
}
