/* vernier.core: the functions that the Lua modules build on. `public` holds those for users. */
#include "glue.h"

void vnl_register(lua_State *L, int table, const luaL_Reg *functions) {
    lua_pushvalue(L, table);
    vnl_set_functions(L, functions);
    lua_pop(L, 1);
}

/* busted forgets loaded modules after each file while tensors live on, so every load gives the same
 * table. */
VN_API int luaopen_vernier_core(lua_State *L) {
    static const char key = 0;
    lua_settop(L, 0);
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, &key) == LUA_TTABLE) return 1;
    vn_runtime_info info;
    vn_error err;
    if (vn_runtime_describe(&info, &err) != VN_OK) return luaL_error(L, "%s", err.message);
    lua_settop(L, 0);
    while (lua_gettop(L) < VNL_METATABLE) lua_newtable(L);
    vnl_open_errors(L);
    vnl_open_handles(L);
    vnl_open_scalars(L);
    vnl_open_ops(L);
    vnl_open_tensors(L);
    vnl_open_random(L);
    vnl_open_autograd(L);
    vnl_open_compare(L);
    vnl_open_reference(L);
    vnl_open_facts(L);
    vnl_open_patterns(L);
    vnl_open_files(L);
    lua_settop(L, VNL_PUBLIC);
    lua_setfield(L, VNL_INTERNAL, "public");
    lua_pushvalue(L, VNL_INTERNAL);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &key);
    return 1;
}
