/* The entry of vernier.system, and the facts that Lua's own library does not give. */
#include <dlfcn.h>
#include <sys/ioctl.h>

#include "system.h"

/* terminal_size(file) gives its columns and rows, or nothing if it is no terminal. */
static int terminal_size(lua_State *L) {
    const luaL_Stream *stream = luaL_checkudata(L, 1, LUA_FILEHANDLE);
    struct winsize size;
    if (!stream->closef || ioctl(fileno(stream->f), TIOCGWINSZ, &size) != 0) return 0;
    lua_pushinteger(L, size.ws_col);
    lua_pushinteger(L, size.ws_row);
    return 2;
}

static int module_path(lua_State *L) {
    Dl_info info;
    if (!dladdr(vns_child_methods, &info)) return luaL_error(L, "cannot find vernier's modules");
    lua_pushstring(L, info.dli_fname);
    return 1;
}

__attribute__((visibility("default"))) int luaopen_vernier_system(lua_State *L) {
    static const luaL_Reg functions[] = {{"terminal_size", terminal_size},
                                         {"module_path", module_path},
                                         {"wait", vns_wait},
                                         {"pack", vns_pack},
                                         {"unpack", vns_unpack},
                                         {0}};
    lua_newtable(L);
    luaL_setfuncs(L, functions, 0);
    luaL_setfuncs(L, vns_start_functions, 0);
    luaL_setfuncs(L, vns_cleanup_functions, 0);
    return 1;
}
