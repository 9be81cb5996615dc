/* vernier.elf: the symbols, data and debugging entries of an object, an archive or a library, read
 * with libdw. bindings/lua/types/kernel.lua has the contracts. */
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <lauxlib.h>
#include <stdbool.h>
#include <string.h>

/* Types nested deeper than this are left unknown. */
enum { DEEPEST = 100 };

/* The stack of every function here. */
enum { PATH = 1, WANTED, SESSION, SEEN, RESULT };

/* libdw's own search for separate debugging files may ask a server. */
static int find_nothing(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                        const char *file, const char *link, GElf_Word checksum, char **found) {
    (void)module, (void)data, (void)name, (void)base, (void)file, (void)link, (void)checksum;
    *found = NULL;
    return -1;
}

static int end_session(lua_State *L) {
    Dwfl **session = lua_touserdata(L, 1);
    dwfl_end(*session);
    *session = NULL;
    return 0;
}

typedef void visitor(lua_State *L, Dwfl_Module *module);
typedef struct visit {
    lua_State *L;
    visitor *function;
} visit;

static int visit_module(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr start,
                        void *context) {
    (void)data, (void)name, (void)start;
    const visit *v = context;
    v->function(v->L, module);
    return DWARF_CB_OK;
}

/* Returns the table that the visits fill, or nil and why the file cannot be read. */
static int read_file(lua_State *L, visitor *function) {
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = find_nothing,
                                             .section_address = dwfl_offline_section_address};
    const char *path = luaL_checkstring(L, PATH);
    lua_settop(L, WANTED);
    Dwfl **session = lua_newuserdatauv(L, sizeof(Dwfl *), 0);
    *session = NULL;
    if (luaL_newmetatable(L, "vernier.ElfSession")) {
        lua_pushcfunction(L, end_session);
        lua_setfield(L, -2, "__gc");
    }
    lua_setmetatable(L, SESSION);
    lua_newtable(L);
    lua_newtable(L);
    *session = dwfl_begin(&callbacks);
    const bool is_open = *session && dwfl_report_offline(*session, "", path, -1) &&
                         dwfl_report_end(*session, NULL, NULL) == 0;
    if (is_open) {
        dwfl_getmodules(*session, visit_module, &(visit){L, function}, 0);
    } else {
        lua_pushnil(L);
        lua_pushstring(L, dwfl_errmsg(-1));
    }
    dwfl_end(*session);
    *session = NULL;
    return is_open ? 1 : 2;
}

static void append(lua_State *L, int list) {
    lua_rawseti(L, list, (lua_Integer)lua_rawlen(L, list) + 1);
}

static void set_flag(lua_State *L, const char *key, bool value) {
    lua_pushboolean(L, value);
    lua_setfield(L, -2, key);
}

static void set_integer(lua_State *L, const char *key, lua_Integer value) {
    lua_pushinteger(L, value);
    lua_setfield(L, -2, key);
}

static void set_text(lua_State *L, const char *key, const char *value) {
    lua_pushstring(L, value);
    lua_setfield(L, -2, key);
}

static void add_symbols(lua_State *L, Dwfl_Module *module) {
    const char *data_prefix = lua_tostring(L, WANTED);
    for (int i = 1, count = dwfl_module_getsymtab(module); i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr address = 0;
        GElf_Word index = SHN_UNDEF;
        const char *name =
            dwfl_module_getsym_info(module, i, &symbol, &address, &index, NULL, NULL);
        const int type = GELF_ST_TYPE(symbol.st_info);
        if (!name || !*name || index == SHN_UNDEF || type == STT_FILE) continue;
        lua_newtable(L);
        lua_pushlstring(L, name, strcspn(name, "@")); /* without its version */
        lua_setfield(L, -2, "name");
        set_flag(L, "is_global", GELF_ST_BIND(symbol.st_info) != STB_LOCAL);
        set_flag(L, "is_data", type == STT_OBJECT || type == STT_TLS || index == SHN_ABS);
        Dwarf_Addr bias = 0;
        const bool wants_data = data_prefix && !strncmp(name, data_prefix, strlen(data_prefix));
        Elf_Scn *section = wants_data ? dwfl_module_address_section(module, &address, &bias) : NULL;
        const Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
        if (data && data->d_buf && address + symbol.st_size <= data->d_size) {
            lua_pushlstring(L, (const char *)data->d_buf + address, symbol.st_size);
            lua_setfield(L, -2, "bytes");
        }
        append(L, RESULT);
    }
}

static const char *name_of_tag(int tag) {
    switch (tag) {
    case DW_TAG_base_type: return "base";
    case DW_TAG_pointer_type: return "pointer";
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type: return "reference";
    case DW_TAG_typedef: return "typedef";
    case DW_TAG_const_type: return "const";
    case DW_TAG_volatile_type:
    case DW_TAG_restrict_type:
    case DW_TAG_atomic_type: return "qualified";
    case DW_TAG_array_type: return "array";
    case DW_TAG_subrange_type: return "side";
    case DW_TAG_class_type:
    case DW_TAG_structure_type: return "struct";
    case DW_TAG_union_type: return "union";
    case DW_TAG_inheritance:
    case DW_TAG_member: return "member";
    case DW_TAG_enumeration_type: return "enum";
    case DW_TAG_enumerator: return "enumerator";
    case DW_TAG_subprogram:
    case DW_TAG_subroutine_type: return "function";
    case DW_TAG_formal_parameter: return "parameter";
    case DW_TAG_GNU_formal_parameter_pack:
    case DW_TAG_unspecified_parameters: return "more parameters";
    case DW_TAG_variable: return "variable";
    default: return "other";
    }
}

