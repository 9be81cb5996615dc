/* Errors that name the function the user called and point at the user's line. */
#include <locale.h>
#include <stdlib.h>
#include <string.h>

#include "glue.h"
#include "hooks.h"

static const char marker = 0, library_key = 0, kinds_key = 0, hooks_key = 0;

/* How many calls of vernier's Lua functions, or of users' functions by vernier, are under way. */
static _Thread_local int running_calls;

static int call_counted(lua_State *L, int count) {
    running_calls++;
    const int status = lua_pcall(L, count, LUA_MULTRET, 0);
    running_calls--;
    return status;
}

void vnl_push_function(lua_State *L, const char *name, lua_CFunction function) {
    lua_pushlightuserdata(L, (void *)&marker);
    lua_pushstring(L, name);
    lua_rotate(L, -3, 2);
    lua_pushcclosure(L, function, 3);
}

void vnl_set_functions(lua_State *L, const luaL_Reg *functions) {
    for (; functions->name; functions++) {
        lua_pushnil(L);
        vnl_push_function(L, functions->name + strspn(functions->name, "_"), functions->func);
        lua_setfield(L, -2, functions->name);
    }
}

static int call_user(lua_State *L) {
    lua_call(L, lua_gettop(L) - 1, LUA_MULTRET);
    return lua_gettop(L);
}

int vnl_call_user(lua_State *L, int count) {
    lua_pushcfunction(L, call_user);
    lua_insert(L, -(count + 2));
    return call_counted(L, count + 1);
}

/* The name of the function on top if it is one of ours, else NULL. */
static const char *name_of_function(lua_State *L) {
    const int function = lua_gettop(L);
    const bool ours = lua_getupvalue(L, function, 1) && lua_touserdata(L, -1) == &marker &&
                      lua_getupvalue(L, function, 2);
    const char *name = ours ? lua_tostring(L, -1) : NULL;
    lua_settop(L, function);
    return name;
}

static bool is_library_code(lua_State *L, const char *source) {
    lua_rawgetp(L, LUA_REGISTRYINDEX, &library_key);
    const char *folder = lua_tostring(L, -1);
    const bool inside = folder && strncmp(source, folder, strlen(folder)) == 0;
    lua_pop(L, 1);
    return inside || (source[0] == '@' && strstr(source, "/luassert/"));
}

static void push_prefix(lua_State *L) {
    const char *name = NULL;
    bool settled = false;
    lua_Debug frame;
    for (int level = 0; lua_getstack(L, level, &frame); level++) {
        lua_getinfo(L, "Slf", &frame);
        const lua_CFunction function = lua_tocfunction(L, -1);
        const char *own_name = function ? name_of_function(L) : NULL;
        lua_pop(L, 1);
        if (function == call_user) settled = name != NULL;
        if (own_name && !settled) name = own_name;
        if (function || is_library_code(L, frame.source)) continue;
        lua_pushfstring(L, "%s:%d: %s", frame.short_src, frame.currentline,
                        name ? name : "vernier");
        return;
    }
    lua_pushstring(L, name ? name : "vernier");
}

/* user_line() gives "file:line" of the innermost code that is not vernier's, if there is any. */
static int user_line(lua_State *L) {
    lua_Debug frame;
    for (int level = 1; lua_getstack(L, level, &frame); level++) {
        lua_getinfo(L, "Sl", &frame);
        if (frame.currentline < 0 || is_library_code(L, frame.source)) continue;
        lua_pushfstring(L, "%s:%d", frame.short_src, frame.currentline);
        return 1;
    }
    lua_pushnil(L);
    return 1;
}

/* Errors are strings, as users expect. The latest few are kept with their kinds in a ring, where
 * an even index holds the kind of the message before it. */
enum { REMEMBERED_ERRORS = 8 };

static void remember_kind(lua_State *L, const char *kind) {
    static _Thread_local int slot;
    slot = (slot + 1) % REMEMBERED_ERRORS;
    lua_rawgetp(L, LUA_REGISTRYINDEX, &kinds_key);
    lua_pushvalue(L, -2);
    lua_rawseti(L, -2, 2 * slot + 1);
    lua_pushstring(L, kind);
    lua_rawseti(L, -2, 2 * slot + 2);
    lua_pop(L, 1);
}

