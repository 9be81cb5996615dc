/* tostring for tensors, and vn.set_printoptions. */
#include "printing.h"

#include <stdlib.h>

static const char options_key = 0;

static vn_format_options *current_options(lua_State *L) {
    lua_rawgetp(L, LUA_REGISTRYINDEX, &options_key);
    vn_format_options *options = lua_touserdata(L, -1);
    lua_pop(L, 1);
    return options;
}

static int push_c_string(lua_State *L) {
    lua_pushstring(L, lua_touserdata(L, 1));
    return 1;
}

/* Printing a freed tensor is no error: failure messages print whatever they are given. */
static int to_text(lua_State *L) {
    vn_tensor **handle = vnl_test_handle(L, 1);
    if (handle && !*handle) {
        lua_pushliteral(L, "tensor (freed)");
        return 1;
    }
    vn_tensor *x = vnl_check_tensor(L, 1);
    char *text = NULL;
    VNL_RUN(L, vn_tensor_format_with(x, current_options(L), &text, &err));
    lua_pushcfunction(L, push_c_string);
    lua_pushlightuserdata(L, text);
    const int status = lua_pcall(L, 1, 1, 0);
    free(text);
    return status == LUA_OK ? 1 : lua_error(L);
}

/* set_format(digits, threshold, edge_items, line_width), which vernier/printing.lua has checked. */
static int set_format(lua_State *L) {
    *current_options(L) = (vn_format_options){.digits = luaL_checkinteger(L, 1),
                                              .threshold = luaL_checkinteger(L, 2),
                                              .edge_items = luaL_checkinteger(L, 3),
                                              .line_width = luaL_checkinteger(L, 4)};
    return 0;
}

void vnl_open_printing(lua_State *L) {
    *(vn_format_options *)lua_newuserdatauv(L, sizeof(vn_format_options), 0) =
        (vn_format_options){0};
    lua_rawsetp(L, LUA_REGISTRYINDEX, &options_key);
    vnl_register(L, VNL_METATABLE, (luaL_Reg[]){{"__tostring", to_text}, {0}});
    vnl_register(L, VNL_INTERNAL, (luaL_Reg[]){{"set_format", set_format}, {0}});
}
