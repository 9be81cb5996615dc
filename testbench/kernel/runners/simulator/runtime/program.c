/* The compiled program, read from its ELF file: its variables, and the source line of each place.
 * The translation makes __shared__ variables thread-local, and aligns them and those of __device__
 * and __constant__ to VARIABLE_ALIGNMENT. That marks them, and leaves a gap after each. */
#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <gelf.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

#include "state.h"

enum { VARIABLE_ALIGNMENT = 1 << 16 };

static Elf *elf;
static Elf_Data *symbols;
static size_t symbol_count, names_section;
static uintptr_t shared_start, shared_size;

typedef struct tls_index {
    size_t module, offset;
} tls_index;

void *__tls_get_addr(tls_index *index); /* NOLINT(bugprone-reserved-identifier): the loader's */

bool vns_is_near_shared(uintptr_t address) {
    return (shared_size && address - shared_start + VNS_PAGE < shared_size + VNS_PAGE) ||
           vns_is_near_dynamic_shared(address);
}

static int add_segments(struct dl_phdr_info *info, size_t size, void *unused) {
    (void)size, (void)unused;
    if (info->dlpi_addr != vns.code) return 0;
    for (int i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        if (segment->p_type == PT_TLS) {
            shared_start = (uintptr_t)__tls_get_addr(&(tls_index){info->dlpi_tls_modid, 0});
            shared_size = segment->p_memsz + VNS_PAGE;
        } else if (segment->p_type == PT_GNU_RELRO ||
                   (segment->p_type == PT_LOAD && !(segment->p_flags & PF_W))) {
            vns_add_region((vns_region){.start = vns.code + segment->p_vaddr,
                                        .size = segment->p_memsz,
                                        .space = VNS_LITERALS,
                                        .is_read_only = true,
                                        .array = VNS_NO_ARRAY,
                                        .name = "the program's constants"});
        }
    }
    return 1;
}

/* Another variable may have the mark's alignment by chance, but then there is no gap before it. */
static bool has_gap_before(const GElf_Sym *marked) {
    GElf_Sym other;
    for (size_t i = 0; i < symbol_count; i++) {
        if (gelf_getsym(symbols, (int)i, &other) && GELF_ST_TYPE(other.st_info) == STT_OBJECT &&
            other.st_value < marked->st_value &&
            other.st_value + other.st_size + VNS_PAGE > marked->st_value) {
            return false;
        }
    }
    return true;
}

static GElf_Shdr section_of(const GElf_Sym *symbol) {
    GElf_Shdr header = {0};
    gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &header);
    return header;
}

static bool is_managed(const GElf_Sym *symbol) {
    size_t names = 0;
    elf_getshdrstrndx(elf, &names);
    const char *name = elf_strptr(elf, names, section_of(symbol).sh_name);
    return name && strcmp(name, "vns_managed") == 0;
}

static void add_variable(const GElf_Sym *symbol) {
    const char *name = elf_strptr(elf, names_section, symbol->st_name);
    const bool is_shared = GELF_ST_TYPE(symbol->st_info) == STT_TLS;
    if (!name || !symbol->st_size || symbol->st_shndx == SHN_UNDEF) return;
    if (!is_shared && GELF_ST_TYPE(symbol->st_info) != STT_OBJECT) return;
    /* A static variable of a function needs no __device__ to be the device's. */
    const bool is_marked = symbol->st_value % VARIABLE_ALIGNMENT == 0;
    const bool is_guard = strncmp(name, "_ZGV", 4) == 0 || strcmp(name, "__tls_guard") == 0;
    const bool is_curands =
        strstr(name, "precalc_xorwow") || strstr(name, "mrg32k3a"); /* its tables */
    if (!is_marked && !is_guard && !is_curands && (is_shared || strncmp(name, "_ZZ", 3) != 0))
        return;
    const uintptr_t start = (is_shared ? shared_start : vns.code) + symbol->st_value;
    if (vns_region_at(start)) return;
    const vns_space space = is_guard             ? VNS_UNWATCHED
                            : is_shared          ? VNS_SHARED
                            : is_managed(symbol) ? VNS_MANAGED
                                                 : VNS_VARIABLE;
    vns_add_region(
        (vns_region){.start = start,
                     .size = symbol->st_size,
                     .space = space,
                     .is_symbol = space == VNS_VARIABLE && is_marked && has_gap_before(symbol),
                     .is_table = section_of(symbol).sh_type != SHT_NOBITS,
                     .is_read_only = is_guard,
                     .starts_unwritten = is_shared,
                     .is_mangled = true,
                     .array = VNS_NO_ARRAY,
                     .name = name});
}