/* error_kind(problem) gives the kind of an error that vernier has just raised, or else nil. */
static int error_kind(lua_State *L) {
    lua_settop(L, 1);
    lua_rawgetp(L, LUA_REGISTRYINDEX, &kinds_key);
    for (int slot = 0; slot < REMEMBERED_ERRORS; slot++) {
        if (lua_rawgeti(L, 2, 2 * slot + 1) == LUA_TSTRING && lua_rawequal(L, 1, -1)) {
            lua_rawgeti(L, 2, 2 * slot + 2);
            return 1;
        }
        lua_pop(L, 1);
    }
    lua_pushnil(L);
    return 1;
}

_Noreturn void vnl_raise(lua_State *L, vn_status kind, const char *format, ...) {
    luaL_checkstack(L, 8, NULL);
    push_prefix(L);
    lua_pushfstring(L, ": %s error: ", vn_status_name(kind));
    va_list arguments;
    va_start(arguments, format);
    lua_pushvfstring(L, format, arguments);
    va_end(arguments);
    lua_concat(L, 3);
    remember_kind(L, vn_status_name(kind));
    lua_error(L);
    abort(); /* lua_error does not return, but is not declared so */
}

/* Never freed: the C library hands out one static object for it. */
static locale_t c_locale(void) {
    static _Thread_local locale_t made;
    if (!made) made = newlocale(LC_ALL_MASK, "C", NULL);
    return made;
}

static const char *describe_float(lua_State *L, double value) {
    char text[VN_SCALAR_TEXT_SIZE];
    vn_scalar_format((vn_scalar){.kind = VN_KIND_REAL, .re = value}, VN_FLOAT64, text);
    return lua_pushstring(L, text);
}

const char *vnl_describe(lua_State *L, int index) {
    enum { LONGEST = 40 };
    index = lua_absindex(L, index);
    luaL_checkstack(L, 4, NULL);
    switch (lua_type(L, index)) {
    case LUA_TNONE:
    case LUA_TNIL: return "nil";
    case LUA_TBOOLEAN: return luaL_tolstring(L, index, NULL);
    case LUA_TNUMBER:
        if (lua_isinteger(L, index)) return luaL_tolstring(L, index, NULL);
        return describe_float(L, lua_tonumber(L, index));
    case LUA_TSTRING:
        if (lua_rawlen(L, index) > LONGEST) return "a long string";
        return lua_pushfstring(L, "the string \"%s\"", lua_tostring(L, index));
    default:
        if (vnl_test_handle(L, index)) return "a tensor";
        if (luaL_getmetafield(L, index, "__name") == LUA_TSTRING) {
            return lua_pushfstring(L, "a %s", lua_tostring(L, -1));
        }
        return lua_pushfstring(L, "a %s", luaL_typename(L, index));
    }
}

void vnl_check_count(lua_State *L, int most) {
    if (lua_gettop(L) <= most) return;
    vnl_raise(L, VN_ERROR_TYPE, "too many arguments: it takes at most %d, but got %d", most,
              lua_gettop(L));
}

/* raise(kind, details). Beside the core's kinds there is "inconclusive", for a check that has to
 * answer yes or no and cannot. */
static int raise_from_lua(lua_State *L) {
    if (strcmp(luaL_checkstring(L, 1), "inconclusive") == 0) {
        push_prefix(L);
        lua_pushfstring(L, "%s: %s", lua_tostring(L, -1), luaL_checkstring(L, 2));
        remember_kind(L, "inconclusive");
        return lua_error(L);
    }
    static const char *const kinds[] = {"type", "shape", "value", "device", "memory", "file", NULL};
    vnl_raise(L, VN_ERROR_TYPE + luaL_checkoption(L, 1, NULL, kinds), "%s", luaL_checkstring(L, 2));
}

