/* The module's table, and the size of a terminal. */
#include <stdio.h>
#include <sys/ioctl.h>

#include "editor.h"

/* size(file) gives columns and rows, or nothing for what is not a terminal. */
static int size(lua_State *L) {
    const luaL_Stream *stream = luaL_testudata(L, 1, LUA_FILEHANDLE);
    struct winsize window;
    if (!stream || !stream->closef || ioctl(fileno(stream->f), TIOCGWINSZ, &window) != 0) return 0;
    lua_pushinteger(L, window.ws_col);
    lua_pushinteger(L, window.ws_row);
    return 2;
}

__attribute__((visibility("default"))) int luaopen_vernier_editor(lua_State *L) {
    lua_newtable(L);
    luaL_setfuncs(L, (luaL_Reg[]){{"size", size}, {0}}, 0);
    vne_open_lines(L);
    vne_open_interrupts(L);
    return 1;
}
