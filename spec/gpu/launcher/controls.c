/* The launcher's state as a Lua table: reading a field gives its value now, and writing sets it. */
#include <lauxlib.h>
#include <string.h>

#include "launcher.h"

#define FIELD(name)                                                                                \
    { #name, &launcher.name }

static int64_t *find_field(lua_State *L) {
    static const struct {
        const char *name;
        int64_t *value;
    } fields[] = {FIELD(devices),  FIELD(most_blocks), FIELD(capacity), FIELD(sample),
                  FIELD(fault),    FIELD(refusals),    FIELD(bytes),    FIELD(allocations),
                  FIELD(launches), FIELD(compiles),    FIELD(plans),    FIELD(live_plans),
                  FIELD(products), FIELD(downloaded),  FIELD(last_grid)};
    const char *name = luaL_checkstring(L, 2);
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++) {
        if (strcmp(name, fields[i].name) == 0) return fields[i].value;
    }
    luaL_error(L, "the launcher has no field %s", name);
    return &launcher.launches; /* not reached */
}

static int get(lua_State *L) {
    if (strcmp(luaL_checkstring(L, 2), "last_kernel") == 0) {
        lua_pushstring(L, launcher.last_kernel);
    } else {
        lua_pushinteger(L, *find_field(L));
    }
    return 1;
}

static int set(lua_State *L) {
    *find_field(L) = luaL_checkinteger(L, 3);
    return 0;
}

int luaopen_launcher(lua_State *L) {
    static const luaL_Reg methods[] = {{"__index", get}, {"__newindex", set}, {NULL, NULL}};
    lua_newtable(L);
    lua_newtable(L);
    luaL_setfuncs(L, methods, 0);
    lua_setmetatable(L, -2);
    return 1;
}