static bool is_part(int tag) {
    return tag == DW_TAG_subrange_type || tag == DW_TAG_member || tag == DW_TAG_inheritance ||
           tag == DW_TAG_enumerator || tag == DW_TAG_formal_parameter ||
           tag == DW_TAG_GNU_formal_parameter_pack || tag == DW_TAG_unspecified_parameters;
}

static void set_attributes(lua_State *L, Dwarf_Die *die) {
    static const struct {
        unsigned code;
        const char *key;
    } numbers[] = {
        {DW_AT_byte_size, "size"},    {DW_AT_encoding, "encoding"},
        {DW_AT_count, "count"},       {DW_AT_upper_bound, "last"},
        {DW_AT_bit_size, "bits"},     {DW_AT_data_member_location, "offset"},
        {DW_AT_const_value, "value"},
    };
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        Dwarf_Attribute attribute;
        Dwarf_Word value = 0;
        if (dwarf_formudata(dwarf_attr(die, numbers[i].code, &attribute), &value) == 0) {
            set_integer(L, numbers[i].key, (lua_Integer)value);
        }
    }
    set_text(L, "tag", name_of_tag(dwarf_tag(die)));
    set_text(L, "name", dwarf_diename(die));
    set_flag(L, "is_declaration", dwarf_hasattr(die, DW_AT_declaration));
    set_flag(L, "is_external", dwarf_hasattr_integrate(die, DW_AT_external));
    set_flag(L, "is_vector", dwarf_hasattr(die, DW_AT_GNU_vector));
    if (dwarf_tag(die) == DW_TAG_subprogram || dwarf_tag(die) == DW_TAG_subroutine_type) {
        Dwarf_Die unit;
        const int language = dwarf_srclang(dwarf_diecu(die, &unit, NULL, NULL));
        const bool is_cpp = language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
                            language == DW_LANG_C_plus_plus_11 ||
                            language == DW_LANG_C_plus_plus_14;
        set_flag(L, "is_prototyped", is_cpp || dwarf_hasattr_integrate(die, DW_AT_prototyped));
    }
}

/* Each entry is made once, so a type that points to itself ends. */
static void push_entry(lua_State *L, Dwarf_Die *die, int depth) {
    luaL_checkstack(L, 4, NULL);
    if (lua_rawgetp(L, SEEN, die->addr) == LUA_TTABLE) return;
    lua_pop(L, 1);
    lua_newtable(L);
    if (depth > DEEPEST) return;
    lua_pushvalue(L, -1);
    lua_rawsetp(L, SEEN, die->addr);
    set_attributes(L, die);
    Dwarf_Attribute attribute;
    Dwarf_Die other;
    if (dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), &other)) {
        push_entry(L, &other, depth + 1);
        lua_setfield(L, -2, "type");
    }
    for (int end = dwarf_child(die, &other); !end; end = dwarf_siblingof(&other, &other)) {
        if (!is_part(dwarf_tag(&other))) continue;
        push_entry(L, &other, depth + 1);
        append(L, -2);
    }
}

/* Adds the functions and variables of a scope whose names, with `prefix` and without a template's
 * arguments, are wanted. */
static void search_scope(lua_State *L, Dwarf_Die *scope, const char *prefix, int depth) {
    luaL_checkstack(L, 4, NULL);
    Dwarf_Die die;
    for (int end = dwarf_child(scope, &die); !end; end = dwarf_siblingof(&die, &die)) {
        const int tag = dwarf_tag(&die), top = lua_gettop(L);
        const char *name = dwarf_diename(&die);
        const bool is_scope =
            tag == DW_TAG_namespace || tag == DW_TAG_class_type || tag == DW_TAG_structure_type;
        if (is_scope && depth < DEEPEST) {
            search_scope(L, &die, name ? lua_pushfstring(L, "%s%s::", prefix, name) : prefix,
                         depth + 1);
        } else if (name && (tag == DW_TAG_subprogram || tag == DW_TAG_variable) &&
                   !dwarf_hasattr(&die, DW_AT_specification) &&
                   !dwarf_hasattr(&die, DW_AT_abstract_origin)) {
            lua_pushstring(L, prefix);
            lua_pushlstring(L, name, strcspn(name, "<"));
            lua_concat(L, 2);
            lua_pushvalue(L, -1);
            if (lua_rawget(L, WANTED) != LUA_TNIL) {
                push_entry(L, &die, 0);
                set_text(L, "full_name", lua_tostring(L, top + 1));
                append(L, RESULT);
            }
        }
        lua_settop(L, top);
    }
}

static void add_entries(lua_State *L, Dwfl_Module *module) {
    Dwarf_Addr bias = 0;
    Dwarf *dwarf = dwfl_module_getdwarf(module, &bias);
    Dwarf_Die die;
    for (Dwarf_CU *unit = NULL;
         dwarf && dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0;) {
        search_scope(L, &die, "", 0);
    }
}

static int symbols(lua_State *L) { return read_file(L, add_symbols); }

static int entries(lua_State *L) {
    luaL_checktype(L, WANTED, LUA_TTABLE);
    return read_file(L, add_entries);
}

__attribute__((visibility("default"))) int luaopen_vernier_elf(lua_State *L) {
    lua_newtable(L);
    luaL_setfuncs(L, (luaL_Reg[]){{"symbols", symbols}, {"entries", entries}, {0}}, 0);
    return 1;
}
