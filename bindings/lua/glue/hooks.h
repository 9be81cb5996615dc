/* Lua functions that the glue calls, for work that is rare and easier in Lua. */
#ifndef VN_LUA_HOOKS_H
#define VN_LUA_HOOKS_H

#include <lua.h>

/* Pushes core.hooks[name], which vernier/init.lua sets. Defined in errors.c. */
void vnl_push_hook(lua_State *L, const char *name);

#endif