/* Each instrumented file calls this as it is loaded, before its own constructors. */
VNS_CALL void __tsan_init(void) { /* NOLINT(bugprone-reserved-identifier) */
    Dl_info info;
    if (!dladdr(__builtin_return_address(0), &info) || (uintptr_t)info.dli_fbase == vns.code)
        return;
    if (vns.code) vns_fault(NULL, "the simulator runs one program in a process");
    vns.code = (uintptr_t)info.dli_fbase;
    elf_version(EV_CURRENT);
    elf = elf_begin(open(info.dli_fname, O_RDONLY | O_CLOEXEC), ELF_C_READ_MMAP, NULL);
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_SYMTAB) continue;
        symbols = elf_getdata(section, NULL);
        symbol_count = header.sh_size / header.sh_entsize;
        names_section = header.sh_link;
    }
    if (!symbols) vns_fault(NULL, "the simulator cannot read the symbols of %s", info.dli_fname);
    dl_iterate_phdr(add_segments, NULL);
    GElf_Sym symbol;
    for (size_t i = 0; i < symbol_count; i++) {
        if (gelf_getsym(symbols, (int)i, &symbol)) add_variable(&symbol);
    }
}

uintptr_t vns_function_at(uintptr_t place) {
    GElf_Sym symbol;
    for (size_t i = 0; i < symbol_count; i++) {
        if (gelf_getsym(symbols, (int)i, &symbol) && GELF_ST_TYPE(symbol.st_info) == STT_FUNC &&
            place - 1 - vns.code - symbol.st_value < symbol.st_size) {
            return vns.code + symbol.st_value;
        }
    }
    return 0;
}

const char *vns_variable_name(const char *symbol) {
    void *library = dlopen("libstdc++.so.6", RTLD_LAZY);
    char *(*demangle)(const char *, char *, size_t *, int *) =
        library && *symbol == '_' ? dlsym(library, "__cxa_demangle") : NULL;
    char *whole = demangle ? demangle(symbol, NULL, NULL, NULL) : NULL;
    const char *colon = whole ? strrchr(whole, ':') : NULL;
    const char *name = vns_text("%s", colon ? colon + 1 : whole ? whole : symbol);
    free(whole);
    return name;
}

typedef struct line {
    const char *file;
    int number;
} line;

static bool is_users(const char *file) {
    static const char *const others[] = {
        "/simulator/include/", "/simulator/headers/", "/include/cuda_", "/include/vector_",
        "/cuda/launch.cuh",    "/include/c++/",       "/usr/include/"};
    for (size_t i = 0; file && i < sizeof others / sizeof *others; i++) {
        if (strstr(file, others[i])) return false;
    }
    return file != NULL;
}

static line call_site(Dwarf_Die *unit, Dwarf_Die *scope) {
    Dwarf_Attribute attribute;
    Dwarf_Word file = 0, number = 0;
    Dwarf_Files *files = NULL;
    if (dwarf_formudata(dwarf_attr(scope, DW_AT_call_file, &attribute), &file) != 0 ||
        dwarf_formudata(dwarf_attr(scope, DW_AT_call_line, &attribute), &number) != 0 ||
        dwarf_getsrcfiles(unit, &files, NULL) != 0) {
        return (line){NULL, 0};
    }
    return (line){dwarf_filesrc(files, file, NULL, NULL), (int)number};
}

/* Notes the user's lines among the calls that were inlined around the address, outermost first. A
 * lambda's code lies inside scopes that do not hold its address, so those are searched too. */
static bool find_calls(Dwarf_Die *unit, Dwarf_Die *scope, Dwarf_Addr address, line found[2]) {
    Dwarf_Die child;
    for (int end = dwarf_child(scope, &child); !end; end = dwarf_siblingof(&child, &child)) {
        const bool holds = dwarf_haspc(&child, address) > 0;
        if (!holds && dwarf_tag(&child) == DW_TAG_inlined_subroutine) continue;
        const line site = holds ? call_site(unit, &child) : (line){NULL, 0};
        if (is_users(site.file)) found[0] = found[0].file ? found[0] : site, found[1] = site;
        if (find_calls(unit, &child, address, found) || holds) return true;
    }
    return false;
}

/* The outermost and the innermost line of the user's at a return address. */
static void find_lines(uintptr_t place, line found[2]) {
    static Dwarf *dwarf;
    const Dwarf_Addr address = place - 1 - vns.code;
    Dwarf_Die unit;
    found[0] = found[1] = (line){NULL, 0};
    if (!dwarf && elf) dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    if (!dwarf || !dwarf_addrdie(dwarf, address, &unit)) return;
    find_calls(&unit, &unit, address, found);
    Dwarf_Line *row = dwarf_getsrc_die(&unit, address);
    line own = {row ? dwarf_linesrc(row, NULL, NULL) : NULL, 0};
    if (row) dwarf_lineno(row, &own.number);
    if (is_users(own.file) || !found[1].file) found[1] = own;
}

static const char *line_name(line l) {
    const char *slash = strrchr(l.file, '/');
    return vns_text("%s:%d", slash ? slash + 1 : l.file, l.number);
}

const char *vns_line(uintptr_t place) {
    line found[2];
    find_lines(place, found);
    if (!found[1].file) return "an unknown line";
    const char *inner = line_name(found[1]), *outer = found[0].file ? line_name(found[0]) : inner;
    return strcmp(inner, outer) == 0 ? inner : vns_text("%s (from %s)", inner, outer);
}

bool vns_is_same_line(uintptr_t a, uintptr_t b) {
    if (a == b) return true;
    line first[2], second[2];
    find_lines(a, first);
    find_lines(b, second);
    return first[1].file && second[1].file && first[1].number == second[1].number &&
           strcmp(first[1].file, second[1].file) == 0;
}