static int enter(lua_State *L) {
    lua_rawgeti(L, VNL_BOUND, 2);
    const lua_Integer most = luaL_optinteger(L, -1, LUAI_MAXSTACK);
    lua_pop(L, 1);
    vnl_check_count(L, (int)most);
    lua_rawgeti(L, VNL_BOUND, 1);
    lua_insert(L, 1);
    const locale_t callers = uselocale(c_locale());
    const int status = call_counted(L, lua_gettop(L) - 1);
    uselocale(callers);
    return status == LUA_OK ? lua_gettop(L) : lua_error(L);
}

/* use_c_locale(is_on) puts this thread in the C locale, or back in that of the process. */
static int use_c_locale(lua_State *L) {
    uselocale(lua_toboolean(L, 1) ? c_locale() : LC_GLOBAL_LOCALE);
    return 0;
}

/* entry(name, function, most_arguments?) gives a Lua function a name for its errors. Being C, the
 * wrapper also keeps the caller's line through a tail call. The function runs in the C locale,
 * because Lua formats numbers and sorts strings by the locale. */
static int entry(lua_State *L) {
    const char *name = luaL_checkstring(L, 1);
    lua_settop(L, 3);
    lua_createtable(L, 2, 0);
    lua_insert(L, 2);
    lua_rawseti(L, 2, 2);
    lua_rawseti(L, 2, 1);
    vnl_push_function(L, name, enter);
    return 1;
}

/* try(f, ...) is pcall for a user's function. */
static int try_user(lua_State *L) {
    luaL_checkany(L, 1);
    const int status = vnl_call_user(L, lua_gettop(L) - 1);
    luaL_checkstack(L, 1, NULL);
    lua_pushboolean(L, status == LUA_OK);
    lua_insert(L, 1);
    return lua_gettop(L);
}

static int is_running_call(lua_State *L) {
    lua_pushboolean(L, running_calls > 0);
    return 1;
}

static int describe(lua_State *L) {
    lua_pushstring(L, vnl_describe(L, 1));
    return 1;
}

/* set_library(prefix): chunks whose source starts so are vernier's own. */
static int set_library(lua_State *L) {
    lua_settop(L, 1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &library_key);
    return 0;
}

static int is_library(lua_State *L) {
    lua_pushboolean(L, is_library_code(L, luaL_checkstring(L, 1)));
    return 1;
}

void vnl_push_hook(lua_State *L, const char *name) {
    lua_rawgetp(L, LUA_REGISTRYINDEX, &hooks_key);
    lua_getfield(L, -1, name);
    lua_remove(L, -2);
}

/* Lua's assert runs in this function's own frame, so that its messages and levels are unchanged. */
static int guarded_assert(lua_State *L) {
    if (lua_type(L, 1) == LUA_TUSERDATA || lua_type(L, 1) == LUA_TTABLE) {
        vnl_push_hook(L, "check_asserted");
        lua_pushvalue(L, 1);
        lua_call(L, 1, 0);
    }
    return lua_tocfunction(L, lua_upvalueindex(1))(L);
}

/* guard_assert(assert) gives an assert that shows tables and userdata to a hook first. Anything but
 * Lua's own function comes back as it is. */
static int guard_assert(lua_State *L) {
    lua_settop(L, 1);
    if (lua_iscfunction(L, 1) && !lua_getupvalue(L, 1, 1)) lua_pushcclosure(L, guarded_assert, 1);
    lua_settop(L, 1);
    return 1;
}

void vnl_open_errors(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"raise", raise_from_lua},
        {"entry", entry},
        {"error_kind", error_kind},
        {"user_line", user_line},
        {"is_library", is_library},
        {"guard_assert", guard_assert},
        {"is_running_call", is_running_call},
        {"try", try_user},
        {"set_library", set_library},
        {"describe", describe},
        {"use_c_locale", use_c_locale},
        {NULL, NULL},
    };
    lua_createtable(L, 2 * REMEMBERED_ERRORS, 0);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &kinds_key);
    lua_newtable(L);
    lua_pushvalue(L, -1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &hooks_key);
    lua_setfield(L, VNL_INTERNAL, "hooks");
    lua_pushvalue(L, VNL_INTERNAL);
    luaL_setfuncs(L, functions, 0);
    lua_pop(L, 1);
}
